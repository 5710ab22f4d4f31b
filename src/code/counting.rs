//! Reads the range that a three-clause `for` loop counts over.

use super::make::{after, binary, block, chain, number, repeat, repeat_while};
use crate::base::Span;
use crate::form::{Expr, ExprKind, Loop, Name, Operator};

/// The head of a `for (start; test; step)` loop.
pub struct Clauses {
    pub start: Vec<Expr>,
    pub test: Option<Expr>,
    pub step: Option<Expr>,
}

impl Clauses {
    /// A loop over a range if the clauses count by one, and otherwise a `while` loop.
    pub fn around(mut self, body: Expr, span: Span) -> Expr {
        let looped = match self.take_range() {
            Some((counter, range)) => {
                let (item, over) = (Some(counter), Some(range));
                repeat(Loop { item, key: None, over, condition: self.test, body }, span)
            }
            None => {
                let body = block([body].into_iter().chain(self.step).collect(), span);
                repeat_while(self.test, body, span)
            }
        };
        after(self.start, looped, span)
    }

    /// Takes the counter's start and its bound out of the clauses.
    fn take_range(&mut self) -> Option<(Expr, Expr)> {
        let (counter, direction) = counted(self.step.as_ref()?)?;
        let position = self.start.iter().position(|start| assigned(start, &counter).is_some())?;
        let mut tests = Vec::new();
        conjuncts(self.test.as_ref()?, &mut tests);
        let (used, (comparison, bound)) =
            tests.iter().enumerate().find_map(|(at, test)| Some((at, bound(test, &counter)?)))?;
        let (item, first) = assigned(&self.start[position], &counter)?;
        let (item, first, bound, span) =
            (item.clone(), first.clone(), bound.clone(), tests[used].span);
        let (low, high) = match (direction, comparison) {
            (Operator::Add, Operator::Less) => (first, bound),
            (Operator::Add, Operator::LessOrEqual) => (first, successor(bound)),
            (Operator::Subtract, Operator::GreaterOrEqual) => (bound, successor(first)),
            (Operator::Subtract, Operator::Greater) => (successor(bound), successor(first)),
            _ => return None,
        };
        tests.remove(used);
        let rest: Vec<_> = tests.into_iter().cloned().collect();
        self.test = (!rest.is_empty()).then(|| chain(Operator::And, rest, span));
        self.start.remove(position);
        Some((item, binary(Operator::Range, low, high, span)))
    }
}

/// The variable that `step` moves by one, and which way.
fn counted(step: &Expr) -> Option<(Name, Operator)> {
    let ExprKind::Assign { target, value, .. } = &step.kind else { return None };
    let ExprKind::Binary(direction, _, by) = &value.kind else { return None };
    matches!(by.kind, ExprKind::Number(1.0)).then_some((target.path()?, *direction))
}

fn assigned<'a>(statement: &'a Expr, counter: &Name) -> Option<(&'a Expr, &'a Expr)> {
    let ExprKind::Assign { target, value, .. } = &statement.kind else { return None };
    (target.path()? == *counter).then_some((target, value))
}

fn bound<'a>(test: &'a Expr, counter: &Name) -> Option<(Operator, &'a Expr)> {
    let ExprKind::Binary(comparison, left, right) = &test.kind else { return None };
    (left.path()? == *counter).then_some((*comparison, right))
}

fn conjuncts<'a>(test: &'a Expr, found: &mut Vec<&'a Expr>) {
    match &test.kind {
        ExprKind::Binary(Operator::And, left, right) => {
            conjuncts(left, found);
            conjuncts(right, found);
        }
        _ => found.push(test),
    }
}

fn successor(value: Expr) -> Expr {
    let span = value.span;
    match value.kind {
        ExprKind::Number(value) => number(value + 1.0, span),
        ExprKind::Binary(Operator::Subtract, left, by)
            if matches!(by.kind, ExprKind::Number(1.0)) =>
        {
            *left
        }
        _ => binary(Operator::Add, value, number(1.0, span), span),
    }
}
