//! Taking in, before any command, what the remote's default branch has come to hold.

use std::path::Path;

use cleo_model::origin::Source;

use super::native::{self, Scope};
use super::report::{Counts, Imported, MOST_REMARKS};
use crate::admin::{approver_notes, approvers};
use crate::admit::Basis;
use crate::calling::Cleo;
use crate::decisions::{projection, propose, sync};
use crate::prelude::*;
use crate::project::{Config, FOLDER, Project, RECORDS_FILE};
use crate::system::default_branch::{content_at, copy_out, stamp, tip};

/// One record can open the gate for another that was read before it: a decision, its specification, a stage.
const MOST_PASSES: usize = 4;

#[derive(Default)]
pub(crate) struct News {
    pub imported: Option<Imported>,
    pub warnings: Vec<String>,
}

/// It never fails the command. What could not be taken in is told once, and tried again when the branch moves.
pub(crate) fn catch_up(cleo: &Cleo) -> News {
    let opened = cleo.opened().ok();
    let moved = opened.and_then(|(project, store)| has_moved(project, &project.read(store).ok()?));
    let Some((refs, known)) = moved else {
        return News::default();
    };
    look(cleo, &refs, &known).unwrap_or_else(|error| {
        note(cleo, &refs, "");
        News {
            imported: None,
            warnings: vec![format!(
                "nothing was taken in from the remote's default branch: {error}"
            )],
        }
    })
}

/// The present stamp of the refs, and the content that was last taken in.
pub(crate) fn has_moved(project: &Project, db: &Reader) -> Option<(String, String)> {
    // Clones that share a server or a log have nothing more to tell each other.
    project
        .store_file()
        .filter(|_| !crate::sharing::is_on(project, db))?;
    let refs = stamp(&project.root)?;
    let (seen, content) = db.default_branch_seen().ok()?;
    (seen != refs && db.moved_to().ok()?.is_none()).then_some((refs, content))
}

/// A store that cannot be written only makes the next command look again.
fn note(cleo: &Cleo, refs: &str, content: &str) {
    cleo.mutate_as_it_stands(&|cx| {
        cx.db.note_default_branch(refs, content);
        Ok(())
    });
}

fn look(cleo: &Cleo, refs: &str, known: &str) -> Result<News> {
    let project = &cleo.opened()?.0;
    let root = &project.root;
    let Some(tip) = tip(root)? else {
        note(cleo, refs, known);
        return Ok(News::default());
    };
    let config = format!("{FOLDER}/config.toml");
    let mut places = cleo.read(|cx| sync::usual_folders(cx, root))?;
    let own = [
        propose::DEFAULT_FOLDER,
        projection::APPROVALS,
        approver_notes::NOTES,
        approvers::LIST_FILE,
        RECORDS_FILE,
        &config,
    ];
    places.extend(own.map(String::from));
    let content = content_at(root, &tip.commit, &places)?;
    if content == known {
        note(cleo, refs, known);
        return Ok(News::default());
    }

    let copy = crate::system::files::scratch_folder(root)?;
    copy_out(root, &tip.commit, &places, copy.path())?;
    // The branch may be from before this project, or hold another, as the upstream of a fork does.
    if !Config::read(&copy.path().join(&config))
        .is_ok_and(|it| it.project_id == project.config.project_id)
    {
        note(cleo, refs, &content);
        return Ok(News::default());
    }

    let reply = cleo.mutate_as_it_stands(&|cx| {
        // Another process may have been quicker.
        if cx.db.default_branch_seen()?.1 == content {
            return Ok(None);
        }
        cx.db.set_operation("default branch");
        cx.db.note_default_branch(refs, &content);
        let imported = cx.importing_as(Basis::DefaultBranch, || take_in(cx, copy.path()))?;
        tell(cx, &tip.name, &imported);
        Ok(Some(imported))
    });
    let on_branch = |text: &str| {
        text.replace(
            &format!("{}{}", copy.path().display(), std::path::MAIN_SEPARATOR),
            &format!("{}:", tip.name),
        )
    };
    let imported = reply.outcome.map_err(|mut error| {
        error.message = on_branch(&error.message);
        error
    })?;
    Ok(News {
        imported,
        warnings: reply.warnings.iter().map(|text| on_branch(text)).collect(),
    })
}

fn take_in(cx: &Mutation, root: &Path) -> Result<Imported> {
    cx.importing(|| approver_notes::take_in_first(cx, root))?;
    approver_notes::take_in(cx, root)?;

    // Doubts about single files are for `cleo sync` to tell.
    let read = || cx.importing(|| sync::take_in_default_branch(cx, root));
    let (read, recorded) = cx.warning_only_if(read, |_| false)?;
    recorded.apply(cx)?;
    let decisions = Counts {
        added: read.added,
        updated: read.updated,
        ..Counts::default()
    };
    let mut imported = Imported::of(Source::Cleo, [("decisions".into(), decisions)].into());

    let file = root.join(RECORDS_FILE);
    let mut is_due = file.metadata().is_ok_and(|file| file.len() > 0);
    for pass in 1..=MOST_PASSES {
        if !is_due {
            break;
        }
        let take = || {
            let (taken, _) = native::take_in_as(cx, &file, RECORDS_FILE, Scope::Tracked)?;
            let mark = cx.db.mark();
            recorded.apply(cx)?;
            let has_changed = taken.changes_something() || !cx.db.changes_since(mark).is_empty();
            let is_due = has_changed && taken.counts.skipped > 0 && pass < MOST_PASSES;
            Ok((taken, is_due))
        };
        let (mut taken, again) = cx.warning_only_if(take, |(_, again)| !again)?;
        taken.include(&imported);
        (imported, is_due) = (taken, again);
    }
    Ok(imported)
}

fn tell(cx: &Query, branch: &str, imported: &Imported) {
    let count = |kind: &str, noun: &str| {
        let count = imported
            .kinds
            .get(kind)
            .map(|counts| counts.added + counts.updated);
        count
            .filter(|count| *count > 0)
            .map(|count| counted(count, noun))
    };
    let news = [count("tasks", "task"), count("decisions", "decision")];
    if news.iter().any(Option::is_some) {
        cx.warn(format!(
            "took in {} from {branch}",
            joined(news.iter().flatten())
        ));
    }
    for moved in imported.renumbered.iter().take(MOST_REMARKS) {
        cx.warn(format!(
            "{} \"{}\" is now {}, since an older record has its id",
            moved.from, moved.title, moved.to
        ));
    }
    for clash in imported.conflicts.iter().take(MOST_REMARKS) {
        let [kept, dropped] =
            [&clash.conflict.kept, &clash.conflict.dropped].map(|it| clipped(&it.to_string(), 200));
        cx.warn(format!(
            "two clones edited the {} of {}: kept {kept}, dropped {dropped}",
            clash.conflict.field, clash.id
        ));
    }
}
