//! Go's expressions.

use tree_sitter::Node;

use super::{Go, printing};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, children_of};
use crate::form::{Expr, ExprKind, Type};

impl Go<'_> {
    pub(super) fn expression(&mut self, node: Node, span: Span) -> Expr {
        match node.kind() {
            "identifier" | "type_identifier" => make::name(self.written(node), span),
            "selector_expression" => {
                make::field(self.field(node, "operand"), self.written_field(node, "field"), span)
            }
            "call_expression" => self.call(node, span),
            "interpreted_string_literal" | "raw_string_literal" | "rune_literal" => {
                self.string(node)
            }
            "int_literal" | "float_literal" => self.number(node),
            "nil" => make::nothing(span),
            kind @ ("true" | "false") => Expr::new(ExprKind::Bool(kind == "true"), span),
            "binary_expression" => self.operation(node, span),
            "unary_expression" => {
                match (self.written_field(node, "operator"), self.field(node, "operand")) {
                    ("!", operand) => make::unary(ExprKind::Not, operand, span),
                    ("-", operand) => make::negative(operand, span),
                    ("&" | "*", operand) => operand,
                    (_, operand) => make::other(vec![operand], span),
                }
            }
            "index_expression" => {
                make::index(self.field(node, "operand"), self.field(node, "index"), span)
            }
            "slice_expression" => {
                let of = self.field(node, "operand");
                let [from, to] =
                    ["start", "end"].map(|it| Some(self.expr(node.child_by_field_name(it)?)));
                make::slice(of, from, to, span)
            }
            "composite_literal" => match node.child_by_field_name("body") {
                Some(body) => {
                    let declared = self.declared_field(node, "type");
                    self.composite(body, declared, span)
                }
                None => make::nothing(span),
            },
            "func_literal" => Expr::new(ExprKind::Closure(self.function(node)), span),
            "parenthesized_expression" => self.inner(node),
            "type_assertion_expression" | "type_conversion_expression" => {
                self.field(node, "operand")
            }
            "variadic_argument" => make::unary(ExprKind::Spread, self.inner(node), span),
            "expression_list" => several(self.exprs(node), span),
            "block" => self.block(node),
            _ => make::other(Vec::new(), span),
        }
    }

    fn call(&mut self, node: Node, span: Span) -> Expr {
        let written = self.written_field(node, "function");
        if let ("make" | "new", Some(declared)) = (written, self.made_type(node)) {
            return zero(declared, span);
        }
        let callee = self.field(node, "function");
        let mut arguments: Vec<_> =
            children_of(node, "arguments").map(|it| self.expr(it)).collect();
        match written {
            "string" | "new" if arguments.len() == 1 => arguments.remove(0),
            "panic" => make::unary(ExprKind::Raise, several(arguments, span), span),
            _ => match written.strip_prefix("fmt.") {
                Some(function) => printing::lower(function, callee, arguments, span),
                None => make::call(callee, arguments, span),
            },
        }
    }

    /// The type that a composite literal, `make` or `new` states.
    pub(super) fn made_type(&mut self, node: Node) -> Option<Type> {
        match self.written_field(node, "function") {
            "make" | "new" => self.declared(children_of(node, "arguments").next()?),
            _ if node.kind() == "composite_literal" => self.declared_field(node, "type"),
            _ => None,
        }
    }

    fn composite(&mut self, body: Node, declared: Option<Type>, span: Span) -> Expr {
        let name = declared.as_ref().map_or("", |it| it.name.as_str());
        let element = declared.as_ref().and_then(|it| it.arguments.last());
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        for child in children(body) {
            let parts = child.child_by_field_name("key").zip(child.child_by_field_name("value"));
            let Some((key, value)) = parts else {
                items.push(self.element(child, element));
                continue;
            };
            let key = match self.element(key, None) {
                Expr { kind: ExprKind::Name(field), span } if name != "map" => {
                    make::word(&field, span)
                }
                key => key,
            };
            let value = self.element(value, element);
            entries.push(self.builder.entry(key, value));
        }
        if name == "list" || !items.is_empty() {
            items.extend(entries.into_iter().map(|entry| entry.value));
            return make::list(items, span);
        }
        make::record(declared, entries, span)
    }

    /// A literal inside another may leave out its type, which is then `implied`.
    fn element(&mut self, node: Node, implied: Option<&Type>) -> Expr {
        let span = self.span(node);
        match children(node).next() {
            Some(body) if body.kind() == "literal_value" => {
                self.nested(span, |this| this.composite(body, implied.cloned(), span))
            }
            value => self.optional(value, span),
        }
    }
}

/// No value, the only one, or a list.
pub(super) fn several(mut values: Vec<Expr>, span: Span) -> Expr {
    match values.len() {
        0 => make::nothing(span),
        1 => values.remove(0),
        _ => make::list(values, span),
    }
}

/// The value that a variable of this type starts with.
pub(super) fn zero(declared: Type, span: Span) -> Expr {
    match declared.name.trim_end_matches(|it: char| it.is_ascii_digit()) {
        "list" => make::list(Vec::new(), span),
        "string" => make::word("", span),
        "bool" => Expr::new(ExprKind::Bool(false), span),
        "int" | "uint" | "float" => make::number(0.0, span),
        "error" | "any" => make::nothing(span),
        _ => make::record(Some(declared), Vec::new(), span),
    }
}
