//! From protocol 2026-07-28, a call ends with its question, and the client calls again with the
//! answer. A random ticket (`requestState`) leads that call back to the waiting operation, once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cleo_model::{Code, Result};
use rmcp::model::{ElicitRequest, InputRequest, InputRequiredResult, InputResponses};
use uuid::Uuid;

use super::dialog::{self, Typed};
use super::request::Request;
use super::running::Asking;

/// The key of the one question in `inputRequests`.
const QUESTION: &str = "approval";

const LIFETIME: Duration = Duration::from_secs(30 * 60);

type Open = Mutex<HashMap<String, (Request, Asking)>>;

#[derive(Default)]
pub struct Tickets(Arc<Open>);

impl Tickets {
    pub fn issue(&self, request: Request, asking: Asking) -> InputRequiredResult {
        let ticket = Uuid::new_v4().to_string();
        let question = InputRequest::Elicitation(ElicitRequest::new(asking.form.clone()));
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        open.insert(ticket.clone(), (request, asking));

        let (open, expiring) = (Arc::downgrade(&self.0), ticket.clone());
        tokio::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            open.upgrade().and_then(|open| take(&open, &expiring));
        });
        InputRequiredResult::new(Some([(QUESTION.into(), question)].into()), Some(ticket))
    }

    /// A ticket that comes with another request is spent too.
    pub fn redeem(&self, ticket: &str, request: &Request) -> Result<Asking> {
        let cause = match take(&self.0, ticket) {
            Some((asked_by, asking)) if asked_by == *request => return Ok(asking),
            Some(_) => "this answer was given to the question of another call",
            None => {
                "this answer's question is not open: it was answered, has expired or was never asked"
            }
        };
        Err(Code::InvalidInput
            .because(cause)
            .fix("the answer was not used; call again without requestState, and the person is asked anew"))
    }
}

fn take(open: &Open, ticket: &str) -> Option<(Request, Asking)> {
    open.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .remove(ticket)
}

/// None if the client called again without an answer.
pub fn answer_in(responses: Option<InputResponses>) -> Option<Typed> {
    let result = serde_json::from_value(responses?.remove(QUESTION)?);
    Some(result.map_or(dialog::UNREADABLE, |result| dialog::typed_in(&result)))
}
