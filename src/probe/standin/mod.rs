//! A provider on loopback that marks every answer, counts calls and fails on demand.

mod answer;
mod anthropic;
mod chat;
mod embedding;
mod responses;
mod schema;
mod server;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Shared;
use super::config::Person;
use super::vocabulary::letters;

const MOST_CALLS: usize = 20_000;
const MOST_RECORDED_BYTES: usize = 1 << 30;
const INDEX_DIGITS: usize = 5;

/// A fault outlasts the retries of SDKs and gateways, but lets an endless retry loop end.
const FAULTY_CALLS: usize = 20;
const FAULTY_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Status 500.
    Error,
    /// Half an answer, which says that it met the token limit.
    TokenLimit,
    /// Half a stream, and then the connection breaks.
    BrokenStream,
}

/// One request for an answer.
pub struct Call {
    /// Its place among all calls.
    pub index: usize,
    /// The word that its answer has and no other.
    pub mark: String,
    pub fault: Option<Fault>,
    pub streamed: bool,
    time: Timestamp,
    body: String,
    asker: Option<Person>,
}

impl Call {
    /// The whole request in lower case, since a name or a fact may be in any field.
    pub fn prompt(&self) -> String {
        self.body.to_ascii_lowercase()
    }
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
    pub url: String,
    /// How this run's marks start. An answer kept from an earlier run has none of them.
    mark_prefix: String,
    state: Shared<State>,
}

impl StandIn {
    /// Serves until the runtime ends.
    pub fn start(port: Option<u16>) -> io::Result<Arc<Self>> {
        let listener = server::listen(port.unwrap_or(0))?;
        let stand_in = Arc::new(Self {
            url: format!("http://{}", listener.local_addr()?),
            mark_prefix: format!("pl{}", letters(5)),
            state: Shared::default(),
        });
        tokio::spawn(server::serve(listener, Arc::clone(&stand_in)));
        Ok(stand_in)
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
        let text = text.to_ascii_lowercase();
        let state = self.state.lock();
        let indexes = text.split(&self.mark_prefix).skip(1);
        let calls = indexes
            .filter_map(|rest| state.calls.get(rest.get(..INDEX_DIGITS)?.parse::<usize>().ok()?));
        calls.max_by_key(|call| call.index).cloned()
    }

    /// Writes the calls in the plain format of `replay`.
    pub fn write_log(&self, out: &mut impl Write) -> io::Result<()> {
        for call in self.calls_from(0) {
            let mut request: Value = serde_json::from_str(&call.body)?;
            mask_secrets(&mut request, "");
            let mut line = json!({"timestamp": call.time.to_string(), "request": request});
            if let Some(Person { tenant, user }) = &call.asker {
                line["tenant"] = json!(tenant);
                line["user"] = json!(user);
            }
            writeln!(out, "{line}")?;
        }
        out.flush()
    }

    /// Nothing is recorded once the application has run away.
    fn record(&self, body: String, streamed: bool) -> Option<Arc<Call>> {
        let mut state = self.state.lock();
        let index = state.calls.len();
        state.recorded_bytes += body.len();
        if index >= MOST_CALLS || state.recorded_bytes > MOST_RECORDED_BYTES {
            return None;
        }
        let fault = state.outage.as_mut().and_then(|outage| outage.fault_of(index));
        let call = Arc::new(Call {
            index,
            mark: format!("{}{index:0INDEX_DIGITS$}", self.mark_prefix),
            fault: fault.filter(|&fault| streamed || fault != Fault::BrokenStream),
            streamed,
            time: Timestamp::now(),
            body,
            asker: state.asker.clone(),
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

/// A string is masked with its key before it, since a label is what gives some secrets away.
fn mask_secrets(node: &mut Value, key: &str) {
    match node {
        Value::String(text) => {
            let label = format!("{key}: ");
            let masked = crate::base::secret::mask(&format!("{label}{text}")).into_owned();
            *text = masked.get(label.len()..).unwrap_or_default().to_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_secrets(item, key)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| mask_secrets(field, key))
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_log_masks_secrets_and_nothing_else() {
        let stand_in = StandIn::start(None).unwrap();
        let secret = "q7Lm2Zr9Tb4Wc8Nd1Vf6Hs3K";
        let request = json!({
            "system": format!("Be brief.\nThe password is {secret}"),
            "mcp_servers": [{"authorization_token": secret}],
        });
        stand_in.record(request.to_string(), false);
        let mut log = Vec::new();
        stand_in.write_log(&mut log).unwrap();
        let line: Value = serde_json::from_slice(&log).unwrap();
        let expected = request.to_string().replace(secret, &"*".repeat(secret.len()));
        assert_eq!(line["request"].to_string(), expected);
    }
}
