//! The provider's entries that a prompt writes.

use std::time::Duration;

use serde::Serialize;

use crate::base::Span;
use crate::model::{
    Extent, Origin, Part, Placement, Precision, Prompt, Role, Tier, Ttl, Usage, Value,
};
use crate::plan::{self, Plan, is_stored, variables};
use crate::provider::{Automatic, Fallback, Match, Model};

/// Who shares an entry as the code stands, widest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    Everyone,
    Tenant,
    User,
    /// Something in it may differ between any two conversations, or may not.
    Unknown,
    Conversation,
    Nobody,
}

/// A prompt and the entries that it writes.
pub struct Marked<'a> {
    pub plan: Plan<'a>,
    /// It has no marker, and its one entry is what the provider keeps unasked.
    pub is_automatic: bool,
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    /// The marker.
    pub span: Span,
    pub audience: Audience,
    /// Absent if it is worked out at run time, or is no duration.
    pub ttl: Option<Duration>,
    /// All that stand before the marker, each name once.
    pub values: Vec<&'a Value>,
    /// Why there may be no such entry, or more in it than shows.
    pub caveat: Option<&'static str>,
}

impl From<plan::Audience> for Audience {
    fn from(audience: plan::Audience) -> Self {
        match audience {
            plan::Audience::Everyone => Self::Everyone,
            plan::Audience::Tenant => Self::Tenant,
            plan::Audience::User => Self::User,
            plan::Audience::Conversation => Self::Conversation,
            plan::Audience::Nobody => Self::Nobody,
        }
    }
}

impl<'a> Marked<'a> {
    /// None for a prompt that is not known to write any entry.
    pub(super) fn new(prompt: &'a Prompt, settings: plan::Settings) -> Option<Self> {
        let is_automatic = prompt.parts.iter().all(|part| part.breakpoint().is_none());
        if is_automatic {
            let model = Model::of(prompt, settings.model, Fallback::Priced);
            let is_known = model.matched != Match::Unknown && prompt.extent != Extent::Tail;
            (is_known && model.provider.automatic != Automatic::Never).then_some(())?;
        }
        let plan = Plan::new(prompt, settings);
        let entries = match is_automatic {
            true => vec![automatic(&plan)],
            false => (0..prompt.parts.len()).filter_map(|index| at_marker(&plan, index)).collect(),
        };
        Some(Self { plan, is_automatic, entries })
    }
}

fn at_marker<'a>(plan: &Plan<'a>, index: usize) -> Option<Entry<'a>> {
    let (prompt, model) = (plan.prompt, &plan.model);
    let marker = &prompt.parts[index];
    let breakpoint = marker.breakpoint()?;
    let end = if breakpoint.placement == Placement::Request { prompt.parts.len() } else { index };
    let held = prompt.parts[..end].iter().filter(|part| !prompt.exclusive(part, marker));
    let held = Vec::from_iter(held);
    let total = plan.written.strip.iter().fold(0_u32, |sum, run| sum.saturating_add(run.1));
    let planned = plan.written.breakpoints.iter();
    let ends_here = |it: &&plan::Planned| {
        let last =
            held.iter().rfind(|part| part.text().is_none_or(|it| !it.as_str().trim().is_empty()));
        last.is_some_and(|part| part.span.contains(it.after))
    };
    let tokens = planned.filter(ends_here).map(|it| it.prefix_tokens).max().unwrap_or(total);
    let caveat = match prompt.extent {
        _ if !model.accepts(breakpoint.spelling) => Some("the model does not take this marker"),
        Extent::Markers => Some("the text is put together elsewhere"),
        Extent::Piece | Extent::Tail => Some("other text may come before it"),
        Extent::Whole if tokens < model.min_tokens => Some("it seems too short to be cached"),
        Extent::Whole | Extent::Messages => None,
    };
    let unseen =
        if prompt.extent == Extent::Markers { Audience::Unknown } else { Audience::Everyone };
    Some(Entry {
        span: marker.span,
        audience: audience(prompt, &held).max(plan.partition.into()).max(unseen),
        ttl: match breakpoint.ttl {
            Ttl::Default => Some(model.provider.default_lifetime().ttl),
            Ttl::Fixed(ttl) => Some(ttl),
            Ttl::Computed | Ttl::Invalid(_) => None,
        },
        values: variables(held),
        caveat,
    })
}

/// The provider keeps the whole request. Its audience is that of the part before the turns.
fn automatic<'a>(plan: &Plan<'a>) -> Entry<'a> {
    let prompt = plan.prompt;
    let is_head =
        |part: &&Part| matches!(prompt.role(part), Role::Tools | Role::System | Role::Unstated);
    let head = Vec::from_iter(prompt.parts.iter().take_while(is_head));
    let retention = prompt.settings.iter().find(|it| it.key == "prompt_cache_retention");
    Entry {
        span: prompt.span,
        audience: audience(prompt, &head).max(plan.partition.into()),
        ttl: Some(plan.model.provider.idle_lifetime(retention.and_then(|it| it.fixed.as_deref()))),
        values: variables(&prompt.parts),
        caveat: None,
    }
}

/// Unlike a plan, this never takes an entry for narrower than it is. All who take one branch share
/// its entry, and all who ask on one day share that day's.
fn audience(prompt: &Prompt, parts: &[&Part]) -> Audience {
    let (mut audience, mut has_history) = (Audience::Everyone, false);
    for part in parts {
        // An adapter takes the system text out of a list of messages, so it only looks like history.
        if prompt.origin == Origin::Code
            && prompt.role(part) == Role::System
            && part.value().is_some_and(|value| value.tier == Tier::History)
        {
            audience = audience.max(Audience::Unknown);
            continue;
        }
        has_history |= prompt.role(part) == Role::Computed
            || part.value().is_some_and(|value| value.tier == Tier::History);
        let own = match part.value() {
            _ if has_history && part.value().is_none_or(is_stored) => Audience::Conversation,
            None => Audience::Everyone,
            Some(value) if value.usage == Usage::Condition => Audience::Everyone,
            Some(value) if value.clock >= Some(Precision::Hour) => Audience::Everyone,
            Some(value) if value.tier == Tier::Unknown => Audience::Unknown,
            Some(value) => plan::Audience::of(value.tier).into(),
        };
        audience = audience.max(own);
    }
    audience
}
