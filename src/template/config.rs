//! The `templates` and `requests` sections of the config.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Syntax;
use crate::base::{FileId, Globs};
use crate::model::Role;

/// What the config and the command line say about prompt files.
pub struct Settings<'a> {
    pub templates: &'a [TemplateSettings],
    pub requests: &'a [Request],
    /// Files that a person named, which are taken for prompts whatever they are called.
    pub named: BTreeSet<FileId>,
}

/// How to read the files that match a glob. Where several entries match, the later one holds.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TemplateSettings {
    /// A glob of files.
    pub path: Globs,
    /// Whether they are prompts. Listing them says that they are, unless this is `false`.
    pub prompt: Option<bool>,
    /// Their placeholder syntax, in place of a guess.
    pub syntax: Option<Syntax>,
    /// The role of their text, in place of what their names imply.
    pub role: Option<Role>,
}

/// Text files that the application sends together.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Their paths, in the order in which they are sent.
    pub files: Vec<String>,
    pub model: Option<String>,
}

/// What the config says about one file.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Overrides {
    pub is_prompt: Option<bool>,
    pub syntax: Option<Syntax>,
    pub role: Option<Role>,
}

impl Overrides {
    pub fn of(path: &str, settings: &[TemplateSettings]) -> Self {
        let matching = settings.iter().filter(|entry| entry.path.matches(path));
        matching.fold(Self::default(), |earlier, entry| Self {
            is_prompt: Some(entry.prompt.unwrap_or(true)),
            syntax: entry.syntax.or(earlier.syntax),
            role: entry.role.or(earlier.role),
        })
    }
}

impl Request {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|path| path.trim_start_matches("./"))
    }
}
