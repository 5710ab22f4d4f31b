//! Keeps what a body holds while each piece of it is passed on at once.

use std::pin::Pin;
use std::sync::{Arc, MutexGuard};
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use jiff::Timestamp;

use super::exchange::{Exchange, Queue};
use crate::net::Shared;
use crate::net::encoding::LONGEST_BODY;
use crate::net::server::BodyError;

/// An exchange under way. It is queued when both bodies are done with, however they end.
pub struct Open {
    exchange: Shared<Exchange>,
    queue: Queue,
}

impl Open {
    pub fn new(exchange: Exchange, queue: Queue) -> Self {
        Self { exchange: Shared::new(exchange), queue }
    }

    pub fn exchange(&self) -> MutexGuard<'_, Exchange> {
        self.exchange.lock()
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.queue.push(std::mem::take(&mut self.exchange()));
    }
}

#[derive(Clone, Copy)]
pub enum Side {
    Request,
    Response,
}

pub struct Tap {
    body: Incoming,
    side: Side,
    open: Arc<Open>,
    broken: Option<hyper::Error>,
}

impl Tap {
    pub fn new(body: Incoming, side: Side, open: &Arc<Open>) -> Self {
        Self { body, side, open: Arc::clone(open), broken: None }
    }

    fn keep(&self, data: &Bytes) {
        let mut exchange = self.open.exchange();
        match self.side {
            Side::Request => {
                exchange.body_bytes += data.len();
                if exchange.body_bytes <= LONGEST_BODY {
                    exchange.body.push(data.clone());
                } else {
                    exchange.body.clear();
                }
            }
            Side::Response => {
                exchange.answered.get_or_insert_with(Timestamp::now);
                exchange.meter.feed(data);
            }
        }
    }
}

impl Body for Tap {
    type Data = Bytes;
    type Error = BodyError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BodyError>>> {
        if let Some(error) = self.broken.take() {
            return Poll::Ready(Some(Err(error.into())));
        }
        match ready!(Pin::new(&mut self.body).poll_frame(context)).transpose() {
            Ok(frame) => {
                frame.iter().filter_map(Frame::data_ref).for_each(|data| self.keep(data));
                Poll::Ready(frame.map(Ok))
            }
            // An error closes the connection at once. Waiting a turn lets out what came before it.
            Err(error) => {
                self.broken = Some(error);
                context.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.broken.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
