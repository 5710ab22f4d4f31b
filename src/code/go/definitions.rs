//! Go's functions, variables and imports.

use super::expressions::{several, zero};
use super::types::Signature;
use super::{Go, Kind};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Expr, Function, FunctionId, Parameter};

impl Go<'_> {
    /// An `import`, `type`, `var` or `const`, alone or as a group.
    pub(super) fn definitions(&mut self, out: &mut Vec<Expr>) {
        let keyword = self.peek();
        let mut read = |go: &mut Self| match keyword {
            "import" => go.import(),
            "type" => go.type_definition(),
            _ => go.variables(out),
        };
        self.skip();
        match self.peek() {
            "(" => self.enclosed("(", |go| go.separated(";", read)),
            _ => read(self),
        }
    }

    fn import(&mut self) {
        let alias = if self.is_at_name() || self.peek() == "." { self.peek() } else { "" };
        self.at += usize::from(!alias.is_empty());
        if self.token(self.at).kind != Kind::Text {
            return self.unexpected();
        }
        let path = self.peek().trim_matches(['"', '`']);
        self.skip();
        match alias {
            "_" => {}
            "." => self.builder.import("", path, Some("*")),
            "" => self.builder.import(package_name(path), path, None),
            alias => self.builder.import(alias, path, None),
        }
    }

    /// The statement that binds the function, unless it is a method.
    pub(super) fn function_declaration(&mut self) -> Option<Expr> {
        let first = self.at;
        self.skip();
        let receiver = if self.peek() == "(" { self.parameters().pop() } else { None };
        let (is_method, name_span) = (receiver.is_some(), self.name().span);
        if self.peek() == "[" {
            self.skip();
        }
        let head = Function {
            name: self.written(name_span).into(),
            name_span,
            owner: receiver.as_ref().and_then(|it| Some(it.declared.as_ref()?.name.clone())),
            receiver: receiver.map(|it| it.name),
            ..Function::default()
        };
        let signature = self.signature(first);
        let id = self.function(first, head, signature);
        (!is_method).then(|| self.builder.bind_function(id))
    }

    /// Reads the body, if there is one, of the function that starts at `first`.
    pub(super) fn function(
        &mut self,
        first: usize,
        head: Function,
        Signature { parameters, results, returns }: Signature,
    ) -> FunctionId {
        self.define(|go| {
            let (body, span) = (go.body(results), go.span_from(first));
            let name_span = if head.name.is_empty() { span } else { head.name_span };
            Function { name_span, span, parameters, returns, body, ..head }
        })
    }

    fn body(&mut self, results: Vec<Parameter>) -> Vec<Expr> {
        let (mut body, mut names) = (Vec::new(), Vec::new());
        if results.iter().any(|result| result.name != "_") {
            for Parameter { name, span, declared, .. } in results {
                let value =
                    declared.clone().map_or_else(|| make::nothing(span), |it| zero(it, span));
                names.push(make::name(name.clone(), span));
                body.push(self.builder.declare(make::name(name, span), declared, value, span));
            }
        }
        let outer = std::mem::replace(&mut self.results, names);
        if self.peek() == "{" {
            self.enclosed("{", |go| go.statements(&mut body));
        }
        self.results = outer;
        body
    }

    fn variables(&mut self, out: &mut Vec<Expr>) {
        let (first, names) = (self.at, self.commas(Self::name));
        let is_pointer = self.peek() == "*";
        let declared = if self.is_at_type() { self.declared() } else { None };
        if self.eat("=") {
            let declared = declared.or_else(|| self.made_type().filter(|_| names.len() == 1));
            let (value, span) = (self.values(), self.span_from(first));
            return out.push(self.builder.declare(several(names, span), declared, value, span));
        }
        let span = self.span_from(first);
        for name in names {
            let value = self.embedded(span).unwrap_or_else(|| match declared.clone() {
                Some(_) if is_pointer => make::nothing(span),
                Some(declared) => zero(declared, span),
                // A constant that repeats the one above it, as with `iota`.
                None => make::other(Vec::new(), span),
            });
            out.push(self.builder.declare(name, declared.clone(), value, span));
        }
    }

    /// The call that stands for the `//go:embed` lines above a variable.
    fn embedded(&self, variable: Span) -> Option<Expr> {
        let above =
            self.builder.source[..variable.start as usize].rsplit('\n').skip(1).map(str::trim);
        let comments = above.take_while(|line| line.is_empty() || line.starts_with("//"));
        let patterns = comments
            .filter_map(|line| line.strip_prefix("//go:embed "))
            .flat_map(str::split_whitespace);
        let paths: Vec<_> =
            patterns.map(|path| make::word(path.trim_matches(['"', '`']), variable)).collect();
        (!paths.is_empty()).then(|| make::call(make::name("embed", variable), paths, variable))
    }
}

/// The name that a package has by custom: `openai` for `go-openai`, `openai-go/v3` or `openai.v3`.
fn package_name(path: &str) -> &str {
    let is_version =
        |segment: &&str| segment.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|segment| !is_version(segment)).unwrap_or(path);
    last.trim_start_matches("go-").split(['-', '.']).next().unwrap_or(last)
}
