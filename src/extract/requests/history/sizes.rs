//! How far from the end of a list a position is, and at what length a cut is made.

use super::ordered;
use crate::base::Span;
use crate::base::names::last_segment;
use crate::extract::inspector::{Branch, Inspector};
use crate::flow::value::{Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::{Name, Operator};
use crate::knowledge::REQUESTS;

/// A cut that leaves more than this share of what triggers it comes again within a few turns.
const NEARLY_ALL: f64 = 0.85;

/// A count of messages or tokens.
#[derive(Clone, PartialEq)]
pub enum Size {
    Fixed(f64),
    /// A setting, by its name.
    Named(Name),
    Unknown,
}

impl<'w> Inspector<'w> {
    pub(super) fn distance_at(&mut self, position: Place) -> Option<Size> {
        let position = self.evaluator.at(position);
        self.distance_from_the_end(&position)
    }

    /// The `n` of `-n`, `len(list) - n` and `max(0, len(list) - n)`. A rounded start has none.
    pub(super) fn distance_from_the_end(&mut self, position: &Value) -> Option<Size> {
        let parts = match (position.kind(), position.origin()) {
            _ if !self.spend() => return None,
            (Kind::Number(number), _) => return (*number < 0.0).then_some(Size::Fixed(-number)),
            (
                Kind::Choice { then: first, otherwise: second, .. } | Kind::Join(first, second),
                _,
            ) => {
                vec![first.clone(), second.clone()]
            }
            (_, Some(Provenance::Made { from, how, .. })) => {
                let parts: Vec<_> = from.iter().map(|it| self.evaluator.force(it)).collect();
                match (how, &parts[..]) {
                    (Making::Computed(Operator::Subtract), [end, back]) if self.is_an_end(end) => {
                        // `len(list) - len(list) // 2` moves far less than the end does.
                        return (!self.has_a_length(back)).then(|| self.size(back));
                    }
                    (Making::Computed(Operator::Multiply), _) => {
                        return parts
                            .iter()
                            .find_map(|it| self.distance_from_the_end(it))
                            .map(|_| Size::Unknown);
                    }
                    (Making::Most | Making::Computed(Operator::Add | Operator::Subtract), _) => {
                        parts
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        parts.iter().find_map(|part| self.distance_from_the_end(part))
    }

    pub(super) fn is_an_end(&mut self, number: &Value) -> bool {
        self.evaluator
            .linear(number)
            .is_some_and(|it| it.round.is_none() && (it.lengths() == 1 || it.fixed() == Some(0)))
            || matches!(number.origin(), Some(Provenance::Made { how: Making::Length, .. }))
    }

    fn has_a_length(&mut self, number: &Value) -> bool {
        number.pieces().any(|piece| match piece.origin() {
            Some(Provenance::Made { how: Making::Length, .. } | Provenance::Counter) => true,
            Some(Provenance::Field(_, name)) => name == "length",
            Some(Provenance::Made { from, .. }) => from.iter().any(|input: &Lazy| {
                let input = self.evaluator.force(input);
                self.spend() && self.has_a_length(&input)
            }),
            _ => false,
        })
    }

    pub(super) fn size_at(&mut self, place: Place) -> Size {
        let value = self.evaluator.at(place);
        self.size(&value)
    }

    fn size(&mut self, number: &Value) -> Size {
        if let Some(fixed) = self.evaluator.linear(number).and_then(|it| it.fixed()) {
            return Size::Fixed(fixed as f64);
        }
        match number.first_piece().origin() {
            Some(Provenance::Hole(name) | Provenance::Field(_, name)) => Size::Named(name.clone()),
            Some(Provenance::Made { how: Making::Computed(operator), from, .. }) => {
                let [first, second] = [&from[0], &from[from.len() - 1]].map(|it| {
                    let operand = self.evaluator.force(it);
                    self.size(&operand)
                });
                match (operator, first, second) {
                    // `limit - 1` leaves room for the system prompt.
                    (Operator::Add | Operator::Subtract, size, Size::Fixed(..=2.0)) => size,
                    (_, Size::Named(name), Size::Fixed(factor))
                    | (_, Size::Fixed(factor), Size::Named(name)) => {
                        Size::Named(format!("{name} {operator:?} {factor}").into())
                    }
                    _ => Size::Unknown,
                }
            }
            _ => number.name().map_or(Size::Unknown, |name| Size::Named(last_segment(name).into())),
        }
    }

    /// The bounds that the branches and loops before a term compare some size with.
    pub(super) fn triggers(&mut self, at: Place) -> Vec<Size> {
        let tests = self.tests_around(at, Branch::guards);
        self.bounds_in(at, &tests)
    }

    /// `while turns[0].role != "user"` has none, and only tidies up after another cut.
    pub(super) fn nearest_trigger(&mut self, at: Place) -> Option<Size> {
        let tests = self.tests_around(at, |branch, span| branch.arm_with(span).is_some());
        let nearest = tests.into_iter().max()?;
        self.bounds_in(at, &[nearest]).pop()
    }

    /// In `while count_tokens(history) > 30_000`, the bound is no count of messages.
    pub(super) fn is_under_a_test_of_tokens(&self, at: Place) -> bool {
        let tests = self.tests_around(at, |branch, span| branch.arm_with(span).is_some());
        tests
            .into_iter()
            .max()
            .is_some_and(|it| REQUESTS.text_sizes.within(self.program.written(it)))
    }

    fn tests_around(&self, at: Place, decides: fn(&Branch<'w>, Span) -> bool) -> Vec<Span> {
        let (summary, control) = (self.summary(at.frame), self.control(at.frame));
        let branches = control.branches.iter().filter(|it| decides(it, summary.term(at.term).span));
        let loops = summary.loops_around(at.term).filter_map(|it| it.1.condition);
        branches.map(|it| it.condition.span).chain(loops.map(|it| summary.term(it).span)).collect()
    }

    fn bounds_in(&mut self, at: Place, tests: &[Span]) -> Vec<Size> {
        let summary = self.summary(at.frame);
        let mut bounds = Vec::new();
        for (_, term) in
            summary.terms().filter(|it| tests.iter().any(|test| test.contains(it.1.span)))
        {
            let Some((left, right)) = ordered(&term.kind) else { continue };
            let [left, right] = [left, right].map(|side| self.evaluator.at(at.beside(side)));
            let bound =
                if self.has_a_length(&right) && !self.has_a_length(&left) { left } else { right };
            // `len(history) > 1` only keeps the newest message.
            bounds.extend(Some(self.size(&bound)).filter(|it| !matches!(it, Size::Fixed(..=3.0))));
        }
        bounds
    }
}

/// Whether a cut is followed by many turns without one. Two different settings are taken to be apart.
pub(super) fn is_well_above(trigger: &Size, kept: &Size) -> bool {
    match (trigger, kept) {
        (Size::Fixed(trigger), Size::Fixed(kept)) => kept + 2.0 < NEARLY_ALL * trigger,
        _ => trigger != kept,
    }
}
