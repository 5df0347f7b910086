//! From a form's fields to the person's act that they name.

use std::collections::HashSet;

use cleo_core::approval::Question;
use cleo_core::calling::{Call, Cleo, OneOrMany, Operation, Query, Reply};
use cleo_core::decisions::accept::{ACCEPT, Accept, RATIFY, REJECT, Ratify, WithReason};
use cleo_core::decisions::amend::AMEND;
use cleo_core::decisions::end::{DEPRECATE, SUPERSEDE, Supersede};
use cleo_core::decisions::read::Show;
use cleo_core::decisions::reconcile::{FLAGGED, Flagged, RECONCILE, Reconcile};
use cleo_core::decisions::settle::{SETTLE, Settle};
use cleo_core::tasks::approve::APPROVE;
use cleo_core::tasks::view::OfTask;
use cleo_model::approval::Action;
use cleo_model::cascade::Resolution;
use cleo_model::decision::DecisionStatus;
use cleo_model::nexus::Anywhere;
use cleo_model::{Code, DecisionId, ItemId, Result, limits};

use crate::web::visit::{Fields, Visit};

/// Before an item's id, in the name of the field that says what becomes of it.
pub const ITEM_PREFIX: &str = "item-";

/// It is recorded as accepting or rejecting, and so is no [`Action`] of its own.
pub const SETTLE_ACT: &str = "settle";

pub type Look<'a> = &'a mut dyn FnMut(&Query) -> Result<()>;

/// An operation with its parameters.
pub trait Deed {
    fn foresee(&self, cleo: &Cleo, look: Look) -> Result<Question>;
    fn perform(&self, cleo: &Cleo, call: Call) -> Reply<()>;
}

impl<P: Clone, O> Deed for (Operation<P, O>, P) {
    fn foresee(&self, cleo: &Cleo, look: Look) -> Result<Question> {
        cleo.foresee(&self.0, self.1.clone(), look)
    }

    fn perform(&self, cleo: &Cleo, call: Call) -> Reply<()> {
        cleo.run(&self.0, self.1.clone(), call).and_then(|_| Ok(()))
    }
}

pub fn read(visit: &Visit, fields: &Fields) -> Result<Box<dyn Deed>> {
    let field = |name| fields.text(name).unwrap_or_default();
    let decision = || field("id").parse::<DecisionId>();
    let with_reason = || {
        decision().map(|decision_id| WithReason {
            decision_id,
            reason: Some(field("reason").into()),
        })
    };

    if field("act") == SETTLE_ACT {
        let status = field("status").parse()?;
        let params = Settle {
            decision_id: ticked(fields)?,
            status,
            reason: (status == DecisionStatus::Rejected).then(|| field("reason").into()),
        };
        return Ok(Box::new((SETTLE, params)));
    }
    Ok(match field("act").parse::<Action>()? {
        Action::Accept => {
            let params = Accept {
                decision_id: decision()?,
                accepted_by: None,
            };
            Box::new((ACCEPT, params))
        }
        Action::Amend => Box::new((
            AMEND,
            Show {
                decision_id: decision()?,
            },
        )),
        Action::Reject => Box::new((REJECT, with_reason()?)),
        Action::Deprecate => Box::new((DEPRECATE, with_reason()?)),
        Action::Ratify => {
            let all = field("id") == "all";
            let params = Ratify {
                decision_id: if all {
                    OneOrMany::default()
                } else {
                    ticked(fields)?
                },
                all,
                unknown: false,
            };
            Box::new((RATIFY, params))
        }
        Action::Supersede => {
            let params = Supersede {
                decision_id: OneOrMany(vec![decision()?]),
                superseded_by_id: OneOrMany(vec![field("by").parse()?]),
            };
            Box::new((SUPERSEDE, params))
        }
        Action::Reconcile => {
            Box::new((RECONCILE, reconciling(visit, field("id").parse()?, fields)?))
        }
        Action::ApproveTask => {
            let task_id = field("id").parse()?;
            Box::new((APPROVE, OfTask { task_id }))
        }
        other => {
            return Err(Code::InvalidInput
                .because(format!("the desk has no form for {other}"))
                .fix("run the command that the inbox shows"));
        }
    })
}

fn ticked(fields: &Fields) -> Result<OneOrMany<DecisionId>> {
    let ids = fields
        .all("id")
        .map(str::parse)
        .collect::<Result<Vec<_>>>()?;
    match ids.is_empty() {
        true => Err(Code::InvalidInput.because("choose at least one decision")),
        false => Ok(OneOrMany(ids)),
    }
}

fn reconciling(
    visit: &Visit,
    decision_id: Anywhere<DecisionId>,
    fields: &Fields,
) -> Result<Reconcile> {
    let mut chosen = Vec::new();
    for (name, choice) in fields.iter().filter(|(_, choice)| !choice.is_empty()) {
        if let Some(item) = name.strip_prefix(ITEM_PREFIX) {
            chosen.push((item.parse::<ItemId>()?, choice.parse::<Resolution>()?));
        }
    }

    let rest = fields.text("rest").map(str::parse::<Resolution>);
    let rest = rest.transpose()?;
    if rest.is_none() && chosen.is_empty() {
        return Err(
            Code::InvalidInput.because("choose what becomes of at least one item, or of the rest")
        );
    }
    if let Some(rest) = rest.filter(|rest| *rest != Resolution::Keep) {
        let all = Flagged {
            decision_id: decision_id.clone(),
            limit: Some(limits::PAGE_ITEMS),
            offset: None,
        };
        let named: HashSet<_> = chosen.iter().map(|(item, _)| *item).collect();
        let flagged = visit.ask(&FLAGGED, all)?.page.items.into_iter();
        let others = flagged.filter(|item| !named.contains(&item.id));
        chosen.extend(others.map(|item| (item.id, rest)));
    }

    let those = |wanted| {
        let those = chosen.iter().filter(|(_, choice)| *choice == wanted);
        those.map(|(item, _)| *item).collect()
    };
    Ok(Reconcile {
        decision_id,
        keep_all: rest == Some(Resolution::Keep),
        keep: those(Resolution::Keep),
        rework: those(Resolution::Rework),
        drop: those(Resolution::Drop),
        successor_id: fields.text("under").map(str::parse).transpose()?,
    })
}
