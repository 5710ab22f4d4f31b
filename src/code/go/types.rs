//! Go's types and signatures.

use super::{Go, Kind};
use crate::code::make;
use crate::form::{FieldDefinition, Parameter, ParameterKind, Type, TypeDefinition};

pub(super) struct Signature {
    pub parameters: Vec<Parameter>,
    /// Those in brackets.
    pub results: Vec<Parameter>,
    pub returns: Option<Type>,
}

impl Go<'_> {
    /// Reads a type. That of a function is none.
    pub(super) fn declared(&mut self) -> Option<Type> {
        self.deeper(Self::declared_here)?
    }

    fn declared_here(&mut self) -> Option<Type> {
        let (first, text) = (self.at, self.peek());
        if self.is_at_name() {
            return Some(self.named_type());
        } else if text == "(" {
            return self.enclosed("(", Self::declared);
        } else if !self.is_at_type() {
            self.unexpected();
        }
        self.skip();
        let (name, key) = match text {
            "*" => return self.declared(),
            "[" => ("list", None),
            "map" => ("map", self.enclosed("[", Self::declared)),
            "chan" | "<-" => {
                self.eat(if text == "chan" { "<-" } else { "chan" });
                ("chan", None)
            }
            "struct" | "interface" => {
                self.skip();
                let name = if text == "struct" { "struct" } else { "any" };
                return Some(make::named_type(name, Vec::new(), self.span_from(first)));
            }
            _ => {
                self.signature(first);
                return None;
            }
        };
        let arguments = key.into_iter().chain(self.declared()).collect();
        Some(make::named_type(name, arguments, self.span_from(first)))
    }

    fn named_type(&mut self) -> Type {
        let first = self.at;
        self.name();
        if self.eat(".") {
            self.name();
        }
        let (path, mut arguments) = (self.written(self.span_from(first)), Vec::new());
        if self.peek() == "[" {
            self.enclosed("[", |go| go.separated(",", |go| arguments.extend(go.declared())));
        }
        make::path_type(path, ".", arguments, self.span_from(first))
    }

    pub(super) fn is_at_type(&self) -> bool {
        self.is_at_name() || self.is_at_type_literal() || matches!(self.peek(), "*" | "(" | "<-")
    }

    pub(super) fn is_at_type_literal(&self) -> bool {
        matches!(self.peek(), "[" | "map" | "chan" | "struct" | "interface" | "func")
    }

    /// Whether a name comes before the type: `a [2]T` has one, and `G[T]` has none.
    fn is_at_name_and_type(&mut self) -> bool {
        self.is_at_name()
            && self.ahead(|go| {
                go.skip();
                if go.peek() == "[" {
                    go.skip();
                }
                go.is_at_type() || go.peek() == "..."
            })
    }

    /// The parameters and results of the function that starts at `first`.
    pub(super) fn signature(&mut self, first: usize) -> Signature {
        let parameters = self.parameters();
        if self.peek() != "(" {
            let returns = if self.is_at_type() { self.declared() } else { None };
            return Signature { parameters, results: Vec::new(), returns };
        }
        let results = self.parameters();
        let mut types: Vec<_> = results.iter().filter_map(|it| it.declared.clone()).collect();
        let returns = match results.len() {
            0 | 1 => types.pop(),
            _ => Some(make::named_type("tuple", types, self.span_from(first))),
        };
        Signature { parameters, results, returns }
    }

    /// One with no name is called `_`.
    pub(super) fn parameters(&mut self) -> Vec<Parameter> {
        let (mut parameters, mut named) = (Vec::new(), 0);
        let read = |go: &mut Self| {
            let first = go.at;
            let name = go.is_at_name_and_type().then(|| go.name().span);
            let kind = if go.eat("...") { ParameterKind::Rest } else { ParameterKind::Single };
            let mut declared = go.declared();
            let whole = go.span_from(first);
            if kind == ParameterKind::Rest {
                declared = Some(make::named_type("list", declared.into_iter().collect(), whole));
            }
            let span = name.unwrap_or(whole);
            let unnamed = Parameter { name: "_".into(), span, kind, declared: None, default: None };
            parameters.push(unnamed);
            // In `a, b T`, only `b T` shows that `a` was a name and not a type.
            let from = if name.is_some() { named } else { parameters.len() - 1 };
            for parameter in &mut parameters[from..] {
                parameter.declared.clone_from(&declared);
                if name.is_some() {
                    (parameter.name, named) = (go.written(parameter.span).into(), named + 1);
                }
            }
        };
        self.enclosed("(", |go| go.separated(",", read));
        parameters
    }

    pub(super) fn type_definition(&mut self) {
        let (first, name) = (self.at, self.peek().into());
        self.name();
        if self.is_at_type_parameters() {
            self.skip();
        }
        self.eat("=");
        let (mut bases, mut fields) = (Vec::new(), Vec::new());
        if self.eat("struct") {
            self.enclosed("{", |go| go.separated(";", |go| go.fields(&mut bases, &mut fields)));
        } else if self.eat("interface") {
            self.enclosed("{", |go| go.separated(";", |go| bases.extend(go.embedded_interface())));
        } else {
            bases.extend(self.declared());
        }
        self.builder.add_type(TypeDefinition { name, span: self.span_from(first), bases, fields });
    }

    /// `[T any]`, but not the length of an array, as in `[N]` or `[N * 2]`.
    fn is_at_type_parameters(&self) -> bool {
        let after_name = self.token(self.at + 2);
        self.peek() == "["
            && self.token(self.at + 1).kind == Kind::Name
            && (matches!(after_name.kind, Kind::Name | Kind::Keyword)
                || matches!(after_name.text, "~" | "[")
                || (self.at..self.past(self.at)).any(|at| self.token(at).text == ","))
    }

    /// One line of a struct.
    fn fields(&mut self, bases: &mut Vec<Type>, fields: &mut Vec<FieldDefinition>) {
        if self.token(self.at + 1).text == "," || self.is_at_name_and_type() {
            let (names, declared) = (self.commas(|go| go.name().span), self.declared());
            fields.extend(names.into_iter().map(|span| FieldDefinition {
                name: self.written(span).into(),
                span,
                declared: declared.clone(),
                default: None,
            }));
        } else {
            bases.extend(self.declared());
        }
        // Its tag.
        if self.token(self.at).kind == Kind::Text {
            self.skip();
        }
    }

    /// The type that one line of an interface starts with, unless the line is a method.
    fn embedded_interface(&mut self) -> Option<Type> {
        let is_type = self.is_at_type() && self.token(self.at + 1).text != "(";
        let embedded = if is_type { self.declared() } else { None };
        while !matches!(self.peek(), ";" | "}" | "") {
            self.skip();
        }
        embedded
    }
}
