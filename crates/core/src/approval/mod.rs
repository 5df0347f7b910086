//! A person's approval. An [`Approval`] can be made only here, and every person's act needs one.

mod act;
mod question;

use cleo_formats::adr::ApprovalNote;
use cleo_model::actor::{Actor, ActorKind};
use cleo_model::approval::{Action, ApprovalRecord, Channel, Level, Statement, Subject};
use cleo_model::digest;

pub use act::{Act, command_line};
pub(crate) use question::Consent;
pub use question::{Answer, Nobody, Person, Question};

use crate::admit::policy::needs_signature;
use crate::calling::Need;
use crate::prelude::*;
use crate::system::signing;

pub struct Approval {
    record: ApprovalRecord,
    statement: Statement,
}

impl Approval {
    pub fn record(&self) -> &ApprovalRecord {
        &self.record
    }

    pub fn statement(&self) -> &Statement {
        &self.statement
    }

    pub fn person(&self) -> Actor {
        Actor::new(ActorKind::Human, &self.record.by)
    }

    fn new(text: String, by: String, channel: Channel, signature: Option<String>) -> Result<Self> {
        let statement = read_statement(&text)?;
        let record = ApprovalRecord {
            id: digest::of_bytes(text.as_bytes()),
            action: statement.action,
            level: if signature.is_some() {
                Level::Signed
            } else {
                Level::Confirmed
            },
            channel,
            by,
            at: statement.at,
            statement: text,
            signature,
        };
        Ok(Self { record, statement })
    }

    /// What the remote's default branch holds at this commit. The gate admits it only under `merged`.
    pub(crate) fn merged(
        cx: &Mutation,
        action: Action,
        subjects: Vec<Subject>,
        commit: &str,
    ) -> Result<Self> {
        let mut act = Act::new(action, "", String::new(), String::new()).detail(commit);
        act.subjects = subjects;
        let by = format!("commit {commit:.12}");
        let mut approval = Self::new(act.statement(cx)?, by, Channel::Merge, None)?;
        approval.record.level = Level::Merged;
        approval.store(cx, Event::ApprovalGiven, json!({"commit": commit}))?;
        Ok(approval)
    }

    /// The approval that a note in a file proves, which takes a listed approver's signature.
    pub(crate) fn proved_by(db: &Reader, note: &ApprovalNote) -> Result<Self> {
        Self::proved_for(db, note, Action::is_on_decisions)
    }

    /// What the default branch records, in a project that lists nobody who could sign. It is never stored.
    pub(crate) fn recorded_in(db: &Reader, note: &ApprovalNote) -> Result<Self> {
        let text = note.statement.clone().unwrap_or_default();
        let mut approval = Self::new(text, clipped(&note.by, 200), Channel::Terminal, None)?;
        approval.record.level = Level::Imported;
        match Some(approval.statement.project) == db.project_id()? && db.approvers()?.is_empty() {
            true => Ok(approval),
            false => {
                Err(Code::SignatureInvalid.because("the approval is not signed for this project"))
            }
        }
    }

    pub(crate) fn proved_for(
        db: &Reader,
        note: &ApprovalNote,
        travels: fn(Action) -> bool,
    ) -> Result<Self> {
        let (Some(text), Some(signature)) = (&note.statement, &note.signature) else {
            return Err(Code::SignatureInvalid.because("the approval has no signature"));
        };
        if let Some(record) = db
            .approval(&digest::of_bytes(text.as_bytes()))?
            .filter(|known| known.level == Level::Signed && travels(known.action))
        {
            return Ok(Self {
                statement: read_statement(text)?,
                record,
            });
        }

        let by = listed_signer(db, text, signature)?;
        let approval = Self::new(
            text.clone(),
            by,
            Channel::Signature,
            Some(signature.trim().to_owned()),
        )?;
        if Some(approval.statement.project) != db.project_id()?
            || !travels(approval.statement.action)
        {
            return Err(Code::SignatureInvalid
                .because("the signature was made for another project or purpose"));
        }
        Ok(approval)
    }

    pub(crate) fn store(&self, cx: &Mutation, event: Event, details: impl Serialize) -> Result<()> {
        cx.count_approval(self);
        if cx.db.approval(&self.record.id)?.is_some() {
            return Ok(());
        }
        cx.create(&self.record, event, details)?;
        self.statement
            .subjects
            .iter()
            .try_for_each(|subject| cx.db.add_approval_subject(&self.record, subject.uid))
    }
}

pub fn read_statement(text: &str) -> Result<Statement> {
    serde_json::from_str(text).map_err(|cause| {
        Code::SignatureInvalid.because(format!("the statement cannot be read: {cause}"))
    })
}

fn listed_signer(db: &Reader, statement: &str, signature: &str) -> Result<String> {
    let key = signing::signer(statement, signature)?;
    let approver = db
        .approver(&key.fingerprint)?
        .filter(|approver| approver.removed_at.is_none());
    let unlisted = || {
        Code::SignatureInvalid.because(format!(
            "the key {} is not a listed approver's",
            key.fingerprint
        ))
    };
    approver.map(|approver| approver.name).ok_or_else(unlisted)
}

impl Mutation<'_> {
    /// A person's approval of exactly this act. Without one yet, the operation is rolled back,
    /// the person is asked with the store unlocked, and the operation runs again.
    pub fn approval(&self, act: Act) -> Result<Approval> {
        let approvers = self.db.approvers()?;
        let policy = self.db.policy()?;
        let question = Question {
            needs_signature: needs_signature(&policy, &approvers, act.action),
            agent_marker: self.caller.agent_marker,
            listed_keys: approvers
                .into_iter()
                .map(|approver| approver.fingerprint)
                .collect(),
            statement: act.statement(self)?,
            act,
        };

        let approval = match &self.prepared.consent {
            _ if self.prepared.dry_run => {
                if self.is_rehearsal() {
                    self.suppose_person();
                } else {
                    self.warn(format!(
                        "without --dry-run this needs a person: {}",
                        question.act.shown().join("\n")
                    ));
                }
                Approval::new(
                    question.statement,
                    "nobody (dry run)".into(),
                    Channel::Terminal,
                    None,
                )?
            }
            None => return Err(self.suspend(Need::Person(Box::new(question)))),
            Some(consent) if consent.covers != question.digest() => {
                return Err(Code::ConcurrentModification
                    .because(format!(
                        "what was shown for {} changed before it was approved",
                        question.act.typed
                    ))
                    .fix(format!(
                        "nothing was changed; run `{}` again and read it anew",
                        question.command()
                    )));
            }
            Some(Consent {
                statement,
                channel,
                name,
                signature,
                ..
            }) => {
                let by = match signature {
                    Some(signature) => listed_signer(self.db, statement, signature)?,
                    None => name.clone().unwrap_or_else(|| self.caller_name()),
                };
                Approval::new(statement.clone(), by, *channel, signature.clone())?
            }
        };

        let act = &question.act;
        approval.store(
            self,
            Event::ApprovalGiven,
            json!({"act": act.headline, "by": approval.record.by}),
        )?;
        self.db.delete_requests(&act.typed, Some(act.action))?;
        self.take_snapshot();
        Ok(approval)
    }
}
