//! The reports of `plan`.

mod json;
mod ranking;
pub(super) mod sentences;
pub(super) mod strip;
mod text;

pub use json::json;
pub use text::text;

use crate::model::Skipped;
use crate::plan::Plan;
use crate::project::Project;

/// The plans for the selected prompts of one project.
pub struct Plans<'a> {
    pub project: &'a Project,
    pub plans: Vec<Plan<'a>>,
    pub skipped: &'a [Skipped],
}
