//! What library calls and types do, from `rules/calls.toml`, `rules/types.toml` and the config.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Effect, TypeEffect, parse};
use crate::base::names::last_segment;
use crate::form::{Language, Name};

/// The config's `calls`: for each effect, the project's own functions that have it.
pub type Calls = IndexMap<Effect, Vec<String>>;

struct Pattern {
    language: Option<Language>,
    form: Form,
    effect: Effect,
    is_declared: bool,
}

enum Form {
    Method,
    /// The whole path.
    Exactly(Name),
    /// The last segments of the path.
    EndingIn(Name),
}

pub struct Library {
    /// By last name. The config comes first, then each language, then what holds for any.
    calls: FxHashMap<Name, Vec<Pattern>>,
    types: FxHashMap<(Language, Name), TypeEffect>,
}

type Table<K> = IndexMap<String, IndexMap<K, Vec<String>>>;

impl Library {
    pub fn new(declared: &Calls) -> Self {
        let mut library = Self { calls: FxHashMap::default(), types: FxHashMap::default() };
        library.add(None, declared, true);
        let mut calls: Table<Effect> = parse(include_str!("../../rules/calls.toml"));
        calls.reverse();
        for (section, effects) in &calls {
            library.add(language_named(section), effects, false);
        }
        let types: Table<TypeEffect> = parse(include_str!("../../rules/types.toml"));
        for (section, effects) in &types {
            for (&effect, names) in effects {
                let key = |name: &String| Some(((language_named(section)?, name.into()), effect));
                library.types.extend(names.iter().filter_map(key));
            }
        }
        library.calls.values_mut().for_each(|patterns| {
            patterns.sort_by_key(|pattern| (!pattern.is_declared, pattern.language.is_none()));
        });
        library
    }

    fn add(&mut self, language: Option<Language>, effects: &Calls, is_declared: bool) {
        for (&effect, patterns) in effects {
            for written in patterns {
                let form = match written.strip_prefix("*.") {
                    Some(end) => Form::EndingIn(end.into()),
                    None if written.starts_with('.') => Form::Method,
                    None if written.contains('.') || is_declared => Form::EndingIn(written.into()),
                    None => Form::Exactly(written.into()),
                };
                let patterns = self.calls.entry(last_segment(written).into()).or_default();
                patterns.push(Pattern { language, form, effect, is_declared });
            }
        }
    }

    fn patterns(&self, language: Language, name: &str) -> impl Iterator<Item = &Pattern> {
        let patterns = self.calls.get(name).map_or(&[][..], Vec::as_slice);
        patterns.iter().filter(move |pattern| pattern.language.is_none_or(|it| it == language))
    }

    pub fn method(&self, language: Language, name: &str) -> Option<Effect> {
        let is_method = |pattern: &&Pattern| matches!(pattern.form, Form::Method);
        self.patterns(language, name).find(is_method).map(|pattern| pattern.effect)
    }

    /// The effect of the function with this dotted path.
    pub fn function(&self, language: Language, path: &str) -> Option<Effect> {
        self.patterns(language, last_segment(path)).find(|it| it.matches(path)).map(|it| it.effect)
    }

    /// An effect that holds even where the project defines the function itself.
    pub fn overriding(&self, language: Language, path: &str) -> Option<Effect> {
        let overrides =
            |it: &&Pattern| (it.is_declared || it.effect.makes_a_message()) && it.matches(path);
        self.patterns(language, last_segment(path)).find(overrides).map(|it| it.effect)
    }

    pub fn may_mutate(&self, language: Language, name: &str) -> bool {
        self.patterns(language, name).any(|pattern| pattern.effect.mutates())
    }

    pub fn may_have(
        &self,
        language: Language,
        name: &str,
        wanted: impl Fn(Effect) -> bool,
    ) -> bool {
        self.patterns(language, name).any(|pattern| wanted(pattern.effect))
    }

    pub fn type_effect(&self, language: Language, name: &str) -> Option<TypeEffect> {
        self.types.get(&(language, name.into())).copied()
    }
}

impl Pattern {
    fn matches(&self, path: &str) -> bool {
        match &self.form {
            Form::Method => false,
            Form::Exactly(whole) => whole == path,
            Form::EndingIn(end) => path
                .strip_suffix(end.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
        }
    }
}

fn language_named(section: &str) -> Option<Language> {
    Language::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(
        section,
    ))
    .ok()
}
