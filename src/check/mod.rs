//! A project's findings as the user gets them: after ignore comments, the choice of paths and the
//! baseline.

mod agenda;
pub mod baseline;
pub mod changed;
mod comments;
mod unread;

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::FileId;
use crate::files::Files;
use crate::form::{Language, language_of};
use crate::lint;
use crate::model::{Facts, Finding, Prompt, Severity, Skipped};
use crate::project::Project;

/// What was found in the selected part of one project.
pub struct Checked {
    pub project: Project,
    pub analysis: Facts,
    /// In file order, until they are [arranged](Self::arrange).
    pub findings: Vec<Finding>,
    /// With `--changed`, the warnings and errors that the paths do not select.
    pub elsewhere: Vec<Finding>,
    /// How many more a baseline accepts.
    pub accepted: usize,
}

/// Analyses the whole project, and keeps the prompts and skipped files that the paths select.
pub fn analyse_selected(project: &Project) -> Facts {
    let mut analysis = project.facts();
    select(project, &mut analysis);
    analysis
}

/// The findings that no comment silences, whichever paths are selected.
pub fn whole_project(project: &Project, model: Option<&str>) -> (Facts, Vec<Finding>) {
    let analysis = project.facts();
    let configured = |finding: Finding| {
        let severity = project.config.severity(finding.rule, finding.severity)?;
        Some(Finding { severity, ..finding })
    };
    let settings = project.config.planning(model);
    let found = lint::check(&analysis, &project.files, settings, |it| project.names_example(it));
    let findings = found.into_iter().filter_map(configured).collect();
    let findings = comments::apply(project, &analysis, findings);
    (analysis, findings)
}

impl Checked {
    pub fn all(projects: Vec<Project>, model: Option<&str>) -> Vec<Self> {
        projects.into_par_iter().map(|project| Self::new(project, model)).collect()
    }

    /// `model` overrides each prompt's own.
    pub fn new(project: Project, model: Option<&str>) -> Self {
        let (mut analysis, findings) = whole_project(&project, model);
        select(&project, &mut analysis);
        // A changed partial can break the prompt around it, where no trail leads back to it.
        let touched = analysis.prompts.iter().filter(|_| project.selects_changes());
        let parts: FxHashSet<_> =
            touched.flat_map(|prompt| &prompt.parts).map(|part| part.span).collect();
        let (selected, mut elsewhere): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| {
                parts.contains(&finding.primary.span)
                    || finding.labels().any(|label| project.is_selected(label.span.file))
            });
        elsewhere.retain(|it| project.selects_changes() && it.severity > Severity::Note);
        let mut checked = Self { project, analysis, findings: Vec::new(), elsewhere, accepted: 0 };
        checked.add(selected);
        checked
    }

    pub fn add(&mut self, findings: Vec<Finding>) {
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| (finding.primary.span, finding.rule));
    }

    /// Makes the findings ready for a report: one for each edit, and the most pressing first.
    pub fn arrange(&mut self) {
        self.findings = agenda::arrange(std::mem::take(&mut self.findings));
    }
}

/// Whether a file that was asked for by name could not be read.
pub fn missed_a_named_file(project: &Project, analysis: &Facts) -> bool {
    unread_files(project, analysis).any(|skipped| project.is_named(skipped.file))
}

/// Source code that gave prompts has been read, even if evaluation gave up on a part of it.
fn unread_files<'a>(
    project: &'a Project,
    analysis: &'a Facts,
) -> impl Iterator<Item = &'a Skipped> {
    analysis.failures().filter(|&&Skipped { file, .. }| {
        language_of(project.files.path(file)).is_none()
            || analysis.prompts.iter().all(|prompt| prompt.span.file != file)
    })
}

/// Whether `file` may import or include the file at `path`, for when analysis cannot say: it has
/// that file's name, or its package's.
fn may_refer(files: &Files, file: FileId, path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.split('.').next().unwrap_or(name).trim_start_matches('_');
    let is_go = language_of(path) == Some(Language::Go);
    let is_package = is_go || ["index", "init__", "mod"].contains(&stem);
    let name = if is_package { folder.rsplit('/').next().unwrap_or(folder) } else { stem };
    let (own, text) = (files.path(file), files.text_or_empty(file));
    let is_whole = |(at, _): (usize, &str)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + name.len()..].starts_with(char::is_alphanumeric)
    };
    is_go && own.rsplit_once('/').map_or("", |it| it.0) == folder
        || !name.is_empty() && text.match_indices(name).any(is_whole)
}

fn select(project: &Project, analysis: &mut Facts) {
    analysis.prompts.retain(|prompt| files_of(prompt).any(|file| project.is_selected(file)));

    // A named file is read even if no front end asked for it, so that a failure is never silent.
    project.named().for_each(|file| _ = project.files.text(file));
    let sources = unread::sources(project);
    let listed: BTreeSet<_> = analysis.skipped.iter().map(|skipped| skipped.file).collect();
    let unlisted = project.files.failures().filter(|(file, _)| !listed.contains(file));
    let skip = |(file, reason): (FileId, &str)| Skipped {
        file,
        span: None,
        reason: reason.to_owned(),
        // Nothing says that it is a prompt, or a front end would have listed it.
        is_gap: !project.is_named(file) && language_of(project.files.path(file)).is_none(),
    };
    analysis.skipped.extend(unlisted.map(skip).chain(sources));
    let has_gaps = analysis.skipped.iter().any(|skipped| skipped.is_gap);
    let used: FxHashSet<_> =
        analysis.prompts.iter().filter(|_| has_gaps).flat_map(files_of).collect();
    analysis.skipped.retain(|skipped| {
        project.is_selected(skipped.file)
            || skipped.span.is_some_and(|span| project.is_selected(span.file))
            || skipped.is_gap && used.contains(&skipped.file)
    });
    analysis.skipped.extend(unread::config_paths(project));
    analysis.skipped.sort_unstable();
}

/// The files that a prompt is made from, with repeats.
pub fn files_of(prompt: &Prompt) -> impl Iterator<Item = FileId> {
    let trails = prompt.parts.iter().filter_map(|part| part.value()).flat_map(|value| &value.trail);
    let spans = prompt.parts.iter().map(|part| part.span).chain(trails.map(|label| label.span));
    std::iter::once(prompt.span).chain(spans).map(|span| span.file)
}
