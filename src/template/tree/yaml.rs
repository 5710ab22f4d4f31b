//! YAML events as a tree, with aliases expanded up to a limit.

use granit_parser::{Event, Parser, ScalarStyle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Node, Style, check_depth, invalid};
use crate::base::{FileId, Span};
use crate::form::Problem;

/// The most memory that the copies made for anchors and aliases may take.
const MAX_ALIAS_BYTES: usize = 16 << 20;

pub(super) fn parse(source: &str, file: FileId) -> Result<Node, Problem> {
    let mut builder = Builder { source, ..Builder::default() };
    for event in Parser::new_from_str(source) {
        let (event, span) = event.map_err(|error| {
            invalid("YAML", &error.info(), source, file, error.marker().byte_offset().unwrap_or(0))
        })?;
        builder.take(event, Span::new(file, span.byte_range().unwrap_or_default()))?;
    }
    let mut documents = builder.documents;
    if documents.len() == 1 {
        return Ok(documents.remove(0));
    }
    Ok(Node { kind: Kind::List(documents), span: Span::new(file, 0..source.len()) })
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a str,
    documents: Vec<Node>,
    open: Vec<Collection>,
    anchors: FxHashMap<usize, Node>,
    copied_bytes: usize,
}

struct Collection {
    start: Span,
    anchor: usize,
    /// For a map, keys and values in turn.
    children: Vec<Node>,
    end: u32,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Span) -> Result<(), Problem> {
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                self.add(Node { kind: scalar(&value, style), span }, anchor_id, span)
            }
            Event::Alias { anchor_id, .. } => {
                let original = self.anchors.get(&anchor_id).cloned();
                let copy = original.unwrap_or(Node { kind: Kind::Null, span });
                self.count_copy(&copy, self.open.len(), span)?;
                self.add(copy, 0, span)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let children = Vec::new();
                self.open.push(Collection {
                    start: span,
                    anchor: anchor_id,
                    children,
                    end: span.end,
                });
                check_depth(self.open.len(), span)
            }
            Event::SequenceEnd { .. } => self.close(span, Kind::List),
            Event::MappingEnd { .. } => self.close(span, map),
            _ => Ok(()),
        }
    }

    fn close(&mut self, closer: Span, build: fn(Vec<Node>) -> Kind) -> Result<(), Problem> {
        let Some(collection) = self.open.pop() else { return Ok(()) };
        // A block collection is closed by the next token, which may be many lines further on.
        let end = if closer.start < closer.end { closer.end } else { collection.end };
        let span = Span { end: end.max(collection.start.start), ..collection.start };
        let kind = match self.source.get(span.range()) {
            // YAML takes an unquoted `{{ name }}` for nested maps.
            Some(raw) if raw.starts_with("{{") && raw.ends_with("}}") => {
                Kind::String(raw.into(), Style::Plain)
            }
            _ => build(collection.children),
        };
        self.add(Node { kind, span }, collection.anchor, span)
    }

    fn add(&mut self, node: Node, anchor: usize, written: Span) -> Result<(), Problem> {
        if anchor != 0 {
            self.count_copy(&node, 0, written)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.end = parent.end.max(written.end);
                parent.children.push(node);
            }
            None => self.documents.push(node),
        }
        Ok(())
    }

    fn count_copy(&mut self, node: &Node, depth: usize, span: Span) -> Result<(), Problem> {
        check_depth(depth, span)?;
        self.copied_bytes += size_of::<Node>() + node.as_str().map_or(0, str::len);
        if self.copied_bytes > MAX_ALIAS_BYTES {
            let message = format!("YAML aliases expand to more than {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(Problem { span, message });
        }
        let entries = node.entries().iter().flat_map(|(key, value)| [key, value]);
        node.items().iter().chain(entries).try_for_each(|it| self.count_copy(it, depth + 1, span))
    }
}

fn scalar(value: &str, style: ScalarStyle) -> Kind {
    let style = match style {
        ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => return plain_scalar(value),
    };
    Kind::String(value.into(), style)
}

fn plain_scalar(value: &str) -> Kind {
    match value {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true),
        "false" | "False" | "FALSE" => Kind::Bool(false),
        _ => match value.parse() {
            Ok(number) if value.ends_with(|c: char| c.is_ascii_digit()) => Kind::Number(number),
            _ => Kind::String(value.into(), Style::Plain),
        },
    }
}

fn map(children: Vec<Node>) -> Kind {
    let mut entries = Vec::with_capacity(children.len() / 2);
    let mut merged = Vec::new();
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match (key.as_str(), value.kind) {
            (Some("<<"), Kind::Map(more)) => merged.extend(more),
            (Some("<<"), Kind::List(maps)) => {
                merged.extend(maps.iter().flat_map(Node::entries).cloned());
            }
            (_, kind) => entries.push((key, Node { kind, span: value.span })),
        }
    }
    if !merged.is_empty() {
        let name = |key: &Node| key.as_str().map(str::to_owned);
        let mut seen: FxHashSet<_> = entries.iter().map(|(key, _)| name(key)).collect();
        entries.extend(merged.into_iter().filter(|(key, _)| seen.insert(name(key))));
    }
    Kind::Map(entries)
}
