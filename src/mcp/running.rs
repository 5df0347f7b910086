//! An operation on a thread of its own. It stops there, with the store unlocked, while a person
//! is asked, so an answer can reach only the question that was shown.

use std::sync::Arc;

use cleo_core::approval::{Answer, Person, Question};
use cleo_core::calling::{Call, Cleo, Reply};
use cleo_model::Code;
use cleo_model::approval::Channel;
use rmcp::model::ElicitRequestParams;
use serde_json::Value;
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::dialog::{self, Typed};
use super::request::Request;

pub const MOST_OPEN_DIALOGS: usize = 32;

pub enum Step {
    Asks(Asking),
    Done(Reply<Value>),
}

/// An operation that waits for its dialog. If it is dropped, the act goes to the inbox.
pub struct Asking {
    pub form: ElicitRequestParams,
    answer: oneshot::Sender<Typed>,
    running: Running,
}

impl Asking {
    pub async fn answer(self, typed: Typed) -> Step {
        let _ = self.answer.send(typed);
        self.running.next().await
    }
}

enum Report {
    Question(ElicitRequestParams, oneshot::Sender<Typed>),
    Reply(Reply<Value>),
}

struct Running(mpsc::UnboundedReceiver<Report>);

impl Running {
    async fn next(mut self) -> Step {
        match self.0.recv().await {
            Some(Report::Question(form, answer)) => Step::Asks(Asking {
                form,
                answer,
                running: self,
            }),
            Some(Report::Reply(reply)) => Step::Done(reply),
            None => {
                let error = Code::GeneralError.because("the operation crashed").fix(
                    "see the server's standard error, and read the record before trying again",
                );
                Step::Done(Err(error).into())
            }
        }
    }
}

pub struct Runner {
    dry_run: bool,
    free_dialogs: Arc<Semaphore>,
}

impl Runner {
    pub fn new(dry_run: bool) -> Self {
        Self {
            dry_run,
            free_dialogs: Arc::new(Semaphore::new(MOST_OPEN_DIALOGS)),
        }
    }

    pub async fn start(
        &self,
        cleo: impl FnOnce() -> Cleo + Send + 'static,
        request: Request,
    ) -> Step {
        let (reports, running) = mpsc::unbounded_channel();
        let dry_run = self.dry_run;
        let person = BehindTheClient {
            reports,
            free_dialogs: Arc::clone(&self.free_dialogs),
        };
        tokio::task::spawn_blocking(move || {
            let call = Call {
                dry_run,
                person: &person,
            };
            let reply = cleo_core::admin::call(&cleo(), request.operation, request.params, call);
            let _ = person.reports.send(Report::Reply(reply));
        });
        Running(running).next().await
    }
}

struct BehindTheClient {
    reports: mpsc::UnboundedSender<Report>,
    free_dialogs: Arc<Semaphore>,
}

impl Person for BehindTheClient {
    fn answer(&self, question: &Question) -> Answer {
        if let Some(objection) = question.objection_to(Channel::Dialog) {
            return Answer::No(objection);
        }
        let Ok(_open) = self.free_dialogs.try_acquire() else {
            return Answer::No(format!("{MOST_OPEN_DIALOGS} dialogs are open already"));
        };

        let act = &question.act;
        let (answer, answered) = oneshot::channel();
        let _ = self
            .reports
            .send(Report::Question(dialog::form(act), answer));
        match answered.blocking_recv() {
            Ok(Ok(typed)) if act.is_confirmed_by(&typed) => Answer::Confirmed(Channel::Dialog),
            Ok(Ok(_)) => Answer::No(format!("the answer was not {}", act.typed)),
            Ok(Err(why_not)) => Answer::No(why_not.into()),
            Err(_) => Answer::No("the dialog was not answered".into()),
        }
    }

    /// The account that runs the client.
    fn name(&self) -> Option<String> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let account = ["USER", "LOGNAME", "USERNAME"]
            .into_iter()
            .find_map(variable);
        account.or_else(|| Some("user".into()))
    }
}
