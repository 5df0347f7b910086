//! The policy and the approvers, and what they demand of an approval.

use cleo_model::approval::{Action, ApprovalRecord, Approver, Level};
use cleo_model::policy::Policy;
use cleo_store::Changes;

use super::objection::{only_a_person, sides};
use super::{Authority, Basis};
use crate::prelude::*;
use crate::system::signing::Key;

/// Once there is an approver, only one of them decides who else is. Where no listed key is of a kind
/// that can be verified, a person may list another without signing.
pub fn needs_signature(policy: &Policy, approvers: &[Approver], action: Action) -> bool {
    let is_of_no_use = |approver: &Approver| {
        !Key::parse(&approver.public_key).is_ok_and(|key| key.require_verifiable().is_ok())
    };
    match action {
        Action::AddApprover if !approvers.is_empty() => !approvers.iter().all(is_of_no_use),
        Action::RemoveApprover if !approvers.is_empty() => true,
        _ => policy.approval == Level::Signed,
    }
}

/// Nobody could ever approve anything again.
pub fn locks_out(policy: &Policy, approvers: usize) -> bool {
    policy.approval == Level::Signed && approvers == 0
}

pub(super) fn admit(db: &Reader, changes: &Changes, authority: &Authority) -> Result<()> {
    let (change, approvers) = (changes.policy()?, changes.of::<Approver>()?);
    if change.is_none() && approvers.is_empty() && authority.acts().is_empty() {
        return Ok(());
    }
    let now = db.policy()?;
    let earlier = match change.map(|change| change.before) {
        // A store is founded with its first policy and approvers.
        Some(None) => return Ok(()),
        Some(Some(earlier)) => earlier,
        None => now.clone(),
    };
    if earlier != now && !authority.has(Action::SetPolicy) {
        return Err(only_a_person("change the policy"));
    }

    let mut listed_earlier = db.approvers()?;
    let listed = listed_earlier.len();
    for change in &approvers {
        let (before, after) = sides(change, |approver| approver.name.clone())?;
        listed_earlier.retain(|approver| approver.fingerprint != after.fingerprint);
        listed_earlier.extend(before.filter(|it| it.removed_at.is_none()).cloned());
        let action = match after.removed_at {
            None => Action::AddApprover,
            Some(_) => Action::RemoveApprover,
        };
        let is_first_list = authority.basis() == Basis::DefaultBranch
            && listed == approvers.len()
            && before.is_none();
        if !authority.has(action) && !is_first_list {
            return Err(only_a_person("change the list of approvers"));
        }
    }
    if locks_out(&now, listed) && !locks_out(&earlier, listed_earlier.len()) {
        return Err(Code::SigningKeyMissing
            .because("the policy would demand signatures, with no approver to give one")
            .fix("list one first: cleo approver add NAME KEY.pub"));
    }

    // An approval is judged once, in the step that stores it, by the rules as they then stood.
    if changes.of::<ApprovalRecord>()?.is_empty() {
        return Ok(());
    }
    let is_weak = |(action, level): &&(Action, Level)| {
        *level < Level::Signed && needs_signature(&earlier, &listed_earlier, *action)
            || *level == Level::Merged && earlier.approval != Level::Merged
    };
    match authority.acts().iter().find(is_weak) {
        Some((action, _)) => Err(only_a_person(format!("{action}, and only by signing"))),
        None => Ok(()),
    }
}
