//! Text that only the copy of a history which is sent gets.

use super::Candidate;
use super::sizes::Size;
use crate::extract::inspector::Inspector;
use crate::flow::value::Place;
use crate::form::Operator;
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::RewriteKind;
use crate::semantic::{Selector, TermKind};

impl Inspector<'_> {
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
            &TermKind::Changed { before, call, .. } => {
                self.call(at.beside(call))
                    .is_some_and(|it| self.may_have(at, it, |it| it == Effect::Write))
                    && summary.depends(before, is_old)
            }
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
