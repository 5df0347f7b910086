use cleo_formats::adr::{first_paragraph, gist, parse, restate, sections};
use cleo_model::decision::DecisionStatus::Deprecated;

use crate::dialects::DIALECTS;

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for nesting in [">", "- ", "[", "*a "] {
        let text = format!("## Options\n\n{}x", nesting.repeat(20_000));
        assert!(sections(&parse("", &text).body).options.is_some());
        first_paragraph(&text);
        gist(&text, &text);
    }
}

#[test]
fn yaml_that_is_too_deep_or_multiplies_itself_is_an_error() {
    let deep = format!("a: {}{}\n", "[".repeat(5_000), "]".repeat(5_000));
    let mut aliases = "k0: &k0 [x, x]\n".to_owned();
    for level in 1..10 {
        let items = format!("*k{}, ", level - 1).repeat(9);
        aliases += &format!("k{level}: &k{level} [{items}]\n");
    }
    for yaml in [deep, aliases] {
        let document = parse("", &format!("---\n{yaml}---\n# X\n"));
        assert!(document.front_matter_error.is_some());
    }
}

#[test]
fn a_damaged_file_is_restated_faithfully_or_not_at_all() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..1_000 {
        let mut bytes = random.choice(DIALECTS).unwrap().as_bytes().to_vec();
        for _ in 0..3 {
            let place = random.usize(..bytes.len());
            bytes[place] = *random.choice(b"\n\r#|:*[(`- \xe9\0").unwrap();
        }
        let read = |bytes: &[u8]| parse("", &cleo_formats::text::decode(bytes).text);
        if let Ok(restated) = restate(&bytes, Deprecated, &[]) {
            assert_eq!(read(&restated).status, Some(Deprecated));
            assert_eq!(read(&restated).body, read(&bytes).body);
        }
    }
}

#[test]
fn other_markups_neither_overflow_the_stack_nor_multiply_their_text() {
    let blocks: String = (4..300).map(|length| "=".repeat(length) + "\n").collect();
    let items: String = (1..300).map(|depth| "*".repeat(depth) + " x\n").collect();
    let attributes = format!(":a: {}\n\n{}", "x".repeat(900), "{a} ".repeat(5_000));
    for text in [
        blocks,
        items,
        attributes,
        "> ".repeat(5_000) + "x",
        "*a _b ".repeat(2_000),
    ] {
        for file in ["1.adoc", "1.rst"] {
            assert!(parse(file, &text).body.len() < 1 << 20);
        }
    }
}
