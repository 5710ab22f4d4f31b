//! Decoded text that remembers where each byte stands in its file.

use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;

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
    whole: Arc<Whole>,
    range: Range<u32>,
}

/// Kept apart, since every expression of a project is as large as a [`Text`] can be.
#[derive(Debug)]
struct Whole {
    text: CompactString,
    /// Where it is written.
    source: Span,
    /// Empty when it stands in the file exactly as it reads.
    anchors: Box<[Anchor]>,
}

impl Text {
    /// Text that stands at `source` exactly as it reads. Positions never leave `source`, so this
    /// also serves text that a front end makes up.
    pub fn verbatim(text: impl AsRef<str>, source: Span) -> Self {
        Self::anchored(text.as_ref(), source, Vec::new())
    }

    /// Text that was decoded from `raw`, which starts at byte `start` of `file`: escapes resolved,
    /// indentation removed or lines folded.
    pub fn decoded(text: &str, raw: &str, file: FileId, start: usize) -> Self {
        let anchors =
            if text == raw { Vec::new() } else { super::align::anchors(text, raw, start) };
        Self::anchored(text, Span::new(file, start..start + raw.len()), anchors)
    }

    fn anchored(text: &str, source: Span, anchors: Vec<Anchor>) -> Self {
        let whole = Arc::new(Whole { text: text.into(), source, anchors: anchors.into() });
        Self { whole, range: 0..text.len() as u32 }
    }

    pub fn as_str(&self) -> &str {
        &self.whole.text[self.range.start as usize..self.range.end as usize]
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
        Span { file: self.whole.source.file, start, end: end.max(start) }
    }

    /// An end sticks to the text before it, and a start to the text after it.
    fn locate(&self, offset: u32, is_end: bool) -> u32 {
        let Whole { text, source, anchors } = &*self.whole;
        let passed = anchors.partition_point(|anchor| anchor.decoded <= offset);
        let position = match passed.checked_sub(1).map(|index| anchors[index]) {
            Some(anchor) if is_end && anchor.decoded == offset => anchor.previous_end,
            Some(anchor) => anchor.source + (offset - anchor.decoded),
            None if is_end && offset as usize == text.len() => source.end,
            None => source.start + offset,
        };
        position.min(anchors.get(passed).map_or(source.end, |next| next.previous_end))
    }
}
