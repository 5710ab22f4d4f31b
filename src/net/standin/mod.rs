//! Stands in for a provider. It reads a request in any of their APIs, and gives the answer that its
//! caller chooses in the same one.

mod answer;
mod anthropic;
mod chat;
mod embedding;
mod gemini;
mod responses;
mod schema;
mod stream;
mod tools;

use http_body_util::{BodyExt, Full, Limited};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::http::request::Parts;
use serde_json::{Value, json};

use self::answer::{Answer, Api, tokens};
#[cfg(test)]
pub use self::embedding::similarity;
use self::stream::Stream;
pub use self::tools::{Choice, Tool, Tools};
use super::encoding::{Encoding, has_too_many_values};
use super::server::{Request, Response, refusal, reply, typed};

const LONGEST_REQUEST: usize = 32 << 20;
const TOO_LARGE: Refused = (
    StatusCode::PAYLOAD_TOO_LARGE,
    "the stand-in takes requests of 32 MiB and a million JSON values at most",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Status 500.
    Error,
    /// Half an answer, which says that it met the token limit.
    TokenLimit,
    /// Half a stream, and then the connection breaks.
    BrokenStream,
}

/// A request for an answer.
pub struct Question {
    pub head: Parts,
    pub body: Bytes,
    pub fields: Value,
    pub streams: bool,
    respond: fn(&Question, &Cue) -> Response,
}

/// A request for anything else, such as embeddings, with its reply.
pub struct Other {
    /// Its method and path.
    pub name: String,
    pub refused: Option<Refused>,
    pub response: Response,
}

/// A status, and the reason for it.
type Refused = (StatusCode, &'static str);

/// What to answer.
pub struct Cue<'a> {
    /// A word that the answer holds.
    pub mark: &'a str,
    /// What the ids of the answer hold.
    pub serial: &'a str,
    pub tool: Option<Tool<'a>>,
    pub fault: Option<Fault>,
}

impl Question {
    pub async fn receive(request: Request) -> Result<Self, Box<Other>> {
        let (head, body) = request.into_parts();
        match Limited::new(body, LONGEST_REQUEST).collect().await {
            Ok(body) => Self::read(head, body.to_bytes()),
            Err(_) => Err(Other::new(&head, Err(TOO_LARGE))),
        }
    }

    /// Goes by the end of the path, since clients differ on whether a base URL includes `/v1`.
    pub fn read(head: Parts, body: Bytes) -> Result<Self, Box<Other>> {
        let body = Encoding::of(&head.headers).decode(body);
        if body.len() > LONGEST_REQUEST || has_too_many_values(&body) {
            return Err(Other::new(&head, Err(TOO_LARGE)));
        }
        let fields = serde_json::from_slice(&body).unwrap_or(Value::Null);
        let is = |end| ends_with(&head, end);
        let streams = fields["stream"] == true || is(":streamGenerateContent");
        let respond = match () {
            () if is("/chat/completions") => respond::<chat::Chat>,
            () if is("/responses") => respond::<responses::Responses>,
            () if is("/messages") => respond::<anthropic::Messages>,
            () if is(":generateContent") || is(":streamGenerateContent") => {
                respond::<gemini::Gemini>
            }
            () => return Err(Other::new(&head, serve_other(&head, &fields, &body))),
        };
        if !fields.is_object() {
            let reason = "the body is not a JSON object, or nests more than 127 deep";
            return Err(Other::new(&head, Err((StatusCode::BAD_REQUEST, reason))));
        }
        Ok(Self { head, body, fields, streams, respond })
    }

    pub fn answer(&self, cue: &Cue) -> Response {
        if cue.fault == Some(Fault::Error) {
            let message = format!("{} is a failure that the probe asked for", cue.mark);
            return refusal(StatusCode::INTERNAL_SERVER_ERROR, &message);
        }
        (self.respond)(self, cue)
    }
}

impl Other {
    fn new(head: &Parts, served: Result<Response, Refused>) -> Box<Self> {
        Box::new(Self {
            name: format!("{} {}", head.method, head.uri.path()),
            refused: served.as_ref().err().copied(),
            response: served.unwrap_or_else(|(status, reason)| refusal(status, reason)),
        })
    }
}

fn ends_with(head: &Parts, end: &str) -> bool {
    head.uri.path().trim_end_matches('/').ends_with(end)
}

fn serve_other(head: &Parts, fields: &Value, body: &[u8]) -> Result<Response, Refused> {
    let is = |end| ends_with(head, end);
    Ok(reply(&match () {
        () if is("/embeddings") => {
            let list = embedding::reply(fields).map_err(|it| (StatusCode::BAD_REQUEST, it))?;
            return Ok(typed(Full::from(list), "application/json"));
        }
        () if is("/count_tokens") => json!({"input_tokens": tokens(body)}),
        () if is(":countTokens") => json!({"totalTokens": tokens(body)}),
        () if is("/moderations") => json!({
            "id": "modr-stand-in",
            "model": "stand-in",
            "results": [{"flagged": false, "categories": {}, "category_scores": {}}],
        }),
        () if is("/models") => json!({"object": "list", "data": []}),
        () => return Err((StatusCode::NOT_FOUND, "the stand-in does not serve this request")),
    }))
}

fn respond<A: Api>(question: &Question, cue: &Cue) -> Response {
    let answer = Answer::to::<A>(question, cue);
    if !question.streams {
        return reply(&A::whole(&answer));
    }
    let (mut events, ending) = A::stream(&answer);
    let is_broken = cue.fault == Some(Fault::BrokenStream);
    events.extend(ending.into_iter().filter(|_| !is_broken));
    typed(Stream::new(events, is_broken), "text/event-stream")
}
