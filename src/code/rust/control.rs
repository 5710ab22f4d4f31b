//! Rust's blocks, branches and loops.

use tree_sitter::Node;

use super::Rust;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, children_of};
use crate::form::{Expr, ExprKind, Function, Operator};

impl Rust<'_> {
    pub(super) fn control(&mut self, node: Node, span: Span) -> Expr {
        match node.kind() {
            "block" => make::block(self.statements(node, None), span),
            "if_expression" => self.conditional(node, span),
            "match_expression" => self.matching(node, span),
            "for_expression" => {
                let (item, over) = (self.target_field(node), self.field(node, "value"));
                make::for_each(item, over, self.field(node, "body"), span)
            }
            "while_expression" => {
                let mut before = Vec::new();
                let (condition, body) = self.arm(node, "body", &mut before);
                make::after(before, make::repeat_while(Some(condition), body, span), span)
            }
            "loop_expression" => make::repeat_while(None, self.field(node, "body"), span),
            // A `return` in it leaves only the block, so it is a closure that is called at once.
            "async_block" | "gen_block" => {
                let id = self.define(|this| {
                    let body = vec![returned(this.inner(node))];
                    Function { name_span: span, span, is_async: true, body, ..Function::default() }
                });
                make::call(Expr::new(ExprKind::Closure(id), span), [], span)
            }
            "return_expression" => returned(self.inner(node)),
            "yield_expression" => make::unary(ExprKind::Yield, self.inner(node), span),
            "break_expression" => Expr::new(ExprKind::Break, span),
            "continue_expression" => Expr::new(ExprKind::Continue, span),
            _ => make::other(Vec::new(), span),
        }
    }

    pub(super) fn variable(&mut self, node: Node, out: &mut Vec<Expr>) {
        let span = self.span(node);
        let mut value = self.field(node, "value");
        if let Some((otherwise, pattern)) =
            node.child_by_field_name("alternative").zip(node.child_by_field_name("pattern"))
        {
            value = self.builder.hold(value, out);
            let fails = make::unary(ExprKind::Not, self.test(pattern, &value), span);
            out.push(make::branch(fails, self.expr(otherwise), make::nothing(span), span));
        }
        let (target, declared) = (self.target_field(node), self.declared_field(node, "type"));
        out.push(self.builder.declare(target, declared, value, span));
    }

    fn conditional(&mut self, mut node: Node, span: Span) -> Expr {
        let (mut before, mut arms) = (Vec::new(), Vec::new());
        let otherwise = loop {
            arms.push(self.arm(node, "consequence", &mut before));
            match children_of(node, "alternative").next() {
                Some(next) if next.kind() == "if_expression" => node = next,
                last => break self.optional(last, span),
            }
        };
        make::after(before, make::branches(arms, otherwise, span), span)
    }

    /// The condition of an `if` or `while`, and its body with what the condition binds.
    fn arm(&mut self, node: Node, body: &str, before: &mut Vec<Expr>) -> (Expr, Expr) {
        let (span, mut bound) = (self.span(node), Vec::new());
        let condition = match node.child_by_field_name("condition") {
            Some(condition) => self.condition(condition, before, &mut bound),
            None => make::nothing(span),
        };
        (condition, make::after(bound, self.field(node, body), span))
    }

    fn condition(&mut self, node: Node, before: &mut Vec<Expr>, bound: &mut Vec<Expr>) -> Expr {
        match (node.kind(), node.child_by_field_name("pattern")) {
            ("let_condition", Some(pattern)) => {
                let subject = self.field(node, "value");
                let subject = self.builder.hold(subject, before);
                bound.extend(self.binding(pattern, &subject));
                self.test(pattern, &subject)
            }
            // Each link may use what the one before it binds.
            ("let_chain", _) => {
                let tests = children(node).map(|link| {
                    let test = self.condition(link, before, bound);
                    before.append(bound);
                    test
                });
                make::chain(Operator::And, tests.collect(), self.span(node))
            }
            _ => self.expr(node),
        }
    }

    fn matching(&mut self, node: Node, span: Span) -> Expr {
        let mut before = Vec::new();
        let subject = self.field(node, "value");
        let subject = self.builder.hold(subject, &mut before);
        let arms = children_of(node, "body").filter_map(|arm| self.match_arm(arm, &subject));
        let mut arms: Vec<_> = arms.collect();
        // A match is exhaustive, so its last arm needs no test.
        let otherwise = arms.pop().map_or_else(|| make::nothing(span), |(_, body)| body);
        make::after(before, make::branches(arms, otherwise, span), span)
    }

    fn match_arm(&mut self, arm: Node, subject: &Expr) -> Option<(Expr, Expr)> {
        let span = self.span(arm);
        let head = arm.child_by_field_name("pattern")?;
        let pattern = head.child(0)?;
        let mut bound: Vec<_> = self.binding(pattern, subject).into_iter().collect();
        let mut test = self.test(pattern, subject);
        if let Some(guard) = head.child_by_field_name("condition") {
            let mut before = bound.clone();
            let guard = self.condition(guard, &mut before, &mut bound);
            test = make::binary(Operator::And, test, make::after(before, guard, span), span);
        }
        Some((test, make::after(bound, self.field(arm, "value"), span)))
    }
}

/// `value` as a function's result: each of its ends returns, or raises if it is an `Err`.
pub(super) fn returned(value: Expr) -> Expr {
    let span = value.span;
    match value.kind {
        ExprKind::Block(mut statements) => {
            let last = statements.pop().map(returned);
            statements.extend(last);
            make::block(statements, span)
        }
        ExprKind::Branch { condition, then, otherwise } => {
            make::branch(*condition, returned(*then), returned(*otherwise), span)
        }
        ExprKind::Call(ref callee, _) if callee.last_name().is_some_and(|name| name == "Err") => {
            make::unary(ExprKind::Raise, value, span)
        }
        ExprKind::Return(_) | ExprKind::Raise(_) | ExprKind::Break | ExprKind::Continue => value,
        ExprKind::Assign { .. } | ExprKind::Loop(_) => {
            make::block(vec![value, make::unary(ExprKind::Return, make::nothing(span), span)], span)
        }
        _ => make::unary(ExprKind::Return, value, span),
    }
}
