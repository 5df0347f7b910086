//! What an operation works with. A [`Query`] has no way to write.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;

use cleo_model::SessionId;
use cleo_model::journal::{Audited, Entity, Entry};
use cleo_store::{Keyed, Record, Writer};

use super::Handoff;
use super::gate::Admission;
use crate::approval::{Consent, Question};
use crate::checkout::{self, Look};
use crate::interchange::report::Imported;
use crate::prelude::*;
use crate::project::{Caller, Project};
use crate::sharing::calls::Errand;
use crate::sharing::exchange::Exchanged;
use crate::system::files::Retirement;

/// What an operation gets that belongs to the user, and so works outside any project too.
pub struct Outside<'a> {
    pub start: &'a std::path::Path,
    pub caller: &'a Caller,
    pub dry_run: bool,
    pub(super) warnings: &'a RefCell<Vec<String>>,
}

impl Outside<'_> {
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }
}

/// Warnings from code that has only the store to hand, such as of a project that it cannot read.
#[derive(Default)]
pub(crate) struct ReadWarnings(RefCell<BTreeSet<String>>);

impl ReadWarnings {
    pub fn add(db: &Reader, warning: String) {
        db.memo::<Self>().0.borrow_mut().insert(warning);
    }
}

pub struct Query<'a> {
    pub db: &'a Reader<'a>,
    pub project: &'a Project,
    pub caller: &'a Caller,
    pub(super) warnings: RefCell<Vec<String>>,
    pub(super) awaits_news: Cell<bool>,
}

impl<'a> Query<'a> {
    pub(crate) fn new(db: &'a Reader<'a>, project: &'a Project, caller: &'a Caller) -> Self {
        Self {
            db,
            project,
            caller,
            warnings: RefCell::default(),
            awaits_news: Cell::new(false),
        }
    }

    pub fn now(&self) -> Timestamp {
        self.db.now()
    }

    pub fn caller_name(&self) -> String {
        self.caller.actor.name.clone()
    }

    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    /// In a shared project whose last exchange is old, the query runs again after a short wait for the next.
    pub(crate) fn await_news(&self) {
        self.awaits_news.set(true);
    }

    pub(crate) fn outside(&self) -> Outside<'_> {
        Outside {
            start: &self.project.root,
            caller: self.caller,
            dry_run: false,
            warnings: &self.warnings,
        }
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.take();
        warnings.extend(self.db.memo::<ReadWarnings>().0.take());
        warnings
    }

    /// Runs a step whose warnings matter only for some of its results.
    pub fn warning_only_if<T>(
        &self,
        step: impl FnOnce() -> Result<T>,
        matters: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        let before = self.warnings.borrow().len();
        let result = step()?;
        if !matters(&result) {
            self.warnings.borrow_mut().truncate(before);
        }
        Ok(result)
    }

    /// The one that `CLEO_SESSION` names, else the caller's latest open one.
    pub fn current_session(&self) -> Result<Option<SessionId>> {
        match self.caller.session {
            Some(named) => Ok(Some(self.db.session(named)?.id)),
            None => self.db.open_session_of(&self.caller.actor.name),
        }
    }
}

/// Something that must not happen while the store is locked.
pub(crate) enum Need {
    Person(Box<Question>),
    Remote(Errand),
    Work {
        key: String,
        work: Box<dyn FnOnce() -> Result<Box<dyn Any>>>,
    },
}

/// What was got for earlier tries of the same call.
#[derive(Default)]
pub(crate) struct Prepared {
    pub consent: Option<Consent>,
    pub work: HashMap<String, Box<dyn Any>>,
    pub dry_run: bool,
    /// A dry run that also runs no check and asks nobody.
    pub rehearsal: bool,
    /// As the operation is declared.
    pub glances: bool,
    /// What the default branch brought just before the call.
    pub arrived: Option<Imported>,
    /// The call has had its look at the shared log.
    pub has_fetched: bool,
    /// The exchange that the call asked for.
    pub synced: Option<Exchanged>,
    pub is_of_exchange: bool,
}

/// What a mutation leaves for its runner, beside its result.
#[derive(Default)]
pub(crate) struct Effects {
    pub need: Option<Need>,
    pub handoff: Option<Handoff>,
    pub keeps_refusal: bool,
    /// A rehearsal went on as if a person had approved.
    pub supposes_person: bool,
    pub wants_snapshot: bool,
    pub wants_news: bool,
    pub is_batch: bool,
    /// By path from the project root; none removes the file.
    pub files: BTreeMap<String, Option<Vec<u8>>>,
    pub sole_copies: BTreeMap<String, String>,
    pub retirements: Vec<Retirement>,
}

impl Effects {
    /// Whether what the mutation wrote is to be kept.
    pub fn stands(&self, outcome: &Result<()>) -> bool {
        self.need.is_none() && (outcome.is_ok() || self.keeps_refusal)
    }
}

pub struct Mutation<'a> {
    pub db: &'a Writer<'a>,
    pub(crate) prepared: &'a Prepared,
    pub(super) query: Query<'a>,
    pub(super) effects: RefCell<Effects>,
    pub(super) admission: Admission,
    session: Cell<Option<SessionId>>,
}

impl<'a> Deref for Mutation<'a> {
    type Target = Query<'a>;

    fn deref(&self) -> &Query<'a> {
        &self.query
    }
}

impl<'a> Mutation<'a> {
    pub(super) fn new(
        db: &'a Writer<'a>,
        project: &'a Project,
        caller: &'a Caller,
        prepared: &'a Prepared,
    ) -> Result<Self> {
        db.set_agent(&caller.actor.name);
        let look = prepared.glances.then(Look::glance).unwrap_or_default();
        checkout::notice(db, project, caller, Sight::Pauses, look);
        let query = Query::new(db, project, caller);
        let session = Cell::new(query.current_session()?);
        Ok(Self {
            db,
            prepared,
            query,
            effects: RefCell::default(),
            admission: Admission::new(db.mark(), prepared),
            session,
        })
    }

    pub fn create<T: Record + Audited>(
        &self,
        record: &T,
        event: Event,
        details: impl Serialize,
    ) -> Result<()> {
        self.db.insert(record)?;
        self.journal(record, event, details)
    }

    pub fn save<T: Keyed + Audited>(
        &self,
        record: &T,
        event: Event,
        details: impl Serialize,
    ) -> Result<()> {
        self.db.update(record)?;
        self.journal(record, event, details)
    }

    /// Journals the record's state as it now stands.
    pub fn journal<T: Audited>(
        &self,
        record: &T,
        event: Event,
        details: impl Serialize,
    ) -> Result<()> {
        self.db.append(Entry {
            entity_id: record.label(),
            entity_key: record.key(),
            state: Some(record.state()),
            ..self.entry(T::ENTITY, event, details)
        })
    }

    /// Journals something that changes no record's state.
    pub fn log(
        &self,
        entity: Entity,
        label: impl ToString,
        event: Event,
        details: impl Serialize,
    ) -> Result<()> {
        self.db.append(Entry {
            entity_id: label.to_string(),
            ..self.entry(entity, event, details)
        })
    }

    pub(crate) fn entry(&self, entity: Entity, event: Event, details: impl Serialize) -> Entry {
        let details = serde_json::to_string(&details)
            .ok()
            .filter(|json| json != "null");
        Entry {
            origin: String::new(),
            seq: 0,
            event_type: event.to_string(),
            entity_type: entity.to_string(),
            entity_id: String::new(),
            entity_key: String::new(),
            state: None,
            session_id: self.session.get().map(|id| id.to_string()),
            agent: Some(self.caller_name()),
            details: details.unwrap_or_else(|| "{}".into()),
            created_at: self.now(),
            hash: String::new(),
        }
    }

    /// Later journal entries of this call belong to the session.
    pub fn enter_session(&self, session: SessionId) {
        self.session.set(Some(session));
    }

    /// Fails, but commits what has been written, so that the refusal is on record.
    /// Call it only when all that has been written should stand.
    pub fn refuse_on_record(&self, error: Error) -> Error {
        self.effects.borrow_mut().keeps_refusal = true;
        error
    }

    /// Succeeds, but ends with exit 65: a person has the next step.
    pub fn hand_off(&self, message: String, command: String) {
        self.effects.borrow_mut().handoff = Some(Handoff { message, command });
    }

    pub(crate) fn arrived(&self) -> Option<&Imported> {
        self.prepared.arrived.as_ref()
    }

    pub fn is_dry_run(&self) -> bool {
        self.prepared.dry_run
    }

    pub(crate) fn is_rehearsal(&self) -> bool {
        self.prepared.rehearsal
    }

    /// In a batch, of each mutation's result only the id is kept.
    pub(crate) fn is_batch(&self) -> bool {
        self.effects.borrow().is_batch
    }

    /// Whether slow work that only informs is worth unlocking the store for.
    pub(crate) fn can_wait(&self) -> bool {
        !self.is_batch() && !self.is_rehearsal()
    }

    pub(crate) fn suppose_person(&self) {
        self.effects.borrow_mut().supposes_person = true;
    }

    /// Whether what has been rehearsed so far would take a person.
    pub fn supposes_person(&self) -> bool {
        self.effects.borrow().supposes_person
    }

    /// In a shared project, the call runs again after a look at the remote.
    pub(crate) fn look_for_news(&self) {
        self.effects.borrow_mut().wants_news = true;
    }

    /// A whole exchange with the shared log, which is made with the store unlocked.
    pub(crate) fn exchange(&self) -> Result<Exchanged> {
        match &self.prepared.synced {
            Some(exchanged) => Ok(exchanged.clone()),
            None if self.is_dry_run() => Ok(Exchanged::default()),
            None => Err(self.suspend(Need::Remote(Errand::Sync))),
        }
    }

    pub fn take_snapshot(&self) {
        self.effects.borrow_mut().wants_snapshot = true;
    }

    /// Written after the commit, atomically.
    pub fn write_file(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.effects
            .borrow_mut()
            .files
            .insert(path.to_owned(), Some(content.into()));
    }

    /// A file as this mutation will leave it, so that two edits of one file both count.
    pub fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        match self.effects.borrow().files.get(path) {
            Some(Some(content)) => Ok(content.clone()),
            _ => cleo_formats::text::read_bytes(&self.project.root.join(path)),
        }
    }

    /// For text that the store does not hold: it is written before the commit, or the call fails.
    pub fn write_sole_copy(&self, path: &str, text: String) {
        let mut effects = self.effects.borrow_mut();
        effects.sole_copies.insert(path.to_owned(), text);
    }

    pub fn remove_file(&self, path: &str) {
        self.effects
            .borrow_mut()
            .files
            .insert(path.to_owned(), None);
    }

    /// Renamed after the commit.
    pub fn retire_file(&self, retirement: Retirement) {
        self.effects.borrow_mut().retirements.push(retirement);
    }

    /// The result of slow work, such as a child process, which runs with the store unlocked:
    /// the transaction is rolled back, the work is done, and the operation runs again.
    /// `key` must hold all that the work depends on.
    pub fn unlocked<T: Clone + 'static>(
        &self,
        key: String,
        work: impl FnOnce() -> Result<T> + 'static,
    ) -> Result<T> {
        if let Some(done) = self
            .prepared
            .work
            .get(&key)
            .and_then(|done| done.downcast_ref::<T>())
        {
            return Ok(done.clone());
        }
        let work = Box::new(|| work().map(|done| Box::new(done) as Box<dyn Any>));
        Err(self.suspend(Need::Work { key, work }))
    }

    /// The error only unwinds the operation; the runner looks at the need.
    pub(crate) fn suspend(&self, need: Need) -> Error {
        self.effects.borrow_mut().need = Some(need);
        Code::GeneralError.because("the operation was suspended")
    }
}
