//! Rust's items and statements.

use tree_sitter::Node;

use super::Rust;
use super::control::returned;
use crate::code::builder::Walk;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, tokens};
use crate::form::{Expr, ExprKind, Function, FunctionId, Name, Parameter};

impl Rust<'_> {
    /// The children of a file, block or `impl`, whose functions are methods of `owner` if given.
    /// Items come first, since they can be used from above.
    pub(super) fn statements(&mut self, parent: Node, owner: Option<&Name>) -> Vec<Expr> {
        let (mut items, mut rest, mut attributes) = (Vec::new(), Vec::new(), Vec::new());
        for node in children(parent) {
            if node.kind() == "attribute_item" {
                attributes.extend(children(node));
                continue;
            }
            let attributes = std::mem::take(&mut attributes);
            if !attributes.iter().any(|attribute| is_for_tests(self.written(*attribute))) {
                let out = if node.kind() == "function_item" { &mut items } else { &mut rest };
                self.descend(self.span(node), |this| this.statement(node, &attributes, owner, out));
            }
        }
        items.append(&mut rest);
        items
    }

    fn statement(
        &mut self,
        node: Node,
        attributes: &[Node],
        owner: Option<&Name>,
        out: &mut Vec<Expr>,
    ) {
        let span = self.span(node);
        match node.kind() {
            "let_declaration" => self.variable(node, out),
            "function_item" => {
                let decorators = attributes.iter().map(|it| self.attribute(*it)).collect();
                let id = self.function(node, owner, decorators);
                if owner.is_none() {
                    out.push(self.builder.bind_function(id));
                }
            }
            "const_item" | "static_item" => {
                let (name, value) = (self.field(node, "name"), self.field(node, "value"));
                let declared = self.declared_field(node, "type");
                out.push(self.builder.declare(name, declared, value, span));
            }
            "impl_item" | "trait_item" => self.implementation(node),
            "struct_item" | "enum_item" | "union_item" | "type_item" => self.type_definition(node),
            "use_declaration" => {
                children(node).last().into_iter().for_each(|tree| self.import(tree, ""))
            }
            "mod_item" => {
                match (node.child_by_field_name("body"), self.written_field(node, "name")) {
                    (Some(body), _) => out.append(&mut self.statements(body, None)),
                    (None, name) => self.builder.import(name, &format!("self::{name}"), None),
                }
            }
            "label"
            | "shebang"
            | "empty_statement"
            | "macro_definition"
            | "associated_type"
            | "extern_crate_declaration" => {}
            kind if kind.ends_with("_item") => {}
            _ => out.push(self.expr(node)),
        }
    }

    fn attribute(&mut self, node: Node) -> Expr {
        let name = self.inner(node);
        let Some(arguments) = node.child_by_field_name("arguments") else { return name };
        Expr::new(ExprKind::Call(Box::new(name), self.arguments(arguments)), self.span(node))
    }

    /// A function or a closure.
    pub(super) fn function(
        &mut self,
        node: Node,
        owner: Option<&Name>,
        decorators: Vec<Expr>,
    ) -> FunctionId {
        let span = self.span(node);
        self.define(|this| {
            let mut body = Vec::new();
            let mut parameters = this.parameters(node, &mut body);
            let has_receiver = parameters.first().is_some_and(|first| first.name == "self");
            let receiver = has_receiver.then(|| parameters.remove(0).name);
            let mut result = this.field(node, "body");
            if this.has_result(node) {
                result = returned(result);
            }
            match result.kind {
                ExprKind::Block(mut statements) => body.append(&mut statements),
                _ => body.push(result),
            }
            let modifiers = children(node).find(|child| child.kind() == "function_modifiers");
            Function {
                name: this.identifier(node, "name").into(),
                name_span: node.child_by_field_name("name").map_or(span, |name| this.span(name)),
                span,
                parent: None,
                owner: owner.cloned(),
                receiver,
                parameters,
                returns: this.declared_field(node, "return_type"),
                decorators,
                is_async: modifiers.is_some_and(|it| this.written(it).contains("async")),
                body,
            }
        })
    }

    /// Whether the body ends in an expression that is its value.
    fn has_result(&self, function: Node) -> bool {
        let Some(body) = function.child_by_field_name("body") else { return false };
        let is_closure = function.kind() == "closure_expression";
        (is_closure || function.child_by_field_name("return_type").is_some())
            && (body.kind() != "block"
                || children(body).last().is_some_and(|last| !self.written(last).ends_with(';')))
    }

    fn parameters(&mut self, function: Node, body: &mut Vec<Expr>) -> Vec<Parameter> {
        let Some(list) = function.child_by_field_name("parameters") else { return Vec::new() };
        let written = tokens(list).into_iter();
        let written = written
            .filter(|it| (it.is_named() || it.kind() == "_") && it.kind() != "attribute_item");
        let parameters = written.map(|node| {
            let (target, declared) = match node.kind() {
                "self_parameter" => (make::name("self", self.span(node)), None),
                "parameter" => (self.target_field(node), self.declared_field(node, "type")),
                _ => (self.target(node), None),
            };
            self.builder.parameter(target, declared, body)
        });
        parameters.collect()
    }

    /// Records a `use` tree that stands under the path `prefix`.
    fn import(&mut self, node: Node, prefix: &str) {
        let under = |path: &str| match (prefix, path.trim_matches(':')) {
            (only, "" | "self") if !only.is_empty() => only.to_owned(),
            ("", only) => only.to_owned(),
            (_, path) => format!("{prefix}::{path}"),
        };
        match node.kind() {
            "use_list" | "scoped_use_list" => {
                let prefix = under(self.written_field(node, "path"));
                for tree in children(node.child_by_field_name("list").unwrap_or(node)) {
                    self.descend(self.span(tree), |this| this.import(tree, &prefix));
                }
            }
            "use_wildcard" => {
                self.builder.import("", &under(self.written(node).trim_end_matches('*')), Some("*"))
            }
            _ => {
                let alias = node.child_by_field_name("alias").map(|alias| self.written(alias));
                let path = under(if alias.is_some() {
                    self.written_field(node, "path")
                } else {
                    self.written(node)
                });
                match path.rsplit_once("::") {
                    Some((module, member)) => {
                        self.builder.import(alias.unwrap_or(member), module, Some(member))
                    }
                    None => self.builder.import(alias.unwrap_or(&path), &path, None),
                }
            }
        }
    }
}

fn is_for_tests(attribute: &str) -> bool {
    let path = attribute.split('(').next().unwrap_or_default();
    attribute == "cfg(test)"
        || attribute.starts_with("cfg(all(test,")
        || path == "test"
        || path.ends_with("::test")
}
