//! An HTTP server on loopback.

use std::convert::Infallible;
use std::error::Error;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::sleep;

/// Room for the largest stampede to connect at once.
const BACKLOG: u32 = 4096;

pub type Request = hyper::Request<Incoming>;
pub type BodyError = Box<dyn Error + Send + Sync>;
pub type Response = hyper::Response<UnsyncBoxBody<Bytes, BodyError>>;

pub trait Handler: Send + Sync + 'static {
    fn handle(&self, request: Request) -> impl Future<Output = Response> + Send;
}

/// Serves until the runtime ends, on a free port unless one is given. Returns the server's URL.
pub fn start(port: Option<u16>, handler: Arc<impl Handler>) -> io::Result<String> {
    allow_many_sockets();
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)).into())?;
    let url = format!("http://{}", socket.local_addr()?);
    tokio::spawn(serve(socket.listen(BACKLOG)?, handler));
    Ok(url)
}

/// Shells often allow 256 or 1,024 open files. If this fails, a large stampede says so.
fn allow_many_sockets() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        let mut limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(2 * u64::from(BACKLOG));
        limit.current = limit.current.map(|current| current.max(wanted));
        setrlimit(Resource::Nofile, limit).ok();
    }
}

async fn serve(listener: TcpListener, handler: Arc<impl Handler>) {
    let mut http = http1::Builder::new();
    // A forwarded response keeps its headers as they came.
    http.preserve_header_case(true).auto_date_header(false);
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            sleep(Duration::from_millis(10)).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let handler = Arc::clone(&handler);
        let service = service_fn(move |request| {
            let handler = Arc::clone(&handler);
            async move { Ok::<_, Infallible>(handler.handle(request).await) }
        });
        tokio::spawn(http.serve_connection(TokioIo::new(socket), service));
    }
}

pub fn typed(
    body: impl Body<Data = Bytes, Error: Into<BodyError>> + Send + 'static,
    kind: &'static str,
) -> Response {
    let mut response = Response::new(body.map_err(Into::into).boxed_unsync());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

pub fn reply(body: &Value) -> Response {
    typed(Full::from(body.to_string()), "application/json")
}

/// One shape that every provider's SDK reads.
pub fn error(status: StatusCode, message: &str) -> Response {
    let mut response =
        reply(&json!({"type": "error", "error": {"type": "api_error", "message": message}}));
    *response.status_mut() = status;
    response
}

/// An error that would come again. SDKs obey the header, which saves their back-off.
pub fn refusal(status: StatusCode, message: &str) -> Response {
    let mut response = error(status, message);
    response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    response
}
