//! Replaying the journal, and comparing where it leads with what is stored.

use std::collections::{HashMap, HashSet};

use cleo_model::Keyword;
use cleo_model::approval::{ApprovalRecord, Approver, Level};
use cleo_model::cascade::Flag;
use cleo_model::decision::Decision;
use cleo_model::evidence::EvidenceBundle;
use cleo_model::journal::{Audited, Entity, Entry, Head};
use cleo_model::ledger::{ExecutionRecord, LedgerEntry, OnTask};
use cleo_model::manifest::ManifestEntry;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::policy::Policy;
use cleo_model::session::Session;
use cleo_model::spec::Spec;
use cleo_model::task::Task;
use cleo_store::Record;

use super::tampered;
use crate::admin::policy::Stored;
use crate::approval::read_statement;
use crate::prelude::*;
use crate::system::signing;

pub(super) struct LastState {
    seq: i64,
    label: String,
    state: String,
}

pub(super) type States = HashMap<(Entity, String), LastState>;

#[derive(Default)]
pub(super) struct Replayed {
    pub entries: usize,
    pub states: States,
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
    /// The heads that statements name, each with its place once the replay has passed it.
    named_heads: HashMap<String, Option<i64>>,
}

pub(super) fn replay(db: &Reader) -> Result<Replayed> {
    let approvals: HashMap<_, _> = db
        .approvals()?
        .into_iter()
        .map(|record| (record.id.clone(), record))
        .collect();
    let project = db.project_id()?;
    let (mut replayed, mut then) = (Replayed::default(), Then::default());
    let statements = approvals
        .values()
        .filter_map(|record| read_statement(&record.statement).ok());
    then.named_heads = statements.map(|statement| (statement.head, None)).collect();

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
        if let (Some(entity), Some(state)) = (Entity::exactly(&entry.entity_type), entry.state) {
            replayed.states.insert(
                (entity, entry.entity_key),
                LastState {
                    seq: entry.seq,
                    label: entry.entity_id,
                    state,
                },
            );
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
                "the journal before it is not the one that was signed",
            )),
            head => Ok(head),
        }
    }
}

/// Every record must be in the state that the journal last gave it, and none may be missing or extra.
pub(super) fn compare_states(db: &Reader, mut states: States) -> Result<()> {
    fn table<T: Record + Audited>(db: &Reader, states: &mut States) -> Result<()> {
        db.each(|record: T| compare(&record, states))
    }
    let tables = [
        table::<Decision>,
        table::<ApprovalRecord>,
        table::<Approver>,
        table::<ManifestEntry>,
        table::<Spec>,
        table::<Flag>,
        table::<cleo_model::nexus::RemoteLink>,
        table::<Task>,
        table::<OnTask<LedgerEntry>>,
        table::<OnTask<ExecutionRecord>>,
        table::<EvidenceBundle>,
        table::<Session>,
        table::<SmallDecision>,
        table::<Pattern>,
        table::<Learning>,
    ];
    tables.iter().try_for_each(|table| table(db, &mut states))?;
    db.pipelines(None)?
        .iter()
        .try_for_each(|pipeline| compare(pipeline, &mut states))?;
    compare(&Stored(db.policy_text()?.unwrap_or_default()), &mut states)?;

    match states.iter().min_by_key(|(_, last)| last.seq) {
        Some(((entity, _), last)) => {
            let cause = format!(
                "the {entity} {} of journal entry {} is gone from the store",
                last.label, last.seq
            );
            Err(tampered(Code::ChecksumMismatch, cause))
        }
        None => Ok(()),
    }
}

fn compare<T: Audited>(record: &T, states: &mut States) -> Result<()> {
    let (entity, stored) = (T::ENTITY, record.state());
    let cause = match states.remove(&(entity, record.key())) {
        Some(last) if last.state == stored => return Ok(()),
        Some(last) => format!(
            "the {entity} {} is \"{stored}\", but journal entry {} left it \"{}\"",
            record.label(),
            last.seq,
            last.state
        ),
        None => format!(
            "the {entity} {} is in the store, but not in the journal",
            record.label()
        ),
    };
    Err(tampered(Code::ChecksumMismatch, cause))
}
