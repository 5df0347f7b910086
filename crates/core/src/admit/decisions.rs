//! Decisions, and what ties work to them: supersessions, links and flags.

use cleo_model::approval::{Action, Role};
use cleo_model::cascade::{DecisionLink, Flag};
use cleo_model::decision::{Decision, DecisionStatus, Supersession};
use cleo_model::nexus::{RemoteLink, Tie};
use cleo_store::Changed;

use super::Gate;
use super::objection::{only_a_person, sides};
use crate::decisions::cascade::{self, Item};
use crate::prelude::*;

impl Gate<'_> {
    pub(super) fn admit_decisions(&self) -> Result<()> {
        for change in &self.changes.of()? {
            let (before, after) = sides(change, Decision::name)?;
            self.admit_decision(before, after)?;
        }
        let supersessions = self.changes.of()?;
        (supersessions.iter()).try_for_each(|link| self.admit_supersession(link))?;
        (self.changes.of()?.iter()).try_for_each(|flag| self.admit_flag(flag))?;
        (self.changes.of()?.iter()).try_for_each(|link| self.admit_link(link))?;
        (self.changes.of()?.iter()).try_for_each(|link| self.admit_remote_link(link))
    }

    fn admit_decision(&self, before: Option<&Decision>, after: &Decision) -> Result<()> {
        use DecisionStatus::*;
        let (id, to) = (after.id, after.status);
        let from = before.map_or(Proposed, |before| before.status);
        let ruled = before.filter(|before| before.is_approved());

        // Whoever reconciles a supersession that only a file states accepts that it happened.
        let mut grants = self.authority.on_decision(after.uid);
        if (from, to) == (Accepted, Superseded)
            && !after.is_approved()
            && before.is_some_and(|before| before.content_hash() == after.content_hash())
            && grants.any(|grant| grant.action == Action::Reconcile)
        {
            return Ok(());
        }

        if let Some(ruled) = ruled {
            if from != to && !from.precedes(to) {
                return Err(Code::LifecycleTransitionInvalid
                    .because(format!("{id} is {from}, and cannot become {to}"))
                    .fix("a new proposal can take its place"));
            }
            let is_edited = ruled.content_hash() != after.content_hash();
            if !after.is_approved() || is_edited && !self.is_amended(after) {
                return Err(Code::LifecycleTransitionInvalid
                    .because(format!("{id} was approved as it reads, and stays so"))
                    .fix("have a person amend it, or propose a successor"));
            }
            let reach = |it: &Decision| (it.governs.clone(), it.all_rules(), it.scope.clone());
            // A record without a scope has yet to be given what its file means.
            let is_settled = ruled.scope.is_some() || !self.rules.is_history();
            if is_settled
                && reach(ruled) != reach(after)
                && self.authority.on_decision(after.uid).next().is_none()
            {
                return Err(only_a_person(format!("change what {id} governs")));
            }
        }

        let is_as_ruled =
            ruled.is_some_and(|ruled| from == to && ruled.approval_level == after.approval_level);
        let is_allowed = if after.is_approved() {
            is_as_ruled || self.is_ruled(after)
        } else {
            // A file tells the status of a new decision, and of one on which nothing can rest yet.
            let may_follow = self.rules.is_history() || to == Proposed;
            from == to || may_follow && matches!(from, Proposed | Rejected)
        };
        if !is_allowed {
            return Err(only_a_person(format!("make {id} {to}")));
        }

        let is_freed = before.is_some_and(|before| before.awaits_reconciling);
        let mut grants = self.authority.on_decision(after.uid);
        if is_freed && !after.awaits_reconciling && !grants.any(|one| one.role == Role::Reconciled)
        {
            return Err(only_a_person(format!("reconcile {id}")));
        }
        Ok(())
    }

    fn is_amended(&self, decision: &Decision) -> bool {
        let hash = Some(decision.content_hash());
        self.authority.on_decision(decision.uid).any(|grant| {
            grant.action == Action::Amend
                && grant.hash == hash
                && Some(grant.level) >= decision.approval_level
        })
    }

    fn is_ruled(&self, decision: &Decision) -> bool {
        let hash = Some(decision.content_hash());
        self.authority.on_decision(decision.uid).any(|grant| {
            grant.role == decision.status.role()
                && grant.hash == hash
                && Some(grant.level) >= decision.approval_level
        })
    }

    fn admit_supersession(&self, change: &Changed<Supersession>) -> Result<()> {
        if let Some(link) = change.after.filter(|link| link.in_effect) {
            cascade::refuse_cycle(self.db, link.old_id, link.new_id)?;
            if self.db.decision(link.old_id)?.status != DecisionStatus::Superseded {
                return Err(only_a_person(format!("supersede {}", link.old_id)));
            }
        }
        match change.before.filter(|link| link.in_effect) {
            Some(link) if change.after.is_none_or(|link| !link.in_effect) => {
                let cause = format!("{} superseded {}, for good", link.new_id, link.old_id);
                Err(Code::LifecycleTransitionInvalid
                    .because(cause)
                    .fix("propose a new decision that restates the one to go back to"))
            }
            _ => Ok(()),
        }
    }

    fn admit_flag(&self, change: &Changed<Flag>) -> Result<()> {
        let (before, after) = sides(change, |flag| format!("the flag on {}", flag.item_id))?;
        let is_lifted = match before {
            None => after.resolution.is_some() && !self.rules.is_history(),
            Some(before) if before.resolution.is_some() => false,
            Some(before) => after.resolution.is_some() || before.pauses && !after.pauses,
        };
        match is_lifted {
            true => self.require_reconciled(after.item_id, after.decision_id),
            false => Ok(()),
        }
    }

    fn admit_link(&self, change: &Changed<DecisionLink>) -> Result<()> {
        let holds = |link: &&DecisionLink| link.retired_at.is_none();
        match [&change.before, &change.after].map(|link| link.as_ref().filter(holds)) {
            [Some(link), None] => {
                self.require_reconciled(ItemId::Task(link.task_id), link.decision_id)
            }
            _ => Ok(()),
        }
    }

    fn admit_remote_link(&self, change: &Changed<RemoteLink>) -> Result<()> {
        let (before, after) = sides(change, |link| format!("a link of {}", link.task_id))?;
        let rested =
            before.is_some_and(|link| link.tie == Tie::RestsOn && link.retired_at.is_none());
        let is_retired = rested && after.retired_at.is_some();
        match is_retired && !self.authority.allows(after.target_uid, Action::Reconcile) {
            true => Err(only_a_person(format!(
                "reconcile {} with \"{}\" of {}",
                after.task_id, after.title, after.project_name
            ))),
            false => Ok(()),
        }
    }

    fn require_reconciled(&self, item: ItemId, decision: DecisionId) -> Result<()> {
        let uid = Item::load(self.db, item)?.uid;
        match self.authority.allows(uid, Action::Reconcile) {
            true => Ok(()),
            false => Err(only_a_person(format!("reconcile {item} with {decision}"))),
        }
    }
}
