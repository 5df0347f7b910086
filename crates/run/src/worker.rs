//! One try, from its worktree to its merge.

use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cleo_core::calling::{Call, Cleo};
use cleo_core::prelude::*;
use cleo_core::system::process::{Fault, Finished, Job};
use cleo_core::tasks::finish::{COMPLETE, Complete};
use cleo_model::run::{Agent, Outcome, Try};
use cleo_model::task::{Task, TaskStatus};

use super::branches::{Candidate, Merge, Worktree, integration_of};
use super::healing::{self, NextStep, RetryOf};
use super::outage::AT_ONCE;
use super::runner::Shared;
use super::{approved, crew, standing, tries};
use crate::orchestrate::presets::{self, GEMINI_POLICY};
use crate::orchestrate::prompt::{SPAWN, Spawn};
use crate::orchestrate::routing;

const GRACE: Duration = Duration::from_secs(3);
/// How much of a failed agent's last output its reason keeps.
const LAST_WORDS: usize = 600;
const CHANGED_NOTHING: &str = "the agent changed nothing";

pub(super) enum Message {
    Began(Try),
    Ended(Try, Option<NextStep>),
    /// The worker is gone. An error of the claim is the task's; any other ends the run.
    Left(TaskId, Result<Option<Error>>),
}

pub(super) struct Worker<'a> {
    pub shared: &'a Shared<'a>,
    pub task: Task,
    pub earlier: Vec<Try>,
    pub agent: Agent,
    /// Set by the runner when the agent must stop.
    pub stop: Arc<OnceLock<String>>,
    pub messages: Sender<Message>,
}

type Verdict = (Outcome, Option<String>);

/// How the agent's output ended, if it printed any.
type LastWords = Option<String>;

impl Worker<'_> {
    /// Gives the refusal, if the task could not be claimed.
    pub fn run(&self) -> Result<Option<Error>> {
        let Shared {
            place, branches, ..
        } = self.shared;
        let began = Instant::now();
        if let Some(stuck) = approved::merge(self.shared)?.into_iter().next() {
            let waits = format!("waits until the work of {} is merged", joined(stuck.tasks));
            return Ok(Some(
                Code::DependencyError.because(waits).fix(stuck.command),
            ));
        }
        let tree = branches.open(place, &self.branch_name(), !self.earlier.is_empty())?;
        let cleo = Cleo::new(
            tree.root.clone(),
            self.shared.caller.as_agent(&self.agent.name),
        );

        let planned = self.planned(&tree);
        let open = match cleo
            .mutate(Call::default(), &|cx| tries::begin(cx, &planned))
            .outcome
        {
            Ok(Some(open)) => open,
            refused => return branches.close(place, &tree, false).map(|()| refused.err()),
        };
        let _ = self.messages.send(Message::Began(open.clone()));

        let start = branches.commit_of(&tree);
        let mut said = None;
        let (verdict, failure) = match self.work(&cleo, &tree, &open, &mut said) {
            Ok(verdict) => (verdict, None),
            Err(error) => (
                (Outcome::Interrupted, Some(error.message.clone())),
                Some(error),
            ),
        };
        let keeps_branch = verdict.0 != Outcome::Finished || self.task.needs_proof();
        let shared = keeps_branch.then(|| branches.share(place, &tree));

        // Locked until the try is stored, so that an outage finds all its tries ended.
        let mut outages = self.shared.outages();
        let did_nothing = || began.elapsed() < AT_ONCE && branches.commit_of(&tree) == start;
        let mut of_outage = Vec::new();
        // Some agents tell of a spent quota, and exit with 0.
        let cause = match &verdict {
            (Outcome::Crashed, cause) => cause.clone(),
            (Outcome::Unfinished, _) => said.map(|words| format!("{CHANGED_NOTHING}{words}")),
            _ => None,
        };
        match (verdict.0, &cause) {
            (_, Some(cause)) if did_nothing() => {
                of_outage = outages.crashed(&open, began, cause);
            }
            (Outcome::Stopped | Outcome::Interrupted, _) => {}
            _ => outages.worked(&open, began),
        }
        self.end(&cleo, &open, verdict, &of_outage)?;
        drop(outages);

        // After a failure of our own, the worktree may hold what is not committed.
        failure.map_or(Ok(()), Err)?;
        shared.transpose()?;
        branches.close(place, &tree, keeps_branch).map(|()| None)
    }

    /// After a conflict or a merge the work begins anew, on a branch beside the one that is kept.
    fn branch_name(&self) -> String {
        let Some(last) = self.earlier.last() else {
            return self.task.id.to_string();
        };
        let is_merged = last.outcome == Some(Outcome::Finished) && !self.task.needs_proof();
        if is_merged || last.outcome == Some(Outcome::Conflict) {
            let branches: HashSet<_> = self.earlier.iter().map(|one| &one.branch).collect();
            return format!("{}-{}", self.task.id, branches.len() + 1);
        }
        last.branch
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    fn file_name(&self, ending: &str) -> String {
        format!(
            "logs/{}-try-{}.{ending}",
            self.task.id,
            self.earlier.len() + 1
        )
    }

    fn planned(&self, tree: &Worktree) -> Try {
        let place = &self.shared.place;
        Try {
            uid: Uid::now_v7(),
            task_id: self.task.id,
            ordinal: self.earlier.len() as u32 + 1,
            agent: self.agent.name.clone(),
            clone: place.clone.clone(),
            branch: tree.branch.clone(),
            log: place
                .folder
                .join(self.file_name("log"))
                .display()
                .to_string(),
            started_at: self.task.updated_at,
            heartbeat_at: self.task.updated_at,
            handed_in: false,
            stop_reason: None,
            ended_at: None,
            outcome: None,
            reason: None,
            escalated: false,
        }
    }

    fn is_interrupted(&self) -> bool {
        self.shared.interrupted.load(Ordering::Relaxed)
    }

    fn work(
        &self,
        cleo: &Cleo,
        tree: &Worktree,
        open: &Try,
        said: &mut LastWords,
    ) -> Result<Verdict> {
        let finished = (!open.handed_in)
            .then(|| self.run_agent(cleo, tree))
            .transpose()?;
        let message = format!("{}: {}", self.task.id, clipped(&self.task.title, 200));
        self.shared.branches.commit(tree, &message)?;

        if let Some(stopped) = self.stopped(cleo, open)? {
            return Ok(stopped);
        }
        let (handed_in, task) = cleo.read(|cx| {
            Ok((
                cx.db.try_by_uid(open.uid)?.handed_in,
                cx.db.task(self.task.id)?,
            ))
        })?;
        let says_done = handed_in || task.status == TaskStatus::ApprovalPending;
        let finished = finished.filter(|_| !says_done);
        *said = finished.as_ref().and_then(last_words);
        if let Some(failed) = finished.and_then(failure_of) {
            return Ok(failed);
        }
        if !says_done && task.checks.is_empty() && !self.shared.branches.has_work(tree) {
            let reason = format!(
                "{CHANGED_NOTHING}, and did not run `cleo done {}`{}",
                task.id,
                said.as_deref().unwrap_or_default()
            );
            return Ok((Outcome::Unfinished, Some(reason)));
        }
        self.land(cleo, tree, open, &task, &message)
    }

    fn run_agent(&self, cleo: &Cleo, tree: &Worktree) -> Result<Finished> {
        let (place, task_id) = (&self.shared.place, self.task.id);
        let spawned = cleo.run(
            &SPAWN,
            Spawn {
                task_id,
                budget: self.shared.settings.budget,
                protocol: None,
            },
            Call::default(),
        );
        let write = |ending: &str, text: &str| {
            let name = self.file_name(ending);
            let (file, written) = (
                place.folder.join(&name),
                place.create(&name)?.write_all(text.as_bytes()),
            );
            written.map_err(|cause| Error::file("write", &file, cause))?;
            Ok::<_, Error>(file)
        };
        let input = write("prompt.md", &spawned.outcome?.prompt)?;

        let mut job = Job {
            env: vec![
                ("CLEO_TASK", task_id.to_string().into()),
                ("CLEO_AGENT", self.agent.name.clone().into()),
                ("CLEO_TRY", (self.earlier.len() + 1).to_string().into()),
                ("CLEO_SESSION", "".into()),
                (
                    "CLEO_BASE",
                    integration_of(self.shared.settings.epic).into(),
                ),
                ("PATH", crew::search_path()),
            ],
            input: &input,
            log: Some(place.create(&self.file_name("log"))?),
            grace: GRACE,
            should_stop: &|| self.is_interrupted() || self.stop.get().is_some(),
            ..Job::new(
                &self.agent.command,
                &tree.root,
                self.shared.settings.timeout,
            )
        };
        if self.agent.command.contains(GEMINI_POLICY) {
            let policy = write("policy.toml", &presets::gemini_policy())?;
            job.env.push((GEMINI_POLICY, policy.into()));
        }
        Ok(job.run())
    }

    fn stopped(&self, cleo: &Cleo, open: &Try) -> Result<Option<Verdict>> {
        let (reason, status) = cleo.read(|cx| {
            Ok((
                standing::reason_to_stop(cx.db, open.uid)?,
                cx.db.task(self.task.id)?.status,
            ))
        })?;
        Ok(match reason {
            // Else an agent that always gives up would be started for ever.
            Some(_) if status == TaskStatus::Ready => {
                Some((Outcome::Unfinished, Some("its claim was given back".into())))
            }
            // A person may approve governed work before its try has ended.
            Some(_) if status == TaskStatus::Done && self.task.needs_proof() => {
                Some((Outcome::Finished, Some("it is approved".into())))
            }
            Some(reason) => Some((Outcome::Stopped, Some(reason))),
            None if self.is_interrupted() => {
                Some((Outcome::Interrupted, Some("the run was interrupted".into())))
            }
            None => self
                .stop
                .get()
                .map(|reason| (Outcome::Stopped, Some(reason.clone()))),
        })
    }

    /// The gates, then the merge.
    fn land(
        &self,
        cleo: &Cleo,
        tree: &Worktree,
        open: &Try,
        task: &Task,
        message: &str,
    ) -> Result<Verdict> {
        let Shared {
            place, branches, ..
        } = self.shared;
        let conflict = |files: Vec<String>| {
            let reason = format!(
                "its changes to {} conflict with work that was merged meanwhile; they are kept on the branch {}",
                joined(files),
                tree.branch
            );
            Ok((Outcome::Conflict, Some(reason)))
        };
        // A governed task's evidence and boundaries are about its own change alone.
        if !task.checks.is_empty()
            && !task.needs_proof()
            && let Merge::Conflict { files } = branches.update(place, tree)?
        {
            return conflict(files);
        }

        let gates = cleo.run(
            &COMPLETE,
            Complete {
                task_id: task.id,
                note: None,
            },
            Call::default(),
        );
        if let Some(stopped) = self.stopped(cleo, open)? {
            return Ok(stopped);
        }
        if let Err(shut) = gates.outcome {
            return Ok((Outcome::Unfinished, Some(shut.message)));
        }
        if task.needs_proof() {
            // The evidence covers what the checks wrote, so the branch must hold that too.
            branches.commit(tree, message)?;
        }

        let mut objection = None;
        let mut is_wanted = |merge: &Candidate| {
            if let Some(failure) = self.shared.checks.broken_by(self.shared, merge)? {
                let reason = format!("with its work merged, {failure}\nThat check passed before.");
                objection = Some((Outcome::Unfinished, Some(reason)));
            }
            objection = self.stopped(cleo, open)?.or(objection.take());
            Ok(objection.is_none() && !task.needs_proof())
        };
        let subject = format!("Merge {message}");
        let merged = branches.merge(place, &tree.reference(), &subject, &mut is_wanted)?;
        match (merged, objection) {
            (Merge::Clean, _) => Ok((Outcome::Finished, None)),
            (Merge::Conflict { files }, _) => conflict(files),
            (Merge::Withheld, None) => {
                let reason = format!("it stays on {} until a person approves it", tree.branch);
                Ok((Outcome::Finished, Some(reason)))
            }
            (Merge::Withheld, Some(objection)) => {
                // So that the next try can see the failure too.
                if !task.needs_proof() {
                    branches.commit(tree, message)?;
                    branches.update(place, tree)?;
                }
                Ok(objection)
            }
        }
    }

    fn end(
        &self,
        cleo: &Cleo,
        open: &Try,
        (outcome, reason): Verdict,
        of_outage: &[Uid],
    ) -> Result<()> {
        let outcome = if of_outage.is_empty() {
            outcome
        } else {
            Outcome::Outage
        };
        let ending = |outcome, reason: &Option<String>| {
            let reply = cleo.mutate(Call::default(), &|cx| {
                let ended = tries::end(cx, open.uid, outcome, reason.clone())?;
                for uid in of_outage {
                    tries::blame_outage(cx, *uid)?;
                }
                let task = cx.db.task(ended.task_id)?;
                if task.status != TaskStatus::Ready
                    || !(outcome.is_failure() || outcome == Outcome::Conflict)
                {
                    return Ok((ended, None));
                }
                let mut agents = Vec::new();
                for agent in &self.shared.agents {
                    agents.extend(
                        routing::is_capable(cx.db, agent, &task)?.then(|| agent.name.clone()),
                    );
                }
                Ok((
                    ended,
                    Some(healing::retry(
                        cx,
                        RetryOf {
                            task_id: task.id,
                            agents: Some(agents),
                        },
                    )?),
                ))
            });
            reply.outcome
        };
        let (ended, next) = match ending(outcome, &reason) {
            // A gate has shut between the merge and now.
            Err(shut) if outcome == Outcome::Finished => {
                ending(Outcome::Stopped, &Some(shut.message))?
            }
            other => other?,
        };
        let _ = self.messages.send(Message::Ended(ended, next));
        Ok(())
    }
}

fn failure_of(finished: Finished) -> Option<Verdict> {
    let (outcome, how) = match (&finished.fault, finished.exit_code) {
        (None, Some(0)) => return None,
        (Some(fault @ Fault::TimedOut(_)), _) => (Outcome::TimedOut, fault.to_string()),
        (Some(fault @ Fault::Flooded), _) => (Outcome::Flooded, fault.to_string()),
        (Some(fault), _) => (Outcome::Crashed, fault.to_string()),
        (None, Some(code)) => (Outcome::Crashed, format!("exited with {code}")),
        (None, None) => (Outcome::Crashed, "was ended by a signal".into()),
    };
    let words = last_words(&finished).unwrap_or_default();
    Some((outcome, Some(format!("the agent {how}{words}"))))
}

fn last_words(finished: &Finished) -> LastWords {
    let output = finished.output.replace('\0', "");
    let end = output[output.floor_char_boundary(output.len().saturating_sub(LAST_WORDS))..].trim();
    (!end.is_empty()).then(|| format!("{}\n{end}", cleo_model::report::AGENT_OUTPUT))
}
