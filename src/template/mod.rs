//! Front ends for prompt templates and data files. Containers and syntaxes vary apart.
//!
//! [`detect`] picks a file's [`container`], which hands its texts to a [`syntax`]; [`link`] then puts
//! includes in place.

pub mod config;
mod container;
mod detect;
mod link;
mod memo;
mod syntax;
pub mod tree;

use std::sync::Arc;

pub use syntax::Syntax;

use crate::base::{FileId, Span, Text};
use crate::files::Files;
use crate::form::{Expr, Problem, Template};
use config::Overrides;
pub use config::Settings;
use container::Source;
use detect::{Candidate, Container, Sign};
use link::{Library, Linker};

/// The prompts of one file, and what kept any part of it from being read.
#[derive(Debug, Default)]
pub struct Document {
    pub templates: Vec<Template>,
    pub problems: Vec<Problem>,
    /// What was passed over though nothing is wrong with the file.
    pub gaps: Vec<Problem>,
}

/// Reads the templates of one project. Threads share it, so that a partial is parsed once.
pub struct Reader<'p> {
    pub files: &'p Files,
    settings: Settings<'p>,
    library: Library<'p>,
    baml: container::baml::Projects,
}

impl<'p> Reader<'p> {
    pub fn new(files: &'p Files, settings: Settings<'p>) -> Self {
        Self { files, settings, library: Library::new(files), baml: Default::default() }
    }

    /// The file's prompts, if it looks like a prompt file. Most other files are told by their path,
    /// and never opened.
    pub fn discover(&self, file: FileId) -> Document {
        let path = self.files.path(file);
        if let Some(document) = container::joined::read(self, file) {
            return document;
        }
        let candidate = match self.settings.named.contains(&file) {
            true => Candidate::named(path),
            false => Candidate::of(path).map(|it| it.among(path, self.files)),
        };
        match (self.overrides(file).is_prompt, candidate) {
            (Some(true), _) => self.read(file),
            (None, Some(candidate)) if candidate.is_worth_opening() => self.open(file, candidate),
            _ => Document::default(),
        }
    }

    /// The file's prompts, when source code is known to send it to a model.
    pub fn read(&self, file: FileId) -> Document {
        let candidate = Candidate::of(self.files.path(file));
        let container = candidate.map_or(Container::Document, |candidate| candidate.container);
        self.open(file, Candidate { container, sign: Sign::Certain })
    }

    /// Lowers a template held in a string of source code, guessing its syntax if none is given.
    pub fn lower_string(&self, text: &Text, syntax: Option<Syntax>) -> Result<Expr, Problem> {
        let syntax = syntax.unwrap_or_else(|| syntax::guess(text.as_str()));
        Linker::new(&self.library).link(&syntax.parse(text)?, syntax, text.span())
    }

    fn overrides(&self, file: FileId) -> Overrides {
        Overrides::of(self.files.path(file), self.settings.templates)
    }

    fn open(&self, file: FileId, candidate: Candidate) -> Document {
        let files = self.files;
        let is_wanted = |text: &str| match candidate.container {
            _ if candidate.sign == Sign::Certain => true,
            Container::Data(_) => detect::may_hold_prompts(candidate.sign, text),
            Container::Dotprompt if text.contains("---") => true,
            _ => detect::is_prompt_text(candidate, files.path(file), text),
        };
        let about_file =
            |message: &str| vec![Problem { span: Span::new(file, 0..0), message: message.into() }];
        match files.text_if(file, is_wanted) {
            Ok(Some(text)) => match detect::size_refusal(candidate, text) {
                Some(reason) => Document { gaps: about_file(&reason), ..Document::default() },
                None => Source::new(self, file, text, candidate).read(),
            },
            Err(reason) if candidate.sign >= Sign::Strong => {
                Document { problems: about_file(reason), ..Document::default() }
            }
            _ => Document::default(),
        }
    }
}

/// Whether a file's ending makes it a template, wherever it is.
pub fn is_template_file(path: &str) -> bool {
    let ending = crate::form::extension(path);
    matches!(ending.as_str(), "prompt" | "prompty")
        || detect::words().extensions.templates.contains_key(ending.as_str())
}

pub fn endings() -> impl Iterator<Item = &'static str> {
    detect::words().extensions.templates.keys().map(|it| it.as_str())
}

/// The syntax of a whole file, by the config, its extension and its tags.
pub fn syntax_of(files: &Files, templates: &[config::TemplateSettings], file: FileId) -> Syntax {
    let path = files.path(file);
    let usual = match Candidate::of(path).map(|candidate| candidate.container) {
        Some(Container::Template(syntax)) => syntax,
        Some(Container::Prompty | Container::Baml) => Syntax::Jinja,
        Some(Container::Dotprompt) => Syntax::Handlebars,
        Some(Container::Poml) => Syntax::Poml,
        _ => Syntax::Plain,
    };
    let guessed = || container::text::choose(usual, files.text_or_empty(file));
    Overrides::of(path, templates).syntax.unwrap_or_else(guessed)
}

/// A file's text as template engines read it, with `\n` for each line end.
fn whole_text(source: &Arc<str>, file: FileId) -> Text {
    if source.contains('\r') {
        Text::decoded(&source.replace("\r\n", "\n"), source, file, 0)
    } else {
        Text::verbatim(source, Span::new(file, 0..source.len()))
    }
}
