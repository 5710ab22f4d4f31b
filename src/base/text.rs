//! Decoded text that remembers where each byte stands in its file.

use std::ops::Range;
use std::sync::Arc;

use super::{FileId, Span};

/// From `decoded` on, the text follows the file byte for byte from `source`, up to the next anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub decoded: u32,
    pub source: u32,
    /// Where the text before it ends, which is earlier than `source` across indentation.
    pub previous_end: u32,
}

/// Fixed text. Slices share their storage, so cloning and slicing are cheap.
#[derive(Clone, Debug)]
pub struct Text {
    whole: Arc<str>,
    range: Range<u32>,
    /// Where `whole` is written.
    source: Span,
    /// Absent when `whole` stands in the file exactly as it reads.
    anchors: Option<Arc<[Anchor]>>,
}

impl Text {
    /// Text that stands at `source` exactly as it reads. Positions never leave `source`, so this
    /// also serves text that a front end makes up.
    pub fn verbatim(text: impl Into<Arc<str>>, source: Span) -> Self {
        let whole = text.into();
        Self { range: 0..whole.len() as u32, whole, source, anchors: None }
    }

    /// Text that was decoded from `raw`, which starts at byte `start` of `file`: escapes resolved,
    /// indentation removed or lines folded.
    pub fn decoded(text: &str, raw: &str, file: FileId, start: usize) -> Self {
        let mut result = Self::verbatim(text, Span::new(file, start..start + raw.len()));
        if text != raw {
            result.anchors = Some(super::align::anchors(text, raw, start).into());
        }
        result
    }

    pub fn as_str(&self) -> &str {
        &self.whole[self.range.start as usize..self.range.end as usize]
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start;
        Self { range: start + range.start as u32..start + range.end as u32, ..self.clone() }
    }

    pub fn span(&self) -> Span {
        self.span_of(0..self.range.len())
    }

    /// Where a byte range of [`Self::as_str`] is written.
    pub fn span_of(&self, range: Range<usize>) -> Span {
        let start = self.locate(self.range.start + range.start as u32, false);
        let end = self.locate(self.range.start + range.end as u32, true);
        Span { file: self.source.file, start, end: end.max(start) }
    }

    /// An end sticks to the text before it, and a start to the text after it.
    fn locate(&self, offset: u32, is_end: bool) -> u32 {
        let anchors = self.anchors.as_deref().unwrap_or_default();
        let passed = anchors.partition_point(|anchor| anchor.decoded <= offset);
        let position = match passed.checked_sub(1).map(|index| anchors[index]) {
            Some(anchor) if is_end && anchor.decoded == offset => anchor.previous_end,
            Some(anchor) => anchor.source + (offset - anchor.decoded),
            None if is_end && offset as usize == self.whole.len() => self.source.end,
            None => self.source.start + offset,
        };
        position.min(anchors.get(passed).map_or(self.source.end, |next| next.previous_end))
    }
}
