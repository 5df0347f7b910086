//! Starting, ending and resuming sessions. Any number may be open at once.

use cleo_model::SessionId;
use cleo_model::session::{Session, SessionStatus};

use super::handoff;
use crate::prelude::*;
use crate::tasks::hierarchy;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&START, &END, &RESUME, &LIST];

pub const START: Operation<Start, SessionView> =
    Operation::mutate("session.start", Tier::Everyday, start)
        .help("Open a session on the project or on an epic")
        .example(r#"{"epicId":"T001"}"#);

pub const END: Operation<End, SessionView> = Operation::mutate("session.end", Tier::Everyday, end)
    .help("End a session, and store what the next one should know")
    .example(r#"{"note":"The index is half done","nextAction":"Write the migration"}"#);

pub const RESUME: Operation<OfSession, SessionView> =
    Operation::mutate("session.resume", Tier::Lifecycle, resume)
        .help("Go on with a session, also one that a crash never ended")
        .example(r#"{"sessionId":"S001"}"#);

pub const LIST: Operation<List, Page<SessionView>> =
    Operation::query("session.list", Tier::Lifecycle, list)
        .help("Sessions, newest first, with their focus and age")
        .example(r#"{"open":true}"#);

params! {
    pub struct Start {
        pub epic_id: Option<TaskId>,
        pub note: Option<String>,
    }

    pub struct End {
        /// Without it, the caller's open session.
        pub session_id: Option<SessionId>,
        pub note: Option<String>,
        pub next_action: Option<String>,
    }

    pub struct OfSession {
        /// Without it, the caller's latest.
        pub session_id: Option<SessionId>,
    }

    pub struct List {
        #[serde(default)]
        pub open: bool,
        pub agent: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct SessionView {
        #[serde(flatten)]
        pub session: Session,
        pub status: SessionStatus,
        /// The task that its agent has in hand.
        pub current_task: Option<TaskId>,
        pub last_active_at: Timestamp,
    }
}

fn view(db: &Reader, session: Session) -> Result<SessionView> {
    let last_active_at = db.last_active(session.id)?.unwrap_or(session.resumed_at);
    let in_hand = handoff::in_hand(db, &session.agent)?
        .first()
        .map(|task| task.id);
    Ok(SessionView {
        status: session.status(last_active_at, db.now()),
        current_task: in_hand.filter(|_| session.ended_at.is_none()),
        last_active_at,
        session,
    })
}

fn optional(field: &str, text: Option<String>) -> Result<Option<String>> {
    text.map(|text| limits::prose(field, &text)).transpose()
}

/// The named session, else the caller's open one, else the caller's last.
pub(super) fn latest(cx: &Query, named: Option<SessionId>) -> Result<Option<Session>> {
    match named.map_or_else(|| cx.current_session(), |id| Ok(Some(id)))? {
        Some(id) => cx.db.session(id).map(Some),
        None => cx.db.last_ended_session(&Some(cx.caller_name())),
    }
}

fn no_session(cx: &Query) -> Error {
    Code::SessionNotFound
        .because(format!("{} has no such session", cx.caller_name()))
        .fix("`cleo session start` opens one; `cleo session list` shows them all")
}

fn start(cx: &Mutation, args: Start) -> Result<SessionView> {
    if let Some(open) = cx.db.open_session_of(&cx.caller.actor.name)? {
        cx.warn(format!(
            "{open} of {} was never ended; `cleo session resume {open}` goes on with it",
            cx.caller_name()
        ));
    }
    let session = Session {
        id: cx.db.next_id::<Session, _>()?,
        uid: Uid::now_v7(),
        agent: cx.caller_name(),
        epic_id: args
            .epic_id
            .map(|epic| hierarchy::epic(cx.db, epic))
            .transpose()?
            .map(|epic| epic.id),
        note: optional("note", args.note)?,
        next_action: None,
        started_at: cx.now(),
        resumed_at: cx.now(),
        ended_at: None,
        handoff: None,
    };
    cx.enter_session(session.id);
    cx.create(
        &session,
        Event::SessionStarted,
        json!({"epic": session.epic_id}),
    )?;
    view(cx.db, session)
}

fn end(cx: &Mutation, args: End) -> Result<SessionView> {
    let open = latest(cx, args.session_id)?.filter(|session| session.ended_at.is_none());
    let mut session = open.ok_or_else(|| no_session(cx).within("nothing to end"))?;
    session.note = optional("note", args.note)?.or(session.note);
    session.next_action = optional("nextAction", args.next_action)?;
    session.handoff = Some(handoff::compute(cx.db, &session)?);
    session.ended_at = Some(cx.now());
    crate::tasks::claim::hand_off(cx, &session.agent)?;

    cx.enter_session(session.id);
    cx.save(
        &session,
        Event::SessionEnded,
        json!({"note": session.note, "nextAction": session.next_action}),
    )?;
    cx.take_snapshot();
    view(cx.db, session)
}

fn resume(cx: &Mutation, args: OfSession) -> Result<SessionView> {
    let mut session =
        latest(cx, args.session_id)?.ok_or_else(|| no_session(cx).within("nothing to resume"))?;
    // A crash left no handoff, so it is worked out from the journal.
    session.handoff = Some(handoff::compute(cx.db, &session)?);
    let earlier_agent = std::mem::replace(&mut session.agent, cx.caller_name());
    (session.resumed_at, session.ended_at) = (cx.now(), None);

    cx.enter_session(session.id);
    cx.save(
        &session,
        Event::SessionResumed,
        json!({"from": earlier_agent}),
    )?;
    view(cx.db, session)
}

fn list(cx: &Query, args: List) -> Result<Page<SessionView>> {
    let window = window(args.limit, args.offset)?;
    Page::found(cx.db.sessions(&args.agent, args.open, window)?, window).convert(|sessions| {
        sessions
            .into_iter()
            .map(|session| {
                view(
                    cx.db,
                    Session {
                        handoff: None,
                        ..session
                    },
                )
            })
            .collect()
    })
}
