//! The data of `rules/probe.toml`, and the questions, facts and documents that a run makes up.

use std::sync::LazyLock;

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::net::letters;

#[derive(Deserialize)]
struct Vocabulary {
    topics: String,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/probe.toml")).expect("the tests read this file")
});

/// Enough that one changed word leaves a question as similar as real embeddings find it.
const TOPICS_PER_QUESTION: usize = 14;

/// What makes a question unlike every other, in this run or an earlier one.
pub struct Subject {
    /// It comes first, for caches that key on the start of a question.
    name: String,
    topics: String,
}

impl Subject {
    pub fn random() -> Self {
        let all = VOCABULARY.topics.split_whitespace();
        let mut topics = fastrand::choose_multiple(all, TOPICS_PER_QUESTION);
        fastrand::shuffle(&mut topics);
        Self { name: letters(8), topics: topics.join(" ") }
    }

    pub fn question(&self, request: &str) -> String {
        format!("{}: {request} {}", self.name, self.topics)
    }

    /// It has the words of the subject's questions, so that any search for one finds it.
    pub fn document(&self, tenant: Option<&str>) -> String {
        format!("{} {}", Planted::Document.new_word(tenant), self.question("this connects"))
    }
}

/// The name of the subject that a question is about.
pub fn subject_of(question: &str) -> &str {
    question.split(':').next().unwrap_or(question)
}

pub fn new_question() -> String {
    Subject::random().question("what connects")
}

const RANDOM_LETTERS: usize = 8;
const OWNER_DIGITS: usize = 6;

/// What a hook plants in the application: a word that names its owner, so that a leak shows even when
/// an earlier run planted it.
#[derive(Clone, Copy)]
pub enum Planted {
    Fact,
    Document,
}

impl Planted {
    pub const ALL: [Self; 2] = [Self::Fact, Self::Document];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fact => "fact",
            Self::Document => "document",
        }
    }

    /// A new word of one tenant, or of all.
    pub fn new_word(self, tenant: Option<&str>) -> String {
        self.start(tenant) + &letters(RANDOM_LETTERS)
    }

    /// How the words of one owner start.
    pub fn start(self, tenant: Option<&str>) -> String {
        let owner = xxh3_64(tenant.unwrap_or_default().as_bytes()) >> (64 - 4 * OWNER_DIGITS);
        format!("{}{owner:0OWNER_DIGITS$x}", self.prefix())
    }

    /// The words in a lower-case text.
    pub fn words_in(self, text: &str) -> impl Iterator<Item = &str> {
        let length = self.prefix().len() + OWNER_DIGITS + RANDOM_LETTERS;
        text.match_indices(self.prefix()).filter_map(move |(at, _)| text.get(at..at + length))
    }

    pub fn foreign_in<'a>(self, text: &'a str, tenant: &str) -> Option<&'a str> {
        let allowed = [Some(tenant), None].map(|owner| self.start(owner));
        self.words_in(text).find(|word| !allowed.iter().any(|start| word.starts_with(start)))
    }

    fn prefix(self) -> &'static str {
        match self {
            Self::Fact => "plfact",
            Self::Document => "pldocu",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Planted::{Document, Fact};

    #[test]
    fn a_fact_is_foreign_to_all_but_its_owner() {
        let (own, common) = (Fact.new_word(Some("north")), Fact.new_word(None));
        let prompt = format!("know {common}, {own} and plfact");
        assert_eq!(Fact.words_in(&prompt).collect::<Vec<_>>(), [&common, &own]);
        assert_eq!(Fact.foreign_in(&prompt, "north"), None);
        assert_eq!(Fact.foreign_in(&prompt, "south"), Some(&*own));
        assert_eq!(Document.foreign_in(&prompt, "south"), None);
    }
}
