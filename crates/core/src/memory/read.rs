//! Reading memories: one, a list, or those of one kind that meet some conditions.

use std::collections::HashMap;

use cleo_model::memory::{
    Degree, Learning, Memory, MemoryLink, MemoryStatus, MemoryType, Pattern, PatternType,
};
use cleo_model::task::TaskType;
use cleo_model::{Keyword, LearningId, MemoryId, Numbered, PatternId, SmallDecisionId};
use cleo_store::{Matching, SearchKind};

use super::{applying, keeping};
use crate::citations;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHOW, &LIST, &RECALL, &PATTERNS, &LEARNINGS];

pub const SHOW: Operation<Show, Detail> = Operation::query("memory.show", Tier::Lifecycle, show)
    .help("One memory, with its tasks and what it replaced")
    .example(r#"{"memoryId":"L001"}"#);

pub const LIST: Operation<List, Page<Listed>> = Operation::query("memory.list", Tier::Rare, list)
    .help("Memories, newest first, or those that apply to a task")
    .example(r#"{"type":"learning"}"#);

pub const RECALL: Operation<Recall, Page<Listed>> =
    Operation::query("memory.decision.recall", Tier::Lifecycle, recall)
        .help("Small decisions by id, task or epic, newest first")
        .example(r#"{"taskId":"T002"}"#);

pub const PATTERNS: Operation<FindPatterns, Page<Listed>> =
    Operation::query("memory.pattern.search", Tier::Lifecycle, patterns)
        .help("Current patterns by type, impact, text or frequency")
        .example(r#"{"type":"blocker","minFrequency":2}"#);

pub const LEARNINGS: Operation<FindLearnings, Page<Listed>> =
    Operation::query("memory.learning.search", Tier::Lifecycle, learnings)
        .help("Current learnings by confidence, actionability or text")
        .example(r#"{"query":"time zone","minConfidence":0.7}"#);

params! {
    pub struct Show {
        #[serde(alias = "id")]
        pub memory_id: MemoryId,
    }

    pub struct List {
        #[serde(rename = "type")]
        pub kind: Option<MemoryType>,
        /// Only those that apply to this task.
        pub task_id: Option<TaskId>,
        /// Only standing rules.
        #[serde(default)]
        pub standing: bool,
        /// Also replaced and retracted ones.
        #[serde(default)]
        pub history: bool,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Recall {
        #[serde(alias = "id")]
        pub decision_id: Option<SmallDecisionId>,
        pub task_id: Option<TaskId>,
        pub epic_id: Option<TaskId>,
        /// Also replaced and retracted ones.
        #[serde(default)]
        pub history: bool,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct FindPatterns {
        /// Without it, the most frequent come first.
        pub query: Option<String>,
        #[serde(rename = "type")]
        pub kind: Option<PatternType>,
        pub impact: Option<Degree>,
        pub min_frequency: Option<u32>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct FindLearnings {
        /// Without it, the surest come first.
        pub query: Option<String>,
        /// From 0 to 1.
        pub min_confidence: Option<f64>,
        #[serde(alias = "actionableOnly")]
        pub actionable: Option<bool>,
        pub applicable_type: Option<TaskType>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Detail {
        #[serde(flatten)]
        pub memory: Memory,
        pub status: MemoryStatus,
        pub replaces: Vec<MemoryId>,
        pub links: Vec<MemoryLink>,
        /// Why it may no longer hold. Only `memory.show` checks.
        pub doubts: Vec<String>,
    }

    pub struct Listed {
        #[serde(flatten)]
        pub memory: Memory,
        pub status: MemoryStatus,
        /// Why it may no longer hold.
        pub doubts: Vec<String>,
    }
}

pub(super) fn detail(db: &Reader, memory: Memory) -> Result<Detail> {
    let replaced = db.memories_replaced_by(memory.id())?;
    Ok(Detail {
        status: memory.status(),
        replaces: replaced.iter().map(Memory::id).collect(),
        links: db.links_of_memory(memory.id())?,
        doubts: Vec::new(),
        memory,
    })
}

fn page(cx: &Query, memories: Vec<impl Into<Memory>>, window: Window) -> Result<Page<Listed>> {
    let listed = |memory: Memory| {
        Ok(Listed {
            status: memory.status(),
            doubts: citations::doubts(cx, &memory)?,
            memory,
        })
    };
    Page::cut(memories, window)
        .convert(|page| page.into_iter().map(Into::into).map(listed).collect())
}

pub(super) fn current_of(db: &Reader, types: &[MemoryType]) -> Result<Vec<Memory>> {
    let mut memories = db.memories(types)?;
    memories.retain(Memory::is_current);
    Ok(memories)
}

/// The one given, else all.
pub(super) fn types(kind: &Option<MemoryType>) -> &[MemoryType] {
    kind.as_ref().map_or(MemoryType::ALL, std::slice::from_ref)
}

fn show(cx: &Query, args: Show) -> Result<Detail> {
    let memory = cx.db.memory(args.memory_id)?;
    Ok(Detail {
        doubts: citations::doubts(cx, &memory)?,
        ..detail(cx.db, memory)?
    })
}

fn list(cx: &Query, args: List) -> Result<Page<Listed>> {
    let types = types(&args.kind);
    let mut memories = match args.task_id {
        Some(task) => applying::to_task(cx, &cx.db.task(task)?)?.into_memories(),
        None => newest_first(cx.db.memories(types)?),
    };
    memories.retain(|memory| {
        types.contains(&memory.id().memory_type())
            && (args.history || memory.is_current())
            && (memory.is_standing() || !args.standing)
    });
    page(cx, memories, window(args.limit, args.offset)?)
}

fn newest_first(mut memories: Vec<Memory>) -> Vec<Memory> {
    memories.sort_by_key(|memory| std::cmp::Reverse((memory.created_at(), memory.id())));
    memories
}

fn recall(cx: &Query, args: Recall) -> Result<Page<Listed>> {
    let mut decisions = match args.decision_id {
        Some(id) => vec![cx.db.memory(id.into())?],
        None => cx.db.memories(&[MemoryType::Decision])?,
    };
    for task in [args.task_id, args.epic_id].into_iter().flatten() {
        cx.db.task(task)?;
        let links = cx.db.memory_links_of_task(task, u32::MAX)?;
        let made_in = cx.db.small_decisions_in(task, u32::MAX)?;
        let ids: std::collections::HashSet<MemoryId> = links
            .iter()
            .map(|link| link.memory_id)
            .chain(made_in.iter().map(|decision| decision.id.into()))
            .collect();
        decisions.retain(|decision| ids.contains(&decision.id()));
    }
    let wants_history = args.history || args.decision_id.is_some();
    decisions.retain(|decision| wants_history || decision.is_current());
    page(
        cx,
        newest_first(decisions),
        window(args.limit, args.offset)?,
    )
}

/// Those that match the query, best first; without one, all as they are.
fn matching<T, Id: Numbered>(
    db: &Reader,
    kind: SearchKind,
    query: &Option<String>,
    records: Vec<T>,
    id: impl Fn(&T) -> Id,
) -> Result<Vec<T>> {
    let Some(query) = query else {
        return Ok(records);
    };
    let hits = db.search::<Id>(kind, &limits::line("query", query)?, Matching::AnyWord)?;
    let numbered = records.into_iter().map(|one| (id(&one).number(), one));
    let mut records: HashMap<_, _> = numbered.collect();
    Ok(hits
        .iter()
        .filter_map(|hit| records.remove(&hit.id.number()))
        .collect())
}

fn patterns(cx: &Query, args: FindPatterns) -> Result<Page<Listed>> {
    let mut found = Vec::new();
    cx.db.each(|pattern: Pattern| {
        let is_wanted = pattern.status() == MemoryStatus::Current
            && args.kind.is_none_or(|kind| kind == pattern.kind)
            && args
                .impact
                .is_none_or(|impact| Some(impact) == pattern.impact)
            && pattern.frequency >= args.min_frequency.unwrap_or(0);
        found.extend(is_wanted.then_some(pattern));
        Ok(())
    })?;
    found.sort_by_key(|pattern| (std::cmp::Reverse(pattern.frequency), pattern.id));

    let id = |pattern: &Pattern| -> PatternId { pattern.id };
    let found = matching(cx.db, SearchKind::Pattern, &args.query, found, id)?;
    page(cx, found, window(args.limit, args.offset)?)
}

fn learnings(cx: &Query, args: FindLearnings) -> Result<Page<Listed>> {
    let least = args.min_confidence.unwrap_or(0.0);
    keeping::check_share("minConfidence", least)?;

    let mut found = Vec::new();
    cx.db.each(|learning: Learning| {
        let is_wanted = learning.status() == MemoryStatus::Current
            && learning.confidence >= least
            && args
                .actionable
                .is_none_or(|wanted| wanted == learning.actionable)
            && args
                .applicable_type
                .is_none_or(|kind| learning.applicable_types.contains(&kind));
        found.extend(is_wanted.then_some(learning));
        Ok(())
    })?;
    found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(a.id.cmp(&b.id)));

    let id = |learning: &Learning| -> LearningId { learning.id };
    let found = matching(cx.db, SearchKind::Learning, &args.query, found, id)?;
    page(cx, found, window(args.limit, args.offset)?)
}
