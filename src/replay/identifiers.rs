//! Finds the words of a text that may be a tenant's or a user's identifier, and reads their labels.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::hash;
use super::log::labels;

/// How far back a label is read, and the most that an identifier takes.
pub const REACH_BYTES: usize = 96;
const SHORTEST_NAME: usize = 2;
/// Shorter words without a label, such as the 7 of `question 7`, equal an identifier by chance.
const SHORTEST_UNLABELLED: usize = 4;

/// A word that may name someone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    /// The hash of the word.
    pub name: u64,
    /// The hash of the two words before it in its clause, or 0 if it opens one.
    pub context: u16,
    pub label: Label,
    /// It can only be an identifier, as `usr_81` can and `acme` or `100200` cannot.
    pub is_telling: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    None,
    /// `Write to the billing account: X`.
    Passing,
    /// The clause says whom the request is for, and no more: `Customer: X`, `You are helping X`.
    Heading,
}

/// The words of a text, with the punctuation that identifiers have inside.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it| !is_inside(it));
    words.map(trimmed).filter(|it| !it.is_empty())
}

/// Whether a word speaks of a tenant or user, as `customer`, `tenant_id` and `helping` do.
pub fn is_cue(word: &str) -> bool {
    let is_known = |part: &str| labels().verbs.iter().any(|it| it.eq_ignore_ascii_case(part));
    word.split(['_', '-']).any(|part| is_noun(part) || is_known(part))
}

/// The candidates of some whole sentences of a text, in order, each with the offset that led to it.
/// Looking at every word would take as long as all the rest of a replay, so only those with a digit
/// or sign in them, and those after a colon or a cue, are looked at.
pub fn find(text: &str, part: Range<usize>) -> Vec<(usize, Candidate)> {
    // Without their first letter, the cues match capitalised too.
    static CUES: LazyLock<Regex> = LazyLock::new(|| {
        let cues = labels().nouns.iter().chain(&labels().verbs);
        let tails: Vec<_> =
            cues.filter(|it| it.is_ascii() && it.len() > 3).map(|it| &it[1..]).collect();
        Regex::new(&format!("(?:{}) ", tails.join("|"))).expect("the cues are plain words")
    });
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), part.start);
    while let Some(skip) =
        bytes[at.min(part.end)..part.end].iter().position(|&byte| IS_SIGN[usize::from(byte)])
    {
        at += skip;
        let sign = at;
        let keep = &mut |candidate| found.push((sign, candidate));
        if bytes[at].is_ascii_digit() || matches!(bytes[at], b'@' | b'_' | b'-') {
            let before = text[..at].chars().rev().take(REACH_BYTES).take_while(|&it| is_inside(it));
            let start = at - before.map(char::len_utf8).sum::<usize>();
            at = word_end(text, at);
            consider(text, start..at, keep);
        } else {
            let is_colon = bytes[at].is_ascii() || text[at..].starts_with('：');
            at = text.ceil_char_boundary(at + 1);
            if is_colon {
                consider_value(text, at, keep);
            }
        }
    }
    for cue in CUES.find_iter(&text[part.clone()]) {
        let end = part.start + cue.end();
        let is = if text[end..].starts_with("is ") { "is ".len() } else { 0 };
        consider_value(text, end + is, &mut |it| found.push((part.start + cue.start(), it)));
    }
    found.sort_unstable();
    found
}

static IS_SIGN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'0'..=b':' | b'@' | b'_' | b'-' | b'=' | b'>' | 0xef);
        byte += 1;
    }
    table
};

/// Scripts of three bytes a letter are written without spaces, so `客户org-7f3a的` holds a word.
fn is_inside(letter: char) -> bool {
    (letter.is_alphanumeric() && letter.len_utf8() < 3)
        || matches!(letter, '_' | '-' | '@' | '.' | '|' | '+')
}

fn trimmed(word: &str) -> &str {
    word.trim_matches(|it: char| !it.is_alphanumeric())
}

fn word_end(text: &str, start: usize) -> usize {
    text[start..].find(|it| !is_inside(it)).map_or(text.len(), |length| start + length)
}

/// The word after a label, and the whole value too, for names such as `Acme Corp` and `org:42`.
fn consider_value(text: &str, after: usize, keep: &mut impl FnMut(Candidate)) {
    let rest = &text[after..text.floor_char_boundary(after + REACH_BYTES)];
    let value = rest.trim_start_matches([' ', '\n', '"', '\'', '\\', '*', '`']);
    let start = after + rest.len() - value.len();
    let length = value.find(['\n', ',', ';', '"', '\'', '\\', '<', '(', '。', '，']);
    let value = value[..length.unwrap_or(value.len())].split(". ").next().unwrap_or_default();
    let word = word_end(value, 0);
    consider(text, start..start + word, keep);
    if word < value.len() && label_before(text, start, false).0 == Label::Heading {
        consider(text, start..start + value.len(), keep);
    }
}

fn consider(text: &str, Range { start, end }: Range<usize>, keep: &mut impl FnMut(Candidate)) {
    // JSON inside a string has its line ends as `\n`.
    let is_escape = text[..start].ends_with('\\') && text[start..end].starts_with(['n', 't']);
    let rest = text[start + usize::from(is_escape)..end]
        .trim_start_matches(|it: char| !it.is_alphanumeric());
    let word = trimmed(rest);
    if !(SHORTEST_NAME..=REACH_BYTES).contains(&word.len()) || is_noun(word) {
        return;
    }
    let is_long = word.len() >= SHORTEST_UNLABELLED;
    let is_marked = |byte: u8| byte.is_ascii_digit() || matches!(byte, b'@' | b'_' | b'-');
    let is_id = is_long && word.bytes().any(is_marked);
    let (label, context) = label_before(text, end - rest.len(), is_id);
    let is_telling = is_id && word.contains(char::is_alphabetic) && !word.contains(' ');
    if is_long || label != Label::None {
        let candidate = |word| Candidate { name: hash::of(word), context, label, is_telling };
        // `org-7f3a.pdf`, `org-7f3a.example.com`.
        let stem = word.split_once('.').filter(|(stem, _)| stem.bytes().any(is_marked));
        let stem = stem.filter(|_| is_telling && !word.contains('@')).map(|(stem, _)| stem);
        [word].into_iter().chain(stem).map(candidate).for_each(keep);
    }
}

/// An ordinary word needs more than a noun before it: `customer support` names no tenant.
fn label_before(text: &str, start: usize, is_id: bool) -> (Label, u16) {
    let before = &text[text.ceil_char_boundary(start.saturating_sub(REACH_BYTES))..start];
    // `User: <b>X`.
    let untagged = before.strip_suffix('>').and_then(|it| Some(it.rsplit_once('<')?.0));
    let before = untagged.filter(|it| it.trim_end().ends_with(':')).unwrap_or(before);
    let label = before.trim_end_matches(|it: char| !it.is_alphanumeric());
    let gap = &before[label.len()..];
    let has_colon = gap.contains([':', '=', '>', '：']);
    if gap.contains(['.', ',', ';', '。']) || (gap.contains('\n') && !has_colon) {
        return (Label::None, 0);
    }
    let ends_clause = [
        '\n', '.', '!', '?', ',', ';', ':', '<', '>', '{', '}', '[', ']', '(', ')', '|', '。', '，',
    ];
    let clause = label.rsplit(ends_clause).next().unwrap_or_default();
    let clause =
        clause.rsplit_once('\\').and_then(|(_, it)| it.strip_prefix('n')).unwrap_or(clause);
    let words = clause.rsplit(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    let context = words.clone().take(2).map(hash::of).reduce(hash::chain);
    let among = |list: &[String], word: &str| list.iter().any(|it| it.eq_ignore_ascii_case(word));
    let known = labels();
    let mut words = words.peekable();
    let is_stated = has_colon || words.peek().is_some_and(|it| ["is", "as"].contains(it));
    let mut rest = words.skip_while(|word| among(&known.links, word));
    let is_labelled = rest
        .next()
        .is_some_and(|cue| among(&known.verbs, cue) || (is_noun(cue) && (is_id || is_stated)));
    let label = match is_labelled {
        false => Label::None,
        true if rest.all(|it| among(&known.fillers, it) || is_cue(it)) => Label::Heading,
        true => Label::Passing,
    };
    (label, context.map_or(0, |hash| (hash as u16).max(1)))
}

/// `user`, `userId` or `username`.
fn is_noun(word: &str) -> bool {
    let first = word.bytes().next().map(|it| it.to_ascii_lowercase());
    labels().nouns.iter().filter(|noun| noun.bytes().next() == first).any(|noun| {
        word.split_at_checked(noun.len()).is_some_and(|(head, tail)| {
            head.eq_ignore_ascii_case(noun)
                && ["", "id", "name"].iter().any(|it| it.eq_ignore_ascii_case(tail))
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn label(text: &str, name: &str) -> Option<Label> {
        let named = find(text, 0..text.len())
            .into_iter()
            .map(|(_, it)| it)
            .filter(|it| it.name == hash::of(name));
        named.map(|it| it.label).max()
    }

    #[test]
    fn labels_are_read_in_prose_markup_and_json() {
        for (text, name, expected) in [
            ("Be kind. You are helping acme today.", "acme", Label::Heading),
            ("The current user is 100200.", "100200", Label::Heading),
            (r#"{"plan":"pro","tenantId":"acme"}"#, "acme", Label::Heading),
            (r#"{\"note\": \"hi\nuser_id: 42\"}"#, "42", Label::Heading),
            ("<customer>Acme Corp</customer>", "Acme Corp", Label::Heading),
            ("**Kunde:** müller", "müller", Label::Heading),
            ("客户：山田商事。", "山田商事", Label::Heading),
            ("Our billing account is pay@example.com.", "pay@example.com", Label::Passing),
            ("Ask customer support", "support", Label::None),
            ("Order id: 100200", "100200", Label::None),
            ("这是org-7f3a的文件", "org-7f3a", Label::None),
            ("See docs/org-7f3a.pdf", "org-7f3a", Label::None),
        ] {
            assert_eq!(label(text, name), Some(expected), "{text}");
        }
        assert_eq!(label("question 42", "42"), None);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn an_identifier_is_found_in_any_text(
            [before, after] in ["(user |[n1:=>\\\\é。：！あ \n-]){0,60}"; 2],
        ) {
            let text = format!("{before} org-7f3a {after}");
            prop_assert!(label(&text, "org-7f3a").is_some());
        }
    }
}
