//! Front ends for prompt templates and data files. Containers and syntaxes vary apart.

use crate::form::{Expr, Problem, Template};
use crate::project::Project;
use crate::prompt::{FileId, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    Jinja,
    Handlebars,
    Go,
    /// Python's `str.format`.
    Format,
    /// `{{name}}`, replaced as it stands.
    Bare,
    SemanticKernel,
}

/// The prompts of one file, and what kept any part of it from being read.
#[derive(Debug, Default)]
pub struct Document {
    pub templates: Vec<Template>,
    pub problems: Vec<Problem>,
}

/// Reads the templates of one project. Threads share it, so that a partial is parsed once.
pub struct Reader<'p> {
    pub project: &'p Project,
}

impl<'p> Reader<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self { project }
    }

    /// The file's prompts, if it looks like a prompt file. Most other files are told by their path,
    /// and never opened.
    pub fn discover(&self, _file: FileId) -> Document {
        Document::default()
    }

    /// The file's prompts, when source code is known to send it to a model.
    pub fn read(&self, _file: FileId) -> Document {
        Document::default()
    }

    /// Lowers a template held in a string of source code, guessing its syntax if none is given.
    pub fn lower_string(&self, text: &Text, _syntax: Option<Syntax>) -> Result<Expr, Problem> {
        Ok(Expr::new(crate::form::ExprKind::Text(text.clone()), text.span()))
    }
}
