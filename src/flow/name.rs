//! The values of names that a function does not bind: those of enclosing functions and of modules.

use super::trail::StepKind;
use super::value::{FrameId, Kind, Place, Provenance, Value};
use super::{Binding, Evaluator, Frame};
use crate::base::Span;
use crate::form::Language;
use crate::knowledge::Effect;
use crate::model::Precision;
use crate::semantic::{Definition, FunctionRef, Term, TermKind};

impl Evaluator<'_> {
    pub(super) fn free_name(
        &mut self,
        id: FrameId,
        frame: &Frame,
        name: &str,
        span: Span,
    ) -> Value {
        if let Binding::Context(context) = &frame.binding {
            return self.placeholder(context, name, span);
        }
        if let Some(variable) = self.captured(id, name) {
            let value = self.at(variable);
            // In `blocks.map(b => { left -= 1 })`, earlier calls of the closure have changed it.
            let is_number = |it: &Value| matches!(it.kind(), Kind::Number(_) | Kind::Bool(_));
            let is_set = |(_, it): (_, &Term)| matches!(&it.kind, TermKind::Named { name: set, .. } if set == name);
            if value.pieces().all(is_number) && frame.summary.terms().any(is_set) {
                return Value::input(Provenance::Tally, span);
            }
            return value;
        }
        let found = self.program.global(span.file, name);
        self.defined(found.unwrap_or_else(|| Definition::External(name.into())), span)
    }

    /// The variable of an enclosing function that a name stands for.
    pub fn captured(&mut self, mut frame: FrameId, name: &str) -> Option<Place> {
        loop {
            let inner = self.frame(frame);
            let parent = self.program.enclosing(inner.function?)?;
            frame = inner.scope.unwrap_or_else(|| self.open_frame(parent));
            if let Some(&term) = self.frame(frame).summary.variables.get(name) {
                return Some(self.in_its_round(Place { frame, term }));
            }
        }
    }

    /// A closure that is made in a loop sees a variable as that round leaves it, not as the loop does.
    fn in_its_round(&self, last: Place) -> Place {
        let frame = self.frame(last.frame);
        let Some(round) = &frame.round else { return last };
        let outer = self.in_its_round(Place { frame: round.outer, ..last });
        let is_inside =
            |term| frame.summary.loops.get(&round.current).is_none_or(|it| term < it.end);
        match frame.summary.term(outer.term).kind {
            _ if outer.frame != round.outer => outer,
            TermKind::Looped { current, after, .. } if current == round.current => {
                last.beside(after)
            }
            _ if is_inside(outer.term) => last.beside(outer.term),
            _ => outer,
        }
    }

    pub(super) fn defined(&mut self, definition: Definition, span: Span) -> Value {
        match definition {
            Definition::Variable(file, term) => {
                let frame = self.open_frame(FunctionRef::top_level(file));
                self.module_variable(Place { frame, term })
            }
            Definition::Type(class) => Kind::Class(class).into(),
            Definition::Module(module) => Kind::Module(module).into(),
            Definition::Template(file) => Kind::Template { file, context: Value::nothing() }.into(),
            Definition::External(path) => Kind::External(path, span).into(),
        }
    }

    /// What top-level code gives a variable, with what functions may assign or add to it.
    fn module_variable(&mut self, place: Place) -> Value {
        if let Some(known) = self.module_variables.get(&place) {
            return known.clone();
        }
        let mut value = self.at(place);
        let summary = &self.frame(place.frame).summary;
        let term = summary.untouched(place.term);
        let TermKind::Named { name, .. } = &term.kind else { return value };
        let is_fixed =
            matches!(value.kind(), Kind::Function { .. } | Kind::Class(_) | Kind::Module(_));
        self.module_variables.insert(place, value.clone());
        let is_wanted = !is_fixed && self.focus.ascends(None) && self.budget.may_ascend().is_ok();
        let Some(Ok(outer)) = is_wanted.then(|| self.budget.ascend(1)) else { return value };
        let mut writers = Vec::new();
        for (writer, local) in
            self.program.writers_of_variable(term.span.file, name, value.is_empty())
        {
            let summary = self.program.summary(writer);
            for &(_, term) in summary.module_writes.iter().filter(|it| it.0 == local) {
                writers.push(writer);
                let frame = self.open_frame(writer);
                let written = self.at(Place { frame, term });
                let written = self.left_by(written, writer, &local, summary.term(term).span);
                value = match summary.term(term).kind {
                    TermKind::Named { .. } => Value::choice(None, value, written),
                    _ if written.holds().items => value
                        .clone()
                        .join(Value::choice(None, written, Value::nothing()))
                        .instead_of(&value),
                    _ => value,
                };
            }
        }
        writers.dedup();
        let value = self.sorted_by_any(value, &writers, name);
        self.budget.distance = outer;
        self.module_variables.insert(place, value.clone());
        value
    }

    pub(super) fn placeholder(&mut self, context: &Value, name: &str, span: Span) -> Value {
        let bound = self
            .written_field(context, name)
            .filter(|value| !matches!(value.kind(), Kind::Nothing));
        let Some(bound) = bound else {
            return Value::input(Provenance::Placeholder(name.into()), span);
        };
        // LangChain calls a function that is bound to a placeholder each time that it fills it.
        let is_clock = matches!(bound.kind(), Kind::External(path, _) if self.program.library().function(Language::Python, path) == Some(Effect::Clock));
        let value = if is_clock {
            Value::input(
                Provenance::Clock(bound.name().cloned().unwrap_or_default(), Precision::Second),
                span,
            )
        } else {
            bound
        };
        value.step(StepKind::Bound, name, span)
    }
}
