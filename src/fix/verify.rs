//! What analysis says of the project at one moment, so that a fix can be judged by its result.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::wording::Wording;
use crate::base::FileId;
use crate::check;
use crate::model::{Facts, Finding, Prompt, Severity};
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
    /// Each prompt's index, and its wording if a template has a part in it.
    prompts: BTreeMap<PromptId, (usize, Option<Wording>)>,
}

/// Something that got worse.
pub struct Harm {
    /// The file and the symbol of the prompt that suffers, if it is one.
    pub prompt: Option<(FileId, String)>,
    /// The files that may be to blame.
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
        let wordings: Vec<_> =
            analysis.prompts.par_iter().map(|prompt| Wording::of(prompt, &project.files)).collect();
        let (mut prompts, mut in_file) = (BTreeMap::new(), BTreeMap::new());
        for (index, (prompt, wording)) in analysis.prompts.iter().zip(wordings).enumerate() {
            let place = in_file.entry(prompt.span.file).and_modify(|it| *it += 1).or_insert(0);
            prompts.insert((prompt.span.file, *place), (index, wording));
        }
        Self { analysis, findings, counts, prompts }
    }

    pub fn count(&self, key: &Key) -> usize {
        self.counts.get(key).map_or(0, |counted| counted.0)
    }

    pub fn prompt(&self, id: PromptId) -> Option<&Prompt> {
        Some(&self.analysis.prompts[self.prompts.get(&id)?.0])
    }

    pub fn wording(&self, id: PromptId) -> Option<&Wording> {
        self.prompts.get(&id)?.1.as_ref()
    }

    pub fn prompts(&self) -> impl Iterator<Item = (PromptId, &Prompt)> {
        self.prompts.iter().map(|(&id, it)| (id, &self.analysis.prompts[it.0]))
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
            prompt: Some((finding.primary.span.file, finding.symbol.clone())),
            files: finding.labels().map(|label| label.span.file).collect(),
            reason: format!("it would give {}, since {}", finding.rule, finding.message),
        });
        let skipped: BTreeSet<_> = before.analysis.failures().map(|it| it.file).collect();
        let broken = self.analysis.failures().filter(|it| !skipped.contains(&it.file));
        let broken = broken.map(|it| Harm {
            prompt: None,
            files: [it.file].into(),
            reason: format!("the result would not parse: {}", it.reason),
        });
        let reworded = before.prompts().filter_map(|(id, old)| {
            let files = old.parts.iter().map(|part| part.span.file);
            let files: BTreeSet<_> = files.filter(|file| moved.contains(file)).collect();
            let reason =
                before.wording(id).filter(|_| !files.is_empty())?.lost_in(self.wording(id))?;
            Some(Harm {
                prompt: Some((id.0, old.symbol.clone())),
                files,
                reason: reason.to_owned(),
            })
        });
        broken.chain(reworded).chain(added).collect()
    }
}
