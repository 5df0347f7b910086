//! A row as a task of this project.

use std::collections::HashSet;

use cleo_core::prelude::*;
use cleo_core::tasks::add::project_paths;
use cleo_formats::trackers::ForeignTask;
use cleo_model::origin::Source;
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{Span, check};

/// Brings the row within the limits of a task, or says why it cannot be stored.
pub(super) fn tidy(cx: &Query, row: &mut ForeignTask) -> Result<()> {
    row.old_id = limits::line("the id", &row.old_id)?;
    row.title = limits::prose("the title", &row.title)?;
    if row.title.chars().count() > limits::LINE_CHARS {
        let short = clipped(&row.title, limits::LINE_CHARS);
        let whole = std::mem::replace(&mut row.title, short);
        row.fields.insert("whole_title".into(), whole.into());
    }
    row.labels.retain(|label| !label.trim().is_empty());
    row.labels = limits::lines("a label", &row.labels)?;
    row.files = project_paths(cx, &row.files)?;
    check::validate(&row.checks)?;
    limits::count("the list of notes", row.notes.len())?;

    let mut links = HashSet::new();
    row.links.retain(|link| links.insert(link.clone()));

    let notes = row.notes.iter();
    let texts = [&row.old_id, &row.title, &row.description]
        .into_iter()
        .chain(&row.acceptance)
        .chain(
            [&row.reason, &row.assignee, &row.claimant, &row.created_by]
                .into_iter()
                .flatten(),
        )
        .chain(notes.flat_map(|note| note.author.iter().chain([&note.text])))
        .chain(row.links.iter().map(|link| &link.to));
    for text in texts {
        if limits::text("a text", text)?.contains('\0') {
            return Err(Code::InvalidInput.because("it holds a NUL character"));
        }
    }
    Ok(())
}

/// Without a parent, and plain.
pub(super) fn task(
    cx: &Query,
    from: Source,
    row: &ForeignTask,
    id: TaskId,
    uid: Uid,
    lease: Span,
) -> Task {
    use TaskStatus::*;
    // The steps of proof and approval were another tool's, and count for nothing here.
    let status = match row.status {
        Draft | Sized => Ready,
        VerificationPending | Verified | ApprovalPending => InProgress,
        other => other,
    };
    let created_at = row.created_at.or(row.updated_at).unwrap_or(cx.now());
    let updated_at = row.updated_at.unwrap_or(created_at);

    Task {
        id,
        uid,
        title: row.title.clone(),
        kind: row.kind,
        status,
        reason: row.reason.clone(),
        blocked_from: (status == Blocked).then_some(Ready),
        priority: row.priority,
        size: row.size,
        parent: None,
        spec_id: None,
        labels: row.labels.clone(),
        files: row.files.clone(),
        protocol: None,
        governed: false,
        profile: row.profile,
        assignee: (row.assignee.as_deref()).and_then(|name| limits::line("assignee", name).ok()),
        not_before: row.not_before,
        claimed_by: row
            .holder()
            .cloned()
            .filter(|name| status.is_leased() && !name.is_empty()),
        lease: None,
        lease_expires_at: status.is_leased().then(|| cx.now().plus(lease)),
        version: 1,
        created_by: row.created_by.clone().unwrap_or_else(|| from.to_string()),
        created_at,
        updated_at,
        started_at: row.started_at,
        completed_at: (status == Done).then(|| row.completed_at.unwrap_or(updated_at)),
        description: row.description.clone(),
        acceptance: row.acceptance.clone(),
        checks: row.checks.clone(),
        review: None,
        workspace: None,
        claimed_in: None,
        handed_off_lease: None,
    }
}
