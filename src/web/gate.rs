//! Who gets in. Every request passes here before any page sees it.

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cleo_model::digest;
use uuid::Uuid;

use super::visit::Fields;

/// Nothing inline, and nothing from elsewhere. A published page carries it in its head.
pub const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'";

const HEADERS: &[(&str, &str)] = &[
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would send `Origin: null` with the desk's own forms.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub const TOKEN_FIELD: &str = "token";
const MOST_ADDRESS_BYTES: usize = 32 * 1024;

#[derive(Clone)]
pub struct Gate {
    port: u16,
    token: String,
}

type Refusal = (StatusCode, &'static str);

enum Pass {
    Cookie,
    Address,
}

impl Gate {
    pub fn new(port: u16) -> Self {
        let token = Uuid::new_v4().simple().to_string();
        Self { port, token }
    }

    pub fn url(&self) -> String {
        let Self { port, token } = self;
        format!("http://127.0.0.1:{port}/?{TOKEN_FIELD}={token}")
    }

    /// Browsers share cookies between ports, so each desk names its own.
    fn cookie_name(&self) -> String {
        format!("cleo-desk-{}", self.port)
    }

    /// Digests are compared, so that the time taken tells nothing of the token.
    fn is_token(&self, offered: &str) -> bool {
        digest::of_bytes(offered.as_bytes()) == digest::of_bytes(self.token.as_bytes())
    }

    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    fn admit(&self, request: &Request) -> Result<Pass, Refusal> {
        let header = |name| {
            let value = request.headers().get(name);
            value.map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);

        let Some(host) = header(header::HOST).filter(|host| self.is_own_host(host)) else {
            return Err((StatusCode::FORBIDDEN, "This is not the desk's host name."));
        };
        let is_own_origin =
            header(header::ORIGIN).map_or(only_reads, |origin| origin == format!("http://{host}"));
        if !is_own_origin {
            return Err((
                StatusCode::FORBIDDEN,
                "This request did not come from one of the desk's pages.",
            ));
        }
        if request.uri().to_string().len() > MOST_ADDRESS_BYTES {
            return Err((StatusCode::URI_TOO_LONG, "The address is over 32 KiB."));
        }

        let query = Fields::parse(request.uri().query().unwrap_or_default().as_bytes());
        if only_reads && query.all(TOKEN_FIELD).any(|token| self.is_token(token)) {
            return Ok(Pass::Address);
        }
        let (cookies, name) = (header(header::COOKIE), self.cookie_name());
        let mut cookies = cookies
            .iter()
            .flat_map(|cookies| cookies.split(';'))
            .filter_map(|cookie| cookie.trim().split_once('='));
        if cookies.any(|cookie| cookie.0 == name && self.is_token(cookie.1)) {
            return Ok(Pass::Cookie);
        }
        Err((
            StatusCode::FORBIDDEN,
            "Open the whole address that `cleo web` printed, with its token. Each start makes a new one.",
        ))
    }
}

pub async fn guard(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let mut response = match gate.admit(&request) {
        Err(refusal) => refusal.into_response(),
        Ok(Pass::Cookie) => next.run(request).await,
        Ok(Pass::Address) => {
            let (name, token) = (gate.cookie_name(), &gate.token);
            let cookie = format!("{name}={token}; Path=/; HttpOnly; SameSite=Strict");
            ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response()
        }
    };

    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    let policy = format!("{CONTENT_POLICY}; frame-ancestors 'none'");
    ([(header::CONTENT_SECURITY_POLICY, policy)], response).into_response()
}
