//! Prints lowered templates on one line, so that tests can state them as text.

use prefixlint::form::{Expr, ExprKind, Template};
use prefixlint::model::Ttl;

pub fn template(template: &Template) -> String {
    let Template { symbol, role, extent, model, body, .. } = template;
    let model = model.as_ref().map_or(String::new(), |model| format!(" {model}"));
    format!("{symbol} {role:?} {extent:?}{model}: {}", text(body)).trim_start().to_owned()
}

/// Fixed text as it stands, with all else in `«»`.
pub fn text(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Text(text) => text.as_str().to_owned(),
        ExprKind::Concat(items) => items.iter().map(text).collect(),
        ExprKind::Branch { condition, then, otherwise } => {
            let otherwise = Some(text(otherwise)).filter(|it| !it.is_empty());
            let otherwise = otherwise.map_or(String::new(), |it| format!("«else»{it}"));
            format!("«if {}»{}{otherwise}«end»", value(condition), text(then))
        }
        ExprKind::Loop(it) => {
            let names = joined(it.key.iter().chain(&it.item).map(value));
            format!("«for {names} in {}»{}«end»", joined(it.over.iter().map(value)), text(&it.body))
        }
        ExprKind::Include(it) => {
            let bindings = it.bindings.iter().map(|(name, it)| format!(" {name}={}", value(it)));
            format!("«include{}»{}«end»", bindings.collect::<String>(), text(&it.body))
        }
        ExprKind::Assign { target, value: it, .. } => {
            format!("«{} = {}»", value(target), value(it))
        }
        ExprKind::Role(role) => {
            format!("«role {}»", role.as_text().map_or(value(role), Into::into))
        }
        ExprKind::History(name) => format!("«history {name}»"),
        ExprKind::Breakpoint(it) => match it.ttl {
            Ttl::Fixed(ttl) => format!("«breakpoint {}s»", ttl.as_secs()),
            _ => "«breakpoint»".to_owned(),
        },
        ExprKind::List(_) | ExprKind::Record(..) => value(expr),
        _ => format!("«{}»", value(expr)),
    }
}

fn value(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Nothing => "none".to_owned(),
        ExprKind::Bool(flag) => flag.to_string(),
        ExprKind::Number(number) => number.to_string(),
        ExprKind::Name(name) => name.to_string(),
        ExprKind::Field(of, name) => format!("{}.{name}", value(of)),
        ExprKind::Index(of, index) => format!("{}[{}]", value(of), value(index)),
        ExprKind::Slice { of, .. } => format!("{}[:]", value(of)),
        ExprKind::Call(callee, arguments) => {
            let arguments = arguments.iter().map(|argument| match &argument.keyword {
                Some(keyword) => format!("{keyword}={}", value(&argument.value)),
                None => value(&argument.value),
            });
            format!("{}({})", value(callee), joined(arguments))
        }
        ExprKind::Binary(operator, left, right) => {
            format!("({} {operator:?} {})", value(left), value(right))
        }
        ExprKind::Not(inner) => format!("not {}", value(inner)),
        ExprKind::Spread(inner) => format!("...{}", text(inner)),
        ExprKind::List(items) => format!("[{}]", joined(items.iter().map(value))),
        ExprKind::Other(items) => format!("other({})", joined(items.iter().map(value))),
        ExprKind::Record(_, entries) => {
            let entries = entries.iter().map(|entry| {
                format!("{}: {}", joined(entry.key.iter().map(text)), value(&entry.value))
            });
            format!("{{{}}}", joined(entries))
        }
        _ => format!("'{}'", text(expr)),
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
