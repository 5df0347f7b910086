//! Pairs that seem to conflict. Nothing is resolved here.

use std::collections::HashMap;

use cleo_model::Keyword;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::memory::{LinkType, MemoryLink, MemoryType};

use super::consolidate::Cited;
use super::read;
use super::wording::{self, Statement};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CONTRADICTIONS];

pub const CONTRADICTIONS: Operation<Find, Contradictions> =
    Operation::query("memory.contradictions", Tier::Rare, contradictions)
        .help("Memories that seem to conflict with each other, an accepted ADR or a task, and why");

params! {
    pub struct Find {
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Contradictions {
        #[serde(flatten)]
        pub page: Page<Contradiction>,
        pub examined: usize,
        /// Why there is nothing.
        pub note: Option<String>,
    }

    pub struct Contradiction {
        /// A memory.
        pub first: Cited,
        /// A memory, an accepted ADR or a task.
        pub second: Cited,
        pub reason: &'static str,
    }
}

fn contradictions(cx: &Query, args: Find) -> Result<Contradictions> {
    let window = window(args.limit, args.offset)?;
    let memories = read::current_of(cx.db, MemoryType::ALL)?;
    let mut records: Vec<_> = memories.iter().map(Cited::from).collect();
    records.extend(accepted(cx.db)?);

    let places: HashMap<_, _> = memories
        .iter()
        .map(|memory| memory.id())
        .zip(0_usize..)
        .collect();
    let mut declared = Vec::new();
    cx.db.each(|link: MemoryLink| {
        if link.link_type == LinkType::Contradicts {
            declared.extend(
                places
                    .get(&link.memory_id)
                    .map(|place| (*place, link.task_id)),
            );
        }
        Ok(())
    })?;
    declared.sort();

    let statements: Vec<_> = records.iter().map(|one| Statement::of(&one.text)).collect();
    let mut pairs: Vec<_> = wording::neighbours(&statements)
        .filter(|(first, _)| *first < memories.len())
        .filter_map(|(first, second)| {
            Some((
                first,
                second,
                statements[first].conflict_with(&statements[second])?,
            ))
        })
        .collect();

    let examined = records.len();
    for (place, task) in declared.into_iter().rev() {
        let task = cx.db.task(task)?;
        pairs.insert(
            0,
            (place, records.len(), "they are linked as contradicting"),
        );
        records.push(Cited {
            id: task.id.to_string(),
            text: task.title,
            author: Some(task.created_by),
            date: task.created_at.date(),
        });
    }

    let note = pairs.is_empty().then(|| match (memories.len(), examined) {
        (0, _) | (_, 1) => {
            "Too little to go on: it takes a memory and a second memory or accepted ADR".into()
        }
        _ => format!("No conflict shows in the wording of {examined} memories and accepted ADRs"),
    });
    let cite = |(first, second, reason): (usize, usize, _)| Contradiction {
        first: records[first].clone(),
        second: records[second].clone(),
        reason,
    };
    Ok(Contradictions {
        page: Page::cut(pairs, window)
            .convert(|pairs| Ok(pairs.into_iter().map(cite).collect()))?,
        examined,
        note,
    })
}

fn accepted(db: &Reader) -> Result<Vec<Cited>> {
    let mut accepted = Vec::new();
    db.each(|decision: Decision| {
        accepted.extend(
            (decision.status == DecisionStatus::Accepted).then(|| Cited {
                id: decision.id.to_string(),
                text: decision.title,
                author: decision.approved_by,
                date: decision.date.unwrap_or_else(|| decision.created_at.date()),
            }),
        );
        Ok(())
    })?;
    accepted.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(accepted)
}
