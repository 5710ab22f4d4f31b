//! Puts a logged request into the best order: wider tiers first, then history, then request values.

use rustc_hash::FxHashSet;

use super::family::Blocks;
use super::index::Request;
use super::prefix::{Prefix, Walk};
use super::study::Study;
use crate::model::{Role, Tier};
use crate::provider::{Model, Section};

/// The tiers that go above the history, widest first.
pub const SHARED: [Tier; 4] = [Tier::Static, Tier::Tenant, Tier::Unknown, Tier::User];
/// Less shared text than this is not worth lifting out of a user's message.
const WORTH_LIFTING: u32 = 128;

/// The text of one tier. Its hash does not depend on the order of its pieces, as if they were sorted.
#[derive(Clone, Copy, Default)]
pub struct Gathered {
    hash: u64,
    pub tokens: u32,
}

/// Sizes are in `o200k_base`.
#[derive(Default)]
pub struct Rearranged {
    pub blocks: Blocks,
    /// In the order of [`SHARED`].
    pub shared: [Gathered; 4],
    /// Values that move below the history.
    pub values: Gathered,
    /// Tools that come and go. Nothing can precede tools, so they split the whole prefix.
    changing_tools: u64,
    /// The messages, each with the tokens that stay in it.
    pub messages: Vec<(u32, u32)>,
}

pub struct Rearranger<'a> {
    study: &'a Study<'a>,
    /// Recurring text of unknown tier comes in few enough forms to be worth sharing.
    shares_unknown: bool,
}

impl Gathered {
    fn add(&mut self, hash: u64, tokens: u32) {
        self.hash = self.hash.wrapping_add(hash);
        self.tokens += tokens;
    }
}

impl<'a> Rearranger<'a> {
    pub fn new(study: &'a Study<'a>) -> Self {
        let mut rearranger = Self { study, shares_unknown: true };
        let (mut scratch, mut forms) = (Rearranged::default(), FxHashSet::default());
        let requests = study.family.members.len();
        if study.tiers.has_unknown() {
            for request in study.family.requests() {
                rearranger.load(request, &mut scratch);
                forms.insert(scratch.shared[slot(Tier::Unknown).unwrap_or_default()].hash);
            }
        }
        rearranger.shares_unknown = forms.len() * 2 <= requests;
        rearranger
    }

    /// The tier that text of a block is treated as.
    pub fn tier(&self, learned: Tier, is_standing: bool) -> Tier {
        match learned {
            Tier::Unknown if !self.shares_unknown || !is_standing => Tier::Request,
            // The first question of a conversation recurs with its user, and is history.
            Tier::User if !is_standing && self.study.converses() => Tier::Request,
            _ => learned,
        }
    }

    pub fn load(&self, request: &Request, into: &mut Rearranged) {
        let (family, index) = (self.study.family, self.study.family.index);
        family.load(request, &mut into.blocks);
        (into.shared, into.values, into.changing_tools) = Default::default();
        into.messages.clear();
        let model = index.model(request);
        into.shared[0].tokens = index.setup(request).lead;
        for position in 0..into.blocks.ids.len() {
            let id = index.sorted(into.blocks.ids[position]);
            if position < into.blocks.opening {
                self.distribute(id, position, model, into);
            } else {
                into.messages.push((id, index.block(id).size(model)));
            }
        }
    }

    fn distribute(&self, id: u32, position: usize, model: &Model, into: &mut Rearranged) {
        let index = self.study.family.index;
        let (block, is_standing) = (index.block(id), position < into.blocks.standing);
        let (mut shared, mut values) = ([Gathered::default(); 4], Gathered::default());
        for (id, tier) in self.study.tiers.of(id) {
            let piece = index.piece(id);
            let part = slot(self.tier(tier, is_standing)).map_or(&mut values, |it| &mut shared[it]);
            part.add(piece.hash, piece.tokens);
        }
        let wide: u32 = shared.iter().map(|part| part.tokens).sum();
        let size = block.size(model);
        let is_example = into.messages.is_empty()
            && shared[0].tokens == block.tokens
            && position + 1 < into.blocks.ids.len();
        if block.role == Role::Tools && shared[0].tokens * 2 < block.tokens {
            into.changing_tools = into.changing_tools.wrapping_add(block.hash);
            into.shared[0].tokens += size;
        } else if is_standing || is_example || wide >= WORTH_LIFTING {
            into.shared.iter_mut().zip(shared).for_each(|(all, it)| all.add(it.hash, it.tokens));
            if is_standing || block.tokens == wide {
                into.shared[0].tokens += size - block.tokens;
                into.values.add(values.hash, block.tokens - wide);
            } else {
                into.messages.push((id, size - wide));
            }
        } else {
            into.messages.push((id, size));
        }
    }

    /// Fills in the stops: one for each of [`SHARED`], then one for each message block.
    pub fn stops(&self, request: &Request, rearranged: &Rearranged, prefix: &mut Prefix) {
        let index = self.study.family.index;
        let key = if self.study.has_volatile_key { 0 } else { request.partition_key };
        let mut walk = Walk::new(index.model(request), index.setup(request), key);
        walk.add(rearranged.changing_tools, 0);
        walk.enter(Section::System);
        prefix.stops.clear();
        prefix.stops.extend(rearranged.shared.iter().map(|part| walk.add(part.hash, part.tokens)));
        for (position, &(id, tokens)) in rearranged.messages.iter().enumerate() {
            let next = rearranged.messages.get(position + 1).map(|&(next, _)| index.block(next));
            prefix.stops.push(walk.add_block(index.block(id), tokens, next));
        }
        (prefix.end, prefix.total) = walk.finish(rearranged.values.tokens);
    }

    /// How many of the messages come before the newest turn.
    pub fn history_length(&self, rearranged: &Rearranged) -> usize {
        let index = self.study.family.index;
        let is_answer = |&(id, _): &(u32, u32)| index.block(id).role == Role::Assistant;
        rearranged.messages.iter().rposition(is_answer).map_or(0, |last| last + 1)
    }
}

fn slot(tier: Tier) -> Option<usize> {
    SHARED.iter().position(|&shared| shared == tier)
}
