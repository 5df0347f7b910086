//! Listening on the loopback address, and running each page off the runtime's thread.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::header;
use axum::routing::get;
use axum::{Router, middleware};
use cleo_core::calling::Cleo;
use cleo_model::{Code, Result};

use super::authority::Authority;
use super::desk::{Desk, Routes, head, page};
use super::gate::{self, Gate};
use super::site::{Root, Site};
use super::{assets, edit, pages, review};

const MOST_BODY_BYTES: usize = 1024 * 1024;

/// Requests beyond these wait their turn, each being a connection to the store.
const MOST_AT_ONCE: usize = 8;

pub struct Server {
    listener: TcpListener,
    gate: Gate,
    desk: Desk,
}

impl Server {
    pub fn bind(cleo: &Cleo, port: u16, authority: Authority) -> Result<Self> {
        let root = Root::random();
        let desk = Desk::new(cleo, Site::Desk(root), authority)?;
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
            listener.set_nonblocking(true)?;
            Ok((Gate::new(listener.local_addr()?.port(), root), listener))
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
        let assets = assets::on_desk().fold(Routes::new(), |routes, asset| {
            let content = axum::body::Bytes::from(asset.content());
            let file = ([(header::CONTENT_TYPE, asset.media_type)], content);
            routes.route(&format!("/assets/{}", asset.name), get(file))
        });
        let routes = assets
            .merge(review::routes())
            .merge(edit::routes())
            .merge(pages::routes())
            .route("/head", get(head))
            .fallback(page(|_| {
                Err(Code::NotFound.because("there is no page at this address"))
            }))
            .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
            .with_state(Arc::new(self.desk));
        // The gate takes the root off each address, so it must come before the routing.
        let routes = Router::new()
            .fallback_service(routes)
            .layer(middleware::from_fn_with_state(self.gate, gate::guard));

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
