//! The data of `rules/probe.toml`, and the questions, facts and names that a run makes up.

use std::sync::LazyLock;

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Deserialize)]
pub struct Vocabulary {
    pub openai_urls: Vec<String>,
    pub anthropic_urls: Vec<String>,
    pub keys: Vec<String>,
    pub vendors: Vec<String>,
    pub credentials: Vec<String>,
    topics: String,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/probe.toml")).expect("the tests read this file")
});

/// Enough that one changed word leaves a question as similar as real embeddings find it.
const TOPICS_PER_QUESTION: usize = 14;

/// Random lower-case letters, which outlast any folding of case, digits and punctuation.
pub fn letters(count: usize) -> String {
    (0..count).map(|_| fastrand::lowercase()).collect()
}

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
}

pub fn new_question() -> String {
    Subject::random().question("what connects")
}

const FACT_PREFIX: &str = "plfact";
const FACT_LETTERS: usize = 8;
const OWNER_DIGITS: usize = 6;

/// A new fact of one tenant, or of all. It names its owner, so that a leak shows even when an
/// earlier run set it.
pub fn new_fact(tenant: Option<&str>) -> String {
    fact_start(tenant) + &letters(FACT_LETTERS)
}

fn fact_start(tenant: Option<&str>) -> String {
    let owner = xxh3_64(tenant.unwrap_or_default().as_bytes()) >> (64 - 4 * OWNER_DIGITS);
    format!("{FACT_PREFIX}{owner:0OWNER_DIGITS$x}")
}

/// The facts in a lower-case prompt.
pub fn facts_in(prompt: &str) -> impl Iterator<Item = &str> {
    let length = FACT_PREFIX.len() + OWNER_DIGITS + FACT_LETTERS;
    prompt.match_indices(FACT_PREFIX).filter_map(move |(at, _)| prompt.get(at..at + length))
}

pub fn is_foreign(fact: &str, tenant: &str) -> bool {
    [Some(tenant), None].into_iter().all(|owner| !fact.starts_with(&fact_start(owner)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_is_foreign_to_all_but_its_owner() {
        let (own, common) = (new_fact(Some("north")), new_fact(None));
        let prompt = format!("know {own}, {common} and plfact");
        assert_eq!(facts_in(&prompt).collect::<Vec<_>>(), [&own, &common]);
        assert!(!is_foreign(&own, "north") && is_foreign(&own, "south"));
        assert!(!is_foreign(&common, "south"));
    }
}
