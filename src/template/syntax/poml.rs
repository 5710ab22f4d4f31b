//! POML: forgiving markup with message elements, and script in `{{ }}` and in some attributes.

use std::ops::Range;

use super::cursor::{Cursor, Parsed, string_length};
use super::make;
use super::node::{Builder, Head, Inclusion, Node};
use super::placeholder::{script, script_value};
use crate::base::{Span, Text};
use crate::form::{Expr, ExprKind};

pub fn parse(text: &Text) -> Parsed<Vec<Node>> {
    let source = text.as_str();
    let mut parser = Parser { text, builder: Builder::default(), open: Vec::new() };
    let mut at = 0;
    for (start, _) in source.match_indices('<') {
        if start < at {
            continue;
        } else if source[start..].starts_with("<!--") {
            parser.content(at..start);
            at = source[start..].find("-->").map_or(source.len(), |length| start + length + 3);
        } else if let Some(element) = Element::at(text, start) {
            parser.content(at..start);
            at = element.end;
            parser.element(&element)?;
        }
    }
    parser.content(at..source.len());
    parser.close_to(0, text.span_of(source.len()..source.len()))?;
    parser.builder.finish()
}

/// An opening, closing or empty tag.
struct Element<'a> {
    /// In lower case and without hyphens, as POML allows several spellings.
    name: String,
    attributes: Vec<(&'a str, Range<usize>)>,
    is_closing: bool,
    is_empty: bool,
    span: Span,
    end: usize,
}

impl<'a> Element<'a> {
    fn at(text: &'a Text, start: usize) -> Option<Self> {
        const MAX_TAG: usize = 4096;
        let limit = text.as_str().floor_char_boundary(start + MAX_TAG);
        let mut cursor = Cursor::new(text, start + 1..limit);
        let is_closing = cursor.eat("/");
        let name = cursor.take_while(|c| c.is_ascii_alphanumeric() || c == '-');
        let mut attributes = Vec::new();
        while let Some(key) = cursor.keyword("=") {
            let length =
                string_length(cursor.rest()).filter(|_| cursor.rest().starts_with(['"', '\'']))?;
            attributes.push((key, cursor.at() + 1..cursor.at() + length - 1));
            cursor.advance(length);
        }
        let is_empty = cursor.eat("/");
        let end = cursor.at() + 1;
        (!name.is_empty() && cursor.eat(">")).then(|| {
            let name = name.to_ascii_lowercase().replace('-', "");
            Self { name, attributes, is_closing, is_empty, span: text.span_of(start..end), end }
        })
    }

    fn attribute(&self, name: &str) -> Option<Range<usize>> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone())
    }
}

struct Parser<'a> {
    text: &'a Text,
    builder: Builder,
    /// Each open element, with the number of sections that it opened.
    open: Vec<(String, usize)>,
}

impl Parser<'_> {
    fn content(&mut self, range: Range<usize>) {
        for node in script(&self.text.slice(range)) {
            self.builder.push(node.kind, node.span);
        }
    }

    fn element(&mut self, element: &Element) -> Parsed<()> {
        if element.is_closing {
            let opened = self.open.iter().rposition(|(name, _)| *name == element.name);
            return opened.map_or(Ok(()), |depth| self.close_to(depth, element.span));
        }
        let heads = self.heads(element);
        self.open.push((element.name.clone(), heads.len()));
        for head in heads {
            self.builder.open(&element.name, head, element.span)?;
        }
        self.attributes(element);
        if element.is_empty { self.close_to(self.open.len() - 1, element.span) } else { Ok(()) }
    }

    fn heads(&self, element: &Element) -> Vec<Head> {
        let mut heads = Vec::new();
        if let Some(range) = element.attribute("for") {
            let mut cursor = Cursor::new(self.text, range);
            let item = make::name(cursor.word().unwrap_or_default(), element.span);
            cursor.eat_word("in");
            heads.push(Head::For { item, over: script_value(cursor) });
        }
        heads.extend(element.attribute("if").map(|range| Head::If(self.script(range))));
        let speaker = element.attribute("speaker").map(|range| &self.text.as_str()[range]);
        let role = ["msg", "message"].iter().find_map(|suffix| element.name.strip_suffix(suffix));
        heads.extend(role.or(speaker).map(|role| Head::Message(make::implied(role, element.span))));
        heads.push(match element.attribute("name").filter(|_| element.name == "let") {
            Some(name) => Head::Capture(make::name(&self.text.as_str()[name], element.span)),
            None if matches!(element.name.as_str(), "let" | "stylesheet" | "meta" | "runtime") => {
                Head::Capture(make::name("$unused", element.span))
            }
            None => Head::Group,
        });
        heads
    }

    /// What an element prints through its attributes.
    fn attributes(&mut self, element: &Element) {
        for (key, range) in element.attributes.iter().cloned() {
            match (element.name.as_str(), key) {
                (_, "if" | "for") => {}
                ("let", "value") => self.builder.emit(self.script(range)),
                ("include", "src") => {
                    let target = make::text(self.text.slice(range));
                    self.builder.include(Inclusion::of(target), element.span);
                }
                ("conversation", "messages") => {
                    let name = self.script(range).path().unwrap_or_else(|| "messages".into());
                    self.builder.emit(Expr::new(ExprKind::History(name), element.span));
                }
                _ if key == "caption" || self.text.as_str()[range.clone()].contains("{{") => {
                    self.content(range)
                }
                _ => {}
            }
        }
    }

    /// An attribute that holds script, with or without braces around it.
    fn script(&self, range: Range<usize>) -> Expr {
        let written = &self.text.as_str()[range.clone()];
        let has_braces = written.len() >= 4 && written.starts_with("{{") && written.ends_with("}}");
        script_value(Cursor::new(
            self.text,
            if has_braces { range.start + 2..range.end - 2 } else { range },
        ))
    }

    fn close_to(&mut self, depth: usize, tag: Span) -> Parsed<()> {
        let sections: usize = self.open.drain(depth..).map(|(_, sections)| sections).sum();
        (0..sections).try_for_each(|_| self.builder.close(None, tag))
    }
}
