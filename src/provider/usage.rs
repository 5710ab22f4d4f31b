//! How each API spells its usage, as read from `rules/usage.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::names::same;

pub static SPELLINGS: LazyLock<Vec<UsageSpelling>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        usages: Vec<UsageSpelling>,
    }
    let file = toml::from_str::<File>(include_str!("../../rules/usage.toml"));
    file.expect("a test reads this file").usages
});

/// Each list holds dotted paths.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UsageSpelling {
    pub input: Vec<String>,
    pub includes_cached: bool,
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub short_write: Vec<String>,
    pub long_write: Vec<String>,
    pub omits_zero: bool,
}

/// Whether an API's count of input holds its cached tokens. `input_tokens` is used both ways, so
/// the field of cached tokens decides, with the object that holds it.
pub fn includes_cached(input: &str, holder: &str, cached: &str) -> Option<bool> {
    // Only OpenAI's convention has `prompt_tokens`, so code that flattens its details keeps it.
    let is_read = |path: &String| match path.rsplit_once('.') {
        Some((details, last)) => {
            same(last, cached) && (same(details, holder) || same(input, "prompt_tokens"))
        }
        None => same(path, cached),
    };
    let mut spellings = SPELLINGS.iter().filter(|it| it.input.iter().any(|it| same(it, input)));
    spellings.find(|it| it.read.iter().any(is_read)).map(|it| it.includes_cached)
}
