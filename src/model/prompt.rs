//! The one model that every input becomes.
//!
//! A prompt is a flat list of parts in wire order. Each part knows its block, and the branch or loop
//! that it stands in; the arms of a branch follow one another.

use std::time::Duration;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::request::ProviderCall;
use super::{Repeats, Value};
use crate::base::{Span, Text};

#[derive(Clone, Debug)]
pub struct Prompt {
    /// Where it is defined.
    pub span: Span,
    /// The key, function or variable that names it; empty when it is the whole file.
    pub symbol: String,
    pub origin: Origin,
    pub extent: Extent,
    /// The model as the prompt names it.
    pub model: Option<String>,
    /// The API whose request shape it has, when that shows.
    pub dialect: Option<Dialect>,
    pub blocks: Vec<Block>,
    pub parts: Vec<Part>,
    pub scopes: Vec<Scope>,
    pub settings: Vec<Setting>,
    /// In code, where loops and helpers decide it: the markers that one request can carry, in wire
    /// order. Elsewhere the parts and their scopes say so.
    pub counted: Vec<CountedMarker>,
    pub call: ProviderCall,
}

/// A marker, how often a request can hold it, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CountedMarker {
    pub span: Span,
    pub breakpoint: Breakpoint,
    pub role: Role,
    pub times: Repeats,
    /// Markers with one choice and different arms never appear together.
    pub arms: Vec<(u32, u32)>,
    /// Where its block is picked by position alone, if that may be a thinking block.
    pub on_thinking: Option<(Span, super::Severity)>,
}

impl CountedMarker {
    pub fn excludes(&self, other: &Self) -> bool {
        self.arms.iter().any(|ours| other.arms.iter().any(|it| it.0 == ours.0 && it.1 != ours.1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Template,
    /// A provider's request body in a data file, where markers can be written.
    Request,
    Code,
}

/// How much of the request a prompt shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All of it, markers included.
    Whole,
    /// All of its text, but the code that sends it may add tools and markers.
    Messages,
    /// A piece, to which text may be added on both sides.
    Piece,
    /// A piece whose name, such as `*_suffix`, says that it follows the cached text.
    Tail,
    /// Only the markers that code puts on a request built elsewhere.
    Markers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Anthropic,
    BedrockConverse,
    OpenAiChat,
    OpenAiResponses,
    Gemini,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Tool definitions and output schemas.
    Tools,
    /// System and developer text.
    System,
    User,
    Assistant,
    /// The result of a tool call.
    Tool,
    /// Set at run time, as in a loop over earlier turns.
    #[serde(skip)]
    Computed,
    /// The prompt does not say.
    #[serde(skip)]
    Unstated,
}

/// A tool definition, a message, or one content block of a message.
#[derive(Clone, Debug)]
pub struct Block {
    pub role: Role,
    pub kind: BlockKind,
    /// Blocks of one message share this number.
    pub message: u32,
    pub span: Span,
}

/// What a block is, as far as that decides whether it can carry a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Text,
    ToolDefinition,
    /// A tool with `defer_loading`, which stays outside the prefix.
    DeferredTool,
    ToolCall,
    ToolResult,
    Thinking,
    Media,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    pub span: Span,
    /// An index into [`Prompt::blocks`].
    pub block: usize,
    /// The innermost branch or loop around it, as an index into [`Prompt::scopes`].
    pub scope: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum PartKind {
    Text(Text),
    Value(Box<Value>),
    /// The cached prefix ends here.
    Breakpoint(Breakpoint),
}

/// One arm of a branch, or the body of a loop.
#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The whole `if` or `for`.
    pub span: Span,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// Arms with one `choice` and different `arm`s never appear together. A guard that is tested
    /// twice has one `choice`.
    Arm {
        choice: u32,
        arm: u32,
    },
    Loop(Repeats),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakpoint {
    pub spelling: Spelling,
    pub ttl: Ttl,
    pub placement: Placement,
}

/// How a breakpoint is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Spelling {
    /// `cache_control`, as on Anthropic and Qwen.
    CacheControl,
    /// Bedrock's `cachePoint`.
    CachePoint,
    /// OpenAI's `prompt_cache_breakpoint`.
    PromptCacheBreakpoint,
    /// An option that a framework turns into the provider's marker.
    Framework,
    /// A comment or the config, which only tells the linter.
    Declared,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ttl {
    /// None is given, so the provider's default holds.
    Default,
    Fixed(Duration),
    /// Worked out at run time.
    Computed,
    /// Written, but no duration.
    Invalid(String),
}

impl Ttl {
    pub fn parse(written: &str) -> Self {
        humantime::parse_duration(written)
            .map_or_else(|_| Self::Invalid(written.to_owned()), Self::Fixed)
    }
}

/// What a marker is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Block,
    /// The message object, not one of its blocks.
    Message,
    /// The request, which lets the provider mark the last block.
    Request,
}

/// A field of the request that is no prompt text but bears on the cache, such as `tool_choice` or
/// `prompt_cache_key`.
#[derive(Clone, Debug)]
pub struct Setting {
    /// In snake case, with dots for nested fields: `prompt_cache_options.mode`.
    pub key: String,
    pub span: Span,
    /// Its text, when that is fixed.
    pub fixed: Option<String>,
    /// What it is made from otherwise.
    pub values: Vec<Value>,
}

impl Part {
    pub fn text(&self) -> Option<&Text> {
        match &self.kind {
            PartKind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        match &self.kind {
            PartKind::Value(value) => Some(value),
            _ => None,
        }
    }

    pub fn breakpoint(&self) -> Option<&Breakpoint> {
        match &self.kind {
            PartKind::Breakpoint(breakpoint) => Some(breakpoint),
            _ => None,
        }
    }
}

impl Prompt {
    pub fn new(span: Span, symbol: impl Into<String>, origin: Origin, extent: Extent) -> Self {
        Self {
            span,
            symbol: symbol.into(),
            origin,
            extent,
            model: None,
            dialect: None,
            blocks: Vec::new(),
            parts: Vec::new(),
            scopes: Vec::new(),
            settings: Vec::new(),
            counted: Vec::new(),
            call: ProviderCall::default(),
        }
    }

    pub fn role(&self, part: &Part) -> Role {
        self.blocks[part.block].role
    }

    /// Whether it opens as a prompt that stands on its own does.
    pub fn introduces_the_model(&self) -> bool {
        const OPENINGS: &[&str] = &["You are", "You're", "你是"];
        let mut texts = self.parts.iter().filter_map(Part::text);
        texts.any(|text| OPENINGS.iter().any(|opening| text.as_str().contains(opening)))
    }

    /// Whether it holds a turn of the model's, from the history or as an example.
    pub fn has_reply(&self) -> bool {
        self.blocks.iter().any(|block| block.role == Role::Assistant)
    }

    /// The branches and loops around a part, innermost first.
    pub fn scopes_of(&self, part: &Part) -> impl Iterator<Item = &Scope> {
        let scope = |index: Option<usize>| index.map(|index| &self.scopes[index]);
        std::iter::successors(scope(part.scope), move |inner| scope(inner.parent))
    }

    /// Whether two parts stand in different arms of one branch, and so never appear together.
    pub fn exclusive(&self, first: &Part, second: &Part) -> bool {
        self.arms_without(first, second).next().is_some()
    }

    /// The scopes around `first` that never appear together with `second`, from the inside out.
    pub fn arms_without(&self, first: &Part, second: &Part) -> impl Iterator<Item = usize> {
        let taken =
            |kind| if let ScopeKind::Arm { choice, .. } = kind { Some(choice) } else { None };
        let theirs = self.scopes_of(second).filter(|_| first.scope.is_some());
        let theirs = FxHashMap::from_iter(theirs.map(|it| (taken(it.kind), it.kind)));
        std::iter::successors(first.scope, |&it| self.scopes[it].parent).filter(move |&ours| {
            let ours = self.scopes[ours].kind;
            theirs.get(&taken(ours)).is_some_and(|&theirs| ours.is_rival_of(theirs))
        })
    }
}

impl ScopeKind {
    /// Whether the two are different arms of one branch.
    pub fn is_rival_of(self, other: Self) -> bool {
        matches!((self, other), (Self::Arm { choice, arm }, Self::Arm { choice: c, arm: a })
            if choice == c && arm != a)
    }
}
