//! The checks that need a store that opens.

use super::{Check, Finding, examiners};
use crate::admin::verify::VERIFY;
use crate::calling::Nothing;
use crate::calling::{Call, Cleo};
use crate::decisions::sync::{SYNC, Sync};
use crate::prelude::*;
use crate::project::{Caller, Location, Project, left_behind, log_copy, snapshots};
use crate::sharing::standing;

pub(super) fn examine(cx: &Query) -> Vec<Finding> {
    Check::Store.findings(of_sound_store(cx))
}

/// The real verification and the real sync run on a copy, so they lock and change nothing.
fn of_sound_store(cx: &Query) -> Result<Vec<Finding>> {
    left_behind(cx.db)?.map_or(Ok(()), Err)?;
    cx.db
        .check_soundness()
        .map_err(|error| match cx.project.store_file() {
            Some(_) => error,
            None => error.fix("use the server's own backups; or have its administrator rename the project's schema, and run `cleo restore BACKUP`"),
        })?;

    let copy = snapshots::scratch_copy(&cx.project.root, cx.db)?;
    let project = Project {
        location: Location::Scratch,
        ..cx.project.clone()
    };
    let caller = Caller {
        session: None,
        ..cx.caller.clone()
    };
    let trial = Cleo::on(project, copy.store, caller);

    let verified = trial.run(&VERIFY, Nothing {}, Call::default()).outcome;
    // Records that were changed outside cleo are ranked again when they are put right.
    let ranks = verified.is_ok().then(|| stale_ranks(cx.db)).flatten();
    let findings = [
        Check::Journal.findings(verified.map(|_| Vec::new())),
        Vec::from_iter(stale_index(cx.db).or(ranks)),
        Vec::from_iter(uncopied_log(cx)),
        Check::Sharing.findings(sharing(cx)),
        Check::Decisions.findings(unsynced_files(cx, &trial)),
        Vec::from_iter(examiners().flat_map(|one| one.examine_records(cx))),
    ];
    Ok(findings.concat())
}

fn uncopied_log(cx: &Query) -> Option<Finding> {
    if let Err(error) = log_copy::check(cx.project) {
        return Some(Check::Store.fault(
            error.message,
            "run `cleo doctor --rebuild`, which writes it again",
        ));
    }
    (!log_copy::Copied::now(cx.project).is_current(cx.db)).then(|| {
        Check::Store.advice(
            "the copy of the log in CLEO_HOME lacks the latest writes, so `git clean -x` would lose them",
            "run any cleo command, such as `cleo status`, where that folder can be written",
        )
    })
}

fn sharing(cx: &Query) -> Result<Vec<Finding>> {
    let offer = standing::offer(cx);
    let offer =
        offer.map(|offer| Check::Sharing.advice("each clone has a store of its own", offer));
    let trouble = standing::of(cx)?.and_then(|sharing| sharing.trouble);
    let trouble = trouble.map(|cause| Check::Sharing.fault(cause, "then run `cleo sync`"));
    Ok(offer.into_iter().chain(trouble).collect())
}

fn stale_index(db: &Reader) -> Option<Finding> {
    let message = match db.count_misindexed() {
        Ok(0) => return None,
        Ok(count) => format!("the search index is stale for {}", counted(count, "record")),
        Err(error) => format!("the search index cannot be read: {}", error.message),
    };
    Some(Check::Index.fault(message, "run `cleo doctor --fix`, which rebuilds it"))
}

fn stale_ranks(db: &Reader) -> Option<Finding> {
    let message = match db.count_misranked() {
        Ok(0) => return None,
        Ok(count) => format!(
            "the order of ready work is stale for {}",
            counted(count, "task")
        ),
        Err(error) => format!("the order of ready work cannot be read: {}", error.message),
    };
    Some(Check::Index.fault(message, "run `cleo doctor --fix`, which rebuilds it"))
}

fn unsynced_files(cx: &Query, trial: &Cleo) -> Result<Vec<Finding>> {
    let synced = trial
        .run(&SYNC, Sync { dir: None }, Call::default())
        .outcome?;
    let counts = [
        (synced.added, "new"),
        (synced.updated, "edited or moved"),
        (synced.rewritten, "missing or behind"),
    ];
    let mut differences: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, how)| format!("{count} {how}"))
        .collect();
    let was_journaled = trial.opened()?.1.read()?.head()? != cx.db.head()?;
    if differences.is_empty() && was_journaled {
        differences.push("a status, a link or an approval is new".into());
    }

    let mut findings = Vec::new();
    if !differences.is_empty() {
        let message = format!("the ADR files are not synced: {}", differences.join(", "));
        findings.push(match cx.db.is_shared() {
            true => Check::Decisions.advice(
                message,
                "this checkout may only be behind; `cleo adr sync` puts its files on record for every clone",
            ),
            false => Check::Decisions.fault(message, "run `cleo adr sync`"),
        });
    }
    for unread in synced.skipped_files.iter().filter(|file| file.is_record) {
        findings.push(Check::Decisions.advice(
            format!(
                "{} looks like a decision, and is not read: {}",
                unread.file, unread.reason
            ),
            "save it in a form that cleo reads, or move it out of the log",
        ));
    }
    let db = trial.opened()?.1.read()?;
    for decision in db.decisions_among(&synced.drifted)? {
        findings.push(Check::Decisions.fault(
            format!(
                "{} is not the text that a person approved for {}",
                decision.file, decision.id
            ),
            "undo the edit, or propose a successor",
        ));
    }
    Ok(findings)
}
