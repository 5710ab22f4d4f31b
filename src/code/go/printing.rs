//! The functions of Go's `fmt` that build text.

use crate::base::{Span, Text};
use crate::code::make::{self, Operands};
use crate::form::{Expr, ExprKind, Operator};

/// A call of `fmt`'s `function`.
pub(super) fn lower(function: &str, callee: Expr, mut arguments: Vec<Expr>, span: Span) -> Expr {
    if let (Some(variant), false) = (function.strip_prefix("Fprint"), arguments.is_empty()) {
        let writer = arguments.remove(0);
        let function = format!("Sprint{variant}");
        let callee = make::field(make::name("fmt", callee.span), function.as_str(), callee.span);
        return make::write(writer, lower(&function, callee, arguments, span), span);
    }
    let is_spread = arguments.last().is_some_and(|last| matches!(last.kind, ExprKind::Spread(_)));
    let mut format = Vec::new();
    match function {
        "Sprint" if !is_spread => make::concat(arguments, span),
        "Sprintln" if !is_spread => {
            let mut pieces: Vec<_> =
                arguments.into_iter().flat_map(|it| [it, make::word(" ", span)]).collect();
            pieces.pop();
            pieces.push(make::word("\n", span));
            make::concat(pieces, span)
        }
        "Sprintf" if !is_spread && arguments.first().is_some_and(|it| literal(it, &mut format)) => {
            let mut printer =
                Printer { operands: Operands::new(arguments), next: 1, pieces: Vec::new() };
            format.iter().for_each(|text| printer.print(text));
            make::concat(printer.pieces, span)
        }
        _ => make::call(callee, arguments, span),
    }
}

/// Whether `format` is one literal or a sum of them, which are added to `texts`.
fn literal(format: &Expr, texts: &mut Vec<Text>) -> bool {
    match &format.kind {
        ExprKind::Text(text) => {
            texts.push(text.clone());
            true
        }
        ExprKind::Binary(Operator::Add, left, right) => {
            literal(left, texts) && literal(right, texts)
        }
        _ => false,
    }
}

struct Printer {
    /// The format comes first, so that the operands count from 1, as in `%[1]s`.
    operands: Operands,
    next: usize,
    pieces: Vec<Expr>,
}

impl Printer {
    fn print(&mut self, text: &Text) {
        let format = text.as_str();
        let mut done = 0;
        while let Some(percent) = format[done..].find('%').map(|found| done + found) {
            let after = &format[percent + 1..];
            let Some(length) = after.find(|it: char| it.is_ascii_alphabetic() || it == '%') else {
                break;
            };
            let is_percent = after[length..].starts_with('%');
            make::push_text(&mut self.pieces, text, done..percent + usize::from(is_percent));
            if !is_percent {
                self.operand(&after[..length]);
            }
            done = percent + length + 2;
        }
        make::push_text(&mut self.pieces, text, done..format.len());
    }

    /// `flags` is what stands between `%` and the verb. Each `*` takes an operand of its own.
    fn operand(&mut self, flags: &str) {
        let chosen =
            flags.rsplit_once('[').and_then(|(_, rest)| rest.split_once(']')?.0.parse().ok());
        let position: usize =
            chosen.unwrap_or(self.next.saturating_add(flags.matches('*').count()));
        self.pieces.extend(self.operands.take(position));
        self.next = position.saturating_add(1);
    }
}
