//! Answers a program's requests with the stand-in.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};

use hyper::header::CONTENT_ENCODING;
use jiff::Timestamp;
use serde_json::Value;

use super::exchange::{Exchange, Queue};
use crate::base::wording::clean;
use crate::net::server::{Handler, Request, Response};
use crate::net::standin::{Choice, Cue, Question, Tool, Tools};
use crate::net::{Shared, letters};

/// How many times tools are called before an answer in text, unless more tools than this are named.
const ROUNDS: usize = 3;
/// A program that forces a call on every turn gets text in the end, or it would never stop.
const FORCED_ROUNDS: usize = 10;
const MOST_THREAD_TURNS: usize = 1000;
const MOST_NOTES: usize = 5;

pub struct Offline {
    queue: Queue,
    tools: Vec<String>,
    /// Sets this run's ids apart from those that a program kept from an earlier one.
    serial_prefix: String,
    answers: AtomicUsize,
    /// The serials of the latest answers in threads, each with the named tools of its thread.
    threads: Shared<VecDeque<(String, Value)>>,
    never_offered: Shared<BTreeSet<String>>,
    notes: Shared<BTreeSet<String>>,
}

impl Handler for Offline {
    async fn handle(&self, request: Request) -> Response {
        self.queue.wait_for_room().await;
        let sent = Timestamp::now();
        let mut question = match Question::receive(request).await {
            Ok(question) => question,
            Err(other) => {
                if let Some((status, reason)) = other.refused {
                    self.note(format!(
                        "the stand-in answered {} with {status}: {reason}",
                        other.name
                    ));
                }
                return other.response;
            }
        };
        let number = self.answers.fetch_add(1, Ordering::Relaxed) + 1;
        let (mark, serial) = (format!("Reply{number}"), format!("{}{number}", self.serial_prefix));
        self.follow_thread(&mut question.fields, &serial);
        let tool = self.tool(Tools(&question.fields));
        let response = question.answer(&Cue { mark: &mark, serial: &serial, tool, fault: None });
        let Question { mut head, body, .. } = question;
        head.headers.remove(CONTENT_ENCODING);
        // The meter stays empty, since the stand-in's usage is made up.
        self.queue.push(Exchange {
            sent,
            answered: Some(Timestamp::now()),
            url: head.uri.path().to_owned(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            headers: head.headers,
            body_bytes: body.len(),
            body: vec![body],
            ..Exchange::default()
        });
        response
    }
}

impl Offline {
    pub fn new(queue: Queue, tools: &[String]) -> Self {
        Self {
            queue,
            tools: tools.to_vec(),
            serial_prefix: letters(8),
            answers: AtomicUsize::new(0),
            never_offered: Shared::new(tools.iter().cloned().collect()),
            threads: Shared::default(),
            notes: Shared::default(),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let unused = |name: &String| format!("no request offers the tool `{name}` of --call-tool");
        let mut notes: Vec<_> = self.never_offered.lock().iter().map(unused).collect();
        notes.extend(self.notes.lock().iter().cloned());
        notes.iter().map(|note| clean(note)).collect()
    }

    /// Anthropic's tool runner keeps its conversation in a thread, and sends the tools only once.
    fn follow_thread(&self, request: &mut Value, serial: &str) {
        if self.tools.is_empty() || request["thread"].is_null() {
            return;
        }
        let mut threads = self.threads.lock();
        let previous = request["thread"]["previous_message_id"].as_str().unwrap_or_default();
        if let Some((_, tools)) = threads.iter().rfind(|(serial, _)| previous.ends_with(serial)) {
            request["tools"] = tools.clone();
        }
        let offered = request["tools"].as_array().into_iter().flatten();
        let named = offered.filter(|tool| self.tools.iter().any(|name| tool["name"] == *name));
        threads.push_back((serial.to_owned(), named.cloned().collect()));
        if threads.len() > MOST_THREAD_TURNS {
            threads.pop_front();
        }
    }

    /// The named tools that are on offer take turns.
    fn tool<'a>(&self, tools: Tools<'a>) -> Option<Tool<'a>> {
        let named = self.tools.iter().filter_map(|name| tools.offered().find(|it| it.name == name));
        let mut named: Vec<_> = named.collect();
        named.iter().for_each(|tool| _ = self.never_offered.lock().remove(tool.name));
        let most = match tools.choice() {
            Choice::Forbidden => return None,
            Choice::Free => ROUNDS,
            Choice::Forced(only) => {
                named.retain(|tool| only.is_none_or(|only| only == tool.name));
                FORCED_ROUNDS
            }
        };
        if named.is_empty() {
            let forced = tools.forced()?.name;
            self.note(format!(
                "a request that forces a tool call got text; `--call-tool {forced}` allows the call"
            ));
            return None;
        }
        let rounds = tools.rounds();
        (rounds < most.max(named.len())).then(|| named[rounds % named.len()])
    }

    fn note(&self, note: String) {
        let mut notes = self.notes.lock();
        if notes.len() < MOST_NOTES {
            notes.insert(note);
        }
    }
}
