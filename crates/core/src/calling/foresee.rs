//! Learning what a person would be asked, for a front end that shows it before they answer.

use super::Cleo;
use super::context::{Need, Prepared};
use super::operation::Handler;
use crate::approval::Question;
use crate::prelude::*;

impl Query<'_> {
    /// Runs another query on this same view of the store.
    pub fn ask<P, O>(&self, operation: &Operation<P, O>, params: P) -> Result<O> {
        match operation.handler {
            Handler::Query(run) => run(self, params),
            _ => Err(misused(operation, "query")),
        }
    }
}

impl Cleo {
    /// Runs a person's act as far as its question, and rolls it back: nothing is stored.
    /// `look` sees the store as the question does, such as with a proposal's edited file taken in.
    pub fn foresee<P: Clone, O>(
        &self,
        act: &Operation<P, O>,
        params: P,
        look: &mut dyn FnMut(&Query) -> Result<()>,
    ) -> Result<Question> {
        let Handler::Mutate(run) = act.handler else {
            return Err(misused(act, "mutation"));
        };
        let (project, store) = self.opened()?;
        let mut prepared = Prepared::default();
        loop {
            let (key, work) = {
                let db = project.write(store)?;
                let cx = Mutation::new(&db, project, &self.caller, &prepared)?;
                let outcome = run(&cx, params.clone());
                match cx.effects.take().need {
                    Some(Need::Work { key, work }) => (key, work),
                    Some(Need::Person(question)) => return look(&cx).map(|()| *question),
                    Some(Need::Remote(_)) | None => return outcome.and(Err(nothing_to_ask())),
                }
            };
            prepared.work.insert(key, work()?);
        }
    }
}

fn nothing_to_ask() -> Error {
    Code::LifecycleTransitionInvalid
        .because("nothing here waits for a person any more")
        .fix("the inbox lists what does")
}

fn misused<P, O>(operation: &Operation<P, O>, wanted: &str) -> Error {
    Code::GeneralError.because(format!("{} is no {wanted}", operation.declaration.name))
}
