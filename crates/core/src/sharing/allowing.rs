//! Pushing to the log needs no review, so a check that came through it runs only once it is allowed.

use cleo_model::approval::Action;
use cleo_model::check::Check;
use cleo_model::sharing::AllowedCommand;
use cleo_model::task::Task;
use cleo_model::{digest, paths::FOLDER};
use cleo_store::{Changed, Changes};

use crate::admin::approvers;
use crate::approval::{command_line, read_statement};
use crate::prelude::*;
use crate::project::Config;
use crate::system::{git, signing};
use crate::tasks::checks;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&ALLOW];

pub const ALLOW: Operation<Allow, Allowed> =
    Operation::mutate("tasks.checks.allow", Tier::Rare, allow_checks)
        .help("A person's act: let checks run here, though another clone wrote them")
        .example(r#"{"taskId":"T002"}"#);

params! {
    pub struct Allow {
        /// Without one, the policy's checks.
        pub task_id: Option<TaskId>,
    }
}

results! {
    pub struct Allowed {
        /// Those that were not allowed before.
        pub commands: Vec<String>,
    }
}

fn allow_checks(cx: &Mutation, args: Allow) -> Result<Allowed> {
    let task = args.task_id.map(|id| cx.db.task(id)).transpose()?;
    let checks = match &task {
        Some(task) => checks::required(cx.db, task)?,
        None => cx.db.policy()?.required_checks().collect(),
    };
    let commands = require(cx, task.as_ref(), &checks)?;
    Ok(Allowed { commands })
}

fn key_of(check: &Check) -> Option<AllowedCommand> {
    let folder = check.directory.as_deref().unwrap_or_default();
    let digest = digest::of_fields([check.command.as_deref()?, folder]);
    Some(AllowedCommand { digest })
}

fn allow<'a>(cx: &Mutation, checks: impl IntoIterator<Item = &'a Check>) -> Result<()> {
    let mut keys = checks.into_iter().filter_map(key_of);
    keys.try_for_each(|key| cx.db.insert_if_new(&key).map(drop))
}

/// For a store that has so far been this clone's alone.
pub(super) fn allow_all_stored(cx: &Mutation) -> Result<()> {
    let mut all = Vec::from_iter(cx.db.policy()?.required_checks());
    cx.db.each(|task: Task| {
        all.extend(task.checks);
        Ok(())
    })?;
    allow(cx, &all)
}

/// Whoever writes a command in this clone could as well run it.
pub(super) fn allow_written(cx: &Mutation, changes: &Changes) -> Result<()> {
    let allow_added = |before: Vec<Check>, after: Vec<Check>| {
        allow(cx, after.iter().filter(|check| !before.contains(check)))
    };
    for Changed { before, after } in changes.of::<Task>()? {
        let [before, after] = [before, after].map(|it| it.map(|task| task.checks));
        allow_added(before.unwrap_or_default(), after.unwrap_or_default())?;
    }
    let Some(Changed { before, after }) = changes.policy()? else {
        return Ok(());
    };
    let [before, after] = [before, after].map(|it| it.unwrap_or_default());
    allow_added(
        before.required_checks().collect(),
        after.required_checks().collect(),
    )
}

/// `pattern` is a whole command, or ends in `*` for further plain arguments.
fn matches(pattern: &str, command: &str) -> bool {
    let is_plain = |sign: char| sign.is_alphanumeric() || " -_./:,".contains(sign);
    match pattern.strip_suffix('*') {
        Some(start) => command.strip_prefix(start).is_some_and(|rest| {
            let is_apart = rest.is_empty() || rest.starts_with(' ') || start.ends_with(' ');
            is_apart && rest.chars().all(is_plain) && !rest.contains("..")
        }),
        None => pattern == command,
    }
}

/// Those of the checks that may not run here yet.
fn barred<'a>(cx: &Query, checks: &'a [Check]) -> Result<Vec<&'a Check>> {
    let mut barred = Vec::new();
    for check in checks.iter().filter(|_| cx.db.is_shared()) {
        if let Some(key) = key_of(check)
            && !cx.db.is_allowed(&key)?
        {
            barred.push((check, key.digest));
        }
    }
    if barred.is_empty() {
        return Ok(Vec::new());
    }

    // Whoever can push can also add an approval, and even a first approver. The commit is reviewed.
    let (signers, _) = approvers::committed(&cx.project.root);
    for record in cx
        .db
        .approvals()?
        .iter()
        .filter(|it| it.action == Action::AllowCommand)
    {
        let signature = record.signature.as_deref().unwrap_or_default();
        let key = signing::signer(&record.statement, signature).ok();
        let said = read_statement(&record.statement)?;
        if key.is_some_and(|key| signers.iter().any(|it| it.fingerprint() == key.fingerprint))
            && (said.action, said.project) == (Action::AllowCommand, cx.project.config.project_id)
        {
            barred.retain(|(_, digest)| !said.detail.contains(digest));
        }
    }
    let file = format!("{FOLDER}/config.toml");
    let committed = git::committed_text(&cx.project.root, &file);
    let committed = committed.and_then(|text| Config::parse(&text, file.as_ref()).ok()?.share);
    let patterns = committed.map(|it| it.allow_commands).unwrap_or_default();
    let is_named = |check: &Check| {
        let command = check.command.as_deref().unwrap_or_default();
        patterns.iter().any(|pattern| matches(pattern, command))
    };
    Ok((barred.into_iter().map(|it| it.0))
        .filter(|it| !is_named(it))
        .collect())
}

/// Asks a person about those that may not run yet, and gives their commands. Without a task they are the policy's.
pub fn require(cx: &Mutation, task: Option<&Task>, checks: &[Check]) -> Result<Vec<String>> {
    let barred = barred(cx, checks)?;
    if !barred.is_empty() {
        let keys = barred
            .iter()
            .copied()
            .filter_map(key_of)
            .map(|it| it.digest);
        let (id, whose) = (task.map(|it| it.id.to_string()), task.map(Task::name));
        let whose = whose.unwrap_or("the policy".into());
        let headline = format!("Let the checks of {whose} run in this clone");
        let command = command_line(["allow"].into_iter().chain(id.as_deref()));
        let act = Act::new(Action::AllowCommand, id.unwrap_or("allow".into()), headline, command)
            .detail(Vec::from_iter(keys).join(" "))
            .showing(barred.iter().map(|check| format!("  {}", check.describe())))
            .showing([format!(
                "They came from another clone, with no review. `allow_commands` under [share] in the committed {FOLDER}/config.toml allows commands for everyone."
            )]);
        cx.approval(act)?;
        allow(cx, barred.iter().copied())?;
    }
    Ok(barred.iter().filter_map(|it| it.command.clone()).collect())
}

/// So that a person can be asked while the work goes on, and not only at its end.
pub(crate) fn warn_of_barred(cx: &Query, task: &Task) -> Result<()> {
    let checks = checks::required(cx.db, task)?;
    if !barred(cx, &checks)?.is_empty() {
        let id = task.id;
        cx.warn(format!(
            "a check of {id} came from another clone; before {id} can be finished, a person must run `cleo allow {id}`"
        ));
    }
    Ok(())
}

/// For a caller that can ask nobody.
pub fn refuse_barred(cx: &Query, task: TaskId, checks: &[Check]) -> Result<()> {
    match barred(cx, checks)?.first() {
        Some(check) => Err(Code::HandoffRequired
            .because(format!(
                "the check \"{}\" came from another clone, and has not been allowed here",
                check.describe()
            ))
            .fix(format!(
                "ask a person to run `cleo allow {task}`, or `cleo allow` for the policy's checks"
            ))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_plain_arguments_and_never_for_another_command() {
        assert!(matches("cargo test*", "cargo test -p store login::"));
        for command in [
            "cargo test; rm x",
            "cargo test $(x)",
            "cargo test\nx",
            "cargo build",
            "cargo testx",
            "cargo test --manifest-path ../x",
        ] {
            assert!(!matches("cargo test*", command), "{command}");
        }
        assert!(!matches("make test", "make test install"));
    }
}
