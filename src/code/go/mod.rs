//! The Go front end.

mod definitions;
mod expressions;
mod printing;
mod statements;

use tree_sitter::{Node, Tree};

use super::builder::{Builder, Walk};
use super::tree::{Grammar, TreeWalk, children};
use crate::base::Span;
use crate::form::{Expr, Module, Problem};

struct Go<'a> {
    builder: Builder<'a>,
    /// Whether a `break` here leaves a `switch` or `select`, not a loop.
    in_switch: bool,
    /// The current function's named results, which a bare `return` gives.
    results: Vec<Expr>,
}

pub fn lower(builder: Builder) -> Result<Module, Problem> {
    let tree = parse(builder.source);
    let mut go = Go { builder, in_switch: false, results: Vec::new() };
    go.check(&tree, |_, _| false)?;
    let (functions, rest): (Vec<_>, Vec<_>) =
        children(tree.root_node()).partition(|node| node.kind() == "function_declaration");
    let mut body = Vec::new();
    functions.into_iter().chain(rest).for_each(|node| go.statement(node, &mut body));
    go.builder.finish(body)
}

fn parse(source: &str) -> Tree {
    let mut grammar = Grammar::new(tree_sitter_go::LANGUAGE);
    let whole = 0..source.len();
    // The grammar wants a line end after the last declaration, where Go does not.
    let mut parse = |text: &str| grammar.parse(text, std::slice::from_ref(&whole), "\n");
    let tree = parse(source);
    // Since Go 1.26 `new` also takes a value, which the grammar allows only to other functions.
    if tree.root_node().has_error() && source.contains("new(") {
        return parse(&source.replace("new(", "New("));
    }
    tree
}

impl<'a> Walk<'a> for Go<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl<'a> TreeWalk<'a> for Go<'a> {
    fn reader(&self) -> &Builder<'a> {
        &self.builder
    }

    fn expr_at(&mut self, node: Node, span: Span) -> Expr {
        self.expression(node, span)
    }
}
