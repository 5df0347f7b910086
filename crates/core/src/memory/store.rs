//! Saving a small decision, a pattern or a learning.

use cleo_model::memory::{
    DecisionType, Degree, Learning, LinkType, Memory, Outcome, Pattern, PatternType, SmallDecision,
    is_same_text,
};
use cleo_model::task::TaskType;
use cleo_model::{MemoryId, any_memory};

use super::{keeping, manifest, near};
use crate::calling::OneOrMany;
use crate::citations;
use crate::prelude::*;
use crate::project::locate;
use crate::tasks::hierarchy;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&DECISION, &PATTERN, &LEARNING, &CORRECT];

pub const DECISION: Operation<NewDecision, Stored> =
    Operation::mutate("memory.decision.store", Tier::Lifecycle, decision)
        .help("Remember a choice too small for an ADR, with its reason and the alternatives")
        .example(
            r#"{"decision":"Retry three times","rationale":"The gateway drops one call in fifty"}"#,
        );

pub const PATTERN: Operation<NewPattern, Stored> =
    Operation::mutate("memory.pattern.store", Tier::Lifecycle, pattern)
        .help("Remember something that keeps happening; a repeat raises its frequency")
        .example(
            r#"{"type":"blocker","pattern":"Staging is down on Mondays","context":"releases"}"#,
        );

pub const LEARNING: Operation<NewLearning, Stored> =
    Operation::mutate("memory.learning.store", Tier::Lifecycle, learning)
        .help("Remember something found out; a repeat merges")
        .example(
            r#"{"insight":"The tests need TZ=UTC","source":"a failed build","confidence":0.9}"#,
        );

pub const CORRECT: Operation<Correct, Stored> =
    Operation::mutate("memory.correct", Tier::Rare, correct)
        .help("Replace a memory with one that differs only in its text")
        .example(r#"{"memoryId":"L001","text":"The tests need a fixed clock"}"#);

params! {
    pub struct Correct {
        pub memory_id: MemoryId,
        pub text: String,
    }
}

/// Declares the parameters of a store operation: its own, then those that all three take.
macro_rules! storing {
    ($($name:ident { $($own:tt)+ })+) => {
        params! {$(
            pub struct $name {
                $($own)+
                /// The task or epic that it is about.
                pub task_id: Option<TaskId>,
                /// Files, folders or globs; it reaches the tasks that name them.
                #[serde(default)]
                pub paths: OneOrMany<String>,
                /// What it rests on: a file, lines like src/pool.rs:10-14, or a decision's id.
                #[serde(default)]
                pub cites: OneOrMany<String>,
                /// Make it a rule that leads every briefing.
                #[serde(default)]
                pub standing: bool,
                /// Keep it in this clone, as is done for one that replaces a private memory.
                #[serde(default)]
                pub private: bool,
                /// Earlier memories that no longer hold. They are kept as history.
                #[serde(default)]
                pub replaces: OneOrMany<MemoryId>,
            }
        )+}
    };
}

storing! {
    NewDecision {
        pub decision: String,
        pub rationale: String,
        /// Technical unless given.
        #[serde(rename = "type")]
        pub kind: Option<DecisionType>,
        /// Medium unless given.
        pub confidence: Option<Degree>,
        pub outcome: Option<Outcome>,
        #[serde(default)]
        pub alternatives: Vec<String>,
        pub epic_id: Option<TaskId>,
        pub phase: Option<String>,
    }

    NewPattern {
        pub pattern: String,
        /// Where it happens.
        pub context: String,
        /// Workflow unless given.
        #[serde(rename = "type")]
        pub kind: Option<PatternType>,
        pub impact: Option<Degree>,
        /// From 0 to 1.
        pub success_rate: Option<f64>,
        pub anti_pattern: Option<String>,
        pub mitigation: Option<String>,
        /// Tasks in which it was seen.
        #[serde(default)]
        pub examples: Vec<TaskId>,
    }

    NewLearning {
        pub insight: String,
        /// Where it comes from.
        pub source: String,
        /// From 0 to 1.
        pub confidence: f64,
        #[serde(default)]
        pub actionable: bool,
        /// What to do about it.
        pub application: Option<String>,
        /// It reaches every task of these types.
        #[serde(default)]
        pub applicable_types: Vec<TaskType>,
    }
}

results! {
    pub struct Stored {
        #[serde(flatten)]
        pub memory: Memory,
        /// It was known, and this call was merged into it.
        pub is_repeat: bool,
        pub replaces: Vec<MemoryId>,
    }
}

/// A new record, from its own fields and the parameters that all kinds share.
macro_rules! fresh {
    ($cx:ident, $args:ident, $name:ident { $($own:tt)+ }) => {
        Memory::from($name {
            id: $cx.db.next_id::<$name, _>()?,
            uid: Uid::now_v7(),
            $($own)+
            author: $cx.caller_name(),
            standing: $args.standing,
            private: $args.private.then_some(true),
            paths: $args.paths.0.iter().map(|path| stored_path($cx, path)).collect(),
            cites: citations::make($cx, &$args.cites.0)?,
            repeats: Vec::new(),
            superseded_by_id: None,
            retracted_at: None,
            retracted_by: None,
            retraction_reason: None,
            created_at: $cx.now(),
            updated_at: $cx.now(),
        })
    };
}

/// An absolute path would match no task's files.
fn stored_path(cx: &Query, path: &str) -> String {
    match std::path::Path::new(path).is_absolute() {
        true => locate::as_stored(cx.project, path),
        false => path.to_owned(),
    }
}

fn decision(cx: &Mutation, args: NewDecision) -> Result<Stored> {
    let epic = match (args.epic_id, args.task_id) {
        (Some(epic), _) => Some(hierarchy::epic(cx.db, epic)?.id),
        (None, Some(task)) => manifest::epic_over(cx.db, task)?,
        (None, None) => None,
    };
    if let Some(task) = args.task_id {
        cx.db.task(task)?;
    }
    let memory = fresh!(
        cx,
        args,
        SmallDecision {
            kind: args.kind.unwrap_or(DecisionType::Technical),
            decision: args.decision,
            rationale: args.rationale,
            confidence: args.confidence.unwrap_or(Degree::Medium),
            outcome: args.outcome,
            alternatives: args.alternatives,
            context_epic_id: epic,
            context_task_id: args.task_id,
            context_phase: args.phase,
        }
    );
    let link = args
        .task_id
        .or(epic)
        .map(|task| (task, LinkType::ProducedBy));
    keep(cx, memory, link, args.replaces.0)
}

fn pattern(cx: &Mutation, args: NewPattern) -> Result<Stored> {
    limits::count("examples", args.examples.len())?;
    let mut examples = Vec::new();
    for task in args.examples {
        keeping::add_missing(&mut examples, &[cx.db.task(task)?.id]);
    }
    let memory = fresh!(
        cx,
        args,
        Pattern {
            kind: args.kind.unwrap_or(PatternType::Workflow),
            pattern: args.pattern,
            context: args.context,
            frequency: 1,
            success_rate: args.success_rate,
            impact: args.impact,
            anti_pattern: args.anti_pattern,
            mitigation: args.mitigation,
            examples,
        }
    );
    let link = args.task_id.map(|task| (task, LinkType::AppliesTo));
    keep(cx, memory, link, args.replaces.0)
}

pub fn learning(cx: &Mutation, args: NewLearning) -> Result<Stored> {
    let memory = fresh!(
        cx,
        args,
        Learning {
            insight: args.insight,
            source: args.source,
            confidence: args.confidence,
            actionable: args.actionable,
            application: args.application,
            applicable_types: args.applicable_types,
        }
    );
    let link = args.task_id.map(|task| (task, LinkType::AppliesTo));
    keep(cx, memory, link, args.replaces.0)
}

fn correct(cx: &Mutation, Correct { memory_id, text }: Correct) -> Result<Stored> {
    let mut memory = keeping::current(cx.db, memory_id)?;
    if memory.text() == text.trim() {
        return Err(Code::ValidationError
            .because(format!("{memory_id} says that already"))
            .fix("give the text that is true"));
    }
    match &mut memory {
        Memory::Decision(one) => {
            (one.id, one.decision) = (cx.db.next_id::<SmallDecision, _>()?, text)
        }
        Memory::Pattern(one) => (one.id, one.pattern) = (cx.db.next_id::<Pattern, _>()?, text),
        Memory::Learning(one) => (one.id, one.insight) = (cx.db.next_id::<Learning, _>()?, text),
    }
    any_memory!(&mut memory, record => {
        (record.uid, record.author) = (Uid::now_v7(), cx.caller_name());
        (record.created_at, record.updated_at) = (cx.now(), cx.now());
        record.repeats.clear();
    });
    keep(cx, memory, None, vec![memory_id])
}

fn keep(
    cx: &Mutation,
    memory: Memory,
    link: Option<(TaskId, LinkType)>,
    mut replaces: Vec<MemoryId>,
) -> Result<Stored> {
    let mut memory = keeping::checked(memory)?;
    limits::count("replaces", replaces.len())?;
    replaces.sort();
    replaces.dedup();
    let replaced = replaces.iter().map(|id| keeping::current(cx.db, *id));
    let replaced = replaced.collect::<Result<Vec<_>>>()?;
    if replaced.iter().any(Memory::is_private) {
        any_memory!(&mut memory, record => record.private = Some(true));
    }

    let known = repeated(cx, &memory, &replaces)?;
    let is_repeat = known.is_some();
    match known {
        Some(mut known) => {
            keeping::absorb(&mut known, &memory);
            citations::validate(known.cites())?;
            keeping::save(cx, &mut known, Event::MemoryRepeated, ())?;
            memory = known;
        }
        None => keeping::create(cx, &memory, Event::MemoryStored)?,
    }

    if let Some((task, link_type)) = link {
        keeping::link(cx, &memory, task, link_type)?;
    }
    for old in replaced {
        keeping::supersede(cx, old, &mut memory)?;
    }
    if !is_repeat {
        near::warn(cx, &memory)?;
    }
    Ok(Stored {
        memory,
        is_repeat,
        replaces,
    })
}

/// The current memory that this one says again. Each decision is an event of its own, and never one.
fn repeated(cx: &Query, memory: &Memory, replaces: &[MemoryId]) -> Result<Option<Memory>> {
    let kind = memory.id().memory_type();
    let mut same = cx.db.memories_saying(kind, memory.text())?;
    same.retain(|known| {
        known.is_private() == memory.is_private()
            && !replaces.contains(&known.id())
            && is_same_text(known.text(), memory.text())
    });

    let (current, ended): (Vec<_>, Vec<_>) = same.into_iter().partition(Memory::is_current);
    if let (None, Some(ended)) = (current.first(), ended.last()) {
        let (id, status) = (ended.id(), ended.status());
        cx.warn(format!(
            "{id} said the same and was {status}; `cleo show {id}` tells more"
        ));
    }
    Ok(current.into_iter().find(|known| match (known, memory) {
        (Memory::Pattern(known), Memory::Pattern(new)) => known.kind == new.kind,
        (Memory::Learning(_), _) => true,
        _ => false,
    }))
}
