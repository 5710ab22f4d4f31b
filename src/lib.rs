//! Lints the layout of LLM prompts and audits their cache breakpoints.
//!
//! Data flows one way: [`project`] files, the [`template`] and [`code`] front ends, the common
//! [`form`], the evaluator in [`eval`], [`prompt`]s, then [`lint`] or [`plan`], and [`report`].

pub mod check;
pub mod cli;
pub mod code;
pub mod eval;
pub mod finding;
pub mod fix;
pub mod form;
pub mod lint;
pub mod plan;
pub mod probe;
pub mod project;
pub mod prompt;
pub mod provider;
pub mod replay;
pub mod report;
pub mod secret;
pub mod template;
pub mod tier;
