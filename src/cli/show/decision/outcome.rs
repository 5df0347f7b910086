//! What a command made of a decision, and what to do next.

use cleo_core::decisions::accept::Ratified;
use cleo_core::decisions::draft::{Drafted, Submitted};
use cleo_core::decisions::govern::Governs;
use cleo_core::decisions::projection::APPROVALS;
use cleo_core::decisions::reconcile::{Reconciled, StillFlagged};
use cleo_core::decisions::renumber::Renumbered;
use cleo_core::decisions::sync::Synced;
use cleo_core::decisions::ungovern::Narrowed;
use cleo_core::decisions::view::{DecisionView, Listed, Ruled};
use cleo_model::cascade::{Flag, Resolution};
use cleo_model::decision::DecisionStatus;
use cleo_model::gate::way_to_activate;
use cleo_model::prose::{clipped, counted, joined};
use cleo_model::{ItemId, Keyword};

use super::{standing, status, way_to_revise};
use crate::cli::show::{Lines, more};

pub fn returned(proposal: &DecisionView) -> Lines {
    let mut lines = Lines::one(format!(
        "Asked for changes to {} {}. It stays {}.",
        proposal.id, proposal.title, proposal.status
    ));
    lines.next(way_to_revise(proposal));
    lines
}

/// An approval that cannot stand in the decision's file has one of its own.
fn way_to_commit(decision: &DecisionView) -> String {
    format!("commit {}, with any new file in {APPROVALS}", decision.file)
}

pub fn amended(decision: &DecisionView) -> Lines {
    let mut lines = Lines::one(format!(
        "Amended {} {}. Nothing is paused.",
        decision.id, decision.title
    ));
    lines.next(way_to_commit(decision));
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
        if !decision.supersedes.is_empty() {
            lines.next(format!(
                "commit any change to the file of {}",
                joined(&decision.supersedes)
            ));
        }
        lines.next(format!(
            "{}; to build on it, cleo spec add TITLE --decision {} --file FILE",
            way_to_commit(decision),
            decision.id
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
        lines.next(format!(
            "commit the files that this wrote, also in {APPROVALS}"
        ));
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
    lines.next(format!(
        "commit the files that this wrote, also in {APPROVALS}"
    ));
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
    for resolution in Resolution::ALL {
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
    for flag in &reconciled.resolved {
        if let (ItemId::Spec(spec), Some(Resolution::Rework)) = (flag.item_id, flag.resolution) {
            lines.next(way_to_activate(spec, true));
        }
    }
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
