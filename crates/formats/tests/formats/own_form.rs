use cleo_formats::adr::{
    ApprovalNote, Header, parse, parse_note, render, render_note, update_header,
};
use cleo_model::Code;
use cleo_model::decision::DecisionStatus::{Accepted, Superseded};
use cleo_model::rule::{Rule, Written};

use crate::properties::header;

pub fn note() -> ApprovalNote {
    ApprovalNote {
        paused: vec!["T001".into()],
        action: "accept".into(),
        level: "signed".into(),
        by: "ada@example.com".into(),
        at: "2024-03-09T10:00:00.000Z".into(),
        statement: Some(format!(
            r#"{{"note":"it's \"so\" # {}"}}"#,
            "long  ".repeat(40)
        )),
        signature: Some(
            "-----BEGIN SSH SIGNATURE-----\nAAAA\n-----END SSH SIGNATURE-----\n".into(),
        ),
    }
}

#[test]
fn the_form_is_plain_to_read() {
    let expected = r#"---
id: ADR-007
uid: 00000000-0000-0000-0000-000000000007
title: "Use SQLite"
status: accepted
date: 2024-03-09
consensus_manifest_id: null
supersedes: [ADR-002]
superseded_by: []
governs: ["**/*.sql"]
---

# ADR-007: Use SQLite

Text.
"#;
    assert_eq!(render(&header(), "\nText.\n\n").unwrap(), expected);
}

#[test]
fn whatever_is_rendered_is_read_back_exactly() {
    #[rustfmt::skip]
    let pieces = [
        "No", "null", "1. x", "007", "1e3", "\"", "'", "#", " #", ": ", "数据", "*", "`", "\\", "[draft]",
        "ADR-1: ", " ", "\t", "---", "é", "<b>", "\u{85}", "\u{2028}", "\u{feff}", "\u{1b}", ",", "~",
    ];
    let blocks = [
        "# H",
        "## Status",
        "Rejected",
        "---",
        "",
        "    code",
        "Status: draft",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let mut text = |parts: &[&str], gap: &str| {
            let count = random.usize(1..5);
            let chosen: Vec<_> = (0..count)
                .map(|_| parts[random.usize(..parts.len())])
                .collect();
            chosen.join(gap)
        };
        let note = ApprovalNote {
            by: text(&pieces, ""),
            statement: Some(format!("{{\"a\":\"{}\"}}", text(&pieces, ""))),
            ..note()
        };
        let header = Header {
            title: text(&pieces, ""),
            consensus_manifest_id: Some(text(&pieces, "")),
            written: Written {
                governs: vec![text(&pieces, "")],
                forbid: vec![text(&pieces, ""), text(&pieces, "")],
                rules: vec![Rule {
                    name: text(&pieces, ""),
                    regex: Some(text(&pieces, "")),
                    ..Rule::default()
                }],
                ..Written::default()
            },
            approvals: vec![note.clone(), self::note()],
            ..header()
        };
        let body = text(&blocks, "\n");
        if header.title.trim().is_empty() {
            continue;
        }

        let file = render(&header, &body).unwrap();
        let document = parse("", &file);
        assert_eq!(document.doubts, [""; 0], "{file}");
        assert_eq!(
            (document.title, &*document.body),
            (header.title, body.trim())
        );
        assert_eq!(document.written, header.written);
        assert_eq!(document.status, Some(Accepted));
        let own = document.own.unwrap();
        assert_eq!(own.consensus_manifest_id, header.consensus_manifest_id);
        assert_eq!(own.approvals, header.approvals);
        assert_eq!(parse_note(&render_note(&note).unwrap()).unwrap(), note);
    }
}

#[test]
fn a_title_edited_in_one_place_is_noticed() {
    let file = render(&header(), "Text.").unwrap();

    let heading = parse("", &file.replace("007: Use SQLite", "007: Use files"));
    assert_eq!((&*heading.title, heading.doubts.len()), ("Use files", 1));

    let key = parse("", &file.replace("\"Use SQLite\"", "Use files"));
    assert_eq!((&*key.title, key.doubts.len()), ("Use SQLite", 1));
}

#[test]
fn field_report_18_an_update_keeps_every_other_byte() {
    let edited = |header: &Header| {
        let file = render(header, "Edited text.").unwrap();
        let file = file.replace("\ndate:", " # see minutes\n# A comment\nowner: Ada\ndate:");
        let file = file.replace("[ADR-002]", "\n  - ADR-002");
        format!("\u{feff}{}", file.replace('\n', "\r\n"))
    };
    let mut new = Header {
        status: Superseded,
        superseded_by: vec!["ADR-009".into()],
        ..header()
    };
    let mut file = edited(&header());
    for _ in 0..2 {
        new.approvals.push(note());
        let stale = Header {
            title: "Another".into(),
            written: Written::default(),
            ..new.clone()
        };
        file = String::from_utf8(update_header(file.as_bytes(), &stale).unwrap()).unwrap();
        assert_eq!(file, edited(&new));
        assert_eq!(parse("", &file).own.unwrap().approvals, new.approvals);
    }
}

#[test]
fn renumbering_leaves_the_title_alone() {
    let file = render(&header(), "Text.").unwrap();
    let renumbered = Header {
        id: "ADR-012".into(),
        ..header()
    };
    let file = String::from_utf8(update_header(file.as_bytes(), &renumbered).unwrap()).unwrap();
    let document = parse("", &file);
    assert!(file.contains("id: ADR-012\n"));
    assert_eq!((&*document.title, document.doubts.len()), ("Use SQLite", 0));
}

#[test]
fn damaged_front_matter_is_reported_and_never_rewritten() {
    let file = render(&header(), "Text.").unwrap();
    let wrong_type = parse("", &file.replace("date:", "approvals: 3\ndate:"));
    assert!(wrong_type.front_matter_error.unwrap().contains("line 6"));

    let broken = file.replace("date:", "a: b: c\ndate:");
    assert!(parse("", &broken).own.is_some());
    let error = update_header(broken.as_bytes(), &header()).unwrap_err();
    assert_eq!(error.code, Code::ValidationError);
}
