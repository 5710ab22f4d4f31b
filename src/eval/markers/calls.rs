//! Calls. Functions that have to do with markers are run in place, and others give unknown values.

use super::knowledge::{KNOWN, fold};
use super::run::{Call, Run};
use super::value::{Atom, Object, ObjectId, Step, Value};
use crate::base::Span;
use crate::eval::program::FunctionRef;
use crate::form::{Argument, Expr, ExprKind, Name, ParameterKind};

const DEEPEST_CALL: usize = 8;

/// The values that a call is given.
#[derive(Default)]
pub struct Arguments {
    pub receiver: Option<Value>,
    pub positional: Vec<Value>,
    pub keywords: Vec<(Name, Value, Span)>,
    pub spread: Vec<Value>,
}

impl Arguments {
    pub fn of(positional: Vec<Value>) -> Self {
        Self { positional, ..Self::default() }
    }
}

impl Run<'_, '_> {
    /// Runs `function` with nothing known of its arguments.
    pub fn start(&mut self, function: FunctionRef) {
        let variables = self.objects.len();
        self.enter(function, None, None);
        // Lists that it marks in place, as `system` and `messages`, belong to one request.
        let (request, definition) = (Value::object(self.empty()), self.program.function(function));
        for parameter in &definition.parameters {
            if let Some(at) = self.find(variables, &Step::Key(parameter.name.clone())) {
                let value = self.objects[variables].slots[at].value.clone();
                self.write(
                    &request,
                    &Step::Key(fold(&parameter.name)),
                    None,
                    &value,
                    parameter.span,
                );
            }
        }
    }

    pub(super) fn call(&mut self, callee: &Expr, written: &[Argument], span: Span) -> Value {
        let (receiver, called) = match &callee.kind {
            ExprKind::Field(of, _) => (Some(self.eval(of)), None),
            ExprKind::Name(name) => (None, self.defined(name)),
            _ => (None, Some(self.eval(callee))),
        };
        let arguments = self.arguments(receiver, written);
        if let Some(&Atom::Closure(function, around)) = called.as_ref().and_then(Value::only)
            && self.reach.has(function)
        {
            return self.enter(function, Some(around), Some(arguments));
        }
        let caller = self.running().function;
        if let Some(function) = self.reach.callee(self.program, caller, callee) {
            return self.enter(function, None, Some(arguments));
        }
        let name = callee.last_name().map_or("", Name::as_str);
        let known =
            KNOWN.action(&fold(name)).and_then(|action| self.act(action, callee, &arguments, span));
        known.unwrap_or_else(|| self.foreign(callee, &arguments, span))
    }

    fn arguments(&mut self, receiver: Option<Value>, written: &[Argument]) -> Arguments {
        let mut arguments = Arguments { receiver, ..Arguments::default() };
        for argument in written {
            let value = self.eval(&argument.value);
            match (&argument.keyword, &argument.value.kind) {
                (Some(keyword), _) => {
                    arguments.keywords.push((keyword.clone(), value, argument.value.span))
                }
                (None, ExprKind::Spread(_)) => arguments.spread.push(value),
                (None, _) => arguments.positional.push(value),
            }
        }
        arguments
    }

    /// Runs a function, with unknown parameters if there are no `arguments`.
    pub(super) fn enter(
        &mut self,
        function: FunctionRef,
        around: Option<ObjectId>,
        arguments: Option<Arguments>,
    ) -> Value {
        if self.calls.len() >= DEEPEST_CALL
            || self.calls.iter().any(|call| call.function == function)
        {
            return self.unknown();
        }
        let (variables, before, passed) = (self.empty(), self.guards.clone(), self.passed.len());
        self.entered.insert(function);
        self.scopes.insert(variables, around);
        self.calls.push(Call { function, variables, result: Value::default() });
        self.take(function, arguments);
        self.block(&self.program.function(function).body);
        let mut result = self.calls.pop().map(|call| call.result).unwrap_or_default();
        if self.jump.take().is_none() {
            result.add(Value::nothing().under(&self.guards));
        }
        self.passed.truncate(passed);
        self.guards = before;
        result
    }

    fn take(&mut self, function: FunctionRef, arguments: Option<Arguments>) {
        let function = self.program.function(function);
        let has_all = arguments.as_ref().is_some_and(|it| it.spread.is_empty());
        let Arguments { receiver, positional, keywords, .. } = arguments.unwrap_or_default();
        if let Some(name) = &function.receiver {
            let receiver = receiver.unwrap_or_else(|| Value::object(self.outside(Name::default())));
            self.declare(name, &receiver);
        }
        let mut positional = positional.into_iter();
        for parameter in &function.parameters {
            let named = || keywords.iter().find(|it| it.0 == parameter.name).map(|it| it.1.clone());
            let given =
                (parameter.kind == ParameterKind::Single).then(|| positional.next().or_else(named));
            let value = match (given, &parameter.default) {
                (Some(Some(value)), _) => value,
                (Some(None), Some(default))
                    if has_all || matches!(default.kind, ExprKind::Number(_)) =>
                {
                    self.eval(default)
                }
                (Some(None), None) if has_all => Value::nothing(),
                _ => Value::object(self.outside(fold(&parameter.name))),
            };
            self.declare(&parameter.name, &value);
        }
    }

    /// The record of a call's keyword arguments, which may be a request.
    pub(super) fn keyword_record(&mut self, name: Name, arguments: &Arguments) -> Value {
        let record = Value::object(self.allocate(Object { name, ..Object::default() }));
        arguments.spread.iter().for_each(|more| self.spread(&record, more));
        for (keyword, value, span) in &arguments.keywords {
            self.write(&record, &Step::Key(fold(keyword)), None, value, *span);
        }
        record
    }

    /// A call of code that is not followed.
    fn foreign(&mut self, callee: &Expr, arguments: &Arguments, span: Span) -> Value {
        let name = callee.last_name().map_or("", Name::as_str);
        let (key, path) = (fold(name), callee.path().unwrap_or_default());
        if KNOWN.makes_block(&fold(&path)) {
            return self.marker_block(None, span);
        }
        let is_setter =
            KNOWN.spelling(&key).is_some() || KNOWN.section(&key).is_some() || key == "ttl";
        let is_type = name.starts_with(char::is_uppercase);
        match (&arguments.receiver, &arguments.positional[..]) {
            (Some(builder), [value]) if is_setter && !path.starts_with(char::is_uppercase) => {
                self.write(builder, &Step::Key(key), None, value, callee.span);
                return builder.clone();
            }
            (Some(of), []) if KNOWN.is_kind_field(&key) => return self.field(of, &key),
            // A variant that wraps a list.
            (_, [only]) if is_type && !KNOWN.is_constructor(&key) && self.is_list(only) => {
                return only.clone();
            }
            _ => {}
        }
        let record = self.keyword_record(key.clone(), arguments);
        if KNOWN.middleware(&key).is_some() {
            self.middleware.extend(record.objects().map(|(_, id)| (id, span)));
        } else if KNOWN.has_sign(&key) {
            self.make_marker(&record, arguments, span);
        } else if is_type && KNOWN.is_constructor(&key) {
            self.make_message(&record, arguments, span);
        } else {
            let inputs: Vec<_> = arguments.receiver.iter().chain(&arguments.positional).collect();
            return Value::object(self.derived(name, &inputs));
        }
        record
    }

    fn make_marker(&mut self, record: &Value, arguments: &Arguments, span: Span) {
        let kind = Atom::Text(KNOWN.signs()[0].clone()).into();
        self.write(record, &Step::Key("type".into()), None, &kind, span);
        if !arguments.positional.is_empty() {
            let ttl = self.unknown();
            self.write(record, &Step::Key("ttl".into()), None, &ttl, span);
        }
    }

    /// The first argument is the content, or a record of all the fields.
    fn make_message(&mut self, record: &Value, arguments: &Arguments, span: Span) {
        match arguments.positional.first().or(arguments.spread.first()) {
            Some(content) if self.is_list(content) => {
                self.write(record, &Step::Key("content".into()), None, content, span)
            }
            Some(fields) => self.spread(record, fields),
            None => {}
        }
    }
}
