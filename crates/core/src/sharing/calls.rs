//! What the runner does about sharing, before and after a call's transaction.

use cleo_model::approval::ApprovalRecord;
use cleo_model::session::Session;
use cleo_model::sharing::CloneWrite;
use cleo_model::task::{Task, TaskStatus};
use cleo_store::{Changed, Changes, Form, Mark, Unreserved};

use super::edits::Edits;
use super::exchange::{Exchanged, Wish, exchange};
use super::folder::{Contact, Folder};
use super::remote::Obstacle;
use super::{allowing, background, bound_text, joining, outbox, passing, reserving};
use crate::calling::{Cleo, Effects, Need, Prepared, Reply};
use crate::prelude::*;
use crate::project::{Caller, Project};

/// An exchange that must come before the call can be answered. The call then runs again.
pub(crate) enum Errand {
    /// What is new may change the answer.
    Fetch,
    Reserve(Vec<Unreserved>),
    /// It was asked for.
    Sync,
}

/// An entry that other clones must get.
pub(crate) struct Sending {
    entry: Uid,
    /// Another clone may be doing the same, or this one may be gone before a later exchange.
    waits: bool,
    has_approval: bool,
    edits: Option<Edits>,
}

pub(crate) enum Plan {
    First(Errand),
    /// The call is none of sharing's business.
    Unshared,
    Keep,
    /// The store has yet to take on the log that the config names.
    KeepUnjoined,
    Send(Sending),
}

#[derive(PartialEq)]
pub(crate) enum Fate {
    Stands,
    /// Another clone was first, and the entry has been taken back.
    Lost,
}

enum Delivery {
    /// The log has it, or will get it without being waited for.
    OnItsWay,
    /// With the warning that says why.
    Provisional(String),
    Lost,
}

/// For a mutation that has run, and whose changes have been admitted if they are to stand.
pub(crate) fn before_commit(
    cx: &Mutation,
    outcome: &Result<()>,
    effects: &Effects,
) -> Result<Plan> {
    if cx.prepared.dry_run || cx.prepared.is_of_exchange || !super::is_on(cx.project, cx.db) {
        return Ok(Plan::Unshared);
    }
    // A person is shown the latest, and nothing is refused for what another clone has since mended.
    let may_be_outdated = match (&effects.need, outcome) {
        (Some(need), _) => matches!(need, Need::Person(_)),
        (None, Err(error)) => error.code != Code::InvalidInput,
        (None, Ok(())) => effects.wants_news,
    };
    if may_be_outdated && !cx.prepared.has_fetched {
        return Ok(Plan::First(Errand::Fetch));
    }
    doubt(cx.project, cx.db)
        .into_iter()
        .for_each(|it| cx.warn(it));
    match effects.stands(outcome) {
        true => plan(cx, effects),
        false => Ok(Plan::Keep),
    }
}

/// With the store unlocked, and before the call's files are written. A committed entry stands whatever fails here.
pub(crate) fn after_commit(
    cleo: &Cleo,
    project: &Project,
    plan: Plan,
    prepared: &Prepared,
    reply: &mut Reply<()>,
) -> Fate {
    if matches!(plan, Plan::Unshared) {
        return Fate::Stands;
    }
    let folder = Folder::of(project);
    let mut contact = folder.contact();
    reply.is_provisional = matches!(plan, Plan::KeepUnjoined);
    if let Plan::Send(sending) = plan {
        let delivery = deliver(cleo, &sending, &mut contact);
        match delivery.unwrap_or_else(|error| provisional(&error.to_string())) {
            Delivery::OnItsWay => {}
            Delivery::Provisional(why) => {
                reply.is_provisional = true;
                reply.warnings.push(why);
                let unkept = sending.edits.and_then(|edits| edits.keep(&folder).err());
                reply.warnings.extend(unkept.map(|error| error.to_string()));
            }
            Delivery::Lost => {
                // Of a file that moves, the new one was written before the commit.
                let _ = sending.edits.map(|edits| edits.take_back());
                return Fate::Lost;
            }
        }
    }
    let is_heard = |agent: Option<&str>| {
        prepared.synced.is_some() || agent.is_none_or(|agent| agent == cleo.caller.actor.name)
    };
    reply.add_news(news_after(project, contact, &is_heard));
    Fate::Stands
}

fn plan(cx: &Mutation, effects: &Effects) -> Result<Plan> {
    let Some(membership) = cx.db.membership()? else {
        let contact = Folder::of(cx.project).contact();
        let is_lasting =
            matches!(contact.trouble, Some((Obstacle::Broken, _))) && !contact.is_stale();
        return Ok(match cx.prepared.has_fetched || is_lasting {
            true => Plan::KeepUnjoined,
            false => Plan::First(Errand::Fetch),
        });
    };
    let mut entry = cx.db.entry_so_far()?;
    let mut unreserved = cx.db.unreserved_in(&entry)?;
    if unreserved.iter().any(|it| it.is_chosen) {
        unreserved.retain(|it| it.is_chosen);
        return Ok(Plan::First(Errand::Reserve(unreserved)));
    }
    if !unreserved.is_empty() {
        reserving::cover_private(cx.db)?;
        entry = cx.db.entry_so_far()?;
    }

    let leaving = cx.db.leaving(&entry, Form::Result)?;
    if !leaving.set.has_changes() && membership.position.is_some() {
        return Ok(Plan::Keep);
    }
    let changes = cx.db.changes_since(Mark::START);
    passing::check_form(&changes)?;
    bound_text::check_changes(&changes)?;
    for record in leaving.held_back.iter().take(10) {
        cx.warn(format!(
            "something in {record} looks like a credential, and is held back from the shared log; only this clone has it"
        ));
    }
    allowing::allow_written(cx, &changes)?;
    if leaving.set.has_changes() {
        note_clone(cx, &changes)?;
    }
    let edits = Edits::planned(cx.project, entry.uid, effects);
    Ok(Plan::Send(Sending {
        entry: entry.uid,
        has_approval: entry.touches::<ApprovalRecord>(),
        waits: edits.is_some() || !unreserved.is_empty() || is_exclusive(&changes)?,
        edits,
    }))
}

/// For `cleo log`. An approval bears the time at which the person was asked.
fn note_clone(cx: &Mutation, changes: &Changes) -> Result<()> {
    let Some(clone_id) = cx.db.clone_id() else {
        return Ok(());
    };
    let approvals = changes.of::<ApprovalRecord>()?;
    let asked = approvals.iter().flat_map(|it| &it.after).map(|it| it.at);
    for created_at in asked.chain([cx.now()]) {
        cx.db.insert_if_new(&CloneWrite {
            created_at,
            clone_id,
            account: Caller::account(),
        })?;
    }
    Ok(())
}

fn is_exclusive(changes: &Changes) -> Result<bool> {
    use TaskStatus::*;
    let takes_or_ends = |change: &Changed<Task>| {
        (change.before.as_ref().zip(change.after.as_ref())).is_some_and(|(before, after)| {
            let is_work = matches!(after.status, InProgress | Verified | ApprovalPending | Done);
            let standing = |it: &Task| (it.status, it.claimed_by.clone(), it.claimed_in);
            is_work && standing(before) != standing(after)
        })
    };
    let hands_off = |change: &Changed<Session>| {
        (change.after.as_ref()).is_some_and(|session| session.ended_at.is_some())
    };
    Ok(changes.of()?.iter().any(takes_or_ends)
        || changes.of()?.iter().any(hands_off)
        || !changes.of::<ApprovalRecord>()?.is_empty())
}

pub(crate) fn run_errand(cleo: &Cleo, errand: Errand) -> Result<Exchanged> {
    let contact = Folder::of(&cleo.opened()?.0).contact();
    let try_for = |wish: Wish, is_worth_it: bool| match is_worth_it && contact.is_worth_a_try() {
        true => exchange(cleo, &wish),
        false => Exchanged::default(),
    };
    let fetching = Wish {
        fetches: true,
        ..Wish::default()
    };
    Ok(match errand {
        Errand::Fetch => try_for(fetching, true),
        Errand::Sync => {
            let wish = Wish {
                pushes: true,
                insists: true,
                is_patient: true,
                ..fetching
            };
            exchange(cleo, &wish)
        }
        Errand::Reserve(shortages) => {
            let wish = Wish {
                pushes: true,
                shortages: shortages.clone(),
                ..Wish::default()
            };
            let done = try_for(wish, contact.may_push());
            if !done.has_reserved {
                (cleo.mutate_for_exchange(&|cx| reserving::take_offline(cx, &shortages))).outcome?;
            }
            done
        }
    })
}

/// A clone's first look at the log, which even a read waits for.
pub(crate) fn join(cleo: &Cleo) {
    let wish = Wish {
        fetches: true,
        is_patient: true,
        ..Wish::default()
    };
    if let (None, Ok((project, _))) = (exchange(cleo, &wish).failure, cleo.opened())
        && Folder::of(project).own_records().exists()
    {
        background::start(project);
    }
}

fn provisional(cause: &str) -> Delivery {
    Delivery::Provisional(format!(
        "this is provisional until the shared log has it: {cause}"
    ))
}

pub(crate) fn of_outbox(cause: &str) -> String {
    let folder = outbox::OUTBOX;
    format!(
        "this clone's work is provisional, and reaches the others if you commit {folder}/ with it: {cause}"
    )
}

fn deliver(cleo: &Cleo, sending: &Sending, contact: &mut Contact) -> Result<Delivery> {
    let (project, store) = cleo.opened()?;
    // A clone must learn whether it needs an outbox before its work is committed.
    let is_untried = !contact.has_pushed && contact.hindrance().is_none();
    let (mut failure, mut has_outbox) = (None, None);
    if (sending.waits || is_untried) && contact.is_worth_a_try() {
        let wish = Wish {
            pushes: true,
            waited_for: Some(sending.entry),
            ..Wish::default()
        };
        let done = exchange(cleo, &wish);
        if done.has_lost_own || was_refused(cleo, sending.entry)? {
            return Ok(Delivery::Lost);
        }
        (failure, has_outbox) = (done.failure.map(|error| error.to_string()), done.has_outbox);
        *contact = done
            .contact
            .unwrap_or_else(|| Folder::of(project).contact());
    } else if contact.is_worth_a_try() && (contact.may_push() || contact.is_stale()) {
        background::start(project);
    }

    let Some(cause) = contact.hindrance().or(failure.as_deref()) else {
        return Ok(Delivery::OnItsWay);
    };
    let has_outbox = match has_outbox {
        Some(is_filled) => is_filled,
        None => contact.needs_outbox() && outbox::fill(project, &project.read(store)?)?,
    };
    // The cause can be long, so only the command that met it tells it.
    let cause = if failure.is_some() {
        cause
    } else {
        "`cleo status` tells why"
    };
    Ok(match has_outbox {
        true if sending.has_approval => Delivery::Provisional(format!(
            "this holds only here, since an outbox carries no approval; repeat it in a clone that can push: {cause}"
        )),
        true => Delivery::Provisional(of_outbox(cause)),
        false => provisional(cause),
    })
}

/// By an exchange that came between the commit and the caller's own. The caller hears of it directly.
fn was_refused(cleo: &Cleo, entry: Uid) -> Result<bool> {
    let (project, store) = cleo.opened()?;
    let refused = project.read(store)?.refused_entries()?;
    let Some(own) = refused.into_iter().find(|it| it.uid == entry) else {
        return Ok(false);
    };
    (cleo.mutate_for_exchange(&|cx| cx.db.delete(&own))).outcome?;
    Ok(true)
}

/// Starts an exchange if the last one is old.
pub(crate) fn keep_fresh(project: &Project) {
    refresh(project, &Folder::of(project).contact());
}

fn refresh(project: &Project, contact: &Contact) {
    if contact.is_stale() {
        background::start(project);
    }
}

/// A checkout may name a log that has moved, or one that somebody else would like this clone to feed.
pub(crate) fn doubt(project: &Project, db: &Reader) -> Option<String> {
    let own = db.membership().ok()??;
    let other = joining::other_place(project, &own)?;
    Some(format!(
        "this clone shares through {}, but this checkout's config names {other}; if the log has moved, a person runs `cleo share`",
        own.place
    ))
}

/// What the exchanges have to say to a read. Notices for an agent are kept for its next write.
pub(crate) fn news(project: &Project) -> Vec<String> {
    news_after(project, Folder::of(project).contact(), &|agent| {
        agent.is_none()
    })
}

/// `is_heard` tells, by whom a notice is for, whether telling it settles it.
fn news_after(
    project: &Project,
    contact: Contact,
    is_heard: &dyn Fn(Option<&str>) -> bool,
) -> Vec<String> {
    refresh(project, &contact);
    let mut news = Folder::of(project).notices(|notice| is_heard(notice.agent.as_deref()));
    match contact.trouble {
        Some((_, cause)) if contact.reached_at.is_none() && !contact.has_pushed => news.push(format!(
            "the shared log has not been read, so this clone knows only its own files and work: {cause}"
        )),
        Some((Obstacle::Broken, cause)) => news.push(cause),
        _ => {}
    }
    news
}
