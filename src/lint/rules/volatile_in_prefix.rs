//! `volatile-in-prefix`.

use crate::lint::subject::{SMALL_PROMPT_TOKENS, Subject, Use, Words, Zone, about, claim, named};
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
    let is_too_small = subject.is_too_small() || subject.is_small_one_shot();
    let after = subject.wider_above(Tier::Request);
    let finding = |(found, zone): (Use, Zone)| {
        let following = after[found.index];
        // Behind the history, as in a prompt that is all one message, it is where it belongs.
        let is_last = subject.history.is_some_and(|history| history < found.index)
            && following < SMALL_PROMPT_TOKENS
            && !subject.is_marked(zone);
        let severity = if is_too_small || is_last || found.value.usage == Usage::Condition {
            Severity::Note
        } else {
            subject.severity(zone, found.value.evidence)
        };
        let words = words(subject, found, zone, following);
        let tokens_lost = Some(following).filter(|&tokens| tokens > 0);
        Finding { tokens_lost, ..subject.misplaced(severity, found, words) }
    };
    uses.into_iter().map(finding).collect()
}

fn words(subject: &Subject, found: Use, zone: Zone, following: u32) -> Words {
    let (name, changes) = (named(found.value), claim(found.value, "change"));
    let history_follows = subject.history.is_some_and(|history| found.index < history);
    let message = match zone {
        _ if found.value.usage == Usage::Condition => {
            format!("{name} picks the text for each request, so each choice needs its own entry")
        }
        Zone::BeforeHistory => format!(
            "{changes} with each request above the history, so no earlier turn is read from the cache"
        ),
        Zone::Shared if subject.is_marked(zone) => format!(
            "{changes} with each request above a breakpoint, so that entry is written and never read"
        ),
        Zone::Shared if following >= 20 => format!(
            "{changes} with each request, so {} of fixed text after it{} cannot be cached",
            about(following),
            if history_follows { ", and the history," } else { "" }
        ),
        Zone::Shared if history_follows => {
            format!("{changes} with each request, so the history after it cannot be cached")
        }
        Zone::Shared => format!(
            "{changes} with each request above the cache boundary, so the prefix and any turns after it miss"
        ),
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
        let is_sure = provider.resets.contains_key(&setting.key)
            && value.evidence > Evidence::WeakName
            && !subject.is_too_small();
        let words = Words::new(
            format!(
                "`{}` varies by request with {}, and each change of it can reset the cache",
                setting.key,
                named(value)
            ),
            "keep the setting fixed for a conversation, and say what differs in the newest turn",
        );
        let severity = if is_sure { Severity::Warning } else { Severity::Note };
        Some(subject.finding_at(severity, setting.span, value, words))
    });
    findings.collect()
}
