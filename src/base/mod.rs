//! What every layer needs: places, text, patterns, wording and the masking of secrets.

mod align;
mod globs;
pub mod secret;
mod span;
pub mod spelling;
mod text;
pub mod wording;

pub use globs::Globs;
pub use span::{FileId, Label, Span};
pub use text::Text;
