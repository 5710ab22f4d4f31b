//! `prefixlint.yaml`. Each feature defines its own section beside its code.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The model of prompts that name none.
    pub model: Option<String>,
    /// Models that prefixlint does not know, or whose figures differ for you.
    pub models: crate::provider::Models,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
    /// A severity, or `off`, for each rule.
    pub rules: IndexMap<String, String>,
}
