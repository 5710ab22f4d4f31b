//! The ways in which code changes a message for its distance from the end.

use super::sizes::Size;
use super::{Candidate, ordered};
use crate::extract::inspector::Inspector;
use crate::flow::value::Place;
use crate::form::Operator;
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::RewriteKind;
use crate::semantic::{Selector, TermId, TermKind};

impl Inspector<'_> {
    /// A test of a message's position against the end, on which more than its marker depends.
    pub(super) fn pruning(&mut self, at: Place, marked: &[bool]) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let (position, bound) = ordered(&summary.term(at.term).kind)?;
        let mut sides = [(position, bound), (bound, position)].into_iter();
        let (list, bound) =
            sides.find_map(|(it, bound)| Some((self.walked_with(at.beside(it))?, bound)))?;
        let distance =
            self.distance_at(at.beside(bound)).filter(|it| !matches!(it, Size::Fixed(..=1.0)))?;
        let is_picked = |(id, term): &(TermId, &crate::semantic::Term)| {
            matches!(term.kind, TermKind::Choice { condition: Some(test), .. }
                if !marked[id.0 as usize] && summary.object(*id) == *id && summary.depends(test, |it| it == at.term))
        };
        let results = summary.terms().filter(is_picked).map(|it| it.0).collect();
        Some(Candidate { at, list, kind: RewriteKind::Pruning, distance, results })
    }

    /// The history whose walk a term is the position in.
    fn walked_with(&mut self, position: Place) -> Option<Place> {
        let summary = self.summary(position.frame);
        let mut term = &summary.unnamed(position.term).kind;
        if let TermKind::Unpacked(pair, 0) = term {
            term = &summary.unnamed(*pair).kind;
        }
        let walked = match term {
            TermKind::CurrentKey { current } => position.beside(*current),
            TermKind::Current { over } => position.beside(*over),
            TermKind::Parameter(1) => {
                let (inner, outer) = (
                    self.reference(position.frame),
                    self.program.enclosing(self.reference(position.frame))?,
                );
                let outer = self.open(outer);
                let is_it = |term| matches!(self.kind(outer.at(term)), TermKind::Closure(id) if *id == inner.id);
                let mut calls = self.summary(outer).calls();
                self.subject(
                    outer.at(calls.find(|it| it.1.arguments.iter().any(|it| is_it(it.value)))?.0),
                )?
            }
            _ => return None,
        };
        let (summary, mut named) = (self.summary(walked.frame), None);
        let terms = summary.terms().rev().map(|it| it.0).filter(|&it| it <= walked.term);
        for term in terms.filter(|&it| REQUESTS.is_history(&summary.path(it))) {
            named = named.or(summary.depends(walked.term, |it| it == term).then_some(term));
        }
        named.map(|term| walked.beside(term))
    }

    /// Text that is added to the last message of a copy of the history.
    pub(super) fn reminder(&mut self, at: Place) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let term = summary.term(at.term);
        let (list, position, value, is_in_place) = match &term.kind {
            TermKind::WrittenBack { of, path, after, .. }
                if let [Selector::Item(position), ..] = path[..] =>
            {
                (*of, position, *after, true)
            }
            TermKind::Concat(pieces)
                if let [.., earlier, entry] = pieces[..]
                    && let TermKind::Item { key, value } = summary.term(entry).kind =>
            {
                match (key, &summary.unnamed(earlier).kind) {
                    (Some(key), _) => {
                        (earlier, key, value, summary.term(value).span.start == term.span.start)
                    }
                    // `[*history[:-1], changed]` is a copy by itself.
                    (None, &TermKind::Slice { to: Some(end), .. }) => (earlier, end, value, false),
                    (None, TermKind::Call(call)) if call.name == "slice" => {
                        (earlier, call.arguments.get(1)?.value, value, false)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        let is_old = |it| match summary.term(it).kind {
            TermKind::Index(of, _) => self.is_history(at.beside(of)),
            TermKind::Call(_) => self.subject(at.beside(it)).is_some_and(|it| self.is_history(it)),
            _ => false,
        };
        let adds_text = |it| match &summary.term(it).kind {
            TermKind::Binary(Operator::Add, ..) => summary.depends(it, is_old),
            TermKind::Concat(pieces) => {
                pieces.iter().any(|&it| summary.literal(it).is_some())
                    && summary.depends(it, is_old)
            }
            _ => false,
        };
        let mut copy = summary.unnamed(list);
        while let TermKind::Concat(pieces) = &copy.kind
            && let [earlier, entry] = pieces[..]
            && summary.term(entry).span == copy.span
        {
            copy = summary.unnamed(earlier);
        }
        // A change in place reaches the stored message through any copy but a deep one.
        let is_unstored = match &copy.kind {
            TermKind::Looped { .. } => true,
            TermKind::Call(call)
                if self.may_have(at, call, |it| it == Effect::Map)
                    || REQUESTS.deep_copies.is(&call.name) =>
            {
                true
            }
            TermKind::Call(_)
            | TermKind::Concat(_)
            | TermKind::Slice { .. }
            | TermKind::Binary(..) => !is_in_place,
            _ => false,
        };
        let list = at.beside(list);
        let is_reminder = is_unstored
            && summary.before_lending(at.term) == at.term
            && self.is_history(list)
            && summary.depends(value, adds_text)
            && self.distance_at(at.beside(position)) == Some(Size::Fixed(1.0));
        is_reminder.then(|| Candidate {
            at,
            list,
            kind: RewriteKind::Reminder,
            distance: Size::Fixed(1.0),
            results: vec![at.term],
        })
    }
}
