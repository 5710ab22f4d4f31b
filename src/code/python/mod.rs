//! The Python front end.

mod definitions;
mod expressions;
mod statements;

use ruff_text_size::Ranged;

use super::builder::{Builder, Walk};
use crate::base::Span;
use crate::form::{Module, Name, Problem};

struct Python<'a> {
    builder: Builder<'a>,
    /// The names that the current function declares `global` or `nonlocal`.
    outer_names: Vec<Name>,
}

pub fn lower(builder: Builder) -> Result<Module, Problem> {
    let parsed = ruff_python_parser::parse_module(builder.source)
        .map_err(|error| builder.syntax_error(error.location.into(), &error.error))?;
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
