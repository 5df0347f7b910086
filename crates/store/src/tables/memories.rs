//! The `brain_*` tables: memories, their links to tasks, and where they apply.

use std::collections::BTreeSet;

use cleo_model::citation::Citation;
use cleo_model::memory::{Learning, Memory, MemoryLink, MemoryType, Pattern, SmallDecision};
use cleo_model::task::TaskType;
use cleo_model::{MemoryId, Result, TaskId, Uid, paths, terms};

use crate::column::params;
use crate::engine::Value;
use crate::filter::{Found, among};
use crate::record::{Keyed, Record, record};
use crate::search::{SearchKind, Searchable, Texts, index_record};
use crate::table::record_of;
use crate::transaction::{Reader, Writer};

const CURRENT: &str = "superseded_by_id IS NULL AND retracted_at IS NULL";

/// A longer folder is cut, since PostgreSQL limits the size of a key.
const LONGEST_ANCHOR: usize = 400;
const MOST_WORDS: usize = 24;

macro_rules! memory_record {
    ($name:ident, $table:literal, { $($own:tt)+ }) => {
        record!($name, $table, numbered {
            id,
            uid,
            $($own)+
            author,
            standing,
            paths as "paths_json",
            repeats as "repeats_json",
            superseded_by_id,
            retracted_at,
            retracted_by,
            retraction_reason,
            updated_at,
            cites as "cites_json",
            private,
        }, derived "gist" = $name::gist);
        impl Keyed for $name {}
    };
}

memory_record!(SmallDecision, "brain_decisions", {
    kind as "type",
    decision,
    rationale,
    confidence,
    outcome,
    alternatives as "alternatives_json",
    context_epic_id,
    context_task_id,
    context_phase,
    created_at,
});

memory_record!(Pattern, "brain_patterns", {
    kind as "type",
    pattern,
    context,
    frequency,
    success_rate,
    impact,
    anti_pattern,
    mitigation,
    examples as "examples_json",
    created_at as "extracted_at",
});

memory_record!(Learning, "brain_learnings", {
    insight,
    source,
    confidence,
    actionable,
    application,
    applicable_types as "applicable_types_json",
    created_at,
});

record!(MemoryLink, "brain_memory_links", {
    memory_type,
    memory_id,
    task_id,
    link_type,
    created_at,
});

impl Searchable for SmallDecision {
    const KIND: SearchKind = SearchKind::SmallDecision;

    fn texts(&self) -> Texts {
        let body = format!("{} {}", self.rationale, self.alternatives.join(" "));
        [self.decision.clone(), self.paths.join(" "), body]
    }
}

impl Searchable for Pattern {
    const KIND: SearchKind = SearchKind::Pattern;

    fn texts(&self) -> Texts {
        let mut body = vec![self.context.as_str()];
        body.extend(self.anti_pattern.as_deref());
        body.extend(self.mitigation.as_deref());
        [self.pattern.clone(), self.paths.join(" "), body.join(" ")]
    }
}

impl Searchable for Learning {
    const KIND: SearchKind = SearchKind::Learning;

    fn texts(&self) -> Texts {
        let mut body = vec![self.source.as_str()];
        body.extend(self.application.as_deref());
        [self.insight.clone(), self.paths.join(" "), body.join(" ")]
    }
}

/// What a current memory can be looked up by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    Standing,
    TaskType(TaskType),
    /// The part of a path or glob before its first wildcard; empty for the project's root.
    Path(String),
    /// A term of its text. Unlike a search, this reads no more than the newest few.
    Word(String),
    /// It cites anything at all.
    Citing,
    /// The digest of a long line of a file that it cites, which finds that under any name.
    Landmark(String),
    /// One that it cites.
    Decision(Uid),
}

impl Anchor {
    fn all_of(memory: &Memory) -> BTreeSet<String> {
        let fixed_part = |glob: &String| {
            let glob = paths::normalised(glob);
            let parts = glob.split('/');
            let fixed = parts.take_while(|part| !part.contains(['*', '?', '[', '{']));
            Self::Path(fixed.collect::<Vec<_>>().join("/"))
        };
        let mut anchors: Vec<_> = memory.paths().iter().map(fixed_part).collect();
        let cites = memory.cites();
        anchors.extend(cites.paths().cloned().map(Self::Path));
        for citation in &cites.0 {
            match citation {
                Citation::Code(code) => {
                    anchors.extend(code.landmarks.iter().cloned().map(Self::Landmark));
                }
                Citation::Decision(decision) => anchors.push(Self::Decision(decision.uid)),
            }
        }
        anchors.extend((!cites.is_empty()).then_some(Self::Citing));
        anchors.extend(memory.is_standing().then_some(Self::Standing));
        let words = terms::of_query(memory.text()).into_iter();
        anchors.extend(words.take(MOST_WORDS).map(Self::Word));
        if let Memory::Learning(learning) = memory {
            let types = learning.applicable_types.iter();
            anchors.extend(types.copied().map(Self::TaskType));
        }
        anchors.iter().map(Self::key).collect()
    }

    fn key(&self) -> String {
        match self {
            Self::Standing => "standing".into(),
            Self::TaskType(kind) => format!("type:{kind}"),
            Self::Citing => "citing".into(),
            Self::Landmark(digest) => format!("landmark:{digest:.64}"),
            Self::Decision(uid) => format!("decision:{uid}"),
            Self::Word(term) => format!("word:{term}"),
            Self::Path(path) => format!("/{path:.LONGEST_ANCHOR$}"),
        }
    }
}

impl Reader<'_> {
    pub fn memory(&self, id: MemoryId) -> Result<Memory> {
        const LIST: &str = "cleo memory list";
        Ok(match id {
            MemoryId::Decision(id) => Memory::Decision(self.by_id(id, LIST)?),
            MemoryId::Pattern(id) => Memory::Pattern(self.by_id(id, LIST)?),
            MemoryId::Learning(id) => Memory::Learning(self.by_id(id, LIST)?),
        })
    }

    fn select_memories(
        &self,
        types: &[MemoryType],
        rest: &str,
        params: &[Value],
    ) -> Result<Vec<Memory>> {
        fn all<T: Into<Memory>>(records: Vec<T>) -> Vec<Memory> {
            records.into_iter().map(T::into).collect()
        }
        let mut memories = Vec::new();
        for kind in types {
            memories.extend(match kind {
                MemoryType::Decision => all(self.select::<SmallDecision>(rest, params)?),
                MemoryType::Pattern => all(self.select::<Pattern>(rest, params)?),
                MemoryType::Learning => all(self.select::<Learning>(rest, params)?),
            });
        }
        Ok(memories)
    }

    /// Type by type, in the order of their ids, with those that are no longer current.
    pub fn memories(&self, types: &[MemoryType]) -> Result<Vec<Memory>> {
        self.select_memories(types, "ORDER BY number", &[])
    }

    /// Those that exist, in no set order.
    pub fn memories_among(&self, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        let types: BTreeSet<_> = ids.iter().map(|id| id.memory_type()).collect();
        let rest = format!("WHERE id IN {}", among(ids.iter().copied()));
        self.select_memories(&Vec::from_iter(types), &rest, &[])
    }

    pub fn memory_by_uid(&self, kind: MemoryType, uid: Uid) -> Result<Option<Memory>> {
        let mut found = self.select_memories(&[kind], "WHERE uid = ?1", params![uid])?;
        Ok(found.pop())
    }

    /// Those of the same type that say the same, oldest first.
    pub fn memories_saying(&self, kind: MemoryType, text: &str) -> Result<Vec<Memory>> {
        let gist = cleo_model::memory::gist(text);
        self.select_memories(&[kind], "WHERE gist = ?1 ORDER BY number", params![gist])
    }

    pub fn memories_replaced_by(&self, id: MemoryId) -> Result<Vec<Memory>> {
        let rest = "WHERE superseded_by_id = ?1 ORDER BY number";
        self.select_memories(ALL_TYPES, rest, params![id])
    }

    /// The newest current memories.
    pub fn latest_memories(&self, most: u32) -> Result<Found<Memory>> {
        let count = |table| format!("(SELECT COUNT(*) FROM {table} WHERE {CURRENT})");
        let counts = [SmallDecision::TABLE, Pattern::TABLE, Learning::TABLE].map(count);
        let total = self.value::<u32>(&format!("SELECT {}", counts.join(" + ")), &[])?;
        let total = total.unwrap_or(0) as usize;

        let types = if total == 0 { &[] } else { ALL_TYPES };
        let rest = format!("WHERE {CURRENT} ORDER BY number DESC LIMIT {most}");
        let mut items = self.select_memories(types, &rest, &[])?;
        items.sort_by_key(|memory| std::cmp::Reverse((memory.created_at(), memory.id())));
        items.truncate(most as usize);
        Ok(Found { items, total })
    }

    /// The newest first.
    pub fn anchored_at(&self, anchor: &Anchor, most: u32) -> Result<Vec<MemoryId>> {
        let sql = format!(
            "SELECT memory_id FROM brain_memory_anchors WHERE anchor = ?1
             ORDER BY created_at DESC, memory_id DESC LIMIT {most}"
        );
        self.column(&sql, params![anchor.key()])
    }

    pub fn anchored_below(&self, folder: &str, most: u32) -> Result<Vec<MemoryId>> {
        // `0` is the character after `/`.
        let key = Anchor::Path(folder.to_owned()).key();
        let sql = format!(
            "SELECT memory_id FROM brain_memory_anchors WHERE anchor > ?1 AND anchor < ?2
             ORDER BY anchor LIMIT {most}"
        );
        self.column(&sql, params![format!("{key}/"), format!("{key}0")])
    }

    pub fn links_of_memory(&self, id: MemoryId) -> Result<Vec<MemoryLink>> {
        self.select(
            "WHERE memory_type = ?1 AND memory_id = ?2 ORDER BY created_at, task_id, link_type",
            params![id.memory_type(), id],
        )
    }

    /// The newest first.
    pub fn memory_links_of_task(&self, task: TaskId, most: u32) -> Result<Vec<MemoryLink>> {
        let rest =
            format!("WHERE task_id = ?1 ORDER BY created_at DESC, memory_id DESC LIMIT {most}");
        self.select(&rest, params![task])
    }

    /// Made in the task, or anywhere in it if it is an epic. The newest first.
    pub fn small_decisions_in(&self, task: TaskId, most: u32) -> Result<Vec<SmallDecision>> {
        let rest = format!(
            "WHERE context_task_id = ?1 OR context_epic_id = ?1 ORDER BY number DESC LIMIT {most}"
        );
        self.select(&rest, params![task])
    }
}

const ALL_TYPES: &[MemoryType] = <MemoryType as cleo_model::Keyword>::ALL;

pub(super) fn follow<T: Searchable + Into<Memory>>(
    db: &Writer,
    before: Option<&[Value]>,
    after: Option<&[Value]>,
) -> Result<()> {
    index_record::<T>(db, before, after)?;
    if let Some(memory) = before.map(record_of::<T>).transpose()? {
        let sql = "DELETE FROM brain_memory_anchors WHERE memory_id = ?1";
        db.send(sql, params![memory.into().id()])?;
    }
    after.map_or(Ok(()), |row| db.anchor(&record_of::<T>(row)?.into()))
}

impl Writer<'_> {
    pub(crate) fn rebuild_anchors(&self) -> Result<()> {
        self.send("DELETE FROM brain_memory_anchors", &[])?;
        let memories = self.memories(ALL_TYPES)?;
        memories.iter().try_for_each(|memory| self.anchor(memory))
    }

    fn anchor(&self, memory: &Memory) -> Result<()> {
        if !memory.is_current() {
            return Ok(());
        }
        Anchor::all_of(memory).iter().try_for_each(|anchor| {
            self.send(
                "INSERT INTO brain_memory_anchors (anchor, created_at, memory_id) VALUES (?1, ?2, ?3)",
                params![*anchor, memory.created_at(), memory.id()],
            )
        })
    }
}
