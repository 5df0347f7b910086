//! What a person reads before ruling on a decision.

use std::path::Path;

use cleo_model::cascade::ItemKind;
use cleo_model::decision::Decision;
use cleo_model::paths::Governed;
use cleo_model::task::TaskStatus;
use cleo_store::{Anchor, TaskFilter};

use super::cascade::{self, Item};
use super::{propose, review, text};
use crate::code::{reach, standing};
use crate::prelude::*;

const MOST_ITEMS_LISTED: usize = 100;

/// The whole text, then where it comes from and what it rules.
pub(super) fn in_full(
    db: &Reader,
    decision: &Decision,
    replaced: &[DecisionId],
) -> Result<Vec<String>> {
    let mut lines = vec![String::new()];
    lines.extend(decision.content.lines().map(|line| format!("  │ {line}")));
    lines.extend([String::new(), format!("  file       {}", decision.file)]);
    lines.extend(
        decision
            .proposed_by
            .as_ref()
            .map(|by| format!("  proposed   by {by}")),
    );

    let consensus = decision
        .consensus_manifest_id
        .map(|id| db.manifest_entry(id))
        .transpose()?;
    lines.push(match &consensus {
        None => "  consensus  none: it was read from its file".to_owned(),
        Some(entry) => {
            let outcome = entry.consensus_outcome();
            format!(
                "  consensus  {}: {}",
                entry.id,
                outcome.unwrap_or_else(|| format!("\"{}\", with no votes", entry.title))
            )
        }
    });
    lines.extend(rules_of(decision));

    let doubts = consensus.iter().flat_map(propose::doubts_about);
    let overlaps = crate::memory::precedent::of(db, decision, replaced)?;
    lines.extend(
        doubts
            .chain(overlaps.iter().map(ToString::to_string))
            .chain(paths_left_behind(db, decision, replaced)?)
            .map(|doubt| format!("  mind       {doubt}")),
    );

    for remark in db.remarks_on(decision.uid)? {
        let (kind, text) = (
            remark.kind.to_string().replace('_', " "),
            clipped(&remark.text, 300),
        );
        lines.push(
            format!("  {kind} by {}  {text}", remark.author)
                .trim_end()
                .into(),
        );
    }
    if let Some(diff) = review::changes_since_review(db, decision)? {
        lines.extend([String::new(), "Since changes were requested:".into()]);
        lines.extend(changes(&diff));
    }
    Ok(lines)
}

/// A warning for each replaced decision that governs paths which its successor does not.
pub(super) fn paths_left_behind(
    db: &Reader,
    successor: &Decision,
    replaced: &[DecisionId],
) -> Result<Vec<String>> {
    let (id, governed) = (successor.id, Governed::new(&successor.governs));
    let mut warnings = Vec::new();
    for old in db.decisions_among(replaced)? {
        let left = joined(old.governs.iter().filter(|glob| !governed.covers(glob)));
        if !left.is_empty() {
            warnings.push(format!(
                "{id} does not take over {left} from {}; if it should, a person runs `cleo adr govern {id} GLOB`",
                old.id
            ));
        }
    }
    Ok(warnings)
}

/// Each one's title, and what it rules.
pub(super) fn in_short(cx: &Query, decisions: &[Decision]) -> Vec<String> {
    let mut lines = Vec::new();
    for decision in decisions {
        let said = stated_status(cx, decision).map(|said| format!(" (its file says \"{said}\")"));
        let (id, title, said) = (decision.id, &decision.title, said.unwrap_or_default());
        lines.push(format!("  {id}  {title}{said}"));
        lines.extend(rules_of(decision).map(|rule| format!("         {rule}")));
    }
    lines
}

/// Its file's words for the status, where they say more than cleo's.
pub(super) fn stated_status(cx: &Query, decision: &Decision) -> Option<String> {
    // Reading a file of many records for each of them would take time by the square of their number.
    let said = match decision.part {
        Some(_) => decision.unknown_status.clone(),
        None => text::in_file(cx, decision)?.status_in_own_words(),
    };
    said.map(|said| clipped(&said, 300))
        .filter(|said| !said.is_empty())
}

/// All that an approval covers, in a form that can be compared line by line.
pub(super) fn as_text(decision: &Decision) -> String {
    let rules: String = rules_of(decision)
        .map(|rule| format!("{}\n", rule.trim_start()))
        .collect();
    format!("# {}\n{rules}\n{}\n", decision.title, decision.content)
}

pub(super) fn changes(diff: &str) -> impl Iterator<Item = String> {
    diff.lines().map(|line| format!("  ┆ {line}"))
}

pub(super) fn rules_of(decision: &Decision) -> impl Iterator<Item = String> {
    let line = |label, patterns: &[String]| {
        (!patterns.is_empty()).then(|| format!("  {label}    {}", patterns.join("  ")))
    };
    let rules: Vec<_> = decision
        .scoped_rules()
        .named()
        .map(|rule| format!("  rule       {}", rule.described()))
        .collect();
    [
        line("governs", &decision.governs),
        line("forbids", &decision.forbid),
    ]
    .into_iter()
    .flatten()
    .chain(rules)
}

pub(super) fn violations_today(cx: &Query, decision: &Decision) -> Vec<String> {
    let counts = standing::counts_or_none(cx, std::slice::from_ref(decision));
    let line = |(rule, count)| format!("  today      {} of {rule}", counted(count, "violation"));
    counts.into_iter().flatten().map(line).collect()
}

/// A ruling is written into the decision's file, and evidence covers every file of its worktree.
pub(super) fn work_at_risk(cx: &Query) -> Result<Option<String>> {
    let verified = TaskFilter {
        status: Some(TaskStatus::ApprovalPending),
        ..TaskFilter::default()
    };
    let mut tasks = cx.db.tasks(&verified, Window::ALL)?.items;
    tasks.retain(|task| (task.workspace.iter()).any(|it| cx.project.root == Path::new(&it.path)));
    Ok((!tasks.is_empty()).then(|| {
        format!(
            "This changes a file in the worktree of verified work. Approve {} first, or that must be verified again.",
            joined(tasks.iter().map(|task| task.id))
        )
    }))
}

/// What ending the decision will flag.
pub(super) fn consequences(cx: &Query, decision: &Decision, pauses: bool) -> Result<Vec<String>> {
    let items = cascade::resting_on(cx, decision)?;
    let (name, effect) = (
        decision.name(),
        if pauses {
            "flagged and paused"
        } else {
            "flagged"
        },
    );
    let mut lines = vec![String::new()];
    let citing = reach::files_citing(cx, decision.id).unwrap_or_default();
    if !citing.is_empty() {
        let count = counted(citing.len(), "file");
        lines.push(format!(
            "Citations tie {name} to {count}: {}",
            joined(citing)
        ));
    }
    let memories =
        (cx.db).anchored_at(&Anchor::Decision(decision.uid), MOST_ITEMS_LISTED as u32)?;
    if !memories.is_empty() {
        lines.push(format!(
            "Memories that cite {name} become doubtful: {}",
            joined(memories)
        ));
    }
    if items.is_empty() {
        lines.push(format!("No specification or task rests on {name}."));
        return Ok(lines);
    }

    lines.push(format!(
        "What rests on {name} will be {effect} until a person reconciles it:"
    ));
    lines.extend(
        items
            .iter()
            .take(MOST_ITEMS_LISTED)
            .map(|item| format!("  {}", item.line())),
    );
    let count = |kind| {
        items
            .iter()
            .filter(|item: &&Item| item.kind == kind)
            .count()
    };
    lines.push(format!(
        "  in all: {}, {}, {}",
        counted(count(ItemKind::Specification), "specification"),
        counted(count(ItemKind::Decomposition), "epic"),
        counted(count(ItemKind::Task), "task"),
    ));
    Ok(lines)
}
