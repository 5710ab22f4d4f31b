//! Finds what a call calls: by import, then the receiver's type, then library data, then a rare name.

use super::name::external_path;
use super::{Frame, Resolver};
use crate::base::Span;
use crate::eval::library::{Effect, last_segment};
use crate::eval::program::{FunctionRef, TypeRef};
use crate::eval::summary::{Call, TermId, TermKind};
use crate::eval::value::{Input, Kind, Origin, Place, Value};
use crate::form::Language;

/// A method is told by its name alone when at most this many files define one.
const MAX_CANDIDATES: usize = 3;

pub enum Target {
    Functions(Vec<Value>),
    Class(TypeRef),
    /// With the receiver, if it is a method.
    Library(Effect, Option<Value>),
    Template(Value),
    Unread(Option<Value>),
}

impl Resolver<'_> {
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

    pub(super) fn callable(&mut self, callee: Value, language: Language) -> Target {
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
}
