//! Why tokens that could have been read from the cache were not.

use crate::model::Tier;
use crate::replay::cache::Miss;
use crate::replay::setup::Rejection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Clock,
    Id,
    RequestValue,
    TenantValue,
    UserValue,
    Order,
    Setting(&'static str),
    Model,
    CacheKey,
    /// The newest turn differs between conversations, and the only breakpoint follows it.
    MarkedQuestion,
    /// The newest turn is sent again in another form.
    ChangedTurn,
    RewrittenHistory,
    Stranded,
    Expired,
    Parallel,
    LookBack,
    TooShort,
    Unmarked,
    UnmarkedHistory,
    Rejected(Rejection),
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

    /// The rule of `check` that finds the same fault, or a name of its own where traffic alone shows it.
    pub fn rule(self) -> &'static str {
        match self {
            Self::Clock => "timestamp-in-prefix",
            Self::Id
            | Self::RequestValue
            | Self::Setting(_)
            | Self::Model
            | Self::MarkedQuestion
            | Self::ChangedTurn => "volatile-in-prefix",
            Self::TenantValue | Self::UserValue => "principal-in-prefix",
            Self::Order => "unstable-order",
            Self::CacheKey => "volatile-cache-key",
            Self::Stranded => "stranded-static-text",
            Self::TooShort => "prefix-too-short",
            Self::Unmarked | Self::UnmarkedHistory => "missing-breakpoint",
            Self::Rejected(Rejection::TooMany) => "too-many-breakpoints",
            Self::Rejected(Rejection::TtlOrder) => "ttl-order",
            Self::Rejected(Rejection::Invalid) => "invalid-breakpoint",
            Self::RewrittenHistory => "rewritten-history",
            Self::Expired => "expired-entry",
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
            Self::ChangedTurn => "The breakpoint covers text that the next request drops.",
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
            Self::ChangedTurn => "Mark the last block that the next request sends again unchanged.",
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
