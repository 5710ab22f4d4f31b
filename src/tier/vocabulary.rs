//! `rules/variables.toml`, indexed on first use.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::base::names::{Phrases, Word};
use crate::model::{Precision, Purpose, Tier};

/// The most words in a phrase.
const LONGEST_PHRASE: usize = 4;

/// A family of names that share a tier and a reason.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kind {
    pub tier: Tier,
    /// Completes "its name says that it is".
    pub is: String,
    pub purpose: Option<Purpose>,
    #[serde(default)]
    pub large: bool,
    #[serde(default)]
    pub secret: bool,
    /// An owner does not change it: `user_input_format` is a format.
    #[serde(default)]
    pub decisive: bool,
    telling: Option<String>,
    common: Option<String>,
    generic: Option<String>,
    weak: Option<String>,
    owners: Option<String>,
    common_owners: Option<String>,
    overriding: Option<String>,
    labels: Option<String>,
}

/// The list that a phrase stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Telling,
    Common,
    Generic,
    /// A generic phrase behind words that are not known.
    Qualified,
    Weak,
}

/// A phrase found at the end of some words.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub kind: &'static Kind,
    pub trust: Trust,
    /// The index of its first word.
    pub start: usize,
}

type Meanings = Phrases<(&'static Kind, Trust)>;

pub(super) struct Vocabulary {
    pub heads: Meanings,
    pub owners: Meanings,
    pub overriding: Meanings,
    pub labels: Meanings,
    pub holders: FxHashSet<&'static str>,
    pub forms: FxHashSet<&'static str>,
    pub adjectives: FxHashSet<&'static str>,
    pub short: FxHashSet<&'static str>,
    /// Last words of a name that says where a thing is kept.
    pub addresses: FxHashSet<&'static str>,
    pub switches: FxHashSet<&'static str>,
    pub clock_units: FxHashMap<&'static str, Precision>,
    pub clock_present: FxHashSet<&'static str>,
    pub clock_fillers: FxHashSet<&'static str>,
    pub headings: &'static HeadingWords,
    pub translations: &'static FxHashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Data {
    holders: String,
    forms: String,
    adjectives: String,
    short: String,
    addresses: String,
    switches: String,
    clock: ClockWords,
    headings: HeadingWords,
    kinds: Vec<Kind>,
    translations: FxHashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HeadingWords {
    pub people: String,
    pub facts: String,
    pub others: String,
    pub labels: Vec<ForeignLabel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ForeignLabel {
    pub like: String,
    pub words: [String; 2],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClockWords {
    second: String,
    minute: String,
    hour: String,
    day: String,
    month: String,
    year: String,
    present: String,
    fillers: String,
}

pub(super) fn vocabulary() -> &'static Vocabulary {
    static DATA: LazyLock<Data> = LazyLock::new(|| {
        toml::from_str(include_str!("../../rules/variables.toml"))
            .expect("the tests read the built-in vocabulary")
    });
    static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::new(&DATA));
    &VOCABULARY
}

impl Vocabulary {
    fn new(data: &'static Data) -> Self {
        let set = |list: &'static String| list.split_whitespace().collect();
        let [mut heads, mut owners, mut overriding, mut labels] =
            std::array::from_fn(|_| Phrases::default());
        for kind in &data.kinds {
            heads.add(kind, Trust::Telling, &kind.telling);
            heads.add(kind, Trust::Common, &kind.common);
            heads.add(kind, Trust::Generic, &kind.generic);
            heads.add(kind, Trust::Weak, &kind.weak);
            owners.add(kind, Trust::Telling, &kind.owners);
            owners.add(kind, Trust::Common, &kind.common_owners);
            overriding.add(kind, Trust::Common, &kind.overriding);
            labels.add(kind, Trust::Common, &kind.labels);
        }
        Self {
            heads,
            owners,
            overriding,
            labels,
            holders: set(&data.holders),
            forms: set(&data.forms),
            adjectives: set(&data.adjectives),
            short: set(&data.short),
            addresses: set(&data.addresses),
            switches: set(&data.switches),
            clock_units: data.clock.units(),
            clock_present: set(&data.clock.present),
            clock_fillers: set(&data.clock.fillers),
            headings: &data.headings,
            translations: &data.translations,
        }
    }
}

impl ClockWords {
    fn units(&self) -> FxHashMap<&str, Precision> {
        [
            (&self.second, Precision::Second),
            (&self.minute, Precision::Minute),
            (&self.hour, Precision::Hour),
            (&self.day, Precision::Day),
            (&self.month, Precision::Month),
            (&self.year, Precision::Year),
        ]
        .into_iter()
        .flat_map(|(list, precision)| list.split_whitespace().map(move |word| (word, precision)))
        .collect()
    }
}

impl Meanings {
    fn add(&mut self, kind: &'static Kind, trust: Trust, list: &Option<String>) {
        for pattern in list.iter().flat_map(|list| list.split_whitespace()) {
            expand(Word::default(), pattern, &mut |phrase| {
                self.insert(phrase, (kind, trust));
            });
        }
    }

    /// The longest phrase that `words` end with.
    pub(super) fn longest(&self, words: &[Word]) -> Option<Match> {
        (words.len().saturating_sub(LONGEST_PHRASE)..words.len()).find_map(|start| {
            let key: Word = words[start..].iter().map(Word::as_str).collect();
            let (kind, trust) = self.get(&key).copied().or_else(|| {
                let &(kind, trust) = self.get(&singular(&key)?)?;
                // A request has one tenant, one user and one question, so `merchants` are its data.
                let is_only_one = matches!(kind.tier, Tier::Tenant | Tier::User)
                    || kind.purpose == Some(Purpose::Question);
                Some((
                    kind,
                    if is_only_one && trust == Trust::Telling { Trust::Common } else { trust },
                ))
            })?;
            Some(Match { kind, trust, start })
        })
    }

    /// The phrases among `words`, last first.
    pub(super) fn among<'a>(&'a self, words: &'a [Word]) -> impl Iterator<Item = Match> + 'a {
        (1..=words.len()).rev().filter_map(|end| self.longest(&words[..end]))
    }
}

/// Calls `found` with each phrase that `pattern` spells, after `done`.
fn expand(mut done: Word, pattern: &str, found: &mut impl FnMut(Word)) {
    let (plain, rest) = pattern.split_once('{').unwrap_or((pattern, ""));
    done.extend(plain.split('_'));
    let Some((choices, rest)) = rest.split_once('}') else { return found(done) };
    for choice in choices.split(',') {
        let mut longer = done.clone();
        longer.extend(choice.split('_'));
        expand(longer, rest, found);
    }
}

fn singular(plural: &str) -> Option<Word> {
    if let Some(stem) = plural.strip_suffix("ies") {
        return Some(Word::from(stem) + "y");
    }
    let ending = if plural.ends_with("ches") { "es" } else { "s" };
    plural.strip_suffix(ending).map(Word::from)
}
