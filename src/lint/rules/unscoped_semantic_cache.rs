//! `unscoped-semantic-cache`.

use crate::base::Label;
use crate::lint::cache::severity;
use crate::lint::subject::Words;
use crate::model::Finding;
use crate::model::cache::Cache;

pub(in crate::lint) fn check(cache: &Cache) -> Option<Finding> {
    let missing = cache.unkeyed.iter().find(|it| cache.is_semantic && it.part.is_principal())?;
    let words = Words::new(
        format!(
            "the similarity lookup has no hard filter for the {}, so a like question gets someone else's {}",
            missing.part.name(),
            cache.content.name()
        ),
        format!(
            "scope the cache with `{}`; a word in the question's text is no filter",
            missing.name
        ),
    );
    let primary = Label::new(cache.lookup, "this matches other callers' entries too");
    let finding = cache.finding(severity(missing.evidence), primary, missing.trail.clone(), words);
    Some(Finding { variable: missing.name.clone(), ..finding })
}
