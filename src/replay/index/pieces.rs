//! Every distinct piece of text in the logs, as a hash with a size.

use std::ops::Range;

use super::cut::{self, Shape};
use super::table::{Hashed, Table};
use super::texts::Texts;
use crate::replay::{hash, log};

/// Past this many, a piece is listed only when it is met again, and until then joins its neighbours.
const LISTED_AT_ONCE: usize = 1 << 20;
const SIGHTING_BITS: u64 = 1 << 27;
const NO_SUCCESSOR: u32 = u32::MAX;
const ENDS_BLOCK: u32 = u32::MAX - 1;
const MANY_SUCCESSORS: u32 = u32::MAX - 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub hash: u64,
    /// The same for any order of the same words.
    pub words: u32,
    /// In `o200k_base`. While logs are read it holds a weight, from which the count is estimated.
    pub tokens: u32,
    /// How many times requests hold it.
    pub uses: u32,
    successor: u32,
    /// The characters that a logger left out of it.
    pub cut_characters: u32,
    pub line_ends: u16,
    pub shape: Shape,
    pub is_ascii: bool,
}

/// A piece of a block that is new to the index.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    pub range: Range<usize>,
    found: Found,
}

#[derive(Clone, Debug, PartialEq)]
enum Found {
    Listed(u32),
    New(Piece),
}

#[derive(Default)]
pub struct Pieces {
    table: Table<Piece>,
    /// A bit for each piece that was met but not listed.
    sightings: Vec<u64>,
    pub texts: Texts,
}

impl Piece {
    fn new(text: &str, hash: u64, shape: Shape) -> Self {
        let (mut words, mut word) = (0_u32, 0_u32);
        for &byte in text.as_bytes().iter().chain(b" ") {
            // Without a branch: a word's hash is added at its end, and zero everywhere else.
            let inside = 0_u32.wrapping_sub(u32::from(byte.is_ascii_alphanumeric() || byte > 0x7f));
            words = words.wrapping_add((word ^ (word >> 13)) & !inside);
            word = (word ^ u32::from(byte)).wrapping_mul(0x9e37_79b1) & inside;
        }
        let count = |is: fn(&u8) -> bool| text.as_bytes().iter().filter(|byte| is(byte)).count();
        let dense = count(|byte| byte.is_ascii_punctuation() || byte.is_ascii_digit());
        Self {
            hash,
            words: if shape == Shape::Words { words } else { hash as u32 },
            tokens: (text.len() + 2 * dense) as u32,
            uses: 0,
            successor: NO_SUCCESSOR,
            cut_characters: log::cut_characters(text),
            line_ends: u16::try_from(count(|&byte| byte == b'\n')).unwrap_or(u16::MAX),
            shape,
            is_ascii: text.is_ascii(),
        }
    }

    /// Whether two blocks that share this piece may part after it.
    pub fn forks(&self) -> bool {
        self.successor == MANY_SUCCESSORS
    }

    fn absorb(&mut self, next: &Self) {
        self.hash = hash::chain(self.hash, next.hash);
        self.words = self.words.wrapping_add(next.words);
        self.tokens = self.tokens.saturating_add(next.tokens);
        self.line_ends = self.line_ends.saturating_add(next.line_ends);
        self.cut_characters = self.cut_characters.saturating_add(next.cut_characters);
        self.is_ascii &= next.is_ascii;
    }
}

impl Hashed for Piece {
    fn hash(&self) -> u64 {
        self.hash
    }
}

impl Pieces {
    /// The part of adding a block that many threads can do at once.
    pub fn cut(&self, text: &str, part: Range<usize>, finely: bool) -> Vec<Cut> {
        let mut cuts = Vec::new();
        let emit = |range: Range<usize>, shape| {
            let range = part.start + range.start..part.start + range.end;
            let piece = &text[range.clone()];
            let hash = hash::of(piece);
            let new = || Found::New(Piece::new(piece, hash, shape));
            cuts.push(Cut { range, found: self.table.find(hash).map_or_else(new, Found::Listed) });
        };
        if finely {
            cut::finely(&text[part.clone()], emit);
        } else {
            cut::coarsely(&text[part.clone()], emit);
        }
        cuts
    }

    /// Adds the pieces of a new block, and returns their ids.
    pub fn add(&mut self, text: &str, cuts: &[Cut], is_layout: bool) -> Vec<u32> {
        let mut ids = Vec::with_capacity(cuts.len());
        let mut unlisted = None;
        for cut in cuts {
            let piece_text = &text[cut.range.clone()];
            match (self.listed(cut), &cut.found) {
                (Some(id), _) => {
                    if is_layout {
                        self.texts.keep_repeated(id, piece_text);
                    }
                    ids.push(id);
                }
                (None, Found::New(piece)) if self.admits(piece.hash) => {
                    let id = self.table.insert(*piece);
                    self.texts.offer(id, piece.hash, piece_text);
                    ids.push(id);
                }
                (None, Found::New(piece)) => match unlisted.filter(|id| ids.last() == Some(id)) {
                    Some(id) => self.table.items[id as usize].absorb(piece),
                    None => ids.push(*unlisted.insert(self.table.insert_unlisted(*piece))),
                },
                (None, Found::Listed(_)) => {}
            }
        }
        self.link(&ids);
        ids
    }

    /// Keeps the text of a block that has come again.
    pub fn keep(&mut self, text: &str, cuts: &[Cut]) {
        for cut in cuts {
            if let Some(id) = self.listed(cut) {
                self.texts.keep_repeated(id, &text[cut.range.clone()]);
            }
        }
    }

    pub fn get(&self, id: u32) -> &Piece {
        &self.table.items[id as usize]
    }

    pub fn into_parts(self) -> (Vec<Piece>, Texts) {
        (self.table.items, self.texts)
    }

    fn listed(&self, cut: &Cut) -> Option<u32> {
        match &cut.found {
            Found::Listed(id) => Some(*id),
            Found::New(piece) => self.table.find(piece.hash),
        }
    }

    fn admits(&mut self, hash: u64) -> bool {
        if self.table.items.len() < LISTED_AT_ONCE {
            return true;
        }
        self.sightings.resize((SIGHTING_BITS / 64) as usize, 0);
        // Three bits of one word, so that a sighting costs one read of memory.
        let bits = [40, 46, 52].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
        let word = &mut self.sightings[(hash % (SIGHTING_BITS / 64)) as usize];
        std::mem::replace(word, *word | bits) & bits == bits
    }

    fn link(&mut self, ids: &[u32]) {
        for (&id, &next) in ids.iter().zip(ids.iter().skip(1).chain(&[ENDS_BLOCK])) {
            let successor = &mut self.table.items[id as usize].successor;
            let agrees = *successor == NO_SUCCESSOR || *successor == next;
            *successor = if agrees { next } else { MANY_SUCCESSORS };
        }
    }
}
