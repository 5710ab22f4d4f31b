//! Lists of path patterns in the config.

use std::borrow::Cow;

use globset::{Glob, GlobBuilder, GlobSet};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

/// Patterns that read as in `.gitignore`: one without a `/` matches at any depth, and a folder
/// stands for all that it holds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(GlobSet);

impl Globs {
    /// `path` is relative to the project's root.
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let mut globs = Vec::new();
        for pattern in &patterns {
            globs
                .extend(compile(pattern).map_err(|why| format!("bad pattern `{pattern}`: {why}"))?);
        }
        GlobSet::new(globs).map(Self).map_err(|error| error.to_string())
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

impl JsonSchema for Globs {
    fn schema_name() -> Cow<'static, str> {
        "Globs".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<String>::json_schema(generator)
    }
}
