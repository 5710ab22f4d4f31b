//! Reads the label in the fixed text just before a value.

use super::Context;
use super::name::{self, Guess, Meaning};
use super::vocabulary::vocabulary;
use super::words::{self, Word};
use crate::model::{Evidence, Tier};

/// How far back a label can start, in bytes.
const REACH: usize = 120;
/// More words than this are a sentence, whose last word need not name what follows.
const MOST_WORDS: usize = 4;

/// What leads up to a value: `Customer: `, `<question>`, a heading, or `The time is `.
pub(super) struct Lead {
    words: Vec<Word>,
    /// It ends as a label does, and not in the middle of a sentence.
    is_label: bool,
}

impl Lead {
    pub fn before(text: &str) -> Self {
        let near = &text[text.ceil_char_boundary(text.len().saturating_sub(REACH))..];
        let trimmed = near.trim_end_matches(|c: char| c.is_whitespace() || "\"'`*".contains(c));
        let own_line = near[trimmed.len()..].contains('\n');
        let line = trimmed.rsplit('\n').next().unwrap_or_default().trim_start();
        let tag = line.strip_suffix('>').and_then(|open| open.rsplit_once('<'));
        // A line that ends in `@<username>` or `List<User>` shows a format, and opens no element.
        let is_glued = |c: char| c.is_ascii_alphanumeric() || "@/#$_-".contains(c);
        let tag = tag.filter(|(before, _)| !(own_line && before.ends_with(is_glued)));
        let clause = match tag {
            Some((_, tag)) if tag.starts_with('/') => "",
            Some((_, tag)) => tag,
            None => last_clause(line.trim_end_matches([':', '：', '='])),
        };
        let mut words = words::split(clause);
        let linked = words.pop_if(|last| last == "is").is_some();
        let is_label =
            linked || tag.is_some() || line.starts_with('#') || line.ends_with([':', '：', '=']);
        if own_line && !is_label {
            words.clear();
        }
        words.retain(|word| word != "s" && word != "the");
        Self { words, is_label }
    }

    /// A label such as `Timestamp:`, which names a time without saying that it is the present.
    pub fn bare_clock(&self) -> Option<Guess> {
        let guess = name::of_words(&self.words, Context::Template).filter(|_| self.is_label)?;
        matches!(guess.meaning, Meaning::Clock(_)).then_some(guess)
    }

    /// `Customer:` and `User name:` head a person, and `Customer support:` does not.
    pub fn names_person(&self) -> bool {
        let is_form = |word: &Word| vocabulary().forms.contains(word.as_str()) || word == "email";
        vocabulary().owners.longest(&self.words).is_some() || self.words.last().is_some_and(is_form)
    }

    /// What it says of the value that follows, whose own name is `name`.
    pub fn guess(&self, name: &str, context: Context) -> Option<Guess> {
        if let Some(found) = vocabulary().labels.longest(&self.words) {
            return name::trusted(found, context);
        }
        self.clock().or_else(|| self.noun(name, context))
    }

    /// `Time:` alone may head any time, so a clock's label must speak of the present.
    fn clock(&self) -> Option<Guess> {
        let length = self.words.iter().rev().take_while(|word| name::is_clock_word(word)).count();
        let ending = &self.words[self.words.len() - length..];
        let guess = name::of_words(ending, Context::Code)?;
        // Any sentence may end in `right now:`.
        let is_whole = length == self.words.len()
            || self.is_label && ending.iter().any(|word| name::names_clock(word));
        (is_whole && matches!(guess.meaning, Meaning::Clock(_))).then_some(guess)
    }

    fn noun(&self, name: &str, context: Context) -> Option<Guess> {
        if !self.is_label || self.words.is_empty() {
            return None;
        }
        // A name that is only a form, such as `name` or `id`, completes its label.
        let mut words = self.words[self.words.len().saturating_sub(MOST_WORDS)..].to_vec();
        let own = name::words_of(name);
        // In "Scratchpad: {notes_path}", the label is about what the path leads to.
        let is_an_address =
            own.last().is_some_and(|word| vocabulary().addresses.contains(word.as_str()));
        if own.iter().all(|word| vocabulary().forms.contains(word.as_str())) {
            words.extend(own);
        }
        let guess = name::of_words(&words, context)?;
        // Labels such as `Context:`, `Title:` and `User navigation payload:` head all sorts of things.
        let is_generic = || {
            let known_head = vocabulary().heads.longest(&words).is_some();
            name::of_words(&words, Context::Code)
                .is_none_or(|strict| strict.evidence == Evidence::WeakName && !known_head)
        };
        match guess.meaning {
            Meaning::Clock(_) => None,
            Meaning::Kind(kind)
                if self.words.len() > MOST_WORDS
                    || is_generic()
                    || is_an_address && kind.tier == Tier::Request =>
            {
                Some(guess.weakened())
            }
            Meaning::Kind(_) => Some(guess),
        }
    }
}

fn last_clause(line: &str) -> &str {
    let ends = ['.', ',', ';', ':', '!', '?', '|', '{', '。', '，', '；', '：'];
    // A remark in brackets is no part of the label: `Current time (UTC)`.
    let line =
        line.strip_suffix(')').and_then(|open| open.rsplit_once('(')).map_or(line, |it| it.0);
    line.rsplit(ends).next().unwrap_or_default()
}
