//! The journal's chains, and the approvals as of their place in it.

use std::collections::{HashMap, HashSet};

use cleo_model::Keyword;
use cleo_model::approval::{ApprovalRecord, Level};
use cleo_model::journal::{Entry, Head};
use cleo_model::policy::Policy;

use super::tampered;
use crate::approval::read_statement;
use crate::prelude::*;
use crate::system::signing;

/// The heads that statements name, each with the journal's entry at which it stood, once that is known.
/// A statement names the log's head; one from before the log names the journal's.
pub(super) type NamedHeads = HashMap<String, Option<i64>>;

pub(super) fn named_heads(db: &Reader) -> Result<NamedHeads> {
    let approvals = db.approvals()?.into_iter();
    let statements = approvals.filter_map(|record| read_statement(&record.statement).ok());
    Ok(statements.map(|statement| (statement.head, None)).collect())
}

#[derive(Default)]
pub(super) struct Replayed {
    pub entries: usize,
    /// The keys of the decisions that have a `decision_recorded` entry.
    pub recorded: HashSet<String>,
    pub signatures: usize,
    pub signed_through: Option<i64>,
}

/// What held at the point that the replay has reached.
#[derive(Default)]
struct Then {
    heads: HashMap<String, Head>,
    listed_keys: HashSet<String>,
    demands_signatures: bool,
    named_heads: NamedHeads,
}

pub(super) fn replay(db: &Reader, named_heads: NamedHeads) -> Result<Replayed> {
    let approvals: HashMap<_, _> = db
        .approvals()?
        .into_iter()
        .map(|record| (record.id.clone(), record))
        .collect();
    let project = db.project_id()?;
    let (mut replayed, mut then) = (Replayed::default(), Then::default());
    then.named_heads = named_heads;

    let origin = db.origin()?;
    db.each_in_order(|entry: Entry| {
        then.follow(&entry)?;
        replayed.entries += 1;
        // Another store's chain must be whole, but it vouches for nothing here.
        if entry.origin != origin {
            return Ok(());
        }
        then.take_in(&entry);
        match Event::exactly(&entry.event_type) {
            Some(Event::DecisionRecorded) => {
                replayed.recorded.insert(entry.entity_key.clone());
            }
            Some(event @ (Event::ApprovalGiven | Event::ApprovalImported)) => {
                if let Some(record) = approvals.get(&entry.entity_key) {
                    let head = then
                        .check_approval(record, project, event == Event::ApprovalGiven)
                        .map_err(|error| error.within(name(&entry)))?;
                    replayed.signatures += usize::from(record.signature.is_some());
                    replayed.signed_through = replayed.signed_through.max(head);
                }
            }
            _ => {}
        }
        Ok(())
    })?;

    let (reached, stored) = (then.heads.remove(&origin).unwrap_or_default(), db.head()?);
    if reached != stored {
        let cause = format!(
            "the journal ends at entry {}, but its head is recorded as entry {} ({:.12})",
            reached.seq, stored.seq, stored.hash
        );
        return Err(tampered(Code::ChecksumMismatch, cause));
    }
    Ok(replayed)
}

fn name(entry: &Entry) -> String {
    format!(
        "journal entry {} ({} {})",
        entry.seq, entry.event_type, entry.entity_id
    )
}

impl Then {
    fn follow(&mut self, entry: &Entry) -> Result<()> {
        let head = self.heads.entry(entry.origin.clone()).or_default();
        if entry.seq != head.seq + 1 {
            return Err(tampered(
                Code::ChecksumMismatch,
                format!(
                    "journal entry {} is missing before {}",
                    head.seq + 1,
                    name(entry)
                ),
            ));
        }
        if entry.hash != entry.hash_after(&head.hash) {
            return Err(tampered(
                Code::ChecksumMismatch,
                format!("{} does not match its hash", name(entry)),
            ));
        }
        *head = Head {
            seq: entry.seq,
            hash: entry.hash.clone(),
        };
        Ok(())
    }

    fn take_in(&mut self, entry: &Entry) {
        if let Some(place) = self.named_heads.get_mut(&entry.hash) {
            *place = Some(entry.seq);
        }

        match Event::exactly(&entry.event_type) {
            Some(Event::ApproverAdded) => {
                self.listed_keys.insert(entry.entity_key.clone());
            }
            Some(Event::ApproverRemoved) => {
                self.listed_keys.remove(&entry.entity_key);
            }
            Some(Event::PolicySet) => {
                let policy =
                    serde_json::from_str::<Policy>(entry.state.as_deref().unwrap_or_default());
                self.demands_signatures =
                    policy.is_ok_and(|policy| policy.approval == Level::Signed);
            }
            _ => {}
        }
    }

    /// Returns the entry that the approval's signature pins, if it was signed in this store.
    fn check_approval(
        &self,
        record: &ApprovalRecord,
        project: Option<Uid>,
        was_given_here: bool,
    ) -> Result<Option<i64>> {
        let invalid = |cause: &str| tampered(Code::SignatureInvalid, cause.into());
        let statement = read_statement(&record.statement)?;
        let Some(signature) = &record.signature else {
            let may_be_unsigned =
                was_given_here && !self.demands_signatures && record.level != Level::Signed;
            return if may_be_unsigned {
                Ok(None)
            } else {
                Err(invalid("the approval had to be signed, and is not"))
            };
        };

        let key = signing::signer(&record.statement, signature)
            .map_err(|error| invalid(&error.message))?;
        if !self.listed_keys.contains(&key.fingerprint) || Some(statement.project) != project {
            return Err(invalid(
                "it was not signed for this project by an approver of that time",
            ));
        }
        match self.named_heads.get(&statement.head).copied().flatten() {
            None if was_given_here => Err(invalid(
                "the history before it is not the one that was signed",
            )),
            head => Ok(head),
        }
    }
}
