//! `cleo run`: what it is given, what it tells, and what comes of it.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cleo_core::calling::{Call, Cleo};
use cleo_core::prelude::*;
use cleo_core::project::{Caller, Layout};
use cleo_core::tasks::hierarchy::{self, Progress};
use cleo_model::Span;
use cleo_model::run::{Agent, Try};

use super::approved::{self, Settled};
use super::branches::Branches;
use super::crew::{self, Wanted};
use super::dispatch::{self, Working};
use super::healing::NextStep;
use super::merge_checks::MergeChecks;
use super::outage::Outages;
use super::place::Place;
use super::standing::{self, Obstacle};
use super::start::{Opened, START, Start};
use crate::orchestrate::balance::{self, Assignment};
use crate::orchestrate::plan::{ANALYZE, Analysis, OfEpic};

const MOST_JOBS: u32 = 64;

pub struct Settings {
    pub epic: TaskId,
    pub jobs: u32,
    pub agents: Wanted,
    /// Shell lines that are run on every merge.
    pub checks: Vec<String>,
    /// For each try.
    pub timeout: Span,
    /// For each prompt, in tokens.
    pub budget: Option<u32>,
    pub remote: Option<String>,
    /// Else a store on a server, or a shared log, goes with the remote `origin`.
    pub no_remote: bool,
}

pub enum Happening<'a> {
    Opened {
        run: &'a Opened,
        remote: Option<&'a str>,
        agents: &'a [Agent],
        /// The names of those that are run on every merge.
        checks: &'a [String],
    },
    /// How a check fails before any task of this run is merged. Until it passes, it holds back no merge.
    FailsAlready(&'a str),
    Began(&'a Working),
    Ended {
        ended: &'a Try,
        next: Option<&'a NextStep>,
    },
    /// All that this runner has under way, a few times a second.
    Working(Vec<&'a Working>),
}

pub type Watcher<'a> = &'a dyn Fn(Happening);

results! {
    pub struct Ran {
        pub epic_id: TaskId,
        pub branch: String,
        #[serde(flatten)]
        pub progress: Progress,
        /// Of this runner.
        pub tries: usize,
        pub interrupted: bool,
        pub obstacles: Vec<Obstacle>,
        pub logs: std::path::PathBuf,
        /// The tasks whose work no check judges.
        pub unchecked: Vec<TaskId>,
    }

    pub struct Preview {
        pub plan: Analysis,
        /// What would start at once.
        pub first: Vec<Assignment>,
    }
}

impl Ran {
    pub fn is_complete(&self) -> bool {
        self.obstacles.is_empty() && self.progress.done == self.progress.total
    }
}

pub(super) struct Shared<'a> {
    pub settings: &'a Settings,
    pub caller: Caller,
    pub agents: Vec<Agent>,
    pub place: Place,
    pub branches: Branches,
    pub interrupted: &'a AtomicBool,
    pub checks: MergeChecks,
    pub settled: Settled,
    outages: Mutex<Outages>,
}

impl Shared<'_> {
    pub fn outages(&self) -> MutexGuard<'_, Outages> {
        self.outages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Refuses what would fail later, and changes nothing. Gives the remote too.
fn get_ready<'a>(
    cleo: &Cleo,
    settings: &'a Settings,
    interrupted: &'a AtomicBool,
) -> Result<(Shared<'a>, Option<String>)> {
    if !(1..=MOST_JOBS).contains(&settings.jobs) {
        return Err(Code::InvalidInput
            .because(format!("--jobs is {}", settings.jobs))
            .fix(format!("give a number from 1 to {MOST_JOBS}")));
    }
    cleo.read(|cx| {
        let (root, epic) = (&cx.project.root, hierarchy::epic(cx.db, settings.epic)?);
        let is_shared =
            (cx.project.store_file().is_none() || cx.db.is_shared()) && !settings.no_remote;
        let by_default = || {
            Some("origin".to_owned()).filter(|name| is_shared && Branches::has_remote(root, name))
        };
        let remote = settings.remote.clone().or_else(by_default);
        let shared = Shared {
            agents: crew::gather(cx, &settings.agents, cleo.start())?,
            place: Place::of(&Layout::around(root)?, epic.id)?,
            branches: Branches::new(root, epic.id, remote.clone())?,
            checks: MergeChecks::new(cx, &epic, &settings.checks)?,
            settled: Settled::default(),
            outages: Mutex::default(),
            caller: cleo.caller.clone(),
            settings,
            interrupted,
        };
        Ok((shared, remote))
    })
}

/// What a run would begin with.
pub fn preview(cleo: &Cleo, settings: &Settings) -> Result<Preview> {
    let interrupted = AtomicBool::new(false);
    let (shared, _) = get_ready(cleo, settings, &interrupted)?;
    let (epic_id, slots) = (settings.epic, settings.jobs as usize);
    Ok(Preview {
        plan: cleo
            .run(&ANALYZE, OfEpic { epic_id }, Call::default())
            .outcome?,
        first: cleo.read(|cx| balance::assign(cx, epic_id, &shared.agents, slots, &[], &[]))?,
    })
}

pub fn run(
    cleo: &Cleo,
    settings: &Settings,
    interrupted: &AtomicBool,
    watcher: Watcher,
) -> Result<Ran> {
    let (shared, remote) = get_ready(cleo, settings, interrupted)?;
    let opened = cleo
        .run(
            &START,
            Start {
                epic_id: settings.epic,
            },
            Call::default(),
        )
        .outcome?;
    shared.branches.prepare(&shared.place)?;
    watcher(Happening::Opened {
        run: &opened,
        remote: remote.as_deref(),
        agents: &shared.agents,
        checks: &shared.checks.names,
    });
    for failure in shared.checks.failing(&shared)? {
        watcher(Happening::FailsAlready(&failure));
    }
    let unchecked = match shared.checks.names[..] {
        [] => cleo.read(|cx| standing::without_checks(cx.db, settings.epic))?,
        _ => Vec::new(),
    };

    let (obstacles, tries) = dispatch::until_the_end(cleo, &shared, watcher)?;
    let obstacles = obstacles.map(|left| conclude(&shared, left)).transpose()?;
    shared.branches.tidy(&shared.place)?;
    Ok(Ran {
        epic_id: opened.epic_id,
        branch: opened.branch,
        progress: cleo.read(|cx| hierarchy::progress(cx.db, settings.epic))?,
        tries,
        interrupted: obstacles.is_none(),
        obstacles: obstacles.unwrap_or_default(),
        logs: shared.place.folder.join("logs"),
        unchecked,
    })
}

/// With no task left, all approved work must be merged, and every check must pass on the whole.
fn conclude(shared: &Shared, left: Vec<Obstacle>) -> Result<Vec<Obstacle>> {
    let mut obstacles = approved::merge(shared)?;
    obstacles.extend(left);
    if obstacles.is_empty() {
        return shared.checks.unmet(shared);
    }
    Ok(obstacles)
}
