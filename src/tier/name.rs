//! Guesses a tier from the words of a name or a label.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::vocabulary::{Kind, Match, Trust, vocabulary};
use super::words::{self, Word};
use super::{Context, Purpose, Verdict};
use crate::model::{Evidence, Precision, Tier};

/// What some words suggest.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub meaning: Meaning,
    pub evidence: Evidence,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Clock(Precision),
    Kind(&'static Kind),
}

impl Guess {
    pub fn tier(self) -> Tier {
        match self.meaning {
            Meaning::Clock(precision) => super::tier_of_clock(precision),
            Meaning::Kind(kind) => kind.tier,
        }
    }

    pub fn weakened(self) -> Self {
        Self { evidence: Evidence::WeakName, ..self }
    }

    pub fn with_clock(self, precision: Precision) -> Self {
        Self { meaning: Meaning::Clock(precision), ..self }
    }

    pub fn purpose(self) -> Option<Purpose> {
        match self.meaning {
            Meaning::Kind(kind) => kind.purpose,
            Meaning::Clock(_) => None,
        }
    }

    fn is_secret(self) -> bool {
        matches!(self.meaning, Meaning::Kind(kind) if kind.secret)
    }

    /// `source` is what was read: "its name" or "its label".
    pub fn verdict(self, source: &str) -> Option<Verdict> {
        let (is, clock, may_be_large) = match self.meaning {
            Meaning::Clock(precision) if precision < Precision::Day => {
                ("the current time", Some(precision), false)
            }
            Meaning::Clock(precision) => ("the current date", Some(precision), false),
            Meaning::Kind(kind) => (kind.is.as_str(), None, kind.large),
        };
        let verb = if self.evidence == Evidence::WeakName { "hints" } else { "says" };
        (self.tier() != Tier::Unknown || self.is_secret()).then(|| Verdict {
            clock,
            may_be_large,
            purpose: self.purpose(),
            secret: self.is_secret(),
            ..Verdict::new(self.tier(), self.evidence, format!("{source} {verb} that it is {is}"))
        })
    }
}

/// The words of a dotted name, without the objects that only hold it.
pub(super) fn words_of(name: &str) -> Vec<Word> {
    let mut rest = name.trim_start_matches(['.', '$', '@']);
    while let Some((first, others)) = rest.split_once('.')
        && vocabulary().holders.contains(words::lowercase(first).as_str())
    {
        rest = others;
    }
    words::split(rest)
}

/// Following code meets the same few names again and again.
pub(super) fn of_name(name: &str, context: Context) -> Option<Guess> {
    thread_local! {
    static KNOWN: RefCell<FxHashMap<(Word, Context), Option<Guess>>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        *known.entry((name.into(), context)).or_insert_with(|| of_new_name(name, context))
    })
}

fn of_new_name(name: &str, context: Context) -> Option<Guess> {
    let words = words_of(name);
    if let Some(fixed) = field_of_fixed_object(name, context) {
        return Some(fixed);
    }
    // A field of an object called `user` is about the user, whatever else programs mean by that word.
    let is_field_of_user =
        name.rsplit('.').skip(1).any(|object| object.eq_ignore_ascii_case("user"));
    let guess = of_words(&words, if is_field_of_user { Context::Template } else { context })?;
    // `time.Date` and `now.year` show only the field that is read.
    let field = name.rsplit_once('.').and_then(|(_, field)| finest_unit(&words::split(field)));
    match (guess.meaning, field) {
        (Meaning::Clock(_), Some(unit)) => Some(guess.with_clock(unit)),
        _ => Some(guess),
    }
}

/// Whatever its fields are called, `tool_names.patch` is a tool's name and `schema.question` a schema.
fn field_of_fixed_object(name: &str, context: Context) -> Option<Guess> {
    let (object, _) = name.rsplit_once('.').filter(|_| context == Context::Template)?;
    let found = vocabulary().heads.longest(&words_of(object))?;
    (found.kind.decisive && found.trust == Trust::Common).then(|| trusted(found, context))?
}

pub(super) fn of_words(words: &[Word], context: Context) -> Option<Guess> {
    let (first, rest) = words.split_first()?;
    if vocabulary().switches.contains(first.as_str()) && !rest.is_empty() {
        let subject = of_noun(rest, context)?;
        return (!subject.is_secret()).then(|| subject.weakened());
    }
    clock(words, context).or_else(|| of_noun(words, context))
}

fn says_present(words: &[Word]) -> bool {
    words.iter().any(|word| vocabulary().clock_present.contains(word.as_str()))
}

pub(super) fn is_clock_word(word: &str) -> bool {
    let known = vocabulary();
    known.clock_units.contains_key(word)
        || known.clock_present.contains(word)
        || known.clock_fillers.contains(word)
}

pub(super) fn names_clock(word: &str) -> bool {
    word.contains("time") || word == "date"
}

fn finest_unit(words: &[Word]) -> Option<Precision> {
    words.iter().filter_map(|word| vocabulary().clock_units.get(word.as_str())).copied().min()
}

/// Any word that is not about clocks makes it a stored time or a duration: `due_date`, `time_limit`.
fn clock(words: &[Word], context: Context) -> Option<Guess> {
    if !words.iter().all(|word| is_clock_word(word)) {
        return None;
    }
    let now = words.iter().any(|word| word == "now").then_some(Precision::Second);
    let precision = finest_unit(words).or(now)?;

    let evidence = match context {
        _ if says_present(words) => Evidence::Name,
        Context::Code => return None,
        Context::Template if words.iter().any(|word| names_clock(word)) => Evidence::Name,
        Context::Template if precision >= Precision::Day => Evidence::WeakName,
        Context::Template => return None,
    };
    Some(Guess { meaning: Meaning::Clock(precision), evidence })
}

/// Two everyday words that say the same, as in `issue.title`, say it well.
fn agrees(head: Match, owner: Match) -> bool {
    std::ptr::eq(head.kind, owner.kind)
        || owner.kind.purpose == Some(Purpose::Job) && head.kind.tier == Tier::Request
}

fn of_noun(words: &[Word], context: Context) -> Option<Guess> {
    let known = vocabulary();
    let qualifiers = &words[..words.len() - 1];
    if let Some(found) = known.overriding.among(qualifiers).next() {
        return trusted(found, context);
    }
    let head = head(words);
    // An unknown last word does not turn `user_feedback_qa` into a fact about the user.
    if head.is_none()
        && let Some(inner) = known.heads.longest(qualifiers)
        && inner.trust == Trust::Telling
        && inner.kind.tier == Tier::Request
    {
        return trusted(Match { trust: Trust::Qualified, ..inner }, context);
    }
    if head.is_some_and(|head| head.kind.decisive || head.kind.tier == Tier::Unknown) {
        return trusted(head?, context);
    }
    // Words that belong to the head's own phrase own nothing: `user_input` is not about the user.
    let owned = head.filter(|head| head.trust == Trust::Telling).map(|head| &words[..head.start]);
    let owner = known.owners.among(owned.unwrap_or(qualifiers));
    let owner = owner.max_by_key(|owner| owner.kind.tier.narrowness());
    match (owner, head) {
        (Some(owner), Some(head)) if outranks(head, owner) => trusted(head, context),
        (Some(owner), Some(head)) if agrees(head, owner) => {
            trusted(Match { trust: Trust::Telling, ..owner }, context)
        }
        (Some(owner), _) => trusted(owner, context),
        (None, Some(head)) => trusted(head, context),
        (None, None) if context == Context::Code => None,
        (None, None) => {
            let inner = known.heads.among(qualifiers).find(|found| !found.kind.secret)?;
            trusted(inner, context).map(Guess::weakened)
        }
    }
}

/// `customer.question` is a question, but `company.report` belongs to the company.
fn outranks(head: Match, owner: Match) -> bool {
    matches!(head.trust, Trust::Telling | Trust::Common)
        && head.kind.tier.narrowness() > owner.kind.tier.narrowness()
}

/// The phrase that says what the name is. A word for its form counts only if none before it does.
fn head(words: &[Word]) -> Option<Match> {
    let known = vocabulary();
    let (last, before) = words.split_last()?;
    let whole = known.heads.longest(words);
    if known.forms.contains(last.as_str())
        && whole.is_none_or(|whole| whole.start == before.len())
        && let Some(inner) = head(before)
    {
        // The name or the description of a secret is no secret.
        return (!inner.kind.secret).then_some(inner);
    }
    whole.map(|whole| qualified(whole, words))
}

/// An unknown word before a generic one can make it anything: `welcome_message`, `status_code`.
fn qualified(found: Match, words: &[Word]) -> Match {
    let known = vocabulary();
    let is_plain = |(index, word): (usize, &Word)| {
        let same_tier = |other: Match| other.kind.tier == found.kind.tier;
        known.forms.contains(word.as_str())
            || known.adjectives.contains(word.as_str())
            || known.clock_present.contains(word.as_str())
            || known.heads.longest(&words[..=index]).is_some_and(same_tier)
    };
    if found.trust == Trust::Generic && !words[..found.start].iter().enumerate().all(is_plain) {
        return Match { trust: Trust::Qualified, ..found };
    }
    found
}

pub(super) fn trusted(found: Match, context: Context) -> Option<Guess> {
    let evidence = match (found.trust, context) {
        (Trust::Generic | Trust::Qualified, Context::Code) => return None,
        (Trust::Telling, _) | (Trust::Common | Trust::Generic, Context::Template) => Evidence::Name,
        (Trust::Common | Trust::Qualified | Trust::Weak, _) => Evidence::WeakName,
    };
    Some(Guess { meaning: Meaning::Kind(found.kind), evidence })
}
