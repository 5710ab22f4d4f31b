//! The branches, handlers and exits of a function, which its summary merges away.

use rustc_hash::FxHashMap;

use super::Inspector;
use crate::base::Span;
use crate::flow::value::{FrameId, Place};
use crate::form::{Expr, ExprKind, Function};
use crate::semantic::TermKind;

#[derive(Default)]
pub struct Control<'w> {
    pub branches: Vec<Branch<'w>>,
    /// Each handler with the body that it guards.
    pub handlers: Vec<(Span, &'w Expr)>,
    /// Each `return` with its value.
    pub returns: Vec<(Span, &'w Expr)>,
    pub loops: Vec<Span>,
    /// The target and the value of each assignment that makes no new variable.
    pub assignments: Vec<(&'w Expr, &'w Expr)>,
    /// The position of the latest branch with each span.
    cases: FxHashMap<Span, usize>,
}

pub struct Branch<'w> {
    pub span: Span,
    pub condition: &'w Expr,
    pub then: &'w Expr,
    pub otherwise: &'w Expr,
    /// How many come before it in its `switch`, whose cases all have one span.
    position: usize,
}

impl<'w> Control<'w> {
    pub fn of(function: &'w Function) -> Self {
        let mut control = Self::default();
        function.body.iter().for_each(|statement| control.add(statement));
        control
    }

    fn add(&mut self, expr: &'w Expr) {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Branch { condition, then, otherwise } => {
                let position = *self.cases.entry(span).and_modify(|it| *it += 1).or_default();
                self.branches.push(Branch { span, condition, then, otherwise, position });
            }
            ExprKind::Try(body, handlers) => {
                let end = handlers.first().map_or(span.end, |first| first.span.start);
                let body = Span { end: end.min(body.span.end), ..body.span };
                self.handlers.extend(handlers.iter().map(|handler| (body, handler)));
            }
            ExprKind::Return(value) => self.returns.push((span, value)),
            ExprKind::Loop(_) => self.loops.push(span),
            ExprKind::Assign { target, value, is_local: false, .. } => {
                self.assignments.push((target, value))
            }
            _ => {}
        }
        expr.for_each_child(&mut |child| self.add(child));
    }
}

impl Branch<'_> {
    /// The arm in which a place stands.
    pub fn arm_with(&self, span: Span) -> Option<&Expr> {
        let is_written = |arm: &&Expr| !matches!(arm.kind, ExprKind::Nothing);
        let mut arms = [self.then, self.otherwise].into_iter().filter(is_written);
        // The test of a `case` has the span of the whole case.
        let is_in_the_test = |arm: &Expr| {
            self.condition.span.contains(span) && !self.condition.span.contains(arm.span)
        };
        arms.find(|arm| arm.span.contains(span) && !is_in_the_test(arm))
    }

    /// Whether its condition decides if a place is reached.
    pub fn guards(&self, span: Span) -> bool {
        self.arm_with(span).is_some()
            || self.span.end <= span.start && (leaves(self.then) || leaves(self.otherwise))
    }
}

/// Whether the code after a statement is never reached from it.
pub fn leaves(statement: &Expr) -> bool {
    match &statement.kind {
        ExprKind::Return(_) | ExprKind::Raise(_) | ExprKind::Continue => true,
        ExprKind::Block(statements) => statements.iter().any(leaves),
        ExprKind::Branch { then, otherwise, .. } => leaves(then) && leaves(otherwise),
        _ => false,
    }
}

impl<'w> Inspector<'w> {
    pub fn control(&self, frame: FrameId) -> Control<'w> {
        Control::of(self.function(frame))
    }

    /// Whether a branch tests something that is made from a term that passes the test.
    pub fn tests(
        &self,
        frame: FrameId,
        branch: &Branch,
        is_wanted: impl Fn(Place) -> bool,
    ) -> bool {
        self.condition(frame, branch).is_some_and(|it| self.depends(it, is_wanted))
    }

    /// A summary holds each condition's negation, at the place of the whole branch.
    pub fn condition(&self, frame: FrameId, branch: &Branch) -> Option<Place> {
        let mut negated = self.summary(frame).terms().filter_map(|(_, term)| match term.kind {
            TermKind::Not(condition) if term.span == branch.span => Some(frame.at(condition)),
            _ => None,
        });
        negated.nth(branch.position)
    }
}
