//! The text of one block in one file, cut into paragraphs whose tiers are known.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;

use super::tags::{Group, Level};
use super::{Subject, data, moves_as};
use crate::base::{FileId, Span};
use crate::fix::edit::{line_start, mentions};
use crate::model::{Part, Prompt, Tier};
use crate::plan::paragraphs::{self, Line, narrowest, rank};
use crate::provider::tokens::estimate;

/// `{}`, `{:>8}` and `%s`, each of which takes the next argument.
static POSITIONAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{([.\[!:][^{}\n]*)?\}|%[-+0#]?\d*(\.\d+)?[sdifrvqxegj]").expect("it is valid")
});

pub struct Passage<'a> {
    pub file: FileId,
    pub source: &'a str,
    pub paragraphs: Vec<Paragraph<'a>>,
    /// It stands in a quoted string, where a line ends with `\n`.
    pub escaped: bool,
    /// A tag above it sets a name or loads something, for all of it.
    pub has_preamble: bool,
}

pub struct Paragraph<'a> {
    /// With its indentation, but without the line ends after it.
    pub range: Range<usize>,
    pub tier: Tier,
    pub fixed_tokens: u32,
    /// Indexes into [`Prompt::parts`] of what it prints, through includes too.
    pub parts: Vec<usize>,
    assigned: Vec<&'a str>,
    /// The text of its tags and sections.
    code: Vec<&'a str>,
    includes: bool,
    is_positional: bool,
    /// A tag in it that changes what later tags print.
    stateful: Option<&'a str>,
}

/// A line with the blank lines after it, or all the lines of a section.
struct Row {
    range: Range<usize>,
    parts: Vec<usize>,
}

impl<'a> Passage<'a> {
    /// The passage of `file` that prints the part with this index, itself or through an include.
    pub fn around(subject: Subject<'a>, part: usize, file: FileId) -> Option<Self> {
        let (files, prompt) = (&subject.project.files, subject.prompt);
        let source = files.text_or_empty(file);
        let block = prompt.parts[part].block;
        let in_block = || prompt.parts.iter().enumerate().filter(move |it| it.1.block == block);
        let here = in_block().filter(|it| it.1.span.file == file && shows(it.1, source));
        let anchor = here.min_by_key(|it| it.0.abs_diff(part))?.1.span;
        let (bounds, escaped) =
            data::string_around(subject, anchor).unwrap_or((0..source.len(), false));
        let parse = || Some(Rc::new(Level::parse(source, bounds.clone())));
        let root = subject.parsed.tags.get(Span::new(file, bounds.clone()), parse)?;
        let level = level_for(&root, anchor, in_block().map(|it| it.1), source);
        let turns = turn_groups(level, prompt, block, file);
        let is_own = |span: Span| {
            let defined = level.group_at(span.start as usize).is_some_and(Group::is_definition);
            Span::new(file, level.range.clone()).contains(span) && !defined
        };
        let counts = |part: &Part| {
            shows(part, files.text_or_empty(part.span.file))
                && !turns.iter().any(|it| it.contains(part.span))
        };
        let printed: Vec<_> = in_block().filter(|it| counts(it.1)).collect();
        let own: Vec<_> = printed.iter().filter(|it| is_own(it.1.span)).map(|it| it.1).collect();
        let is_comment = |part: &&Part| part.breakpoint().is_some() && part.span.file == file;
        let comments: Vec<_> =
            in_block().map(|it| it.1).filter(is_comment).map(|it| it.span).collect();
        let mut rows = rows(source, level, extent(source, level, &own, &comments)?, escaped);
        assign(&mut rows, level, &printed, is_own);
        if file != prompt.span.file {
            forget_overrides(&mut rows, level, prompt, file, part);
        }
        let above = root.groups_in(&(0..rows[0].range.start));
        let has_preamble = above.iter().any(|it| it.sets_any() || it.stateful().is_some());
        let passage = Self { file, source, paragraphs: Vec::new(), escaped, has_preamble }
            .cut(&rows, level, prompt, &comments);
        passage.paragraphs.iter().any(|it| it.parts.contains(&part)).then_some(passage)
    }

    fn cut(mut self, rows: &[Row], level: &Level<'a>, prompt: &Prompt, comments: &[Span]) -> Self {
        let texts: Vec<_> = rows.iter().map(|row| self.plain(row.range.clone())).collect();
        let line = |(row, text): (&Row, &'_ Cow<str>)| {
            let parts = row.parts.iter().map(|&index| &prompt.parts[index]);
            let own = Span::new(self.file, row.range.clone());
            let included =
                parts.clone().filter(|it| it.span.file != own.file).filter_map(Part::text);
            let tokens =
                included.fold(estimate(text), |sum, it| sum.saturating_add(estimate(it.as_str())));
            (narrowest(parts.filter_map(Part::value).map(moves_as)), tokens)
        };
        let lines = rows.iter().zip(&texts).map(|it| (line(it), it.1));
        let lines: Vec<_> =
            lines.map(|((tier, tokens), text)| Line { text, tier, tokens }).collect();
        let is_breakpoint = |index: usize| {
            let (row, text) =
                (Span::new(self.file, rows[index].range.clone()), lines[index].text.trim());
            let is_alone =
                rows[index].parts.is_empty() || text.starts_with("<!--") && text.ends_with("-->");
            is_alone && comments.iter().any(|&it| it.start < it.end && row.contains(it))
        };
        for found in around_breakpoints(&lines, is_breakpoint) {
            let rows = &rows[found.lines.clone()];
            let start = rows[0].range.start;
            let text = &self.source[start..rows[rows.len() - 1].range.end];
            let after = text[trim_end(text, self.escaped).len()..].trim_start_matches([' ', '\t']);
            let range = start..start + text.len() - after.len();
            let groups = level.groups_in(&range);
            let mut assigned = Vec::new();
            groups.iter().for_each(|group| group.assigned(&mut assigned));
            // In a syntax with such placeholders, a doubled brace or percent sign is text.
            let text = ["{{", "}}", "%%"]
                .iter()
                .fold(self.source[range.clone()].to_owned(), |text, it| text.replace(it, " "));
            self.paragraphs.push(Paragraph {
                is_positional: POSITIONAL.is_match(&text),
                stateful: groups.iter().find_map(Group::stateful),
                range,
                tier: found.tier,
                fixed_tokens: lines[found.lines]
                    .iter()
                    .fold(0, |sum, it| sum.saturating_add(it.tokens)),
                parts: rows.iter().flat_map(|row| row.parts.iter().copied()).collect(),
                assigned,
                code: groups.iter().map(|group| &self.source[group.range.clone()]).collect(),
                includes: groups.iter().any(Group::includes),
            });
        }
        self
    }

    fn plain(&self, range: Range<usize>) -> Cow<'a, str> {
        let text = &self.source[range];
        if !self.escaped {
            return text.into();
        }
        // YAML folds a long quoted string with a backslash at the end of each line.
        let unfolded: String =
            text.lines().map(|it| it.trim_start().trim_end_matches('\\')).collect();
        unfolded.replace("\\r", "").replace("\\n", "\n").into()
    }
}

impl Paragraph<'_> {
    pub fn may_tie(&self) -> bool {
        !self.assigned.is_empty() || self.is_positional || self.stateful.is_some()
    }

    /// What would go wrong if it changed places with the other paragraph, or were parted from it.
    pub fn tie_with(&self, other: &Self) -> Option<String> {
        let reads =
            |name: &&&str| other.includes || other.code.iter().any(|code| mentions(code, name));
        match (self.assigned.iter().find(reads), self.stateful) {
            (Some(name), _) => Some(format!("cross the tag that sets `{name}`")),
            (_, Some(tag)) if !other.code.is_empty() || tag == "=" => {
                Some(format!("cross a tag with `{tag}`, on which later ones may depend"))
            }
            _ => (self.is_positional && other.is_positional)
                .then(|| "give positional placeholders one another's arguments".to_owned()),
        }
    }
}

/// The paragraphs, among which a breakpoint's comment is one of its own. It stays below the text
/// that it may share, and so ends up above the rest.
fn around_breakpoints(
    lines: &[Line],
    is_breakpoint: impl Fn(usize) -> bool,
) -> Vec<paragraphs::Paragraph> {
    let (mut found, mut start) = (Vec::<paragraphs::Paragraph>::new(), 0);
    for end in (0..lines.len()).filter(|&it| is_breakpoint(it)).chain([lines.len()]) {
        found.extend(
            paragraphs::paragraphs(&lines[start..end]).into_iter().map(|it| it.after(start)),
        );
        // Only a breakpoint that follows another can be meant for one tenant or user.
        let limit = rank(if start == 0 { Tier::Static } else { Tier::User });
        let tier = narrowest(found.iter().map(|it| it.tier).filter(|&it| rank(it) <= limit));
        found.extend(
            (end < lines.len()).then_some(paragraphs::Paragraph { lines: end..end + 1, tier }),
        );
        start = end + 1;
    }
    found
}

/// The sections that hold other messages, such as a loop over the earlier turns.
fn turn_groups(level: &Level, prompt: &Prompt, block: usize, file: FileId) -> Vec<Span> {
    let others = prompt.parts.iter().filter(|it| it.span.file == file && it.block != block);
    let groups = others.filter_map(|part| level.group_at(part.span.start as usize));
    let mut spans: Vec<_> = groups.map(|group| Span::new(file, group.range.clone())).collect();
    spans.dedup();
    spans
}

/// Each child fills a base template's blocks in its own way, so only the value at hand decides
/// where they stand.
fn forget_overrides(rows: &mut [Row], level: &Level, prompt: &Prompt, file: FileId, part: usize) {
    for row in rows {
        if level.groups_in(&row.range).iter().any(|group| group.keyword() == "block") {
            let matters = |it: &Part| it.span.file == file || it.value().is_none();
            row.parts.retain(|&index| index == part || matters(&prompt.parts[index]));
        }
    }
}

/// Whether a part is more than white space or a marker.
fn shows(part: &Part, source: &str) -> bool {
    let is_written = source.get(part.span.range()).is_some_and(|it| !it.is_empty());
    is_written
        && part.text().map_or(part.value().is_some(), |text| !text.as_str().trim().is_empty())
}

/// The level at which the block's text is laid out: inside whatever holds all of it, and inside any
/// section whose place in the file is not its place in the prompt.
fn level_for<'l, 'a, 'p>(
    root: &'l Level<'a>,
    anchor: Span,
    parts: impl Iterator<Item = &'p Part> + Clone,
    source: &str,
) -> &'l Level<'a> {
    let extends = root.groups.iter().any(|group| group.keyword() == "extends");
    let (mut level, at) = (root, anchor.start as usize);
    while let Some(group) = level.group_at(at)
        && let Some(body) = group.bodies.iter().find(|body| body.range.contains(&at))
    {
        let (outer, whole) = (
            Span::new(anchor.file, level.range.clone()),
            Span::new(anchor.file, group.range.clone()),
        );
        let beside = |part: &Part| {
            outer.contains(part.span) && !whole.contains(part.span) && shows(part, source)
        };
        let includes = level.groups.iter().any(|it| it.range != group.range && it.may_include());
        let elsewhere = group.is_definition() || extends && std::ptr::eq(level, root);
        let is_message = matches!(group.keyword(), "chat" | "message");
        if !elsewhere && !is_message && (includes || parts.clone().any(beside)) {
            break;
        }
        level = body;
    }
    level
}

/// From the block's first text to its last, with the includes and breakpoints on either side,
/// and the comments on those lines.
fn extent(source: &str, level: &Level, own: &[&Part], comments: &[Span]) -> Option<Range<usize>> {
    let visible = |part: &&Part| {
        let span = part.text().map_or(part.span, |text| {
            let words = text.as_str();
            text.span_of(words.len() - words.trim_start().len()..words.trim_end().len())
        });
        let whole =
            |at: usize| level.group_at(at).map_or(span.range(), |group| group.range.clone());
        let (mut start, mut end) =
            (whole(span.start as usize).start, whole(span.end as usize - 1).end);
        // The span of a value in single braces may leave them out.
        start -= usize::from(part.value().is_some() && source[..start].ends_with('{'));
        end += usize::from(part.value().is_some() && source[end..].starts_with('}'));
        start..end
    };
    let mut range =
        own.iter().map(visible).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
    let joins = |group: &Group, gap: Range<usize>| {
        let is_breakpoint = comments.iter().any(|it| group.range.contains(&(it.start as usize)));
        let shares_a_line = group.is_silent() && !source[gap.clone()].contains('\n');
        (is_breakpoint || shares_a_line || group.may_include() && !group.code.contains("role"))
            && source[gap].trim().is_empty()
    };
    for group in level.groups_in(&(0..range.start)).iter().rev() {
        if !joins(group, group.range.end..range.start) {
            break;
        }
        range.start = group.range.start;
    }
    for group in level.groups_in(&(range.end..source.len())) {
        if !joins(group, range.end..group.range.start) {
            break;
        }
        range.end = group.range.end;
    }
    let line = line_start(source, range.start);
    Some(if source[line..range.start].trim().is_empty() { line..range.end } else { range })
}

fn rows(source: &str, level: &Level, range: Range<usize>, escaped: bool) -> Vec<Row> {
    let newline = if escaped { "\\n" } else { "\n" };
    let is_line_end = |&at: &usize| {
        let backslashes = source[..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        level.group_at(at).is_none() && (!escaped || backslashes % 2 == 0)
    };
    let ends = source[range.clone()].match_indices(newline).map(|(at, _)| range.start + at);
    let mut rows: Vec<Row> = Vec::new();
    let mut start = range.start;
    for end in ends.filter(is_line_end).map(|at| at + newline.len()).chain([range.end]) {
        match rows.last_mut() {
            Some(last) if trim_end(&source[start..end], escaped).is_empty() => last.range.end = end,
            _ => rows.push(Row { range: start..end, parts: Vec::new() }),
        }
        start = end;
    }
    rows
}

fn trim_end(mut text: &str, escaped: bool) -> &str {
    loop {
        text = text.trim_end();
        let shorter = text.strip_suffix("\\n").or_else(|| text.strip_suffix("\\r"));
        match shorter.filter(|rest| escaped && !rest.ends_with('\\')) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

/// Gives each part to its row. One that is written elsewhere goes to the rows with an include that
/// stand between its neighbours.
fn assign(
    rows: &mut [Row],
    level: &Level,
    printed: &[(usize, &Part)],
    is_own: impl Fn(Span) -> bool,
) {
    let runs: Vec<_> = printed.chunk_by(|a, b| is_own(a.1.span) == is_own(b.1.span)).collect();
    for (index, run) in runs.iter().enumerate() {
        let row_at = |rows: &[Row], at: u32| {
            rows.partition_point(|row| row.range.end <= at as usize).min(rows.len() - 1)
        };
        if is_own(run[0].1.span) {
            run.iter().for_each(|(part, it)| rows[row_at(rows, it.span.start)].parts.push(*part));
            continue;
        }
        let from =
            index.checked_sub(1).and_then(|it| runs[it].last()).map_or(0, |it| it.1.span.end - 1);
        let to = runs.get(index + 1).map_or(u32::MAX, |run| run[0].1.span.start);
        let between = row_at(rows, from.min(to))..=row_at(rows, from.max(to));
        for row in &mut rows[between] {
            let gap = row.range.start.max(from as usize)..row.range.end.min(to as usize + 1);
            let groups = level.groups_in(&gap);
            let is_between =
                |it: &Group| from < it.range.start as u32 && it.range.end <= to as usize;
            let names_it = |it: &Group| it.may_include() || is_between(it) && it.may_print();
            if groups.iter().any(names_it) {
                row.parts.extend(run.iter().map(|it| it.0));
            }
        }
    }
}
