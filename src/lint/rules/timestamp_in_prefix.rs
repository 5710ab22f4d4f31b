//! `timestamp-in-prefix`.

use crate::lint::boundary::Basis;
use crate::lint::stake::{Scales, Weight};
use crate::lint::subject::{Subject, Words, Zone, named};
use crate::model::{Extent, Finding, Origin, Precision, Role, Severity, Tier, Usage};

/// A piece with less fixed text than this, around nothing but clocks, is only the clock.
const FRAGMENT_TOKENS: u32 = 40;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let clocks: Vec<_> =
        subject.cached_uses().filter_map(|(it, zone)| Some((it, zone, it.value.clock?))).collect();
    if clocks.is_empty() {
        return Vec::new();
    }
    let is_fragment = is_only_the_clock(subject);
    // A clock that is read once differs between conversations, as a user's value does.
    let scales = [Tier::Request, Tier::User].map(|tier| Scales::new(subject, tier));
    let findings = clocks.into_iter().map(|(found, zone, precision)| {
        let is_fine = precision < Precision::Day && found.value.usage != Usage::Condition;
        let weight = scales[usize::from(found.value.is_read_once)].weigh(found, zone);
        let severity = if is_fine
            && !is_fragment
            && (!found.value.is_read_once
                || weight.is_heavy
                || zone == Zone::Shared && subject.boundary.basis == Basis::Marked)
        {
            subject.severity_by(weight, zone, found.value.evidence)
        } else {
            Severity::Note
        };
        let words = match found.value.is_read_once && is_fine {
            true => Words::new(
                format!("{} is read once, so it goes stale, and each process or conversation writes {} to the cache anew", named(found.value), weight.loss()),
                "move the time to the newest user turn, or print only the date",
            ),
            false => words(&named(found.value), zone, precision, weight),
        };
        let finding = subject.misplaced(severity, found, words);
        if is_fine { finding.costing(weight.stake) } else { finding }
    });
    findings.collect()
}

fn words(name: &str, zone: Zone, precision: Precision, weight: Weight) -> Words {
    let step = match precision {
        Precision::Second | Precision::Minute | Precision::Hour => None,
        Precision::Day => Some("day"),
        Precision::Month => Some("month"),
        Precision::Year => Some("year"),
    };
    let (place, lost) = match zone {
        Zone::Shared => ("the cache boundary", "the prefix"),
        Zone::BeforeHistory => ("the history", "the conversation"),
    };
    if let Some(step) = step {
        return Words::new(
            format!("{name} is above {place}, so {lost} is written again once a {step}"),
            "move it to the newest user turn if that miss matters",
        );
    }
    Words::new(
        format!(
            "{name} puts the time of day above {place}, so each new reading keeps {} out of the cache",
            weight.loss()
        ),
        "move the time to the newest user turn, or print only the date",
    )
}

/// Whoever includes such a piece may well put it in the user's turn.
fn is_only_the_clock(subject: &Subject) -> bool {
    let prompt = subject.prompt;
    let is_named_system = prompt.blocks.iter().any(|block| block.role != Role::Unstated)
        && (prompt.origin == Origin::Code || !prompt.symbol.is_empty());

    prompt.extent == Extent::Piece
        && !is_named_system
        && subject.boundary.marks.is_empty()
        && subject.sizes.fixed() < FRAGMENT_TOKENS
        && !subject.uses().any(|found| found.value.may_be_large)
        && !prompt.introduces_the_model()
}
