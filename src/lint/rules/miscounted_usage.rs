//! `miscounted-usage`.

use crate::base::Label;
use crate::lint::subject::{Project, Words};
use crate::model::request::{UsageKind, UsageUse};
use crate::model::{Finding, Severity};

pub(in crate::lint) fn check(project: &Project) -> Vec<Finding> {
    let all = &project.facts.requests.usages;
    all.iter().filter_map(|it| finding(it, all)).collect()
}

/// Whether a use takes the input count to hold the cached one, or makes it so.
fn includes_cached(usage: &UsageUse) -> bool {
    match usage.kind {
        UsageKind::Added => false,
        UsageKind::Subtracted | UsageKind::Divided => true,
        UsageKind::Filled { includes_cached, .. } => includes_cached,
    }
}

fn is_filled(usage: &UsageUse) -> bool {
    matches!(usage.kind, UsageKind::Filled { .. })
}

fn finding(usage: &UsageUse, all: &[UsageUse]) -> Option<Finding> {
    let alike = || all.iter().filter(|it| (&it.input, &it.cached) == (&usage.input, &usage.cached));
    let agrees = |it: &UsageUse| includes_cached(it) == includes_cached(usage);
    // A project may name its own fields as an API does and mean them otherwise, if it fills and
    // sums them in one way.
    let is_meant = matches!(usage.kind, UsageKind::Filled { is_converted: true, .. })
        || alike().any(|it| is_filled(it) != is_filled(usage) && agrees(it));
    let is_a_sum = |it: &&UsageUse| matches!(it.kind, UsageKind::Added | UsageKind::Subtracted);
    let own = alike().find(is_a_sum).filter(|_| is_filled(usage));
    let is_included = usage.on_the_wire.or(own.map(includes_cached))?;
    // With no sum to break, adapters that fill the fields alike only show the project's own way.
    let is_a_habit = own.is_none()
        && !is_included
        && is_filled(usage)
        && alike()
            .any(|it| it.site.span.file != usage.site.span.file && is_filled(it) && agrees(it));
    if is_meant || is_included == includes_cached(usage) {
        return None;
    }
    let UsageUse { site, input, cached, .. } = usage;
    let words = match usage.kind {
        UsageKind::Added => Words::new(
            format!("`{input}` already holds `{cached}`, so the cached tokens are counted twice"),
            format!("take `{cached}` off `{input}` first"),
        ),
        UsageKind::Subtracted => Words::new(
            format!(
                "`{input}` already leaves out `{cached}`, so the cached tokens are taken off twice"
            ),
            format!("use `{input}` as it is for the uncached tokens"),
        ),
        UsageKind::Divided => Words::new(
            format!(
                "`{input}` leaves out `{cached}`, so this share is too high, and can pass 100%"
            ),
            format!("divide by the sum of `{input}` and the cache reads and writes"),
        ),
        UsageKind::Filled { .. } if is_included => Words::new(
            format!(
                "`{input}` must hold `{cached}`, and is filled from a count that leaves cached tokens out"
            ),
            "add the cache reads and writes to it",
        ),
        UsageKind::Filled { .. } => Words::new(
            format!(
                "`{input}` must leave out `{cached}`, and is filled from a count that holds cached tokens, so a sum counts them twice"
            ),
            "take the cached tokens off it",
        ),
    };
    Some(Finding {
        related: Vec::from_iter(
            own.map(|it| Label::new(it.site.span, "this sum shows how the two are meant")),
        ),
        variable: input.clone(),
        ..words.finding(
            if is_a_habit { Severity::Note } else { Severity::Warning },
            Label::new(site.span, "this count"),
            site.symbol.clone(),
        )
    })
}
