//! How a provider's prefix cache works, as read from `rules/providers.toml`.

use std::sync::LazyLock;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};

use crate::model::{BlockKind, Dialect, Role, Spelling, Ttl};

static PROVIDERS: LazyLock<IndexMap<String, Provider>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/providers.toml")).expect("a test reads this file")
});

/// One set of cache rules. A vendor has several when its models differ.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub name: String,
    /// The day on which the sources were read.
    pub checked: String,
    pub sources: Vec<String>,
    /// Absent when requests cannot mark breakpoints.
    pub markers: Option<Markers>,
    pub automatic: Automatic,
    /// An automatic prefix is matched in whole steps of this many tokens.
    #[serde(default = "one")]
    pub(super) step_tokens: u32,
    /// Set when the server, not the model, decides the minimum.
    pub(super) min_tokens: Option<u32>,
    /// The price of an automatic read, where it differs from that of a marked one.
    pub(super) unmarked_read: Option<f64>,
    /// Shortest first, and the first is the default. Without markers, the usual idle lifetime.
    pub ttls: Vec<Lifetime>,
    /// The usual idle lifetime for each value of `prompt_cache_retention`.
    #[serde(default)]
    retention: IndexMap<String, String>,
    /// A read restarts an entry's TTL at no charge.
    #[serde(default = "yes")]
    pub read_renews: bool,
    #[serde(default)]
    pub readable: Readable,
    /// An automatic prefix is read only if it was a whole request, or common to two earlier ones.
    #[serde(default)]
    pub whole_units: bool,
    /// Who can share an entry at all.
    pub isolation: String,
    /// The request field that splits the cache further.
    pub key: Option<String>,
    /// For each setting whose change resets the cache, the first section that is lost.
    #[serde(default)]
    pub resets: IndexMap<String, Section>,
    /// The value of each such setting that equals leaving it out.
    #[serde(default)]
    pub(super) defaults: IndexMap<String, String>,
    /// How a first system block begins that is removed before the cache sees it.
    pub strips: Option<String>,
    /// The factor on all prices for each value of `inference_geo`.
    #[serde(default)]
    pub regions: IndexMap<String, f64>,
    #[serde(default)]
    unconfirmed: Vec<Fact>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Markers {
    /// The first is the usual one.
    pub spellings: Vec<Spelling>,
    /// Breakpoints in one request, an automatic one included.
    pub slots: usize,
    pub overflow: Overflow,
    pub ttl_order: TtlOrder,
    #[serde(default)]
    pub on_tools: bool,
    /// On an assistant's text in Responses. Other APIs always take one there.
    #[serde(default = "yes")]
    pub on_output_text: bool,
    /// A marker on the request marks its last block, and takes a slot.
    #[serde(default)]
    pub on_request: bool,
    /// The positions at which a marker looks for an entry, its own included.
    pub look_back: usize,
    /// The earlier message ends at which an automatic breakpoint looks.
    #[serde(default)]
    pub implicit_look_back: usize,
    /// Adjacent tool calls are one position, and so are adjacent tool results.
    #[serde(default)]
    pub joins_tool_runs: bool,
}

/// What is cached unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Automatic {
    Never,
    /// A breakpoint after the newest message, unless `prompt_cache_options.mode` is `explicit`.
    /// It takes a slot, and its write is paid for.
    Breakpoint,
    /// Any prefix seen before, with no write fee. Only for requests without markers.
    Prefix,
}

/// What happens to markers beyond the slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overflow {
    Rejected,
    /// The earliest can still be read.
    EarliestNotWritten,
    EarliestIgnored,
}

/// What happens when a longer TTL follows a shorter one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TtlOrder {
    Rejected,
    BilledAtLongest,
}

/// When other requests can first read a new entry. Until then they write it too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readable {
    #[default]
    ResponseStart,
    ResponseEnd,
}

/// The parts of a request, in wire order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Section {
    Tools,
    System,
    Messages,
}

/// A kind of claim about a provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    Automatic,
    /// Another provider's spelling is rejected, not ignored.
    Spelling,
    Overflow,
    Ttls,
    /// A TTL is limited to one of the provider's APIs.
    TtlApi,
    TtlOrder,
    Positions,
    RequestMarker,
    LookBack,
    Renewal,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lifetime {
    #[serde(deserialize_with = "duration")]
    pub ttl: Duration,
    /// The price of a written token, as a multiple of the input price.
    pub write: f64,
    /// What a plan uses it for when the traffic is not known.
    pub suits: Option<Suits>,
    /// Only OpenAI's Responses API takes it.
    #[serde(default)]
    pub responses_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suits {
    Shared,
    Conversation,
}

impl Provider {
    /// The rules under this key of `rules/providers.toml`.
    pub fn named(id: &str) -> Option<&'static Self> {
        PROVIDERS.get(id)
    }

    pub fn ids() -> impl Iterator<Item = &'static str> {
        PROVIDERS.keys().map(String::as_str)
    }

    pub fn default_lifetime(&self) -> &Lifetime {
        &self.ttls[0]
    }

    /// The lifetime that a marker asks for, unless it is computed or the provider lacks it.
    pub fn lifetime(&self, ttl: &Ttl) -> Option<&Lifetime> {
        match ttl {
            Ttl::Default => Some(self.default_lifetime()),
            Ttl::Fixed(ttl) => self.ttls.iter().find(|lifetime| lifetime.ttl == *ttl),
            Ttl::Computed | Ttl::Invalid(_) => None,
        }
    }

    /// How long an automatic entry usually lasts unread, given `prompt_cache_retention`.
    pub fn idle_lifetime(&self, retention: Option<&str>) -> Duration {
        retention
            .and_then(|name| humantime::parse_duration(self.retention.get(name)?).ok())
            .unwrap_or(self.default_lifetime().ttl)
    }

    /// No request can ask for an entry to outlast this unread.
    pub fn longest_lifetime(&self) -> Duration {
        let retained = self.retention.keys().map(|name| self.idle_lifetime(Some(name)));
        retained.chain(self.ttls.iter().map(|it| it.ttl)).max().unwrap_or_default()
    }

    /// Whether a static prefix before varying text is read back only if it has a marker.
    pub fn needs_marker(&self) -> bool {
        self.automatic != Automatic::Prefix
    }

    pub fn can_mark(&self, role: Role, kind: BlockKind, dialect: Option<Dialect>) -> bool {
        self.markers.as_ref().is_some_and(|markers| match kind {
            BlockKind::Thinking | BlockKind::DeferredTool => false,
            BlockKind::ToolDefinition => markers.on_tools,
            _ if role == Role::Tools => markers.on_tools,
            _ => {
                role != Role::Assistant
                    || dialect != Some(Dialect::OpenAiResponses)
                    || markers.on_output_text
            }
        })
    }
}

impl super::Model {
    /// Whether a fact about this model's provider is sure enough to back an error.
    pub fn confirms(&self, fact: Fact) -> bool {
        self.matched != super::Match::Unknown && !self.provider.unconfirmed.contains(&fact)
    }
}

/// A TTL as providers write it: `5m`, `1h`.
pub fn format_ttl(ttl: Duration) -> String {
    match ttl.as_secs() {
        seconds if seconds > 0 && seconds % 3600 == 0 => format!("{}h", seconds / 3600),
        seconds if seconds > 0 && seconds % 60 == 0 => format!("{}m", seconds / 60),
        seconds => format!("{seconds}s"),
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    humantime::parse_duration(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn one() -> u32 {
    1
}

fn yes() -> bool {
    true
}
