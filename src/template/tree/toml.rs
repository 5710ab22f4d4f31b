//! TOML as a tree.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::{Kind, Node, Style, check_depth, invalid};
use crate::base::{FileId, Span};
use crate::form::Problem;

pub(super) fn parse(source: &str, file: FileId) -> Result<Node, Problem> {
    let table = DeTable::parse(source).map_err(|error| {
        invalid("TOML", error.message(), source, file, error.span().map_or(0, |span| span.start))
    })?;
    Converter { source, file }.node(&DeValue::Table(table.into_inner()), 0..source.len(), 0)
}

struct Converter<'a> {
    source: &'a str,
    file: FileId,
}

impl Converter<'_> {
    fn node(&self, value: &DeValue, range: Range<usize>, depth: usize) -> Result<Node, Problem> {
        let span = Span::new(self.file, range);
        check_depth(depth, span)?;
        let kind = match value {
            DeValue::String(string) => return Ok(self.string(string, span.range())),
            DeValue::Datetime(time) => return Ok(self.string(&time.to_string(), span.range())),
            DeValue::Boolean(flag) => Kind::Bool(*flag),
            DeValue::Integer(number) => {
                let parsed = i64::from_str_radix(number.as_str(), number.radix());
                Kind::Number(parsed.map_or(f64::NAN, |number| number as f64))
            }
            DeValue::Float(number) => Kind::Number(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Array(array) => {
                let items = array.iter().map(|it| self.node(it.get_ref(), it.span(), depth + 1));
                Kind::List(items.collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => Kind::Map(self.entries(table, depth + 1)?),
        };
        Ok(Node { kind, span })
    }

    fn entries(&self, table: &DeTable, depth: usize) -> Result<Vec<(Node, Node)>, Problem> {
        let mut entries = Vec::new();
        for (key, value) in table {
            let value = self.node(value.get_ref(), value.span(), depth)?;
            entries.push((self.string(key.get_ref(), key.span()), value));
        }
        entries.sort_by_key(|(key, _)| key.span.start);
        Ok(entries)
    }

    fn string(&self, value: &str, range: Range<usize>) -> Node {
        let style = match self.source.as_bytes().get(range.clone()).unwrap_or_default() {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => Style::TripleQuoted,
            [b'"', ..] => Style::DoubleQuoted,
            [b'\'', ..] => Style::SingleQuoted,
            _ => Style::Plain,
        };
        let value = value.replace("\r\n", "\n");
        Node { kind: Kind::String(value.into(), style), span: Span::new(self.file, range) }
    }
}
