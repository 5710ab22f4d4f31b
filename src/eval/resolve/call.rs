//! Follows a call into the functions that it reaches, for its result and for what it changes.

use std::rc::Rc;

use super::target::Target;
use super::{Arguments, Binding, Frame, Resolver};
use crate::base::Span;
use crate::eval::library::Effect;
use crate::eval::summary::{Call, Passing, TermId, TermKind};
use crate::eval::trail::StepKind;
use crate::eval::value::{FrameId, Kind, Lazy, Making, Origin, Place, Value};
use crate::form::{Language, Name};
use crate::tier::words::has_word;

const MAX_CALL_DEPTH: u32 = 10;

impl Resolver<'_> {
    pub(super) fn call(&mut self, place: Place, call: &Call, span: Span) -> Value {
        let arguments = Arguments::of(place, call);
        let (followed, receiver) = match self.target(place, call) {
            Target::Functions(functions) => {
                let frames = self.frames_of_call(place, &functions, &arguments);
                // The project's own functions take much that their results do not show.
                if frames.is_empty() {
                    return Value::made(call.name.clone(), Vec::new(), Making::Unread, span);
                }
                (self.results(&frames), None)
            }
            Target::Class(class) => return self.construct(class, place, arguments, span),
            Target::Library(effect, receiver) => {
                return self.apply(effect, receiver, arguments, place, call);
            }
            Target::Template(template) => return self.render(template, &arguments, None, span),
            Target::Unread(receiver) => (None, receiver),
        };
        if let Some(rendered) =
            self.render_named_template(place, call, &arguments, followed.as_ref())
        {
            return rendered;
        }
        followed
            .or_else(|| self.wrapped_text(call, receiver.as_ref(), &arguments))
            .unwrap_or_else(|| self.unread_call(&call.name, receiver, &arguments, span))
    }

    /// An outside function of one text, such as `wrap` or `redact`, gives much the same text.
    fn wrapped_text(
        &mut self,
        call: &Call,
        receiver: Option<&Value>,
        arguments: &Arguments,
    ) -> Option<Value> {
        const WRAPPERS: &[&str] = &[
            "wrap",
            "clean",
            "sanitize",
            "normalize",
            "strip",
            "trim",
            "dedent",
            "indent",
            "escape",
            "redact",
            "truncate",
            "format",
            "minify",
            "translate",
        ];
        let is_function =
            receiver.is_none_or(|it| matches!(it.kind(), Kind::Module { .. } | Kind::External(..)));
        let (text, _) = arguments.positional.first().filter(|_| is_function)?;
        let is_wrapper = has_word(&call.name, WRAPPERS);
        is_wrapper.then(|| self.force(text)).filter(|text| text.holds().text && text.size() > 1)
    }

    /// The constructor of an outside class keeps its keywords, which is how messages and tools are made.
    pub(super) fn unread_call(
        &mut self,
        name: &Name,
        receiver: Option<Value>,
        arguments: &Arguments,
        span: Span,
    ) -> Value {
        let from = std::iter::once(Lazy::Ready(receiver.unwrap_or_else(Value::nothing)))
            .chain(arguments.all());
        let made = Value::made(name.clone(), from.collect(), Making::Unread, span);
        if name.starts_with(char::is_uppercase) && !arguments.keywords.is_empty() {
            return made.join(self.record_of(arguments, |_| false));
        }
        made
    }

    /// One call's result and its changes are read from the same frames.
    fn frames_of_call(
        &mut self,
        place: Place,
        functions: &[Value],
        arguments: &Arguments,
    ) -> Rc<[FrameId]> {
        let place = self.home(place);
        if let Some(frames) = self.entered.get(&place) {
            return Rc::clone(frames);
        }
        let frames: Rc<[_]> = self.enter_all(functions, arguments, place.frame).into();
        self.entered.insert(place, Rc::clone(&frames));
        frames
    }

    fn enter_all(
        &mut self,
        functions: &[Value],
        arguments: &Arguments,
        caller: FrameId,
    ) -> Vec<FrameId> {
        let arguments = Rc::new(arguments.clone());
        functions
            .iter()
            .filter_map(|function| self.enter(function, Rc::clone(&arguments), caller))
            .collect()
    }

    pub(super) fn enter(
        &mut self,
        function: &Value,
        arguments: Rc<Arguments>,
        caller: FrameId,
    ) -> Option<FrameId> {
        let Kind::Function { function, scope, receiver } = function.kind() else { return None };
        if !self.budget.may_follow() {
            return None;
        }
        let callers =
            std::iter::successors(Some(self.frame(caller)), |frame| match frame.binding {
                Binding::Called { caller, .. } => Some(self.frame(caller)),
                _ => None,
            });
        let mut depth = 0;
        for frame in callers {
            depth += 1;
            if frame.function == Some(*function) || depth > MAX_CALL_DEPTH {
                return None;
            }
        }
        let frame = self.function_frame(*function, Binding::Called { arguments, caller });
        Some(self.add_frame(Frame { scope: *scope, receiver: receiver.clone(), ..frame }))
    }

    fn results(&mut self, frames: &[FrameId]) -> Option<Value> {
        let results: Vec<_> = frames.iter().filter_map(|&frame| self.result(frame)).collect();
        Value::any(results)
    }

    /// A function that seems to return nothing fills its result where no summary sees.
    pub fn result(&mut self, id: FrameId) -> Option<Value> {
        let frame = self.frame(id);
        let function = self.world.program.function(frame.function?);
        let result = self.at(Place { frame: id, term: frame.summary.result });
        let result = self.declare(result, function.returns.as_ref());
        let is_lost =
            matches!(result.kind(), Kind::Nothing) && frame.summary.result == TermId::NOTHING;
        (!is_lost).then(|| result.step(StepKind::Returned, &function.name, function.name_span))
    }

    /// Calls a function that is held as a value.
    pub fn invoke(
        &mut self,
        callee: Value,
        arguments: &Arguments,
        caller: FrameId,
        span: Span,
    ) -> Value {
        let language = self.frame(caller).language;
        let name = callee.name().cloned().unwrap_or_default();
        let followed = match self.callable(callee, language) {
            Target::Functions(functions) => {
                let frames = self.enter_all(&functions, arguments, caller);
                self.results(&frames)
            }
            Target::Library(Effect::Keep, _) => {
                arguments.all().next().map(|first| self.force(&first))
            }
            Target::Library(effect, _) => self.source(effect, &name, arguments, span),
            _ => None,
        };
        followed.unwrap_or_else(|| self.unread_call(&Name::default(), None, arguments, span))
    }

    /// What a call leaves in its receiver, or in the argument at an index.
    pub(super) fn changed(
        &mut self,
        before: Value,
        place: Place,
        argument: Option<usize>,
    ) -> Value {
        let frame = self.frame(place.frame);
        let TermKind::Call(call) = &frame.summary.term(place.term).kind else { return before };
        let is_library = self.world.program.library().may_mutate(frame.language, &call.name);
        let is_fixed = match before.first_piece().kind() {
            Kind::Text(_) => matches!(frame.language, Language::Python | Language::TypeScript),
            Kind::Bool(_)
            | Kind::Number(_)
            | Kind::Function { .. }
            | Kind::External(..)
            | Kind::Module { .. } => true,
            // Whatever changes an object from elsewhere is found among the stores of its class.
            Kind::Input(input) => {
                !matches!(input.origin, Origin::Made { .. }) && !before.holds().items
            }
            _ => false,
        };
        if is_fixed && !is_library {
            return before;
        }
        let arguments = Arguments::of(place, call);
        match self.target(place, call) {
            Target::Library(effect, receiver) if effect.mutates() => self.mutate(
                effect,
                before,
                receiver,
                arguments,
                argument,
                frame.summary.term(place.term).span,
            ),
            Target::Functions(functions) if !is_fixed => {
                let frames = self.frames_of_call(place, &functions, &arguments);
                let after = frames.iter().find_map(|&frame| self.output(frame, call, argument));
                after.map_or(before, |after| self.at(after))
            }
            _ => before,
        }
    }

    fn output(&self, id: FrameId, call: &Call, argument: Option<usize>) -> Option<Place> {
        let frame = self.frame(id);
        let Some(index) = argument else {
            return Some(Place { frame: id, term: frame.summary.receiver_after? });
        };
        let parameters = &self.world.program.function(frame.function?).parameters;
        let index = match &call.arguments[index].passing {
            Passing::Keyword(name) => {
                parameters.iter().position(|parameter| parameter.name == name)?
            }
            _ => index,
        };
        let term = (*frame.summary.parameters_after.get(index)?)?;
        // Assigning to a parameter changes nothing for the caller.
        let is_rebound = matches!(frame.summary.term(term).kind, TermKind::Named { .. });
        (!is_rebound
            || frame.language != Language::Python && frame.language != Language::TypeScript)
            .then_some(Place { frame: id, term })
    }
}
