//! `unstable-order`.

use std::cell::LazyCell;

use crate::base::Label;
use crate::lint::boundary::Basis;
use crate::lint::stake::{Scales, Weight};
use crate::lint::subject::{Subject, Use, Words, Zone, named};
use crate::model::{
    Disorder, DisorderCause, Evidence, Finding, Remedy, ScopeKind, Severity, Tier, Usage, Value,
};
use crate::plan::WORTH_SHARING;
use crate::provider::request::RESETTING_SETTINGS;
use crate::tier::{self, Purpose};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let scales = LazyCell::new(|| Scales::new(subject, Tier::Request));
    let is_material = |it: &Use| {
        is_new_each_time(it.value) && tier::purpose(it.value) != Some(Purpose::Bookkeeping)
    };
    let material = LazyCell::new(|| subject.uses().find(is_material));
    let in_text = subject.cached_uses().filter_map(|(found, zone)| {
        let disorder = found.value.disorder.as_ref()?;
        if found.value.usage == Usage::Condition || changes_anyway(subject, found) {
            return None;
        }
        let weight = scales.weigh_list(found, zone);
        // Nothing behind what one request works on is read from the cache, so a sort there gains nothing yet.
        let parts = &subject.prompt.parts;
        let is_behind = |it: Use| {
            it.index < found.index
                && !subject.prompt.exclusive(&parts[it.index], &parts[found.index])
        };
        // A listing keeps its order through a conversation, so it loses only the text after it.
        let is_listed = is_a_listing(disorder)
            && subject.signs.sends_requests()
            && (zone != Zone::Shared || subject.boundary.basis != Basis::Marked);
        let is_slight = is_listed && scales.weigh(found, zone).after < WORTH_SHARING;
        let severity = if is_slight || material.is_some_and(is_behind) {
            Severity::Note
        } else {
            severity(subject, weight, zone, disorder)
        };
        let finding = subject.misplaced(severity, found, words(found.value, disorder));
        Some(with_sort(finding, disorder).costing(weight.stake))
    });
    let settings = subject.prompt.settings.iter();
    let settings = settings.filter(|it| RESETTING_SETTINGS.contains(&it.key.as_str()));
    let in_schemas = settings.flat_map(|setting| {
        setting.values.iter().filter_map(|value| {
            let disorder = value.disorder.as_ref()?;
            let weight = scales.weigh_all();
            let severity = severity(subject, weight, Zone::Shared, disorder).min(Severity::Warning);
            let finding = subject.finding_at(severity, setting.span, value, words(value, disorder));
            Some(with_sort(finding, disorder).costing(weight.stake))
        })
    });
    in_text.chain(in_schemas).collect()
}

fn is_a_listing(disorder: &Disorder) -> bool {
    matches!(disorder.cause, DisorderCause::RemoteListing | DisorderCause::DirectoryListing)
}

fn is_new_each_time(value: &Value) -> bool {
    value.tier == Tier::Request
        && value.evidence > Evidence::WeakName
        && value.usage != Usage::Condition
        && value.clock.is_none()
}

/// Sorting gains nothing if the items are new with each request, as search results are.
fn changes_anyway(subject: &Subject, found: Use) -> bool {
    let prompt = subject.prompt;
    // The items follow the part that stands for their order: in a loop, or as one value.
    let depth = prompt.scopes_of(&prompt.parts[found.index]).count();
    let rest = &prompt.parts[found.index + 1..];
    let in_loop = rest.iter().take_while(|part| {
        let inner = prompt.scopes_of(part).count().saturating_sub(depth);
        prompt.scopes_of(part).take(inner).any(|scope| matches!(scope.kind, ScopeKind::Loop(_)))
    });
    let items = in_loop.chain(rest.first()).filter_map(|part| part.value());
    items.chain([found.value]).any(is_new_each_time)
}

fn severity(subject: &Subject, weight: Weight, zone: Zone, disorder: &Disorder) -> Severity {
    let severity = subject.severity_by(weight, zone, disorder.evidence);
    match disorder.cause {
        // A server, a folder or a sender mostly keeps its order, so this is for those who tune their cache.
        DisorderCause::RemoteListing if !subject.signs.wants_caching() => Severity::Note,
        DisorderCause::DirectoryListing | DisorderCause::JsonKeys
            if !subject.signs.may_want_caching() =>
        {
            Severity::Note
        }
        // Keys that came from outside may well keep their order, so they never prove a fault.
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
