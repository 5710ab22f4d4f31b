//! `unstable-order`.

use crate::base::Label;
use crate::lint::subject::{Subject, Words, Zone, named};
use crate::model::{Disorder, DisorderCause, Finding, Remedy, Severity, Usage, Value};
use crate::provider::request::RESETTING_SETTINGS;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let in_text = subject.cached_uses().filter_map(|(found, zone)| {
        let disorder = found.value.disorder.as_ref()?;
        let severity = severity(subject, zone, disorder);
        let finding = subject.misplaced(severity, found, words(found.value, disorder));
        (found.value.usage != Usage::Condition).then(|| with_sort(finding, disorder))
    });
    let settings = subject.prompt.settings.iter();
    let settings = settings.filter(|it| RESETTING_SETTINGS.contains(&it.key.as_str()));
    let in_schemas = settings.flat_map(|setting| {
        setting.values.iter().filter_map(|value| {
            let disorder = value.disorder.as_ref()?;
            let severity = severity(subject, Zone::Shared, disorder).min(Severity::Warning);
            let finding = subject.finding_at(severity, setting.span, value, words(value, disorder));
            Some(with_sort(finding, disorder))
        })
    });
    in_text.chain(in_schemas).collect()
}

/// Keys that came from outside may well keep their order, so they never prove a fault.
fn severity(subject: &Subject, zone: Zone, disorder: &Disorder) -> Severity {
    let severity = subject.severity(zone, disorder.evidence);
    match disorder.cause {
        DisorderCause::JsonKeys | DisorderCause::RemoteListing | DisorderCause::Query => {
            severity.min(Severity::Warning)
        }
        _ => severity,
    }
}

fn source(cause: DisorderCause) -> &'static str {
    match cause {
        DisorderCause::Set => "a set",
        DisorderCause::HashMap => "a hash map",
        DisorderCause::DirectoryListing => "a directory listing",
        DisorderCause::Shuffle => "a shuffle",
        DisorderCause::RemoteListing => "a remote listing",
        DisorderCause::Completion => "tasks as they finish",
        DisorderCause::Query => "a query with no order",
        DisorderCause::JsonKeys => "the unsorted keys of a mapping from outside",
    }
}

fn words(value: &Value, disorder: &Disorder) -> Words {
    let message = format!(
        "{} takes its order from {}, so the same content can give different bytes and miss the cache",
        named(value),
        source(disorder.cause)
    );
    let advice = match disorder.cause {
        DisorderCause::JsonKeys => "serialise it with sorted keys",
        DisorderCause::HashMap => "sort the keys, or use a map that keeps an order",
        DisorderCause::Shuffle => "use one fixed order, or move the items below the boundary",
        DisorderCause::Completion => "collect the results in the order of the inputs, or sort them",
        DisorderCause::Query => "order the query by a unique column",
        _ => "sort the items before they are written",
    };
    Words::new(message, advice)
}

fn with_sort(mut finding: Finding, disorder: &Disorder) -> Finding {
    finding.primary.text = "its order can change".to_owned();
    let origin = [
        Label::new(disorder.born, format!("the order comes from {}", source(disorder.cause))),
        Label::new(disorder.read, "the order is read here"),
    ];
    finding.related.splice(0..0, origin);
    Finding { remedy: Some(Remedy::Sort(disorder.clone())), ..finding }
}
