//! `secret-in-prefix`.

use crate::lint::subject::{Subject, Use, Words, Zone, named};
use crate::model::{Finding, Usage};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let finding = |found: Use| {
        let words = Words::new(
            format!(
                "{} is above the cache boundary, so the provider stores a secret that the model can repeat to anyone",
                named(found.value)
            ),
            "keep it out of the prompt, and let the tool that needs it add it",
        );
        let severity = subject.severity(Zone::Shared, found.value.evidence);
        // Moving it would not make it safe.
        Finding { remedy: None, ..subject.misplaced(severity, found, words) }
    };
    let is_printed = |found: &Use| found.value.secret && found.value.usage != Usage::Condition;
    subject.uses_above().filter(is_printed).map(finding).collect()
}
