//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use super::{Place, Report, skip_reason};
use crate::base::wording::clean;
use crate::files::Files;
use crate::model::{Finding, Severity};

pub fn github(report: &Report) -> String {
    let skipped = report.skipped().map(|(files, skipped)| {
        let (path, reason) = (files.shown(skipped.file), skip_reason(files, skipped));
        format!("::notice file={},title=prefixlint (skipped)::{}\n", property(&path), data(&reason))
    });
    report
        .shown()
        .map(|(files, finding)| annotation(files, finding, report.trail))
        .chain(skipped)
        .collect()
}

fn annotation(files: &Files, finding: &Finding, whole_trail: bool) -> String {
    let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
    let Place { path, line, column, end_line, end_column } =
        Place::new(files, finding.primary.span);
    // GitHub takes columns only within one line.
    let extent = if line == end_line {
        format!("col={column},endColumn={end_column}")
    } else {
        format!("endLine={end_line}")
    };
    let mut lines = vec![clean(&finding.message)];
    for label in
        finding.related.iter().filter(|it| whole_trail || !finding.steps.contains(&it.span))
    {
        lines.push(format!("{}: {}", Place::new(files, label.span), clean(&label.text)));
    }
    lines.push(format!("help: {}", clean(&finding.advice)));
    let (path, rule, message) = (property(&path), finding.rule, data(&lines.join("\n")));
    format!("::{level} file={path},line={line},{extent},title=prefixlint ({rule})::{message}\n")
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    clean(&data(text)).replace(':', "%3A").replace(',', "%2C")
}
