//! `principal-in-prefix`.

use crate::lint::boundary::Basis;
use crate::lint::subject::{SMALL_PROMPT_TOKENS, Subject, Use, Words, Zone, about, claim};
use crate::model::{Evidence, Extent, Finding, Severity, Tier, Usage};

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
    if uses.is_empty() {
        return Vec::new();
    }
    let is_too_small = subject.is_too_small();
    let after = subject.wider_above(tier);
    let mut is_split = false;
    let findings = uses.iter().filter_map(|&found| {
        // Text above this value is no longer shared once an earlier one has split it.
        let loss = match loss(subject, found, &after)? {
            Loss::Before(_) if is_split => Loss::Little,
            loss => loss,
        };
        is_split |= matches!(loss, Loss::After(_))
            && found.value.evidence > Evidence::WeakName
            && found.value.usage != Usage::Condition;
        let is_marked = subject.boundary.basis == Basis::Marked;
        let severity = subject.severity(Zone::Shared, found.value.evidence);
        let severity = match (&loss, found.value.usage) {
            (Loss::Little, _) => Severity::Note,
            _ if is_too_small => Severity::Note,
            // A condition makes a few entries, not one for each person.
            (_, Usage::Condition) if !is_marked => Severity::Note,
            (_, Usage::Condition) => severity.min(Severity::Warning),
            // A breakpoint on the conversation may cover such values, so it proves nothing.
            _ if !is_marked => severity.min(Severity::Warning),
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

/// None for a value in a block of its own, behind a shared breakpoint.
fn loss(subject: &Subject, found: Use, after: &[u32]) -> Option<Loss> {
    let marks = &subject.boundary.marks;
    let previous = marks[..marks.partition_point(|mark| mark.part < found.index)].last();
    let following = after[found.index];
    // The last entry is for the prompt as a whole.
    let before =
        after[previous.map_or(after.len() - 1, |mark| mark.part)].saturating_sub(following);
    // Behind a breakpoint, a block has room for the sentences that go with its values.
    let worth_sharing = if previous.is_some() { SMALL_PROMPT_TOKENS } else { WORTH_SHARING };
    // Tools that code adds count towards the minimum. A tenant's entry is shared enough to wait for proof.
    let may_grow = previous.is_none()
        && subject.prompt.extent != Extent::Whole
        && found.value.tier == Tier::User;
    let cacheable = if may_grow { SMALL_PROMPT_TOKENS } else { subject.model.min_tokens };
    if following >= worth_sharing {
        Some(Loss::After(following))
    } else if subject.boundary.basis == Basis::Marked && before >= cacheable {
        Some(Loss::Before(before))
    } else {
        previous.is_none().then_some(Loss::Little)
    }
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
                "{differs} by {who}, so {} of shared text under the same breakpoint are cached once for each {copies}",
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
