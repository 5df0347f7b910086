//! Decisions.

use cleo_core::calling::Page;
use cleo_core::decisions::accept::Ratified;
use cleo_core::decisions::draft::{Drafted, Submitted};
use cleo_core::decisions::govern::Governs;
use cleo_core::decisions::read::{DecisionDetail, FoundDecision, Trail};
use cleo_core::decisions::reconcile::{Reconciled, StillFlagged};
use cleo_core::decisions::renumber::Renumbered;
use cleo_core::decisions::sync::Synced;
use cleo_core::decisions::ungovern::Narrowed;
use cleo_core::decisions::view::{DecisionView, Listed, Ruled};
use cleo_model::approval::Level;
use cleo_model::cascade::Flag;
use cleo_model::decision::{DecisionLine, DecisionStatus};
use cleo_model::prose::{clipped, counted, joined};
use cleo_model::remark::Remark;
use cleo_model::{DecisionId, Keyword, Timestamp};

use super::{Lines, ago, more, page};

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

pub fn returned(proposal: &DecisionView) -> Lines {
    let mut lines = Lines::one(format!(
        "Asked for changes to {} {}. It stays {}.",
        proposal.id, proposal.title, proposal.status
    ));
    lines.next(way_to_revise(proposal));
    lines
}

pub fn amended(decision: &DecisionView) -> Lines {
    let mut lines = Lines::one(format!(
        "Amended {} {}. Nothing is paused.",
        decision.id, decision.title
    ));
    lines.next(format!("commit {}", decision.file));
    lines
}

pub fn trail(trail: &Trail) -> Lines {
    let moved = |rests_on_it| if rests_on_it { "" } else { ", reconciled" };
    let files = trail
        .evidence
        .items
        .iter()
        .filter(|row| row.evidence_type == cleo_model::decision::EvidenceType::External);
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

pub fn drafted(draft: &Drafted) -> Lines {
    let mut lines = Lines::one(format!("Drafted {}", draft.file));
    lines.field("to fill in", draft.missing.join(", "));
    lines.next(format!("cleo adr propose {}", draft.file));
    lines
}

pub fn submitted(submitted: &Submitted) -> Lines {
    let (decision, made) = (&submitted.proposed.decision, &submitted.made_from_draft);
    let mut lines = Lines::one(format!("Proposed {} {}", decision.id, decision.title));
    lines.field("file", &decision.file);
    lines.field("replaces", joined(&decision.supersedes));
    for (rule, count) in &submitted.proposed.violations {
        lines.field(
            "today",
            format!("{} of {rule}", counted(*count, "violation")),
        );
    }
    lines.field_if(
        "epic",
        made.epic.map(|epic| format!("{epic}, made from the draft")),
    );
    lines.field_if(
        "research",
        made.research
            .map(|entry| format!("{entry}, made from the draft's context and options")),
    );
    match made.consensus {
        Some(entry) => lines.field(
            "consensus",
            format!("{entry}, made from the draft: one vote, your own"),
        ),
        None => lines.field_if("consensus", decision.consensus_manifest_id),
    }
    lines
}

pub fn ruled(ruled: &Ruled) -> Lines {
    let decision = &ruled.decision;
    let mut lines = Lines::one(format!(
        "{} {} is {} ({}).",
        decision.id,
        decision.title,
        status(
            decision.status,
            decision.status_unknown,
            &decision.superseded_by
        ),
        standing(&Listed::from(decision).line)
    ));
    let label = if ruled.flagged.iter().any(|flag| flag.pauses) {
        "paused"
    } else {
        "flagged"
    };
    lines.field(label, joined(ruled.flagged.iter().map(|flag| flag.item_id)));

    let mut to_reconcile: Vec<_> = ruled
        .flagged
        .iter()
        .map(|flag| flag.decision_id)
        .chain(decision.awaits_reconciling.then_some(decision.id))
        .collect();
    to_reconcile.sort();
    to_reconcile.dedup();
    to_reconcile
        .iter()
        .for_each(|id| lines.next(format!("cleo reconcile {id}")));
    if decision.status == DecisionStatus::Accepted && to_reconcile.is_empty() {
        lines.next(format!(
            "commit {}; to build on it, cleo spec add TITLE --decision {} --file FILE",
            decision.file, decision.id
        ));
    }
    lines
}

pub fn governs(governs: &Governs, is_dry_run: bool) -> Lines {
    if governs.items.is_empty() {
        return Lines::one("There is no path to add. Name one: cleo adr govern ID GLOB");
    }
    let mut lines = Lines::new();
    for item in &governs.items {
        lines.add(match is_dry_run {
            true => format!("{} would gain {}", item.id, joined(&item.added)),
            false => format!("{} now governs {}", item.id, joined(&item.governs)),
        });
    }
    if !is_dry_run {
        lines.next("commit the files that this wrote");
    }
    lines
}

pub fn narrowed(narrowed: &Narrowed, is_dry_run: bool) -> Lines {
    let (id, removed) = (narrowed.id, joined(&narrowed.removed));
    if is_dry_run {
        return Lines::one(format!("{id} would lose {removed}"));
    }
    let mut lines = Lines::one(match narrowed.governs.as_slice() {
        [] => format!("{id} now governs no path"),
        globs => format!("{id} now governs {}", joined(globs)),
    });
    lines.next("commit the files that this wrote");
    lines
}

pub fn ratified(ratified: &Ratified) -> Lines {
    match ratified.ratified.as_slice() {
        [] => Lines::one("No decision waits to be ratified."),
        [only] => Lines::one(format!(
            "Ratified {only}. Specifications can now be built on it."
        )),
        several => Lines::one(format!(
            "Ratified {} decisions. Specifications can now be built on them.",
            several.len()
        )),
    }
}

pub fn flagged(flagged: &StillFlagged) -> Lines {
    if !flagged.awaits_reconciling {
        return Lines::one("Nothing waits to be reconciled.");
    }
    let mut lines = Lines::new();
    lines.table(
        "",
        flagged.page.items.iter().map(|item| {
            [
                item.id.to_string(),
                item.kind.to_string(),
                item.status.clone(),
                clipped(&item.title, 80),
            ]
        }),
    );
    lines.add_if(more(&flagged.page));
    lines.add(match flagged.page.total {
        0 => "No item is flagged, but the paths that it governed are paused.",
        _ => "Name items with --keep, --rework and --drop; --keep-all keeps all the others.",
    });
    lines
}

pub fn reconciled(reconciled: &Reconciled) -> Lines {
    let id = reconciled.decision.id;
    let mut lines = Lines::one(match reconciled.remaining {
        0 => format!("{id} is reconciled."),
        left => format!("{id} still flags {}.", counted(left, "item")),
    });
    for resolution in <cleo_model::cascade::Resolution as cleo_model::Keyword>::ALL {
        let is_so = |flag: &&Flag| flag.resolution == Some(*resolution);
        lines.field(
            &resolution.role().to_string(),
            joined(
                reconciled
                    .resolved
                    .iter()
                    .filter(is_so)
                    .map(|flag| flag.item_id),
            ),
        );
    }
    lines.field(
        "resumed",
        joined(
            reconciled
                .resumed
                .iter()
                .map(|epic| format!("the pipeline of {epic}")),
        ),
    );
    lines.next(if reconciled.remaining > 0 {
        format!("cleo reconcile {id}")
    } else {
        "cleo next".into()
    });
    lines
}

pub fn synced(synced: &Synced) -> Lines {
    let Synced {
        total,
        added,
        updated,
        rewritten,
        ..
    } = synced;
    if synced.folders.is_empty() {
        return Lines::one(
            "No ADR log is in a usual folder. If you have one: cleo adr sync FOLDER",
        );
    }
    let place = joined(synced.folders.iter().map(|folder| match folder.as_str() {
        "" => "the project's root",
        folder => folder,
    }));
    let mut lines = Lines::one(format!(
        "Read {} in {place}: {added} new, {updated} updated, {rewritten} rewritten.",
        counted(*total, "decision")
    ));
    lines.field("drifted", joined(&synced.drifted));
    lines.field("in the inbox", joined(&synced.claimed));
    for skipped in &synced.skipped_files {
        lines.field("skipped", format!("{} ({})", skipped.file, skipped.reason));
    }
    lines
}

pub fn renumbered(moved: &Renumbered) -> Lines {
    let mut lines = Lines::one(format!(
        "Moved {} from {} to {}.",
        moved.id, moved.from, moved.file
    ));
    lines.field("relinked", joined(&moved.relinked));
    lines
}
