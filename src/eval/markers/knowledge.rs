//! The names in `rules/markers.toml`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::form::Name;
use crate::model::{Spelling, Ttl};

pub static KNOWN: LazyLock<Knowledge> = LazyLock::new(|| {
    let text = include_str!("../../../rules/markers.toml");
    let mut known: Knowledge = toml::from_str(text).expect("rules/markers.toml is valid");
    for (action, names) in &known.actions {
        known.action_by_name.extend(names.iter().map(|name| (fold(name), *action)));
    }
    known
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Knowledge {
    pub clues: Vec<String>,
    keys: IndexMap<String, Spelling>,
    signs: Names,
    blocks: Names,
    ttl_constants: IndexMap<String, String>,
    tools: Names,
    system: Names,
    messages: Names,
    carriers: Names,
    translated: Names,
    long_lists: Names,
    chosen: Names,
    tallies: Names,
    constructors: Names,
    namespaces: Names,
    pub ttl_keys: Vec<String>,
    kind_fields: Names,
    actions: IndexMap<Action, Vec<String>>,
    #[serde(skip)]
    action_by_name: FxHashMap<Name, Action>,
    middleware: Vec<Middleware>,
    pub options: Vec<SectionOption>,
}

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
struct Names(Vec<Name>);

/// In wire order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Section {
    Tools,
    System,
    Messages,
    /// A marker on the request itself, which the provider puts on the last block.
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Same,
    Absent,
    Copy,
    Append,
    Prepend,
    Insert,
    Extend,
    Concat,
    Merge,
    Remove,
    Get,
    First,
    Last,
    Find,
    Length,
    Range,
    Enumerate,
    Slice,
    Take,
    Skip,
    Map,
    FlatMap,
    Filter,
    Then,
    Least,
    Most,
    Subtract,
    KindTest,
    Survey,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Middleware {
    name: String,
    pub sections: Vec<Section>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SectionOption {
    pub key: String,
    pub section: Section,
    pub long_with: Option<String>,
    #[serde(default)]
    pub needs_ttl: bool,
}

/// A name without case and underscores, so that each language's style compares equal.
pub fn fold(name: &str) -> Name {
    name.chars().filter(|it| *it != '_').map(|it| it.to_ascii_lowercase()).collect()
}

fn is_folded(name: &str, folded: &str) -> bool {
    name.bytes().filter(|it| *it != b'_').map(|it| it.to_ascii_lowercase()).eq(folded.bytes())
}

impl From<Vec<String>> for Names {
    fn from(names: Vec<String>) -> Self {
        Self(names.iter().map(|name| fold(name)).collect())
    }
}

impl Names {
    fn has(&self, key: &str) -> bool {
        self.0.iter().any(|it| it == key)
    }

    fn ends(&self, key: &str) -> bool {
        self.0.iter().any(|it| key.ends_with(it.as_str()))
    }

    fn is_in(&self, key: &str) -> bool {
        self.0.iter().any(|it| key.contains(it.as_str()))
    }
}

/// Every `key` here is a folded name.
impl Knowledge {
    pub fn spelling(&self, key: &str) -> Option<Spelling> {
        self.keys.iter().find(|(name, _)| is_folded(name, key)).map(|(_, spelling)| *spelling)
    }

    pub fn signs(&self) -> &[Name] {
        &self.signs.0
    }

    pub fn has_sign(&self, key: &str) -> bool {
        self.signs.is_in(key)
    }

    pub fn makes_block(&self, key: &str) -> bool {
        self.blocks.ends(key)
    }

    pub fn ttl_constant(&self, key: &str) -> Option<Ttl> {
        let mut constants = self.ttl_constants.iter();
        constants
            .find(|(name, _)| key.ends_with(fold(name).as_str()))
            .map(|(_, ttl)| Ttl::parse(ttl))
    }

    pub fn section(&self, key: &str) -> Option<Section> {
        let sections = [
            (&self.tools, Section::Tools),
            (&self.system, Section::System),
            (&self.messages, Section::Messages),
        ];
        sections.into_iter().find(|(names, _)| names.has(key)).map(|(_, section)| section)
    }

    pub fn is_carrier(&self, key: &str) -> bool {
        self.carriers.has(key) || self.is_translated(key) || key.starts_with("of")
    }

    pub fn is_translated(&self, key: &str) -> bool {
        self.translated.has(key)
    }

    pub fn is_long_list(&self, key: &str) -> bool {
        self.long_lists.ends(key) && !self.is_chosen(key)
    }

    pub fn is_chosen(&self, key: &str) -> bool {
        self.chosen.is_in(key)
    }

    pub fn is_tally(&self, key: &str) -> bool {
        self.tallies.is_in(key)
    }

    pub fn is_constructor(&self, key: &str) -> bool {
        self.constructors.ends(key)
    }

    pub fn is_namespace(&self, key: &str) -> bool {
        self.namespaces.has(key)
    }

    pub fn is_kind_field(&self, key: &str) -> bool {
        self.kind_fields.has(key) || key.starts_with("of")
    }

    pub fn action(&self, key: &str) -> Option<Action> {
        self.action_by_name.get(key).copied()
    }

    pub fn middleware(&self, key: &str) -> Option<&Middleware> {
        self.middleware.iter().find(|it| is_folded(&it.name, key))
    }

    pub fn is_option(&self, key: &str) -> bool {
        self.options.iter().any(|it| is_folded(&it.key, key))
    }
}
