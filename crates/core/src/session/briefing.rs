//! What an agent must know as it starts, within a budget of tokens.

use std::collections::{BTreeMap, HashSet};

use cleo_model::decision::DecisionStatus;
use cleo_model::session::Session;
use cleo_model::task::Task;

use super::budget::{self, BYTES_PER_TOKEN, Section};
use super::{handoff, remembered, returned};
use crate::admin::{inbox, status};
use crate::knowledge::{self, Knowledge};
use crate::prelude::*;
use crate::sharing::standing;
use crate::tasks::{board, claim, next};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHOW];

pub const SHOW: Operation<Show, Briefing> = Operation::query(
    "session.briefing.show",
    Tier::Everyday,
    show,
)
.help("The task in hand, its decisions, paused work and what is next, within a budget of tokens")
.example(r#"{"budget":500}"#);

const DEFAULT_BUDGET: u32 = 500;

/// Each section gets at most one line for this many tokens of budget, and never fewer than three.
const TOKENS_PER_LINE: u32 = 150;

params! {
    pub struct Show {
        /// In tokens of 4 bytes; 500 unless given.
        pub budget: Option<u32>,
    }
}

results! {
    pub struct Briefing {
        pub text: String,
        pub tokens: usize,
        /// How many lines of each section did not fit.
        pub left_out: BTreeMap<&'static str, usize>,
    }
}

fn show(cx: &Query, args: Show) -> Result<Briefing> {
    let budget = budget::tokens(args.budget, DEFAULT_BUDGET)?;
    let most = (budget / TOKENS_PER_LINE).clamp(3, 200);
    let session = cx
        .current_session()?
        .map(|id| cx.db.session(id))
        .transpose()?;

    let mut tasks = handoff::in_hand(cx.db, &cx.caller.actor.name)?;
    tasks.retain(|task| claim::is_open_to(cx.db, task, &cx.caller.actor.name));
    let bytes = budget as usize * BYTES_PER_TOKEN;
    let known = tasks.iter().take(most as usize);
    let known = known.map(|task| knowledge::of_task(cx, task));
    let known = known.collect::<Result<Vec<_>>>()?;
    let remembered = remembered::sections(cx, &known, most, bytes)?;

    let returned = returned::returned(cx, most)?;
    let mut sections = vec![remembered.rules];
    sections.extend(in_hand(cx, tasks, &known, most)?);
    sections.push(returned.to_caller);
    sections.extend(remembered.for_tasks);
    sections.push(returned.to_others);
    sections.extend(for_a_person(cx.db, &returned.proposals, most)?);
    sections.extend(continuity(cx, session.as_ref(), most)?);
    sections.extend(work(cx, session.and_then(|session| session.epic_id), most)?);
    sections.push(remembered.latest);
    if sections.iter().all(|section| section.total == 0) {
        sections = vec![Section::new(
            "Nothing is on record yet",
            vec!["`cleo add TITLE` adds a task; `cleo adr new TITLE` drafts a decision".into()],
        )];
    }
    if let Some(sharing) = standing::of(cx)? {
        let place = if sharing.is_settled() {
            sections.len()
        } else {
            1
        };
        sections.insert(place, Section::new("Shared", vec![sharing.to_string()]));
    }

    let (text, left_out) = budget::fit(&sections, bytes);
    Ok(Briefing {
        tokens: text.len().div_ceil(BYTES_PER_TOKEN),
        text,
        left_out: left_out.into_iter().collect(),
    })
}

fn short(title: &str) -> String {
    clipped(title, 90)
}

fn in_hand(
    cx: &Query,
    mut tasks: Vec<Task>,
    known: &[Knowledge],
    most: u32,
) -> Result<Vec<Section>> {
    let total = tasks.len();
    tasks.truncate(most as usize);
    let board = board::around(cx.db, &tasks)?;

    let (mut lines, mut decisions, mut notes) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (task, known) in tasks.iter().zip(known) {
        let finish = format!(
            "finish with `cleo {} {}`",
            if task.needs_proof() { "verify" } else { "done" },
            task.id
        );
        let finish = match cx.db.is_claimed_elsewhere(task) {
            true => format!(
                "handed off in another clone; pick it up with `cleo start {}`",
                task.id
            ),
            false => finish,
        };
        let state = board
            .holds(task.id)
            .first()
            .map_or(finish, |hold| format!("STOP: it {hold}"));
        lines.push(format!("{} {} ({state})", task.id, short(&task.title)));
        for decision in &known.decisions {
            decisions.insert(
                decision.id,
                format!(
                    "{} {} ({}): {}",
                    decision.id,
                    short(&decision.title),
                    decision.standing(),
                    decision.summary
                ),
            );
        }
        notes.extend(
            cx.db
                .notes(task.id)?
                .pop()
                .map(|note| format!("{} by {}: {}", task.id, note.author, note.text)),
        );
    }

    let mut paused = Vec::new();
    for decision in cx.db.pausing_decisions()? {
        let open = cx.db.open_flags_of(decision.id)?.into_iter();
        let work = joined(
            decision
                .governs
                .iter()
                .cloned()
                .chain(open.map(|flag| flag.item_id.to_string())),
        );
        paused.push(format!(
            "{} {} is superseded; until a person reconciles it, leave alone: {work}",
            decision.id,
            short(&decision.title)
        ));
    }

    // Many governing decisions must not push the paused work out.
    let (governing, paused_total) = (decisions.len(), paused.len());
    paused.truncate(most as usize);
    Ok(vec![
        Section::new("In hand", lines).out_of(total).vital(),
        Section::new(
            "Governing decisions",
            decisions.into_values().take(most as usize + 1).collect(),
        )
        .out_of(governing)
        .vital(),
        Section::new("Paused", paused).out_of(paused_total).vital(),
        Section::new("Last notes", notes),
    ])
}

fn for_a_person(db: &Reader, returned: &HashSet<String>, most: u32) -> Result<Vec<Section>> {
    let mut waiting = inbox::waiting(db)?;
    waiting.retain(|item| !returned.contains(&item.id));
    let lines = waiting
        .iter()
        .take(most as usize)
        .map(|item| format!("{} {}: {}", item.action, item.id, short(&item.title)));
    Ok(vec![
        Section::new("Waiting for a person", lines.collect()).out_of(waiting.len()),
    ])
}

fn continuity(cx: &Query, current: Option<&Session>, most: u32) -> Result<Vec<Section>> {
    let last = match cx.db.last_ended_session(&Some(cx.caller_name()))? {
        None => cx.db.last_ended_session(&None)?,
        own => own,
    };
    let mut handed_over = Vec::new();
    if let Some(last) = last {
        let ago = cx
            .now()
            .since(last.ended_at.unwrap_or(last.started_at))
            .roughly();
        let handoff = last.handoff.unwrap_or_default();
        let done = if handoff.completed.is_empty() {
            "nothing".into()
        } else {
            joined(handoff.completed.iter().map(|task| &task.id))
        };
        handed_over.push(format!(
            "{} by {}, {ago} ago: {}",
            last.id,
            last.agent,
            handoff.note.unwrap_or(format!("completed {done}"))
        ));
        handed_over.extend(last.next_action.map(|action| format!("next: {action}")));
        handed_over.extend(
            handoff
                .blockers
                .iter()
                .map(|blocker| format!("{} {}", blocker.id, blocker.text)),
        );
    }
    let session = current.map(|session| {
        let scope = session
            .epic_id
            .map_or("the project".into(), |epic| epic.to_string());
        format!(
            "{} on {scope}{}",
            session.id,
            session
                .note
                .as_ref()
                .map(|note| format!(": {note}"))
                .unwrap_or_default()
        )
    });
    let saved = cx.db.contexts(&None, Window::first(most))?;

    Ok(vec![
        Section::new("Last handoff", handed_over),
        Section::new("Session", session.into_iter().collect()),
        Section::new(
            "Saved context",
            saved
                .items
                .iter()
                .map(|saved| format!("{}: {}", saved.name, short(&saved.content)))
                .collect(),
        )
        .out_of(saved.total),
    ])
}

fn work(cx: &Query, scope: Option<TaskId>, most: u32) -> Result<Vec<Section>> {
    let (db, window) = (cx.db, Window::first(most));
    let named = |task: &Task| format!("{} {}", task.id, short(&task.title));

    let ready = next::offers(db, scope, None, window)?;
    let offers = ready.items.iter().map(|offer| {
        format!(
            "{} {} ({})",
            offer.task.id,
            short(&offer.task.title),
            offer.reasons.join(", ")
        )
    });
    let bugs = next::bugs(db, window)?;
    let bug_lines = bugs
        .items
        .iter()
        .map(|bug| format!("{} {} ({})", bug.id, short(&bug.title), bug.priority));

    let mut others = db.leased_tasks()?;
    others.retain(|task| !claim::is_open_to(db, task, &cx.caller.actor.name));
    let held = window.of(&others).map(|task| {
        let holder = task.claimed_by.as_deref().unwrap_or_default();
        match db.is_claimed_elsewhere(task) {
            true => format!("{} ({holder}, in another clone)", named(task)),
            false => format!("{} ({holder})", named(task)),
        }
    });

    let in_force = db.latest_decisions(DecisionStatus::Accepted, most)?;
    let decisions = in_force.items.iter().map(|decision| {
        let mark = if decision.awaits_ratifying() {
            " [not ratified]"
        } else {
            ""
        };
        format!("{} {}{mark}", decision.id, short(&decision.title))
    });

    let pipelines = status::running_pipelines(db, most)?;
    let stages = pipelines.items.iter().map(|pipeline| {
        format!(
            "{} {} ({}, at {})",
            pipeline.epic_id,
            short(&pipeline.title),
            pipeline.status,
            pipeline.current_stage.unwrap_or("its end")
        )
    });

    Ok(vec![
        Section::new("Ready", offers.collect()).out_of(ready.total),
        Section::new("Decisions in force", decisions.collect()).out_of(in_force.total),
        Section::new("Open bugs", bug_lines.collect()).out_of(bugs.total),
        Section::new("In others' hands", held.collect()).out_of(others.len()),
        Section::new("Pipelines", stages.collect()).out_of(pipelines.total),
        Section::new(
            "Just completed",
            db.recently_completed(most)?.iter().map(named).collect(),
        ),
    ])
}
