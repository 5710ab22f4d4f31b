//! `principal-in-prefix`.

use crate::finding::{Finding, Severity};
use crate::lint::boundary::Basis;
use crate::lint::subject::{SMALL_PROMPT_TOKENS, Subject, Use, Words, Zone, about, claim};
use crate::prompt::{Extent, Tier, Usage};

/// Less shareable text than this after a value is not worth moving.
const WORTH_SHARING: u32 = 50;

/// What a principal's value keeps from being shared.
enum Loss {
    /// Wider text follows it.
    After(u32),
    /// Wider text precedes it under the same breakpoint, and is long enough for one of its own.
    Before(u32),
    Little,
}

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    [Tier::Tenant, Tier::User].into_iter().flat_map(|tier| check_tier(subject, tier)).collect()
}

fn check_tier(subject: &Subject, tier: Tier) -> Vec<Finding> {
    let uses: Vec<_> =
        subject.uses_above().filter(|it| it.value.tier == tier && !it.value.secret).collect();
    let Some(first) = uses.first() else { return Vec::new() };
    let is_too_small = subject.is_too_small();
    let after = subject.wider_above(tier);
    let has_own_block = subject.boundary.marks.first().is_some_and(|mark| mark.part < first.index);
    let before = subject.sizes.wider_among(tier, |index| index < first.index);
    // Behind a shared breakpoint, a block has room for the sentences that go with its values.
    let worth_sharing = if has_own_block { SMALL_PROMPT_TOKENS } else { WORTH_SHARING };
    let findings = uses.iter().filter_map(|&found| {
        let loss = match after[found.index] {
            tokens if tokens >= worth_sharing => Loss::After(tokens),
            _ if has_own_block => return None,
            _ if could_stand_alone(subject, tier, before) => Loss::Before(before),
            _ => Loss::Little,
        };
        let severity = subject.severity(Zone::Shared, found.value.evidence);
        let severity = match (&loss, found.value.usage) {
            (Loss::Little, _) => Severity::Note,
            _ if is_too_small => Severity::Note,
            // A condition makes a few entries, not one for each person.
            (_, Usage::Condition) if subject.boundary.basis != Basis::Marked => Severity::Note,
            (_, Usage::Condition) => severity.min(Severity::Warning),
            _ => severity,
        };
        let tokens_lost = match loss {
            Loss::After(tokens) | Loss::Before(tokens) => Some(tokens),
            Loss::Little => None,
        };
        Some(Finding { tokens_lost, ..subject.misplaced(severity, found, words(found, &loss)) })
    });
    findings.collect()
}

/// Whether the wider text under a visible breakpoint could have had one of its own.
fn could_stand_alone(subject: &Subject, tier: Tier, tokens: u32) -> bool {
    // Tools that code adds count towards the minimum. A tenant's entry is shared enough to wait for proof.
    let may_grow = subject.prompt.extent != Extent::Whole && tier == Tier::User;
    let minimum = if may_grow { SMALL_PROMPT_TOKENS } else { subject.model.min_tokens };
    subject.boundary.basis == Basis::Marked && tokens >= minimum
}

fn words(found: Use, loss: &Loss) -> Words {
    let differs = claim(found.value, "differ");
    let (who, each, place) = match found.value.tier {
        Tier::Tenant => ("tenant", "tenant", "below the static text, in a block of its own"),
        _ => ("user or session", "of them", "below the shared text and its breakpoint"),
    };
    let copies = if found.value.usage == Usage::Condition { "choice" } else { each };
    match *loss {
        Loss::After(tokens) => Words::new(
            format!(
                "{differs} by {who}, so {} of shared text after it are cached once for each {copies}",
                about(tokens)
            ),
            format!("move it {place}"),
        ),
        Loss::Before(tokens) => Words::new(
            format!(
                "{differs} by {who} under the first breakpoint, so {} of shared text before it are cached once for each {copies}",
                about(tokens)
            ),
            "put a breakpoint on the shared text, and this value in a block after it",
        ),
        Loss::Little => Words::new(
            format!("{differs} by {who}, so an entry that covers it serves only one"),
            "if the text above it is long, give that text its own block and breakpoint",
        ),
    }
}
