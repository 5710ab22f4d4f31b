//! What the rules about the application's own caches share.

use super::subject::Words;
use crate::base::Label;
use crate::model::cache::{Cache, Unkeyed};
use crate::model::{Evidence, Finding, Severity};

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
            related: trail.into_iter().chain(places).collect(),
            variable: self.content.name().to_owned(),
            ..words.finding(severity, primary, self.symbol.clone())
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
