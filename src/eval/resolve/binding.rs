//! What the project's code gives to a template's placeholders.

use super::{Arguments, Resolver};
use crate::base::FileId;
use crate::eval::library::Effect;
use crate::eval::placeholder;
use crate::eval::program::FunctionRef;
use crate::eval::summary::{Summary, TermId, TermKind};
use crate::eval::templates::file_name;
use crate::eval::value::{Kind, Place, Value};
use crate::form::{FunctionId, Language, Operator};
use crate::tier::words::has_word;

/// More places than this do not all mean one template or placeholder.
const MAX_PLACES: usize = 24;

impl Resolver<'_> {
    /// What the calls that render a template file pass to it.
    pub fn context_of(&mut self, template: FileId) -> Value {
        let program = &self.world.program;
        let name = file_name(program.files.path(template));
        let mut contexts = Vec::new();
        for (file, offsets) in program.files_naming(name).into_iter().take(MAX_PLACES) {
            let mut functions = program.functions_at(file, offsets);
            // A template that is loaded once, at the top of a file, is rendered anywhere in it.
            if functions.iter().any(|it| {
                it.id == FunctionId::TOP_LEVEL
                    || super::hole::is_constructor(&program.function(*it).name)
            }) {
                functions = program.functions(file).map(|(function, _)| function).collect();
            }
            for function in functions {
                contexts.extend(self.contexts_in(function, template, name));
            }
        }
        Value::any(contexts).unwrap_or_else(Value::nothing)
    }

    fn contexts_in(&mut self, function: FunctionRef, template: FileId, name: &str) -> Vec<Value> {
        let program = &self.world.program;
        let (summary, language) = (program.summary(function), program.language(function.file));
        let renders = |effect| {
            matches!(effect, Effect::Render | Effect::Format | Effect::Replace | Effect::Execute)
        };
        let may_render = |term: TermId| match &summary.term(term).kind {
            TermKind::Call(call) => {
                program.library().may_have(language, &call.name, renders)
                    || is_named_for_templates(&call.name)
                    || call.arguments.iter().any(|it| {
                        summary.literal(it.value).is_some_and(|path| path.ends_with(name))
                    })
            }
            _ => false,
        };
        let terms = summary.terms().filter(|&(id, term)| match term.kind {
            TermKind::Changed { call, argument: Some(0), .. } => may_render(call),
            _ => may_render(id),
        });
        let terms: Vec<_> = terms.map(|(id, _)| id).take(MAX_PLACES).collect();
        let mut contexts = Vec::new();
        for term in terms {
            let frame = self.open_frame(function);
            self.at(Place { frame, term }).pieces().for_each(|piece| match piece.kind() {
                Kind::Template { file, context } if *file == template && !context.is_empty() => {
                    contexts.push(context.clone())
                }
                _ => {}
            });
        }
        contexts
    }

    /// What the project's tables of variables and its `replace` calls put under a placeholder's name.
    pub fn bindings_of(&mut self, name: &str) -> Vec<Value> {
        let program = &self.world.program;
        let mut values = Vec::new();
        for language in [Language::Python, Language::TypeScript, Language::Go, Language::Rust] {
            let mentions = program.mentions(language, name).unwrap_or_default();
            let is_about_templates = |file| {
                let path = program.files.path(file).to_ascii_lowercase();
                ["template", "prompt", "variable"].iter().any(|word| path.contains(word))
            };
            let likely =
                mentions.iter().copied().filter(|mention| is_about_templates(mention.file));
            for function in program.functions_around(likely).into_iter().take(MAX_PLACES) {
                let (frame, summary) = (self.open_frame(function), program.summary(function));
                for (id, term) in summary.terms() {
                    if let Some(bound) = bound_by(summary, id, name, program.text(function.file)) {
                        let value = self.at(Place { frame, term: bound });
                        let is_function = matches!(value.kind(), Kind::Function { .. });
                        values.push(if is_function {
                            self.invoke(value, &Arguments::default(), frame, term.span)
                        } else {
                            value
                        });
                    }
                }
            }
        }
        values
    }
}

fn is_named_for_templates(call: &str) -> bool {
    has_word(call, &["template", "render"])
}

fn bound_by(summary: &Summary, term: TermId, name: &str, source: &str) -> Option<TermId> {
    let is_name = |term| summary.literal(term) == Some(name);
    match &summary.term(term).kind {
        TermKind::Record { entries, .. } => {
            let key = if entries.iter().any(|&(_, value)| is_name(value)) { "value" } else { name };
            entries.iter().find(|(written, _)| written == key).map(|&(_, value)| value)
        }
        TermKind::Choice { condition: Some(condition), then, .. } => {
            let mut condition = *condition;
            while let TermKind::Binary(Operator::And, _, last) = summary.term(condition).kind {
                condition = last;
            }
            matches!(summary.term(condition).kind, TermKind::Binary(Operator::Equal, _, case) if is_name(case)).then_some(*then)
        }
        TermKind::Call(call) if call.name.to_ascii_lowercase().starts_with("replace") => {
            let [.., pattern, replacement] = &call.arguments[..] else { return None };
            let written =
                summary.literal(pattern.value).or_else(|| source.get(pattern.span.range()))?;
            (placeholder::in_pattern(written)?.1 == name).then_some(replacement.value)
        }
        _ => None,
    }
}
