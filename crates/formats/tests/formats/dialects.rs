use cleo_formats::adr::parse;
use cleo_model::decision::DecisionStatus::{
    self, Accepted, Deprecated, Proposed, Rejected, Superseded,
};

/// One accepted record, "Cache reads" of 2024-03-09, in each dialect.
pub const DIALECTS: &[&str] = &[
    "# 4. Cache reads\n\nDate: 2024-03-09\n\n## Status\n\nAccepted\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\n* Status: accepted\n* Date: 2024-03-09\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\n- Status: accepted <!-- optional -->\n- Date: 9 March 2024\n\n## Context\n\nSlow.\n",
    "---\nstatus: \"accepted\"\ndate: 2024-03-09\n---\n# Cache reads\n\n## Context\n\nSlow.\n",
    "---\nTitle: 'ADR004: Cache reads'\nStatus: Approved # by all\nDate: 2024-03-09T10:00:00Z\n---\n\n## Context\n\nSlow.\n",
    "---\nstatus: accepted\nsuperseded-by: null\n---\n# Cache reads\n\n## Status\n\nAccepted (2024-03-09)\n\n## Context\n\nSlow.\n",
    "# ADR-004: Cache reads\n\n**Status**: Accepted  \n**Date**: March 9th, 2024\n\n## Context\n\nSlow.\n",
    "# ADR 004 — Cache reads\n\n**Status:** ✅ Accepted · **Date:** 09.03.2024\n\n## Context\n\nSlow.\n",
    "# 0004 - Cache reads\n\n> **Status: ACCEPTED**\n> Date: 2024/03/09\n\n## Context\n\nSlow.\n",
    "# [ADR-4] Cache reads\n\n| Status | Date |\n|---|---|\n| Accepted | 2024-03-09 |\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\nDate | Owner | Status\n--- | --- | ---\n2024-03-09 | Ada | Accepted\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\n| | |\n|-|-|\n| Date | 9-March-2024\n| **Status** | Accepted |\n| Superseded by: | N/A |\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\n| Status | Accepted |\n|-|-|\n| Date | 2024 Mar 09 |\n\n## Context\n\nSlow.\n",
    "Cache reads\n===\n\nDate\n----\n2024-03-09\n\nStatus\n------\n*accepted*\n\nContext\n-------\nSlow.\n",
    "# Cache reads\n\n## Status: Accepted\n\nDate: 2024-03-09\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\n**Status**\n\nAccepted on 2024-03-09\n\n## Context\n\nSlow.\n",
    "# Cache reads\n\n## Context\n\nSlow.\n\n## 3. Status\n\n- 2024-03-09: Proposed\n- 2024-04-01: Accepted\n",
    "# Cache reads\n\n![Status](https://img.shields.io/badge/status-accepted-green)\n\nDate: 2024-03-09\n\n## Context\n\nSlow.\n",
    "#\u{a0}4.\u{a0}Cache reads\n\nDate:\u{a0}2024-03-09\n\n##\u{a0}Status\n\nAccepted\n\n## Context\n\nSlow.\n",
    "<!-- Licence -->\n---\nstatus: accepted\ndate: 2024-03-09\n---\n## ADR-4: Cache reads\n\n### Context\n\nSlow.\n",
    "# Cache reads\n\n## Metadata\n\nDate: 2024-03-09\nStatus: Accepted\n---\n\n## Context\n\nSlow.\n",
];

#[test]
fn every_dialect_gives_the_same_record() {
    for text in DIALECTS {
        let document = parse("", text);
        assert_eq!(document.title, "Cache reads", "{text}");
        assert_eq!(document.status, Some(Accepted), "{text}");
        assert_eq!(document.date.as_deref(), Some("2024-03-09"), "{text}");
        assert_eq!(document.doubts, [""; 0], "{text}");

        let body = document.body.to_lowercase();
        assert!(body.contains("slow."), "{text}");
        assert!(
            !body.contains("accepted") && !body.contains("cache"),
            "{body}"
        );
    }
}

#[test]
fn a_byte_order_mark_and_crlf_leave_the_body_the_same() {
    for text in DIALECTS {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(parse("", &windows).body, parse("", text).body);
    }
}

pub const STATUS_SECTIONS: &[(&str, Option<DecisionStatus>)] = &[
    ("APPROVED", Some(Accepted)),
    ("Draft", Some(Proposed)),
    ("in-review", Some(Proposed)),
    ("Pending approval", Some(Proposed)),
    ("DRAFT Not Implemented", Some(Proposed)),
    (
        "Proposed (accepted once the benchmark is in)",
        Some(Proposed),
    ),
    (":white_check_mark: `accepted`", Some(Accepted)),
    ("[Accepted](https://example.com/minutes)", Some(Accepted)),
    ("Partly superseded", Some(Accepted)),
    ("Superseded in part by [7](0007-x.md)", Some(Accepted)),
    ("Superseded by ADR-7 (partially)", Some(Accepted)),
    ("Accepted, amended by [7](0007-x.md)", Some(Accepted)),
    ("Accepted; point 2 superseded by ADR-7", Some(Accepted)),
    ("Accepted\n\nPartially superseded by ADR-7", Some(Accepted)),
    (
        "Accepted. We all agreed.\n\nRejected options are below.",
        Some(Accepted),
    ),
    ("Supersedes [2](0002-x.md)\n\nAccepted", Some(Accepted)),
    ("Proposed → Accepted", Some(Accepted)),
    ("Proposed 2024-01-05, accepted 2024-02-01", Some(Accepted)),
    (
        "- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
        Some(Accepted),
    ),
    (
        "| Date | Status |\n|-|-|\n| 2024-01-05 | Draft |\n| 2024-02-01 | Accepted |",
        Some(Accepted),
    ),
    ("Not accepted", Some(Rejected)),
    ("Deprecated (was: Accepted)", Some(Deprecated)),
    ("~~Accepted~~ **Superseded** by ADR-7", Some(Superseded)),
    (
        "Accepted\n\nSuperceded by [7. X](0007-x.md)",
        Some(Superseded),
    ),
    ("Accepted. Later superseded by ADR-7.", Some(Superseded)),
    (
        "Accepted\n\nThis decision has been replaced by ADR-7.",
        Some(Superseded),
    ),
    ("Deprecated, superseded by ADR-7", Some(Superseded)),
    (
        "Superseded by:\n\n- [7](0007-x.md)\n- [8](0008-y.md)",
        Some(Superseded),
    ),
    ("Superseded by ADR-7\nSuperseded by ADR-8", Some(Superseded)),
    ("On hold", None),
    ("Final wording to follow", None),
    ("Proposed | Accepted | Superseded by ADR-0000", None),
    ("{proposed, accepted, rejected}", None),
    ("Supersedes [2](0002-x.md)", None),
    ("```\nAccepted\n```", None),
    ("<!--\nAccepted\n-->", None),
    ("", None),
];

pub fn with_status(status: &str) -> String {
    format!("# Cache reads\n\n## Status\n\n{status}\n\n## Context\n\nSlow.\n")
}

#[test]
fn statuses_are_read_as_people_write_them() {
    for (written, status) in STATUS_SECTIONS {
        let document = parse("", &with_status(written));
        assert_eq!(document.status, *status, "{written}");
        assert_eq!(document.doubts.is_empty(), status.is_some(), "{written}");
    }
}

#[test]
fn an_unknown_status_is_quoted_in_the_doubt() {
    let document = parse("", "---\nstatus: on hold\n---\n# Cache reads\n");
    assert!(document.doubts[0].contains("\"on hold\""));
}

#[test]
fn examples_in_the_body_are_not_the_status() {
    let text = "# Track status\n\nProposed changes follow.\n\n## Options\n\n* Status: accepted\n\n### Status\n\nAccepted\n";
    assert_eq!(parse("", text).status, None);
}

#[test]
fn prose_that_starts_with_a_status_word_retires_nothing() {
    for line in [
        "**Rejected:** files",
        "Deprecated in 2.0, the old cache leaks.",
        "Superseded by: (leave blank)",
        "Superseded by: partly ADR-7",
    ] {
        let document = parse("", &format!("# X\n\nStatus: accepted\n\n{line}\n"));
        assert_eq!(document.status, Some(Accepted), "{line}");
    }
}

#[test]
fn a_title_may_be_the_name_of_a_field_or_section() {
    for title in ["Tags", "Status", "Options"] {
        let document = parse("", &format!("# 3. {title}\n\n## Status\n\nAccepted\n"));
        assert_eq!((&*document.title, document.status), (title, Some(Accepted)));
    }
}

#[test]
fn a_notice_under_the_title_or_a_tag_in_it_is_a_status() {
    for text in [
        "# Cache reads\n\n> **Superseded by [7](0007-x.md).** Kept for history.\n",
        "# [Superseded by [ADR-7](0007-x.md)] Cache reads\n",
        "---\ntitle: 'ADR004: [superseded] Cache reads'\n---\n",
    ] {
        let document = parse("", text);
        assert_eq!(document.status, Some(Superseded), "{text}");
        assert_eq!(document.title, "Cache reads");
    }
}

#[test]
fn status_lines_that_disagree_are_a_doubt() {
    let both = |key, section| {
        parse(
            "",
            &format!("---\nstatus: {key}\n---\n{}", with_status(section)),
        )
    };

    let unsettled = both("proposed", "Accepted");
    assert_eq!(unsettled.status, None);
    assert!(unsettled.doubts[0].contains("both proposed and accepted"));

    let retired = both("accepted", "Superseded by ADR-7");
    assert_eq!(
        (retired.status, retired.doubts.len()),
        (Some(Superseded), 1)
    );
}

#[test]
fn prose_in_the_status_section_stays_in_the_body() {
    let body = parse(
        "",
        &with_status("Accepted. For a year.\n\nAmends [2](0002-x.md)"),
    )
    .body;
    assert_eq!(
        body,
        "## Status\n\nFor a year.\n\nAmends [2](0002-x.md)\n\n## Context\n\nSlow."
    );
    assert_eq!(
        parse("", &with_status("Accepted")).body,
        "## Context\n\nSlow."
    );
}

#[test]
fn text_without_a_title_is_all_body_and_named_by_its_file() {
    let text = "## Context\n\n```sh\n# not a title\n```\n\n## Decision\n\nCache.";
    let document = parse("20240309-cache-reads.md", text);
    assert_eq!(document.body, text);
    assert_eq!(
        (&*document.title, document.has_title),
        ("cache reads", false)
    );
    assert_eq!(document.date.as_deref(), Some("2024-03-09"));
}

#[test]
fn numbers_that_belong_to_a_title_stay() {
    for title in [
        "12 factor apps",
        "3.5 inch disks",
        "ISO-8601: dates",
        "ADR tooling",
        "Failover (active)",
        "Use Result<T>",
    ] {
        assert_eq!(parse("", &format!("# {title}\n")).title, title);
    }
}

#[test]
fn an_ambiguous_date_is_a_doubt_and_not_a_guess() {
    let dated = |date| parse("", &format!("# X\n\nStatus: accepted\nDate: {date}\n"));
    assert_eq!(dated("13/02/2024").date.as_deref(), Some("2024-02-13"));
    assert_eq!(dated("02/13/2024").date.as_deref(), Some("2024-02-13"));
    for date in ["01/02/2024", "2024-02-30", "Q3 24"] {
        assert_eq!(dated(date).date, None);
        assert!(dated(date).doubts[0].contains(date));
    }
}

#[test]
fn paths_keywords_and_summary_come_from_any_dialect() {
    let text = "---\ngoverns: src/**\nforbid: [a, b]\ntags: [db]\n---\n# X\n\n- Tags: cache, db\n- Summary: *Cache* it\n";
    let document = parse("", text);
    assert_eq!(document.governs, ["src/**"]);
    assert_eq!(document.forbid, ["a", "b"]);
    assert_eq!(document.keywords, ["db", "cache"]);
    assert_eq!(document.summary.as_deref(), Some("Cache it"));
}

#[test]
fn broken_front_matter_names_its_line_and_the_rest_is_read() {
    for (broken, line) in [("title: a: b", "line 3"), ("governs: {a: b}", "line 3")] {
        let document = parse("", &format!("---\nstatus: accepted\n{broken}\n---\n# X\n"));
        let error = document.front_matter_error.unwrap();
        assert!(error.contains(line), "{error}");
        assert_eq!(document.doubts, [error]);
        assert_eq!((document.status, &*document.title), (Some(Accepted), "X"));
    }
    assert!(
        parse("", "---\ngoverns: a\n\n# X\n")
            .front_matter_error
            .is_some()
    );
}
