//! Finds the tags of a template, and the text between them.

use std::ops::Range;

use super::cursor::{Cursor, Parsed, string_length};
use super::node::Builder;
use crate::base::{Span, Text};
use crate::form::Problem;

pub struct Tag<'a> {
    /// With its delimiters.
    pub span: Span,
    /// Without its delimiters and the marks that trim white space.
    pub inside: Cursor<'a>,
}

/// Walks a template from tag to tag, handing the text between them to its builder.
pub struct Scanner<'a> {
    pub text: &'a Text,
    pub builder: Builder,
    /// The start of the text that the builder does not have yet.
    at: usize,
    /// The marks next to a delimiter that trim the white space outside it.
    trim_marks: &'static [char],
}

/// Whether a closing delimiter counts inside quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Code,
    Comment,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a Text, trim_marks: &'static [char]) -> Self {
        Self { text, builder: Builder::default(), at: 0, trim_marks }
    }

    pub fn at(&self) -> usize {
        self.at
    }

    pub fn source(&self) -> &'a str {
        self.text.as_str()
    }

    /// Where the next `opener` starts.
    pub fn find(&self, opener: &str) -> Option<usize> {
        let rest = &self.source().as_bytes()[self.at..];
        memchr::memmem::find(rest, opener.as_bytes()).map(|found| self.at + found)
    }

    /// Takes the tag that starts at `start`, and the text before it.
    pub fn tag(
        &mut self,
        start: usize,
        (opener, closer): (&str, &str),
        content: Content,
    ) -> Parsed<Tag<'a>> {
        let source = self.source();
        let mut inside = start + opener.len()..source.len();
        let Some(length) = length_to(closer, &source[inside.clone()], content) else {
            let message = format!("this `{opener}` is never closed by `{closer}`");
            return Err(Problem { span: self.text.span_of(start..inside.start), message });
        };
        inside.end = inside.start + length;
        let end = inside.end + closer.len();

        let mut before = self.at..start;
        if source[inside.clone()].starts_with(self.trim_marks) {
            inside.start += 1;
            before.end = before.start + source[before.clone()].trim_end().len();
        }
        self.builder.text(self.text.slice(before));
        self.at = end;
        if source[inside.clone()].ends_with(self.trim_marks) {
            inside.end -= 1;
            self.skip_white_space();
        }
        Ok(Tag { span: self.text.span_of(start..end), inside: Cursor::new(self.text, inside) })
    }

    pub fn skip_white_space(&mut self) {
        self.at = self.source().len() - self.source()[self.at..].trim_start().len();
    }

    /// Takes the text before `range` as it stands, and leaves `range` out.
    pub fn skip(&mut self, range: Range<usize>) {
        self.builder.text(self.text.slice(self.at..range.start));
        self.at = range.end;
    }

    pub fn finish(mut self) -> Parsed<Vec<super::Node>> {
        let end = self.source().len();
        self.skip(end..end);
        self.builder.finish()
    }
}

/// The offset of the first `closer` outside strings and braces, or failing that of the first at all.
fn length_to(closer: &str, source: &str, content: Content) -> Option<usize> {
    /// Keeps a stray quote from making each tag scan the rest of the file.
    const LOOKAHEAD: usize = 4096;
    let first = source.find(closer)?;
    if content == Content::Comment {
        return Some(first);
    }
    let source = &source[..source.floor_char_boundary(first + LOOKAHEAD)];
    let (mut at, mut braces) = (0, 0);
    while let Some(byte) = source.as_bytes().get(at) {
        match byte {
            _ if braces == 0 && source.as_bytes()[at..].starts_with(closer.as_bytes()) => {
                return Some(at);
            }
            b'"' | b'\'' | b'`' => match string_length(&source[at..]) {
                Some(length) => at += length - 1,
                None => break,
            },
            b'{' => braces += 1,
            b'}' if braces > 0 => braces -= 1,
            _ => {}
        }
        at += 1;
    }
    Some(first)
}
