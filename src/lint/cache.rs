//! What the rules about the application's own caches share.

use super::subject::Words;
use crate::finding::{Finding, Severity};
use crate::prompt::cache::{Cache, Unkeyed};
use crate::prompt::{Evidence, Label};

impl Cache {
    /// A finding, with the lookup, the work and the store among its related places.
    pub(super) fn finding(
        &self,
        severity: Severity,
        primary: Label,
        trail: impl IntoIterator<Item = Label>,
        words: Words,
    ) -> Finding {
        let places = [
            Label::new(self.lookup, "the cache is read here"),
            Label::new(self.work, format!("a miss makes the {} here", self.content.name())),
            Label::new(self.store, "it is stored here"),
        ];
        Finding {
            rule: "",
            severity,
            message: words.message,
            advice: words.advice,
            primary,
            related: trail.into_iter().chain(places).collect(),
            boundaries: Vec::new(),
            tokens_lost: None,
            symbol: self.symbol.clone(),
            variable: self.content.name().to_owned(),
            remedy: None,
        }
    }
}

impl Unkeyed {
    /// "the tenant (`tenant_id`)".
    pub(super) fn described(&self) -> String {
        format!("the {} (`{}`)", self.part.name(), self.name)
    }
}

pub(super) fn severity(evidence: Evidence) -> Severity {
    if evidence > Evidence::WeakName { Severity::Warning } else { Severity::Note }
}
