//! The words of `rules/hints.toml`, which explains them.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::names::Phrases;

pub static HINTS: LazyLock<Hints> =
    LazyLock::new(|| super::parse(include_str!("../../rules/hints.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hints {
    pub wrappers: Phrases,
    pub digests: Phrases,
    pub parsers: Phrases,
    pub requests: Phrases,
    pub authenticators: Phrases,
    pub identities: Phrases,
    pub getters: Phrases,
    pub file_writers: Phrases,
    pub times_of_day: Phrases,
    pub tables: Phrases,
    pub renderers: Phrases,
    pub time_formatters: Phrases,
    pub searches: Phrases,
    pub found: Phrases,
    pub stores: Phrases,
    pub patterns: Phrases,
    pub retrievers: Phrases,
    pub vectors: Phrases,
    pub of_optionals: Phrases,
    pub distances: Vec<String>,
    pub injectors: Phrases,
    pub compactions: Phrases,
    pub positions: Phrases,
    pub queries: Phrases,
    pub once: Phrases,
    pub spawners: Phrases,
    pub finishers: Vec<String>,
    pub machinery: Phrases,
    pub stamps: Phrases,
    pub public_keys: Phrases,
    pub clients: Phrases,
    pub common_methods: Phrases,
}
