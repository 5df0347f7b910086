//! One exchange with the shared log. The store is never locked while git runs.

use std::time::{Duration, Instant};

use cleo_model::Span;
use cleo_model::approval::Approver;
use cleo_model::journal::Head;
use cleo_model::sharing::{CommitId, Membership, OfferedEntry, Place};
use cleo_store::{Changeset, FOLLOWING, Form, Item, Unreserved};

use super::commits::{self, Header, Part};
use super::epoch::{self, Epoch};
use super::folder::{Contact, Folder, Notice};
use super::joining;
use super::rebase::{Rebase, Rebased};
use super::remote::{Draft, Obstacle, Remote, Trouble};
use super::{edits, git, outbox, reserving};
use crate::calling::Cleo;
use crate::interchange::report::Counts;
use crate::prelude::*;
use crate::project::Project;
use crate::system::{default_branch, files};

const TIMEOUT_VARIABLE: &str = "CLEO_REMOTE_TIMEOUT";

/// How long one call of git may take while a command waits for it, and at other times.
const PATIENCE: Span = Span::of_seconds(10);
const LONG_PATIENCE: Span = Span::of_seconds(30);

/// How long a clone goes on trying while others are quicker.
const RACES_FOR: Duration = Duration::from_secs(30);

/// So many pushes that lose to nobody are a refusal.
const MOST_IN_VAIN: u32 = 5;

/// What an exchange is for.
#[derive(Default)]
pub(super) struct Wish {
    /// Otherwise it fetches only when a push shows that there is news.
    pub fetches: bool,
    pub pushes: bool,
    /// It tries a ref again that the host has refused, and reserves numbers even with nothing to send.
    pub insists: bool,
    pub is_patient: bool,
    pub shortages: Vec<Unreserved>,
    /// The entry of the call that waits.
    pub waited_for: Option<Uid>,
}

#[derive(Clone, Default)]
pub struct Exchanged {
    pub received: usize,
    pub sent: usize,
    pub tasks: Counts,
    pub decisions: Counts,
    pub(super) has_lost_own: bool,
    pub(super) has_reserved: bool,
    /// As the exchange left it, if it got its turn.
    pub(super) contact: Option<Contact>,
    /// Whether there is one, if the exchange tried to fill it.
    pub(super) has_outbox: Option<bool>,
    /// The remote was read, but refused the push.
    pub has_used_outbox: bool,
    /// Why it did not do all that it was for.
    pub failure: Option<Error>,
}

pub(super) fn patience(is_patient: bool) -> Result<Span> {
    match std::env::var(TIMEOUT_VARIABLE)
        .ok()
        .filter(|it| !it.is_empty())
    {
        Some(given) => given
            .parse()
            .map_err(|error: Error| error.within(TIMEOUT_VARIABLE)),
        None => Ok(if is_patient { LONG_PATIENCE } else { PATIENCE }),
    }
}

pub(super) fn exchange(cleo: &Cleo, wish: &Wish) -> Exchanged {
    let mut done = Exchanged::default();
    let mut attempt = || {
        let _lock = Folder::of(&cleo.opened()?.0).lock(patience(wish.is_patient)?)?;
        holding_lock(cleo, wish, &mut done)
    };
    done.failure = attempt().err();
    done
}

pub(super) fn holding_lock(cleo: &Cleo, wish: &Wish, done: &mut Exchanged) -> Result<()> {
    let (project, store) = cleo.opened()?;
    let folder = Folder::of(project);
    let mut contact = folder.contact();
    let place = joining::place(project, project.read(store)?.membership()?.as_ref())?;
    let remote = git::connect(project, &place, patience(wish.is_patient)?);
    let outcome = remote.map_err(Trouble::from).and_then(|remote| {
        let mut exchange = Exchange {
            cleo,
            project,
            remote: &*remote,
            place: &place,
            folder: &folder,
            contact: &mut contact,
            wish,
            done,
        };
        exchange.run()
    });

    if let Err(trouble) = &outcome {
        contact.note(trouble);
    }
    contact.tried_at = Some(Timestamp::now());
    contact.tried_for = (project.config.share.as_ref()).map(|it| it.founding.clone());
    folder.save(&contact);
    done.contact = Some(contact.clone());
    if folder.edits().exists() {
        edits::settle(&folder, &project.read(store)?)?;
    }
    if contact.needs_outbox() {
        let is_filled = outbox::fill(project, &project.read(store)?)?;
        done.has_outbox = Some(is_filled);
        done.has_used_outbox = is_filled && contact.trouble.is_none();
    }
    if folder.outbox_mark().exists() {
        outbox::clear(project, &project.read(store)?)?;
    }
    outcome?;
    match contact.refusal.filter(|_| wish.pushes) {
        Some(refusal) => Err(Code::DependencyError.because(refusal)),
        None => Ok(()),
    }
}

struct Exchange<'a> {
    cleo: &'a Cleo,
    project: &'a Project,
    remote: &'a dyn Remote,
    place: &'a Place,
    folder: &'a Folder,
    contact: &'a mut Contact,
    wish: &'a Wish,
    done: &'a mut Exchanged,
}

/// What one push carries.
struct Parcel {
    /// As it stands before, and as it will once the parcel has arrived.
    before: Membership,
    after: Membership,
    head: Head,
    entries: usize,
    /// Changes that this store makes only once the log has them.
    extra: Changeset,
    /// None if the store's entries concern no other clone.
    draft: Option<Draft>,
}

impl Exchange<'_> {
    fn run(&mut self) -> Result<(), Trouble> {
        let pushes = self.wish.pushes && (self.wish.insists || self.contact.may_push());
        let is_in_step = self.contact.is_sound() && self.position()?.is_some();
        if pushes && is_in_step && !self.wish.fetches {
            self.bring_in_own()?;
            if self.send()? {
                return Ok(());
            }
        }

        let (start, mut in_vain) = (Instant::now(), 0);
        for round in 1_u64.. {
            let (before, outbox) = (self.position()?, default_branch::stamp(&self.project.root));
            self.receive()?;
            self.bring_in_own()?;
            if !pushes || self.done.has_lost_own {
                break;
            }
            in_vain = if self.position()? == before {
                in_vain + 1
            } else {
                0
            };
            if in_vain > MOST_IN_VAIN {
                return Err(self.held_up());
            }
            if outbox != self.contact.outbox_seen {
                self.take_offers()?;
            }
            if self.send()? {
                self.contact.outbox_seen = outbox;
                break;
            }
            if start.elapsed() > RACES_FOR {
                let error = Code::ConcurrentModification
                    .because("other clones kept pushing first")
                    .fix("the next exchange tries again; many writers at once need PostgreSQL");
                return Err(Obstacle::Away.with(error));
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(..40 * round.min(15))));
        }
        Ok(())
    }

    fn position(&self) -> Result<Option<CommitId>> {
        self.read(|db| Ok(db.membership()?.and_then(|own| own.position)))
    }

    fn held_up(&self) -> Trouble {
        let (remote, reference) = (&self.place.remote, self.place.reference());
        Obstacle::Refused.with(
            Code::DependencyError
                .because(format!("{remote} refuses {reference} as locked or moved, though nobody has moved it"))
                .fix("have its administrator remove a stale lock, or stop hiding the ref from pushes; then run `cleo sync`"),
        )
    }

    fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        read(&self.project.read(&self.cleo.opened()?.1)?)
    }

    fn tell(&self, notices: impl IntoIterator<Item = Notice>) {
        (notices.into_iter()).for_each(|notice| self.folder.leave(&notice));
    }

    fn receive(&mut self) -> Result<(), Trouble> {
        let remote = self.remote;
        let tip = remote.fetch()?;
        let tip = tip.ok_or_else(|| epoch::lost(self.place, "is missing"))?;
        let header = Header::of(remote, &tip)?;
        header.as_ref().map(Header::check_readable).transpose()?;

        let own = self.read(|db| db.membership())?;
        let position = own.as_ref().filter(|it| !joining::has_grown(it));
        let position = position.and_then(|own| own.position.as_ref());
        if position != Some(&tip) {
            let new = position
                .map(|it| remote.history(&tip, Some(it)))
                .transpose()?;
            let rebased = match position.zip(new.flatten()) {
                Some((position, new)) => self.follow(own.as_ref(), position, &new)?,
                None => self.join(&tip)?,
            };
            self.count(rebased);
        }
        self.contact.note_reached();
        // As a trouble it makes every exchange fetch first, so that nothing is pushed past it.
        Ok(header.as_ref().map_or(Ok(()), Header::check_writable)?)
    }

    fn follow(
        &self,
        own: Option<&Membership>,
        from: &CommitId,
        new: &[CommitId],
    ) -> Result<Rebased> {
        let fetched = commits::entries_of(self.remote, from, new)?;
        self.cleo.follow_log(&|cx| {
            let own = cx.db.membership()?.filter(|it| Some(it) == own);
            let mut rebase = Rebase::begin(cx, own.ok_or_else(replaced)?)?;
            fetched.iter().try_for_each(|it| rebase.apply(it))?;
            rebase.finish(self.wish.waited_for)
        })
    }

    fn join(&self, tip: &CommitId) -> Result<Rebased> {
        let epoch = Epoch::read(self.remote, self.project.config.project_id, self.place, tip)?;
        let kept = self.read(|db| {
            let cx = Query::new(db, self.project, &self.cleo.caller);
            epoch.check_trusted(&cx, db.membership()?.as_ref())?;
            joining::back_up(&cx, &epoch)
        })?;
        let rebased =
            (self.cleo).follow_log(&|cx| joining::adopt(cx, &epoch, self.wish.waited_for))?;
        self.tell(kept);
        Ok(rebased)
    }

    fn count(&mut self, rebased: Rebased) {
        let done = &mut *self.done;
        done.received += rebased.entries;
        done.has_lost_own |= rebased.has_lost_own;
        for (sum, more) in [
            (&mut done.tasks, rebased.tasks),
            (&mut done.decisions, rebased.decisions),
        ] {
            (sum.added, sum.updated) = (sum.added + more.added, sum.updated + more.updated);
        }
        self.tell(rebased.notices);
    }

    fn bring_in_own(&mut self) -> Result<()> {
        let file = self.folder.own_records();
        let is_under_way = |db: &Reader| {
            let work = db.work_after(db.membership()?.map_or(i64::MAX, |it| it.settled))?;
            Ok((work.iter()).any(|set| set.operation.as_deref() == Some(joining::OPERATION)))
        };
        if !file.exists() || self.read(is_under_way)? {
            return Ok(());
        }
        let reply = self.cleo.mutate_for_exchange(&joining::bring_in_own);
        self.tell(reply.warnings.into_iter().map(Notice::from));
        match reply.outcome {
            Ok(notices) => self.tell(notices),
            Err(error) if matches!(error.code, Code::FileError | Code::LockTimeout) => {
                return Err(error);
            }
            Err(error) => {
                let kept = file.with_extension(format!("{}.jsonl", Uid::now_v7()));
                std::fs::rename(&file, &kept)
                    .map_err(|cause| Error::file("rename", &file, cause))?;
                let kept = kept.display();
                self.tell([Notice::from(format!(
                    "this clone's earlier records are not in the shared log: {error}; `cleo import {kept}` tries again"
                ))]);
            }
        }
        match self.read(is_under_way)? {
            true => Ok(()),
            false => files::remove(&file),
        }
    }

    fn take_offers(&self) -> Result<()> {
        let offers = self.read(|db| outbox::offers(self.project, db))?;
        if !offers.is_empty() {
            self.tell(self.cleo.follow_log(&|cx| outbox::take(cx, &offers))?);
        }
        Ok(())
    }

    /// False means that another clone was first.
    fn send(&mut self) -> Result<bool, Trouble> {
        let Some(mut parcel) = self.read(|db| self.pack(db))? else {
            return Ok(true);
        };
        if let Some(draft) = &parcel.draft {
            let Some(commit) = self.remote.push(draft, draft.parent.as_ref())? else {
                return Ok(false);
            };
            parcel.after.position = Some(commit);
            self.contact.note_push();
        }
        self.cleo.follow_log(&|cx| {
            let db = cx.db;
            if db.membership()?.as_ref() != Some(&parcel.before)
                || !db.log_has_passed(&parcel.head)?
            {
                return Err(replaced());
            }
            for item in &parcel.extra.items {
                if let Item::Change(change) = item {
                    db.receive(change)?;
                }
            }
            db.set_membership(Some(&parcel.after))
        })?;
        self.done.sent += parcel.entries;
        self.done.has_reserved = parcel.extra.has_changes();
        files::remove(&self.folder.own_records())?;
        Ok(true)
    }

    fn pack(&self, db: &Reader) -> Result<Option<Parcel>> {
        let before = db.membership()?.ok_or_else(replaced)?;
        let (work, head) = (db.work_after(before.settled)?, db.log_head()?);
        let (mut lines, mut extra) = (Vec::new(), Changeset::new(db.now(), FOLLOWING));
        let has_outbox = self.folder.outbox_mark().exists();
        for own in &work {
            let leaving = db.leaving(own, Form::Result)?.set;
            if !leaving.has_changes() {
                continue;
            }
            lines.push(leaving.to_line());
            // Its file may yet be merged.
            if has_outbox && !db.was_offered(own.uid)? {
                extra.add(None, Some(&OfferedEntry { uid: own.uid }))?;
            }
        }
        let entries = lines.len();
        if entries > 0 || self.wish.insists || !self.wish.shortages.is_empty() {
            reserving::plan(db, &self.wish.shortages, &mut extra)?;
        }
        lines.extend(extra.has_changes().then(|| extra.to_line()));
        if lines.is_empty() && work.is_empty() {
            return Ok(None);
        }

        let content = lines.join("\n") + "\n";
        let mut after = Membership {
            settled: head.seq,
            until_snapshot: before.until_snapshot.saturating_sub(content.len() as u64),
            ..before.clone()
        };
        let mut draft = Draft::after(before.position.clone());
        draft.add(Part::Entries, content.as_bytes())?;
        // No clone would trust one that lists approvers, and this store must have all of it.
        let is_whole = !extra.has_changes() && before.outgrown.is_none();
        if entries > 0 && after.until_snapshot == 0 && is_whole && !db.has_any::<Approver>()? {
            let snapshot = db.snapshot()?.set.to_line();
            draft.add(Part::Snapshot, snapshot.as_bytes())?;
            after.until_snapshot = commits::until_next_snapshot(snapshot.as_bytes());
        }
        Ok(Some(Parcel {
            draft: (!lines.is_empty()).then_some(draft),
            before,
            after,
            head,
            entries,
            extra,
        }))
    }
}

fn replaced() -> Error {
    Code::ConcurrentModification
        .because("the store was replaced during the exchange")
        .fix("run `cleo sync`")
}
