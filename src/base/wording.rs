//! Text and numbers as every report prints them.

use super::secret;

/// Text from a user's file as one harmless line: secrets masked, control characters made visible.
pub fn clean(text: &str) -> String {
    secret::mask(text).chars().map(visible).collect()
}

/// A stand-in for a character that would move the cursor, or reorder the text around it.
pub fn visible(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\t' => ' ',
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(character)).unwrap_or('\u{fffd}'),
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => character,
    }
}

/// `1 file`, `1,200 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count as u64), if count == 1 { "" } else { "s" })
}

pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

pub fn dollars(usd: f64) -> String {
    if usd < 0.1 { format!("${usd:.3}") } else { format!("${usd:.2}") }
}

/// "`a`, `b`, `c` and 2 more".
pub fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    const MAX_NAMES: usize = 3;
    let mut listed: Vec<_> = names.into_iter().map(|name| format!("`{}`", clean(name))).collect();
    if listed.len() > MAX_NAMES + 1 {
        let more = listed.drain(MAX_NAMES..).count();
        listed.push(format!("{more} more"));
    }
    match listed.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => listed.concat(),
    }
}
