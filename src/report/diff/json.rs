//! The JSON report. Scripts rely on its fields, so it has types of its own.

use serde::Serialize;

use super::Review;
use crate::base::wording::clean;
use crate::diff::{Cost, PromptChange};
use crate::plan::Audience;
use crate::provider::format_ttl;
use crate::report::check::json::{FindingRow, SkippedRow, finding_rows};
use crate::report::plan::sentences::rounded;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<FindingRow>,
    prompts: Vec<PromptRow<'a>>,
    skipped: Vec<SkippedRow>,
}

#[derive(Serialize)]
struct PromptRow<'a> {
    path: &'a str,
    line: u32,
    symbol: String,
    change: &'static str,
    before: Option<CostRow>,
    after: Option<CostRow>,
    assumes_markers: bool,
    invalidates: bool,
    invalidated: Vec<EntryRow>,
    reasons: Vec<ReasonRow<'a>>,
}

#[derive(Serialize)]
struct CostRow {
    cost_usd_per_1000: f64,
    hit_rate: f64,
}

#[derive(Serialize)]
struct EntryRow {
    audience: Audience,
    ttl: String,
}

#[derive(Serialize)]
struct ReasonRow<'a> {
    message: String,
    path: &'a str,
    line: u32,
    declaration: Option<String>,
}

pub fn json(review: &Review) -> serde_json::Result<String> {
    let report = review.findings();
    let document = Document {
        version: 1,
        findings: finding_rows(&report),
        prompts: review.prompts.iter().map(prompt).collect(),
        skipped: report.skipped().map(SkippedRow::new).collect(),
    };
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn prompt(change: &PromptChange) -> PromptRow<'_> {
    let cost = |it: &Cost| CostRow {
        cost_usd_per_1000: rounded(it.usd_per_1000),
        hit_rate: rounded(it.hit_rate),
    };
    let lost =
        change.lost.iter().map(|it| EntryRow { audience: it.audience, ttl: format_ttl(it.ttl) });
    let reasons = change.reasons.iter().map(|it| ReasonRow {
        message: clean(&it.message),
        path: &it.place.path,
        line: it.place.line,
        declaration: it.declaration.as_deref().map(clean),
    });
    PromptRow {
        path: &change.place.path,
        line: change.place.line,
        symbol: clean(&change.symbol),
        change: change.kind(),
        before: change.before.as_ref().map(cost),
        after: change.after.as_ref().map(cost),
        assumes_markers: change.assumes_markers,
        invalidates: !change.lost.is_empty(),
        invalidated: lost.collect(),
        reasons: reasons.collect(),
    }
}
