//! The little text that is kept, and the token counts that come from it.
//!
//! Tokenizing is fifty times slower than parsing. So only often repeated pieces and a sample of the
//! rest are counted, and the sample sets the scale for all others. It is drawn by hash, so the order
//! of the records does not change it.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Piece;
use crate::provider::tokens;

const SAMPLE_BYTES: usize = 2 << 20;
/// Once the sample is not all of the text, one in two to this power of it is enough to set the scale.
const THINNING: u32 = 2;
const REPEATED_BYTES: usize = 24 << 20;
/// What a kept text costs besides its bytes.
const OVERHEAD_BYTES: usize = 48;
/// From this many uses on, a piece is worth counting.
const OFTEN: u32 = 16;
/// Tokens for each unit of a piece's weight, should the sample hold nothing like it.
const USUAL_SCALE: f64 = 0.2;
/// Tokens for each character of text that a logger left out.
const PROSE_SCALE: f64 = 0.22;
/// No model takes more characters.
const LONGEST_CUT: u32 = 1 << 23;

#[derive(Default)]
pub struct Texts {
    /// The pieces whose hash begins with `rarity` zero bits, with their own number of these.
    sample: FxHashMap<u32, (u32, Box<str>)>,
    sample_bytes: usize,
    rarity: u32,
    /// The pieces that stand in more than one prompt.
    repeated: FxHashMap<u32, Box<str>>,
    repeated_bytes: usize,
}

impl Texts {
    pub fn get(&self, piece: u32) -> Option<&str> {
        let sampled = || self.sample.get(&piece).map(|(_, text)| text);
        self.repeated.get(&piece).or_else(sampled).map(AsRef::as_ref)
    }

    /// A piece may come twice.
    fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        let sampled = self.sample.iter().map(|(id, (_, text))| (id, text));
        self.repeated.iter().chain(sampled).map(|(&id, text)| (id, text.as_ref()))
    }

    pub(super) fn offer(&mut self, piece: u32, hash: u64, text: &str) {
        if hash.leading_zeros() < self.rarity {
            return;
        }
        self.sample.insert(piece, (hash.leading_zeros(), text.into()));
        self.sample_bytes += text.len() + OVERHEAD_BYTES;
        while self.sample_bytes > SAMPLE_BYTES {
            self.rarity += 1;
            self.sample.retain(|_, (rarity, _)| *rarity >= self.rarity);
            self.sample_bytes = self.sample.values().map(|it| it.1.len() + OVERHEAD_BYTES).sum();
        }
    }

    pub(super) fn keep_repeated(&mut self, piece: u32, text: &str) {
        if self.repeated_bytes < REPEATED_BYTES {
            self.repeated.entry(piece).or_insert_with(|| {
                self.repeated_bytes += text.len() + OVERHEAD_BYTES;
                text.into()
            });
        }
    }

    /// Turns each piece's weight into tokens.
    pub(super) fn count_tokens(&self, pieces: &mut [Piece]) {
        let least = if self.rarity > 0 { self.rarity + THINNING } else { 0 };
        let is_drawn = |id: &u32| self.sample.get(id).is_some_and(|&(rarity, _)| rarity >= least);
        let matters = |id: u32| is_drawn(&id) || pieces[id as usize].uses >= OFTEN;
        let chosen: FxHashMap<_, _> = self.iter().filter(|&(id, _)| matters(id)).collect();
        let counts: FxHashMap<u32, u32> =
            chosen.into_par_iter().map(|(id, text)| (id, tokens::count(text))).collect();
        let scales = [false, true].map(|is_ascii| {
            let alike = self
                .sample
                .keys()
                .filter(|&id| is_drawn(id) && pieces[*id as usize].is_ascii == is_ascii);
            let pairs = alike.map(|id| (counts[id], pieces[*id as usize].tokens));
            let (tokens, weight) = pairs
                .fold((0, 0), |sum, pair| (sum.0 + u64::from(pair.0), sum.1 + u64::from(pair.1)));
            if weight > 0 { tokens as f64 / weight as f64 } else { USUAL_SCALE }
        });
        for piece in pieces.iter_mut() {
            let estimate = f64::from(piece.tokens) * scales[usize::from(piece.is_ascii)];
            piece.tokens = estimate.round() as u32;
        }
        for (id, count) in counts {
            pieces[id as usize].tokens = count;
        }
        for piece in pieces {
            piece.tokens += (f64::from(piece.cut_characters.min(LONGEST_CUT)) * PROSE_SCALE) as u32;
        }
    }
}
