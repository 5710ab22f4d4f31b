//! Tells system prompts and tool lists by their names, from `rules/sinks.toml` and the config.

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tier::words::{Word, split};

/// The config's `sinks`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Names {
    /// Variables, keywords and functions that hold or take a system prompt.
    pub system: Vec<String>,
    /// Keywords and functions that hold or take a list of tools.
    pub tools: Vec<String>,
}

/// Names in any case style, as their words.
#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Phrases(Vec<Vec<Word>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    system: Phrases,
    system_near_models: Phrases,
    pub system_keys: Phrases,
    pub companions: Phrases,
    pub agents: Phrases,
    pub agent_keys: Phrases,
    taking_verbs: Vec<String>,
    pub system_methods: Phrases,
    pub system_decorators: Phrases,
    endings: Vec<String>,
    links: Vec<String>,
    tails: Vec<String>,
    vetoes: Vec<String>,
    message_verbs: Vec<String>,
    pub tools: Phrases,
    pub tool_types: Phrases,
    pub tool_makers: Phrases,
    pub tool_keys: Vec<String>,
    model_words: Vec<String>,
    pub provider_calls: Vec<String>,
    pub clock_options: IndexMap<String, String>,
}

pub struct Sinks {
    pub vocabulary: Vocabulary,
    /// The user's own names, which are matched whole.
    pub declared: Vec<String>,
    declared_system: Vec<String>,
    model_words: AhoCorasick,
}

/// What a name says about the system text that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Sure,
    NearModels,
}

impl From<Vec<String>> for Phrases {
    fn from(phrases: Vec<String>) -> Self {
        Self(phrases.iter().map(|phrase| split(phrase)).collect())
    }
}

impl Phrases {
    pub fn has(&self, name: &str) -> bool {
        let initial =
            name.bytes().find(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase());
        self.0.iter().any(|phrase| phrase[0].bytes().next() == initial)
            && self.0.contains(&split(name))
    }

    pub fn ends(&self, name: &str) -> bool {
        let words = split(name);
        self.0.iter().any(|phrase| words.ends_with(phrase))
    }

    /// The words that follow one of the phrases.
    fn after<'a>(&self, words: &'a [Word]) -> Option<&'a [Word]> {
        self.0.iter().find_map(|phrase| {
            let start = words.windows(phrase.len()).position(|window| window == phrase)?;
            Some(&words[start + phrase.len()..])
        })
    }
}

fn lists(list: &[String], word: &Word) -> bool {
    list.iter().any(|listed| listed == word)
}

impl Sinks {
    pub fn new(names: &Names) -> Self {
        let mut vocabulary: Vocabulary =
            toml::from_str(include_str!("../../../rules/sinks.toml")).expect("a test parses it");
        vocabulary
            .tools
            .0
            .extend(names.tools.iter().map(|name| split(name)).filter(|words| !words.is_empty()));
        let model_words =
            AhoCorasick::builder().ascii_case_insensitive(true).build(&vocabulary.model_words);
        Self {
            vocabulary,
            declared: [&names.system[..], &names.tools].concat(),
            declared_system: names.system.clone(),
            model_words: model_words.expect("a few short words always fit"),
        }
    }

    pub fn naming(&self, name: &str) -> Option<Naming> {
        if self.is_declared_system(name) {
            return Some(Naming::Sure);
        }
        // Every phrase has one of these, and most names have none.
        let has = |part: &[u8]| {
            name.as_bytes().windows(part.len()).any(|it| it.eq_ignore_ascii_case(part))
        };
        if !has(b"sys") && !has(b"instruct") && !has(b"developer") {
            return None;
        }
        let vocabulary = &self.vocabulary;
        let words = split(name);
        let (naming, rest) = (vocabulary.system.after(&words).map(|rest| (Naming::Sure, rest)))
            .or_else(|| Some((Naming::NearModels, vocabulary.system_near_models.after(&words)?)))?;
        let is_ending = |word| lists(&vocabulary.endings, word) || lists(&vocabulary.tails, word);
        let own = rest.iter().take_while(|word| !lists(&vocabulary.links, word));
        let vetoes = |word| {
            lists(&vocabulary.vetoes, word)
                || naming == Naming::NearModels && lists(&vocabulary.message_verbs, word)
        };
        let is_vetoed = words[..words.len() - rest.len()].iter().any(vetoes);
        (own.into_iter().all(is_ending) && !is_vetoed).then_some(naming)
    }

    /// Whether a call with this name is given a system prompt, and does not make one.
    pub fn takes_system_prompt(&self, call: &str, is_near_models: bool) -> bool {
        let has_verb =
            || split(call).first().is_some_and(|verb| lists(&self.vocabulary.taking_verbs, verb));
        self.is_declared_system(call)
            || self
                .naming(call)
                .is_some_and(|naming| (naming == Naming::Sure || is_near_models) && has_verb())
    }

    fn is_declared_system(&self, name: &str) -> bool {
        self.declared_system.iter().any(|declared| declared == name)
    }

    pub fn is_system_prompt(&self, name: &str) -> bool {
        self.naming(name).is_some()
    }

    /// A system message may be sent at any point of a conversation, but the system prompt opens it.
    pub fn is_prompt_proper(&self, name: &str) -> bool {
        self.naming(name) == Some(Naming::Sure)
    }

    pub fn is_tail(&self, name: &str) -> bool {
        split(name).iter().any(|word| lists(&self.vocabulary.tails, word))
    }

    pub fn speaks_of_models(&self, text: &str) -> bool {
        self.model_words.is_match(text)
    }
}
