//! Listening on the loopback address, and running each page off the runtime's thread.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawPathParams, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Router, middleware};
use cleo_core::admin::{inbox, journal, status};
use cleo_core::calling::Cleo;
use cleo_core::project::Caller;
use cleo_model::{Code, Error, Result};

use super::assets::ASSETS;
use super::authority::Authority;
use super::gate::{self, Gate};
use super::layout::{self, Frame, Live, View};
use super::site::Site;
use super::visit::{Fields, Visit};
use super::{pages, review};

const MOST_BODY_BYTES: usize = 1024 * 1024;

/// Requests beyond these wait their turn, each being a connection to the store.
const MOST_AT_ONCE: usize = 8;

pub type Routes = Router<Arc<Desk>>;

/// What all requests share. Each opens the store anew, as a command would.
pub struct Desk {
    start: PathBuf,
    caller: Caller,
    project: String,
    authority: Authority,
}

pub struct Server {
    listener: TcpListener,
    gate: Gate,
    desk: Desk,
}

impl Server {
    pub fn bind(cleo: &Cleo, port: u16, authority: Authority) -> Result<Self> {
        let desk = Desk {
            start: cleo.start().to_owned(),
            caller: Caller {
                progress: |_, _, _| {},
                ..cleo.caller.clone()
            },
            project: project_name(&Visit::new(cleo, Site::Desk))?,
            authority,
        };
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
            listener.set_nonblocking(true)?;
            Ok((Gate::new(listener.local_addr()?.port()), listener))
        });
        let (gate, listener) = bound.map_err(|cause| {
            Code::GeneralError
                .because(format!("cannot listen on port {port}: {cause}"))
                .fix("choose another with --port, or leave it out for a free one")
        })?;
        Ok(Self {
            listener,
            gate,
            desk,
        })
    }

    pub fn url(&self) -> String {
        self.gate.url()
    }

    pub fn run(self) -> Result<()> {
        let assets = ASSETS.iter().fold(Routes::new(), |routes, asset| {
            let file = ([(header::CONTENT_TYPE, asset.media_type)], asset.content);
            routes.route(&Site::Desk.asset(asset.name), get(file))
        });
        let routes = assets
            .merge(review::routes())
            .merge(pages::routes())
            .route("/head", get(head))
            .fallback(page(|_| {
                Err(Code::NotFound.because("there is no page at this address"))
            }))
            .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
            .layer(middleware::from_fn_with_state(self.gate, gate::guard))
            .with_state(Arc::new(self.desk));

        let serve =
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await };
        tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(MOST_AT_ONCE)
            .enable_all()
            .build()
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Code::GeneralError.because(format!("the desk stopped: {cause}")))
    }
}

/// The name of the project's folder.
pub fn project_name(visit: &Visit) -> Result<String> {
    let root = visit
        .ask(&status::STATUS, cleo_core::calling::Nothing {})?
        .root;
    let name = Path::new(&root).file_name().unwrap_or_default();
    Ok(name.to_string_lossy().into_owned())
}

/// A page that is read with GET. Its route may have one parameter, which is [`Visit::id`].
pub fn page(render: fn(&Visit) -> Result<View>) -> MethodRouter<Arc<Desk>> {
    get(
        move |State(desk): State<Arc<Desk>>, path: RawPathParams, uri: Uri| {
            let id = path.iter().next().map(|(_, id)| id.to_owned());
            desk.blocking(move |desk, cleo| {
                let query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
                let mut visit = Visit::at(cleo, id, query);
                visit.authority = Some(&desk.authority);

                // Read first, so that a change while the page is made is not missed.
                let head = journal_head(&visit).unwrap_or_default();
                desk.show(&visit, Some(head), render(&visit))
            })
        },
    )
}

/// The target of a form, and the only kind of route that may write. A read-only desk runs none.
pub fn form(submit: fn(&Visit) -> Result<View>) -> MethodRouter<Arc<Desk>> {
    post(move |State(desk): State<Arc<Desk>>, body: Bytes| {
        desk.blocking(move |desk, cleo| {
            let mut visit = Visit::at(cleo, None, Fields::parse(&body));
            visit.authority = Some(&desk.authority);

            let view = match desk.authority.why_read_only() {
                Some(why) => Err(Code::HandoffRequired
                    .because(format!("this desk is read-only: {why}"))
                    .fix("a person starts `cleo web` at a terminal")),
                None => submit(&visit),
            };
            desk.show(&visit, None, view)
        })
    })
}

/// Pages poll this, and fetch themselves again when it changes.
async fn head(State(desk): State<Arc<Desk>>) -> Response {
    desk.blocking(
        |_, cleo| match journal_head(&Visit::new(cleo, Site::Desk)) {
            Ok(head) => head.into_response(),
            Err(error) => (status_of(&error), error.to_string()).into_response(),
        },
    )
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
    async fn blocking(
        self: Arc<Self>,
        respond: impl FnOnce(&Self, &Cleo) -> Response + Send + 'static,
    ) -> Response {
        let work = move || respond(&self, &Cleo::new(self.start.clone(), self.caller.clone()));
        let response = tokio::task::spawn_blocking(work).await;
        response.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }

    fn show(&self, visit: &Visit, head: Option<String>, view: Result<View>) -> Response {
        let (status, view) = match view {
            Ok(view) => (StatusCode::OK, view),
            Err(error) => (status_of(&error), layout::failure(&error)),
        };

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
        (status, Html(layout::document(&frame, &view).into_string())).into_response()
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
