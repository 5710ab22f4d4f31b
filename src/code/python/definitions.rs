//! Python's functions, classes and annotations.

use ruff_python_ast::{self as ast, Expr as Py, Stmt};

use super::Python;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{
    DOCSTRING, Expr, ExprKind, FieldDefinition, Function, FunctionId, Parameter, ParameterKind,
    Type, TypeDefinition,
};

/// Annotations that only qualify their first argument.
const WRAPPERS: &[&str] =
    &["Optional", "Annotated", "Final", "ClassVar", "Required", "NotRequired"];

impl Python<'_> {
    pub(super) fn function(
        &mut self,
        node: &ast::StmtFunctionDef,
        owner: Option<&str>,
    ) -> FunctionId {
        let decorators: Vec<_> =
            node.decorator_list.iter().map(|it| self.expr(&it.expression)).collect();
        let mut parameters = self.parameters(&node.parameters);
        let is_static =
            decorators.iter().any(|it| it.last_name().is_some_and(|it| it == "staticmethod"));
        let has_receiver = owner.is_some()
            && !is_static
            && parameters.first().is_some_and(|first| first.kind == ParameterKind::Single);
        let receiver = has_receiver.then(|| parameters.remove(0).name);
        self.define(|this| {
            let outer_names = std::mem::take(&mut this.outer_names);
            let mut body = Vec::with_capacity(node.body.len());
            // A decorator may turn the docstring into a tool's description.
            if let Some(Stmt::Expr(first)) = node.body.first()
                && first.value.is_string_literal_expr()
                && !decorators.is_empty()
            {
                body.push(this.expr(&first.value));
            }
            this.extend(&node.body, &mut body);
            this.outer_names = outer_names;
            Function {
                name: node.name.as_str().into(),
                name_span: this.span(&node.name),
                span: this.span(node),
                owner: owner.map(Into::into),
                receiver,
                parameters,
                returns: node.returns.as_ref().and_then(|returns| this.declared(returns)),
                decorators,
                is_async: node.is_async,
                body,
                ..Function::default()
            }
        })
    }

    /// A decorator is called with its function or class, and may put that in a list of its module.
    /// Its own arguments are read with the function, and left out here.
    pub(super) fn register(
        &mut self,
        name: &ast::Identifier,
        decorators: &[ast::Decorator],
        out: &mut Vec<Expr>,
    ) {
        for written in decorators.iter().map(|it| &it.expression) {
            let span = self.span(written);
            let decorator = match written {
                Py::Name(_) => self.expr(written),
                Py::Call(it) if it.func.is_name_expr() => make::call(self.expr(&it.func), [], span),
                _ => continue,
            };
            out.push(make::call(decorator, [make::name(name.as_str(), self.span(name))], span));
        }
    }

    pub(super) fn lambda(&mut self, node: &ast::ExprLambda) -> FunctionId {
        let span = self.span(node);
        let parameters = node.parameters.as_ref().map(|it| self.parameters(it)).unwrap_or_default();
        self.define(|this| {
            let body = vec![make::unary(ExprKind::Return, this.expr(&node.body), span)];
            Function { name_span: span, span, parameters, body, ..Function::default() }
        })
    }

    fn parameters(&mut self, node: &ast::Parameters) -> Vec<Parameter> {
        let is_keywords =
            |it: &ast::Parameter| node.kwarg.as_ref().is_some_and(|last| last.range == it.range);
        let parameters = node.iter().map(|it| Parameter {
            name: it.name().as_str().into(),
            span: self.span(it.name()),
            kind: match it {
                ast::AnyParameterRef::NonVariadic(_) => ParameterKind::Single,
                ast::AnyParameterRef::Variadic(it) if is_keywords(it) => ParameterKind::Keywords,
                ast::AnyParameterRef::Variadic(_) => ParameterKind::Rest,
            },
            declared: it.annotation().and_then(|annotation| self.declared(annotation)),
            default: it.default().map(|default| self.expr(default)),
        });
        parameters.collect()
    }

    pub(super) fn class(&mut self, node: &ast::StmtClassDef) {
        let mut class = TypeDefinition {
            name: node.name.as_str().into(),
            span: self.span(node),
            bases: node.bases().iter().filter_map(|base| self.declared(base)).collect(),
            fields: Vec::new(),
        };
        self.members(&node.body, &mut class);
        if let Some(Stmt::Expr(first)) = node.body.first()
            && first.value.is_string_literal_expr()
            && !class.bases.is_empty()
        {
            let (span, default) = (self.span(&node.name), Some(self.expr(&first.value)));
            class.fields.push(FieldDefinition {
                name: DOCSTRING.into(),
                span,
                declared: None,
                default,
            });
        }
        self.builder.add_type(class);
    }

    fn members(&mut self, nodes: &[Stmt], class: &mut TypeDefinition) {
        self.descend(class.span, |this| nodes.iter().for_each(|node| this.member(node, class)));
    }

    fn member(&mut self, node: &Stmt, class: &mut TypeDefinition) {
        match node {
            Stmt::FunctionDef(it) => drop(self.function(it, Some(&class.name))),
            Stmt::ClassDef(it) => self.class(it),
            Stmt::Assign(it) => {
                let first = it.targets.first();
                class
                    .fields
                    .extend(first.and_then(|target| self.field(target, None, Some(&it.value))));
            }
            Stmt::AnnAssign(it) => {
                class.fields.extend(self.field(
                    &it.target,
                    Some(&it.annotation),
                    it.value.as_deref(),
                ));
            }
            Stmt::If(it) => {
                self.members(&it.body, class);
                it.elif_else_clauses.iter().for_each(|clause| self.members(&clause.body, class));
            }
            _ => {}
        }
    }

    fn field(
        &mut self,
        target: &Py,
        annotation: Option<&Py>,
        value: Option<&Py>,
    ) -> Option<FieldDefinition> {
        Some(FieldDefinition {
            name: target.as_name_expr()?.id.as_str().into(),
            span: self.span(target),
            declared: annotation.and_then(|annotation| self.declared(annotation)),
            default: value.map(|value| self.expr(value)),
        })
    }

    pub(super) fn alias(&mut self, node: &ast::StmtTypeAlias) {
        let Some(name) = node.name.as_name_expr() else { return };
        let (name, span) = (name.id.as_str().into(), self.span(node));
        let bases = self.declared(&node.value).into_iter().collect();
        self.builder.add_type(TypeDefinition { name, span, bases, fields: Vec::new() });
    }

    pub(super) fn declared(&mut self, node: &Py) -> Option<Type> {
        let span = self.span(node);
        self.descend(span, |this| this.declared_at(node, span))?
    }

    fn declared_at(&mut self, node: &Py, span: Span) -> Option<Type> {
        match node {
            Py::Name(_) | Py::Attribute(_) => {
                Some(make::path_type(&self.builder.source[span.range()], ".", Vec::new(), span))
            }
            Py::StringLiteral(it) => {
                let path = it.value.to_str().split(['[', '|', ' ']).next()?;
                Some(make::path_type(path, ".", Vec::new(), span))
            }
            Py::BinOp(it) => {
                let members = [&it.left, &it.right].into_iter().filter_map(|it| self.declared(it));
                make::union_type(members.collect(), span)
            }
            Py::Subscript(it) => self.generic(it, span),
            _ => None,
        }
    }

    fn generic(&mut self, node: &ast::ExprSubscript, span: Span) -> Option<Type> {
        let generic = self.declared(&node.value)?;
        let written = match &*node.slice {
            Py::Tuple(several) => several.elts.as_slice(),
            one => std::slice::from_ref(one),
        };
        let mut arguments = written.iter().filter_map(|argument| self.declared(argument));
        match generic.name.as_str() {
            name if WRAPPERS.contains(&name) => arguments.next(),
            "Union" => make::union_type(arguments.collect(), span),
            "Literal" => Some(generic),
            _ => Some(Type { arguments: arguments.collect(), span, ..generic }),
        }
    }
}
