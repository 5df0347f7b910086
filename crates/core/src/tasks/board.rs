//! Loading the board on which readiness is judged: the whole project's, or the part around some tasks.

use std::collections::HashSet;

use cleo_model::board::{Board, Card, Restraints};
use cleo_model::cascade::Flag;
use cleo_model::gate::{self, GateStatus};
use cleo_model::pipeline::{PipelineStatus, Stage};
use cleo_model::task::{Task, TaskType};

use crate::pipeline::stages;
use crate::prelude::*;
use crate::remote::status;

pub fn whole(db: &Reader) -> Result<Board> {
    let (mut cards, paused) = (db.unsettled_cards()?, db.paused_items()?);
    let paused_tasks: Vec<_> = paused.iter().filter_map(|(item, _)| item.task()).collect();
    let finished = db.cards(&paused_tasks)?.into_iter();
    cards.extend(finished.filter(|card| card.status.meets_dependency()));

    let cards = db.with_ancestors(cards)?;
    let mut restraints = restraints(db, &cards, paused)?;
    let mut links = db.remote_links()?;
    if !links.is_empty() {
        let on_board: HashSet<_> = cards.iter().map(|card| card.id).collect();
        links.retain(|link| on_board.contains(&link.task_id));
        restraints.elsewhere = status::holds(db, links);
    }
    Ok(Board::new(
        cards,
        db.all_dependencies()?,
        restraints,
        db.now(),
    ))
}

/// The tasks that a decision, a gate or another project may hold up. They hold up no other.
pub(super) fn restrained(db: &Reader) -> Result<Vec<TaskId>> {
    let paused = db.paused_items()?;
    let mut roots: Vec<_> = paused.iter().filter_map(|(item, _)| item.task()).collect();
    let dependants = db.dependencies_on(&roots)?.into_iter();
    roots.extend(dependants.map(|(task, _)| task));
    roots.extend(db.remote_links()?.iter().map(|link| link.task_id));

    let epics = restraints(
        db,
        &db.cards(&db.epics_of_running_pipelines()?)?,
        Vec::new(),
    )?;
    roots.extend(epics.suspended.into_keys().chain(epics.gated));
    db.with_descendants(roots)
}

/// Enough to judge these tasks, and no others.
pub fn around(db: &Reader, tasks: &[Task]) -> Result<Board> {
    Ok(Surroundings::of(db, tasks.iter().map(Card::from).collect())?.board)
}

/// The board around some tasks, with what was read for it.
pub(crate) struct Surroundings {
    pub board: Board,
    /// The open ones on those tasks.
    pub flags: Vec<Flag>,
    /// Those of the tasks and of their ancestors, met or not, in order.
    dependencies: Vec<(TaskId, TaskId)>,
}

impl Surroundings {
    pub fn of(db: &Reader, cards: Vec<Card>) -> Result<Self> {
        Self::read(db, cards, true)
    }

    /// From this store alone, without the holds that other projects put on its tasks.
    pub fn in_this_project(db: &Reader, cards: Vec<Card>) -> Result<Self> {
        Self::read(db, cards, false)
    }

    fn read(db: &Reader, cards: Vec<Card>, asks_other_projects: bool) -> Result<Self> {
        let flags = db.open_flags_on(cards.iter().map(|card| ItemId::Task(card.id)))?;
        let paused = flags
            .iter()
            .filter(|flag| flag.pauses)
            .map(|flag| (flag.item_id, flag.decision_id));

        let mut cards = db.with_ancestors(cards)?;
        let ids: Vec<_> = cards.iter().map(|card| card.id).collect();
        let mut restraints = restraints(db, &cards, paused.collect())?;
        if asks_other_projects {
            restraints.elsewhere = status::holds(db, db.remote_links_of(ids.iter().copied())?);
        }

        let dependencies = db.dependencies_of(&ids)?;
        let awaited = dependencies.iter().map(|(_, on)| *on);
        let missing: Vec<_> = awaited
            .filter(|on| ids.binary_search(on).is_err())
            .collect();
        cards.extend(db.cards(&missing)?);
        restraints
            .paused
            .extend(paused_though_finished(db, &cards, &dependencies)?);
        Ok(Self {
            board: Board::new(cards, dependencies.clone(), restraints, db.now()),
            flags,
            dependencies,
        })
    }

    pub fn dependencies_of(&self, id: TaskId) -> Vec<TaskId> {
        let first = self.dependencies.partition_point(|(task, _)| *task < id);
        let own = self.dependencies[first..].iter();
        own.map_while(|(task, on)| (*task == id).then_some(*on))
            .collect()
    }
}

/// Among the tasks that are depended on.
fn paused_though_finished(
    db: &Reader,
    cards: &[Card],
    dependencies: &[(TaskId, TaskId)],
) -> Result<Vec<(TaskId, DecisionId)>> {
    let awaited: HashSet<_> = dependencies.iter().map(|(_, on)| *on).collect();
    let finished = cards
        .iter()
        .filter(|card| card.status.meets_dependency() && awaited.contains(&card.id));
    let finished: Vec<_> = finished.map(|card| ItemId::Task(card.id)).collect();
    if finished.is_empty() {
        return Ok(Vec::new());
    }
    let pausing = db
        .open_flags_on(finished)?
        .into_iter()
        .filter(|flag| flag.pauses);
    Ok(pausing
        .filter_map(|flag| Some((flag.item_id.task()?, flag.decision_id)))
        .collect())
}

pub(crate) fn holds_in_words(board: &Board, card: &Card, holder: Option<&str>) -> Vec<String> {
    if card.status.is_terminal() {
        return Vec::new();
    }
    let abandoned = holder.filter(|_| board.is_abandoned(card));
    let abandoned = abandoned.map(|holder| format!("the claim of {holder} has run out"));
    board
        .holds(card.id)
        .iter()
        .map(ToString::to_string)
        .chain(abandoned)
        .collect()
}

fn restraints(
    db: &Reader,
    cards: &[Card],
    paused: Vec<(ItemId, DecisionId)>,
) -> Result<Restraints> {
    let paused = paused
        .into_iter()
        .filter_map(|(item, decision)| Some((item.task()?, decision)));
    let mut restraints = Restraints {
        paused: paused.collect(),
        ..Restraints::default()
    };

    let epics: Vec<_> = cards
        .iter()
        .filter(|card| card.kind == TaskType::Epic)
        .map(|card| card.id)
        .collect();
    let mut pipelines = db.pipelines_of(&epics)?;
    pipelines.retain(|pipeline| pipeline.is_running());
    if pipelines.is_empty() {
        return Ok(restraints);
    }

    let mut artifacts = stages::artifacts_of(
        db,
        &pipelines
            .iter()
            .map(|pipeline| pipeline.epic_id)
            .collect::<Vec<_>>(),
    )?;
    let mode = db.policy()?.enforcement;
    for pipeline in pipelines {
        let epic = pipeline.epic_id;
        let has = artifacts.remove(&epic).unwrap_or_default();
        if pipeline.status == PipelineStatus::Suspended {
            restraints
                .suspended
                .extend(stages::paused_by(db, epic)?.map(|decision| (epic, decision)));
        } else if gate::evaluate(&pipeline, Stage::Implementation, &has, mode).status
            == GateStatus::Fail
        {
            restraints.gated.insert(epic);
        }
    }
    Ok(restraints)
}
