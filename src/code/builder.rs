//! The module that a front end is building, and the guard on its depth.

use std::ops::Range;

use compact_str::format_compact;

use super::make;
use crate::base::{FileId, Span, Text};
use crate::form::{
    Argument, Entry, Expr, ExprKind, Function, FunctionId, Import, Language, MAX_DEPTH, Module,
    Name, Operator, Parameter, ParameterKind, Problem, Type, TypeDefinition,
};

pub struct Builder<'a> {
    pub source: &'a str,
    module: Module,
    /// The function whose body is being lowered.
    current: FunctionId,
    depth: usize,
    too_deep: Option<Span>,
}

/// A front end's walk of a syntax tree.
pub trait Walk<'a>: Sized {
    fn builder(&mut self) -> &mut Builder<'a>;

    /// Runs `lower` one level further down, unless that is too deep, which fails the file.
    fn descend<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let builder = self.builder();
        if builder.depth >= MAX_DEPTH {
            builder.too_deep.get_or_insert(span);
            return None;
        }
        builder.depth += 1;
        let lowered = lower(self);
        self.builder().depth -= 1;
        Some(lowered)
    }

    fn nested(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.descend(span, lower).unwrap_or_else(|| make::nothing(span))
    }

    /// Adds the function that `lower` makes, as the parent of those that it meets on the way.
    fn define(&mut self, lower: impl FnOnce(&mut Self) -> Function) -> FunctionId {
        let builder = self.builder();
        let id = FunctionId(builder.module.functions.len() as u32);
        builder.module.functions.push(Function::default());
        let parent = std::mem::replace(&mut builder.current, id);
        let function = lower(self);
        let builder = self.builder();
        builder.current = parent;
        let slot = &mut builder.module.functions[id.0 as usize];
        *slot =
            Function { parent: Some(parent), waits: std::mem::take(&mut slot.waits), ..function };
        id
    }

    /// A closure that calls a function with these arguments, worked out now, and then with its own.
    fn partly_applied(&mut self, function: Expr, mut given: Vec<Argument>, span: Span) -> Expr {
        if given.is_empty() {
            return function;
        }
        let mut before = Vec::new();
        for Argument { value, .. } in &mut given {
            if matches!(value.kind, ExprKind::Call(..) | ExprKind::Concat(_)) {
                let made = std::mem::replace(value, make::nothing(span));
                *value = self.builder().hold(made, &mut before);
            }
        }
        let kinds = [("$keywords", ParameterKind::Keywords), ("$rest", ParameterKind::Rest)];
        let parameters = kinds.into_iter().rev().map(|(name, kind)| Parameter {
            name: name.into(),
            span,
            kind,
            declared: None,
            default: None,
        });
        given.extend(kinds.map(|(name, _)| Argument {
            keyword: None,
            value: make::unary(ExprKind::Spread, make::name(name, span), span),
        }));
        let call = Expr::new(ExprKind::Call(Box::new(function), given), span);
        let (parameters, body) =
            (parameters.collect(), vec![make::unary(ExprKind::Return, call, span)]);
        let id = self.define(|_| Function {
            name_span: span,
            span,
            parameters,
            body,
            ..Function::default()
        });
        make::after(before, Expr::new(ExprKind::Closure(id), span), span)
    }
}

impl<'a> Builder<'a> {
    pub fn new(file: FileId, language: Language, source: &'a str) -> Self {
        let top_level = Function {
            name_span: Span::new(file, 0..0),
            span: Span::new(file, 0..source.len()),
            ..Function::default()
        };
        let module = Module {
            file,
            language,
            imports: Vec::new(),
            functions: vec![top_level],
            types: Vec::new(),
        };
        Self { source, module, current: FunctionId::TOP_LEVEL, depth: 0, too_deep: None }
    }

    pub fn finish(mut self, top_level: Vec<Expr>) -> Result<Module, Problem> {
        self.module.functions[0].body = top_level;
        let functions = self.module.functions.iter().flat_map(|function| {
            let defaults = function.parameters.iter().flat_map(|parameter| &parameter.default);
            function.body.iter().chain(&function.decorators).chain(defaults)
        });
        let fields = self.module.types.iter().flat_map(|it| &it.fields).flat_map(|it| &it.default);
        let mut too_deep = self.too_deep;
        functions.chain(fields).for_each(|root| find_too_deep(root, 1, &mut too_deep));
        too_deep.map_or(Ok(self.module), |span| Err(nested_too_deeply(span)))
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.module.file, range)
    }

    pub fn syntax_error(&self, range: Range<usize>, cause: impl std::fmt::Display) -> Problem {
        Problem { span: self.span(range), message: format!("syntax error: {cause}") }
    }

    /// The text `value`, which is written at `content`. Line ends are read as `\n` however saved.
    pub fn text(&self, value: &str, content: Range<usize>) -> Text {
        let raw = self.source.get(content.clone()).unwrap_or_default();
        if raw.contains('\r') {
            return Text::decoded(
                &value.replace("\r\n", "\n"),
                raw,
                self.module.file,
                content.start,
            );
        }
        Text::decoded(value, raw, self.module.file, content.start)
    }

    /// A literal at `span`, whose text is written at `content`.
    pub fn literal(&self, value: &str, content: Range<usize>, span: Span) -> Expr {
        Expr::new(ExprKind::Text(self.text(value, content)), span)
    }

    /// An `await` leaves no trace but this.
    pub fn wait(&mut self, span: Span) {
        self.module.functions[self.current.0 as usize].waits.push(span.start);
    }

    pub fn import(&mut self, local: &str, module: &str, member: Option<&str>) {
        let (local, module, member) = (local.into(), module.into(), member.map(Name::from));
        self.module.imports.push(Import { local, module, member });
    }

    pub fn add_type(&mut self, definition: TypeDefinition) {
        self.module.types.push(definition);
    }

    /// Adds to the file's type of the same name, if there is one.
    pub fn extend_type(&mut self, mut more: TypeDefinition) {
        match self.module.types.iter_mut().rfind(|known| known.name == more.name) {
            Some(known) => {
                known.bases.append(&mut more.bases);
                known.fields.append(&mut more.fields);
            }
            None => self.add_type(more),
        }
    }

    /// An assignment that makes a new variable, if its target is one.
    pub fn declare(
        &mut self,
        target: Expr,
        declared: Option<Type>,
        value: Expr,
        span: Span,
    ) -> Expr {
        self.assignment(target, declared, value, true, span)
    }

    /// An assignment to something that exists.
    pub fn assign(&mut self, target: Expr, value: Expr, span: Span) -> Expr {
        self.assignment(target, None, value, false, span)
    }

    pub fn assignment(
        &mut self,
        target: Expr,
        declared: Option<Type>,
        value: Expr,
        is_local: bool,
        span: Span,
    ) -> Expr {
        self.name_closure(&value, target.last_name().map(Name::as_str), target.span);
        let (target, value, declared) = (Box::new(target), Box::new(value), declared.map(Box::new));
        Expr::new(ExprKind::Assign { target, value, declared, is_local }, span)
    }

    /// `target += value`, or the like with another operator.
    pub fn update(&mut self, target: Expr, operator: Operator, value: Expr, span: Span) -> Expr {
        let value = make::binary(operator, make::copy(&target), value, span);
        self.assign(target, value, span)
    }

    /// The statement that binds a named function in its parent.
    pub fn bind_function(&mut self, id: FunctionId) -> Expr {
        let function = &self.module.functions[id.0 as usize];
        let (target, span) = (make::name(function.name.clone(), function.name_span), function.span);
        self.declare(target, None, Expr::new(ExprKind::Closure(id), span), span)
    }

    pub fn entry(&mut self, key: Expr, value: Expr) -> Entry {
        self.name_closure(&value, key.as_text(), key.span);
        Entry { key: Some(key), value }
    }

    /// An expression that stands for `subject` and can be repeated: itself if it is a path, or else
    /// a variable that a statement added to `before` sets.
    pub fn hold(&mut self, subject: Expr, before: &mut Vec<Expr>) -> Expr {
        if subject.path().is_some() {
            return subject;
        }
        let span = subject.span;
        let held = make::name(made_up_name(span), span);
        before.push(self.declare(held.clone(), None, subject, span));
        held
    }

    /// The parameter for `target`. A pattern is taken apart by a statement added to `body`.
    pub fn parameter(
        &mut self,
        target: Expr,
        declared: Option<Type>,
        body: &mut Vec<Expr>,
    ) -> Parameter {
        let span = target.span;
        let name = match target.kind {
            ExprKind::Name(name) => name,
            _ => {
                let name = made_up_name(span);
                body.push(self.declare(target, None, make::name(name.clone(), span), span));
                name
            }
        };
        Parameter { name, span, kind: ParameterKind::Single, declared, default: None }
    }

    fn name_closure(&mut self, value: &Expr, name: Option<&str>, span: Span) {
        let (ExprKind::Closure(id), Some(name)) = (&value.kind, name) else { return };
        let function = &mut self.module.functions[id.0 as usize];
        if function.name.is_empty() {
            (function.name, function.name_span) = (name.into(), span);
        }
    }
}

pub fn nested_too_deeply(span: Span) -> Problem {
    Problem { span, message: format!("nested more than {MAX_DEPTH} levels deep") }
}

fn made_up_name(span: Span) -> Name {
    format_compact!("${}", span.start)
}

/// One level of syntax may become several of the form, so the walk's own count is not enough.
fn find_too_deep(expr: &Expr, depth: usize, found: &mut Option<Span>) {
    if depth > MAX_DEPTH {
        found.get_or_insert(expr.span);
        return;
    }
    expr.for_each_child(&mut |child| find_too_deep(child, depth + 1, found));
}
