//! Tells the code examples of a Markdown text from its prose.

use std::ops::Range;

/// Where the fenced blocks and inline code of a text are, in order.
#[derive(Default)]
pub struct CodeRanges<'a> {
    source: &'a str,
    ranges: Vec<Range<usize>>,
}

impl<'a> CodeRanges<'a> {
    pub fn of(source: &'a str) -> Self {
        let bytes = source.as_bytes();
        let mut ranges = Vec::new();
        // The start and length of the run of backticks that waits for its match.
        let mut open: Option<(usize, usize)> = None;
        let (mut run_end, mut previous_end) = (0, 0);
        for start in memchr::memchr_iter(b'`', bytes) {
            if start < run_end {
                continue;
            }
            let length = bytes[start..].iter().take_while(|&&byte| byte == b'`').count();
            run_end = start + length;
            let is_new_line = bytes[previous_end..start].contains(&b'\n');
            previous_end = run_end;
            open = match open.filter(|&(_, opened)| opened >= 3 || !is_new_line) {
                Some((first, opened)) if length >= opened => {
                    ranges.push(first..run_end);
                    None
                }
                None => Some((start, length)),
                waiting => waiting,
            };
        }
        Self { source, ranges }
    }

    pub fn contains(&self, offset: usize) -> bool {
        let index = self.ranges.partition_point(|range| range.end <= offset);
        self.ranges.get(index).is_some_and(|range| range.start <= offset)
    }

    /// Whether a placeholder is part of a code example. One that has a line or a pair of backticks to
    /// itself is not: a fence around a document or a diff is usual.
    pub fn is_example(&self, placeholder: Range<usize>) -> bool {
        self.contains(placeholder.start) && {
            let (before, after) =
                (&self.source[..placeholder.start], &self.source[placeholder.end..]);
            let has_own_line = before.trim_end_matches([' ', '\t']).ends_with('\n')
                && after.trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
            let has_own_backticks = before.ends_with('`') && after.starts_with('`');
            !has_own_line && !has_own_backticks
        }
    }
}
