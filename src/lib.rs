//! Lints the layout of LLM prompts and audits their cache breakpoints.
//!
//! Each module imports only from those before it in docs/architecture.md.

pub mod audit;
pub mod base;
pub mod check;
pub mod cli;
pub mod code;
pub mod config;
pub mod diff;
mod extract;
pub mod files;
pub mod fix;
mod flow;
pub mod form;
mod knowledge;
pub mod lint;
pub mod model;
pub mod net;
pub mod plan;
pub mod probe;
pub mod project;
pub mod provider;
pub mod record;
pub mod replay;
pub mod report;
mod semantic;
pub mod template;
pub mod tier;
