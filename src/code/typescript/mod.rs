//! The TypeScript and JavaScript front end.

mod definitions;
mod expressions;
mod modules;
mod patterns;
mod statements;
mod types;

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use super::builder::{Builder, Walk};
use crate::base::Span;
use crate::form::{Expr, Module, Problem};

struct TypeScript<'a> {
    builder: Builder<'a>,
    /// Whether a `break` here leaves a `switch`, not a loop.
    in_switch: bool,
    /// Assignments for `export { a as b }`, which may come before `a` is defined.
    renamed_exports: Vec<Expr>,
}

pub fn lower(builder: Builder, extension: &str) -> Result<Module, Problem> {
    let allocator = Allocator::default();
    let source_type = match extension {
        "ts" | "mts" | "cts" | "vue" | "svelte" | "astro" => SourceType::ts(),
        "tsx" => SourceType::tsx(),
        _ => SourceType::jsx(),
    };
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parse = |source_type: SourceType| {
        let parser = Parser::new(&allocator, builder.source, source_type.with_unambiguous(true));
        parser.with_options(options).parse()
    };
    let mut parsed = parse(source_type);
    // Many tools accept types in a `.js` file, and a Vue script may hold JSX.
    if parsed.panicked && (source_type.is_javascript() || extension == "vue") {
        parsed = parse(SourceType::tsx());
    }
    // The errors that the parser gets past, such as a misplaced modifier, leave the tree whole.
    if parsed.panicked {
        let error = parsed.diagnostics.errors().last();
        let at =
            error.and_then(|error| error.labels.first()).map_or(0, |label| label.offset() as usize);
        return Err(builder.syntax_error(at..at, error.map_or("unexpected text", |it| &it.message)));
    }
    let mut script = TypeScript { builder, in_switch: false, renamed_exports: Vec::new() };
    let mut body = script.statements(&parsed.program.body);
    body.append(&mut script.renamed_exports);
    script.builder.finish(body)
}

impl<'a> Walk<'a> for TypeScript<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl TypeScript<'_> {
    fn span(&self, node: &impl GetSpan) -> Span {
        let span = node.span();
        self.builder.span(span.start as usize..span.end as usize)
    }
}
