//! One use of the application's own cache, on the way to or from a model.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Evidence, Tier, Value};
use crate::base::{Label, Span};

#[derive(Clone, Debug)]
pub struct Cache {
    /// The function that uses it.
    pub symbol: String,
    pub content: Content,
    /// The lookup, or what memoises the function.
    pub lookup: Span,
    pub store: Span,
    /// What a hit saves.
    pub work: Span,
    /// It matches questions by their meaning.
    pub is_semantic: bool,
    pub lifetime: Lifetime,
    /// Entries are removed somewhere, or the key holds a version.
    pub is_invalidated: bool,
    /// What the key is made from.
    pub key: Vec<Keyed>,
    /// A key that is made elsewhere may hold anything.
    pub is_key_in_sight: bool,
    /// A clock or a random value in the key.
    pub renewed_by: Option<Value>,
    /// What tells requests apart and is not in the key.
    pub unkeyed: Vec<Unkeyed>,
    /// What the work reads that can change under one key.
    pub frozen: Vec<Frozen>,
    pub failure: Option<Failure>,
    /// A permission check that only a miss reaches.
    pub late_check: Option<Span>,
    /// Requests can miss at the same time, and nothing makes them wait for one another.
    pub misses_race: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Answer,
    Embedding,
    /// The handle of a prefix that the provider holds, such as a Gemini cache resource.
    Resource,
    Prompt,
    /// Retrieved text or a tool's result.
    Context,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Forever,
    Fixed(Duration),
    /// Entries expire, or may: it does not show when.
    Unknown,
}

/// What a key may have to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KeyPart {
    Tenant,
    User,
    Permissions,
    Session,
    Model,
    SystemPrompt,
    Tools,
    History,
    Locale,
    Experiment,
    Version,
    Settings,
    /// What narrows a search.
    #[serde(skip)]
    Filter,
    /// Any other text of the prompt.
    #[serde(skip)]
    Text,
}

#[derive(Clone, Debug)]
pub struct Keyed {
    /// As written: `tenant.id`.
    pub name: String,
    /// The part that it settles, as `user.id` does the user and `user.plan` does not.
    pub part: Option<KeyPart>,
}

#[derive(Clone, Debug)]
pub struct Unkeyed {
    /// As written: `request.user`.
    pub name: String,
    pub part: KeyPart,
    pub evidence: Evidence,
    /// The work reads it. Otherwise it is only in scope.
    pub is_read: bool,
    pub trail: Vec<Label>,
}

#[derive(Clone, Debug)]
pub struct Frozen {
    pub name: String,
    pub kind: Changing,
    pub span: Span,
    pub evidence: Evidence,
    /// How long it is declared to stay true.
    pub max_age: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Changing {
    Permissions,
    Clock,
    Data,
}

/// Where something other than a whole answer comes from.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// An error's text, or a stand-in for the answer.
    Fallback,
    /// What there is of the answer after an error that is ignored.
    Interrupted,
    /// A promise, which stays after it rejects.
    Rejection,
    /// An answer that a token limit may have cut off.
    Truncated,
}

impl Cache {
    /// A cache about which nothing is known but its places.
    pub fn new(symbol: impl Into<String>, content: Content, lookup: Span, work: Span) -> Self {
        Self {
            symbol: symbol.into(),
            content,
            lookup,
            store: lookup,
            work,
            is_semantic: false,
            lifetime: Lifetime::Unknown,
            is_invalidated: false,
            key: Vec::new(),
            is_key_in_sight: false,
            renewed_by: None,
            unkeyed: Vec::new(),
            frozen: Vec::new(),
            failure: None,
            late_check: None,
            misses_race: false,
        }
    }
}

impl Content {
    pub fn name(self) -> &'static str {
        match self {
            Self::Answer => "answer",
            Self::Embedding => "embedding",
            Self::Resource => "cache resource",
            Self::Prompt => "prompt",
            Self::Context => "context",
        }
    }
}

impl KeyPart {
    /// It says who is asking, or what they may see.
    pub fn is_principal(self) -> bool {
        self <= Self::Permissions
    }

    pub fn tier(self) -> Option<Tier> {
        match self {
            Self::Tenant => Some(Tier::Tenant),
            Self::User | Self::Permissions | Self::Session => Some(Tier::User),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tenant => "tenant",
            Self::User => "user",
            Self::Permissions => "permissions",
            Self::Session => "session",
            Self::Model => "model",
            Self::SystemPrompt => "system prompt",
            Self::Tools => "tools",
            Self::History => "conversation",
            Self::Locale => "locale",
            Self::Experiment => "experiment",
            Self::Version => "data version",
            Self::Settings => "model setting",
            Self::Filter => "search filter",
            Self::Text => "prompt text",
        }
    }
}
