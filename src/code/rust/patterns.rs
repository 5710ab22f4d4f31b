//! Rust's patterns, as targets of an assignment and as tests.

use ra_ap_parser::SyntaxKind::*;
use ra_ap_parser::T;

use super::{Node, Rust};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Entry, Expr, ExprKind, Operator};

impl<'a> Rust<'a> {
    /// What a `let`, a `for` or a parameter assigns to. A pattern that binds nothing is the name `_`.
    pub(super) fn target(&mut self, node: Node) -> Expr {
        let pattern = node.children().find(|child| child.kind() != LABEL).unwrap_or(node);
        self.bound(pattern).unwrap_or_else(|| make::name("_", self.span(pattern)))
    }

    /// The assignment of `subject` to what the pattern binds, if anything.
    pub(super) fn binding(&mut self, pattern: Node, subject: &Expr) -> Option<Expr> {
        let (target, span) = (self.bound(pattern)?, self.span(pattern));
        let is_error = self.variant(pattern) == Some("Err");
        let value = if is_error { make::other(Vec::new(), span) } else { subject.clone() };
        Some(self.builder.declare(target, None, value, span))
    }

    fn bound(&mut self, pattern: Node) -> Option<Expr> {
        let span = self.span(pattern);
        self.descend(span, |this| this.bound_at(pattern, span))?
    }

    fn bound_at(&mut self, pattern: Node, span: Span) -> Option<Expr> {
        match pattern.kind() {
            NAME if !self.is_constant(pattern) => Some(self.name(pattern)),
            IDENT_PAT | REF_PAT | PAREN_PAT | OR_PAT => self.bound(pattern.first()?),
            kind @ (TUPLE_PAT | SLICE_PAT | TUPLE_STRUCT_PAT) => {
                let parts = pattern.children().filter(|it| it.kind() != PATH);
                let mut items: Vec<_> = parts.map(|part| self.bound(part)).collect();
                items.iter().flatten().next()?;
                // What a variant such as `Some` wraps stands for the value itself.
                if kind != SLICE_PAT && items.len() == 1 {
                    return items.pop()?;
                }
                let items = items.into_iter().map(|it| it.unwrap_or_else(|| make::name("_", span)));
                Some(make::list(items.collect(), span))
            }
            RECORD_PAT => {
                let entries = pattern.children_of(RECORD_PAT_FIELD_LIST).filter_map(|field| {
                    let name = field.find(NAME_REF).or_else(|| field.first()?.find(NAME))?;
                    Some(Entry { key: Some(self.key(name)), value: self.bound(field.last()?)? })
                });
                let entries: Vec<_> = entries.collect();
                (!entries.is_empty()).then(|| make::record(None, entries, span))
            }
            _ => None,
        }
    }

    /// The test that `subject` matches the pattern.
    pub(super) fn test(&mut self, pattern: Node, subject: &Expr) -> Expr {
        let span = self.span(pattern);
        let compared = |operator, value| make::binary(operator, subject.clone(), value, span);
        match pattern.kind() {
            OR_PAT => {
                let tests = pattern.children().map(|it| self.test(it, subject));
                make::chain(Operator::Or, tests.collect(), span)
            }
            _ if self.is_open(pattern) => Expr::new(ExprKind::Bool(true), span),
            LITERAL_PAT if pattern.find(T![-]).is_some() => {
                compared(Operator::Equal, self.builder.number(span))
            }
            IDENT_PAT | PATH_PAT | LITERAL_PAT if pattern.find(T![@]).is_none() => {
                compared(Operator::Equal, self.inner(pattern))
            }
            _ if self.variant(pattern) == Some("Some")
                && pattern.last().is_some_and(|inner| self.is_open(inner)) =>
            {
                compared(Operator::NotEqual, make::nothing(span))
            }
            _ => make::other(vec![subject.clone()], span),
        }
    }

    /// The path before the brackets of `Some(x)` or the like.
    fn variant(&self, pattern: Node) -> Option<&'a str> {
        pattern.find(PATH).map(|path| self.written(path))
    }

    /// By custom, only constants and variants start with a capital.
    fn is_constant(&self, name: Node) -> bool {
        self.written(name).starts_with(char::is_uppercase)
    }

    /// Whether it is `_` or a variable, which any value matches.
    fn is_open(&self, pattern: Node) -> bool {
        match pattern.kind() {
            IDENT_PAT => pattern.find(T![@]).is_none() && !self.is_constant(pattern),
            kind => kind == WILDCARD_PAT,
        }
    }
}
