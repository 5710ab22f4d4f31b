//! Reads the words, strings and numbers inside one tag.

use std::ops::Range;

use super::make;
use crate::base::{Span, Text};
use crate::form::{Expr, ExprKind, Problem};

const MAX_NESTING: usize = 32;
/// Bounds the depth of chains such as `a | f | g`, which are built without recursion.
const MAX_OPERATIONS: usize = 300;

pub type Parsed<T = Expr> = Result<T, Problem>;

#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a Text,
    /// The text up to the end of the tag.
    source: &'a str,
    /// The start of the next token.
    at: usize,
    /// The end of the last token.
    consumed: usize,
    nesting: usize,
    operations: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a Text, range: Range<usize>) -> Self {
        let (source, at) = (&text.as_str()[..range.end], range.start);
        let mut cursor = Self { text, source, at, consumed: at, nesting: 0, operations: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn without_suffix(mut self, mark: char) -> Self {
        if let Some(rest) = self.rest().trim_end().strip_suffix(mark) {
            self.source = &self.source[..self.at + rest.len()];
        }
        self
    }

    pub fn at(&self) -> usize {
        self.at
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    /// Whether the next token follows the last without a space.
    pub fn is_adjacent(&self) -> bool {
        self.at == self.consumed
    }

    pub fn advance(&mut self, length: usize) -> &'a str {
        let (token, after) = self.rest().split_at(length);
        self.consumed = self.at + length;
        self.at = self.source.len() - after.trim_start().len();
        token
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        if found {
            self.advance(symbol.len());
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the tag")) }
    }

    pub fn peek_word(&self) -> &'a str {
        self.peek_while(is_word_character)
    }

    pub fn peek_while(&self, accepts: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c| !accepts(c)).unwrap_or(rest.len())]
    }

    pub fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.peek_while(accepts).len())
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        match self.peek_word() {
            "" => Err(self.expected("a name")),
            word => Ok(self.advance(word.len())),
        }
    }

    /// Takes `name=`, or the like with another separator, and gives the name.
    pub fn keyword(&mut self, separator: &str) -> Option<&'a str> {
        let mut ahead = self.clone();
        let name = ahead.take_while(|c| is_word_character(c) || c == '-');
        let found = !name.is_empty() && ahead.eat(separator) && !ahead.rest().starts_with('=');
        found.then(|| {
            *self = ahead;
            name
        })
    }

    /// A string or a number, if one comes next.
    pub fn literal(&mut self) -> Parsed<Option<Expr>> {
        match self.rest().as_bytes() {
            [b'"' | b'\'' | b'`', ..] => self.string().map(Some),
            [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => Ok(Some(self.number())),
            _ => Ok(None),
        }
    }

    fn string(&mut self) -> Parsed {
        let start = self.at;
        // Liquid has no escapes, so its strings may end in a backslash.
        let unescaped = || Some(self.rest()[1..].find(&self.rest()[..1])? + 2);
        let length = string_length(self.rest())
            .or_else(unescaped)
            .ok_or_else(|| self.problem("this string is never closed".to_owned()))?;
        let inner = &self.advance(length)[1..length - 1];
        let written = self.text.slice(start + 1..start + length - 1);
        let text = match written.span() {
            _ if !inner.contains('\\') => written,
            span if span.range().len() == inner.len() => {
                Text::decoded(&unescape(inner), inner, span.file, span.start as usize)
            }
            // Its container has escapes of its own, so only the place of the whole is known.
            span => Text::verbatim(unescape(inner), Span { end: span.start, ..span }),
        };
        Ok(Expr::new(ExprKind::Text(text), self.span_from(start)))
    }

    fn number(&mut self) -> Expr {
        let (start, bytes) = (self.at, self.rest().as_bytes());
        let continues = |index: usize| match bytes[index] {
            b'.' => bytes.get(index + 1).is_some_and(u8::is_ascii_digit),
            b'-' | b'+' => matches!(bytes[..index], [.., b'0'..=b'9', b'e' | b'E' | b'p' | b'P']),
            byte => byte.is_ascii_alphanumeric() || byte == b'_',
        };
        let length = (1..bytes.len()).find(|&index| !continues(index)).unwrap_or(bytes.len());
        let value = self.advance(length).replace('_', "").parse().unwrap_or(0.0);
        Expr::new(ExprKind::Number(value), self.span_from(start))
    }

    /// A name that is not quoted, such as a partial's, as text.
    pub fn bare_text(&mut self) -> Expr {
        let start = self.at;
        let length = self.take_while(|c| !c.is_whitespace() && c != ',').len();
        make::text(self.text.slice(start..start + length))
    }

    /// From `start` to the end of the last token.
    pub fn span_from(&self, start: usize) -> Span {
        self.text.span_of(start..self.consumed.max(start))
    }

    /// Counts one operator, filter or field against the limit for a tag.
    pub fn count_operation(&mut self) -> Parsed<()> {
        self.operations += 1;
        if self.operations > MAX_OPERATIONS {
            return Err(self.problem(format!("a tag has more than {MAX_OPERATIONS} operations")));
        }
        Ok(())
    }

    /// Parses something that may hold more of its kind.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(
                self.problem(format!("an expression is nested more than {MAX_NESTING} deep"))
            );
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    pub fn expected(&self, what: &str) -> Problem {
        self.problem(match self.rest().chars().next() {
            Some(found) => format!("expected {what}, but found `{}`", found.escape_debug()),
            None => format!("expected {what} before the end of the tag"),
        })
    }

    fn problem(&self, message: String) -> Problem {
        Problem { span: self.text.span_of(self.at..self.at), message }
    }
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// The length of the quoted string that `source` starts with, quotes included.
pub fn string_length(source: &str) -> Option<usize> {
    let mut bytes = source.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    while let Some((index, byte)) = bytes.next() {
        if byte == quote {
            return Some(index + 1);
        } else if byte == b'\\' && quote != b'`' {
            bytes.next();
        }
    }
    None
}

fn unescape(written: &str) -> String {
    let mut characters = written.chars();
    let next = || match characters.next()? {
        '\\' => characters
            .next()
            .map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                other => other,
            })
            .or(Some('\\')),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}
