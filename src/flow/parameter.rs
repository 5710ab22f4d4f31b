//! Fills parameters: from the call being followed, else from every caller, else by name.

use std::rc::Rc;

use super::trail::StepKind;
use super::value::{FrameId, Guard, Kind, Lazy, Place, Provenance, Value};
use super::{Arguments, Binding, Evaluator, Frame, Limit, Target};
use crate::base::Span;
use crate::form::{Parameter, ParameterKind};
use crate::semantic::{Call, FunctionRef, TermId, TermKind};

impl Evaluator<'_> {
    pub(super) fn parameter(&mut self, place: Place, frame: &Frame, index: usize) -> Value {
        let Some(function) = frame.function else { return Value::nothing() };
        let parameter = &self.program.function(function).parameters[index];
        let value = match &frame.binding {
            Binding::Called { arguments, .. } => self.argument(place, function, index, arguments),
            _ if self.focus.ascends(Some(&parameter.name)) && !self.is_a_service(parameter) => {
                self.given_by_callers(place.frame, index)
            }
            _ => None,
        };
        let value = value.unwrap_or_else(|| Self::hole(&parameter.name, parameter.span));
        self.declare(value, parameter.declared.as_ref()).step(
            StepKind::Received,
            &parameter.name,
            parameter.span,
        )
    }

    /// An object such as `agent: Agent` is handed all over a program. Its class's stores say what its
    /// fields hold, far sooner than its callers do.
    fn is_a_service(&self, parameter: &Parameter) -> bool {
        const MANY_FIELDS: usize = 20;
        (parameter.declared.as_ref())
            .and_then(|it| self.program.class_named(self.program.unwrapped(it)))
            .is_some_and(|class| self.program.definition(class).fields.len() > MANY_FIELDS)
    }

    /// What one call gives a parameter, or nothing if that cannot be told.
    fn argument(
        &mut self,
        place: Place,
        function: FunctionRef,
        index: usize,
        arguments: &Arguments,
    ) -> Option<Value> {
        let program = self.program;
        let parameters = &program.function(function).parameters;
        let name = &parameters[index].name;
        match parameters[index].kind {
            ParameterKind::Rest => return Some(self.list_of(arguments, index)),
            ParameterKind::Keywords => {
                let is_taken = |key: &str| parameters.iter().any(|parameter| parameter.name == key);
                return Some(self.record_of(arguments, is_taken));
            }
            ParameterKind::Single => {}
        }
        if let Some((given, span)) = arguments.given(index, name) {
            return Some(self.force(given).step(StepKind::Passed, "", span));
        }
        for spread in &arguments.spreads {
            let spread = self.force(spread);
            match self.written_field(&spread, name) {
                None if spread.holds().records || spread.is_empty() => {}
                given => return given,
            }
        }
        let default = program.summary(function).parameter_defaults[index];
        Some(default.map_or_else(Value::nothing, |default| self.at(place.beside(default))))
    }

    /// What the call of a frame may give the parameter at an index.
    pub fn given(&self, frame: FrameId, index: usize) -> Vec<Lazy> {
        let frame = self.frame(frame);
        match (&frame.binding, frame.function) {
            (Binding::Called { arguments, .. }, Some(function)) => {
                arguments.bound_to(&self.program.function(function).parameters, index)
            }
            _ => Vec::new(),
        }
    }

    /// What the callers of an open frame's function pass for a parameter. Each caller's value is
    /// read in that caller's frame and stands under its call, so that two parameters agree on it.
    pub fn given_by_callers(&mut self, open: FrameId, index: usize) -> Option<Value> {
        let function = self.frame(open).function?;
        let parameter = &self.program.function(function).parameters[index];
        let (name, span) = (&parameter.name, parameter.span);
        let calls = match self.budget.may_ascend().and_then(|()| self.calls_of(function)) {
            Ok(calls) => calls,
            Err(limit) => return Some(Value::input(Provenance::Gap(limit), span)),
        };
        let own = Place { frame: open, term: TermId::NOTHING };
        if calls.is_empty() {
            // A default that is no mere literal is what the function is meant to use.
            let summary = self.program.summary(function);
            let default = summary.parameter_defaults[index].filter(|&default| {
                matches!(
                    summary.term(default).kind,
                    TermKind::Closure(_)
                        | TermKind::Call(_)
                        | TermKind::Field { .. }
                        | TermKind::Free(_)
                )
            })?;
            return Value::any([Self::hole(name, span), self.at(own.beside(default))]);
        }
        let outer = match self.budget.ascend(calls.len()) {
            Ok(outer) => outer,
            Err(limit) => return Some(Value::input(Provenance::Gap(limit), span)),
        };
        let (mut values, mut unknown) = (Vec::new(), None);
        for &(call, is_guessed) in calls.iter() {
            if let Err(limit) = self.budget.may_follow() {
                unknown = Some(Value::input(Provenance::Gap(limit), span));
                break;
            }
            let summary = &self.frame(call.frame).summary;
            let TermKind::Call(written) = &summary.term(call.term).kind else { continue };
            let arguments = Arguments::of(call, written);
            let is_left_out = calls.len() > 1
                && matches!(arguments.given(index, name), Some((Lazy::At(at), _)) if self.focus.leaves_out(name, summary, written, at.term));
            match (!is_left_out).then(|| self.argument(own, function, index, &arguments)).flatten()
            {
                Some(value) if value.is_empty() => {}
                Some(value) if is_guessed => {
                    values.push((call, value.step(StepKind::Guessed, "", span)))
                }
                Some(value) => values.push((call, value)),
                None => unknown = unknown.or(Some(Self::hole(name, span))),
            }
        }
        self.budget.distance = outer;
        let under_its_call = |rest: Option<Value>, (condition, value)| {
            let guard = Some(Guard { condition, span, is_caller: true });
            Some(rest.into_iter().fold(value, |value, rest| Value::choice(guard, value, rest)))
        };
        values.into_iter().rev().fold(unknown, under_its_call)
    }

    /// The calls that run a function, each with whether it was matched by name alone.
    pub fn calls_of(&mut self, function: FunctionRef) -> Result<Rc<[(Place, bool)]>, Limit> {
        if let Some(known) = self.callers.get(&function) {
            return Ok(Rc::clone(known));
        }
        let too_common = self.budget.seen_from_afar(Limit::CommonName);
        let candidates = self.program.calls_of(function).map_err(|_| too_common)?;
        let outer = self.budget.ascend(candidates.len())?;
        self.callers.insert(function, Rc::default());
        let confirmed = candidates.into_iter().filter_map(|(caller, term)| {
            let TermKind::Call(call) = &self.program.summary(caller).term(term).kind else {
                return None;
            };
            let place = self.open_frame(caller).at(term);
            Some((place, self.reaches(place, call, function)?))
        });
        let calls: Rc<[_]> = confirmed.collect();
        self.budget.distance = outer;
        self.callers.insert(function, Rc::clone(&calls));
        Ok(calls)
    }

    /// If a call runs the function, whether that is a guess.
    fn reaches(&mut self, place: Place, call: &Call, wanted: FunctionRef) -> Option<bool> {
        // A call that picks from a table is written for each of its entries, whichever it picks today.
        let program = self.program;
        let entry = |it: FunctionRef| {
            let function = program.function(it);
            (it.file, function.parent, &function.owner, &function.name)
        };
        let is_wanted = |value: &&Value| matches!(value.kind(), Kind::Function { function, .. } if entry(*function) == entry(wanted));
        match self.target(place, call) {
            Target::Functions(functions) => Some(
                functions
                    .iter()
                    .find(is_wanted)?
                    .trail
                    .steps()
                    .any(|it| it.kind == StepKind::Guessed),
            ),
            Target::Class(class) => {
                (self.program.constructor(class) == Some(wanted)).then_some(false)
            }
            _ => None,
        }
    }

    pub(super) fn receiver(&mut self, frame: &Frame, span: Span) -> Value {
        let function = frame.function.map(|function| self.program.function(function));
        let owner = function.and_then(|function| function.owner.as_ref());
        let mut receiver = frame.receiver.clone().unwrap_or_else(|| Self::hole("self", span));
        // Once a subclass's method runs, the object is of no other subclass.
        let is_vaguer = |class| frame.function.is_some_and(|it| self.inherits(it, Some(class)));
        if let Some(owner) = owner.filter(|_| self.class_of(&receiver).is_none_or(is_vaguer)) {
            receiver.declared = Some(super::class::type_named(owner, span));
        }
        receiver
    }
}
