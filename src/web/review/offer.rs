//! Putting an act to the person at the desk. The form carries the digest of what was shown.

use std::cell::RefCell;
use std::path::PathBuf;

use cleo_core::approval::{Answer, Person, Question};
use cleo_model::approval::{Action, Channel};
use cleo_model::{Code, Result};
use maud::{Markup, html};

use super::deed::{self, Look};
use crate::web::authority::Authority;
use crate::web::forms::{self, FROM_FIELD};
use crate::web::gate::TOKEN_FIELD;
use crate::web::outcome::OUTCOME_FIELD;
use crate::web::parts;
use crate::web::visit::{Fields, Visit};

const DIGEST_FIELD: &str = "shown";

/// An act that one click would carry out.
pub struct Offer {
    fields: Fields,
    pub question: Question,
}

impl Offer {
    pub fn of(visit: &Visit, fields: Fields, look: Look) -> Result<Self> {
        let question = deed::read(visit, &fields)?.foresee(visit.cleo, look)?;
        Ok(Self { fields, question })
    }

    pub fn on(visit: &Visit, action: Action, id: impl ToString, look: Look) -> Result<Self> {
        let (action, id) = (action.to_string(), id.to_string());
        Self::of(visit, Fields::of([("act", &action), ("id", &id)]), look)
    }

    /// Why a click on this desk would not count.
    fn obstacle(&self, visit: &Visit) -> Option<String> {
        match visit.authority {
            Authority::Person { key: Some(_) } => None,
            Authority::ReadOnly(why) => Some(format!("This desk is read-only: {why}.")),
            _ => self.question.objection_to(Channel::Desk).map(|objection| {
                format!("A click is not enough: {objection}. `cleo web --key FILE` signs here.")
            }),
        }
    }

    pub fn is_open(&self, visit: &Visit) -> bool {
        self.obstacle(visit).is_none()
    }

    /// The button, or else the command for a terminal.
    pub fn button(&self, visit: &Visit) -> Markup {
        let act = &self.question.act;
        let object = match self.fields.all("id").count() {
            0 | 1 => act.typed.clone(),
            count => format!("these {count}"),
        };
        let of_the_page = [
            DIGEST_FIELD,
            TOKEN_FIELD,
            FROM_FIELD,
            OUTCOME_FIELD,
            "offset",
        ];
        let is_the_acts = |name: &str| !of_the_page.contains(&name);
        html! {
            @if let Some(obstacle) = self.obstacle(visit) {
                p.muted { (parts::sentence(&obstacle)) " At a terminal, run:" }
                (parts::command(&self.question.command()))
            } @else {
                form.tight method="post" action=(visit.site.at("/act")) {
                    (forms::once())
                    (forms::hidden(FROM_FIELD, &visit.here))
                    @for (name, value) in self.fields.iter().filter(|field| is_the_acts(field.0)) {
                        input type="hidden" name=(name) value=(value);
                    }
                    input type="hidden" name=(DIGEST_FIELD) value=(self.question.digest());
                    button.primary { (verb(act.action)) " " (object) }
                    @if let Some(key) = visit.authority.key() {
                        p.muted.small {
                            "Signs with " (key.display()) ". A passphrase is asked for at the desk's terminal."
                        }
                    }
                }
            }
        }
    }
}

pub fn verb(action: Action) -> &'static str {
    match action {
        Action::Accept => "Accept",
        Action::Reject => "Reject",
        Action::Ratify => "Ratify",
        Action::Amend => "Amend",
        Action::Supersede => "Supersede",
        Action::Deprecate => "Deprecate",
        Action::Reconcile => "Reconcile",
        Action::ApproveTask => "Approve",
        _ => "Request",
    }
}

/// The person who submitted an offer's form. Their yes is to that offer, and to no other question.
pub struct Click<'a> {
    shown: Option<&'a str>,
    key: Option<&'a PathBuf>,
    /// The headline of the act that it answered.
    pub answered: RefCell<Option<String>>,
}

impl<'a> Click<'a> {
    pub fn of(visit: &'a Visit) -> Self {
        Self {
            shown: visit.text(DIGEST_FIELD),
            key: visit.authority.key(),
            answered: RefCell::default(),
        }
    }
}

impl Person for Click<'_> {
    fn answer(&self, question: &Question) -> Answer {
        let act = &question.act;
        if self.shown != Some(question.digest().as_str()) {
            let cause = format!("what was shown for {} has changed since", act.typed);
            let changed = Code::ConcurrentModification.because(cause);
            return Answer::Void(changed.fix("nothing was approved; read it anew"));
        }
        self.answered.replace(Some(act.headline.clone()));

        match (self.key, question.objection_to(Channel::Desk)) {
            (Some(key), _) => Answer::SignWith(key.clone()),
            (None, None) => Answer::Confirmed(Channel::Desk),
            (None, Some(objection)) => {
                let fix = format!("at a terminal, run `{}`", question.command());
                Answer::Void(Code::HandoffRequired.because(objection).fix(fix))
            }
        }
    }
}
