//! The Python front end.

mod definitions;
mod expressions;
mod statements;

use ruff_python_parser::Mode;
use ruff_text_size::Ranged;

use super::builder::{Builder, Walk};
use crate::base::Span;
use crate::files::CELL_MARK;
use crate::files::kinds::speaks_of_prompts;
use crate::form::{Module, Name, Problem};

struct Python<'a> {
    builder: Builder<'a>,
    /// The names that the current function declares `global` or `nonlocal`.
    outer_names: Vec<Name>,
}

pub fn lower(builder: Builder, is_notebook: bool) -> Result<Module, Problem> {
    let mode = if is_notebook { Mode::Ipython } else { Mode::Module };
    let parse = |source: &str| ruff_python_parser::parse(source, mode.into());
    let mut parsed = parse(builder.source);
    // Jupyter runs cells one by one, and `pip install x` or a half-written one stops no other.
    if is_notebook && parsed.is_err() {
        let readable = |cell: &str| match speaks_of_prompts(cell) || parse(cell).is_ok() {
            true => cell.to_owned(),
            false => "\n".repeat(cell.len()),
        };
        parsed =
            parse(&builder.source.split_inclusive(CELL_MARK).map(readable).collect::<String>());
    }
    let parsed =
        parsed.map_err(|error| builder.syntax_error(error.location.into(), &error.error))?;
    let parsed = parsed.try_into_module().expect("both modes give a module");
    let mut python = Python { builder, outer_names: Vec::new() };
    let body = python.statements(parsed.suite());
    python.builder.finish(body)
}

impl<'a> Walk<'a> for Python<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl Python<'_> {
    fn span(&self, node: &impl Ranged) -> Span {
        self.builder.span(node.range().into())
    }
}
