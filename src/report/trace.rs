//! How the values on one line were resolved, and where following stopped.

use crate::base::Span;
use crate::base::wording::{clean, counted};
use crate::files::Files;
use crate::form::language_of;
use crate::model::{Evidence, PartKind, Prompt, Value};
use crate::provider::tokens;

pub fn text(files: &Files, line: Span, prompts: &[Prompt]) -> String {
    // A template is read whole, while each value in code is one expression of the line.
    let is_code = language_of(files.path(line.file)).is_some();
    let starts_here = |span: Span| line.contains(Span { end: span.start, ..span });
    let mut lines = Vec::new();
    for prompt in prompts {
        let is_whole = is_code
            || starts_here(prompt.span) && !prompt.parts.iter().any(|it| starts_here(it.span));
        let parts =
            Vec::from_iter(prompt.parts.iter().filter(|it| is_whole || starts_here(it.span)));
        if parts.is_empty() {
            continue;
        }
        lines.push(format!("{}: {}", place(files, prompt.span), prompt.symbol));
        for run in parts.chunk_by(|first, second| first.text().is_some() && second.text().is_some())
        {
            let at = place(files, run[0].span);
            match &run[0].kind {
                PartKind::Text(_) => {
                    let size: u32 = run
                        .iter()
                        .filter_map(|it| it.text())
                        .map(|it| tokens::estimate(it.as_str()))
                        .sum();
                    lines.push(format!(
                        "  {} of fixed text, from {at}",
                        counted(size as usize, "token")
                    ));
                }
                PartKind::Breakpoint(_) => lines.push(format!("  a breakpoint, at {at}")),
                PartKind::Value(value) => {
                    lines.push(format!(
                        "  `{}` at {at} is {}: {}",
                        value.name,
                        tier(value),
                        value.reason
                    ));
                    lines.extend(
                        value
                            .trail
                            .iter()
                            .map(|it| format!("      {}: {}", place(files, it.span), it.text)),
                    );
                }
            }
        }
    }
    if lines.is_empty() {
        lines.push(format!("{}: no text or value starts on this line", place(files, line)));
    }
    lines.iter().map(|line| clean(line) + "\n").collect()
}

fn tier(value: &Value) -> String {
    let grounds = match value.evidence {
        _ if value.tier == crate::model::Tier::Unknown => "",
        Evidence::WeakName => " (a weak guess)",
        Evidence::Name => " (by name)",
        Evidence::Flow => " (by data flow)",
        Evidence::Declared => " (declared)",
    };
    let order = if value.disorder.is_some() { ", in no fixed order" } else { "" };
    format!("{}{grounds}{order}", value.tier.name())
}

fn place(files: &Files, span: Span) -> String {
    format!("{}:{}", files.shown(span.file), files.position(span.file, span.start).line)
}
