//! Runs operations: one transaction each, on a store that has caught up with what lies beside it.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};

use cleo_store::Store;
use serde_json::Value;

use super::context::{Need, Outside, Prepared};
use super::operation::{Bound, Declaration, Handler, Kind};
use super::{Reply, old_ids, registry, two_meanings};
use crate::admin::init;
use crate::approval::{Nobody, Person};
use crate::checkout::{self, Look};
use crate::interchange::default_branch::{self, News};
use crate::prelude::*;
use crate::project::log_copy::{self, Copied};
use crate::project::{Caller, Location, Project, left_behind};
use crate::sharing;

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
    pub(super) notice: Cell<Option<String>>,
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

    /// Only for a process that is about to end; see [`Store::leave`].
    pub fn leave(self) {
        if let Some((_, store)) = self.opened.into_inner() {
            store.leave();
        }
    }

    pub(crate) fn opened(&self) -> Result<&(Project, Store)> {
        let opened @ (project, store) = self.connected(self.project()?)?;
        if !self.is_compared.get() {
            let forwarded = log_copy::fast_forward(project, store)?;
            self.notice.set(self.notice.take().or(forwarded));
            self.is_compared.set(true);
        }
        Ok(opened)
    }

    /// Opened, and with a first look at a shared log behind it.
    pub(super) fn joined(&self) -> Result<&(Project, Store)> {
        let opened @ (project, store) = self.opened()?;
        if project.config.share.is_some() && sharing::is_due_to_join(project, &project.read(store)?)
        {
            sharing::calls::join(self);
        }
        Ok(opened)
    }

    fn project(&self) -> Result<Cow<'_, Project>> {
        match self.opened.get() {
            Some((project, _)) => Ok(Cow::Borrowed(project)),
            None => Project::find(&self.start).map(Cow::Owned),
        }
    }

    /// The store may still be older than the copy of its log; see [`Self::is_behind`].
    fn connected(&self, project: Cow<Project>) -> Result<&(Project, Store)> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        self.notice.set(project.bring_back_store()?);
        init::create_if_shared(&project, self)?;
        let store = project.open_store()?;
        Ok(self.opened.get_or_init(|| (project.into_owned(), store)))
    }

    /// Asked in the call's own transaction, so that the usual call needs no other.
    /// If it is, the call drops that one, catches up, and begins again.
    fn is_behind(&self, project: &Project, db: &Reader, copied: &Copied, sight: Sight) -> bool {
        (self.is_compared).set(self.is_compared.get() || !copied.is_ahead_of(db));
        !self.is_compared.get()
            || sharing::is_due_to_join(project, db)
            || sight > Sight::Record && default_branch::has_moved(project, db).is_some()
    }

    fn catch_up(&self, sight: Sight) -> Result<News> {
        self.joined()?;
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
                let mut reply = self.mutation(declared, &ids, call, &|cx| run(cx, params.clone()));
                if let (true, Ok(output)) = (reply.is_provisional, &mut reply.outcome) {
                    (operation.mark_provisional)(output);
                }
                reply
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
            Ok((declared, Bound::Mutate(run))) => {
                let mut reply = self.mutation(declared, &ids, call, &run);
                let output = reply.outcome.as_mut().ok();
                if let Some(field) = output.and_then(|output| output.get_mut("provisional")) {
                    *field = reply.is_provisional.into();
                }
                reply
            }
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
        let project = self.project()?;
        let look = Look::begin(&project.root);
        self.connected(project)?;
        let (project, store) = self.joined()?;
        let db = project.read(store)?;
        if sharing::is_on(project, &db) {
            sharing::calls::keep_fresh(project);
        }
        checkout::notice(&db, project, &self.caller, Sight::Whole, look);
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
        let reply = self.answer_with_news(declared, &mut |cx| {
            two_meanings::warn(cx, ids)?;
            output = Some(run(cx)?);
            Ok(())
        });
        with_output(reply, output)
    }

    /// Waits briefly for an exchange with the shared log if the last one is old. True if one came.
    pub fn wait_for_news(&self) -> bool {
        self.project()
            .is_ok_and(|project| sharing::background::wait_for_one(&project))
    }

    fn answer_with_news(
        &self,
        declared: Declaration,
        run: &mut dyn FnMut(&Query) -> Result<()>,
    ) -> Result<Reply<()>> {
        let mut awaits_news = false;
        let first = self.answer(declared, &mut |cx| {
            run(cx)?;
            awaits_news = cx.awaits_news.get();
            Ok(())
        })?;
        if !(awaits_news && self.wait_for_news()) {
            return Ok(first);
        }
        let mut reply = self.answer(declared, run)?;
        reply.add_news(first.warnings);
        Ok(reply)
    }

    /// A clone of a shared project makes one by itself, where it may write.
    fn lacks_store(&self, project: &Project) -> bool {
        let can_make_one = || self.connected(Cow::Borrowed(project)).is_ok();
        !(project.has_store() || project.config.share.is_some() && can_make_one())
    }

    fn answer(
        &self,
        declared: Declaration,
        run: &mut dyn FnMut(&Query) -> Result<()>,
    ) -> Result<Reply<()>> {
        let project = self.project()?;
        if declared.spares_store && self.opened.get().is_none() && self.lacks_store(&project) {
            return self.without_store()?.answer(declared, run);
        }
        let look = match declared.glances || declared.sight == Sight::Record {
            true => Look::glance(),
            false => Look::begin(&project.root),
        };
        let (project, store) = self.connected(project)?;
        let copied = Copied::now(project);
        let (mut db, mut news) = (project.read(store)?, News::default());
        if self.is_behind(project, &db, &copied, declared.sight) {
            drop(db);
            news = self.catch_up(declared.sight)?;
            db = project.read(store)?;
        }

        checkout::notice(&db, project, &self.caller, declared.sight, look);
        let cx = Query::new(&db, project, &self.caller);
        cx.warnings.replace(news.warnings);
        if let Some(outdated) = left_behind(&db)? {
            cx.warn(outdated.to_string());
        }
        let mut reply = Reply::from(run(&cx));
        reply.warnings = cx.take_warnings();
        reply.warnings.extend(self.notice.take());
        if sharing::is_on(project, &db) {
            reply.add_news(sharing::calls::news(project));
            reply.warnings.extend(sharing::calls::doubt(project, &db));
        }
        drop(cx);
        if !copied.is_current(&db) {
            drop(db);
            reply.warnings.extend(log_copy::catch_up(project, store));
        }
        Ok(reply)
    }

    /// It is never committed, and its files and snapshot are dropped. What it must ask git is asked between tries.
    fn rehearse<O>(&self, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let mut output = None;
        let reply = self.try_out(&mut |cx| run(cx).map(|it| output = Some(it)));
        with_output(reply, output)
    }

    fn try_out(&self, run: &mut dyn FnMut(&Mutation) -> Result<()>) -> Result<Reply<()>> {
        let (project, store) = self.joined()?;
        // An older store is upgraded for good, as by any query, and not again in each rehearsal.
        drop(project.read(store)?);

        let mut prepared = Prepared {
            dry_run: true,
            rehearsal: true,
            ..Prepared::default()
        };
        loop {
            let (key, work) = {
                let db = project.write(store)?;
                let cx = Mutation::new(&db, project, &self.caller, &prepared)?;
                let mut reply = Reply::from(run(&cx).and_then(|()| cx.admit()));
                let need = cx.effects.take().need;
                let Some(Need::Work { key, work }) = need else {
                    reply.warnings = cx.query.warnings.take();
                    return Ok(reply);
                };
                (key, work)
            };
            prepared.work.insert(key, work()?);
        }
    }

    /// A declared operation's, with `ids` as for a query.
    fn mutation<O>(
        &self,
        declared: Declaration,
        ids: &[String],
        call: Call,
        run: &dyn Fn(&Mutation) -> Result<O>,
    ) -> Reply<O> {
        let mut output = None;
        let reply = self.change(call, declared.glances, &mut |cx| {
            cx.db.set_operation(declared.name);
            two_meanings::refuse(cx, declared.name, ids)?;
            run(cx).map(|it| output = Some(it))
        });
        with_output(reply, output)
    }

    pub fn mutate<O>(&self, call: Call, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let mut output = None;
        let reply = self.change(call, false, &mut |cx| run(cx).map(|it| output = Some(it)));
        with_output(reply, output)
    }

    fn change(
        &self,
        call: Call,
        glances: bool,
        run: &mut dyn FnMut(&Mutation) -> Result<()>,
    ) -> Result<Reply<()>> {
        let (project, store) = self.connected(self.project()?)?;
        let prepared = |arrived| Prepared {
            dry_run: call.dry_run,
            glances,
            arrived,
            ..Prepared::default()
        };
        let copied = Copied::now(project);
        let db = project.write(store)?;
        if !self.is_behind(project, &db, &copied, Sight::Whole) {
            return self.transact_until_done(Some(db), prepared(None), call, run);
        }
        drop(db);
        let news = self.catch_up(Sight::Whole)?;
        let reply = self.transact_until_done(None, prepared(news.imported), call, run);
        let mut reply = reply.unwrap_or_else(|error| Err(error).into());
        reply.warnings.splice(..0, news.warnings);
        Ok(reply)
    }
}

/// The runner's steps leave the output with their caller, so that they are compiled once and not for each operation.
pub(super) fn with_output<O>(reply: Result<Reply<()>>, output: Option<O>) -> Reply<O> {
    let reply = reply.unwrap_or_else(|error| Err(error).into());
    reply.and_then(|()| {
        output.ok_or_else(|| Code::GeneralError.because("the operation gave no result"))
    })
}
