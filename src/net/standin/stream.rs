//! The body of a streamed answer.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use hyper::body::{Body, Bytes, Frame};
use tokio::time::{Sleep, sleep};

pub struct Stream {
    events: std::vec::IntoIter<String>,
    /// The pause lets the events reach the client before the connection breaks.
    break_after: Option<Pin<Box<Sleep>>>,
}

impl Stream {
    pub fn new(events: Vec<String>, is_broken: bool) -> Self {
        let break_after = is_broken.then(|| Box::pin(sleep(Duration::from_millis(50))));
        Self { events: events.into_iter(), break_after }
    }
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
