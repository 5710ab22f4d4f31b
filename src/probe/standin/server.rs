//! The stand-in's HTTP side.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::{Sleep, sleep};

use super::answer::{Answer, Api, tokens};
use super::anthropic::Messages;
use super::chat::Chat;
use super::responses::Responses;
use super::{Fault, StandIn, embedding};

const LONGEST_REQUEST: usize = 32 << 20;
/// Room for the largest stampede to connect at once.
const BACKLOG: u32 = 4096;

type Response = hyper::Response<Either<Full<Bytes>, Stream>>;

pub fn listen(port: u16) -> io::Result<TcpListener> {
    allow_many_sockets();
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(BACKLOG)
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

pub async fn serve(listener: TcpListener, stand_in: Arc<StandIn>) {
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            sleep(Duration::from_millis(10)).await;
            continue;
        };
        socket.set_nodelay(true).ok();
        let stand_in = Arc::clone(&stand_in);
        let service = service_fn(move |request| {
            let stand_in = Arc::clone(&stand_in);
            async move { Ok::<_, Infallible>(route(&stand_in, request).await) }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

/// Goes by the end of the path, since clients differ on whether a base URL includes `/v1`.
async fn route(stand_in: &StandIn, request: Request<Incoming>) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = Limited::new(body, LONGEST_REQUEST).collect().await else {
        return error(StatusCode::PAYLOAD_TOO_LARGE, "the request is too large");
    };
    let body = String::from_utf8_lossy(&body.to_bytes()).into_owned();
    let fields = serde_json::from_str(&body).ok().filter(Value::is_object);
    let path = head.uri.path().trim_end_matches('/');
    let is = |end: &str| path.ends_with(end);
    match fields {
        Some(fields) if is("/chat/completions") => generate::<Chat>(stand_in, body, &fields).await,
        Some(fields) if is("/responses") => generate::<Responses>(stand_in, body, &fields).await,
        Some(fields) if is("/messages") => generate::<Messages>(stand_in, body, &fields).await,
        _ => {
            stand_in.state.lock().other_request = Some(format!("{} {path}", head.method));
            match fields {
                Some(fields) if is("/embeddings") => reply(&embedding::reply(&fields)),
                Some(_) if is("/count_tokens") => reply(&json!({"input_tokens": tokens(&body)})),
                Some(_) if is("/moderations") => reply(&json!({
                    "id": "modr-stand-in",
                    "model": "stand-in",
                    "results": [{"flagged": false, "categories": {}, "category_scores": {}}],
                })),
                _ if is("/models") => reply(&json!({"object": "list", "data": []})),
                _ => error(StatusCode::NOT_FOUND, "the stand-in does not serve this request"),
            }
        }
    }
}

async fn generate<A: Api>(stand_in: &StandIn, body: String, request: &Value) -> Response {
    let Some(call) = stand_in.record(body, request["stream"] == true) else {
        return error(StatusCode::TOO_MANY_REQUESTS, "the stand-in has had too many calls");
    };
    stand_in.take_time().await;
    if call.fault == Some(Fault::Error) {
        let message = format!("{} is a failure that the probe asked for", call.mark);
        return error(StatusCode::INTERNAL_SERVER_ERROR, &message);
    }
    let answer = Answer::to::<A>(&call, request);
    if !call.streamed {
        return reply(&A::whole(&answer));
    }
    let (mut events, ending) = A::stream(&answer);
    let is_broken = call.fault == Some(Fault::BrokenStream);
    events.extend(ending.into_iter().filter(|_| !is_broken));
    let break_after = is_broken.then(|| Box::pin(sleep(Duration::from_millis(50))));
    let stream = Stream { events: events.into_iter(), break_after };
    typed(Either::Right(stream), "text/event-stream")
}

fn typed(body: Either<Full<Bytes>, Stream>, kind: &'static str) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

fn reply(body: &Value) -> Response {
    typed(Either::Left(body.to_string().into()), "application/json")
}

/// One shape that both providers' SDKs read. They obey the header, which saves their back-off.
fn error(status: StatusCode, message: &str) -> Response {
    let mut response =
        reply(&json!({"type": "error", "error": {"type": "api_error", "message": message}}));
    *response.status_mut() = status;
    response.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    response
}

struct Stream {
    events: std::vec::IntoIter<String>,
    /// The pause lets the events reach the client before the connection breaks.
    break_after: Option<Pin<Box<Sleep>>>,
}

impl Body for Stream {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if let Some(event) = self.events.next() {
            return Poll::Ready(Some(Ok(Frame::data(event.into()))));
        }
        let Some(pause) = &mut self.break_after else { return Poll::Ready(None) };
        ready!(pause.as_mut().poll(context));
        Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into())))
    }
}
