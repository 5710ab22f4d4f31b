//! Cuts the lines around a finding's labels out of their files, as one source for miette.
//!
//! miette prints whole lines and knows one file a diagnostic. So it gets short, harmless copies of
//! the lines, in windows that each remember their own file and position.

use std::borrow::Cow;
use std::ops::Range;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};
use rustc_hash::FxHashMap;

use crate::base::wording::clean;
use crate::base::wording::visible;
use crate::base::{FileId, Label};
use crate::files::{Files, Position};

/// A line of more bytes is cut to the surroundings of its labels.
const WHOLE_LINE: usize = 110;
const MARGIN: usize = 30;
const LONGEST_MARK: usize = 60;

#[derive(Debug, Default)]
pub struct Excerpt {
    text: String,
    windows: Vec<Window>,
    /// In the order of their offsets in `text`.
    pub labels: Vec<LabeledSpan>,
}

/// Neighbouring lines of one file.
#[derive(Debug)]
struct Window {
    path: String,
    range: Range<usize>,
    lines: Range<u32>,
    /// Where the most important label of its file stands.
    lead: Position,
}

/// A label, cut to its first line.
struct Mark<'a> {
    /// Its place in the finding's list; 0 is the primary one.
    rank: usize,
    file: FileId,
    position: Position,
    range: Range<usize>,
    text: &'a str,
}

impl Excerpt {
    /// `masked` has the text of each label's file. The first label is the primary one.
    pub fn new(files: &Files, masked: &FxHashMap<FileId, Cow<str>>, labels: &[&Label]) -> Self {
        let mut marks: Vec<_> =
            labels.iter().enumerate().map(|(rank, label)| Mark::new(files, rank, label)).collect();
        let first_use = |file| labels.iter().position(|label| label.span.file == file);
        marks.sort_by_key(|mark| (first_use(mark.file), mark.range.start, mark.rank));

        let mut excerpt = Self::default();
        let are_near =
            |a: &Mark, b: &Mark| a.file == b.file && b.position.line <= a.position.line + 3;
        for near in marks.chunk_by(are_near) {
            let in_file = marks.iter().filter(|mark| mark.file == near[0].file);
            let lead = in_file.min_by_key(|mark| mark.rank).unwrap_or(&near[0]);
            excerpt.add_window(files, &masked[&lead.file], near, lead.position);
        }
        excerpt
    }

    fn add_window(&mut self, files: &Files, text: &str, marks: &[Mark], lead: Position) {
        let (first, last) = (&marks[0], &marks[marks.len() - 1]);
        let line = |number| files.line(first.file, number);
        let context = |number| line(number).map_or(0, |range| u32::from(!range.is_empty()));
        let (top, bottom) = (first.position.line, last.position.line);
        let lines = top - context(top - 1)..bottom + context(bottom + 1) + 1;

        let start = self.text.len();
        for number in lines.clone() {
            let here: Vec<_> = marks.iter().filter(|mark| mark.position.line == number).collect();
            self.add_line(text, line(number).unwrap_or_default(), &here);
        }
        let path = clean(&files.shown(first.file));
        self.windows.push(Window { path, range: start..self.text.len(), lines, lead });
    }

    fn add_line(&mut self, text: &str, line: Range<usize>, marks: &[&Mark]) {
        // For each character copied: its offset in the file, and in the excerpt.
        let mut copied = Vec::new();
        let mut done = line.start;
        for piece in pieces(&line, marks) {
            let start = text.floor_char_boundary(piece.start.max(done));
            let end = text.floor_char_boundary(piece.end.min(line.end)).max(start);
            self.text.extend((start > done).then_some('…'));
            for (offset, character) in text[start..end].char_indices() {
                copied.push((start + offset, self.text.len()));
                self.text.push(if character == '\t' { character } else { visible(character) });
            }
            done = end;
        }
        self.text.extend((done < line.end).then_some('…'));

        let locate = |offset: usize| {
            let index = copied.partition_point(|&(source, _)| source < offset);
            copied.get(index).map_or(self.text.len(), |&(_, ours)| ours)
        };
        for mark in marks {
            let label = Some(clean(mark.text)).filter(|text| !text.is_empty());
            let span = locate(mark.range.start)..locate(mark.range.end);
            self.labels.push(match mark.rank {
                0 => LabeledSpan::new_primary_with_span(label, span),
                _ => LabeledSpan::new_with_span(label, span),
            });
        }
        self.text.push('\n');
    }
}

/// The parts of a line to show, in order. They may overlap, and reach past the line's ends.
fn pieces(line: &Range<usize>, marks: &[&Mark]) -> Vec<Range<usize>> {
    let head = line.start..line.start + WHOLE_LINE;
    let around = |mark: &&Mark| match mark.range.end + MARGIN {
        end if end <= head.end || line.end <= head.end => head.clone(),
        end => mark.range.start.saturating_sub(MARGIN)..end,
    };
    if marks.is_empty() {
        std::iter::once(head).collect()
    } else {
        marks.iter().map(around).collect()
    }
}

impl<'a> Mark<'a> {
    fn new(files: &Files, rank: usize, label: &'a Label) -> Self {
        let (file, text) = (label.span.file, files.text_or_empty(label.span.file));
        let mut start = text.floor_char_boundary(label.span.start as usize);
        // A boundary after the last line end is shown at the end of the text, not on an empty line.
        if start == text.len() {
            start = text.trim_end().len();
        }
        let position = files.position(file, start as u32);
        let line = files.line(file, position.line).unwrap_or_default();
        let start = start.min(line.end);
        let longest = if line.len() <= WHOLE_LINE { WHOLE_LINE } else { LONGEST_MARK };
        let end = (label.span.end as usize).clamp(start, line.end.min(start + longest));
        Self { rank, file, position, range: start..end, text: &label.text }
    }
}

impl SourceCode for Excerpt {
    /// miette asks with context for the lines to draw, and without for the position in the heading.
    /// A span across two windows is refused, which keeps them apart.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds = |window: &&Window| {
            window.range.contains(&span.offset()) && span.offset() + span.len() < window.range.end
        };
        let window = self.windows.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        let first = Position { line: window.lines.start, column: 1 };
        let Position { line, column } = if lines_before == 0 { window.lead } else { first };
        Ok(Box::new(MietteSpanContents::new_named(
            window.path.clone(),
            self.text[window.range.clone()].as_bytes(),
            window.range.clone().into(),
            line as usize - 1,
            column as usize - 1,
            window.lines.len(),
        )))
    }
}
