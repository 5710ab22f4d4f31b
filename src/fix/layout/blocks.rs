//! Splits a request's system text into one block for each tier, and puts the blocks in order.

use super::data::Request;
use super::moves_as;
use super::passage::Passage;
use crate::base::Text;
use crate::fix::edit::{Edit, indentation, line_end, line_start};
use crate::model::{Dialect, Part, Spelling, Tier};
use crate::plan::paragraphs::{narrowest, rank};
use crate::template::tree::{Kind, Node, Style};

pub(super) fn split(request: &Request) -> Vec<Edit> {
    request.system_blocks().filter_map(|part| split_block(request, part)).flatten().collect()
}

fn split_block(request: &Request, first: usize) -> Option<Vec<Edit>> {
    let prompt = request.subject.prompt;
    let span = prompt.parts[first].span;
    let path = request.path_to(span);
    let &[.., owner, string] = path.as_slice() else { return None };
    let text = string.text(request.source)?;
    let shown = |part: &Part| part.text().is_none_or(|it| !it.as_str().trim().is_empty());
    let part = first + prompt.parts[first..].iter().position(shown)?;
    let passage =
        Passage::around(request.subject, part, span.file).filter(|it| !it.has_preamble)?;
    // No breakpoint is shared below the tenant's text, so the rest stays in one block.
    let class = |tier: Tier| rank(tier).min(rank(Tier::User));
    let seams = (1..passage.paragraphs.len()).map(|at| passage.paragraphs.split_at(at));
    let seams = seams.filter(|(above, below)| {
        // Each string of a request is rendered alone.
        let is_tied =
            || above.iter().any(|ours| below.iter().any(|it| ours.tie_with(it).is_some()));
        class(above[above.len() - 1].tier) != class(below[0].tier) && !is_tied()
    });
    let cuts = seams.map(|(_, below)| offset_in(&text, below[0].range.start));
    let ends: Vec<_> = cuts.chain([text.as_str().len()]).collect();
    let starts = [0].into_iter().chain(ends.iter().copied());
    let pieces: Vec<_> = starts.zip(&ends).map(|(start, &end)| text.slice(start..end)).collect();
    match request.item_at(span) {
        Some((list, index)) => insert_blocks(request, list, index, string, &pieces),
        None => Some(vec![into_list(request, owner, string, &pieces)?]),
    }
}

/// The offset in the decoded text of what stands at `at` in the file.
fn offset_in(text: &Text, at: usize) -> usize {
    let starts = text.as_str().match_indices('\n').map(|(newline, _)| newline + 1);
    let mut starts = starts.filter(|&start| !text.as_str()[start..].starts_with('\n'));
    starts
        .find(|&start| text.span_of(start..start).start as usize >= at)
        .unwrap_or(text.as_str().len())
}

/// The block keeps its other fields and its last piece, and the rest become blocks before it.
fn insert_blocks(
    request: &Request,
    list: &Node,
    index: usize,
    string: &Node,
    pieces: &[Text],
) -> Option<Vec<Edit>> {
    let (last, leading) = pieces.split_last().filter(|it| !it.1.is_empty())?;
    let (file, at) = (string.span.file, list.items()[index].span.start as usize);
    let separator = request.separator(list, at);
    let indent = (!request.is_flow(list)).then(|| " ".repeat(at - line_start(request.source, at)));
    let blocks =
        leading.iter().map(|piece| block(request, string, piece, indent.as_deref()) + &separator);
    let moved = leading[0].span().start as usize..last.span().start as usize;
    Some(vec![Edit::insert(file, at, blocks.collect::<String>()), Edit::replace(file, moved, "")])
}

/// Turns the string under `system` or `content` into a list of blocks.
fn into_list(request: &Request, owner: &Node, string: &Node, pieces: &[Text]) -> Option<Edit> {
    let (source, newline) = (request.source, line_end(request.source));
    let (key, _) = owner.entries().iter().find(|entry| std::ptr::eq(&entry.1, string))?;
    if !matches!(key.as_str()?, "system" | "content") {
        return None;
    }
    let (start, end) = (key.span.start as usize, request.end_of(string));
    if request.is_flow(owner) {
        let outer = indentation(source, start);
        let (inner, outer) = match line_start(source, start) + outer.len() == start {
            true => (format!("{newline}{outer}  "), format!("{newline}{outer}")),
            false => (" ".to_owned(), " ".to_owned()),
        };
        let blocks: Vec<_> = pieces
            .iter()
            .map(|it| format!("{inner}{}", block(request, string, it, None)))
            .collect();
        return Some(Edit { span: string.span, text: format!("[{}{outer}]", blocks.join(",")) });
    }
    let outer = " ".repeat(start - line_start(source, start) + 2);
    let item = |piece| {
        format!("{newline}{outer}- {}", block(request, string, piece, Some(&format!("{outer}  "))))
    };
    let head = &source[key.span.end as usize..string.span.start as usize];
    // An anchor or a tag would be lost.
    let (header, comment) =
        head.split_once(" #").map_or((head, String::new()), |(header, rest)| {
            (header, format!(" #{}", rest.lines().next().unwrap_or_default()))
        });
    let text = format!(":{comment}{}", pieces.iter().map(item).collect::<String>());
    (!header.contains(['&', '!', '*']))
        .then(|| Edit::replace(key.span.file, key.span.end as usize..end, text))
}

/// A text block, in brackets or else with its later lines at `indent`.
fn block(request: &Request, string: &Node, piece: &Text, indent: Option<&str>) -> String {
    let dialect = request.subject.prompt.dialect;
    let kind = match dialect {
        _ if request.model.spelling(dialect) == Some(Spelling::CachePoint) => None,
        Some(Dialect::OpenAiResponses) => Some("input_text"),
        _ => Some("text"),
    };
    let written = &request.source[piece.span().range()];
    let quoted = match string.kind {
        Kind::String(_, Style::DoubleQuoted) if !written.contains('\n') => format!("\"{written}\""),
        _ => serde_json::Value::from(piece.as_str()).to_string(),
    };
    let Some(indent) = indent else {
        let kind = kind.map_or(String::new(), |kind| format!(r#""type": "{kind}", "#));
        return format!(r#"{{{kind}"text": {quoted}}}"#);
    };
    let newline = line_end(request.source);
    let is_block_scalar = matches!(string.kind, Kind::String(_, Style::Literal | Style::Folded));
    let scalar =
        literal(piece.as_str(), indent, newline).filter(|_| is_block_scalar).unwrap_or(quoted);
    let kind = kind.map_or(String::new(), |kind| format!("type: {kind}{newline}{indent}"));
    format!("{kind}text: {scalar}")
}

/// A literal scalar. The blank lines that part it from the next block are left out.
fn literal(text: &str, indent: &str, newline: &str) -> Option<String> {
    let header = if text.ends_with('\n') { "|" } else { "|-" };
    let line = |line: &str| {
        if line.is_empty() { newline.to_owned() } else { format!("{newline}{indent}  {line}") }
    };
    let lines = text.trim_end_matches('\n').split('\n').map(line);
    (!text.starts_with(char::is_whitespace)).then(|| header.to_owned() + &lines.collect::<String>())
}

/// Sorts the system blocks of each list among the places that they hold. Markers stay in place.
pub(super) fn sort(request: &Request) -> Vec<Edit> {
    let parts = &request.subject.prompt.parts;
    let found = request.system_blocks().filter_map(|first| {
        let own = parts[first..].iter().take_while(|part| part.block == parts[first].block);
        let (list, index) = request.item_at(parts[first].span)?;
        let item = &list.items()[index];
        let range = item.span.start as usize..request.end_of(item);
        Some((list.span, range, rank(narrowest(own.filter_map(Part::value).map(moves_as)))))
    });
    let found: Vec<_> = found.collect();
    let mut edits = Vec::new();
    for blocks in found.chunk_by(|a, b| a.0 == b.0) {
        let mut sorted = blocks.to_vec();
        sorted.sort_by_key(|block| block.2);
        let changed = blocks.iter().zip(sorted).filter(|(place, block)| place.1 != block.1);
        edits.extend(changed.map(|(place, block)| {
            Edit::replace(place.0.file, place.1.clone(), &request.source[block.1])
        }));
    }
    edits
}
