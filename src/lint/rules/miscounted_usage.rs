//! `miscounted-usage`.

use crate::base::Label;
use crate::base::names::same;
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
        UsageKind::Filled { includes_cached } => includes_cached,
    }
}

fn is_filled(usage: &UsageUse) -> bool {
    matches!(usage.kind, UsageKind::Filled { .. })
}

/// The sum that shows how a project means two fields of its own. It may name them as an API does
/// and mean them otherwise, if it also fills them that way.
fn own_convention<'a>(usage: &UsageUse, all: &'a [UsageUse]) -> Option<&'a UsageUse> {
    let alike =
        || all.iter().filter(|it| same(&it.input, &usage.input) && same(&it.cached, &usage.cached));
    let mut sums = alike().filter(|it| !is_filled(it));
    let first = sums.next()?;
    let agrees = |it: &UsageUse| includes_cached(it) == includes_cached(first);
    let is_own = usage.on_the_wire.is_none() || alike().any(|it| is_filled(it) && agrees(it));
    (sums.all(agrees) && is_own).then_some(first)
}

fn finding(usage: &UsageUse, all: &[UsageUse]) -> Option<Finding> {
    let own = own_convention(usage, all);
    let is_included = own.map(includes_cached).or(usage.on_the_wire)?;
    if is_included == includes_cached(usage) {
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
                "`{input}` must leave out `{cached}`, and is filled from a count that holds cached tokens, so they are counted twice"
            ),
            "take the cached tokens off it",
        ),
    };
    Some(Finding {
        related: Vec::from_iter(
            own.map(|it| Label::new(it.site.span, "this sum shows how the two are meant")),
        ),
        variable: input.clone(),
        ..words.finding(Severity::Warning, Label::new(site.span, "this count"), site.symbol.clone())
    })
}
