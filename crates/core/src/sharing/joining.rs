//! Taking on a log from its beginning: in a new clone, in one with records of its own, or in a new epoch.

use cleo_model::approval::{Action, Approver, Level};
use cleo_model::decision::Decision;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::session::Session;
use cleo_model::sharing::{CommitId, Membership, Place};
use cleo_model::task::Task;
use cleo_store::{Changeset, Item, Record, SCHEMA_VERSION};

use super::commits::{self, Fetched, Founding, Header, Part};
use super::folder::{Folder, Notice};
use super::passing::{attempt, check_form, check_signer};
use super::rebase::Rebase;
use super::remote::Remote;
use super::{allowing, arrivals};
use crate::approval::read_statement;
use crate::interchange::exchange::{export_everything, import_everything};
use crate::interchange::report::MOST_REMARKS;
use crate::prelude::*;
use crate::project::{FOLDER, Project, snapshots};

/// That of the entry which brings a clone's own records into the log.
pub(super) const OPERATION: &str = "admin.share.join";

/// Whether the config names a log that this store has never tried to read. Only that is waited for.
pub(crate) fn is_due(project: &Project, db: &Reader) -> bool {
    let Some(named) = project
        .config
        .share
        .as_ref()
        .filter(|_| super::is_on(project, db))
    else {
        return false;
    };
    let has_read = |it: Membership| it.position.is_some() && it.knows(&named.founding);
    !db.membership().ok().flatten().is_some_and(has_read)
        && Folder::of(project).contact().tried_for.as_ref() != Some(&named.founding)
}

/// The store's own, so that no edit of the config ends the sharing. A new epoch may lie elsewhere.
pub(super) fn place(project: &Project, membership: Option<&Membership>) -> Result<Place> {
    let is_news = |founding| membership.is_none_or(|own| !own.knows(founding));
    match (&project.config.share, membership) {
        (Some(named), _) if is_news(&named.founding) => named.place(),
        (_, Some(own)) => Ok(own.place.clone()),
        (_, None) => Err(Code::ConfigError
            .because("this project is not shared")
            .fix("a person can share it with `cleo share`")),
    }
}

pub(super) fn lost(place: &Place, what: &str) -> Error {
    Code::ChecksumMismatch
        .because(format!("the shared log, {place}, {what}"))
        .fix("this clone has all that it had; a person can found the log again from it with `cleo share`")
}

/// A whole epoch, as it was fetched.
pub(super) struct Epoch {
    place: Place,
    first: CommitId,
    founding: Founding,
    opening: Vec<u8>,
    commits: Vec<Fetched>,
    /// The latest snapshot that may stand in for the commits before it, and their number.
    shortcut: Option<(Vec<u8>, usize)>,
}

impl Epoch {
    pub fn read(remote: &dyn Remote, project: Uid, place: &Place, tip: &CommitId) -> Result<Self> {
        let history = remote.history(tip, None)?.unwrap_or_default();
        let damaged = || lost(place, "is damaged, or is not this project's");
        let (first, later) = history.split_first().ok_or_else(damaged)?;
        let header = Header::of(remote, first)?.filter(|it| it.project == project);
        header.ok_or_else(damaged)?;
        let mut epoch = Self {
            founding: Founding::of(remote, first)?.ok_or_else(damaged)?,
            opening: commits::read(remote, first, None, Part::Snapshot)?.ok_or_else(damaged)?,
            commits: commits::entries_of(remote, first, later)?,
            shortcut: None,
            place: place.clone(),
            first: first.clone(),
        };

        // Anyone who can push can forge a snapshot, but not the signatures of the entries that it stands for.
        let entries = epoch.commits.iter().flat_map(|it| &it.entries);
        if !entries
            .chain([&epoch.opening])
            .any(|lines| lists_approvers(lines))
        {
            for (count, pair) in history.windows(2).enumerate().rev() {
                if let Some(snapshot) =
                    commits::read(remote, &pair[1], Some(&pair[0]), Part::Snapshot)?
                {
                    epoch.shortcut = Some((snapshot, count + 1));
                    break;
                }
            }
        }
        Ok(epoch)
    }

    /// The pin in the config vouches for a clone's first log, and the old rules for each that follows.
    fn check_trusted(
        &self,
        cx: &Query,
        own: Option<&Membership>,
        opening: &Changeset,
    ) -> Result<()> {
        let pinned = (cx.project.config.share.as_ref()).map(|named| &named.founding);
        let is_pinned = pinned == Some(&self.first);
        match own {
            Some(own) if own.founding == self.first && (own.position.is_none() || has_grown(own)) => {
                Ok(())
            }
            Some(own) if own.knows(&self.first) => Err(lost(&self.place, "was rewritten")),
            Some(own) if own.position.is_some() => {
                if !is_pinned && !self.founding.earlier.contains(&own.founding) {
                    return Err(lost(&self.place, "was replaced by another"));
                }
                self.check_approved(cx.db, Some(opening))
            }
            _ if is_pinned => self.check_approved(cx.db, None),
            _ => Err(Code::ChecksumMismatch
                .because(format!(
                    "the shared log, {}, does not begin with the commit that {FOLDER}/config.toml names",
                    self.place
                ))
                .fix("pull the commit that names its new epoch; or a person who trusts it runs `cleo share`")),
        }
    }

    /// `opening` is given where this store knows who the approvers were.
    fn check_approved(&self, db: &Reader, opening: Option<&Changeset>) -> Result<()> {
        let Founding {
            earlier,
            blanked,
            statement,
            signature,
        } = &self.founding;
        let (said, listed) = (read_statement(statement)?, db.approvers()?);
        let is_of_this = said.action == Action::Share
            && Some(said.project) == db.project_id()?
            && said.detail == Founding::detail(earlier, blanked, &self.opening);
        let is_signed =
            (signature.as_ref()).is_some_and(|it| check_signer(statement, it, &listed).is_ok());

        let keys = |all: Vec<Approver>| {
            let listed = all.into_iter().filter(|it| it.removed_at.is_none());
            std::collections::BTreeSet::from_iter(listed.map(|it| it.public_key))
        };
        let theirs = opening.map(Changeset::inserted).transpose()?.map(keys);
        let keeps_approvers = listed.is_empty() || theirs.is_none_or(|it| it == keys(listed));
        if is_of_this && (is_signed || db.policy()?.approval != Level::Signed && keeps_approvers) {
            return Ok(());
        }
        Err(Code::SignatureInvalid
            .because(format!(
                "the shared log, {}, was founded without the approval that this clone's rules demand",
                self.place
            ))
            .fix("a person runs `cleo share` to trust it, or `cleo share --new-epoch` to replace it from this clone"))
    }

    /// Leaves the tables as the log has them. The store's earlier records are put aside, for [`bring_in_own`].
    pub fn adopt<'a>(&self, cx: &'a Mutation<'a>) -> Result<Rebase<'a>> {
        let (db, own) = (cx.db, cx.db.membership()?);
        let damaged = |error: Error| lost(&self.place, &format!("is damaged: {}", error.message));
        let opening = Changeset::from_line(&self.opening).map_err(damaged)?;
        self.check_trusted(cx, own.as_ref(), &opening)?;
        if own.is_none() {
            allowing::allow_all_stored(cx)?;
        }

        let settled = own
            .as_ref()
            .map_or(db.log_head_at_start().seq, |own| own.settled);
        let mut membership = Membership::new(self.place.clone(), self.first.clone(), settled);
        membership.earlier.clone_from(&self.founding.earlier);
        let left = own
            .map(|own| own.founding)
            .filter(|it| !membership.knows(it));
        membership.earlier.extend(left);

        let mut rebase = Rebase::begin(cx, membership)?;
        if has_records(db)? {
            (self.founding.blanked.iter()).try_for_each(|record| db.blank(*record))?;
            export_everything(cx, &Folder::of(cx.project).own_records())?;
        }
        db.clear_shared_tables()?;

        let mut applied = 0;
        if let Some((line, count)) = &self.shortcut {
            let load = || {
                let mark = db.mark();
                load(&mut rebase, &Changeset::from_line(line)?, line)?;
                check_form(&db.changes_since(mark))
            };
            applied = attempt(db, load)?.map_or(*count, |_| 0);
        }
        if applied == 0 {
            load(&mut rebase, &opening, &self.opening).map_err(damaged)?;
        }
        let reached = self.commits[..applied].last().map(|it| &it.commit);
        rebase.membership.position = Some(reached.unwrap_or(&self.first).clone());
        (self.commits[applied..].iter()).try_for_each(|commit| rebase.apply(commit))?;
        Ok(rebase)
    }

    /// Before [`Self::adopt`], which may be refused, so that a log which is not trusted leaves no copies.
    pub fn back_up(&self, cx: &Query) -> Result<Option<Notice>> {
        let own = cx.db.membership()?;
        let is_trusted = || {
            let opening = Changeset::from_line(&self.opening)?;
            self.check_trusted(cx, own.as_ref(), &opening)
        };
        let Some(file) = cx.project.store_file() else {
            return Ok(None);
        };
        if !has_records(cx.db)? || is_trusted().is_err() {
            return Ok(None);
        }
        let kept = snapshots::keep_replaced(cx.db, file)?;
        let (place, kept) = (&self.place, kept.display());
        let text = format!(
            "this clone now follows the log at {place}; its earlier store is kept as {kept}"
        );
        Ok(Some(text.into()))
    }
}

/// A store that once had no place for some of the log's fields reads it all again after an upgrade.
pub(super) fn has_grown(membership: &Membership) -> bool {
    (membership.outgrown).is_some_and(|version| version < SCHEMA_VERSION)
}

fn lists_approvers(lines: &[u8]) -> bool {
    String::from_utf8_lossy(lines).contains(&format!("\"table\":\"{}\"", Approver::TABLE))
}

fn has_records(db: &Reader) -> Result<bool> {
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

fn load(rebase: &mut Rebase, snapshot: &Changeset, line: &[u8]) -> Result<()> {
    let (cx, mark) = (rebase.cx, rebase.cx.db.mark());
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

/// Imports what the clone had before, and gives the news of it. The log's records keep their ids.
pub(super) fn bring_in_own(cx: &Mutation) -> Result<Vec<Notice>> {
    cx.db.set_operation(OPERATION);
    let imported = import_everything(cx, &Folder::of(cx.project).own_records())?;
    let mut notices = Vec::new();
    for moved in &imported.renumbered {
        moved.journal(cx)?;
        notices.push(Notice::from(format!(
            "{} \"{}\" is now {}, since the shared log has given out its id",
            moved.from, moved.title, moved.to
        )));
    }
    notices.truncate(MOST_REMARKS);
    Ok(notices)
}
