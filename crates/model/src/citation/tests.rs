use super::*;

/// One line for each word.
fn text(words: &str) -> String {
    words.replace(' ', "\n") + "\n"
}

fn place(lines: CitedLines) -> (usize, usize) {
    (lines.first, lines.last)
}

#[test]
fn a_cited_file_stands_until_more_than_its_line_ends_change() {
    let cited = CitedCode::of("a.rs".into(), "one\ntwo\n");
    for (now, stands) in [
        ("one\r\ntwo\r\n", true),
        ("one  \ntwo", true),
        ("one\n  two\n", false),
        ("one\ntwo\nthree\n", false),
    ] {
        assert_eq!(cited.is_in(now), stands, "{now:?}");
    }
}

#[test]
fn only_lines_that_exist_can_be_cited() {
    for (first, last) in [(0, 1), (2, 1), (3, 1), (3, 4), (9, 9)] {
        assert_eq!(
            CitedLines::of(&text("a b c"), first, last),
            None,
            "{first}-{last}"
        );
    }
}

#[test]
fn cited_lines_are_followed_when_they_move_and_lost_when_they_change() {
    let cited = CitedLines::of(&text("a b X Y c d"), 3, 4).unwrap();
    for (now, found) in [
        ("e f X Y g", Some((3, 4))),
        ("new new a b X Y c d", Some((5, 6))),
        ("X Y", Some((1, 2))),
        // Of two copies, the one with the same neighbours.
        ("e X Y f g a b X Y c d", Some((8, 9))),
        ("a b X new Y c d", None),
        ("", None),
    ] {
        assert_eq!(cited.found_in(&text(now)).map(place), found, "{now}");
    }
}

#[test]
fn a_copy_that_was_there_already_does_not_hide_a_change() {
    let cited = CitedLines::of(&text("a X b X"), 2, 2).unwrap();
    assert_eq!(cited.found_in(&text("a changed b X")), None);
}

#[test]
fn the_lines_around_tell_what_replaced_the_cited_ones() {
    let cited = CitedLines::of(&text("a b X Y c d"), 3, 4).unwrap();
    for (now, replaced) in [
        ("a b P Q c d", Some((3, 4))),
        ("new a b P Q R c d", Some((4, 6))),
        ("a b P c d", Some((3, 3))),
        ("e", None),
    ] {
        assert_eq!(cited.replaced_in(&text(now)).map(place), replaced, "{now}");
    }
}

#[test]
fn a_citation_holds_none_of_the_code() {
    let code = text("secret_above secret_itself secret_below");
    let cited = CitedCode {
        lines: CitedLines::of(&code, 2, 2),
        ..CitedCode::of("a.rs".into(), &code)
    };
    assert_eq!(cited.to_string(), "a.rs:2");
    assert!(!serde_json::to_string(&cited).unwrap().contains("secret"));
}
