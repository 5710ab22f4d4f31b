//! Rust's items and statements.

use ra_ap_parser::SyntaxKind::*;
use ra_ap_parser::T;

use super::control::returned;
use super::{Node, Rust};
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Expr, ExprKind, Function, FunctionId, Name, Parameter};

impl Rust<'_> {
    /// What stands in a file, block or `impl`, whose functions are methods of `owner` if given.
    /// Items come first, since they can be used from above.
    pub(super) fn statements<'t>(
        &mut self,
        nodes: impl Iterator<Item = Node<'t>>,
        owner: Option<&Name>,
    ) -> Vec<Expr> {
        let (mut items, mut rest) = (Vec::new(), Vec::new());
        for node in nodes {
            if !node.attributes().any(|attribute| is_for_tests(self.written(attribute))) {
                let out = if node.kind() == FN { &mut items } else { &mut rest };
                self.descend(self.span(node), |this| this.statement(node, owner, out));
            }
        }
        if items.is_empty() {
            return rest;
        }
        items.append(&mut rest);
        items
    }

    fn statement(&mut self, node: Node, owner: Option<&Name>, out: &mut Vec<Expr>) {
        let span = self.span(node);
        match node.kind() {
            LET_STMT => self.variable(node, out),
            FN if node.find(BLOCK_EXPR).is_some() => {
                let decorators = node.attributes().map(|it| self.attribute(it)).collect();
                let id = self.function(node, owner, decorators);
                if owner.is_none() {
                    out.push(self.builder.bind_function(id));
                }
            }
            CONST | STATIC => {
                let name = self.optional(node.find(NAME).or_else(|| node.find(T![_])), span);
                let value = self.optional(node.after(T![=]), span);
                let declared = self.annotation(node);
                out.push(self.builder.declare(name, declared, value, span));
            }
            IMPL | TRAIT => self.implementation(node),
            STRUCT | ENUM | UNION => self.type_definition(node),
            TYPE_ALIAS if node.find(T![=]).is_some() => self.type_definition(node),
            USE => node.last().into_iter().for_each(|tree| self.import(tree, "")),
            MODULE => match (node.find(ITEM_LIST), node.find(NAME).map(|it| self.written(it))) {
                (None, Some(name)) => self.builder.import(name, &format!("self::{name}"), None),
                _ => out.append(&mut self.statements(node.children_of(ITEM_LIST), None)),
            },
            FN | TYPE_ALIAS | MACRO_RULES | MACRO_DEF | EXTERN_CRATE | EXTERN_BLOCK => {}
            _ => out.push(self.expr(node)),
        }
    }

    /// `cfg` and `cfg_attr` start with a keyword, and their conditions are left out.
    fn attribute(&mut self, node: Node) -> Expr {
        let Some(path) = node.find(PATH) else {
            return self.name(node.parts().next().unwrap_or(node));
        };
        let name = self.expr(path);
        let Some(arguments) = node.find(TOKEN_TREE) else { return name };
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
            let mut result = this.body(node);
            if this.has_result(node) {
                result = returned(result);
            }
            match result.kind {
                ExprKind::Block(mut statements) => body.append(&mut statements),
                _ => body.push(result),
            }
            let name = node.find(NAME);
            Function {
                name: name.map_or("", |name| this.identifier(name)).into(),
                name_span: name.map_or(span, |name| this.span(name)),
                span,
                owner: owner.cloned(),
                receiver,
                parameters,
                returns: node.find(RET_TYPE).and_then(|it| this.declared(it)),
                decorators,
                is_async: node.find(T![async]).is_some(),
                body,
                ..Function::default()
            }
        })
    }

    /// Whether the body ends in an expression that is its value.
    fn has_result(&self, function: Node) -> bool {
        let block = function.last().and_then(|body| body.parts().next());
        let ending = block.filter(|it| it.kind() == STMT_LIST).map(|block| {
            block.parts().filter(|it| it.kind() != T!['}']).last().map_or("", |it| self.written(it))
        });
        (function.kind() == CLOSURE_EXPR || function.find(RET_TYPE).is_some())
            && ending.is_none_or(|last| !last.ends_with([';', '{']))
    }

    fn parameters(&mut self, function: Node, body: &mut Vec<Expr>) -> Vec<Parameter> {
        let parameters = function.children_of(PARAM_LIST).map(|node| {
            let target = match node.kind() {
                SELF_PARAM => make::name("self", self.span(node)),
                _ => self.target(node),
            };
            let declared = self.annotation(node);
            self.builder.parameter(target, declared, body)
        });
        parameters.collect()
    }

    /// Records a `use` tree that stands under the path `prefix`.
    fn import(&mut self, tree: Node, prefix: &str) {
        let written = tree.find(PATH).map_or("", |path| self.written(path));
        let path = match (prefix, written.trim_matches(':')) {
            (only, "" | "self") if !only.is_empty() => only.to_owned(),
            ("", only) => only.to_owned(),
            (_, path) => format!("{prefix}::{path}"),
        };
        if let Some(list) = tree.find(USE_TREE_LIST) {
            for tree in list.children() {
                self.descend(self.span(tree), |this| this.import(tree, &path));
            }
        } else if tree.find(T![*]).is_some() {
            self.builder.import("", &path, Some("*"));
        } else {
            let alias = tree.find(RENAME).and_then(|it| it.parts().last());
            let alias = alias.map(|alias| self.written(alias));
            match path.rsplit_once("::") {
                Some((module, member)) => {
                    self.builder.import(alias.unwrap_or(member), module, Some(member))
                }
                None => self.builder.import(alias.unwrap_or(&path), &path, None),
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
