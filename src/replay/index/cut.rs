//! Cuts text into pieces: lines, sentences, clocks and ids.
//!
//! A cut depends only on the text around it, so two prompts that differ in one value differ in one
//! piece. Cuts fall where tokens end, so the counts of pieces add up.

use std::ops::Range;

/// Longer runs without a sentence end are cut between words.
const LONG: usize = 200;
const SHORTEST_WORDS: usize = 40;
const LONGEST_WORDS: usize = 400;
/// For text that no layout can move, such as a tool's result.
const COARSE: usize = 4096;
const LONGEST_VALUE: usize = 128;
const FULL_STOP: &[u8] = "。".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Words,
    /// It shows a time of day.
    Clock,
    Date,
    Id,
}

pub fn coarsely(text: &str, mut emit: impl FnMut(Range<usize>, Shape)) {
    let mut start = 0;
    while start < text.len() {
        let end = text.ceil_char_boundary(start + COARSE);
        emit(start..end, Shape::Words);
        start = end;
    }
}

pub fn finely(text: &str, mut emit: impl FnMut(Range<usize>, Shape)) {
    let bytes = text.as_bytes();
    let (mut start, mut at) = (0, 0);
    while let Some(skip) = bytes[at..].iter().position(|&byte| MAY_CUT[usize::from(byte)]) {
        at += skip;
        if bytes[at].is_ascii_digit() {
            let word = word_around(bytes, start, at);
            at = word.end;
            if let Some(shape) = shape_of(&bytes[word.clone()]) {
                let spaced = word.start > start && bytes[word.start - 1] == b' ';
                let begin = word.start - usize::from(spaced);
                words(text, start..begin, &mut emit);
                emit(begin..at, shape);
                start = at;
            }
        } else if let Some(end) = sentence_end(bytes, at) {
            words(text, start..end, &mut emit);
            (start, at) = (end, end);
        } else {
            at += 1;
        }
    }
    words(text, start..text.len(), &mut emit);
}

static MAY_CUT: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'\n' | b'.' | b'!' | b'?' | b'0'..=b'9' | 0xe3);
        byte += 1;
    }
    table
};

fn sentence_end(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes[at..] {
        [b'\n', ..] => Some(at + bytes[at..].iter().take_while(|&&byte| byte == b'\n').count()),
        [b'.' | b'!' | b'?', b' ', ..] => Some(at + 1),
        _ => bytes[at..].starts_with(FULL_STOP).then_some(at + FULL_STOP.len()),
    }
}

fn words(
    text: &str,
    Range { mut start, end }: Range<usize>,
    emit: &mut impl FnMut(Range<usize>, Shape),
) {
    let is_seam =
        |window: &[u8]| window[0] == b' ' && xxhash_rust::xxh3::xxh3_64(window).is_multiple_of(12);
    let long = end - start > LONG;
    while start < end {
        let limit =
            if long { text.ceil_char_boundary(start + LONGEST_WORDS).min(end) } else { end };
        let from = start + SHORTEST_WORDS;
        let searched = text.as_bytes().get(from..limit).filter(|_| long).unwrap_or_default();
        let seam = searched.windows(12).position(is_seam);
        let space = || memchr::memrchr(b' ', searched).filter(|_| limit < end);
        let cut = seam.or_else(space).map_or(limit, |offset| from + offset);
        emit(start..cut, Shape::Words);
        start = cut;
    }
}

/// The word that holds the digit at `at`, with the punctuation that times and ids have inside.
fn word_around(bytes: &[u8], floor: usize, at: usize) -> Range<usize> {
    let in_id = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let in_time = |byte: &&u8| in_id(byte) || matches!(byte, b':' | b'.' | b'/' | b'+');
    let before = bytes[floor..at].iter().rev().take(LONGEST_VALUE).take_while(in_id).count();
    let after = bytes[at..].iter().take(LONGEST_VALUE).take_while(in_time).count();
    let last = bytes[at..at + after].iter().rposition(u8::is_ascii_alphanumeric).unwrap_or(0);
    at - before..at + last + 1
}

fn shape_of(word: &[u8]) -> Option<Shape> {
    if word.len() < 4 || word.len() >= LONGEST_VALUE {
        return None;
    }
    let fits = |window: &[u8], pattern: &[u8]| {
        let same = |(byte, wanted): (&u8, &u8)| match wanted {
            b'#' => byte.is_ascii_digit(),
            _ => byte == wanted,
        };
        window.iter().zip(pattern).all(same)
    };
    let has = |pattern: &[u8]| word.windows(pattern.len()).any(|window| fits(window, pattern));
    let whole = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let recent = matches!(word, [b'1', b'6'..=b'9', ..]);
    let epoch = recent && matches!(whole, 10 | 13) && matches!(word.get(whole), None | Some(b'.'));
    if epoch || has(b"#:##") || has(b"20######T####") {
        Some(Shape::Clock)
    } else if word.len() <= 10 && (has(b"####-##-##") || has(b"#/20##") || has(b"#.##.20##")) {
        Some(Shape::Date)
    } else {
        let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
        (word.len() >= 8 && digits >= 3).then_some(Shape::Id)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn pieces(text: &str) -> Vec<(&str, Shape)> {
        let mut found = Vec::new();
        finely(text, |range, shape| found.push((&text[range], shape)));
        found
    }

    #[test]
    fn clocks_and_ids_stand_alone() {
        let text =
            "Now: 2026-10-01T09:00:00Z. Ticket req_7f3a91c2, due 2026-10-02\n\nWait 30 days.";
        let expected = [
            ("Now:", Shape::Words),
            (" 2026-10-01T09:00:00Z", Shape::Clock),
            (".", Shape::Words),
            (" Ticket", Shape::Words),
            (" req_7f3a91c2", Shape::Id),
            (", due", Shape::Words),
            (" 2026-10-02", Shape::Date),
            ("\n\n", Shape::Words),
            ("Wait 30 days.", Shape::Words),
        ];
        assert_eq!(pieces(text), expected);
    }

    #[test]
    fn a_value_in_unbroken_text_changes_few_pieces() {
        let words: Vec<_> = (0..900).map(|number| format!("w{}", number * 7 % 97)).collect();
        let [first, second] = ["Al", "Bartholomew"].map(|it| format!("{it} {}", words.join(" ")));
        let theirs = pieces(&second);
        assert!(pieces(&first).iter().filter(|piece| !theirs.contains(piece)).count() <= 2);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn pieces_join_to_the_text(text in "([a-c0-9:./é。あ-]{1,300}[ \n]?){0,6}") {
            let found = pieces(&text);
            prop_assert!(found.iter().all(|(piece, _)| !piece.is_empty()));
            prop_assert_eq!(found.iter().map(|(piece, _)| *piece).collect::<String>(), text);
        }
    }
}
