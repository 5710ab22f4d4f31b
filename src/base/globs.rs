//! Path patterns in the config.

use std::collections::BTreeSet;

use globset::{Glob, GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

/// Patterns that read as in `.gitignore`: one without a `/` matches at any depth, and a folder
/// stands for all that it holds.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub struct Globs {
    /// Two for each pattern: the path itself, and what lies under it.
    set: GlobSet,
    patterns: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a pattern or a list of patterns")]
#[schemars(inline)]
enum Written {
    One(String),
    Many(Vec<String>),
}

impl Globs {
    /// `path` is relative to the project's root.
    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// The patterns that match none of `paths`.
    pub fn unmatched<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
    ) -> impl Iterator<Item = &str> {
        let matched: BTreeSet<_> =
            paths.flat_map(|path| self.set.matches(path)).map(|glob| glob / 2).collect();
        let patterns = self.patterns.iter().enumerate();
        patterns.filter(move |(index, _)| !matched.contains(index)).map(|(_, it)| it.as_str())
    }
}

impl TryFrom<Written> for Globs {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let patterns = match written {
            Written::One(pattern) => vec![pattern],
            Written::Many(patterns) => patterns,
        };
        let mut globs = Vec::new();
        for pattern in &patterns {
            globs
                .extend(compile(pattern).map_err(|why| format!("bad pattern `{pattern}`: {why}"))?);
        }
        GlobSet::new(globs).map(|set| Self { set, patterns }).map_err(|error| error.to_string())
    }
}

fn compile(pattern: &str) -> Result<[Glob; 2], String> {
    if pattern.starts_with('!') {
        return Err("a pattern cannot be negated".to_owned());
    }
    let pattern = pattern.trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "**/" };
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    let glob = |inside: &str| {
        let built =
            GlobBuilder::new(&[depth, pattern, inside].concat()).literal_separator(true).build();
        built.map_err(|error| error.kind().to_string())
    };
    Ok([glob("")?, glob("/**")?])
}
