//! The lines that end a report: what was found, what was not looked at, and what was assumed.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Report, skip_reason};
use crate::base::wording::{clean, counted};
use crate::check::{self, Checked};
use crate::files::Files;
use crate::model::{Part, Severity, Skipped};
use crate::provider::{Fallback, Model};

/// More skipped files than these are counted, not listed.
const MAX_SKIPPED: usize = 20;
const MAX_MODEL_LINES: usize = 5;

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

/// The known models in one line, then a line for each thing that had to be assumed.
fn models(report: &Report) -> Vec<String> {
    let (mut known, mut assumed) = (BTreeSet::new(), BTreeSet::new());
    for Checked { project, analysis, .. } in report.checked {
        let mut seen = FxHashSet::default();
        for prompt in &analysis.prompts {
            let marker = prompt.parts.iter().find_map(Part::breakpoint).map(|found| found.spelling);
            if seen.insert((&prompt.model, prompt.dialect, marker)) {
                let model = Model::of(
                    prompt,
                    project.config.model_choice(report.model),
                    Fallback::Cautious,
                );
                match model.assumption() {
                    Some(assumption) => assumed.insert(clean(&assumption)),
                    None => known.insert(clean(model.name())),
                };
            }
        }
    }
    let known = (!known.is_empty()).then(|| Vec::from_iter(known).join(", "));
    let mut lines: Vec<_> =
        known.into_iter().chain(assumed).map(|text| format!("Model: {text}.")).collect();
    if lines.len() > MAX_MODEL_LINES {
        let more = lines.drain(MAX_MODEL_LINES - 1..).count();
        lines.push(format!("Model: {more} more are assumed; `--model` names one for all prompts."));
    }
    lines
}
