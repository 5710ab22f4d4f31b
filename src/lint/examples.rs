//! Example code shows one idea in few lines, and nobody pays for its requests.

use crate::base::FileId;
use crate::files::{Files, kinds};
use crate::form::language_of;
use crate::model::{Facts, Finding, Severity};

/// Turns the findings in folders of examples and tests into notes, but for the files that were asked about.
pub(super) fn hush(
    findings: &mut [Finding],
    facts: &Facts,
    files: &Files,
    is_asked_about: impl Fn(FileId) -> bool,
) {
    let is_example = |file| kinds::is_for_show(files.path(file));
    let has_real_prompts = facts.prompts.iter().any(|prompt| !is_example(prompt.span.file));
    for finding in findings {
        // `prompts/examples/` may be a part of a real prompt, and an example may call real code.
        let place = finding.primary.span.file;
        let start = finding.prompt.map_or(place, |prompt| prompt.file);
        // A collection of prompt files may keep all of them under `samples/`.
        let is_the_product = !has_real_prompts && language_of(files.path(start)).is_none();
        if is_example(place) && is_example(start) && !is_the_product && !is_asked_about(place) {
            finding.severity = Severity::Note;
            finding.instances.iter_mut().for_each(|it| it.severity = Severity::Note);
        }
    }
}
