//! `incomplete-cache-key`.

use rustc_hash::FxHashSet;

use crate::base::Label;
use crate::base::wording::names;
use crate::lint::cache::severity;
use crate::lint::subject::Words;
use crate::model::cache::{Cache, KeyPart, Unkeyed};
use crate::model::{Evidence, Finding, Severity};

pub(in crate::lint) fn check(cache: &Cache) -> Option<Finding> {
    // A semantic cache that lacks a principal has a rule of its own.
    let is_ours = |it: &&Unkeyed| !(cache.is_semantic && it.part.is_principal());
    let worst = cache.unkeyed.iter().find(is_ours)?;
    let is_as_sure = |it: &&Unkeyed| severity(it.evidence) == severity(worst.evidence);
    let missing: Vec<_> = cache.unkeyed.iter().filter(is_ours).filter(is_as_sure).collect();
    let is_proven = |it: &&Unkeyed| it.part.is_principal() && it.evidence >= Evidence::Flow;
    let severity =
        if missing.iter().any(is_proven) { Severity::Error } else { severity(worst.evidence) };

    let content = cache.content.name();
    let effect = match worst.part {
        KeyPart::Tenant | KeyPart::User => {
            format!("one {}'s {content} is served to another", worst.part.name())
        }
        KeyPart::Permissions => format!("the {content} is served to callers who may see less"),
        _ => format!("requests that differ in it get the same {content}"),
    };
    // `org.id` and `org_id` are one tenant, and one of them in the key is enough.
    let mut seen = FxHashSet::default();
    let name_of = |it: &Unkeyed| (!it.part.is_principal()).then(|| it.name.clone());
    let distinct: Vec<_> =
        missing.iter().filter(|it| seen.insert((it.part, name_of(it)))).collect();
    let parts: Vec<_> = distinct.iter().map(|it| it.described()).collect();
    let source = if worst.is_read { "the cached work reads" } else { "the cache's owner holds" };
    let words = Words::new(
        format!("the cache key lacks {}, which {source}, so {effect}", parts.join(" and ")),
        format!("put {} in the key", names(distinct.iter().map(|it| &it.name))),
    );
    let primary = Label::new(cache.lookup, format!("the key lacks the {}", worst.part.name()));
    let trail = missing.iter().flat_map(|it| it.trail.iter().cloned());
    Some(Finding { variable: worst.name.clone(), ..cache.finding(severity, primary, trail, words) })
}
