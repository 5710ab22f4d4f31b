//! Tells the findings that a change brings from those that only moved with their code.

use rustc_hash::FxHashMap;

use super::outline::hash;
use super::version::{Snapshot, Version};
use crate::base::Span;
use crate::model::{Finding, Instance, Severity};
use crate::tier::LITERAL_PREFIX;

/// One value that breaks one rule in one prompt. A finding is new if one of its claims is.
struct Claim {
    project: usize,
    finding: usize,
    severity: Severity,
    /// Ways to recognise it, the surest first.
    keys: [u64; 3],
}

/// For each project of the new version, whether each of its findings is new.
pub(super) fn new(old: &Version, new: &Version, partners: &[Option<usize>]) -> Vec<Vec<bool>> {
    let mut earlier = claims(old, Some);
    let mut open = claims(new, |outline| partners[outline]);
    // A note must never use up the claim of a warning.
    open.sort_by_key(|claim| std::cmp::Reverse(claim.severity));
    for way in 0..3 {
        let mut unused = FxHashMap::<_, Vec<_>>::default();
        earlier.into_iter().for_each(|it| unused.entry(it.keys[way]).or_default().push(it));
        open.retain(|claim| {
            let Some(alike) = unused.get_mut(&claim.keys[way]) else { return true };
            let same = alike.iter().position(|it| it.severity >= claim.severity);
            same.map(|index| alike.swap_remove(index)).is_none()
        });
        earlier = unused.into_values().flatten().collect();
        earlier.sort_by_key(|claim| (claim.project, claim.finding));
    }
    let mut is_new: Vec<_> = new.projects.iter().map(|it| vec![false; it.findings.len()]).collect();
    for Claim { project, finding, severity, .. } in open {
        // A new note within an old warning fails nothing.
        let whole = new.projects[project].findings[finding].severity;
        is_new[project][finding] |= severity >= whole.min(Severity::Warning);
    }
    is_new
}

/// `earlier` gives the index that one of the version's outlines has in the old version.
fn claims(version: &Version, earlier: impl Fn(usize) -> Option<usize>) -> Vec<Claim> {
    let (mut claims, mut first) = (Vec::new(), 0);
    for (project, snapshot) in version.projects.iter().enumerate() {
        let spans = snapshot.facts.prompts.iter().map(|prompt| prompt.span);
        let outlines: FxHashMap<Span, usize> = spans.zip(first..).collect();
        first += snapshot.facts.prompts.len();
        for (index, finding) in snapshot.findings.iter().enumerate() {
            let own = [finding.instance(finding.primary.span)];
            let instances =
                if finding.instances.is_empty() { &own[..] } else { &finding.instances };
            let gravest = instances.iter().map(|it| it.severity).max();
            for instance in instances {
                let outline = outlines.get(&instance.prompt).and_then(|&it| earlier(it));
                // The config may have raised or lowered the finding.
                let severity = match Some(instance.severity) == gravest {
                    true => finding.severity,
                    false => instance.severity.min(finding.severity),
                };
                let keys = keys(snapshot, finding, instance, outline);
                claims.push(Claim { project, finding: index, severity, keys });
            }
        }
    }
    claims
}

/// By its prompt or function; by its line, wherever that is; by its prompt and what is said of it,
/// for a variable that is renamed.
fn keys(project: &Snapshot, finding: &Finding, it: &Instance, outline: Option<usize>) -> [u64; 3] {
    let (files, span) = (project.files, it.span);
    let text = files.text_or_empty(span.file);
    let line = files.line(span.file, files.position(span.file, span.start).line);
    let line = text[line.unwrap_or_default()].trim();
    let is_written_secret =
        finding.rule == "secret-in-prefix" && it.variable.starts_with(LITERAL_PREFIX);
    let secret = text.get(span.range()).filter(|_| is_written_secret);
    let home = match outline {
        Some(index) => hash(index),
        None => hash((files.shown(it.prompt.file), &it.symbol)),
    };
    // What a cache's key lacks is only in the message.
    let message = Some(&finding.message).filter(|_| finding.instances.is_empty());
    let field = it.variable.split_once('.').map(|it| it.1);
    [
        hash((finding.rule, home, &it.variable, secret, message)),
        hash((finding.rule, line, &it.variable, message)),
        hash((finding.rule, home, field, secret, message)),
    ]
}
