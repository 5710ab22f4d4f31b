//! Users' text in Markdown, where it must make no markup, link or mention.

use crate::base::wording::clean;

/// A longer name or message is cut, so that a comment stays within what a host accepts.
const MAX_CHARACTERS: usize = 400;

/// A name or a path. Backticks do not hold all text: a `|` between them still ends a table's cell.
pub fn code(text: &str) -> String {
    let text = shortened(text);
    let is_plain = |c: char| c.is_alphanumeric() || " _-./:=#{}()[],*".contains(c);
    match text.chars().all(is_plain) && !text.contains("](") && !text.trim().is_empty() {
        true => format!("`{text}`"),
        false => format!("<code>{}</code>", escape(&text)),
    }
}

/// A sentence, with what stands between backticks set as code.
pub fn prose(text: &str) -> String {
    let part = |(number, part): (usize, &str)| match number % 2 {
        0 => escape(&shortened(part)),
        _ => code(part),
    };
    // Two spans that touch would run their backticks together.
    clean(text).replace("``", "` `").split('`').enumerate().map(part).collect()
}

fn shortened(text: &str) -> String {
    let text = clean(text);
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Hosts look for mentions, references and addresses after they have decoded the text, so those
/// are broken by a space of no width.
fn escape(text: &str) -> String {
    const BREAK: &str = "&#8203;";
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        match character {
            '$' => escaped += "\\$",
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '"' => {
                escaped += &format!("&#{};", u32::from(character));
            }
            _ => escaped.push(character),
        }
        let starts_address = character == ':' && text[at..].starts_with("://")
            || text.get(at.saturating_sub(2)..=at).is_some_and(|it| it.eq_ignore_ascii_case("www"));
        if starts_address || matches!(character, '@' | '#' | '!' | '~' | '&') {
            escaped += BREAK;
        }
    }
    escaped
}
