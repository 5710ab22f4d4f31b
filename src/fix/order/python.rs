//! `sorted(...)` and `sort_keys=True`.

use super::{Reader, Site, add_arguments};
use crate::fix::edit::{Edit, line_start};
use crate::form::ExprKind;
use crate::model::DisorderCause;

/// They take any iterable, so a sorted list does as well as what they got.
const ITERATING: &[&str] =
    &["join", "list", "tuple", "enumerate", "map", "filter", "zip", "extend", "islice"];
/// Their entries cannot be compared, or sorting them would not order the walk.
const UNSORTABLE: &[&str] = &["scandir", "walk", "values"];
/// Modules whose `dumps` takes `sort_keys`.
const JSON_MODULES: &[&str] = &["json", "simplejson", "ujson"];

pub(super) fn sort(site: &Site) -> Option<Vec<Edit>> {
    if site.cause == DisorderCause::JsonKeys {
        return sort_keys(site);
    }
    let start = site.expr.span.start as usize;
    let lead = &site.source[line_start(site.source, start)..start];
    let awaits = lead.contains("async for") || lead.trim_end().ends_with("await");
    if UNSORTABLE.contains(&site.called()) || site.rebinds("sorted") || awaits {
        return None;
    }
    let is_list = site.cause == DisorderCause::DirectoryListing
        && site
            .call()?
            .0
            .path()
            .is_some_and(|it| it.ends_with("listdir") || it == "glob.glob" || it == "glob");
    let mut calls = site.around.last().into_iter().chain([&site.expr]);
    if let Some(call) = calls
        .find(|it| matches!(it.kind, ExprKind::Call(..)) && site.text_of(it).starts_with("list("))
    {
        let start = call.span.start as usize;
        return Some(vec![Edit::replace(call.span.file, start..start + "list".len(), "sorted")]);
    }
    match site.reader() {
        Reader::Function(name, _) if ITERATING.contains(&name) => Some(in_sorted(site)),
        Reader::Loop(_) => Some(in_sorted(site)),
        Reader::Spread if !site.before().ends_with("**") => Some(in_sorted(site)),
        _ => is_list.then(|| in_sorted(site)),
    }
}

fn in_sorted(site: &Site) -> Vec<Edit> {
    site.wrapped("sorted(", ")")
}

fn sort_keys(site: &Site) -> Option<Vec<Edit>> {
    let (callee, arguments) = site.call()?;
    let path = callee.path()?;
    let import = site.module.imports.iter().find(|it| path.split('.').next() == Some(&it.local))?;
    let function = import.member.as_deref().unwrap_or(site.called());
    let settled = arguments.iter().any(|argument| {
        argument.keyword.as_deref() == Some("sort_keys")
            || matches!(argument.value.kind, ExprKind::Spread(_))
    });
    let takes_it =
        JSON_MODULES.contains(&import.module.as_str()) && matches!(function, "dumps" | "dump");
    add_arguments(site, "sort_keys=True").filter(|_| takes_it && !settled)
}
