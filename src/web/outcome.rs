//! What became of a form. The browser is led on to a page that tells of it, so that a reload or a
//! second click does nothing again.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use cleo_model::{Code, Error};
use maud::{Markup, html};

use super::parts::{self, Tone};
use super::visit::Fields;

/// In an address, it names the outcome that the page tells of.
pub const OUTCOME_FIELD: &str = "outcome";

const MOST_KEPT: usize = 100;

#[derive(Clone)]
pub struct Done {
    pub headline: String,
    pub warnings: Vec<String>,
    /// The page that shows the result, from the desk's root.
    pub path: String,
}

/// A form that was refused, to be shown again as it was filled in.
#[derive(Clone)]
pub struct Mistake {
    pub error: Error,
    pub typed: Fields,
}

#[derive(Clone)]
pub enum Outcome {
    Done(Done),
    Mistake(Mistake),
}

#[derive(Default)]
pub struct Outcomes(Mutex<VecDeque<(String, Outcome)>>);

impl Outcomes {
    pub fn get(&self, key: &str) -> Option<Outcome> {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.iter().find(|it| it.0 == key).map(|it| it.1.clone())
    }

    pub fn keep(&self, key: &str, outcome: Outcome) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.push_front((key.to_owned(), outcome));
        kept.truncate(MOST_KEPT);
    }
}

impl Done {
    pub fn notice(&self) -> Markup {
        html! {
            (parts::notice(Tone::Good, html! { p role="status" { strong { "Done: " } (self.headline) } }))
            @for warning in &self.warnings { (parts::notice(Tone::Waiting, parts::sentence(warning))) }
        }
    }
}

/// The fix for bad input names flags and parameters, which a form does not have.
pub fn complaint(error: &Error) -> Markup {
    let is_of_form = matches!(
        error.code,
        Code::InvalidInput | Code::ValidationError | Code::NotFound | Code::ParentNotFound
    );
    let mut error = error.clone();
    error.fix = error.fix.filter(|_| !is_of_form);
    html! { div role="alert" tabindex="-1" autofocus { (parts::problem(&error)) } }
}
