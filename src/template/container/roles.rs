//! Role markers that are found only in the rendered text: lines such as `system:`, and tags such as
//! `<message role="system">`.

use std::ops::Range;
use std::sync::Arc;

use crate::base::{Span, Text};
use crate::form::{Expr, ExprKind};
use crate::template::syntax::make;

const ROLES: &[&str] = &["system", "developer", "user", "assistant", "function", "tool"];
/// The headings of the files that ChainLite reads.
const HEADINGS: &[(&str, &str)] =
    &[("# instruction", "system"), ("# input", "user"), ("# output", "assistant")];
const MESSAGE_TAG: &str = "<message role=";
const CHAT_MARKUP: &str = "<|im_start|>";

/// Where a marker stands in a text, and what replaces it.
pub(super) type Marker = (Range<usize>, Option<Expr>);

/// Whether a file that could be anything divides its text into messages.
pub fn are_marked(text: &str) -> bool {
    has_lines(text)
        || ["{% chat role", "{% message role", "{{#message role", MESSAGE_TAG]
            .iter()
            .any(|it| text.contains(it))
}

/// `User:` and `Assistant:` are common in examples, so role lines count only from the top of a file.
fn has_lines(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('{'));
    lines.next().is_some_and(|first| line_role(first).is_some())
        || text.contains("ystem:")
            && text.lines().take(12).any(|line| matches!(line.trim(), "system:" | "# system:"))
}

fn has_headings(text: &str) -> bool {
    HEADINGS[..2]
        .iter()
        .all(|(heading, _)| text.contains(heading) && text.lines().any(|it| it.trim() == *heading))
}

/// Turns whichever markers `text` uses into roles in `body`, which was lowered from it.
pub(super) fn mark(body: &mut Expr, text: &str) {
    if text.contains(MESSAGE_TAG) {
        mark_tags(body);
    } else if text.trim_start().starts_with(CHAT_MARKUP) {
        mark_chat_markup(body);
    } else if has_lines(text) {
        mark_lines(body);
    } else if has_headings(text) {
        replace_lines(body, |line, span| {
            HEADINGS
                .iter()
                .find(|(heading, _)| line == *heading)
                .map(|(_, it)| make::named_role(it, span))
        });
    }
}

/// The role of a line such as `user:`, `# User:` or `user[name="a"]:`.
fn line_role(line: &str) -> Option<&'static str> {
    let label = line.strip_suffix(':')?;
    let label = label.strip_prefix('#').unwrap_or(label).trim();
    let name = if label.ends_with(']') { label.split('[').next()? } else { label };
    ROLES.iter().copied().find(|role| name.eq_ignore_ascii_case(role))
}

pub(super) fn mark_lines(body: &mut Expr) {
    for_each_sequence(body, &mut |items| {
        mark_computed(items, |before, after| {
            let line = before.rsplit('\n').next().unwrap_or_default();
            let rest = after.split_inclusive('\n').next().unwrap_or_default();
            (matches!(line.trim(), "" | "#") && rest.trim() == ":" && rest.ends_with('\n'))
                .then_some((line.len(), rest.len()))
        });
    });
    replace_lines(body, |line, span| match line {
        "![thread]" => Some(Expr::new(ExprKind::History("thread".into()), span)),
        _ => line_role(line).map(|role| make::named_role(role, span)),
    });
}

fn mark_tags(body: &mut Expr) {
    for_each_sequence(body, &mut |items| {
        mark_computed(items, |before, after| {
            let is_open = before.strip_suffix(['"', '\''])?.ends_with(MESSAGE_TAG);
            is_open.then_some((MESSAGE_TAG.len() + 1, after.find('>')? + 1))
        });
    });
    replace_markers(body, |text| {
        let source = text.as_str();
        let marker = |(start, _)| {
            let rest: &str = &source[start..];
            if rest.starts_with("</message>") {
                return Some((start..start + "</message>".len(), None));
            }
            let attributes = rest.strip_prefix(MESSAGE_TAG)?.split('<').next()?;
            let range = start..start + MESSAGE_TAG.len() + attributes.find('>')? + 1;
            let role = attributes.split(['"', '\'']).nth(1)?;
            Some((range.clone(), Some(make::named_role(role, text.span_of(range)))))
        };
        source.match_indices('<').filter_map(marker).collect()
    });
}

fn mark_chat_markup(body: &mut Expr) {
    replace_markers(body, |text| {
        let marker = |(start, _)| {
            let rest = &text.as_str()[start + CHAT_MARKUP.len()..];
            let role = ROLES.iter().find(|role| rest.starts_with(**role))?;
            let range = start..start + CHAT_MARKUP.len() + role.len();
            Some((range.clone(), Some(make::named_role(role, text.span_of(range)))))
        };
        text.as_str().match_indices(CHAT_MARKUP).filter_map(marker).collect()
    });
}

/// Makes a role of each value that stands inside a marker. `around` is given the texts on its two
/// sides, and says how many bytes of each belong to the marker.
fn mark_computed(items: &mut [Expr], around: impl Fn(&str, &str) -> Option<(usize, usize)>) {
    for index in 2..items.len() {
        let [before, value, after] = &mut items[index - 2..=index] else { continue };
        if let (ExprKind::Text(first), ExprKind::Text(second)) = (&before.kind, &after.kind)
            && names_role(value)
            && let Some((opening, closing)) = around(first.as_str(), second.as_str())
        {
            *before = make::text(first.slice(0..first.as_str().len() - opening));
            *after = make::text(second.slice(closing..second.as_str().len()));
            *value = make::role(value.clone(), value.span);
        }
    }
}

fn names_role(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Name(name) => name.to_ascii_lowercase().ends_with("role"),
        ExprKind::Field(of, name) => name.to_ascii_lowercase().ends_with("role") || names_role(of),
        ExprKind::Call(callee, _) => names_role(callee),
        _ => false,
    }
}

/// Replaces each whole line for which `replacement` gives something.
fn replace_lines(body: &mut Expr, replacement: impl Fn(&str, Span) -> Option<Expr>) {
    for_each_sequence(body, &mut |items| {
        split_texts(items, &|text, (follows_value, precedes_value)| {
            let mut end = 0;
            let marker = |line: &str| {
                let range = end..end + line.len();
                end = range.end;
                let is_partial =
                    range.start == 0 && follows_value || !line.ends_with('\n') && precedes_value;
                if is_partial || line.len() > 200 {
                    return None;
                }
                let written = range.start..range.start + line.trim_end().len();
                Some((range, Some(replacement(line.trim(), text.span_of(written))?)))
            };
            text.as_str().split_inclusive('\n').filter_map(marker).collect()
        });
    });
}

/// Replaces the markers that `find` gives for each text, which must be in order.
pub(super) fn replace_markers(body: &mut Expr, find: impl Fn(&Text) -> Vec<Marker>) {
    for_each_sequence(body, &mut |items| split_texts(items, &|text, _| find(text)));
}

/// `find` is also told whether a value is printed just before the text, and just after it.
fn split_texts(items: &mut Vec<Expr>, find: &impl Fn(&Text, (bool, bool)) -> Vec<Marker>) {
    let is_value =
        |it: &Expr| matches!(it.kind, ExprKind::Name(_) | ExprKind::Field(..) | ExprKind::Call(..));
    let mut old = std::mem::take(items).into_iter().peekable();
    while let Some(item) = old.next() {
        let ExprKind::Text(text) = &item.kind else {
            items.push(item);
            continue;
        };
        let neighbours = (items.last().is_some_and(is_value), old.peek().is_some_and(is_value));
        let end = text.as_str().len();
        let mut at = 0;
        for (range, replacement) in find(text, neighbours).into_iter().chain([(end..end, None)]) {
            items.extend((at < range.start).then(|| make::text(text.slice(at..range.start))));
            items.extend(replacement);
            at = range.end;
        }
    }
}

/// Makes history of each printed variable that has one of these names.
pub(super) fn mark_history(body: &mut Expr, names: &[&str]) {
    for_each_sequence(body, &mut |items| {
        for item in items {
            if let ExprKind::Name(name) = &item.kind
                && names.contains(&name.as_str())
            {
                item.kind = ExprKind::History(name.clone());
            }
        }
    });
}

/// Calls `edit` on each run of items that is printed, the inner ones first.
pub(super) fn for_each_sequence(expr: &mut Expr, edit: &mut dyn FnMut(&mut Vec<Expr>)) {
    match &mut expr.kind {
        ExprKind::Concat(items) => {
            items.iter_mut().for_each(|item| for_each_sequence(item, edit));
            edit(items);
        }
        ExprKind::Branch { then, otherwise, .. } => {
            for_each_sequence(then, edit);
            for_each_sequence(otherwise, edit);
        }
        ExprKind::Loop(repeated) => for_each_sequence(&mut repeated.body, edit),
        ExprKind::Include(include) => for_each_sequence(Arc::make_mut(&mut include.body), edit),
        _ => {}
    }
}

pub(super) fn has_role(expr: &Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Role(_));
    expr.for_each_child(&mut |child| found = found || has_role(child));
    found
}
