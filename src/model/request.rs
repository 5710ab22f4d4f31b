//! What is known of a request as a whole, and of the code around it.

use super::Value;
use crate::base::{FileId, Label, Span};

/// How code sends a prompt.
#[derive(Clone, Debug, Default)]
pub struct ProviderCall {
    /// Nothing adds a marker between this call and the provider.
    pub shows_all_markers: bool,
    /// No library moves a marker before the provider gets it.
    pub is_sent_as_laid_out: bool,
    /// Its function names a marker, or calls one that does.
    pub is_near_markers: bool,
    /// It stands in a loop that adds to its turns.
    pub is_in_a_loop: bool,
    /// The function that makes the prompt also sends it, with no earlier turns.
    pub is_one_shot: bool,
    pub has_tools: bool,
    pub turns: Turns,
    /// The variable in which the request is first kept, if it is not written in the call.
    pub made_at: Option<Span>,
    /// The most messages of the history that it sends, if it drops the oldest.
    pub window: Option<u32>,
    pub tool_change: Option<ToolChange>,
    /// The markers that are written and not sent.
    pub dropped: Vec<DroppedMarker>,
    /// The places of the markers whose text may be empty.
    pub on_empty_text: Vec<Span>,
    /// Its SDK leaves out the markers that the provider has no slot for.
    pub drops_excess_markers: bool,
}

impl ProviderCall {
    /// The change of tools, where there are earlier turns for it to lose.
    pub fn tools_in_conversation(&self) -> Option<&ToolChange> {
        self.tool_change.as_ref().filter(|_| self.turns != Turns::Absent)
    }
}

/// Where a request's earlier turns come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Turns {
    /// None can be seen.
    #[default]
    Absent,
    /// A caller's list is sent as it is.
    Passed,
    /// A caller's list is added to.
    Extended,
    /// Each is made in sight.
    Built,
}

#[derive(Clone, Debug)]
pub struct ToolChange {
    pub span: Span,
    /// What picks the tools. Absent where one call of a conversation leaves them out.
    pub cause: Option<Value>,
    /// It is seen to happen in the course of an ordinary conversation.
    pub is_sure: bool,
}

#[derive(Clone, Debug)]
pub struct DroppedMarker {
    pub span: Span,
    /// The option that the SDK reads in its place.
    pub expected: &'static str,
}

/// What is found outside any one prompt.
#[derive(Debug, Default)]
pub struct RequestFacts {
    pub rewrites: Vec<Rewrite>,
    pub gates: Vec<Gate>,
    pub usages: Vec<UsageUse>,
    pub lost_markers: Vec<LostMarker>,
    pub reading_cached_counts: Vec<FileId>,
}

/// A place in a function.
#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    pub symbol: String,
}

/// What is sent for a message depends on how many follow it.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub site: Site,
    pub kind: RewriteKind,
    /// The list, as written.
    pub history: String,
    /// How many messages from the end it acts, where that is a constant.
    pub distance: Option<u32>,
    pub bound: Bound,
    /// The way to the model, which is the last.
    pub trail: Vec<Label>,
}

/// What a history is cut to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Chosen,
    /// None, unless a caller sets one.
    Optional,
    /// All that the model can take.
    ContextWindow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RewriteKind {
    /// Only the last few messages are kept.
    Window,
    /// The oldest messages are given up until the rest fits.
    Trim,
    /// A message is changed once enough others follow it.
    Pruning,
    /// The last message gets text that is not stored with it.
    Reminder,
}

impl RewriteKind {
    pub fn drops_the_oldest(self) -> bool {
        matches!(self, Self::Window | Self::Trim)
    }
}

/// A test of the model's name that decides on markers, and that newer models fail.
#[derive(Clone, Debug)]
pub struct Gate {
    pub site: Site,
    pub accepted: &'static str,
    pub rejected: &'static str,
    /// Where the project names the rejected model.
    pub named_at: Option<Span>,
}

/// A count of input tokens that meets a count of cached ones.
#[derive(Clone, Debug)]
pub struct UsageUse {
    pub site: Site,
    /// The names of the two fields.
    pub input: String,
    pub cached: String,
    /// Whether the input count holds the cached one in the API that has these fields.
    pub on_the_wire: Option<bool>,
    pub kind: UsageKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UsageKind {
    Added,
    Subtracted,
    /// The cached count is taken as a share of the other.
    Divided,
    /// The fields are filled from a provider's usage.
    Filled {
        includes_cached: bool,
        /// The cached count is added or taken off on the way, so the convention is meant.
        is_converted: bool,
    },
}

#[derive(Clone, Debug)]
pub struct LostMarker {
    pub site: Site,
    /// The function whose marked result is unused, or the type whose marker is not copied.
    pub source: String,
    pub is_converted: bool,
    /// The further places where the same converter loses one.
    pub others: Vec<Span>,
}

impl RequestFacts {
    pub fn extend(&mut self, more: Self) {
        self.rewrites.extend(more.rewrites);
        self.gates.extend(more.gates);
        self.usages.extend(more.usages);
        self.lost_markers.extend(more.lost_markers);
        self.reading_cached_counts.extend(more.reading_cached_counts);
    }
}
