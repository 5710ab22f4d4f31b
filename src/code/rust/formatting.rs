//! The format strings of Rust's `format!` and its kin.

use crate::base::{Span, Text};
use crate::code::make::{self, Operands};
use crate::form::{Argument, Expr, ExprKind, Name};

/// The text that a format and its arguments make, followed by `ending`.
pub(super) fn format(callee: Expr, arguments: Vec<Argument>, ending: &str, span: Span) -> Expr {
    let mut pieces = match arguments.first().map(|first| &first.value.kind) {
        Some(ExprKind::Text(text)) => {
            let text = text.clone();
            let (names, values) =
                arguments.into_iter().skip(1).map(|it| (it.keyword, it.value)).unzip();
            Formatter { text, names, operands: Operands::new(values), next: 0 }.pieces()
        }
        Some(_) => return Expr::new(ExprKind::Call(Box::new(callee), arguments), span),
        None => Vec::new(),
    };
    if !ending.is_empty() {
        pieces.push(make::word(ending, span));
    }
    make::concat(pieces, span)
}

struct Formatter {
    text: Text,
    names: Vec<Option<Name>>,
    operands: Operands,
    /// The operand that the next `{}` takes.
    next: usize,
}

impl Formatter {
    fn pieces(mut self) -> Vec<Expr> {
        let text = self.text.clone();
        let format = text.as_str();
        let mut pieces = Vec::new();
        let mut done = 0;
        while let Some(brace) = format[done..].find(['{', '}']).map(|found| done + found) {
            if format[brace..].starts_with("{{") || format[brace..].starts_with("}}") {
                make::push_text(&mut pieces, &text, done..brace + 1);
                done = brace + 2;
                continue;
            }
            let Some((hole, _)) = format[brace + 1..].split_once('}') else { break };
            make::push_text(&mut pieces, &text, done..brace);
            pieces.extend(self.fill(hole, brace + 1));
            done = brace + hole.len() + 2;
        }
        make::push_text(&mut pieces, &text, done..format.len());
        pieces
    }

    /// The value of `{hole}`, whose inside starts at `start` of the format.
    fn fill(&mut self, hole: &str, start: usize) -> Option<Expr> {
        let (name, spec) = hole.split_once(':').unwrap_or((hole, ""));
        let named = || self.names.iter().position(|it| it.as_deref() == Some(name));
        let value = if name.is_empty() {
            self.next += 1 + usize::from(spec.contains(".*"));
            self.operands.take(self.next - 1)?
        } else if let Some(position) = name.parse().ok().or_else(named) {
            self.operands.take(position)?
        } else {
            make::name(name.trim_end(), self.text.span_of(start..start + name.len()))
        };
        let span = value.span;
        Some(if spec.is_empty() {
            value
        } else {
            make::formatted(value, make::word(spec, span), span)
        })
    }
}
