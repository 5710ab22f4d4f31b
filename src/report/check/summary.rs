//! The lines that end a report: what was found, what was not looked at, and what was assumed.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Report, skip_reason};
use crate::base::wording::{clean, counted};
use crate::check::{self, Checked};
use crate::files::Files;
use crate::model::{Part, Severity, Skipped};
use crate::provider::{Fallback, Model};

/// More skipped files than these are counted, not listed.
const MAX_SKIPPED: usize = 20;
const MAX_UNKNOWN_MODELS: usize = 2;

pub fn summary(report: &Report) -> String {
    let mut lines = skipped(report);
    lines.extend(report.checked.iter().filter_map(unrecognised));
    lines.push(totals(report));
    lines.extend(models(report));
    lines.join("\n") + "\n"
}

fn skipped(report: &Report) -> Vec<String> {
    let mut lines: Vec<_> =
        (report.skipped().take(MAX_SKIPPED)).map(|(files, one)| skip_line(files, one)).collect();
    if let Some(more @ 1..) = report.skipped().count().checked_sub(MAX_SKIPPED) {
        lines.push(format!("Skipped {more} more, listed by `--format json`."));
    }
    lines
}

pub fn skip_line(files: &Files, skipped: &Skipped) -> String {
    let part = if is_part(skipped) { "part of " } else { "" };
    format!("Skipped {part}{}: {}", clean(&files.shown(skipped.file)), skip_reason(files, skipped))
}

/// The rest of the file was judged.
fn is_part(skipped: &Skipped) -> bool {
    skipped.is_gap && skipped.span.is_some()
}

/// A clean result would mislead someone who named a file that was never judged.
fn unrecognised(checked: &Checked) -> Option<String> {
    let Checked { project, analysis, .. } = checked;
    let mut judged: FxHashSet<_> = analysis.prompts.iter().flat_map(check::files_of).collect();
    judged.extend(analysis.skipped.iter().map(|skipped| skipped.file));
    let mut others = project.named().filter(|file| !judged.contains(file));
    let first = clean(&project.files.shown(others.next()?));
    let paths = match others.count() {
        0 => first,
        more => format!("{first} and {}", counted(more, "other named file")),
    };
    Some(format!(
        "No prompt was seen in {paths}. The config's `templates` or `sinks` can name one."
    ))
}

/// An edit may bring a finding into a prompt that the paths do not select.
fn prompts(Checked { analysis, findings, project, .. }: &Checked) -> usize {
    let instances =
        findings.iter().flat_map(|it| &it.instances).filter(|_| project.selects_changes());
    let mut others: FxHashSet<_> = instances.map(|instance| instance.prompt).collect();
    analysis.prompts.iter().for_each(|prompt| _ = others.remove(&prompt.span));
    analysis.prompts.len() + others.len()
}

fn totals(report: &Report) -> String {
    let count =
        |severity| report.shown().filter(|(_, finding)| finding.severity == severity).count();
    let some = |count: usize, noun: &str| (count > 0).then(|| counted(count, noun));
    let severities = [Severity::Error, Severity::Warning, Severity::Note];
    let found: Vec<_> = severities.iter().filter_map(|&one| some(count(one), one.name())).collect();
    let found = if found.is_empty() { "no problems".to_owned() } else { found.join(", ") };

    let prompts = report.checked.iter().map(prompts).sum();
    let mut sentences = vec![match prompts {
        0 if report.findings().next().is_none() => "Found no prompts.".to_owned(),
        _ => format!("Checked {}: {found}.", counted(prompts, "prompt")),
    }];
    let unread = report.skipped().filter(|(_, one)| !is_part(one));
    let mut skipped: Vec<_> = unread.map(|(files, one)| files.shown(one.file)).collect();
    skipped.dedup();
    let hidden = report.findings().count() - report.shown().count();
    let accepted = report.checked.iter().map(|one| one.accepted).sum();
    sentences.extend(some(skipped.len(), "file").map(|files| format!("{files} skipped.")));
    sentences
        .extend(some(accepted, "finding").map(|findings| format!("{findings} in the baseline.")));
    sentences.extend(
        some(hidden, "note").map(|notes| format!("{notes} hidden (`--notes` shows them).")),
    );
    sentences.join(" ")
}

/// One line: the known models, then what had to be assumed for the others.
fn models(report: &Report) -> Option<String> {
    let (mut known, mut unknown, mut prices) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let (mut unnamed, mut minimum) = (0, u32::MAX);
    for Checked { project, analysis, .. } in report.checked {
        let choice = project.config.model_choice(report.model);
        let mut alike = FxHashMap::<_, Vec<_>>::default();
        for prompt in &analysis.prompts {
            let marker = prompt.parts.iter().find_map(Part::breakpoint).map(|found| found.spelling);
            alike.entry((&prompt.model, prompt.dialect, marker)).or_default().push(prompt);
        }
        for prompts in alike.into_values() {
            let model = Model::of(prompts[0], choice, Fallback::Cautious);
            match model.assumption() {
                None => _ = known.insert(clean(model.name())),
                Some(assumption) if !model.written.is_empty() => {
                    _ = unknown.insert(clean(&assumption))
                }
                Some(_) => {
                    (unnamed, minimum) = (unnamed + prompts.len(), minimum.min(model.min_tokens));
                    prices.insert(Model::of(prompts[0], choice, Fallback::Priced).id);
                }
            }
        }
    }
    let mut clauses = Vec::from_iter((!known.is_empty()).then(|| Vec::from_iter(known).join(", ")));
    let more = unknown.len().saturating_sub(MAX_UNKNOWN_MODELS);
    clauses.extend(unknown.into_iter().take(MAX_UNKNOWN_MODELS));
    clauses.extend((more > 0).then(|| format!("figures are assumed for {more} more")));
    if unnamed > 0 {
        clauses.push(format!(
            "no model is named for {}, so a {minimum}-token minimum and the prices of {} are assumed",
            counted(unnamed, "prompt"),
            Vec::from_iter(prices).join(" or ")
        ));
    }
    (!clauses.is_empty()).then(|| format!("Model: {}.", clauses.join("; ")))
}
