//! Finds and masks keys, passwords and tokens. Placeholders and examples are no secrets.

mod suspect;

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
    password_words: Vec<String>,
    login_words: Vec<String>,
    hint_words: Vec<String>,
    password_options: Vec<String>,
    identifiers: Vec<String>,
    types: Vec<String>,
    linking_words: Vec<String>,
    plain_values: Vec<String>,
    placeholders: Vec<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../rules/secrets.toml")).expect("the tests below read it")
});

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
            b":" | b"=" | b"is" => labelled(text, at..end),
            b"Bearer" | b"bearer" | b"Basic" => labelled(text, end..end),
            b"-----BEGIN" => private_key(text, end),
            [0xEF] if text[at..].starts_with('：') => labelled(text, at..at + '：'.len_utf8()),
            _ if word >= SHORTEST_KEY => issued_key(text, at..end),
            _ => None,
        };
        at = found.as_ref().map_or(end, |secret| secret.range.end);
        secrets.extend(found);
    }
    secrets
}

/// `text` with a `*` for each byte of what may be a secret. Offsets and lines stay true.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for range in find(text).into_iter().map(|secret| secret.range).chain(suspect::ranges(text)) {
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
fn labelled(text: &str, separator: Range<usize>) -> Option<Secret> {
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
    let is_secret = looks_like(kind, head, quote.is_some())
        && (quote.is_some() || !is_prose && !is_expression(head))
        && !is_placeholder(head)
        // `input[type="password"]` is a selector.
        && !(head.contains("=\"") || head.contains("='"));
    is_secret.then(|| Secret { range: start..start + value_in(&text[start..]).len(), kind })
}

fn looks_like(kind: Kind, value: &str, is_quoted: bool) -> bool {
    let fits = |shortest| value.len() >= shortest && value.is_ascii() && !value.contains(' ');
    match kind {
        Kind::Password => fits(6) && (is_mixed(value) || is_quoted && !is_name(value)),
        _ => fits(12) && is_mixed(value),
    }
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
            "-----BEGIN PRIVATE KEY-----« @@ »-----END PRIVATE KEY-----",
        ] {
            let marked =
                if shape.contains("://") { shape.to_owned() } else { shape.replace('@', RANDOM) };
            assert_masked_between_marks(&marked);
        }
    }

    #[track_caller]
    fn assert_masked_between_marks(marked: &str) {
        let [before, secret, after] = marked.split(['«', '»']).collect::<Vec<_>>()[..] else {
            panic!()
        };
        let stars = "*".repeat(secret.len());
        assert_eq!(mask(&[before, secret, after].concat()), [before, &stars, after].concat());
    }

    #[test]
    fn any_word_is_masked_where_a_password_is_given() {
        for shape in [
            "DB_PASS=«¤» ./run",
            "PGPASSWORD=«¤» psql",
            "mysql --password «¤» shop",
            "mysql -u root -p«¤» shop",
            "sshpass -p '«¤»' ssh host",
            "redis-cli -h cache -a «¤» ping",
            "curl -u admin:«¤» https://host",
            "curl -sSu admin:«¤»",
            "curl -uadmin:«¤»",
            "ENV DB_PASSWORD «¤»",
            "| Password | «¤» |",
            "curl --user 'admin:«¤»'",
            "<password>«¤»</password>",
            r#"<wsse:Password>«¤»</wsse:Password>"#,
            r#"<add key="DbPassword" value="«¤»"/>"#,
            "Password: «¤»",
            "The password is «¤».",
            "Passwort: «¤»",
            "Mot de passe : «¤»",
            "Пароль: «¤»",
            "数据库密码：«¤»，请保密",
            "비밀번호: «¤»",
            "'pw' => '«¤»',",
            r#"password: str = "«open ¤»""#,
            r#"const PASSWORD: &str = "«¤»";"#,
            r#"var dbPass string = "«¤»""#,
            r#"env["DB_PASSWORD"] = "«¤»""#,
            r#"getenv("DB_PASSWORD", "«¤»")"#,
            r#"process.env.DB_PASS ?? "«¤»""#,
            r#"user.setPassword("«¤»")"#,
            r#"auth=("admin", "«¤»")"#,
            r#".basic_auth("admin", Some("«¤»"))"#,
            r#"{\"pass\": \"«¤»\"}"#,
            "CREATE USER app IDENTIFIED BY '«¤»';",
            "Server=db;Pwd=«¤»;",
            "Login: admin / «¤»",
        ] {
            for password in ["swordfish", "Zx81kkQp7w", "p@ss-W0rd!"] {
                assert_masked_between_marks(&shape.replace('¤', password));
            }
        }
    }

    #[test]
    fn an_odd_word_is_masked_near_a_word_for_secrets() {
        for shape in [
            "AZURE_OPENAI_KEY=«¤»",
            "https://host/v1?key=«¤»",
            "https://host/run?code=«¤»",
            "https://host/a?v=2&sig=«¤»",
            "https://«¤»@host/7",
            "-H 'x-functions-key: «¤»'",
            "Cookie: sid=«¤»; a=b",
            "Authorization: Token «¤»",
            "The key for the staging server is «¤»",
            "Use «¤» as the token.",
            "- name: API_KEY\n  value: «¤»",
            "machine host login app password «¤»",
            "| user | token |\n|---|---|\n| a | b |\n| c | «¤» |",
            "root:«¤»@tcp(db:3306)/shop",
        ] {
            for key in ["7d6c5b4a3928", "Zx81kkQp7w", "550e8400-e29b-41d4-a716-446655440a0b"] {
                assert_masked_between_marks(&shape.replace('¤', key));
            }
        }
    }

    #[test]
    fn random_text_is_masked_anywhere_but_not_reported() {
        for key in [
            RANDOM,
            "QhTzPxKmRbWcNdVfHsJk",
            "Iy7YiQw/sMPro+K2m/Xq9TzB4e",
            "0f3a9c1e7b2d4f6a8c0e1b3d5f7a9c2e",
        ] {
            assert_masked_between_marks(&format!("Send «{key}» along"));
            assert_masked_between_marks(&format!("https://host/hooks/«{key}»"));
            assert_eq!(find(key), []);
        }
    }

    #[test]
    fn code_names_and_messages_about_secrets_stay_readable() {
        for text in [
            "connect(password=db_password)",
            "`password` is above it",
            "`password`, `plan`",
            "Password: must have eight letters",
            "The password is required.",
            "First pass: read the text",
            "token: {{ token }}",
            "input(\"Password: \") + \"and more\"",
            "key = hashlib.sha256(base64.b64encode(text)).hexdigest()",
            "CACHE_KEY = \"answers\"",
            "max_tokens=4096, token_limit=128000",
            "the key of claude-3-5-sonnet-20241022 and gpt-4o-mini at 2026-01-02T03:04:05Z",
            "trace id: 0f3a9c1e7b2d4f6a8c0e1b3d5f7a9c2e",
            "keys/0f3a9c1e7b2d4f6a8c0e1b3d5f7a9c2e/system.j2:3:1: error[secret-in-prefix]: a key",
            "auth/login.py:12:3: buildSystemPromptForCurrentUser",
            "mkdir -p prompts/system",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn masking_any_text_keeps_its_lines_and_offsets() {
        let pieces: Vec<_> = "password¦KEY¦auth¦密码¦-u¦-p¦://¦:¦=¦：¦ ¦\n¦\"¦`¦\\¦(¦,¦|¦<¦>¦/¦@¦.¦%3¦é¦a¦Zx81kkQp7w"
            .split('¦')
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(
                mask(&text).split('\n').map(str::len).eq(text.split('\n').map(str::len)),
                "{text}"
            );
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
            r#"Fill password: `input[name="password"]`"#,
        ] {
            assert_eq!(find(text), [], "{text}");
        }
    }
}
