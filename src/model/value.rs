//! What is known about a value that a prompt takes in.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Label, Span};

/// What a part of a prompt changes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// A deploy.
    Static,
    /// The customer organisation.
    Tenant,
    /// The person or their session.
    User,
    /// Earlier turns, which only grow.
    History,
    /// Every call.
    Request,
    /// Not known. Never treated as static in a plan, and never a warning by itself.
    Unknown,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Static => "static",
            Self::Tenant => "tenant",
            Self::User => "user",
            Self::History => "history",
            Self::Request => "request",
            Self::Unknown => "unknown",
        }
    }

    /// Rises as fewer requests share the value, and gives the best order in a prompt. Unknown
    /// ranks just after static: any evidence of change outranks it.
    pub fn narrowness(self) -> u8 {
        match self {
            Self::Static => 0,
            Self::Unknown => 1,
            Self::Tenant => 2,
            Self::User => 3,
            Self::History => 4,
            Self::Request => 5,
        }
    }
}

/// How far a tier can be trusted, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Evidence {
    /// A name that means different things in different projects. Backs a note at most.
    WeakName,
    /// A telling name or label, or data flow through a call that could not be read.
    Name,
    /// Data flow, seen from end to end.
    Flow,
    /// A comment or the config.
    Declared,
}

/// The smallest step of a clock that shows in the text, finest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    Second,
    Minute,
    Hour,
    Day,
    Month,
    Year,
}

/// Why the order of a value's items may differ between requests or processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DisorderCause {
    Set,
    HashMap,
    DirectoryListing,
    Shuffle,
    RemoteListing,
    /// Items are added as concurrent tasks finish.
    Completion,
    /// Rows of a query that has no order.
    Query,
    /// JSON of a mapping that came from outside, with its keys unsorted.
    JsonKeys,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disorder {
    pub cause: DisorderCause,
    /// Where the unordered collection is made or declared.
    pub born: Span,
    /// The expression whose order is first read, which is where a sort belongs. For
    /// [`DisorderCause::JsonKeys`] it is the serialising call.
    pub read: Span,
    pub evidence: Evidence,
}

/// What a per-request value is for, where that changes how it is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// A folder or branch that a session works in.
    Place,
    /// The id of one conversation.
    Session,
    /// The caller's turn, which the next request sends again as history.
    Question,
    /// What a whole conversation is about, such as an issue.
    Job,
    /// Looked up for one turn, and left out of the history.
    Retrieved,
    /// An id or a counter, which the model is not asked to work on.
    Bookkeeping,
}

/// How a value shapes the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Printed,
    /// It picks among branches, whose parts follow.
    Condition,
    /// It is the list of a loop, whose parts follow.
    Iterated,
}

/// A value at the place where it enters a prompt.
#[derive(Clone, Debug)]
pub struct Value {
    /// As written, without a leading dot or `$`: `customer.firstName`.
    pub name: String,
    /// The input that it stems from, such as the list of a loop. Values with one root are one cause.
    pub root: String,
    pub usage: Usage,
    pub tier: Tier,
    pub evidence: Evidence,
    /// Why it has that tier, as a clause: "it is read from `datetime.now()`".
    pub reason: String,
    /// Set when it shows the current time. A time read from stored data has none.
    pub clock: Option<Precision>,
    /// It is read once for many requests, as when a conversation starts or an object is made.
    pub is_read_once: bool,
    pub disorder: Option<Disorder>,
    pub purpose: Option<Purpose>,
    /// A key, password or one-time token.
    pub secret: bool,
    /// A list of tools, a manual or the like, which may be far larger than the text around it.
    pub may_be_large: bool,
    /// Its declared size.
    pub tokens: Option<u32>,
    /// How long it is declared to stay true.
    pub max_age: Option<Duration>,
    /// How it got here, from where it is born on through includes and calls.
    pub trail: Vec<Label>,
}

impl Value {
    /// A printed value about which nothing is known yet.
    pub fn unknown(name: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            root: name.clone(),
            name,
            usage: Usage::Printed,
            tier: Tier::Unknown,
            evidence: Evidence::WeakName,
            reason: "nothing shows what it changes with".to_owned(),
            clock: None,
            is_read_once: false,
            disorder: None,
            purpose: None,
            secret: false,
            may_be_large: false,
            tokens: None,
            max_age: None,
            trail: Vec::new(),
        }
    }
}
