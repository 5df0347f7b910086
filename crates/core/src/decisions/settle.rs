//! Accepting or rejecting many imported proposals in one act.

use std::collections::BTreeSet;

use cleo_model::approval::{Action, Level};
use cleo_model::decision::{Decision, DecisionStatus};

use super::accept::{checked_reason, concerning};
use super::replacing::to_be_replaced_by;
use super::view::{DecisionView, views};
use super::{preview, ruling, text};
use crate::approval::command_line;
use crate::calling::OneOrMany;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SETTLE];

pub const SETTLE: Operation<Settle, Page<DecisionView>> =
    Operation::mutate("pipeline.decision.settle", Tier::Rare, settle)
        .help("A person's act: accept or reject imported proposals, and those of unknown status")
        .example(r#"{"decisionId":["ADR-001","ADR-002"],"status":"accepted"}"#);

params! {
    pub struct Settle {
        pub decision_id: OneOrMany<DecisionId>,
        /// accepted or rejected.
        pub status: DecisionStatus,
        /// Why they are rejected.
        pub reason: Option<String>,
    }
}

fn settle(cx: &Mutation, args: Settle) -> Result<Page<DecisionView>> {
    let (status, ids) = (args.status, BTreeSet::from_iter(args.decision_id.0));
    let (action, verb, reason) = match (status, args.reason.as_deref()) {
        (DecisionStatus::Accepted, None) => (Action::Accept, "Accept", None),
        (DecisionStatus::Rejected, reason) => {
            (Action::Reject, "Reject", Some(checked_reason(reason)?))
        }
        _ => {
            return Err(Code::InvalidInput
                .because("proposals are accepted, or else rejected with a reason")
                .fix("cleo adr settle ADR-001 ADR-002 --as accepted"));
        }
    };
    let first = ids.first().ok_or_else(|| {
        Code::InvalidInput
            .because("choose at least one decision")
            .fix("`cleo adr list --status proposed` lists them")
    })?;
    let proposals = ids.iter().map(|id| imported_proposal(cx, *id, status));
    let proposals = proposals.collect::<Result<Vec<_>>>()?;

    let mut words = vec!["adr".to_owned(), "settle".into()];
    words.extend(ids.iter().map(DecisionId::to_string));
    words.extend(["--as".into(), status.to_string()]);
    words.extend(reason.iter().flat_map(|it| ["--reason".into(), it.clone()]));
    let count = counted(ids.len(), "imported proposal");
    let headline = format!("{verb} {count}, and write that in each file");
    let act = Act::new(action, first, headline, command_line(words))
        .showing(preview::in_short(cx, &proposals))
        .showing(reason.iter().map(|reason| format!("  reason   {reason}")))
        .showing(preview::work_at_risk(cx)?)
        .detail(reason.unwrap_or_default());
    let act = (proposals.iter()).fold(act, |act, one| concerning(act, status.role(), one));

    ruling::carry_out(cx, &cx.approval(act)?)?;
    let settled = cx.db.decisions_among(&Vec::from_iter(ids))?;
    views(cx.db, settled).map(Page::whole)
}

/// What was proposed here, or would pause work, is read in full and ruled on alone.
fn imported_proposal(cx: &Mutation, id: DecisionId, status: DecisionStatus) -> Result<Decision> {
    let proposal = match status {
        DecisionStatus::Accepted => text::up_to_date(cx, id)?,
        _ => text::however_flawed(cx, id)?,
    };
    proposal.check_move(status)?;

    let cause = if proposal.approval_level != Some(Level::Imported) {
        "is no imported proposal"
    } else if status == DecisionStatus::Accepted
        && !to_be_replaced_by(cx, &proposal, &[])?.is_empty()
    {
        "would replace a decision in force"
    } else {
        return Ok(proposal);
    };
    Err(Code::LifecycleTransitionInvalid
        .because(format!("{} {cause}", proposal.name()))
        .fix("leave it out, and rule on it by itself"))
}
