//! Collects a hash map or set into its ordered twin, which yields the same items.

use super::outline::Site;
use super::shape::Collection;
use super::{NO_SINGLE_WAY, Use};
use crate::fix::edit::Edit;
use crate::form::ExprKind;

const SET: &str = ".collect::<std::collections::BTreeSet<_>>()";
const MAP: &str = ".collect::<std::collections::BTreeMap<_, _>>()";
/// They end a chain of adaptors, so the iterator's new type goes no further.
const CONSUMING: &[&str] = &["collect", "join", "fold", "for_each", "try_for_each", "unzip"];
const TAKING_AN_ITERATOR: &[&str] = &["extend", "zip", "chain", "from_iter"];
/// Their result is the same in any order.
const BLIND: &[&str] = &["count", "len", "any", "all", "sum", "min", "max", "sorted"];
const NUMBERING: &[&str] = &["enumerate", "zip", "nth", "position"];
const ITERATING: &[&str] = &[
    "iter",
    "into_iter",
    "iter_mut",
    "drain",
    "keys",
    "into_keys",
    "values",
    "into_values",
    "values_mut",
];

pub(super) fn use_of(site: Site, kind: Collection) -> Use {
    let ordered = if kind == Collection::Set { SET } else { MAP };
    let reads = |edit: Option<Edit>, is_numbered| Use::Reads {
        sort: edit.map(|it| vec![it]).ok_or_else(|| NO_SINGLE_WAY.to_owned()),
        is_numbered,
    };
    let Some(first) = site.method_call() else {
        return match is_consumed(site) {
            true => reads(in_place(site, ordered), site.passed_to().is_some_and(is_numbering)),
            false if site.assigned().is_some() => Use::Ignores,
            false => Use::Escapes,
        };
    };
    let chain: Vec<_> = std::iter::successors(Some(first), |it| it.method_call()).collect();
    let last = chain[chain.len() - 1];
    let calls = |names: &[&str]| chain.iter().any(|it| names.contains(&it.called()));
    let is_numbered = chain.iter().copied().chain(last.passed_to()).any(is_numbering);
    if !ITERATING.contains(&first.called()) || calls(BLIND) && !calls(CONSUMING) && !is_numbered {
        return Use::Ignores;
    }
    // An ordered map's `IntoIter` cannot be cloned, or returned as a `Keys`.
    let keeps_its_type = !calls(&["clone", "cycle"]) && (calls(CONSUMING) || is_consumed(last));
    reads(through(first, ordered).filter(|_| keeps_its_type), is_numbered)
}

fn is_numbering(call: Site) -> bool {
    NUMBERING.contains(&call.called())
}

fn is_looped(site: Site) -> bool {
    site.parent().is_some_and(|it| matches!(it.expr.kind, ExprKind::Loop(_)))
}

fn is_consumed(site: Site) -> bool {
    is_looped(site) || site.passed_to().is_some_and(|it| TAKING_AN_ITERATOR.contains(&it.called()))
}

/// Replaces the call that starts to iterate with one that gives the same items in order.
fn through(call: Site, ordered: &str) -> Option<Edit> {
    let (method, end) = (call.called(), call.expr.span.end as usize);
    let start = call.file.source[..end].strip_suffix(&format!(".{method}()"))?.len();
    let rest = if is_looped(call) { "" } else { ".into_iter()" };
    let sorted = match method {
        "keys" | "into_keys" => format!(".{method}(){SET}{rest}"),
        "values" => format!(".iter(){MAP}.into_values()"),
        "values_mut" => format!(".iter_mut(){MAP}.into_values()"),
        "into_values" => format!(".into_iter(){MAP}.into_values()"),
        _ => format!(".{method}(){ordered}{rest}"),
    };
    Some(Edit::replace(call.expr.span.file, start..end, sorted))
}

/// `for x in &set` and `lines.extend(set)`.
fn in_place(site: Site, ordered: &str) -> Option<Edit> {
    let (span, borrowed) = (site.expr.span, site.before().strip_suffix('&'));
    let start = borrowed.map_or(span.start as usize, str::len);
    let lead = site.file.source[..start].trim_end();
    let is_plain = match is_looped(site) {
        true => lead.ends_with(" in") && site.after().starts_with('{'),
        false => {
            site.passed_to()?.called() != "from_iter"
                && lead.ends_with('(')
                && site.after().starts_with(')')
        }
    };
    let method = if borrowed.is_some() { "iter" } else { "into_iter" };
    let sorted = format!("{}.{method}(){ordered}", site.text());
    is_plain.then(|| Edit::replace(span.file, start..span.end as usize, sorted))
}
