//! `ttl-order`.

use std::time::Duration;

use crate::base::Label;
use crate::lint::subject::{Subject, Words};
use crate::model::{CountedMarker, Finding, Severity};
use crate::provider::{Fact, Match, TtlOrder, format_ttl};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let order = match &subject.model.provider.markers {
        Some(markers) => markers.ttl_order,
        None if subject.model.matched == Match::Unknown => TtlOrder::Rejected,
        None => return Vec::new(),
    };
    let mut earlier: Vec<(&CountedMarker, Duration)> = Vec::new();
    for marker in subject.counted().iter() {
        let Some(ttl) = subject.ttl(&marker.breakpoint) else { continue };
        let shorter: Vec<_> =
            earlier.iter().filter(|(other, its)| *its < ttl && !other.excludes(marker)).collect();
        if let Some(&&(_, short)) = shorter.first() {
            let mut finding = finding(subject, order, marker, ttl, short);
            let label = |&&(other, its): &&(&CountedMarker, Duration)| {
                Label::new(other.span, format!("{}, earlier in the request", format_ttl(its)))
            };
            finding.related = shorter.iter().map(label).collect();
            return vec![finding];
        }
        if earlier.last().is_none_or(|(last, its)| (&last.arms, *its) != (&marker.arms, ttl)) {
            earlier.push((marker, ttl));
        }
    }
    Vec::new()
}

fn finding(
    subject: &Subject,
    order: TtlOrder,
    marker: &CountedMarker,
    long: Duration,
    short: Duration,
) -> Finding {
    let (long, short) = (format_ttl(long), format_ttl(short));
    let (severity, result) = match order {
        TtlOrder::Rejected if subject.model.matched == Match::Unknown => {
            (Severity::Warning, "which providers reject or bill at the longer TTL".to_owned())
        }
        TtlOrder::Rejected => (
            subject.rejection(Fact::TtlOrder),
            format!("which {} rejects", subject.model.provider.name),
        ),
        TtlOrder::BilledAtLongest => {
            (Severity::Warning, format!("so everything before it is billed at the {long} rate"))
        }
    };
    let words = Words::new(
        format!("a {long} breakpoint follows a {short} one, {result}"),
        "let TTLs only fall from the tools through the system prompt to the messages",
    );
    let label = Label::new(marker.span, format!("a TTL of {long}"));
    Finding { remedy: subject.relayout(), ..subject.finding(severity, label, words) }
}
