//! The last step of everything that is printed: secrets are masked, and the format stays valid.

use std::borrow::Cow;

use crate::base::secret;

/// What a command prints, by how the user's text stands in it.
pub enum Output {
    /// With or without colour.
    Text(String),
    /// JSON and SARIF.
    Json(String),
    Html(String),
}

impl Output {
    pub fn masked(&self) -> String {
        match self {
            Self::Text(text) => masked_text(text),
            Self::Json(json) => masked_json(json),
            Self::Html(page) => masked_html(page),
        }
    }
}

/// A colour's code would run into the word after it.
fn masked_text(text: &str) -> String {
    let mut pieces = text.split('\u{1b}');
    let mut masked = secret::mask(pieces.next().unwrap_or_default()).into_owned();
    for piece in pieces {
        let (code, words) = piece.split_at(piece.find('m').map_or(0, |end| end + 1));
        masked.extend(["\u{1b}", code, &secret::mask(words)]);
    }
    masked
}

/// Each string is masked by itself, as the names of our own fields say nothing about secrets.
fn masked_json(mut rest: &str) -> String {
    let mut masked = String::with_capacity(rest.len());
    while let Some(quote) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        let end = quote + strings.byte_offset();
        match secret::mask(&text) {
            Cow::Borrowed(_) => masked += &rest[..end],
            Cow::Owned(text) => {
                masked.extend([&rest[..quote], &serde_json::Value::from(text).to_string()]);
            }
        }
        rest = &rest[end..];
    }
    masked + &secret::mask(rest)
}

/// The user's text is escaped, so these three characters always belong to the markup.
fn masked_html(page: &str) -> String {
    const MARKUP: [char; 3] = ['<', '>', '"'];
    let masked = |piece: &str| {
        let (escaped, markup) = piece.split_at(piece.trim_end_matches(MARKUP).len());
        let unescape = |text: String, (plain, entity): &(&str, &str)| text.replace(entity, plain);
        match secret::mask(&ENTITIES.iter().rev().fold(escaped.to_owned(), unescape)) {
            Cow::Borrowed(_) => piece.to_owned(),
            Cow::Owned(text) => escape_html(&text) + markup,
        }
    };
    page.split_inclusive(MARKUP).map(masked).collect()
}

const ENTITIES: [(&str, &str); 4] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")];

pub fn escape_html(text: &str) -> String {
    ENTITIES.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, entity))
}

#[cfg(test)]
mod tests {
    use super::Output;

    #[test]
    fn json_stays_valid_and_keeps_its_fields() {
        let json =
            r#"{"token": 123456789012, "key": ["a"], "said": "a \"password\": \"x\\y z\"\né"}"#;
        let expected =
            r#"{"token": 123456789012, "key": ["a"], "said": "a \"password\": \"*****\"\né"}"#;
        assert_eq!(Output::Json(json.to_owned()).masked(), expected);
    }

    #[test]
    fn html_keeps_its_tags_and_entities() {
        let page = r#"<p title="DB_PASS=a&amp;bcd">&lt;password&gt;swordfish&lt;/password&gt;</p>"#;
        let expected = r#"<p title="DB_PASS=*****">&lt;password&gt;*********&lt;/password&gt;</p>"#;
        assert_eq!(Output::Html(page.to_owned()).masked(), expected);
    }

    #[test]
    fn colours_stay_whole() {
        let text = "\u{1b}[1mq7Lm2Zr9Tb4Wc8Nd1Vf6\u{1b}[0m.";
        assert_eq!(
            Output::Text(text.to_owned()).masked(),
            "\u{1b}[1m********************\u{1b}[0m."
        );
    }
}
