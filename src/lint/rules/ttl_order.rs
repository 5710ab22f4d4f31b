//! `ttl-order`.

use std::time::Duration;

use crate::base::Label;
use crate::lint::subject::{Marker, Subject, Words};
use crate::model::{Finding, Severity};
use crate::provider::{Fact, Match, TtlOrder, format_ttl};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let order = match &subject.model.provider.markers {
        Some(markers) => markers.ttl_order,
        None if subject.model.matched == Match::Unknown => TtlOrder::Rejected,
        None => return Vec::new(),
    };
    let mut earlier: Vec<(Marker, Duration)> = Vec::new();
    for marker in subject.markers() {
        let Some(ttl) = subject.ttl(marker.breakpoint) else { continue };
        let shorter: Vec<_> = earlier
            .iter()
            .filter(|(other, its)| *its < ttl && !subject.prompt.exclusive(other.part, marker.part))
            .collect();
        if let Some(&&(_, short)) = shorter.first() {
            let mut finding = finding(subject, order, marker, ttl, short);
            let label = |&&(other, its): &&(Marker, Duration)| {
                Label::new(other.part.span, format!("{}, earlier in the request", format_ttl(its)))
            };
            finding.related = shorter.iter().map(label).collect();
            return vec![finding];
        }
        if earlier
            .last()
            .is_none_or(|(last, its)| (last.part.scope, *its) != (marker.part.scope, ttl))
        {
            earlier.push((marker, ttl));
        }
    }
    Vec::new()
}

fn finding(
    subject: &Subject,
    order: TtlOrder,
    marker: Marker,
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
    let label = Label::new(marker.part.span, format!("a TTL of {long}"));
    Finding { remedy: subject.relayout(), ..subject.finding(severity, label, words) }
}
