//! `changing-tools`.

use crate::base::Label;
use crate::lint::stake::Scales;
use crate::lint::subject::{Subject, Words, named};
use crate::model::request::ToolChange;
use crate::model::{Finding, Severity, Tier};

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let Some(ToolChange { span, cause, is_sure }) = subject.prompt.call.tools_in_conversation()
    else {
        return Vec::new();
    };
    let change = cause.as_ref().map_or_else(
        || "this call leaves out the tools that the same conversation had".to_owned(),
        |cause| format!("the tools depend on {}", named(cause)),
    );
    let words = Words::new(
        format!("{change}, and since they open the prefix, each change loses all of it"),
        "send the same tools on every turn, and refuse a call that is not wanted when it comes",
    );
    let wants_caching = subject.signs.wants_caching_in(subject.prompt.span.file, &[]);
    let severity = if *is_sure && wants_caching { Severity::Warning } else { Severity::Note };
    let finding = subject.finding(severity, Label::new(*span, "the tools change here"), words);
    let related = vec![Label::new(subject.prompt.span, "they are sent here")];
    vec![Finding {
        related,
        ..finding.costing(Scales::new(subject, Tier::Request).weigh_all().stake)
    }]
}
