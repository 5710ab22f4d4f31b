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
    /// The calls that a prompt gets. With it, `plan` picks the cheapest breakpoints.
    pub traffic: Option<crate::plan::Traffic>,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
    /// The tier of each variable, by its dotted name. `*` stands for any text.
    pub variables: IndexMap<String, crate::tier::config::Variable>,
    /// Budgets that hold for every value of a tier.
    pub tiers: IndexMap<crate::prompt::Tier, crate::tier::config::Budget>,
    /// Where the application puts breakpoints that the prompt files do not show.
    pub breakpoints: Vec<crate::tier::config::DeclaredBreakpoint>,
    /// A severity, or `off`, for each rule.
    pub rules: IndexMap<String, String>,
}
