//! Notes, requests for changes, and sending work back.

use cleo_core::calling::AnyOperation;
use cleo_core::decisions::review;
use cleo_core::pipeline::spec;
use cleo_core::tasks::{send_back, update};
use cleo_model::remark::Remark;
use cleo_model::{Code, DecisionId, Result, TaskId};
use maud::{Markup, html};
use serde_json::json;

use super::{perform, typed};
use crate::web::forms::Form;
use crate::web::outcome::Done;
use crate::web::pages::pieces;
use crate::web::parts;
use crate::web::site::{Place, Section};
use crate::web::visit::Visit;

const REMARK_BYTES: usize = 4_000;

/// Newest first, over the form for another.
pub fn card(visit: &Visit, id: impl ToString, remarks: &[Remark]) -> Markup {
    let (id, remarks) = (id.to_string(), Vec::from_iter(remarks.iter().rev()));
    let list = pieces::list(&remarks, |remark| {
        html! {
            div.note {
                div.muted.small { (parts::status(remark.kind)) " " (pieces::line(&remark.author)) ", " (visit.site.when(remark.created_at)) }
                (pieces::prose_within(REMARK_BYTES, &remark.text, &format!("cleo show {id}")))
            }
        }
    });
    let body = html! { (list.unwrap_or_default()) (noting(visit, &id)) };
    pieces::card_if("Notes", Some(body).filter(|body| !body.0.is_empty()))
}

pub fn noting(visit: &Visit, id: &str) -> Markup {
    let form = Form::new(visit, "note");
    form.posting(
        "Leave a note",
        "Save the note",
        id,
        form.text("Note", "text", ""),
    )
}

pub fn note(visit: &Visit) -> Result<Done> {
    let id = typed(visit, "id");
    let (operation, field): (&dyn AnyOperation, _) = match Place::named(&id) {
        Some(Place::Task(_)) => (&update::NOTE, "taskId"),
        Some(Place::Spec(_)) => (&spec::NOTE, "specId"),
        Some(Place::Decision(_)) => (&review::NOTE, "decisionId"),
        _ => return Err(Code::InvalidInput.because("this record takes no notes")),
    };
    let params = json!({field: id, "text": typed(visit, "text")});
    perform(visit, operation, params, |_| format!("Noted on {id}."))
}

pub fn requesting_changes(visit: &Visit, id: DecisionId) -> Markup {
    let form = Form::new(visit, "request-changes");
    let reason = form.text("What must change", "reason", "");
    form.posting("Request changes", "Return it to its author", id, reason)
}

pub fn request_changes(visit: &Visit) -> Result<Done> {
    let params = json!({"decisionId": typed(visit, "id"), "reason": typed(visit, "reason")});
    let headline = |id: &str| format!("Returned {id} to its author.");
    perform(visit, &review::REQUEST_CHANGES, params, headline).map(to_inbox)
}

pub fn sending_back(visit: &Visit, id: TaskId) -> Markup {
    let form = Form::new(visit, "send-back");
    let reason = form.text("What must change", "reason", "");
    form.posting("Send back", "Return it to its agent", id, reason)
}

pub fn send_back(visit: &Visit) -> Result<Done> {
    let params = json!({"taskId": typed(visit, "id"), "reason": typed(visit, "reason")});
    let headline = |id: &str| format!("Sent {id} back to its agent.");
    perform(visit, &send_back::SEND_BACK, params, headline).map(to_inbox)
}

fn to_inbox(done: Done) -> Done {
    let path = Place::from(Section::Inbox).path();
    Done { path, ..done }
}
