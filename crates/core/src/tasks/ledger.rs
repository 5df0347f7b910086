//! A task's ledger of decisions, and its execution records. Both only ever grow.

use cleo_model::actor::Actor;
use cleo_model::approval::{Action, Role};
use cleo_model::ledger::{
    ArtifactType, EntryType, ExecutionRecord, LedgerEntry, OnTask, Phase, Stamp,
};
use cleo_model::task::Task;
use cleo_model::{Span, digest};

use super::view::OfTask;
use super::{abort, checks};
use crate::approval::command_line;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&DECIDE, &JOURNAL];

pub const DECIDE: Operation<Decide, LedgerEntry> =
    Operation::mutate("tasks.decide", Tier::Lifecycle, decide)
        .help("Record an assumption, a tradeoff or an exception; waiving a check is a person's act")
        .example(r#"{"taskId":"T002","type":"assumption","summary":"Ids fit in 32 bits"}"#);

pub const JOURNAL: Operation<OfTask, Journal> =
    Operation::query("tasks.journal", Tier::Lifecycle, journal)
        .help("A task's ledger and execution records, oldest first")
        .example(r#"{"taskId":"T002"}"#);

params! {
    pub struct Decide {
        pub task_id: TaskId,
        /// assumption, tradeoff or exception.
        #[serde(rename = "type")]
        pub kind: EntryType,
        pub summary: String,
        pub rationale: Option<String>,
        /// For an exception: how long it holds.
        pub expires_in: Option<Span>,
        /// For an exception: the checks that need not pass, by name.
        #[serde(default)]
        pub waives: Vec<String>,
    }
}

results! {
    pub struct Journal {
        pub ledger: Vec<LedgerEntry>,
        pub records: Vec<ExecutionRecord>,
    }
}

fn journal(cx: &Query, args: OfTask) -> Result<Journal> {
    let id = cx.db.task(args.task_id)?.id;
    Ok(Journal {
        ledger: cx.db.ledger(id)?,
        records: cx.db.execution_records(id)?,
    })
}

fn decide(cx: &Mutation, args: Decide) -> Result<LedgerEntry> {
    let mut task = cx.db.task(args.task_id)?;
    let misuse = match args.kind {
        EntryType::Approval => Some((
            "an approval is a person's act",
            format!("cleo approve {}", task.id),
        )),
        EntryType::ScopeChange => Some((
            "a scope change is an abort",
            format!("cleo abort {} --reason …", task.id),
        )),
        EntryType::Exception => None,
        _ if args.waives.is_empty() && args.expires_in.is_none() => None,
        _ => Some((
            "only an exception waives checks or expires",
            "give the type exception".into(),
        )),
    };
    if let Some((cause, fix)) = misuse {
        return Err(Code::InvalidInput.because(cause).fix(fix));
    }

    let summary = limits::prose("summary", &args.summary)?;
    let by = if args.waives.is_empty() {
        cx.caller.actor.clone()
    } else {
        waiver(cx, &task, &args)?.person()
    };
    let entry = LedgerEntry {
        rationale_md: args
            .rationale
            .map(|text| limits::text("rationale", &text))
            .transpose()?,
        expires_at: args.expires_in.map(|span| cx.now().plus(span)),
        waived_acceptance_checks: args.waives,
        ..entry(cx, &task, args.kind, summary, by)
    };
    let entry = append(cx, &task, entry)?;
    abort::enforce_anti_stall(cx, &mut task)?;
    Ok(entry)
}

fn waiver(cx: &Mutation, task: &Task, args: &Decide) -> Result<Approval> {
    let checks = checks::named(cx.db, task, &args.waives)?;
    let mut words = vec![
        "decide".to_owned(),
        task.id.to_string(),
        args.kind.to_string(),
        args.summary.clone(),
    ];
    words.extend(
        args.waives
            .iter()
            .flat_map(|name| ["--waive".to_owned(), name.clone()]),
    );
    words.extend(
        args.expires_in
            .iter()
            .flat_map(|span| ["--expires".to_owned(), span.to_string()]),
    );

    let term = args
        .expires_in
        .map_or("for good".into(), |span| format!("for {span}"));
    let act = Act::new(
        Action::WaiveCheck,
        task.id,
        format!("Waive checks of {} {term}", task.name()),
        command_line(words),
    )
    .on(Role::Concerned, task.uid, Some(task.content_hash()))
    .detail(format!("{} {term}", args.waives.join(", ")))
    .showing(
        checks
            .iter()
            .map(|check| format!("  waives  {}", check.describe())),
    )
    .showing([format!("  reason  {}", args.summary)]);
    cx.approval(act)
}

pub(super) fn interventions(db: &Reader, task: &Task) -> Result<u32> {
    Ok(db
        .ledger(task.id)?
        .iter()
        .filter(|entry| entry.is_intervention())
        .count() as u32)
}

pub(super) fn entry(
    cx: &Query,
    task: &Task,
    kind: EntryType,
    summary: String,
    by: Actor,
) -> LedgerEntry {
    LedgerEntry {
        stamp: Stamp::new(
            ArtifactType::DecisionLedgerEntry,
            Uid::now_v7(),
            task.id,
            by,
            cx.now(),
        ),
        decision_type: kind,
        summary,
        rationale_md: None,
        expires_at: None,
        waived_acceptance_checks: Vec::new(),
    }
}

/// The only way into the ledger, so that every entry gets its decision-action record (R1).
pub(super) fn append(cx: &Mutation, task: &Task, entry: LedgerEntry) -> Result<LedgerEntry> {
    let entry = OnTask {
        task_id: task.id,
        body: entry,
    };
    cx.create(
        &entry,
        Event::LedgerAppended,
        json!({"type": entry.body.decision_type}),
    )?;

    let entry = entry.body;
    let mut record = blank_record(
        cx,
        task,
        entry.stamp.created_by.clone(),
        Phase::of_decision(task.status),
    )?;
    record.body.stamp.links.push(entry.link());
    record.body.notes_md = Some(format!("Recorded the {} entry.", entry.decision_type));
    cx.create(&record, Event::ExecutionRecorded, ())?;
    Ok(entry)
}

/// A record of something that is neither a move nor a decision.
pub(super) fn remark(cx: &Mutation, task: &Task, notes: String) -> Result<()> {
    let mut record = blank_record(cx, task, cx.caller.actor.clone(), Phase::Implement)?;
    record.body.notes_md = Some(notes);
    cx.create(&record, Event::ExecutionRecorded, ())
}

pub(super) fn blank_record(
    cx: &Query,
    task: &Task,
    by: Actor,
    phase: Phase,
) -> Result<OnTask<ExecutionRecord>> {
    let policy = digest::of_bytes(cx.db.policy_text()?.unwrap_or_default().as_bytes());
    let body = ExecutionRecord {
        stamp: Stamp::new(
            ArtifactType::ExecutionRecord,
            Uid::now_v7(),
            task.id,
            by,
            cx.now(),
        ),
        phase,
        engine_version: Some(env!("CARGO_PKG_VERSION").into()),
        policy_version: Some(format!("{policy:.12}")),
        container_image: None,
        container_digest: None,
        commands: Vec::new(),
        exit_code: 0,
        produced_artifacts: Vec::new(),
        git: None,
        notes_md: None,
        requested_transition: None,
        applied_transition: None,
    };
    Ok(OnTask {
        task_id: task.id,
        body,
    })
}
