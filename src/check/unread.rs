//! What may hold a prompt though no front end looks at it. It is listed, so that a clean report
//! never stands for more than was checked.

use rayon::prelude::*;

use crate::base::{FileId, Span};
use crate::code::is_machine_written;
use crate::files::kinds;
use crate::form::language_of;
use crate::model::Skipped;
use crate::project::Project;

/// The selected files that are generated or in another language, and speak of prompts.
pub fn sources(project: &Project) -> Vec<Skipped> {
    let files = &project.files;
    let unread = |file: FileId| {
        let path = files.path(file);
        let reason = if language_of(path).is_some() {
            let text = files.text(file).ok()?;
            (is_machine_written(path, text) && kinds::speaks_of_prompts(text))
                .then(|| "it may hold a prompt, but generated code is not read".to_owned())?
        } else {
            let language = kinds::other_language(path)?;
            if !path.to_ascii_lowercase().contains("prompt") {
                files.text_if(file, kinds::speaks_of_prompts).ok()??;
            }
            format!("it may hold a prompt, but {language} is not read")
        };
        Some(Skipped { file, span: None, reason, is_gap: true })
    };
    let selected: Vec<_> = files.ids().filter(|&file| project.is_selected(file)).collect();
    selected.into_par_iter().filter_map(unread).collect()
}

/// The paths in the config that lead to no file.
pub fn config_paths(project: &Project) -> Vec<Skipped> {
    let Project { config, files, .. } = project;
    let Some(file) = project.config_source else { return Vec::new() };
    let paths = || files.ids().map(|file| files.path(file));
    let templates = config.templates.iter().map(|entry| ("templates", &entry.path));
    let breakpoints = config.breakpoints.iter().map(|entry| ("breakpoints", &entry.path));
    let patterns = templates
        .chain(breakpoints)
        .flat_map(|(key, globs)| globs.unmatched(paths()).map(move |pattern| (key, pattern)));
    // A request that has one of its files reports the others itself.
    let requests = config.requests.iter();
    let absent = requests.filter(|request| request.paths().all(|path| files.find(path).is_none()));
    let listed = absent.flat_map(|request| &request.files).map(|path| ("requests", path.as_str()));
    let gap = |(key, path): (&str, &str)| {
        let start = files.text_or_empty(file).find(path).unwrap_or_default();
        Skipped {
            file,
            span: Some(Span::new(file, start..start)),
            reason: format!("`{key}` lists `{path}`, which matches no file"),
            is_gap: true,
        }
    };
    patterns.chain(listed).map(gap).collect()
}
