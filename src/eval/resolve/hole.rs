//! Fills parameters: from the call being followed, else from every caller, else by name.

use super::Target;
use super::{Arguments, Binding, Frame, Resolver};
use crate::base::Span;
use crate::eval::program::{FunctionRef, Usage};
use crate::eval::summary::{Call, TermId, TermKind};
use crate::eval::trail::StepKind;
use crate::eval::value::{Kind, Lazy, Place, Value};
use crate::form::{Function, Language, ParameterKind};

/// A function with more callers than this is general, and its parameters mean no one thing.
const MAX_CALLERS: usize = 20;
/// Further from the prompt, a few callers are enough to mix values that never meet at run time.
const MAX_FURTHER_CALLERS: usize = 4;

impl Resolver<'_> {
    pub(super) fn parameter(&mut self, place: Place, frame: &Frame, index: usize) -> Value {
        let Some(function) = frame.function else { return Value::nothing() };
        let parameter = &self.world.program.function(function).parameters[index];
        let value = match &frame.binding {
            Binding::Called { arguments, .. } => self.argument(place, function, index, arguments),
            _ => self.given_by_callers(place, function, index),
        };
        let value = value.unwrap_or_else(|| Self::hole(&parameter.name, parameter.span));
        self.declare(value, parameter.declared.as_ref()).step(
            StepKind::Received,
            &parameter.name,
            parameter.span,
        )
    }

    /// What one call gives a parameter, or nothing if that cannot be told.
    fn argument(
        &mut self,
        place: Place,
        function: FunctionRef,
        index: usize,
        arguments: &Arguments,
    ) -> Option<Value> {
        let program = &self.world.program;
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
                None if spread.holds().records => {}
                given => return given,
            }
        }
        let default = program.summary(function).parameter_defaults[index];
        Some(default.map_or_else(Value::nothing, |default| self.at(place.beside(default))))
    }

    fn given_by_callers(
        &mut self,
        place: Place,
        function: FunctionRef,
        index: usize,
    ) -> Option<Value> {
        let definition = self.world.program.function(function);
        let parameter = &definition.parameters[index];
        if !self.budget.may_ascend() || self.world.is_history(&parameter.name) {
            return None;
        }
        self.budget.distance += 1;
        let limit = if self.budget.distance == 1 { MAX_CALLERS } else { MAX_FURTHER_CALLERS };
        let calls = self.calls_of(function, definition, limit);
        // Each of several system prompts is judged where it is made, not all as one.
        let stands_apart = calls.len() > 1 && self.world.sinks().is_system_prompt(&parameter.name);
        let mut values = Vec::new();
        for call in &calls {
            let frame = self.frame(call.frame);
            let TermKind::Call(written) = &frame.summary.term(call.term).kind else { continue };
            let arguments = Arguments::of(*call, written);
            let given = arguments.given(index, &parameter.name);
            let value = match given {
                Some((Lazy::At(at), _))
                    if stands_apart
                        && self.world.sinks().is_sink(&frame.summary, written, at.term) =>
                {
                    None
                }
                _ => self.argument(place, function, index, &arguments),
            };
            values.push(value);
        }
        self.budget.distance -= 1;
        let is_partly_unknown = values.iter().any(Option::is_none);
        let values: Vec<_> =
            values.into_iter().flatten().filter(|value| !value.is_empty()).collect();
        let unknown = (is_partly_unknown && !values.is_empty())
            .then(|| Self::hole(&parameter.name, parameter.span));
        // With no caller in sight, a default that is no mere literal is what the function is meant to use.
        let summary = self.world.program.summary(function);
        let is_telling = |&default: &TermId| {
            matches!(
                summary.term(default).kind,
                TermKind::Closure(_) | TermKind::Call(_) | TermKind::Field { .. }
            )
        };
        if calls.is_empty()
            && let Some(default) = summary.parameter_defaults[index].filter(is_telling)
        {
            return Value::any([
                Self::hole(&parameter.name, parameter.span),
                self.at(place.beside(default)),
            ]);
        }
        Value::any(values.into_iter().chain(unknown))
    }

    fn calls_of(
        &mut self,
        function: FunctionRef,
        definition: &Function,
        limit: usize,
    ) -> Vec<Place> {
        let program = &self.world.program;
        let language = program.language(function.file);
        let name = match &definition.owner {
            Some(owner) if is_constructor(&definition.name) => owner,
            _ => &definition.name,
        };
        let is_local =
            definition.parent.is_some_and(|parent| parent.0 > 0) && definition.owner.is_none();
        let mentions = match name.as_str() {
            "" => return Vec::new(),
            _ if is_local => program.mentions_in(function.file, name),
            _ => program.mentions(language, name).map_or_else(Vec::new, |all| all.to_vec()),
        };
        let defined = mentions.iter().filter(|mention| mention.usage == Usage::Definition).count();
        let mut sites: Vec<_> =
            mentions.into_iter().filter(|mention| mention.usage == Usage::Call).collect();
        if sites.len() > limit {
            // A common name such as `new` or `build` is still rare beside its type's name.
            let Some(owner) = definition.owner.as_ref().filter(|_| defined > 1) else {
                return Vec::new();
            };
            sites.retain(|site| program.is_qualified_by(site, owner) || site.file == function.file);
            if sites.len() > limit {
                return Vec::new();
            }
        }
        let mut calls = Vec::new();
        for caller in
            program.functions_around(sites).into_iter().filter(|&caller| caller != function)
        {
            let frame = self.open_frame(caller);
            for (term, call) in
                program.summary(caller).calls().filter(|(_, call)| call.name == name)
            {
                let place = Place { frame, term };
                if defined <= 1 && name.len() > 12 || self.reaches(place, call, function, language)
                {
                    calls.push(place);
                }
            }
        }
        calls
    }

    fn reaches(
        &mut self,
        place: Place,
        call: &Call,
        wanted: FunctionRef,
        language: Language,
    ) -> bool {
        let is_wanted = |value: &Value| matches!(value.kind(), Kind::Function { function, .. } if *function == wanted);
        match self.target(place, call) {
            Target::Functions(functions) => functions.iter().any(is_wanted),
            Target::Class(class) => {
                language != Language::Go && self.constructor(class) == Some(wanted)
            }
            _ => false,
        }
    }

    pub(super) fn receiver(&mut self, frame: &Frame, span: Span) -> Value {
        let function = frame.function.map(|function| self.world.program.function(function));
        let owner = function.and_then(|function| function.owner.as_ref());
        let mut receiver = frame.receiver.clone().unwrap_or_else(|| Self::hole("self", span));
        if let Some(owner) = owner.filter(|_| self.class_of(&receiver).is_none()) {
            receiver.declared = Some(super::class::type_named(owner, span));
        }
        receiver
    }
}

pub(super) fn is_constructor(name: &str) -> bool {
    matches!(name, "__init__" | "constructor")
}
