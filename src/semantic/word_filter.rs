//! Rules out the files that do not hold a word, without reading their text again.

use memchr::memmem::Finder;

use crate::base::names::in_identifier;

/// A Bloom filter of a file's words: it may claim a word that the file lacks, never the reverse.
pub struct WordFilter {
    blocks: Box<[u64]>,
}

/// A word, hashed once for many filters.
#[derive(Clone, Copy)]
pub struct WordHash(u64);

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = in_identifier(byte as u8);
        byte += 1;
    }
    table
};

fn in_word(byte: u8) -> bool {
    IN_WORD[byte as usize]
}

impl WordHash {
    pub fn of(word: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(word))
    }

    fn block(self, count: usize) -> usize {
        (self.0 >> 32) as usize & (count - 1)
    }

    fn bits(self) -> u64 {
        1 << (self.0 & 63) | 1 << (self.0 >> 6 & 63) | 1 << (self.0 >> 12 & 63)
    }
}

impl WordFilter {
    /// Code has about one new word in 40 bytes, so this gives each some 20 bits.
    const TEXT_BYTES_PER_BLOCK: usize = 128;

    pub fn of(text: &str) -> Self {
        let count = (text.len() / Self::TEXT_BYTES_PER_BLOCK).next_power_of_two();
        let mut blocks = vec![0; count].into_boxed_slice();
        for_each_word(text.as_bytes(), |word| {
            let hash = WordHash::of(word);
            blocks[hash.block(count)] |= hash.bits();
        });
        Self { blocks }
    }

    pub fn may_contain(&self, hash: WordHash) -> bool {
        self.blocks[hash.block(self.blocks.len())] & hash.bits() == hash.bits()
    }
}

/// Finds the edges of words 64 bytes at a time, which avoids a branch on every byte.
fn for_each_word(bytes: &[u8], mut visit: impl FnMut(&[u8])) {
    let mut start = None;
    for (index, chunk) in bytes.chunks(64).enumerate() {
        let inside = (chunk.iter().enumerate())
            .fold(0, |mask, (bit, &byte)| mask | u64::from(in_word(byte)) << bit);
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let edge = index * 64 + edges.trailing_zeros() as usize;
            match start.take() {
                Some(from) => visit(&bytes[from..edge]),
                None => start = Some(edge),
            }
            edges &= edges - 1;
        }
    }
    if let Some(from) = start {
        visit(&bytes[from..]);
    }
}

/// The offsets at which the finder's needle stands as a whole word.
pub fn occurrences<'a>(finder: &'a Finder, text: &'a str) -> impl Iterator<Item = usize> + 'a {
    let bytes = text.as_bytes();
    finder.find_iter(bytes).filter(move |&start| {
        let joined = |index: usize| bytes.get(index).is_some_and(|&byte| in_word(byte));
        !joined(start.wrapping_sub(1)) && !joined(start + finder.needle().len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_across_chunk_edges() {
        for padding in 0..130 {
            let text = format!("{}build_prompt(用户, x)+last", " ".repeat(padding));
            let mut words = Vec::new();
            for_each_word(text.as_bytes(), |word| words.push(word.to_vec()));
            assert_eq!(words, ["build_prompt", "用户", "x", "last"].map(str::as_bytes));
        }
    }
}
