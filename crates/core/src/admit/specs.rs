//! Specifications: their statuses, their text, and what they rest on.

use cleo_model::approval::Action;
use cleo_model::decision::DecisionStatus;
use cleo_model::spec::{Spec, SpecStatus};

use super::objection::sides;
use super::{Bar, Basis, Gate, Objection, Part, Rules};
use crate::decisions::cascade;
use crate::prelude::*;

impl Gate<'_> {
    pub(super) fn admit_specs(&self) -> Result<()> {
        for change in &self.changes.of::<Spec>()? {
            let (before, after) = sides(change, |spec| spec.id.to_string())?;
            let objections = match before {
                Some(before) => self.rules.against_spec(before, after)?,
                None if self.rules.is_history() => continue,
                None if self.db.decision(after.decision_id)?.opens_gates() => continue,
                None => return Err(unapproved(after)),
            };
            // Reconciling may send a specification back, retire it, or move it to a successor.
            let is_reconciled = self.authority.allows(after.uid, Action::Reconcile);
            let is_lifted = |objection: &Objection| match objection.bar {
                Bar::Person(_) => is_reconciled,
                Bar::Rule(_) => is_reconciled && objection.part == Part::Status,
            };
            if let Some(objection) = objections.into_iter().find(|one| !is_lifted(one)) {
                return Err(objection.refusal(after.id));
            }
        }
        Ok(())
    }
}

impl Rules<'_> {
    /// All that stands against this change of a specification.
    pub fn against_spec(&self, before: &Spec, after: &Spec) -> Result<Vec<Objection>> {
        let mut objections = Vec::new();
        if (before.decision_id, before.epic_id) != (after.decision_id, after.epic_id) {
            objections.push(Part::Source.takes_a_person("only reconciling moves a specification"));
        }
        let is_rewritten = (&before.title, &before.content) != (&after.title, &after.content);
        if is_rewritten && before.status != SpecStatus::Draft {
            objections.push(Part::Text.breaks(invalid(
                before,
                "and only a draft can be rewritten",
                "add a new specification, and retire this one",
            )));
        }
        if before.status != after.status {
            let bar = self.bar_to_spec_status(before, after.status)?;
            objections.extend(bar.map(|rule| Part::Status.breaks(rule)));
        }
        Ok(objections)
    }

    fn bar_to_spec_status(&self, spec: &Spec, to: SpecStatus) -> Result<Option<Error>> {
        let mut flags = self.db.open_flags_on([ItemId::Spec(spec.id)])?.into_iter();
        // In a file, the change may be another clone's reconciliation, which clears no flag here.
        if let Some(flag) = flags.find(|flag| flag.pauses || self.is_history()) {
            return cascade::paused(self.db, spec.id, flag.decision_id).map(Some);
        }
        if !spec.status.can_become(to) {
            let cause = format!("and cannot become {to}");
            return Ok(Some(invalid(spec, &cause, "add a new specification")));
        }
        let decision = self.db.decision(spec.decision_id)?;
        let is_carried = self.basis == Basis::DefaultBranch && decision.accepted_at.is_some();
        let was_accepted =
            is_carried || decision.is_approved() && decision.status != DecisionStatus::Rejected;
        Ok((to == SpecStatus::Active && !was_accepted).then(|| unapproved(spec)))
    }
}

fn invalid(spec: &Spec, cause: &str, fix: &str) -> Error {
    Code::LifecycleTransitionInvalid
        .because(format!("{} is {}, {cause}", spec.id, spec.status))
        .fix(fix)
}

fn unapproved(spec: &Spec) -> Error {
    let id = spec.decision_id;
    Code::LifecycleGateFailed
        .because(format!("no person here has accepted or ratified {id}"))
        .fix(format!("`cleo adr show {id}` tells what it waits for"))
}
