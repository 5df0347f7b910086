//! Everything that waits for a person.

use std::time::UNIX_EPOCH;

use cleo_model::approval::{Action, Level};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::journal::Entity;
use cleo_model::task::TaskStatus;
use cleo_store::{DecisionFilter, TaskFilter};

use crate::decisions::{amend, review};
use crate::prelude::*;
use crate::tasks::board;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&INBOX, &DISMISS];

pub const INBOX: Operation<Inbox, Page<InboxItem>> =
    Operation::query("admin.inbox", Tier::Lifecycle, inbox)
        .help("Everything that waits for a person, with the command for each");

pub const DISMISS: Operation<Dismiss, Dismissed> =
    Operation::mutate("admin.inbox.dismiss", Tier::Rare, dismiss)
        .help("Withdraw the requests on one subject; nothing is approved by that")
        .example(r#"{"id":"enforcement"}"#);

params! {
    pub struct Inbox {
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Dismiss {
        /// As the inbox shows it.
        pub id: String,
        /// Only the request for this act.
        pub action: Option<Action>,
    }
}

results! {
    pub struct Waiting {
        pub action: Action,
        pub id: String,
        pub title: String,
        pub holds_up: Option<String>,
        pub by: Option<String>,
        pub since: Timestamp,
        pub command: String,
    }

    pub struct InboxItem {
        #[serde(flatten)]
        pub waiting: Waiting,
        /// What an amendment changes, or what a refused entry held.
        pub diff: Option<String>,
        /// What should happen before a person acts on it.
        pub waits_for: Option<String>,
        /// A proposal that comes back after changes were requested.
        pub is_revised: bool,
    }

    pub struct Dismissed {
        pub dismissed: u64,
    }
}

fn inbox(cx: &Query, args: Inbox) -> Result<Page<InboxItem>> {
    let (mut items, refused) = (Vec::new(), cx.db.refused_entries()?);
    for waiting in waiting(cx.db)? {
        let content = refused.iter().find(|it| it.id() == waiting.id);
        items.push(InboxItem {
            waits_for: comes_first(cx, &waiting)?,
            diff: content.map(|it| it.content.clone()),
            waiting,
            is_revised: false,
        });
    }
    items.sort_by_key(|item| item.waits_for.is_some());
    let page = Page::cut(items, window(args.limit, args.offset)?);
    page.convert(|items| items.into_iter().map(|it| in_detail(cx, it)).collect())
}

fn in_detail(cx: &Query, mut item: InboxItem) -> Result<InboxItem> {
    if let (Action::Accept, Ok(id), None) = (
        item.waiting.action,
        item.waiting.id.parse(),
        &item.waits_for,
    ) {
        item.is_revised = review::was_returned(cx.db, &cx.db.decision(id)?)?;
    }
    if item.waiting.action == Action::Amend {
        let decision = cx.db.decision(item.waiting.id.parse()?)?;
        item.diff = amend::waiting_on(cx, &decision);
        let file = cx.project.root.join(&decision.file).metadata();
        if let Ok(edited) = file.and_then(|file| file.modified()) {
            let edited = edited.duration_since(UNIX_EPOCH).unwrap_or_default();
            item.waiting.since = Timestamp::from_millis(edited.as_millis() as i64);
        }
    }
    Ok(item)
}

fn comes_first(cx: &Query, item: &Waiting) -> Result<Option<String>> {
    Ok(match (item.action, item.id.parse(), item.id.parse()) {
        (Action::Accept | Action::Amend, Ok(id), _) => {
            review::open_request(cx, &cx.db.decision(id)?)?.map(|request| {
                format!(
                    "{} asked for changes: {}",
                    request.author,
                    clipped(&request.text, 300)
                )
            })
        }
        (Action::ApproveTask, _, Ok(id)) => {
            let holds = board::around(cx.db, &[cx.db.task(id)?])?.holds(id);
            holds.first().map(|hold| format!("it {hold}"))
        }
        _ => None,
    })
}

/// Paused work first, since it holds up the most. Verified work stands above the decisions, a ruling
/// on which can make its evidence stale. Another tool's proposals hold up nothing, and come last.
pub fn waiting(db: &Reader) -> Result<Vec<Waiting>> {
    let filter = DecisionFilter {
        status: Some(DecisionStatus::Proposed),
        ..DecisionFilter::default()
    };
    let proposed = db.decisions(&filter, Window::ALL)?.items.into_iter();
    let (imported, own): (Vec<_>, _) =
        proposed.partition(|it| it.approval_level == Some(Level::Imported));

    let mut waiting = unreconciled(db)?;
    waiting.extend(unreconciled_elsewhere(db)?);
    waiting.extend(verified_tasks(db)?);
    waiting.extend(proposals(own));
    waiting.extend(amendments(db)?);
    waiting.extend(unratified(db)?);
    waiting.extend(refused(db)?);
    let imported = proposals(imported);

    for request in db.requests()? {
        // A request to amend stands only for as long as there is an edit.
        if request.action != Action::Amend
            && !waiting
                .iter()
                .chain(&imported)
                .any(|item| item.action == request.action && item.id == request.subject)
        {
            waiting.push(Waiting {
                action: request.action,
                id: request.subject,
                title: request.summary,
                holds_up: None,
                by: Some(request.requested_by),
                since: request.requested_at,
                command: request.command,
            });
        }
    }
    waiting.extend(imported);
    Ok(waiting)
}

fn unreconciled(db: &Reader) -> Result<Vec<Waiting>> {
    let mut waiting = Vec::new();
    for decision in db.unreconciled_decisions()? {
        let open = db.open_flags_of(decision.id)?.len();
        waiting.push(Waiting {
            action: Action::Reconcile,
            id: decision.id.to_string(),
            holds_up: Some(if open > 0 {
                counted(open, "flagged item")
            } else {
                format!("work on {}", joined(&decision.governs))
            }),
            by: decision.approved_by,
            since: decision.updated_at.unwrap_or(decision.created_at),
            command: format!("cleo reconcile {}", decision.id),
            title: format!("{} ({})", decision.title, decision.status),
        });
    }
    Ok(waiting)
}

fn unreconciled_elsewhere(db: &Reader) -> Result<impl Iterator<Item = Waiting>> {
    let ended = crate::remote::reconcile::unreconciled(db)?.into_iter();
    Ok(ended.map(|ended| Waiting {
        action: Action::Reconcile,
        id: ended.decision.to_string(),
        title: format!("{} ({})", ended.sighting.title, ended.sighting.standing),
        holds_up: Some(counted(ended.tasks.len(), "flagged item")),
        by: None,
        since: ended.sighting.changed_at,
        command: format!("cleo reconcile {}", ended.decision),
    }))
}

fn proposals(all: Vec<Decision>) -> Vec<Waiting> {
    let (unknown, proposals): (Vec<_>, Vec<_>) =
        all.into_iter().partition(Decision::has_unknown_status);
    // Nobody proposed these, and one act settles them.
    let unknown = unknown.first().map(|first| Waiting {
        action: Action::Ratify,
        id: "unknown".into(),
        title: format!(
            "{} whose status is unknown",
            counted(unknown.len(), "decision")
        ),
        holds_up: None,
        by: None,
        since: first.created_at,
        command: "cleo adr ratify --unknown".into(),
    });
    let proposals = proposals.into_iter().map(|decision| Waiting {
        action: Action::Accept,
        id: decision.id.to_string(),
        holds_up: decision.epic_id.map(|epic| format!("the epic {epic}")),
        by: decision.proposed_by,
        since: decision.created_at,
        command: format!("cleo adr accept {}", decision.id),
        title: decision.title,
    });
    proposals.chain(unknown).collect()
}

fn amendments(db: &Reader) -> Result<impl Iterator<Item = Waiting>> {
    let edited = db.decisions_to_amend()?.into_iter();
    Ok(edited.map(|decision| Waiting {
        action: Action::Amend,
        id: decision.id.to_string(),
        title: format!("{} (its file was edited)", decision.title),
        holds_up: None,
        by: None,
        since: decision.updated_at.unwrap_or(decision.created_at),
        command: format!("cleo adr amend {}", decision.id),
    }))
}

fn verified_tasks(db: &Reader) -> Result<Vec<Waiting>> {
    let filter = TaskFilter {
        status: Some(TaskStatus::ApprovalPending),
        ..TaskFilter::default()
    };
    let mut waiting = Vec::new();
    for task in db.tasks(&filter, Window::ALL)?.items {
        let dependants = db.dependencies_on(&[task.id])?;
        waiting.push(Waiting {
            action: Action::ApproveTask,
            id: task.id.to_string(),
            holds_up: (!dependants.is_empty())
                .then(|| joined(dependants.iter().map(|(dependant, _)| dependant))),
            by: task.claimed_by,
            since: task.updated_at,
            command: format!("cleo approve {}", task.id),
            title: task.title,
        });
    }
    Ok(waiting)
}

/// A whole imported log is one item, as it is one act.
fn unratified(db: &Reader) -> Result<Option<Waiting>> {
    let mut found = db.decisions(&DecisionFilter::UNRATIFIED, Window::first(1))?;
    Ok(found.items.pop().map(|first| {
        let (id, title, argument) = match found.total {
            1 => (
                first.id.to_string(),
                format!("{} (only its file says accepted)", first.title),
                first.id.to_string(),
            ),
            total => (
                "all".into(),
                format!("{total} decisions that only their files call accepted"),
                "--all".into(),
            ),
        };
        Waiting {
            action: Action::Ratify,
            id,
            title,
            holds_up: Some("specifications on them".into()),
            by: None,
            since: first.created_at,
            command: format!("cleo adr ratify {argument}"),
        }
    }))
}

/// Whoever still wants one does it again.
fn refused(db: &Reader) -> Result<impl Iterator<Item = Waiting>> {
    let entries = db.is_shared().then(|| db.refused_entries()).transpose()?;
    Ok(entries.into_iter().flatten().map(|refused| Waiting {
        action: Action::Redo,
        id: refused.id(),
        title: format!(
            "The shared log refused {}: {}",
            refused.summary, refused.reason
        ),
        holds_up: None,
        command: format!("cleo inbox --dismiss {}", refused.id()),
        by: refused.agent,
        since: refused.created_at,
    }))
}

fn dismiss(cx: &Mutation, args: Dismiss) -> Result<Dismissed> {
    let id = super::journal::canonical(&args.id);
    let mut dismissed = cx.db.delete_requests(&id, args.action)?;
    for refused in cx.db.refused_entries()?.iter().filter(|it| it.id() == id) {
        cx.db.delete(refused)?;
        dismissed += 1;
    }
    if dismissed > 0 {
        cx.log(Entity::Request, id, Event::RequestDismissed, ())?;
    }
    Ok(Dismissed { dismissed })
}
