//! `prefixlint.yaml`. Each feature defines its own section beside its code.

pub(crate) mod file;

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

pub use file::{ConfigFile, root_above};

use crate::base::{Globs, spelling};
use crate::lint::RULES;
use crate::model::Severity;
use crate::provider::ModelChoice;
use crate::{audit, plan};

/// The config of prefixlint.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The model of prompts that name none.
    pub model: Option<String>,
    /// Models that prefixlint does not know, or whose figures differ for you.
    #[serde(deserialize_with = "or_empty")]
    pub models: crate::provider::Models,
    /// The calls that a prompt gets. With it, `plan` picks the cheapest breakpoints.
    pub traffic: Option<crate::plan::Traffic>,
    /// Where request logs keep their times, tenants and users.
    pub replay: crate::replay::ReplayConfig,
    /// Files and folders to leave out.
    #[serde(deserialize_with = "or_empty")]
    pub exclude: Globs,
    /// A file of accepted findings, relative to this one.
    pub baseline: Option<PathBuf>,
    /// Which files are prompts, and their syntax and role, where the guess is wrong.
    #[serde(deserialize_with = "or_empty")]
    pub templates: Vec<crate::template::config::TemplateSettings>,
    /// Files that are sent together as one request.
    #[serde(deserialize_with = "or_empty")]
    pub requests: Vec<crate::template::config::Request>,
    /// The tier of each variable, by its dotted name. `*` stands for any text.
    #[serde(deserialize_with = "or_empty")]
    pub variables: IndexMap<String, crate::tier::config::Variable>,
    /// Budgets that hold for every value of a tier.
    #[serde(deserialize_with = "or_empty")]
    pub tiers: crate::tier::config::Budgets,
    /// Where the application puts breakpoints that the prompt files do not show.
    #[serde(deserialize_with = "or_empty")]
    pub breakpoints: Vec<crate::tier::config::DeclaredBreakpoint>,
    /// Your own functions, by what they do, such as `clock` or `sort`.
    #[serde(deserialize_with = "or_empty")]
    pub calls: crate::knowledge::Calls,
    /// Your own names for system prompts and tool lists.
    #[serde(deserialize_with = "or_empty")]
    pub sinks: crate::knowledge::SinkSettings,
    /// Your own caches, memoisers, model calls and permission checks.
    pub caches: crate::knowledge::CacheSettings,
    /// A severity, or `off`, for each rule.
    #[serde(deserialize_with = "known_rules")]
    #[schemars(schema_with = "rules_schema")]
    pub rules: IndexMap<String, RuleLevel>,
    /// How `probe` starts and asks the application.
    pub probe: crate::probe::config::Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RuleLevel {
    Off,
    Note,
    Warning,
    Error,
}

impl Config {
    /// `flag` is the model named on the command line.
    pub fn model_choice<'a>(&'a self, flag: Option<&'a str>) -> ModelChoice<'a> {
        ModelChoice { forced: flag, default: self.model.as_deref(), models: &self.models }
    }

    pub fn planning<'a>(&'a self, flag: Option<&'a str>) -> plan::Settings<'a> {
        let (traffic, budgets) = (self.traffic.as_ref(), &self.tiers);
        plan::Settings { model: self.model_choice(flag), traffic, budgets }
    }

    pub fn auditing<'a>(&'a self, flag: Option<&'a str>) -> audit::Settings<'a> {
        let Self { calls, sinks, caches, .. } = self;
        audit::Settings {
            planning: self.planning(flag),
            additions: crate::knowledge::Additions { calls, sinks, caches },
        }
    }

    /// What becomes of a finding that its rule gave the severity `found`. None if the rule is off.
    ///
    /// A note of a rule that usually warns rests on a weak guess, so it is never raised.
    pub fn severity(&self, rule: &str, found: Severity) -> Option<Severity> {
        let usually_warns = || RULES.iter().any(|ours| ours.name == rule && ours.severity > found);
        match self.rules.get(rule) {
            None => Some(found),
            Some(RuleLevel::Off) => None,
            Some(_) if found == Severity::Note && usually_warns() => Some(found),
            Some(RuleLevel::Note) => Some(Severity::Note),
            Some(RuleLevel::Warning) => Some(Severity::Warning),
            Some(RuleLevel::Error) => Some(Severity::Error),
        }
    }
}

/// A key of `rules`. It is checked as it is read, so that an error has its position.
#[derive(PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
struct RuleName(String);

impl TryFrom<String> for RuleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let names = || RULES.iter().map(|rule| rule.name);
        if names().any(|ours| ours == name) {
            return Ok(Self(name));
        }
        Err(spelling::unknown("rule", &name, names()))
    }
}

/// YAML reads a section whose entries are all commented out as null.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    yaml: D,
) -> Result<T, D::Error> {
    Option::deserialize(yaml).map(Option::unwrap_or_default)
}

fn known_rules<'de, D: Deserializer<'de>>(
    yaml: D,
) -> Result<IndexMap<String, RuleLevel>, D::Error> {
    let rules = or_empty::<_, IndexMap<RuleName, RuleLevel>>(yaml)?;
    Ok(rules.into_iter().map(|(name, level)| (name.0, level)).collect())
}

fn rules_schema(generator: &mut SchemaGenerator) -> Schema {
    let level = generator.subschema_for::<RuleLevel>();
    let rules: IndexMap<_, _> = RULES.iter().map(|rule| (rule.name, &level)).collect();
    json_schema!({"type": "object", "properties": rules, "additionalProperties": false})
}
