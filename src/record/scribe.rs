//! Turns exchanges into lines of the plain log.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};

use hyper::HeaderMap;
use hyper::body::Bytes;
use hyper::header::AUTHORIZATION;
use serde_json::Value;

use super::KNOWN;
use super::clocks::Clocks;
use super::exchange::{Exchange, Exchanges};
use crate::base::wording::{clean, counted};
use crate::net::encoding::{Encoding, has_too_many_values};
use crate::net::log::{Line, LogFile};
use crate::provider::request::{self, Node};
use crate::replay::ReplayConfig;

/// A shorter key, such as `test`, is a word that prompts may hold too.
const SHORTEST_KEY: usize = 8;
const MOST_WAITING_LINES: usize = 8;

pub struct Scribe {
    /// The headers that may name the tenant, and the user.
    principal_headers: [Vec<String>; 2],
    out: Option<LogFile>,
    written: Written,
}

/// What became of the calls to a model.
#[derive(Default)]
pub(super) struct Written {
    pub recorded: usize,
    pub unreadable: usize,
    pub failed: usize,
    last_failure: String,
    dropped: usize,
    out_error: Option<io::Error>,
    pub clocks: Clocks,
}

impl Scribe {
    pub fn new(config: &ReplayConfig, out: Option<LogFile>) -> Self {
        let headers = |path: &Option<String>, usual: &str| {
            let own = path.as_deref().and_then(|path| Some(path.split_once("headers.")?.1));
            own.into_iter().chain([usual]).map(str::to_owned).collect()
        };
        let principal_headers =
            [headers(&config.tenant, "x-tenant-id"), headers(&config.user, "x-user-id")];
        Self { principal_headers, out, written: Written::default() }
    }

    /// If `replay` has given up, its own error says why, and the file is still written.
    pub(super) fn write_all(
        mut self,
        mut exchanges: Exchanges,
        replay: SyncSender<Vec<u8>>,
    ) -> Written {
        for line in exchanges.by_ref().filter_map(|exchange| self.write(exchange)) {
            replay.send(line).ok();
        }
        Written { dropped: exchanges.dropped(), ..self.written }
    }

    /// If the exchange is a call to a model, writes its line to the file and returns it unmasked.
    pub fn write(&mut self, mut exchange: Exchange) -> Option<Vec<u8>> {
        let (body, request) = self.request_of(&mut exchange)?;
        let Exchange { sent, answered, url, query, headers, meter, .. } = exchange;
        let [tenant, user] = self.principal_headers.each_ref().map(|names| {
            let value = names.iter().find_map(|name| headers.get(name))?;
            Some(String::from_utf8_lossy(value.as_bytes()))
        });
        let usage = meter.finish();
        let line = Line {
            timestamp: sent,
            first_token: answered,
            tenant: tenant.as_deref(),
            user: user.as_deref(),
            url: &url,
            usage: usage.as_ref(),
        };
        self.written.recorded += 1;
        self.written.clocks.watch(line, &request, self.written.recorded as u64);
        if let Some(Err(error)) =
            self.out.as_mut().map(|it| it.write(line, request, &keys(&headers, &query)))
        {
            (self.out, self.written.out_error) = (None, Some(error));
        }
        Some(line.with_request(&body))
    }

    /// The body, if the exchange is a call to a model that belongs in the log.
    fn request_of(&mut self, exchange: &mut Exchange) -> Option<(Bytes, Value)> {
        let path = exchange.url.trim_end_matches('/');
        let path =
            path.split_once("://").and_then(|it| it.1.split_once('/')).map_or(path, |it| it.1);
        let path = format!("/{path}");
        if exchange.body_bytes == 0 || KNOWN.not_calls.iter().any(|word| path.contains(word)) {
            return None;
        }
        let body = match &exchange.body[..] {
            [whole] => whole.clone(),
            pieces => pieces.concat().into(),
        };
        let body = Encoding::of(&exchange.headers).decode(body);
        let request = (!has_too_many_values(&body)).then(|| serde_json::from_slice(&body).ok());
        let request = request.flatten().filter(Value::is_object);
        let has = |paths| request.as_ref().is_some_and(|it| it.first_of(paths).is_some());
        if !(KNOWN.calls.iter().any(|end| path.ends_with(end))
            || has(request::MODEL) && has(&["messages"]))
        {
            return None;
        }
        if let Some(failure) = exchange.failure.take() {
            let login = exchange.headers.get(AUTHORIZATION);
            let is_signed = login.is_some_and(|it| it.as_bytes().starts_with(b"AWS4-"));
            let hint = if is_signed { "; a signed request cannot be forwarded" } else { "" };
            self.written.failed += 1;
            self.written.last_failure = failure + hint;
            return None;
        }
        self.written.unreadable += usize::from(request.is_none());
        Some((body, request?))
    }
}

/// The scribe's lines, as a file for `replay` to read.
pub(super) struct Lines {
    receiver: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Lines {
    pub fn new() -> (SyncSender<Vec<u8>>, Self) {
        let (sender, receiver) = mpsc::sync_channel(MOST_WAITING_LINES);
        (sender, Self { receiver, current: Cursor::default() })
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = Cursor::new(self.receiver.recv().unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

/// The keys that a request was sent with.
fn keys(headers: &HeaderMap, query: &str) -> Vec<String> {
    let headers = headers.iter().filter_map(|(name, it)| Some((name.as_str(), it.to_str().ok()?)));
    let pairs = headers.chain(query.split('&').filter_map(|pair| pair.split_once('=')));
    let is_key = |name: &str| KNOWN.key_names.iter().any(|word| name.to_lowercase().contains(word));
    // As in `Bearer KEY`.
    let keys = pairs.filter(|(name, _)| is_key(name)).filter_map(|(_, it)| it.rsplit(' ').next());
    keys.filter(|key| key.len() >= SHORTEST_KEY).map(str::to_owned).collect()
}

impl Written {
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let counts = [
            (
                self.failed,
                format!("that failed: left out (the last: {})", clean(&self.last_failure)),
            ),
            (
                self.unreadable,
                "cut short, not JSON, or over 64 MiB or a million values: left out".to_owned(),
            ),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        counts.map(|(count, clause)| format!("{} {clause}", counted(count, "request")))
    }

    pub fn failures(&self) -> impl Iterator<Item = String> {
        let dropped = (self.dropped > 0).then(|| {
            format!("recording fell behind, and lost {}", counted(self.dropped, "request"))
        });
        let out = self.out_error.as_ref().map(|error| format!("cannot write the log: {error}"));
        dropped.into_iter().chain(out)
    }
}
