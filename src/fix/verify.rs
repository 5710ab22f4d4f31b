//! What analysis says of the project at one moment, so that a fix can be judged by its result.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::FileId;
use crate::check;
use crate::model::{Facts, Finding, Part, PartKind, Prompt, Severity, Usage};
use crate::project::Project;

/// What identifies a finding when text moves.
pub type Key = (FileId, &'static str, String, String);
/// The file of a prompt, and its place among that file's prompts.
pub type PromptId = (FileId, usize);

pub struct State {
    analysis: Facts,
    /// Warnings and errors.
    pub findings: Vec<Finding>,
    counts: BTreeMap<Key, (usize, Severity)>,
    prompts: BTreeMap<PromptId, usize>,
}

/// Something that got worse, and the files that may be to blame.
pub struct Harm {
    pub files: BTreeSet<FileId>,
    pub reason: String,
}

pub fn key(finding: &Finding) -> Key {
    (finding.primary.span.file, finding.rule, finding.symbol.clone(), finding.variable.clone())
}

impl State {
    pub fn of(project: &Project, model: Option<&str>) -> Self {
        let (analysis, mut findings) = check::whole_project(project, model);
        findings.retain(|finding| finding.severity > Severity::Note);
        let mut counts = BTreeMap::new();
        for finding in &findings {
            let (count, gravest) = counts.entry(key(finding)).or_insert((0, finding.severity));
            (*count, *gravest) = (*count + 1, finding.severity.max(*gravest));
        }
        let mut prompts = BTreeMap::new();
        for (index, prompt) in analysis.prompts.iter().enumerate() {
            let file = prompt.span.file;
            let last = prompts.range((file, 0)..(file, usize::MAX)).next_back();
            prompts.insert(
                (file, last.map_or(0, |(&(_, place), _): (&PromptId, _)| place + 1)),
                index,
            );
        }
        Self { analysis, findings, counts, prompts }
    }

    pub fn count(&self, key: &Key) -> usize {
        self.counts.get(key).map_or(0, |counted| counted.0)
    }

    pub fn prompt(&self, id: PromptId) -> Option<&Prompt> {
        Some(&self.analysis.prompts[*self.prompts.get(&id)?])
    }

    pub fn prompts(&self) -> impl Iterator<Item = (PromptId, &Prompt)> {
        self.prompts.iter().map(|(&id, &index)| (id, &self.analysis.prompts[index]))
    }

    /// What is worse than it was `before`. `moved` holds the files in which text changed places.
    pub fn harms(&self, before: &Self, moved: &BTreeSet<FileId>) -> Vec<Harm> {
        let is_new = |finding: &&Finding| {
            let key = key(finding);
            before
                .counts
                .get(&key)
                .is_none_or(|it| it.0 < self.count(&key) || it.1 < finding.severity)
        };
        let added = self.findings.iter().filter(is_new).map(|finding| Harm {
            files: finding.labels().map(|label| label.span.file).collect(),
            reason: format!("it would give {}, since {}", finding.rule, finding.message),
        });
        let skipped: BTreeSet<_> = before.analysis.failures().map(|it| it.file).collect();
        let broken = self.analysis.failures().filter(|it| !skipped.contains(&it.file));
        let broken = broken.map(|it| Harm {
            files: [it.file].into(),
            reason: format!("the result would not parse: {}", it.reason),
        });
        let reworded = before.prompts.par_iter().filter_map(|(&id, &index)| {
            let old = &before.analysis.prompts[index];
            let files: BTreeSet<_> = old
                .parts
                .iter()
                .map(|part| part.span.file)
                .filter(|file| moved.contains(file))
                .collect();
            let same =
                files.is_empty() || self.prompt(id).is_some_and(|new| wording(new) == wording(old));
            (!same).then(|| Harm {
                files,
                reason: "the move would join lines, or change their role".to_owned(),
            })
        });
        broken.chain(reworded.collect::<Vec<_>>()).chain(added).collect()
    }
}

/// A digest of the lines that each role gets, whatever their order: with every branch taken, and
/// with none.
fn wording(prompt: &Prompt) -> [u64; 2] {
    let block = |parts: &[Part], with_scopes: bool| {
        let mut text = String::new();
        for part in parts.iter().filter(|part| with_scopes || part.scope.is_none()) {
            match &part.kind {
                PartKind::Text(fixed) => text += fixed.as_str(),
                PartKind::Value(value) if value.usage == Usage::Printed => text += &value.name,
                _ => {}
            }
        }
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let role = prompt.role(&parts[0]) as u64;
        lines.map(|line| xxh3_64_with_seed(line.as_bytes(), role)).fold(0, u64::wrapping_add)
    };
    let blocks = || prompt.parts.chunk_by(|a, b| a.block == b.block);
    [true, false]
        .map(|scopes| blocks().map(|parts| block(parts, scopes)).fold(0, u64::wrapping_add))
}
