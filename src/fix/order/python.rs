//! `sorted(...)` and `sort_keys=True`.

use super::outline::Site;
use super::shape::{Collection, Shape};
use super::sources::Sources;
use super::usage::Usage;
use super::{NO_SINGLE_WAY, NOT_COMPARABLE, Use, add_arguments};
use crate::fix::edit::{Edit, Proposal};
use crate::form::ExprKind;

/// They give a list of text.
const LISTINGS: &[&str] = &["os.listdir", "glob.glob"];
/// Modules whose `dumps` takes `sort_keys`.
const JSON_MODULES: &[&str] = &["json", "simplejson", "ujson"];

pub(super) fn use_of<'a>(sources: &Sources<'a>, site: Site<'a>) -> Use {
    match sources.usage(site) {
        Usage::Reads => Use::Reads { sort: sort(sources, site), is_numbered: false },
        Usage::Numbers => Use::Reads { sort: sort(sources, site), is_numbered: true },
        Usage::Pops => Use::Reads { sort: Err(NO_SINGLE_WAY.to_owned()), is_numbered: false },
        Usage::Returned | Usage::Escapes => Use::Escapes,
        _ => Use::Ignores,
    }
}

pub(super) fn sort<'a>(sources: &Sources<'a>, site: Site<'a>) -> Proposal {
    let shape = sources.shape(site);
    // A helper or template that goes through an iterator twice gets nothing the second time.
    let is_lent =
        sources.parameter(site).is_some() || matches!(sources.usage(site), Usage::Escapes);
    if is_lent && matches!(shape, Shape::Unordered(Collection::Listing, _)) {
        return Err(NO_SINGLE_WAY.to_owned());
    } else if !shape.items().is_comparable() && !sources.joins_text(site) {
        return Err(NOT_COMPARABLE.to_owned());
    }
    in_sorted(site)
}

pub(super) fn sort_listing(site: Site) -> Option<Proposal> {
    LISTINGS.contains(&site.call()?.0.imported()?.as_str()).then(|| in_sorted(site))
}

fn in_sorted(site: Site) -> Proposal {
    if !site.file.is_built_in("sorted") {
        return Err("`sorted` means something else in this file".to_owned());
    }
    if let Some((list, _)) =
        site.passed_to().filter(|it| it.built_in() == "list").and_then(Site::call)
    {
        return Ok(vec![Edit { span: list.expr.span, text: "sorted".to_owned() }]);
    }
    let (source, file) = (site.file.source, site.expr.span.file);
    let range = whole(site).filter(|it| !source[..it.start].trim_end().ends_with("await"));
    let range = range.ok_or(NO_SINGLE_WAY)?;
    // `for x in{1, 2}` needs no space, and `insorted` does.
    let gap = if source[..range.start].ends_with(char::is_alphanumeric) { " " } else { "" };
    Ok(vec![Edit::replace(file, range.clone(), format!("{gap}sorted({})", &source[range]))])
}

/// The span of `(a | b) - c` starts at `a`, since the form leaves out brackets.
fn whole(site: Site) -> Option<std::ops::Range<usize>> {
    let ExprKind::Binary(_, left, right) = &site.expr.kind else {
        return Some(site.expr.span.range());
    };
    let (source, left, right) =
        (site.file.source, whole(site.with(left))?, whole(site.with(right))?);
    let between = source.get(left.end..right.start).filter(|it| !it.contains('#'))?;
    let (mut before, mut after) = (&source[..left.start], &source[right.end..]);
    for bracket in between.chars() {
        match bracket {
            ')' => before = before.trim_end().strip_suffix('(')?,
            '(' => after = after.trim_start().strip_prefix(')')?,
            _ => {}
        }
    }
    Some(before.len()..source.len() - after.len())
}

pub(super) fn sort_keys(call: Site) -> Option<Edit> {
    let (callee, arguments) = call.call()?;
    let name = callee.imported()?;
    let settled = arguments.iter().any(|argument| {
        argument.keyword.as_deref() == Some("sort_keys")
            || matches!(argument.value.kind, ExprKind::Spread(_))
    });
    let takes_it = name.strip_suffix(".dumps").is_some_and(|it| JSON_MODULES.contains(&it));
    add_arguments(call, "sort_keys=True").filter(|_| takes_it && !settled)
}
