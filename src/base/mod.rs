//! What every layer needs: places, text, names, patterns, wording and the masking of secrets.

mod age;
mod align;
pub mod changes;
mod globs;
pub mod names;
pub mod secret;
mod span;
pub mod spelling;
mod text;
pub mod wording;

pub use age::Age;
pub use globs::Globs;
pub use span::{FileId, Label, Span};
pub use text::Text;
