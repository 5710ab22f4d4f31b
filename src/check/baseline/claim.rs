//! What a baseline accepts: one value, under one rule, in one prompt.
//!
//! A finding gathers several of these, as when two prompts include one partial. Which of them it
//! gathers, and where it is reported, may change between releases, so neither identifies it.

use std::collections::BTreeMap;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::Entry;
use crate::base::{FileId, Span, secret};
use crate::files::{Files, relative};
use crate::model::{Finding, Instance, Severity};
use crate::project::Project;
use crate::tier::LITERAL_PREFIX;

pub struct Claim {
    /// The entry that accepts it.
    pub entry: Entry,
    /// The index of its finding.
    pub finding: usize,
    pub prompt: Span,
    /// Where the value stands.
    pub places: Vec<Span>,
}

/// The claims of `findings`, with paths that start at `base`.
pub fn claims(project: &Project, base: &Path, findings: &[&Finding]) -> Vec<Claim> {
    let mut claims = BTreeMap::<_, Claim>::new();
    for (index, &finding) in findings.iter().enumerate() {
        let own = [finding.instance(finding.primary.span)];
        let instances = if finding.instances.is_empty() { &own[..] } else { &finding.instances };
        let gravest = instances.iter().map(|instance| instance.severity).max();
        for instance in instances {
            let configured = project.config.severity(finding.rule, instance.severity);
            let severity = match configured.filter(|_| Some(instance.severity) != gravest) {
                Some(severity) => severity.min(finding.severity),
                None => finding.severity,
            };
            let entry = entry(project, base, finding.rule, instance, severity);
            // Markers have no name, so each is a claim of its own.
            let place = instance.variable.is_empty().then_some(instance.span);
            let key = (index, instance.prompt, entry.variable.clone(), entry.secret.clone(), place);
            let claim =
                Claim { entry, finding: index, prompt: instance.prompt, places: Vec::new() };
            let claim = claims.entry(key).or_insert(claim);
            claim.entry.severity = claim.entry.severity.max(severity);
            claim.places.push(instance.span);
        }
    }
    claims.into_values().collect()
}

fn entry(
    project: &Project,
    base: &Path,
    rule: &str,
    instance: &Instance,
    severity: Severity,
) -> Entry {
    let is_written_secret =
        rule == "secret-in-prefix" && instance.variable.starts_with(LITERAL_PREFIX);
    Entry {
        path: path(project, base, instance.span.file),
        rule: rule.to_owned(),
        symbol: stable(&instance.symbol),
        variable: secret::mask(&instance.variable).into_owned(),
        severity,
        prompt: Some(path(project, base, instance.prompt.file)),
        secret: is_written_secret.then(|| digest(&project.files, instance.span)),
    }
}

pub fn path(project: &Project, base: &Path, file: FileId) -> String {
    relative(&project.root.join(project.files.path(file)), base)
}

/// A symbol without its places in lists, which shift when an item is inserted: `agents[].system`.
pub fn stable(symbol: &str) -> String {
    let piece = |piece| {
        let rest = str::trim_start_matches(piece, |c: char| c.is_ascii_digit());
        if rest.starts_with(']') { rest } else { piece }
    };
    secret::mask(&symbol.split_inclusive('[').map(piece).collect::<String>()).into_owned()
}

/// Enough to tell one secret from the next, and too little to pick it out among guesses.
fn digest(files: &Files, span: Span) -> String {
    let written = files.text_or_empty(span.file).get(span.range()).unwrap_or_default();
    let unwrapped: String = written.split_whitespace().collect();
    format!("{:05x}", xxh3_64(unwrapped.as_bytes()) >> 44)
}
