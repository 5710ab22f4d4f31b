//! Rust's patterns, as targets of an assignment and as tests.

use tree_sitter::Node;

use super::Rust;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, tokens};
use crate::form::{Entry, Expr, ExprKind, Operator};

impl Rust<'_> {
    /// The target that the node's `pattern` field stands for.
    pub(super) fn target_field(&mut self, node: Node) -> Expr {
        self.target(node.child_by_field_name("pattern").unwrap_or(node))
    }

    /// A pattern that binds nothing is the name `_`.
    pub(super) fn target(&mut self, pattern: Node) -> Expr {
        self.bound(pattern).unwrap_or_else(|| make::name("_", self.span(pattern)))
    }

    /// The assignment of `subject` to what the pattern binds, if anything.
    pub(super) fn binding(&mut self, pattern: Node, subject: &Expr) -> Option<Expr> {
        let (target, span) = (self.bound(pattern)?, self.span(pattern));
        let is_error = self.written_field(pattern, "type") == "Err";
        let value = if is_error { make::other(Vec::new(), span) } else { subject.clone() };
        Some(self.builder.declare(target, None, value, span))
    }

    fn bound(&mut self, pattern: Node) -> Option<Expr> {
        let span = self.span(pattern);
        self.descend(span, |this| this.bound_at(pattern, span))?
    }

    fn bound_at(&mut self, pattern: Node, span: Span) -> Option<Expr> {
        match pattern.kind() {
            "identifier" | "shorthand_field_identifier" | "self" if !self.is_constant(pattern) => {
                Some(self.name(pattern))
            }
            "mut_pattern" | "ref_pattern" | "reference_pattern" => {
                self.bound(children(pattern).last()?)
            }
            "captured_pattern" | "or_pattern" => self.bound(children(pattern).next()?),
            kind @ ("tuple_pattern" | "slice_pattern" | "tuple_struct_pattern") => {
                let parts = tokens(pattern)
                    .into_iter()
                    .skip(1)
                    .filter(|it| it.is_named() || it.kind() == "_");
                let mut items: Vec<_> = parts.map(|part| self.bound(part)).collect();
                items.iter().flatten().next()?;
                // What a variant such as `Some` wraps stands for the value itself.
                if kind != "slice_pattern" && items.len() == 1 {
                    return items.pop()?;
                }
                let items = items.into_iter().map(|it| it.unwrap_or_else(|| make::name("_", span)));
                Some(make::list(items.collect(), span))
            }
            "struct_pattern" => {
                let entries = children(pattern)
                    .filter(|it| it.kind() == "field_pattern")
                    .filter_map(|field| {
                        let name = field.child_by_field_name("name")?;
                        let value =
                            self.bound(field.child_by_field_name("pattern").unwrap_or(name))?;
                        Some(Entry { key: Some(self.key(name)), value })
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
            "or_pattern" => {
                let tests = alternatives(pattern)
                    .into_iter()
                    .map(|it| self.nested(span, |this| this.test(it, subject)));
                make::chain(Operator::Or, tests.collect(), span)
            }
            "identifier" | "_" if !self.is_constant(pattern) => {
                Expr::new(ExprKind::Bool(true), span)
            }
            kind if kind.ends_with("identifier") || kind.ends_with("_literal") => {
                compared(Operator::Equal, self.expr(pattern))
            }
            "tuple_struct_pattern" if self.is_any_some(pattern) => {
                compared(Operator::NotEqual, make::nothing(span))
            }
            _ => make::other(vec![subject.clone()], span),
        }
    }

    /// By custom, only constants and variants start with a capital.
    fn is_constant(&self, name: Node) -> bool {
        self.written(name).starts_with(char::is_uppercase)
    }

    /// Whether it is `Some(x)`, and not a pattern that only some values inside `Some` match.
    fn is_any_some(&self, pattern: Node) -> bool {
        let is_open = |inner: Node| match inner.kind() {
            "identifier" => !self.is_constant(inner),
            kind => matches!(kind, "mut_pattern" | "ref_pattern"),
        };
        self.written_field(pattern, "type") == "Some" && children(pattern).skip(1).all(is_open)
    }
}

/// The sides of `a | b | c`, which nests to the left.
fn alternatives(mut pattern: Node) -> Vec<Node> {
    let mut found = Vec::new();
    while pattern.kind() == "or_pattern" {
        let sides: Vec<_> = children(pattern).collect();
        let Some((left, right)) = sides.split_first() else { return found };
        found.extend(right);
        pattern = *left;
    }
    found.push(pattern);
    found.reverse();
    found
}
