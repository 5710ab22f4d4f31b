//! TypeScript's declarations, assignments and destructuring.

use oxc_ast::ast::{self, AssignmentTarget, BindingPattern};

use super::TypeScript;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Entry, Expr, ExprKind, Operator};

impl TypeScript<'_> {
    pub(super) fn variables(&mut self, node: &ast::VariableDeclaration, out: &mut Vec<Expr>) {
        for variable in node.declarations.iter().filter(|_| !node.declare) {
            if self.import_variable(variable) {
                continue;
            }
            let span = self.span(variable);
            let value = self.optional(variable.init.as_ref(), span);
            let mut defaults = Vec::new();
            let target = self.binding(&variable.id, &mut defaults);
            let declared = self.annotation(variable.type_annotation.as_deref());
            out.push(self.builder.declare(target, declared, value, span));
            out.append(&mut defaults);
        }
    }

    /// The target that a pattern stands for. Statements that apply its defaults go to `defaults`.
    pub(super) fn binding(&mut self, node: &BindingPattern, defaults: &mut Vec<Expr>) -> Expr {
        let span = self.span(node);
        self.nested(span, |this| match node {
            BindingPattern::BindingIdentifier(it) => make::name(it.name.as_str(), span),
            BindingPattern::ObjectPattern(it) => {
                let mut entries = Vec::new();
                for property in &it.properties {
                    let key = Some(this.key(&property.key));
                    entries.push(Entry { key, value: this.binding(&property.value, defaults) });
                }
                let rest = it.rest.as_ref().map(|rest| this.binding(&rest.argument, defaults));
                record_target(entries, rest, span)
            }
            BindingPattern::ArrayPattern(it) => {
                let items =
                    it.elements.iter().map(|it| it.as_ref().map(|it| this.binding(it, defaults)));
                let items = items.collect();
                list_target(
                    items,
                    it.rest.as_ref().map(|it| this.binding(&it.argument, defaults)),
                    span,
                )
            }
            BindingPattern::AssignmentPattern(it) => {
                let target = this.binding(&it.left, defaults);
                if it.left.is_binding_identifier() {
                    let default = this.expr(&it.right);
                    defaults.push(this.builder.update(target.clone(), Operator::Or, default, span));
                }
                target
            }
        })
    }

    pub(super) fn assignment(&mut self, node: &ast::AssignmentExpression, span: Span) -> Expr {
        let (target, value) = (self.target(&node.left), self.expr(&node.right));
        match node.operator.as_str().trim_end_matches('=') {
            "" => self.assign_or_export(target, value, span),
            operator => self.builder.update(target, make::operator(operator), value, span),
        }
    }

    pub(super) fn target(&mut self, node: &AssignmentTarget) -> Expr {
        let span = self.span(node);
        self.nested(span, |this| match node {
            AssignmentTarget::ArrayAssignmentTarget(it) => {
                let items =
                    it.elements.iter().map(|it| it.as_ref().map(|it| this.defaulted_target(it)));
                list_target(
                    items.collect(),
                    it.rest.as_ref().map(|it| this.target(&it.target)),
                    span,
                )
            }
            AssignmentTarget::ObjectAssignmentTarget(it) => {
                let entries = it.properties.iter().map(|it| this.property_target(it)).collect();
                record_target(entries, it.rest.as_ref().map(|it| this.target(&it.target)), span)
            }
            _ => this.simple_target(node.to_simple_assignment_target()),
        })
    }

    pub(super) fn simple_target(&mut self, node: &ast::SimpleAssignmentTarget) -> Expr {
        let span = self.span(node);
        match (node, node.as_member_expression()) {
            (_, Some(member)) => self.member(member),
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it), _) => {
                make::name(it.name.as_str(), span)
            }
            _ => self.optional(node.get_expression(), span),
        }
    }

    fn defaulted_target(&mut self, node: &ast::AssignmentTargetMaybeDefault) -> Expr {
        match node {
            ast::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                self.target(&it.binding)
            }
            _ => self.target(node.to_assignment_target()),
        }
    }

    fn property_target(&mut self, node: &ast::AssignmentTargetProperty) -> Entry {
        match node {
            ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let (name, span) = (it.binding.name.as_str(), self.span(&it.binding));
                Entry { key: Some(make::word(name, span)), value: make::name(name, span) }
            }
            ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                Entry { key: Some(self.key(&it.name)), value: self.defaulted_target(&it.binding) }
            }
        }
    }
}

fn record_target(mut entries: Vec<Entry>, rest: Option<Expr>, span: Span) -> Expr {
    entries.extend(rest.map(|rest| make::spread_entry(rest, span)));
    make::record(None, entries, span)
}

fn list_target(items: Vec<Option<Expr>>, rest: Option<Expr>, span: Span) -> Expr {
    let items = items.into_iter().map(|item| item.unwrap_or_else(|| make::name("_", span)));
    make::list(
        items.chain(rest.map(|rest| make::unary(ExprKind::Spread, rest, span))).collect(),
        span,
    )
}
