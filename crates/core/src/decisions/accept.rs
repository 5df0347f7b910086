//! A person's yes or no to a decision.

use cleo_model::approval::{Action, Role};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_store::DecisionFilter;

use super::replacing::to_be_replaced_by;
use super::view::{DecisionView, Ruled, view};
use super::{mirror, preview, ruling, text};
use crate::approval::command_line;
use crate::calling::OneOrMany;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&ACCEPT, &REJECT, &RATIFY];

pub const ACCEPT: Operation<Accept, Ruled> =
    Operation::mutate("pipeline.decision.accept", Tier::Lifecycle, accept)
        .help("A person's act: accept a proposal, which opens the specification gate")
        .example(r#"{"decisionId":"ADR-001"}"#);

pub const REJECT: Operation<WithReason, Ruled> =
    Operation::mutate("pipeline.decision.reject", Tier::Rare, reject)
        .help("A person's act: turn a proposal down; the reason is kept")
        .example(r#"{"decisionId":"ADR-001","reason":"We need several writers"}"#);

pub const RATIFY: Operation<Ratify, Ratified> =
    Operation::mutate("pipeline.decision.ratify", Tier::Rare, ratify)
        .help("A person's act: confirm decisions that only their files call accepted")
        .example(r#"{"all":true}"#);

params! {
    pub struct Accept {
        pub decision_id: DecisionId,
        /// Only a label. It approves nothing.
        pub accepted_by: Option<String>,
    }

    pub struct WithReason {
        pub decision_id: DecisionId,
        pub reason: Option<String>,
    }

    pub struct Ratify {
        #[serde(default)]
        #[schemars(default = "Vec::<DecisionId>::new")]
        pub decision_id: OneOrMany<DecisionId>,
        /// Every accepted decision that no person has confirmed.
        #[serde(default)]
        pub all: bool,
        /// Accept every decision whose file gives no status that cleo knows.
        #[serde(default)]
        pub unknown: bool,
    }
}

results! {
    pub struct Ratified {
        /// The first of them.
        #[serde(flatten)]
        pub decision: Option<DecisionView>,
        pub ratified: Vec<DecisionId>,
    }
}

impl WithReason {
    pub(super) fn reason(&self) -> Result<String> {
        checked_reason(self.reason.as_deref())
    }
}

pub(super) fn checked_reason(given: Option<&str>) -> Result<String> {
    let reason = limits::line("reason", given.unwrap_or_default());
    reason.map_err(|error| error.fix("give the reason in a sentence or two, with --reason"))
}

pub(super) fn concerning(act: Act, role: Role, decision: &Decision) -> Act {
    act.on(role, decision.uid, Some(decision.content_hash()))
}

/// Puts the act to a person, carries it out, and tells how the decision `id` then stands.
pub(super) fn rule(cx: &Mutation, act: Act, id: DecisionId) -> Result<Ruled> {
    let act = act.showing(preview::work_at_risk(cx)?);
    let flagged = ruling::carry_out(cx, &cx.approval(act)?)?;
    Ok(Ruled {
        decision: view(cx.db, id)?,
        flagged,
    })
}

fn accept(cx: &Mutation, args: Accept) -> Result<Ruled> {
    let label = args
        .accepted_by
        .map(|label| limits::line("acceptedBy", &label))
        .transpose()?;
    let proposal = text::up_to_date(cx, args.decision_id)?;
    proposal.check_move(DecisionStatus::Accepted)?;
    let replaced = to_be_replaced_by(cx, &proposal, &[])?;

    let id = proposal.id;
    let act = Act::new(
        Action::Accept,
        id,
        format!("Accept {}", proposal.name()),
        format!("cleo adr accept {id}"),
    );
    let mut act = concerning(act, Role::Accepted, &proposal)
        .showing(preview::in_full(cx.db, &proposal, &replaced)?)
        .showing(preview::violations_today(cx, &proposal));
    for old in cx.db.decisions_among(&replaced)? {
        act = concerning(act, Role::Superseded, &old)
            .showing([format!("  replaces   {}", old.name())]);
        act = act.showing(preview::consequences(cx, &old, true)?);
    }

    let mut ruled = rule(cx, act, id)?;
    if label.is_some() {
        cx.db.update(&Decision {
            accepted_by: label,
            ..cx.db.decision(id)?
        })?;
        ruled.decision = view(cx.db, id)?;
    }
    Ok(ruled)
}

fn reject(cx: &Mutation, args: WithReason) -> Result<Ruled> {
    let proposal = text::however_flawed(cx, args.decision_id)?;
    proposal.check_move(DecisionStatus::Rejected)?;
    let reason = args.reason()?;

    let id = proposal.id;
    let command = command_line(["adr", "reject", &id.to_string(), "--reason", &reason]);
    let act = Act::new(
        Action::Reject,
        id,
        format!("Reject {}", proposal.name()),
        command,
    )
    .showing([
        format!("  summary    {}", proposal.summary),
        format!("  reason     {reason}"),
    ])
    .detail(reason);
    rule(cx, concerning(act, Role::Rejected, &proposal), id)
}

fn ratify(cx: &Mutation, args: Ratify) -> Result<Ratified> {
    let (ids, words) = match (args.decision_id.0, args.all) {
        (ids, false) if ids.is_empty() && args.unknown => {
            super::sync::take_in_checkout(cx)?;
            (of_unknown_status(cx)?, vec!["--unknown".to_owned()])
        }
        (ids, false) if !ids.is_empty() && !args.unknown => {
            (ids.clone(), ids.iter().map(DecisionId::to_string).collect())
        }
        (ids, true) if ids.is_empty() && !args.unknown => {
            super::sync::take_in_checkout(cx)?;
            (unratified(cx.db)?, vec!["--all".to_owned()])
        }
        _ => {
            return Err(Code::InvalidInput
                .because("ratify takes decisions, `all` or `unknown`")
                .fix("cleo adr ratify ADR-001, or cleo adr ratify --all"));
        }
    };
    let decisions: Vec<_> = ids
        .iter()
        .map(|id| match args.unknown {
            true => text::up_to_date(cx, *id),
            false => ratifiable(cx, *id),
        })
        .collect::<Result<_>>()?;

    let (mut headline, preview) = match decisions.as_slice() {
        [] => {
            return Ok(Ratified {
                decision: None,
                ratified: ids,
            });
        }
        [only] => (
            format!("Ratify {}", only.name()),
            [
                preview::in_full(cx.db, only, &[])?,
                Vec::from_iter(
                    preview::stated_status(cx, only).map(|it| format!("  status     {it}")),
                ),
                preview::violations_today(cx, only),
            ]
            .concat(),
        ),
        several => (
            format!(
                "Ratify {} as their files have them",
                counted(several.len(), "decision")
            ),
            preview::in_short(cx, several),
        ),
    };
    if args.unknown {
        let count = counted(decisions.len(), "decision");
        headline = format!("Accept {count} whose status is unknown, and write that in each file");
    }
    let typed = words
        .first()
        .map(|word| word.trim_start_matches('-'))
        .unwrap_or_default();
    let act = Act::new(
        Action::Ratify,
        typed,
        headline,
        format!("cleo adr ratify {}", words.join(" ")),
    )
    .showing(preview);
    let act = decisions.iter().fold(act, |act, decision| {
        concerning(act, Role::Accepted, decision)
    });

    ruling::carry_out(cx, &cx.approval(act)?)?;
    Ok(Ratified {
        decision: ids.first().map(|id| view(cx.db, *id)).transpose()?,
        ratified: ids,
    })
}

pub(crate) fn unratified(db: &Reader) -> Result<Vec<DecisionId>> {
    Ok(db
        .decisions(&DecisionFilter::UNRATIFIED, Window::ALL)?
        .items
        .iter()
        .map(|decision| decision.id)
        .collect())
}

/// Not those whose files have been given a status since they were read.
fn of_unknown_status(cx: &Query) -> Result<Vec<DecisionId>> {
    let mut unknown = cx.db.all_decisions()?;
    unknown.retain(|it| {
        it.has_unknown_status() && text::in_file(cx, it).is_none_or(|file| file.status.is_none())
    });
    Ok(unknown.iter().map(|decision| decision.id).collect())
}

/// An approved decision may be ratified again, to put a signature behind it.
fn ratifiable(cx: &Mutation, id: DecisionId) -> Result<Decision> {
    let mut decision = text::up_to_date(cx, id)?;
    let document = text::in_file(cx, &decision);
    if document
        .as_ref()
        .is_some_and(|file| text::has_drifted(cx.db, &decision, file))
    {
        return Err(Code::DigestMismatch
            .because(format!(
                "{} was edited after {id} was approved, and ratifying does not take an edit in",
                decision.file
            ))
            .fix(format!(
                "`cleo adr amend {id}` does; or undo the edit, and add any paths with `cleo adr govern {id} GLOB`"
            )));
    }
    if let Some(accepted) = document.filter(|file| file.status == Some(DecisionStatus::Accepted)) {
        mirror::follow(cx, &mut decision, &accepted)?;
    }
    let fix = match decision.status {
        DecisionStatus::Accepted => return Ok(decision),
        DecisionStatus::Proposed => format!("a proposal is accepted: `cleo adr accept {id}`"),
        _ if decision.is_rejected_by_file() => decision.way_to_reopen(),
        _ => format!("it no longer holds: see `cleo adr show {id}`"),
    };
    let cause = format!(
        "{} is {}, and only an accepted decision can be ratified",
        decision.name(),
        decision.status
    );
    Err(Code::LifecycleTransitionInvalid.because(cause).fix(fix))
}
