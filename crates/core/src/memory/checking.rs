//! Memories whose cited code or decision no longer stands as it did: finding and confirming them.

use std::collections::BTreeSet;

use cleo_model::citation::Citations;
use cleo_model::memory::{Memory, MemoryType};
use cleo_model::{Keyword, MemoryId, any_memory};
use cleo_store::Anchor;

use super::consolidate::Cited;
use super::keeping;
use super::read::{self, Detail, detail};
use crate::calling::OneOrMany;
use crate::citations;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CHECK, &CONFIRM];

pub const CHECK: Operation<CheckMemories, CheckedMemories> =
    Operation::mutate("memory.check", Tier::Rare, check).help(
        "Check memories against what they cite; follows renames, and lists the doubtful ones",
    );

pub const CONFIRM: Operation<Confirm, Detail> =
    Operation::mutate("memory.confirm", Tier::Rare, confirm)
        .help("Say that a memory holds for the code and decisions as they now stand")
        .example(r#"{"memoryId":"L001"}"#);

params! {
    pub struct CheckMemories {
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Confirm {
        #[serde(alias = "id")]
        pub memory_id: MemoryId,
        /// In place of its citations: files, lines like src/pool.rs:10-14, or decisions' ids.
        #[serde(default)]
        pub cites: OneOrMany<String>,
    }
}

results! {
    pub struct CheckedMemories {
        #[serde(flatten)]
        pub page: Page<Doubtful>,
        /// How many current memories cite something.
        pub examined: usize,
        /// Those whose file was renamed, or whose cited lines moved.
        pub followed: Vec<MemoryId>,
    }

    pub struct Doubtful {
        #[serde(flatten)]
        pub memory: Cited,
        pub doubts: Vec<String>,
    }
}

/// The newest current memories that cite something.
pub fn citing(db: &Reader, most: u32) -> Result<Vec<Memory>> {
    let mut memories = db.memories_among(&db.anchored_at(&Anchor::Citing, most)?)?;
    memories.sort_by_key(Memory::id);
    Ok(memories)
}

pub fn doubtful(cx: &Query, memories: &[Memory]) -> Result<Vec<Doubtful>> {
    let mut found = Vec::new();
    for memory in memories {
        let doubts = citations::doubts(cx, memory)?;
        found.extend((!doubts.is_empty()).then(|| Doubtful {
            memory: memory.into(),
            doubts,
        }));
    }
    Ok(found)
}

fn check(cx: &Mutation, args: CheckMemories) -> Result<CheckedMemories> {
    let window = window(args.limit, args.offset)?;
    let mut memories = read::current_of(cx.db, MemoryType::ALL)?;
    memories.sort_by_key(Memory::id);
    let paths = BTreeSet::from_iter(memories.iter().flat_map(Memory::paths));
    let is_lost = |path: &&String| !path.contains('*') && !cx.project.root.join(path).exists();
    let lost: BTreeSet<_> = paths.into_iter().filter(is_lost).cloned().collect();
    citations::look_for(cx, lost.clone())?;
    citations::look_ahead(cx, &memories)?;

    let mut followed = Vec::new();
    for memory in &mut memories {
        let before = memory.clone();
        let cites = citations::followed(cx, memory.cites());
        let own_lost = before.paths().iter().filter(|path| lost.contains(*path));
        let new_paths = Vec::from_iter(own_lost.filter_map(|path| citations::new_name(cx, path)));
        keeping::add_paths(memory, new_paths);
        if cites != *before.cites() || *memory != before {
            save(cx, memory, cites, "followed")?;
            followed.push(memory.id());
        }
    }
    memories.retain(|memory| !memory.cites().is_empty());
    Ok(CheckedMemories {
        page: Page::cut(doubtful(cx, &memories)?, window),
        examined: memories.len(),
        followed,
    })
}

fn confirm(cx: &Mutation, args: Confirm) -> Result<Detail> {
    let mut memory = keeping::current(cx.db, args.memory_id)?;
    let mut cites = citations::make(cx, &args.cites.0)?;
    if cites.is_empty() {
        if memory.cites().is_empty() {
            return Err(Code::ValidationError
                .because(format!("{} cites nothing", memory.id()))
                .fix(format!(
                    "cleo memory confirm {} --cite FILE:LINES",
                    memory.id()
                )));
        }
        citations::look_ahead(cx, [&memory])?;
        for citation in &memory.cites().0 {
            match citations::renewed(cx, citation)? {
                Some(renewed) => cites.0.push(renewed),
                None => cx.warn(format!("{citation} is gone, and is no longer cited")),
            }
        }
    }
    citations::validate(&cites)?;
    save(cx, &mut memory, cites, "confirmed")?;
    detail(cx.db, memory)
}

fn save(cx: &Mutation, memory: &mut Memory, cites: Citations, how: &str) -> Result<()> {
    any_memory!(&mut *memory, record => record.cites = cites);
    keeping::save(cx, memory, Event::MemoryUpdated, json!({"cites": how}))
}
