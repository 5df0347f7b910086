//! Research, consensus and other documents.

use cleo_core::calling::Page;
use cleo_core::memory::manifest::ManifestDetail;
use cleo_core::pipeline::consensus::Recorded;
use cleo_model::consensus::Consensus;
use cleo_model::manifest::ManifestEntry;
use cleo_model::prose::clipped;

use super::{Lines, page};

pub fn added(entry: &ManifestEntry) -> Lines {
    let mut lines = Lines::one(format!(
        "Recorded {} {} ({} {})",
        entry.id, entry.title, entry.status, entry.agent_type
    ));
    entry
        .epic_id
        .iter()
        .for_each(|epic| lines.next(format!("cleo status {epic}")));
    lines
}

pub fn recorded(recorded: &Recorded) -> Lines {
    let mut lines = Lines::new();
    for consensus in recorded.consensus.iter() {
        lines.add(format!("{} {}", recorded.id, consensus.question));
        lines.append(matrix(consensus));
    }
    lines.next(format!(
        "cleo adr new TITLE, then cleo adr propose --epic {}",
        recorded.epic_id
    ));
    lines
}

fn matrix(consensus: &Consensus) -> Lines {
    let mut lines = Lines::new();
    let votes = consensus.votes.iter();
    lines.table(
        "  ",
        votes.map(|vote| {
            [
                vote.voter.clone(),
                vote.option.clone(),
                format!("{:.2}", vote.confidence),
                clipped(&vote.rationale, 100),
            ]
        }),
    );
    lines.add(format!("  {}", consensus.headline()));
    lines
}

pub fn list(entries: &Page<ManifestEntry>) -> Lines {
    page(entries, "No document matches.", |entry| {
        let epic = entry
            .epic_id
            .map(|epic| epic.to_string())
            .unwrap_or_default();
        [
            entry.id.to_string(),
            entry.agent_type.clone(),
            entry.status.to_string(),
            epic,
            clipped(&entry.title, 80),
        ]
    })
}

pub fn detail(ManifestDetail { entry, original }: &ManifestDetail) -> Lines {
    let mut lines = Lines::one(format!("{} {}", entry.id, entry.title));
    lines.field(
        "kind",
        format!(
            "{} {}{}",
            entry.status,
            entry.agent_type,
            if entry.from_draft {
                ", made from a decision's draft"
            } else {
                ""
            }
        ),
    );
    lines.field(
        "recorded",
        format!("by {} on {}", entry.created_by, entry.date),
    );
    lines.field("file", &entry.file);
    lines.field_if("epic", entry.epic_id);
    lines.field_if("task", entry.task_id);
    lines.field("topics", entry.topics.join(", "));
    lines.field("follow up", entry.needs_followup.join(", "));
    if let Some(original) = original {
        lines.field_if("old id", original.old_id.as_ref());
        let kept = original.fields.iter();
        let kept: Vec<_> = kept
            .map(|(name, value)| clipped(&format!("{name}: {value}"), 100))
            .collect();
        lines.field("also", kept.join("\n"));
    }
    match &entry.consensus {
        Some(consensus) => {
            lines.blank();
            lines.append(matrix(consensus));
        }
        None => lines.field("findings", entry.findings.join("\n")),
    }
    lines
}
