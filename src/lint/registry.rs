//! The list of rules, each with its text from `rules/lints/`.

use super::rules;
use super::subject::Subject;
use crate::finding::{Finding, Severity};

pub struct Rule {
    pub name: &'static str,
    /// What it usually reports. Stronger evidence can raise a finding, and a weak guess lowers it.
    pub severity: Severity,
    /// Markdown: a sentence, then what, why, examples, fix safety and sources.
    pub text: &'static str,
    /// Absent for a rule that is not about one prompt.
    pub(super) check: Option<fn(&Subject) -> Vec<Finding>>,
}

impl Rule {
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }
}

macro_rules! rule {
    ($name:literal, $severity:ident) => {
        rule!(@ $name, $severity, None)
    };
    ($name:literal, $severity:ident, $module:ident) => {
        rule!(@ $name, $severity, Some(rules::$module::check))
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
    rule!("missing-breakpoint", Warning, missing_breakpoint),
    rule!("volatile-cache-key", Warning, volatile_cache_key),
    rule!("unclassified-variable", Note, unclassified_variable),
    rule!("unused-ignore", Note),
    rule!("invalid-directive", Warning),
];
