//! Putting an act to a person, and leaving it in the inbox when there is none.

use std::path::PathBuf;

use cleo_model::approval::{Channel, Request};
use cleo_model::digest;
use cleo_model::journal::Entity;

use super::Act;
use crate::prelude::*;
use crate::system::signing;

pub enum Answer {
    Confirmed(Channel),
    SignWith(PathBuf),
    /// With the reason, as the end of a sentence: "there is no terminal".
    No(String),
    /// The call fails with this, and leaves no request: the person is there, and can try again.
    Void(Error),
}

/// A front end's way to reach a person. It is called with the store unlocked.
pub trait Person {
    fn answer(&self, question: &Question) -> Answer;

    /// Who answers, if that is not the caller. An approval is recorded under this name.
    fn name(&self) -> Option<String> {
        None
    }
}

pub struct Nobody;

impl Person for Nobody {
    fn answer(&self, _: &Question) -> Answer {
        Answer::No("nobody can be asked here".into())
    }
}

pub struct Question {
    pub act: Act,
    pub(super) needs_signature: bool,
    pub(super) agent_marker: Option<&'static str>,
    pub(super) listed_keys: Vec<String>,
    pub(super) statement: String,
}

/// A person's yes to one question.
pub(crate) struct Consent {
    pub(super) covers: String,
    pub(super) statement: String,
    pub(super) channel: Channel,
    pub(super) name: Option<String>,
    pub(super) signature: Option<String>,
}

impl Question {
    /// Why a plain yes through this channel would not count, so that nobody is asked in vain.
    pub fn objection_to(&self, channel: Channel) -> Option<String> {
        match self.agent_marker {
            _ if self.needs_signature => Some("this takes an approver's signature".into()),
            Some(marker) if channel == Channel::Terminal => {
                Some(format!("{marker} shows the caller to be an agent"))
            }
            _ => None,
        }
    }

    /// The person's consent, or why there is none.
    pub(crate) fn put_to(
        &self,
        person: &dyn Person,
        root: &std::path::Path,
    ) -> Result<Result<Consent, String>> {
        let (channel, signature) = match person.answer(self) {
            Answer::No(why_not) => return Ok(Err(why_not)),
            Answer::Void(error) => return Err(error),
            Answer::Confirmed(channel) => match self.objection_to(channel) {
                Some(objection) => return Ok(Err(objection)),
                None => (channel, None),
            },
            Answer::SignWith(key) => {
                let signature = signing::sign(root, &key, &self.statement)?;
                let signer = signing::signer(&self.statement, &signature)?.fingerprint;
                if !self.listed_keys.contains(&signer) {
                    return Ok(Err(format!("the key {signer} is not a listed approver's")));
                }
                (Channel::Signature, Some(signature))
            }
        };
        Ok(Ok(Consent {
            covers: self.digest(),
            statement: self.statement.clone(),
            channel,
            name: person.name(),
            signature,
        }))
    }

    /// Of all that an answer covers.
    pub fn digest(&self) -> String {
        let act = &self.act;
        digest::of_json(&(
            act.action,
            &act.subjects,
            &act.detail,
            act.shown(),
            self.needs_signature,
        ))
    }

    pub fn command(&self) -> String {
        let key = if self.needs_signature {
            " --key KEY_FILE"
        } else {
            ""
        };
        format!("{}{key}", self.act.command)
    }

    pub(crate) fn refusal(&self, why_not: &str) -> String {
        format!(
            "{}: only a person can do this, and {why_not}; it waits in `cleo inbox`",
            self.act.headline
        )
    }

    pub(crate) fn record_request(&self, cx: &Mutation, why_not: &str) -> Result<()> {
        let act = &self.act;
        cx.db.put(&Request {
            action: act.action,
            subject: act.typed.clone(),
            summary: act.headline.clone(),
            command: act.command.clone(),
            requested_by: cx.caller_name(),
            requested_at: cx.now(),
        })?;
        let details = json!({"action": act.action, "command": act.command, "refused": why_not});
        cx.log(
            Entity::Request,
            &act.typed,
            Event::ApprovalRequested,
            details,
        )?;

        // The task may have been made by a batch that was rolled back.
        match act
            .refused_move
            .as_ref()
            .filter(|record| cx.db.task(record.task_id).is_ok())
        {
            Some(record) => cx.create(record, Event::ExecutionRecorded, ()),
            None => Ok(()),
        }
    }
}
