//! Go's `text/template`.

use super::cursor::{Cursor, Parsed};
use super::make;
use super::node::{Builder, CONTEXT, Head, Inclusion, Node, ROOT};
use super::tag::{Content, Scanner, Tag};
use crate::base::{Span, Text};
use crate::form::{Argument, Expr, ExprKind, Name, Operator};

pub fn parse(text: &Text) -> Parsed<Vec<Node>> {
    let mut scanner = Scanner::new(text, &['-']);
    while let Some(start) = scanner.find("{{") {
        let inside = scanner.source()[start + 2..].trim_start_matches('-').trim_start();
        if let Some(comment) = inside.strip_prefix("/*") {
            let after = comment.find("*/").map_or("", |end| &comment[end..]);
            let closer = after.find("}}").map_or("*/}}", |end| &after[..end + 2]);
            scanner.tag(start, ("{{", closer), Content::Comment)?;
            if closer.ends_with("-}}") {
                scanner.skip_white_space();
            }
        } else {
            action(scanner.tag(start, ("{{", "}}"), Content::Code)?, &mut scanner.builder)?;
        }
    }
    scanner.finish()
}

fn action(tag: Tag, builder: &mut Builder) -> Parsed<()> {
    let Tag { span, inside: ref mut cursor } = { tag };
    match cursor.peek_word() {
        "end" => return builder.close(None, span),
        "break" | "continue" => return Ok(()),
        "else" => {
            cursor.word()?;
            if cursor.is_done() {
                return builder.otherwise(span);
            }
            let head = head(cursor, span, builder)?;
            builder.chain(head, span)?;
        }
        name @ ("if" | "with" | "range" | "define") => {
            let head = head(cursor, span, builder)?;
            builder.open(name, head, span)?;
        }
        name @ ("template" | "block" | "include") => {
            cursor.word()?;
            let target = operand(cursor)?;
            let defined = target.as_text().unwrap_or_default().into();
            let context = if cursor.is_done() { None } else { Some(operand(cursor)?) };
            builder.include(Inclusion { context, ..Inclusion::of(target) }, span);
            if name == "block" {
                builder.open(name, Head::Define(defined, Vec::new()), span)?;
            }
            return Ok(());
        }
        _ => match (declared(cursor).pop(), pipeline(cursor)?) {
            (Some(name), value) => builder.emit(make::assign(make::name(name, span), value, span)),
            (None, value) => builder.emit(value),
        },
    }
    cursor.expect_end()
}

fn head(cursor: &mut Cursor, span: Span, builder: &mut Builder) -> Parsed<Head> {
    let keyword = cursor.word()?;
    let mut names = declared(cursor);
    let value = pipeline(cursor)?;
    if keyword == "range" {
        let (item, key) = (names.pop(), names.pop().map(|key| make::name(key, span)));
        return Ok(Head::Each { item, key, over: value });
    }
    if let Some(name) = names.pop() {
        builder.emit(make::assign(make::name(name, span), value.clone(), span));
    }
    Ok(match keyword {
        "define" => Head::Define(value.as_text().unwrap_or_default().into(), Vec::new()),
        "with" => Head::With(value),
        _ => Head::If(value),
    })
}

/// Takes `$a, $b :=` or `$a =`, if that comes next, and gives the names.
fn declared(cursor: &mut Cursor) -> Vec<Name> {
    let mut ahead = cursor.clone();
    let mut names = Vec::new();
    while ahead.peek_word().starts_with('$') {
        names.push(ahead.advance(ahead.peek_word().len()).into());
        if ahead.eat(":=") || ahead.eat("=") {
            *cursor = ahead;
            return names;
        }
        ahead.eat(",");
    }
    Vec::new()
}

fn pipeline(cursor: &mut Cursor) -> Parsed {
    let start = cursor.at();
    let mut value = command(cursor, None, start)?;
    while cursor.eat("|") {
        cursor.count_operation()?;
        value = command(cursor, Some(value), start)?;
    }
    Ok(value)
}

/// A value, or a function or method with its arguments. A piped value is the last argument.
fn command(cursor: &mut Cursor, piped: Option<Expr>, start: usize) -> Parsed {
    let name = cursor.peek_word();
    let first = operand(cursor)?;
    let mut arguments = Vec::new();
    while !cursor.is_done() && !cursor.rest().starts_with(['|', ')']) {
        arguments.push(make::positional(operand(cursor)?));
    }
    let span = cursor.span_from(start);
    Ok(match (matches!(first.kind, ExprKind::Call(..)) && !name.is_empty(), piped) {
        (_, None) if arguments.is_empty() => first,
        (true, Some(subject)) => make::method(subject, name, arguments, span),
        (true, None) => function(name, arguments, span),
        (false, piped) => {
            arguments.extend(piped.map(make::positional));
            make::call(first, arguments, span)
        }
    })
}

fn function(name: &str, mut arguments: Vec<Argument>, span: Span) -> Expr {
    let operator = match name {
        "and" => Operator::And,
        "or" => Operator::Or,
        "eq" if arguments.len() == 2 => Operator::Equal,
        "ne" => Operator::NotEqual,
        "lt" => Operator::Less,
        "le" => Operator::LessOrEqual,
        "gt" => Operator::Greater,
        "ge" => Operator::GreaterOrEqual,
        "not" => return make::not(arguments.remove(0).value, span),
        "index" => match arguments.as_slice() {
            [of, key] if let Some(key) = key.value.as_text() => {
                return make::field(of.value.clone(), key, span);
            }
            _ => return make::helper(name, arguments, span),
        },
        _ => return make::helper(name, arguments, span),
    };
    make::fold(operator, arguments, span)
}

fn operand(cursor: &mut Cursor) -> Parsed {
    let start = cursor.at();
    if let Some(literal) = cursor.literal()? {
        return Ok(literal);
    }
    let mut expr = if cursor.eat("(") {
        declared(cursor);
        let inner = cursor.nested(pipeline)?;
        cursor.expect(")")?;
        inner
    } else if cursor.eat(".") {
        let context = make::name(CONTEXT, cursor.span_from(start));
        if !cursor.is_adjacent() || cursor.peek_word().is_empty() {
            return Ok(context);
        }
        make::field(context, cursor.word()?, cursor.span_from(start))
    } else {
        let word = cursor.word().map_err(|_| cursor.expected("a value"))?;
        let span = cursor.span_from(start);
        match word {
            "true" | "false" => Expr::new(ExprKind::Bool(word == "true"), span),
            "nil" => Expr::new(ExprKind::Nothing, span),
            "$" => make::name(ROOT, span),
            _ if word.starts_with('$') => make::name(word, span),
            _ => make::call(make::name(word, span), Vec::new(), span),
        }
    };
    while cursor.is_adjacent() && cursor.eat(".") {
        cursor.count_operation()?;
        expr = make::field(expr, cursor.word()?, cursor.span_from(start));
    }
    Ok(expr)
}
