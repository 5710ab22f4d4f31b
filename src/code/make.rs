//! Constructors of the common form that all front ends share.

use crate::form::{Argument, Entry, Expr, ExprKind, Loop, Name, Operator, Type};
use crate::prompt::{Span, Text};

/// A longer chain of operands or arms is split in halves, which keeps the form shallow.
const LONGEST_CHAIN: usize = 24;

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

/// The head of a `for (start; test; step)` loop.
pub struct Clauses {
    pub start: Vec<Expr>,
    pub test: Option<Expr>,
    pub step: Option<Expr>,
}

impl Clauses {
    /// A loop over a range if the clauses count by one, and otherwise a `while` loop.
    pub fn around(mut self, body: Expr, span: Span) -> Expr {
        let looped = match self.take_range() {
            Some((counter, range)) => {
                let (item, over) = (Some(counter), Some(range));
                repeat(Loop { item, key: None, over, condition: self.test, body }, span)
            }
            None => {
                let body = block([body].into_iter().chain(self.step).collect(), span);
                repeat_while(self.test, body, span)
            }
        };
        after(self.start, looped, span)
    }

    /// Takes the counter's start and its bound out of the clauses.
    fn take_range(&mut self) -> Option<(Expr, Expr)> {
        let (counter, direction) = counted(self.step.as_ref()?)?;
        let position = self.start.iter().position(|start| assigned(start, &counter).is_some())?;
        let mut tests = Vec::new();
        conjuncts(self.test.as_ref()?, &mut tests);
        let (used, (comparison, bound)) =
            tests.iter().enumerate().find_map(|(at, test)| Some((at, bound(test, &counter)?)))?;
        let (item, first) = assigned(&self.start[position], &counter)?;
        let (item, first, bound, span) =
            (item.clone(), first.clone(), bound.clone(), tests[used].span);
        let (low, high) = match (direction, comparison) {
            (Operator::Add, Operator::Less) => (first, bound),
            (Operator::Add, Operator::LessOrEqual) => (first, successor(bound)),
            (Operator::Subtract, Operator::GreaterOrEqual) => (bound, successor(first)),
            (Operator::Subtract, Operator::Greater) => (successor(bound), successor(first)),
            _ => return None,
        };
        tests.remove(used);
        let rest: Vec<_> = tests.into_iter().cloned().collect();
        self.test = (!rest.is_empty()).then(|| chain(Operator::And, rest, span));
        self.start.remove(position);
        Some((item, binary(Operator::Range, low, high, span)))
    }
}

/// The variable that `step` moves by one, and which way.
fn counted(step: &Expr) -> Option<(Name, Operator)> {
    let ExprKind::Assign { target, value, .. } = &step.kind else { return None };
    let ExprKind::Binary(direction, _, by) = &value.kind else { return None };
    matches!(by.kind, ExprKind::Number(1.0)).then_some((target.path()?, *direction))
}

fn assigned<'a>(statement: &'a Expr, counter: &Name) -> Option<(&'a Expr, &'a Expr)> {
    let ExprKind::Assign { target, value, .. } = &statement.kind else { return None };
    (target.path()? == *counter).then_some((target, value))
}

fn bound<'a>(test: &'a Expr, counter: &Name) -> Option<(Operator, &'a Expr)> {
    let ExprKind::Binary(comparison, left, right) = &test.kind else { return None };
    (left.path()? == *counter).then_some((*comparison, right))
}

fn conjuncts<'a>(test: &'a Expr, found: &mut Vec<&'a Expr>) {
    match &test.kind {
        ExprKind::Binary(Operator::And, left, right) => {
            conjuncts(left, found);
            conjuncts(right, found);
        }
        _ => found.push(test),
    }
}

fn successor(value: Expr) -> Expr {
    let span = value.span;
    match value.kind {
        ExprKind::Number(value) => number(value + 1.0, span),
        ExprKind::Binary(Operator::Subtract, left, by)
            if matches!(by.kind, ExprKind::Number(1.0)) =>
        {
            *left
        }
        _ => binary(Operator::Add, value, number(1.0, span), span),
    }
}

/// An operator as the languages with C's syntax write it.
pub fn operator(written: &str) -> Operator {
    match written {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "%" => Operator::Remainder,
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
