//! Follows a call into the functions that it reaches, for its result and for what it changes.

use std::rc::Rc;

use super::target::Target;
use super::{Arguments, Binding, Evaluator, Frame, Limit};
use crate::base::Span;
use crate::base::names::last_segment;
use crate::flow::trail::StepKind;
use crate::flow::value::{FrameId, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::Name;
use crate::knowledge::{Effect, HINTS};
use crate::semantic::{Call, TermId};

const MAX_CALL_DEPTH: usize = 40;
const MAX_SLIGHT_RESULTS: u32 = 12;
/// The most bytes in the labels that a helper picks from.
const LABELS: usize = 200;

impl Evaluator<'_> {
    pub(super) fn call(&mut self, place: Place, call: &Call, span: Span) -> Value {
        let arguments = Arguments::of(place, call);
        let (followed, receiver) = match self.target(place, call) {
            Target::Functions(_) if self.shows_nothing_new(call, &arguments, span) => (None, None),
            Target::Functions(functions) => {
                let frames = match self.frames_of_call(place, &functions, &arguments) {
                    Ok(frames) => frames,
                    Err(limit) => return Value::input(Provenance::Gap(limit), span),
                };
                // The project's own functions take much that their results do not show.
                if frames.is_empty() {
                    return Value::made(call.name.clone(), Vec::new(), Making::Unread, span);
                }
                let result = self.results(&frames);
                self.count_result(result.as_ref(), span);
                (result, None)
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

    /// Helpers that call helpers are read once for each way to them, and the ways multiply. A call
    /// that has often made little of little, as `indent(depth)` does, is judged by its arguments.
    fn shows_nothing_new(&mut self, call: &Call, arguments: &Arguments, span: Span) -> bool {
        self.slight_results.get(&span).is_some_and(|&it| it >= Some(MAX_SLIGHT_RESULTS))
            && !self.focus.watches(&call.name)
            && arguments.all().all(|it| is_slight(&self.force(&it), 0))
    }

    fn count_result(&mut self, result: Option<&Value>, span: Span) {
        let count = self.slight_results.entry(span).or_insert(Some(0));
        *count = count.filter(|_| result.is_none_or(|it| is_slight(it, LABELS))).map(|it| it + 1);
    }

    /// An outside function of one text, such as `wrap` or `redact`, gives much the same text.
    fn wrapped_text(
        &mut self,
        call: &Call,
        receiver: Option<&Value>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let is_function =
            receiver.is_none_or(|it| matches!(it.kind(), Kind::Module(_) | Kind::External(..)));
        let (text, _) = arguments.positional.first().filter(|_| is_function)?;
        let is_wrapper = HINTS.wrappers.within(&call.name);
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

    /// The frames of the project's functions that a call may run.
    pub fn callees(&mut self, place: Place, call: &Call) -> Result<Rc<[FrameId]>, Limit> {
        match self.target(place, call) {
            Target::Functions(functions) => {
                self.frames_of_call(place, &functions, &Arguments::of(place, call))
            }
            _ => Ok(Rc::default()),
        }
    }

    /// One call's result and its changes are read from the same frames.
    pub fn frames_of_call(
        &mut self,
        place: Place,
        functions: &[Value],
        arguments: &Arguments,
    ) -> Result<Rc<[FrameId]>, Limit> {
        let place = self.home(place);
        if let Some(frames) = self.entered.get(&place) {
            return frames.clone();
        }
        let frames = self.enter_all(functions, arguments, place);
        self.entered.insert(place, frames.clone());
        frames
    }

    /// A function that is running already is left out: another round of it shows nothing new.
    pub(super) fn enter_all(
        &mut self,
        functions: &[Value],
        arguments: &Arguments,
        call: Place,
    ) -> Result<Rc<[FrameId]>, Limit> {
        let running: Vec<_> = self.chain(call).map(|it| self.frame(it.frame).function).collect();
        match running.len() {
            1 if self.budget.distance.levels == 0 => self.budget.start_section(),
            MAX_CALL_DEPTH.. => return Err(Limit::CallDepth),
            _ => {}
        }
        self.budget.may_follow()?;
        let arguments = Rc::new(arguments.clone());
        let enter = |value: &Value| {
            let Kind::Function { function, scope, receiver } = value.kind() else { return None };
            let is_guessed = value.trail.steps().any(|step| step.kind == StepKind::Guessed);
            let binding = Binding::Called { arguments: Rc::clone(&arguments), call, is_guessed };
            let frame = Frame {
                scope: *scope,
                receiver: receiver.clone(),
                ..self.function_frame(*function, binding)
            };
            (!running.contains(&Some(*function))).then(|| self.add_frame(frame))
        };
        Ok(functions.iter().filter_map(enter).collect())
    }

    fn results(&mut self, frames: &[FrameId]) -> Option<Value> {
        let results: Vec<_> = frames.iter().filter_map(|&frame| self.result(frame)).collect();
        Value::any(results)
    }

    /// A function that seems to return nothing fills its result where no summary sees.
    pub fn result(&mut self, id: FrameId) -> Option<Value> {
        let frame = self.frame(id);
        let function = self.program.function(frame.function?);
        let is_left_out = function.returns.is_some() && self.focus.wants_types_only()
            || self.call_of(id).is_some() && !self.focus.follows(frame.function?);
        let result = match is_left_out {
            true => Value::unread(function.name_span),
            false => self.at(Place { frame: id, term: frame.summary.result }),
        };
        let result = self.declare(result, function.returns.as_ref());
        let is_lost =
            matches!(result.kind(), Kind::Nothing) && frame.summary.result == TermId::NOTHING;
        let result = match frame.binding {
            Binding::Called { is_guessed: true, .. } => {
                result.step(StepKind::Guessed, "", function.name_span)
            }
            _ => result,
        };
        (!is_lost).then(|| result.step(StepKind::Returned, &function.name, function.name_span))
    }

    /// Calls a function that is held as a value.
    pub fn invoke(
        &mut self,
        callee: Value,
        arguments: &Arguments,
        call: Place,
        span: Span,
    ) -> Value {
        let language = self.frame(call.frame).language;
        let name = callee.name().cloned().unwrap_or_default();
        let outside = match callee.kind() {
            Kind::External(path, _) => last_segment(path).into(),
            _ => Name::default(),
        };
        let followed = match self.callable(callee, language) {
            Target::Functions(_)
                if self.focus.wants_types_only() && !arguments.positional.is_empty() =>
            {
                None
            }
            Target::Functions(functions) => match self.enter_all(&functions, arguments, call) {
                Ok(frames) => self.results(&frames),
                Err(limit) => Some(Value::input(Provenance::Gap(limit), span)),
            },
            Target::Library(Effect::Keep | Effect::Copy, _) => {
                arguments.all().next().map(|first| self.force(&first))
            }
            Target::Library(effect, _) => self.source(effect, &name, arguments, call),
            _ => None,
        };
        followed.unwrap_or_else(|| self.unread_call(&outside, None, arguments, span))
    }
}

/// It has no list, record, clock or random value, and no more text than this in all.
fn is_slight(value: &Value, most_bytes: usize) -> bool {
    let mut bytes = 0;
    value.pieces().all(|piece| match piece.kind() {
        Kind::Text(text) => {
            bytes += text.as_str().len();
            bytes <= most_bytes
        }
        Kind::Input(input) => input.call.is_none() && !piece.is_a_time(),
        _ => piece.is_opaque(),
    })
}
