//! The JSON report. Scripts rely on its fields, so it has types of its own.

use serde::Serialize;

use super::{Place, Report, skip_reason};
use crate::base::Label;
use crate::base::wording::clean;
use crate::files::Files;
use crate::model::{Finding, Severity, Skipped};

#[derive(Serialize)]
struct Document {
    version: u32,
    findings: Vec<FindingRow>,
    prompts: Vec<PromptRow>,
    skipped: Vec<SkippedRow>,
    /// How many more findings a baseline accepts.
    baselined: usize,
}

#[derive(Serialize)]
pub struct FindingRow {
    rule: &'static str,
    severity: Severity,
    message: String,
    #[serde(flatten)]
    primary: LabelRow,
    advice: String,
    symbol: String,
    variable: String,
    tokens_lost: Option<u32>,
    usd_lost_per_1000: Option<f64>,
    related: Vec<LabelRow>,
    /// The findings of other values that the same edit moves.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    merged: Vec<FindingRow>,
}

#[derive(Serialize)]
struct LabelRow {
    #[serde(flatten)]
    place: Place,
    label: String,
}

#[derive(Serialize)]
struct PromptRow {
    path: String,
    line: u32,
    symbol: String,
}

#[derive(Serialize)]
pub struct SkippedRow {
    path: String,
    reason: String,
}

pub fn json(report: &Report) -> serde_json::Result<String> {
    let prompts = report.each(|one| &one.analysis.prompts).map(|(files, prompt)| PromptRow {
        path: files.shown(prompt.span.file),
        line: files.position(prompt.span.file, prompt.span.start).line,
        symbol: clean(&prompt.symbol),
    });
    let document = Document {
        version: 1,
        findings: finding_rows(report),
        prompts: prompts.collect(),
        skipped: report.skipped().map(SkippedRow::new).collect(),
        baselined: report.checked.iter().map(|one| one.accepted).sum(),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

impl SkippedRow {
    pub fn new((files, skipped): (&Files, &Skipped)) -> Self {
        Self { path: files.shown(skipped.file), reason: skip_reason(files, skipped) }
    }
}

pub fn finding_rows(report: &Report) -> Vec<FindingRow> {
    report.findings().map(|(files, finding)| row(files, finding)).collect()
}

fn row(files: &Files, finding: &Finding) -> FindingRow {
    let label = |label: &Label| LabelRow {
        place: Place::new(files, label.span),
        label: clean(&label.text),
    };
    FindingRow {
        rule: finding.rule,
        severity: finding.severity,
        message: clean(&finding.message),
        primary: label(&finding.primary),
        advice: clean(&finding.advice),
        symbol: clean(&finding.symbol),
        variable: clean(&finding.variable),
        tokens_lost: finding.tokens_lost,
        usd_lost_per_1000: finding.usd_lost_per_1000.map(|usd| (usd * 1e4).round() / 1e4),
        related: finding.related.iter().map(label).collect(),
        merged: finding.merged.iter().map(|other| row(files, other)).collect(),
    }
}
