//! A mutation's transaction, made again until nothing more is needed; then its files and its snapshot.

use std::collections::BTreeSet;
use std::path::Path;

use cleo_model::Span;
use cleo_store::{FOLLOWING, Store, Writer};

use super::context::{Effects, Need, Prepared};
use super::runner::with_output;
use super::{Call, Cleo, Handoff, Reply};
use crate::approval::Question;
use crate::prelude::*;
use crate::project::{Location, Project, RECORDS_FILE, log_copy, snapshots};
use crate::sharing::calls::{self, Errand, Fate, Plan};
use crate::system::files;

/// How often one call may start again after work done with the store unlocked.
const MOST_TRIES: usize = 200;

/// So that a project in which no person acts and no session ends still has snapshots.
const SNAPSHOT_AT_LEAST_EVERY: Span = Span::hours(24);

type Run<'a> = &'a mut dyn FnMut(&Mutation) -> Result<()>;

/// How one try ended.
enum Tried {
    Done(Reply<()>),
    Needs(Need),
    /// Another clone was first, so what it committed has been taken back.
    Lost,
}

impl Cleo {
    /// Without a look at the default branch, for what takes that in.
    pub(crate) fn mutate_as_it_stands<O>(&self, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        self.mutate_with(Prepared::default(), run)
    }

    /// A step of an exchange. It starts no other, and writes no file of the worktree.
    pub(crate) fn mutate_for_exchange<O>(&self, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let prepared = Prepared {
            is_of_exchange: true,
            ..Prepared::default()
        };
        self.mutate_with(prepared, &|cx| cx.db.seeing(Sight::Record, || run(cx)))
    }

    /// The same for entries that others have made, which `run` itself must pass through the gate.
    pub(crate) fn follow_log<O>(&self, run: &dyn Fn(&Mutation) -> Result<O>) -> Result<O> {
        let reply = self.mutate_for_exchange(&|cx| {
            cx.db.set_operation(FOLLOWING);
            run(cx).inspect(|_| cx.admit_unchecked())
        });
        reply.outcome
    }

    fn mutate_with<O>(&self, prepared: Prepared, run: &dyn Fn(&Mutation) -> Result<O>) -> Reply<O> {
        let mut output = None;
        let run = &mut |cx: &Mutation| run(cx).map(|it| output = Some(it));
        let reply = self.transact_until_done(None, prepared, Call::default(), run);
        with_output(reply, output)
    }

    pub(super) fn transact_until_done(
        &self,
        mut begun: Option<Writer>,
        mut prepared: Prepared,
        call: Call,
        run: Run,
    ) -> Result<Reply<()>> {
        for _ in 0..MOST_TRIES {
            match self.transact(begun.take(), &prepared, run)? {
                Tried::Done(reply) => return Ok(reply),
                Tried::Lost => prepared.has_fetched = true,
                Tried::Needs(Need::Work { key, work }) => drop(prepared.work.insert(key, work()?)),
                Tried::Needs(Need::Person(question)) => {
                    match question.put_to(call.person, &self.opened()?.0.root)? {
                        Ok(consent) => prepared.consent = Some(consent),
                        Err(why_not) => return self.leave_for_a_person(&question, &why_not),
                    }
                }
                Tried::Needs(Need::Remote(errand)) => {
                    let is_sync = matches!(errand, Errand::Sync);
                    let exchanged = calls::run_errand(self, errand)?;
                    prepared.has_fetched = true;
                    prepared.synced = prepared.synced.or(is_sync.then_some(exchanged));
                }
            }
        }
        Err(Code::ConcurrentModification
            .because(format!(
                "the call had to unlock the store for checks or git more than {MOST_TRIES} times"
            ))
            .fix("nothing was changed; run such steps one by one, and not in a batch"))
    }

    fn transact(&self, begun: Option<Writer>, prepared: &Prepared, run: Run) -> Result<Tried> {
        let (project, store) = self.opened()?;
        let db = match begun {
            Some(db) => db,
            None => project.write(store)?,
        };
        let cx = Mutation::new(&db, project, &self.caller, prepared)?;
        let outcome = run(&cx);
        let mut effects = cx.effects.take();

        let stands = effects.stands(&outcome);
        if stands {
            cx.admit()?;
        }
        let plan = match (
            calls::before_commit(&cx, &outcome, &effects)?,
            effects.need.take(),
        ) {
            (Plan::First(errand), _) => return Ok(Tried::Needs(Need::Remote(errand))),
            (_, Some(need)) => return Ok(Tried::Needs(need)),
            (plan, None) => plan,
        };
        let mut reply = Reply {
            warnings: cx.take_warnings(),
            handoff: effects.handoff.take().filter(|_| outcome.is_ok()),
            dry_run: prepared.dry_run,
            ..outcome.into()
        };
        let is_committed = stands && !prepared.dry_run;
        if is_committed {
            if prepared.is_of_exchange {
                effects.files.clear();
            }
            commit(db, project, &mut effects)?;
            reply.warnings.extend(log_copy::catch_up(project, store));
        }
        if calls::after_commit(self, project, plan, prepared, &mut reply) == Fate::Lost {
            return Ok(Tried::Lost);
        }
        if is_committed {
            if !prepared.is_of_exchange {
                reply.warnings.extend(self.notice.take());
            }
            let failures = after_commit(project, store, &effects);
            reply
                .warnings
                .extend(failures.map(|error| error.to_string()));
        }
        Ok(Tried::Done(reply))
    }

    fn leave_for_a_person(&self, question: &Question, why_not: &str) -> Result<Reply<()>> {
        let recorded = self.mutate_as_it_stands(&|cx| question.record_request(cx, why_not));
        recorded.outcome?;

        let (message, command) = (question.refusal(why_not), question.command());
        let error = Code::HandoffRequired
            .because(&message)
            .fix(format!("ask a person to run `{command}`"));
        Ok(Reply {
            handoff: Some(Handoff { message, command }),
            warnings: recorded.warnings,
            ..Err(error).into()
        })
    }
}

fn commit(db: Writer, project: &Project, effects: &mut Effects) -> Result<()> {
    let last = db.last_snapshot_at()?;
    effects.wants_snapshot |=
        last.is_some_and(|last| db.now().since(last) > SNAPSHOT_AT_LEAST_EVERY);
    if effects.wants_snapshot || last.is_none() {
        db.note_snapshot();
    }
    for (path, text) in &effects.sole_copies {
        files::write(&project.root.join(path), text.as_bytes())?;
    }
    db.commit()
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
