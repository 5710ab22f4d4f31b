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

pub use charge::{Charge, Write};
pub use framing::{Framing, Schemas};
pub use model::{Marker, Match, Model, OwnModel};
pub use resolve::{Fallback, ModelChoice, Models};
pub use rules::{
    Automatic, Fact, Lifetime, Markers, Overflow, Provider, Readable, Section, Suits, TtlOrder,
    format_ttl,
};
pub use tokens::{Tokenizer, Tokens};

/// Whether the catalogue has this very model.
pub fn is_known(id: &str) -> bool {
    catalogue::find(id).is_some_and(|(_, matched)| matched == Match::Exact)
}
