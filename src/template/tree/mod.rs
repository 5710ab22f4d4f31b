//! YAML, JSON and TOML as one tree in which every node knows its place.

mod json;
mod mask;
mod toml;
mod yaml;

use std::borrow::Cow;

use compact_str::CompactString;

use crate::base::{FileId, Span, Text};
use crate::form::Problem;
use crate::provider::request;

pub(super) use mask::parse_templated;

/// The deepest nesting of lists and maps.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    /// With comments and trailing commas allowed.
    Json,
    Toml,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// Includes quotes and brackets. A block scalar starts at its first character, after the header
    /// and the indentation. The copy made for a YAML alias has the span of the original.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool),
    Number(f64),
    String(CompactString, Style),
    List(Vec<Node>),
    /// Keys and values in the order of the file, with YAML's `<<` merged in.
    Map(Vec<(Node, Node)>),
}

/// How a string is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// TOML's `"""` and `'''`.
    TripleQuoted,
    /// YAML's `|`.
    Literal,
    /// YAML's `>`.
    Folded,
}

impl Format {
    /// The format that a file extension stands for, in any letter case.
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "yaml" | "yml" => Some(Self::Yaml),
            "json" | "jsonc" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }
}

/// Parses `source`, which starts at the first byte of `file`. Several YAML documents give a list.
pub fn parse(format: Format, source: &str, file: FileId) -> Result<Node, Problem> {
    match format {
        Format::Yaml => yaml::parse(source, file),
        Format::Json => json::parse(source, file),
        Format::Toml => toml::parse(source, file),
    }
}

impl Node {
    /// The value under `key`, unless it is absent or null. Of repeated keys the last one holds.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let (_, value) = self.entries().iter().rfind(|(name, _)| name.as_str() == Some(key))?;
        (!matches!(value.kind, Kind::Null)).then_some(value)
    }

    /// The value at a path of keys with dots between them.
    pub fn at(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, Node::get)
    }

    /// The string at a dotted path.
    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::String(value, _) => Some(value),
            _ => None,
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[(Node, Node)] {
        match &self.kind {
            Kind::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().iter().map(|(_, value)| value))
    }

    /// The entries whose key is a string.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Node)> {
        self.entries().iter().filter_map(|(key, value)| Some((key.as_str()?, value)))
    }

    /// A string with the position of each character. `source` is the text that was parsed.
    pub fn text(&self, source: &str) -> Option<Text> {
        let Kind::String(value, style) = &self.kind else { return None };
        let quotes = match style {
            Style::SingleQuoted | Style::DoubleQuoted => 1,
            Style::TripleQuoted => 3,
            Style::Plain | Style::Literal | Style::Folded => 0,
        };
        let start = self.span.start as usize + quotes;
        let raw = source.get(start..(self.span.end as usize).checked_sub(quotes)?)?;
        Some(Text::decoded(value, raw, self.span.file, start))
    }
}

impl request::Node for &Node {
    fn get(&self, key: &str) -> Option<Self> {
        Node::get(self, key)
    }

    fn text(&self) -> Option<Cow<'_, str>> {
        self.as_str().map(Cow::Borrowed)
    }

    fn is_true(&self) -> bool {
        matches!(self.kind, Kind::Bool(true))
    }
}

fn check_depth(depth: usize, span: Span) -> Result<(), Problem> {
    if depth > MAX_DEPTH {
        let message = format!("lists and maps are nested more than {MAX_DEPTH} deep");
        return Err(Problem { span, message });
    }
    Ok(())
}

/// A syntax error at one offset of `source`.
fn invalid(format: &str, cause: &str, source: &str, file: FileId, offset: usize) -> Problem {
    let offset = source.floor_char_boundary(offset);
    Problem { span: Span::new(file, offset..offset), message: format!("invalid {format}: {cause}") }
}
