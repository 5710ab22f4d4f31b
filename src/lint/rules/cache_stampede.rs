//! `cache-stampede`.

use crate::base::Label;
use crate::lint::subject::Words;
use crate::model::cache::{Cache, Content};
use crate::model::{Finding, Severity};

pub(in crate::lint) fn check(cache: &Cache) -> Option<Finding> {
    let is_costly = matches!(cache.content, Content::Answer | Content::Resource);
    (is_costly && cache.misses_race).then(|| {
        let words = Words::new(
            "requests that miss the same key at the same time each call the model",
            "let one caller do the work while the others wait: a lock for each key, or a map of pending calls",
        );
        let primary = Label::new(cache.lookup, "each of them misses here");
        cache.finding(Severity::Note, primary, [], words)
    })
}
