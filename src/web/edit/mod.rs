//! The writes that anyone may make, each a form beside the call that it leads to.

pub mod memory;
pub mod remarks;
pub mod task;

use cleo_core::calling::{AnyOperation, Call};
use cleo_formats::text::with_lf;
use cleo_model::Result;
use serde_json::Value;

use super::forms::FROM_FIELD;
use super::outcome::Done;
use super::visit::Visit;
use super::{Routes, form};

pub fn routes() -> Routes {
    Routes::new()
        .route("/edit/add-task", form(task::add))
        .route("/edit/task", form(task::edit))
        .route("/edit/block", form(task::block))
        .route("/edit/unblock", form(task::unblock))
        .route("/edit/note", form(remarks::note))
        .route("/edit/request-changes", form(remarks::request_changes))
        .route("/edit/send-back", form(remarks::send_back))
        .route("/edit/correct", form(memory::correct))
        .route("/edit/retire", form(memory::retire))
}

/// The operation reads the fields as it reads any caller's, so a form needs no checks of its own.
/// `headline` gets the id of the record that it answers with.
fn perform(
    visit: &Visit,
    operation: &dyn AnyOperation,
    params: Value,
    headline: impl FnOnce(&str) -> String,
) -> Result<Done> {
    let name = operation.declaration().name;
    let reply = visit.cleo.call(name, params, Call::default());
    Ok(Done {
        headline: headline(reply.outcome?["id"].as_str().unwrap_or_default()),
        warnings: reply.warnings,
        path: visit.text(FROM_FIELD).unwrap_or("/").to_owned(),
    })
}

fn typed(visit: &Visit, name: &str) -> String {
    with_lf(visit.text(name).unwrap_or_default()).into_owned()
}
