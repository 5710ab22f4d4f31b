//! Collects a hash map or set into its ordered twin, which yields the same items.

use super::{Reader, Site};
use crate::fix::edit::Edit;
use crate::form::ExprKind;
use crate::model::DisorderCause;

const SET: &str = ".collect::<std::collections::BTreeSet<_>>()";
const MAP: &str = ".collect::<std::collections::BTreeMap<_, _>>()";

pub(super) fn sort(site: &Site) -> Option<Vec<Edit>> {
    let (kind, ordered) = match site.cause {
        DisorderCause::Set => ("HashSet", SET),
        DisorderCause::HashMap => ("HashMap", MAP),
        _ => return None,
    };
    let span = site.expr.span;
    // The site is the collection, or the call that starts to iterate over it.
    let (collection, method, end) = match (site.call().map(|call| &call.0.kind), site.reader()) {
        (Some(ExprKind::Field(of, method)), _) => (&**of, method.as_str(), span.end as usize),
        (_, Reader::Method(method)) => {
            (site.expr, method, site.around.iter().rev().nth(1)?.span.end as usize)
        }
        (_, Reader::Loop(_)) if site.is_declared_as(site.expr, &[kind]) => {
            return in_loop(site, ordered);
        }
        _ => return None,
    };
    if !site.is_declared_as(collection, &[kind]) {
        return None;
    }
    let start = site.source[..end].strip_suffix(&format!(".{method}()"))?.len();
    let sorted = through(method, ordered)?;
    let is_looped = site.source[end..].trim_start().starts_with('{');
    let sorted = sorted.strip_suffix(".into_iter()").filter(|_| is_looped).unwrap_or(&sorted);
    Some(vec![Edit::replace(span.file, start..end, sorted)])
}

/// What gives the items of `method` in order.
fn through(method: &str, ordered: &str) -> Option<String> {
    Some(match method {
        "iter" | "into_iter" | "iter_mut" | "drain" => format!(".{method}(){ordered}.into_iter()"),
        "keys" | "into_keys" => format!(".{method}(){SET}.into_iter()"),
        "values" => format!(".iter(){MAP}.into_values()"),
        "into_values" => format!(".into_iter(){MAP}.into_values()"),
        _ => return None,
    })
}

fn in_loop(site: &Site, ordered: &str) -> Option<Vec<Edit>> {
    let span = site.expr.span;
    let start = site.before().strip_suffix('&').map_or(span.start as usize, str::len);
    let written = &site.source[start..span.end as usize];
    let collection = written.trim_start_matches('&');
    let plain = site.source[..start].trim_end().ends_with(" in")
        && !collection.starts_with(['*', '('])
        && !collection.starts_with("mut ")
        && site.source[span.end as usize..].trim_start().starts_with('{');
    let method = if collection.len() < written.len() { "iter" } else { "into_iter" };
    let sorted = format!("{collection}.{method}(){ordered}");
    plain.then(|| vec![Edit::replace(span.file, start..span.end as usize, sorted)])
}
