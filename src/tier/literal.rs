//! Finds times, ids, people and secrets that are written as fixed text.
//!
//! Prompts are full of dates, ids and names that never change, so each needs a label that says
//! otherwise, and none counts inside an example.

use std::ops::Range;

use super::label::Lead;
use super::name::Meaning;
use super::{Context, Verdict, words};
use crate::base::secret;
use crate::model::{Evidence, Precision, Tier};

/// Words that introduce an example, in lower case.
const EXAMPLE_CUES: &[&str] = &[
    "example",
    "e.g.",
    "for instance",
    "such as",
    "sample",
    "few-shot",
    "suppose",
    "assume",
    "format",
    "示例",
    "例如",
    "样例",
    "格式",
];
/// How much of a line is read for a value, in bytes.
const LONGEST_VALUE: usize = 80;

/// A value written as text. Its name never holds the text itself.
pub struct Literal {
    pub range: Range<usize>,
    pub name: &'static str,
    pub verdict: Verdict,
}

/// The labelled times, request ids and people in `text`, in order.
pub fn literals(text: &str) -> Vec<Literal> {
    Scanner::default().labelled(text)
}

/// Follows the sections of one block's text, to know which are examples.
#[derive(Default)]
pub(super) struct Scanner {
    /// The level of the heading that opened a section of examples. A line of prose opens one at the
    /// deepest level, so that any heading ends it.
    examples_from: Option<usize>,
    in_fence: bool,
}

impl Scanner {
    /// `read_labels` is off where only secrets count.
    pub fn find(&mut self, text: &str, read_labels: bool) -> Vec<Literal> {
        let mut found = if read_labels { self.labelled(text) } else { Vec::new() };
        for secret in secret::find(text) {
            if !has_example_cue(line_before(text, secret.range.start)) {
                let reason = format!("it is written like a {}", secret.kind.name());
                let verdict = Verdict::new(Tier::Static, Evidence::Name, reason);
                let verdict = Verdict { secret: true, ..verdict };
                found.push(Literal { range: secret.range, name: secret.kind.name(), verdict });
            }
        }
        found.sort_by_key(|literal| literal.range.start);
        found.dedup_by(|next, kept| next.range.start < kept.range.end);
        found
    }

    fn labelled(&mut self, text: &str) -> Vec<Literal> {
        let mut found = Vec::new();
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            self.follow(line.trim());
            if self.examples_from.is_none() && !self.in_fence {
                found.extend(value_starts(line).filter_map(|at| literal_at(text, offset + at)));
            }
            offset += line.len();
        }
        found
    }

    fn follow(&mut self, line: &str) {
        let level = line.bytes().take_while(|&byte| byte == b'#').count();
        if line.starts_with("```") {
            self.in_fence = !self.in_fence;
        }
        if self.in_fence {
            return;
        }
        if level > 0 && self.examples_from.is_none_or(|open| level <= open) {
            self.examples_from = has_example_cue(line).then_some(level);
        } else if line.starts_with("</") && has_example_cue(line) {
            self.examples_from = None;
        } else if self.examples_from.is_none() && introduces_examples(line) {
            self.examples_from = Some(usize::MAX);
        }
    }
}

fn introduces_examples(line: &str) -> bool {
    let is_title = line.len() < 24 || line.starts_with('<') && line.len() < LONGEST_VALUE;
    (is_title || line.trim_end_matches('*').ends_with([':', '：'])) && has_example_cue(line)
}

fn has_example_cue(line: &str) -> bool {
    let line = line.to_lowercase();
    EXAMPLE_CUES.iter().any(|cue| {
        // `information` holds `format`.
        line.match_indices(cue)
            .any(|(at, _)| !line[..at].ends_with(|c: char| c.is_ascii_lowercase()))
    })
}

fn line_before(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(2 * LONGEST_VALUE))..at];
    near.rsplit('\n').next().unwrap_or_default()
}

/// Where a value could start: after a colon, an equals sign, a tag or `is`.
fn value_starts(line: &str) -> impl Iterator<Item = usize> {
    let bytes = line.as_bytes();
    let ends_label = move |&end: &usize| match bytes[end - 1] {
        b':' => end < 2 || !bytes[end - 2].is_ascii_digit(),
        b'=' | b'>' => true,
        b's' => bytes[..end].ends_with(b" is"),
        0x9A | 0xAF => ["：", "是"].iter().any(|word| bytes[..end].ends_with(word.as_bytes())),
        _ => false,
    };
    (1..line.len()).filter(ends_label).map(|end| {
        line.len() - line[end..].trim_start_matches([' ', '\t', '"', '\'', '`', '*']).len()
    })
}

fn literal_at(text: &str, start: usize) -> Option<Literal> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_VALUE)];
    let rest = rest.lines().next()?;
    let (time, id, person) = (time(rest), id(rest), person(rest));
    time.map(|(length, _)| length).or(id).or(person)?;
    let lead = Lead::before(&text[..start]);
    let guess = lead.guess("", Context::Code).filter(|it| it.evidence > Evidence::WeakName);
    let guess = guess.or_else(|| lead.guess("name", Context::Code));
    let (name, length, guess) = match (guess, time) {
        (Some(guess), Some((length, unit))) if matches!(guess.meaning, Meaning::Clock(_)) => {
            ("timestamp", length, guess.with_clock(unit))
        }
        (_, Some((length, unit))) => {
            // A bare `Timestamp:` with the time of day is a clock; a bare `Date:` is any date.
            let guess = lead.bare_clock().filter(|_| unit == Precision::Second)?;
            ("timestamp", length, guess.with_clock(unit))
        }
        (Some(guess), None) => match (guess.tier(), id, person) {
            (Tier::Request | Tier::User | Tier::Tenant, Some(length), _) => ("id", length, guess),
            (Tier::User, None, Some(length)) if lead.names_person() => ("person", length, guess),
            _ => return None,
        },
        (None, None) => return None,
    };
    if guess.evidence == Evidence::WeakName || has_example_cue(line_before(text, start)) {
        return None;
    }
    Some(Literal { range: start..start + length, name, verdict: guess.verdict("its label")? })
}

/// The length and precision of a date, with or without a time of day.
fn time(text: &str) -> Option<(usize, Precision)> {
    let is_part = |word: &str| {
        let word = word.trim_matches([',', '.', '(', ')']);
        word.starts_with(|c: char| c.is_ascii_digit()) || is_calendar_word(word)
    };
    let text = text.split(['<', '"', '|', '，', '。']).next()?;
    let length: usize =
        text.split_inclusive(' ').take_while(|word| is_part(word.trim())).map(str::len).sum();
    let written = text[..length].trim_end_matches([' ', ',', '.', '(', ')']);
    let numbers = || written.split(|c: char| !c.is_ascii_digit());
    let has_year = numbers().any(|number| number.len() == 4 && number.starts_with("20"));
    let is_epoch = matches!(written.len(), 10 | 13) && numbers().count() == 1;
    let time_of_day = written.split(['+', ' ']).find(|word| word.contains(':'));
    let precision = match time_of_day.map(|word| word.matches(':').count()) {
        Some(1) => Precision::Minute,
        Some(_) => Precision::Second,
        None if is_epoch => Precision::Second,
        None if has_year && written.len() > 4 => Precision::Day,
        None => return None,
    };
    Some((written.len(), precision))
}

fn is_calendar_word(word: &str) -> bool {
    const STEMS: &[&str] = &[
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec", "Mon",
        "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "UTC", "GMT",
    ];
    matches!(word, "at" | "AM" | "PM" | "am" | "pm")
        || STEMS.iter().any(|stem| word.starts_with(stem))
}

/// The length of a UUID or another generated id.
fn id(text: &str) -> Option<usize> {
    let id = text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '-' || c == '_')).next()?;
    let mut digits: Vec<_> = id.bytes().filter(u8::is_ascii_digit).collect();
    let count = digits.len();
    digits.dedup();
    let is_made_up = digits.len() < 2 || ["1234", "xxx", "XXX"].iter().any(|it| id.contains(it));
    (id.len() >= 6 && count >= 3 && !is_made_up).then_some(id.len())
}

/// The length of a full name or a mail address that stands alone.
fn person(text: &str) -> Option<usize> {
    let field = text.split([',', ';', '(', '<', '"', '|']).next()?.split(". ").next()?;
    let field = field.trim_end_matches(['.', ' ', '*', '\r']);
    let is_name = |word: &str| {
        word.starts_with(char::is_uppercase)
            && word.contains(char::is_lowercase)
            && word.chars().all(|c| c.is_alphabetic() || c == '-' || c == '\'')
    };
    let is_address = field.contains('@') && !field.contains(' ') && !field.contains("example");
    let is_full_name = (2..=3).contains(&field.split(' ').count())
        && field.split(' ').all(is_name)
        && super::name::of_words(&words::split(field), Context::Template).is_none();
    (is_address || is_full_name).then_some(field.len())
}
