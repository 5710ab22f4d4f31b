//! The ways in which code treats a message by its age, that is, by how many others follow it.

use super::sizes::Size;
use super::{Candidate, ordered};
use crate::extract::inspector::Inspector;
use crate::flow::value::{Kind, Place, Provenance, Window};
use crate::form::Operator;
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::RewriteKind;
use crate::semantic::{Term, TermId, TermKind};

impl Inspector<'_> {
    /// A test of a message's age, on which more than its marker depends.
    pub(super) fn pruning(&mut self, at: Place, marked: &[bool]) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let (list, distance) = self.test_of_age(at)?;
        let is_picked = |(id, term): &(TermId, &Term)| {
            matches!(term.kind, TermKind::Choice { condition: Some(test), .. }
                if !marked[id.0 as usize] && summary.object(*id) == *id && summary.depends(test, |it| it == at.term))
        };
        let mut results = Vec::from_iter(summary.terms().filter(is_picked).map(|it| it.0));
        let kind = if matches!(distance, Size::Fixed(..=1.0)) {
            // What is changed in place is stored too.
            let is_stored =
                summary.terms().any(|it| matches!(it.1.kind, TermKind::Rewritten { .. }));
            results.retain(|&it| !is_stored && self.extends_a_text(at.beside(it)));
            RewriteKind::Reminder
        } else if summary.result == at.term && self.function(at.frame).name.is_empty() {
            results.push(at.term);
            RewriteKind::Window
        } else {
            RewriteKind::Pruning
        };
        Some(Candidate { at, list, kind, distance, results })
    }

    /// A loop over all but the last few messages, which changes them in place.
    pub(super) fn walk_of_the_older(&mut self, at: Place, marked: &[bool]) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let TermKind::Current { over } = summary.term(at.term).kind else { return None };
        let (changed, list) = summary.terms().find_map(|(id, term)| {
            let (current, list) = match term.kind {
                TermKind::Rewritten { current, list, .. } => (current, list),
                TermKind::Looped { current, before, .. } => (current, before),
                _ => return None,
            };
            let is_set_by_position = |it| match summary.term(it).kind {
                TermKind::Item { key: Some(key), .. } => summary.depends(key, |it| it == current),
                _ => false,
            };
            let is_it = current == at.term
                && (summary.is_changed_in_place(id) || summary.depends(id, is_set_by_position))
                && !marked[id.0 as usize];
            (is_it && self.is_history(at.beside(list))).then_some((id, list))
        })?;
        // What is cleared in place takes the history well under such a limit again.
        if self.is_under_a_test_of_tokens(at) {
            return None;
        }
        let over = self.evaluator.at(at.beside(over));
        let end = match (over.kind(), over.origin()) {
            (Kind::View { window: Window::Slice { to: Some(end), .. }, .. }, _)
            | (_, Some(Provenance::Range { to: end, .. })) => self.evaluator.force(end),
            _ => return None,
        };
        let distance =
            self.distance_from_the_end(&end).filter(|it| !matches!(it, Size::Fixed(..=1.0)))?;
        let is_written_back =
            |it: &TermKind| matches!(it, TermKind::WrittenBack { after, .. } if *after == changed);
        let results = summary
            .terms()
            .filter(|it| it.0 == changed || is_written_back(&it.1.kind))
            .map(|it| it.0)
            .collect();
        Some(Candidate { at, list: at.beside(list), kind: RewriteKind::Pruning, distance, results })
    }

    /// Whether code stops short of the end only so that it can read `messages[index + 2]`.
    pub(super) fn looks_ahead(&self, list: Place, distance: &Size) -> bool {
        let (summary, &Size::Fixed(distance)) = (self.summary(list.frame), distance) else {
            return false;
        };
        summary.terms().any(|(_, term)| {
            let TermKind::Index(of, key) = term.kind else { return false };
            let TermKind::Binary(Operator::Add, _, ahead) = summary.unnamed(key).kind else {
                return false;
            };
            matches!(summary.term(ahead).kind, TermKind::Number(it) if it >= distance)
                && summary.path(of) == self.path(list)
        })
    }

    /// The history whose messages a term tells apart by their age, and the age that it tests for.
    fn test_of_age(&mut self, at: Place) -> Option<(Place, Size)> {
        let kind = &self.summary(at.frame).term(at.term).kind;
        let (left, right) = match kind {
            &TermKind::Binary(Operator::In, position, set) => {
                return self.among_the_last(at.beside(position), at.beside(set));
            }
            TermKind::Call(call)
                if let ("has" | "includes" | "contains", [position]) =
                    (call.name.as_str(), &call.arguments[..]) =>
            {
                return self.among_the_last(at.beside(position.value), self.subject(at)?);
            }
            &TermKind::Binary(Operator::Equal, left, right) => (left, right),
            _ => ordered(kind)?,
        };
        let found = [(left, right), (right, left)].into_iter().find_map(|(side, bound)| {
            let (side, bound) = (at.beside(side), at.beside(bound));
            match self.aged_with(side) {
                Some(list) => Some((list, self.size_at(bound)))
                    .filter(|it| !matches!(it.1, Size::Fixed(..=1.0))),
                None => Some((self.walked_with(side)?, self.distance_at(bound)?)),
            }
        });
        found.filter(|it| ordered(kind).is_some() || it.1 == Size::Fixed(1.0))
    }

    /// `index in recent`, where that is the tail of a list of positions.
    fn among_the_last(&mut self, position: Place, set: Place) -> Option<(Place, Size)> {
        let list = self.walked_with(position)?;
        let set = self.evaluator.at(set);
        let tail = if let Kind::Collection { items, .. } = set.kind() { items } else { &set };
        let Kind::View { window: Window::Slice { from: Some(from), to: None }, .. } = tail.kind()
        else {
            return None;
        };
        let from = self.evaluator.force(from);
        Some((list, self.distance_from_the_end(&from)?))
    }

    /// The history in which a number counts from the end: `len(list) - index`, or a count in a backward walk.
    fn aged_with(&mut self, age: Place) -> Option<Place> {
        let summary = self.summary(age.frame);
        let backward_walk = |this: &Self| {
            let mut walks = summary
                .loops_around(age.term)
                .map(|it| age.beside(it.0))
                .filter(|&it| this.is_reversed(it));
            walks.find_map(|it| this.history_behind(it))
        };
        match summary.unnamed(age.term).kind {
            TermKind::Binary(Operator::Subtract, end, position) => {
                let list = self.walked_with(age.beside(position))?;
                let end = self.evaluator.at(age.beside(end));
                self.is_an_end(&end).then_some(list)
            }
            TermKind::Binary(Operator::Add, count, _) => self.aged_with(age.beside(count)),
            TermKind::Counted { .. } | TermKind::Unpacked(_, 0) => backward_walk(self),
            _ => None,
        }
    }

    pub(super) fn is_reversed(&self, list: Place) -> bool {
        self.depends(list, |it| {
            self.call(it).is_some_and(|call| self.may_have(it, call, |it| it == Effect::Reverse))
        })
    }

    /// The history whose walk a term is the position in.
    fn walked_with(&mut self, position: Place) -> Option<Place> {
        let summary = self.summary(position.frame);
        let walked = match summary.unnamed(position.term).kind {
            TermKind::Unpacked(pair, 0) => match summary.unnamed(pair).kind {
                TermKind::Current { over } => position.beside(over),
                TermKind::Parameter(0) => self.walked_by_callback(position)?,
                _ => return None,
            },
            TermKind::CurrentKey { current } => position.beside(current),
            TermKind::Current { over } => position.beside(over),
            TermKind::Parameter(1) => self.walked_by_callback(position)?,
            _ => return None,
        };
        self.history_behind(walked)
    }

    fn walked_by_callback(&mut self, inside: Place) -> Option<Place> {
        let inner = self.reference(inside.frame);
        let outer = self.open(self.program.enclosing(inner)?);
        let is_it =
            |term| matches!(self.kind(outer.at(term)), TermKind::Closure(id) if *id == inner.id);
        let mut calls = self.summary(outer).calls();
        self.subject(outer.at(calls.find(|it| it.1.arguments.iter().any(|it| is_it(it.value)))?.0))
    }

    /// The nearest term that a list is made from and that is named like a history.
    pub(super) fn history_behind(&self, list: Place) -> Option<Place> {
        let summary = self.summary(list.frame);
        let mut named = (0..=list.term.0)
            .rev()
            .map(TermId)
            .filter(|&it| REQUESTS.is_history(&summary.path(it)));
        named.find(|&term| summary.depends(list.term, |it| it == term)).map(|it| list.beside(it))
    }

    /// Whether one arm of a choice adds fixed text to a message's own.
    fn extends_a_text(&self, choice: Place) -> bool {
        let summary = self.summary(choice.frame);
        let TermKind::Choice { condition: Some(condition), then, .. } =
            summary.term(choice.term).kind
        else {
            return false;
        };
        let is_content = |it| {
            matches!(&summary.term(it).kind, TermKind::Field { name, .. } if REQUESTS.turn_fields.is(name))
                || matches!(summary.term(it).kind, TermKind::Index(_, key) if summary.literal(key).is_some_and(|it| REQUESTS.turn_fields.is(it)))
        };
        summary.depends(then, |it| {
            let joins = match &summary.term(it).kind {
                TermKind::Concat(pieces) => pieces.iter().any(|&it| summary.literal(it).is_some()),
                kind => matches!(kind, TermKind::Binary(Operator::Add, ..)),
            };
            it > condition && joins && summary.depends(it, is_content)
        })
    }
}
