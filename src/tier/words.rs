//! The words of names and labels, with those of other languages read as English.

use super::vocabulary::vocabulary;
pub use crate::base::names::{Word, lowercase};
use crate::base::names::{is_ideograph, split_translated};

/// The longest translated word, in characters.
const LONGEST_TRANSLATION: usize = 4;

pub fn split(text: &str) -> Vec<Word> {
    split_translated(text, translation)
}

/// The longest known Chinese word at the start of `text`: its length and its English.
fn translation(text: &str) -> Option<(usize, &'static str)> {
    text.char_indices()
        .take(LONGEST_TRANSLATION)
        .take_while(|&(_, character)| is_ideograph(character))
        .map(|(offset, character)| offset + character.len_utf8())
        .filter_map(|end| Some((end, vocabulary().translations.get(&text[..end])?.as_str())))
        .last()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn chinese_is_read_as_english_words() {
        assert_eq!(split("当前时间戳"), ["current", "timestamp"]);
        assert_eq!(split("租户ID"), ["tenant", "id"]);
    }
}
