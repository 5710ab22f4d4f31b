//! Changes to the text of files.

use std::ops::Range;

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

/// The text with its edits, which are sorted. One that overlaps an earlier one is left out.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        if let Some(kept) = text.get(done..edit.span.start as usize) {
            result.extend([kept, &edit.text]);
            done = edit.span.end as usize;
        }
    }
    result + &text[done..]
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

/// Whether `name` stands in the text as a word of its own.
pub fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
}
