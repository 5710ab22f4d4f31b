//! `.sort()` on a folder's listing, and a replacer that sorts keys.

use super::outline::Site;
use super::{NO_SINGLE_WAY, NOT_COMPARABLE, add_arguments};
use crate::fix::edit::{Edit, Proposal};
use crate::form::ExprKind;

/// They give a new array of text.
const LISTINGS: &[&str] =
    &["fs.readdirSync", "glob.globSync", "glob.sync", "fast-glob.sync", "fast-glob.globSync"];
/// They give a promise of one.
const PROMISED_LISTINGS: &[&str] =
    &["fs.promises.readdir", "glob.glob", "fast-glob", "fast-glob.glob", "globby.globby"];
/// With any other option, such as `withFileTypes`, the items may be objects.
const TEXT_OPTIONS: &[&str] =
    &["encoding", "recursive", "cwd", "ignore", "absolute", "dot", "nodir", "onlyFiles"];
const SORTING_REPLACER: &str = "(_, value) => value?.constructor === Object \
    ? Object.fromEntries(Object.keys(value).sort().map((key) => [key, value[key]])) : value";

pub(super) fn sort_listing(site: Site) -> Option<Proposal> {
    let (callee, arguments) = site.call()?;
    let name = callee.imported()?;
    let is_promised = PROMISED_LISTINGS.contains(&name.as_str());
    let is_sorted = site.method_call().is_some_and(|it| matches!(it.called(), "sort" | "toSorted"));
    if is_sorted || !is_promised && !LISTINGS.contains(&name.as_str()) {
        return None;
    }
    let gives_text = arguments.iter().skip(1).all(|options| match &options.value.kind {
        ExprKind::Text(_) => true,
        ExprKind::Record(_, entries) => entries.iter().all(|entry| {
            entry
                .key
                .as_ref()
                .and_then(|it| it.as_text())
                .is_some_and(|it| TEXT_OPTIONS.contains(&it))
        }),
        _ => false,
    });
    let edit = match arguments.first().map(|it| &it.value.kind) {
        _ if !gives_text => return Some(Err(NOT_COMPARABLE.to_owned())),
        // The matches of several patterns may come in the order of the patterns.
        Some(ExprKind::List(_) | ExprKind::Spread(_)) => None,
        _ if is_promised => sort_awaited(site),
        _ => Some(site.wrapped("", ".sort()")),
    };
    Some(edit.map(|it| vec![it]).ok_or_else(|| NO_SINGLE_WAY.to_owned()))
}

/// None unless `await` applies to the call itself, as it does not in `await readdir(d).then(f)`.
fn sort_awaited(site: Site) -> Option<Edit> {
    let (source, span) = (site.file.source, site.expr.span);
    let start = site.before().strip_suffix("await")?.len();
    if site.after().starts_with(['.', '?', '[', '(', '!']) && !site.after().starts_with("??") {
        return None;
    }
    let (before, end) = (source[..start].strip_suffix('('), span.end as usize);
    let is_call =
        |before: &str| before.ends_with(|c: char| c.is_alphanumeric() || ")]>_$".contains(c));
    if before.is_some_and(|it| !is_call(it)) && source[end..].starts_with(").") {
        return Some(Edit::insert(span.file, end + 1, ".sort()"));
    }
    Some(Edit::replace(span.file, start..end, format!("({}).sort()", &source[start..end])))
}

pub(super) fn sort_keys(call: Site) -> Option<Edit> {
    let (callee, arguments) = call.call()?;
    if callee.expr.path()? != "JSON.stringify"
        || !["JSON", "Object"].iter().all(|it| call.file.is_built_in(it))
    {
        return None;
    }
    match arguments.get(1).map(|replacer| &replacer.value) {
        None => add_arguments(call, SORTING_REPLACER),
        Some(none) if matches!(none.kind, ExprKind::Nothing) => {
            Some(Edit { span: none.span, text: SORTING_REPLACER.to_owned() })
        }
        Some(_) => None,
    }
}
