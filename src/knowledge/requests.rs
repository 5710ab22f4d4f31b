//! The names in `rules/requests.toml`, which explains them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::base::names::{Phrases, Words, last_segment};

pub static REQUESTS: LazyLock<RequestNames> =
    LazyLock::new(|| super::parse(include_str!("../../rules/requests.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestNames {
    pub(super) histories: Phrases,
    not_histories: Phrases,
    pub turn_fields: Phrases,
    pub sizes: Phrases,
    pub turn_keys: Phrases,
    pub side_tasks: Phrases,
    pub errors: Phrases,
    pub token_counters: Phrases,
    pub front_cuts: Phrases,
    pub cut_words: Vec<String>,
    pub text_sizes: Phrases,
    pub tails: Phrases,
    pub turn_tables: Phrases,
    pub descending: Phrases,
    pub row_limits: Phrases,
    pub(super) newest_first: Vec<String>,
    pub row_readers: Phrases,
    pub list_ranges: Phrases,
    pub bounds: Phrases,
    pub context_windows: Phrases,

    pub deep_copies: Phrases,
    pub marked_targets: Vec<String>,
    pub windows: IndexMap<String, String>,
    pub routing_headers: Phrases,
    pub responses: Phrases,
    pub caching: Phrases,
    gates: Phrases,

    pub models: Phrases,
    not_gates: Phrases,
    input_counts: Phrases,
    cached: Phrases,
    not_cached: Phrases,
    pub providers: Phrases,
}

impl RequestNames {
    /// Of a dotted path, only the last name counts.
    pub fn is_history(&self, path: &str) -> bool {
        let name = last_segment(path);
        self.histories.ends(name) && !self.not_histories.within(name)
    }

    /// `convert_messages`, `build_history_for`.
    pub fn is_about_turns(&self, name: &str) -> bool {
        self.histories.within(name)
    }

    /// `supports_prompt_caching`, `PROMPT_CACHE_MODELS`.
    pub fn is_gate(&self, name: &str) -> bool {
        self.caching.within(name) && self.gates.within(name) && !self.not_gates.within(name)
    }

    pub fn is_input_count(&self, name: &str) -> bool {
        self.input_counts.ends(name)
            && !self.caching.within(name)
            && !self.is_cached_count(name)
            && !self.not_cached.within(name)
    }

    /// `cached_tokens`, and LangChain's bare `cache_read`.
    pub fn is_cached_count(&self, name: &str) -> bool {
        let words = Words::of(name);
        let is_count = words.each(0..words.count()).any(|it| it.starts_with("token"));
        self.cached.within(name) && !self.not_cached.within(name) && is_count
            || name == "cache_read"
    }

    /// `session_id` is many things, but with hyphens it is a header.
    pub fn is_routing_header(&self, key: &str) -> bool {
        key.contains('-') && self.routing_headers.is(key)
    }
}
