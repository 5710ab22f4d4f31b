//! `principal-in-prefix`.

use crate::lint::boundary::Basis;
use crate::lint::stake::{Scales, Weight};
use crate::lint::subject::{Subject, Use, Words, Zone, about, claim};
use crate::model::{Evidence, Finding, Purpose, Severity, Tier, Usage};
use crate::plan::{WORTH_SHARING, worth_caching};

/// Less text than this after a value only ends its sentence, and is not worth telling of.
const SENTENCE_TOKENS: u32 = 50;

/// A person's entry serves their later conversations too, so less text than this is seldom paid for.
const WORTH_A_MOVE: u32 = 2 * WORTH_SHARING;

/// What a principal's value keeps from being shared.
#[derive(PartialEq, Eq)]
enum Loss {
    /// Wider text follows it.
    After,
    /// Wider text precedes it under the same breakpoint, and is long enough for one of its own.
    Before,
    /// A breakpoint declares it shareable, however little text goes with it.
    Entry,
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
    let scales = Scales::new(subject, tier);
    let is_marked = subject.boundary.basis == Basis::Marked;
    let is_printed =
        |it: &Use| it.value.evidence > Evidence::WeakName && it.value.usage != Usage::Condition;
    let tenants = subject.uses_above().filter(|it| it.value.tier == Tier::Tenant && is_printed(it));
    let tenant_blocks: Vec<_> = tenants.map(|it| scales.mark_before(it.index)).collect();
    // Less text will do where more may follow unseen, where the code tunes this request's cache, and
    // beside a session's id, which misses in each conversation.
    let is_little_enough = !subject.signs.sends_requests()
        || subject.signs.wants_caching_in(subject.prompt.span.file, &[])
        || uses.iter().filter(|it| is_printed(it)).any(|&it| {
            it.value.purpose == Some(Purpose::Session) && scales.weigh(it, Zone::Shared).is_heavy
        });
    let mut is_split = false;
    let findings = uses.iter().filter_map(|&found| {
        let weight = scales.weigh(found, Zone::Shared);
        let previous = scales.mark_before(found.index);
        let is_shared_block = previous.is_none() || tenant_blocks.binary_search(&previous).is_ok();
        let loss = match () {
            () if weight.after >= WORTH_SHARING => Loss::After,
            // Text above this value is no longer shared once an earlier one has split it.
            () if is_marked && !is_split && weight.before >= worth_caching(&subject.model) => {
                Loss::Before
            }
            () if is_marked && is_shared_block && tier == Tier::User => Loss::Entry,
            () if previous.is_none() => Loss::Little,
            // A block of its own, behind a shared breakpoint, is where it belongs.
            () => return None,
        };
        is_split |= loss == Loss::After && is_printed(&found);
        // A folder's entry serves all who work there.
        let is_much = weight.after >= WORTH_A_MOVE && found.value.purpose != Some(Purpose::Place);
        let severity = subject.severity(Zone::Shared, found.value.evidence);
        let severity = match (&loss, found.value.usage) {
            (Loss::Little, _) => Severity::Note,
            // A condition makes a few entries, not one for each person.
            (_, Usage::Condition) if !is_marked || loss == Loss::Entry => Severity::Note,
            (_, Usage::Condition) => severity.min(Severity::Warning),
            _ if is_marked => severity,
            // A breakpoint on the conversation may cover such values, so it proves nothing.
            _ if weight.is_heavy && (is_little_enough || is_much) => {
                severity.min(Severity::Warning)
            }
            _ => Severity::Note,
        };
        Some(subject.misplaced(severity, found, words(found, &loss, weight)).costing(weight.stake))
    });
    findings.collect()
}

fn words(found: Use, loss: &Loss, weight: Weight) -> Words {
    let differs = claim(found.value, "differ");
    let (who, each, place) = match found.value.tier {
        Tier::Tenant => ("tenant", "tenant", "below the static text, in a block of its own"),
        _ => ("user or session", "of them", "below the shared text and its breakpoint"),
    };
    let copies = if found.value.usage == Usage::Condition { "choice" } else { each };
    match *loss {
        Loss::After | Loss::Little if weight.after >= SENTENCE_TOKENS => Words::new(
            format!(
                "{differs} by {who}, so {} of shared text after it are cached once for each {copies}",
                about(weight.after)
            ),
            format!("move it {place}"),
        ),
        Loss::Before => Words::new(
            format!(
                "{differs} by {who}, so {} of shared text under the same breakpoint are cached once for each {copies}",
                about(weight.before)
            ),
            "put a breakpoint on the shared text, and this value in a block after it",
        ),
        Loss::Entry => Words::new(
            format!(
                "{differs} by {who} above a shared breakpoint, so no two of them share that entry"
            ),
            format!("move it {place}"),
        ),
        Loss::After | Loss::Little => Words::new(
            format!("{differs} by {who}, so an entry that covers it serves only one"),
            "if the text above it is long, give that text its own block and breakpoint",
        ),
    }
}
