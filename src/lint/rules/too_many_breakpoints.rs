//! `too-many-breakpoints`.

use crate::base::{Label, Span};
use crate::lint::subject::{Subject, Words};
use crate::model::{CountedMarker, Extent, Finding, Repeats, Severity};
use crate::provider::{Automatic, Fact, Match, Overflow};

/// Every provider with markers has this many.
const USUAL_SLOTS: usize = 4;
/// Stands for the count of a marker in a loop with no bound.
const UNBOUNDED: u64 = u32::MAX as u64;
/// Past this many steps the search stops, and the count that it has is a lower bound.
const MOST_STEPS: usize = 100_000;

/// A marker, how often a request can hold it, and the arms that lead to it.
#[derive(Clone)]
struct Site {
    span: Span,
    times: u64,
    arms: Vec<(u32, u32)>,
}

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let provider = subject.model.provider;
    let markers = provider.markers.as_ref();
    let sites = sites(subject);
    if sites.is_empty() || markers.is_none() && subject.model.matched != Match::Unknown {
        return Vec::new();
    }
    let slots = markers.map_or(USUAL_SLOTS, |markers| markers.slots) as u64;
    let automatic = u64::from(has_automatic_breakpoint(subject));
    let mut path = fullest(sites, &mut { MOST_STEPS });
    path.sort_by_key(|site| site.span);
    let mut count = automatic;
    let overflows = |site: &&Site| {
        count += site.times;
        count > slots
    };
    let Some(extra) = path.iter().find(overflows) else { return Vec::new() };
    let total = automatic + total(&path);
    let overflow = markers.map_or(Overflow::Rejected, |markers| markers.overflow);
    let is_dropped = subject.prompt.call.drops_excess_markers;
    let severity = match overflow {
        _ if is_dropped => Severity::Warning,
        // The list of a loop may happen to stay short.
        Overflow::Rejected if total < UNBOUNDED => subject.rejection(Fact::Overflow),
        _ => Severity::Warning,
    };
    let label = |site: &Site| match site.times {
        1 => "a breakpoint".to_owned(),
        UNBOUNDED => "a breakpoint for each item, with no limit".to_owned(),
        times => format!("up to {times} breakpoints"),
    };
    let words = words(total, slots, automatic, (!is_dropped).then_some(overflow));
    let mut finding = subject.finding(severity, Label::new(extra.span, label(extra)), words);
    finding.related = path.iter().map(|site| Label::new(site.span, label(site))).collect();
    vec![finding]
}

fn words(total: u64, slots: u64, automatic: u64, overflow: Option<Overflow>) -> Words {
    let count = if total < UNBOUNDED { total.to_string() } else { "any number of".to_owned() };
    let included = if automatic > 0 { ", the automatic one included," } else { "" };
    let result = match overflow {
        None => "the SDK leaves out the last ones",
        Some(Overflow::Rejected) => "it is rejected",
        Some(Overflow::EarliestNotWritten) => "the earliest are not written",
        Some(Overflow::EarliestIgnored) => "the earliest are ignored",
    };
    Words::new(
        format!(
            "a request can carry {count} breakpoints{included} and there are {slots} slots, so {result}"
        ),
        "keep one breakpoint for each tier, and one on the newest turn",
    )
}

fn has_automatic_breakpoint(subject: &Subject) -> bool {
    let mode = subject.prompt.settings.iter().find(|it| it.key == "prompt_cache_options.mode");
    subject.model.provider.automatic == Automatic::Breakpoint
        && mode.map_or(subject.prompt.extent == Extent::Whole, |mode| {
            mode.fixed.as_deref() == Some("implicit")
        })
}

fn sites(subject: &Subject) -> Vec<Site> {
    let site = |marker: &CountedMarker| {
        let times =
            if let Repeats::AtMost(times) = marker.times { times.into() } else { UNBOUNDED };
        Site { span: marker.span, times, arms: marker.arms.clone() }
    };
    subject.counted().iter().map(site).collect()
}

fn total(sites: &[Site]) -> u64 {
    sites.iter().map(|site| site.times).sum()
}

/// The sites of the request with the most markers. Sites that share no choice are settled apart.
fn fullest(mut sites: Vec<Site>, steps: &mut usize) -> Vec<Site> {
    let mut path: Vec<_> = sites.extract_if(.., |site| site.arms.is_empty()).collect();
    while let Some(&(choice, _)) = sites.first().and_then(|site| site.arms.last())
        && let Some(left) = steps.checked_sub(sites.len())
    {
        *steps = left;
        let group = take_linked(&mut sites, choice);
        let arms = group.iter().flat_map(|site| &site.arms).filter(|it| it.0 == choice);
        let arms: std::collections::BTreeSet<_> = arms.map(|&(_, arm)| arm).collect();
        let paths = arms.into_iter().map(|arm| fullest(given(&group, choice, arm), steps));
        path.extend(paths.max_by_key(|path| total(path)).unwrap_or_default());
    }
    path
}

/// Takes out the sites that depend on `choice`, or on a choice that one of those depends on.
fn take_linked(sites: &mut Vec<Site>, choice: u32) -> Vec<Site> {
    let mut group = Vec::new();
    let mut seen = rustc_hash::FxHashSet::from_iter([choice]);
    let mut waiting = vec![choice];
    while let Some(choice) = waiting.pop() {
        for site in sites.extract_if(.., |site| site.arms.iter().any(|it| it.0 == choice)) {
            waiting.extend(site.arms.iter().map(|it| it.0).filter(|&it| seen.insert(it)));
            group.push(site);
        }
    }
    group
}

/// The sites that remain when `choice` takes `arm`.
fn given(sites: &[Site], choice: u32, arm: u32) -> Vec<Site> {
    let possible =
        sites.iter().filter(|site| site.arms.iter().all(|it| it.0 != choice || it.1 == arm));
    let settle = |mut site: Site| {
        site.arms.retain(|it| it.0 != choice);
        site
    };
    possible.cloned().map(settle).collect()
}
