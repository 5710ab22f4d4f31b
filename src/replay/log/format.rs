//! The known log formats, as read from `rules/logs.toml`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::Json;

pub(super) static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../rules/logs.toml")).expect("a test reads this file")
});

/// Dotted paths into a record, of which the first that has a value counts.
pub(super) type Paths = Vec<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Known {
    pub formats: Vec<Format>,
    labels: Labels,
}

/// The words that label an identifier in a prompt.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Labels {
    pub nouns: Vec<String>,
    pub verbs: Vec<String>,
    pub links: Vec<String>,
    pub fillers: Vec<String>,
}

/// How many characters a logger says that it cut out of a text.
pub fn cut_characters(text: &str) -> u32 {
    static NOTICE: LazyLock<Finder> = LazyLock::new(|| Finder::new("litellm_truncated skipped "));
    let count = |at: usize| text[at + NOTICE.needle().len()..].split(' ').next()?.parse().ok();
    NOTICE.find_iter(text.as_bytes()).filter_map(count).fold(0, u32::saturating_add)
}

pub fn labels() -> &'static Labels {
    &KNOWN.labels
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Format {
    pub name: String,
    when: Paths,
    /// One of these must be present as well.
    holds: Paths,
    /// The provider's body, or only its messages.
    pub request: Paths,
    /// The rest of the body, where the messages stand apart.
    pub parameters: Paths,
    pub system: Paths,
    pub tools: Paths,
    pub model: Paths,
    /// Who served the model.
    pub host: Paths,
    /// Who serves every model of this format.
    pub served_by: Option<String>,
    pub url: Paths,
    pub time: Paths,
    /// When the response began.
    pub answered: Paths,
    pub ended: Paths,
    pub tenant: Paths,
    pub user: Paths,
    /// What joins a batch's requests to its results.
    pub id: Paths,
    pub usage: Paths,
    /// The provider's response, which holds usage.
    pub response: Paths,
    /// The HTTP status.
    status: Paths,
    /// Values that mark a record as no billed call to a model.
    skip: IndexMap<String, Vec<String>>,
    /// Values of which a call to a model has one.
    only: IndexMap<String, Vec<String>>,
    /// Fields that only a failed call has.
    error: Paths,
    /// It holds other traffic too, so a record without a prompt is no fault.
    pub mixed: bool,
    /// Cache markers do not survive in it, except in a whole body.
    pub loses_markers: bool,
}

impl Format {
    pub fn of(record: &Json) -> Option<&'static Self> {
        let has = |paths: &Paths| record.find(paths).is_some();
        KNOWN.formats.iter().find(|it| has(&it.when) && (it.holds.is_empty() || has(&it.holds)))
    }

    pub fn skips(&self, record: &Json) -> bool {
        let is_listed = |(path, values): (&String, &Vec<String>)| {
            let value = record.at(path).and_then(Json::scalar);
            value.is_some_and(|value| values.iter().any(|listed| *listed == value))
        };
        let status = record.find(&self.status).and_then(Json::as_f64);
        status.is_some_and(|status| status >= 400.0)
            || record.find(&self.error).is_some_and(|it| *it != Json::Bool(false))
            || self.skip.iter().any(is_listed)
            || !(self.only.is_empty() || self.only.iter().any(is_listed))
    }
}
