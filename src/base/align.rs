//! Lines decoded text up with the source that it came from.

use std::ops::Range;

use super::text::Anchor;

/// Each character that the source does not spell costs a search to its end, so only a few are tried.
const MAX_MISSES: usize = 16;

/// Anchors for `text`, decoded from `raw`, which starts at file offset `start`.
pub(super) fn anchors(text: &str, raw: &str, start: usize) -> Vec<Anchor> {
    // Decoding an escape removes a backslash. In a block scalar or a raw string they all stay.
    let backslashes = |text: &str| memchr::memchr_iter(b'\\', text.as_bytes()).count();
    let source = Source { raw, has_escapes: backslashes(raw) > backslashes(text) };
    let mut anchors = Vec::new();
    let (mut offset, mut cursor, mut shift, mut misses) = (0, 0, 0, 0);
    let mut anchor = |decoded: usize, at: usize, previous_end: usize| {
        if at.wrapping_sub(decoded) != shift || at != previous_end {
            shift = at.wrapping_sub(decoded);
            let [source, previous_end] = [at, previous_end].map(|it| (start + it) as u32);
            anchors.push(Anchor { decoded: decoded as u32, source, previous_end });
        }
    };
    while let Some(character) = text[offset..].chars().next() {
        let same = source.same_length(cursor, &text[offset..]);
        let (length, found) = match same {
            0 if misses < MAX_MISSES => (character.len_utf8(), source.find(cursor, character)),
            0 => (character.len_utf8(), None),
            _ => (same, Some(cursor..cursor + same)),
        };
        misses += usize::from(found.is_none() && !character.is_whitespace());
        let found = found.unwrap_or(cursor..cursor);
        anchor(offset, found.start, cursor);
        (offset, cursor) = (offset + length, found.end);
    }
    anchor(offset, cursor, cursor);
    anchors
}

struct Source<'a> {
    raw: &'a str,
    has_escapes: bool,
}

impl Source<'_> {
    /// How many bytes from `at` on read exactly as `text` does.
    fn same_length(&self, at: usize, text: &str) -> usize {
        let pairs = self.raw.as_bytes()[at..].iter().zip(text.as_bytes());
        let is_same =
            |&(ours, theirs): &(&u8, &u8)| ours == theirs && !(self.has_escapes && *ours == b'\\');
        text.floor_char_boundary(pairs.take_while(is_same).count())
    }

    /// The next place that spells `wanted`. Any white space stands for any other, as lines are
    /// folded, but it is looked for only up to the next word.
    fn find(&self, mut at: usize, wanted: char) -> Option<Range<usize>> {
        loop {
            let (found, length) = self.spelling(at)?;
            match found {
                Some(found) if found == wanted => return Some(at..at + length),
                Some('\n') if wanted.is_whitespace() => return Some(at..at + length),
                Some(found) if wanted.is_whitespace() && !found.is_whitespace() => return None,
                _ => at += length,
            }
        }
    }

    /// The character that is spelt at `at`, if any is, and the length of its spelling.
    fn spelling(&self, at: usize) -> Option<(Option<char>, usize)> {
        let rest = &self.raw[at..];
        let first = rest.chars().next()?;
        Some(match rest.as_bytes() {
            [b'\r', b'\n', ..] => (Some('\n'), 2),
            [b'\\', ..] if self.has_escapes => escape(rest).unwrap_or((Some('\\'), 1)),
            _ => (Some(first), first.len_utf8()),
        })
    }
}

/// The escapes of YAML, JSON, TOML and the usual string literals.
fn escape(rest: &str) -> Option<(Option<char>, usize)> {
    let hexadecimal = |digits: Range<usize>| u32::from_str_radix(rest.get(digits)?, 16).ok();
    let (code, length) = match rest.as_bytes().get(1)? {
        b'\n' => return Some((None, 2)),
        b'\r' => return Some((None, if rest[2..].starts_with('\n') { 3 } else { 2 })),
        b'u' if rest[2..].starts_with('{') => {
            let end = rest.bytes().take(10).position(|byte| byte == b'}')?;
            (hexadecimal(3..end)?, end + 1)
        }
        b'u' => match hexadecimal(2..6)? {
            high @ 0xD800..0xDC00 => {
                (0x10000 + ((high & 0x3FF) << 10) + (hexadecimal(8..12)? & 0x3FF), 12)
            }
            code => (code, 6),
        },
        b'U' => (hexadecimal(2..10)?, 10),
        b'x' => (hexadecimal(2..4)?, 4),
        letter @ (b'\\' | b'"' | b'\'' | b'/' | b' ' | b'`' | b'$') => (u32::from(*letter), 2),
        letter => {
            let index = b"0abtnvfre_NLP".iter().position(|known| known == letter)?;
            ([0, 7, 8, 9, 10, 11, 12, 13, 27, 0xA0, 0x85, 0x2028, 0x2029][index], 2)
        }
    };
    Some((char::from_u32(code), length))
}
