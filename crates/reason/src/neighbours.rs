//! The tasks near one task, in the hierarchy and along links.

use std::collections::{BTreeMap, BTreeSet};

use cleo_core::prelude::*;
use cleo_model::likeness::{self, Match, Signal};
use cleo_model::task::Task;
use cleo_store::TaskFilter;

/// Each near task, with what makes it near.
pub(super) type Neighbours = BTreeMap<TaskId, Match>;

/// Those within two generations of a common ancestor.
pub(super) fn kin(db: &Reader, task: &Task) -> Result<Neighbours> {
    let children = |parents: &[TaskId]| -> Result<Vec<TaskId>> {
        let cards = db.child_cards(parents)?;
        Ok(cards.iter().map(|card| card.id).collect())
    };
    let parent = Vec::from_iter(task.parent);
    let grandparent: Vec<_> = (db.cards(&parent)?.iter())
        .filter_map(|card| card.parent)
        .collect();
    let (own, siblings, uncles) = (
        children(&[task.id])?,
        children(&parent)?,
        children(&grandparent)?,
    );

    let mut kin = Neighbours::new();
    let mut add = |ids: &[TaskId], generations, how: String| {
        for id in ids.iter().filter(|id| **id != task.id) {
            kin.entry(*id).or_insert_with(|| Match {
                signal: Signal::Hierarchy,
                strength: likeness::kinship(generations),
                shared: vec![how.clone()],
            });
        }
    };
    let under = |ancestor: &[TaskId]| format!("also under {}", joined(ancestor));
    add(&parent, 1, "its parent".into());
    add(&own, 1, "its child".into());
    add(&siblings, 1, under(&parent));
    add(&grandparent, 2, "its grandparent".into());
    add(&children(&own)?, 2, "its grandchild".into());
    add(&children(&siblings)?, 2, under(&parent));
    add(&uncles, 2, under(&grandparent));
    add(&children(&uncles)?, 2, under(&grandparent));
    Ok(kin)
}

/// Those linked to it, or to a task, decision or specification that it is linked to.
pub(super) fn linked(db: &Reader, task: &Task) -> Result<Neighbours> {
    let direct: Vec<_> = (links_from(db, &[task.id])?.into_iter())
        .map(|(_, other)| other)
        .collect();
    let decisions = db.implemented_decisions(&[task.id])?;
    let links = direct.len() + decisions.len() + task.spec_id.iter().len();

    let mut shared = BTreeMap::<TaskId, Vec<String>>::new();
    let mut share = |other, through: String| shared.entry(other).or_default().push(through);
    for (through, other) in links_from(db, &direct)? {
        share(other, through.to_string());
    }
    for decision in decisions {
        for other in db.implementing_tasks(decision)? {
            share(other, decision.to_string());
        }
    }
    if let Some(spec) = task.spec_id {
        let of_spec = TaskFilter {
            spec: Some(spec),
            ..TaskFilter::default()
        };
        for other in db.task_ids(&of_spec)? {
            share(other, spec.to_string());
        }
    }

    let link = |strength, how| Match {
        signal: Signal::Links,
        strength,
        shared: vec![how],
    };
    let indirect = shared.into_iter().map(|(other, through)| {
        let strength = likeness::shared_links(through.len(), links);
        (other, link(strength, format!("via {}", joined(through))))
    });
    let direct = direct.iter().map(|id| (*id, link(1.0, "direct".into())));
    let all = indirect.chain(direct);
    Ok(all.filter(|(other, _)| *other != task.id).collect())
}

/// Dependencies and relations in either direction, each as one of the tasks and the other end.
pub(super) fn links_from(db: &Reader, tasks: &[TaskId]) -> Result<BTreeSet<(TaskId, TaskId)>> {
    let mut pairs = db.dependencies_of(tasks)?;
    pairs.extend(db.dependencies_on(tasks)?);
    let relations = db.relations(tasks)?.into_iter();
    pairs.extend(relations.map(|relation| (relation.task_id, relation.other_id)));

    let tasks: BTreeSet<_> = tasks.iter().collect();
    let both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    Ok(both_ways.filter(|(from, _)| tasks.contains(from)).collect())
}
