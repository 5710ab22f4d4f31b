//! Jinja and Nunjucks, with the chat tags of Banks and Haystack.

use super::cursor::{Cursor, Parsed};
use super::expression::{Grammar, separated};
use super::make;
use super::node::{Builder, Head, Inclusion, Kind, Node};
use super::tag::{Content, Scanner, Tag};
use crate::base::{Span, Text};
use crate::form::{Expr, ExprKind, Name, Problem};
use crate::model::{Spelling, Ttl};

const JINJA: Grammar = Grammar::Jinja;

pub fn parse(text: &Text) -> Parsed<Vec<Node>> {
    let mut scanner = Scanner::new(text, &['-']);
    while let Some((start, second)) = next_tag(&scanner, b"{%#") {
        match second {
            b'#' => {
                scanner.tag(start, ("{#", "#}"), Content::Comment)?;
            }
            b'{' => {
                let mut tag = scanner.tag(start, ("{{", "}}"), Content::Code)?;
                tag.inside.eat("+");
                print(JINJA.whole(&mut tag.inside)?, &mut scanner.builder);
            }
            _ => {
                let is_kept = scanner.source()[start..].starts_with("{%+");
                let opener = if is_kept { "{%+" } else { "{%" };
                let tag = scanner.tag(start, (opener, "%}"), Content::Code)?;
                match tag.inside.peek_word() {
                    name @ ("raw" | "verbatim") => {
                        let end = end_tag(&scanner, name, tag.span)?;
                        scanner.tag(end, ("{%", "%}"), Content::Code)?;
                    }
                    _ => statement(tag, &mut scanner.builder)?,
                }
            }
        }
    }
    scanner.finish()
}

/// Where the next tag starts, and the byte after its `{`, which is one of `kinds`.
pub(super) fn next_tag(scanner: &Scanner, kinds: &[u8]) -> Option<(usize, u8)> {
    let bytes = scanner.source().as_bytes();
    memchr::memchr_iter(b'{', &bytes[scanner.at()..]).find_map(|found| {
        let start = scanner.at() + found;
        bytes.get(start + 1).filter(|second| kinds.contains(second)).map(|&second| (start, second))
    })
}

/// Where the tag starts that ends a block whose content is not parsed.
pub(super) fn end_tag(scanner: &Scanner, name: &str, opening: Span) -> Parsed<usize> {
    let rest = &scanner.source()[scanner.at()..];
    let mut depth = 1;
    let ends = |&(start, _): &(usize, &str)| {
        let inside = rest[start + 2..].trim_start_matches(['-', '+']).trim_start();
        // Of such blocks, only Liquid's comments nest.
        depth += i32::from(name == "comment" && inside.starts_with(name));
        depth -= i32::from(inside.strip_prefix("end").is_some_and(|after| after.starts_with(name)));
        depth == 0
    };
    let found = rest.match_indices("{%").find(ends).map(|(start, _)| scanner.at() + start);
    found
        .ok_or_else(|| Problem { span: opening, message: format!("this `{name}` is never closed") })
}

/// Prints a value. Banks' `cache_control` filter ends a cached block just after it.
fn print(expr: Expr, builder: &mut Builder) {
    if let ExprKind::Call(callee, _) = &expr.kind
        && let ExprKind::Field(subject, filter) = &callee.kind
        && filter == "cache_control"
    {
        builder.emit((**subject).clone());
        builder.emit(make::breakpoint(Spelling::Framework, Ttl::Default, expr.span));
    } else {
        builder.emit(expr);
    }
}

/// Takes one `{% %}` tag. Extensions add tags freely, so an unknown one is passed over.
pub fn statement(Tag { span, inside }: Tag, builder: &mut Builder) -> Parsed<()> {
    let cursor = &mut inside.without_suffix('+');
    let name = cursor.word()?;
    let head = match name {
        "if" => Head::If(condition(cursor)?),
        "elif" | "elseif" => return builder.chain(Head::If(condition(cursor)?), span),
        "else" => return builder.otherwise(span),
        "for" | "asyncEach" | "asyncAll" => return for_loop(cursor, span, builder),
        "endeach" | "endall" => return builder.close(Some("for"), span),
        "set" => return set(cursor, span, builder),
        "with" => return with(cursor, span, builder),
        "block" => Head::Block(cursor.word()?.into()),
        "macro" => Head::Define(cursor.word()?.into(), parameters(cursor)?),
        "chat" | "message" => Head::Message(message_role(cursor, span)?),
        "filter" | "autoescape" => Head::Group,
        "call" => {
            if cursor.rest().starts_with('(') {
                parameters(cursor)?;
            }
            builder.emit(JINJA.whole(cursor)?);
            Head::Group
        }
        _ => {
            return match name.strip_prefix("end") {
                Some(
                    opened @ ("if" | "for" | "set" | "with" | "block" | "macro" | "chat"
                    | "message" | "filter" | "autoescape" | "call"),
                ) => builder.close(Some(opened), span),
                _ => simple_statement(name, cursor, span, builder),
            };
        }
    };
    builder.open(name, head, span)
}

/// A tag that has no end tag.
fn simple_statement(
    name: &str,
    cursor: &mut Cursor,
    span: Span,
    builder: &mut Builder,
) -> Parsed<()> {
    match name {
        "include" => {
            let target = JINJA.expression(cursor)?;
            let is_optional = cursor.eat_word("ignore");
            builder.include(Inclusion { is_optional, ..Inclusion::of(target) }, span);
        }
        "extends" => builder.push(Kind::Extends(JINJA.expression(cursor)?), span),
        "import" | "from" => builder.push(import(cursor)?, span),
        "print" if !cursor.is_done() => builder.emit(JINJA.whole(cursor)?),
        "do" => builder.emit(make::assign(make::name("$unused", span), JINJA.whole(cursor)?, span)),
        // The tag of the jinja2-time extension: a zone, and perhaps a format.
        "now" => {
            let mut time = make::call(make::name("now", span), Vec::new(), span);
            if let ExprKind::List(mut arguments) = JINJA.whole(cursor)?.kind {
                let format = arguments.pop().map(make::positional);
                time = make::method(time, "strftime", format.into_iter().collect(), span);
            }
            builder.emit(time);
        }
        _ => {}
    }
    Ok(())
}

fn condition(cursor: &Cursor) -> Parsed {
    JINJA.whole(&mut cursor.clone().without_suffix(':'))
}

fn for_loop(cursor: &mut Cursor, span: Span, builder: &mut Builder) -> Parsed<()> {
    let item = targets(cursor)?;
    if !cursor.eat_word("in") {
        return Err(cursor.expected("`in`"));
    }
    let over = JINJA.operation(cursor, 0)?;
    builder.open("for", Head::For { item, over }, span)
}

/// The left side of a `set` or `for`.
fn targets(cursor: &mut Cursor) -> Parsed {
    let start = cursor.at();
    let mut targets = vec![JINJA.operand(cursor)?];
    while cursor.eat(",") {
        targets.push(JINJA.operand(cursor)?);
    }
    Ok(match targets.len() {
        1 => targets.remove(0),
        _ => Expr::new(ExprKind::List(targets), cursor.span_from(start)),
    })
}

fn set(cursor: &mut Cursor, span: Span, builder: &mut Builder) -> Parsed<()> {
    let target = targets(cursor)?;
    if !cursor.eat("=") {
        return builder.open("set", Head::Capture(target), span);
    }
    builder.emit(make::assign(target, JINJA.whole(cursor)?, span));
    Ok(())
}

fn with(cursor: &mut Cursor, span: Span, builder: &mut Builder) -> Parsed<()> {
    builder.open("with", Head::Group, span)?;
    while let Some(name) = cursor.keyword("=") {
        builder.emit(make::assign(make::name(name, span), JINJA.expression(cursor)?, span));
        cursor.eat(",");
    }
    Ok(())
}

fn parameters(cursor: &mut Cursor) -> Parsed<Vec<(Name, Option<Expr>)>> {
    cursor.expect("(")?;
    separated(cursor, ")", |cursor| {
        let name = cursor.word()?.into();
        Ok((name, if cursor.eat("=") { Some(JINJA.expression(cursor)?) } else { None }))
    })
}

fn message_role(cursor: &mut Cursor, span: Span) -> Parsed {
    while let Some(attribute) = cursor.keyword("=") {
        let value = JINJA.operand(cursor)?;
        if attribute == "role" {
            return Ok(value);
        }
    }
    Err(Problem { span, message: "this message has no `role`".to_owned() })
}

/// `import "file" as prefix`, or `from "file" import a, b as c`.
fn import(cursor: &mut Cursor) -> Parsed<Kind> {
    let target = JINJA.expression(cursor)?;
    let prefix = if cursor.eat_word("as") { Some(cursor.word()?.into()) } else { None };
    let mut renamed = Vec::new();
    while cursor.eat_word("import") || cursor.eat(",") {
        let name = cursor.word()?;
        if cursor.eat_word("as") {
            renamed.push((name.into(), cursor.word()?.into()));
        }
    }
    Ok(Kind::Import { target, prefix, renamed })
}
