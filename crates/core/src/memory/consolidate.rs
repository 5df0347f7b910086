//! Merging memories that say the same in nearly the same words.

use std::cmp::Reverse;

use cleo_model::MemoryId;
use cleo_model::memory::{Memory, MemoryType};

use super::wording::{self, Statement};
use super::{keeping, read};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CONSOLIDATE];

pub const CONSOLIDATE: Operation<Consolidate, Consolidation> = Operation::mutate(
    "memory.consolidate",
    Tier::Rare,
    consolidate,
)
.help("Show near-duplicate memories, and with apply merge them; the originals stay as history")
.example(r#"{"apply":true}"#);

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
        pub items: Vec<Group>,
        pub examined: usize,
        pub applied: bool,
        /// Why there is nothing.
        pub note: Option<String>,
    }

    pub struct Group {
        /// The fullest wording; among equals, the oldest.
        #[serde(flatten)]
        pub kept: Cited,
        pub merged: Vec<Cited>,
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
        // The same choice with another outcome is another lesson.
        (Memory::Decision(one), Memory::Decision(other)) => one.outcome == other.outcome,
        _ => false,
    }
}

fn consolidate(cx: &Mutation, args: Consolidate) -> Result<Consolidation> {
    let memories = read::current_of(cx.db, read::types(&args.kind))?;
    let read = memories
        .into_iter()
        .map(|memory| (Statement::of(memory.text()), memory));
    let mut read: Vec<_> = read.collect();
    read.sort_by_key(|(statement, memory)| (Reverse(statement.words.len()), memory.uid()));
    let (statements, memories): (Vec<_>, Vec<_>) = read.into_iter().unzip();

    let mut groups = wording::groups(&statements, |leader, other| {
        are_of_a_kind(&memories[leader], &memories[other])
            && statements[leader].restates(&statements[other])
    });
    groups.retain(|group| group.len() > 1);
    groups.sort_by_key(|group| memories[group[0]].id());

    let keeps = |group: &Vec<usize>, id: &MemoryId| memories[group[0]].id() == *id;
    if let Some(id) = args
        .only
        .iter()
        .find(|id| !groups.iter().any(|group| keeps(group, id)))
    {
        return Err(Code::NotFound
            .because(format!("no group of near-duplicates keeps {id}"))
            .fix("`cleo memory consolidate` shows the groups"));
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
        note: items.is_empty().then(|| match examined {
            ..2 => "Too little to go on: it takes two current memories".to_owned(),
            _ => format!("No near-duplicates among {examined} current memories"),
        }),
        applied: args.apply && !items.is_empty(),
        items,
        examined,
    })
}
