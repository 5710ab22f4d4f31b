//! Which causes fail a run: those that `check` would give a warning or an error for.

use std::collections::BTreeSet;

use crate::model::{Role, Tier};
use crate::plan::WORTH_SHARING;
use crate::replay::summary::{Place, Prompt};
use crate::replay::{Options, Reason, Summary};

pub fn rules(summary: &Summary, options: &Options) -> BTreeSet<&'static str> {
    let causes = summary.causes.iter();
    let loud = causes.filter(|it| it.places.iter().any(|place| is_loud(place, summary, options)));
    loud.map(|cause| cause.rule).collect()
}

pub fn is_loud(place: &Place, summary: &Summary, options: &Options) -> bool {
    let prompt = &summary.prompts[place.prompt - 1];
    let model = options.model.models.resolve(&prompt.model, None);
    // The tokens that one request loses. Text behind two causes is split between them, hence the half.
    let stake = (place.tokens_lost / place.requests.max(1) as u64) as u32;
    let reaches_minimum = stake >= model.min_tokens / 2;
    // Whoever marked the tools or the system text declared them shareable.
    let is_marked = model.provider.needs_marker() && !prompt.current.breakpoints.is_empty();
    let role = place.clues.value.as_ref().map(|value| value.role);
    let is_declared = is_marked && matches!(role, Some(Role::Tools | Role::System));
    match place.reason {
        Reason::Rejected(_) | Reason::CacheKey => true,
        Reason::Clock
        | Reason::Id
        | Reason::RequestValue
        | Reason::Order
        | Reason::ChangingTools
        | Reason::EditedSystem => is_declared || reaches_minimum,
        Reason::UserValue => is_declared || stake >= WORTH_SHARING,
        Reason::TenantValue => stake >= WORTH_SHARING,
        Reason::RewrittenHistory | Reason::DroppedTurn | Reason::EditedTurn => {
            is_marked || reaches_minimum
        }
        Reason::MarkedQuestion | Reason::Stranded => reaches_minimum,
        Reason::Unmarked | Reason::UnmarkedHistory => {
            reaches_minimum && model.provider.needs_marker()
        }
        Reason::TooShort => is_marked && marks_too_little(prompt, model.min_tokens),
        // These come from the pace of a run or from a choice, not from a layout.
        Reason::Setting(_)
        | Reason::Model
        | Reason::Expired
        | Reason::Parallel
        | Reason::LookBack
        | Reason::Shortfall => false,
        Reason::FirstUse | Reason::NewText | Reason::Deploy | Reason::Compaction | Reason::Idle => {
            false
        }
    }
}

/// Whether a breakpoint stands on static text that is under the minimum even if the count is a fifth
/// too low. One on the conversation starts to work as that grows.
fn marks_too_little(prompt: &Prompt, minimum: u32) -> bool {
    let strip = &prompt.current;
    let fixed =
        strip.runs.first().filter(|run| run.tier == Tier::Static).map_or(0, |run| run.tokens);
    let last = strip.breakpoints.last().map(|breakpoint| breakpoint.prefix_tokens);
    last.is_some_and(|tokens| {
        tokens <= fixed && tokens < strip.tokens() && tokens < minimum * 4 / 5
    })
}
