//! Approving verified work: what was asked for, what the checks said, and the change.

use cleo_core::calling::Page;
use cleo_core::tasks::change::{CHANGE, FileChange};
use cleo_core::tasks::ledger::JOURNAL;
use cleo_core::tasks::read::{SHOW, TaskDetail};
use cleo_core::tasks::view::OfTask;
use cleo_model::approval::Action;
use cleo_model::board::Hold;
use cleo_model::evidence::{Coverage, CoveredBy};
use cleo_model::ledger::LedgerEntry;
use cleo_model::prose::{clipped, counted, joined};
use cleo_model::task::TaskStatus;
use cleo_model::{Result, TaskId};
use maud::{Markup, html};

use super::offer::Offer;
use crate::web::edit::remarks;
use crate::web::layout::View;
use crate::web::markdown::markdown;
use crate::web::pages::pieces::card_if;
use crate::web::pages::task::notes;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::Visit;

const MOST_DEPENDANTS: usize = 50;

pub fn page(visit: &Visit) -> Result<View> {
    let (site, task_id) = (visit.site, visit.id()?);

    // The offer comes first, so that what is read after it is never older than what it covers.
    let offer = Offer::on(visit, Action::ApproveTask, task_id, &mut |_| Ok(()));
    let detail = visit.ask(&SHOW, OfTask { task_id })?;
    let ledger = visit.ask(&JOURNAL, OfTask { task_id })?.ledger;
    let change = visit.ask(&CHANGE, OfTask { task_id });
    let task = &detail.view.task;

    let freed = freed_by(visit, &detail)?;

    let byline = html! {
        (parts::status(task.status))
        @if let Some(by) = &task.claimed_by { span { "Worked on by " (by) } }
        @if let Some(evidence) = &detail.evidence { span { "Checked " (site.when(evidence.created_at)) } }
    };
    let body = html! {
        (parts::heading(html! { span.id { (task.id) } " " (task.title) }, byline))
        div.split {
            div.stack {
                @if !task.description.is_empty() || !task.acceptance.is_empty() {
                    (parts::card("What was asked", html! {
                        (markdown(&task.description))
                        @if !task.acceptance.is_empty() {
                            div.prose { ul { @for criterion in &task.acceptance { li { (criterion) } } } }
                        }
                    }))
                }
                @if let Some(evidence) = &detail.evidence {
                    (parts::card("Checks", html! {
                        @for coverage in &evidence.checks { (check(coverage)) }
                        @if evidence.checks.is_empty() { p.muted { "It has no checks." } }
                    }))
                }
                (parts::card("The change", change.map_or_else(|error| parts::problem(&error), files)))
            }
            div.stack {
                section.card.ruling[offer.is_ok()] {
                    @match &offer {
                        Ok(offer) => {
                            h2 { "If you approve" }
                            p { "The task is done, on this evidence." }
                            @if !freed.is_empty() {
                                p { (parts::badge(Tone::Good, "frees")) " " (joined(&freed)) }
                            }
                            (offer.button(visit))
                        },
                        Err(_) if task.status == TaskStatus::Done => h2 { "It is done" },
                        Err(_) if task.status != TaskStatus::ApprovalPending => {
                            h2 { "It does not wait for approval" }
                            p { "It must be verified first. Any checks shown here no longer count." }
                        },
                        Err(error) => { h2 { "It cannot be approved now" } (parts::problem(error)) },
                    }
                    @if task.status == TaskStatus::ApprovalPending {
                        (remarks::sending_back(visit, task_id))
                    }
                }
                (card_if("Notes, newest first", notes(site, &detail.notes, &format!("cleo show {task_id}"))))
                @if !ledger.is_empty() { (decided(&ledger)) }
                (record(site, &detail))
            }
        }
    };
    Ok(View {
        is_held: offer.is_ok_and(|offer| offer.is_open(visit)),
        ..View::new(Section::Inbox, format!("Approve {task_id}"), body)
    })
}

/// The tasks that wait for nothing else.
fn freed_by(visit: &Visit, detail: &TaskDetail) -> Result<Vec<TaskId>> {
    let this = Hold::Waits {
        on: detail.view.task.id,
        through: None,
        flagged_by: None,
    };
    let mut freed = Vec::new();
    for &task_id in detail.dependants.iter().take(MOST_DEPENDANTS) {
        let other = visit.ask(&SHOW, OfTask { task_id })?;
        if other.view.task.status == TaskStatus::Ready && other.holds == [this.to_string()] {
            freed.push(task_id);
        }
    }
    Ok(freed)
}

fn check(coverage: &Coverage) -> Markup {
    let (tone, word) = match coverage.covered_by {
        Some(CoveredBy::Run) => (Tone::Good, "passed"),
        Some(CoveredBy::OutputHashes) => (Tone::Good, "matched"),
        Some(CoveredBy::Attestation) => (Tone::Busy, "attested"),
        Some(CoveredBy::Exception) => (Tone::Waiting, "waived"),
        None => (Tone::Bad, "failed"),
    };
    let run = coverage.run.as_ref();
    html! {
        div.tight {
            div.row {
                (parts::badge(tone, word))
                strong { (coverage.name) }
                @if let Some(command) = run.and_then(|run| run.command.as_ref()) { code { (command) } }
            }
            @if let Some(shortfall) = &coverage.shortfall { p { (shortfall) } }
            @if let Some(run) = run.filter(|run| !run.output.trim().is_empty()) {
                details.output open {
                    summary.muted.small { "Output" span.unseen { " of " (coverage.name) } }
                    (parts::verbatim(&run.output))
                }
            }
        }
    }
}

fn files(change: Page<FileChange>) -> Markup {
    html! {
        p.muted {
            (counted(change.total, "file")) " changed."
            @if change.next_offset.is_some() { " The first " (change.items.len()) " are shown." }
        }
        @for file in &change.items {
            details open {
                summary {
                    code { (file.path) }
                    @if let Some(remark) = &file.remark { " " span.muted.small { (remark) } }
                }
                @if !file.diff.is_empty() { (parts::diff(&file.diff)) }
            }
        }
    }
}

fn decided(ledger: &[LedgerEntry]) -> Markup {
    let entries = html! {
        @for entry in ledger { p { (parts::status(entry.decision_type)) " " (clipped(&entry.summary, 300)) } }
    };
    parts::card("Decided along the way", entries)
}

fn record(site: Site, detail: &TaskDetail) -> Markup {
    let task = &detail.view.task;
    let workspace = task.workspace.as_ref();
    let earlier = workspace.map(|place| &place.earlier_changes);
    let decisions =
        html! { @for it in &detail.decisions { div { (site.titled(it.id, &it.title)) } } };
    let facts = [
        ("Task", Some(site.id(task.id))),
        (
            "Rests on",
            (!detail.decisions.is_empty()).then_some(decisions),
        ),
        (
            "Worktree",
            workspace.map(|place| html! { span.small { (place.path) } }),
        ),
        (
            "Earlier tries changed",
            earlier
                .filter(|files| !files.is_empty())
                .map(|files| html! { (joined(files)) }),
        ),
    ];
    parts::card("Record", parts::facts(facts))
}
