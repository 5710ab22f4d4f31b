//! Finds what a call calls: exactly, through names and imports; by the type of its receiver; from
//! library data; or, as a guess that the result's trail records, by the name of the method alone.

use indexmap::IndexMap;

use super::trail::StepKind;
use super::value::{Kind, Place, Provenance, Value};
use super::{Evaluator, Frame};
use crate::base::Span;
use crate::base::names::last_segment;
use crate::form::Language;
use crate::knowledge::{Effect, HINTS};
use crate::semantic::{Call, FunctionRef, TermId, TermKind, TypeRef, external_path};

/// With more methods of one name than this and no type, a call could be to anything.
const MAX_GUESSES: usize = 3;
/// A choice of objects with more pieces than this is read as one of the first one's class.
const MAX_ARMS: u32 = 400;

pub enum Target {
    Functions(Vec<Value>),
    Class(TypeRef),
    /// With the receiver, if it is a method.
    Library(Effect, Option<Value>),
    Template(Value),
    Unread(Option<Value>),
}

impl Evaluator<'_> {
    pub fn target(&mut self, place: Place, call: &Call) -> Target {
        let frame = self.frame(place.frame);
        let (language, library) = (frame.language, self.program.library());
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
        if let Some(inherited) = self.inherited(&frame, call.callee, "") {
            return inherited;
        }
        let is_known = || library.may_have(language, &call.name, |_| true);
        let TermKind::Field { of, .. } = callee.kind else {
            if matches!(callee.kind, TermKind::Free(_))
                && !self.focus.enters(&call.name)
                && !is_known()
            {
                return Target::Unread(None);
            }
            let callee = self.at(place.beside(call.callee));
            return self.callable(callee, language);
        };
        if let Some(inherited) = self.inherited(&frame, of, &call.name) {
            return inherited;
        }
        let receiver = self.at(place.beside(of));
        if !self.focus.enters(&call.name) && !is_known() {
            return Target::Unread(Some(receiver));
        }
        if matches!(receiver.kind(), Kind::Module(_) | Kind::External(..) | Kind::Class(_)) {
            let callee = self.at(place.beside(call.callee));
            match self.callable(callee, language) {
                Target::Unread(_) => {}
                target => return target,
            }
        }
        self.method_target(receiver, &call.name, language, callee.span)
    }

    /// `super().name` or `super.name`, or with no name the constructor in `super(..)`.
    fn inherited(&mut self, frame: &Frame, of: TermId, name: &str) -> Option<Target> {
        let term = frame.summary.term(of);
        let (TermKind::Free(written) | TermKind::Call(Call { name: written, .. })) = &term.kind
        else {
            return None;
        };
        let constructor = frame.language.traits().constructor.filter(|_| written == "super")?;
        let (function, name) = (frame.function?, if name.is_empty() { constructor } else { name });
        let program = self.program;
        let class = program.owner(function)?;
        let method =
            program.ancestry(class).iter().skip(1).find_map(|&parent| program.method(parent, name));
        let receiver = self.receiver(frame, term.span);
        Some(Self::candidates(method.into_iter().collect(), Some(receiver)))
    }

    pub(super) fn callable(&mut self, callee: Value, language: Language) -> Target {
        let program = self.program;
        let callee = self.expand(callee);
        let path = match callee.kind() {
            Kind::Class(class) => return Target::Class(*class),
            _ if callee.holds().text || matches!(callee.kind(), Kind::Text(_)) => {
                return Target::Template(callee);
            }
            _ if let Some(call) =
                self.class_of(&callee).and_then(|it| program.method(it, "__call__")) =>
            {
                return Self::candidates(vec![call], Some(callee));
            }
            Kind::External(path, _) => path.clone(),
            Kind::Module(module) => external_path(&module.path),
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
        let named =
            is_inside.then(|| program.functions_named(language, last_segment(&path), None).ok());
        Self::guesses(named.flatten().filter(|only| only.len() == 1).unwrap_or_default(), None)
    }

    fn method_target(
        &mut self,
        receiver: Value,
        name: &str,
        language: Language,
        span: Span,
    ) -> Target {
        let program = self.program;
        if let Some(methods) = self.methods_of_each_arm(&receiver, name) {
            return Target::Functions(methods);
        }
        let class = self.class_of(&receiver);
        if let Some(method) = class.and_then(|class| program.method(class, name))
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
        // An interface may give its method a name that a library has too, such as `render`.
        let is_an_interface =
            |it| program.method(it, name).is_some() || program.definition(it).fields.is_empty();
        let own =
            class.filter(|&it| is_an_interface(it)).map(|it| self.implementers(it, name, language));
        if let Some(own) = own.filter(|it| !it.is_empty()) {
            return Self::candidates(own, Some(receiver));
        }
        match program.library().method(language, name) {
            // An outside package's `String(x)` is a function, and its `join` is not that of a list.
            Some(Effect::Keep | Effect::Copy) if matches!(receiver.kind(), Kind::Module(_)) => {
                return Target::Library(Effect::Keep, None);
            }
            Some(Effect::Join | Effect::JoinOnto)
                if matches!(receiver.kind(), Kind::External(..)) => {}
            Some(effect) if !matches!(receiver.kind(), Kind::Module(_)) => {
                return Target::Library(effect, Some(receiver));
            }
            _ => {}
        }
        if let (Kind::Class(class), "default" | "new") = (receiver.kind(), name) {
            return Target::Class(*class);
        }
        // Patterns take what a variant such as `Part::Note(text)` wraps for the value itself.
        if matches!(receiver.kind(), Kind::Class(_))
            && language == Language::Rust
            && name.starts_with(char::is_uppercase)
        {
            return Target::Library(Effect::Keep, None);
        }
        if matches!(receiver.kind(), Kind::Module(_) | Kind::External(..)) {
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
        self.implementations(class, receiver, name, language)
    }

    /// An item of a list of sections may be of several classes, each with a method of its own.
    fn methods_of_each_arm(&self, receiver: &Value, name: &str) -> Option<Vec<Value>> {
        let (mut ahead, mut methods) = (vec![receiver], IndexMap::<_, Vec<_>>::new());
        if !matches!(receiver.kind(), Kind::Choice { .. }) || receiver.size() > MAX_ARMS {
            return None;
        }
        while let Some(arm) = ahead.pop() {
            match arm.kind() {
                Kind::Choice { then, otherwise, .. } => ahead.extend([otherwise, then]),
                _ if !arm.holds().records => {}
                _ => {
                    let method = self.class_of(arm).and_then(|it| self.program.method(it, name));
                    methods.entry(method?).or_default().push(arm.clone().within(receiver));
                }
            }
        }
        let bind = |(function, arms)| {
            Kind::Function { function, scope: None, receiver: Value::any(arms) }.into()
        };
        (methods.len() > 1).then(|| methods.into_iter().map(bind).collect())
    }

    /// The methods of this name in the types that derive from a class, or implement it.
    fn implementers(&self, class: TypeRef, name: &str, language: Language) -> Vec<FunctionRef> {
        let hint = self.program.definition(class).name.as_str();
        let mut methods =
            self.program.functions_named(language, name, Some(hint)).unwrap_or_default();
        methods.retain(|&it| self.inherits(it, Some(class)) && !self.is_abstract(it));
        methods
    }

    /// The methods that a call through an interface, or on an object of unknown type, may run.
    fn implementations(
        &self,
        class: Option<TypeRef>,
        receiver: Value,
        name: &str,
        language: Language,
    ) -> Target {
        let program = self.program;
        let hint = class.map(|class| program.definition(class).name.as_str());
        let is_anyones = class.is_none() && HINTS.common_methods.is(name);
        let named = (!is_anyones).then(|| program.functions_named(language, name, hint).ok());
        let mut methods = named.flatten().unwrap_or_default();
        // What an outside package returns has none of the project's free functions.
        let is_outside = matches!(receiver.origin(), Some(Provenance::Made { .. }));
        methods.retain(|&it| !self.is_abstract(it) && (!is_outside || program.owner(it).is_some()));
        let typed = class.map(|it| self.implementers(it, name, language)).unwrap_or_default();
        if !typed.is_empty() {
            return Self::candidates(typed, Some(receiver));
        }
        Self::guesses(
            if methods.len() <= MAX_GUESSES { methods } else { Vec::new() },
            Some(receiver),
        )
    }

    /// Whether a method belongs to a subclass, or to a type that implements the interface.
    pub(super) fn inherits(&self, method: FunctionRef, class: Option<TypeRef>) -> bool {
        let owners = self.program.owner(method).zip(class);
        owners.is_some_and(|(owner, class)| self.program.ancestry(owner)[1..].contains(&class))
    }

    /// A method that calls another on itself may be running in any subclass.
    fn overrides(&self, class: TypeRef, receiver: &Value, name: &str) -> Vec<FunctionRef> {
        if !matches!(receiver.first_piece().origin(), Some(Provenance::Hole(_)))
            || self.budget.distance.levels > 0
        {
            return Vec::new();
        }
        let subclasses = self.program.subclasses(class).unwrap_or_default().into_iter();
        let mut methods: Vec<_> =
            subclasses.filter_map(|it| self.program.method(it, name)).collect();
        methods.retain(|&method| self.inherits(method, Some(class)));
        methods.sort_unstable();
        methods.dedup();
        methods
    }

    fn guesses(functions: Vec<FunctionRef>, receiver: Option<Value>) -> Target {
        match Self::candidates(functions, receiver) {
            Target::Functions(functions) => {
                let doubt = |it: Value| it.step(StepKind::Guessed, "", Span::default());
                Target::Functions(functions.into_iter().map(doubt).collect())
            }
            other => other,
        }
    }

    fn candidates(functions: Vec<FunctionRef>, receiver: Option<Value>) -> Target {
        if functions.is_empty() {
            return Target::Unread(receiver);
        }
        let bind =
            |function| Kind::Function { function, scope: None, receiver: receiver.clone() }.into();
        Target::Functions(functions.into_iter().map(bind).collect())
    }

    pub fn is_abstract(&self, method: FunctionRef) -> bool {
        let summary = self.program.summary(method);
        let mut outputs = summary.parameters_after.iter().chain([&summary.receiver_after]);
        summary.result == TermId::NOTHING && outputs.all(Option::is_none)
    }
}
