//! Manifest entries and specifications against their protocols.

use cleo_core::prelude::*;
use cleo_model::lint::{Finding, Marks, Rule};
use cleo_model::manifest::{ManifestEntry, ManifestStatus, agent_type};
use cleo_model::origin::Original;
use cleo_model::spec::Spec;

use super::decisions::was_accepted;

/// The words of RFC 2119 that bind. They count in capitals only.
const BINDING: [&str; 3] = ["MUST", "SHALL", "REQUIRED"];

/// For an entry that was made here. Another tool's was written under other rules.
pub(super) fn judge_entry(cx: &Query, entry: &ManifestEntry) -> Marks {
    let (mut marks, id, file) = (Marks::default(), entry.id, &entry.file);
    if entry.from_draft {
        return marks;
    }

    // A decision's file is judged with the decision.
    if !file.is_empty() && !file.contains("://") && entry.agent_type != agent_type::DECISION {
        marks.judge(Rule::Document, |rule| {
            let is_missing = !cx.project.root.join(file).exists();
            let fix = "write it, or bring it back from git";
            is_missing.then(|| rule.broken(id, format!("there is no file {file}"), fix))
        });
    }
    if entry.is_complete(agent_type::RESEARCH) {
        marks.judge(Rule::Findings, |rule| {
            let fix = "give `cleo research add` its --findings, which briefings and search draw on";
            entry
                .findings
                .is_empty()
                .then(|| rule.broken(id, "it lists no findings", fix))
        });
    }
    if entry.status != ManifestStatus::Complete {
        marks.judge(Rule::FollowUp, |rule| {
            let message = format!("it is {}, and names no follow-up", entry.status);
            let fix = "give `cleo research add` its --needs-followup";
            entry
                .needs_followup
                .is_empty()
                .then(|| rule.broken(id, message, fix))
        });
    }
    if entry.is_complete(agent_type::ANALYSIS) {
        marks.judge(Rule::Delin001, |rule| verdict(rule, entry));
    }
    marks
}

fn verdict(rule: Rule, entry: &ManifestEntry) -> Option<Finding> {
    let Some(consensus) = &entry.consensus else {
        let fix = "record the votes with `cleo consensus add`";
        return Some(rule.broken(entry.id, "it has no votes, and so no verdict", fix));
    };
    let winner = consensus.winner.as_deref()?;
    let mut words = winner.split(|sign: char| !sign.is_alphabetic());
    let word = words.find(|word| BINDING.contains(word))?;
    let message = format!("its verdict says {word}: \"{}\"", clipped(winner, 100));
    Some(rule.broken(
        entry.id,
        message,
        "put requirements in `cleo spec add`, once the decision is accepted",
    ))
}

pub(super) fn judge_spec(db: &Reader, spec: &Spec) -> Result<Marks> {
    let (mut marks, decision) = (Marks::default(), db.decision(spec.decision_id)?);
    marks.judge(Rule::Delin005, |rule| {
        let message = format!(
            "it rests on {}, which is {}",
            decision.name(),
            decision.status
        );
        (!was_accepted(decision.status)).then(|| rule.broken(spec.id, message, "cleo audit verify"))
    });
    Ok(marks)
}

/// An import keeps a task or an epic that it could not find beside the entry.
pub(super) fn dangling(
    entry: &ManifestEntry,
    original: Option<&Original>,
    exists: impl Fn(TaskId) -> bool,
) -> Option<Finding> {
    let kept = ["task", "epic"].into_iter();
    let kept = kept.filter_map(|field| original?.fields.get(field)?.as_str());
    let listed = entry.linked_tasks.iter().chain(&entry.needs_followup);

    // Both lists also hold free text.
    let whole_id = |text: &str| {
        TaskId::named_in(text)
            .next()
            .and(text.parse::<TaskId>().ok())
    };
    let named = listed.map(String::as_str).chain(kept).filter_map(whole_id);
    let lost: std::collections::BTreeSet<_> = named.filter(|id| !exists(*id)).collect();

    (!lost.is_empty()).then(|| {
        let message = format!("it names tasks that are not here: {}", joined(&lost));
        Rule::DanglingReference.broken(entry.id, message, super::graph::BRING_THEM_IN)
    })
}
