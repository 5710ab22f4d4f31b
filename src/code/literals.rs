//! The literals of Go and Rust, which their parsers hand over as written.

use std::borrow::Cow;

use super::builder::Builder;
use super::make;
use crate::base::Span;
use crate::form::Expr;

impl Builder<'_> {
    pub fn number(&self, span: Span) -> Expr {
        let digits = self.source[span.range()].replace('_', "");
        let unsuffixed = digits.split(['u', 'i', 'f']).next().unwrap_or_default();
        unsuffixed
            .parse()
            .map_or_else(|_| make::other(Vec::new(), span), |it| make::number(it, span))
    }

    /// A string or character literal, with any prefix and raw-string marks.
    pub fn string(&self, span: Span) -> Expr {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let written = &self.source[span.range()];
        let open = written.find(QUOTES).map_or(0, |quote| quote + 1);
        let close = written.rfind(QUOTES).unwrap_or_default().max(open);
        let raw = &written[open..close];
        let value = if written[..open].contains(['r', '`']) { raw.into() } else { unescape(raw) };
        let start = span.start as usize;
        self.literal(&value, start + open..start + close, span)
    }
}

/// Resolves the escapes of Go and of Rust, which do not clash.
fn unescape(raw: &str) -> Cow<'_, str> {
    if !raw.contains('\\') {
        return raw.into();
    }
    let mut value = String::with_capacity(raw.len());
    let mut rest = raw;
    while let Some((before, escape)) = rest.split_once('\\') {
        value.push_str(before);
        let (character, after) = read_escape(escape).unwrap_or((Some('\\'), escape));
        value.extend(character);
        rest = after;
    }
    (value + rest).into()
}

/// The character that the text after a backslash stands for, and what follows the escape.
fn read_escape(escape: &str) -> Option<(Option<char>, &str)> {
    let first = escape.chars().next()?;
    let rest = &escape[first.len_utf8()..];
    let (digits, after) = match first {
        'n' => return Some((Some('\n'), rest)),
        'r' => return Some((Some('\r'), rest)),
        't' => return Some((Some('\t'), rest)),
        '\n' | '\r' => return Some((None, rest.trim_start())),
        'u' if rest.starts_with('{') => rest[1..].split_once('}')?,
        'x' => rest.split_at_checked(2)?,
        'u' => rest.split_at_checked(4)?,
        'U' => rest.split_at_checked(8)?,
        _ => return Some((Some(first), rest)),
    };
    Some((u32::from_str_radix(digits, 16).ok().and_then(char::from_u32), after))
}
