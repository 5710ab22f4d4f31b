//! What library calls and types do, from `rules/calls.toml`, `rules/types.toml` and the config.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::form::{Language, Name};

/// What a call does with its subject: a method's receiver, or else its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Reads the current time.
    Clock,
    /// Reads the current date.
    ClockDay,
    /// Reads the current time when it has no argument.
    ClockIfBare,
    /// Formats the current time, unless it is given another.
    ClockFormat,
    /// Gives a new value on every call.
    Random,
    /// Gives the same value for a whole deployment.
    Fixed,

    TimeFormat,
    /// Shows a time to the second or finer.
    TimeFull,
    TimeHour,
    TimeDay,
    TimeMonth,
    TimeYear,
    TimeZone,
    /// Formats a time with `Intl` options.
    TimeLocale,
    /// The same, showing only the date when it has no options.
    TimeLocaleDay,
    /// Makes a formatter from `Intl` options.
    TimeFormatter,
    /// Rounds a time down to the unit that it is given.
    TimeTruncate,
    /// Clears a time's hours.
    TimeClear,
    /// Gives the time between its subject and now.
    TimeSince,

    Set,
    HashMap,
    /// Makes a container that keeps itself sorted.
    Sorted,
    Listing,
    RemoteListing,
    /// Runs the query that its receiver has built.
    Query,
    /// Gives results as their tasks finish.
    Completion,
    /// Gives a mapping whose key order another system decides.
    OutsideMapping,
    Shuffle,
    ShuffleInPlace,
    Sort,
    SortInPlace,

    /// Gives its subject, as far as tiers and order go.
    Keep,
    LastArgument,
    /// Gives its subject, or else its argument.
    Or,
    /// Gives its `default`, or calls its `default_factory`.
    FieldDefault,
    /// Gives the numbers that a loop counts through.
    Range,
    /// Calls its subject.
    Invoke,
    Empty,
    /// Gives a number or a truth that does not depend on order.
    Count,
    Get,
    /// The same, and takes the key out.
    Take,
    /// Gives one of the items.
    Pick,
    Slice,
    Split,
    Keys,
    Values,
    Items,
    Enumerate,
    Map,
    FlatMap,
    /// Folds the items of its subject onto its last argument.
    Reduce,

    /// Joins the items of its subject.
    Join,
    /// Joins the items of its argument.
    JoinOnto,
    Concat,
    /// Gives its subject with the other arguments as new items.
    ConcatItems,
    /// Makes a record of its arguments and keywords.
    Merge,
    Json,
    JsonSorted,

    /// Adds items.
    Append,
    /// Adds text.
    Write,
    Prepend,
    Extend,
    /// Puts its last argument at a position or key.
    Insert,
    Put,

    /// Reads the file that it names.
    Load,
    /// Fills `{name}` placeholders, or formats a time.
    Format,
    Printf,
    /// Makes a template of a string or of messages, with `{name}` placeholders.
    Template,
    /// Fills such a template, if its receiver is one.
    Fill,
    /// Fills a template of any syntax.
    Render,
    /// Renders its subject into its first argument.
    Execute,
    Replace,
    /// Makes a table of the patterns and replacements that it is given in turn.
    Replacer,
    /// Replaces in its argument what its subject's table names.
    ReplaceByTable,
    /// Replaces in its first argument what its subject matches.
    ReplaceFirst,
    /// Replaces in its last argument.
    ReplaceLast,

    /// Makes a message of a role and its content.
    Message,
    SystemMessage,
    UserMessage,
    AssistantMessage,
}

impl Effect {
    pub fn mutates(self) -> bool {
        use Effect::*;
        matches!(
            self,
            Take | TimeClear
                | Append
                | Write
                | Prepend
                | Extend
                | Insert
                | Put
                | SortInPlace
                | ShuffleInPlace
                | Execute
        )
    }

    /// These are told by their name even where the project defines them itself.
    pub fn makes_a_message(self) -> bool {
        matches!(
            self,
            Self::Message | Self::SystemMessage | Self::UserMessage | Self::AssistantMessage
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TypeEffect {
    Set,
    HashMap,
    Sorted,
    /// Stands for its first argument.
    Wrapper,
}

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
        let mut calls: Table<Effect> =
            toml::from_str(include_str!("../../rules/calls.toml")).expect("a test parses it");
        calls.reverse();
        for (section, effects) in &calls {
            library.add(language_named(section), effects, false);
        }
        let types: Table<TypeEffect> =
            toml::from_str(include_str!("../../rules/types.toml")).expect("a test parses it");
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

pub fn last_segment(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

fn language_named(section: &str) -> Option<Language> {
    Language::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(
        section,
    ))
    .ok()
}
