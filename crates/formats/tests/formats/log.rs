use cleo_formats::adr::{Log, read_log};
use cleo_model::Code;

use crate::project;

fn log_of(files: &[(&str, &str)]) -> Log {
    read_log(project::with_files(files).path(), ".").expect("a log")
}

fn files(log: &Log) -> Vec<&str> {
    log.records.iter().map(|record| &*record.file).collect()
}

const ACCEPTED: &str = "# A title\n\nStatus: accepted\n";

#[test]
fn field_report_15_a_repeated_number_survives_and_a_bare_reference_to_it_is_ambiguous() {
    let log = log_of(&[
        ("0006-queue.md", ACCEPTED),
        ("0006-cache.md", ACCEPTED),
        ("0007-bare.md", "Status: accepted\nSupersedes: 6\n"),
        (
            "0008-linked.md",
            "Status: accepted\nSupersedes: [6](0006-queue.md)\n",
        ),
    ]);
    let numbers: Vec<_> = log.records.iter().map(|r| r.number.unwrap()).collect();
    assert_eq!(numbers, [6, 6, 7, 8]);
    assert!(log.records[2].supersedes.is_empty());
    assert!(log.records[2].document.doubts[0].contains("ambiguous"));
    assert_eq!(log.records[3].supersedes, [1]);
}

#[test]
fn field_report_19_superceded_is_read_in_any_case() {
    let log = log_of(&[
        (
            "0001-a.md",
            "# 1. A\n\n## Status\n\nSUPERCEDED BY [2. B](0002-b.md)\n",
        ),
        (
            "0002-b.md",
            "# 2. B\n\n## Status\n\nAccepted\n\nsupercedes [1. A](0001-a.md)\n",
        ),
    ]);
    assert_eq!(log.records[0].superseded_by, [1]);
    assert_eq!(log.records[1].supersedes, [0]);
}

#[test]
fn field_report_20_date_named_files_have_no_number_and_link_by_name() {
    let log = log_of(&[
        (
            "20230531-a.md",
            "# A\n\n- Status: superseded by 20230531-b\n",
        ),
        (
            "20230531-b.md",
            "# B\n\n- Status: accepted\n\n## Links\n\n- Supersedes [a](20230531-a.md)\n",
        ),
        ("README.md", ACCEPTED),
        ("index.md", ""),
        ("template.md", ACCEPTED),
    ]);
    assert!(log.records.iter().all(|record| record.number.is_none()));
    assert_eq!(log.records[0].superseded_by, [1]);
    assert_eq!(log.records[1].supersedes, [0]);
    assert_eq!((log.records.len(), log.skipped.len()), (2, 3));
}

#[test]
fn field_report_21_successors_are_found_however_they_are_listed() {
    for text in [
        "Status: Superseded by ADR-2 and ADR 0003",
        "Status: Superseded by 2, 3 on 12 March 2024",
        "Status: Superseded (2024-03-12) by ADR-002 (Queues) & #3. See 1 too.",
        "Status: Replaced by [one][b] and [c]\n\n[b]: ./0002-b.md#top\n[c]: 0003-c.html",
        "Status: Superseded by [ADR-2](0002-renamed.md), [x](../gone/0009-c.md)",
        "Status: Superseded by [2](0002-b.md) and\n[3](0003-c.md), [#1](https://example.com/pull/1)",
        "Status: Superseded by [[0002-b]] and `0003-c.md`",
        "Status: Superseded\nSuperseded by:\n- ADR-2\n- ADR-3",
        "## Status\n\nSuperseded\n\n## Superseded by\n\n- [B](0002-b.md)\n- [C](0003-c.md)",
        "---\nstatus: superseded\nsuperseded_by: [0002, c]\n---",
        "---\nstatus: superseded\nsupersededBy:\n  - 2\n  - 3. C\n---",
    ] {
        let log = log_of(&[
            ("0001-a.md", text),
            ("0002-b.md", ACCEPTED),
            ("0003-c.md", ACCEPTED),
        ]);
        assert_eq!(log.records[0].superseded_by, [1, 2], "{text}");
        assert_eq!(log.records[0].document.doubts, [""; 0], "{text}");
    }
}

#[test]
fn replacing_part_of_a_record_is_no_supersession() {
    for line in [
        "Supersedes point 2 of ADR-1",
        "Supersedes ADR-1 in part",
        "Partly supersedes ADR-1",
        "Supersedes: ADR-1 (partially)",
    ] {
        let text = format!("## Status\n\nAccepted\n\n{line}\n");
        let log = log_of(&[("0001-a.md", ACCEPTED), ("0002-b.md", &text)]);
        assert!(log.records[1].supersedes.is_empty(), "{line}");
    }
}

#[test]
fn a_successor_that_is_missing_or_unnamed_is_a_doubt() {
    for status in [
        "Superseded by ADR-9",
        "Superseded",
        "Superseded by the new portal",
    ] {
        let log = log_of(&[("0001-a.md", &format!("Status: {status}\n"))]);
        assert!(log.records[0].superseded_by.is_empty());
        assert_eq!(log.records[0].document.doubts.len(), 1, "{status}");
    }
}

#[test]
fn records_about_templates_and_indexes_are_not_skipped() {
    let log = log_of(&[
        ("0000-record-decisions.md", "# Record decisions"),
        ("0007-use-helm-templates.md", "# Helm"),
        ("0012-index-strategy.md", "# Indexes"),
        ("0013-queue/README.md", ACCEPTED),
        ("api/ADR014-readme-layout.MD", "# Layout"),
        ("email-template.md", ACCEPTED),
        ("ADR000-template.md", ACCEPTED),
        ("adr-template-minimal.md", ""),
        ("NNNN-title.md", ""),
        ("glossary.md", "# Words"),
        ("0015-idea.md", "---\ndraft: true\n---\n# Idea\n"),
        ("diagram.png", ""),
    ]);
    let numbers: Vec<_> = log.records.iter().map(|record| record.number).collect();
    assert_eq!(
        numbers,
        [Some(0), Some(7), Some(12), Some(13), Some(14), None]
    );
    assert_eq!(log.skipped.len(), 5);
}

#[test]
fn an_oversized_file_is_listed_and_the_rest_are_read() {
    let huge = "x".repeat(4 * 1024 * 1024 + 1);
    let log = log_of(&[("0001-a.md", &huge), ("0002-b.md", ACCEPTED)]);
    assert_eq!(files(&log), ["0002-b.md"]);
    assert!(log.skipped[0].reason.contains("4 MiB"));
}

#[test]
fn a_folder_that_is_missing_or_outside_the_project_is_refused() {
    let root = project::with_files(&[("project/x", ""), ("other/0001-a.md", ACCEPTED)]);
    let read = |dir| {
        read_log(&root.path().join("project"), dir)
            .unwrap_err()
            .code
    };
    assert_eq!(read("adr"), Code::NotFound);
    assert_eq!(read("../other"), Code::InvalidInput);
}

#[cfg(unix)]
#[test]
fn links_that_loop_or_leave_the_project_are_not_followed() {
    use std::os::unix::fs::symlink;

    let root = project::with_files(&[
        ("project/adr/0001-a.md", ACCEPTED),
        ("outside.md", ACCEPTED),
    ]);
    let project = root.path().join("project");
    symlink(".", project.join("adr/loop")).unwrap();
    symlink("../../outside.md", project.join("adr/0002-b.md")).unwrap();

    let log = read_log(&project, "./adr/").unwrap();
    assert_eq!(files(&log), ["adr/0001-a.md"]);
    assert_eq!(log.skipped.len(), 2);
}
