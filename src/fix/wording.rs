//! Digests of what a prompt says, which a move has to leave as they are.

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::files::Files;
use crate::form::language_of;
use crate::model::{Part, PartKind, Prompt, Tier, Usage};
use crate::plan::enclosures::enclosures;
use crate::plan::paragraphs::{Line, narrowest};
use crate::provider::tokens::estimate;

/// How many unfinished lines, each from another branch, are compared with the text that follows.
const MAX_UNFINISHED: usize = 8;

pub struct Wording {
    /// The lines that each role gets, in any order: as written, and where the engine drops the line end
    /// after a tag, as Handlebars does, and Jinja under `trim_blocks`.
    lines: [u64; 2],
    /// Each pair of delimiters that holds a value, with the lines in it.
    enclosed: FxHashSet<u64>,
    /// The lines in their order.
    pub sequence: u64,
}

impl Wording {
    /// Absent for a prompt that is all code, where nothing is moved.
    pub fn of(prompt: &Prompt, files: &Files) -> Option<Self> {
        prompt.parts.iter().find(|part| language_of(files.path(part.span.file)).is_none())?;
        let rendered = rendered(prompt);
        let sent = rendered.iter().filter(|line| !line.0.contains("prefixlint:"));
        let lines: Vec<_> =
            sent.map(|(text, tier)| Line { text, tier: *tier, tokens: estimate(text) }).collect();
        Some(Self {
            lines: [None, Some(files)].map(|trimming| joined_lines(prompt, trimming)),
            enclosed: enclosed(&lines),
            sequence: lines.iter().fold(0, |seed, line| hash(line.text, seed)),
        })
    }

    /// What the new wording lacks, as a clause.
    pub fn lost_in(&self, new: Option<&Self>) -> Option<&'static str> {
        match new.filter(|new| new.lines[0] == self.lines[0]) {
            None => Some("the move would join lines, or change their role"),
            Some(new) if new.lines[1] != self.lines[1] => Some(
                "the move would join or part lines, if the engine trims the line end after a tag",
            ),
            Some(new) => (!self.enclosed.is_subset(&new.enclosed))
                .then_some("the move would take text across the delimiters of a value"),
        }
    }
}

fn hash(text: &str, seed: u64) -> u64 {
    xxh3_64_with_seed(text.trim().as_bytes(), seed)
}

/// Its text, or the name of the value that it prints.
fn printed(part: &Part) -> &str {
    match &part.kind {
        PartKind::Text(text) => text.as_str(),
        PartKind::Value(value) if value.usage == Usage::Printed => &value.name,
        _ => "",
    }
}

/// A digest of the pieces of each line, and of which piece may directly follow which, whatever
/// branches are taken. With `trimming`, a line end after a tag is dropped.
fn joined_lines(prompt: &Prompt, trimming: Option<&Files>) -> u64 {
    let mut digest = 0_u64;
    for block in prompt.parts.chunk_by(|a, b| a.block == b.block) {
        let role = prompt.role(&block[0]) as u64;
        let mut unfinished: Vec<Unfinished> = Vec::new();
        for part in block {
            let text = trimming.map_or(printed(part), |files| trimmed(prompt, part, files));
            let is_in = |part: &Part, scope: usize| {
                std::iter::successors(part.scope, |&it| prompt.scopes[it].parent)
                    .any(|it| it == scope)
            };
            let is_open = |it: &Unfinished| it.ended_in.is_none_or(|scope| !is_in(part, scope));
            // What stands in a branch ends an earlier piece only when that branch is taken.
            let end = |it: &mut Unfinished| {
                it.ended_in = if is_open(it) { part.scope } else { it.ended_in };
                part.scope.is_some_and(|scope| !is_in(it.part, scope))
            };
            for (index, piece) in text.split('\n').enumerate() {
                if index > 0 {
                    unfinished.retain_mut(end);
                }
                if piece.trim().is_empty() || piece.contains("prefixlint:") {
                    continue;
                }
                let own = hash(piece, role);
                let earlier =
                    unfinished.iter().filter(|it| is_open(it) && !prompt.exclusive(it.part, part));
                digest = earlier
                    .map(|it| hash(piece, it.hash))
                    .chain([own])
                    .fold(digest, u64::wrapping_add);
                unfinished.retain_mut(end);
                unfinished.drain(..unfinished.len().saturating_sub(MAX_UNFINISHED));
                unfinished.push(Unfinished { part, hash: own, ended_in: None });
            }
        }
    }
    digest
}

/// A piece of a line that more text may join.
struct Unfinished<'p> {
    part: &'p Part,
    hash: u64,
    /// The branch in which something else has followed it.
    ended_in: Option<usize>,
}

/// Jinja also drops the last line end of a partial.
fn trimmed<'p>(prompt: &Prompt, part: &'p Part, files: &Files) -> &'p str {
    let (source, mut text) = (files.text_or_empty(part.span.file), printed(part));
    let before = source.get(..part.span.start as usize).unwrap_or_default();
    if before.ends_with("#}")
        || before.ends_with("%}") && !before.ends_with("+%}")
        || stands_alone(before)
    {
        text = text.strip_prefix('\n').unwrap_or(text);
    }
    let ends_partial = part.span.file != prompt.span.file && part.span.end as usize == source.len();
    text.strip_suffix('\n').filter(|_| ends_partial).unwrap_or(text)
}

/// Whether the text ends with a Mustache tag on a line of its own, which takes that line away.
fn stands_alone(before: &str) -> bool {
    let tag = before.strip_suffix("}}").and_then(|it| it.rsplit_once("{{"));
    tag.is_some_and(|(lead, code)| {
        (code.starts_with(['#', '/', '^', '!', '>']) || code.trim_start().starts_with("else"))
            && lead.trim_end_matches([' ', '\t']).ends_with('\n')
    })
}

/// Each line with the blank ones after it and its tier, with every branch taken.
fn rendered(prompt: &Prompt) -> Vec<(String, Tier)> {
    let mut lines: Vec<(String, Tier)> = Vec::new();
    for block in prompt.parts.chunk_by(|a, b| a.block == b.block) {
        lines.last_mut().into_iter().for_each(|last| last.0.push('\n'));
        for part in block {
            let value = part.value().filter(|it| it.usage == Usage::Printed);
            let text = value.map_or(printed(part).into(), |it| {
                std::borrow::Cow::from(format!("{{{{{}}}}}", it.name))
            });
            for piece in text.split_inclusive('\n') {
                if lines
                    .last()
                    .is_none_or(|last| last.0.ends_with('\n') && !piece.trim().is_empty())
                {
                    lines.push((String::new(), Tier::Static));
                }
                let last = lines.len() - 1;
                lines[last].0 += piece;
                lines[last].1 =
                    narrowest(value.map(|it| it.tier).into_iter().chain([lines[last].1]));
            }
        }
    }
    lines
}

fn enclosed(lines: &[Line]) -> FxHashSet<u64> {
    // Up to each line: the sum of the hashes, and the number of values.
    let mut sums = vec![(0_u64, 0_usize)];
    for (index, line) in lines.iter().enumerate() {
        let (sum, values) = sums[index];
        sums.push((sum.wrapping_add(hash(line.text, 0)), values + usize::from(line.varies())));
    }
    let with_values = enclosures(lines).into_iter().filter_map(|it| {
        let (from, to) = (sums[it.open], sums[it.close + 1]);
        (from.1 < to.1).then(|| hash(lines[it.open].text, to.0.wrapping_sub(from.0)))
    });
    with_values.collect()
}
