//! Providers' cache rules, models' limits and prices, request shapes and token counts.

mod catalogue;
mod charge;
mod framing;
mod model;
mod name;
pub mod request;
mod resolve;
mod rules;
pub mod tokens;
pub mod usage;

pub use catalogue::{Release, claude_releases};
pub use charge::{Charge, Write};
pub use framing::{Framing, Schemas};
pub use model::{Marker, Match, Model, OwnModel};
pub use resolve::{Fallback, ModelChoice, Models};
pub use rules::{
    Automatic, Fact, Lifetime, Markers, Overflow, Provider, Readable, Section, Suits, TtlOrder,
    format_ttl,
};
pub use tokens::{Tokenizer, Tokens};

/// The catalogue's own id for this very model, if it has it.
pub fn known_id(id: &str) -> Option<&'static str> {
    catalogue::find(id).filter(|(_, matched)| *matched == Match::Exact).map(|(entry, _)| entry.id)
}
