//! The syntaxes that only replace placeholders. What does not fit is text, so none of them fails.

use std::ops::Range;

use super::cursor::{Cursor, is_word_character};
use super::expression::Grammar;
use super::make;
use super::node::{Inclusion, Kind, Node};
use super::prose::CodeRanges;
use super::tag::Scanner;
use crate::base::{Span, Text};
use crate::form::{Argument, Expr, ExprKind};

/// Longer text between braces is an example, not a placeholder.
const MAX_FIELD: usize = 80;
const MAX_TAG: usize = 2000;

fn finish(scanner: Scanner) -> Vec<Node> {
    scanner.finish().unwrap_or_default()
}

/// The text inside the `{…}` that starts `source`, if it is shaped like a field of `str.format`.
pub(super) fn format_field(source: &str) -> Option<&str> {
    let window = &source.as_bytes()[1..source.len().min(MAX_FIELD)];
    let inside = &source[1..=memchr::memchr(b'}', window)?];
    let (path, specification) = inside.split_at(inside.find([':', '!']).unwrap_or(inside.len()));
    let is_path = path.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !path.ends_with(['.', '-'])
        && path.chars().all(|c| c.is_alphanumeric() || "_.-[]".contains(c));
    let is_specification = specification.starts_with(":%")
        || specification.len() <= 8
            && !specification.contains([' ', '"', '\'', '{'])
            && specification.chars().filter(|c| c.is_alphabetic()).count() <= 1;
    (is_path && is_specification).then_some(inside)
}

/// Whether the `{` at `start` belongs to a shell variable, a LaTeX command or a regex class.
pub(super) fn is_foreign_brace(source: &str, start: usize) -> bool {
    let before = &source[..start];
    let command = before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let is_escape = matches!(&before[command.len()..], "" | "n" | "t");
    before.ends_with(['$', '^']) || command.ends_with('\\') && !is_escape
}

/// Python's `str.format`, and the `{name}` that home-made code replaces.
pub fn format(text: &Text) -> Vec<Node> {
    let source = text.as_str();
    let mut marks = Vec::new();
    let (mut next, mut is_strict) = (0, true);
    for start in memchr::memchr2_iter(b'{', b'}', source.as_bytes()) {
        let rest = &source[start..];
        if start < next {
            continue;
        } else if rest.starts_with("{{") || rest.starts_with("}}") {
            next = start + 2;
            marks.push((start, None));
        } else if let Some(field) = rest.starts_with('{').then(|| format_field(rest)).flatten() {
            next = start + field.len() + 2;
            marks.push((start, Some(field)));
        } else if rest.starts_with("{}") {
            next = start + 2;
        } else {
            is_strict = false;
        }
    }
    // `str.format` would reject a stray brace, so other code fills this text in, and braces in its
    // examples are not placeholders.
    let code = (!is_strict).then(|| CodeRanges::of(source));
    let is_example = |range: &Range<usize>| {
        code.as_ref().is_some_and(|code| code.is_example(range.clone()))
            || is_foreign_brace(source, range.start)
    };
    let mut scanner = Scanner::new(text, &[]);
    for (start, field) in marks {
        match field.map(|field| (field, start..start + field.len() + 2)) {
            None if is_strict => scanner.skip(start..start + 1),
            Some((field, range)) if !is_example(&range) => {
                scanner.skip(range.clone());
                scanner.builder.emit(formatted(field, text.span_of(start + 1..range.end - 1)));
            }
            _ => {}
        }
    }
    finish(scanner)
}

fn formatted(field: &str, span: Span) -> Expr {
    let path = field.split([':', '!']).next().unwrap_or(field);
    let value = make::path(&path.replace('[', ".").replace(']', ""), span);
    match field.split_once(':') {
        Some((_, specification)) => {
            let specification = make::positional(make::implied(specification, span));
            make::method(value, "__format__", vec![specification], span)
        }
        None => value,
    }
}

/// `$name` and `${name}`, as in Python's `string.Template`. With `needs_braces`, only the second.
pub fn dollar(text: &Text, needs_braces: bool) -> Vec<Node> {
    let source = text.as_str();
    let mut scanner = Scanner::new(text, &[]);
    while let Some(start) = scanner.find("$") {
        let rest = &source[start + 1..];
        let word =
            rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or("");
        let name = if rest.starts_with('{') {
            format_field(rest).map(|field| (start + 2..start + 2 + field.len(), 1))
        } else {
            let is_name = !needs_braces && word.starts_with(|c: char| !c.is_ascii_digit());
            is_name.then_some((start + 1..start + 1 + word.len(), 0))
        };
        match name {
            Some((name, closer)) => {
                scanner.skip(start..name.end + closer);
                scanner.builder.emit(formatted(&source[name.clone()], text.span_of(name)));
            }
            None => scanner.skip(start + 1..start + 1 + usize::from(rest.starts_with('$'))),
        }
    }
    finish(scanner)
}

/// Replaces each `{{…}}` that `read` can make sense of.
fn double_braces(text: &Text, read: impl Fn(Cursor, usize) -> Option<Kind>) -> Vec<Node> {
    let source = text.as_str();
    let mut scanner = Scanner::new(text, &[]);
    let mut opener = None;
    for at in memchr::memchr2_iter(b'{', b'}', source.as_bytes()) {
        if source[at..].starts_with("{{") {
            opener = Some(at);
        } else if source[at..].starts_with("}}")
            && let Some(start) = opener.take().filter(|start| at - start < MAX_TAG)
            && let Some(kind) = read(Cursor::new(text, start + 2..at), start)
        {
            let is_triple =
                source[scanner.at()..start].ends_with('{') && source[at..].starts_with("}}}");
            let tag = start - usize::from(is_triple)..at + 2 + usize::from(is_triple);
            scanner.skip(tag.clone());
            scanner.builder.push(kind, text.span_of(tag));
        }
    }
    finish(scanner)
}

/// `{{name}}`, perhaps with filters, and `{{ include "file" }}`.
pub fn bare(text: &Text) -> Vec<Node> {
    double_braces(text, |mut cursor, start| {
        let is_workflow_expression = text.as_str()[..start].ends_with('$') && !cursor.is_adjacent();
        if is_workflow_expression
            || !cursor.rest().starts_with(|c: char| c.is_alphabetic() || c == '_')
        {
            return None;
        }
        let mut ahead = cursor.clone();
        if ahead.eat_word("include")
            && let Some(target) = ahead.literal().ok().flatten()
        {
            return Some(Kind::Include(Inclusion::of(target).into()));
        }
        let (mut ahead, start) = (cursor.clone(), cursor.at());
        let name = ahead.take_while(|c| is_word_character(c) || c == '-' || c == '.');
        if ahead.is_done() && !name.ends_with('.') {
            return Some(Kind::Emit(make::path(name, ahead.span_from(start))));
        }
        let expr = Grammar::Jinja.expression(&mut cursor).ok()?;
        cursor.is_done().then_some(Kind::Emit(expr))
    })
}

/// `{{$name}}`, and calls such as `{{plugin.function $name}}`.
pub fn semantic_kernel(text: &Text) -> Vec<Node> {
    fn value(cursor: &mut Cursor) -> Option<Expr> {
        let start = cursor.at();
        if !cursor.eat("$") {
            return cursor.literal().ok()?;
        }
        let name = cursor.word().ok()?;
        Some(make::name(name, cursor.span_from(start)))
    }
    double_braces(text, |mut cursor, _| {
        let start = cursor.at();
        if cursor.rest().starts_with(['$', '"', '\'']) {
            return value(&mut cursor).filter(|_| cursor.is_done()).map(Kind::Emit);
        }
        let path = cursor.take_while(|c| is_word_character(c) || c == '.' || c == '-');
        let function = make::path(path, cursor.span_from(start));
        let mut arguments = Vec::new();
        while !cursor.is_done() {
            let keyword = cursor.keyword("=").map(Into::into);
            arguments.push(Argument { keyword, value: value(&mut cursor)? });
        }
        (!path.is_empty())
            .then(|| Kind::Emit(make::call(function, arguments, cursor.span_from(start))))
    })
}

/// Dify's `{{#node.field#}}`, and the `{{name}}` of its simple apps.
pub fn dify(text: &Text) -> Vec<Node> {
    double_braces(text, |mut cursor, _| {
        cursor.eat("#");
        let start = cursor.at();
        let path = cursor.take_while(|c| is_word_character(c) || c == '.' || c == '-');
        let span = cursor.span_from(start);
        cursor.eat("#");
        // A node's id is a number that says nothing about the value.
        let path = match path.split_once('.') {
            Some((node, field)) if node.starts_with(|c: char| c.is_ascii_digit()) => field,
            _ => path,
        };
        (cursor.is_done() && !path.is_empty()).then(|| Kind::Emit(make::path(path, span)))
    })
}

/// `{{ JavaScript }}`, as in n8n and POML.
pub fn script(text: &Text) -> Vec<Node> {
    double_braces(text, |cursor, _| (!cursor.is_done()).then(|| Kind::Emit(script_value(cursor))))
}

/// Script that is more than an expression, such as a callback, is a value made from its first operand.
pub fn script_value(mut cursor: Cursor) -> Expr {
    if let Ok(expr) = Grammar::Script.whole(&mut cursor.clone()) {
        return expr;
    }
    let start = cursor.at();
    cursor.take_while(|c| !is_word_character(c));
    let path = cursor.take_while(|c| is_word_character(c) || c == '.');
    let first = make::path(path.trim_matches(['$', '.']), cursor.span_from(start));
    cursor.advance(cursor.rest().trim_end().len());
    Expr::new(ExprKind::Other(vec![first]), cursor.span_from(start))
}
