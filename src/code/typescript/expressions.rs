//! TypeScript's expressions, and JSX.

use oxc_ast::ast::{self, Expression as Js};

use super::TypeScript;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Argument, Expr, ExprKind, Operator};

impl TypeScript<'_> {
    pub(super) fn expr(&mut self, node: &Js) -> Expr {
        let node = node.get_inner_expression();
        let span = self.span(node);
        self.nested(span, |this| this.expr_at(node, span))
    }

    pub(super) fn optional(&mut self, node: Option<&Js>, span: Span) -> Expr {
        node.map_or_else(|| make::nothing(span), |node| self.expr(node))
    }

    fn expr_at(&mut self, node: &Js, span: Span) -> Expr {
        if let Some(member) = node.as_member_expression() {
            return self.member(member);
        }
        if let Some(module) = self.loaded_module(node) {
            return module;
        }
        match node {
            Js::Identifier(it) if it.name == "undefined" => make::nothing(span),
            Js::Identifier(it) => make::name(it.name.as_str(), span),
            Js::ThisExpression(_) => make::name("this", span),
            Js::Super(_) => make::name("super", span),
            Js::ImportMeta(_) => make::field(make::name("import", span), "meta", span),
            Js::NullLiteral(_) => make::nothing(span),
            Js::BooleanLiteral(it) => Expr::new(ExprKind::Bool(it.value), span),
            Js::NumericLiteral(it) => make::number(it.value, span),
            Js::StringLiteral(it) => self.string(it),
            Js::RegExpLiteral(it) => {
                let (text, start) = (it.regex.pattern.text.as_str(), span.start as usize + 1);
                let pattern = self.builder.literal(text, start..start + text.len(), span);
                make::call(make::name("RegExp", span), [pattern], span)
            }
            Js::TemplateLiteral(it) => self.template(it, span),
            Js::TaggedTemplateExpression(it) => self.template(&it.quasi, span),
            Js::CallExpression(it) => self.call(&it.callee, &it.arguments, span),
            Js::NewExpression(it) => self.call(&it.callee, &it.arguments, span),
            Js::ChainExpression(it) => self.optional_chain(&it.expression, span),
            Js::ArrayExpression(it) => self.array(it, span),
            Js::ObjectExpression(it) => self.object(it, span),
            Js::ArrowFunctionExpression(it) => {
                Expr::new(ExprKind::Closure(self.arrow(it, None)), span)
            }
            Js::FunctionExpression(it) => {
                Expr::new(ExprKind::Closure(self.function(it, None)), span)
            }
            Js::ClassExpression(it) => self.class(it),
            Js::AssignmentExpression(it) => self.assignment(it, span),
            Js::UpdateExpression(it) => {
                let is_up = it.operator == ast::UpdateOperator::Increment;
                let operator = if is_up { Operator::Add } else { Operator::Subtract };
                let target = self.simple_target(&it.argument);
                self.builder.update(target, operator, make::number(1.0, span), span)
            }
            Js::BinaryExpression(_) | Js::LogicalExpression(_) => self.operation(node, span),
            Js::UnaryExpression(it) => self.unary(it, span),
            Js::ConditionalExpression(it) => {
                let (condition, then) = (self.expr(&it.test), self.expr(&it.consequent));
                make::branch(condition, then, self.expr(&it.alternate), span)
            }
            Js::SequenceExpression(it) => {
                make::block(it.expressions.iter().map(|it| self.expr(it)).collect(), span)
            }
            Js::AwaitExpression(it) => {
                self.builder.wait(span);
                self.expr(&it.argument)
            }
            Js::YieldExpression(it) => {
                let value = self.optional(it.argument.as_ref(), span);
                let value =
                    if it.delegate { make::unary(ExprKind::Spread, value, span) } else { value };
                make::unary(ExprKind::Yield, value, span)
            }
            Js::JSXElement(it) => self.markup(&it.opening_element.attributes, &it.children, span),
            Js::JSXFragment(it) => self.markup(&[], &it.children, span),
            _ => make::other(Vec::new(), span),
        }
    }

    pub(super) fn member(&mut self, node: &ast::MemberExpression) -> Expr {
        let (of, span) = (self.expr(node.object()), self.span(node));
        match node {
            ast::MemberExpression::StaticMemberExpression(it) => {
                make::field(of, it.property.name.as_str(), span)
            }
            ast::MemberExpression::PrivateFieldExpression(it) => {
                make::field(of, it.field.name.as_str(), span)
            }
            ast::MemberExpression::ComputedMemberExpression(it) => {
                make::index(of, self.expr(&it.expression), span)
            }
        }
    }

    fn optional_chain(&mut self, node: &ast::ChainElement, span: Span) -> Expr {
        match (node, node.as_member_expression()) {
            (_, Some(member)) => self.member(member),
            (ast::ChainElement::CallExpression(it), _) => {
                self.call(&it.callee, &it.arguments, span)
            }
            (ast::ChainElement::TSNonNullExpression(it), _) => self.expr(&it.expression),
            _ => make::other(Vec::new(), span),
        }
    }

    fn string(&self, node: &ast::StringLiteral) -> Expr {
        let span = self.span(node);
        self.builder.literal(&node.value, span.start as usize + 1..span.end as usize - 1, span)
    }

    fn template(&mut self, node: &ast::TemplateLiteral, span: Span) -> Expr {
        let mut pieces = Vec::with_capacity(node.quasis.len() * 2);
        for (position, quasi) in node.quasis.iter().enumerate() {
            let text = quasi.value.cooked.as_ref().unwrap_or(&quasi.value.raw);
            if !text.is_empty() {
                let span = self.span(quasi);
                pieces.push(self.builder.literal(text, span.range(), span));
            }
            pieces.extend(node.expressions.get(position).map(|value| self.expr(value)));
        }
        make::concat(pieces, span)
    }

    fn call(&mut self, callee: &Js, arguments: &[ast::Argument], span: Span) -> Expr {
        let callee = self.expr(callee);
        let arguments = arguments.iter().map(|argument| match argument {
            ast::Argument::SpreadElement(it) => self.spread(it),
            _ => self.optional(argument.as_expression(), span),
        });
        let mut arguments: Vec<_> = arguments.collect();
        // A database statement has a `bind` too, which is not given a receiver.
        let is_receiver = |it: &Expr| {
            matches!(it.kind, ExprKind::Nothing) || it.path().is_some_and(|it| it == "this")
        };
        match callee.kind {
            ExprKind::Field(function, name)
                if name == "bind" && arguments.first().is_some_and(is_receiver) =>
            {
                let given = arguments.drain(1..).map(|value| Argument { keyword: None, value });
                self.partly_applied(*function, given.collect(), span)
            }
            _ => make::call(callee, arguments, span),
        }
    }

    fn spread(&mut self, node: &ast::SpreadElement) -> Expr {
        make::unary(ExprKind::Spread, self.expr(&node.argument), self.span(node))
    }

    fn array(&mut self, node: &ast::ArrayExpression, span: Span) -> Expr {
        let items = node.elements.iter().map(|element| match element {
            ast::ArrayExpressionElement::SpreadElement(it) => self.spread(it),
            _ => self.optional(element.as_expression(), span),
        });
        make::list(items.collect(), span)
    }

    fn object(&mut self, node: &ast::ObjectExpression, span: Span) -> Expr {
        let entries = node.properties.iter().map(|property| match property {
            ast::ObjectPropertyKind::SpreadProperty(it) => {
                make::spread_entry(self.expr(&it.argument), self.span(&**it))
            }
            ast::ObjectPropertyKind::ObjectProperty(it) => {
                let (key, value) = (self.key(&it.key), self.expr(&it.value));
                self.builder.entry(key, value)
            }
        });
        make::record(None, entries.collect(), span)
    }

    pub(super) fn key(&mut self, node: &ast::PropertyKey) -> Expr {
        let span = self.span(node);
        match node {
            ast::PropertyKey::StaticIdentifier(it) => make::word(&it.name, span),
            ast::PropertyKey::PrivateIdentifier(it) => make::word(&it.name, span),
            _ => self.optional(node.as_expression(), span),
        }
    }

    fn unary(&mut self, node: &ast::UnaryExpression, span: Span) -> Expr {
        let operand = self.expr(&node.argument);
        match node.operator {
            ast::UnaryOperator::LogicalNot => make::unary(ExprKind::Not, operand, span),
            ast::UnaryOperator::UnaryNegation => make::negative(operand, span),
            ast::UnaryOperator::Delete => self.builder.assign(operand, make::nothing(span), span),
            ast::UnaryOperator::Void => make::block(vec![operand, make::nothing(span)], span),
            _ => make::other(vec![operand], span),
        }
    }

    fn operation(&mut self, node: &Js, span: Span) -> Expr {
        let Some((operator, ..)) = sides(node) else { return make::nothing(span) };
        let mut operands = Vec::new();
        let mut left = node;
        while let Some((inner, next, right)) = sides(left)
            && inner == operator
        {
            operands.push(right);
            left = next;
        }
        operands.push(left);
        make::chain(operator, operands.into_iter().rev().map(|it| self.expr(it)).collect(), span)
    }

    /// Only what JSX embeds can reach a prompt.
    fn markup(
        &mut self,
        attributes: &[ast::JSXAttributeItem],
        children: &[ast::JSXChild],
        span: Span,
    ) -> Expr {
        let mut parts = Vec::new();
        for attribute in attributes {
            let embedded = match attribute {
                ast::JSXAttributeItem::SpreadAttribute(it) => Some(&it.argument),
                ast::JSXAttributeItem::Attribute(it) => match &it.value {
                    Some(ast::JSXAttributeValue::ExpressionContainer(it)) => {
                        it.expression.as_expression()
                    }
                    _ => None,
                },
            };
            parts.extend(embedded.map(|it| self.expr(it)));
        }
        for child in children {
            parts.extend(self.descend(span, |this| this.markup_child(child)).flatten());
        }
        make::other(parts, span)
    }

    fn markup_child(&mut self, node: &ast::JSXChild) -> Option<Expr> {
        let span = self.span(node);
        match node {
            ast::JSXChild::Text(_) => None,
            ast::JSXChild::Element(it) => {
                Some(self.markup(&it.opening_element.attributes, &it.children, span))
            }
            ast::JSXChild::Fragment(it) => Some(self.markup(&[], &it.children, span)),
            ast::JSXChild::ExpressionContainer(it) => {
                it.expression.as_expression().map(|it| self.expr(it))
            }
            ast::JSXChild::Spread(it) => Some(self.expr(&it.expression)),
        }
    }
}

fn sides<'n, 'a>(node: &'n Js<'a>) -> Option<(Operator, &'n Js<'a>, &'n Js<'a>)> {
    match node {
        Js::BinaryExpression(it) => {
            Some((make::operator(it.operator.as_str()), &it.left, &it.right))
        }
        Js::LogicalExpression(it) => {
            Some((make::operator(it.operator.as_str()), &it.left, &it.right))
        }
        _ => None,
    }
}
