//! Handing out an epic's ready tasks, until none is left that an agent can do.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::Scope;
use std::time::{Duration, Instant};

use cleo_core::calling::{Call, Cleo};
use cleo_core::prelude::*;
use cleo_core::tasks::finish::{COMPLETE, Complete};
use cleo_model::run::{HEARTBEAT_EVERY, Outcome, Try};

use super::healing::{self, Pulse, TIMEOUT, Within};
use super::place::Lock;
use super::runner::{Happening, Shared, Watcher};
use super::standing::{self, Obstacle};
use super::worker::{Message, Worker};
use super::{approved, tries};
use crate::orchestrate::balance::{self, Assignment};

/// How soon a runner notices what others did: a supersession, or a task that they freed.
const TICK: Duration = Duration::from_millis(250);

pub struct Working {
    pub task: TaskId,
    pub title: String,
    pub agent: String,
    /// Why this agent.
    pub reason: String,
    pub since: Instant,
    /// Once the task is claimed.
    pub open: Option<Try>,
    stop: Arc<OnceLock<String>>,
    _lock: Lock,
}

/// What is left, or none if the run was interrupted; and how many tries this runner made.
pub(super) fn until_the_end(
    cleo: &Cleo,
    shared: &Shared,
    watcher: Watcher,
) -> Result<(Option<Vec<Obstacle>>, usize)> {
    let mut runner = Runner {
        cleo,
        shared,
        watcher,
        working: BTreeMap::new(),
        refused: Vec::new(),
        tried_epics: HashSet::new(),
        last_beat: Instant::now(),
        tries: 0,
        failure: None,
    };
    let obstacles = std::thread::scope(|scope| runner.go_on(scope));
    runner.failure.map_or(Ok((obstacles, runner.tries)), Err)
}

struct Runner<'a> {
    cleo: &'a Cleo,
    shared: &'a Shared<'a>,
    watcher: Watcher<'a>,
    working: BTreeMap<TaskId, Working>,
    /// Tasks that were ready and could not be claimed.
    refused: Vec<(TaskId, Error)>,
    tried_epics: HashSet<TaskId>,
    last_beat: Instant,
    tries: usize,
    failure: Option<Error>,
}

impl<'a> Runner<'a> {
    /// None if it was interrupted, or failed.
    fn go_on<'scope>(&mut self, scope: &'scope Scope<'scope, 'a>) -> Option<Vec<Obstacle>> {
        let (messages, inbox) = mpsc::channel();
        loop {
            if self.shared.interrupted.load(Ordering::Relaxed) {
                if self.working.is_empty() {
                    return None;
                }
            } else {
                match self.tick(scope, &messages) {
                    Ok(Some(obstacles)) => return Some(obstacles),
                    Ok(None) => {}
                    Err(error) => self.fail(error),
                }
            }
            (self.watcher)(Happening::Working(
                self.working
                    .values()
                    .filter(|one| one.open.is_some())
                    .collect(),
            ));
            inbox
                .recv_timeout(TICK)
                .into_iter()
                .chain(inbox.try_iter())
                .for_each(|message| self.hear(message));
        }
    }

    /// The other agents are stopped as by Ctrl-C, which also ends the git that was running.
    fn fail(&mut self, error: Error) {
        if !self.shared.interrupted.swap(true, Ordering::Relaxed) {
            self.failure = Some(error);
        }
    }

    fn hear(&mut self, message: Message) {
        match message {
            Message::Began(open) => {
                self.tries += 1;
                if let Some(working) = self.working.get_mut(&open.task_id) {
                    (working.since, working.open) = (Instant::now(), Some(open));
                    (self.watcher)(Happening::Began(working));
                }
            }
            Message::Ended(ended, next) => (self.watcher)(Happening::Ended {
                ended: &ended,
                next: next.as_ref(),
            }),
            Message::Left(task, outcome) => {
                self.working.remove(&task);
                match outcome {
                    Ok(refusal) => self.refused.extend(refusal.map(|refusal| (task, refusal))),
                    Err(error) => self.fail(error.within(task)),
                }
            }
        }
    }

    /// Gives what is left when nothing more can be done.
    fn tick<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, 'a>,
        messages: &Sender<Message>,
    ) -> Result<Option<Vec<Obstacle>>> {
        self.watch_own_tries()?;
        self.free_dead_tries()?;
        let has_finished_epic = self.finish_epics()?;
        self.hand_out(scope, messages)?;
        if has_finished_epic || !self.working.is_empty() {
            return Ok(None);
        }

        let (epic, outages) = (self.shared.settings.epic, self.shared.outages());
        let agents = outages.remaining(&self.shared.agents);
        self.cleo.read(|cx| {
            match healing::health(
                cx,
                Within {
                    epic_id: Some(epic),
                },
            )?
            .total
            {
                0 if tries::run_elsewhere(cx, &standing::open_below(cx.db, epic)?)? => Ok(None),
                0 if standing::finished_epics(cx.db, epic)?
                    .iter()
                    .all(|id| self.tried_epics.contains(id)) =>
                {
                    standing::obstacles(cx.db, epic, &agents, outages.cause(), &self.refused)
                }
                _ => Ok(None),
            }
        })
    }

    fn watch_own_tries(&mut self) -> Result<()> {
        let open = || {
            self.working
                .values()
                .filter_map(|one| Some((one.open.as_ref()?.uid, &one.stop)))
        };
        self.cleo.read(|cx| {
            open().try_for_each(|(uid, stop)| {
                standing::reason_to_stop(cx.db, uid)?.map(|reason| stop.set(reason));
                Ok(())
            })
        })?;
        if self.last_beat.elapsed() >= HEARTBEAT_EVERY.duration() {
            self.cleo
                .mutate(Call::default(), &|cx| {
                    open().try_for_each(|(uid, _)| tries::beat(cx, uid))
                })
                .outcome?;
            self.last_beat = Instant::now();
        }
        Ok(())
    }

    /// A runner of this clone is known to be dead at once, by its lock; any other by its silence.
    fn free_dead_tries(&self) -> Result<()> {
        let within = Within {
            epic_id: Some(self.shared.settings.epic),
        };
        let mut pulses = self
            .cleo
            .read(|cx| healing::health(cx, within.clone()))?
            .items;
        pulses.retain(|pulse| !self.working.contains_key(&pulse.running.task_id));

        for Pulse { running, .. } in pulses
            .iter()
            .filter(|pulse| pulse.running.clone == self.shared.place.clone)
        {
            if let Some(_lock) = self.shared.place.lock_task(running.task_id)? {
                let end = |cx: &Mutation| {
                    tries::end(
                        cx,
                        running.uid,
                        Outcome::Interrupted,
                        Some("its runner died".into()),
                    )
                };
                self.cleo.mutate(Call::default(), &end).outcome?;
            }
        }
        if pulses.iter().any(|pulse| !pulse.alive) {
            self.cleo.run(&TIMEOUT, within, Call::default()).outcome?;
        }
        Ok(())
    }

    fn finish_epics(&mut self) -> Result<bool> {
        let mut finished = self
            .cleo
            .read(|cx| standing::finished_epics(cx.db, self.shared.settings.epic))?;
        finished.retain(|epic| self.tried_epics.insert(*epic));
        for &task_id in &finished {
            if let Err(shut) = self.finish_epic(task_id)? {
                self.refused.push((task_id, shut));
            }
        }
        Ok(!finished.is_empty())
    }

    /// Its checks are about the merged work, which the caller's worktree does not have.
    fn finish_epic(&self, task_id: TaskId) -> Result<Result<()>> {
        let Shared {
            place, branches, ..
        } = self.shared;
        let complete = |cleo: &Cleo| {
            let params = Complete {
                task_id,
                note: None,
            };
            cleo.run(&COMPLETE, params, Call::default())
                .outcome
                .map(drop)
        };
        if self.cleo.read(|cx| cx.db.task(task_id))?.checks.is_empty() {
            return Ok(complete(self.cleo));
        }
        approved::merge(self.shared)?;
        branches.at_tip(place, |tip| {
            let root = branches.check_out(place, tip)?;
            Ok(complete(&Cleo::new(root, self.shared.caller.clone())))
        })
    }

    fn hand_out<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, 'a>,
        messages: &Sender<Message>,
    ) -> Result<()> {
        let Shared {
            settings,
            agents,
            place,
            ..
        } = self.shared;
        let (available, hit) = {
            let outages = self.shared.outages();
            (outages.available(agents), outages.tasks_hit())
        };
        let mut passed_over: Vec<_> = self.refused.iter().map(|(task, _)| *task).collect();
        while let Some(slots) = (settings.jobs as usize)
            .checked_sub(self.working.len())
            .filter(|slots| *slots > 0)
        {
            let own = self.working.values();
            let pending: Vec<_> = own.map(|one| (one.task, one.agent.clone())).collect();
            let assigned = self.cleo.read(|cx| {
                let with_task = |one: Assignment| {
                    Ok((cx.db.task(one.task_id)?, cx.db.tries_of(one.task_id)?, one))
                };
                let assign = |passed_over: &[TaskId]| {
                    balance::assign(cx, settings.epic, &available, slots, &pending, passed_over)
                };
                let mut assigned = assign(&[&passed_over[..], &hit[..]].concat())?;
                if assigned.is_empty() && !hit.is_empty() {
                    assigned = assign(&passed_over)?;
                }
                assigned
                    .into_iter()
                    .map(with_task)
                    .collect::<Result<Vec<_>>>()
            })?;
            if assigned.is_empty() {
                break;
            }

            for (
                task,
                earlier,
                Assignment {
                    task_id,
                    agent,
                    reason,
                },
            ) in assigned
            {
                let chosen = agents.iter().find(|known| known.name == agent).cloned();
                let Some((lock, chosen)) = place.lock_task(task_id)?.zip(chosen) else {
                    passed_over.push(task_id);
                    continue;
                };
                let (title, stop) = (task.title.clone(), Arc::default());
                let worker = Worker {
                    shared: self.shared,
                    task,
                    earlier,
                    agent: chosen,
                    stop: Arc::clone(&stop),
                    messages: messages.clone(),
                };
                scope.spawn(move || {
                    worker
                        .messages
                        .send(Message::Left(task_id, worker.run()))
                        .is_ok()
                });
                let working = Working {
                    task: task_id,
                    title,
                    agent,
                    reason,
                    since: Instant::now(),
                    open: None,
                    stop,
                    _lock: lock,
                };
                self.working.insert(task_id, working);
            }
        }
        Ok(())
    }
}
