//! `cache-before-authorization`.

use crate::base::Label;
use crate::lint::subject::Words;
use crate::model::cache::Cache;
use crate::model::{Finding, Severity};

pub(in crate::lint) fn check(cache: &Cache) -> Option<Finding> {
    let check = Label::new(cache.late_check?, "only a miss reaches this check");
    let words = Words::new(
        format!(
            "a hit skips the permission check, so the cached {} is served to a caller who would be refused",
            cache.content.name()
        ),
        "check the permission before the lookup",
    );
    let primary = Label::new(cache.lookup, "a hit here is not checked");
    Some(cache.finding(Severity::Warning, primary, [check], words))
}
