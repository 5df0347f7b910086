//! How an epic's open work can be done side by side.

use std::collections::{HashMap, HashSet};

use cleo_core::decisions::pictures::GraphFormat;
use cleo_core::prelude::*;
use cleo_model::board::Hold;
use cleo_model::schedule::{self, Bottleneck, Overlap};
use cleo_model::task::{Protocol, Task, TaskStatus};

use super::balance::{Assignment, Taken};
use super::routing::{self, Load};
use super::work::OpenWork;
use super::{graph, skills};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&WAVES, &CRITICAL_PATH, &ANALYZE, &NEXT];

pub const WAVES: Operation<WavesOf, Waves> =
    Operation::query("orchestrate.waves", Tier::Lifecycle, waves)
        .help("An epic's open tasks in waves, each waiting only for earlier ones; also as a graph")
        .example(r#"{"epicId":"T001"}"#);

pub const CRITICAL_PATH: Operation<OfEpic, CriticalPath> =
    Operation::query("orchestrate.critical.path", Tier::Rare, critical_path)
        .help("The longest chain of an epic's open tasks, weighted by size")
        .example(r#"{"epicId":"T001"}"#);

pub const ANALYZE: Operation<OfEpic, Analysis> =
    Operation::query("orchestrate.analyze", Tier::Rare, analyze)
        .help("An epic's waves, critical path, parallelism, bottlenecks and overlapping files")
        .example(r#"{"epicId":"T001"}"#);

pub const NEXT: Operation<OfEpic, Next> = Operation::query("orchestrate.next", Tier::Rare, next)
    .help("The task of an epic to hand out next, with its protocol and agent; nothing is claimed")
    .example(r#"{"epicId":"T001"}"#);

params! {
    pub struct OfEpic {
        pub epic_id: TaskId,
    }

    pub struct WavesOf {
        pub epic_id: TaskId,
        /// Adds a graph.
        pub format: Option<GraphFormat>,
    }
}

results! {
    pub struct Step {
        pub id: TaskId,
        pub title: String,
        pub status: TaskStatus,
        /// 1, 2, 4 or 8 by its size; 2 without one.
        pub points: u32,
        /// It can be handed out now.
        pub ready: bool,
        /// The open tasks of the epic that it depends on.
        pub after: Vec<TaskId>,
        /// What else keeps it from starting, which finishing the epic's other tasks will not change.
        pub holds: Vec<String>,
    }

    pub struct Wave {
        /// From 1.
        pub wave: usize,
        pub tasks: Vec<Step>,
    }

    pub struct Waves {
        pub epic_id: TaskId,
        pub title: String,
        pub waves: Vec<Wave>,
        pub graph: Option<String>,
    }

    pub struct CriticalPath {
        pub tasks: Vec<Step>,
        pub points: u32,
    }

    pub struct Analysis {
        pub epic_id: TaskId,
        pub title: String,
        pub open_tasks: usize,
        pub points: u32,
        /// The tasks in the largest wave.
        pub widest_wave: usize,
        /// All points over those of the critical path: more agents cannot gain more than this factor.
        pub parallelism: f64,
        pub waves: Vec<Wave>,
        pub critical_path: CriticalPath,
        pub bottlenecks: Vec<Bottleneck>,
        pub overlaps: Vec<Overlap>,
    }

    pub struct Next {
        /// None if nothing can start now.
        pub task: Option<Step>,
        pub protocol: Option<Protocol>,
        /// None if no registered agent can take it now.
        pub assignment: Option<Assignment>,
    }
}

fn waves(cx: &Query, args: WavesOf) -> Result<Waves> {
    let work = OpenWork::below(cx.db, args.epic_id)?;
    Ok(Waves {
        epic_id: work.epic.id,
        title: work.epic.title.clone(),
        waves: Steps::of(&work).waves(),
        graph: args.format.map(|format| graph::draw(&work, format)),
    })
}

fn critical_path(cx: &Query, args: OfEpic) -> Result<CriticalPath> {
    Ok(Steps::of(&OpenWork::below(cx.db, args.epic_id)?).critical_path())
}

pub(super) fn analyze(cx: &Query, args: OfEpic) -> Result<Analysis> {
    let work = OpenWork::below(cx.db, args.epic_id)?;
    let (steps, schedule) = (Steps::of(&work), work.schedule());
    let (waves, critical_path) = (steps.waves(), steps.critical_path());
    let widths = || waves.iter().map(|wave| wave.tasks.len());
    let points: u32 = work.tasks.iter().map(schedule::weight).sum();
    let parallelism = f64::from(points) / f64::from(critical_path.points.max(1));

    Ok(Analysis {
        epic_id: work.epic.id,
        title: work.epic.title.clone(),
        open_tasks: widths().sum(),
        points,
        widest_wave: widths().max().unwrap_or(0),
        parallelism: (10.0 * parallelism).round() / 10.0,
        waves,
        critical_path,
        bottlenecks: schedule.bottlenecks(),
        overlaps: schedule.overlaps(),
    })
}

fn next(cx: &Query, args: OfEpic) -> Result<Next> {
    let work = OpenWork::below(cx.db, args.epic_id)?;
    let load = Load::of(cx.db, &[])?;
    let taken = Taken::by(cx.db, &load)?;

    for task in work.startable() {
        if let Some(retry) = taken.lets_start(cx, task)? {
            let (agents, protocol) = (cx.db.agents()?, skills::protocol_of(cx.db, task)?);
            let candidates = routing::candidates(&agents, &load, task, protocol, &retry);
            let experience = routing::experience(cx.db)?;
            return Ok(Next {
                task: Some(Steps::of(&work).step(task)),
                protocol: Some(protocol),
                assignment: routing::choose(&experience, task, protocol, &candidates),
            });
        }
    }
    Ok(Next {
        task: None,
        protocol: None,
        assignment: None,
    })
}

/// Describes the tasks of a plan.
struct Steps<'a> {
    work: &'a OpenWork,
    ready: HashSet<TaskId>,
    after: HashMap<TaskId, Vec<TaskId>>,
}

impl<'a> Steps<'a> {
    fn of(work: &'a OpenWork) -> Self {
        let mut after = HashMap::<_, Vec<_>>::new();
        for (task, on) in work.dependencies.iter().filter(|(_, on)| work.has(*on)) {
            after.entry(*task).or_default().push(*on);
        }
        Self {
            work,
            ready: work.startable().iter().map(|task| task.id).collect(),
            after,
        }
    }

    fn step(&self, task: &Task) -> Step {
        let mut holds = self.work.board.holds(task.id);
        holds.retain(|hold| !matches!(hold, Hold::Waits { on, .. } if self.work.has(*on)));
        Step {
            id: task.id,
            title: task.title.clone(),
            status: task.status,
            points: schedule::weight(task),
            ready: self.ready.contains(&task.id),
            after: self.after.get(&task.id).cloned().unwrap_or_default(),
            holds: holds.iter().map(ToString::to_string).collect(),
        }
    }

    fn waves(&self) -> Vec<Wave> {
        let wave = |(tasks, wave): (Vec<&Task>, _)| Wave {
            wave,
            tasks: tasks.into_iter().map(|task| self.step(task)).collect(),
        };
        let waves = self.work.schedule().waves();
        waves.into_iter().zip(1..).map(wave).collect()
    }

    fn critical_path(&self) -> CriticalPath {
        let path = self.work.schedule().critical_path();
        let tasks: Vec<_> = path.into_iter().map(|task| self.step(task)).collect();
        CriticalPath {
            points: tasks.iter().map(|step| step.points).sum(),
            tasks,
        }
    }
}
