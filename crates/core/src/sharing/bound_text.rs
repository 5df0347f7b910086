//! Texts from which no credential can be held back, since every clone must have the same: approvals
//! hold their hashes, or the gate compares them.

use cleo_model::approval::ApprovalRecord;
use cleo_model::credentials;
use cleo_model::decision::Decision;
use cleo_model::task::Task;
use cleo_store::{Changed, Changes};

use crate::prelude::*;

fn has_credential(text: &str) -> bool {
    credentials::hidden_in(text).is_some()
}

fn check<'a>(what: impl Fn() -> String, texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    if !texts.into_iter().any(|text| has_credential(text)) {
        return Ok(());
    }
    Err(Code::ValidationError
        .because(format!(
            "{} holds something that looks like a credential, and would go to every clone",
            what()
        ))
        .fix("nothing was changed; take it out, or name a variable in its place, like $TOKEN"))
}

fn check_task(task: &Task) -> Result<()> {
    if task.status.is_terminal() {
        return Ok(());
    }
    let commands = task
        .checks
        .iter()
        .filter_map(|check| check.command.as_ref());
    check(|| format!("a check of {}", task.id), commands)?;
    let texts = [&task.title, &task.description]
        .into_iter()
        .chain(&task.acceptance);
    check(
        || format!("the governed task {}", task.id),
        texts.filter(|_| task.governed),
    )
}

pub(super) fn check_changes(changes: &Changes) -> Result<()> {
    for Changed { before, after } in changes.of::<Decision>()? {
        // One that was read from a file is in the repository already.
        let written = after.filter(|it| it.consensus_manifest_id.is_some());
        let is_new = |it: &Decision| before.as_ref().is_none_or(|old| old.content != it.content);
        if let Some(decision) = written.filter(is_new) {
            check(
                || "the decision".into(),
                [&decision.title, &decision.content],
            )?;
        }
    }
    (changes.of::<Task>()?.iter().flat_map(|it| &it.after)).try_for_each(check_task)?;
    let approvals = changes.of::<ApprovalRecord>()?;
    let statements = approvals
        .iter()
        .flat_map(|it| &it.after)
        .map(|it| &it.statement);
    check(|| "the approval".into(), statements)
}

/// Refuses what can still be edited, and names what cannot and so leaves whole.
pub(super) fn check_stored(db: &Reader) -> Result<Vec<String>> {
    db.each(|task: Task| check_task(&task))?;
    let mut leaving = Vec::new();
    db.each(|decision: Decision| {
        leaving.extend(has_credential(&decision.content).then(|| decision.id.to_string()));
        Ok(())
    })?;
    db.each(|it: ApprovalRecord| {
        leaving
            .extend(has_credential(&it.statement).then(|| format!("an approval to {}", it.action)));
        Ok(())
    })?;
    Ok(leaving)
}
