//! Takes the requests of `serve`, and hands each to a worker that has a connection.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use textjoin::{ErrorKind, Monitor, Stored};
use tokio::sync::{Mutex, oneshot};

use super::super::terminal::say;
use super::super::{Result, failed, usage};
use super::gate;
use super::metrics::Metrics;

const LARGEST_BODY: usize = 4 << 20;
/// A request waits this long for its body and its answer, and after a signal the service waits this long for its requests.
const PATIENCE: Duration = Duration::from_secs(60);
/// More requests than this do not wait for a worker.
const QUEUE: usize = 256;
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:; \
                      frame-ancestors http://127.0.0.1:* http://localhost:*";

/// A URL, a body, and the way back.
type Call = (String, String, oneshot::Sender<Result<Option<(&'static str, String)>>>);

pub(super) struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
    token: Option<String>,
}

struct Shared {
    token: Option<String>,
    calls: mpsc::SyncSender<Call>,
    metrics: Mutex<Metrics>,
}

impl Listener {
    /// Takes the port before the work, so that one that is in use costs no time.
    pub(super) fn bind(address: SocketAddr) -> Result<Self> {
        let token = std::env::var("TEXTJOIN_TOKEN").ok().filter(|token| !token.is_empty());
        if token.is_none() && !address.ip().is_loopback() {
            return Err(usage(
                "other machines could read the rows at this --host. Set TEXTJOIN_TOKEN to a long secret",
            ));
        }
        let bound = TcpListener::bind(address)
            .and_then(|socket| socket.set_nonblocking(true).and(socket.local_addr()).map(|own| (own, socket)));
        let (address, socket) = bound
            .map_err(|error| usage(format!("cannot listen on {address}: {}. Try another --port", error.kind())))?;
        Ok(Self { address, socket, token })
    }

    /// Serves until the `monitor` is stopped, and then finishes the requests that have begun.
    pub(super) fn serve(self, workers: Vec<Stored>, monitor: &Monitor) -> Result<()> {
        let (calls, received) = mpsc::sync_channel::<Call>(QUEUE);
        let (received, shared) =
            (&Mutex::new(received), Shared { token: self.token, calls, metrics: Mutex::default() });
        let router = Router::new().fallback(respond).with_state(Arc::new(shared));
        let stopped = |monitor: Monitor| async move {
            while monitor.check().is_ok() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        let serve = async move {
            let served = axum::serve(tokio::net::TcpListener::from_std(self.socket)?, router)
                .with_graceful_shutdown(stopped(monitor.clone()));
            tokio::select! {
                ended = served => ended,
                () = async { stopped(monitor.clone()).await; tokio::time::sleep(PATIENCE).await } => Ok(()),
            }
        };
        let served = std::thread::scope(|scope| {
            for mut stored in workers {
                scope.spawn(move || {
                    let calls =
                        std::iter::from_fn(|| received.blocking_lock().recv().ok()).filter(|call| !call.2.is_closed());
                    calls.for_each(|(url, body, client)| drop(client.send(stored.respond(&url, &body))));
                });
            }
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(serve)
        });
        served.map_err(|error| failed(format!("the server has failed: {error}")))
    }
}

fn error(status: StatusCode, message: &str) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], serde_json::json!({ "error": message }).to_string())
        .into_response()
}

impl Shared {
    async fn route(&self, request: Request) -> Response {
        let (head, body) = request.into_parts();
        if let Some((status, message)) = gate::refusal(self.token.as_deref(), head.uri.path(), &head.headers) {
            return error(status, message);
        }
        if head.uri.path() == "/metrics" {
            return self.metrics.lock().await.to_string().into_response();
        }
        let Ok(body) = axum::body::to_bytes(body, LARGEST_BODY).await else {
            return error(StatusCode::PAYLOAD_TOO_LARGE, "a request may have 4 MB. Send several");
        };
        let Ok(body) = String::from_utf8(body.into()) else { return error(StatusCode::BAD_REQUEST, "send UTF-8") };
        let (client, answer) = oneshot::channel();
        let Ok(mut url) = url::Url::parse(&format!("http://{}", gate::host(&head.headers))) else {
            return error(StatusCode::BAD_REQUEST, "the Host is no address");
        };
        // The path must be the very one that the gate has seen.
        url.set_path(head.uri.path());
        url.set_query(head.uri.query());
        if url.path() != head.uri.path() {
            return error(StatusCode::NOT_FOUND, "there is no such page");
        }
        // If the queue is full, the call is dropped and the wait below ends.
        let _ = self.calls.try_send((url.into(), body, client));
        match answer.await {
            Ok(Ok(Some((kind, body)))) => ([(header::CONTENT_TYPE, kind)], body).into_response(),
            Ok(Ok(None)) => error(StatusCode::NOT_FOUND, "there is no such page"),
            Ok(Err(cause)) if cause.kind() == ErrorKind::Failed || head.uri.path() == "/health" => {
                // The cause names the database, which is not the client's business.
                say(&format!("error: {cause}"));
                error(StatusCode::SERVICE_UNAVAILABLE, "the stored result cannot be read now. Try again")
            }
            Ok(Err(cause)) if cause.kind() == ErrorKind::Refused => {
                error(StatusCode::PAYLOAD_TOO_LARGE, &cause.to_string())
            }
            Ok(Err(cause)) => error(StatusCode::BAD_REQUEST, &cause.to_string()),
            Err(_) => error(StatusCode::SERVICE_UNAVAILABLE, "too many requests are waiting. Try again"),
        }
    }
}

async fn respond(State(shared): State<Arc<Shared>>, request: Request) -> impl IntoResponse {
    let (start, path) = (Instant::now(), request.uri().path().to_owned());
    let origin = gate::shared_with(&path, request.headers()).and_then(|origin| HeaderValue::from_str(origin).ok());
    let answer = tokio::time::timeout(PATIENCE, shared.route(request)).await;
    let mut response = answer.unwrap_or_else(|_| {
        error(StatusCode::SERVICE_UNAVAILABLE, "the request took over a minute. Send fewer records")
    });
    response.headers_mut().extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    shared.metrics.lock().await.add(&path, response.status().as_u16(), start.elapsed().as_secs_f64());
    (
        [
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
        ],
        response,
    )
}
