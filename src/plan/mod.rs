//! Proposes a layout and breakpoints for a prompt.
//!
//! [`Layout`], [`choose`] and [`predict`] know nothing of prompts, so that logs can use them too.

mod arrange;
mod choose;
mod draft;
pub mod enclosures;
mod layout;
mod lines;
pub mod paragraphs;
mod predict;
mod stake;
mod traffic;

use indexmap::IndexMap;

pub use arrange::Move;
pub use choose::choose;
pub use draft::{Arrangement, Planned};
pub use layout::{Audience, Layout, Mark, Prefix, Segment};
pub use lines::{LARGE_VALUE_TOKENS, TURN_TOKENS, VALUE_TOKENS};
pub use predict::predict;
pub use stake::{Miss, Stake, WORTH_SHARING, worth_caching};
pub use traffic::Traffic;

use self::draft::Draft;
use crate::model::{Extent, Part, Prompt, Tier, Value};
use crate::provider::{Charge, Fallback, Model, ModelChoice};
use crate::tier::config::Budgets;

/// What the config and the command line say about models, traffic and lifetimes.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub model: ModelChoice<'a>,
    pub traffic: Option<&'a Traffic>,
    pub budgets: &'a Budgets,
}

pub struct Plan<'p> {
    pub prompt: &'p Prompt,
    pub model: Model,
    /// With the markers that it has.
    pub written: Arrangement,
    /// With the best breakpoints that need no move.
    pub current: Arrangement,
    /// With the best breakpoints after the moves.
    pub proposed: Arrangement,
    pub moves: Vec<Move>,
    /// Why no breakpoint is proposed.
    pub empty: Option<Empty>,
    /// Who shares a value of the prompt's cache key.
    pub partition: Audience,
    /// The proposal's charge with a key for each tenant, where the provider has such a key.
    pub keyed_by_tenant: Option<Charge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Empty {
    /// It follows the cached text, or is only the markers that code adds.
    NoPrefix,
    /// The provider has no markers, so the order is all there is to plan.
    Automatic,
    /// What can be shared has this many tokens, which is under the minimum.
    TooShort(u32),
    /// A `max_age` is under the shortest TTL, or no block can carry a marker.
    NoLegalPlace,
    LosesMoney,
}

impl<'p> Plan<'p> {
    pub fn new(prompt: &'p Prompt, settings: Settings) -> Self {
        let model = Model::of(prompt, settings.model, Fallback::Priced);
        let traffic = settings.traffic.cloned().unwrap_or_default();
        let stretches = lines::stretches(prompt, &model, settings.budgets);
        let (pieces, moves) = arrange::arrange(prompt, &stretches, &model);
        let partition = partition(prompt, &model);

        let mut present = pieces.clone();
        present.sort_by_key(|piece| piece.stretches.start);
        let mut now = Draft::new(prompt, &model, &stretches, &present);
        now.layout.partition = partition;
        let mut then = Draft::new(prompt, &model, &stretches, &pieces);
        // A key that never repeats is a fault, and the proposal takes it as mended.
        then.layout.partition =
            if partition == Audience::Nobody { Audience::Tenant } else { partition };

        let has_prefix = !matches!(prompt.extent, Extent::Tail | Extent::Markers);
        let best = |draft: &Draft, traffic| match has_prefix {
            true => choose(&draft.layout, &model, traffic, prompt.dialect),
            false => Vec::new(),
        };
        let marks = best(&then, settings.traffic);
        let shareable = shareable(&then.layout, traffic.turns(&then.layout));
        let empty = marks.is_empty().then(|| match () {
            () if !has_prefix => Empty::NoPrefix,
            () if shareable < model.min_tokens => Empty::TooShort(shareable),
            () if model.provider.markers.is_none() => Empty::Automatic,
            () if best(&then, None).is_empty() => Empty::NoLegalPlace,
            () => Empty::LosesMoney,
        });
        let offers_key = model.provider.key.is_some() && partition == Audience::Everyone;
        let keyed = Layout { partition: Audience::Tenant, ..then.layout.clone() };
        Self {
            prompt,
            written: now.with(&now.written_marks(), &traffic),
            current: now.with(&best(&now, settings.traffic), &traffic),
            proposed: then.with(&marks, &traffic),
            keyed_by_tenant: offers_key.then(|| predict(&keyed, &marks, &model, &traffic)),
            moves,
            empty,
            partition,
            model,
        }
    }

    /// Each distinct name once, with its narrowest use.
    pub fn variables(&self) -> Vec<&'p Value> {
        let mut named: IndexMap<&str, &Value> = IndexMap::new();
        for value in self.prompt.parts.iter().filter_map(Part::value) {
            let known = named.entry(&value.name).or_insert(value);
            if value.tier.narrowness() > known.tier.narrowness() {
                *known = value;
            }
        }
        named.into_values().collect()
    }
}

fn partition(prompt: &Prompt, model: &Model) -> Audience {
    let keys = prompt.settings.iter().filter(|it| Some(&it.key) == model.provider.key.as_ref());
    let tiers = keys.flat_map(|key| &key.values).map(|value| value.tier);
    tiers.filter(|&tier| tier != Tier::Unknown).map(Audience::of).max().unwrap_or_default()
}

/// The longest prefix that a default plan could cache, at the end of a conversation.
fn shareable(layout: &Layout, turns: u32) -> u32 {
    let shared = |prefix: &&Prefix| {
        prefix.audience <= Audience::Tenant
            || prefix.has_history && prefix.audience != Audience::Nobody
    };
    layout.prefixes().iter().rfind(shared).map_or(0, |prefix| prefix.tokens_at(turns - 1))
}
