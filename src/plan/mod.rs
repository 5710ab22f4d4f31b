//! Proposes a layout and breakpoints for a prompt.
//!
//! [`Layout`], [`choose`] and [`predict`] know nothing of prompts, so that logs can use them too.

mod choose;
mod layout;
mod predict;
mod traffic;

pub use choose::choose;
pub use layout::{Audience, Layout, Mark, Prefix, Segment};
pub use predict::predict;
pub use traffic::Traffic;
