//! Answering one request: a page, or a form and the page that tells what became of it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{RawPathParams, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Router};
use cleo_core::admin::{inbox, journal};
use cleo_core::calling::Cleo;
use cleo_core::project::Caller;
use cleo_model::{Code, Error, Result, digest};
use maud::html;

use super::authority::Authority;
use super::forms::FROM_FIELD;
use super::gate::HasDiagram;
use super::layout::{self, Frame, Live, View};
use super::outcome::{self, Done, Mistake, OUTCOME_FIELD, Outcome, Outcomes};
use super::repository::Repository;
use super::site::Site;
use super::visit::{Fields, Visit};

pub type Routes = Router<Arc<Desk>>;

/// What all requests share. Each opens the store anew, as a command would.
pub struct Desk {
    start: PathBuf,
    caller: Caller,
    project: String,
    authority: Authority,
    site: Site,
    outcomes: Outcomes,
    /// Held while a form is carried out, so that a second click finds the outcome of the first.
    turn: Mutex<()>,
}

/// A page that is read with GET. Its route may have one parameter, which is [`Visit::id`].
pub fn page(render: fn(&Visit) -> Result<View>) -> MethodRouter<Arc<Desk>> {
    get(
        move |State(desk): State<Arc<Desk>>, path: RawPathParams, uri: Uri| {
            let id = path.iter().next().map(|(_, id)| id.to_owned());
            desk.blocking(move |desk, cleo| {
                let query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
                let mut visit = desk.visit(cleo).asking(id, query);
                visit.here = format!("{}?{}", uri.path(), visit.fields.lasting());
                let mut done = None;
                match visit
                    .text(OUTCOME_FIELD)
                    .and_then(|key| desk.outcomes.get(key))
                {
                    Some(Outcome::Done(outcome)) => done = Some(outcome),
                    Some(Outcome::Mistake(mistake)) => visit.mistake = Some(mistake),
                    None => {}
                }

                // Read first, so that a change while the page is made is not missed.
                let head = journal_head(&visit).unwrap_or_default();
                match render(&visit) {
                    Err(error) => desk.refuse(&visit, Some(head), error),
                    Ok(mut view) => {
                        let untold = visit.mistake.as_ref().filter(|_| !visit.has_told.get());
                        view.body = html! {
                            @if let Some(done) = done { (done.notice()) }
                            @if let Some(mistake) = untold { (outcome::complaint(&mistake.error)) }
                            (view.body)
                        };
                        desk.show(&visit, Some(head), StatusCode::OK, &view)
                    }
                }
            })
        },
    )
}

/// The target of a form, and the only kind of route that may write. A read-only desk runs none.
pub fn form(submit: fn(&Visit) -> Result<Done>) -> MethodRouter<Arc<Desk>> {
    post(
        move |State(desk): State<Arc<Desk>>, uri: Uri, body: Bytes| {
            desk.blocking(move |desk, cleo| {
                let visit = desk.visit(cleo).asking(None, Fields::parse(&body));
                let key = digest::of_fields([uri.path(), &digest::of_bytes(&body)]);

                let _turn = desk.turn.lock();
                let done = match (desk.authority.why_read_only(), desk.outcomes.get(&key)) {
                    (Some(why), _) => Err(Code::HandoffRequired
                        .because(format!("this desk is read-only: {why}"))
                        .fix("a person starts `cleo web` at a terminal")),
                    (None, Some(Outcome::Done(earlier))) => Ok(earlier),
                    (None, _) => submit(&visit),
                };
                match done {
                    Ok(done) => desk.lead_to(&done.path.clone(), &key, Outcome::Done(done)),
                    Err(error) => desk.refuse(&visit, None, error),
                }
            })
        },
    )
}

/// Pages poll this, and fetch themselves again when it changes.
pub async fn head(State(desk): State<Arc<Desk>>) -> Response {
    desk.blocking(|desk, cleo| match journal_head(&desk.visit(cleo)) {
        Ok(head) => head.into_response(),
        Err(error) => (status_of(&error), error.to_string()).into_response(),
    })
    .await
}

fn journal_head(visit: &Visit) -> Result<String> {
    let latest = journal::List {
        limit: Some(1),
        event_type: None,
        entity_type: None,
        entity_id: None,
        agent: None,
        session_id: None,
        since: None,
        offset: None,
    };
    let latest = visit.ask(&journal::LIST, latest)?.items.pop();
    Ok(latest.map(|entry| entry.hash).unwrap_or_default())
}

impl Desk {
    pub fn new(cleo: &Cleo, site: Site, authority: Authority) -> Result<Self> {
        Ok(Self {
            start: cleo.start().to_owned(),
            caller: Caller {
                progress: |_, _, _| {},
                ..cleo.caller.clone()
            },
            project: Repository::of(cleo, None)?.name(),
            authority,
            site,
            outcomes: Outcomes::default(),
            turn: Mutex::default(),
        })
    }

    async fn blocking(
        self: Arc<Self>,
        respond: impl FnOnce(&Self, &Cleo) -> Response + Send + 'static,
    ) -> Response {
        let work = move || respond(&self, &Cleo::new(self.start.clone(), self.caller.clone()));
        let response = tokio::task::spawn_blocking(work).await;
        response.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }

    fn visit<'a>(&'a self, cleo: &'a Cleo) -> Visit<'a> {
        Visit::new(cleo, self.site, &self.authority)
    }

    fn lead_to(&self, path: &str, key: &str, outcome: Outcome) -> Response {
        self.outcomes.keep(key, outcome);
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let mut query = form_urlencoded::Serializer::new(Fields::parse(query.as_bytes()).lasting());
        let query = query.append_pair(OUTCOME_FIELD, key).finish();
        let address = self.site.at(format!("{path}?{query}"));
        (StatusCode::SEE_OTHER, [(header::LOCATION, address)]).into_response()
    }

    /// Back to the form that the request came from, if it names one.
    fn refuse(&self, visit: &Visit, head: Option<String>, error: Error) -> Response {
        let Some(from) = visit.text(FROM_FIELD) else {
            let view = layout::failure(self.site, &error);
            return self.show(visit, head, status_of(&error), &view);
        };
        let (key, typed) = (uuid::Uuid::new_v4().to_string(), visit.fields.clone());
        self.lead_to(from, &key, Outcome::Mistake(Mistake { error, typed }))
    }

    fn show(
        &self,
        visit: &Visit,
        head: Option<String>,
        status: StatusCode,
        view: &View,
    ) -> Response {
        let count_only = inbox::Inbox {
            limit: Some(0),
            offset: None,
        };
        let inbox = visit.ask(&inbox::INBOX, count_only);
        let frame = Frame {
            site: visit.site,
            project: &self.project,
            live: Some(Live {
                head,
                waiting: inbox.map_or(0, |inbox| inbox.total),
                why_read_only: self.authority.why_read_only(),
            }),
        };
        let page = Html(layout::document(&frame, view).into_string());
        (status, Extension(HasDiagram(view.has_diagram())), page).into_response()
    }
}

fn status_of(error: &Error) -> StatusCode {
    match error.code {
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::InvalidInput => StatusCode::BAD_REQUEST,
        Code::HandoffRequired => StatusCode::FORBIDDEN,
        Code::LockTimeout => StatusCode::SERVICE_UNAVAILABLE,
        Code::GeneralError | Code::FileError | Code::ConfigError => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        _ => StatusCode::CONFLICT,
    }
}
