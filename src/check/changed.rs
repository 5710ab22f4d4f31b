//! What an edit brings about in other files than the edited ones.
//!
//! No trail leads to a helper that drops a tenant from a key, or to a partial that lost its
//! breakpoint. So the project is analysed once more with the edit undone, and what was not found
//! then is the edit's. A project with nothing else to report never pays for this.

use super::baseline::Baseline;
use super::{Checked, may_refer, unread_files, whole_project};
use crate::base::FileId;
use crate::files::{Source, kinds, relative};
use crate::form::language_of;
use crate::model::{Finding, Skipped};
use crate::project::Project;

/// What is known of an edit besides its findings.
#[derive(Default)]
pub struct Verdict {
    /// An edited file cannot be read, and holds a prompt or a part of one.
    pub breaks_a_prompt: bool,
    /// Why the earlier versions of the files are not known.
    pub no_history: Option<anyhow::Error>,
}

/// Adds the findings that the edit brought to those that the paths select.
pub fn judge(
    checked: &mut Checked,
    baseline: Option<&Baseline>,
    model: Option<&str>,
) -> anyhow::Result<Verdict> {
    let Checked { project, analysis, .. } = &*checked;
    let edited: Vec<_> = project.edited().iter().map(|it| relative(it, &project.root)).collect();
    let is_edited = |skipped: &&Skipped| {
        let mut files = skipped.span.iter().map(|span| span.file).chain([skipped.file]);
        files.any(|file| project.is_edited(file))
    };
    let unread = unread_files(project, analysis).filter(is_edited).map(|skipped| skipped.file);
    let (prompts, others): (Vec<_>, Vec<_>) = unread.partition(|&it| is_prompt(project, it));
    let mut verdict = Verdict { breaks_a_prompt: !prompts.is_empty(), no_history: None };
    if edited.is_empty() || checked.elsewhere.is_empty() && others.is_empty() {
        return Ok(verdict);
    }

    let source = Source::before_edit(&project.root, project.edited()).unwrap_or_else(|why| {
        verdict.no_history = Some(why);
        Source::without(project.edited())
    });
    let before = project.reopen(source)?;
    let (facts, mut findings) = whole_project(&before, model);
    // What the baseline accepts is gone from the present findings, and must not excuse another.
    if let Some(baseline) = baseline {
        let new = baseline.new_among(&before, &Vec::from_iter(&findings));
        findings = new.into_iter().flatten().collect();
    }
    let was_read = |&file: &FileId| {
        before.files.find(project.files.path(file)).is_some_and(|file| {
            before.files.text(file).is_ok() && facts.failures().all(|it| it.file != file)
        })
    };
    verdict.breaks_a_prompt |= others.iter().any(was_read);

    let may_depend = |finding: &&Finding| {
        let refers = |file| edited.iter().any(|path| may_refer(&project.files, file, path));
        verdict.no_history.is_some() && finding.labels().any(|label| refers(label.span.file))
    };
    let (unsure, rest): (Vec<_>, Vec<_>) = checked.elsewhere.iter().partition(may_depend);
    let new = Baseline::of(&before, &findings).new_among(project, &rest);
    let brought = unsure.into_iter().cloned().chain(new.into_iter().flatten()).collect();
    checked.add(brought);
    Ok(verdict)
}

/// Code is also parsed for a mere name, and may then be in Python 2 or Flow and hold no prompt.
fn is_prompt(project: &Project, file: FileId) -> bool {
    let (files, path) = (&project.files, project.files.path(file));
    let bytes = || files.source().read(&files.root().join(path)).unwrap_or_default();
    language_of(path).is_none() || kinds::speaks_of_prompts(&String::from_utf8_lossy(&bytes()))
}
