//! Rust's expressions, but for control flow and macros.

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::T;

use super::{Node, Rust};
use crate::base::Span;
use crate::code::make;
use crate::form::{Expr, ExprKind, Operator};

impl Rust<'_> {
    pub(super) fn expression(&mut self, node: Node, span: Span) -> Expr {
        match node.kind() {
            NAME | UNDERSCORE_EXPR | T![_] => self.name(node),
            PATH => self.path(node).unwrap_or_else(|| make::nothing(span)),
            FIELD_EXPR => self.member(node),
            CALL_EXPR => call(self.inner(node), self.items(node.children_of(ARG_LIST)), span),
            METHOD_CALL_EXPR => {
                let callee = self.member(node);
                let arguments = self.items(node.children_of(ARG_LIST));
                match (self.collected_into(node), callee.kind) {
                    (Some(maker), ExprKind::Field(items, _)) => call(maker, vec![*items], span),
                    (_, kind) => call(Expr { kind, ..callee }, arguments, span),
                }
            }
            MACRO_CALL => match node.first().and_then(last_name).zip(node.last()) {
                Some((name, body)) => self.invocation(name, body, self.span_over(node, body)),
                None => make::nothing(span),
            },
            LITERAL => self.optional(node.parts().next(), span),
            STRING | BYTE_STRING | C_STRING | CHAR | BYTE => self.builder.string(span),
            INT_NUMBER | FLOAT_NUMBER => self.builder.number(span),
            kind @ (T![true] | T![false]) => Expr::new(ExprKind::Bool(kind == T![true]), span),

            PATH_EXPR | PATH_TYPE | TYPE_ANCHOR | MACRO_EXPR | REF_EXPR | CAST_EXPR | TRY_EXPR
            | AWAIT_EXPR | PAREN_EXPR | EXPR_STMT => self.inner(node),
            PREFIX_EXPR => match (self.written(node).as_bytes().first(), self.inner(node)) {
                (Some(b'!'), operand) => make::unary(ExprKind::Not, operand, span),
                (Some(b'-'), operand) => make::negative(operand, span),
                (_, operand) => operand,
            },
            BIN_EXPR => self.operation(node, span),
            INDEX_EXPR => self.index(node, span),
            RANGE_EXPR => {
                let (from, to) = self.bounds(node);
                let [from, to] = [from, to].map(|it| it.unwrap_or_else(|| make::nothing(span)));
                make::binary(Operator::Range, from, to, span)
            }
            ARRAY_EXPR if node.find(T![;]).is_some() => make::list(vec![self.inner(node)], span),
            TUPLE_EXPR if node.first().is_none() => make::nothing(span),
            ARRAY_EXPR | TUPLE_EXPR => make::list(self.items(node.children()), span),
            // In `matches!(x, A { .. })` it is a pattern, which makes no `A`.
            RECORD_EXPR if node.last().is_some_and(has_rest) => make::other(Vec::new(), span),
            RECORD_EXPR => self.record(node),
            CLOSURE_EXPR => {
                Expr::new(ExprKind::Closure(self.function(node, None, Vec::new())), span)
            }
            _ => self.control(node, span),
        }
    }

    /// `a::b::<T>` is the field `b` of `a`, and `<T as Trait>` is `T`.
    fn path(&mut self, path: Node) -> Option<Expr> {
        let Some(name) = last_name(path) else { return Some(self.inner(path.last()?)) };
        Some(match path.find(PATH) {
            Some(of) => make::field(self.expr(of), self.identifier(name), self.span_over(of, name)),
            None => self.name(name),
        })
    }

    /// `a.b` or `a.0`, alone or at the start of a method's call.
    fn member(&mut self, node: Node) -> Expr {
        let (of, name) = (self.inner(node), node.find(NAME_REF).unwrap_or(node));
        let span = self.span_over(node, name);
        match name.find(INT_NUMBER) {
            Some(position) => make::index(of, self.expr(position), span),
            None => make::field(of, self.identifier(name), span),
        }
    }

    /// `items.collect::<BTreeSet<_>>()` is `BTreeSet::from_iter(items)`, which decides the order.
    fn collected_into(&mut self, call: Node) -> Option<Expr> {
        let target = call.find(GENERIC_ARG_LIST)?.first()?;
        let name = self.written(target).split('<').next()?.rsplit("::").next()?;
        let span = self.span(target);
        let has_own_order = self.written(call.find(NAME_REF)?) == "collect"
            && (name.starts_with("BTree")
                || name.starts_with("Hash")
                || name == "FuturesUnordered");
        has_own_order.then(|| make::field(make::name(name, span), "from_iter", span))
    }

    pub(super) fn name(&mut self, node: Node) -> Expr {
        let (written, span) = (self.written(node), self.span(node));
        if matches!(written, "crate" | "super") && !self.roots.contains(&written) {
            self.roots.push(written);
            self.builder.import(written, written, None);
        }
        match (written, &self.own_type) {
            ("None", _) => make::nothing(span),
            ("Self", Some(own_type)) => make::name(own_type.clone(), span),
            _ => make::name(self.identifier(node), span),
        }
    }

    fn items<'t>(&mut self, nodes: impl Iterator<Item = Node<'t>>) -> Vec<Expr> {
        nodes.map(|it| self.expr(it)).collect()
    }

    /// An assignment, or a chain of one operator.
    fn operation(&mut self, node: Node, span: Span) -> Expr {
        let written = node.parts().nth(1).map_or("", |operator| self.written(operator));
        match written.strip_suffix('=') {
            None | Some("=" | "!" | "<" | ">") => {
                make::chain(make::operator(written), self.items(operands(node)), span)
            }
            Some("") => {
                let target = match node.first() {
                    Some(left) if left.kind() == RECORD_EXPR => self.record(left),
                    left => self.optional(left, span),
                };
                let value = self.body(node);
                self.builder.assign(target, value, span)
            }
            Some(operator) => {
                let (target, value) = (self.inner(node), self.body(node));
                self.builder.update(target, make::operator(operator), value, span)
            }
        }
    }

    fn index(&mut self, node: Node, span: Span) -> Expr {
        let of = self.inner(node);
        match node.last() {
            Some(range) if range.kind() == RANGE_EXPR => {
                let (from, to) = self.bounds(range);
                make::slice(of, from, to, span)
            }
            key => make::index(of, self.optional(key, span), span),
        }
    }

    /// The start of a range, and the first value past its end.
    fn bounds(&mut self, range: Node) -> (Option<Expr>, Option<Expr>) {
        let span = self.span(range);
        let [from, to] = [range.parts().next(), range.parts().last()].map(|end| {
            end.filter(|it| !matches!(it.kind(), T![..] | T![..=])).map(|it| self.expr(it))
        });
        let past = |last| make::binary(Operator::Add, last, make::number(1.0, span), span);
        (from, if range.find(T![..=]).is_some() { to.map(past) } else { to })
    }

    fn record(&mut self, literal: Node) -> Expr {
        let declared = literal.first().and_then(|path| self.declared(path));
        let fields = literal.last().unwrap_or(literal);
        let entries = fields.children().filter_map(|node| {
            if node.kind() != RECORD_EXPR_FIELD {
                let span = self.span_over(fields.find(T![..])?, node);
                return Some(make::spread_entry(self.expr(node), span));
            }
            let (key, value) = (self.key(node.first()?), self.body(node));
            Some(self.builder.entry(key, value))
        });
        make::record(declared, entries.collect(), self.span(literal))
    }

    pub(super) fn key(&self, name: Node) -> Expr {
        make::word(self.identifier(name), self.span(name))
    }
}

/// Whether the fields end in a `..` that takes them from nothing.
fn has_rest(fields: Node) -> bool {
    fields.find(T![..]).is_some() && fields.after(T![..]).is_none()
}

/// The name in a path's last segment.
pub(super) fn last_name(path: Node) -> Option<Node> {
    path.last()?.find(NAME_REF)
}

/// The operator of a binary expression.
pub(super) fn operator(node: Node) -> Option<SyntaxKind> {
    node.parts().nth(1).filter(|_| node.kind() == BIN_EXPR).map(Node::kind)
}

/// The sides of `a + b + c`, which nests to the left.
pub(super) fn operands(node: Node) -> impl Iterator<Item = Node> {
    let (mut found, mut left) = (Vec::new(), Some(node));
    while let Some(link) = left.filter(|link| operator(*link) == operator(node)) {
        found.extend(link.last());
        left = link.first();
    }
    left.into_iter().chain(found.into_iter().rev())
}

/// Since `?` and patterns leave no trace of `Some` and `Ok`, neither does wrapping in them.
pub(super) fn call(callee: Expr, mut arguments: Vec<Expr>, span: Span) -> Expr {
    match &callee.kind {
        ExprKind::Name(name) if (name == "Some" || name == "Ok") && arguments.len() == 1 => {
            arguments.remove(0)
        }
        _ => make::call(callee, arguments, span),
    }
}
