//! What shows only across projects: blockers that recur, and decisions that conflict.

use std::collections::BTreeSet;

use cleo_core::calling::{Kind, Outside};
use cleo_core::memory::wording::{self, Statement};
use cleo_core::prelude::*;
use cleo_model::decision::DecisionStatus;
use cleo_model::memory::{Memory, MemoryType, PatternType};
use cleo_model::nexus::ProjectName;
use cleo_model::task::TaskStatus;
use cleo_store::{JournalFilter, TaskFilter};

use super::visit;

/// How many of each project's latest moves are read for past blockers.
const MOVES_READ: u32 = 10_000;
/// The share of their words that two blockers must have in common.
const LEAST_OVERLAP: f64 = 0.4;
const STOPPED: [TaskStatus; 3] = [TaskStatus::Blocked, TaskStatus::Aborted, TaskStatus::Failed];

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&INSIGHTS];

pub const INSIGHTS: Operation<Ask, Insights> =
    Operation::global("nexus.insights", Kind::Query, Tier::Rare, insights).help(
        "Blockers that recur and decisions that seem to conflict across projects, with the records",
    );

params! {
    pub struct Ask {
        /// How many to show of each.
        pub limit: Option<u32>,
    }
}

results! {
    pub struct Insights {
        /// How many were read.
        pub projects: usize,
        /// Those that most projects have met come first.
        pub blockers: Page<Recurring>,
        pub conflicts: Page<Conflict>,
    }

    pub struct Recurring {
        pub projects: BTreeSet<ProjectName>,
        pub cases: Vec<Cited>,
    }

    pub struct Conflict {
        pub first: Cited,
        pub second: Cited,
        pub reason: &'static str,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Cited {
        pub project: ProjectName,
        pub id: String,
        pub text: String,
    }
}

fn insights(cx: &Outside, args: Ask) -> Result<Insights> {
    let window = window(args.limit, None)?;
    let read = visit::survey(cx, &visit::chosen(cx, &[])?, |project, db| {
        let cite = |found: BTreeSet<(String, String)>| -> Vec<_> {
            let cited = |(id, text)| Cited {
                project: project.name.clone(),
                id,
                text,
            };
            found.into_iter().map(cited).collect()
        };
        Ok((cite(blockers(db)?), cite(decisions(db)?)))
    });
    let (blockers, decisions): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    Ok(Insights {
        projects: blockers.len(),
        blockers: Page::cut(recurring(&blockers.concat()), window),
        conflicts: Page::cut(conflicts(&decisions.concat()), window),
    })
}

/// Why tasks are or were stopped, and the patterns that were saved as blockers or failures.
fn blockers(db: &Reader) -> Result<BTreeSet<(String, String)>> {
    #[derive(Deserialize)]
    struct Move {
        to: TaskStatus,
        reason: String,
    }

    let mut found = BTreeSet::new();
    for status in STOPPED {
        let filter = TaskFilter {
            status: Some(status),
            ..TaskFilter::default()
        };
        let tasks = db.tasks(&filter, Window::ALL)?.items.into_iter();
        found.extend(tasks.filter_map(|task| Some((task.id.to_string(), task.reason?))));
    }
    let moves = JournalFilter {
        event_type: Some(Event::TaskMoved.to_string()),
        ..JournalFilter::default()
    };
    for entry in db.journal(&moves, Window::first(MOVES_READ))?.items {
        let stop = serde_json::from_str::<Move>(&entry.details).ok();
        let stop = stop.filter(|stop| STOPPED.contains(&stop.to));
        found.extend(stop.map(|stop| (entry.entity_id, stop.reason)));
    }
    for memory in db.memories(&[MemoryType::Pattern])? {
        let is_trouble = matches!(&memory, Memory::Pattern(pattern)
            if matches!(pattern.kind, PatternType::Blocker | PatternType::Failure));
        if is_trouble && memory.is_current() && !memory.is_private() {
            found.insert((memory.id().to_string(), memory.text().to_owned()));
        }
    }
    Ok(found)
}

/// The titles of accepted ADRs, and current small decisions.
fn decisions(db: &Reader) -> Result<BTreeSet<(String, String)>> {
    let adrs = db.all_decisions()?.into_iter();
    let adrs = adrs.filter(|adr| adr.status == DecisionStatus::Accepted);
    let small = db.memories(&[MemoryType::Decision])?.into_iter();
    let small = small.filter(|one| one.is_current() && !one.is_private());
    Ok(adrs
        .map(|adr| (adr.id.to_string(), adr.title))
        .chain(small.map(|one| (one.id().to_string(), one.text().to_owned())))
        .collect())
}

fn statements(records: &[Cited]) -> Vec<Statement> {
    records.iter().map(|one| Statement::of(&one.text)).collect()
}

fn recurring(cases: &[Cited]) -> Vec<Recurring> {
    let said = statements(cases);
    let alike =
        |a: usize, b: usize| wording::overlap(&said[a].words, &said[b].words) >= LEAST_OVERLAP;
    let gathered = |group: Vec<usize>| Recurring {
        projects: group.iter().map(|at| cases[*at].project.clone()).collect(),
        cases: group.iter().map(|at| cases[*at].clone()).collect(),
    };
    let mut groups: Vec<_> = wording::groups(&said, alike)
        .into_iter()
        .map(gathered)
        .collect();
    groups.retain(|group| group.projects.len() > 1);
    groups.sort_by_key(|group| std::cmp::Reverse((group.projects.len(), group.cases.len())));
    groups
}

fn conflicts(decisions: &[Cited]) -> Vec<Conflict> {
    let said = statements(decisions);
    wording::neighbours(&said)
        .filter(|(a, b)| decisions[*a].project != decisions[*b].project)
        .filter_map(|(a, b)| {
            Some(Conflict {
                reason: said[a].conflict_with(&said[b])?,
                first: decisions[a].clone(),
                second: decisions[b].clone(),
            })
        })
        .collect()
}
