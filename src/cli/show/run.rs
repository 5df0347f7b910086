//! A run, while it goes and when it has ended.

use std::io::Write;

use cleo_core::calling::Page;
use cleo_model::Span;
use cleo_model::prose::{clipped, counted, joined};
use cleo_model::run::{Agent, Outcome, Try};
use cleo_run::healing::{NextStep, Pulse, Step};
use cleo_run::start::Opened;
use cleo_run::{Happening, Preview, Ran, Working};
use indicatif::{ProgressBar, ProgressStyle};

use super::{ago, page};
use crate::cli::lines::Lines;

/// A line for each thing that happens and, on a terminal, who does what below them.
pub struct Live {
    table: ProgressBar,
    is_quiet: bool,
}

impl Live {
    pub fn new(is_quiet: bool) -> Self {
        let style = ProgressStyle::with_template("{msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let table = if is_quiet {
            ProgressBar::hidden()
        } else {
            ProgressBar::no_length()
        };
        Self {
            table: table.with_style(style),
            is_quiet,
        }
    }

    pub fn tell(&self, happening: Happening) {
        let lines = match happening {
            Happening::Working(working) => {
                return self
                    .table
                    .set_message(under_way(&working).text().to_owned());
            }
            _ if self.is_quiet => return,
            Happening::Opened {
                run,
                remote,
                agents,
                checks,
            } => opening(run, remote, agents, checks),
            Happening::FailsAlready(failure) => Lines::one(format!(
                "  Before any work, {}. It holds back no merge until it has passed.",
                clipped(failure, 300)
            )),
            Happening::Began(Working {
                task,
                title,
                agent,
                open,
                ..
            }) => {
                let again = open
                    .as_ref()
                    .filter(|open| open.ordinal > 1)
                    .map(|open| format!(" (try {})", open.ordinal));
                Lines::one(format!(
                    "  {task} started by {agent}{}: {}",
                    again.unwrap_or_default(),
                    clipped(title, 80)
                ))
            }
            Happening::Ended { ended, next } => Lines::one(ending(ended, next)),
        };
        let _ = self
            .table
            .suspend(|| std::io::stderr().write_all(lines.text().as_bytes()));
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.table.finish_and_clear();
    }
}

/// With each agent's command, since anybody who writes to the store can register one.
fn opening(run: &Opened, remote: Option<&str>, agents: &[Agent], checks: &[String]) -> Lines {
    let through = remote
        .map(|remote| format!(", through the remote {remote}"))
        .unwrap_or_default();
    let tasks = counted(run.open, "open task");
    let mut lines = Lines::one(format!(
        "Running {} \"{}\": {tasks} into {}{through}",
        run.epic_id, run.title, run.branch
    ));
    lines.table(
        "  ",
        agents
            .iter()
            .map(|agent| [format!("{}:", agent.name), clipped(&agent.command, 200)]),
    );
    lines.add(match checks {
        [] => "  No check is run on the merges; --check COMMAND gives one.".to_owned(),
        names => format!("  Checks of every merge: {}", joined(names)),
    });
    lines
}

fn under_way(working: &[&Working]) -> Lines {
    let row = |one: &&Working| {
        let time = Span::of_seconds(one.since.elapsed().as_secs() as i64).roughly();
        [
            format!("● {}", one.task),
            one.agent.clone(),
            time,
            clipped(&one.title, 48),
        ]
    };
    let mut lines = Lines::new();
    lines.table("  ", working.iter().map(row));
    lines
}

fn took(one: &Try) -> String {
    one.ended_at
        .map(|end| end.since(one.started_at).roughly())
        .unwrap_or_default()
}

fn ending(ended: &Try, next: Option<&NextStep>) -> String {
    let what = match (ended.outcome, &ended.reason) {
        (_, None) => format!("merged after {}", took(ended)),
        (Some(Outcome::Finished), Some(how)) => format!("verified after {}; {how}", took(ended)),
        (_, Some(reason)) => format!("sent back: {}", clipped(reason, 200)),
    };
    let then = next.map(|next| match (next.step, next.wait_seconds) {
        (Step::Person, _) => "; it waits in `cleo inbox`".to_owned(),
        (Step::AnotherAgent, _) => format!("; it goes to {}", next.agents.join(" or ")),
        (Step::Retry, 0) => "; trying again".to_owned(),
        (Step::Retry, seconds) => format!("; trying again in {seconds} s"),
    });
    format!("  {} {what}{}", ended.task_id, then.unwrap_or_default())
}

pub fn ran(ran: &Ran) -> Lines {
    let (done, total) = (ran.progress.done, ran.progress.total);
    let mut lines = Lines::one(match () {
        () if ran.interrupted => {
            format!("Interrupted with {done} of {total} tasks done. No work is lost.")
        }
        () => format!(
            "{done} of {total} tasks of {} are done, and their work is on {}.",
            ran.epic_id, ran.branch
        ),
    });
    for obstacle in &ran.obstacles {
        lines.add(format!(
            "  {} {}",
            joined(&obstacle.tasks),
            clipped(&obstacle.why, 2000)
        ));
        lines.add(format!("    {}", obstacle.command));
    }
    lines.field_if("logs", (ran.tries > 0).then(|| ran.logs.display()));
    match () {
        () if ran.is_complete() => lines.next(format!(
            "read it, then `git merge {}` and `cleo done {}`",
            ran.branch, ran.epic_id
        )),
        () if ran.obstacles.iter().any(|obstacle| obstacle.needs_person) => {}
        () => lines.next("the same `cleo run` goes on from here"),
    }
    lines
}

pub fn preview(preview: &Preview) -> Lines {
    let mut lines = super::orchestrate::plan(&preview.plan);
    lines.blank();
    lines.add(if preview.first.is_empty() {
        "Nothing can start now."
    } else {
        "It would begin with:"
    });
    lines.table(
        "  ",
        preview.first.iter().map(|one| {
            [
                one.task_id.to_string(),
                one.agent.clone(),
                one.reason.clone(),
            ]
        }),
    );
    lines
}

pub fn running(pulses: &Page<Pulse>) -> Lines {
    page(pulses, "No agent is running.", |pulse| {
        let Pulse {
            running,
            title,
            alive,
            ..
        } = pulse;
        let pulse = if *alive { "heard" } else { "dead, last heard" };
        [
            running.task_id.to_string(),
            running.agent.clone(),
            format!("try {}, begun {}", running.ordinal, ago(running.started_at)),
            format!("{pulse} {}", ago(running.heartbeat_at)),
            clipped(title, 60),
        ]
    })
}

pub fn tries(tries: &Page<Try>) -> Lines {
    let mut lines = Lines::new();
    for one in &tries.items {
        let outcome = one.outcome.map_or("running".into(), |outcome| {
            format!("{outcome} after {}", took(one))
        });
        lines.add(format!(
            "Try {} by {}, {}: {outcome}",
            one.ordinal,
            one.agent,
            ago(one.started_at)
        ));
        lines.field_if("why", one.reason.as_ref());
        lines.field("branch", &one.branch);
        lines.field("log", &one.log);
    }
    lines.add_if(
        tries
            .items
            .is_empty()
            .then_some("No agent has been run on it."),
    );
    lines
}
