//! Writing a whole entry again, and passing it through the gate in the steps in which it was made.

use cleo_model::approval::{Action, ApprovalRecord, Approver, Level, Request, Statement};
use cleo_model::decision::Decision;
use cleo_model::ledger::{EntryType, LedgerEntry, OnTask};
use cleo_model::sharing::{NumberBlock, Step};
use cleo_model::task::Task;
use cleo_model::{check, digest};
use cleo_store::{Changed, Changes, Changeset, Item, Mark, Setting, Writer};

use crate::admit::{self, Authority, Basis};
use crate::approval::{command_line, read_statement};
use crate::decisions::projection;
use crate::prelude::*;
use crate::system::signing;

/// More than a batch can use.
const LARGEST_BLOCK: u32 = 2_000_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// Its pusher has admitted it. Every clone must come to the same verdict on it, whatever its
    /// clock or its version, so only a person's acts are checked.
    Log,
    /// The same, for an entry of this store, of which the store has more than it sent.
    OwnInLog,
    Own,
    /// It has an agent's authority, whoever made it.
    Outbox,
}

/// Runs a step that may be refused, in which case nothing of it stays, and gives the refusal.
/// A failure of the store is none, since another clone would not meet it.
pub(super) fn attempt(db: &Writer, step: impl FnOnce() -> Result<()>) -> Result<Option<Error>> {
    let mark = db.mark();
    match step() {
        Ok(()) => Ok(None),
        Err(error) if matches!(error.code, Code::FileError | Code::LockTimeout) => Err(error),
        Err(refusal) => db.undo_to(mark).map(|()| Some(refusal)),
    }
}

pub(super) fn pass(db: &Writer, set: &Changeset, source: Source) -> Result<()> {
    let has_approvals = set.touches::<ApprovalRecord>();
    if source == Source::Outbox
        && (has_approvals || set.touches::<Setting>() || !set.is_all_shared())
    {
        let cause = "it holds a person's act or a clone's own setting, and an outbox carries only an agent's work";
        return Err(Code::HandoffRequired.because(cause));
    }
    let mut gate = Passage {
        db,
        source,
        admitted: db.mark(),
        authority: Authority::new(Basis::Work),
        outer: Vec::new(),
        listed: has_approvals.then(|| db.approvers()).transpose()?,
    };
    for item in &set.items {
        match item {
            Item::Change(change) if source == Source::Log => db.receive(change)?,
            Item::Change(change) => db.redo(change)?,
            Item::Step(step) => gate.take(*step)?,
        }
    }
    gate.admit()?;
    db.check_references(set)
}

struct Passage<'a> {
    db: &'a Writer<'a>,
    source: Source,
    admitted: Mark,
    authority: Authority,
    /// Those that an import has set aside.
    outer: Vec<Authority>,
    /// Who could sign before this step, if the entry has approvals.
    listed: Option<Vec<Approver>>,
}

impl Passage<'_> {
    fn take(&mut self, step: Step) -> Result<()> {
        self.admit()?;
        match step {
            Step::Admit => {}
            Step::Import => {
                let inner = Authority::new(Basis::History);
                (self.outer).push(std::mem::replace(&mut self.authority, inner));
            }
            Step::EndImport => self.authority = self.outer.pop().unwrap_or_default(),
        }
        self.db.note_step(step);
        Ok(())
    }

    fn admit(&mut self) -> Result<()> {
        let db = self.db;
        let changes = db.changes_since(self.admitted);
        self.admitted = db.mark();
        if changes.is_empty() {
            return Ok(());
        }
        check_form(&changes)?;
        self.count_approvals(&changes)?;
        match self.source {
            Source::Log | Source::OwnInLog => admit::persons_acts(db, &changes, &self.authority)?,
            Source::Own | Source::Outbox => admit::admit(db, &changes, &self.authority)?,
        }
        if self.authority.basis().is_history() {
            check_marked(db, &changes)?;
        }
        self.authority.add_arrivals(&changes)
    }

    /// Only those that the entry itself brings, so that no approval can be used twice.
    fn count_approvals(&mut self, changes: &Changes) -> Result<()> {
        let Some(listed) = &mut self.listed else {
            return Ok(());
        };
        let mut statements = Vec::new();
        for change in changes.of::<ApprovalRecord>()? {
            let record = change.after.filter(|_| change.before.is_none());
            let record = record.ok_or_else(|| unproved("an approval was edited"))?;
            let statement = proved(self.db, &record, listed)?;
            // That one would open every gate.
            if statement.action != Action::RestoreStore {
                self.authority.add_approval(&statement, record.level);
            }
            statements.push(statement);
        }
        *listed = self.db.approvers()?;
        check_as_approved(changes, &statements)
    }
}

/// The gate lets an import bring any ledger, since the import marks it as proving nothing.
fn check_marked(db: &Reader, changes: &Changes) -> Result<()> {
    for entry in changes
        .of::<OnTask<LedgerEntry>>()?
        .iter()
        .flat_map(|it| &it.after)
    {
        let body = &entry.body;
        let opens_a_gate =
            body.decision_type == EntryType::Approval || !body.waived_acceptance_checks.is_empty();
        if opens_a_gate && !db.is_imported_proof(&body.stamp.artifact_id)? {
            return Err(unproved(
                "an imported approval or waiver is not marked as such",
            ));
        }
    }
    Ok(())
}

fn unproved(cause: &str) -> Error {
    Code::SignatureInvalid.because(cause)
}

pub(super) fn check_signer(statement: &str, signature: &str, listed: &[Approver]) -> Result<()> {
    let key = signing::signer(statement, signature)?.fingerprint;
    match listed.iter().any(|approver| approver.fingerprint == key) {
        true => Ok(()),
        false => Err(unproved(&format!(
            "the key {key} is not a listed approver's"
        ))),
    }
}

fn proved(db: &Reader, record: &ApprovalRecord, listed: &[Approver]) -> Result<Statement> {
    let statement = read_statement(&record.statement)?;
    let is_whole = record.id == digest::of_bytes(record.statement.as_bytes())
        && record.action == statement.action
        && Some(statement.project) == db.project_id()?;
    match &record.signature {
        _ if !is_whole => return Err(unproved("an approval is not what its statement says")),
        Some(signature) => check_signer(&record.statement, signature, listed)?,
        None if record.level == Level::Signed => return Err(unproved("a signature is missing")),
        None => {}
    }
    Ok(statement)
}

/// The gate asks only whether there was such an act. Here its detail must be this very change.
fn check_as_approved(changes: &Changes, statements: &[Statement]) -> Result<()> {
    let details = |action| {
        let of_action = statements.iter().filter(move |it| it.action == action);
        of_action.map(|statement| statement.detail.as_str())
    };
    if let Some((mut policy, after)) = changes.policy()?.and_then(|it| it.before.zip(it.after)) {
        for (key, value) in details(Action::SetPolicy).filter_map(|it| it.split_once('=')) {
            // A newer cleo's key, which reading the policy has left out too.
            let _ = policy.set(key, value);
        }
        policy.merged_into.clone_from(&after.merged_into);
        if policy != after {
            return Err(unproved("the policy is not what was approved"));
        }
    }
    for approver in changes
        .of::<Approver>()?
        .into_iter()
        .filter_map(|it| it.after)
    {
        let is_approved = match approver.removed_at {
            None => {
                let key = signing::Key::parse(&approver.public_key)?;
                let as_signed = format!("{} {}", approver.name, key.openssh);
                key.fingerprint == approver.fingerprint
                    && details(Action::AddApprover).any(|detail| detail == as_signed)
            }
            Some(_) => details(Action::RemoveApprover).any(|it| it.contains(&approver.fingerprint)),
        };
        if !is_approved {
            return Err(unproved("the approvers are not what was approved"));
        }
    }
    Ok(())
}

/// What would lead cleo, or a person who trusts it, outside the project.
pub(super) fn check_form(changes: &Changes) -> Result<()> {
    let malformed = |what: &str| Err(Code::InvalidInput.because(format!("it holds {what}")));
    for decision in changes.of::<Decision>()?.iter().flat_map(|it| &it.after) {
        projection::check_path(&decision.file)?;
    }
    for Changed { before, after } in changes.of::<Task>()? {
        let [before, after] = [before, after].map(|task| task.map(|it| it.checks));
        (after.iter().filter(|_| before != after))
            .try_for_each(|checks| check::validate(checks))?;
    }
    for block in changes.of::<NumberBlock>()?.iter().flat_map(|it| &it.after) {
        let size = block.last.checked_sub(block.first);
        if size.is_none_or(|size| size > LARGEST_BLOCK) || block.last > limits::HIGHEST_NUMBER {
            return malformed("a block of numbers that is out of range");
        }
    }
    for request in changes.of::<Request>()?.iter().flat_map(|it| &it.after) {
        let words = shlex::split(&request.command).unwrap_or_default();
        let is_plain = |sign: char| sign.is_alphanumeric() || " -_.,:/=@+".contains(sign);
        let is_one_call = request.command.chars().all(is_plain)
            || command_line(words.iter().skip(1)) == request.command;
        if !is_one_call || !request.command.starts_with("cleo ") {
            return malformed("a request whose command is not one call of cleo");
        }
    }
    Ok(())
}
