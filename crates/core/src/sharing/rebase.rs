//! Taking a store's own entries back, applying the shared log's, and admitting its own again.

use std::collections::{HashMap, HashSet};

use cleo_model::Span;
use cleo_model::cascade::{DecisionLink, Flag};
use cleo_model::decision::Decision;
use cleo_model::journal::Entity;
use cleo_model::sharing::{Membership, OfferedEntry, RefusedEntry, Step};
use cleo_model::spec::Spec;
use cleo_model::task::Task;
use cleo_store::{Changes, Changeset, FOLLOWING, Form, Item, Mark, Record, Ruins, SCHEMA_VERSION};

use super::commits::Fetched;
use super::folder::{Folder, Notice};
use super::passing::{Source, attempt, pass};
use super::{arrivals, joining};
use crate::decisions::{cascade, late_flags};
use crate::interchange::report::{Counts, MOST_REMARKS};
use crate::prelude::*;

/// The operation of the entry that flags what a rebase has put under an ended decision.
const FLAGGING: &str = "admin.share.flag";
const REFUSING: &str = "admin.share.refuse";

/// It only takes in files, which are still there. So its refusal loses nothing, and is not told.
pub(super) const READING_FILES: &str = "admin.adr.sync";

const CLOCK_TOLERANCE: Span = Span::of_seconds(600);

const OF_FILES: &str = "; an ADR file that was committed or edited since may still show the change";

/// Of a refused entry's words. The store's own log has the rest.
const MOST_KEPT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Rebased {
    pub entries: usize,
    pub tasks: Counts,
    pub decisions: Counts,
    /// The entry whose author is waiting was refused. That is told to nobody else.
    pub has_lost_own: bool,
    pub notices: Vec<Notice>,
}

pub(super) struct Rebase<'a> {
    pub cx: &'a Mutation<'a>,
    pub membership: Membership,
    pub done: Rebased,
    work: Vec<Changeset>,
    /// Each entry of `work` as it would leave, which is how the log has it if it got there.
    as_sent: HashMap<Uid, String>,
    arrived: HashSet<Uid>,
    ruins: Ruins,
    /// The work was made on another epoch, and its numbers were reserved there.
    is_of_other_epoch: bool,
    has_told_of_clock: bool,
}

impl<'a> Rebase<'a> {
    /// Leaves the tables as the shared log has them at the store's position.
    pub fn begin(cx: &'a Mutation<'a>, membership: Membership) -> Result<Self> {
        let work = cx.db.work_after(membership.settled)?;
        let as_sent =
            |set: &Changeset| Ok((set.uid, cx.db.leaving(set, Form::Result)?.set.to_line()));
        let as_sent = work.iter().map(as_sent).collect::<Result<_>>()?;
        work.iter().rev().try_for_each(|set| cx.db.undo(set))?;
        Ok(Self {
            cx,
            membership,
            done: Rebased::default(),
            work,
            as_sent,
            arrived: HashSet::new(),
            ruins: Ruins::default(),
            is_of_other_epoch: false,
            has_told_of_clock: false,
        })
    }

    /// `lost_ids` name nothing in the new epoch, or other records.
    pub fn change_epoch<'b>(&mut self, lost_ids: impl Iterator<Item = &'b String>) {
        self.is_of_other_epoch = true;
        lost_ids.for_each(|id| self.ruins.add_id(id));
    }

    fn tell(&mut self, text: String) {
        if self.done.notices.len() < MOST_REMARKS {
            self.done.notices.push(text.into());
        }
    }

    /// Every clone leaves out the same entries, so one bad entry stops nobody.
    pub fn apply(&mut self, Fetched { commit, entries }: &Fetched) -> Result<()> {
        self.membership.position = Some(commit.clone());
        let Some(entries) = entries else {
            self.tell(format!(
                "the commit {commit:.12} of the shared log was left out: it is malformed or too large"
            ));
            return Ok(());
        };
        let until_snapshot = &mut self.membership.until_snapshot;
        *until_snapshot = until_snapshot.saturating_sub(entries.len() as u64);
        for line in entries
            .split(|byte| *byte == b'\n')
            .filter(|it| !it.is_empty())
        {
            let refusal = match Changeset::from_line(line) {
                Ok(set) => self.apply_entry(&set, line)?,
                Err(malformed) => Some(malformed),
            };
            if let Some(Error { message, .. }) = refusal {
                self.tell(format!(
                    "an entry in the commit {commit:.12} of the shared log was left out: {message:.300}"
                ));
            }
        }
        Ok(())
    }

    fn apply_entry(&mut self, set: &Changeset, line: &[u8]) -> Result<Option<Error>> {
        let (db, mark) = (self.cx.db, self.cx.db.mark());
        if let Some(sent) = self.as_sent.get(&set.uid)
            && let Some(own) = self.work.iter().find(|own| own.uid == set.uid)
        {
            let refusal = attempt(db, || match sent.as_bytes() == line {
                true => pass(db, own, Source::OwnInLog),
                false => pass(db, set, Source::Log).and_then(|()| db.redo_what_stayed(own)),
            })?;
            self.arrived.extend(refusal.is_none().then_some(set.uid));
            return Ok(refusal);
        }

        if let Some(refusal) = attempt(db, || pass(db, set, Source::Log))? {
            return Ok(Some(refusal));
        }
        self.done.entries += 1;
        self.note_unknown(set);
        self.note_clock(set);
        if set.touches::<Decision>() {
            arrivals::journal_decisions(self.cx, &db.changes_since(mark))?;
        }
        Ok(None)
    }

    /// Claims run out by each clone's own clock.
    fn note_clock(&mut self, set: &Changeset) {
        let lead = set.created_at().since(self.cx.now());
        if lead > CLOCK_TOLERANCE && !std::mem::replace(&mut self.has_told_of_clock, true) {
            self.tell(format!(
                "another clone's clock is {} ahead of this one's, so claims run out early or late; correct the wrong one",
                lead.roughly()
            ));
        }
    }

    pub fn note_unknown(&mut self, set: &Changeset) {
        if set.has_unknown {
            self.membership.outgrown = Some(SCHEMA_VERSION);
        }
    }

    /// `waited_for` is the entry of the call that is making this exchange.
    pub fn finish(mut self, waited_for: Option<Uid>) -> Result<Rebased> {
        let (cx, db) = (self.cx, self.cx.db);
        let mut work = Vec::new();
        for set in std::mem::take(&mut self.work) {
            match self.arrived.contains(&set.uid) {
                true => {}
                false if db.was_offered(set.uid)? => db.redo_what_stayed(&set)?,
                false => work.push(set),
            }
        }
        db.seal_as(&Changeset::new(cx.now(), FOLLOWING))?;
        self.membership.settled = db.log_head()?.seq;
        db.set_membership(Some(&self.membership))?;

        let before_own = db.mark();
        for set in &work {
            if set.operation.as_deref() != Some(FLAGGING) {
                self.redo(set, waited_for)?;
            }
        }
        let news = db.changes_since(Mark::START);
        if !work.is_empty() {
            flag_late(cx, [&news, &db.changes_since(before_own)])?;
        }
        arrivals::journal_rules(cx, &news)?;
        self.done.tasks = counts::<Task>(&news)?;
        self.done.decisions = counts::<Decision>(&news)?;
        Ok(self.done)
    }

    fn redo(&mut self, set: &Changeset, waited_for: Option<Uid>) -> Result<()> {
        let db = self.cx.db;
        let refusal = attempt(db, || {
            self.ruins.check(set)?;
            let is_import = |item: &Item| matches!(item, Item::Step(Step::Import));
            let keeps_ids = self.membership.has_changed_epoch
                && !self.is_of_other_epoch
                && set.operation.as_deref() == Some(joining::OPERATION);
            if self.is_of_other_epoch || set.items.iter().any(is_import) {
                check_numbers(db, set, keeps_ids)?;
            }
            pass(db, set, Source::Own)
        })?;
        let Some(refusal) = refusal else {
            return db.seal_as(set);
        };

        let gave_out_ids = self.ruins.add(db, set)?;
        if waited_for == Some(set.uid) {
            self.done.has_lost_own = true;
            return Ok(());
        }
        if gave_out_ids {
            db.drop_reservations();
        }
        let is_made_again = match set.operation.as_deref() {
            Some(joining::OPERATION) => {
                !self.is_of_other_epoch && Folder::of(self.cx.project).own_records().exists()
            }
            // What came from an outbox is offered again.
            operation => operation == Some(READING_FILES) || set.touches::<OfferedEntry>(),
        };
        if !is_made_again {
            // The tables no longer tell which of its memories were private or forgotten.
            let line = self.as_sent.get(&set.uid).map_or("", String::as_str);
            let refused = refused(self.cx, &Changeset::from_line(line.as_bytes())?, &refusal);
            self.done.notices.push(keep_refused(self.cx, &refused)?);
        }
        Ok(())
    }
}

fn counts<T: Record>(changes: &Changes) -> Result<Counts> {
    let changed = changes.of::<T>()?;
    let added = changed.iter().filter(|it| it.before.is_none()).count();
    Ok(Counts {
        added,
        updated: changed.len() - added,
        ..Counts::default()
    })
}

/// For numbers that this log never reserved for the entry, so that another clone may hold them.
fn check_numbers(db: &Reader, set: &Changeset, keeps_ids: bool) -> Result<()> {
    let own = db.number_holder()?;
    for newcomer in set.newcomers().filter(|it| it.kind != Decision::TABLE) {
        if !db.can_number(newcomer, &own, keeps_ids)? {
            let (number, kind) = (newcomer.number, newcomer.kind);
            let cause = format!("another clone has reserved the number {number} for its {kind}");
            return Err(Code::IdCollision.because(cause));
        }
    }
    Ok(())
}

/// One side ended a decision while the other built on it.
pub(super) fn flag_late<'a>(
    cx: &Mutation,
    sides: impl IntoIterator<Item = &'a Changes>,
) -> Result<()> {
    let mut touched = HashSet::new();
    for changes in sides {
        touched.extend(touched_by(cx.db, changes)?);
    }
    if !touched.is_empty() {
        late_flags::flag(cx, &touched)?;
    }
    cx.db.seal_as(&Changeset::new(cx.now(), FLAGGING))
}

/// What may have come to rest on a decision, or has lost its flag.
fn touched_by(db: &Reader, changes: &Changes) -> Result<Vec<ItemId>> {
    let (mut tasks, mut moved) = (Vec::new(), Vec::new());
    for change in changes.of::<Task>()? {
        match (change.before, change.after) {
            (Some(before), Some(after)) if before.parent != after.parent => moved.push(after.id),
            (_, after) => tasks.extend(after.map(|task| task.id)),
        }
    }
    tasks.extend(cascade::with_offspring(db, moved)?);
    let links = changes.of::<DecisionLink>()?.into_iter();
    tasks.extend(links.filter_map(|it| Some(it.after?.task_id)));

    let specs = changes.of::<Spec>()?.into_iter();
    let specs = specs.filter_map(|it| Some(ItemId::Spec(it.after?.id)));
    // Each rebase takes back the flags of the one before, whose news it no longer sees.
    let flags = changes.of::<Flag>()?.into_iter();
    let unflagged = flags.filter(|it| it.after.is_none());
    let unflagged = unflagged.filter_map(|it| Some(it.before?.item_id));
    let tasks = tasks.into_iter().map(ItemId::Task);
    Ok(tasks.chain(specs).chain(unflagged).collect())
}

/// `set` must be in the form in which it may leave.
pub(super) fn refused(cx: &Query, set: &Changeset, refusal: &Error) -> RefusedEntry {
    let content = set.in_words();
    RefusedEntry {
        uid: set.uid,
        agent: set.agent.clone(),
        summary: set.summary(),
        reason: clipped(&refusal.message, 1_000)
            + if set.touches::<Decision>() {
                OF_FILES
            } else {
                ""
            },
        content: content[..content.floor_char_boundary(MOST_KEPT_BYTES)].to_owned(),
        created_at: cx.now(),
    }
}

/// Puts it into the inbox of every clone, by an entry of its own, and gives the news for its author.
pub(super) fn keep_refused(cx: &Mutation, refused: &RefusedEntry) -> Result<Notice> {
    let RefusedEntry {
        summary, reason, ..
    } = refused;
    cx.db.put(refused)?;
    let details = json!({"what": summary, "reason": reason});
    cx.log(Entity::Request, refused.id(), Event::EntryRefused, details)?;
    cx.db.seal_as(&Changeset::new(cx.now(), REFUSING))?;
    Ok(Notice {
        text: format!(
            "the shared log refused {summary}: {reason}; `cleo inbox` keeps what was taken back"
        ),
        agent: refused.agent.clone(),
    })
}
