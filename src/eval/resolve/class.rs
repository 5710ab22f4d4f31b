//! Declared types, constructors, methods, and what a class's fields may hold.

use std::rc::Rc;

use super::hole::is_constructor;
use super::{Arguments, Binding, Frame, Resolver};
use crate::base::{Span, Text};
use crate::eval::library::TypeEffect;
use crate::eval::program::{FunctionRef, TypeRef, Usage};
use crate::eval::summary::TermKind;
use crate::eval::value::{Kind, Lazy, Place, Value};
use crate::form::{FieldDefinition, FunctionId, Language, Name, Type};
use crate::model::DisorderCause;

const MAX_ANCESTORS: usize = 8;
/// A field that is set in more places than this is judged by its name.
const MAX_STORES: usize = 12;
/// A type that is built in more places than this is plain data, and each instance is another thing.
const MAX_CONSTRUCTIONS: usize = 3;

pub(super) fn type_named(name: &Name, span: Span) -> Rc<Type> {
    Rc::new(Type { name: name.clone(), qualifier: Name::default(), arguments: Vec::new(), span })
}

impl Resolver<'_> {
    fn type_effect(&self, declared: &Type) -> Option<TypeEffect> {
        let program = &self.world.program;
        program.library().type_effect(program.language(declared.span.file), &declared.name)
    }

    /// Gives a value its declared type, and the order that the type has.
    pub(super) fn declare(&mut self, mut value: Value, declared: Option<&Type>) -> Value {
        let Some(declared) = declared else { return value };
        let language = self.world.program.language(declared.span.file);
        let cause = match self.type_effect(declared) {
            Some(TypeEffect::Wrapper) => return self.declare(value, declared.arguments.first()),
            Some(TypeEffect::Sorted) => {
                return Kind::Collection { order: None, items: value }.into();
            }
            Some(TypeEffect::Set) => Some(DisorderCause::Set),
            Some(TypeEffect::HashMap) => Some(DisorderCause::HashMap),
            None => None,
        };
        // What was constructed is more exact than the interface that it is held as.
        if cause.is_some() || !value.holds().records || value.declared.is_none() {
            value.declared = Some(Rc::new(declared.clone()));
        }
        // Python does not enforce its annotations, so what is seen to be passed outranks them.
        let is_settled = matches!(value.kind(), Kind::Collection { order: Some(_), .. })
            || language == Language::Python && !value.is_opaque();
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
            && self.class_named(declared).is_none()
        {
            return self.declare(Kind::Text(Text::verbatim("", span)).into(), Some(declared));
        }
        let is_empty = entries.is_empty() && declared.is_none();
        self.declare(
            if is_empty { Value::nothing() } else { Kind::Record(entries).into() },
            declared,
        )
    }

    /// A value whose type is another name for a hash map or set, with that order.
    pub(super) fn unaliased(&mut self, value: &Value) -> Option<Value> {
        let class =
            self.class_of(value).filter(|_| !matches!(value.kind(), Kind::Collection { .. }))?;
        let definition = self.world.program.definition(class);
        let [target] = &definition.bases[..] else { return None };
        let is_unordered =
            matches!(self.type_effect(target), Some(TypeEffect::Set | TypeEffect::HashMap));
        (is_unordered && definition.fields.is_empty())
            .then(|| self.declare(value.clone(), Some(target)))
            .filter(|declared| matches!(declared.kind(), Kind::Collection { .. }))
    }

    pub fn class_of(&mut self, value: &Value) -> Option<TypeRef> {
        match value.kind() {
            Kind::Class(class) => Some(*class),
            _ => self.class_named(value.declared.as_ref()?),
        }
    }

    fn class_named(&mut self, declared: &Type) -> Option<TypeRef> {
        let (file, span) = (declared.span.file, declared.span);
        let key = (file, declared.qualifier.clone() + &declared.name);
        if let Some(&known) = self.classes.get(&key) {
            return known;
        }
        let program = &self.world.program;
        let found = match declared.qualifier.as_str() {
            "" => self.global(file, &declared.name, span),
            qualifier => self
                .global(file, qualifier, span)
                .map(|it| self.module_member(&it, &declared.name, span)),
        };
        let language = program.language(file);
        let class = match found.as_ref().map(Value::kind) {
            Some(Kind::Class(class)) => Some(*class),
            _ if language == Language::Rust && declared.name.len() > 6 => {
                program.only_type_named(language, &declared.name)
            }
            _ => None,
        };
        self.classes.insert(key, class);
        class
    }

    /// A class and those that it derives from, nearest first.
    pub(super) fn ancestry(&mut self, class: TypeRef) -> Vec<TypeRef> {
        let mut classes = vec![class];
        let mut next = 0;
        while let Some(&class) = classes.get(next).filter(|_| next < MAX_ANCESTORS) {
            for base in &self.world.program.definition(class).bases {
                classes.extend(self.class_named(base).filter(|base| !classes.contains(base)));
            }
            next += 1;
        }
        classes
    }

    pub(super) fn method(&mut self, class: TypeRef, name: &str) -> Option<FunctionRef> {
        let program = &self.world.program;
        self.ancestry(class).into_iter().find_map(|class| {
            let owner = &program.definition(class).name;
            let defines = |&file: &_| {
                file == class.file
                    || program
                        .mentions_in(file, name)
                        .iter()
                        .any(|it| it.usage == Usage::Definition)
            };
            let mut functions = program
                .homes_of(class)
                .into_iter()
                .filter(defines)
                .flat_map(|file| program.functions(file));
            functions
                .find(|(_, it)| it.name == name && it.owner.as_ref() == Some(owner))
                .map(|(found, _)| found)
        })
    }

    pub(super) fn constructor(&mut self, class: TypeRef) -> Option<FunctionRef> {
        match self.world.program.language(class.file) {
            Language::Python => self.method(class, "__init__"),
            Language::TypeScript => self.method(class, "constructor"),
            _ => None,
        }
    }

    pub(super) fn construct(
        &mut self,
        class: TypeRef,
        place: Place,
        arguments: Arguments,
        span: Span,
    ) -> Value {
        let definition = self.world.program.definition(class);
        // Calling a Go type or a Rust tuple struct only wraps the argument.
        if matches!(self.world.program.language(class.file), Language::Go | Language::Rust)
            && let Some(inner) = arguments.all().next()
        {
            return self.force(&inner);
        }
        let named = definition.fields.iter().zip(&arguments.positional);
        let constructor = self.constructor(class);
        let by_position = named
            .filter(|_| constructor.is_none())
            .map(|(field, (value, _))| (field.name.clone(), value.clone()));
        let mut instance = Value::from(Kind::Record(by_position.collect()))
            .join(self.record_of(&arguments, |_| false));
        instance.declared = Some(type_named(&definition.name, Span { file: class.file, ..span }));
        let Some(function) = constructor else { return instance };
        let bound =
            Kind::Function { function, scope: None, receiver: Some(instance.clone()) }.into();
        let frame = self.enter(&bound, Rc::new(arguments), place.frame);
        let built = frame.zip(self.world.program.summary(function).receiver_after);
        built.map_or(instance, |(frame, term)| self.at(Place { frame, term }))
    }

    pub(super) fn field_definition(
        &mut self,
        class: TypeRef,
        name: &str,
    ) -> Option<(TypeRef, usize)> {
        let program = &self.world.program;
        let position =
            |class| program.definition(class).fields.iter().position(|field| field.name == name);
        self.ancestry(class).into_iter().find_map(|class| Some((class, position(class)?)))
    }

    pub(super) fn field_default(&mut self, class: TypeRef, name: &str) -> Option<Value> {
        let (class, index) = self.field_definition(class, name)?;
        let top_level = FunctionRef { file: class.file, id: FunctionId::TOP_LEVEL };
        let term =
            *self.world.program.summary(top_level).field_defaults.get(&(class.index, index))?;
        let frame = self.open_frame(top_level);
        Some(self.at(Place { frame, term }))
    }

    pub(super) fn declare_field(&mut self, value: Value, class: TypeRef, name: &str) -> Value {
        let program = &self.world.program;
        let field: Option<&FieldDefinition> = self
            .field_definition(class, name)
            .map(|(class, index)| &program.definition(class).fields[index]);
        self.declare(value, field.and_then(|field| field.declared.as_ref()))
    }

    /// Everything that the class's methods and constructions put in a field.
    pub(super) fn stored(&mut self, class: TypeRef, name: &str, span: Span) -> Option<Value> {
        let key = (class, Name::from(name));
        if let Some(known) = self.stored.get(&key) {
            return known.clone();
        }
        if !self.budget.may_ascend() {
            return None;
        }
        self.stored.insert(key.clone(), None);
        self.budget.distance += 1;
        let mut values = Vec::new();
        for class in self.ancestry(class) {
            let writers = self.world.program.writers_of(class, name);
            if writers.len() > MAX_STORES {
                continue;
            }
            let mut given = Vec::new();
            for writer in writers {
                values.extend(self.stored_by_method(class, writer, name, span));
                given.extend(self.given_to_constructions(class, writer, name));
            }
            if given.len() <= MAX_CONSTRUCTIONS {
                values.extend(given.into_iter().map(|place| self.at(place)));
            }
        }
        self.budget.distance -= 1;
        let stored = Value::any(values.into_iter().filter(|value| !value.is_empty()));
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
        let program = &self.world.program;
        let owner = &program.definition(class).name;
        let summary = program.summary(method);
        let sets_it = |term: &TermKind| matches!(term, TermKind::Record { entries, .. } if entries.iter().any(|(key, _)| key == name));
        if program.function(method).owner.as_ref() != Some(owner)
            || !summary.terms().any(|(_, term)| sets_it(&term.kind))
        {
            return None;
        }
        let term = summary.receiver_after?;
        // The field starts empty here, so that the method shows only what it adds.
        let blank = Kind::Record(vec![(name.into(), Lazy::Ready(Value::nothing()))]);
        let mut receiver = Self::hole("self", span).join(blank.into());
        receiver.declared = Some(type_named(owner, Span { file: class.file, ..span }));
        let frame =
            Frame { receiver: Some(receiver), ..self.function_frame(method, Binding::Open) };
        let frame = self.add_frame(frame);
        let after = self.at(Place { frame, term });
        self.written_field(&after, name)
    }

    fn given_to_constructions(
        &mut self,
        class: TypeRef,
        function: FunctionRef,
        name: &str,
    ) -> Vec<Place> {
        let program = &self.world.program;
        let owner = &program.definition(class).name;
        let has_constructor = program
            .functions(class.file)
            .any(|(_, it)| is_constructor(&it.name) && it.owner.as_ref() == Some(owner));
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
