//! Why tokens that could have been read from the cache were not.

use crate::model::Tier;
use crate::replay::cache::Miss;
use crate::replay::setup::Rejection;
use crate::replay::summary::Anchor;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Clock,
    Id,
    RequestValue,
    TenantValue,
    UserValue,
    Order,
    ChangingTools,
    /// The system text changes once, or seldom, within a conversation.
    EditedSystem,
    Setting(&'static str),
    Model,
    CacheKey,
    /// The newest turn differs between conversations, and the only breakpoint follows it.
    MarkedQuestion,
    /// A separate last message is not sent again.
    DroppedTurn,
    /// The newest turn is sent again in another form.
    EditedTurn,
    RewrittenHistory,
    Stranded,
    Expired,
    Parallel,
    LookBack,
    TooShort,
    Unmarked,
    UnmarkedHistory,
    Rejected(Rejection),
    /// The provider read less than its rules allow.
    Shortfall,
    // No layout avoids those from here on.
    FirstUse,
    NewText,
    Deploy,
    Compaction,
    /// The pause was longer than any TTL.
    Idle,
}

impl From<Miss> for Reason {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Expired => Self::Expired,
            Miss::NotReady => Self::Parallel,
            Miss::OutOfReach => Self::LookBack,
        }
    }
}

impl Reason {
    pub(super) fn of_principal(tier: Tier) -> Self {
        if tier == Tier::Tenant { Self::TenantValue } else { Self::UserValue }
    }

    pub fn is_waste(self) -> bool {
        self < Self::FirstUse
    }

    /// What a person would edit, where no single value is at fault.
    pub fn anchor(self) -> Anchor {
        match self {
            Self::ChangingTools => Anchor::Tools,
            Self::RewrittenHistory | Self::EditedTurn | Self::UnmarkedHistory => Anchor::History,
            Self::MarkedQuestion
            | Self::DroppedTurn
            | Self::Expired
            | Self::LookBack
            | Self::TooShort
            | Self::Rejected(_) => Anchor::Marker,
            Self::Setting(_) | Self::Model | Self::CacheKey | Self::Parallel | Self::Shortfall => {
                Anchor::Call
            }
            _ => Anchor::Text,
        }
    }

    /// The rule of `check` that finds the same fault, or a name of its own where traffic alone shows it.
    pub fn rule(self) -> &'static str {
        match self {
            Self::Clock => "timestamp-in-prefix",
            Self::Id
            | Self::RequestValue
            | Self::Setting(_)
            | Self::MarkedQuestion
            | Self::DroppedTurn => "volatile-in-prefix",
            Self::TenantValue | Self::UserValue => "principal-in-prefix",
            Self::Order => "unstable-order",
            Self::CacheKey => "volatile-cache-key",
            Self::Stranded => "stranded-static-text",
            Self::TooShort => "prefix-too-short",
            Self::Unmarked | Self::UnmarkedHistory => "missing-breakpoint",
            Self::Rejected(Rejection::TooMany) => "too-many-breakpoints",
            Self::Rejected(Rejection::TtlOrder) => "ttl-order",
            Self::Rejected(Rejection::Invalid) => "invalid-breakpoint",
            Self::RewrittenHistory | Self::EditedTurn => "rewritten-history",
            Self::ChangingTools => "changing-tools",
            Self::EditedSystem => "edited-system-prompt",
            Self::Model => "model-switch",
            Self::Shortfall => "provider-shortfall",
            Self::FirstUse => "first-use",
            Self::NewText => "new-text",
            Self::Deploy => "deploy",
            Self::Compaction => "compaction",
            Self::Expired | Self::Idle => "expired-entry",
            Self::Parallel => "parallel-write",
            Self::LookBack => "look-back-exceeded",
        }
    }

    /// What happens, as a sentence.
    pub fn message(self) -> String {
        let sentence = match self {
            Self::Setting(name) => return format!("`{name}` changes, which resets the cache."),
            Self::Clock => "A clock changes the prefix.",
            Self::Id => "An id changes the prefix on every request.",
            Self::RequestValue => "A value changes the prefix from one request to the next.",
            Self::TenantValue => "A tenant's value splits text that all tenants could share.",
            Self::UserValue => "A user's value splits text that all users could share.",
            Self::Order => "The same tools, keys or lines come in changing order.",
            Self::Model => "The model changes within a conversation, and each has its own cache.",
            Self::CacheKey => "The cache key is new on every request, so nothing is shared.",
            Self::MarkedQuestion => "The first breakpoint comes after the question.",
            Self::DroppedTurn => "The breakpoint covers text that the next request drops.",
            Self::EditedTurn => "The newest message is sent again in another form.",
            Self::ChangingTools => "The tool list changes, and all else stands behind it.",
            Self::EditedSystem => "The system prompt is edited within a conversation.",
            Self::Shortfall => "The provider read less than these requests allow by its rules.",
            Self::FirstUse => "A prompt is sent for the first time.",
            Self::NewText => {
                "Questions, answers and values are sent for the first time, or are too short to cache."
            }
            Self::Deploy => "The tools or the system prompt are edited for everyone.",
            Self::Compaction => "A history is compacted.",
            Self::Idle => "A prompt rests for longer than the provider's longest TTL.",
            Self::RewrittenHistory => "Earlier messages are dropped or edited between turns.",
            Self::Stranded => "Static text follows text that varies.",
            Self::Expired => "The entry expired before it was needed again.",
            Self::Parallel => "Requests were sent before the first of them had been answered.",
            Self::LookBack => "The entry lies further back than any breakpoint looks.",
            Self::TooShort => "The shared prefix is under the model's minimum.",
            Self::Unmarked => "No breakpoint follows the shared text.",
            Self::UnmarkedHistory => "No breakpoint follows the history.",
            Self::Rejected(Rejection::TooMany) => "The provider rejects so many breakpoints.",
            Self::Rejected(Rejection::TtlOrder) => {
                "The provider rejects a long TTL after a short one."
            }
            Self::Rejected(Rejection::Invalid) => "The provider rejects a marker's block or TTL.",
        };
        sentence.to_owned()
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Clock | Self::Id | Self::RequestValue => "Move it into the newest user turn.",
            Self::TenantValue | Self::UserValue => "Move it below the breakpoint.",
            Self::Order => "Sort them before they are written into the prompt.",
            Self::Setting(_) => "Keep it the same for all requests that share a prefix.",
            Self::Model => "Keep one model for a conversation.",
            Self::CacheKey => "Use one key for each tenant, or none.",
            Self::MarkedQuestion | Self::Unmarked => {
                "Put a breakpoint at the end of the static text."
            }
            Self::EditedTurn => {
                "Store each message as it was sent, or add context in a message of its own."
            }
            Self::ChangingTools => {
                "Send the same tools each time, and defer those that are seldom needed."
            }
            Self::EditedSystem => "Keep it fixed, and append new instructions as a message.",
            Self::Shortfall => {
                "Look for what the log does not show: several accounts or regions, or a gateway that drops \
                 markers or reorders keys."
            }
            Self::FirstUse | Self::NewText | Self::Deploy | Self::Compaction | Self::Idle => {
                "No layout avoids this."
            }
            Self::DroppedTurn => "Mark the last block that the next request sends again unchanged.",
            Self::RewrittenHistory => "Only append; trim or summarise seldom, in large steps.",
            Self::Stranded => "Move the static text up, above the breakpoint.",
            Self::Expired => "A longer TTL may pay; the proposed plan has one if it does.",
            Self::Parallel => "Send one request first, and the rest once its response begins.",
            Self::LookBack => "Keep a breakpoint where the previous request had its last.",
            Self::TooShort => {
                "Add static text, such as examples, or use a model with a lower minimum."
            }
            Self::UnmarkedHistory => "Put a breakpoint on the newest turn.",
            Self::Rejected(Rejection::TooMany) => "Remove the markers of earlier turns.",
            Self::Rejected(Rejection::TtlOrder) => "Put every long TTL before the first short one.",
            Self::Rejected(Rejection::Invalid) => {
                "Mark a block that holds text, with a supported TTL."
            }
        }
    }
}
