//! What is known of caches and their libraries, from `rules/caches.toml` and the config.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::Age;
use crate::base::names::{Phrases, Words};
use crate::model::cache::KeyPart;

/// The config's `caches`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CacheSettings {
    /// Variables, classes and functions that are caches, though their names do not say so.
    pub names: Vec<String>,
    /// Functions that call a model.
    pub model_calls: Vec<String>,
    /// Functions that check a permission.
    pub checks: Vec<String>,
    /// Classes that hold entries.
    pub stores: Vec<Store>,
    /// Decorators and wrappers that cache a function's results.
    pub memoisers: Vec<Memoiser>,
    /// Your own names for each part of a key.
    pub parts: IndexMap<KeyPart, Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    /// The calls or types that make it.
    #[schemars(with = "Vec<String>")]
    pub made_by: Phrases,
    /// The life of an entry that is given none.
    pub ttl: Option<Age>,
    /// Which argument of the constructor is the TTL, from 0.
    pub ttl_position: Option<usize>,
    /// Its TTL is in seconds in JavaScript too, where milliseconds are the custom.
    pub seconds: bool,
    /// Its entries live outside the object, as on a server.
    pub shared: bool,
    /// It matches questions by their meaning.
    pub semantic: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Memoiser {
    #[schemars(with = "Vec<String>")]
    pub names: Phrases,
    /// What the key holds when no option says otherwise.
    pub keyed_on: KeyedOn,
    /// The life of an entry that is given none.
    pub ttl: Option<Age>,
    /// Concurrent misses wait for one call.
    pub single_flight: bool,
    /// Its entries outlive the wrapper.
    pub shared: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KeyedOn {
    #[default]
    Arguments,
    FirstArgument,
    /// Those whose names do not start with an underscore.
    PublicArguments,
    /// The address of the page, which gives a view all its arguments but the request.
    Url,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheNames {
    pub names: Phrases,
    pub map_lookups: Phrases,
    pub map_stores: Phrases,
    pub lookups: Phrases,
    pub writes: Phrases,
    pub row_lookups: Phrases,
    pub row_stores: Phrases,
    pub row_adders: Phrases,
    pub connections: Phrases,
    pub file_reads: Phrases,
    pub file_writes: Phrases,
    pub locations: Phrases,
    pub hashes: Phrases,
    pub read_through: Phrases,
    pub removals: Phrases,
    pub ttl_options: Phrases,
    pub expiry: Phrases,
    pub single_flight: Phrases,
    pub locks: Phrases,
    pub neighbours: Phrases,
    pub of_providers: Phrases,
    pub credentials: Phrases,
    pub accounts: Phrases,
    pub servers: Vec<String>,
    pub model_calls: Phrases,
    pub embedding_calls: Phrases,
    pub embedding_verbs: Phrases,
    pub resource_calls: Phrases,
    pub model_verbs: Phrases,
    pub model_subjects: Phrases,
    pub vague_subjects: Phrases,
    pub model_arguments: Phrases,
    pub contents: Phrases,
    pub options: Phrases,
    pub requests: Phrases,
    pub namespaces: Phrases,
    pub bookkeeping: Phrases,
    pub filters: Phrases,
    pub partitions: Phrases,
    pub retrieval_calls: Phrases,
    pub prompts: Phrases,
    pub ordinary: Phrases,
    pub services: Phrases,
    pub databases: Phrases,
    pub ambient_makers: Phrases,
    pub ambient_values: Phrases,
    pub ambient_calls: Phrases,
    pub present: Phrases,
    pub identifiers: Phrases,
    pub digests: Phrases,
    pub settings: Phrases,
    pub contacts: Phrases,
    holders: Phrases,
    checks: Phrases,
    check_verbs: Phrases,
    check_objects: Phrases,
    pub refusals: Phrases,
    pub http_calls: Phrases,
    pub endpoints: indexmap::IndexMap<String, String>,
    pub fallback_calls: Phrases,
    pub apologies: Phrases,
    pub endings: Phrases,
    pub limits: Phrases,
    pub similarity: Phrases,
    pub questions: Phrases,
    pub installers: Phrases,
    pub semantic_markers: Phrases,
    parts: IndexMap<KeyPart, Phrases>,
    stores: Vec<Store>,
    memoisers: Vec<Memoiser>,
}

impl CacheNames {
    pub(super) fn new(settings: &CacheSettings) -> Self {
        let mut known: Self = super::parse(include_str!("../../rules/caches.toml"));
        known.names.extend(&settings.names);
        known.model_calls.extend(&settings.model_calls);
        known.checks.extend(&settings.checks);
        known.stores.extend(settings.stores.iter().cloned());
        known.memoisers.extend(settings.memoisers.iter().cloned());
        for (part, names) in &settings.parts {
            known.parts.entry(*part).or_default().extend(names);
        }
        known
    }

    pub fn store(&self, maker: &str) -> Option<&Store> {
        let spelling = Words::of(maker);
        longest(&self.stores, &spelling, spelling.count(), |store| &store.made_by)
    }

    pub fn memoiser(&self, path: &str) -> Option<&Memoiser> {
        let spelling = Words::of(path);
        longest(&self.memoisers, &spelling, spelling.count(), |memoiser| &memoiser.names)
    }

    /// The part of a key that one name, without dots, stands for.
    pub fn part(&self, name: &str) -> Option<KeyPart> {
        let spelling = Words::of(name);
        let ending = |words| {
            longest(&self.parts, &spelling, words, |(_, names)| names).map(|(part, _)| *part)
        };
        let last = spelling.joined(spelling.count().checked_sub(1)?..spelling.count());
        let is_suffix = self.identifiers.is(last) || self.holders.is(last);
        ending(spelling.count()).or_else(|| is_suffix.then(|| ending(spelling.count() - 1))?)
    }

    /// The lists that show a function to use a cache.
    pub(super) fn clues(&self) -> impl Iterator<Item = &Phrases> {
        let stores = self.stores.iter().filter(|it| it.shared || it.semantic).map(|it| &it.made_by);
        let memoisers = self.memoisers.iter().map(|it| &it.names);
        [&self.names, &self.installers].into_iter().chain(stores).chain(memoisers)
    }

    /// The lists that show a function to call a model, around which any map may be a cache.
    pub(super) fn calls(&self) -> [&Phrases; 3] {
        [&self.model_calls, &self.embedding_calls, &self.resource_calls]
    }

    pub fn is_check(&self, name: &str) -> bool {
        self.checks.ends(name) || self.check_verbs.within(name) && self.check_objects.within(name)
    }
}

/// The item with the longest phrase at the end of the words. Of equals, the last one.
fn longest<T>(
    items: impl IntoIterator<Item = T>,
    spelling: &Words,
    words: usize,
    phrases: impl Fn(&T) -> &Phrases,
) -> Option<T> {
    let matches = items
        .into_iter()
        .filter_map(|it| Some((spelling.joined(phrases(&it).ending(spelling, words)?).len(), it)));
    matches.max_by_key(|(length, _)| *length).map(|(_, item)| item)
}
