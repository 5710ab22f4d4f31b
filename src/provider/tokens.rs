//! Token counts: a quick estimate from the kinds of character, and a count with `o200k_base`.

use std::cell::RefCell;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

/// The tokenizer is slow on long runs of one character, and fails on very long ones.
const CHUNK_BYTES: usize = 4096;
/// Counts that one thread remembers before it starts afresh.
const REMEMBERED_CHUNKS: usize = 1 << 16;
/// How far below and above [`estimate`] the true count of ordinary text can lie.
const ESTIMATE_RANGE: (f64, f64) = (0.7, 1.5);

/// A number of tokens, with the range in which the true number lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub low: u32,
    pub likely: u32,
    pub high: u32,
}

/// A model's tokens for each token of `o200k_base`: least, usual and most.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Tokenizer(f64, f64, f64);

impl Default for Tokenizer {
    /// A guess, for a tokenizer that was never measured.
    fn default() -> Self {
        Self(0.8, 1.0, 1.35)
    }
}

impl Tokenizer {
    /// Whether [`Self::count`] is the model's own count.
    pub fn is_exact(self) -> bool {
        self == Self(1.0, 1.0, 1.0)
    }

    /// The model's usual tokens for each of `o200k_base`.
    pub fn ratio(self) -> f64 {
        self.1
    }

    /// One pass over the bytes, with nothing to load.
    pub fn estimate(self, text: &str) -> Tokens {
        Self(self.0 * ESTIMATE_RANGE.0, self.1, self.2 * ESTIMATE_RANGE.1).scale(estimate(text))
    }

    /// A narrower range than [`Self::estimate`], but the first call takes a tenth of a second.
    pub fn count(self, text: &str) -> Tokens {
        self.scale(count(text))
    }

    /// The model's tokens for so many of `o200k_base`.
    pub fn scale(self, tokens: u32) -> Tokens {
        let times = |ratio: f64| (f64::from(tokens) * ratio).round() as u32;
        Tokens { low: times(self.0), likely: times(self.1), high: times(self.2) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Space,
    Newline,
    Symbol,
    /// Accented Latin, Greek, Cyrillic, Hebrew and Arabic.
    TwoBytes,
    /// The scripts of India and South-East Asia.
    Indic,
    /// Chinese, Japanese, Korean and typographic signs.
    Wide,
    Emoji,
}

impl Class {
    /// The class of the character that starts with this byte.
    fn of(byte: u8) -> Option<Self> {
        Some(match byte {
            b'a'..=b'z' => Self::Lower,
            b'A'..=b'Z' => Self::Upper,
            b'0'..=b'9' => Self::Digit,
            b' ' | b'\t' => Self::Space,
            b'\n' => Self::Newline,
            b'\r' | 0x80..=0xbf => return None,
            ..=0x7f => Self::Symbol,
            0xc0..=0xdf => Self::TwoBytes,
            0xe0..=0xe1 => Self::Indic,
            0xe2..=0xef => Self::Wide,
            0xf0.. => Self::Emoji,
        })
    }

    /// Hundredths of a token that a character adds, after `run` others of its class or else after
    /// one of `previous`.
    fn weight(self, previous: Self, run: u32) -> u64 {
        match (self, previous) {
            (Self::Lower, Self::Lower) if run < 6 => 0,
            (Self::Lower, Self::Lower) if run < 10 => 8,
            (Self::Lower, Self::Lower) => 30,
            (Self::Lower, Self::Upper) => 10,
            (Self::Lower | Self::Upper, Self::TwoBytes) => 40,
            (Self::Lower | Self::Upper, Self::Symbol) => 55,
            (Self::Upper, Self::Upper) => 22,
            (Self::Digit, Self::Digit) if !run.is_multiple_of(3) => 0,
            (Self::Digit, Self::Space) => 200,
            (Self::Space, Self::Space) if run % 64 == 1 => 100,
            (Self::Space, _) | (Self::Newline, Self::Newline | Self::Symbol) => 0,
            (Self::Symbol, Self::Symbol) if run < 4 => 15,
            (Self::Symbol, Self::Symbol) => 8,
            (Self::TwoBytes, Self::TwoBytes) => 16,
            (Self::TwoBytes, Self::Lower) => 30,
            (Self::Indic, _) => 40,
            (Self::Wide, _) => 76,
            (Self::Emoji, _) => 160,
            _ => 100,
        }
    }
}

/// About how many tokens `o200k_base` makes of the text.
pub fn estimate(text: &str) -> u32 {
    let (mut hundredths, mut previous, mut run) = (0, Class::Newline, 0);
    for class in text.bytes().filter_map(Class::of) {
        hundredths += class.weight(previous, run);
        run = if class == previous { run + 1 } else { 1 };
        previous = class;
    }
    u32::try_from(hundredths.div_ceil(100)).unwrap_or(u32::MAX)
}

/// How many tokens `o200k_base` makes of the text. Text seen before is not counted again.
pub fn count(text: &str) -> u32 {
    thread_local!(static COUNTS: RefCell<FxHashMap<u64, u32>> = RefCell::default());
    COUNTS.with_borrow_mut(|counts| {
        if counts.len() > REMEMBERED_CHUNKS {
            counts.clear();
        }
        let count_chunk = |chunk: &str| {
            *counts
                .entry(xxh3_64(chunk.as_bytes()))
                .or_insert_with(|| tiktoken_rs::o200k_base_singleton().count_ordinary(chunk) as u32)
        };
        chunks(text).map(count_chunk).sum()
    })
}

/// Pieces of bounded size, cut before a word where there is one, since no token spans such a cut.
fn chunks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let limit = text.floor_char_boundary(CHUNK_BYTES);
        let before_word = |pair: &[u8]| pair[0] == b' ' && pair[1].is_ascii_alphabetic();
        let seam = || text.as_bytes()[..limit].windows(2).rposition(before_word);
        let cut = if limit < text.len() { seam().filter(|&cut| cut > 0) } else { None };
        let (chunk, rest) = text.split_at(cut.unwrap_or(limit));
        text = rest;
        (!chunk.is_empty()).then_some(chunk)
    })
}

impl Tokens {
    pub fn exactly(tokens: u32) -> Self {
        Self { low: tokens, likely: tokens, high: tokens }
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            low: self.low.saturating_add(other.low),
            likely: self.likely.saturating_add(other.likely),
            high: self.high.saturating_add(other.high),
        }
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), Add::add)
    }
}
