//! Runs operations: one transaction each, with files and snapshots after the commit.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cleo_model::Span;
use cleo_store::{Store, Writer};
use serde_json::Value;

use super::context::{Effects, Need, Outside, Prepared};
use super::operation::{Bound, Declaration, Handler, Kind};
use super::{Handoff, Reply, old_ids, registry, two_meanings};
use crate::approval::{Nobody, Person, Question};
use crate::checkout;
use crate::interchange::default_branch::{self, News};
use crate::interchange::report::Imported;
use crate::prelude::*;
use crate::project::log_copy::{self, Copied};
use crate::project::{Caller, Location, Project, RECORDS_FILE, left_behind, snapshots};
use crate::system::files;

/// How often one call may start again after work done with the store unlocked.
const MOST_TRIES: usize = 200;

/// So that a project in which no person acts and no session ends still has snapshots.
const SNAPSHOT_AT_LEAST_EVERY: Span = Span::hours(24);

/// How one call is made.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub dry_run: bool,
    /// Who is asked when the operation turns out to be a person's act.
    pub person: &'a dyn Person,
}

impl Default for Call<'_> {
    fn default() -> Self {
        Self {
            dry_run: false,
            person: &Nobody,
        }
    }
}

/// A caller at a place. The project and its store are opened when first needed.
pub struct Cleo {
    pub caller: Caller,
    /// The words of the command line, among which may be an id that has two meanings.
    pub typed: Vec<String>,
    start: PathBuf,
    opened: OnceCell<(Project, Store)>,
    /// Whether the store has been held against the copy of its log.
    is_compared: Cell<bool>,
    /// What opening had to say, for the next reply.
    notice: Cell<Option<String>>,
}

impl Cleo {
    pub fn new(start: PathBuf, caller: Caller) -> Self {
        Self {
            caller,
            typed: Vec::new(),
            start,
            opened: OnceCell::new(),
            is_compared: Cell::new(false),
            notice: Cell::default(),
        }
    }

    pub fn on(project: Project, store: Store, caller: Caller) -> Self {
        Self {
            caller,
            typed: Vec::new(),
            start: project.root.clone(),
            opened: OnceCell::from((project, store)),
            is_compared: Cell::new(true),
            notice: Cell::default(),
        }
    }

    pub fn start(&self) -> &Path {
        &self.start
    }

    pub(crate) fn opened(&self) -> Result<&(Project, Store)> {
        let opened @ (project, store) = self.connected()?;
        if !self.is_compared.get() {
            let forwarded = log_copy::fast_forward(project, store)?;
            self.notice.set(self.notice.take().or(forwarded));
            self.is_compared.set(true);
        }
        Ok(opened)
    }

    /// The store may still be older than the copy of its log; see [`Self::is_behind`].
    fn connected(&self) -> Result<&(Project, Store)> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let project = Project::find(&self.start)?;
        self.notice.set(project.bring_back_store()?);
        let store = project.open_store()?;
        Ok(self.opened.get_or_init(|| (project, store)))
    }

    /// Asked in the call's own transaction, so that the usual call needs no other.
    /// If it is, the call drops that one, catches up, and begins again.
    fn is_behind(&self, project: &Project, db: &Reader, copied: &Copied, sight: Sight) -> bool {
        (self.is_compared).set(self.is_compared.get() || !copied.is_ahead_of(db));
        !self.is_compared.get()
            || sight > Sight::Record && default_branch::has_moved(project, db).is_some()
    }

    fn catch_up(&self, sight: Sight) -> Result<News> {
        self.opened()?;
        let news = (sight > Sight::Record).then(|| default_branch::catch_up(self));
        Ok(news.unwrap_or_default())
    }

    pub fn run<P: Clone, O>(&self, operation: &Operation<P, O>, params: P, call: Call) -> Reply<O> {
        let declared = operation.declaration;
        let ids = two_meanings::ids_among(declared.name, &self.typed);
        match operation.handler {
            Handler::Standalone(run) => run(params).into(),
            Handler::Global(run) => self.global(call, &|cx| run(cx, params.clone())),
            Handler::Query(run) => self.query(declared, &ids, &|cx| run(cx, params.clone())),
            Handler::Mutate(run) => {
                self.mutation(declared, &ids, call, &|cx| run(cx, params.clone()))
            }
            Handler::Rehearse(run) => self.rehearse(&|cx| run(cx, params.clone())),
        }
    }

    /// Any operation by its name, with JSON in and out.
    pub fn call(&self, name: &str, params: Value, call: Call) -> Reply<Value> {
        let ids = two_meanings::ids_in(name, &params);
        let bound = registry::operation(name).and_then(|operation| {
            Ok((
                operation.declaration(),
                old_ids::bind(operation, params, &|old| self.current_id(old))?,
            ))
        });
        match bound {
            Ok((_, Bound::Standalone(run))) => run().into(),
            Ok((_, Bound::Global(run))) => self.global(call, &run),
            Ok((declared, Bound::Query(run))) => self.query(declared, &ids, &run),
            Ok((declared, Bound::Mutate(run))) if declared.kind == Kind::Query => {
                self.rehearse(&run)
            }
            Ok((declared, Bound::Mutate(run))) => self.mutation(declared, &ids, call, &run),
            Err(error) => Err(error).into(),
        }
    }

    /// The same project with an empty store in memory, for what can go by the files alone.
    pub fn without_store(&self) -> Result<Self> {
        let project = Project {
            location: Location::Scratch,
            ..Project::find(&self.start)?
        };
        let store = project.open_store()?;
        let db = store.write(&|_| Ok(()))?;
        db.set_identity(project.config.project_id, Uid::now_v7())?;
        db.commit()?;
        Ok(Self::on(
            project,
            store,
            Caller {
                session: None,
                ..self.caller.clone()
            },
        ))
    }

    /// One consistent view, for work that is made of several operations.
    pub fn read<O>(&self, run: impl FnOnce(&Query) -> Result<O>) -> Result<O> {
        let (project, store) = self.opened()?;
        let db = project.read(store)?;
        checkout::notice(&db, project, &self.caller, Sight::Whole);
        run(&Query::new(&db, project, &self.caller))
    }

    fn global<O>(&self, call: Call, run: &dyn Fn(&Outside) -> Result<O>) -> Reply<O> {
        let warnings = RefCell::default();
        let outcome = run(&Outside {
            start: &self.start,
            caller: &self.caller,
            dry_run: call.dry_run,
            warnings: &warnings,
        });
        Reply {
            warnings: warnings.take(),
            dry_run: call.dry_run,
            ..outcome.into()
        }
    }

    /// `ids` are those among the call's words, any of which may have two meanings.
    fn query<O>(
        &self,
        declared: Declaration,
        ids: &[String],
        run: &dyn Fn(&Query) -> Result<O>,
    ) -> Reply<O> {
        let mut output = None;
        let reply = self.answer(declared, &mut |cx| {
            two_meanings::warn(cx, ids)?;
            output = Some(run(cx)?);
            Ok(())
        });
        with_output(reply, output)
    }

    fn answer(
        &self,
        declared: Declaration,
        run: &mut dyn FnMut(&Query) -> Result<()>,
    ) -> Result<Reply<()>> {
        if declared.spares_store
            && self.opened.get().is_none()
            && !Project::find(&self.start)?.has_store()
        {
            return self.without_store()?.answer(declared, run);
        }
        let (project, store) = self.connected()?;
        let copied = Copied::now(project);
        let (mut db, mut news) = (project.read(store)?, News::default());
        if self.is_behind(project, &db, &copied, declared.sight) {
            drop(db);
            news = self.catch_up(declared.sight)?;
            db = project.read(store)?;
        }

        checkout::notice(&db, project, &self.caller, declared.sight);
        let cx = Query::new(&db, project, &self.caller);
        cx.warnings.replace(news.warnings);
        if let Some(outdated) = left_behind(&db)? {
            cx.warn(outdated.to_string());
        }
        let mut reply = Reply::from(run(&cx));
        reply.warnings = cx.take_warnings();
        reply.warnings.extend(self.notice.take());
        drop(cx);
        if !copied.is_current(&db) {
            drop(db);
            reply.warnings.extend(log_copy::catch_up(project, store));
        }
        Ok(reply)
    }

    /// One try that is never committed. Its files, snapshot and needs are dropped with it.
    fn rehearse<O>(&self, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let mut output = None;
        let reply = self.try_out(&mut |cx| run(cx).map(|it| output = Some(it)));
        with_output(reply, output)
    }

    fn try_out(&self, run: &mut dyn FnMut(&Mutation) -> Result<()>) -> Result<Reply<()>> {
        let (project, store) = self.opened()?;
        // An older store is upgraded for good, as by any query, and not again in each rehearsal.
        drop(project.read(store)?);

        let prepared = Prepared {
            dry_run: true,
            rehearsal: true,
            ..Prepared::default()
        };
        let db = project.write(store)?;
        let cx = Mutation::new(&db, project, &self.caller, &prepared)?;
        let mut reply = Reply::from(run(&cx).and_then(|()| cx.admit()));
        reply.warnings = cx.query.warnings.take();
        Ok(reply)
    }

    /// A declared operation's, with `ids` as for a query.
    fn mutation<O>(
        &self,
        declared: Declaration,
        ids: &[String],
        call: Call,
        run: &dyn Fn(&Mutation) -> Result<O>,
    ) -> Reply<O> {
        self.mutate(call, &|cx| {
            cx.db.set_operation(declared.name);
            two_meanings::refuse(cx, declared.name, ids)?;
            run(cx)
        })
    }

    pub fn mutate<O>(&self, call: Call, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let mut output = None;
        let reply = self.change(call, &mut |cx| run(cx).map(|it| output = Some(it)));
        with_output(reply, output)
    }

    /// Without a look at the default branch, for what takes that in.
    pub(crate) fn mutate_as_it_stands<O>(&self, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let mut output = None;
        let run = &mut |cx: &Mutation| run(cx).map(|it| output = Some(it));
        let reply = self.transact_until_done(None, None, Call::default(), run);
        with_output(reply, output)
    }

    fn change(
        &self,
        call: Call,
        run: &mut dyn FnMut(&Mutation) -> Result<()>,
    ) -> Result<Reply<()>> {
        let (project, store) = self.connected()?;
        let copied = Copied::now(project);
        let db = project.write(store)?;
        if !self.is_behind(project, &db, &copied, Sight::Whole) {
            return self.transact_until_done(Some(db), None, call, run);
        }
        drop(db);
        let news = self.catch_up(Sight::Whole)?;
        let reply = self.transact_until_done(None, news.imported, call, run);
        let mut reply = reply.unwrap_or_else(|error| Err(error).into());
        reply.warnings.splice(..0, news.warnings);
        Ok(reply)
    }

    /// `arrived` is what the default branch has just brought.
    fn transact_until_done(
        &self,
        mut begun: Option<Writer>,
        arrived: Option<Imported>,
        call: Call,
        run: &mut dyn FnMut(&Mutation) -> Result<()>,
    ) -> Result<Reply<()>> {
        let mut prepared = Prepared {
            dry_run: call.dry_run,
            arrived,
            ..Prepared::default()
        };
        for _ in 0..MOST_TRIES {
            match self.transact(begun.take(), &prepared, run)? {
                (reply, None) => return Ok(reply),
                (_, Some(Need::Work { key, work })) => drop(prepared.work.insert(key, work()?)),
                (_, Some(Need::Person(question))) => match question.put_to(call.person)? {
                    Ok(consent) => prepared.consent = Some(consent),
                    Err(why_not) => return self.leave_for_a_person(&question, &why_not),
                },
            }
        }
        Err(Code::ConcurrentModification
            .because(format!(
                "the call had to unlock the store for checks or git more than {MOST_TRIES} times"
            ))
            .fix("nothing was changed; run such steps one by one, and not in a batch"))
    }

    fn transact(
        &self,
        begun: Option<Writer>,
        prepared: &Prepared,
        run: &mut dyn FnMut(&Mutation) -> Result<()>,
    ) -> Result<(Reply<()>, Option<Need>)> {
        let (project, store) = self.opened()?;
        let db = match begun {
            Some(db) => db,
            None => project.write(store)?,
        };
        let cx = Mutation::new(&db, project, &self.caller, prepared)?;
        let outcome = run(&cx);
        let (mut warnings, mut effects) = (cx.take_warnings(), cx.effects.take());

        let stands = effects.need.is_none() && (outcome.is_ok() || effects.keeps_refusal);
        if stands {
            cx.admit()?;
        }
        if stands && !prepared.dry_run {
            let last = db.last_snapshot_at()?;
            effects.wants_snapshot |=
                last.is_some_and(|last| db.now().since(last) > SNAPSHOT_AT_LEAST_EVERY);
            if effects.wants_snapshot || last.is_none() {
                db.note_snapshot();
            }
            for (path, text) in &effects.sole_copies {
                files::write(&project.root.join(path), text.as_bytes())?;
            }
            db.commit()?;
            warnings.extend(log_copy::catch_up(project, store));
            warnings.extend(self.notice.take());
            warnings.extend(after_commit(project, store, &effects).map(|error| error.to_string()));
        }

        let handoff = effects.handoff.filter(|_| outcome.is_ok());
        Ok((
            Reply {
                outcome,
                warnings,
                handoff,
                dry_run: prepared.dry_run,
            },
            effects.need,
        ))
    }

    fn leave_for_a_person(&self, question: &Question, why_not: &str) -> Result<Reply<()>> {
        let (recorded, _) = self.transact(None, &Prepared::default(), &mut |cx| {
            question.record_request(cx, why_not)
        })?;
        recorded.outcome?;

        let (message, command) = (question.refusal(why_not), question.command());
        let error = Code::HandoffRequired
            .because(&message)
            .fix(format!("ask a person to run `{command}`"));
        Ok(Reply {
            handoff: Some(Handoff { message, command }),
            ..Err(error).into()
        })
    }
}

/// The runner's steps leave the output with their caller, so that they are compiled once and not for each operation.
fn with_output<O>(reply: Result<Reply<()>>, output: Option<O>) -> Reply<O> {
    let reply = reply.unwrap_or_else(|error| Err(error).into());
    reply.and_then(|()| {
        output.ok_or_else(|| Code::GeneralError.because("the operation gave no result"))
    })
}

/// The change is stored by now, so a failure here is only a warning.
fn after_commit(
    project: &Project,
    store: &Store,
    effects: &Effects,
) -> impl Iterator<Item = Error> {
    let mut failures = Vec::new();
    let leaves_files = !matches!(project.location, Location::Scratch);
    for (path, content) in effects.files.iter().filter(|_| leaves_files) {
        let done = match content {
            Some(content) => files::write(&project.root.join(path), content),
            None => files::remove(&project.root.join(path)),
        };
        let sync = if path == RECORDS_FILE {
            "sync"
        } else {
            "adr sync"
        };
        failures.extend(done.err().map(|error| {
            error.fix(format!(
                "the change is stored; `cleo {sync}` writes its files again"
            ))
        }));
    }
    let written = effects.files.keys().filter(|_| leaves_files);
    let folders: BTreeSet<_> = written
        .filter_map(|file| Path::new(file).parent())
        .collect();
    for folder in folders {
        files::clear_drafts(&project.root.join(folder));
    }
    for retirement in effects.retirements.iter().filter(|_| leaves_files) {
        failures.extend(retirement.carry_out(&project.root).err().map(|error| {
            error
                .fix("what was read is stored; run `cleo migrate` again, which takes nothing twice")
        }));
    }
    if effects.wants_snapshot {
        failures.extend(
            snapshots::take(project, store)
                .err()
                .map(|error| error.within("no snapshot was taken")),
        );
    }
    failures.into_iter()
}
