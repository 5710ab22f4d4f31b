//! Records that are not quite JSON, as loggers write them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Micros, time};

/// The JSON of a line, and the time that a logger put before it.
pub(super) fn repaired(bytes: &[u8]) -> Option<(String, Option<Micros>)> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|-?Infinity|NaN"#));
    // A whole surrogate pair, half of one, or any other escape.
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\\ud[89ab]..\\ud[c-f]..|(?<half>\\ud[89a-f]..)|\\."));
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d([.,]\d+)?(Z| ?[+-]\d\d:?\d\d)?")
    });
    let line = String::from_utf8_lossy(bytes);
    let is_whole = line.trim_start().starts_with('{');
    let (prefix, record) = line.split_at(if is_whole { 0 } else { line.find("{\"")? });
    let record = if is_whole { record } else { &record[..=record.rfind('}')?] };
    let escape = |it: &Captures| it.name("half").map_or(&it[0], |_| "\u{fffd}").to_owned();
    let token = |it: &Captures| match &it[0] {
        string if string.starts_with('"') => ESCAPE.replace_all(string, escape).into_owned(),
        _ => "null".to_owned(),
    };
    let time = TIME.find(prefix).and_then(|it| time::parse_text(it.as_str()));
    Some((TOKEN.replace_all(record, token).into_owned(), time))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a test uses each pattern")
}
