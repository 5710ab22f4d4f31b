//! `unclassified-variable`.

use crate::lint::subject::{Subject, Use, Words, named};
use crate::model::{Finding, Origin, Severity, Tier, Usage};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    // Programs branch on all sorts of things, and a branch makes only a few entries.
    let is_code = subject.prompt.origin == Origin::Code;
    let is_open = |found: &Use| {
        let value = found.value;
        value.tier == Tier::Unknown
            && !value.secret
            && !(is_code && value.usage == Usage::Condition)
    };
    let finding = |found: Use| {
        let words = Words::new(
            format!(
                "{} is above the cache boundary, and its tier is not known",
                named(found.value)
            ),
            format!(
                "declare it in a comment, `prefixlint: tier {}=static` (or tenant, user, request), or under `variables` in prefixlint.yaml",
                found.value.root
            ),
        );
        subject.finding_at(Severity::Note, found.span, found.value, words)
    };
    subject.uses_above().filter(is_open).map(finding).collect()
}
