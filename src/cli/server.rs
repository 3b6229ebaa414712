//! Serves the review page on loopback, to whoever has the token, and hands its requests to the thread that has the review.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, mpsc};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use textjoin::{Emit, ErrorKind, Review};
use tokio::sync::oneshot;

use super::{Result, failed, usage};

/// The most bytes of a request. Splitting a million rows off a cluster takes 8 MB.
const LARGEST_REQUEST: usize = 64 << 20;
/// The page may run only its own script, and ask only its own server.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; \
                      img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'";

pub(super) enum Task {
    Ask(String),
    Download(Emit),
    AuditReport,
    KeepInConfig,
}

/// A task, and the way back to the browser.
pub(super) type Call = (Task, oneshot::Sender<Result<Vec<u8>>>);

pub(super) struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

struct Gate {
    port: u16,
    token: String,
    calls: mpsc::Sender<Call>,
}

impl Server {
    /// Takes the port before the work, so that one that is in use costs no time.
    pub(super) fn bind(port: Option<u16>) -> Result<Self> {
        let bind = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?.port(), listener))
        };
        let (port, listener) = bind().map_err(|error: io::Error| {
            usage(format!("cannot listen on 127.0.0.1: {}. Try another --port", error.kind()))
        })?;
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| failed(format!("cannot draw a token: {error}")))?;
        Ok(Self { listener, port, token: hex::encode(token) })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Serves on a thread of its own, for as long as the process lives.
    pub(super) fn start(self) -> Result<mpsc::Receiver<Call>> {
        let (calls, received) = mpsc::channel();
        let router =
            Router::new().fallback(respond).with_state(Arc::new(Gate { port: self.port, token: self.token, calls }));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| failed(format!("cannot start the server: {error}")))?;
        let serve = async move { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await };
        std::thread::spawn(move || runtime.block_on(serve));
        Ok(received)
    }
}

/// Every byte is compared, so that the time says nothing about the secret.
pub(super) fn is_secret(sent: &str, secret: &str) -> bool {
    sent.len() == secret.len() && sent.bytes().zip(secret.bytes()).fold(0, |odd, (a, b)| odd | (a ^ b)) == 0
}

impl Gate {
    /// The Host keeps out a site whose name has been pointed at this machine, and the Origin any other site's scripts.
    fn refusal(&self, request: &Request) -> Option<&'static str> {
        let given = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let host = given(header::HOST).unwrap_or_default();
        let token = request.uri().query().unwrap_or_default().split('&').find_map(|part| part.strip_prefix("token="));

        if ["127.0.0.1", "localhost"].iter().all(|name| host != format!("{name}:{}", self.port)) {
            Some("This page answers only at 127.0.0.1 or localhost, and at its own port.")
        } else if given(header::ORIGIN).is_some_and(|origin| origin != format!("http://{host}")) {
            Some("This page answers no other site.")
        } else if !token.is_some_and(|token| is_secret(token, &self.token)) {
            Some("Open the whole address that `textjoin review` has printed, with its token.")
        } else {
            None
        }
    }

    async fn route(&self, request: Request) -> Response {
        if let Some(refusal) = self.refusal(&request) {
            return (StatusCode::FORBIDDEN, refusal).into_response();
        }
        let task = match (request.method(), request.uri().path()) {
            (&Method::GET, "/") => return Html(Review::page()).into_response(),
            (&Method::GET, "/clusters.csv") => Task::Download(Emit::Clusters),
            (&Method::GET, "/merged.csv") => Task::Download(Emit::Golden),
            (&Method::GET, "/matches.csv") => Task::Download(Emit::Matches),
            (&Method::GET, "/audit.html") => Task::AuditReport,
            (&Method::POST, "/keep") => Task::KeepInConfig,
            (&Method::POST, "/ask") => match axum::body::to_bytes(request.into_body(), LARGEST_REQUEST).await {
                Ok(body) => Task::Ask(String::from_utf8_lossy(&body).into_owned()),
                Err(_) => return (StatusCode::PAYLOAD_TOO_LARGE, "The request is too large.").into_response(),
            },
            _ => return (StatusCode::NOT_FOUND, "There is no such page.").into_response(),
        };
        let kind = match task {
            Task::Download(_) => "text/csv; charset=utf-8",
            Task::AuditReport => "text/html; charset=utf-8",
            Task::Ask(_) | Task::KeepInConfig => "application/json",
        };
        let (sender, answer) = oneshot::channel();
        // If the review has ended, the call is dropped and the wait below ends.
        let _ = self.calls.send((task, sender));
        match answer.await {
            Ok(Ok(body)) => ([(header::CONTENT_TYPE, kind)], body).into_response(),
            Ok(Err(error)) if error.kind() == ErrorKind::Failed => {
                (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
            }
            Ok(Err(error)) => (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
            Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "The review has ended.").into_response(),
        }
    }
}

async fn respond(State(gate): State<Arc<Gate>>, request: Request) -> impl IntoResponse {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, gate.route(request).await)
}
