//! Merging true repeats. Memories that are only alike are shown, since one word can turn a meaning.

use std::collections::HashMap;

use cleo_model::MemoryId;
use cleo_model::memory::{Memory, MemoryType, gist, is_same_text};

use super::wording::{self, Statement};
use super::{amend, keeping, read};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CONSOLIDATE];

pub const CONSOLIDATE: Operation<Consolidate, Consolidation> = Operation::mutate(
    "memory.consolidate",
    Tier::Rare,
    consolidate,
)
.help("Show repeated and similar memories; apply merges only the repeats, which stay as history")
.example(r#"{"apply":true}"#);

const MOST_PAIRS: usize = 50;

params! {
    pub struct Consolidate {
        /// Without it, nothing is changed.
        #[serde(default)]
        pub apply: bool,
        #[serde(rename = "type")]
        pub kind: Option<MemoryType>,
        /// Only the groups that keep these.
        #[serde(default)]
        pub only: Vec<MemoryId>,
    }
}

results! {
    pub struct Consolidation {
        /// Repeats: the same text, but for case, spacing and a closing full stop.
        pub items: Vec<Group>,
        /// The first 50 pairs that are only alike. They are never merged unasked.
        pub similar: Vec<SimilarMemories>,
        pub examined: usize,
        pub applied: bool,
        /// Why there is nothing.
        pub note: Option<String>,
    }

    pub struct Group {
        /// The oldest.
        #[serde(flatten)]
        pub kept: Cited,
        pub merged: Vec<Cited>,
    }

    pub struct SimilarMemories {
        pub older: Cited,
        pub newer: Cited,
        pub reason: &'static str,
        /// Keeps the newer one.
        pub command: String,
    }

    /// A record, as evidence.
    pub struct Cited {
        pub id: String,
        pub text: String,
        pub author: Option<String>,
        pub date: String,
    }
}

impl From<&Memory> for Cited {
    fn from(memory: &Memory) -> Self {
        Self {
            id: memory.id().to_string(),
            text: memory.text().to_owned(),
            author: Some(memory.author().to_owned()),
            date: memory.created_at().date(),
        }
    }
}

fn are_of_a_kind(one: &Memory, other: &Memory) -> bool {
    match (one, other) {
        (Memory::Learning(_), Memory::Learning(_)) => true,
        (Memory::Pattern(one), Memory::Pattern(other)) => one.kind == other.kind,
        // The same choice for another reason, or with another outcome, is another lesson.
        (Memory::Decision(one), Memory::Decision(other)) => {
            one.outcome == other.outcome && is_same_text(&one.rationale, &other.rationale)
        }
        _ => false,
    }
}

/// Places in the list, each group in its order.
fn repeats(memories: &[Memory]) -> Vec<Vec<usize>> {
    let mut by_gist = HashMap::<_, Vec<Vec<usize>>>::new();
    for (place, memory) in memories.iter().enumerate() {
        let groups = by_gist.entry(gist(memory.text())).or_default();
        let own = groups.iter_mut().find(|group| {
            let first = &memories[group[0]];
            first.is_private() == memory.is_private()
                && are_of_a_kind(first, memory)
                && is_same_text(first.text(), memory.text())
        });
        match own {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    let mut groups: Vec<_> = by_gist.into_values().flatten().collect();
    groups.sort_unstable();
    groups
}

/// `memories` come oldest first.
fn similar(memories: &[&Memory]) -> Vec<SimilarMemories> {
    let statements: Vec<_> = memories
        .iter()
        .map(|one| Statement::of(one.text()))
        .collect();
    let pairs = wording::neighbours(&statements).filter_map(|(older, newer)| {
        let (first, second) = (&statements[older], &statements[newer]);
        let reason = (first.conflict_with(second)).or_else(|| first.resemblance_to(second))?;
        Some(SimilarMemories {
            older: memories[older].into(),
            newer: memories[newer].into(),
            reason,
            command: amend::command_to_replace(memories[older].id(), memories[newer].id()),
        })
    });
    pairs.take(MOST_PAIRS).collect()
}

fn consolidate(cx: &Mutation, args: Consolidate) -> Result<Consolidation> {
    let mut memories = read::current_of(cx.db, read::types(&args.kind))?;
    memories.sort_by_key(|memory| (memory.created_at(), memory.id()));

    let mut groups = repeats(&memories);
    let similar = similar(&Vec::from_iter(
        groups.iter().map(|group| &memories[group[0]]),
    ));
    groups.retain(|group| group.len() > 1);
    groups.sort_by_key(|group| memories[group[0]].id());

    let keeps = |group: &Vec<usize>, id: &MemoryId| memories[group[0]].id() == *id;
    if let Some(id) = args
        .only
        .iter()
        .find(|id| !groups.iter().any(|group| keeps(group, id)))
    {
        return Err(Code::NotFound
            .because(format!("no group of repeats keeps {id}"))
            .fix("`cleo memory consolidate` shows the groups; `cleo memory replace OLD --by NEW` joins two that differ"));
    }
    groups.retain(|group| args.only.is_empty() || args.only.iter().any(|id| keeps(group, id)));

    let mut items = Vec::new();
    for group in groups {
        let mut kept = memories[group[0]].clone();
        let merged: Vec<_> = group[1..].iter().map(|place| &memories[*place]).collect();
        for duplicate in merged.iter().filter(|_| args.apply) {
            keeping::absorb(&mut kept, duplicate);
            let details = json!({"merged": duplicate.id()});
            keeping::save(cx, &mut kept, Event::MemoryUpdated, details)?;
            keeping::supersede(cx, (*duplicate).clone(), &mut kept)?;
        }
        items.push(Group {
            kept: Cited::from(&kept),
            merged: merged.into_iter().map(Cited::from).collect(),
        });
    }

    let examined = memories.len();
    Ok(Consolidation {
        note: (items.is_empty() && similar.is_empty()).then(|| match examined {
            ..2 => "Too little to go on: it takes two current memories".to_owned(),
            _ => format!("No near-duplicates among {examined} current memories"),
        }),
        applied: args.apply && !items.is_empty(),
        items,
        similar,
        examined,
    })
}
