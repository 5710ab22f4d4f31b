//! Writes findings and plans for people and for programs.

pub mod check;
mod words;

pub use words::{clean, counted, thousands};
