//! A decision against ADR-001 to ADR-022. Another tool's is held only to the cascade.

use std::collections::HashSet;

use cleo_core::approval::read_statement;
use cleo_core::decisions::cascade::{self, Item};
use cleo_core::decisions::{propose, text};
use cleo_core::prelude::*;
use cleo_formats::adr;
use cleo_model::decision::{Decision, DecisionStatus, Dialect};
use cleo_model::lint::{Marks, Rule};
use cleo_model::manifest::agent_type;

pub(super) fn judge(db: &Reader, decision: &Decision) -> Result<Marks> {
    let mut marks = Marks::default();
    if let Some(consensus) = decision.consensus_manifest_id {
        provenance(db, decision, consensus, &mut marks)?;
    }
    if decision.dialect == Dialect::Own || decision.is_approved() {
        approval(db, decision, &mut marks)?;
    }
    if decision.dialect == Dialect::Own {
        sections(decision.id, &decision.content, &mut marks);
    }
    // Advice on a text is of use only while the text may change.
    if decision.dialect == Dialect::Own && decision.status == DecisionStatus::Proposed {
        options(decision.id, &decision.content, &mut marks);
        predecessors(db, decision, &mut marks)?;
    }
    dependants(db, decision, &mut marks)?;

    marks.findings.sort_by_key(|found| found.rule);
    Ok(marks)
}

/// A text that is not on record yet.
pub(super) fn judge_draft(place: &str, markdown: &str) -> Marks {
    let (mut marks, body) = (Marks::default(), adr::parse("", markdown).body);
    sections(place, &body, &mut marks);
    options(place, &body, &mut marks);
    marks
}

pub(super) fn was_accepted(status: DecisionStatus) -> bool {
    !matches!(status, DecisionStatus::Proposed | DecisionStatus::Rejected)
}

fn provenance(
    db: &Reader,
    decision: &Decision,
    named: ManifestId,
    marks: &mut Marks,
) -> Result<()> {
    let id = decision.id;
    let consensus = match db.manifest_entry(named) {
        Err(error) if error.code == Code::NotFound => None,
        entry => Some(entry?).filter(|entry| entry.agent_type == agent_type::ANALYSIS),
    };
    marks.judge(Rule::Adr001, |rule| {
        let undecided = consensus
            .iter()
            .filter(|_| decision.status == DecisionStatus::Proposed);
        let fix = format!("a person weighs it before `cleo adr accept {id}`");
        let doubts = undecided.flat_map(propose::doubts_about);
        doubts.map(move |doubt| rule.broken(id, doubt, &fix))
    });
    marks.judge(Rule::Adr002, |rule| {
        let message = format!("it names {named}, which is no consensus");
        consensus
            .is_none()
            .then(|| rule.broken(id, message, "cleo audit verify"))
    });

    let Some(epic) = decision.epic_id else {
        return Ok(());
    };
    let (file, title) = (&decision.file, format!("ADR: {}", decision.title));
    let is_listed = db.has_entry(epic, agent_type::DECISION, file, &title)?;
    marks.judge(Rule::Adr007, |rule| {
        let fix = format!(
            "cleo research add --agent-type decision --epic {epic} --title TITLE --file {file}"
        );
        (!is_listed).then(|| rule.broken(id, format!("{epic} has no manifest entry for it"), fix))
    });
    Ok(())
}

fn approval(db: &Reader, decision: &Decision, marks: &mut Marks) -> Result<()> {
    let Decision { id, status, .. } = *decision;
    let wanted = (decision.uid, status.role(), Some(decision.content_hash()));
    let mut is_covered = status == DecisionStatus::Proposed;
    for record in db.approvals_of(decision.uid)? {
        let mut subjects = read_statement(&record.statement)?.subjects.into_iter();
        is_covered |= subjects.any(|subject| (subject.uid, subject.role, subject.hash) == wanted);
    }

    // What came in a file is history, and needs a person only while it is in force.
    let is_imported = decision.approval_level.is_some() && !decision.is_approved();
    marks.judge(Rule::Adr003, |rule| match is_imported {
        true => decision.awaits_ratifying().then(|| {
            let fix = format!("a person runs `cleo adr ratify {id}`");
            rule.broken(id, "only a file says that it was accepted", fix)
                .only_warning_if(true)
        }),
        false => (!is_covered).then(|| {
            let message =
                format!("no person's approval covers it as {status} with its present text");
            rule.broken(id, message, "cleo audit verify")
        }),
    });
    Ok(())
}

fn sections(place: impl ToString, body: &str, marks: &mut Marks) {
    marks.judge(Rule::Adr004, |rule| {
        text::check_sections(body)
            .err()
            .map(|error| rule.refused(place, error))
    });
}

/// Options in running text cannot be counted.
fn options(place: impl ToString, body: &str, marks: &mut Marks) {
    let count = adr::sections(body).option_names.len();
    if count > 0 {
        marks.judge(Rule::Adr013, |rule| {
            let fix = "list the others under Options Evaluated, each with why it lost";
            (count == 1).then(|| rule.broken(place, "it lists one option only", fix))
        });
    }
}

fn predecessors(db: &Reader, decision: &Decision, marks: &mut Marks) -> Result<()> {
    let links = db.supersessions(&[decision.id])?.into_iter();
    let olds = links
        .filter(|link| link.new_id == decision.id)
        .map(|link| link.old_id);
    let text = decision.content.to_lowercase();

    for old in db.decisions_among(&olds.collect::<Vec<_>>())? {
        let names = [old.id.to_string(), old.title.clone()];
        let is_named = names.iter().any(|name| text.contains(&name.to_lowercase()));
        marks.judge(Rule::Adr011, |rule| {
            let message = format!("it replaces {}, and its text does not say so", old.name());
            let fix = format!("say in {} why {} no longer holds", decision.file, old.id);
            (!is_named).then(|| rule.broken(decision.id, message, fix))
        });
    }
    Ok(())
}

fn dependants(db: &Reader, decision: &Decision, marks: &mut Marks) -> Result<()> {
    let id = decision.id;
    let specs = db.specs_of_decision(id)?;
    marks.judge(Rule::Adr008, |rule| {
        let early = specs.iter().filter(|_| !was_accepted(decision.status));
        early.map(move |spec| {
            let message = format!(
                "it is {}, and yet {} stands under it",
                decision.status, spec.id
            );
            rule.broken(id, message, "cleo audit verify")
        })
    });
    if !decision.pauses_work() || !decision.is_approved() {
        return Ok(());
    }

    let unflagged = unflagged(db, decision)?;
    marks.judge(Rule::Adr005, |rule| {
        let message = format!(
            "it is superseded, and these have no flag: {}",
            joined(&unflagged)
        );
        (!unflagged.is_empty()).then(|| rule.broken(id, message, "cleo audit verify"))
    });
    Ok(())
}

/// A task that was added, moved or reopened after the supersession may rightly have no flag.
fn unflagged(db: &Reader, decision: &Decision) -> Result<Vec<ItemId>> {
    let flags = db.flags_of(decision.id)?;
    let flagged: HashSet<_> = flags.iter().map(|flag| flag.item_id).collect();
    let ended = flags.iter().map(|flag| flag.created_at).min();
    let ended = ended.or(decision.updated_at);

    let mut items = Vec::new();
    for Item { id, .. } in cascade::resting_on_record(db, decision)? {
        let is_due = match id {
            _ if flagged.contains(&id) => false,
            ItemId::Spec(_) => true,
            ItemId::Task(id) => {
                decision.awaits_reconciling && Some(db.task(id)?.updated_at) < ended
            }
        };
        items.extend(is_due.then_some(id));
    }
    Ok(items)
}
