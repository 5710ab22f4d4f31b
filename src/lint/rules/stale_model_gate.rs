//! `stale-model-gate`.

use crate::base::Label;
use crate::lint::subject::{Project, Words};
use crate::model::request::Gate;
use crate::model::{Finding, Severity};

pub(in crate::lint) fn check(project: &Project) -> Vec<Finding> {
    project.facts.requests.gates.iter().map(finding).collect()
}

fn finding(Gate { site, accepted, rejected, named_at }: &Gate) -> Finding {
    let (severity, which) = match named_at {
        Some(_) => (Severity::Warning, ", which this project names"),
        None => (Severity::Note, ""),
    };
    let words = Words::new(
        format!(
            "this test gives markers to {accepted} and none to the newer {rejected}{which}, so that model caches nothing"
        ),
        "test for the family, as in `\"claude\" in model`, and list only the old models that cannot cache",
    );
    Finding {
        related: Vec::from_iter(
            named_at.map(|span| Label::new(span, format!("{rejected} is named here"))),
        ),
        variable: "model".to_owned(),
        ..words.finding(
            severity,
            Label::new(site.span, "the models that get markers"),
            site.symbol.clone(),
        )
    }
}
