//! How a change of the approvers reaches other clones: as a signed note beside the list.

use std::path::Path;

use cleo_formats::{adr, text};
use cleo_model::approval::{Action, Approver, Statement};

use super::approvers::{Candidate, LIST_FILE, enlist, parse_list};
use crate::admit::policy::locks_out;
use crate::approval::read_statement;
use crate::decisions::projection;
use crate::prelude::*;
use crate::system::files;

pub const NOTES: &str = ".cleo/approvers";

pub(super) fn publish(cx: &Mutation, approval: &Approval) -> Result<()> {
    let record = approval.record();
    if record.signature.is_some() {
        let note = adr::render_note(&projection::note(cx.db, record)?)?;
        cx.write_file(&projection::note_file(NOTES, record), note);
    }
    Ok(())
}

fn listed_in(root: &Path) -> Vec<Candidate> {
    let list = text::read(&root.join(LIST_FILE));
    list.map_or_else(|_| Vec::new(), |list| parse_list(&list.text).0)
}

/// A clone that lists nobody takes the default branch's list, as a fresh clone would.
pub(crate) fn take_in_first(cx: &Mutation, root: &Path) -> Result<()> {
    if !cx.db.approvers()?.is_empty() {
        return Ok(());
    }
    for candidate in listed_in(root) {
        if cx.db.approver(candidate.fingerprint())?.is_none() {
            tell(cx, &enlist(cx, &candidate, cx.now())?);
        }
    }
    Ok(())
}

/// Applies, oldest first, the changes that one of this clone's approvers signed and the list still shows.
pub(crate) fn take_in(cx: &Mutation, root: &Path) -> Result<()> {
    let mut notes = Vec::new();
    for name in files::names_in(&root.join(NOTES))
        .iter()
        .filter(|name| name.ends_with(".yaml"))
    {
        let read = text::read(&root.join(NOTES).join(name)).and_then(|read| {
            let note = adr::parse_note(&read.text)?;
            Ok((
                read_statement(note.statement.as_deref().unwrap_or_default())?,
                note,
            ))
        });
        match read {
            Ok((statement, note)) => notes.push((format!("{NOTES}/{name}"), statement, note)),
            Err(error) => cx.warn(format!("{NOTES}/{name}: {error}")),
        }
    }
    notes.sort_by_key(|(_, statement, _)| statement.at);

    let list = listed_in(root);
    for (file, statement, note) in notes {
        let (joining, leaving) = effect_of(cx.db, &statement, &list)?;
        if joining.is_none() && leaving.is_empty() {
            continue;
        }
        let is_on_approvers =
            |action| matches!(action, Action::AddApprover | Action::RemoveApprover);
        let approval = match Approval::proved_for(cx.db, &note, is_on_approvers) {
            Ok(approval) if cx.db.approval(&approval.record().id)?.is_some() => continue,
            Ok(approval) => approval,
            Err(error) => {
                cx.warn(format!(
                    "{file}: {}, so the approvers stay as they are",
                    error.message
                ));
                continue;
            }
        };
        cx.importing(|| {
            approval.store(cx, Event::ApprovalImported, json!({"file": file}))?;
            if let Some(candidate) = joining {
                tell(cx, &enlist(cx, candidate, statement.at)?);
            }
            for mut approver in leaving {
                approver.removed_at = Some(statement.at);
                cx.save(&approver, Event::ApproverRemoved, ())?;
                tell(cx, &approver);
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn effect_of<'a>(
    db: &Reader,
    statement: &Statement,
    list: &'a [Candidate],
) -> Result<(Option<&'a Candidate>, Vec<Approver>)> {
    let mut approvers = db.approvers()?;
    // This clone's first list already shows what older notes did, and what later ones undid.
    if approvers
        .iter()
        .all(|approver| approver.added_at > statement.at)
    {
        return Ok((None, Vec::new()));
    }
    match statement.action {
        Action::AddApprover => {
            let named = list.iter().find(|it| it.as_signed() == statement.detail);
            let known = named.map(|it| db.approver(it.fingerprint())).transpose()?;
            let was_removed_before =
                |it: Approver| it.removed_at.is_some_and(|at| at < statement.at);
            Ok((
                named.filter(|_| known.flatten().is_none_or(was_removed_before)),
                Vec::new(),
            ))
        }
        Action::RemoveApprover => {
            let listed = approvers.len();
            approvers.retain(|approver| {
                statement
                    .detail
                    .split(' ')
                    .any(|key| key == approver.fingerprint)
                    && list
                        .iter()
                        .all(|it| it.fingerprint() != approver.fingerprint)
            });
            if locks_out(&db.policy()?, listed - approvers.len()) {
                approvers.clear();
            }
            Ok((None, approvers))
        }
        _ => Ok((None, Vec::new())),
    }
}

fn tell(cx: &Query, approver: &Approver) {
    let now = if approver.removed_at.is_some() {
        "no longer"
    } else {
        "now"
    };
    cx.warn(format!(
        "{} ({}) is {now} an approver here",
        approver.name, approver.fingerprint
    ));
}
