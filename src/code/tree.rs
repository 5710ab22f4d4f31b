//! What the two front ends on tree-sitter share.

use std::borrow::Cow;
use std::ops::Range;

use tree_sitter::{Language, Node, Parser, Point, Tree};

use super::builder::{Builder, Walk};
use super::make;
use crate::base::Span;
use crate::form::{Expr, Operator, Problem};

pub struct Grammar(Parser);

impl Grammar {
    pub fn new(language: impl Into<Language>) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&language.into()).expect("the grammar is built for this tree-sitter");
        Self(parser)
    }

    /// Parses the given stretches of `source`, in order, as if `ending` followed the last.
    pub fn parse(&mut self, source: &str, stretches: &[Range<usize>], ending: &str) -> Tree {
        let end = stretches.last().map_or(0, |last| last.end);
        // Only byte offsets are read from the tree, so rows and columns need not be true.
        let ranges = stretches.iter().map(|stretch| tree_sitter::Range {
            start_byte: stretch.start,
            end_byte: stretch.end + if stretch.end == end { ending.len() } else { 0 },
            start_point: Point::new(stretch.start, 0),
            end_point: Point::new(stretch.end, 0),
        });
        self.0
            .set_included_ranges(&ranges.collect::<Vec<_>>())
            .expect("the stretches are in order");
        let mut read = |offset: usize, _| match offset.checked_sub(end) {
            None => &source.as_bytes()[offset..end],
            Some(past) => ending.as_bytes().get(past..).unwrap_or_default(),
        };
        self.0.parse_with_options(&mut read, None, None).expect("nothing cancels the parse")
    }
}

/// A walk of a tree-sitter tree.
pub trait TreeWalk<'a>: Walk<'a> {
    fn reader(&self) -> &Builder<'a>;

    fn expr_at(&mut self, node: Node, span: Span) -> Expr;

    fn span(&self, node: Node) -> Span {
        let end = node.end_byte().min(self.reader().source.len());
        self.reader().span(node.start_byte().min(end)..end)
    }

    fn written(&self, node: Node) -> &'a str {
        self.reader().source.get(self.span(node).range()).unwrap_or_default()
    }

    /// The text of a field, or none if it is absent.
    fn written_field(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.written(child))
    }

    fn expr(&mut self, node: Node) -> Expr {
        let span = self.span(node);
        self.nested(span, |this| this.expr_at(node, span))
    }

    fn optional(&mut self, node: Option<Node>, span: Span) -> Expr {
        node.map_or_else(|| make::nothing(span), |node| self.expr(node))
    }

    fn field(&mut self, node: Node, field: &str) -> Expr {
        self.optional(node.child_by_field_name(field), self.span(node))
    }

    /// The first child, which is the only one of most nodes without fields.
    fn inner(&mut self, node: Node) -> Expr {
        self.optional(children(node).next(), self.span(node))
    }

    fn exprs(&mut self, parent: Node) -> Vec<Expr> {
        children(parent).map(|child| self.expr(child)).collect()
    }

    /// A `binary_expression`, with all to its left that have the same operator.
    fn operation(&mut self, node: Node, span: Span) -> Expr {
        let written = self.written_field(node, "operator");
        let mut operands = Vec::new();
        let mut left = Some(node);
        while let Some(link) = left
            && link.kind() == "binary_expression"
            && self.written_field(link, "operator") == written
        {
            operands.extend(link.child_by_field_name("right"));
            left = link.child_by_field_name("left");
        }
        let operands = left.into_iter().chain(operands.into_iter().rev());
        make::chain(make::operator(written), operands.map(|it| self.expr(it)).collect(), span)
    }

    /// The operator of `+=` or the like.
    fn updating_operator(&self, node: Node) -> Option<Operator> {
        let written = self.written_field(node, "operator").trim_end_matches(['=', ':']);
        (!written.is_empty()).then(|| make::operator(written))
    }

    fn number(&self, node: Node) -> Expr {
        let (digits, span) = (self.written(node).replace('_', ""), self.span(node));
        let unsuffixed = digits.split(['u', 'i', 'f']).next().unwrap_or_default();
        unsuffixed
            .parse()
            .map_or_else(|_| make::other(Vec::new(), span), |it| make::number(it, span))
    }

    /// A string or character literal, with any prefix and raw-string marks.
    fn string(&self, node: Node) -> Expr {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let (written, span) = (self.written(node), self.span(node));
        let open = written.find(QUOTES).map_or(0, |quote| quote + 1);
        let close = written.rfind(QUOTES).unwrap_or_default().max(open);
        let raw = &written[open..close];
        let value = if node.kind() == "raw_string_literal" { raw.into() } else { unescape(raw) };
        let start = span.start as usize;
        self.reader().literal(&value, start + open..start + close, span)
    }

    /// The first syntax error in the tree that `is_gap` does not put down to the grammar.
    fn check(&self, tree: &Tree, is_gap: impl Fn(&Self, &[Node]) -> bool) -> Result<(), Problem> {
        let mut path = Vec::new();
        let mut pending = vec![(tree.root_node(), 0)];
        while let Some((node, depth)) = pending.pop() {
            path.truncate(depth);
            path.push(node);
            if !node.is_error() && !node.is_missing() {
                let faulty = tokens(node).into_iter().rev().filter(Node::has_error);
                pending.extend(faulty.map(|child| (child, depth + 1)));
            } else if !is_gap(self, &path) {
                let cause = match node.is_missing() {
                    true => format!("expected `{}`", node.kind()),
                    false => "unexpected text".to_owned(),
                };
                let start = self.span(node).start as usize;
                return Err(self.reader().syntax_error(start..start, cause));
            }
        }
        Ok(())
    }
}

/// The named children, without comments.
pub fn children(node: Node) -> impl Iterator<Item = Node> {
    let mut cursor = node.walk();
    let mut has_next = cursor.goto_first_child();
    let all = std::iter::from_fn(move || {
        let child = has_next.then(|| cursor.node())?;
        has_next = cursor.goto_next_sibling();
        Some(child)
    });
    all.filter(|child| child.is_named() && !child.is_extra())
}

/// The children of a field's node.
pub fn children_of<'t>(node: Node<'t>, field: &str) -> impl Iterator<Item = Node<'t>> + use<'t> {
    node.child_by_field_name(field).into_iter().flat_map(children)
}

/// Every child, punctuation too, but for comments.
pub fn tokens(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

/// Every node of a field that may repeat.
pub fn repeated<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

/// Resolves the escapes of Go and of Rust, which do not clash.
fn unescape(raw: &str) -> Cow<'_, str> {
    if !raw.contains('\\') {
        return raw.into();
    }
    let mut value = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some((before, escape)) = rest.split_once('\\') {
        value.push_str(before);
        let (character, after) = read_escape(escape).unwrap_or((Some('\\'), escape));
        value.extend(character);
        rest = after;
    }
    (value + rest).into()
}

/// The character that the text after a backslash stands for, and what follows the escape.
fn read_escape(escape: &str) -> Option<(Option<char>, &str)> {
    let first = escape.chars().next()?;
    let rest = &escape[first.len_utf8()..];
    let (digits, after) = match first {
        'n' => return Some((Some('\n'), rest)),
        'r' => return Some((Some('\r'), rest)),
        't' => return Some((Some('\t'), rest)),
        '\n' | '\r' => return Some((None, rest.trim_start())),
        'u' if rest.starts_with('{') => rest[1..].split_once('}')?,
        'x' => rest.split_at_checked(2)?,
        'u' => rest.split_at_checked(4)?,
        'U' => rest.split_at_checked(8)?,
        _ => return Some((Some(first), rest)),
    };
    Some((u32::from_str_radix(digits, 16).ok().and_then(char::from_u32), after))
}
