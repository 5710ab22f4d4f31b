//! Splits names and labels into lower-case words.

use compact_str::CompactString;

use super::vocabulary::vocabulary;

pub type Word = CompactString;

/// The longest translated word, in characters.
const LONGEST_TRANSLATION: usize = 4;

/// The words of a name in any case style, or of a short phrase. Digits only separate.
pub fn split(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphabetic) {
        rest = &rest[start..];
        let length = match translation(rest) {
            Some((length, english)) => {
                words.extend(english.split('_').map(Word::from));
                length
            }
            None => {
                let length = word_length(rest);
                words.push(lowercase(&rest[..length]));
                length
            }
        };
        rest = &rest[length..];
    }
    words
}

pub(super) fn lowercase(word: &str) -> Word {
    if !word.is_ascii() {
        return Word::from_str_to_lowercase(word);
    }
    let mut lowered = Word::new(word);
    lowered.make_ascii_lowercase();
    lowered
}

fn is_ideograph(character: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&character)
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

/// `userID` ends after `user`, and `XMLText` after `XML`.
fn word_length(text: &str) -> usize {
    let mut characters = text.char_indices().peekable();
    let Some((_, mut previous)) = characters.next() else { return 0 };
    while let Some((offset, character)) = characters.next() {
        let lower_follows = characters.peek().is_some_and(|&(_, next)| next.is_lowercase());
        let starts_word = character.is_uppercase() && (previous.is_lowercase() || lower_follows);
        if !character.is_alphabetic()
            || starts_word
            || is_ideograph(character)
            || is_ideograph(previous)
        {
            return offset;
        }
        previous = character;
    }
    text.len()
}

pub fn has_word(name: &str, words: &[&str]) -> bool {
    split(name).iter().any(|word| words.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn case_styles_give_the_same_words() {
        for name in ["firstName", "first_name", ".FirstName", "FIRST-NAME", "first name 2"] {
            assert_eq!(split(name), ["first", "name"], "{name}");
        }
        assert_eq!(split("userID"), ["user", "id"]);
        assert_eq!(split("XMLText"), ["xml", "text"]);
    }

    #[test]
    fn chinese_is_read_as_english_words() {
        assert_eq!(split("当前时间戳"), ["current", "timestamp"]);
        assert_eq!(split("租户ID"), ["tenant", "id"]);
    }
}
