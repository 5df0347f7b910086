//! The tasks that a commit's message names, where an id has stood for more than one.

use std::path::Path;

use cleo_core::prelude::*;
use cleo_core::project::RECORDS_FILE;
use cleo_core::system::git::{git, output};
use cleo_core::system::history::Commit;
use cleo_model::task::Task;

/// Each with how it is tied to the commit.
pub(super) fn tasks_named_by(cx: &Query, commit: &Commit) -> Result<Vec<(Task, String)>> {
    let mut found = Vec::new();
    for present in cx
        .db
        .tasks_among(&Vec::from_iter(TaskId::named_in(&commit.message)))?
    {
        let (id, mut meanings) = (present.id, vec![present]);
        for alias in cx.db.aliases_named(&id.to_string())? {
            let earlier = cx
                .db
                .id_of::<Task>(alias.uid)?
                .filter(|it| *it != id.to_string());
            meanings.extend(earlier.map(|it| cx.db.get::<Task>(&it)).transpose()?);
        }
        if meanings.len() > 1
            && let Some(meant) = meant_by(cx, commit, id, &meanings)?
        {
            meanings.retain(|task| task.uid == meant);
        }

        let is_certain = meanings.len() == 1;
        found.extend(meanings.into_iter().map(|task| {
            let how = match is_certain {
                false => format!("; that commit names {id}, which has stood for several tasks, so it may mean this one"),
                true if task.id == id => "; named by that commit".into(),
                true => format!("; named by that commit as {id}, its id at the time"),
            };
            (task, how)
        }));
    }
    Ok(found)
}

fn meant_by(cx: &Query, commit: &Commit, id: TaskId, meanings: &[Task]) -> Result<Option<Uid>> {
    let root = &cx.project.root;
    // Git keeps whole seconds, so within the second of a renumbering the order is not known.
    let made_here = made_here_at(root, commit);
    let renumberings = cx.db.renumbered_from(&id.to_string())?;
    let lost_it_after = |second: i64| {
        let mut later = renumberings
            .iter()
            .filter(|(_, at)| at.millis() / 1_000 > second);
        later.next().map(|(uid, _)| *uid)
    };
    let completed = cx.db.completed_on(&commit.id)?;
    let completed = only(
        meanings
            .iter()
            .filter(|task| completed.contains(&task.id))
            .map(|it| it.uid),
    );

    let meant = (made_here.and_then(lost_it_after))
        .or_else(|| in_records_of(root, commit, id))
        .or(completed)
        .or_else(|| lost_it_after(made_here? - 1).or(Some(meanings.first()?.uid)));
    Ok(meant.filter(|uid| meanings.iter().any(|task| task.uid == *uid)))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// When it was written, if that was in this clone. A rebase keeps the time and the subject.
fn made_here_at(root: &Path, commit: &Commit) -> Option<i64> {
    let log =
        |args: &[&str]| output(git(root).args(["log", "--no-show-signature"]).args(args)).ok();
    let own = log(&["-1", "--format=%at %s", &commit.id])?;
    let made = log(&[
        "--walk-reflogs",
        "--all",
        "--grep-reflog=^commit",
        "--format=%at %s",
    ])?;
    let own = made
        .lines()
        .find(|line| *line == own.trim_end_matches('\n'))?;
    own.split(' ').next()?.parse().ok()
}

/// The task that has the id in the commit's own file of records.
fn in_records_of(root: &Path, commit: &Commit, id: TaskId) -> Option<Uid> {
    #[derive(Deserialize)]
    struct Line {
        id: TaskId,
        uid: Uid,
    }
    let blob = format!("{}:./{RECORDS_FILE}", commit.id);
    let records = output(git(root).args(["cat-file", "blob", &blob])).ok()?;
    let tasks = records
        .lines()
        .filter(|line| line.starts_with(r#"{"record":"task","#));
    let tasks = tasks.filter_map(|line| serde_json::from_str::<Line>(line).ok());
    only(tasks.filter(|line| line.id == id).map(|line| line.uid))
}
