//! Slots in strings that no template syntax covers: positions, `%s`, `$name`, and what `replace` seeks.

use std::ops::Range;

use crate::base::names::in_identifier;
use crate::form::Name;

pub struct Blank {
    pub range: Range<usize>,
    /// A name, or a position from 0.
    pub name: Name,
}

fn word_at(text: &str, start: usize) -> &str {
    let length = text.as_bytes()[start..].iter().take_while(|&&byte| in_identifier(byte)).count();
    &text[start..start + length]
}

/// Names the slots that have no name by their position.
fn number(slots: impl Iterator<Item = (Range<usize>, Name)>) -> Vec<Blank> {
    let mut positions = 0..;
    let mut next = || Name::from(positions.next().unwrap_or(0).to_string());
    slots
        .map(|(range, name)| Blank { range, name: if name.is_empty() { next() } else { name } })
        .collect()
}

/// `{}`, `{0}` and `{:>8}`.
pub fn numbered(text: &str) -> Vec<Blank> {
    number(text.match_indices('{').filter_map(|(start, _)| {
        let name = word_at(text, start + 1);
        let rest = &text[start + 1 + name.len()..];
        let end = rest.bytes().take(40).position(|byte| byte == b'}')?;
        let is_slot = (end == 0 || rest.starts_with([':', '!'])) && !text[..start].ends_with('{');
        (is_slot && name.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| (start..start + name.len() + end + 2, name.into()))
    }))
}

/// `%s`, `%5.2f` and `%(name)s`.
pub fn percent(text: &str) -> Vec<Blank> {
    let mut done = 0;
    number(text.match_indices('%').filter_map(|(start, _)| {
        let rest = text.get(start + 1..).filter(|_| start >= done)?;
        let name = if rest.starts_with('(') { word_at(rest, 1) } else { "" };
        let skipped = if name.is_empty() { 0 } else { name.len() + 2 };
        let flags = rest
            .as_bytes()
            .get(skipped..)?
            .iter()
            .take_while(|byte| b"+-#.0123456789".contains(byte))
            .count();
        let verb = *rest.as_bytes().get(skipped + flags)?;
        done = start + skipped + flags + 2;
        verb.is_ascii_alphabetic().then(|| (start..done, name.into()))
    }))
}

/// `$name`.
pub fn dollar(text: &str) -> Vec<Blank> {
    let slot = |(start, _)| {
        let name = word_at(text, start + 1);
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit());
        is_name.then(|| Blank { range: start..start + 1 + name.len(), name: name.into() })
    };
    text.match_indices('$').filter_map(slot).collect()
}

/// `{name}`, `{{name}}` and `{{ name }}`.
pub fn braced(text: &str) -> Vec<Blank> {
    let slot = |(start, _): (usize, _)| {
        let opening = text[start..].bytes().take(3).take_while(|byte| b"{ ".contains(byte)).count();
        let name = word_at(text, start + opening);
        let end = start + opening + name.len();
        let closing =
            text[end..].bytes().take(opening).take_while(|byte| b"} ".contains(byte)).count();
        let is_slot = !name.is_empty() && closing == opening && !text[..start].ends_with('{');
        is_slot.then(|| Blank { range: start..end + closing, name: name.into() })
    };
    text.match_indices('{').filter_map(slot).collect()
}

pub fn spelt(text: &str, spelling: &str) -> Vec<Blank> {
    let slot = |(start, _)| Blank { range: start..start + spelling.len(), name: Name::default() };
    text.match_indices(spelling).map(slot).collect()
}

/// The spelling and name of the one placeholder that a string or a regular expression matches.
pub fn in_pattern(pattern: &str) -> Option<(String, &str)> {
    let body = pattern
        .strip_prefix('/')
        .and_then(|rest| Some(rest.rsplit_once('/')?.0))
        .unwrap_or(pattern);
    let inner = body.trim_start_matches(|c| "{<[$%@#\\ ".contains(c)).trim_start_matches("s*");
    let name = word_at(inner, 0);
    let closing = inner[name.len()..].trim_start_matches("\\s*");
    let is_marked = inner.len() < body.len()
        || name.starts_with("__")
        || name.contains('_') && name == name.to_uppercase();
    let is_closed = closing.chars().all(|c| "}>]%@#\\ ".contains(c));
    ((name.len() > 2 || !name.is_empty() && body.starts_with("{{")) && is_marked && is_closed)
        .then(|| (body.replace("\\s*", "").replace('\\', ""), name.trim_matches('_')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(slots: Vec<Blank>) -> Vec<Name> {
        slots.into_iter().map(|slot| slot.name).collect()
    }

    #[test]
    fn slots_are_named_or_numbered() {
        assert_eq!(names(numbered("{} {{}} {:>4} {name}")), ["0", "1"]);
        assert_eq!(names(percent("100%% %s %(who)s %5.2f 5% off")), ["0", "who", "1"]);
        assert_eq!(names(dollar("$5 for $who")), ["who"]);
        assert_eq!(names(braced("{a} {{ b }} {\"c\": 1} {{d}")), ["a", "b"]);
    }

    #[test]
    fn a_pattern_names_one_placeholder() {
        assert_eq!(in_pattern("{{NOW}}"), Some(("{{NOW}}".to_owned(), "NOW")));
        assert_eq!(in_pattern(r"/\{user_name\}/g"), Some(("{user_name}".to_owned(), "user_name")));
        assert_eq!(in_pattern(r"/\{\{(\w+)\}\}/g"), None);
        assert_eq!(in_pattern("colour"), None);
    }
}
