//! A request as the optimiser sees it: runs of tokens, each with a tier.

use std::time::Duration;

use serde::Serialize;

use crate::model::Tier;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// In wire order.
    pub segments: Vec<Segment>,
    /// Who shares a value of `prompt_cache_key` or a like field, which splits the whole prefix.
    pub partition: Audience,
    /// The most earlier turns that a request holds, if the oldest are dropped one by one.
    pub window: Option<u32>,
    pub tools: Tools,
}

/// How a request's tools differ from those of the turn before. They open the prefix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tools {
    #[default]
    Same,
    /// This request alone has none, so it shares nothing with its own conversation.
    LeftOut,
    /// They are picked for each question, and taken never to repeat.
    Picked,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub tier: Tier,
    /// For history, what each turn adds: the first request has none, the second this many.
    pub tokens: u32,
    /// A breakpoint can stand at its end.
    pub markable: bool,
    /// It follows the history, and the next request sends it again unchanged as part of that.
    pub kept: bool,
    pub max_age: Option<Duration>,
}

/// Who sends the same bytes up to some point, widest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    #[default]
    Everyone,
    Tenant,
    User,
    Conversation,
    Nobody,
}

/// A breakpoint. One on the history stands on its last message, so the first request lacks it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The index of the last segment that it covers.
    pub after: usize,
    pub ttl: Duration,
}

/// All the segments up to and including one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prefix {
    pub audience: Audience,
    /// Its size in the first request, and what each turn adds.
    pub tokens: u32,
    pub growth: u32,
    /// As in [`Layout::window`].
    pub window: Option<u32>,
    pub max_age: Option<Duration>,
    /// It holds user values, or values that may be.
    pub personal: bool,
    pub has_history: bool,
    /// It ends with the history itself.
    pub ends_in_history: bool,
}

impl Segment {
    pub fn new(tier: Tier, tokens: u32) -> Self {
        Self { tier, tokens, markable: true, kept: false, max_age: None }
    }
}

impl Audience {
    /// A value of unknown tier is never shared, but is taken to last for a conversation.
    pub fn of(tier: Tier) -> Self {
        match tier {
            Tier::Static => Self::Everyone,
            Tier::Tenant => Self::Tenant,
            Tier::User => Self::User,
            Tier::History | Tier::Unknown => Self::Conversation,
            Tier::Request => Self::Nobody,
        }
    }

    pub fn tier(self) -> Tier {
        match self {
            Self::Everyone => Tier::Static,
            Self::Tenant => Tier::Tenant,
            Self::User => Tier::User,
            Self::Conversation => Tier::History,
            Self::Nobody => Tier::Request,
        }
    }
}

impl Prefix {
    /// Its size at a turn, from 0.
    pub fn tokens_at(&self, turn: u32) -> u32 {
        let held = turn.min(self.window.unwrap_or(turn));
        self.tokens.saturating_add(self.growth.saturating_mul(held))
    }

    fn extended(self, segment: &Segment) -> Self {
        let is_history = segment.tier == Tier::History;
        // Whatever follows a growing history moves with each turn, unless it joins that history.
        let audience = match (self.has_history && !is_history, segment.kept) {
            (true, true) => Audience::Conversation,
            (true, false) => Audience::Nobody,
            (false, _) => Audience::of(segment.tier),
        };
        let (tokens, growth) = if is_history { (0, segment.tokens) } else { (segment.tokens, 0) };
        Self {
            audience: self.audience.max(audience),
            tokens: self.tokens.saturating_add(tokens),
            growth: self.growth.saturating_add(growth),
            window: self.window,
            max_age: self.max_age.into_iter().chain(segment.max_age).min(),
            personal: self.personal || matches!(segment.tier, Tier::User | Tier::Unknown),
            has_history: self.has_history || is_history,
            ends_in_history: is_history,
        }
    }
}

impl Layout {
    pub fn new(segments: Vec<Segment>) -> Self {
        Self { segments, ..Self::default() }
    }

    pub fn history(&self) -> Option<usize> {
        self.segments.iter().position(|segment| segment.tier == Tier::History)
    }

    /// The prefix that ends with each segment.
    pub fn prefixes(&self) -> Vec<Prefix> {
        let extend = |prefix: &mut Prefix, segment| {
            *prefix = prefix.extended(segment);
            Some(*prefix)
        };
        self.segments
            .iter()
            .scan(Prefix { window: self.window, ..Prefix::default() }, extend)
            .collect()
    }
}
