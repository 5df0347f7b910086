//! Who gets in. Every request passes here before any page sees it.

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cleo_model::digest;
use uuid::Uuid;

use super::site::Root;
use super::visit::Fields;

/// No inline script, and nothing from elsewhere. A published page carries it in its head.
/// Mermaid measures a diagram in the page, with inline styles.
pub fn content_policy(has_diagram: bool) -> String {
    let inline = if has_diagram { " 'unsafe-inline'" } else { "" };
    format!(
        "default-src 'none'; script-src 'self'; style-src 'self'{inline}; img-src 'self' data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'"
    )
}

/// Marks the response of a page that draws a diagram.
#[derive(Clone, Copy)]
pub struct HasDiagram(pub bool);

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
const COOKIE: &str = "cleo-desk";
const MOST_ADDRESS_BYTES: usize = 32 * 1024;

#[derive(Clone)]
pub struct Gate {
    port: u16,
    root: Root,
    token: String,
}

type Refusal = (StatusCode, &'static str);

const NO_TOKEN: Refusal = (
    StatusCode::FORBIDDEN,
    "Open the whole address that `cleo web` printed, with its token. Each start makes a new one.",
);

/// Digests are compared, so that the time taken tells nothing of the secret.
fn is_same(offered: &str, secret: &str) -> bool {
    digest::of_bytes(offered.as_bytes()) == digest::of_bytes(secret.as_bytes())
}

enum Pass {
    Cookie,
    Address,
}

impl Gate {
    pub fn new(port: u16, root: Root) -> Self {
        let token = Uuid::new_v4().simple().to_string();
        Self { port, root, token }
    }

    pub fn url(&self) -> String {
        let Self { port, root, token } = self;
        format!("http://127.0.0.1:{port}{root}/?{TOKEN_FIELD}={token}")
    }

    /// The address from the desk's root, if it lies below that.
    fn within(&self, uri: &Uri) -> Option<Uri> {
        let root = self.root.to_string();
        let (start, rest) = uri
            .path_and_query()?
            .as_str()
            .split_at_checked(root.len())?;
        (is_same(start, &root) && rest.starts_with('/')).then(|| rest.parse().ok())?
    }

    fn is_token(&self, offered: &str) -> bool {
        is_same(offered, &self.token)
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
        let cookies = header(header::COOKIE);
        let mut cookies = cookies
            .iter()
            .flat_map(|cookies| cookies.split(';'))
            .filter_map(|cookie| cookie.trim().split_once('='));
        if cookies.any(|cookie| cookie.0 == COOKIE && self.is_token(cookie.1)) {
            return Ok(Pass::Cookie);
        }
        Err(NO_TOKEN)
    }
}

pub async fn guard(State(gate): State<Gate>, mut request: Request, next: Next) -> Response {
    let pass = gate.admit(&request).and_then(|pass| {
        *request.uri_mut() = gate.within(request.uri()).ok_or(NO_TOKEN)?;
        Ok(pass)
    });
    let mut response = match pass {
        Err(refusal) => refusal.into_response(),
        Ok(Pass::Cookie) => next.run(request).await,
        Ok(Pass::Address) => {
            let (root, token) = (gate.root, &gate.token);
            let cookie = format!("{COOKIE}={token}; Path={root}/; HttpOnly; SameSite=Strict");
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
    let has_diagram = response
        .extensions()
        .get()
        .is_some_and(|HasDiagram(has)| *has);
    let policy = format!("{}; frame-ancestors 'none'", content_policy(has_diagram));
    ([(header::CONTENT_SECURITY_POLICY, policy)], response).into_response()
}
