//! Front ends for source code.

mod builder;
mod counting;
mod go;
pub mod imports;
mod literals;
mod machine;
mod make;
mod python;
mod rust;
mod typescript;

pub use machine::is_machine_written;

use crate::base::{FileId, Span};
use crate::form::{Language, Module, Problem, extension, language_of};
use builder::{Builder, nested_too_deeply};

/// The parsers recurse, and so does dropping their trees. No input nests deeper than it is long, so
/// a stack in proportion to the text cannot overflow. It is address space, untouched by usual code.
const STACK_PER_BYTE: usize = 8 << 10;
const STACK_LIMITS: (usize, usize) = (256 << 10, 512 << 20);

/// Far more open brackets than strings and comments ever leave unmatched, and far fewer than the
/// stack has room for.
const MAX_OPEN_BRACKETS: usize = 10_000;

/// Operators and spaces in a row, with nothing between them that ends an expression.
const MAX_OPERATORS: usize = 60_000;

/// Parses a source file and lowers it to the common form.
pub fn lower(file: FileId, path: &str, text: &str) -> Result<Module, Problem> {
    let language = language_of(path).unwrap_or(Language::Template);
    if let Some(at) = excess_bracket(text).or_else(|| excess_operator(text)) {
        return Err(nested_too_deeply(Span::new(file, at..at + 1)));
    }
    let stack = text.len().saturating_mul(STACK_PER_BYTE).clamp(STACK_LIMITS.0, STACK_LIMITS.1);
    stacker::maybe_grow(stack, stack, || {
        let builder = Builder::new(file, language, text);
        match language {
            Language::Python => python::lower(builder, extension(path) == "ipynb"),
            Language::Go => go::lower(builder),
            Language::Rust => rust::lower(builder),
            Language::TypeScript => typescript::lower(builder, &extension(path)),
            Language::Template => Err(builder.syntax_error(0..0, "it is in no known language")),
        }
    })
}

/// The parsers have no guard on depth of their own, and take kilobytes for each level.
fn excess_bracket(source: &str) -> Option<usize> {
    if memchr::memchr3_iter(b'(', b'[', b'{', source.as_bytes()).count() <= MAX_OPEN_BRACKETS {
        return None;
    }
    let mut open = 0_usize;
    source.bytes().position(|byte| {
        open += usize::from(matches!(byte, b'(' | b'[' | b'{'));
        open = open.saturating_sub(usize::from(matches!(byte, b')' | b']' | b'}')));
        open > MAX_OPEN_BRACKETS
    })
}

/// `a => a => …` and `- - - …` nest without any bracket.
fn excess_operator(source: &str) -> Option<usize> {
    let ends = |byte: &u8| matches!(byte, b',' | b';' | b')' | b']' | b'}' | b'"' | b'\'');
    if source.as_bytes().chunks_exact(MAX_OPERATORS / 2).all(|chunk| chunk.iter().any(ends)) {
        return None;
    }
    let mut in_a_row = 0;
    source.bytes().position(|byte| {
        in_a_row = if ends(&byte) {
            0
        } else {
            in_a_row + usize::from(byte.is_ascii_punctuation() || byte == b' ')
        };
        in_a_row > MAX_OPERATORS
    })
}
