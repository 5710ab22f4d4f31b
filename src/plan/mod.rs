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
mod sdk;
mod sections;
mod snippet;
mod stake;
mod traffic;

use indexmap::IndexMap;

pub use arrange::Move;
pub use choose::choose;
pub use draft::{Arrangement, Planned};
pub use layout::{Audience, Layout, Mark, Prefix, Segment, Tools};
pub use lines::{LARGE_VALUE_TOKENS, TURN_TOKENS, VALUE_TOKENS, is_stored};
pub use predict::predict;
pub use sdk::Imports;
pub use snippet::Spelled;
pub use stake::{Miss, Stake, WORTH_SHARING, worth_caching};
pub use traffic::Traffic;

use self::arrange::Reorder;
use self::draft::Draft;
use self::sections::Block;
use crate::model::{Extent, Part, Prompt, Tier, Value};
use crate::provider::{Automatic, Charge, Fallback, Model, ModelChoice};
use crate::tier::config::Budgets;

/// A smaller share of the cost is not worth an edit.
pub const LEAST_SAVING: f64 = 0.01;
/// Costs that differ by less than this share differ by rounding.
const ROUNDING: f64 = 1e-9;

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
    /// After the moves. It costs no more than what is written, unless that breaks a limit.
    pub proposed: Arrangement,
    pub moves: Vec<Move>,
    /// The proposal is what is written.
    pub is_unchanged: bool,
    /// The provider adds a breakpoint at the end, which the proposal turns off.
    pub needs_explicit_mode: bool,
    pub sdk: Option<Spelled>,
    blocks: Vec<Block>,
    /// Why no breakpoint is proposed.
    pub empty: Option<Empty>,
    /// Who shares a value of the prompt's cache key.
    pub partition: Audience,
    /// The tools change within a conversation, and the proposal takes them as the same.
    pub needs_steady_tools: bool,
    /// The turn, from 1, at which the history starts to lose its oldest messages.
    pub slides_at: Option<u32>,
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
        Self::through(prompt, settings, &Imports::default())
    }

    /// The plan for the SDK that the prompt goes through, as far as the imports show it.
    pub fn through(prompt: &'p Prompt, settings: Settings, imports: &Imports) -> Self {
        let model = Model::of(prompt, settings.model, Fallback::Priced);
        let sdk = imports.sdk(prompt, &model);
        let traffic = settings.traffic.cloned().unwrap_or_default();
        let stretches = lines::stretches(prompt, &model, settings.budgets);
        let pieces = arrange::pieces(prompt, &stretches, &model);
        let partition = partition(prompt, &model);
        let draft = |reorders: &[Reorder], partition, tools| {
            let order = arrange::ordered(&pieces, reorders);
            let mut draft = Draft::new(prompt, &model, &stretches, &order);
            let window = prompt.call.window.map(|messages| messages / 2);
            draft.layout = Layout { partition, window, tools, ..draft.layout };
            draft.keep_to(sdk);
            draft
        };
        let best = |draft: &Draft, given| match has_prefix(prompt) {
            true => draft.choose(given, sdk),
            false => Vec::new(),
        };
        let now = draft(&[], partition, tools(prompt));
        let today = now.written_marks();
        let kept = now.within_limits(&today);
        let to_beat = now.cost(&kept, &traffic);

        let propose = |reorders: Vec<Reorder>| {
            // A key that never repeats is a fault, as are changing tools, and the proposal takes
            // both as mended.
            let mended = if partition == Audience::Nobody { Audience::Tenant } else { partition };
            let draft = draft(&reorders, mended, Tools::Same);
            let mut marks = best(&draft, settings.traffic);
            // The usual TTLs are a safe guess, and may still lose to those that are written.
            if draft.cost(&marks, &traffic) > to_beat * (1.0 + ROUNDING) {
                let cheapest = best(&draft, Some(&traffic));
                if draft.cost(&cheapest, &traffic) < to_beat * (1.0 - LEAST_SAVING) {
                    marks = cheapest;
                }
            }
            let charge = predict(&draft.layout, &marks, &model, &traffic);
            Proposal { reorders, draft, marks, charge }
        };
        let mut proposal = propose(arrange::reorders(&pieces, &stretches));
        let shareable = shareable(&proposal.draft.layout, traffic.turns(&proposal.draft.layout));
        // Text out of sight may bring a short prompt up to the minimum, and then its order counts.
        if proposal.charge.read > 0.0 || prompt.extent == Extent::Whole {
            proposal = proposal.with_fewest_moves(propose);
        }
        let empty = match () {
            () if !has_prefix(prompt) => Empty::NoPrefix,
            () if shareable < model.min_tokens => Empty::TooShort(shareable),
            () if model.provider.markers.is_none() => Empty::Automatic,
            () if best(&proposal.draft, None).is_empty() => Empty::NoLegalPlace,
            () => Empty::LosesMoney,
        };
        // To turn caching off takes a sight of the model and of the whole conversation.
        let is_partial = prompt.extent == Extent::Piece || model.written.is_empty();
        let is_blind = is_partial && proposal.marks.is_empty() && now.is_implicit();
        let is_dearer = proposal.charge.cost_usd > to_beat * (1.0 + ROUNDING);
        let (then, marks, reorders) = match is_dearer || is_blind || !has_prefix(prompt) {
            true => (&now, kept, Vec::new()),
            false => (&proposal.draft, proposal.marks, proposal.reorders),
        };

        let (written, proposed) = (now.with(&today, &traffic), then.with(&marks, &traffic));
        let is_unchanged =
            reorders.is_empty() && marks == today && proposed.charge == written.charge;
        let offers_key = model.provider.key.is_some() && partition == Audience::Everyone;
        let keyed = Layout { partition: Audience::Tenant, ..then.layout.clone() };
        Self {
            prompt,
            written,
            current: now.with(&best(&now, settings.traffic), &traffic),
            proposed,
            moves: reorders.into_iter().flat_map(|it| it.moves).collect(),
            is_unchanged,
            needs_explicit_mode: now.is_implicit() && !is_unchanged,
            sdk,
            blocks: then.blocks(&marks),
            empty: (marks.is_empty() || empty == Empty::NoPrefix).then_some(empty),
            partition,
            needs_steady_tools: then.layout.tools != now.layout.tools,
            slides_at: now
                .layout
                .window
                .map(|held| held + 2)
                .filter(|&it| it <= traffic.turns(&now.layout)),
            keyed_by_tenant: offers_key.then(|| predict(&keyed, &marks, &model, &traffic)),
            model,
        }
    }

    /// What the proposal saves on each request, in dollars.
    pub fn saving(&self) -> f64 {
        self.written.charge.cost_usd - self.proposed.charge.cost_usd
    }

    /// What is written breaks a limit, and no layout within it is as cheap.
    pub fn is_forced(&self) -> bool {
        -self.saving() > self.written.charge.cost_usd * ROUNDING
    }
}

struct Proposal<'a> {
    reorders: Vec<Reorder>,
    draft: Draft<'a>,
    marks: Vec<Mark>,
    charge: Charge,
}

impl Proposal<'_> {
    /// Leaves out each move that saves nothing.
    fn with_fewest_moves(mut self, propose: impl Fn(Vec<Reorder>) -> Self) -> Self {
        for index in (0..self.reorders.len()).rev() {
            let mut fewer = self.reorders.clone();
            fewer.remove(index);
            let other = propose(fewer);
            if other.charge.cost_usd <= self.charge.cost_usd * (1.0 + ROUNDING) {
                self = other;
            }
        }
        self
    }
}

/// Each distinct name once, with its narrowest use.
pub fn variables<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<&'a Value> {
    let mut named: IndexMap<&str, &Value> = IndexMap::new();
    for value in parts.into_iter().filter_map(Part::value) {
        let known = named.entry(&value.name).or_insert(value);
        if value.tier.narrowness() > known.tier.narrowness() {
            *known = value;
        }
    }
    named.into_values().collect()
}

/// Whether it starts a request. The figures of a piece that follows other text say little.
pub fn has_prefix(prompt: &Prompt) -> bool {
    !matches!(prompt.extent, Extent::Tail | Extent::Markers)
}

/// Whether it shows no marker, though the provider needs one and code out of sight may add it.
pub fn may_be_marked_elsewhere(prompt: &Prompt, model: &Model) -> bool {
    prompt.parts.iter().all(|part| part.breakpoint().is_none())
        && prompt.extent != Extent::Whole
        && model.provider.automatic == Automatic::Never
}

fn partition(prompt: &Prompt, model: &Model) -> Audience {
    let keys = prompt.settings.iter().filter(|it| Some(&it.key) == model.provider.key.as_ref());
    let tiers = keys.flat_map(|key| &key.values).map(|value| value.tier);
    tiers.filter(|&tier| tier != Tier::Unknown).map(Audience::of).max().unwrap_or_default()
}

fn tools(prompt: &Prompt) -> Tools {
    match prompt.call.tools_in_conversation() {
        None => Tools::Same,
        Some(change) if change.cause.is_some() => Tools::Picked,
        Some(_) => Tools::LeftOut,
    }
}

/// The longest prefix that a default plan could cache, at the end of a conversation.
fn shareable(layout: &Layout, turns: u32) -> u32 {
    let shared = |prefix: &&Prefix| {
        prefix.audience <= Audience::Tenant
            || prefix.has_history && prefix.audience != Audience::Nobody
    };
    layout.prefixes().iter().rfind(shared).map_or(0, |prefix| prefix.tokens_at(turns - 1))
}
