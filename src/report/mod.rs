//! Writes findings and plans for people and for programs.

pub mod check;
pub mod plan;
pub mod probe;
pub mod replay;
