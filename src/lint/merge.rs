//! One cause gives one finding. The most severe is kept, and the others go in its `related`.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::base::{FileId, Label};
use crate::files::Files;
use crate::model::{DisorderCause, Finding, Remedy, Severity};

/// More places than this help no reader.
const MOST_RELATED: usize = 64;

/// Of one rule's findings in one prompt, one for each root variable.
pub(super) fn by_variable(findings: Vec<Finding>) -> Vec<Finding> {
    merge(findings, |finding| {
        let own_place = finding.variable.is_empty().then_some(finding.primary.span);
        (finding.variable.clone(), own_place)
    })
}

/// Of all findings, one for each rule and line, however many prompts include that line.
pub(super) fn by_place(mut findings: Vec<Finding>, files: &Files) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.primary.span, finding.rule));
    let mut lines = Lines { files, file: None, start: 0, seen: 0 };
    let mut findings = merge(findings, |finding| {
        let span = finding.primary.span;
        let line = lines.start_of(span.file, span.start as usize);
        // A line of minified JSON can hold several markers, each with its own fault.
        (
            finding.rule,
            span.file,
            if finding.variable.is_empty() { span.start as usize } else { line },
        )
    });
    // A value that must move anyway takes the text behind it along.
    let is_stranding = |it: &Finding| it.rule == "stranded-static-text";
    let moved = findings.iter().filter(|it| !is_stranding(it) && it.severity > Severity::Note);
    let moved = FxHashSet::from_iter(moved.map(|it| it.primary.span));
    findings.retain(|it| !(is_stranding(it) && moved.contains(&it.primary.span)));
    // One sort mends every prompt that the collection reaches.
    let mut findings = merge(findings, |finding| match &finding.remedy {
        Some(Remedy::Sort(disorder)) if disorder.cause == DisorderCause::RemoteListing => {
            (finding.rule, disorder.born)
        }
        Some(Remedy::Sort(disorder)) => (finding.rule, disorder.read),
        _ => (finding.rule, finding.primary.span),
    });
    for finding in &mut findings {
        let mut seen = FxHashSet::from_iter([finding.primary.span]);
        finding.related.retain(|label| seen.insert(label.span));
    }
    findings.sort_by_key(|finding| (finding.primary.span, finding.rule));
    findings
}

fn merge<K: Hash + Eq>(findings: Vec<Finding>, mut key: impl FnMut(&Finding) -> K) -> Vec<Finding> {
    let mut causes = indexmap::IndexMap::<K, Vec<Finding>, FxBuildHasher>::default();
    for finding in findings {
        causes.entry(key(&finding)).or_default().push(finding);
    }
    causes.into_values().filter_map(combine).collect()
}

fn combine(mut findings: Vec<Finding>) -> Option<Finding> {
    findings.sort_by_key(|finding| Reverse((finding.severity, finding.tokens_lost)));
    let mut findings = findings.into_iter();
    let mut kept = findings.next()?;
    for other in findings {
        let again = match other.variable.as_str() {
            variable if variable == kept.variable => "also here".to_owned(),
            variable => format!("also `{variable}`"),
        };
        kept.boundaries.extend(other.boundaries);
        kept.instances.extend(other.instances);
        for label in [Label::new(other.primary.span, again)].into_iter().chain(other.related) {
            if kept.related.len() < MOST_RELATED && !kept.related.contains(&label) {
                let is_step = !kept.variable.is_empty()
                    && label.span != other.primary.span
                    && kept.related.iter().all(|known| known.span != label.span);
                kept.steps.extend(is_step.then_some(label.span));
                kept.related.push(label);
            }
        }
    }
    Some(kept)
}

/// Finds the starts of lines for offsets that only rise, so that a long line is read once.
struct Lines<'a> {
    files: &'a Files,
    file: Option<FileId>,
    start: usize,
    seen: usize,
}

impl Lines<'_> {
    fn start_of(&mut self, file: FileId, offset: usize) -> usize {
        if self.file.replace(file) != Some(file) {
            (self.start, self.seen) = (0, 0);
        }
        let text = self.files.text_or_empty(file).as_bytes();
        if let Some(newline) = text.get(self.seen..offset).and_then(|it| memchr::memrchr(b'\n', it))
        {
            self.start = self.seen + newline + 1;
        }
        self.seen = offset;
        self.start
    }
}
