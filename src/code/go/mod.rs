//! The Go front end: a recursive-descent parser that makes the common form as it reads.
//!
//! It passes over brackets that hold no values, such as type parameters. At the first fault it
//! jumps to the end of the file, so that every rule ends and none needs to return an error.

mod control;
mod definitions;
mod expressions;
mod printing;
mod statements;
mod tokens;
mod types;

use super::builder::{Builder, Walk, nested_too_deeply};
use super::make;
use crate::base::Span;
use crate::form::{Expr, Module, Name, Problem};
use tokens::{Kind, Token};

struct Go<'a> {
    builder: Builder<'a>,
    tokens: Vec<Token<'a>>,
    /// The position of the next token.
    at: usize,
    fault: Option<Problem>,
    /// Whether `T {` here starts the body of an `if`, `for` or `switch`, not a literal.
    in_header: bool,
    /// Whether a `break` here leaves a `switch` or `select`, not a loop.
    in_switch: bool,
    /// The current function's named results, which a bare `return` gives.
    results: Vec<Expr>,
    /// The variables that were given a new channel, which is read as a list of what is sent.
    channels: Vec<Name>,
}

pub fn lower(builder: Builder) -> Result<Module, Problem> {
    let (tokens, results) = (tokens::read(&builder)?, Vec::new());
    let mut go = Go {
        builder,
        tokens,
        at: 0,
        fault: None,
        in_header: false,
        in_switch: false,
        results,
        channels: Vec::new(),
    };
    // Functions come first, since they can be used from above.
    let (mut body, mut rest) = (Vec::new(), Vec::new());
    go.separated(";", |go| match go.peek() {
        "func" => body.extend(go.function_declaration()),
        _ => go.statement(&mut rest),
    });
    go.expect("");
    body.append(&mut rest);
    go.fault.map_or_else(|| go.builder.finish(body), Err)
}

impl<'a> Go<'a> {
    fn token(&self, position: usize) -> &Token<'a> {
        &self.tokens[position.min(self.tokens.len() - 1)]
    }

    /// The text of the next token, which is empty at the end.
    fn peek(&self) -> &'a str {
        self.token(self.at).text
    }

    fn is_at_name(&self) -> bool {
        self.token(self.at).kind == Kind::Name
    }

    /// The position after the token at `position`, or after its closing bracket.
    fn past(&self, position: usize) -> usize {
        self.token(position).partner.max(position) + 1
    }

    /// Passes the next token, or a pair of brackets with all between them.
    fn skip(&mut self) {
        self.at = self.past(self.at);
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) {
        if !self.eat(text) {
            self.unexpected();
        }
    }

    fn name(&mut self) -> Expr {
        if !self.is_at_name() {
            self.unexpected();
        }
        let text = self.peek();
        self.at += 1;
        make::name(text, self.span_from(self.at - 1))
    }

    fn unexpected(&mut self) {
        let Token { kind, text, start, .. } = *self.token(self.at);
        let found = match kind {
            Kind::End => "end of file".to_owned(),
            Kind::Name => "name".to_owned(),
            Kind::Text | Kind::Number => "literal".to_owned(),
            _ if !self.builder.source[start..].starts_with(text) => "end of line".to_owned(),
            _ => format!("`{}`", text.escape_debug()),
        };
        self.stop(self.builder.syntax_error(start..start, format!("unexpected {found}")));
    }

    fn stop(&mut self, fault: Problem) {
        self.fault.get_or_insert(fault);
        self.at = self.tokens.len();
    }

    /// From the token at `first` to the last one that was read, but for a closing `;`.
    fn span_from(&self, first: usize) -> Span {
        let back = |steps| self.token(self.at.saturating_sub(steps));
        let (start, last) =
            (self.token(first).start, if back(1).text == ";" { back(2) } else { back(1) });
        self.builder.span(start..start.max(last.start + last.text.len()))
    }

    fn written(&self, span: Span) -> &'a str {
        self.builder.source.get(span.range()).unwrap_or_default()
    }

    /// Runs `read` one level further down, unless that is too deep.
    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let span = self.span_from(self.at);
        self.descend(span, read).or_else(|| {
            self.stop(nested_too_deeply(span));
            None
        })
    }

    /// What `read` would find, with no token used up.
    fn ahead<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.at, self.fault.take());
        let found = read(self);
        (self.at, self.fault) = before;
        found
    }

    fn enclosed<T>(&mut self, opener: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        self.expect(opener);
        let was_in_header = std::mem::replace(&mut self.in_header, false);
        let inside = read(self);
        self.in_header = was_in_header;
        self.expect(tokens::closer(opener));
        inside
    }

    /// Reads any number of items. A separator may follow the last.
    fn separated(&mut self, separator: &str, mut read: impl FnMut(&mut Self)) {
        while !matches!(self.peek(), ")" | "]" | "}" | "case" | "default" | "") {
            read(self);
            if !self.eat(separator) {
                break;
            }
        }
    }

    /// Reads one or more items with commas between them.
    fn commas<T>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![read(self)];
        while self.eat(",") {
            items.push(read(self));
        }
        items
    }
}

impl<'a> Walk<'a> for Go<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}
