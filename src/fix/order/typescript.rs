//! `.sort()` on a listing or a copy, and a replacer that sorts keys.

use super::{Reader, Site, add_arguments};
use crate::fix::edit::Edit;
use crate::form::ExprKind;
use crate::model::DisorderCause;

/// Only arrays and iterators have these, so a sorted array can stand in.
const ARRAY_METHODS: &[&str] = &["map", "flatMap", "filter", "join", "reduce", "slice"];
const SORTING_REPLACER: &str = "(_, value) => value?.constructor === Object \
    ? Object.fromEntries(Object.keys(value).sort().map((key) => [key, value[key]])) : value";

pub(super) fn sort(site: &Site) -> Option<Vec<Edit>> {
    let text = site.text();
    if site.cause == DisorderCause::JsonKeys {
        return sort_keys(site);
    }
    if text.contains("withFileTypes") {
        return None;
    }
    let listing = site.cause == DisorderCause::DirectoryListing;
    if text.starts_with("await ") || site.before().ends_with("await") {
        return listing.then(|| sort_awaited(site));
    }
    let fresh_array = listing && site.called().ends_with("Sync")
        || site.call().and_then(|call| call.0.path()).is_some_and(|it| it == "Object.keys");
    if fresh_array {
        return Some(site.wrapped("", ".sort()"));
    }
    let copies = match site.reader() {
        Reader::Loop(it) => {
            it.key.is_none()
                && !site.around.last().is_some_and(|it| site.text_of(it).starts_with("for await"))
        }
        Reader::Method(name) => ARRAY_METHODS.contains(&name),
        Reader::Function("from", _) => site.before().ends_with("Array.from("),
        Reader::Spread => site
            .around
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|it| !matches!(it.kind, ExprKind::Record(..))),
        _ => false,
    };
    let optional =
        text.contains("?.") || site.source[site.expr.span.end as usize..].starts_with(['?', '!']);
    (copies && !optional && !matches!(site.called(), "values" | "entries"))
        .then(|| site.wrapped("Array.from(", ").sort()"))
}

fn sort_awaited(site: &Site) -> Vec<Edit> {
    let (source, span) = (site.source, site.expr.span);
    let start = site.before().strip_suffix("await").map_or(span.start as usize, str::len);
    let (before, end) = (source[..start].strip_suffix('('), span.end as usize);
    let is_call =
        |before: &str| before.ends_with(|c: char| c.is_alphanumeric() || ")]>_".contains(c));
    if before.is_some_and(|it| !is_call(it)) && source[end..].starts_with(").") {
        return vec![Edit::insert(span.file, end + 1, ".sort()")];
    }
    vec![Edit::replace(span.file, start..end, format!("({}).sort()", &source[start..end]))]
}

fn sort_keys(site: &Site) -> Option<Vec<Edit>> {
    let (callee, arguments) = site.call()?;
    if callee.path()? != "JSON.stringify" {
        return None;
    }
    match arguments.get(1).map(|replacer| &replacer.value) {
        None => add_arguments(site, SORTING_REPLACER),
        Some(none) if matches!(none.kind, ExprKind::Nothing) => {
            Some(vec![Edit { span: none.span, text: SORTING_REPLACER.to_owned() }])
        }
        Some(_) => None,
    }
}
