//! `volatile-in-prefix`.

use crate::lint::stake::{Scales, Weight};
use crate::lint::subject::{Subject, Use, Words, Zone, claim, named};
use crate::model::{Evidence, Extent, Finding, Origin, Role, Severity, Tier, Usage, Value};
use crate::provider::request::RESETTING_SETTINGS;
use crate::tier::{self, Purpose};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let mut findings = in_prefix(subject);
    findings.extend(in_newest_turn(subject));
    findings.extend(in_settings(subject));
    findings
}

/// Clocks and secrets have rules of their own.
fn is_volatile(value: &Value) -> bool {
    value.tier == Tier::Request && value.clock.is_none() && !value.secret
}

fn in_prefix(subject: &Subject) -> Vec<Finding> {
    let uses: Vec<_> = subject.cached_uses().filter(|(it, _)| is_volatile(it.value)).collect();
    if uses.is_empty() {
        return Vec::new();
    }
    // Whoever takes a piece that is nothing but the value may well put it in the user's turn.
    let is_bare = subject.prompt.extent == Extent::Piece
        && subject.sizes.fixed() < 3
        && subject.boundary.marks.is_empty()
        && subject.uses().count() == uses.len();
    // What is read once differs between conversations, as a user's value does.
    let scales = [Tier::Request, Tier::User].map(|tier| Scales::new(subject, tier));
    let finding = |(found, zone): (Use, Zone)| {
        let weight = scales[usize::from(found.value.is_read_once)].weigh(found, zone);
        let words = words(subject, found, zone, weight);
        if is_bare
            || found.value.usage == Usage::Condition
            || found.value.is_read_once && zone == Zone::BeforeHistory
        {
            return subject.misplaced(Severity::Note, found, words);
        }
        let severity = subject.severity_by(weight, zone, found.value.evidence);
        subject.misplaced(severity, found, words).costing(weight.stake)
    };
    uses.into_iter().map(finding).collect()
}

fn words(subject: &Subject, found: Use, zone: Zone, weight: Weight) -> Words {
    let (name, changes) = (named(found.value), claim(found.value, "change"));
    let message = match zone {
        _ if found.value.usage == Usage::Condition => {
            format!("{name} picks the text for each request, so each choice needs its own entry")
        }
        _ if found.value.is_read_once => format!(
            "{name} is set once for each run, so each run writes {} to the cache anew",
            weight.loss()
        ),
        Zone::BeforeHistory => format!(
            "{changes} with each request above the history, so no earlier turn is read from the cache"
        ),
        Zone::Shared if subject.is_marked(zone) => format!(
            "{changes} with each request above a breakpoint, so that entry is written and never read"
        ),
        Zone::Shared => {
            format!("{changes} with each request, so {} cannot be cached", weight.loss())
        }
    };
    Words::new(message, "move it to the newest user turn, below the history")
}

/// A conversation's breakpoint pays off only if the next request sends the same bytes again.
fn in_newest_turn(subject: &Subject) -> Vec<Finding> {
    let Some(mark) = subject.boundary.conversation_mark else { return Vec::new() };
    let start = subject.history.unwrap_or(subject.boundary.end);
    let is_volatile =
        |found: &Use| is_volatile(found.value) && found.value.usage != Usage::Condition;
    // With no history to grow, only a document that several questions follow is sent again.
    let is_one_shot = subject.history.is_none()
        && (subject.prompt.origin != Origin::Code || subject.prompt.extent == Extent::Whole)
        && !subject.uses().filter(is_volatile).any(|found| found.index > mark);
    let is_dropped = |found: &Use| match subject.history {
        None => is_one_shot && subject.role(found.index) != Role::System,
        Some(_) => {
            subject.role(found.index) == Role::System
                || tier::purpose(found.value) == Some(Purpose::Retrieved)
        }
    };
    let finding = |found: Use| {
        let words = Words::new(
            format!(
                "a breakpoint covers {}, which the next request does not send again, so that entry is written and never read",
                named(found.value)
            ),
            "put the breakpoint on the last block that the next request sends unchanged",
        );
        subject.misplaced(subject.severity(Zone::BeforeHistory, found.value.evidence), found, words)
    };
    let covered = subject.uses().filter(|found| (start..mark).contains(&found.index));
    let covered = covered.filter(|found| !subject.boundary.is_above(found.index));
    covered.filter(is_volatile).filter(is_dropped).map(finding).collect()
}

fn in_settings(subject: &Subject) -> Vec<Finding> {
    let provider = subject.model.provider;
    let settings = subject.prompt.settings.iter();
    let settings = settings.filter(|it| RESETTING_SETTINGS.contains(&it.key.as_str()));
    let findings = settings.filter_map(|setting| {
        let value = setting.values.iter().find(|value| value.tier == Tier::Request)?;
        let weight = Scales::new(subject, Tier::Request).weigh_all();
        let is_sure = provider.resets.contains_key(&setting.key)
            && value.evidence > Evidence::WeakName
            && (weight.is_heavy || subject.is_marked(Zone::Shared));
        let words = Words::new(
            format!(
                "`{}` varies by request with {}, and each change of it can reset the cache",
                setting.key,
                named(value)
            ),
            "keep the setting fixed for a conversation, and say what differs in the newest turn",
        );
        let severity = if is_sure { Severity::Warning } else { Severity::Note };
        Some(subject.finding_at(severity, setting.span, value, words).costing(weight.stake))
    });
    findings.collect()
}
