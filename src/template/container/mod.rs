//! The kinds of file that hold prompts. Each finds its texts, and leaves their tags to a syntax.

pub(super) mod baml;
mod crewai;
mod data;
mod dify;
mod dotprompt;
pub(super) mod front_matter;
pub(super) mod joined;
mod langchain;
mod maps;
mod messages;
mod n8n;
mod prompty;
pub(super) mod roles;
mod semantic_kernel;
pub(super) mod text;

use std::sync::Arc;

use super::config::Overrides;
use super::detect::{Candidate, Container, Sign};
use super::link::Linker;
use super::syntax::cursor::Parsed;
use super::syntax::{guess, make};
use super::tree::Node;
use super::{Document, Reader, Syntax, whole_text};
use crate::base::{FileId, Span, Text};
use crate::form::{Expr, Template};
use crate::model::{Extent, Origin, Role};

/// A file that is being read.
pub(super) struct Source<'a> {
    reader: &'a Reader<'a>,
    file: FileId,
    raw: &'a Arc<str>,
    candidate: Candidate,
    overrides: Overrides,
    linker: Linker<'a>,
    document: Document,
}

impl<'a> Source<'a> {
    pub fn new(
        reader: &'a Reader<'a>,
        file: FileId,
        raw: &'a Arc<str>,
        candidate: Candidate,
    ) -> Self {
        let (overrides, linker) = (reader.overrides(file), Linker::new(&reader.library));
        Self { reader, file, raw, candidate, overrides, linker, document: Document::default() }
    }

    pub fn read(mut self) -> Document {
        let outcome = match self.candidate.container {
            Container::Document => text::read(&mut self, Syntax::Plain),
            Container::Template(syntax) => text::read(&mut self, syntax),
            Container::Data(format) => data::read(&mut self, format),
            Container::Prompty => prompty::read(&mut self),
            Container::Dotprompt => dotprompt::read(&mut self),
            Container::Baml => baml::read(&mut self),
            Container::Poml => text::read(&mut self, Syntax::Poml),
        };
        self.document.problems.extend(outcome.err());
        self.document.problems.dedup();
        self.document
    }

    fn path(&self) -> &'a str {
        self.reader.files.path(self.file)
    }

    fn text(&self) -> Text {
        whole_text(self.raw, self.file)
    }

    fn span(&self) -> Span {
        Span::new(self.file, 0..self.raw.len())
    }

    /// Whether the path alone says that the file holds prompts.
    fn is_signed(&self) -> bool {
        self.candidate.sign >= Sign::Strong
    }

    /// Lowers a text in `syntax`, unless the config names another.
    fn lower(&mut self, text: &Text, syntax: Syntax) -> Parsed {
        let syntax = self.overrides.syntax.unwrap_or(syntax);
        self.linker.link(&syntax.parse(text)?, syntax, text.span())
    }

    /// Lowers a string of a data file, guessing its syntax if none is given. Other nodes give no text.
    fn lower_node(&mut self, node: &Node, syntax: Option<Syntax>) -> Parsed {
        match node.text(self.raw) {
            Some(text) => self.lower(&text, syntax.unwrap_or_else(|| guess(text.as_str()))),
            None => Ok(make::empty(node.span)),
        }
    }

    /// Strings of a data file as messages, each with the name of its role.
    fn lower_messages<'n>(
        &mut self,
        messages: impl IntoIterator<Item = (&'n str, &'n Node)>,
        syntax: Option<Syntax>,
        span: Span,
    ) -> Parsed {
        let mut items = Vec::new();
        for (role, node) in messages {
            items.extend([make::named_role(role, node.span), self.lower_node(node, syntax)?]);
        }
        Ok(make::concat(items, span))
    }

    /// Adds a prompt, or the problem that kept it from being read. The file's other prompts stand.
    fn add(&mut self, template: Parsed<Template>) {
        let includes = std::mem::take(&mut self.linker.includes);
        let gaps = std::mem::take(&mut self.linker.gaps);
        match template {
            Ok(template) => {
                self.document.gaps.extend(gaps);
                let role = self.overrides.role.unwrap_or(template.role);
                self.document.templates.push(Template { includes, role, ..template });
            }
            Err(problem) => self.document.problems.push(problem),
        }
    }
}

/// A prompt that shows all of its messages, and is defined at `span`.
fn template(span: Span, symbol: &str, body: Expr) -> Template {
    Template {
        span,
        symbol: symbol.to_owned(),
        origin: Origin::Template,
        extent: Extent::Messages,
        role: Role::Unstated,
        model: None,
        body,
        includes: Vec::new(),
    }
}

/// The model at the first of these dotted paths that has one, unless a variable stands for it.
fn model_at(node: &Node, paths: &[&str]) -> Option<String> {
    let model = paths.iter().find_map(|path| node.str_at(path))?;
    // A placeholder is no id, and nor is the sentence under `model` in a file of translations.
    (!model.contains(['{', '$', '<', ' ']) && !model.is_empty()).then(|| model.to_owned())
}
