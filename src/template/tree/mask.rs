//! Data files that become valid only once their template tags are rendered, as promptfoo's do.
//!
//! Each tag is overwritten with filler of the same length, so positions hold, and is put back in
//! the parsed strings.

use std::ops::Range;

use super::{Format, Kind, Node, Style};
use crate::base::FileId;
use crate::form::Problem;

/// A tree, and the `{% %}` tags that stand between its nodes.
pub struct Templated {
    pub root: Node,
    pub statements: Vec<Range<usize>>,
}

pub fn parse_templated(format: Format, source: &str, file: FileId) -> Result<Templated, Problem> {
    let problem = match super::parse(format, source, file) {
        Ok(root) => return Ok(Templated { root, statements: Vec::new() }),
        Err(problem) => problem,
    };
    let (masked, tags) = mask(format, source);
    if tags.is_empty() || format == Format::Toml {
        return Err(problem);
    }
    let mut root = super::parse(format, &masked, file)?;
    let mut restorer =
        Restorer { source, masked: &masked, restored: vec![false; tags.len()], tags };
    restorer.restore(&mut root);
    let left = restorer.tags.into_iter().zip(restorer.restored).filter(|(_, restored)| !restored);
    let statements = left.map(|(tag, _)| tag).filter(|tag| source[tag.clone()].starts_with("{%"));
    Ok(Templated { root, statements: statements.collect() })
}

fn mask(format: Format, source: &str) -> (String, Vec<Range<usize>>) {
    let mut masked = String::with_capacity(source.len());
    let mut tags = Vec::new();
    let mut in_string = false;
    let mut characters = source.char_indices();
    while let Some((at, character)) = characters.next() {
        if at < masked.len() {
            continue;
        }
        let closer = match source.as_bytes()[at..] {
            [b'{', b'{', ..] => "}}",
            [b'{', b'%', ..] => "%}",
            [b'{', b'#', ..] => "#}",
            _ => {
                in_string ^= character == '"';
                masked.push(character);
                if character == '\\' {
                    masked.extend(characters.next().map(|(_, escaped)| escaped));
                }
                continue;
            }
        };
        let Some(inner) = source[at + 2..].find(closer) else { break };
        let filler = "_".repeat(inner + 2);
        let starts_line = masked.trim_end_matches(' ').ends_with('\n') || masked.is_empty();
        masked += &match (format, closer) {
            (Format::Json, "}}") if !in_string => format!("\"{filler}\""),
            (Format::Json, _) if !in_string => " ".repeat(inner + 4),
            // Text inside a block scalar, and a comment outside one.
            (Format::Yaml, "%}" | "#}") if starts_line => format!("#{filler}T"),
            _ => format!("T{filler}T"),
        };
        tags.push(at..masked.len());
    }
    masked += &source[masked.len()..];
    (masked, tags)
}

struct Restorer<'a> {
    source: &'a str,
    masked: &'a str,
    tags: Vec<Range<usize>>,
    restored: Vec<bool>,
}

impl Restorer<'_> {
    fn restore(&mut self, node: &mut Node) {
        match &mut node.kind {
            Kind::List(items) => items.iter_mut().for_each(|item| self.restore(item)),
            Kind::Map(entries) => entries.iter_mut().for_each(|(_, value)| self.restore(value)),
            Kind::String(value, style) => {
                let range = node.span.range();
                let first = self.tags.partition_point(|tag| tag.start < range.start);
                if self.tags.get(first) == Some(&range) {
                    (*value, *style) = (self.source[range].into(), Style::Plain);
                    self.restored[first] = true;
                } else {
                    let last = self.tags.partition_point(|tag| tag.start < range.end);
                    *value = self.unmask(value, first..last).into();
                }
            }
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => {}
        }
    }

    fn unmask(&mut self, mut rest: &str, tags: Range<usize>) -> String {
        let mut value = String::new();
        for index in tags {
            let tag = self.tags[index].clone();
            let Some((before, after)) = rest.split_once(&self.masked[tag.clone()]) else { break };
            value.extend([before, &self.source[tag]]);
            self.restored[index] = true;
            rest = after;
        }
        value + rest
    }
}
