//! The provider as the probes play it: it marks every answer, counts calls and fails on demand.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::StatusCode;
use hyper::body::Bytes;
use jiff::Timestamp;
use serde_json::Value;

use super::config::Person;
use crate::net::log::{Line, LogFile};
use crate::net::server::{Handler, Request, Response, refusal};
use crate::net::standin::{Cue, Fault, Question, Tools};
use crate::net::{Shared, letters};

const MOST_CALLS: usize = 20_000;
const MOST_RECORDED_BYTES: usize = 1 << 30;
const INDEX_DIGITS: usize = 5;

/// A fault outlasts the retries of SDKs and gateways, but lets an endless retry loop end.
const FAULTY_CALLS: usize = 20;
const FAULTY_TIME: Duration = Duration::from_secs(10);

/// One request for an answer.
pub struct Call {
    /// Its place among all calls.
    pub index: usize,
    pub fault: Option<Fault>,
    pub streamed: bool,
    /// All the text of the request in lower case, since a name or a fact may be in any field.
    pub prompt: String,
    asker: Option<Person>,
    time: Timestamp,
    path: String,
    body: Bytes,
}

#[derive(Default)]
struct State {
    calls: Vec<Arc<Call>>,
    recorded_bytes: usize,
    asker: Option<Person>,
    outage: Option<Outage>,
    latency: Duration,
    waiting: usize,
    most_waiting: usize,
    /// The last request that was not for an answer.
    other_request: Option<String>,
}

struct Outage {
    fault: Fault,
    first_call: usize,
    since: Option<Instant>,
}

impl Outage {
    fn fault_of(&mut self, call: usize) -> Option<Fault> {
        let age = self.since.get_or_insert_with(Instant::now).elapsed();
        (call < self.first_call + FAULTY_CALLS && age < FAULTY_TIME).then_some(self.fault)
    }
}

pub struct StandIn {
    /// How this run's marks start. An answer kept from an earlier run has none of them.
    mark_prefix: String,
    /// The same for the ids of answers, by which a request can go on from one.
    serial_prefix: String,
    state: Shared<State>,
}

impl Handler for StandIn {
    async fn handle(&self, request: Request) -> Response {
        let question = match Question::receive(request).await {
            Ok(question) => question,
            Err(other) => {
                self.state.lock().other_request = Some(other.name);
                return other.response;
            }
        };
        let Some(call) = self.record(&question) else {
            return refusal(StatusCode::TOO_MANY_REQUESTS, "the stand-in has had too many calls");
        };
        self.take_time().await;
        let [mark, serial] = [&self.mark_prefix, &self.serial_prefix]
            .map(|prefix| format!("{prefix}{:0INDEX_DIGITS$}", call.index));
        let tool = Tools(&question.fields).forced();
        question.answer(&Cue { mark: &mark, serial: &serial, tool, fault: call.fault })
    }
}

impl StandIn {
    pub fn new() -> Self {
        Self {
            mark_prefix: format!("pl{}", letters(5)),
            serial_prefix: letters(8),
            state: Shared::default(),
        }
    }

    /// Says whose question the coming calls serve, for the log.
    pub fn set_asker(&self, person: &Person) {
        self.state.lock().asker = Some(person.clone());
    }

    pub fn set_fault(&self, fault: Option<Fault>) {
        let mut state = self.state.lock();
        let first_call = state.calls.len();
        state.outage = fault.map(|fault| Outage { fault, first_call, since: None });
    }

    pub fn set_latency(&self, latency: Duration) {
        self.state.lock().latency = latency;
    }

    pub fn call_count(&self) -> usize {
        self.state.lock().calls.len()
    }

    pub fn calls_from(&self, index: usize) -> Vec<Arc<Call>> {
        self.state.lock().calls[index..].to_vec()
    }

    pub fn most_concurrent_calls(&self) -> usize {
        self.state.lock().most_waiting
    }

    pub fn other_request(&self) -> Option<String> {
        self.state.lock().other_request.clone()
    }

    /// The newest call whose mark is in `text`. Older ones may be there as history.
    pub fn origin_of(&self, text: &str) -> Option<Arc<Call>> {
        let calls = self.calls_after(&self.mark_prefix, &text.to_ascii_lowercase());
        calls.into_iter().max_by_key(|call| call.index)
    }

    /// The calls whose answers a lower-case text quotes, or names by their ids.
    pub fn answers_in(&self, text: &str) -> impl Iterator<Item = Arc<Call>> {
        [&self.mark_prefix, &self.serial_prefix]
            .into_iter()
            .flat_map(|it| self.calls_after(it, text))
    }

    fn calls_after(&self, prefix: &str, text: &str) -> Vec<Arc<Call>> {
        let state = self.state.lock();
        let call = |rest: &str| state.calls.get(rest.get(..INDEX_DIGITS)?.parse::<usize>().ok()?);
        text.split(prefix).skip(1).filter_map(call).cloned().collect()
    }

    pub fn write_log(&self, log: &mut LogFile) -> io::Result<()> {
        for call in self.calls_from(0) {
            let line = Line {
                timestamp: call.time,
                first_token: None,
                tenant: call.asker.as_ref().map(|it| it.tenant.as_str()),
                user: call.asker.as_ref().map(|it| it.user.as_str()),
                url: &call.path,
                usage: None,
            };
            log.write(line, serde_json::from_slice(&call.body)?, &[])?;
        }
        Ok(())
    }

    /// Nothing is recorded once the application has run away.
    fn record(&self, question: &Question) -> Option<Arc<Call>> {
        let (prompt, streamed) = (text_of(question), question.streams);
        let mut state = self.state.lock();
        let index = state.calls.len();
        state.recorded_bytes += question.body.len() + prompt.len();
        if index >= MOST_CALLS || state.recorded_bytes > MOST_RECORDED_BYTES {
            return None;
        }
        let fault = state.outage.as_mut().and_then(|outage| outage.fault_of(index));
        let call = Arc::new(Call {
            index,
            fault: fault.filter(|&fault| streamed || fault != Fault::BrokenStream),
            streamed,
            prompt,
            asker: state.asker.clone(),
            time: Timestamp::now(),
            path: question.head.uri.path().to_owned(),
            body: question.body.clone(),
        });
        state.calls.push(Arc::clone(&call));
        Some(call)
    }

    async fn take_time(&self) {
        struct Waiting<'a>(&'a StandIn);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.state.lock().waiting -= 1;
            }
        }

        let (_waiting, latency) = {
            let mut state = self.state.lock();
            state.waiting += 1;
            state.most_waiting = state.most_waiting.max(state.waiting);
            (Waiting(self), state.latency)
        };
        tokio::time::sleep(latency).await;
    }
}

/// Its address, its headers, and every key and string of its body.
fn text_of(question: &Question) -> String {
    let mut text = question.head.uri.to_string();
    for value in question.head.headers.values() {
        text.extend(["\n", &String::from_utf8_lossy(value.as_bytes())]);
    }
    add_strings(&question.fields, &mut text);
    text.to_lowercase()
}

fn add_strings(node: &Value, text: &mut String) {
    match node {
        Value::String(string) => {
            // An attached file is in base64, by itself or in a `data:` URL.
            let file = BASE64_STANDARD.decode(string.rsplit(',').next().unwrap_or(string));
            text.extend(["\n", string, "\n", &String::from_utf8_lossy(&file.unwrap_or_default())]);
        }
        Value::Array(items) => items.iter().for_each(|item| add_strings(item, text)),
        Value::Object(fields) => {
            for (key, field) in fields {
                text.extend(["\n", key]);
                add_strings(field, text);
            }
        }
        _ => {}
    }
}
