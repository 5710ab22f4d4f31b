//! A name's words run together, so that any phrase in it is a slice.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::form::Name;
use crate::tier::words::split;

/// The most words in a phrase.
const LONGEST_PHRASE: usize = 5;
/// A longer text is a line of code, which seldom comes again.
const LONGEST_NAME: usize = 80;

thread_local! {
    /// The same few names are matched against many lists.
    static SEEN: RefCell<FxHashMap<Name, Rc<Spelling>>> = RefCell::default();
}

pub struct Spelling {
    letters: String,
    /// Where each word starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl Spelling {
    pub fn of(text: &str) -> Rc<Self> {
        if text.len() > LONGEST_NAME {
            return Rc::new(Self::new(text));
        }
        SEEN.with_borrow_mut(|seen| match seen.get(text) {
            Some(spelling) => Rc::clone(spelling),
            None => Rc::clone(seen.entry(text.into()).or_insert(Rc::new(Self::new(text)))),
        })
    }

    fn new(text: &str) -> Self {
        let (mut letters, mut bounds) = (String::with_capacity(text.len()), vec![0]);
        for word in split(text) {
            letters.push_str(&word);
            bounds.push(letters.len());
        }
        Self { letters, bounds }
    }

    pub fn letters(&self) -> &str {
        &self.letters
    }

    pub fn words(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The phrases at the end of the first words, longest first.
    pub fn endings(&self, words: usize) -> impl Iterator<Item = &str> {
        let starts = &self.bounds[words.saturating_sub(LONGEST_PHRASE)..words];
        starts.iter().map(move |&start| &self.letters[start..self.bounds[words]])
    }
}
