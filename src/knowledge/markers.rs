//! The names in `rules/markers.toml`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::base::names::{Phrases, fold, same};
use crate::model::{Spelling, Ttl};

pub static MARKERS: LazyLock<MarkerNames> =
    LazyLock::new(|| super::parse(include_str!("../../rules/markers.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MarkerNames {
    pub keys: IndexMap<String, Spelling>,
    pub signs: Phrases,
    pub blocks: Phrases,
    pub boundaries: Phrases,
    pub injection_points: String,
    pub binders: Phrases,
    pub thinking: Vec<String>,
    pub block_types: Phrases,
    pub option_holders: Vec<String>,
    pub ttl_keys: Vec<String>,
    ttl_constants: IndexMap<String, String>,
    tools: Phrases,
    system: Phrases,
    messages: Phrases,
    carriers: Phrases,
    pub translated: Phrases,
    long_lists: Phrases,
    pub chosen: Phrases,
    pub tallies: Phrases,
    pub constructors: Phrases,
    kind_fields: Phrases,
    middleware: Vec<Middleware>,
    pub options: Vec<SectionOption>,
}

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
    pub on_with: Option<String>,
    pub off_with: Option<String>,
    pub followed_by: Option<String>,
    #[serde(default)]
    pub needs_ttl: bool,
}

impl MarkerNames {
    pub fn spelling(&self, key: &str) -> Option<Spelling> {
        self.keys.iter().find(|(name, _)| same(name, key)).map(|(_, spelling)| *spelling)
    }

    pub fn ttl_constant(&self, name: &str) -> Option<Ttl> {
        let (name, mut constants) = (fold(name), self.ttl_constants.iter());
        constants
            .find(|(end, _)| name.ends_with(fold(end).as_str()))
            .map(|(_, ttl)| Ttl::parse(ttl))
    }

    pub fn section(&self, key: &str) -> Option<Section> {
        let sections = [
            (&self.tools, Section::Tools),
            (&self.system, Section::System),
            (&self.messages, Section::Messages),
        ];
        sections.into_iter().find(|(names, _)| names.is(key)).map(|(_, section)| section)
    }

    pub fn is_carrier(&self, key: &str) -> bool {
        self.carriers.is(key) || self.translated.is(key) || is_union_member(key)
    }

    pub fn is_long_list(&self, name: &str) -> bool {
        self.long_lists.ends(name) && !self.chosen.within(name)
    }

    pub fn is_kind_field(&self, key: &str) -> bool {
        self.kind_fields.is(key) || is_union_member(key)
    }

    pub fn middleware(&self, name: &str) -> Option<&Middleware> {
        self.middleware.iter().find(|it| it.name == name)
    }

    /// Every name that puts a marker on a request.
    pub(super) fn clues(&self) -> Phrases {
        let middleware = self.middleware.iter().map(|it| &it.name);
        let options = self.options.iter().map(|it| &it.key);
        let mut clues = Phrases::default();
        clues.extend(
            &self.keys.keys().chain(middleware).chain(options).cloned().collect::<Vec<_>>(),
        );
        clues
    }
}

/// Go's SDKs spell a union as a struct with a field for each kind, such as `OfText`.
fn is_union_member(key: &str) -> bool {
    key.strip_prefix("Of").is_some_and(|kind| kind.starts_with(char::is_uppercase))
}
