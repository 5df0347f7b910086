//! Many records in one file, and a log's own ids.

use cleo_formats::adr::{Log, Source, SuccessorLink, find_folders, read_log};
use cleo_model::decision::DecisionStatus::{Accepted, Superseded};

use crate::project;

#[rustfmt::skip]
pub const LOGS: &[&str] = &[
    "# Log\n\n## ADR-001: Phone\n\n**Status:** Superseded by ADR-002\n\n---\n\n## ADR-002 — Web\n\n**Status:** Accepted\n",
    "# Log\n\n## Sales\n\n### DB-001 Phone\n\n#### Status\n\nReplaced by [API-001](#api-001-web)\n\n## Other\n\n### API-001: Web\n\n- Status: Accepted\n",
    "## D-1\n### Phone\nStatus: superseded by D-2\n\n## D-2\n### Web\nStatus: Accepted\n",
    "## ADR-1: Phone\n\nStatus: superseded by Web\n\n## Web\n\nStatus: Accepted\n\n## Template\n\nStatus: Draft\n",
    "## D1. Phone\n\nStatus: superseded by D2\n\n## D2. Web\n\nStatus: Accepted\n",
    "# Log\n\n## Format\n\nProse.\n\n## 2024-03-09 — Phone\n\nStatus: superseded by Web\n\n## 2024-04-01: Web\n\nStatus: Accepted\n",
    "| ID | Decision | Why | Status |\n|---|---|---|---|\n| AD1 | Phone | Cheap | Superseded by AD2 |\n| AD2 | Web | Quick | Accepted |\n\n| Status | Description |\n|---|---|\n| Draft | Not yet |\n",
    "# Log\n\n| # | Title |\n|---|---|\n| 1 | Phone |\n| 2 | Web |\n\n## 1. Phone\n\nStatus: Superseded by 2\n\n## 2. Web\n\nStatus: Accepted\n",
];

fn read(files: &[(&str, &str)], dir: &str) -> Log {
    read_log(project::with_files(files).path(), dir).expect("a log")
}

#[test]
fn each_heading_or_row_is_a_record() {
    for text in LOGS {
        let log = read(&[("DECISIONS.md", text)], "DECISIONS.md");
        let found = log
            .records
            .iter()
            .map(|it| (&*it.document.title, it.document.status, &*it.superseded_by));
        let expected = [
            ("Phone", Some(Superseded), &[1][..]),
            ("Web", Some(Accepted), &[]),
        ];
        assert_eq!(found.collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn a_change_of_status_leaves_the_other_records_alone() {
    for text in LOGS {
        let log = read(&[("DECISIONS.md", text)], ".");
        let source = Source {
            file: "DECISIONS.md",
            part: log.records[1].document.part.as_deref(),
            ..Source::default()
        };
        let link = SuccessorLink {
            label: "ADR-007".into(),
            target: "adr/7-x.md".into(),
        };
        let changed = source
            .restate(text.as_bytes(), Superseded, &[link])
            .unwrap();
        let expected = text.replace("Accepted", "Superseded by [ADR-007](adr/7-x.md)");
        assert_eq!(String::from_utf8(changed).unwrap(), expected);
    }
}

#[test]
fn adding_a_record_does_not_change_the_one_before() {
    let one = "## ADR-001: Phone\n\n**Decision:** We take\ncalls.\n**Why:** Cheap.\n";
    let two = format!("{one}\n---\n\n## ADR-001: Web\n");
    let [before, after] = [one, &two].map(|text| read(&[("decisions.md", text)], ".").records);
    assert_eq!(before[0].document.body, after[0].document.body);
    assert_eq!(after[0].document.summary.as_deref(), Some("We take calls."));
    assert!(after[1].document.doubts.concat().contains("is ADR-001 too"));
    assert_ne!(after[0].place(), after[1].place());
}

#[test]
fn an_index_and_a_record_with_numbered_sections_are_not_split() {
    let index = "| ID | Title |\n|---|---|\n| ADR-001 | Phone |\n";
    let files = [
        (
            "docs/adr/0001-phone.md",
            "# Phone\n\n## ADR-003: Related\n\n## ADR-004: Related\n",
        ),
        ("docs/adr/0002-web.md", "# Web\n"),
        (
            "docs/adr/README.md",
            "## ADR-001: Phone\n\n## ADR-002: Web\n",
        ),
        (
            "docs/adr/use-bikes.md",
            "# Bikes\n\nStatus: accepted\n\n## R1: Light\n\n## R2: Cheap\n",
        ),
        ("docs/decision-log.md", index),
    ];
    assert_eq!(
        find_folders(project::with_files(&files).path()),
        ["docs/adr"]
    );
    let titles = read(&files, "docs/adr")
        .records
        .into_iter()
        .map(|it| it.document.title);
    assert_eq!(titles.collect::<Vec<_>>(), ["Phone", "Web", "Bikes"]);
}

#[test]
fn a_log_that_cannot_be_split_is_named() {
    let log = read(
        &[("DECISIONS.md", "# Log\n\n- Phone\n- Web\n")],
        "DECISIONS.md",
    );
    assert!(log.records.is_empty());
    assert!(log.skipped[0].reason.contains("heading or a table row"));
}

#[test]
fn each_prefix_counts_on_its_own() {
    let files = [
        ("ARCH-001-a.md", "Status: superseded by DB-002"),
        ("ARCH-002-b.md", ""),
        ("DB-002-c.md", ""),
    ];
    let log = read(&files, ".");
    assert_eq!(log.records[0].superseded_by, [2]);
    assert_eq!(
        log.records[2].document.own_id.as_ref().unwrap().text,
        "DB-002"
    );
}
