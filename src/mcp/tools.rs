//! Takes a tool call through its dialog, if it has one, to the envelope.

use cleo_core::calling::{Cleo, Reply};
use cleo_model::Result;
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use super::dialog;
use super::request::Request;
use super::running::{Runner, Step};
use super::tickets::{self, Tickets};

pub struct Tools {
    runner: Runner,
    tickets: Tickets,
}

impl Tools {
    pub fn new(dry_run: bool) -> Self {
        Self {
            runner: Runner::new(dry_run),
            tickets: Tickets::default(),
        }
    }

    pub async fn call(
        &self,
        cleo: impl FnOnce() -> Cleo + Send + 'static,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let response = self.respond(cleo, call, context).await;
        response.unwrap_or_else(|error| envelope(&Err(error).into()))
    }

    async fn respond(
        &self,
        cleo: impl FnOnce() -> Cleo + Send + 'static,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let request = Request::read(&call.name, call.arguments.unwrap_or_default())?;
        let mut step = match call.request_state {
            None => self.runner.start(cleo, request.clone()).await,
            Some(ticket) => {
                let asking = self.tickets.redeem(&ticket, &request)?;
                match tickets::answer_in(call.input_responses) {
                    Some(typed) => asking.answer(typed).await,
                    None => Step::Asks(asking),
                }
            }
        };

        let is_stateless = context
            .protocol_version()
            .is_some_and(|version| !version.has_initialize());
        loop {
            let asking = match step {
                Step::Done(reply) => return Ok(envelope(&reply)),
                Step::Asks(asking) => asking,
            };
            let typed = if context.ct.is_cancelled() {
                Err("the call was cancelled")
            } else if !dialog::is_supported(context) {
                Err("this client cannot show a dialog")
            } else if is_stateless {
                return Ok(self.tickets.issue(request, asking).into());
            } else {
                dialog::ask_during_call(asking.form.clone(), context).await
            };
            step = asking.answer(typed).await;
        }
    }
}

/// A handoff is no error: the agent did nothing wrong, and trying again will not help.
fn envelope(reply: &Reply<Value>) -> CallToolResponse {
    if reply.outcome.is_ok() || reply.handoff.is_some() {
        CallToolResult::structured(json!(reply)).into()
    } else {
        CallToolResult::structured_error(json!(reply)).into()
    }
}
