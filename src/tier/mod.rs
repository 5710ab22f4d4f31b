//! Tier inference from declarations, names, labels and literal text.

use std::time::Duration;

use crate::project::Project;
use crate::prompt::{Evidence, FileId, Precision, Prompt, Tier};

/// A tier with its grounds.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub tier: Tier,
    pub evidence: Evidence,
    /// A clause, such as "its name says that it is the user's question".
    pub reason: String,
    pub clock: Option<Precision>,
    pub secret: bool,
    pub may_be_large: bool,
    pub tokens: Option<u32>,
    pub max_age: Option<Duration>,
}

/// Where a name was met. Programs use words such as `text`, `content` and `result` for anything,
/// so fewer names count there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Context {
    Template,
    Code,
}

/// Shared by all threads.
pub struct Classifier<'p> {
    pub project: &'p Project,
}

impl<'p> Classifier<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self { project }
    }

    /// What a comment in `file`, or the config, declares for a dotted name.
    pub fn declared(&self, _name: &str, _file: FileId) -> Option<Verdict> {
        None
    }

    /// What a dotted name suggests, helped by the fixed text just before it (`Customer: `).
    pub fn guess(&self, _name: &str, _text_before: &str, _context: Context) -> Option<Verdict> {
        None
    }

    /// Finishes an evaluated prompt: times, ids, people and secrets written as fixed text become
    /// values, and breakpoints declared in comments or the config are put in.
    pub fn annotate(&self, _prompt: &mut Prompt) {}
}

/// The precision of a time format: strftime, a Go layout, or moment, Luxon and date-fns tokens.
pub fn precision_of_format(_format: &str) -> Option<Precision> {
    None
}
