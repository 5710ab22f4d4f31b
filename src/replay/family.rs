//! Groups requests by the prompt that they come from.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::index::{Index, Request};
use super::setup::is_standing;
use crate::model::Role;

/// The common text by which a prompt is known. Less than this, such as a greeting, many prompts share.
const TELLING_TOKENS: u32 = 128;
/// What nearly all requests hold is static: logs have stray requests.
const NEARLY_ALL: f64 = 0.9;

/// The requests of one prompt and one model, in time order.
pub struct Family<'a> {
    pub index: &'a Index,
    /// Indexes into the requests.
    pub members: Vec<u32>,
}

/// A request's blocks.
#[derive(Default)]
pub struct Blocks {
    pub ids: Vec<u32>,
    /// How many are tools and system text.
    pub standing: usize,
    /// How many come before the history: those, fixed example turns and the first user turn.
    pub opening: usize,
}

pub fn nearly_all(part: u32, whole: usize) -> bool {
    f64::from(part) >= NEARLY_ALL * whole as f64
}

impl<'a> Family<'a> {
    pub fn all(index: &'a Index) -> Vec<Self> {
        let mut families = IndexMap::<_, Vec<u32>, FxBuildHasher>::default();
        let (mut last_head, mut anchor) = (Vec::new(), None);
        for (number, request) in (0..).zip(&index.requests) {
            let head = head(index, request);
            if head != last_head {
                anchor = anchor_of(index, &head);
                last_head = head;
            }
            families.entry((index.setup(request).model, anchor)).or_default().push(number);
        }
        families.into_values().map(|members| Self { index, members }).collect()
    }

    pub fn request(&self, number: u32) -> &'a Request {
        &self.index.requests[number as usize]
    }

    pub fn requests(&self) -> impl Iterator<Item = &'a Request> + Clone + '_ {
        self.members.iter().map(|&number| self.request(number))
    }

    /// A request's blocks as they were sent.
    pub fn load(&self, request: &Request, blocks: &mut Blocks) {
        let index = self.index;
        blocks.ids.clear();
        blocks.ids.extend(index.blocks_of(request));
        let run = |from: usize, belongs: &dyn Fn(u32) -> bool| {
            from + blocks.ids[from..].iter().take_while(|&&id| belongs(id)).count()
        };
        let standing = run(0, &|id| is_standing(index.block(id).role));
        let fixed = |id| nearly_all(index.block(id).uses, self.members.len().max(3));
        let opening = run(run(standing, &fixed), &|id| index.block(id).role == Role::User);
        (blocks.standing, blocks.opening) = (standing, opening);
    }
}

/// The tools and system text, and the first message where those are too short to tell prompts apart.
fn head(index: &Index, request: &Request) -> Vec<u32> {
    let mut head: Vec<_> = index.standing_of(request).map(|id| index.sorted(id)).collect();
    if head.iter().map(|&id| index.block(id).tokens).sum::<u32>() < TELLING_TOKENS {
        let first_turn = index.blocks_of(request).skip(head.len());
        head.extend(first_turn.take_while(|&id| index.block(id).role == Role::User));
    }
    head
}

/// The hash of one piece of the most widely shared text that is long enough to tell.
fn anchor_of(index: &Index, head: &[u32]) -> Option<u64> {
    let pieces = head.iter().flat_map(|&block| index.pieces_of(block)).map(|id| index.piece(id));
    let mut shared: Vec<_> = pieces.filter(|piece| piece.uses > 1).collect();
    shared.sort_unstable_by_key(|piece| std::cmp::Reverse(piece.uses));
    let mut tokens = 0;
    let telling = shared.iter().find(|piece| {
        tokens += piece.tokens;
        tokens >= TELLING_TOKENS
    })?;
    shared.iter().filter(|piece| piece.uses == telling.uses).map(|piece| piece.hash).min()
}
