//! The Rust front end.

mod control;
mod expressions;
mod formatting;
mod items;
mod macros;
mod patterns;
mod tree;
mod types;

use std::ops::Range;

use ra_ap_parser::{Edition, TopEntryPoint};

use super::builder::{Builder, Walk};
use super::make;
use crate::base::Span;
use crate::form::{Expr, Module, Name, Problem};
use tree::{Node, SyntaxError, Tree};

/// The last in which `gen` is a name. The next one adds nothing that this one cannot parse.
const EDITION: Edition = Edition::Edition2021;

struct Rust<'a> {
    builder: Builder<'a>,
    /// What `Self` means here.
    own_type: Option<Name>,
    /// Which of `crate` and `super` start a path, and so are imported already.
    roots: Vec<&'a str>,
}

pub fn lower(builder: Builder) -> Result<Module, Problem> {
    let trees = parse(builder.source).map_err(|it| builder.syntax_error(it.at..it.at, it.cause))?;
    let mut rust = Rust { builder, own_type: None, roots: Vec::new() };
    let body = rust.statements(trees.iter().flat_map(|tree| tree.root().children()), None);
    rust.builder.finish(body)
}

fn parse(source: &str) -> Result<Vec<Tree>, SyntaxError> {
    let parse = |stretch, edition| Tree::parse(source, stretch, TopEntryPoint::SourceFile, edition);
    let whole = |edition| parse(0..source.len(), edition).map(|tree| vec![tree]);
    let stretches = outside_test_modules(source).into_iter();
    let trees: Result<_, _> = stretches.map(|stretch| parse(stretch, EDITION)).collect();
    // In the first edition `try` and `async` are names.
    trees.or_else(|_| whole(Edition::Edition2015)).or_else(|_| whole(EDITION))
}

/// Test modules are often half of a file, so they are found by their layout and not parsed.
/// A string that fools this leaves a syntax error, and then the whole file is parsed.
fn outside_test_modules(source: &str) -> Vec<Range<usize>> {
    let mut stretches = Vec::new();
    let mut done = 0;
    let attribute = "\n#[cfg(test)]";
    for start in memchr::memmem::find_iter(source.as_bytes(), attribute) {
        let rest = &source[start + attribute.len()..];
        let header = rest.lines().nth(1).unwrap_or_default().trim_end();
        if start < done || !header.starts_with("mod ") || !header.ends_with('{') {
            continue;
        }
        let mut closers = memchr::memmem::find_iter(rest.as_bytes(), "\n}").map(|at| at + 2);
        let Some(length) = closers.find(|&end| starts_item(&rest[end..])) else { break };
        stretches.push(done..start + 1);
        done = start + attribute.len() + length;
    }
    stretches.push(done..source.len());
    stretches
}

/// Whether `rest` is empty, or goes on after a blank line.
fn starts_item(rest: &str) -> bool {
    rest.lines().take(2).all(|line| line.trim().is_empty())
}

impl<'a> Rust<'a> {
    fn span(&self, node: Node) -> Span {
        self.builder.span(node.range())
    }

    /// From the start of `first` to the end of `last`.
    fn span_over(&self, first: Node, last: Node) -> Span {
        self.builder.span(first.range().start..last.range().end)
    }

    fn written(&self, node: Node) -> &'a str {
        &self.builder.source[node.range()]
    }

    fn identifier(&self, name: Node) -> &'a str {
        self.written(name).trim_start_matches("r#")
    }

    fn expr(&mut self, node: Node) -> Expr {
        let span = self.span(node);
        self.nested(span, |this| this.expression(node, span))
    }

    fn optional(&mut self, node: Option<Node>, span: Span) -> Expr {
        node.map_or_else(|| make::nothing(span), |node| self.expr(node))
    }

    /// The first child, which is the only one of many nodes.
    fn inner(&mut self, node: Node) -> Expr {
        self.optional(node.first(), self.span(node))
    }

    /// The last child, which is the body of a loop, a function or an arm.
    fn body(&mut self, node: Node) -> Expr {
        self.optional(node.last(), self.span(node))
    }
}

impl<'a> Walk<'a> for Rust<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}
