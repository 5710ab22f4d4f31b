//! The YAML header that a text file may start with.

use std::ops::Range;

use super::Source;
use crate::base::Text;
use crate::form::Problem;
use crate::template::tree::{self, Format, Node};

/// The header between its fences, and where the body starts. Comment lines may stand before it.
fn locate(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line.trim_end(), *end - line.len()..*end))
    });
    let mut is_commented = false;
    let (fence, opening) = lines.find(|(line, _)| {
        is_commented |= line.starts_with('#');
        !line.is_empty() && !line.starts_with('#')
    })?;
    if fence != "---" && fence != "+++" {
        return None;
    }
    let (_, closing) = lines.find(|(line, _)| *line == fence)?;
    let header = opening.end..closing.start;
    // Markdown also has `---` as a rule, under a heading or between paragraphs.
    let first =
        text[header.clone()].lines().find(|it| !it.trim().is_empty() && !it.starts_with('#'));
    let is_key = |line: &str| {
        line.split_once([':', '=']).is_some_and(|(key, _)| !key.trim().contains([' ', '*']))
    };
    first.map_or(!is_commented, is_key).then_some((header, closing.end))
}

pub fn body_start(text: &str) -> usize {
    locate(text).map_or(0, |(_, body)| body)
}

/// The file's header, if it has one, and its body.
pub(super) fn split(source: &Source) -> (Result<Option<Node>, Problem>, Text) {
    let text = source.text();
    let body = text.slice(body_start(text.as_str())..text.as_str().len());
    let header = locate(source.raw).map(|(header, _)| {
        // Blanks in place of the opening fence keep the positions true.
        let padded = format!("{}\n{}", " ".repeat(header.start - 1), &source.raw[header]);
        tree::parse_templated(Format::Yaml, &padded, source.file).map(|parsed| parsed.root)
    });
    (header.transpose(), body)
}

/// As [`split`], for formats in which the header is part of the prompt. A broken one is reported,
/// and the body is still read.
pub(super) fn split_strictly(source: &mut Source) -> (Option<Node>, Text) {
    let (header, body) = split(source);
    (header.map_err(|problem| source.document.problems.push(problem)).ok().flatten(), body)
}
