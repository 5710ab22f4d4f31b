//! Rust's expressions, but for control flow and macros.

use tree_sitter::Node;

use super::Rust;
use crate::base::Span;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, children_of, tokens};
use crate::form::{Entry, Expr, ExprKind, Operator};

impl Rust<'_> {
    pub(super) fn expression(&mut self, node: Node, span: Span) -> Expr {
        match node.kind() {
            "identifier" | "type_identifier" | "primitive_type" | "self" | "crate" | "super" => {
                self.name(node)
            }
            "field_expression" => {
                match (self.field(node, "value"), node.child_by_field_name("field")) {
                    (of, Some(position)) if position.kind() == "integer_literal" => {
                        make::index(of, self.number(position), span)
                    }
                    (of, _) => make::field(of, self.identifier(node, "field"), span),
                }
            }
            "scoped_identifier" | "scoped_type_identifier" => {
                match node.child_by_field_name("path") {
                    Some(path) => make::field(self.expr(path), self.identifier(node, "name"), span),
                    None => self.field(node, "name"),
                }
            }
            "call_expression" => {
                let callee = self.field(node, "function");
                let arguments = node.child_by_field_name("arguments").map(|it| self.items(it));
                match (self.collected_into(node), callee.kind) {
                    (Some(maker), ExprKind::Field(items, _)) => call(maker, vec![*items], span),
                    (_, kind) => call(Expr { kind, ..callee }, arguments.unwrap_or_default(), span),
                }
            }
            "macro_invocation" => {
                let name = node
                    .child_by_field_name("macro")
                    .map(|it| it.child_by_field_name("name").unwrap_or(it));
                let parts = name.zip(children(node).last());
                parts.map_or_else(
                    || make::nothing(span),
                    |(name, body)| self.invocation(name, body, span),
                )
            }
            "string_literal" | "raw_string_literal" | "char_literal" => self.string(node),
            "integer_literal" | "float_literal" | "negative_literal" => self.number(node),
            "boolean_literal" => Expr::new(ExprKind::Bool(self.written(node) == "true"), span),
            "unit_expression" => make::nothing(span),
            "reference_expression" | "type_cast_expression" => self.field(node, "value"),
            "generic_function" => self.field(node, "function"),
            "generic_type" | "qualified_type" => self.field(node, "type"),
            "try_expression"
            | "await_expression"
            | "parenthesized_expression"
            | "bracketed_type"
            | "expression_statement"
            | "unsafe_block"
            | "const_block"
            | "try_block" => self.inner(node),
            "unary_expression" => match (self.written(node).as_bytes().first(), self.inner(node)) {
                (Some(b'!'), operand) => make::unary(ExprKind::Not, operand, span),
                (Some(b'-'), operand) => make::negative(operand, span),
                (_, operand) => operand,
            },
            "binary_expression" => self.operation(node, span),
            "assignment_expression" | "compound_assignment_expr" => {
                let (target, value) = (self.field(node, "left"), self.field(node, "right"));
                match self.updating_operator(node) {
                    Some(operator) => self.builder.update(target, operator, value, span),
                    None => self.builder.assign(target, value, span),
                }
            }
            "index_expression" => self.index(node, span),
            "range_expression" => {
                let (from, to) = self.bounds(node);
                let [from, to] = [from, to].map(|it| it.unwrap_or_else(|| make::nothing(span)));
                make::binary(Operator::Range, from, to, span)
            }
            "array_expression" if node.child_by_field_name("length").is_some() => {
                make::list(vec![self.inner(node)], span)
            }
            "array_expression" | "tuple_expression" => make::list(self.items(node), span),
            "struct_expression" => {
                let declared = self.declared_field(node, "name");
                let entries = children_of(node, "body").filter_map(|entry| self.initializer(entry));
                make::record(declared, entries.collect(), span)
            }
            "closure_expression" => {
                Expr::new(ExprKind::Closure(self.function(node, None, Vec::new())), span)
            }
            _ => self.control(node, span),
        }
    }

    /// `items.collect::<BTreeSet<_>>()` is `BTreeSet::from_iter(items)`, which decides the order.
    fn collected_into(&mut self, call: Node) -> Option<Expr> {
        let generic = call.child_by_field_name("function")?;
        let method = generic.child_by_field_name("function")?.child_by_field_name("field")?;
        let target = children_of(generic, "type_arguments").next()?;
        let name = self.written(target).split('<').next()?.rsplit("::").next()?;
        let span = self.span(target);
        let has_own_order = self.written(method) == "collect"
            && (name.starts_with("BTree") || name.starts_with("Hash"));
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
            _ => make::name(written.trim_start_matches("r#"), span),
        }
    }

    pub(super) fn identifier(&self, node: Node, field: &str) -> &str {
        self.written_field(node, field).trim_start_matches("r#")
    }

    fn items(&mut self, parent: Node) -> Vec<Expr> {
        children(parent)
            .filter(|it| it.kind() != "attribute_item")
            .map(|it| self.expr(it))
            .collect()
    }

    fn index(&mut self, node: Node, span: Span) -> Expr {
        let of = self.inner(node);
        match children(node).nth(1) {
            Some(range) if range.kind() == "range_expression" => {
                let (from, to) = self.bounds(range);
                make::slice(of, from, to, span)
            }
            key => make::index(of, self.optional(key, span), span),
        }
    }

    /// The start of a range, and the first value past its end.
    fn bounds(&mut self, range: Node) -> (Option<Expr>, Option<Expr>) {
        let (parts, span) = (tokens(range), self.span(range));
        let [from, to] = [parts.first(), parts.last()]
            .map(|it| it.filter(|it| it.is_named()).map(|it| self.expr(*it)));
        let is_inclusive = parts.iter().any(|part| part.kind() == "..=");
        let past = |last| make::binary(Operator::Add, last, make::number(1.0, span), span);
        (from, if is_inclusive { to.map(past) } else { to })
    }

    fn initializer(&mut self, node: Node) -> Option<Entry> {
        let (key, value) = match node.kind() {
            "base_field_initializer" => {
                return Some(make::spread_entry(self.inner(node), self.span(node)));
            }
            "field_initializer" => (node.child_by_field_name("field")?, self.field(node, "value")),
            "shorthand_field_initializer" => {
                children(node).last().map(|name| (name, self.expr(name)))?
            }
            _ => return None,
        };
        let key = self.key(key);
        Some(self.builder.entry(key, value))
    }

    pub(super) fn key(&self, name: Node) -> Expr {
        make::word(self.written(name).trim_start_matches("r#"), self.span(name))
    }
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
