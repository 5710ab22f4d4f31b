//! A model with its provider's rules, its limits and its prices.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{Framing, Provider, Tokenizer, Tokens, format_ttl};
use crate::model::{Dialect, Spelling};

#[derive(Clone, Debug)]
pub struct Model {
    /// As the user wrote it; empty when none was named.
    pub written: String,
    /// The known model whose figures are used; empty when there is none.
    pub id: String,
    pub matched: Match,
    pub provider: &'static Provider,
    /// Other providers' markers, which a gateway on the way translates.
    pub converted: Vec<Spelling>,
    /// A shorter prefix is not cached.
    pub min_tokens: u32,
    /// The minimum is this model's own, and its sources agree.
    pub minimum_confirmed: bool,
    /// An automatic prefix is matched in whole steps of this many tokens.
    pub step_tokens: u32,
    /// USD for a million input tokens.
    pub input_price: f64,
    /// The price of a cached token, as a multiple of the input price.
    pub read: f64,
    /// Above this many input tokens, all prices are multiplied by this factor.
    pub long_context: Option<(u32, f64)>,
    /// The factor on all prices for `speed: "fast"`.
    pub fast: Option<f64>,
    /// The effort that holds unasked, where it is not the provider's usual one.
    pub effort: Option<&'static str>,
    pub tokenizer: Tokenizer,
    pub framing: Framing,
}

/// How a model's figures were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Exact,
    /// They are those of its nearest relative.
    Family,
    /// No model is named, but the request's shape or markers show the provider.
    Provider,
    /// The id means nothing to us, or there is none.
    Unknown,
}

/// A model described in the config. What is left out comes from `like`, or else from its own id.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OwnModel {
    /// A known model that it behaves like, such as the one behind a deployment name.
    pub like: Option<String>,
    /// Whose cache rules hold, such as `anthropic`, `azure` or `vllm`.
    #[serde(deserialize_with = "known_provider")]
    pub provider: Option<String>,
    /// The shortest prefix that is cached.
    pub min_tokens: Option<u32>,
    /// USD for a million input tokens.
    pub input_price: Option<f64>,
    /// USD for a million tokens read from the cache.
    pub read_price: Option<f64>,
}

/// A provider's marker, ready to be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marker {
    pub key: &'static str,
    pub fields: Vec<(&'static str, String)>,
}

impl Marker {
    /// As a member of a JSON object, which is valid YAML too.
    pub fn json(&self) -> String {
        let fields = self.fields.iter().map(|(name, value)| format!(r#""{name}": "{value}""#));
        format!(r#""{}": {{{}}}"#, self.key, fields.collect::<Vec<_>>().join(", "))
    }
}

impl Model {
    /// Whether a marker written this way takes effect, directly or through a gateway.
    pub fn accepts(&self, spelling: Spelling) -> bool {
        matches!(spelling, Spelling::Framework | Spelling::Declared)
            || self.converted.contains(&spelling)
            || self.provider.markers.as_ref().is_some_and(|it| it.spellings.contains(&spelling))
    }

    /// How to write a marker in a request of this shape.
    pub fn spelling(&self, dialect: Option<Dialect>) -> Option<Spelling> {
        let own = *self.provider.markers.as_ref()?.spellings.first()?;
        let foreign_shape = dialect.is_some_and(|dialect| dialect != Dialect::BedrockConverse);
        let invoked = own == Spelling::CachePoint && foreign_shape;
        Some(if invoked && self.accepts(Spelling::CacheControl) {
            Spelling::CacheControl
        } else {
            own
        })
    }

    /// The key of a marker and its fields. The default TTL is left out, as some models refuse it.
    pub fn marker(&self, dialect: Option<Dialect>, ttl: Duration) -> Option<Marker> {
        let (key, field, value) = match self.spelling(dialect)? {
            Spelling::CachePoint => ("cachePoint", "type", "default"),
            Spelling::PromptCacheBreakpoint => ("prompt_cache_breakpoint", "mode", "explicit"),
            _ => ("cache_control", "type", "ephemeral"),
        };
        let ttl = (ttl != self.provider.default_lifetime().ttl).then(|| ("ttl", format_ttl(ttl)));
        Some(Marker { key, fields: [(field, value.to_owned())].into_iter().chain(ttl).collect() })
    }

    /// The tokens of the instructions that the provider adds to a request with tools.
    pub fn tool_prompt(&self) -> u32 {
        self.tokenizer.scale(self.framing.tool_prompt[0]).likely
    }

    /// The size at which the model is shown a tool, or a piece of one, whose JSON is of this size.
    pub fn shown_tool(&self, json: &str, size: Tokens) -> Tokens {
        let change = json.matches('"').count() as f64 * self.framing.schemas.tokens_for_a_quote();
        let changed = |tokens: u32| (f64::from(tokens) + change).round() as u32;
        let likely = changed(size.likely);
        Tokens {
            low: changed(size.low).min(size.low),
            likely,
            high: changed(size.high).max(size.high),
        }
    }

    /// The value of a setting that equals leaving it out.
    pub fn default_of(&self, setting: &str) -> Option<&str> {
        let own = self.effort.filter(|_| setting == "output_config.effort");
        own.or(self.provider.defaults.get(setting).map(String::as_str))
    }

    /// What to call it in a message.
    pub fn name(&self) -> &str {
        let names = [&self.written, &self.id, &self.provider.name];
        names.into_iter().find(|name| !name.is_empty()).map_or("", String::as_str)
    }

    /// What had to be assumed about it, as a clause for the output.
    pub fn assumption(&self) -> Option<String> {
        let Self { written, id, provider, min_tokens, .. } = self;
        let subject = if written.is_empty() {
            "no model is named".to_owned()
        } else {
            format!("`{written}` is not a known model")
        };
        let assumed = match self.matched {
            Match::Exact => return None,
            _ if !id.is_empty() => format!("the figures of {id}"),
            _ if provider.markers.is_none() => {
                format!("automatic caching and a {min_tokens}-token minimum")
            }
            _ => format!("{}'s rules and a {min_tokens}-token minimum", provider.name),
        };
        Some(format!("{subject}, so {assumed} are assumed"))
    }
}

fn known_provider<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let id = String::deserialize(deserializer)?.to_ascii_lowercase();
    if Provider::named(&id).is_none() {
        let known = Provider::ids().collect::<Vec<_>>().join(", ");
        return Err(serde::de::Error::custom(format!(
            "unknown provider `{id}`; use one of {known}"
        )));
    }
    Ok(Some(id))
}
