//! The decision log as chains of supersessions, and the work that rests on each decision.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cleo_model::cascade::{DecisionLink, ItemKind};
use cleo_model::decision::{Decision, DecisionStatus};

use super::cascade::{self, Item};
use super::filed::{self, Amends};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CHAINS, &RESTING];

pub const CHAINS: Operation<Chains, Page<Chain>> =
    Operation::query("pipeline.decision.chains", Tier::Rare, chains)
        .help("Decisions in chains of supersessions, with counts of what rests on each")
        .example(r#"{"decisionId":"ADR-001"}"#);

pub const RESTING: Operation<RestingOn, Page<Resting>> =
    Operation::query("pipeline.decision.resting", Tier::Rare, resting)
        .help("The work that rests on a decision; on an ended one, what is left to reconcile")
        .example(r#"{"decisionId":"ADR-001"}"#);

/// Of a longer chain, only the nearest decisions are given.
const MOST_IN_CHAIN: usize = 10;

params! {
    #[derive(Default)]
    pub struct Chains {
        /// Only the chain around this decision.
        pub decision_id: Option<DecisionId>,
        /// Count no work, and let none affect the order.
        #[serde(default)]
        pub without_work: bool,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct RestingOn {
        pub decision_id: DecisionId,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Chain {
        /// The one that was asked for, or else the newest, and then its nearest relatives.
        pub decisions: Vec<Chained>,
        pub successions: Vec<Succession>,
        pub amendments: Vec<Amends>,
        /// How many more decisions the chain has.
        pub left_out: usize,
    }

    pub struct Chained {
        pub id: DecisionId,
        pub title: String,
        pub status: DecisionStatus,
        pub resting: BTreeMap<ItemKind, usize>,
        pub awaits_reconciling: bool,
    }

    #[derive(Copy)]
    pub struct Succession {
        pub old_id: DecisionId,
        pub new_id: DecisionId,
        /// False while the new one is only proposed.
        pub in_effect: bool,
    }

    pub struct Resting {
        pub id: ItemId,
        pub kind: ItemKind,
        pub title: String,
        pub status: String,
        pub needs_review: bool,
        /// A task's parent or an epic's specification, if that rests on the decision too.
        pub through: Option<ItemId>,
    }
}

/// Chains come before single decisions, those with work before those without, then the newest.
fn chains(cx: &Query, args: Chains) -> Result<Page<Chain>> {
    let (db, window) = (cx.db, window(args.limit, args.offset)?);
    let decisions = db.all_decisions()?.into_iter();
    let decisions: BTreeMap<_, _> = decisions.map(|one| (one.id, one)).collect();
    let newest_first: Vec<_> = decisions.keys().rev().copied().collect();
    let successions = db
        .supersessions(&newest_first)?
        .into_iter()
        .map(|link| Succession {
            old_id: link.old_id,
            new_id: link.new_id,
            in_effect: link.in_effect,
        });
    let relations = Relations::new(successions, filed::amendments_in(cx, decisions.values()));
    let starts = match args.decision_id {
        Some(id) => vec![db.decision(id)?.id],
        None => newest_first,
    };
    let mut groups = relations.groups(starts);

    let with_work = match args.without_work {
        true => HashSet::new(),
        false => with_linked_work(db, decisions.values())?,
    };
    let has_work = |group: &[_]| group.iter().any(|id| with_work.contains(id));
    groups.sort_by_cached_key(|group| Reverse((group.len() > 1, has_work(group))));

    let node = |id| match decisions.get(&id) {
        Some(decision) => chained(cx, decision, args.without_work),
        None => Err(Code::NotFound.because(format!("there is no {id}"))),
    };
    let chain = |group| relations.chain(group, node);
    Page::cut(groups, window).convert(|groups| groups.into_iter().map(chain).collect())
}

/// What replaces and what amends what.
#[derive(Default)]
pub struct Relations {
    neighbours: HashMap<DecisionId, Vec<DecisionId>>,
    /// These two are by the older decision.
    successions: HashMap<DecisionId, Vec<Succession>>,
    amendments: HashMap<DecisionId, Vec<Amends>>,
}

impl Relations {
    pub fn new(
        successions: impl IntoIterator<Item = Succession>,
        amendments: impl IntoIterator<Item = Amends>,
    ) -> Self {
        let mut all = Self::default();
        for link in successions {
            all.join(link.old_id, link.new_id);
            all.successions.entry(link.old_id).or_default().push(link);
        }
        for link in amendments {
            all.join(link.old_id, link.new_id);
            all.amendments.entry(link.old_id).or_default().push(link);
        }
        all
    }

    fn join(&mut self, one: DecisionId, other: DecisionId) {
        self.neighbours.entry(one).or_default().push(other);
        self.neighbours.entry(other).or_default().push(one);
    }

    /// Each group in the order of distance from its start.
    pub fn groups(&self, starts: Vec<DecisionId>) -> Vec<Vec<DecisionId>> {
        let (mut groups, mut seen) = (Vec::new(), HashSet::new());
        for start in starts {
            if !seen.insert(start) {
                continue;
            }
            let (mut group, mut visited) = (vec![start], 0);
            while let Some(id) = group.get(visited) {
                let near = self.neighbours.get(id).into_iter().flatten();
                group.extend(near.filter(|id| seen.insert(**id)));
                visited += 1;
            }
            groups.push(group);
        }
        groups
    }

    pub fn chain(
        &self,
        mut group: Vec<DecisionId>,
        node: impl Fn(DecisionId) -> Result<Chained>,
    ) -> Result<Chain> {
        let left_out = group.drain(MOST_IN_CHAIN.min(group.len())..).count();
        let members = BTreeSet::from_iter(group.iter().copied());
        let successions = members
            .iter()
            .filter_map(|id| self.successions.get(id))
            .flatten();
        let amendments = members
            .iter()
            .filter_map(|id| self.amendments.get(id))
            .flatten();
        Ok(Chain {
            decisions: group.into_iter().map(node).collect::<Result<_>>()?,
            successions: successions
                .filter(|link| members.contains(&link.new_id))
                .copied()
                .collect(),
            amendments: amendments
                .filter(|link| members.contains(&link.new_id))
                .copied()
                .collect(),
            left_out,
        })
    }
}

/// Leaves governed paths aside, which would cost a look at every task for every decision.
fn with_linked_work<'a>(
    db: &Reader,
    decisions: impl Iterator<Item = &'a Decision>,
) -> Result<HashSet<DecisionId>> {
    let linked = decisions.filter(|one| one.epic_id.is_some() || one.awaits_reconciling);
    let mut found: HashSet<_> = linked.map(|decision| decision.id).collect();
    db.each(|link: DecisionLink| {
        found.extend(link.retired_at.is_none().then_some(link.decision_id));
        Ok(())
    })?;
    Ok(found)
}

fn chained(cx: &Query, decision: &Decision, without_work: bool) -> Result<Chained> {
    let mut resting = BTreeMap::<_, usize>::new();
    if !without_work {
        for item in items_on(cx, decision)? {
            *resting.entry(item.kind).or_default() += 1;
        }
    }
    Ok(Chained {
        id: decision.id,
        title: decision.title.clone(),
        status: decision.status,
        resting,
        awaits_reconciling: decision.awaits_reconciling,
    })
}

fn items_on(cx: &Query, decision: &Decision) -> Result<Vec<Item>> {
    let db = cx.db;
    match decision.status {
        DecisionStatus::Proposed | DecisionStatus::Accepted => cascade::resting_on(cx, decision),
        _ => (db.open_flags_of(decision.id)?.iter())
            .map(|flag| Item::load(db, flag.item_id))
            .collect(),
    }
}

fn resting(cx: &Query, args: RestingOn) -> Result<Page<Resting>> {
    let (db, window) = (cx.db, window(args.limit, args.offset)?);
    let items = items_on(cx, &db.decision(args.decision_id)?)?;
    let all: HashSet<_> = items.iter().map(|item| item.id).collect();

    Page::cut(items, window).convert(|items| {
        let flags = db.open_flags_on(items.iter().map(|item| item.id))?;
        let flagged: HashSet<_> = flags.iter().map(|flag| flag.item_id).collect();

        let tasks: Vec<_> = items.iter().filter_map(|item| item.id.task()).collect();
        let parents = (db.cards(&tasks)?.into_iter())
            .filter_map(|card| Some((ItemId::Task(card.id), ItemId::Task(card.parent?))));
        let specs = (db.specs_of_decision(args.decision_id)?.into_iter())
            .map(|spec| (ItemId::Task(spec.epic_id), ItemId::Spec(spec.id)));
        let above = parents.chain(specs);
        let through: HashMap<_, _> = above.filter(|(_, above)| all.contains(above)).collect();

        let describe = |item: Item| Resting {
            needs_review: flagged.contains(&item.id),
            through: through.get(&item.id).copied(),
            id: item.id,
            kind: item.kind,
            title: item.title,
            status: item.status,
        };
        Ok(items.into_iter().map(describe).collect())
    })
}
