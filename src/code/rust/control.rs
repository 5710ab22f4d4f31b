//! Rust's blocks, branches and loops.

use ra_ap_parser::SyntaxKind::*;
use ra_ap_parser::T;

use super::expressions::{operands, operator};
use super::{Node, Rust};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Expr, ExprKind, Function, Operator};

impl Rust<'_> {
    pub(super) fn control(&mut self, node: Node, span: Span) -> Expr {
        match node.kind() {
            // A `return` in it leaves only the block, so it is a closure that is called at once.
            BLOCK_EXPR if node.find(T![async]).is_some() => {
                let id = self.define(|this| {
                    let body = vec![returned(this.block(node))];
                    Function { name_span: span, span, is_async: true, body, ..Function::default() }
                });
                make::call(Expr::new(ExprKind::Closure(id), span), [], span)
            }
            BLOCK_EXPR => self.block(node),
            IF_EXPR => self.conditional(node, span),
            MATCH_EXPR => self.matching(node, span),
            FOR_EXPR => {
                let (item, over) = (self.target(node), self.optional(node.after(T![in]), span));
                make::for_each(item, over, self.body(node), span)
            }
            WHILE_EXPR if let Some(rounds) = self.draining(node, span) => rounds,
            WHILE_EXPR => {
                let mut before = Vec::new();
                let (condition, body) = self.arm(node, &mut before);
                make::after(before, make::repeat_while(Some(condition), body, span), span)
            }
            LOOP_EXPR => make::repeat_while(None, self.body(node), span),
            RETURN_EXPR => returned(self.inner(node)),
            YIELD_EXPR => make::unary(ExprKind::Yield, self.inner(node), span),
            BREAK_EXPR => Expr::new(ExprKind::Break, span),
            CONTINUE_EXPR => Expr::new(ExprKind::Continue, span),
            _ => make::other(Vec::new(), span),
        }
    }

    /// `while let Some(item) = items.next().await` is how async code writes `for item in items`.
    fn draining(&mut self, node: Node, span: Span) -> Option<Expr> {
        let test = node.find(LET_EXPR)?;
        let mut next = test.last()?;
        while matches!(next.kind(), AWAIT_EXPR | TRY_EXPR) {
            next = next.first()?;
        }
        let method = next.find(NAME_REF).filter(|_| next.kind() == METHOD_CALL_EXPR)?;
        if !["next", "try_next", "join_next", "next_entry"].contains(&self.written(method))
            || next.range() == test.last()?.range()
        {
            return None;
        }
        let (pattern, over) = (test.first()?, self.expr(next.first()?));
        let item = make::name("$next", self.span(pattern));
        let bound = self.binding(pattern, &item).into_iter().collect();
        let body = make::after(bound, self.body(node), span);
        Some(make::for_each(item, over, body, span))
    }

    fn block(&mut self, node: Node) -> Expr {
        let braces = node.last().unwrap_or(node);
        make::block(self.statements(braces.children(), None), self.span(braces))
    }

    pub(super) fn variable(&mut self, node: Node, out: &mut Vec<Expr>) {
        let span = self.span(node);
        let mut value = self.optional(node.after(T![=]), span);
        if let Some((otherwise, pattern)) = node.find(LET_ELSE).zip(node.first()) {
            value = self.builder.hold(value, out);
            let fails = make::unary(ExprKind::Not, self.test(pattern, &value), span);
            out.push(make::branch(fails, self.inner(otherwise), make::nothing(span), span));
        }
        let (target, declared) = (self.target(node), self.annotation(node));
        out.push(self.builder.declare(target, declared, value, span));
    }

    fn conditional(&mut self, mut node: Node, span: Span) -> Expr {
        let (mut before, mut arms) = (Vec::new(), Vec::new());
        let otherwise = loop {
            arms.push(self.arm(node, &mut before));
            match node.after(T![else]) {
                Some(next) if next.kind() == IF_EXPR => node = next,
                last => break self.optional(last, span),
            }
        };
        make::after(before, make::branches(arms, otherwise, span), span)
    }

    /// The condition of an `if` or `while`, and its body with what the condition binds.
    fn arm(&mut self, node: Node, before: &mut Vec<Expr>) -> (Expr, Expr) {
        let (span, mut bound) = (self.span(node), Vec::new());
        let mut children = node.children().filter(|child| child.kind() != LABEL);
        let condition = match children.next() {
            Some(condition) => self.condition(condition, before, &mut bound),
            None => make::nothing(span),
        };
        (condition, make::after(bound, self.optional(children.next(), span), span))
    }

    fn condition(&mut self, node: Node, before: &mut Vec<Expr>, bound: &mut Vec<Expr>) -> Expr {
        let is_let = |node: Node| node.kind() == LET_EXPR;
        match node.first() {
            Some(pattern) if is_let(node) => {
                let subject = self.body(node);
                let subject = self.builder.hold(subject, before);
                bound.extend(self.binding(pattern, &subject));
                self.test(pattern, &subject)
            }
            // Each link may use what the one before it binds.
            _ if operator(node) == Some(T![&&]) && operands(node).any(is_let) => {
                let tests = operands(node).map(|link| {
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
        let subject = self.inner(node);
        let subject = self.builder.hold(subject, &mut before);
        let arms = node.children_of(MATCH_ARM_LIST).filter_map(|arm| self.match_arm(arm, &subject));
        let mut arms: Vec<_> = arms.collect();
        // A match is exhaustive, so its last arm needs no test.
        let otherwise = arms.pop().map_or_else(|| make::nothing(span), |(_, body)| body);
        make::after(before, make::branches(arms, otherwise, span), span)
    }

    fn match_arm(&mut self, arm: Node, subject: &Expr) -> Option<(Expr, Expr)> {
        let span = self.span(arm);
        let pattern = arm.first()?;
        let mut bound: Vec<_> = self.binding(pattern, subject).into_iter().collect();
        let mut test = self.test(pattern, subject);
        if let Some(guard) = arm.find(MATCH_GUARD).and_then(Node::first) {
            let mut before = bound.clone();
            let guard = self.condition(guard, &mut before, &mut bound);
            test = make::binary(Operator::And, test, make::after(before, guard, span), span);
        }
        Some((test, make::after(bound, self.body(arm), span)))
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
