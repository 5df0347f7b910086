//! Decisions, in a list and in full.

mod outcome;

use cleo_core::calling::Page;
use cleo_core::decisions::read::{DecisionDetail, FoundDecision, Trail};
use cleo_core::decisions::view::{DecisionView, Listed};
use cleo_model::approval::Level;
use cleo_model::decision::{DecisionLine, DecisionStatus, EvidenceType};
use cleo_model::prose::{clipped, joined};
use cleo_model::remark::Remark;
use cleo_model::{DecisionId, Keyword, Timestamp};
pub use outcome::*;

use super::{Lines, ago, page};

fn status(status: DecisionStatus, is_unknown: bool, successors: &[DecisionId]) -> String {
    match successors {
        _ if is_unknown => "unknown".to_owned(),
        [] => status.as_str().to_owned(),
        successors => format!("{status} by {}", joined(successors)),
    }
}

/// Who stands behind the status.
fn standing(decision: &DecisionLine) -> String {
    match (
        decision.approval_level,
        &decision.approved_by,
        &decision.proposed_by,
    ) {
        (Some(level), Some(by), _) => format!("{level} by {by}"),
        (Some(level), None, _) => level.as_str().to_owned(),
        (None, _, Some(by)) => format!("{} by {by}", ago(decision.created_at)),
        (None, _, None) => String::new(),
    }
}

pub(super) fn row(
    Listed {
        line,
        own_id,
        status_unknown,
        superseded_by,
    }: &Listed,
) -> [String; 5] {
    let date = line.accepted_at.map(Timestamp::date);
    [
        line.id.to_string(),
        match own_id {
            Some(own_id) => clipped(&format!("{own_id}: {}", line.title), 70),
            None => clipped(&line.title, 70),
        },
        status(line.status, *status_unknown, superseded_by),
        standing(line),
        date.or_else(|| line.date.clone()).unwrap_or_default(),
    ]
}

fn next_step(decision: &DecisionView) -> Option<String> {
    let id = decision.id;
    let is_imported = decision
        .approval
        .as_ref()
        .is_some_and(|approval| approval.level == Level::Imported);
    match decision.status {
        DecisionStatus::Proposed => Some(format!(
            "cleo adr accept {id}, or cleo adr reject {id} --reason REASON"
        )),
        DecisionStatus::Accepted if is_imported => Some(format!(
            "cleo adr ratify {id}, before anything is built on it"
        )),
        _ => decision
            .awaits_reconciling
            .then(|| format!("cleo reconcile {id}")),
    }
}

pub fn list(decisions: &Page<Listed>) -> Lines {
    page(
        decisions,
        "No decision matches. `cleo adr new TITLE` drafts one.",
        row,
    )
}

pub fn found(found: &Page<FoundDecision>) -> Lines {
    page(
        found,
        "No decision matches.",
        |FoundDecision { decision, .. }| {
            [
                decision.id.to_string(),
                clipped(&decision.title, 80),
                status(
                    decision.status,
                    decision.status_unknown,
                    &decision.superseded_by,
                ),
            ]
        },
    )
}

pub fn detail(detail: &DecisionDetail) -> Lines {
    let decision = &detail.decision;
    let mut lines = Lines::one(format!("{} {}", decision.id, decision.title));
    lines.field(
        "status",
        status(
            decision.status,
            decision.status_unknown,
            &decision.superseded_by,
        ),
    );
    lines.field_if("own id", decision.own_id.as_ref());
    lines.field_if("reason", decision.reason.as_ref());
    if detail.current != decision.superseded_by {
        lines.field("now holds", joined(&detail.current));
    }
    lines.field("replaces", joined(&decision.supersedes));
    lines.field_if("date", decision.date.as_ref());
    lines.field_if(
        "proposed",
        decision
            .proposed_by
            .as_ref()
            .map(|by| format!("by {by}, {}", ago(decision.created_at))),
    );
    lines.field_if(
        "consensus",
        detail.consensus.as_ref().map(|entry| {
            format!(
                "{}: {}",
                entry.id,
                entry.consensus_outcome().unwrap_or(entry.title.clone())
            )
        }),
    );
    for approval in &detail.approvals {
        lines.field(
            "approval",
            format!(
                "{}, {} by {} on {}",
                approval.action,
                approval.level,
                approval.by,
                approval.at.date()
            ),
        );
    }
    if decision
        .approval
        .as_ref()
        .is_some_and(|approval| approval.level == Level::Imported)
    {
        lines.field("approval", "imported: only the file says so");
    }
    lines.field_if("epic", decision.epic_id);
    lines.field("governs", decision.governs.join("  "));
    lines.field("forbids", decision.forbid.join("  "));
    for rule in &decision.rules {
        lines.field("rule", rule.described());
    }
    lines.field(
        "flagged",
        joined(
            detail
                .flags
                .iter()
                .filter(|flag| flag.resolution.is_none())
                .map(|flag| flag.item_id),
        ),
    );
    lines.field("file", &decision.file);
    lines.blank();
    lines.indented("", &detail.content);
    lines.append(remarks(&detail.remarks));
    let diffs = [
        (
            "Since changes were requested:",
            &detail.changes_since_review,
        ),
        ("Its file was edited:", &detail.amendment),
    ];
    for (heading, diff) in diffs {
        if let Some(diff) = diff {
            lines.blank();
            lines.add(heading);
            lines.indented("  ", diff);
        }
    }

    let step = match () {
        () if detail.awaits_revision => Some(way_to_revise(decision)),
        () if detail.amendment.is_some() => Some(format!("cleo adr amend {}", decision.id)),
        () => next_step(decision),
    };
    if let Some(step) = step {
        lines.blank();
        lines.next(step);
    }
    lines
}

pub(super) fn remarks(remarks: &[Remark]) -> Lines {
    let mut lines = Lines::new();
    for (place, remark) in remarks.iter().enumerate() {
        if place == 0 {
            lines.add("");
        }
        let kind = remark.kind.as_str().replace('_', " ");
        lines.add(format!(
            "{kind} by {}, {}",
            remark.author,
            ago(remark.created_at)
        ));
        lines.indented("  ", &remark.text);
    }
    lines
}

fn way_to_revise(proposal: &DecisionView) -> String {
    if proposal.status != DecisionStatus::Proposed {
        return format!("whoever edited {} changes or undoes that", proposal.file);
    }
    format!(
        "its author edits {}, and runs `cleo adr revise {}`",
        proposal.file, proposal.id
    )
}

pub fn trail(trail: &Trail) -> Lines {
    let moved = |rests_on_it| if rests_on_it { "" } else { ", reconciled" };
    let files = trail
        .evidence
        .items
        .iter()
        .filter(|row| row.evidence_type == EvidenceType::External);
    let files = files.map(|row| ["read from".into(), String::new(), row.reference_id.clone()]);
    let research = trail
        .research
        .iter()
        .map(|entry| ["research".into(), entry.id.to_string(), entry.title.clone()]);
    let consensus = trail.consensus.iter().map(|entry| {
        [
            "consensus".into(),
            entry.id.to_string(),
            entry.consensus_outcome().unwrap_or(entry.title.clone()),
        ]
    });
    let specs = trail.specifications.iter().map(|spec| {
        [
            "specification".into(),
            spec.id.to_string(),
            format!(
                "{} ({}{})",
                spec.title,
                spec.status,
                moved(spec.rests_on_it)
            ),
        ]
    });
    let tasks = trail.tasks.iter().map(|task| {
        [
            "task".into(),
            task.id.to_string(),
            format!(
                "{} ({}{})",
                task.title,
                task.status,
                moved(task.rests_on_it)
            ),
        ]
    });

    let mut lines = Lines::one(trail.decision_id);
    lines.table(
        "  ",
        files
            .chain(research)
            .chain(consensus)
            .chain(specs)
            .chain(tasks),
    );
    lines
}
