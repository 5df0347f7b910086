//! One task.

use cleo_core::calling::Page;
use cleo_core::tasks::abort::Aborted;
use cleo_core::tasks::claim::Started;
use cleo_core::tasks::finish::Moved;
use cleo_core::tasks::ledger::Journal;
use cleo_core::tasks::read::TaskDetail;
use cleo_core::tasks::review::Reviewed;
use cleo_core::tasks::view::{TaskSummary, TaskView};
use cleo_model::Timestamp;
use cleo_model::evidence::{DecisionToRead, EvidenceBundle};
use cleo_model::nexus::{Standing, Tie};
use cleo_model::origin::Original;
use cleo_model::prose::{clipped, counted, joined};
use cleo_model::task::{EPHEMERAL, Task, TaskStatus, TaskType};

use super::{Lines, ago, tasks};

fn next_step(task: &Task) -> Option<String> {
    use TaskStatus::*;
    let id = task.id;
    Some(match task.status {
        _ if task.kind == TaskType::Epic => return None,
        Draft | Sized => format!("cleo review {id} --effort s --check NAME=COMMAND"),
        Ready => format!("cleo claim {id}"),
        InProgress | VerificationPending if task.governed => {
            format!("do the work, then cleo verify {id}")
        }
        InProgress => format!("do the work, then cleo done {id}"),
        ApprovalPending => format!("a person runs `cleo approve {id}`"),
        Blocked => format!("cleo unblock {id}"),
        Aborted => format!(
            "cleo add --type discovery --from {id} QUESTION, or cleo review {id} --effort l --split TITLE --split TITLE"
        ),
        _ => return None,
    })
}

pub fn added(view: &TaskView) -> Lines {
    let task = &view.task;
    let mut lines = Lines::one(format!("Added {} {}", task.id, task.title));
    if task.status == TaskStatus::Draft {
        next_step(task)
            .into_iter()
            .for_each(|step| lines.next(step));
    }
    lines
}

pub fn made(tasks: &Page<TaskSummary>) -> Lines {
    let mut lines = Lines::one(format!("Added {}:", counted(tasks.total, "task")));
    lines.table("  ", tasks.items.iter().map(tasks::row));
    lines.next("cleo next");
    lines
}

pub fn changed(view: &TaskView) -> Lines {
    Lines::one(format!(
        "{} {} is {}.",
        view.task.id, view.task.title, view.task.status
    ))
}

pub fn noted(view: &TaskView) -> Lines {
    Lines::one(format!("Noted on {} {}", view.task.id, view.task.title))
}

fn governing(lines: &mut Lines, decisions: &[DecisionToRead]) {
    for decision in decisions {
        lines.field(
            "rests on",
            format!(
                "{} {} ({})\n{}",
                decision.id,
                decision.title,
                decision.status,
                clipped(&decision.summary, 160)
            ),
        );
    }
}

fn brief(lines: &mut Lines, task: &Task) {
    lines.field("files", task.files.join(", "));
    task.acceptance
        .iter()
        .for_each(|criterion| lines.field("accept if", criterion));
    task.checks
        .iter()
        .for_each(|check| lines.field("check", check.describe()));
}

pub fn started(started: &Started) -> Lines {
    let task = &started.view.task;
    let mut lines = Lines::one(format!("{} {} is yours.", task.id, task.title));
    lines.indented("  │ ", &task.description);
    lines.field_if(
        "taken over",
        started
            .taken_over_from
            .as_ref()
            .map(|earlier| format!("from {earlier}, whose claim had run out or was handed off")),
    );
    governing(&mut lines, &started.decisions);
    // A grounding bundle has the same among its memories.
    if started.grounding.is_none() {
        lines.field_if(
            "read",
            task.spec_id.map(|spec| format!("`cleo spec show {spec}`")),
        );
        for item in &started.knowledge {
            lines.field(item.topic.label(), item.line(300));
        }
        if let more @ 1.. = started.memories_left_out {
            let id = started.view.task.id;
            lines.field(
                "left out",
                format!("{more}: `cleo memory list --task {id}`"),
            );
        }
    }
    for grounding in started.grounding.iter() {
        grounding
            .specifications
            .iter()
            .for_each(|spec| lines.field("read", format!("{} {}", spec.id, spec.title)));
        grounding
            .memories
            .iter()
            .for_each(|memory| lines.field("recall", memory));
    }
    brief(&mut lines, task);
    next_step(task)
        .into_iter()
        .for_each(|step| lines.next(step));
    lines
}

fn evidence(lines: &mut Lines, bundle: &EvidenceBundle) {
    for check in &bundle.checks {
        match (check.covered_by, &check.shortfall) {
            (Some(cleo_model::evidence::CoveredBy::Run), _) => lines.field("passed", &check.name),
            (Some(cover), _) => lines.field("covered", format!("{}, by {cover}", check.name)),
            (None, why) => lines.field(
                "failed",
                format!("{} {}", check.name, why.as_deref().unwrap_or_default()),
            ),
        }
    }
    lines.field("changed", joined(&bundle.changed_files));
    lines.field_if("invalidated", bundle.signal.as_ref());
}

pub fn moved(moved: &Moved) -> Lines {
    let mut lines = changed(&moved.view);
    moved
        .evidence
        .iter()
        .for_each(|bundle| evidence(&mut lines, bundle));
    for task in moved.freed.iter().take(20) {
        lines.field("freed", format!("{} {}", task.id, task.title));
    }
    lines.field_if(
        "freed",
        moved
            .freed
            .len()
            .checked_sub(20)
            .filter(|more| *more > 0)
            .map(|more| format!("{more} more")),
    );
    moved
        .freed
        .iter()
        .take(1)
        .for_each(|task| lines.next(format!("cleo claim {}", task.id)));
    lines
}

pub fn unblocked(tasks: &Page<TaskSummary>) -> Lines {
    let ids = tasks.items.iter().map(|task| task.id);
    Lines::one(format!("Unblocked {}.", joined(ids)))
}

pub fn aborted(aborted: &Aborted) -> Lines {
    let mut lines = changed(&aborted.view);
    lines.hanging("  next: ", &aborted.way_on.join(", or\n"));
    lines
}

pub fn reviewed(reviewed: &Reviewed) -> Lines {
    let mut lines = changed(&reviewed.view);
    if reviewed.split.is_empty() {
        next_step(&reviewed.view.task)
            .into_iter()
            .for_each(|step| lines.next(step));
    } else {
        lines.add("It waits for its parts:");
        lines.table("  ", reviewed.split.iter().map(tasks::row));
    }
    lines
}

/// Adds the old id and the short kept fields, and gives the long ones for further down.
fn original(lines: &mut Lines, original: &Original) -> Lines {
    const SHORT: usize = 100;

    let source = original.source;
    lines.field_if(
        "was",
        original
            .old_id
            .as_ref()
            .map(|id| format!("{id} in {source}")),
    );

    let (mut short, mut long) = (Vec::new(), Lines::new());
    for (key, value) in &original.fields {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), String::from);
        if value.is_string() && (text.len() > SHORT || text.contains('\n')) {
            long.blank();
            long.add(format!("  {key}, from {source}:"));
            long.indented("  │ ", &text);
        } else if !["", "0", "null", "[]", "{}"].contains(&text.as_str()) {
            short.push(format!("{key}: {}", clipped(&text, SHORT)));
        }
    }
    lines.field("kept", short.join("\n"));
    long
}

pub fn detail(detail: &TaskDetail) -> Lines {
    let task = &detail.view.task;
    let mut lines = Lines::one(format!("{} {}", task.id, task.title));
    let depth = if task.governed { "governed " } else { "" };
    let size = task
        .size
        .map(|size| format!(", {size}"))
        .unwrap_or_default();
    lines.field(
        "status",
        format!(
            "{} ({depth}{}, {} priority{size})",
            task.status, task.kind, task.priority
        ),
    );
    lines.field_if("reason", task.reason.as_ref());
    detail
        .holds
        .iter()
        .for_each(|hold| lines.field("held", hold));
    detail
        .flags
        .iter()
        .for_each(|flag| lines.field("flagged", &flag.note));
    let lease = task
        .lease_expires_at
        .filter(|end| *end > Timestamp::now())
        .map(|end| format!(", for another {}", end.since(Timestamp::now()).roughly()));
    let place = match detail.is_held_elsewhere {
        true => " in another clone",
        false => "",
    };
    lines.field_if(
        "claimed",
        task.claimed_by
            .as_ref()
            .map(|holder| format!("by {holder}{place}{}", lease.unwrap_or_default())),
    );
    lines.field_if("assignee", task.assignee.as_ref());
    lines.field_if("not before", task.not_before);
    lines.field_if("parent", task.parent);
    lines.field_if("spec", task.spec_id);
    lines.field("depends on", joined(&detail.view.depends));
    lines.field("depends on", joined(&detail.view.remote_depends));
    lines.field("needed by", joined(&detail.dependants));
    lines.field(
        "related",
        joined(
            detail
                .relations
                .iter()
                .map(|edge| format!("{} {} {}", edge.task_id, edge.kind, edge.other_id)),
        ),
    );
    lines.field_if(
        "below it",
        (detail.progress.total > 0)
            .then(|| format!("{} of {} done", detail.progress.done, detail.progress.total)),
    );
    lines.field("labels", task.labels.join(", "));
    governing(&mut lines, &detail.decisions);
    let links = detail.remote_links.iter();
    let mut rests_on = links.filter(|link| link.tie == Tie::RestsOn);
    for link in rests_on.clone() {
        lines.field("rests on", super::nexus::linked(link));
    }
    brief(&mut lines, task);
    lines.field(
        "risks",
        task.review
            .iter()
            .flat_map(|review| review.risks.clone())
            .collect::<Vec<_>>()
            .join(", "),
    );
    detail
        .evidence
        .iter()
        .for_each(|bundle| evidence(&mut lines, bundle));
    lines.field_if("STALE", detail.stale.as_ref());
    lines.field(
        "added",
        format!("by {}, {}", task.created_by, ago(task.created_at)),
    );

    let long_texts = (detail.original.as_ref()).map(|kept| original(&mut lines, kept));

    if !task.description.is_empty() {
        lines.blank();
        lines.indented("  │ ", &task.description);
    }
    lines.append(long_texts.unwrap_or_default());
    for note in &detail.notes {
        lines.blank();
        lines.add(format!("  {}, {}:", note.author, ago(note.created_at)));
        lines.indented("  │ ", &note.text);
    }

    let step = match detail.flags.iter().find(|flag| flag.pauses) {
        Some(flag) => Some(format!(
            "a person runs `cleo reconcile {}`",
            flag.decision_id
        )),
        None if let Some(link) = rests_on.find(|link| link.standing == Standing::Superseded) => {
            Some(format!("a person runs `cleo reconcile {}`", link.target))
        }
        None if detail.stale.is_some() => Some(format!("cleo verify {}", task.id)),
        None if task.status == TaskStatus::Ready && !detail.holds.is_empty() => {
            Some(format!("cleo blockers {}", task.id))
        }
        None if task.labels.iter().any(|label| label == EPHEMERAL) => None,
        None if detail.is_held_elsewhere && task.status.is_leased() => None,
        None => next_step(task),
    };
    if let Some(step) = step {
        lines.blank();
        lines.next(step);
    }
    lines
}

pub fn journal(journal: &Journal) -> Lines {
    let mut lines = Lines::new();
    lines.add(if journal.ledger.is_empty() {
        "The ledger is empty."
    } else {
        "Ledger"
    });
    lines.table(
        "  ",
        journal.ledger.iter().map(|entry| {
            [
                format!("{:.19}", entry.stamp.created_at),
                entry.stamp.created_by.name.clone(),
                entry.decision_type.to_string(),
                clipped(&entry.summary, 160),
            ]
        }),
    );
    lines.add(if journal.records.is_empty() {
        "No move was attempted yet."
    } else {
        "Records"
    });
    lines.table(
        "  ",
        journal.records.iter().map(|record| {
            let what = match (&record.applied_transition, &record.requested_transition) {
                (Some(applied), _) => applied.clone(),
                (None, Some(requested)) => format!("REFUSED {requested}"),
                (None, None) => "no move".into(),
            };
            [
                format!("{:.19}", record.stamp.created_at),
                record.stamp.created_by.name.clone(),
                what,
                clipped(record.notes_md.as_deref().unwrap_or_default(), 160),
            ]
        }),
    );
    lines
}
