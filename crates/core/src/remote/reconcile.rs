//! Reconciling work here with a decision that ended in another project. This project's person does it.

use std::collections::BTreeMap;

use cleo_model::approval::{Action, Role};
use cleo_model::cascade::Resolution;
use cleo_model::decision::Decision;
use cleo_model::nexus::{Anywhere, Registration, Remote, RemoteLink, Sighting, Standing, Tie};
use cleo_model::task::Task;

use super::projects::{self, visit};
use super::{links, status};
use crate::decisions::cascade::{self, Item};
use crate::decisions::reconcile::{Reconcile, choices, command, refuse_orphans};
use crate::decisions::resolve::move_task;
use crate::prelude::*;
use crate::tasks::hierarchy;

results! {
    pub struct Reconciled {
        pub id: Remote<DecisionId>,
        pub title: String,
        /// What the kept and reworked tasks rest on now.
        pub moved_under: Vec<Remote<DecisionId>>,
        pub resolved: Vec<Resolved>,
        /// How many items are still flagged.
        pub remaining: usize,
    }

    pub struct Resolved {
        pub item_id: ItemId,
        pub resolution: Resolution,
    }
}

/// A decision of another project, and the work here that rests on it.
pub(crate) struct Resting {
    pub decision: Remote<DecisionId>,
    pub sighting: Sighting,
    pub tasks: Vec<Task>,
    /// One of the links to it.
    link: RemoteLink,
}

fn resting(db: &Reader, is_wanted: impl Fn(&status::Seen) -> bool) -> Result<Vec<Resting>> {
    let mut links = db.remote_links()?;
    links.retain(|link| link.tie == Tie::RestsOn);
    let mut by_decision = BTreeMap::<_, Vec<_>>::new();
    for seen in status::look(db, links).into_iter().filter(is_wanted) {
        by_decision
            .entry(seen.link.target())
            .or_default()
            .push(seen);
    }

    let mut all = Vec::new();
    for seen in by_decision.into_values() {
        let mut ids: Vec<_> = seen.iter().map(|one| one.link.task_id).collect();
        let below = hierarchy::generations(db, &ids)?;
        ids.extend(below.iter().flatten().map(|card| card.id));
        ids.sort();
        let mut tasks = db.tasks_among(&ids)?;
        tasks.retain(|task| status::can_be_flagged(task.status));

        if let Some(first) = seen.into_iter().next().filter(|_| !tasks.is_empty()) {
            all.push(Resting {
                decision: first.id(),
                sighting: first.sighting,
                link: first.link,
                tasks,
            });
        }
    }
    Ok(all)
}

pub(crate) fn unreconciled(db: &Reader) -> Result<Vec<Resting>> {
    resting(db, |seen| seen.sighting.standing.has_ended())
}

/// Also one that cannot be read: only so can work be freed from a project that is gone.
fn open_case(db: &Reader, decision: &Remote<DecisionId>) -> Result<Option<Resting>> {
    let mut cases = resting(db, |seen| seen.id() == *decision)?;
    cases.sort_by_key(|case| case.sighting.standing != Standing::Met);
    let Some(case) = cases.pop() else {
        visit(&projects::named(&decision.project)?, |db| {
            db.decision(decision.id)
        })?;
        return Ok(None);
    };
    Ok(Some(case))
}

pub(crate) fn flagged_by(db: &Reader, decision: &Remote<DecisionId>) -> Result<Vec<Task>> {
    let case = open_case(db, decision)?.filter(|case| case.sighting.standing != Standing::Met);
    Ok(case.map(|case| case.tasks).unwrap_or_default())
}

pub(crate) fn reconcile(
    cx: &Mutation,
    id: &Remote<DecisionId>,
    args: &Reconcile,
) -> Result<Reconciled> {
    let mut outcome = Reconciled {
        id: id.clone(),
        title: String::new(),
        moved_under: Vec::new(),
        resolved: Vec::new(),
        remaining: 0,
    };
    let Some(case) = open_case(cx.db, id)? else {
        cx.warn(format!("nothing waits to be reconciled with {id}"));
        return Ok(outcome);
    };
    if case.sighting.standing == Standing::Met {
        return Err(Code::LifecycleTransitionInvalid
            .because(format!("{id} is accepted, so it has flagged nothing"))
            .fix("name the decision that was superseded or deprecated; `cleo inbox` lists them"));
    }

    let flagged = case.tasks.iter().map(|task| ItemId::Task(task.id));
    let chosen = choices(args, flagged.collect(), true)?;
    refuse_orphans(cx.db, &chosen)?;
    let successors = successors(&case, args.successor_id.as_ref())?;
    let approval = cx.approval(act(args, &case, &chosen, &successors))?;

    // Each gets a link of its own, so that none is freed just because a task above it is.
    for task in &case.tasks {
        links::add(cx, task.id, &case.link)?;
    }
    for task in &case.tasks {
        let item_id = ItemId::Task(task.id);
        let Some(&resolution) = chosen.get(&item_id) else {
            continue;
        };
        let details =
            json!({"decision": id, "resolution": resolution, "approval": approval.record().id});
        for link in cx.db.remote_links_of([task.id])? {
            if link.target() == case.link.target() {
                links::retire(cx, link, Event::ItemReconciled, &details)?;
            }
        }
        for (project, successor) in successors.iter().filter(|_| resolution != Resolution::Drop) {
            links::link_decision(cx, task.id, project, successor)?;
        }
        move_task(cx, task.id, resolution, id, &approval)?;
        outcome.resolved.push(Resolved {
            item_id,
            resolution,
        });
    }
    retire_from_given_up(cx, &case, chosen.len() == case.tasks.len(), &approval)?;

    Ok(Reconciled {
        moved_under: (successors.iter())
            .map(|(_, one)| id.project.with(one.id))
            .collect(),
        remaining: case.tasks.len() - chosen.len(),
        title: case.sighting.title,
        ..outcome
    })
}

/// A cancelled task is not flagged, but its link would go on pausing what was done below it.
fn retire_from_given_up(
    cx: &Mutation,
    case: &Resting,
    is_last_round: bool,
    approval: &Approval,
) -> Result<()> {
    for link in cx.db.remote_links()?.into_iter().filter(|_| is_last_round) {
        if link.target() == case.link.target() && !cx.db.child_cards(&[link.task_id])?.is_empty() {
            let details = json!({"decision": case.decision, "approval": approval.record().id});
            links::retire(cx, link, Event::ItemReconciled, details)?;
        }
    }
    Ok(())
}

fn successors(
    case: &Resting,
    wanted: Option<&Anywhere<DecisionId>>,
) -> Result<Vec<(Registration, Decision)>> {
    let mut all = Vec::new();
    if case.sighting.standing.has_ended() {
        let project = projects::named(&case.decision.project)?;
        let found = visit(&project, |db| cascade::successors(db, case.decision.id))?;
        all.extend(found.into_iter().map(|one| (project.clone(), one)));
    }
    let Some(wanted) = wanted else {
        return Ok(all);
    };

    let name = |(project, one): &(Registration, Decision)| project.name.with(one.id);
    let names = joined(all.iter().map(name));
    all.retain(|one| wanted.there() == Some(&name(one)));
    if all.is_empty() {
        return Err(Code::ValidationError
            .because(format!(
                "{wanted} does not hold in the place of {}",
                case.decision
            ))
            .fix(format!("leave it out, or name one of: {names}")));
    }
    Ok(all)
}

fn act(
    args: &Reconcile,
    case: &Resting,
    chosen: &BTreeMap<ItemId, Resolution>,
    successors: &[(Registration, Decision)],
) -> Act {
    let Resting {
        decision, sighting, ..
    } = case;
    let headline = format!("Reconcile what rests on {decision} \"{}\"", sighting.title);
    // The decision is only `Concerned`: this says nothing of the work in its own project.
    let mut act = Act::new(Action::Reconcile, decision, headline, command(args))
        .on(Role::Concerned, case.link.target_uid, None)
        .detail(format!("of the project {}", case.link.project_id))
        .showing([format!("It is a decision which {}.", sighting.fate)]);

    for item in case.tasks.iter().map(Item::from) {
        if let Some(resolution) = chosen.get(&item.id) {
            act = act
                .on(resolution.role(), item.uid, None)
                .showing([format!("  {resolution:<7} {}", item.line())]);
        }
    }
    for (project, successor) in successors {
        let name = project.name.with(successor.name());
        act = act
            .on(Role::Concerned, successor.uid, None)
            .showing([format!("What is kept or reworked moves under {name}.")]);
    }
    let cut_loose = format!("What is kept will no longer follow {decision}.");
    let remaining = case.tasks.len() - chosen.len();
    let still = format!("Still flagged after this: {}.", counted(remaining, "item"));
    act.showing(successors.is_empty().then_some(cut_loose))
        .showing((remaining > 0).then_some(still))
}
