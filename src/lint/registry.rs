//! The list of rules, each with its text from `rules/lints/`.

use crate::finding::Severity;

pub struct Rule {
    pub name: &'static str,
    /// What it usually reports. Stronger evidence can raise a finding, and a weak guess lowers it.
    pub severity: Severity,
    /// Markdown: a sentence, then what, why, examples, fix safety and sources.
    pub text: &'static str,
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
        Rule {
            name: $name,
            severity: Severity::$severity,
            text: include_str!(concat!("../../rules/lints/", $name, ".md")),
        }
    };
}

pub const RULES: &[Rule] = &[
    rule!("timestamp-in-prefix", Warning),
    rule!("volatile-in-prefix", Warning),
    rule!("principal-in-prefix", Warning),
    rule!("unstable-order", Warning),
    rule!("secret-in-prefix", Warning),
    rule!("stranded-static-text", Warning),
    rule!("ttl-exceeds-budget", Warning),
    rule!("too-many-breakpoints", Error),
    rule!("ttl-order", Error),
    rule!("invalid-breakpoint", Error),
    rule!("prefix-too-short", Warning),
    rule!("missing-breakpoint", Warning),
    rule!("volatile-cache-key", Warning),
    rule!("unclassified-variable", Note),
    rule!("unused-ignore", Note),
    rule!("invalid-directive", Warning),
];
