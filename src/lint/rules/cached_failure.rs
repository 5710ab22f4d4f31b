//! `cached-failure`.

use crate::base::Label;
use crate::lint::subject::Words;
use crate::model::cache::{Cache, FailureKind};
use crate::model::{Finding, Severity};

pub(in crate::lint) fn check(cache: &Cache) -> Option<Finding> {
    let failure = cache.failure?;
    let (what, label, advice) = match failure.kind {
        FailureKind::Fallback => (
            "what stands in for a failed call",
            "the stand-in is made here",
            "store only on success, and handle the error outside the cached work",
        ),
        FailureKind::Interrupted => (
            "whatever a failed call left",
            "an error here does not stop the store",
            "store only once the answer is complete",
        ),
        FailureKind::Rejection => (
            "a promise that may reject",
            "nothing removes it",
            "delete the entry when the promise rejects",
        ),
        FailureKind::Truncated => (
            "an answer that the token limit may have cut off",
            "the limit is set here",
            "check the finish reason before storing",
        ),
    };
    let is_likely = failure.kind != FailureKind::Truncated;
    let severity = if is_likely { Severity::Warning } else { Severity::Note };
    let words = Words::new(format!("{what} is cached, so later requests get it too"), advice);
    let primary = Label::new(cache.store, "this keeps a failure");
    Some(cache.finding(severity, primary, [Label::new(failure.span, label)], words))
}
