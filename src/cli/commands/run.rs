//! `cleo run`, and the commands that look at a run or stop one of its agents.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{Args, Subcommand};
use cleo_core::calling::{Handoff, Reply};
use cleo_model::prose::{clipped, joined};
use cleo_model::{Code, Result, Span, TaskId};
use cleo_run::healing::{self, Kill, TriesOf, Within};
use cleo_run::{Ran, Settings, Wanted};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::show;

/// As a shell reports Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Have agents do an epic's tasks, each in a worktree of its own
    #[command(
        after_help = "Examples:\n  cleo run T001 --jobs 3 --agent claude\n  cleo run T001 --agent-command ./my-agent --dry-run"
    )]
    Run(Run),
    /// The agents that cleo has started, with their heartbeats
    #[command(after_help = "Example: cleo running")]
    Running {
        /// Only below this epic
        epic: Option<TaskId>,
    },
    /// A task's tries, with their outcomes and logs
    #[command(after_help = "Example: cleo tries T005")]
    Tries { task: TaskId },
    /// End a task's agent, keep its branch and block the task
    #[command(after_help = "Example: cleo kill T005 --reason \"It is going in circles\"")]
    Kill {
        task: TaskId,
        /// Why
        #[arg(long)]
        reason: Option<String>,
    },
}

#[derive(Args)]
pub struct Run {
    epic: TaskId,
    /// How many agents work at once
    #[arg(long, short, default_value_t = 2)]
    jobs: u32,
    /// A shell line; it gets the prompt on its standard input, and CLEO_TASK
    #[arg(long, value_name = "COMMAND")]
    agent_command: Option<String>,
    /// A registered agent, or claude, codex, gemini or copilot; all registered ones unless given
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    agent: Vec<String>,
    /// A shell line that must pass on the merged work; it is run on every merge
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// How long one try may take
    #[arg(long, default_value = "30m")]
    timeout: Span,
    /// The most tokens in a prompt
    #[arg(long, value_name = "TOKENS")]
    budget: Option<u32>,
    /// Exchange branches through this git remote; origin, where the store is on a server
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// Push nothing
    #[arg(long, conflicts_with = "remote")]
    no_remote: bool,
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Run(run) => run.run(app),
            Self::Running { epic } => app.perform(
                &healing::HEALTH,
                Within { epic_id: epic },
                show::run::running,
            ),
            Self::Tries { task } => {
                app.perform(&healing::TRIES, TriesOf { task_id: task }, show::run::tries)
            }
            Self::Kill { task, reason } => app.perform(
                &healing::KILL,
                Kill {
                    task_id: task,
                    reason,
                },
                |open| {
                    Lines::one(format!(
                        "Asked the runner to end {} on {task}; {} is kept.",
                        open.agent, open.branch
                    ))
                },
            ),
        }
    }
}

impl Run {
    fn run(self, app: &App) -> Result<Exit> {
        let Self {
            epic,
            jobs,
            agent_command,
            agent,
            check,
            timeout,
            budget,
            remote,
            no_remote,
        } = self;
        let agents = Wanted {
            command: agent_command,
            names: agent,
        };
        let settings = Settings {
            epic,
            jobs,
            agents,
            checks: check,
            timeout,
            budget,
            remote,
            no_remote,
        };
        if app.globals.dry_run {
            let reply = Reply {
                dry_run: true,
                ..cleo_run::preview(&app.cleo, &settings).into()
            };
            return Ok(app.report(reply, show::run::preview));
        }

        let live = show::run::Live::new(app.globals.quiet);
        let ran = cleo_run::run(&app.cleo, &settings, &*interruption()?, &|happening| {
            live.tell(happening)
        });
        drop(live);
        Ok(report(app, ran?))
    }
}

/// Set by the first signal. A second ends cleo at once, and with it every agent.
fn interruption() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, INTERRUPTED.into(), Arc::clone(&interrupted))
            .and_then(|_| flag::register(signal, Arc::clone(&interrupted)))
            .map_err(|cause| {
                Code::GeneralError.because(format!("cannot watch for Ctrl-C: {cause}"))
            })?;
    }
    Ok(interrupted)
}

fn report(app: &App, ran: Ran) -> Exit {
    let for_a_person = ran.obstacles.first().filter(|first| first.needs_person);
    let handoff = for_a_person.map(|first| Handoff {
        message: format!("{} {}", first.tasks[0], first.why),
        command: first.command.clone(),
    });
    let own_exit = match () {
        () if ran.interrupted => Some(INTERRUPTED),
        () if handoff.is_none() && !ran.is_complete() => Some(Code::DependencyError.exit_code()),
        () => None,
    };
    let warning = (!ran.unchecked.is_empty()).then(|| {
        format!(
            "nothing checks the work of {}; give the epic a check, or run with --check COMMAND",
            clipped(&joined(&ran.unchecked), 200)
        )
    });
    let exit = app.report(
        Reply {
            handoff,
            warnings: Vec::from_iter(warning),
            ..Ok(ran).into()
        },
        show::run::ran,
    );
    own_exit.map_or(exit, Exit)
}
