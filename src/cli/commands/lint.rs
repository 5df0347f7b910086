//! Commands that check the record, and score how agents keep to it.

use std::path::PathBuf;

use clap::Subcommand;
use cleo_core::calling::Nothing;
use cleo_core::calling::Operation;
use cleo_lint::{protocol, repair, report, schema, scoring, summary, test_run};
use cleo_model::lint::{Rule, Subject};
use cleo_model::metrics::Period;
use cleo_model::prose::counted;
use cleo_model::{Code, Error, Result, Span, TaskId};
use serde::Serialize;

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::show::lint as show;

/// How many findings of each rule, and rows of each table, an overview has.
const FINDINGS_SHOWN: u32 = 5;
const ROWS_SHOWN: u32 = 10;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check the records against the rules, and say each fix; exits 6 on an error
    #[command(
        after_help = "Examples: cleo lint\n          cleo lint --rule dangling-link\n          cleo lint --fix --dry-run\n          cleo lint --file tasks.jsonl --schema task"
    )]
    Lint {
        /// Only this task, decision, specification or manifest entry
        id: Option<Subject>,
        /// Only this rule's findings, page by page
        #[arg(long)]
        rule: Option<Rule>,
        /// Make the mechanical repairs; --dry-run shows them first
        #[arg(long, conflicts_with = "rule")]
        fix: bool,
        /// List the rules, and which of them a program can judge
        #[arg(long, conflicts_with_all = ["id", "rule", "fix", "file"])]
        rules: bool,
        /// Check a file instead: a decision's draft, or with --schema JSON or JSONL
        #[arg(long, conflicts_with_all = ["id", "rule", "fix"])]
        file: Option<PathBuf>,
        /// task, decision, pattern, learning, or an operation's name
        #[arg(long, requires = "file")]
        schema: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// How well outputs kept to their protocols, by agent, epic and period
    #[command(
        after_help = "Examples: cleo compliance --since 30d --period week\n          cleo compliance --score T002"
    )]
    Compliance {
        /// An agent's name, or for migrated history its type
        #[arg(long)]
        agent: Option<String>,
        /// Only this epic, and those under it
        #[arg(long)]
        epic: Option<TaskId>,
        /// A date, or how long ago, like 30d
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
        /// A date, or how long ago
        #[arg(long, value_name = "WHEN")]
        before: Option<String>,
        /// day, week or month
        #[arg(long)]
        period: Option<Period>,
        /// Score one task, decision or document instead
        #[arg(long, value_name = "ID", conflicts_with_all = ["agent", "epic", "since", "before", "period"])]
        score: Option<Subject>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Run the project's tests, and keep the result on record; exits 6 if they fail
    #[command(after_help = "Example: cleo test 'cargo test --workspace' --task T002")]
    Test {
        /// A shell line; else the policy's checks, or the usual command for the kind of project
        command: Option<String>,
        /// The task whose history gets the result; it passes none of its checks
        #[arg(long)]
        task: Option<TaskId>,
        /// Ten minutes unless given
        #[arg(long)]
        timeout: Option<Span>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let is_text = !app.globals.wants_json();
        match self {
            Self::Lint { rules: true, .. } => app.perform(&report::RULES, Nothing {}, show::rules),
            Self::Lint { fix: true, id, .. } => app.perform(
                &repair::FIX,
                repair::Fix {
                    apply: true,
                    target: id,
                },
                show::repairs,
            ),
            Self::Lint {
                file: Some(file),
                schema,
                paging,
                ..
            } => check_file(app, file, schema, paging),
            Self::Lint {
                id, rule, paging, ..
            } => {
                let is_overview =
                    is_text && rule.is_none() && paging.limit.or(paging.offset).is_none();
                let lint = report::Lint {
                    target: id,
                    rule,
                    per_rule: is_overview.then_some(FINDINGS_SHOWN),
                    limit: paging.limit.or(is_overview.then_some(1_000)),
                    offset: paging.offset,
                };
                let show = |report: &_| show::report(report, is_overview);
                judged(app, &report::LINT, lint, show, |report| {
                    (!report.valid)
                        .then(|| format!("lint found {}", counted(report.errors, "error")))
                })
            }
            Self::Compliance {
                score: Some(target),
                ..
            } => app.perform(&scoring::SCORE, scoring::Score { target }, show::score),
            Self::Compliance {
                agent,
                epic,
                since,
                before,
                period,
                paging,
                ..
            } => {
                let summarise = summary::Summarise {
                    agent,
                    epic_id: epic,
                    since,
                    before,
                    period,
                    limit: paging.limit.or(is_text.then_some(ROWS_SHOWN)),
                    offset: paging.offset,
                };
                app.perform(&summary::SUMMARY, summarise, show::summary)
            }
            Self::Test {
                command,
                task,
                timeout,
            } => {
                let tests = test_run::RunTests {
                    command,
                    task_id: task,
                    timeout,
                };
                judged(app, &test_run::RUN, tests, show::tested, |tested| {
                    (!tested.passed).then(|| "the tests failed".into())
                })
            }
        }
    }
}

fn check_file(app: &App, file: PathBuf, schema: Option<String>, paging: Paging) -> Result<Exit> {
    let fault = format!("{} has errors", file.display());
    let is_draft = schema.is_none()
        && file
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("md"));
    let file = Some(std::path::absolute(&file).map_err(|cause| Error::file("read", &file, cause))?);

    if is_draft {
        let check = protocol::Check {
            target: None,
            file,
            content: None,
        };
        return judged(app, &protocol::PROTOCOL, check, show::judged, |judged| {
            (!judged.valid).then_some(fault)
        });
    }
    let check = schema::Check {
        target: None,
        file,
        data: None,
        schema,
        limit: paging.limit,
        offset: paging.offset,
    };
    judged(app, &schema::SCHEMA, check, show::checked, |checked| {
        (!checked.valid).then_some(fault)
    })
}

/// For an operation that succeeds whatever it finds. A script needs the verdict as an exit code.
fn judged<P: Clone, O: Serialize>(
    app: &App,
    operation: &Operation<P, O>,
    params: P,
    show: impl FnOnce(&O) -> Lines,
    fault: impl FnOnce(&O) -> Option<String>,
) -> Result<Exit> {
    let reply = app.cleo.run(operation, params, app.call());
    let failure = reply.outcome.as_ref().ok().and_then(|result| {
        Some(
            Code::ValidationError
                .because(fault(result)?)
                .with_details(result),
        )
    });
    let Some(failure) = failure else {
        return Ok(app.report(reply, show));
    };
    if !app.globals.wants_json() {
        app.report(reply, show);
    }
    Err(failure)
}
