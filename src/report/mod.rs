//! Writes findings and plans for people and for programs.

pub mod audit;
pub mod check;
pub mod diff;
mod html;
mod markdown;
mod output;
pub mod plan;
pub mod probe;
pub mod replay;
pub mod trace;

pub use output::Output;
