//! What the project's code gives to a template's placeholders.

use super::value::{Kind, Place, Value};
use super::{Arguments, Evaluator, slots};
use crate::base::FileId;
use crate::form::{FunctionId, Operator};
use crate::knowledge::{Effect, HINTS};
use crate::semantic::{FunctionRef, Summary, TermId, TermKind, file_name};

/// A name that more files use than this does not mean one template or placeholder in them all.
const MANY_FILES: usize = 48;

impl Evaluator<'_> {
    /// What the calls that render a template file pass to it.
    pub fn context_of(&mut self, template: FileId) -> Value {
        let program = self.program;
        let name = file_name(program.files.path(template));
        let mut contexts = Vec::new();
        let files = program.files_mentioning(name);
        let has_namesakes = program.templates.called(name).len() > 1;
        for &file in if has_namesakes { nearest(&files, template) } else { &files } {
            let mut functions = program.functions_mentioning(file, name);
            // A template that is loaded once, at the top of a file, is rendered anywhere in it.
            if functions
                .iter()
                .any(|it| it.id == FunctionId::TOP_LEVEL || program.is_constructor(*it))
            {
                functions = program.functions(file).map(|(function, _)| function).collect();
                functions.extend(self.importers_of_what_holds(file, name));
            }
            for function in functions {
                contexts.extend(self.contexts_in(function, template, name));
            }
        }
        Value::any(contexts).unwrap_or_else(Value::nothing)
    }

    /// The functions of other files that use a top-level variable which is loaded from a file.
    fn importers_of_what_holds(&self, file: FileId, template: &str) -> Vec<FunctionRef> {
        let program = self.program;
        let summary = program.summary(FunctionRef::top_level(file));
        let is_path = |term| summary.literal(term).is_some_and(|path| path.ends_with(template));
        let holders = summary.variables.iter().filter(|(_, term)| summary.depends(**term, is_path));
        let users = holders
            .flat_map(|(name, _)| program.users_of_name(file, name, None).unwrap_or_default());
        let mut users: Vec<_> = users.map(|(user, _)| user).filter(|it| it.file != file).collect();
        users.sort_unstable();
        users.dedup();
        users
    }

    fn contexts_in(&mut self, function: FunctionRef, template: FileId, name: &str) -> Vec<Value> {
        let program = self.program;
        let (summary, language) = (program.summary(function), program.language(function.file));
        let renders = |effect| {
            matches!(effect, Effect::Render | Effect::Format | Effect::Replace | Effect::Execute)
        };
        let may_render = |term: TermId| match &summary.term(term).kind {
            TermKind::Call(call) => {
                program.library().may_have(language, &call.name, renders)
                    || HINTS.renderers.within(&call.name)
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
        let terms: Vec<_> = terms.map(|(id, _)| id).collect();
        let mut contexts = Vec::new();
        for term in terms {
            let frame = self.open_frame(function);
            let mut made = self.at(Place { frame, term });
            // The project's own loader may hand back an object, in which the file is lost from sight.
            if let TermKind::Call(call) = &summary.term(term).kind
                && !made.holds().text
            {
                let place = Place { frame, term };
                made = self
                    .render_named_template(place, call, &Arguments::of(place, call), None)
                    .unwrap_or(made);
            }
            made.pieces().for_each(|piece| match piece.kind() {
                Kind::Template { file, context } if *file == template && !context.is_empty() => {
                    contexts.push(context.clone())
                }
                _ => {}
            });
        }
        contexts
    }

    /// What the project's tables of variables and its `replace` calls put under a placeholder's name.
    pub fn bindings_of(&mut self, name: &str, home: FileId) -> Vec<Value> {
        let program = self.program;
        let mut values = Vec::new();
        let files = program.files_mentioning(name);
        // A table of placeholders stands beside the code that fills them in, or spells one in capitals.
        let fills = |file| {
            let path = program.files.path(file);
            HINTS.tables.within(path)
                || !name.contains(char::is_lowercase)
                || ["{", "{ "].iter().any(|it| program.text(file).contains(&format!("{it}{name}")))
        };
        let fillers = Vec::from_iter(files.iter().copied().filter(|&file| fills(file)));
        for &file in nearest(&fillers, home) {
            for function in program.functions_mentioning(file, name) {
                let (frame, summary) = (self.open_frame(function), program.summary(function));
                for (id, term) in summary.terms() {
                    if let Some(bound) = bound_by(summary, id, name, program.text(function.file)) {
                        let value = self.at(Place { frame, term: bound });
                        let is_function = matches!(value.kind(), Kind::Function { .. });
                        values.push(if is_function {
                            self.invoke(
                                value,
                                &Arguments::default(),
                                Place { frame, term: id },
                                term.span,
                            )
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

/// Ids follow paths, so the files around `home` in the list are those around it in the project.
fn nearest(files: &[FileId], home: FileId) -> &[FileId] {
    let beside = files.partition_point(|&it| it < home);
    &files[beside.saturating_sub(MANY_FILES)..files.len().min(beside + MANY_FILES)]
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
            (slots::in_pattern(written)?.1 == name).then_some(replacement.value)
        }
        _ => None,
    }
}
