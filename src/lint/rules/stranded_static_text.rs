//! `stranded-static-text`.

use crate::lint::boundary::Basis;
use crate::lint::subject::{Subject, Use, Words, Zone, about, named};
use crate::model::{Evidence, Extent, Finding, Origin, Precision, Severity, Tier, Usage};
use crate::plan::worth_caching;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let is_below = |index| !subject.boundary.is_above(index);
    let strands = |found: &Use| is_narrow(found) && subject.zone(*found) != Some(Zone::Shared);
    let uses: Vec<_> = subject.uses().filter(strands).collect();
    if uses.is_empty() {
        return Vec::new();
    }
    let after = subject.sizes.wider_after(Tier::Tenant, is_below);
    // A piece of a user turn, or a tail, may follow any amount of text that changes.
    let place_is_known = match subject.prompt.extent {
        Extent::Tail => false,
        Extent::Piece if subject.prompt.origin == Origin::Code => false,
        Extent::Piece => subject.boundary.basis != Basis::Absent,
        _ => true,
    };
    let minimum = worth_caching(&subject.model);
    // In code, a turn that quotes others mostly opens its conversation, and is then kept in the
    // history. A template puts its rules after the turns on purpose, so that they are heeded.
    let follows_turns = subject.history.is_some_and(|it| after[it] >= minimum)
        && (subject.prompt.origin == Origin::Code || !subject.signs.may_want_caching());
    let severity = |found: &Use| {
        let is_sure = place_is_known
            && !follows_turns
            && found.value.evidence > Evidence::WeakName
            && found.value.usage != Usage::Condition;
        match after[found.index] {
            tokens if tokens >= minimum && is_sure => Some(Severity::Warning),
            tokens if tokens >= minimum / 5 * 3 => Some(Severity::Note),
            _ => None,
        }
    };
    let graded = uses.into_iter().rev().filter_map(|found| Some((severity(&found)?, found)));
    let Some((severity, found)) = graded.max_by_key(|&(severity, _)| severity) else {
        return Vec::new();
    };
    let tokens = after[found.index];
    let words = Words::new(
        format!(
            "{} of static text stand after {}, where requests cannot share them",
            about(tokens),
            named(found.value)
        ),
        "move the static text above the first value that changes",
    );
    vec![subject.misplaced(severity, found, words).costing(subject.stake_of_text(tokens))]
}

/// A date changes too seldom to strand anything.
fn is_narrow(found: &Use) -> bool {
    !matches!(found.value.tier, Tier::Static | Tier::Unknown)
        && found.value.clock.is_none_or(|precision| precision < Precision::Day)
}
