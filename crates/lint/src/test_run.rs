//! Running the project's tests on record. Such a run covers no check of any task.

use std::path::Path;
use std::time::Instant;

use cleo_core::prelude::*;
use cleo_core::sharing::allowing;
use cleo_core::system::git;
use cleo_core::system::process::Job;
use cleo_model::check::{self, Check, Run};
use cleo_model::journal::Entity;
use cleo_model::{Span, digest};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RUN];

pub const RUN: Operation<RunTests, Tested> = Operation::mutate("check.test.run", Tier::Rare, run)
    .help("Run the project's tests, and keep the result in the journal; it passes no task's checks")
    .example(r#"{"command":"cargo test","taskId":"T002"}"#);

/// The file that marks a kind of project, and how that kind runs its tests.
const USUAL_COMMANDS: [(&str, &str); 4] = [
    ("Cargo.toml", "cargo test"),
    ("go.mod", "go test ./..."),
    ("package.json", "npm test"),
    ("pyproject.toml", "pytest"),
];

params! {
    pub struct RunTests {
        /// A shell line. Without it, the policy's checks, else the usual command for the kind of project.
        pub command: Option<String>,
        /// The task whose history gets the result.
        pub task_id: Option<TaskId>,
        /// For each command; ten minutes unless given.
        pub timeout: Option<Span>,
    }
}

results! {
    pub struct Tested {
        pub passed: bool,
        /// The content of the worktree when the tests began, in a git repository.
        pub tree_hash: Option<String>,
        pub runs: Vec<TestRun>,
    }

    pub struct TestRun {
        #[serde(flatten)]
        pub run: Run,
        /// Why it did not pass.
        pub shortfall: Option<String>,
    }
}

fn run(cx: &Mutation, args: RunTests) -> Result<Tested> {
    let (entity, label) = match args.task_id {
        Some(id) => (Entity::Task, cx.db.task(id)?.id.to_string()),
        None => (Entity::Project, cx.project.config.project_id.to_string()),
    };
    let mut checks = commands(cx, args.command)?;
    checks
        .iter_mut()
        .for_each(|check| check.timeout = args.timeout);
    check::validate(&checks)?;

    let (key, root, began) = (
        format!("tests {}", digest::of_json(&checks)),
        cx.project.root.clone(),
        cx.now(),
    );
    let tested = cx.unlocked(key, move || run_all(&checks, &root, began))?;
    cx.log(entity, label, Event::TestsRun, &tested)?;
    Ok(tested)
}

fn commands(cx: &Mutation, given: Option<String>) -> Result<Vec<Check>> {
    if let Some(command) = given {
        return Ok(vec![Check::new("tests", &command)]);
    }
    let mut checks: Vec<_> = cx.db.policy()?.required_checks().collect();
    allowing::require(cx, None, &checks)?;
    if checks.is_empty() {
        let usual = USUAL_COMMANDS
            .iter()
            .filter(|(file, _)| cx.project.root.join(file).is_file());
        checks.extend(usual.map(|(_, command)| Check::new(command, command)));
    }
    if checks.is_empty() {
        return Err(Code::ConfigError
            .because("cleo does not know how this project runs its tests")
            .fix("give the command, or have a person run `cleo policy set check.tests COMMAND`"));
    }
    Ok(checks)
}

fn run_all(checks: &[Check], root: &Path, began: Timestamp) -> Result<Tested> {
    let clock = Instant::now();
    let now = || Timestamp::from_millis(began.millis() + clock.elapsed().as_millis() as i64);
    let tree = git::is_repository(root)
        .then(|| git::worktree(root))
        .transpose()?;

    let run_one = |check: &Check| {
        let (started_at, line) = (now(), check.command.as_deref().unwrap_or_default());
        let finished = Job::new(line, root, check.time_limit()).run();
        let run = finished.into_run(check, started_at, now());
        TestRun {
            shortfall: check.shortfall(&run),
            run,
        }
    };
    let runs: Vec<_> = checks.iter().map(run_one).collect();
    Ok(Tested {
        passed: runs.iter().all(|run| run.shortfall.is_none()),
        tree_hash: tree.map(|tree| git::hash_of(&tree.files)),
        runs,
    })
}
