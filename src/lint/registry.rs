//! The list of rules, each with its text from `rules/lints/`.

use super::rules;
use super::subject::{Project, Subject};
use crate::model::cache::Cache;
use crate::model::{Finding, Severity};

pub struct Rule {
    pub name: &'static str,
    /// What it usually reports. Stronger evidence can raise a finding, and a weak guess lowers it.
    pub severity: Severity,
    /// Markdown: a sentence, then what, why, examples, fix safety and sources.
    pub text: &'static str,
    check: Check,
}

/// What a rule looks at.
pub(super) enum Check {
    Prompt(fn(&Subject) -> Vec<Finding>),
    Cache(fn(&Cache) -> Option<Finding>),
    Project(fn(&Project) -> Vec<Finding>),
    /// For a fault that a prompt or the code around it may show.
    Several(&'static [Check]),
    /// The comments, which are judged once the other findings are known.
    Comments,
}

/// What a rule's findings do, as far as that orders and merges them in a report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    /// Data reaches the wrong caller, or the provider rejects the request.
    Fault,
    /// A value stands too high. One edit moves all such values of a prompt.
    Misplaced,
    Other,
}

impl Rule {
    pub(super) fn checks(&self) -> &[Check] {
        match &self.check {
            Check::Several(checks) => checks,
            check => std::slice::from_ref(check),
        }
    }

    pub fn harm(&self) -> Harm {
        match self.name {
            _ if self.severity == Severity::Error => Harm::Fault,
            "secret-in-prefix"
            | "incomplete-cache-key"
            | "unscoped-semantic-cache"
            | "cache-before-authorization" => Harm::Fault,
            "timestamp-in-prefix" | "volatile-in-prefix" | "principal-in-prefix" => Harm::Misplaced,
            _ => Harm::Other,
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }
}

macro_rules! rule {
    ($name:literal, $severity:ident) => {
        rule!(@ $name, $severity, Check::Comments)
    };
    ($name:literal, $severity:ident, cache $module:ident) => {
        rule!(@ $name, $severity, Check::Cache(rules::$module::check))
    };
    ($name:literal, $severity:ident, project $module:ident) => {
        rule!(@ $name, $severity, Check::Project(rules::$module::check))
    };
    ($name:literal, $severity:ident, $module:ident and $other:ident) => {
        rule!(@ $name, $severity, Check::Several(&[
            Check::Prompt(rules::$module::check),
            Check::$other(rules::$module::check_elsewhere),
        ]))
    };
    ($name:literal, $severity:ident, $module:ident) => {
        rule!(@ $name, $severity, Check::Prompt(rules::$module::check))
    };
    (@ $name:literal, $severity:ident, $check:expr) => {
        Rule {
            name: $name,
            severity: Severity::$severity,
            text: include_str!(concat!("../../rules/lints/", $name, ".md")),
            check: $check,
        }
    };
}

pub const RULES: &[Rule] = &[
    rule!("timestamp-in-prefix", Warning, timestamp_in_prefix),
    rule!("volatile-in-prefix", Warning, volatile_in_prefix),
    rule!("principal-in-prefix", Warning, principal_in_prefix),
    rule!("unstable-order", Warning, unstable_order),
    rule!("secret-in-prefix", Warning, secret_in_prefix),
    rule!("stranded-static-text", Warning, stranded_static_text),
    rule!("ttl-exceeds-budget", Warning, ttl_exceeds_budget),
    rule!("too-many-breakpoints", Error, too_many_breakpoints),
    rule!("ttl-order", Error, ttl_order),
    rule!("invalid-breakpoint", Error, invalid_breakpoint),
    rule!("prefix-too-short", Warning, prefix_too_short),
    rule!("missing-breakpoint", Warning, missing_breakpoint and Project),
    rule!("volatile-cache-key", Warning, volatile_cache_key and Cache),
    rule!("rewritten-history", Warning, project rewritten_history),
    rule!("changing-tools", Warning, changing_tools),
    rule!("stale-model-gate", Warning, project stale_model_gate),
    rule!("miscounted-usage", Warning, project miscounted_usage),
    rule!("unclassified-variable", Note, unclassified_variable),
    rule!("incomplete-cache-key", Warning, cache incomplete_cache_key),
    rule!("stale-cache-entry", Warning, cache stale_cache_entry),
    rule!("unscoped-semantic-cache", Warning, cache unscoped_semantic_cache),
    rule!("cached-failure", Warning, cache cached_failure),
    rule!("cache-before-authorization", Warning, cache cache_before_authorization),
    rule!("cache-stampede", Note, cache cache_stampede),
    rule!("unused-ignore", Note),
    rule!("invalid-directive", Warning),
];
