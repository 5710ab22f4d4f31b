//! The Rust front end.

mod control;
mod expressions;
mod formatting;
mod items;
mod macros;
mod patterns;
mod types;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::Node;

use super::builder::{Builder, Walk};
use super::tree::{Grammar, TreeWalk};
use crate::base::Span;
use crate::form::{Expr, Module, Name, Problem};

struct Rust<'a> {
    builder: Builder<'a>,
    /// For the arguments of macros, which the first parse leaves as tokens.
    grammar: Grammar,
    /// What `Self` means here.
    own_type: Option<Name>,
    /// Which of `crate` and `super` start a path, and so are imported already.
    roots: Vec<&'a str>,
}

pub fn lower(builder: Builder) -> Result<Module, Problem> {
    let source = builder.source;
    let mut grammar = Grammar::new(tree_sitter_rust::LANGUAGE);
    let stretches = outside_test_modules(source);
    let mut tree = grammar.parse(source, &stretches, "");
    if tree.root_node().has_error() {
        tree = grammar.parse(&respelt(source), std::slice::from_ref(&(0..source.len())), "");
    }
    let mut rust = Rust { builder, grammar, own_type: None, roots: Vec::new() };
    rust.check(&tree, Rust::is_gap)?;
    let body = rust.statements(tree.root_node(), None);
    rust.builder.finish(body)
}

/// `source` at the same length, without what is valid Rust and unknown to the grammar.
fn respelt(source: &str) -> Cow<'_, str> {
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            // In an `unsafe extern` block.
            r"\b(safe) +(?:fn|static) ",
            r"\b(unsafe) +static ",
            // Before a field of a pattern, a closure's parameter or an item of a tuple.
            r"[,({|]\s*(#\[(?:cfg|allow|expect)\([^\]]*\)\])",
            // `Point { x, .. } = point;`
            r",\s*(\.\.)\s*\}\s*= ",
            // The start of a macro's name that is also a keyword or type.
            r"\b(t)ry!|\b(s)tr!|\b([uif])[0-9]+!",
        ];
        Regex::new(&patterns.join("|")).expect("a test builds it")
    });
    UNKNOWN.replace_all(source, |found: &Captures| {
        let mut text = found[0].to_owned();
        for part in found.iter().skip(1).flatten() {
            let start = part.start() - found.get_match().start();
            let stand_in = if part.len() == 1 { "_" } else { " " };
            text.replace_range(start..start + part.len(), &stand_in.repeat(part.len()));
        }
        text
    })
}

/// Test modules are often half of a file, and parsing is slow, so they are found by their layout.
/// A string that fools this leaves a syntax error, and then the whole file is parsed.
fn outside_test_modules(source: &str) -> Vec<Range<usize>> {
    let mut stretches = Vec::new();
    let mut done = 0;
    for (start, attribute) in source.match_indices("\n#[cfg(test)]") {
        let rest = &source[start + attribute.len()..];
        let header = rest.lines().nth(1).unwrap_or_default().trim_end();
        if start < done || !header.starts_with("mod ") || !header.ends_with('{') {
            continue;
        }
        let mut closers = rest.match_indices("\n}").map(|(at, closer)| at + closer.len());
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

impl Rust<'_> {
    /// The grammar refuses some tokens that macros may take, and some bounds and generic arguments,
    /// which hold no values.
    fn is_gap(&self, path: &[Node]) -> bool {
        let [.., parent, fault] = path else { return false };
        let is_in_macro = |node: &Node| matches!(node.kind(), "token_tree" | "macro_definition");
        let is_bound = !parent.is_error() && self.written(*fault).contains("for<");
        let is_generic = |node: &Node| {
            matches!(node.kind(), "where_clause" | "type_parameters" | "type_arguments")
        };
        fault.is_error() && (is_bound || path.iter().any(is_in_macro))
            || path.iter().any(is_generic)
    }
}

impl<'a> Walk<'a> for Rust<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl<'a> TreeWalk<'a> for Rust<'a> {
    fn reader(&self) -> &Builder<'a> {
        &self.builder
    }

    fn expr_at(&mut self, node: Node, span: Span) -> Expr {
        self.expression(node, span)
    }
}
