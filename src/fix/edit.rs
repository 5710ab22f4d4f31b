//! Changes to the text of files.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexSet;

use crate::base::{FileId, Span};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// The edits of a fix, or why there are none, as a clause.
pub type Proposal = Result<Vec<Edit>, String>;

impl Edit {
    pub fn replace(file: FileId, range: Range<usize>, text: impl Into<String>) -> Self {
        Self { span: Span::new(file, range), text: text.into() }
    }

    pub fn insert(file: FileId, at: usize, text: impl Into<String>) -> Self {
        Self::replace(file, at..at, text)
    }
}

/// The edits of several fixes, none of which overlap.
#[derive(Default)]
pub struct Batch(BTreeMap<Span, IndexSet<String>>);

impl Batch {
    /// Adds all of the edits, or none if one of them overlaps another fix's.
    pub fn add<'e>(&mut self, edits: impl Iterator<Item = &'e Edit> + Clone) -> bool {
        let fits = edits.clone().all(|edit| self.takes(edit));
        for edit in edits.filter(|_| fits) {
            if self.takes(edit) {
                self.0.entry(edit.span).or_default().insert(edit.text.clone());
            }
        }
        fits
    }

    /// Insertions at one place follow one another, and an edit that is made twice counts once.
    fn takes(&self, Edit { span, text }: &Edit) -> bool {
        let apart =
            |first: &Span, second: &Span| first.file < second.file || first.end <= second.start;
        match self.0.get(span) {
            Some(texts) => span.start == span.end || texts.contains(text),
            None => {
                self.0.range(..span).next_back().is_none_or(|(before, _)| apart(before, span))
                    && self.0.range(span..).next().is_none_or(|(after, _)| apart(span, after))
            }
        }
    }

    pub fn files(&self) -> IndexSet<FileId> {
        self.0.keys().map(|span| span.file).collect()
    }

    /// The text of a file with its edits.
    pub fn apply(&self, file: FileId, text: &str) -> String {
        let (mut result, mut done) = (String::with_capacity(text.len()), 0);
        let edits = self.0.range(Span::new(file, 0..0)..).take_while(|it| it.0.file == file);
        for (span, texts) in edits {
            result += &text[done..span.start as usize];
            result.extend(texts.iter().map(String::as_str));
            done = span.end as usize;
        }
        result + &text[done..]
    }
}

/// The line end that the text uses.
pub fn line_end(text: &str) -> &'static str {
    if text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The white space that starts the line of `at`.
pub fn indentation(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Whether `name` stands in the text as a word of its own.
pub fn mentions(text: &str, name: &str) -> bool {
    words(text).any(|word| word == name)
}
