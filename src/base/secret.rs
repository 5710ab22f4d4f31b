//! Finds and masks keys, passwords and tokens. Placeholders and examples are no secrets.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

const SHORTEST_KEY: usize = 20;
/// A value is judged by its start, which keeps a long line of labels linear.
const JUDGED_BYTES: usize = 80;
/// How far back from a `:` or `=` its label is looked for, in bytes.
const LABEL_REACH: usize = 40;

/// The lists of `rules/secrets.toml`, which explains them.
#[derive(Deserialize)]
struct Words {
    key_prefixes: Vec<String>,
    password_labels: Vec<String>,
    key_labels: Vec<String>,
    token_labels: Vec<String>,
    types: Vec<String>,
    placeholders: Vec<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/secrets.toml")).expect("the tests below read it")
});

/// A false finding costs trust, while masking too much costs little.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bar {
    Sure,
    Likely,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Key,
    Password,
    Token,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Password => "password",
            Self::Token => "token",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// The secrets of `text`, in order and apart from one another, found in one pass.
pub fn find(text: &str) -> Vec<Secret> {
    scan(text, Bar::Sure)
}

fn scan(text: &str, bar: Bar) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut secrets = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let word = bytes[at..].iter().take_while(|&&byte| is_word(byte)).count();
        let end = at + word.max(1);
        let found = match &bytes[at..end] {
            b":" if bytes[end..].starts_with(b"//") => url_password(text, end + 2),
            b":" | b"=" => labelled(text, at..end, bar),
            // In prose, any word may follow these.
            b"is" => labelled(text, at..end, Bar::Sure),
            b"Bearer" | b"bearer" | b"Basic" => labelled(text, end..end, Bar::Sure),
            // As in `getenv("API_KEY", "default")`.
            b"," if bar == Bar::Likely && text[..at].ends_with(['"', '\'']) => {
                labelled(text, at..end, Bar::Sure)
            }
            b"-----BEGIN" => private_key(text, end),
            [0xEF] if text[at..].starts_with('：') => {
                labelled(text, at..at + '：'.len_utf8(), bar)
            }
            _ if word >= SHORTEST_KEY => issued_key(text, at..end).or_else(|| {
                let is_likely =
                    bar == Bar::Likely && text[at..end].split(['_', '.']).any(is_random);
                is_likely.then_some(Secret { range: at..end, kind: Kind::Key })
            }),
            _ => None,
        };
        at = found.as_ref().map_or(end, |secret| secret.range.end);
        secrets.extend(found);
    }
    secrets
}

/// `text` with a `*` for each byte of a likely secret. Line ends stay, so offsets and lines stay true.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for Secret { range, .. } in scan(text, Bar::Likely) {
        hide(masked.to_mut(), range);
    }
    masked
}

/// Masks a range that is known to be secret.
pub fn hide(text: &mut String, range: Range<usize>) {
    let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
    let star = |byte: u8| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { '*' };
    let stars: String = text[range.clone()].bytes().map(star).collect();
    text.replace_range(range, &stars);
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn issued_key(text: &str, word: Range<usize>) -> Option<Secret> {
    // In a string literal, the letter of an escape such as `\n` runs into the key.
    let start = word.start + usize::from(text[..word.start].ends_with('\\'));
    let key = text[start..word.end].trim_end_matches('.');
    let rest = WORDS.key_prefixes.iter().find_map(|prefix| key.strip_prefix(prefix))?;
    let is_body = |piece: &str| piece.len() >= 12 && (is_mixed(piece) || key.starts_with("AKIA"));
    let is_key = rest.split(['-', '_', '.']).any(is_body) && !is_placeholder(key);
    let kind = if key.starts_with("eyJ") { Kind::Token } else { Kind::Key };
    is_key.then_some(Secret { range: start..start + key.len(), kind })
}

/// The value after a label and its `separator`, as in `password: value`.
fn labelled(text: &str, separator: Range<usize>, bar: Bar) -> Option<Secret> {
    let kind = label_kind(&text[..separator.start])?;
    let rest = text[separator.end..].trim_start_matches([' ', '\t']).trim_start_matches("\\t");
    let rest = rest.trim_start_matches([' ', '*', '\\', '>']);
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
    let start = text.len() - rest.len() + usize::from(quote.is_some());
    let ends = |c: char| match quote {
        Some(quote) => c == quote || matches!(c, '\n' | '\\'),
        None => c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '\\' | ',' | ';' | '，' | '。'),
    };
    let value_in =
        |text| str::split(text, ends).next().unwrap_or(text).trim_end_matches(['.', ')']);
    let head = value_in(bounded(&text[start..], JUDGED_BYTES));
    let next_word = text[start + head.len()..].strip_prefix(' ');
    let is_prose = is_name(head) && next_word.is_some_and(|it| it.starts_with(char::is_alphabetic));
    let is_secret = looks_like(kind, head, quote.is_some(), bar)
        && (quote.is_some() || !is_prose && !is_expression(head))
        && !is_placeholder(head);
    is_secret.then(|| Secret { range: start..start + value_in(&text[start..]).len(), kind })
}

fn looks_like(kind: Kind, value: &str, is_quoted: bool, bar: Bar) -> bool {
    let is_sure = |shortest| value.len() >= shortest && value.is_ascii() && !value.contains(' ');
    match (kind, bar) {
        (Kind::Password, Bar::Sure) => {
            is_sure(6) && (is_mixed(value) || is_quoted && !is_name(value))
        }
        (_, Bar::Sure) => is_sure(12) && is_mixed(value),
        (_, Bar::Likely) if !is_quoted && is_name(value) && is_label_or_type(value) => false,
        (Kind::Password, Bar::Likely) => value.len() >= 4,
        (_, Bar::Likely) => value.len() >= if is_quoted || is_mixed(value) { 6 } else { 12 },
    }
}

/// As in `connect(password=db_password)` and `password: string`.
fn is_label_or_type(name: &str) -> bool {
    label_kind(name).is_some() || WORDS.types.iter().any(|ours| ours.eq_ignore_ascii_case(name))
}

fn label_kind(before: &str) -> Option<Kind> {
    let mut folded = [0; LABEL_REACH];
    let near = before.bytes().rev().take(LABEL_REACH).take_while(|&byte| byte != b'\n');
    let letters = near.filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    for (slot, letter) in folded.iter_mut().rev().zip(letters) {
        *slot = letter.to_ascii_lowercase();
    }
    let untyped = WORDS.types.iter().filter_map(|name| folded.strip_suffix(name.as_bytes()));
    let label = untyped.min_by_key(|rest| rest.len()).unwrap_or(&folded);
    let lists = [
        (&WORDS.password_labels, Kind::Password),
        (&WORDS.key_labels, Kind::Key),
        (&WORDS.token_labels, Kind::Token),
    ];
    let ends_label =
        |word: &String| word.as_bytes().last() == label.last() && label.ends_with(word.as_bytes());
    lists.into_iter().find_map(|(words, kind)| words.iter().any(ends_label).then_some(kind))
}

/// The password of `scheme://user:password@host`.
fn url_password(text: &str, start: usize) -> Option<Secret> {
    let ends = |c: char| c.is_whitespace() || matches!(c, '/' | '"' | '\'');
    let authority = bounded(&text[start..], 512).split(ends).next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = start + user.len() + 1;
    let is_word = matches!(password.to_ascii_lowercase().as_str(), "pass" | "password" | "secret");
    (!is_word && password != user && !is_placeholder(password))
        .then_some(Secret { range: start..start + password.len(), kind: Kind::Password })
}

/// The body of a PEM block.
fn private_key(text: &str, after_begin: usize) -> Option<Secret> {
    let (title, _) = bounded(&text[after_begin..], 48).split_once("-----")?;
    let start = after_begin + title.len() + "-----".len();
    let body = text[start..].split("-----").next().filter(|_| title.contains("PRIVATE KEY"))?;
    let has_key = body.split_whitespace().any(|line| line.len() >= 32 && is_mixed(line));
    has_key.then_some(Secret { range: start..start + body.len(), kind: Kind::Key })
}

fn bounded(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// Letters with digits, or with more changes of case than a name has.
fn is_mixed(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let pairs = value.as_bytes().windows(2);
    let humps = pairs.filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) || humps.count() * 5 > value.len()
}

/// Both letter cases, with digits strewn among them.
fn is_random(word: &str) -> bool {
    let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    let pairs = word.as_bytes().windows(2);
    let strewn = pairs.filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    word.len() >= SHORTEST_KEY
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && strewn.count() >= 3
}

/// A word or an identifier, as in `"password": "required"` or `"DB_PASSWORD"`.
fn is_name(value: &str) -> bool {
    value.chars().all(|c| c.is_alphabetic() || matches!(c, '_' | '.'))
}

/// Code that fetches the secret, such as `settings.oauth2_token` or `read(path)`.
fn is_expression(value: &str) -> bool {
    let is_part = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() <= letters.len() + 3 && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    let head = value.split(['(', '[']).next().unwrap_or(value);
    (head.len() < value.len() || head.contains(['.', '_'])) && head.split(['.', '_']).all(is_part)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let tail = &value.as_bytes()[value.len() / 2..];
    let is_variable = |name: &str| is_name(name) || name.starts_with('(') || is_expression(name);
    value.starts_with(['[', '<'])
        || value
            .strip_prefix(['$', '%'])
            .is_some_and(|name| is_variable(name.trim_end_matches('%')))
        || value.trim_start_matches(['$', '#']).starts_with('{')
        || value.contains('{') && value.contains('}')
        || tail.iter().all(|&byte| byte == tail[0]) && (tail.len() > 3 || tail.is_empty())
        || WORDS.placeholders.iter().any(|word| lower.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "q7Lm2Zr9Tb4Wc8Nd1Vf6Hs3K";

    #[test]
    fn secrets_are_masked_in_place() {
        for shape in [
            "Use «sk-ant-api03-@».",
            r#""line\n«ghp_@»""#,
            "Authorization: Bearer «@»",
            r#"{"api_key": "«@»"}"#,
            r#"{\"client_secret\": \"«@»\"}"#,
            "**Password:** «hunter2!»",
            "The admin password is «Tr0ub4dor».",
            "密码：«abc12345»，请保密",
            "postgres://app:«s3cr@t»@db/main",
            "-----BEGIN PRIVATE KEY-----«@@»-----END PRIVATE KEY-----",
        ] {
            let marked =
                if shape.contains("://") { shape.to_owned() } else { shape.replace('@', RANDOM) };
            let [before, secret, after] = marked.split(['«', '»']).collect::<Vec<_>>()[..] else {
                panic!()
            };
            let stars = "*".repeat(secret.len());
            assert_eq!(mask(&[before, secret, after].concat()), [before, &stars, after].concat());
        }
    }

    #[test]
    fn what_may_be_a_secret_is_masked_but_not_reported() {
        for (text, masked) in [
            ("env('API_KEY', '7d6c5b4a3928')", "env('API_KEY', '************')"),
            ("Password: swordfish", "Password: *********"),
            (r#"password: str = "open sesame""#, r#"password: str = "***********""#),
            (r#"apiKey := "abcdefgh""#, r#"apiKey := "********""#),
            ("Send q7Lm2Zr9Tb4Wc8Nd1Vf6 along", "Send ******************** along"),
        ] {
            assert_eq!((find(text), &*mask(text)), (vec![], masked));
        }
    }

    #[test]
    fn code_and_messages_about_secrets_stay_readable() {
        for text in [
            "connect(password=db_password)",
            "`password` is above it",
            "Password: must have eight letters",
            "token: {{ token }}",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn placeholders_prose_and_code_are_no_secrets() {
        for text in [
            "sk-xxxxxxxxxxxxxxxxxxxxxxxx",
            "api_key: YOUR_API_KEY_123456",
            "password: {{ password }}",
            "token=${GITHUB_TOKEN_2}",
            "token = settings.oauth2_token",
            "password = sha256(raw)",
            "The password is required.",
            r#""password": "string""#,
            "max_tokens: 100000000000",
            "sk-learn-compatible-estimators",
            "postgres://user:password@localhost:5432/db",
            "https://host:8080/a@b",
        ] {
            assert_eq!(find(text), [], "{text}");
        }
    }
}
