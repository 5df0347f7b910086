//! The ADR files of this worktree against the store.

use std::collections::{BTreeMap, HashMap};

use cleo_core::decisions::{sync, text};
use cleo_core::prelude::*;
use cleo_core::sharing;
use cleo_formats::adr::{self, Document};
use cleo_model::Numbered;
use cleo_model::decision::{Decision, Dialect};
use cleo_model::lint::{Finding, Rule};

pub(super) fn examine(cx: &Query, decisions: &[Decision]) -> Result<Vec<Finding>> {
    let documents = read_folders(cx)?;
    let by_file: HashMap<_, _> = decisions.iter().map(|it| (it.place(), it)).collect();
    let mut findings = repeated_numbers(decisions, &documents);

    let mut unsynced = HashMap::new();
    for (file, document) in &documents {
        match by_file.get(file) {
            None => {
                unsynced.extend(document.own.as_ref().map(|own| (own.uid, file)));
                findings.push(Rule::Adr006.broken(file, "it is not on record", "cleo adr sync"));
            }
            // A person has settled what the file left in doubt.
            Some(decision) if decision.is_approved() && document.front_matter_error.is_none() => {}
            Some(decision) => findings.extend(doubts(decision.id, document).map(|found| Finding {
                message: format!("{file}: {}", found.message),
                ..found
            })),
        }
    }

    for decision in decisions {
        let (id, file) = (decision.id, &decision.file);
        match (text::in_file(cx, decision), unsynced.get(&decision.uid)) {
            (Some(document), _) => findings.extend(differences(cx, decision, &document)),
            (None, Some(moved)) => {
                let message = format!("{file} was moved to {moved}");
                findings.push(Rule::StaleFile.broken(id, message, "cleo adr sync"));
            }
            (None, None) => findings.push(absence(cx, decision)),
        }
    }
    Ok(findings)
}

/// Each folder, and each prefix of ids, counts on its own.
fn repeated_numbers(decisions: &[Decision], here: &BTreeMap<String, Document>) -> Vec<Finding> {
    let mut sharers = BTreeMap::<_, Vec<_>>::new();
    for decision in decisions {
        if let Some((number, document)) =
            adr::number_in(&decision.file).zip(here.get(&decision.file))
        {
            let folder = decision.file.rsplit_once('/').unwrap_or_default().0;
            let prefix = document
                .own_id
                .as_ref()
                .filter(|id| id.is_distinct())
                .map(|id| &id.prefix);
            sharers
                .entry((folder, prefix, number))
                .or_default()
                .push(decision);
        }
    }
    let mut findings = Vec::new();
    for ((.., number), mut sharers) in sharers {
        sharers.sort_by_key(|decision| (decision.id.number() != number, decision.id));
        if let [first, others @ ..] = sharers.as_slice() {
            findings.extend(others.iter().map(|other| {
                let message = format!(
                    "{} carries the number {number}, as {} does",
                    other.file, first.file
                );
                Rule::RepeatedNumber.broken(
                    other.id,
                    message,
                    format!("cleo adr renumber {}", other.id),
                )
            }));
        }
    }
    findings
}

fn read_folders(cx: &Query) -> Result<BTreeMap<String, Document>> {
    let root = &cx.project.root;
    let folders = sync::usual_folders(cx, root)?;
    let records = sync::read_logs(root, &folders, &mut Default::default())?.into_iter();
    Ok(records.map(|it| (it.place(), it.document)).collect())
}

/// Each doubt of the reader is a cause and a fix.
pub(super) fn doubts(place: impl ToString, document: &Document) -> impl Iterator<Item = Finding> {
    let place = place.to_string();
    document.doubts.iter().map(move |doubt| {
        let (cause, fix) = doubt
            .rsplit_once("; ")
            .unwrap_or((doubt, "correct the file"));
        Rule::AdrFile.broken(&place, cause, fix)
    })
}

fn behind(cx: &Query, decision: &Decision, message: String) -> Finding {
    let fix = "another clone has the file; pull once that is pushed and merged";
    match sharing::came_from_elsewhere(cx.db, decision) {
        Ok(true) => Rule::StaleFile.broken(decision.id, message, fix),
        _ => Rule::StaleFile.repairable(decision.id, message),
    }
}

fn absence(cx: &Query, decision: &Decision) -> Finding {
    let (id, file) = (decision.id, &decision.file);
    match (cx.project.root.join(file).exists(), decision.dialect) {
        (true, _) => {
            let message = format!("{file} cannot be read, or holds another decision");
            Rule::StaleFile.broken(id, message, "cleo adr sync")
        }
        (false, Dialect::Own) => behind(cx, decision, format!("{file} is missing")),
        (false, Dialect::Foreign) => {
            let fix = "bring it back from git; if it was moved, run `cleo adr sync`";
            Rule::StaleFile.broken(id, format!("{file} is missing"), fix)
        }
    }
}

fn differences(cx: &Query, decision: &Decision, document: &Document) -> Vec<Finding> {
    let Decision {
        id, status, file, ..
    } = decision;
    let mut findings = Vec::new();
    if text::has_drifted(cx.db, decision, document) {
        let message = format!("{file} is not the text that a person approved");
        findings.push(Rule::Drift.broken(id, message, "undo the edit, or propose a successor"));
    } else if !decision.is_approved() && text::is_edited(cx.db, decision, document) {
        findings.push(Rule::StaleFile.broken(id, format!("{file} was edited"), "cleo adr sync"));
    }

    if let Some(stated) = document.status.filter(|stated| stated != status) {
        let message = format!("{file} says {stated}, and it is {status}");
        // A file that is ahead asks for a person's act, which no repair may make or hide.
        let is_behind = decision.is_approved() && stated.precedes(*status);
        findings.push(match is_behind {
            true => behind(cx, decision, message),
            false => Rule::StaleFile.broken(id, message, "`cleo adr sync` puts it before a person"),
        });
    }
    findings
}
