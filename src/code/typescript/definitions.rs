//! TypeScript's functions and classes.

use oxc_ast::ast::{self, ClassElement, Expression as Js};

use super::TypeScript;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{
    Expr, ExprKind, FieldDefinition, Function, FunctionId, Name, Parameter, ParameterKind,
    TypeDefinition,
};

/// What makes a function a method.
pub(super) struct Method<'n, 'a> {
    owner: &'n Name,
    key: &'n ast::PropertyKey<'a>,
    decorators: &'n [ast::Decorator<'a>],
}

impl TypeScript<'_> {
    pub(super) fn function(&mut self, node: &ast::Function, method: Option<Method>) -> FunctionId {
        self.define(|this| {
            let mut function = this.head(node, &node.params, node.return_type.as_deref(), method);
            if let Some(id) = node.id.as_ref().filter(|_| function.name.is_empty()) {
                (function.name, function.name_span) = (id.name.as_str().into(), this.span(id));
            }
            node.body.iter().for_each(|body| this.extend(&body.statements, &mut function.body));
            Function { is_async: node.r#async, ..function }
        })
    }

    pub(super) fn arrow(
        &mut self,
        node: &ast::ArrowFunctionExpression,
        method: Option<Method>,
    ) -> FunctionId {
        self.define(|this| {
            let mut function = this.head(node, &node.params, node.return_type.as_deref(), method);
            match &node.body {
                ast::ArrowFunctionBody::FunctionBody(it) => {
                    this.extend(&it.statements, &mut function.body)
                }
                result => {
                    let span = this.span(result);
                    let value = this.optional(result.as_expression(), span);
                    function.body.push(make::unary(ExprKind::Return, value, span));
                }
            }
            Function { is_async: node.r#async, ..function }
        })
    }

    /// A function with all but its own statements.
    fn head(
        &mut self,
        node: &impl oxc_span::GetSpan,
        parameters: &ast::FormalParameters,
        returns: Option<&ast::TSTypeAnnotation>,
        method: Option<Method>,
    ) -> Function {
        let span = self.span(node);
        let returns = self.annotation(returns);
        let mut function = Function { name_span: span, span, returns, ..Function::default() };
        function.parameters = self.parameters(parameters, &mut function.body);
        if let Some(method) = method {
            function.name = method.key.name().as_deref().unwrap_or_default().into();
            function.name_span = self.span(method.key);
            function.span.start = function.name_span.start;
            function.owner = Some(method.owner.clone());
            function.receiver = Some("this".into());
            function.decorators =
                method.decorators.iter().map(|it| self.expr(&it.expression)).collect();
        }
        function
    }

    fn parameters(&mut self, node: &ast::FormalParameters, body: &mut Vec<Expr>) -> Vec<Parameter> {
        let mut parameters = Vec::with_capacity(node.items.len());
        for item in &node.items {
            let mut parameter =
                self.parameter(&item.pattern, item.type_annotation.as_deref(), body);
            parameter.default = item.initializer.as_ref().map(|default| self.expr(default));
            if item.has_modifier() {
                let (name, span) = (parameter.name.as_str(), parameter.span);
                let property = make::field(make::name("this", span), name, span);
                let declared = parameter.declared.clone();
                body.push(self.builder.assignment(
                    property,
                    declared,
                    make::name(name, span),
                    false,
                    span,
                ));
            }
            parameters.push(parameter);
        }
        if let Some(rest) = &node.rest {
            let parameter =
                self.parameter(&rest.rest.argument, rest.type_annotation.as_deref(), body);
            parameters.push(Parameter { kind: ParameterKind::Rest, ..parameter });
        }
        parameters
    }

    fn parameter(
        &mut self,
        pattern: &ast::BindingPattern,
        annotation: Option<&ast::TSTypeAnnotation>,
        body: &mut Vec<Expr>,
    ) -> Parameter {
        let mut defaults = Vec::new();
        let (target, declared) =
            (self.binding(pattern, &mut defaults), self.annotation(annotation));
        let parameter = self.builder.parameter(target, declared, body);
        body.append(&mut defaults);
        parameter
    }

    /// Defines a class, and gives its name.
    pub(super) fn class(&mut self, node: &ast::Class) -> Expr {
        let span = self.span(node);
        let name = match &node.id {
            Some(id) => id.name.as_str().into(),
            None => compact_str::format_compact!("$class{}", span.start),
        };
        let parent = node.heritage.iter().map(|it| self.named(&it.expression, None));
        let mut bases: Vec<_> = parent.collect();
        bases.extend(node.implements.iter().map(|it| self.named(&it.expression, None)));
        let mut class = TypeDefinition { name, span, bases, fields: Vec::new() };
        node.body.body.iter().for_each(|element| self.class_element(element, &mut class));
        let name = make::name(class.name.clone(), span);
        self.builder.add_type(class);
        name
    }

    fn class_element(&mut self, node: &ClassElement, class: &mut TypeDefinition) {
        let owner = &class.name;
        match node {
            ClassElement::MethodDefinition(it) if it.value.body.is_some() => {
                self.function(
                    &it.value,
                    Some(Method { owner, key: &it.key, decorators: &it.decorators }),
                );
                for item in it.value.params.items.iter().filter(|item| item.has_modifier()) {
                    class.fields.extend(item.pattern.get_identifier_name().map(|name| {
                        FieldDefinition {
                            name: name.as_str().into(),
                            span: self.span(&item.pattern),
                            declared: self.annotation(item.type_annotation.as_deref()),
                            default: None,
                        }
                    }));
                }
            }
            ClassElement::PropertyDefinition(it) => {
                let method = Some(Method { owner, key: &it.key, decorators: &it.decorators });
                match it.value.as_ref().map(Js::get_inner_expression) {
                    Some(Js::ArrowFunctionExpression(value)) => drop(self.arrow(value, method)),
                    Some(Js::FunctionExpression(value)) => drop(self.function(value, method)),
                    value => class.fields.extend(self.field(
                        &it.key,
                        it.type_annotation.as_deref(),
                        value,
                    )),
                }
            }
            ClassElement::AccessorProperty(it) => {
                class.fields.extend(self.field(
                    &it.key,
                    it.type_annotation.as_deref(),
                    it.value.as_ref(),
                ));
            }
            _ => {}
        }
    }

    pub(super) fn field(
        &mut self,
        key: &ast::PropertyKey,
        annotation: Option<&ast::TSTypeAnnotation>,
        value: Option<&Js>,
    ) -> Option<FieldDefinition> {
        Some(FieldDefinition {
            name: key.name()?.as_ref().into(),
            span: self.span(key),
            declared: self.annotation(annotation),
            default: value.map(|value| self.expr(value)),
        })
    }
}
