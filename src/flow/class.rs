//! Declared types, constructors, methods, and what a class's fields may hold.

use std::rc::Rc;

use super::{Arguments, Binding, Evaluator, Frame};
use crate::base::Span;
use crate::flow::trail::StepKind;
use crate::flow::value::{Kind, Lazy, Place, Provenance, Value};
use crate::form::{DOCSTRING, Name, Type};
use crate::knowledge::{HINTS, TypeEffect};
use crate::model::DisorderCause;
use crate::semantic::{FunctionRef, Term, TermKind, TypeRef};

/// A type that is built in more places than this is plain data, such as a message, and what one
/// instance is given says nothing of another.
const MAX_CONSTRUCTIONS: usize = 3;

pub(super) fn type_named(name: &Name, span: Span) -> Rc<Type> {
    Rc::new(Type { name: name.clone(), qualifier: Name::default(), arguments: Vec::new(), span })
}

impl Evaluator<'_> {
    pub(super) fn type_effect(&self, declared: &Type) -> Option<TypeEffect> {
        let program = self.program;
        program.library().type_effect(program.language(declared.span.file), &declared.name)
    }

    /// Gives a value its declared type, and the order that the type has.
    pub(super) fn declare(&mut self, mut value: Value, declared: Option<&Type>) -> Value {
        let Some(declared) = declared else { return value };
        let cause = match self.type_effect(declared) {
            Some(TypeEffect::Wrapper) => return self.declare(value, declared.arguments.first()),
            Some(TypeEffect::Sorted) => {
                return Kind::Collection { order: None, items: value }.into();
            }
            Some(TypeEffect::Set) => Some(DisorderCause::Set),
            Some(TypeEffect::HashMap) => Some(DisorderCause::HashMap),
            Some(TypeEffect::Completion) => Some(DisorderCause::Completion),
            None => None,
        };
        // What was constructed is more exact than the interface that it is held as.
        if cause.is_some() || !value.holds().records || value.declared.is_none() {
            value.declared = Some(Rc::new(declared.clone()));
        }
        // Python does not enforce its annotations, so what is seen to be passed outranks them.
        let is_settled = matches!(value.kind(), Kind::Collection { order: Some(_), .. })
            || !self.program.traits(declared.span.file).enforces_types && !value.is_opaque();
        match cause {
            Some(cause) if !is_settled => self.unordered(value, cause, declared.span),
            _ => value,
        }
    }

    pub(super) fn record(
        &mut self,
        entries: Vec<(Name, Lazy)>,
        declared: Option<&Type>,
        span: Span,
    ) -> Value {
        // An outside type's zero value, such as a string builder, holds nothing yet.
        if let Some(declared) = declared.filter(|_| entries.is_empty())
            && self.program.class_named(declared).is_none()
        {
            return self.declare(Value::text("", span), Some(declared));
        }
        if let Some(declared) = declared.filter(|_| entries.first().is_some_and(|it| it.0 == "0")) {
            return self.by_position(entries.into_iter().map(|it| it.1), declared);
        }
        let is_empty = entries.is_empty() && declared.is_none();
        self.declare(
            if is_empty { Value::nothing() } else { Kind::Record(entries).into() },
            declared,
        )
    }

    /// Go's `T{a, b}` is a struct or, if `T` shows no fields, a list.
    fn by_position(&mut self, values: impl Iterator<Item = Lazy>, declared: &Type) -> Value {
        let fields = self
            .program
            .class_named(declared)
            .map_or(&[][..], |it| &self.program.definition(it).fields);
        if fields.is_empty() {
            return values
                .map(|value| Kind::Item { key: None, value }.into())
                .fold(Value::nothing(), Value::join);
        }
        self.declare(
            Kind::Record(fields.iter().map(|it| it.name.clone()).zip(values).collect()).into(),
            Some(declared),
        )
    }

    /// A value whose type is another name for a hash map or set, with that order.
    pub(super) fn unaliased(&mut self, value: &Value) -> Option<Value> {
        /// More are a cycle.
        const MAX_ALIASES: usize = 4;
        let (program, written) = (self.program, value.declared.clone()?);
        let mut declared =
            Some(&*written).filter(|_| !matches!(value.kind(), Kind::Collection { .. }))?;
        for _ in 0..MAX_ALIASES {
            let alias = program.definition(program.class_named(declared)?);
            let target =
                program.unwrapped(alias.bases.first().filter(|_| alias.fields.is_empty())?);
            // With `type Shared<T> = Mutex<T>`, the map is named where the alias is used.
            let is_a_parameter =
                self.type_effect(target).is_none() && program.class_named(target).is_none();
            declared = declared.arguments.first().filter(|_| is_a_parameter).unwrap_or(target);
            if matches!(self.type_effect(declared), Some(TypeEffect::Set | TypeEffect::HashMap)) {
                let value = self.declare(value.clone(), Some(declared));
                return matches!(value.kind(), Kind::Collection { .. }).then_some(value);
            }
        }
        None
    }

    pub fn class_of(&self, value: &Value) -> Option<TypeRef> {
        match value.kind() {
            Kind::Class(class) => Some(*class),
            _ => self.program.class_named(value.declared.as_ref()?),
        }
    }

    pub(super) fn construct(
        &mut self,
        class: TypeRef,
        place: Place,
        arguments: Arguments,
        span: Span,
    ) -> Value {
        let definition = self.program.definition(class);
        // Calling a Go type or a Rust tuple struct only wraps the argument.
        if self.program.traits(class.file).constructor.is_none()
            && let Some(inner) = arguments.all().next()
        {
            return self.force(&inner);
        }
        let inherited = self.program.ancestry(class).iter().copied().rev();
        let named = inherited
            .flat_map(|it| &self.program.definition(it).fields)
            .filter(|it| it.name != DOCSTRING)
            .zip(&arguments.positional);
        let constructor = self.program.constructor(class);
        let by_position = named
            .filter(|_| constructor.is_none())
            .map(|(field, (value, _))| (field.name.clone(), value.clone()));
        let mut instance = Value::from(Kind::Record(by_position.collect()))
            .join(self.record_of(&arguments, |_| false));
        instance.declared = Some(type_named(&definition.name, Span { file: class.file, ..span }));
        let finisher = || HINTS.finishers.iter().find_map(|it| self.program.method(class, it));
        let Some(function) = constructor.or_else(finisher) else { return instance };
        let bound =
            Kind::Function { function, scope: None, receiver: Some(instance.clone()) }.into();
        let frame = self
            .frames_of_call(place, &[bound], &arguments)
            .ok()
            .and_then(|it| it.first().copied());
        let built = frame.zip(self.program.summary(function).receiver_after);
        built.map_or(instance, |(frame, term)| self.at(Place { frame, term }))
    }

    pub(super) fn field_default(&mut self, class: TypeRef, name: &str) -> Option<Value> {
        let default = self.default_of(class, name)?;
        Some(self.at(default))
    }

    /// A `default_factory` runs for each new object, and not once where its class is defined.
    pub(super) fn made_by_a_factory(
        &mut self,
        class: TypeRef,
        name: &str,
        at: Place,
    ) -> Option<Value> {
        let default = self.default_of(class, name)?;
        let summary = &self.frame(default.frame).summary;
        let Term { kind: TermKind::Call(call), span } = summary.unnamed(default.term) else {
            return None;
        };
        let (_, factory) = call.keywords().find(|it| it.0 == "default_factory")?;
        let factory = self.at(default.beside(factory));
        Some(self.invoke(factory, &Arguments::default(), at, *span))
    }

    /// Where a class gives a field its default.
    pub fn default_of(&mut self, class: TypeRef, name: &str) -> Option<Place> {
        let (class, index, _) = self.program.field(class, name)?;
        let top_level = FunctionRef::top_level(class.file);
        let term = *self.program.summary(top_level).field_defaults.get(&(class.index, index))?;
        Some(Place { frame: self.open_frame(top_level), term })
    }

    pub(super) fn declare_field(&mut self, value: Value, class: TypeRef, name: &str) -> Value {
        let field = self.program.field(class, name);
        self.declare(value, field.and_then(|(.., field)| field.declared.as_ref()))
    }

    /// The text that an object's own method makes of it, as Python's `__str__` does.
    pub fn printed(&mut self, object: &Value, call: Place) -> Option<Value> {
        let class = self.class_of(object)?;
        let function = self.program.method(class, self.program.traits(class.file).printer)?;
        let method = Kind::Function { function, scope: None, receiver: Some(object.clone()) };
        let frame = *self.enter_all(&[method.into()], &Arguments::default(), call).ok()?.first()?;
        let summary = self.program.summary(function);
        let written = summary.parameters_after.first().copied().flatten();
        let text = self.at(frame.at(written.unwrap_or(summary.result)));
        text.holds().text.then(|| text.within(object))
    }

    /// Everything that the class's methods and constructions put in a field.
    pub fn stored(&mut self, class: TypeRef, name: &str, span: Span) -> Option<Value> {
        let key = (class, Name::from(name));
        if let Some(known) = self.stored.get(&key) {
            return known.clone();
        }
        let gap = |limit| Value::input(Provenance::Gap(limit), span);
        if let Err(limit) = self.budget.may_ascend() {
            return Some(gap(limit));
        }
        let classes = self.program.ancestry(class).iter().copied();
        let writers: Vec<_> =
            classes.map(|class| (class, self.program.writers_of(class, name))).collect();
        let outer = match self.budget.ascend(writers.iter().map(|it| it.1.len()).sum()) {
            Ok(outer) => outer,
            Err(limit) => return Some(gap(limit)),
        };
        let mut values = Vec::new();
        self.stored.insert(key.clone(), None);
        for (class, writers) in writers {
            let mut given = Vec::new();
            for writer in writers {
                values.extend(self.stored_by_method(class, writer, name, span));
                given.extend(self.given_to_constructions(class, writer, name));
            }
            if given.len() <= MAX_CONSTRUCTIONS {
                values.extend(
                    given.into_iter().map(|it| self.at(it).step(StepKind::Stored, "", span)),
                );
            }
        }
        self.budget.distance = outer;
        let stored = Value::any(values.into_iter().filter(|value| !value.is_empty()));
        let is_unordered = stored.as_ref().is_some_and(|it| it.holds().orders);
        let setters = is_unordered.then(|| self.program.setters_of(class, name));
        let setters = Vec::from_iter(setters.into_iter().flatten());
        let stored = stored.map(|it| self.sorted_by_any(it, &setters, name));
        self.stored.insert(key, stored.clone());
        stored
    }

    fn stored_by_method(
        &mut self,
        class: TypeRef,
        method: FunctionRef,
        name: &str,
        span: Span,
    ) -> Option<Value> {
        let program = self.program;
        let owner = &program.definition(class).name;
        let summary = program.summary(method);
        let term = summary.receiver_after.filter(|_| program.owner(method) == Some(class))?;
        // The field starts empty here, so that the method shows only what it adds.
        let blank = Value::record(name, Value::nothing());
        let mut receiver = Self::hole("self", span).join(blank);
        receiver.declared = Some(type_named(owner, Span { file: class.file, ..span }));
        let frame =
            Frame { receiver: Some(receiver), ..self.function_frame(method, Binding::Open) };
        let frame = self.add_frame(frame);
        let after = self.at(Place { frame, term });
        let value = self.written_field(&after, name)?;
        if program.is_constructor(method) {
            return Some(value.step(StepKind::Constructed, "", span));
        }
        let mut writes = summary.terms().filter(|it| it.1.kind.sets(name));
        let write = writes.rfind(|it| summary.before_lending(it.0) == it.0);
        Some(self.left_by(value, method, name, write.map_or(span, |it| it.1.span)))
    }

    fn given_to_constructions(
        &mut self,
        class: TypeRef,
        function: FunctionRef,
        name: &str,
    ) -> Vec<Place> {
        let program = self.program;
        let owner = &program.definition(class).name;
        let has_constructor = program.constructor(class).is_some();
        let given = program.summary(function).terms().filter_map(|(_, term)| match &term.kind {
            TermKind::Record { declared: Some(declared), entries } if declared.name == owner => {
                entries.iter().find(|(key, _)| key == name).map(|&(_, value)| value)
            }
            TermKind::Call(call) if call.name == owner && !has_constructor => {
                call.keywords().find(|(key, _)| *key == name).map(|(_, value)| value)
            }
            _ => None,
        });
        let frame = self.open_frame(function);
        given.map(|term| Place { frame, term }).collect()
    }
}
