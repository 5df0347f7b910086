use cleo_formats::adr::{SuccessorLink, parse, read_log, restate};
use cleo_model::decision::DecisionStatus::{Accepted, Deprecated, Proposed, Rejected, Superseded};

use crate::dialects::{DIALECTS, STATUS_SECTIONS, with_status};
use crate::project;

fn successors(count: u32) -> Vec<SuccessorLink> {
    let link = |number| SuccessorLink {
        label: format!("ADR-{number:03}"),
        target: format!("{number:04}-new.md"),
    };
    (48..48 + count).map(link).collect()
}

fn superseded(text: &str) -> String {
    let bytes = restate(text.as_bytes(), Superseded, &successors(1)).expect(text);
    String::from_utf8(bytes).expect("UTF-8")
}

const WITHOUT_STATUS: &[&str] = &[
    "",
    "# X",
    "# X\nText.\n",
    "## Context\n\nSlow.\n",
    "---\nnav_order: 3\n---\n# X\n",
    "---\ntitle: a: b\n---\n# X\n",
    "# X\n\n* Status:\n* Date: 2024-03-09\n",
    "# X [draft]\n\n## Context\n\nSlow.\n",
];

#[test]
fn any_run_of_changes_keeps_title_and_body_and_is_read_back() {
    let mut random = fastrand::Rng::with_seed(18);
    let sections = STATUS_SECTIONS
        .iter()
        .map(|(status, _)| with_status(status));
    let others = DIALECTS
        .iter()
        .chain(WITHOUT_STATUS)
        .map(|text| text.to_string());

    for original in sections.chain(others) {
        let before = parse("", &original);
        for _ in 0..4 {
            let mut text = original.clone();
            for _ in 0..3 {
                let statuses = [Proposed, Accepted, Rejected, Superseded, Deprecated];
                let status = random.choice(statuses).unwrap();
                let links = successors(u32::from(status == Superseded) * random.u32(1..3));
                let bytes = restate(text.as_bytes(), status, &links);
                let bytes = bytes.unwrap_or_else(|error| panic!("{error}\n{text}"));
                text = String::from_utf8(bytes).unwrap();

                let after = parse("", &text);
                assert_eq!(after.status, Some(status), "{text}");
                assert_eq!((&after.title, &after.body), (&before.title, &before.body));
            }
        }
    }
}

#[test]
fn the_log_finds_the_successor_in_every_dialect() {
    for text in DIALECTS.iter().chain(WITHOUT_STATUS) {
        let old = superseded(text);
        let root = project::with_files(&[("adr/0004-old.md", &old), ("adr/0048-new.md", "# New")]);
        let log = read_log(root.path(), "adr").unwrap();
        assert_eq!(log.records[0].superseded_by, [1], "{old}");
    }
}

#[test]
fn field_report_18_only_the_status_changes() {
    let text = "---\n# Licence: MIT\nstatus: 'accepted'  # since May\nowner: {team: core}\n---\n\n<!-- keep -->\n# X\n\n## Our own section\n\nText   \n";
    let expected = text.replace("accepted", "superseded by [ADR-048](0048-new.md)");
    assert_eq!(superseded(text), expected);
}

#[test]
fn field_report_17_the_status_keeps_its_dialect_and_gains_the_link() {
    for (old, new) in [
        ("* Status: accepted", "* Status: superseded by LINK"),
        (
            "**Status:** ✅ **ACCEPTED**",
            "**Status:** **SUPERSEDED by LINK**",
        ),
        (
            "Status: Accepted, amended by 7",
            "Status: Superseded by LINK, amended by 7",
        ),
        (
            "Status: Accepted 2024-03-09",
            "Status: Superseded by LINK (was: Accepted 2024-03-09)",
        ),
        (
            "## Status\n\nAccepted\n\nSupercedes [2](0002-x.md)",
            "## Status\n\nSuperseded by LINK\n\nSupercedes [2](0002-x.md)",
        ),
        (
            "| Status | Accepted |\n| Superseded by | N/A |",
            "| Status | Superseded |\n| Superseded by | LINK |",
        ),
        (
            "## Context",
            "## Status\n\nSuperseded by LINK\n\n## Context",
        ),
        (
            "- Date: 2024-03-09",
            "- Status: superseded by LINK\n- Date: 2024-03-09",
        ),
    ] {
        let new = new.replace("LINK", "[ADR-048](0048-new.md)");
        assert_eq!(
            superseded(&format!("# X\n\n{old}\n")),
            format!("# X\n\n{new}\n")
        );
    }
}

#[test]
fn encoding_and_line_ends_are_kept() {
    let old = "# Café 🚀\n\nStatus: Accepted, said José\n\nNaïve.\n";
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| {
            text.chars()
                .map(|c| u8::try_from(c).unwrap_or(b'?'))
                .collect()
        },
        |text| {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
    ];
    for encode in encodings {
        let restated = restate(&encode(old), Deprecated, &[]).unwrap();
        assert_eq!(restated, encode(&old.replace("Accepted", "Deprecated")));
    }
}

#[test]
fn a_status_that_already_holds_is_left_as_written() {
    let text = b"# X\n\nStatus: Approved\n";
    assert_eq!(restate(text, Accepted, &[]).unwrap(), text);
}
