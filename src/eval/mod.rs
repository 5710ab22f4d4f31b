//! Builds prompts from the common form.

use crate::project::Project;
use crate::prompt::{FileId, Prompt, Span};

/// Everything that the rules and the planner need, in an order that does not depend on threads.
#[derive(Debug, Default)]
pub struct Analysis {
    pub prompts: Vec<Prompt>,
    pub skipped: Vec<Skipped>,
}

/// A file that could not be read, or not to the end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub file: FileId,
    pub span: Option<Span>,
    pub reason: String,
}

pub fn analyse(_project: &Project) -> Analysis {
    Analysis::default()
}
