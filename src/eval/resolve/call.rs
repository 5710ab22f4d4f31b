//! Calls: by import, then by the receiver's type, then by library data, then by a rare name.

use std::rc::Rc;

use super::name::external_path;
use super::{Binding, Frame, Resolver};
use crate::eval::library::{Effect, last_segment};
use crate::eval::program::{FunctionRef, TypeRef};
use crate::eval::summary::{Call, Passing, TermId, TermKind};
use crate::eval::trail::StepKind;
use crate::eval::value::{FrameId, Input, Kind, Lazy, Making, Origin, Place, Value};
use crate::form::{Language, Name};
use crate::prompt::Span;

const MAX_CALL_DEPTH: u32 = 10;
/// A method is told by its name alone when at most this many files define one.
const MAX_CANDIDATES: usize = 3;

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<(Lazy, Span)>,
    pub keywords: Vec<(Name, Lazy, Span)>,
    pub spreads: Vec<Lazy>,
}

pub enum Target {
    Functions(Vec<Value>),
    Class(TypeRef),
    /// With the receiver, if it is a method.
    Library(Effect, Option<Value>),
    Template(Value),
    Unread(Option<Value>),
}

impl Arguments {
    pub fn of(place: Place, call: &Call) -> Self {
        let mut arguments = Self::default();
        for argument in &call.arguments {
            let value = Lazy::At(place.beside(argument.value));
            match &argument.passing {
                Passing::Position => arguments.positional.push((value, argument.span)),
                Passing::Keyword(name) => {
                    arguments.keywords.push((name.clone(), value, argument.span))
                }
                Passing::Spread => arguments.spreads.push(value),
            }
        }
        arguments
    }

    pub fn ready(values: impl IntoIterator<Item = Value>, span: Span) -> Self {
        Self {
            positional: values.into_iter().map(|value| (Lazy::Ready(value), span)).collect(),
            ..Self::default()
        }
    }

    pub fn given(&self, index: usize, name: &str) -> Option<(&Lazy, Span)> {
        let keyword = self.keywords.iter().find(|(keyword, ..)| keyword == name);
        let positional = || self.positional.get(index).map(|(value, span)| (value, *span));
        keyword.map(|(_, value, span)| (value, *span)).or_else(positional)
    }

    pub fn all(&self) -> impl Iterator<Item = Lazy> {
        let positional = self.positional.iter().map(|(value, _)| value);
        positional
            .chain(self.keywords.iter().map(|(_, value, _)| value))
            .chain(&self.spreads)
            .cloned()
    }
}

impl Resolver<'_> {
    pub(super) fn call(&mut self, place: Place, call: &Call, span: Span) -> Value {
        let arguments = Arguments::of(place, call);
        let (followed, receiver) = match self.target(place, call) {
            Target::Functions(functions) => {
                let frames = self.frames_of_call(place, &functions, &arguments);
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
        let is_wrapper = crate::tier::words::split(&call.name)
            .iter()
            .any(|word| WRAPPERS.contains(&word.as_str()));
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

    pub fn target(&mut self, place: Place, call: &Call) -> Target {
        let frame = self.frame(place.frame);
        let (language, library) = (frame.language, self.world.program.library());
        let callee = frame.summary.term(call.callee);
        let written = match &callee.kind {
            TermKind::Field { path, .. } => path.as_deref(),
            TermKind::Free(name) => Some(name.as_str()),
            _ => None,
        };
        let by_path = |path| match language {
            Language::Template => library.function(language, path),
            _ => library.overriding(language, path),
        };
        if let Some(effect) = written.and_then(by_path) {
            return Target::Library(effect, None);
        }
        let TermKind::Field { of, .. } = callee.kind else {
            let callee = self.at(place.beside(call.callee));
            return self.callable(callee, language);
        };
        if let Some(inherited) = self.inherited(&frame, of, &call.name) {
            return inherited;
        }
        let receiver = self.at(place.beside(of));
        if matches!(receiver.kind(), Kind::Module { .. } | Kind::External(..) | Kind::Class(_)) {
            let callee = self.at(place.beside(call.callee));
            match self.callable(callee, language) {
                Target::Unread(_) => {}
                target => return target,
            }
        }
        self.method_target(receiver, &call.name, language, callee.span)
    }

    /// `super().name` or `super.name`.
    fn inherited(&mut self, frame: &Frame, of: TermId, name: &str) -> Option<Target> {
        let term = frame.summary.term(of);
        let (TermKind::Free(written) | TermKind::Call(Call { name: written, .. })) = &term.kind
        else {
            return None;
        };
        let function =
            frame.function.filter(|_| written == "super" && frame.language != Language::Rust)?;
        let program = &self.world.program;
        let class = program.type_in(function.file, program.function(function).owner.as_ref()?)?;
        let method =
            self.ancestry(class).into_iter().skip(1).find_map(|parent| self.method(parent, name));
        let receiver = self.receiver(frame, term.span);
        Some(Self::candidates(method.into_iter().collect(), Some(receiver)))
    }

    fn callable(&mut self, callee: Value, language: Language) -> Target {
        let program = &self.world.program;
        let callee = self.expand(callee);
        let path = match callee.kind() {
            Kind::Class(class) => return Target::Class(*class),
            Kind::Template { .. } | Kind::Text(_) => return Target::Template(callee),
            Kind::External(path, _) => path.clone(),
            Kind::Module { path, .. } => external_path(path),
            Kind::Choice { .. }
                if let Some(known) =
                    callee.pieces().find(|it| matches!(it.kind(), Kind::External(..))) =>
            {
                return self.callable(known.clone(), language);
            }
            _ => {
                let mut functions = Vec::new();
                callee.pieces().for_each(|piece| {
                    functions.extend(
                        matches!(piece.kind(), Kind::Function { .. }).then(|| piece.clone()),
                    );
                });
                return if functions.is_empty() {
                    Target::Unread(Some(callee))
                } else {
                    Target::Functions(functions)
                };
            }
        };
        if let Some(effect) = program.library().function(language, &path) {
            return Target::Library(effect, None);
        }
        // Rust paths and unresolved relative imports still lead into the project.
        let is_inside = path.starts_with(['.', '@', '~'])
            || ["crate.", "super.", "self."].iter().any(|it| path.starts_with(it));
        let candidates = if is_inside {
            program.functions_named(language, last_segment(&path), 1)
        } else {
            Vec::new()
        };
        Self::candidates(candidates, None)
    }

    fn method_target(
        &mut self,
        receiver: Value,
        name: &str,
        language: Language,
        span: Span,
    ) -> Target {
        let program = &self.world.program;
        let class = self.class_of(&receiver);
        if let Some(method) = class.and_then(|class| self.method(class, name))
            && !self.is_abstract(method)
        {
            let mut methods = vec![method];
            methods.extend(
                class.map(|class| self.overrides(class, &receiver, name)).unwrap_or_default(),
            );
            return Self::candidates(methods, Some(receiver));
        }
        if let Some(held) = self.written_field(&receiver, name)
            && let Target::Functions(functions) = self.callable(held, language)
        {
            let bind = |value: Value| match value.kind() {
                Kind::Function { function, scope, receiver: None } => Kind::Function {
                    function: *function,
                    scope: *scope,
                    receiver: Some(receiver.clone()),
                }
                .into(),
                _ => value,
            };
            return Target::Functions(functions.into_iter().map(bind).collect());
        }
        match program.library().method(language, name) {
            // An outside package's `String(x)` is a function, and its `join` is not that of a list.
            Some(Effect::Keep) if matches!(receiver.kind(), Kind::Module { .. }) => {
                return Target::Library(Effect::Keep, None);
            }
            Some(Effect::Join | Effect::JoinOnto)
                if matches!(receiver.kind(), Kind::External(..)) => {}
            Some(effect) if !matches!(receiver.kind(), Kind::Module { .. }) => {
                return Target::Library(effect, Some(receiver));
            }
            _ => {}
        }
        if let (Kind::Class(class), "default" | "new") = (receiver.kind(), name) {
            return Target::Class(*class);
        }
        if matches!(receiver.kind(), Kind::Module { .. } | Kind::External(..)) {
            return Target::Unread(Some(receiver));
        }
        if language == Language::Template
            || class.is_none() && (receiver.holds().text || receiver.holds().items)
        {
            return Target::Unread(Some(receiver));
        }
        if let Some(held) = class.and_then(|class| self.stored(class, name, span))
            && let target @ (Target::Functions(_) | Target::Library(..)) =
                self.callable(held, language)
        {
            return target;
        }
        // One short word, such as `run` or `search`, is as likely to be an outside object's method.
        let is_telling =
            class.is_some() || name.contains('_') || name.chars().skip(1).any(char::is_uppercase);
        let limit = if is_telling { MAX_CANDIDATES } else { 0 };
        let mut methods = program.functions_named(language, name, limit);
        methods.retain(|&method| !self.is_abstract(method));
        Self::candidates(methods, Some(receiver))
    }

    /// A method that calls another on itself may be running in any subclass.
    fn overrides(&mut self, class: TypeRef, receiver: &Value, name: &str) -> Vec<FunctionRef> {
        let program = &self.world.program;
        if !matches!(
            receiver.first_piece().kind(),
            Kind::Input(Input { origin: Origin::Hole(_), .. })
        ) || self.budget.distance > 0
        {
            return Vec::new();
        }
        let mut methods =
            program.functions_named(program.language(class.file), name, MAX_CANDIDATES);
        methods.retain(|&method| {
            let owner = program
                .function(method)
                .owner
                .as_ref()
                .and_then(|owner| program.type_in(method.file, owner));
            owner.is_some_and(|owner| self.ancestry(owner)[1..].contains(&class))
        });
        methods
    }

    fn candidates(functions: Vec<FunctionRef>, receiver: Option<Value>) -> Target {
        if functions.is_empty() {
            return Target::Unread(receiver);
        }
        let bind =
            |function| Kind::Function { function, scope: None, receiver: receiver.clone() }.into();
        Target::Functions(functions.into_iter().take(MAX_CANDIDATES + 1).map(bind).collect())
    }

    fn is_abstract(&self, method: FunctionRef) -> bool {
        let summary = self.world.program.summary(method);
        let changes = summary.receiver_after.is_some()
            || summary.parameters_after.iter().any(Option::is_some);
        summary.result == TermId::NOTHING && !changes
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

    pub(super) fn list_of(&mut self, arguments: &Arguments, skipped: usize) -> Value {
        let item =
            |(value, _): &(Lazy, Span)| Value::from(Kind::Item { key: None, value: value.clone() });
        let items =
            arguments.positional.iter().skip(skipped).map(item).fold(Value::nothing(), Value::join);
        arguments.spreads.iter().fold(items, |items, spread| items.join(self.force(spread)))
    }

    pub fn record_of(&mut self, arguments: &Arguments, is_taken: impl Fn(&str) -> bool) -> Value {
        let keywords = arguments.keywords.iter().filter(|(name, ..)| !is_taken(name));
        let record =
            Kind::Record(keywords.map(|(name, value, _)| (name.clone(), value.clone())).collect());
        let spreads = arguments
            .spreads
            .iter()
            .fold(Value::nothing(), |all, spread| all.join(self.force(spread)));
        spreads.join(record.into())
    }
}
