//! Go's tokens.

use crate::code::builder::Builder;
use crate::form::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword,
    Number,
    Text,
    Mark,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// `;` for a line end that stands for one.
    pub text: &'a str,
    pub start: usize,
    /// The position of a bracket's other half. Any other token has its own.
    pub partner: usize,
}

/// The last token is [`Kind::End`].
pub fn read<'a>(builder: &Builder<'a>) -> Result<Vec<Token<'a>>, Problem> {
    let source = builder.source;
    let fault = |at: usize, cause| builder.syntax_error(at..at, cause);
    let mut tokens: Vec<Token> = Vec::with_capacity(source.len() / 4);
    let mut open: Vec<usize> = Vec::new();
    let mut start = source.len() - source.trim_start_matches('\u{feff}').len();
    while start < source.len() {
        let (kind, length) = next(&source[start..])
            .ok_or_else(|| fault(start, "a string or comment is never closed".to_owned()))?;
        let (text, mut partner) = (&source[start..start + length], tokens.len());
        match text {
            "(" | "[" | "{" => open.push(partner),
            ")" | "]" | "}" => {
                let opener = open.pop().filter(|&opener| closer(tokens[opener].text) == text);
                let opener = opener.ok_or_else(|| fault(start, format!("unexpected `{text}`")))?;
                tokens[opener].partner = std::mem::replace(&mut partner, opener);
            }
            _ => {}
        }
        if let Some(kind) = kind {
            tokens.push(Token { kind, text, start, partner });
        } else if tokens.last().is_some_and(may_end_statement) && text.contains('\n') {
            tokens.push(Token { kind: Kind::Mark, text: ";", start, partner });
        }
        start += length;
    }
    if let Some(Token { start, text, .. }) = open.last().map(|&opener| tokens[opener]) {
        return Err(fault(start, format!("`{text}` is never closed")));
    }
    tokens.push(Token { kind: Kind::End, text: "", start, partner: tokens.len() });
    Ok(tokens)
}

pub fn closer(opener: &str) -> &'static str {
    match opener {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

/// The kind and length of what `rest` starts with. White space and comments have no kind.
fn next(rest: &str) -> Option<(Option<Kind>, usize)> {
    let bytes = rest.as_bytes();
    let run = |is_part: fn(&u8) -> bool| bytes.iter().take_while(|byte| is_part(byte)).count();
    let (kind, length) = match bytes {
        [first, ..] if first.is_ascii_whitespace() => {
            return Some((None, run(u8::is_ascii_whitespace)));
        }
        [b'/', b'/', ..] => return Some((None, rest.find('\n').unwrap_or(rest.len()))),
        [b'/', b'*', ..] => return Some((None, rest[2..].find("*/")? + 4)),
        [b'`', ..] => (Kind::Text, rest[1..].find('`')? + 2),
        [b'"' | b'\'', ..] => (Kind::Text, quoted_length(bytes)?),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [first, ..] if is_in_word(first) => {
            let length = run(is_in_word);
            (if is_keyword(&rest[..length]) { Kind::Keyword } else { Kind::Name }, length)
        }
        _ => (Kind::Mark, mark_length(bytes)),
    };
    Some((Some(kind), length))
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr3(bytes[0], b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'\\' => at += 2,
            end => return (end != b'\n').then_some(at + 1),
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let exponent = if matches!(bytes, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let goes_on = |pair: &&[u8]| match pair[1] {
        b'+' | b'-' => pair[0].eq_ignore_ascii_case(&exponent),
        byte => is_in_word(&byte) || byte == b'.',
    };
    1 + bytes.windows(2).take_while(goes_on).count()
}

fn mark_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'.', b'.', b'.', ..] => 3,
        [b'<', b'<', rest @ ..] | [b'>', b'>', rest @ ..] | [b'&', b'^', rest @ ..] => {
            2 + usize::from(rest.starts_with(b"="))
        }
        [b'<', b'-', ..] => 2,
        [first @ (b'&' | b'|' | b'+' | b'-'), second, ..] if first == second => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!:".contains(first) => 2,
        _ => 1,
    }
}

#[rustfmt::skip]
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "break" | "case" | "chan" | "const" | "continue" | "default" | "defer" | "else"
            | "fallthrough" | "for" | "func" | "go" | "goto" | "if" | "import" | "interface" | "map"
            | "package" | "range" | "return" | "select" | "struct" | "switch" | "type" | "var"
    )
}

fn may_end_statement(last: &Token) -> bool {
    match last.kind {
        Kind::Keyword => matches!(last.text, "break" | "continue" | "fallthrough" | "return"),
        Kind::Mark => matches!(last.text, ")" | "]" | "}" | "++" | "--"),
        _ => true,
    }
}
