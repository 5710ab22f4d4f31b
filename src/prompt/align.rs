//! Lines decoded text up with the source that it came from.

use super::text::Anchor;

/// Anchors for `text`, decoded from `raw`, which starts at file offset `start`.
pub(super) fn anchors(text: &str, raw: &str, start: usize) -> Vec<Anchor> {
    let mut anchors = Vec::new();
    let mut cursor = 0;
    let mut shift = 0;
    for (offset, character) in text.char_indices().filter(|(_, c)| !c.is_whitespace()) {
        let Some(found) = next_spelling(raw, cursor, character) else { continue };
        if found.start.wrapping_sub(offset) != shift {
            shift = found.start.wrapping_sub(offset);
            anchors.push(Anchor { decoded: offset as u32, source: (start + found.start) as u32 });
        }
        cursor = found.end;
    }
    anchors
}

/// The next place that spells `character`, itself or as an escape.
fn next_spelling(raw: &str, from: usize, character: char) -> Option<std::ops::Range<usize>> {
    let mut characters = raw[from..].char_indices().peekable();
    while let Some((offset, found)) = characters.next() {
        let at = from + offset;
        match (found, characters.peek().map(|&(_, next)| next)) {
            ('\\', Some('u')) if !character.is_ascii() && raw.is_char_boundary(at + 6) => {
                return Some(at..at + 6);
            }
            ('\\', Some('n' | 'r' | 't')) if character != '\\' => drop(characters.next()),
            _ if found == character => return Some(at..at + found.len_utf8()),
            _ => {}
        }
    }
    None
}
