//! Many records in one file, and a log's own ids.

use cleo_formats::adr::{Log, Source, SuccessorLink, find_folders, read_log, read_logs};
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
    "## [2024-03-09] ADR-1: Phone\n\nStatus: superseded by ADR-2\n\n## ADR-2 (2024-04-01): Web\n\nStatus: Accepted\n",
    "# Format\n\nDecision:\n\n# 2024-03-09\n\nDecision:\n\nPhone\n\nStatus: superseded by Web\n\n# 2024-03-09\n\nDecision: Web\n\nStatus: Accepted\n",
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

fn titles(log: &Log) -> Vec<&str> {
    log.records.iter().map(|it| &*it.document.title).collect()
}

#[test]
fn a_heading_alone_is_a_record_and_a_word_with_a_digit_is_no_id() {
    let text = "# Log\n\n## How to use this file\n\nAppend.\n\n## Use Postgres\n\nGood.\n\n## S3 holds the files\n\nCheap.\n";
    let log = read(&[("DECISIONS.md", text)], "DECISIONS.md");
    assert_eq!(titles(&log), ["Use Postgres", "S3 holds the files"]);
    // Beside a log of files, it is a page about them.
    let root = project::with_files(&[("DECISIONS.md", text), ("adr/0001-a.md", "")]);
    assert_eq!(find_folders(root.path()), ["adr"]);
}

#[test]
fn a_section_among_the_records_is_taken_or_named() {
    let text =
        "## D1: Phone\n\n## The log format is JSON\n\nStatus: Accepted\n\n## Use bikes\n\nCheap.\n";
    let log = read(&[("DECISIONS.md", text)], "DECISIONS.md");
    assert_eq!(titles(&log), ["Phone", "The log format is JSON"]);
    assert_eq!(log.skipped[0].file, "DECISIONS.md#Use bikes");
}

#[test]
fn a_file_that_counts_with_its_own_prefix_is_no_index() {
    let files = [("0001-a.md", "# A"), ("decisions.md", "## DB-1: B\n")];
    assert_eq!(titles(&read(&files, ".")), ["A", "B"]);
}

#[test]
fn an_own_id_needs_no_leading_zero() {
    let files = [
        ("ARCH-099-a.md", "Superseded by: ARCH-104"),
        ("ARCH-104-b.md", "# ARCH-104: B"),
        ("UTF-8-only.md", "# UTF-8 only\n\nStatus: Accepted"),
    ];
    let log = read(&files, ".");
    assert_eq!(log.records[0].document.status, Some(Superseded));
    assert_eq!(log.records[0].superseded_by, [1]);
    let numbers = log.records.iter().map(|it| it.number);
    assert_eq!(Vec::from_iter(numbers), [Some(99), Some(104), None]);
}

#[test]
fn a_link_into_another_log_never_leads_to_the_same_number_in_this_one() {
    let root = project::with_files(&[
        ("adr/0001-a.md", ""),
        (
            "adr/0002-b.md",
            "Status: superseded by [ADR-1](../till/adr/0001-c.md)",
        ),
        ("till/adr/0001-c.md", ""),
    ]);
    let both = read_logs(root.path(), &["adr", "till/adr"]).unwrap();
    assert_eq!(both.records[1].superseded_by, [2]);
    let one = read_log(root.path(), "adr").unwrap();
    assert!(one.records[1].superseded_by.is_empty());
}

#[test]
fn a_new_record_at_the_top_takes_neither_the_place_nor_the_number_of_another() {
    let entry = |day: u8, why: &str| format!("## 2024-03-0{day} Review\n\n{why}\n\n");
    let old = [entry(2, "C"), entry(2, "B"), entry(1, "A")].concat();
    let [before, after] = [old.clone(), entry(2, "D") + &old].map(|text| {
        let records = read(&[("DECISIONS.md", &text)], ".").records;
        Vec::from_iter(records.iter().map(|it| (it.place(), it.fresh_number)))
    });
    assert_eq!(before, after[1..]);
}

#[test]
fn plain_headings_may_be_grouped_and_only_some_may_have_a_date() {
    let text = "## Phone - 2024-03-09\n\na\n\n## Web (2024-04-01)\n\nb\n\n## Vans\n\nc\n\n## Later\n\n### Bikes\n\nd\n";
    let log = read(&[("DECISIONS.md", text)], "DECISIONS.md");
    assert_eq!(titles(&log)[2..], ["Vans", "Bikes"]);
    assert_eq!(log.records[0].document.date.as_deref(), Some("2024-03-09"));
}
