//! Merges digests into the index, in the order of the logs.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::digest::{Batch, Digest, Draft, Fresh, Slot};
use super::names::Names;
use super::packed::Packed;
use super::pieces::Pieces;
use super::small;
use super::table::Table;
use super::{Block, Flawed, Index, Intake, Principal, Request};
use crate::provider::Model;
use crate::replay::conversations::summarises;
use crate::replay::hash;
use crate::replay::ledger::{Account, Ledger};
use crate::replay::log::{Micros, Observed, SECOND};
use crate::replay::setup::{Setup, is_standing};

/// What an image or a document is taken to cost, since a log does not give its size in tokens.
pub const MEDIA_TOKENS: u32 = 1000;
/// A block that was sent so often has shown whether it is a leak.
const JUDGED_USES: u32 = 1000;

#[derive(Default)]
pub struct Builder {
    pub pieces: Pieces,
    blocks: Table<Block>,
    lists: Packed,
    requests: Vec<Request>,
    models: Vec<Model>,
    model_numbers: FxHashMap<(String, usize), usize>,
    setups: IndexSet<Setup, FxBuildHasher>,
    names: Names,
    /// The requests of batches by the hash of their id, and the results that go with them.
    awaiting: Vec<(u64, usize)>,
    results: FxHashMap<u64, Observed>,
    clock: Micros,
    intake: Intake,
    small: Ledger,
    is_swapped: bool,
}

impl Builder {
    pub fn new(is_swapped: bool) -> Self {
        Self { is_swapped, ..Self::default() }
    }

    /// A block's id, and how often it has been sent.
    pub fn find_block(&self, hash: u64) -> Option<(u32, u32)> {
        self.blocks.find(hash).map(|id| (id, self.blocks.items[id as usize].uses))
    }

    pub fn is_full(&self) -> bool {
        self.lists.is_full()
    }

    pub fn merge(&mut self, batch: Batch) {
        let models: Vec<_> = batch.models.into_iter().map(|model| self.add_model(model)).collect();
        for (line, record) in batch.records {
            match record {
                Ok(Digest::Request(mut draft)) => {
                    draft.setup.model = models[draft.setup.model];
                    self.add_request(*draft, (batch.source as u32, line as u32));
                }
                Ok(Digest::Result(id, usage)) => drop(self.results.insert(id, usage)),
                Ok(Digest::Other) => self.intake.other_records += 1,
                Err(flaw) => {
                    let first = Flawed { records: 0, source: batch.source, line };
                    self.intake.flaws.entry(flaw).or_insert(first).records += 1;
                }
            }
        }
    }

    fn add_model(&mut self, model: Model) -> usize {
        let key = (model.name().to_owned(), std::ptr::from_ref(model.provider).addr());
        *self.model_numbers.entry(key).or_insert_with(|| {
            self.models.push(model);
            self.models.len() - 1
        })
    }

    fn add_request(&mut self, mut draft: Draft, place: (u32, u32)) {
        self.clock = draft.time.unwrap_or(self.clock + SECOND);
        let (first, last) = self.intake.span.unwrap_or((self.clock, self.clock));
        self.intake.span = Some((first.min(self.clock), last.max(self.clock)));
        self.intake.untimed += usize::from(draft.time.is_none());
        *self.intake.formats.entry(draft.format).or_default() += 1;
        let names = [draft.tenant.take(), draft.user.take()];
        let hashes = names.each_ref().map(|name| hash::of(name.as_deref().unwrap_or("")));
        let [tenant, user] = self.names.add(names);
        if let Some(tokens) = draft.small.filter(|_| !self.may_leak(&draft, [tenant, user])) {
            return self.add_small(&draft, tokens.into(), tenant, place);
        }
        self.awaiting.extend(draft.id.map(|id| (id, self.requests.len())));
        let ids: Vec<_> = draft.blocks.into_iter().map(|slot| self.add_block(slot)).collect();
        let identity = [draft.partition_key, hashes[0], hashes[1]];
        self.requests.push(Request {
            time: self.clock,
            is_untimed: draft.time.is_none(),
            wait: draft.wait.clamp(1, u32::MAX.into()) as u32,
            blocks: self.lists.push(&ids),
            length: ids.len() as u32,
            setup: self.setups.insert_full(draft.setup).0 as u32,
            partition_key: draft.partition_key,
            content: identity.into_iter().fold(draft.content, hash::chain) as u16,
            tenant,
            user,
            usage: draft.usage.map(Box::new),
            place,
        });
    }

    fn may_leak(&mut self, draft: &Draft, own: [Option<Principal>; 2]) -> bool {
        draft.blocks.iter().filter_map(Slot::fresh).any(|fresh| {
            self.names.names_another(&fresh.scan.words, own)
                && self.find_block(fresh.hash).is_none_or(|(_, uses)| uses < JUDGED_USES)
        })
    }

    fn add_small(
        &mut self,
        draft: &Draft,
        tokens: f64,
        tenant: Option<Principal>,
        place: (u32, u32),
    ) {
        let (setup, model) = (&draft.setup, &self.models[draft.setup.model]);
        let usage = draft.usage.filter(|usage| usage.mentions_cache);
        let observed = usage.map(|usage| setup.priced(usage.charge(model)));
        let simulated = setup.priced(model.charge(tokens, 0.0, &[]));
        let span = self.clock - self.clock.rem_euclid(small::SPAN);
        self.small.add(span, tenant, place, Account::new(simulated, observed, self.is_swapped));
    }

    /// Where no usage of a model counts cached tokens, the logger has dropped the count.
    fn drop_silent_usage(&mut self) {
        let model = |request: &Request| self.setups[request.setup as usize].model;
        let counts =
            |request: &&Request| request.usage.as_ref().is_some_and(|it| it.mentions_cache);
        let counted: FxHashSet<_> = self.requests.iter().filter(counts).map(model).collect();
        for request in self.requests.iter_mut().filter(|it| !counted.contains(&model(it))) {
            self.intake.usage_omits_cache |= request.usage.take().is_some();
        }
    }

    fn add_block(&mut self, slot: Slot) -> u32 {
        let id = match slot {
            Slot::Known(id) => id,
            Slot::Pending(hash) => self.blocks.find(hash).expect("its batch brought it before"),
            Slot::Fresh(fresh) => self.add_fresh(&fresh),
        };
        let uses = &mut self.blocks.items[id as usize].uses;
        *uses = uses.saturating_add(1);
        id
    }

    fn add_fresh(&mut self, fresh: &Fresh) -> u32 {
        let Fresh { hash, role, kind, opens, .. } = *fresh;
        if let Some(id) = self.blocks.find(hash) {
            if is_standing(role) {
                self.pieces.keep(&fresh.text, &fresh.scan.cuts);
            }
            return id;
        }
        let ids = self.pieces.add(&fresh.text, &fresh.scan.cuts, Fresh::is_layout(role, kind));
        let words = ids.iter().map(|&id| self.pieces.get(id).words);
        self.intake.has_media |= fresh.media > 0;
        self.names.search(self.blocks.items.len() as u32, &fresh.scan.words);
        self.blocks.insert(Block {
            hash,
            words: words.fold(fresh.text.len() as u32, u32::wrapping_add),
            pieces: self.lists.push(&ids),
            tokens: u32::from(fresh.media) * MEDIA_TOKENS,
            uses: 0,
            role,
            kind,
            opens,
            summarises: !is_standing(role) && summarises(&fresh.text),
        })
    }

    pub fn finish(mut self) -> Index {
        self.names.finish();
        for &(id, request) in &self.awaiting {
            self.requests[request].usage = self.results.get(&id).copied().map(Box::new);
        }
        self.drop_silent_usage();
        // Requests of one moment are ordered by their content, never by their place in the export.
        self.requests.sort_unstable_by_key(|it| (it.time, it.length, it.content, it.place));
        let (mut blocks, (mut pieces, texts)) =
            (self.blocks.into_items(), self.pieces.into_parts());
        let mut counted_in = vec![u32::MAX; pieces.len()];
        for (number, block) in (0..).zip(&blocks) {
            for id in self.lists.get(block.pieces).map(|id| id as usize) {
                if std::mem::replace(&mut counted_in[id], number) != number {
                    pieces[id].uses = pieces[id].uses.saturating_add(block.uses);
                }
            }
        }
        self.intake.has_cut_text = pieces.iter().any(|piece| piece.cut_characters > 0);
        texts.count_tokens(&mut pieces);
        for block in &mut blocks {
            let tokens = self.lists.get(block.pieces).map(|id| pieces[id as usize].tokens);
            block.tokens = tokens.fold(block.tokens, u32::saturating_add);
        }
        Index {
            sorted: sorted_twins(&blocks),
            requests: self.requests,
            blocks,
            pieces,
            lists: self.lists,
            texts,
            models: self.models,
            setups: self.setups.into_iter().collect(),
            names: self.names,
            intake: self.intake,
            small: self.small,
            is_swapped: self.is_swapped,
        }
    }
}

/// Standing blocks that hold the same words in different orders, each with the one that stands for all.
fn sorted_twins(blocks: &[Block]) -> BTreeMap<u32, u32> {
    let block = |id: &u32| &blocks[*id as usize];
    let mut ids: Vec<_> =
        (0..blocks.len() as u32).filter(|id| is_standing(block(id).role)).collect();
    ids.sort_unstable_by_key(|id| (block(id).words, block(id).hash));
    let twins = ids.chunk_by(|one, other| block(one).words == block(other).words);
    twins.flat_map(|twins| twins[1..].iter().map(|&id| (id, twins[0]))).collect()
}
