//! Where a file and the store disagree about a decision's status, or the file is gone.

use std::collections::HashSet;

use cleo_model::approval::{Action, Request};
use cleo_model::decision::{Decision, DecisionStatus, Dialect};
use cleo_model::journal::Entity;

use super::intake::{Paired, ids_at};
use super::sync::Synced;
use super::{merged, projection};
use crate::prelude::*;

/// The store's status wins. A file that is behind is rewritten; one that is ahead waits in the inbox.
pub(super) fn compare_status(
    cx: &Mutation,
    file: &Paired,
    files: &[Paired],
    report: &mut Synced,
) -> Result<()> {
    let decision = cx.db.decision(file.id)?;
    let (path, id) = (&file.record.file, file.id);
    match file.record.document.status {
        Some(stated) if decision.status.precedes(stated) => {
            let (action, command) = command_for(
                &decision,
                stated,
                &ids_at(files, &file.record.superseded_by),
            );
            claim(
                cx,
                path,
                &decision,
                format!("{} is {stated}", decision.name()),
                action,
                command,
            )?;
            report.claimed.push(id);
            return Ok(());
        }
        Some(stated) if stated != decision.status => {
            cx.warn(format!(
                "{path}: behind: it says {stated}, but {id} is {}",
                decision.status
            ));
        }
        _ => {}
    }
    if decision.is_approved() {
        report.rewritten += usize::from(projection::repair(cx, &decision)?);
    }

    if decision.status == DecisionStatus::Accepted {
        let olds = cx
            .db
            .decisions_among(&ids_at(files, &file.record.supersedes))?;
        for old in olds
            .iter()
            .filter(|old| old.status == DecisionStatus::Accepted)
        {
            let (action, command) = command_for(old, DecisionStatus::Superseded, &[id]);
            claim(
                cx,
                path,
                old,
                format!("{id} supersedes {}", old.name()),
                action,
                command,
            )?;
            report.claimed.push(old.id);
        }
    }
    Ok(())
}

/// The next act on the way from the decision's status to the stated one.
fn command_for(
    decision: &Decision,
    stated: DecisionStatus,
    successors: &[DecisionId],
) -> (Action, String) {
    let id = decision.id;
    match (decision.status, stated) {
        (_, DecisionStatus::Rejected) => (
            Action::Reject,
            format!("cleo adr reject {id} --reason REASON"),
        ),
        (DecisionStatus::Proposed, _) => (Action::Accept, format!("cleo adr accept {id}")),
        (_, DecisionStatus::Deprecated) => (
            Action::Deprecate,
            format!("cleo adr deprecate {id} --reason REASON"),
        ),
        _ if successors.is_empty() => (
            Action::Supersede,
            format!("cleo adr supersede {id} --by ADR"),
        ),
        _ => {
            let by: String = successors
                .iter()
                .map(|new| format!(" --by {new}"))
                .collect();
            (Action::Supersede, format!("cleo adr supersede {id}{by}"))
        }
    }
}

fn claim(
    cx: &Mutation,
    file: &str,
    on: &Decision,
    what: String,
    action: Action,
    command: String,
) -> Result<()> {
    let stated = match action {
        Action::Accept => DecisionStatus::Accepted,
        Action::Supersede => DecisionStatus::Superseded,
        Action::Deprecate => DecisionStatus::Deprecated,
        _ => DecisionStatus::Rejected,
    };
    let or_merged = merged::way(cx.db, stated)?.map(|way| format!(", or until {way}"));
    let or_merged = or_merged.unwrap_or_default();
    cx.warn(format!(
        "{file}: it says that {what}, which takes a person; {} stays {} until `{command}`{or_merged}",
        on.id, on.status
    ));
    let subject = on.id.to_string();
    if cx
        .db
        .requests()?
        .iter()
        .any(|request| request.subject == subject && request.command == command)
    {
        return Ok(());
    }
    cx.log(
        Entity::Request,
        &subject,
        Event::ApprovalRequested,
        json!({"action": action, "file": file}),
    )?;
    let summary = format!("The file says that {what}");
    cx.db.put(&Request {
        action,
        subject,
        summary,
        command,
        requested_by: file.to_owned(),
        requested_at: cx.now(),
    })
}

/// A missing file never deletes a record. Cleo's own files are written again, unless they are another branch's.
pub(super) fn regenerate(cx: &Mutation, files: &[Paired], report: &mut Synced) -> Result<()> {
    let read: HashSet<_> = files.iter().map(|file| file.id).collect();
    for decision in cx
        .db
        .all_decisions()?
        .iter()
        .filter(|decision| !read.contains(&decision.id))
    {
        match decision.dialect {
            Dialect::Own => report.rewritten += usize::from(projection::repair(cx, decision)?),
            Dialect::Foreign => cx.warn(format!(
                "{}: missing here; {} stays on record",
                decision.file, decision.id
            )),
        }
    }
    for record in cx
        .db
        .approvals()?
        .iter()
        .filter(|record| record.action.is_on_decisions())
    {
        report.rewritten += usize::from(projection::repair_beside(cx, record)?);
    }
    Ok(())
}
