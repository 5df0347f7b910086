//! Ending an accepted decision: superseding or deprecating it.

use cleo_model::approval::{Action, Role};
use cleo_model::decision::{Decision, DecisionStatus, Dialect};

use super::accept::{WithReason, concerning, rule};
use super::replacing::to_be_replaced_by;
use super::view::Ruled;
use super::{cascade, preview, text};
use crate::approval::command_line;
use crate::calling::OneOrMany;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SUPERSEDE, &DEPRECATE];

pub const SUPERSEDE: Operation<Supersede, Ruled> =
    Operation::mutate("pipeline.decision.supersede", Tier::Lifecycle, supersede)
        .help("A person's act: replace an accepted decision, and pause all that rests on it")
        .example(r#"{"decisionId":"ADR-001","supersededById":"ADR-002"}"#);

pub const DEPRECATE: Operation<WithReason, Ruled> =
    Operation::mutate("pipeline.decision.deprecate", Tier::Rare, deprecate)
        .help("A person's act: retire a decision without a successor, and flag what rests on it")
        .example(r#"{"decisionId":"ADR-001","reason":"The service is gone"}"#);

params! {
    pub struct Supersede {
        /// One or several accepted decisions.
        pub decision_id: OneOrMany<DecisionId>,
        /// One or several successors. A proposal is accepted in the same act.
        pub superseded_by_id: OneOrMany<DecisionId>,
    }
}

pub fn supersede(cx: &Mutation, args: Supersede) -> Result<Ruled> {
    let (mut old_ids, new_ids) = (args.decision_id.0, args.superseded_by_id.0);
    let (Some(&first), false) = (old_ids.first(), new_ids.is_empty()) else {
        return Err(Code::InvalidInput
            .because("superseding needs an old and a new decision")
            .fix("cleo adr supersede OLD --by NEW"));
    };
    let words = old_ids
        .iter()
        .map(|id| id.to_string())
        .chain(new_ids.iter().map(|id| format!("--by {id}")));
    let command = format!("cleo adr supersede {}", words.collect::<Vec<_>>().join(" "));

    let news: Vec<_> = new_ids
        .iter()
        .map(|id| text::up_to_date(cx, *id))
        .collect::<Result<_>>()?;
    for old in &old_ids {
        let old = text::up_to_date(cx, *old)?;
        news.iter()
            .try_for_each(|new| cascade::refuse_cycle(cx.db, old.id, new.id))?;
        old.check_move(DecisionStatus::Superseded)?;
    }
    for new in &news {
        check_successor(new)?;
        old_ids.extend(
            to_be_replaced_by(cx, new, &old_ids)?
                .into_iter()
                .filter(|old| !new_ids.contains(old)),
        );
    }
    let olds = cx.db.decisions_among(&old_ids)?;

    let names = |decisions: &[Decision]| joined(decisions.iter().map(Decision::name));
    let mut act = Act::new(
        Action::Supersede,
        first,
        format!("Supersede {} by {}", names(&olds), names(&news)),
        command,
    );
    for new in &news {
        act = concerning(act, Role::Accepted, new);
        if !new.opens_gates() {
            act = act.showing([String::new(), format!("This also accepts {}:", new.name())]);
            act = act.showing(preview::in_full(cx.db, new, &old_ids)?);
        } else {
            act = act.showing(preview::paths_left_behind(cx.db, new, &old_ids)?);
        }
    }
    for old in &olds {
        act = concerning(act, Role::Superseded, old).showing(preview::consequences(cx, old, true)?);
    }
    rule(cx, act, first)
}

/// An empty proposal, for a rehearsal of a supersession whose successor nobody has written yet.
pub fn stand_in(cx: &Mutation) -> Result<DecisionId> {
    let (id, uid) = (cx.db.next_id::<Decision, _>()?, Uid::now_v7());
    cx.db.insert(&Decision {
        title: "A successor".into(),
        ..text::blank(id, uid, format!("{uid}.md"), Dialect::Own, cx.now())
    })?;
    Ok(id)
}

fn check_successor(new: &Decision) -> Result<()> {
    if matches!(
        new.status,
        DecisionStatus::Proposed | DecisionStatus::Accepted
    ) {
        return Ok(());
    }
    Err(Code::LifecycleTransitionInvalid
        .because(format!(
            "{} is {}, so it cannot take another's place",
            new.name(),
            new.status
        ))
        .fix("name a proposed or accepted decision as the successor"))
}

pub fn deprecate(cx: &Mutation, args: WithReason) -> Result<Ruled> {
    let decision = text::up_to_date(cx, args.decision_id)?;
    decision.check_move(DecisionStatus::Deprecated)?;
    let reason = args.reason()?;

    let id = decision.id;
    let command = command_line(["adr", "deprecate", &id.to_string(), "--reason", &reason]);
    let act = Act::new(
        Action::Deprecate,
        id,
        format!("Deprecate {}", decision.name()),
        command,
    )
    .showing([format!("  reason     {reason}")])
    .showing(preview::consequences(cx, &decision, false)?)
    .detail(reason);
    rule(cx, concerning(act, Role::Deprecated, &decision), id)
}
