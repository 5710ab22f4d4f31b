//! `missing-breakpoint`.

use crate::base::Label;
use crate::lint::boundary::Basis;
use crate::lint::subject::{Subject, Words, about};
use crate::model::{Extent, Finding, Severity, Tier};
use crate::provider::Fact;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let (prompt, model, boundary) = (subject.prompt, &subject.model, &subject.boundary);
    if boundary.basis == Basis::Marked
        || prompt.extent == Extent::Tail
        || model.provider.markers.is_none()
        || !model.provider.needs_marker()
    {
        return Vec::new();
    }
    let changing = subject.uses().find(|found| found.value.tier != Tier::Static);
    let end = changing.map_or(boundary.end, |found| found.index.min(boundary.end));
    let tokens = subject.sizes.wider_among(Tier::Tenant, |index| index < end);
    let Some(span) = boundary.span(prompt).filter(|_| tokens >= model.min_tokens) else {
        return Vec::new();
    };
    // A breakpoint on the turns caches this text too, although once for each conversation.
    let is_sure = prompt.extent == Extent::Whole
        && boundary.marks.is_empty()
        && model.confirms(Fact::Automatic);
    let words = Words::new(
        format!(
            "{} of static text have no breakpoint of their own, which {} needs to share them between conversations",
            about(tokens),
            model.name()
        ),
        "mark the end of the static text; `prefixlint plan` shows how",
    );
    let span = if end < boundary.end { prompt.parts[end].span } else { span };
    let severity = if is_sure { Severity::Warning } else { Severity::Note };
    let finding = subject.finding(severity, Label::new(span, "the static text ends here"), words);
    vec![Finding { remedy: subject.relayout(), ..finding.costing(subject.stake_of_text(tokens)) }]
}
