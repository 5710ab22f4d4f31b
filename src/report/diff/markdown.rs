//! The comparison as a short comment on a pull request.

use super::{DECLARE, Review};
use crate::diff::PromptChange;
use crate::report::check::{Place, skip_reason};
use crate::report::markdown::{code, prose};

/// GitHub refuses a comment of more than 65,536 characters, and nobody reads one.
const MAX_ROWS: usize = 10;

pub fn markdown(review: &Review) -> String {
    let mut sections = vec!["### Prompt caching".to_owned(), prose(&review.verdict())];
    let shown = &review.prompts[..review.prompts.len().min(MAX_ROWS)];
    if !shown.is_empty() {
        let head = "| Prompt | Change | 1,000 requests | Hit rate |\n|---|---|--:|--:|";
        sections.push(shown.iter().fold(head.to_owned(), |table, it| table + &row(it)));
    }
    sections.extend(super::more(review.prompts.len() - shown.len(), "prompt").map(|it| prose(&it)));
    sections.extend(shown.iter().filter(|it| it.costs().is_some()).map(details));

    let report = review.findings();
    let findings = report.shown().map(|(files, it)| {
        let Place { path, line, .. } = Place::new(files, it.primary.span);
        let (place, severity) = (code(&format!("{path}:{line}")), it.severity.name());
        let (message, advice) = (prose(&it.message), prose(&it.advice));
        format!("{place}: **{severity}** `{}`: {message}<br>Help: {advice}", it.rule)
    });
    sections.extend(list("New findings", findings.collect(), "finding"));
    let skipped = report.skipped().map(|(files, it)| {
        format!("{}: {}", code(&files.shown(it.file)), prose(&skip_reason(files, it)))
    });
    sections.extend(list("Not checked", skipped.collect(), "place"));
    sections.extend(review.assumptions().map(|it| format!("<sub>{}</sub>", prose(&it))));
    sections.join("\n\n") + "\n"
}

fn row(change: &PromptChange) -> String {
    let figure = |text: String| if super::is_priced(change) { prose(&text) } else { String::new() };
    let (cost, mut hit_rate) = (figure(super::cost(change)), figure(super::hit_rate(change)));
    if change.loses_hits() && !hit_rate.is_empty() {
        hit_rate = format!("**{hit_rate}**");
    }
    format!("\n| {} | {} | {cost} | {hit_rate} |", code(&super::title(change)), change.kind())
}

fn details(change: &PromptChange) -> String {
    let (reasons, more) = super::reasons(change);
    let mut lines = vec![code(&super::title(change))];
    for reason in reasons {
        let declaration = reason.declaration.as_ref().map(|it| format!(". {DECLARE} {}", code(it)));
        let (place, message) = (code(&super::place(&reason.place)), prose(&reason.message));
        lines.push(format!("- {place}: {message}{}", declaration.unwrap_or_default()));
    }
    lines.extend(
        more.into_iter().chain(super::deploy(change)).map(|it| format!("- {}", prose(&it))),
    );
    lines.join("\n")
}

fn list(heading: &str, mut items: Vec<String>, noun: &str) -> Option<String> {
    let more = super::more(items.len().saturating_sub(MAX_ROWS), noun);
    items.truncate(MAX_ROWS);
    items.extend(more.map(|it| prose(&it)));
    (!items.is_empty()).then(|| format!("#### {heading}\n\n- {}", items.join("\n- ")))
}
