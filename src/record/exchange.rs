//! A request with what came of it, on its way from the server to the scribe.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use hyper::HeaderMap;
use hyper::body::Bytes;
use jiff::Timestamp;
use tokio::time::sleep;

use super::usage::Meter;

/// While more bytes than this wait for the scribe, a new request waits too.
const COMFORTABLE_BYTES: usize = 64 << 20;
/// A scribe that is stuck, as on a pipe that nobody reads, holds no request up for longer.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// Past this, exchanges are dropped and counted.
const MOST_BYTES: usize = 1 << 30;
/// What an exchange costs beside its bodies. Its headers keep a read buffer alive.
const OVERHEAD_BYTES: usize = 8 << 10;

#[derive(Default)]
pub struct Exchange {
    pub sent: Timestamp,
    /// When the response began.
    pub answered: Option<Timestamp>,
    /// Where it went, without the query.
    pub url: String,
    pub query: String,
    pub headers: HeaderMap,
    /// As much of it as is kept.
    pub body: Vec<Bytes>,
    pub body_bytes: usize,
    /// The upstream's status, or why there was none. A client that leaves is no failure.
    pub failure: Option<String>,
    pub meter: Meter,
}

impl Exchange {
    fn weight(&self) -> usize {
        self.body.iter().map(Bytes::len).sum::<usize>() + self.meter.held() + OVERHEAD_BYTES
    }
}

#[derive(Default)]
struct Load {
    bytes: AtomicUsize,
    dropped: AtomicUsize,
}

#[derive(Clone)]
pub struct Queue(Sender<Exchange>, Arc<Load>);

/// It ends when every [`Queue`] is gone.
pub struct Exchanges(Receiver<Exchange>, Arc<Load>);

impl Queue {
    pub fn new() -> (Self, Exchanges) {
        let ((sender, receiver), load) = (mpsc::channel(), Arc::<Load>::default());
        (Self(sender, Arc::clone(&load)), Exchanges(receiver, load))
    }

    pub async fn wait_for_room(&self) {
        let started = Instant::now();
        while self.bytes() > COMFORTABLE_BYTES && started.elapsed() < LONGEST_WAIT {
            sleep(Duration::from_millis(1)).await;
        }
    }

    pub fn push(&self, exchange: Exchange) {
        let weight = exchange.weight();
        if self.bytes() > MOST_BYTES {
            self.1.dropped.fetch_add(1, Ordering::Relaxed);
            return;
        }
        self.1.bytes.fetch_add(weight, Ordering::Relaxed);
        if self.0.send(exchange).is_err() {
            self.1.bytes.fetch_sub(weight, Ordering::Relaxed);
        }
    }

    fn bytes(&self) -> usize {
        self.1.bytes.load(Ordering::Relaxed)
    }
}

impl Exchanges {
    pub fn dropped(&self) -> usize {
        self.1.dropped.load(Ordering::Relaxed)
    }
}

impl Iterator for Exchanges {
    type Item = Exchange;

    fn next(&mut self) -> Option<Exchange> {
        let exchange = self.0.recv().ok()?;
        self.1.bytes.fetch_sub(exchange.weight(), Ordering::Relaxed);
        Some(exchange)
    }
}
