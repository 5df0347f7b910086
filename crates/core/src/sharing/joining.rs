//! Taking on a log from its beginning: in a new clone, in one with records of its own, or in a new epoch.

use std::collections::HashMap;

use cleo_model::approval::{Action, ApprovalRecord};
use cleo_model::decision::Decision;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::session::Session;
use cleo_model::sharing::{Membership, Place, RefusedEntry};
use cleo_model::task::Task;
use cleo_store::{Changeset, Item, SCHEMA_VERSION, Writer};

use super::epoch::Epoch;
use super::folder::{Folder, Notice};
use super::passing::{attempt, check_form};
use super::rebase::{Rebase, Rebased, keep_refused};
use super::{allowing, arrivals, commits, reserving};
use crate::approval::read_statement;
use crate::interchange::exchange::{export_everything, import_everything};
use crate::interchange::report::MOST_REMARKS;
use crate::numbering;
use crate::prelude::*;
use crate::project::{Project, snapshots};

/// That of the entry which brings a clone's own records into the log.
pub(super) const OPERATION: &str = "admin.share.join";

/// Whether the store has never read the log. After a try that failed, nobody waits for the next.
pub(crate) fn is_due(project: &Project, db: &Reader) -> bool {
    let Some(named) = (project.config.share.as_ref()).filter(|_| super::is_on(project, db)) else {
        return false;
    };
    if matches!(db.membership(), Ok(Some(own)) if own.position.is_some()) {
        return false;
    }
    let contact = Folder::of(project).contact();
    contact.trouble.is_none() || contact.tried_for.as_ref() != Some(&named.founding)
}

/// The store's own, so that no config ends the sharing or leads it elsewhere. That takes a person.
pub(super) fn place(project: &Project, membership: Option<&Membership>) -> Result<Place> {
    match (membership, &project.config.share) {
        (Some(own), _) => Ok(own.place.clone()),
        (None, Some(named)) => named.place(),
        (None, None) => Err(Code::ConfigError
            .because("this project is not shared")
            .fix("a person can share it with `cleo share`")),
    }
}

/// The place that the config names for a log that the store does not know, if that is not the store's.
pub(super) fn other_place(project: &Project, own: &Membership) -> Option<Place> {
    let named = project
        .config
        .share
        .as_ref()
        .filter(|it| !own.knows(&it.founding))?;
    named.place().ok().filter(|place| *place != own.place)
}

/// Gives the news of it, if there was anything to keep.
pub(super) fn back_up(cx: &Query, epoch: &Epoch) -> Result<Option<Notice>> {
    let Some(file) = cx
        .project
        .store_file()
        .filter(|_| has_records(cx.db).unwrap_or(true))
    else {
        return Ok(None);
    };
    let kept = snapshots::keep_replaced(cx.db, file)?;
    let (place, kept) = (&epoch.place, kept.display());
    let text =
        format!("this clone now follows the log at {place}; its earlier store is kept as {kept}");
    Ok(Some(text.into()))
}

/// Gives the tables the log's records. The store's earlier ones are put aside, for [`bring_in_own`].
pub(super) fn adopt(cx: &Mutation, epoch: &Epoch, waited_for: Option<Uid>) -> Result<Rebased> {
    let (db, own) = (cx.db, cx.db.membership()?);
    if own.is_none() {
        allowing::allow_all_stored(cx)?;
    }
    let settled = (own.as_ref()).map_or(db.log_head_at_start().seq, |own| own.settled);
    let mut membership = Membership::new(epoch.place.clone(), epoch.first.clone(), settled);
    membership.earlier.clone_from(&epoch.founding.earlier);
    membership.blanked.clone_from(&epoch.founding.blanked);
    let mut newly_blanked = epoch.founding.blanked.clone();
    if let Some(own) = &own {
        membership.inherit(own);
        newly_blanked.retain(|record| !own.blanked.contains(record));
    }

    let mut rebase = Rebase::begin(cx, membership)?;
    let (meanings, approvals) = (db.meanings()?, db.approvals()?);
    if has_records(db)? {
        newly_blanked
            .iter()
            .try_for_each(|record| db.blank(*record))?;
        export_everything(cx, &Folder::of(cx.project).own_records())?;
    }
    db.clear_shared_tables()?;
    replay(&mut rebase, epoch)?;

    let now = db.meanings()?;
    rebase.change_epoch(
        meanings
            .iter()
            .filter(|(id, uid)| now.get(*id) != Some(uid))
            .map(|it| it.0),
    );
    let mut rebased = rebase.finish(waited_for)?;
    if let Some(lacking) = lacking_acts(cx, &approvals, &meanings)? {
        rebased.notices.push(keep_refused(cx, &lacking)?);
    }
    Ok(rebased)
}

fn replay(rebase: &mut Rebase, epoch: &Epoch) -> Result<()> {
    let (db, mut applied) = (rebase.cx.db, 0);
    if let Some((line, count)) = &epoch.shortcut {
        let load = || {
            let mark = db.mark();
            load(rebase, line)?;
            check_form(&db.changes_since(mark))
        };
        applied = attempt(db, load)?.map_or(*count, |_| 0);
    }
    if applied == 0 {
        load(rebase, &epoch.opening).map_err(|error| epoch.damaged(error))?;
    }
    let reached = epoch.commits[..applied].last().map(|it| &it.commit);
    rebase.membership.position = Some(reached.unwrap_or(&epoch.first).clone());
    (epoch.commits[applied..].iter()).try_for_each(|commit| rebase.apply(commit))
}

/// An import carries no typed approval, so those that the log lacks must be given again.
fn lacking_acts(
    cx: &Query,
    approvals: &[ApprovalRecord],
    meanings: &HashMap<String, Uid>,
) -> Result<Option<RefusedEntry>> {
    let ids = HashMap::<_, _>::from_iter(meanings.iter().map(|(id, uid)| (uid, id)));
    let mut lines = Vec::new();
    for record in approvals {
        let is_of_this_clone = matches!(
            record.action,
            Action::Share | Action::AllowCommand | Action::MoveStore
        );
        if !is_of_this_clone && cx.db.approval(&record.id)?.is_none() {
            let said = read_statement(&record.statement)?;
            let subjects = joined(said.subjects.iter().filter_map(|it| ids.get(&it.uid)));
            let (action, by, at) = (record.action, &record.by, record.at);
            lines.push(format!(
                "{action} {subjects} {:.200}, by {by} at {at}",
                said.detail
            ));
        }
    }
    Ok((!lines.is_empty()).then(|| RefusedEntry {
        uid: Uid::now_v7(),
        agent: None,
        summary: format!(
            "{} from before this clone joined",
            counted(lines.len(), "approval")
        ),
        reason:
            "the log was founded without them, so a person must repeat those that are not in force"
                .into(),
        content: lines.join("\n"),
        created_at: cx.now(),
    }))
}

/// A store that once had no place for some of the log's fields reads it all again after an upgrade.
pub(super) fn has_grown(membership: &Membership) -> bool {
    (membership.outgrown).is_some_and(|version| version < SCHEMA_VERSION)
}

pub(super) fn has_records(db: &Reader) -> Result<bool> {
    let kinds = [
        Reader::has_any::<Task>,
        Reader::has_any::<Decision>,
        Reader::has_any::<SmallDecision>,
        Reader::has_any::<Pattern>,
        Reader::has_any::<Learning>,
        Reader::has_any::<Session>,
    ];
    kinds
        .iter()
        .try_fold(false, |found, has_any| Ok(found || has_any(db)?))
}

fn load(rebase: &mut Rebase, line: &[u8]) -> Result<()> {
    let (cx, mark) = (rebase.cx, rebase.cx.db.mark());
    let snapshot = &Changeset::from_line(line)?;
    for item in &snapshot.items {
        if let Item::Change(change) = item {
            cx.db.receive(change)?;
        }
    }
    cx.db.check_references(snapshot)?;
    let changes = cx.db.changes_since(mark);
    arrivals::journal_decisions(cx, &changes)?;
    rebase.note_unknown(snapshot);
    rebase.membership.until_snapshot = commits::until_next_snapshot(line);
    Ok(())
}

/// Claims from before the sharing become this clone's.
pub(super) fn tie_claims(db: &Writer, tasks: impl IntoIterator<Item = Task>) -> Result<()> {
    let claimed_in = db.clone_id_once_shared();
    let is_loose = |task: &Task| task.claimed_by.is_some() && task.claimed_in.is_none();
    (tasks.into_iter().filter(is_loose))
        .filter(|task| task.lease_expires_at.is_some())
        .try_for_each(|task| db.update(&Task { claimed_in, ..task }))
}

/// Imports what the clone had before, and gives the news of it. The log's records keep their ids.
pub(super) fn bring_in_own(cx: &Mutation) -> Result<Vec<Notice>> {
    cx.db.set_operation(OPERATION);
    let has_changed_epoch = (cx.db.membership()?).is_some_and(|own| own.has_changed_epoch);
    if has_changed_epoch {
        numbering::trust_earlier_epoch(cx.db);
    }
    let mark = cx.db.mark();
    // Its remarks name lines of a file that nobody has seen, and most say only that the log is newer.
    let import = || import_everything(cx, &Folder::of(cx.project).own_records());
    let imported = cx.warning_only_if(import, |_| false)?;
    // A claim from an earlier epoch may be any clone's, so only its agent's name then holds it.
    if !has_changed_epoch {
        let brought = cx.db.changes_since(mark).of::<Task>()?.into_iter();
        tie_claims(cx.db, brought.filter_map(|change| change.after))?;
    }
    reserving::cover_private(cx.db)?;

    let mut notices = Vec::new();
    for moved in &imported.renumbered {
        moved.journal(cx)?;
        notices.push(Notice::from(format!(
            "{} \"{}\" is now {}, since the shared log has given out its id",
            moved.from, moved.title, moved.to
        )));
    }
    notices.truncate(MOST_REMARKS);
    notices.extend((imported.counts.skipped > 0).then(|| {
        let records = counted(imported.counts.skipped, "record");
        format!("the log's version stands for {records} of this clone, since it is newer or changing it takes a person").into()
    }));
    Ok(notices)
}
