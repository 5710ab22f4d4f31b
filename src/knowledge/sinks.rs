//! Tells system prompts and tool lists by their names, from `rules/sinks.toml` and the config.

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::names::{Phrases, Words};

/// The config's `sinks`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SinkSettings {
    /// Variables, keywords and functions that hold or take a system prompt.
    pub system: Vec<String>,
    /// Keywords and functions that hold or take a list of tools.
    pub tools: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sinks {
    system: Phrases,
    system_near_models: Phrases,
    pub system_keys: Phrases,
    pub companions: Phrases,
    pub agents: Phrases,
    pub agent_keys: Phrases,
    taking_verbs: Phrases,
    pub system_methods: Phrases,
    pub system_decorators: Phrases,
    makers_of_prompts: Phrases,
    pub system_roles: Phrases,
    endings: Phrases,
    links: Phrases,
    tails: Phrases,
    vetoes: Phrases,
    message_verbs: Phrases,
    pub tools: Phrases,
    pub tool_types: Phrases,
    pub tool_makers: Phrases,
    pub tool_results: Phrases,
    pub tool_keys: Phrases,
    pub tool_methods: Phrases,
    pub texts: Phrases,
    pub turn_makers: Phrases,
    pub users_turns: Phrases,
    pub markup: Vec<String>,
    pub documented_prompts: Phrases,
    pub schemas: Phrases,
    pub schema_keys: Phrases,
    #[serde(deserialize_with = "any_of")]
    model_words: AhoCorasick,
    pub provider_calls: Phrases,
    pub plain_framework_calls: Phrases,
    pub ai_sdk_calls: Phrases,
    pub question_keys: Vec<String>,
    pub servers: Phrases,
    pub clock_options: IndexMap<String, String>,
    pub text_keys: IndexMap<String, String>,
    /// The user's own names, which are matched whole.
    #[serde(skip)]
    declared_system: Phrases,
    #[serde(skip)]
    pub declared_tools: Phrases,
}

/// What a name says about the system text that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Sure,
    NearModels,
}

fn any_of<'de, D: serde::Deserializer<'de>>(list: D) -> Result<AhoCorasick, D::Error> {
    let search = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(Vec::<String>::deserialize(list)?);
    search.map_err(serde::de::Error::custom)
}

impl Sinks {
    pub(super) fn new(own: &SinkSettings) -> Self {
        let mut sinks: Self = super::parse(include_str!("../../rules/sinks.toml"));
        sinks.tools.extend(&own.tools);
        sinks.declared_tools.extend(&own.tools);
        sinks.declared_system.extend(&own.system);
        sinks
    }

    pub fn naming(&self, name: &str) -> Option<Naming> {
        if self.declared_system.is(name) {
            return Some(Naming::Sure);
        }
        let is_named = self.system.within(name) || self.system_near_models.within(name);
        let words = is_named.then(|| Words::of(name))?;
        let (naming, phrase) = (self.system.find(&words).map(|found| (Naming::Sure, found)))
            .or_else(|| Some((Naming::NearModels, self.system_near_models.find(&words)?)))?;
        let mut rest = words.each(phrase.end..words.count()).take_while(|it| !self.links.is(it));
        let vetoes = |word| {
            self.vetoes.is(word) || naming == Naming::NearModels && self.message_verbs.is(word)
        };
        let is_vetoed = words.each(0..phrase.end).any(vetoes);
        (rest.all(|word| self.endings.is(word) || self.tails.is(word)) && !is_vetoed)
            .then_some(naming)
    }

    /// Whether a call with this name is given a system prompt, and does not make one.
    pub fn takes_system_prompt(&self, call: &str, is_near_models: bool) -> bool {
        let has_verb = || self.taking_verbs.ending(&Words::of(call), 1).is_some();
        self.declared_system.is(call)
            || self
                .naming(call)
                .is_some_and(|naming| (naming == Naming::Sure || is_near_models) && has_verb())
    }

    pub fn is_system_prompt(&self, name: &str) -> bool {
        self.naming(name).is_some()
    }

    /// A system message may be sent at any point of a conversation, but the system prompt opens it.
    pub fn is_prompt_proper(&self, name: &str) -> bool {
        self.naming(name) == Some(Naming::Sure)
    }

    /// Whether a function that returns a system message opens a conversation with it, as
    /// `build_messages` does and `add_time_message` does not.
    pub fn makes_prompts(&self, function: &str) -> bool {
        self.makers_of_prompts.within(function)
            && (!self.message_verbs.at_an_edge(function) || self.is_system_prompt(function))
    }

    pub fn is_tail(&self, name: &str) -> bool {
        self.tails.within(name)
    }

    /// With names of their own in the config, users have said that any file may hold a prompt.
    pub(super) fn speaks_of_models(&self, text: &str) -> bool {
        !(self.declared_system.stems().is_empty() && self.declared_tools.stems().is_empty())
            || self.model_words.is_match(text)
    }

    /// The lists of which [`Self::may_name_a_sink`] needs a phrase.
    pub(super) fn clues(&self) -> [&Phrases; 14] {
        [
            &self.declared_system,
            &self.system,
            &self.system_near_models,
            &self.system_keys,
            &self.system_decorators,
            &self.system_roles,
            &self.tools,
            &self.tool_types,
            &self.tool_makers,
            &self.schema_keys,
            &self.tool_methods,
            &self.texts,
            &self.turn_makers,
            &self.documented_prompts,
        ]
    }

    pub(super) fn may_name_a_sink(&self, name: &str) -> bool {
        let whole = [
            &self.system_keys,
            &self.system_decorators,
            &self.tools,
            &self.tool_makers,
            &self.schema_keys,
            &self.documented_prompts,
        ];
        whole.iter().any(|phrases| phrases.is(name))
            || self.system_roles.ends(name)
            || self.tool_types.ends(name)
            || self.is_system_prompt(name)
    }
}
