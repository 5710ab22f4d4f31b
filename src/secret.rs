//! Finds and masks keys, passwords and tokens. Placeholders and examples are no secrets.

use std::borrow::Cow;
use std::ops::Range;

/// How issuers start their keys.
const KEY_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "AKIA",
    "ASIA",
    "ABSK",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxs-",
    "xapp-",
    "hf_",
    "gsk_",
    "xai-",
    "pplx-",
    "r8_",
    "nvapi-",
    "tvly-",
    "lsv2_",
    "npm_",
    "pypi-",
    "shpat_",
    "dop_v1_",
    "SG.",
    "eyJ",
];
const SHORTEST_KEY: usize = 20;

/// How labels end, in lower case and without separators.
const PASSWORD_LABELS: &[&str] =
    &["password", "passwd", "pwd", "passphrase", "passcode", "密码", "口令"];
const TOKEN_LABELS: &[&str] = &[
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "signingkey",
    "encryptionkey",
    "licensekey",
    "subscriptionkey",
    "masterkey",
    "secret",
    "token",
    "credential",
    "credentials",
    "bearer",
    "authorizationbasic",
    "authorization",
    "密钥",
    "令牌",
];
const PLACEHOLDER_WORDS: &[&str] = &[
    "example",
    "your",
    "xxxx",
    "****",
    "...",
    "placeholder",
    "changeme",
    "change_me",
    "change-me",
    "redacted",
    "dummy",
    "replace",
    "insert",
    "_here",
    "-here",
];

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
    let bytes = text.as_bytes();
    let mut secrets = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let word = bytes[at..].iter().take_while(|&&byte| is_word(byte)).count();
        let end = at + word.max(1);
        let found = match &bytes[at..end] {
            b":" if bytes[end..].starts_with(b"//") => url_password(text, end + 2),
            b":" | b"=" | b"is" => labelled(text, at, end),
            b"Bearer" | b"bearer" | b"Basic" => labelled(text, end, end),
            b"-----BEGIN" => private_key(text, end),
            [0xEF] if text[at..].starts_with('：') => labelled(text, at, at + '：'.len_utf8()),
            _ if word >= SHORTEST_KEY => issued_key(text, at..end),
            _ => None,
        };
        at = found.as_ref().map_or(end, |secret| secret.range.end);
        secrets.extend(found);
    }
    secrets
}

/// `text` with a `*` for each byte of a secret. Line ends stay, so offsets and lines stay true.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for Secret { range, .. } in find(text) {
        let hide = |byte: u8| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { '*' };
        let stars: String = text[range.clone()].bytes().map(hide).collect();
        masked.to_mut().replace_range(range, &stars);
    }
    masked
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn issued_key(text: &str, word: Range<usize>) -> Option<Secret> {
    // In a string literal, the letter of an escape such as `\n` runs into the key.
    let start = word.start + usize::from(text[..word.start].ends_with('\\'));
    let key = text[start..word.end].trim_end_matches('.');
    let rest = KEY_PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix))?;
    let is_random = |piece: &str| piece.len() >= 12 && (is_mixed(piece) || key.starts_with("AKIA"));
    let is_key = rest.split(['-', '_', '.']).any(is_random) && !is_placeholder(key);
    let kind = if key.starts_with("eyJ") { Kind::Token } else { Kind::Key };
    is_key.then_some(Secret { range: start..start + key.len(), kind })
}

/// The value after a label such as `password:`, where the label ends at `label_end`.
fn labelled(text: &str, label_end: usize, after: usize) -> Option<Secret> {
    let kind = label_kind(&text[..label_end])?;
    let rest = text[after..].trim_start_matches([' ', '\t', '*', '\\']);
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'));
    let start = text.len() - rest.len() + usize::from(quote.is_some());
    let ends = |c: char| match quote {
        Some(quote) => c == quote || matches!(c, '\n' | '\\'),
        None => c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '\\' | ',' | ';' | '，' | '。'),
    };
    let value = bounded(&text[start..], 4096).split(ends).next()?.trim_end_matches(['.', ')']);
    let is_secret = match kind {
        Kind::Password => {
            value.len() >= 6 && (is_mixed(value) || quote.is_some() && !is_name(value))
        }
        _ => value.len() >= 12 && is_mixed(value) && value.is_ascii(),
    };
    let is_expression = quote.is_none() && is_expression(value);
    (is_secret && !is_expression && !value.contains(' ') && !is_placeholder(value))
        .then_some(Secret { range: start..start + value.len(), kind })
}

fn label_kind(before: &str) -> Option<Kind> {
    let ends_with = |label: &&str| {
        let letters = before.chars().rev().take(32).take_while(|&c| c != '\n');
        let mut letters = letters.filter(|c| c.is_alphanumeric());
        label
            .chars()
            .rev()
            .all(|wanted| letters.next().map(|c| c.to_ascii_lowercase()) == Some(wanted))
    };
    if PASSWORD_LABELS.iter().any(ends_with) {
        return Some(Kind::Password);
    }
    let label = TOKEN_LABELS.iter().copied().find(ends_with)?;
    Some(if label.ends_with("key") { Kind::Key } else { Kind::Token })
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

/// A word or an identifier, as in `"password": "required"` or `"DB_PASSWORD"`.
fn is_name(value: &str) -> bool {
    value.chars().all(|c| c.is_alphabetic() || matches!(c, '_' | '.'))
}

/// Code that fetches the secret, such as `settings.oauth2_token` or `read(path)`.
fn is_expression(value: &str) -> bool {
    let is_part = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() <= letters.len() + 2 && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    let head = value.split(['(', '[']).next().unwrap_or(value);
    (head.len() < value.len() || head.contains(['.', '_'])) && head.split(['.', '_']).all(is_part)
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let tail = &value.as_bytes()[value.len() / 2..];
    value.starts_with(['$', '%', '[', '<'])
        || value.contains('{')
        || tail.iter().all(|&byte| byte == tail[0])
        || PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word))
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
