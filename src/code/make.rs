//! Constructors of the common form that all front ends share.

use crate::base::{Span, Text};
use crate::form::{Argument, Entry, Expr, ExprKind, Loop, Name, Operator, Type};

/// A longer chain of operands or arms is split in halves, which keeps the form shallow.
const LONGEST_CHAIN: usize = 24;
/// In nodes.
const LARGEST_COPY: usize = 64;

pub fn nothing(span: Span) -> Expr {
    Expr::new(ExprKind::Nothing, span)
}

pub fn number(value: f64, span: Span) -> Expr {
    Expr::new(ExprKind::Number(value), span)
}

pub fn name(name: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Name(name.into()), span)
}

/// Text with no escapes to resolve, such as a key.
pub fn word(text: &str, span: Span) -> Expr {
    Expr::new(ExprKind::Text(Text::verbatim(text, span)), span)
}

pub fn field(of: Expr, name: impl Into<Name>, span: Span) -> Expr {
    Expr::new(ExprKind::Field(Box::new(of), name.into()), span)
}

/// `of[key]`, which is a field when the key is literal text.
pub fn index(of: Expr, key: Expr, span: Span) -> Expr {
    match key.as_text() {
        Some(name) => field(of, name, span),
        None => Expr::new(ExprKind::Index(Box::new(of), Box::new(key)), span),
    }
}

pub fn slice(of: Expr, from: Option<Expr>, to: Option<Expr>, span: Span) -> Expr {
    let (of, from, to) = (Box::new(of), from.map(Box::new), to.map(Box::new));
    Expr::new(ExprKind::Slice { of, from, to }, span)
}

pub fn call(callee: Expr, arguments: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let arguments = arguments.into_iter().map(|value| Argument { keyword: None, value });
    Expr::new(ExprKind::Call(Box::new(callee), arguments.collect()), span)
}

/// `{value:spec}`.
pub fn formatted(value: Expr, spec: Expr, span: Span) -> Expr {
    call(field(value, "__format__", span), [spec], span)
}

pub fn binary(operator: Operator, left: Expr, right: Expr, span: Span) -> Expr {
    Expr::new(ExprKind::Binary(operator, Box::new(left), Box::new(right)), span)
}

/// Wraps `inner` in a kind that has one child, such as [`ExprKind::Not`].
pub fn unary(kind: fn(Box<Expr>) -> ExprKind, inner: Expr, span: Span) -> Expr {
    Expr::new(kind(Box::new(inner)), span)
}

pub fn negative(inner: Expr, span: Span) -> Expr {
    match inner.kind {
        ExprKind::Number(value) => number(-value, span),
        _ => binary(Operator::Subtract, number(0.0, span), inner, span),
    }
}

pub fn list(items: Vec<Expr>, span: Span) -> Expr {
    Expr::new(ExprKind::List(items), span)
}

pub fn record(declared: Option<Type>, entries: Vec<Entry>, span: Span) -> Expr {
    Expr::new(ExprKind::Record(declared.map(Box::new), entries), span)
}

pub fn spread_entry(of: Expr, span: Span) -> Entry {
    Entry { key: None, value: unary(ExprKind::Spread, of, span) }
}

pub fn block(statements: Vec<Expr>, span: Span) -> Expr {
    Expr::new(ExprKind::Block(statements), span)
}

/// `last`, in a block only if something comes before it.
pub fn after(mut before: Vec<Expr>, last: Expr, span: Span) -> Expr {
    if before.is_empty() {
        return last;
    }
    before.push(last);
    block(before, span)
}

pub fn other(parts: Vec<Expr>, span: Span) -> Expr {
    Expr::new(ExprKind::Other(parts), span)
}

/// Pieces of text in order. Lone literal text stands for itself.
pub fn concat(mut pieces: Vec<Expr>, span: Span) -> Expr {
    match pieces.as_slice() {
        [] => word("", span),
        [only] if only.as_text().is_some() => Expr::new(pieces.remove(0).kind, span),
        _ => Expr::new(ExprKind::Concat(pieces), span),
    }
}

pub fn branch(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
    let (condition, then, otherwise) = (Box::new(condition), Box::new(then), Box::new(otherwise));
    Expr::new(ExprKind::Branch { condition, then, otherwise }, span)
}

/// The first arm whose condition holds, or else `otherwise`.
pub fn branches(mut arms: Vec<(Expr, Expr)>, otherwise: Expr, span: Span) -> Expr {
    if arms.len() > LONGEST_CHAIN {
        let later = branches(arms.split_off(arms.len() / 2), otherwise, span);
        return branch(other(Vec::new(), span), branches(arms, nothing(span), span), later, span);
    }
    arms.into_iter().enumerate().rfold(otherwise, |rest, (position, (condition, then))| {
        let start = if position == 0 { span.start } else { condition.span.start.min(span.end) };
        branch(condition, then, rest, Span { start, ..span })
    })
}

/// `a + b + c`, or the like with another operator.
pub fn chain(operator: Operator, mut operands: Vec<Expr>, span: Span) -> Expr {
    let join = |left: Expr, right: Expr| {
        let span = Span { end: right.span.end.max(left.span.end), ..left.span };
        binary(operator, left, right, span)
    };
    if operands.len() > LONGEST_CHAIN {
        let later = chain(operator, operands.split_off(operands.len() / 2), span);
        return join(chain(operator, operands, span), later);
    }
    operands.into_iter().reduce(join).unwrap_or_else(|| nothing(span))
}

pub fn repeat(it: Loop, span: Span) -> Expr {
    Expr::new(ExprKind::Loop(Box::new(it)), span)
}

pub fn for_each(item: Expr, over: Expr, body: Expr, span: Span) -> Expr {
    repeat(Loop { item: Some(item), key: None, over: Some(over), condition: None, body }, span)
}

pub fn repeat_while(condition: Option<Expr>, body: Expr, span: Span) -> Expr {
    repeat(Loop { item: None, key: None, over: None, condition, body }, span)
}

pub fn named_type(name: &str, arguments: Vec<Type>, span: Span) -> Type {
    Type { name: name.into(), qualifier: Name::default(), arguments, span }
}

/// The type that `path` names, whose segments `separator` divides.
pub fn path_type(path: &str, separator: &str, arguments: Vec<Type>, span: Span) -> Type {
    let (qualifier, name) = path.rsplit_once(separator).unwrap_or(("", path));
    Type { name: name.into(), qualifier: qualifier.into(), arguments, span }
}

/// One type of `members`, which leave out the null type, or else a type named `union`.
pub fn union_type(mut members: Vec<Type>, span: Span) -> Option<Type> {
    if members.len() > 1 { Some(named_type("union", members, span)) } else { members.pop() }
}

/// An operator as the languages with C's syntax write it.
pub fn operator(written: &str) -> Operator {
    match written {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "%" => Operator::Remainder,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "|" => Operator::Union,
        "&&" => Operator::And,
        "||" | "??" => Operator::Or,
        "==" | "===" => Operator::Equal,
        "!=" | "!==" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        "in" => Operator::In,
        _ => Operator::Arithmetic,
    }
}

/// `expr` once more. A large one is left out, or copies of copies would double at each level.
pub fn copy(expr: &Expr) -> Expr {
    fn fits(expr: &Expr, room: &mut usize) {
        *room = room.saturating_sub(1);
        if *room > 0 {
            expr.for_each_child(&mut |child| fits(child, room));
        }
    }
    let mut room = LARGEST_COPY;
    fits(expr, &mut room);
    if room > 0 { expr.clone() } else { other(Vec::new(), expr.span) }
}

/// The operands of a format string, which may use each any number of times.
pub struct Operands(Vec<Expr>);

impl Operands {
    pub fn new(values: Vec<Expr>) -> Self {
        Self(values)
    }

    pub fn take(&mut self, position: usize) -> Option<Expr> {
        let slot = self.0.get_mut(position)?;
        let again = copy(slot);
        Some(std::mem::replace(slot, again))
    }
}

/// Adds a stretch of `text` to `pieces`, unless it is empty.
pub fn push_text(pieces: &mut Vec<Expr>, text: &Text, range: std::ops::Range<usize>) {
    if !range.is_empty() {
        let piece = text.slice(range);
        let span = piece.span();
        pieces.push(Expr::new(ExprKind::Text(piece), span));
    }
}

/// Adds `text` to the end of `writer`.
pub fn write(writer: Expr, text: Expr, span: Span) -> Expr {
    call(field(writer, "write", span), [text], span)
}
