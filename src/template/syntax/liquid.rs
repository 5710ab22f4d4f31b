//! Liquid.

use super::cursor::{Cursor, Parsed};
use super::expression::Grammar;
use super::jinja::{end_tag, next_tag};
use super::make;
use super::node::{Builder, Head, Inclusion, Node};
use super::tag::{Content, Scanner, Tag};
use crate::base::{Span, Text};
use crate::form::{Expr, ExprKind, Operator};

const LIQUID: Grammar = Grammar::Liquid;

pub fn parse(text: &Text) -> Parsed<Vec<Node>> {
    let mut scanner = Scanner::new(text, &['-']);
    let mut subjects = Vec::new();
    while let Some((start, second)) = next_tag(&scanner, b"{%") {
        if second == b'{' {
            let mut tag = scanner.tag(start, ("{{", "}}"), Content::Code)?;
            // Liquid prints what it can read of an output tag, and drops the rest.
            if !tag.inside.is_done() {
                scanner.builder.emit(LIQUID.expression(&mut tag.inside)?);
            }
            continue;
        }
        let mut tag = scanner.tag(start, ("{%", "%}"), Content::Comment)?;
        match tag.inside.peek_word() {
            name @ ("raw" | "comment" | "doc" | "schema" | "javascript" | "stylesheet") => {
                let end = end_tag(&scanner, name, tag.span)?;
                if name != "raw" {
                    scanner.skip(scanner.at()..end);
                }
                scanner.tag(end, ("{%", "%}"), Content::Comment)?;
            }
            "liquid" => {
                tag.inside.word()?;
                let mut comments = 0_usize;
                while !tag.inside.is_done() {
                    let (start, name) = (tag.inside.at(), tag.inside.peek_word());
                    let line = start..start + tag.inside.take_while(|c| c != '\n').len();
                    let line = Tag { span: tag.span, inside: Cursor::new(text, line) };
                    match name {
                        "comment" => comments += 1,
                        "endcomment" => comments = comments.saturating_sub(1),
                        _ if comments > 0 => {}
                        _ => statement(line, &mut subjects, &mut scanner.builder)?,
                    }
                }
            }
            _ => statement(tag, &mut subjects, &mut scanner.builder)?,
        }
    }
    scanner.finish()
}

/// `subjects` holds the value of each open `case`.
fn statement(tag: Tag, subjects: &mut Vec<Expr>, builder: &mut Builder) -> Parsed<()> {
    let Tag { span, inside: ref mut cursor } = { tag };
    if cursor.eat("#") {
        return Ok(());
    }
    let name = cursor.word()?;
    let head = match name {
        "if" => Head::If(LIQUID.expression(cursor)?),
        "unless" => Head::If(make::not(LIQUID.expression(cursor)?, span)),
        "elsif" => return arm(LIQUID.expression(cursor)?, span, builder),
        // A `case` prints each `else` that it reaches, and an `if` only its first.
        "else" if builder.is_in_otherwise() => {
            let is_printed = ExprKind::Bool(builder.innermost() == Some("case"));
            return arm(Expr::new(is_printed, span), span, builder);
        }
        "else" => return builder.otherwise(span),
        "case" => {
            subjects.push(LIQUID.expression(cursor)?);
            Head::If(Expr::new(ExprKind::Bool(false), span))
        }
        "when" => {
            let subject = subjects.last().cloned().unwrap_or_else(|| make::empty(span));
            let matches = make::binary(Operator::Equal, subject, LIQUID.operand(cursor)?, span);
            return arm(matches, span, builder);
        }
        "for" | "tablerow" => {
            let item = make::name(LIQUID.name(cursor)?, span);
            cursor.expect("in")?;
            Head::For { item, over: LIQUID.operand(cursor)? }
        }
        "capture" => Head::Capture(target(cursor, span)?),
        "endif" | "endunless" | "endcase" | "endfor" | "endtablerow" | "endcapture" => {
            subjects.pop_if(|_| name == "endcase");
            return builder.close(name.strip_prefix("end"), span);
        }
        _ => return simple_statement(name, cursor, span, builder),
    };
    builder.open(name, head, span)
}

/// Liquid accepts further arms after an `else`.
fn arm(condition: Expr, span: Span, builder: &mut Builder) -> Parsed<()> {
    match builder.is_in_otherwise() {
        true => builder.nest(Head::If(condition), span),
        false => builder.chain(Head::If(condition), span),
    }
}

/// The variable that is set, whose name may be quoted or dotted.
fn target(cursor: &mut Cursor, span: Span) -> Parsed {
    match cursor.take_while(|c| !c.is_whitespace() && c != '=').trim_matches(['"', '\'']) {
        "" => Err(cursor.expected("a name")),
        name => Ok(make::name(name, span)),
    }
}

/// A tag that has no end tag. Applications add their own, so an unknown one is passed over.
fn simple_statement(
    name: &str,
    cursor: &mut Cursor,
    span: Span,
    builder: &mut Builder,
) -> Parsed<()> {
    match name {
        "assign" => {
            let target = target(cursor, span)?;
            cursor.expect("=")?;
            builder.emit(make::assign(target, LIQUID.expression(cursor)?, span));
        }
        "echo" if !cursor.is_done() => builder.emit(LIQUID.expression(cursor)?),
        "include" | "render" => builder.include(inclusion(cursor)?, span),
        _ => {}
    }
    Ok(())
}

fn inclusion(cursor: &mut Cursor) -> Parsed<Inclusion> {
    let target = cursor.literal()?.unwrap_or_else(|| cursor.bare_text());
    let mut bindings = Vec::new();
    if cursor.eat_word("with") || cursor.eat_word("for") {
        let value = LIQUID.operand(cursor)?;
        let own_name =
            target.as_text().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let name = if cursor.eat_word("as") { LIQUID.name(cursor)? } else { own_name };
        bindings.push((name.into(), value));
    }
    cursor.eat(",");
    while let Some(name) = cursor.keyword(":") {
        bindings.push((name.into(), LIQUID.operand(cursor)?));
        cursor.eat(",");
    }
    Ok(Inclusion { bindings, ..Inclusion::of(target) })
}
