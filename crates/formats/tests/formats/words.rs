//! Lines that only look like a status, other verbs and languages, and a project's own words.

use cleo_formats::adr::{Document, parse, read_log, restate};
use cleo_model::decision::DecisionStatus::{Accepted, Deprecated, Proposed, Rejected, Superseded};

use crate::project;

fn under_status(lines: &str) -> Document {
    parse(
        "",
        &format!("# One\n\n## Status\n\n{lines}\n\n## Context\n\nText.\n"),
    )
}

#[test]
fn a_field_that_is_named_after_a_status_does_not_give_it() {
    for field in [
        "Approved by: TBD",
        "Approved: no",
        "* Accepted by: nobody yet",
        "**Approved by:**",
        "Approved by TBD",
        "Accepted on: YYYY-MM-DD",
        "Rejected? No",
        "Approved: N/A",
        "Approved by: ___",
        "Superseded: no",
    ] {
        let document = under_status(&format!("Proposed\n\n{field}"));
        assert_eq!(
            (document.status, document.doubts),
            (Some(Proposed), vec![]),
            "{field}"
        );
        assert_eq!(under_status(field).status, None, "{field}");
    }
    for (lines, status) in [
        ("Accepted\n\nDeprecated: no", Accepted),
        ("Accepted, deprecated: false", Accepted),
        ("Accepted\n\nDeprecated: no longer needed", Deprecated),
        ("Rejected: no budget", Rejected),
        ("Proposed: 2024-01-30\n\nAccepted: 2024-01-31", Accepted),
        ("Approved by: Ann", Accepted),
        ("採用（配達は ADR-2 で置換）", Accepted),
    ] {
        assert_eq!(under_status(lines).status, Some(status), "{lines}");
    }
}

#[test]
fn one_persons_sign_off_on_a_proposal_is_a_doubt() {
    let document = under_status("Proposed\n\nApproved by: Ann");
    assert_eq!(document.status, Some(Proposed));
    assert!(document.doubts[0].contains("Approved by: Ann"));
}

#[test]
fn a_field_with_no_date_and_no_yes_never_changes_a_stated_status_in_silence() {
    for (lines, status) in [
        ("Proposed\n\nApproved: waiting for legal", Proposed),
        ("Proposed\n\nApproved: ❌", Proposed),
        ("Proposed\n\nApproved:", Proposed),
        ("Proposed\n\nImplemented in: v2 (planned)", Proposed),
        ("Approved by: Ann\n\nProposed", Proposed),
        ("提案中\n\n承認: 来週", Proposed),
        ("Accepted\n\nRejected: Redis, Mongo", Accepted),
        ("Accepted\n\nDeprecated:", Accepted),
        ("Accepted\n\nDeprecated: the old flag", Deprecated),
    ] {
        let document = under_status(lines);
        assert_eq!(
            (document.status, document.doubts.len()),
            (Some(status), 1),
            "{lines}"
        );
    }
    for (lines, status) in [
        ("Proposed\n\nApproved by the board: no", Proposed),
        ("Proposed\n\nApproved: yes", Accepted),
        ("Proposed: pending review", Proposed),
        ("승인 대기", Proposed),
        ("Accepted: pending the budget", Accepted),
        ("Accepted\n\nProposed by: Ann", Accepted),
        ("### Rejected April 2022\n\nToo dear.", Rejected),
    ] {
        let document = under_status(lines);
        assert_eq!(
            (document.status, document.doubts),
            (Some(status), vec![]),
            "{lines}"
        );
    }
    assert_eq!(under_status("승인 보류").status, None);
    for prose in [
        "Rejected alternatives: Redis",
        "Rejected alternatives: none",
    ] {
        assert!(
            under_status(&format!("Accepted\n\n{prose}"))
                .body
                .contains(prose)
        );
    }
    let twice = parse("", "# One\n\n- Status: draft\n- Status: approved\n");
    assert!(twice.doubts[0].contains("both proposed and accepted"));
}

#[test]
fn a_verb_that_is_both_active_and_passive_is_told_by_what_follows_it() {
    for lines in [
        "Akzeptiert\n\nErsetzt [ADR-2](0002-b.md)",
        "Akzeptiert\n\nErsetzt: ADR-2",
        "已接受，取代 ADR-2",
    ] {
        let document = under_status(lines);
        assert_eq!(document.status, Some(Accepted), "{lines}");
        assert_eq!(document.replaces().next(), Some(Ok(2)), "{lines}");
    }
}

#[test]
fn an_unknown_status_is_named_without_its_remark() {
    for line in ["**In progress** (March 2025)", "In progress - 2024-01-01"] {
        assert_eq!(
            under_status(line).unknown_status.as_deref(),
            Some("In progress")
        );
    }
}

#[test]
fn labels_of_any_script_may_share_a_line() {
    for line in [
        "**Дата:** 2024-01-02 · **Статус:** Принято",
        "日付: 2024-01-02 | ステータス: 採用",
    ] {
        assert_eq!(
            parse("", &format!("# One\n\n{line}\n")).status,
            Some(Accepted),
            "{line}"
        );
    }
}

#[test]
fn a_successor_is_found_after_any_verb_and_in_any_language() {
    for line in [
        "Status: Deprecated in favour of ADR-2",
        "Status: Deprecated by [the next](0002-b.md)",
        "Status: Overridden by ADR-2",
        "Status: Ersetzt durch ADR-2",
        "Status: Durch ADR-2 abgelöst",
        "Statut : Remplacée par l'ADR-2",
        "Estado: Reemplazada por el ADR-2",
        "Status: Substituído pelo ADR-2",
        "Статус: Заменено на ADR-2",
        "状态：已被ADR-2取代",
        "ステータス: ADR-2により置き換え",
        "ステータス: 廃止（ADR-2 に置換）",
        "상태: ADR-2로 대체됨",
        "Status: Deprecated → ADR-2",
        "Status: Invalidated by ADR-2",
        "## Status\n\nOverruled by\n[ADR-2](0002-b.md)",
        "## Status\n\nObsoleted by:\n\n- [ADR-2](0002-b.md)",
    ] {
        let root = project::with_files(&[("0001-a.md", line), ("0002-b.md", "")]);
        let record = &read_log(root.path(), ".").unwrap().records[0];
        assert_eq!(
            (record.document.status, &*record.superseded_by),
            (Some(Superseded), &[1][..]),
            "{line}"
        );
    }
}

#[test]
fn a_status_is_read_and_written_in_its_own_language() {
    for (label, accepted, deprecated) in [
        ("## Status\n\n", "Angenommen", "Veraltet"),
        ("**Statut** : ", "Acceptée", "Déprécié"),
        ("## Estado\n\n", "aceptada", "obsoleto"),
        ("* Situação: ", "Aceito", "Descontinuado"),
        ("## Статус\n\n", "Принято", "Устарело"),
        ("- 状态：", "已采纳", "已废弃"),
        ("## ステータス (Status)\n\n", "承認済み", "廃止"),
        ("- 상태: ", "승인됨", "폐기됨"),
    ] {
        let text = format!("# One\n\n{label}{accepted}\n");
        assert_eq!(parse("", &text).status, Some(Accepted), "{text}");
        let changed = restate(text.as_bytes(), Deprecated, &[]).unwrap();
        assert_eq!(
            String::from_utf8(changed).unwrap(),
            text.replace(accepted, deprecated)
        );
    }
    let document = parse("", "# One\n\n- ステータス: 不採用\n- 日付: 2025年2月3日\n");
    assert_eq!(
        (document.status, document.date.as_deref()),
        (Some(Rejected), Some("2025-02-03"))
    );
}

#[test]
fn a_project_maps_its_own_words_and_the_rest_are_unknown() {
    let root = project::with_files(&[
        (
            ".cleo/config.toml",
            "[statuses]\n\"in use\" = \"accepted\"\nprovisional = \"accepted\"\n",
        ),
        ("adr/1-a.md", "Status: **In use** since May"),
        ("adr/2-b.md", "Status: Provisional"),
        ("adr/3-c.md", "Status: On hold"),
    ]);
    let records = read_log(root.path(), "adr").unwrap().records;
    let read = records
        .iter()
        .map(|it| (it.document.status, it.document.unknown_status.as_deref()));
    assert_eq!(
        read.collect::<Vec<_>>(),
        [
            (Some(Accepted), None),
            (Some(Accepted), None),
            (None, Some("On hold"))
        ]
    );
}
