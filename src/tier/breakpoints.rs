//! Puts the breakpoints that comments and the config declare into a prompt.

use super::config::DeclaredBreakpoint;
use crate::base::{FileId, Span};
use crate::files::Files;
use crate::files::directives::{Directive, DirectiveKind};
use crate::model::{
    Breakpoint, Extent, Origin, Part, PartKind, Placement, Prompt, Role, Spelling, Ttl,
};

/// In a file of several prompts, a comment this many words after one still belongs to it.
const NEARBY_WORDS: usize = 2;
/// Each is placed by a pass over the prompt, and a request has only four slots.
const MOST_COMMENTS: usize = 1000;

pub(super) fn insert(files: &Files, in_config: &[DeclaredBreakpoint], prompt: &mut Prompt) {
    if prompt.extent == Extent::Markers {
        return;
    }
    let mut used: Vec<_> = prompt.parts.iter().map(|part| part.span.file).collect();
    used.push(prompt.span.file);
    used.sort_unstable();
    used.dedup();
    for file in used {
        let comments = within_reach(files.directives(file), prompt, file).iter().filter_map(|it| {
            match &it.kind {
                DirectiveKind::Breakpoint { ttl } => Some((it.span, ttl)),
                _ => None,
            }
        });
        for (span, ttl) in comments.take(MOST_COMMENTS) {
            if let Some(index) = comment_position(prompt, span, files.text_or_empty(file)) {
                put(prompt, index, span, ttl.clone());
            }
        }
    }
    let path = files.path(prompt.span.file);
    for declared in in_config {
        if declared.path.matches(path)
            && let Some(index) = config_position(prompt, declared)
        {
            let end = prompt.parts[index - 1].span;
            let ttl = declared.ttl.map_or(Ttl::Default, |age| Ttl::Fixed(age.0));
            put(prompt, index, Span { start: end.end, ..end }, ttl);
        }
    }
}

/// Of a file with several prompts, only the comments in or next to this one, so that time is linear.
fn within_reach<'d>(all: &'d [Directive], prompt: &Prompt, file: FileId) -> &'d [Directive] {
    let spans = || prompt.parts.iter().map(|part| part.span).filter(|span| span.file == file);
    let (Some(start), Some(end)) =
        (spans().map(|it| it.start).min(), spans().map(|it| it.end).max())
    else {
        return all;
    };
    let is_one_of_many = file == prompt.span.file && !prompt.symbol.is_empty();
    let [first, last] = [start, end].map(|at| all.partition_point(|it| it.span.start < at));
    let near = first.saturating_sub(NEARBY_WORDS)..all.len().min(last + NEARBY_WORDS);
    if is_one_of_many { &all[near] } else { all }
}

/// How many parts stand above the comment. A comment that is itself prompt text splits its part.
fn comment_position(prompt: &mut Prompt, comment: Span, source: &str) -> Option<usize> {
    let holds_comment = |part: &Part| part.text().is_some() && part.span.contains(comment);
    if let Some(index) = prompt.parts.iter().position(holds_comment) {
        let text = prompt.parts[index].text()?;
        let mut marks = text.as_str().match_indices("prefixlint:").map(|(at, _)| at);
        let at = marks.find(|&at| text.span_of(at..at + 1).start >= comment.start)?;
        let line_start = text.as_str()[..at].rfind('\n').map_or(at, |newline| newline + 1);
        return Some(split(prompt, index, line_start));
    }
    let here = || prompt.parts.iter().enumerate().filter(|(_, it)| it.span.file == comment.file);
    let above = here().filter(|(_, part)| part.span.end <= comment.start);
    let above = above.max_by_key(|(_, part)| part.span.end);
    let below = here().filter(|(_, part)| part.span.start >= comment.end);
    let below = below.min_by_key(|(_, part)| part.span.start);
    let words_in = |from: u32, to: u32| {
        let gap = source.get(from as usize..to as usize).unwrap_or_default();
        let words = gap.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.is_empty() && !word.starts_with("end")).take(64).count()
    };
    let above = above.map(|(index, part)| (words_in(part.span.end, comment.start), index + 1));
    let below = below.map(|(index, part)| (words_in(comment.end, part.span.start), index));
    let is_code = prompt.origin == Origin::Code;
    let owns_file = !is_code && (prompt.symbol.is_empty() || comment.file != prompt.span.file);
    // Includes may stand on either side, so the nearer neighbour decides.
    let (distance, index) = match (above, below) {
        (Some(above), Some(below)) => above.min(below),
        (Some((1.., _)) | None, None) if owns_file && comment.file == prompt.span.file => {
            (0, prompt.parts.len())
        }
        (above, below) => above.or(below)?,
    };
    let is_inside = owns_file || !is_code && above.is_some() && below.is_some();
    (index > 0 && (is_inside || distance <= NEARBY_WORDS)).then_some(index)
}

fn config_position(prompt: &mut Prompt, declared: &DeclaredBreakpoint) -> Option<usize> {
    let Some(before) = &declared.before else {
        let opens =
            |part: &&Part| matches!(prompt.role(part), Role::Tools | Role::System | Role::Unstated);
        return Some(prompt.parts.iter().take_while(opens).count()).filter(|&index| index > 0);
    };
    let variable = before.trim_matches(['{', '}', ' ', '.', '$']);
    let is_variable = |part: &Part| part.value().is_some_and(|value| value.name == variable);
    let index = prompt.parts.iter().position(is_variable).or_else(|| {
        let mut parts = prompt.parts.iter().enumerate();
        let (index, at) = parts.find_map(|(index, part)| {
            Some((index, part.text()?.as_str().find(before.as_str())?))
        })?;
        Some(split(prompt, index, at))
    })?;
    (index > 0).then_some(index)
}

/// Cuts a text part in two at byte `at`, and returns the index of the second half.
fn split(prompt: &mut Prompt, index: usize, at: usize) -> usize {
    let part = &prompt.parts[index];
    let Some(text) = part.text().filter(|_| at > 0) else { return index };
    let halves = [0..at, at..text.as_str().len()].map(|range| super::text_part(part, text, range));
    prompt.parts.splice(index..=index, halves);
    index + 1
}

/// The breakpoint ends the block of the part above it, in the branch that it is written in.
fn put(prompt: &mut Prompt, index: usize, span: Span, ttl: Ttl) {
    let above = &prompt.parts[index - 1];
    let mut scopes = std::iter::successors(above.scope, |&inner| prompt.scopes[inner].parent);
    let continues = prompt.parts.get(index).and_then(|below| below.scope);
    let scope =
        scopes.find(|&scope| prompt.scopes[scope].span.contains(span) || Some(scope) == continues);
    let breakpoint = Breakpoint { spelling: Spelling::Declared, ttl, placement: Placement::Block };
    let part = Part { kind: PartKind::Breakpoint(breakpoint), span, block: above.block, scope };
    prompt.parts.insert(index, part);
}
