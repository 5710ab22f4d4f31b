//! Sinks that are long texts for a model, whose role and place in a request do not show.
//!
//! ```python
//! prompt = f"Sum up this ticket in three lines. […] {ticket}"
//! self.helper.ask(prompt)
//! ```

use super::{SinkKind, SinkSearch};
use crate::base::FileId;
use crate::base::names::Phrases;
use crate::form::{DOCSTRING, Expr, ExprKind, Function, FunctionId, Operator};
use crate::knowledge::Effect;
use crate::semantic::{Call, FunctionRef, Program, TermId, TermKind};

/// A shorter text is as likely a question for a person, or a line of a log.
const PROMPT_BYTES: usize = 100;

/// The functions of a file that write out so much text, beside a name that speaks of prompts.
pub fn writers_of_texts(program: &Program, file: FileId) -> Vec<FunctionRef> {
    let Some(clues) = program.clues_in(file) else { return Vec::new() };
    let names = &program.known.sinks().texts;
    let mut functions = match names.within(program.stem(file)) {
        true => program.functions(file).map(|it| it.0).collect(),
        false => program.functions_at(file, &clues.texts),
    };
    functions.retain(|&it| {
        let size = |expr| prose_in(expr, names);
        it.id == FunctionId::TOP_LEVEL
            || program.function(it).body.iter().map(size).sum::<usize>() >= PROMPT_BYTES
    });
    functions
}

fn prose_in(expr: &Expr, names: &Phrases) -> usize {
    let mut bytes = match &expr.kind {
        ExprKind::Text(text) => prose(text.as_str()),
        ExprKind::Name(name) | ExprKind::Field(_, name) => of_constant(name, names),
        _ => 0,
    };
    expr.for_each_child(&mut |child| bytes += prose_in(child, names));
    bytes
}

/// `RESEARCH_PROMPT` is written elsewhere, and filled here.
fn of_constant(name: &str, names: &Phrases) -> usize {
    if !name.contains(char::is_lowercase) && names.within(name) { PROMPT_BYTES } else { 0 }
}

fn prose(text: &str) -> usize {
    if text.contains([' ', '。', '，']) { text.len() } else { 0 }
}

impl SinkSearch<'_> {
    pub(super) fn texts(&mut self, function: &Function) {
        let (summary, names) = (self.summary, &self.sinks.texts);
        let sizes = self.sizes();
        let is_long = |term: &TermId| sizes[term.0 as usize] >= PROMPT_BYTES;
        let in_prompts = names.within(self.program.stem(self.function.file));
        let is_constant = in_prompts && self.function.id == FunctionId::TOP_LEVEL;

        let mut texts = Vec::new();
        for (name, term) in self.variables().filter(|it| is_long(&it.1)) {
            texts.extend(
                (is_constant && name != DOCSTRING || names.within(name))
                    .then_some((term, name.as_str())),
            );
        }
        // A short `system` is as likely an operating system.
        if let Some(&term) = summary.variables.get("system").filter(|it| is_long(it)) {
            self.add(SinkKind::System, term, "system");
        }
        if in_prompts || names.within(&function.name) {
            texts.push((summary.result, ""));
        }
        for (_, term) in summary.terms() {
            match &term.kind {
                TermKind::Call(call)
                    if call.arguments.iter().any(|it| is_long(&it.value))
                        && self.takes_a_prompt(call) =>
                {
                    texts.extend(call.arguments.iter().map(|it| (it.value, "")));
                }
                TermKind::Record { declared, entries }
                    if entries.iter().any(|it| is_long(&it.1)) =>
                {
                    let mut keys =
                        entries.iter().map(|it| &it.0).chain(declared.iter().map(|it| &it.name));
                    let is_a_turn = is_constant || keys.any(|it| self.sinks.turn_makers.ends(it));
                    texts.extend(
                        entries
                            .iter()
                            .filter(|it| is_a_turn || names.within(&it.0))
                            .map(|it| (it.1, "")),
                    );
                }
                _ => {}
            }
        }
        texts.retain(|it| is_long(&it.0));
        texts.sort_unstable_by(|first, second| second.cmp(first));
        for (term, name) in texts {
            if !self
                .found
                .iter()
                .rev()
                .take(32)
                .any(|sink| summary.depends(sink.term, |it| it == term))
            {
                self.add(SinkKind::Text, term, name);
            }
        }
    }

    fn takes_a_prompt(&self, call: &Call) -> bool {
        let (known, path) = (self.program.known.caches(), self.summary.path(call.callee));
        let mut names = call.keywords().map(|it| it.0).chain([&call.name]);
        names.any(|it| self.sinks.texts.within(it) || self.sinks.turn_makers.ends(it))
            || known.model_verbs.at_an_edge(&call.name) && known.model_subjects.within(&path)
    }

    /// For each term, the most bytes of prose that this function writes into it as text.
    fn sizes(&self) -> Vec<usize> {
        use Effect::*;
        let mut sizes: Vec<usize> = Vec::new();
        for (_, term) in self.summary.terms() {
            let of = |it: TermId| sizes[it.0 as usize];
            let all = || term.kind.operands().into_iter().map(of).fold(0, usize::saturating_add);
            sizes.push(match &term.kind {
                TermKind::Text(text) => prose(text.as_str()),
                TermKind::Free(name) => of_constant(name, &self.sinks.texts),
                TermKind::Field { of: holder, name, .. } => {
                    of(*holder).max(of_constant(name, &self.sinks.texts))
                }
                TermKind::Choice { then, otherwise, .. } => of(*then).max(of(*otherwise)),
                TermKind::Call(call)
                    if self.may_have(
                        call,
                        &[
                            Keep, Format, Printf, Replace, Template, Join, JoinOnto, Append, Write,
                            Or,
                        ],
                    ) =>
                {
                    all()
                }
                TermKind::Concat(_)
                | TermKind::Binary(Operator::Add | Operator::Remainder | Operator::Or, ..)
                | TermKind::Item { key: None, .. }
                | TermKind::Named { .. }
                | TermKind::Used { .. }
                | TermKind::Slice { .. }
                | TermKind::Changed { .. }
                | TermKind::Looped { .. } => all(),
                _ => 0,
            });
        }
        sizes
    }
}
