//! Which engine renders a template, where that is known well enough to write a comment for it.
//!
//! `{% if a %}` is Jinja, Django and Liquid alike. But Liquid prints `{# … #}` as text, and the
//! other two refuse its comments.

use super::Subject;
use super::passage::Passage;
use crate::base::FileId;
use crate::files::Files;
use crate::fix::edit::words;
use crate::form::language_of;
use crate::template::{Syntax, syntax_of};

/// What shows one of the two families whose tags look alike.
struct Family {
    syntax: Syntax,
    extensions: &'static [&'static str],
    /// Those that the other family lacks.
    tags: &'static [&'static str],
    libraries: &'static [&'static str],
}

const FAMILIES: [Family; 2] = [
    Family {
        syntax: Syntax::Jinja,
        extensions: &["j2", "jinja", "jinja2", "njk", "nunjucks", "baml", "prompty"],
        tags: &["set", "elif", "import", "from"],
        libraries: &["jinja", "jinja2", "minijinja", "nunjucks", "django"],
    },
    Family {
        syntax: Syntax::Liquid,
        extensions: &["liquid"],
        tags: &["assign", "capture", "unless", "elsif"],
        libraries: &["liquid", "liquidjs"],
    },
];
const MANIFESTS: &[&str] = &["requirements.txt", "pyproject.toml", "package.json", "Gemfile"];

pub(super) fn of(subject: Subject, passage: &Passage) -> Option<Syntax> {
    let (first, last) = (passage.paragraphs.first()?, passage.paragraphs.last()?);
    let text = &passage.source[first.range.start..last.range.end];
    // One string of a data file may be for `str.format`, whatever its neighbours are.
    let has_tags = text.contains("{{") || text.contains("{%");
    subject.parsed.engines.get(passage.file, || of_file(subject, passage.file)).filter(|_| has_tags)
}

fn of_file(Subject { project, parsed, .. }: Subject, file: FileId) -> Option<Syntax> {
    let (files, settings) = (&project.files, &project.config.templates);
    let (path, text) = (files.path(file), files.text_or_empty(file));
    let syntax = syntax_of(files, settings, file);
    let is_configured = settings.iter().any(|it| it.syntax.is_some() && it.path.matches(path));
    let Some(family) = FAMILIES.iter().find(|it| it.syntax == syntax && !is_configured) else {
        return Some(syntax);
    };
    let extension = path.rsplit('.').next()?;
    // A header may name another engine, as in `template_format: liquid`.
    let is_overruled =
        syntax == Syntax::Jinja && words(text).any(|it| it == "liquid" || it == "mustache");
    let mut tags = text.split("{%").skip(1).filter_map(|tag| words(tag).next());
    let is_known = family.extensions.contains(&extension)
        || tags.any(|tag| family.tags.contains(&tag))
        || syntax == Syntax::Jinja && text.contains("{# ")
        || *parsed.usual_engine.get_or_init(|| only_library(files)) == Some(syntax);
    (is_known && !is_overruled).then_some(syntax)
}

/// The family whose libraries the project's code names, if it names none of the other's.
fn only_library(files: &Files) -> Option<Syntax> {
    let may_name = |&file: &FileId| {
        let path = files.path(file);
        language_of(path).is_some() || MANIFESTS.iter().any(|name| path.ends_with(name))
    };
    let is_named = |family: &&Family| {
        let mut all = files.ids().filter(may_name).flat_map(|it| words(files.text_or_empty(it)));
        all.any(|word| family.libraries.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    match FAMILIES.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [only] => Some(only.syntax),
        _ => None,
    }
}
