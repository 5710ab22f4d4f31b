//! The rules. They read prompts and return findings, and do no I/O.

mod registry;

pub use registry::{RULES, Rule};

use crate::eval::Analysis;
use crate::finding::Finding;
use crate::project::Config;

/// Every finding, one for each cause, in file order. `model` overrides each prompt's own.
pub fn check(_analysis: &Analysis, _config: &Config, _model: Option<&str>) -> Vec<Finding> {
    Vec::new()
}
