//! A request as the cache sees it: the places at which an entry can end.

use super::index::{Block, Index, Request};
use super::log::Micros;
use super::setup::{Mark, Setup, is_standing};
use super::{hash, wire};
use crate::model::{BlockKind, Role};
use crate::provider::{Model, Section};

#[derive(Default)]
pub struct Prefix {
    pub stops: Vec<Stop>,
    /// Their `block` is an index into `stops`.
    pub marks: Vec<Mark>,
    /// There are no marks, and any stop is cached for this long.
    pub automatic_ttl: Option<Micros>,
    /// Where its last block ends, and its size with what the provider puts after that.
    pub end: u32,
    pub total: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stop {
    /// The hash of everything before it.
    pub key: u64,
    /// In the model's own count.
    pub tokens: u32,
    /// A user or tool message ends here, or the opening system messages do.
    pub ends_turn: bool,
    /// The next block is of the same run of tool calls or tool results.
    pub run_goes_on: bool,
}

/// Hashes and counts a request's blocks from its start.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    model: &'a Model,
    setup: &'a Setup,
    section: Section,
    key: u64,
    /// In `o200k_base`.
    tokens: u32,
}

impl<'a> Walk<'a> {
    pub fn new(model: &'a Model, setup: &'a Setup, partition_key: u64) -> Self {
        let partition = hash::chain(setup.model as u64, partition_key);
        let key = hash::chain(partition, setup.settings_of(Section::Tools));
        Self { model, setup, section: Section::Tools, key, tokens: 0 }
    }

    /// Takes in the settings that guard each section up to this one.
    pub fn enter(&mut self, section: Section) {
        for next in [Section::System, Section::Messages] {
            if self.section < next && next <= section {
                self.key = hash::chain(self.key, self.setup.settings_of(next));
                self.section = next;
            }
        }
    }

    pub fn add(&mut self, hash: u64, tokens: u32) -> Stop {
        self.key = hash::chain(self.key, hash);
        self.tokens = self.tokens.saturating_add(tokens);
        Stop {
            key: self.key,
            tokens: self.model.tokenizer.scale(self.tokens).likely,
            ..Stop::default()
        }
    }

    /// Adds a block of which `tokens` count, given the one that follows it.
    pub fn add_block(&mut self, block: &Block, tokens: u32, next: Option<&Block>) -> Stop {
        self.enter(section_of(block.role));
        let in_run = matches!(block.kind, BlockKind::ToolCall | BlockKind::ToolResult);
        let goes_on =
            |next: &Block| !next.opens || (next.role == block.role && block.role != Role::User);
        Stop {
            ends_turn: !matches!(block.role, Role::Assistant | Role::Tools)
                && !next.is_some_and(goes_on),
            run_goes_on: in_run && next.is_some_and(|next| next.kind == block.kind),
            ..self.add(block.hash, tokens)
        }
    }

    /// The [`Prefix::end`] and [`Prefix::total`] of a request that has `tokens` more.
    pub fn finish(mut self, tokens: u32) -> (u32, u32) {
        (self.add(0, tokens).tokens, self.add(0, self.setup.tail).tokens)
    }
}

pub fn section_of(role: Role) -> Section {
    match role {
        Role::Tools => Section::Tools,
        _ if is_standing(role) => Section::System,
        _ => Section::Messages,
    }
}

impl Prefix {
    /// Becomes the prefix of a request as it was sent.
    pub fn load(&mut self, index: &Index, request: &Request) {
        let (setup, model) = (index.setup(request), index.model(request));
        let mut walk = Walk::new(model, setup, request.partition_key);
        walk.tokens = setup.lead;
        self.stops.clear();
        self.marks.clone_from(&setup.marks);
        self.automatic_ttl = setup.automatic_ttl;
        let mut shareable = true;
        let mut ids = index.blocks_of(request).peekable();
        while let Some(id) = ids.next() {
            let (block, next) = (index.block(id), ids.peek().map(|&next| index.block(next)));
            if self.automatic_ttl.is_some() && shareable {
                self.add_stops_inside(index, id, walk);
                shareable = block.uses > 1;
            }
            let stop = walk.add_block(block, block.size(model), next);
            if self.automatic_ttl.is_none() || (shareable && model.provider.whole_units) {
                self.stops.push(stop);
            } else if shareable {
                self.add_step(stop, model);
            }
        }
        (self.end, self.total) = walk.finish(0);
    }

    /// Automatic caching matches inside a block too, up to where it parts from another.
    fn add_stops_inside(&mut self, index: &Index, id: u32, mut walk: Walk) {
        let block = index.block(id);
        walk.enter(section_of(block.role));
        walk.add(wire::seed(block.role, block.opens), 0);
        for piece in index.pieces_of(id).map(|id| index.piece(id)).take_while(|it| it.uses > 1) {
            walk.key = hash::chain(walk.key, piece.hash);
            walk.tokens = walk.tokens.saturating_add(piece.tokens);
            if piece.forks() {
                self.add_step(walk.add(0, 0), walk.model);
            }
        }
    }

    /// Of the stops that round down to one read, the first is enough.
    pub fn add_step(&mut self, stop: Stop, model: &Model) {
        let before = self.stops.last().map_or(0, |last| model.automatic_read(last.tokens));
        if model.automatic_read(stop.tokens) > before {
            self.stops.push(stop);
        }
    }
}
