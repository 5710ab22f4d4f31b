//! Requests that are too small for any cache. A log can hold millions, so past a limit they are only summed.

use super::digest::{Draft, Fresh, Slot};
use crate::provider::{Model, tokens};
use crate::replay::log::{Micros, SECOND, cut_characters};

/// So many records are indexed, however small.
pub const INDEXED_RECORDS: usize = 250_000;
/// A longer record is seldom under a minimum, and is not measured to find out.
pub const LARGEST_BYTES: usize = 4096;
/// Their times are kept this finely.
pub const SPAN: Micros = 60 * SECOND;
/// How far the estimate must be under the minimum.
const MARGIN: f64 = 1.5;

/// The size of a request whose blocks are all fresh, if nothing of it can be cached.
pub fn size(draft: &Draft, model: &Model) -> Option<u32> {
    let size = |Fresh { text, kind, opens, media, .. }: &Fresh| {
        let is_whole = *media == 0 && cut_characters(text) == 0;
        let text = tokens::estimate(text);
        is_whole.then(|| text + model.framing.around(*kind, *opens, text))
    };
    let blocks: u32 = draft.blocks.iter().filter_map(Slot::fresh).map(size).sum::<Option<_>>()?;
    let tokens = model.tokenizer.scale(draft.setup.lead + blocks + draft.setup.tail).likely;
    let is_uncached = draft.usage.is_none_or(|usage| usage.cached() == 0);
    let is_plain = is_uncached && draft.id.is_none() && draft.setup.rejected.is_none();
    (is_plain && f64::from(tokens) * MARGIN < model.min_tokens.into()).then_some(tokens)
}
