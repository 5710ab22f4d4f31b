//! The one matcher of names. `firstName`, `first_name` and `FIRST-NAME` are the same two words, and
//! a *phrase* is a run of words, such as "system prompt" in `buildSystemPrompt`.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde::Deserialize;

pub type Word = CompactString;

/// The most words in a phrase.
const LONGEST_PHRASE: usize = 5;

/// The lower-case words of a name in any case style. Digits only separate.
pub fn split(text: &str) -> Vec<Word> {
    split_translated(text, |_| None)
}

/// The same. Where `translate` knows the start of the text, it gives that length and its words.
pub fn split_translated<'t>(
    mut text: &str,
    translate: impl Fn(&str) -> Option<(usize, &'t str)>,
) -> Vec<Word> {
    let mut words = Vec::new();
    while let Some(start) = text.find(char::is_alphabetic) {
        text = &text[start..];
        let translation = translate(text);
        let length = translation.map_or_else(|| word_length(text), |(length, _)| length);
        match translation {
            Some((_, english)) => words.extend(english.split('_').map(Word::from)),
            None => words.push(lowercase(&text[..length])),
        }
        text = &text[length..];
    }
    words
}

pub fn lowercase(word: &str) -> Word {
    if !word.is_ascii() {
        return Word::from_str_to_lowercase(word);
    }
    let mut lowered = Word::new(word);
    lowered.make_ascii_lowercase();
    lowered
}

/// A name without its case, underscores and hyphens. Unlike [`split`], it keeps digits and dots.
pub fn fold(name: &str) -> Word {
    letters(name).collect()
}

/// Whether two names differ only in their case style.
pub fn same(first: &str, second: &str) -> bool {
    first == second || letters(first).eq(letters(second))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|it| !matches!(it, '_' | '-')).map(|it| it.to_ascii_lowercase())
}

pub fn last_segment(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..]
}

/// Whether a byte can be part of an identifier.
pub const fn in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

pub fn is_ideograph(character: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&character)
}

/// `userID` ends after `user`, and `XMLText` after `XML`.
fn word_length(text: &str) -> usize {
    let mut characters = text.char_indices().peekable();
    let Some((_, mut previous)) = characters.next() else { return 0 };
    while let Some((offset, character)) = characters.next() {
        let lower_follows = characters.peek().is_some_and(|&(_, next)| next.is_lowercase());
        let starts_word = character.is_uppercase() && (previous.is_lowercase() || lower_follows);
        if !character.is_alphabetic()
            || starts_word
            || is_ideograph(character)
            || is_ideograph(previous)
        {
            return offset;
        }
        previous = character;
    }
    text.len()
}

/// Phrases, each with a meaning. Their words are run together, so that `user_name` is `username`.
#[derive(Clone, Debug)]
pub struct Phrases<T = ()> {
    meanings: FxHashMap<Word, T>,
    /// The longest word of each phrase, which any name that holds the phrase spells out.
    stems: Vec<Word>,
    tails: Tails,
}

/// The last letters of some phrases, which rule out most names before they are split.
#[derive(Clone, Debug, Default)]
struct Tails {
    hashes: [u64; 32],
    /// Some phrase has fewer letters than a tail.
    has_short: bool,
}

impl Tails {
    const LETTERS: u32 = 4;

    /// Five bits for each letter, which are the same in both cases.
    fn of(text: &[u8]) -> u32 {
        let letters = text.iter().rev().filter(|it| it.is_ascii_alphabetic());
        (0..Self::LETTERS).zip(letters).map(|(at, it)| u32::from(it & 31) << (5 * at)).sum()
    }

    fn slot(tail: u32, length: u32) -> (usize, u64) {
        let hash = (tail & ((1 << (5 * length)) - 1)).wrapping_mul(0x9e37_79b1);
        ((hash >> 27) as usize, 1 << (hash >> 21 & 63))
    }

    fn add(&mut self, phrase: &str) {
        let tail = Self::of(phrase.as_bytes());
        let length = (u32::BITS - tail.leading_zeros()).div_ceil(5);
        let (word, bit) = Self::slot(tail, length);
        self.hashes[word] |= bit;
        self.has_short |= length < Self::LETTERS;
    }

    fn has(&self, tail: u32) -> bool {
        let has_at = |length| {
            let (word, bit) = Self::slot(tail, length);
            self.hashes[word] & bit != 0
        };
        has_at(Self::LETTERS) || self.has_short && (1..Self::LETTERS).any(has_at)
    }

    fn may_end(&self, text: &[u8]) -> bool {
        self.has(Self::of(text)) || !text.is_ascii()
    }

    /// No word ends before a small letter, unless it is in another script.
    fn may_be_within(&self, text: &[u8]) -> bool {
        let (mut tail, mut is_in_a_word) = (0, false);
        for &byte in text {
            let ends_one = is_in_a_word && !byte.is_ascii_lowercase();
            if ends_one && self.has(tail) || !byte.is_ascii() {
                return true;
            }
            is_in_a_word = byte.is_ascii_alphabetic();
            tail = if is_in_a_word { tail << 5 | u32::from(byte & 31) } else { tail };
        }
        is_in_a_word && self.has(tail)
    }
}

impl<T> Default for Phrases<T> {
    fn default() -> Self {
        Self { meanings: FxHashMap::default(), stems: Vec::new(), tails: Tails::default() }
    }
}

impl<'de> Deserialize<'de> for Phrases {
    fn deserialize<D: serde::Deserializer<'de>>(list: D) -> Result<Self, D::Error> {
        let mut phrases = Self::default();
        phrases.extend(&Vec::deserialize(list)?);
        Ok(phrases)
    }
}

impl Phrases {
    pub fn extend(&mut self, written: &[String]) {
        for words in written.iter().map(|phrase| split(phrase)) {
            self.stems.extend(words.iter().rev().max_by_key(|word| word.len()).cloned());
            self.insert(words.into_iter().collect(), ());
        }
    }

    pub fn stems(&self) -> &[Word] {
        &self.stems
    }
}

impl<T> Phrases<T> {
    /// `letters` are the phrase's words, run together.
    pub fn insert(&mut self, letters: Word, meaning: T) {
        self.tails.add(&letters);
        self.meanings.insert(letters, meaning);
    }

    pub fn get(&self, letters: &str) -> Option<&T> {
        self.meanings.get(letters)
    }

    /// Whether the whole name is a phrase.
    pub fn is(&self, name: &str) -> bool {
        self.tails.may_end(name.as_bytes()) && self.get(&Words::of(name).letters).is_some()
    }

    pub fn ends(&self, name: &str) -> bool {
        let words = self.tails.may_end(name.as_bytes()).then(|| Words::of(name));
        words.is_some_and(|words| self.ending(&words, words.count()).is_some())
    }

    pub fn within(&self, text: &str) -> bool {
        self.tails.may_be_within(text.as_bytes()) && self.find(&Words::of(text)).is_some()
    }

    /// Whether one ends in the first two words or the last two, where a name has its verb.
    pub fn at_an_edge(&self, name: &str) -> bool {
        if !self.tails.may_be_within(name.as_bytes()) {
            return false;
        }
        let words = Words::of(name);
        let mut ends = (1..=words.count()).filter(|&end| end <= 2 || end + 1 >= words.count());
        ends.any(|end| self.ending(&words, end).is_some())
    }

    /// The words of the phrase that ends first.
    pub fn find(&self, words: &Words) -> Option<Range<usize>> {
        (1..=words.count()).find_map(|end| self.ending(words, end))
    }

    /// The words of the longest phrase that ends just before word number `end`.
    pub fn ending(&self, words: &Words, end: usize) -> Option<Range<usize>> {
        if !words.tails[end].is_none_or(|tail| self.tails.has(tail)) {
            return None;
        }
        let mut phrases = (end.saturating_sub(LONGEST_PHRASE)..end).map(|start| start..end);
        phrases.find(|phrase| self.get(words.joined(phrase.clone())).is_some())
    }
}

/// A name's words, run together so that any phrase in it is a slice.
pub struct Words {
    letters: String,
    /// Where each word starts, and where the last one ends.
    bounds: Vec<usize>,
    /// For each bound, the [tail](Tails) of the letters before it. Absent in other scripts.
    tails: Vec<Option<u32>>,
}

impl Words {
    pub fn of(text: &str) -> Rc<Self> {
        /// A longer text is a line of code, which seldom comes again.
        const LONGEST_KEPT: usize = 80;
        thread_local! {
            /// The same few names are matched against many lists.
            static SEEN: RefCell<FxHashMap<Word, Rc<Words>>> = RefCell::default();
        }
        if text.len() > LONGEST_KEPT {
            return Rc::new(Self::new(text));
        }
        SEEN.with_borrow_mut(|seen| match seen.get(text) {
            Some(words) => Rc::clone(words),
            None => Rc::clone(seen.entry(text.into()).or_insert(Rc::new(Self::new(text)))),
        })
    }

    fn new(text: &str) -> Self {
        let (mut letters, mut bounds) = (String::with_capacity(text.len()), vec![0]);
        for word in split(text) {
            letters.push_str(&word);
            bounds.push(letters.len());
        }
        let tail = |&end: &usize| Tails::of(&letters.as_bytes()[..end]);
        let is_ascii = text.is_ascii();
        let tails = bounds.iter().map(|end| is_ascii.then(|| tail(end))).collect();
        Self { letters, bounds, tails }
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn joined(&self, words: Range<usize>) -> &str {
        &self.letters[self.bounds[words.start]..self.bounds[words.end]]
    }

    pub fn each(&self, words: Range<usize>) -> impl Iterator<Item = &str> {
        words.map(|word| self.joined(word..word + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_styles_give_the_same_words() {
        for name in ["firstName", "first_name", ".FirstName", "FIRST-NAME", "first name 2"] {
            assert_eq!(split(name), ["first", "name"], "{name}");
        }
        assert_eq!(split("userID"), ["user", "id"]);
        assert_eq!(split("XMLText"), ["xml", "text"]);
    }

    #[test]
    fn a_phrase_is_whole_words() {
        let mut phrases = Phrases::default();
        phrases.extend(&["user name".to_owned()]);
        assert!(phrases.is("username") && phrases.ends("self.userName"));
        assert!(phrases.within("USER_NAME_FIELD") && !phrases.within("superuser_names"));
    }

    #[test]
    fn a_phrase_may_end_in_one_letter_or_in_another_script() {
        let mut phrases = Phrases::default();
        phrases.extend(&["top p", "q", "größe", "用户"].map(String::from));
        for name in ["topP", "TOP_P2", "body.q", "GRÖßE", "当前用户"] {
            assert!(phrases.ends(name) && phrases.within(&format!("{name}_value")), "{name}");
        }
    }
}
