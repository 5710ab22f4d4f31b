//! What analysis finds out about a project, and what the rules say about it.

pub mod cache;
mod finding;
mod prompt;
mod repeats;
pub mod request;
mod value;

pub use finding::{Finding, Instance, Remedy, Severity};
pub use prompt::*;
pub use repeats::Repeats;
pub use value::{Disorder, DisorderCause, Evidence, Precision, Purpose, Tier, Usage, Value};

use crate::base::{FileId, Span};
use cache::Cache;

/// Everything that the rules and the planner need, in an order that does not depend on threads.
#[derive(Debug, Default)]
pub struct Facts {
    pub prompts: Vec<Prompt>,
    pub caches: Vec<Cache>,
    pub requests: request::RequestFacts,
    pub skipped: Vec<Skipped>,
}

impl Facts {
    /// Whether a prompt is only markers, all of which another shows with their text.
    pub fn repeats_markers(&self, prompt: &Prompt) -> bool {
        let is_shown = |marker: &Part| {
            let others = self.prompts.iter().filter(|it| it.extent != Extent::Markers);
            let mut markers =
                others.flat_map(|it| &it.parts).filter(|it| it.breakpoint().is_some());
            markers.any(|it| it.span.contains(marker.span) || marker.span.contains(it.span))
        };
        prompt.extent == Extent::Markers
            && prompt.parts.iter().filter(|it| it.breakpoint().is_some()).all(is_shown)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Skipped> {
        self.skipped.iter().filter(|skipped| !skipped.is_gap)
    }
}

impl Skipped {
    pub fn gap(span: Span, reason: impl Into<String>) -> Self {
        Self { file: span.file, span: Some(span), reason: reason.into(), is_gap: true }
    }
}

/// A file that could not be read, or not to the end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub file: FileId,
    pub span: Option<Span>,
    pub reason: String,
    /// Only something that the file refers to or may hold was passed over, which fails no run.
    pub is_gap: bool,
}
