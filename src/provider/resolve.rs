//! From a model id as people write it to the rules and prices that hold.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::catalogue::{self, CATALOGUE, Entry, USUAL_MINIMUM, USUAL_READ};
use super::{Match, Model, OwnModel, Provider, Tokenizer};
use crate::model::{Dialect, Part, Prompt, Spelling};

/// USD for a million tokens of a model that nobody named. Only the ratios of costs then mean much.
const NOMINAL_PRICE: f64 = 1.0;

/// The config's own models, by id. Known models are found through it too.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Models(IndexMap<String, OwnModel>);

/// Which model holds for a prompt or a request.
#[derive(Clone, Copy)]
pub struct ModelChoice<'a> {
    /// From the command line. It overrides the prompt's own.
    pub forced: Option<&'a str>,
    /// From the config, for prompts that name none.
    pub default: Option<&'a str>,
    pub models: &'a Models,
}

/// What to assume when no model is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    /// The usual minimum, and automatic caching unless the request shows its provider.
    Cautious,
    /// A current model with a price: a Claude Sonnet, unless the request shows another provider.
    Priced,
}

impl Model {
    pub fn of(prompt: &Prompt, choice: ModelChoice, fallback: Fallback) -> Self {
        if let Some(id) = choice.forced.or(prompt.model.as_deref()).or(choice.default) {
            return choice.models.resolve(id, prompt.dialect);
        }
        let marked = dialect_of_markers(prompt);
        if marked == Some(Dialect::OpenAiResponses) && fallback == Fallback::Cautious {
            return Self::bare("openai", Match::Provider);
        }
        Self::assumed(marked.or(prompt.dialect), fallback)
    }

    /// The model to go by when none is named.
    pub fn assumed(dialect: Option<Dialect>, fallback: Fallback) -> Self {
        let matched = if dialect.is_some() { Match::Provider } else { Match::Unknown };
        if fallback == Fallback::Cautious {
            // Many providers speak OpenAI's dialects, so those show nothing.
            return match dialect {
                Some(Dialect::Anthropic) => Self::bare("anthropic", matched),
                Some(Dialect::BedrockConverse) => Self::bare("bedrock", matched),
                _ => Self::bare("generic", Match::Unknown),
            };
        }
        let family = match dialect {
            Some(Dialect::OpenAiChat | Dialect::OpenAiResponses) => "gpt-5.6",
            Some(Dialect::Gemini) => "gemini",
            _ => "sonnet",
        };
        Self { written: String::new(), matched, ..known(family, dialect) }
    }

    /// Whether its price is a real one, from the catalogue or the config.
    pub fn is_priced(&self) -> bool {
        !self.id.is_empty() || self.input_price != NOMINAL_PRICE
    }

    fn bare(provider: &str, matched: Match) -> Self {
        let provider = Provider::named(provider).expect("a test checks the ids of providers");
        Self {
            written: String::new(),
            id: String::new(),
            matched,
            provider,
            converted: Vec::new(),
            min_tokens: provider.min_tokens.unwrap_or(USUAL_MINIMUM),
            minimum_confirmed: false,
            step_tokens: provider.step_tokens,
            input_price: NOMINAL_PRICE,
            read: USUAL_READ,
            long_context: None,
            fast: None,
            effort: None,
            tokenizer: Tokenizer::default(),
            framing: catalogue::usual_framing(),
        }
    }

    fn with_figures_of(self, entry: &'static Entry) -> Self {
        let row = entry.row;
        Self {
            id: entry.id.to_owned(),
            min_tokens: self.provider.min_tokens.or(row.min_tokens).unwrap_or(USUAL_MINIMUM),
            minimum_confirmed: self.matched == Match::Exact && !row.disputed,
            step_tokens: row.step_tokens.unwrap_or(self.step_tokens),
            input_price: row.input,
            read: row.read.unwrap_or(USUAL_READ),
            long_context: row.long,
            fast: row.fast,
            effort: row.effort.as_deref(),
            tokenizer: entry.tokenizer(),
            framing: entry.framing(),
            ..self
        }
    }
}

impl Models {
    /// The model that `id` names. The request's shape helps to tell who serves it.
    pub fn resolve(&self, id: &str, dialect: Option<Dialect>) -> Model {
        let id = id.trim();
        let own = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(id));
        let model = own.map_or_else(|| known(id, dialect), |(_, own)| described(id, own, dialect));
        Model { written: id.to_owned(), ..model }
    }
}

fn described(id: &str, own: &OwnModel, dialect: Option<Dialect>) -> Model {
    let mut model = known(own.like.as_deref().unwrap_or(id), dialect);
    if let Some(provider) = own.provider.as_deref().and_then(Provider::named) {
        model.provider = provider;
        model.matched = Match::Exact;
        model.step_tokens = provider.step_tokens;
        model.min_tokens = provider.min_tokens.unwrap_or(model.min_tokens);
    }
    model.min_tokens = own.min_tokens.unwrap_or(model.min_tokens);
    model.minimum_confirmed |= own.min_tokens.is_some();
    model.input_price = own.input_price.unwrap_or(model.input_price);
    if let Some(price) = own.read_price.filter(|_| model.input_price > 0.0) {
        model.read = price / model.input_price;
    }
    model
}

fn known(id: &str, dialect: Option<Dialect>) -> Model {
    let id = id.to_ascii_lowercase();
    let found = catalogue::find(&id);
    let converse = dialect == Some(Dialect::BedrockConverse);
    let route = if converse { format!("bedrock/{id}") } else { id.clone() };
    let host = CATALOGUE.hosts.iter().find(|host| host.words.iter().any(|it| route.contains(it)));
    let own = match (found, dialect) {
        (Some((entry, _)), _) => entry.group.provider.as_str(),
        (None, Some(Dialect::Anthropic | Dialect::BedrockConverse)) => "anthropic",
        (None, _) => "generic",
    };
    let hosted = host.and_then(|host| host.rules.get(own).or_else(|| host.rules.get("*")));
    let provider = hosted.map_or(own, |rules| match found {
        Some((entry, _)) => entry.group.hosted.get(rules).unwrap_or(rules),
        None => host.and_then(|host| host.hidden.as_ref()).unwrap_or(rules),
    });
    let mut model = match found {
        Some((entry, matched)) => Model::bare(provider, matched).with_figures_of(entry),
        None => Model::bare(provider, Match::Unknown),
    };
    model.converted = host.map(|host| host.converts.clone()).unwrap_or_default();
    // `vendor/model` is how LiteLLM and other gateways name models, and they translate this marker.
    if id.contains('/') && !id.starts_with("arn:") && !converse {
        model.converted.push(Spelling::CacheControl);
        // OpenRouter's own ids are of this form, without its name.
        model.converted.extend(host.is_none().then_some(Spelling::PromptCacheBreakpoint));
    }
    model
}

fn dialect_of_markers(prompt: &Prompt) -> Option<Dialect> {
    prompt.parts.iter().filter_map(Part::breakpoint).find_map(|marker| match marker.spelling {
        Spelling::CacheControl => Some(Dialect::Anthropic),
        Spelling::CachePoint => Some(Dialect::BedrockConverse),
        Spelling::PromptCacheBreakpoint => Some(Dialect::OpenAiResponses),
        Spelling::Framework | Spelling::Declared => None,
    })
}
