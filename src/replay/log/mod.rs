//! From the bytes of a log to its requests, whatever wrote it.

mod format;
mod frames;
mod json;
mod otel;
mod record;
mod source;
mod time;
mod usage;

pub use format::labels;
pub use frames::Chunk;
pub use json::Json;
pub use record::{Body, Entry, Flaw, Record, read};
pub use source::{Source, read_all};
pub use time::{Micros, SECOND, micros};
pub use usage::Observed;
