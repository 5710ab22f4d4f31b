//! From the bytes of a log to its requests, whatever wrote it.

mod attributes;
mod format;
mod frames;
mod json;
mod record;
mod repair;
mod source;
mod time;
mod usage;

pub use format::{cut_characters, labels};
pub use frames::Chunk;
pub use json::Json;
pub use record::{Body, Entry, Flaw, Record, logged_tool, read};
pub use source::{Source, read_all};
pub use time::{Micros, SECOND, micros};
pub use usage::Observed;
