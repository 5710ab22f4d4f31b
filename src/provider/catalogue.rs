//! The known models, as read from `rules/models.toml`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::name::{Name, pieces};
use super::{Framing, Match, Tokenizer};
use crate::model::Spelling;

pub(super) const USUAL_MINIMUM: u32 = 1024;
pub(super) const USUAL_READ: f64 = 0.1;

pub(super) static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/models.toml")).expect("a test reads this file")
});

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let rows =
        CATALOGUE.groups.iter().flat_map(|group| group.models.iter().map(move |row| (group, row)));
    rows.flat_map(|(group, row)| {
        row.ids.iter().map(move |id| Entry { id, name: Name::new(&pieces(id)), group, row })
    })
    .collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Catalogue {
    families: IndexMap<String, String>,
    pub hosts: Vec<Host>,
    groups: Vec<Group>,
    tokenizers: IndexMap<String, Tokenizer>,
    framings: IndexMap<String, Framing>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Host {
    pub words: Vec<String>,
    #[serde(default)]
    pub rules: IndexMap<String, String>,
    /// The rules for an id that hides its model.
    pub hidden: Option<String>,
    #[serde(default)]
    pub converts: Vec<Spelling>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Group {
    pub provider: String,
    tokenizer: Option<String>,
    framing: Option<String>,
    /// Rules that replace a host's usual ones for these models.
    #[serde(default)]
    pub hosted: IndexMap<String, String>,
    models: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    ids: Vec<String>,
    pub min_tokens: Option<u32>,
    /// Sources disagree on the minimum, or give none.
    #[serde(default)]
    pub disputed: bool,
    pub step_tokens: Option<u32>,
    pub input: f64,
    pub read: Option<f64>,
    pub long: Option<(u32, f64)>,
    pub fast: Option<f64>,
    pub effort: Option<String>,
    /// In place of its framing's.
    tool_prompt: Option<[u32; 2]>,
}

pub(super) struct Entry {
    pub id: &'static str,
    name: Name<'static>,
    pub group: &'static Group,
    pub row: &'static Row,
}

impl Entry {
    pub fn tokenizer(&self) -> Tokenizer {
        let name = self.group.tokenizer.as_ref();
        name.and_then(|name| CATALOGUE.tokenizers.get(name)).copied().unwrap_or_default()
    }

    pub fn framing(&self) -> Framing {
        let mut framing =
            self.group.framing.as_ref().map_or_else(usual_framing, |it| CATALOGUE.framings[it]);
        framing.tool_prompt = self.row.tool_prompt.unwrap_or(framing.tool_prompt);
        framing.unscaled(self.tokenizer().ratio())
    }
}

pub struct Release {
    pub id: &'static str,
    pub words: &'static [&'static str],
    pub version: &'static [u32],
}

/// The Claude models that have a version.
pub fn claude_releases() -> impl Iterator<Item = Release> {
    let entries =
        ENTRIES.iter().filter(|it| it.name.words[0] == "claude" && !it.name.version.is_empty());
    entries.map(|it| Release { id: it.id, words: &it.name.words, version: &it.name.version })
}

pub(super) fn usual_framing() -> Framing {
    CATALOGUE.framings["usual"]
}

/// The model that a lower-case id names, or its nearest relative. Gateways put their own words in
/// front, so the last segment with a family's word in it wins.
pub(super) fn find(id: &str) -> Option<(&'static Entry, Match)> {
    id.rsplit(['/', ':', '@']).find_map(|segment| {
        let pieces = pieces(segment);
        let (start, usual) = pieces.iter().enumerate().find_map(|(index, word)| {
            // One letter, as in `o3`, names a family only at the very start.
            let usual = CATALOGUE.families.get(*word).filter(|_| word.len() > 1 || index == 0)?;
            Some((index, ENTRIES.iter().find(|entry| entry.id == usual)?))
        })?;
        let name = Name::new(&pieces[start..]);
        Some(match ENTRIES.iter().find(|entry| entry.name == name) {
            Some(entry) => (entry, Match::Exact),
            None => (nearest(&name, usual), Match::Family),
        })
    })
}

/// The version decides which cache rules hold. Among the models with those rules, the name decides.
fn nearest(name: &Name, usual: &'static Entry) -> &'static Entry {
    let family = || ENTRIES.iter().filter(|entry| entry.name.words[0] == usual.name.words[0]);
    let version = if name.version.is_empty() { &usual.name.version } else { &name.version };
    let closeness = |entry: &'static Entry| {
        let theirs = &entry.name.version;
        ((theirs <= version).then_some(theirs), std::cmp::Reverse(theirs))
    };
    let peer = family().max_by_key(|entry| closeness(entry)).unwrap_or(usual);
    family()
        .filter(|entry| entry.group.provider == peer.group.provider)
        .rev()
        .max_by_key(|entry| {
            let plain = std::cmp::Reverse(entry.name.words.len());
            (entry.name.shared_words(name), closeness(entry), entry.id == usual.id, plain)
        })
        .unwrap_or(peer)
}
