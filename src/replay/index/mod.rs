//! The logs reduced to hashes and token counts, in time order.
//!
//! A request is a list of blocks, and a block a list of pieces. Each distinct block and piece is
//! stored once, so the index grows with what is new in a log and not with its bytes.

mod builder;
mod cut;
mod digest;
mod names;
mod packed;
mod pieces;
mod scan;
mod small;
mod table;
mod texts;

use std::collections::BTreeMap;
use std::sync::mpsc;

use rayon::prelude::*;

pub use builder::MEDIA_TOKENS;
pub use cut::Shape;
pub use names::{Names, Principal};
pub use pieces::Piece;

use self::builder::Builder;
use self::packed::{List, Packed};
use self::texts::Texts;
use super::Options;
use super::ledger::Ledger;
use super::log::{self, Flaw, Micros, Observed, Source};
use super::setup::{Setup, is_standing};
use crate::model::{BlockKind, Role};
use crate::provider::{Charge, Model, tokens};

/// Chunks that each thread digests between two merges.
const CHUNKS_FOR_A_THREAD: usize = 4;
/// Bounds the bytes in flight on a machine with many cores.
const MOST_CHUNKS: usize = 32;

pub struct Index {
    pub requests: Vec<Request>,
    blocks: Vec<Block>,
    pieces: Vec<Piece>,
    lists: Packed,
    sorted: BTreeMap<u32, u32>,
    pub texts: Texts,
    pub models: Vec<Model>,
    setups: Vec<Setup>,
    pub names: Names,
    pub intake: Intake,
    /// The requests that are only summed, and so are not among `requests`.
    pub small: Ledger,
    /// Requests are played on another model than they were sent to.
    pub is_swapped: bool,
}

pub struct Request {
    pub time: Micros,
    /// Microseconds until others can read what it writes.
    pub wait: u32,
    blocks: List,
    /// In blocks.
    pub length: u32,
    setup: u32,
    /// The hash of `prompt_cache_key` or a like field, or 0.
    pub partition_key: u64,
    content: u16,
    pub tenant: Option<Principal>,
    pub user: Option<Principal>,
    usage: Option<Box<Observed>>,
    /// The log gives it no time.
    pub is_untimed: bool,
    /// Its source and line.
    pub place: (u32, u32),
}

pub struct Block {
    pub hash: u64,
    /// The same for any order of the same words.
    pub words: u32,
    pieces: List,
    /// In `o200k_base`.
    pub tokens: u32,
    pub uses: u32,
    pub role: Role,
    pub kind: BlockKind,
    /// It is the first block of its message.
    pub opens: bool,
    /// It begins as the summary of a conversation does.
    pub summarises: bool,
}

/// What was met while reading.
#[derive(Default)]
pub struct Intake {
    pub formats: BTreeMap<&'static str, usize>,
    pub flaws: BTreeMap<Flaw, Flawed>,
    pub other_records: usize,
    pub untimed: usize,
    /// The first and last time.
    pub span: Option<(Micros, Micros)>,
    pub has_cut_text: bool,
    pub has_media: bool,
    /// Some model has usage, and none of it counts cached tokens.
    pub usage_omits_cache: bool,
}

/// The records with one flaw, and the place of the first.
pub struct Flawed {
    pub records: usize,
    pub source: usize,
    pub line: u64,
}

impl Block {
    /// In `o200k_base`, with what the model's provider puts around it.
    pub fn size(&self, model: &Model) -> u32 {
        self.tokens.saturating_add(model.framing.around(self.kind, self.opens, self.tokens))
    }
}

impl table::Hashed for Block {
    fn hash(&self) -> u64 {
        self.hash
    }
}

impl Index {
    pub fn read(sources: &[Source], options: &Options) -> anyhow::Result<Self> {
        let wave = (rayon::current_num_threads() * CHUNKS_FOR_A_THREAD).min(MOST_CHUNKS);
        let (sender, receiver) = mpsc::sync_channel(wave);
        std::thread::scope(|scope| {
            // The tokenizer loads while the logs are read.
            scope.spawn(|| tokens::count("a"));
            let reader = scope.spawn(move || {
                log::read_all(sources, &options.progress, &mut |chunk| sender.send(chunk).is_ok())
            });
            let mut builder = Builder::new(options.model.forced.is_some());
            let mut chunks = receiver.into_iter().peekable();
            while chunks.peek().is_some() {
                let wave: Vec<_> = chunks.by_ref().take(wave).collect();
                let digest = |chunk| digest::digest(&chunk, &builder, options);
                let batches: Vec<_> = wave.into_par_iter().map(digest).collect();
                batches.into_iter().for_each(|batch| builder.merge(batch));
                anyhow::ensure!(
                    !builder.is_full(),
                    "the logs are too large; replay a shorter span"
                );
            }
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(builder.finish())
        })
    }

    pub fn blocks_of(&self, request: &Request) -> impl Iterator<Item = u32> + Clone + '_ {
        self.lists.get(request.blocks)
    }

    /// The tools and system blocks at its start.
    pub fn standing_of(&self, request: &Request) -> impl Iterator<Item = u32> + Clone + '_ {
        self.blocks_of(request).take_while(|&id| is_standing(self.block(id).role))
    }

    pub fn pieces_of(&self, block: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        self.lists.get(self.block(block).pieces)
    }

    pub fn block(&self, id: u32) -> &Block {
        &self.blocks[id as usize]
    }

    pub fn piece(&self, id: u32) -> &Piece {
        &self.pieces[id as usize]
    }

    /// The block as it would be if its keys or lines always came in one order.
    pub fn sorted(&self, block: u32) -> u32 {
        self.sorted.get(&block).copied().unwrap_or(block)
    }

    pub fn setup(&self, request: &Request) -> &Setup {
        &self.setups[request.setup as usize]
    }

    /// What the provider says that a request used, at its prices.
    pub fn observed(&self, request: &Request) -> Option<Charge> {
        Some(self.setup(request).priced(request.usage.as_deref()?.charge(self.model(request))))
    }

    pub fn model(&self, request: &Request) -> &Model {
        &self.models[self.setup(request).model]
    }
}
