//! Shorthands for building expressions.

use crate::base::{Span, Text};
use crate::form::{Argument, Entry, Expr, ExprKind, Name, Operator};
use crate::model::{Breakpoint, Placement, Spelling, Ttl};

pub fn text(text: Text) -> Expr {
    let span = text.span();
    Expr::new(ExprKind::Text(text), span)
}

/// Text that the format implies, and that is not written at `span` as it reads.
pub fn implied(words: &str, span: Span) -> Expr {
    Expr::new(ExprKind::Text(Text::verbatim(words, span)), span)
}

pub fn name(name: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Name(name.into()), span)
}

pub fn field(of: Expr, name: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Field(Box::new(of), name.into()), span)
}

/// `a.b.c` from its text. Fields past any sensible number are left out, which bounds the depth.
pub fn path(dotted: &str, span: Span) -> Expr {
    let mut names = dotted.split('.').take(32);
    let root = name(names.next().unwrap_or_default(), span);
    names.fold(root, |of, next| field(of, next, span))
}

pub fn call(callee: Expr, arguments: Vec<Argument>, span: Span) -> Expr {
    Expr::new(ExprKind::Call(Box::new(callee), arguments), span)
}

pub fn method(subject: Expr, name: &str, arguments: Vec<Argument>, span: Span) -> Expr {
    call(field(subject, name, span), arguments, span)
}

/// A helper as a method of its first argument that is no literal.
pub fn helper(name: &str, mut arguments: Vec<Argument>, span: Span) -> Expr {
    let is_subject = |argument: &Argument| {
        argument.keyword.is_none()
            && !matches!(argument.value.kind, ExprKind::Text(_) | ExprKind::Number(_))
    };
    match arguments.iter().position(is_subject) {
        Some(subject) => method(arguments.remove(subject).value, name, arguments, span),
        None => call(self::name(name, span), arguments, span),
    }
}

pub fn positional(value: Expr) -> Argument {
    Argument { keyword: None, value }
}

pub fn binary(operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Binary(operator, Box::new(left), Box::new(right)), span)
}

/// An operator written as a function of any number of arguments.
pub fn fold(operator: Operator, arguments: Vec<Argument>, span: Span) -> Expr {
    let values = arguments.into_iter().map(|argument| argument.value).take(32);
    values.reduce(|left, right| binary(operator, left, right, span)).unwrap_or_else(|| empty(span))
}

pub fn not(operand: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Not(Box::new(operand)), span)
}

pub fn branch(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
    let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
    Expr::new(ExprKind::Branch { condition, then, otherwise }, span)
}

pub fn concat(items: Vec<Expr>, span: Span) -> Expr {
    Expr::new(ExprKind::Concat(items), span)
}

pub fn empty(span: Span) -> Expr {
    concat(Vec::new(), span)
}

pub fn assign(target: Expr, value: Expr, span: Span) -> Expr {
    let (target, value) = (Box::new(target), Box::new(value));
    Expr::new(ExprKind::Assign { target, value, declared: None, is_local: true }, span)
}

pub fn record(fields: Vec<(&str, Expr)>, span: Span) -> Expr {
    let entry = |(key, value): (&str, Expr)| Entry { key: Some(implied(key, value.span)), value };
    Expr::new(ExprKind::Record(None, fields.into_iter().map(entry).collect()), span)
}

/// `loop.index` and its kind, which say nothing that the loop's list does not.
pub fn loop_position(span: Span) -> Expr {
    Expr::new(ExprKind::Number(1.0), span)
}

pub fn role(role: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Role(Box::new(role)), span)
}

pub fn named_role(name: &str, span: Span) -> Expr {
    role(implied(name, span), span)
}

pub fn breakpoint(spelling: Spelling, ttl: Ttl, span: Span) -> Expr {
    Expr::new(ExprKind::Breakpoint(Breakpoint { spelling, ttl, placement: Placement::Block }), span)
}
