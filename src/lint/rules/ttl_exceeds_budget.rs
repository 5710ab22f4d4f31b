//! `ttl-exceeds-budget`.

use std::time::Duration;

use crate::base::Label;
use crate::lint::subject::{Marker, Subject, Use, Words, named};
use crate::model::{Evidence, Finding, Severity, Tier};
use crate::provider::format_ttl;

/// No provider's default is this long.
const LONG_TTL: Duration = Duration::from_secs(3600);

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    // Of the breakpoints that cover a part, only the longest-lived can break a budget first.
    let mut longest: Vec<(Marker, Duration)> = Vec::new();
    for marker in subject.markers() {
        let Some(ttl) = subject.ttl(marker.breakpoint) else { continue };
        let outlived = |&mut (earlier, its): &mut (Marker, Duration)| {
            its < ttl && earlier.part.scope == marker.part.scope
        };
        while longest.pop_if(outlived).is_some() {}
        longest.push((marker, ttl));
    }
    let of_values = subject.uses().filter_map(|found| {
        let part = &subject.prompt.parts[found.index];
        let later = &longest[longest.partition_point(|(it, _)| it.index < found.index)..];
        let mut covering = later.iter().filter(|(it, _)| !subject.prompt.exclusive(part, it.part));
        let &(marker, ttl) = covering.next()?;
        of_value(subject, found, marker, ttl)
    });
    of_values
        .chain(longest.first().and_then(|&(it, ttl)| of_static_text(subject, it, ttl)))
        .collect()
}

fn tier_budget(subject: &Subject, tier: Tier) -> Option<Duration> {
    subject.settings.budgets.get(&tier).map(|budget| budget.max_age.0)
}

fn of_value(subject: &Subject, found: Use, marker: Marker, ttl: Duration) -> Option<Finding> {
    let value = found.value;
    let (name, written) = (named(value), format_ttl(ttl));
    let budget = value.max_age.or_else(|| tier_budget(subject, value.tier));
    let words = match budget {
        Some(budget) if budget < ttl => Words::new(
            format!(
                "a {written} breakpoint covers {name}, whose budget is {}, so an unread entry outlives that policy",
                format_ttl(budget)
            ),
            advice(subject, budget),
        ),
        None if value.tier == Tier::User && ttl >= LONG_TTL => Words::new(
            format!(
                "a {written} breakpoint covers {name}, so each user's entry costs the dearer write and keeps their data while idle"
            ),
            "give user values the shortest TTL, behind the shared breakpoints",
        ),
        _ => return None,
    };
    let severity = match (value.evidence, budget) {
        (Evidence::WeakName, _) => Severity::Note,
        (Evidence::Declared, Some(_)) => Severity::Error,
        _ => Severity::Warning,
    };
    let mut finding = subject.finding_at(severity, found.span, value, words);
    finding
        .related
        .push(Label::new(marker.part.span, format!("kept for {written} after each use")));
    Some(Finding { remedy: subject.relayout(), ..finding })
}

fn of_static_text(subject: &Subject, marker: Marker, ttl: Duration) -> Option<Finding> {
    let budget = tier_budget(subject, Tier::Static).filter(|&budget| budget < ttl)?;
    let (ttl, written) = (format_ttl(ttl), format_ttl(budget));
    let words = Words::new(
        format!("a {ttl} breakpoint covers static text, whose budget is {written}"),
        advice(subject, budget),
    );
    let label = Label::new(marker.part.span, format!("kept for {ttl} after each use"));
    Some(subject.finding(Severity::Error, label, words))
}

fn advice(subject: &Subject, budget: Duration) -> String {
    match subject.model.provider.ttls.iter().rfind(|lifetime| lifetime.ttl <= budget) {
        Some(lifetime) => format!("use a TTL of {}", format_ttl(lifetime.ttl)),
        None => "no TTL is that short, so move it below the last breakpoint".to_owned(),
    }
}
