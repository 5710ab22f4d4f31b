//! Finds the code that makes what is sent for a message depend on how many follow it.
//!
//! ```python
//! recent = history[-20:]                  # a window
//! while len(history) > 20: history.pop(0) # the same, in place
//! if index < len(history) - 6: shorten()  # pruning
//! outgoing[-1]["content"] += REMINDER     # a reminder, if `outgoing` is a copy
//! ```

mod edits;
mod sizes;
mod windows;

use sizes::Size;

use crate::extract::inspector::{Inspector, Reading};
use crate::flow::value::{FrameId, Place};
use crate::form::Operator;
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::{Rewrite, RewriteKind};
use crate::semantic::{Call, TermId, TermKind};

/// A term that may rewrite a list.
struct Candidate {
    at: Place,
    list: Place,
    kind: RewriteKind,
    distance: Size,
    /// The terms that hold the list afterwards.
    results: Vec<TermId>,
}

impl Inspector<'_> {
    pub(super) fn rewrites(&mut self, frame: FrameId) -> Vec<Rewrite> {
        let summary = self.summary(frame);
        let marked = self.world.reach.marked_terms(self.program, summary, false);
        let mut found = Vec::new();
        for at in summary.terms().map(|(term, _)| frame.at(term)) {
            let candidate =
                self.window(at).or_else(|| self.fitting(at)).or_else(|| self.pruning(at, &marked));
            let candidate =
                candidate.or_else(|| self.reminder(at).filter(|_| !marked[at.term.0 as usize]));
            let Some(Candidate { at, list, kind, distance, results }) = candidate else { continue };
            let mut follower = Inspector::new(self.world, &Reading::Callees);
            let start = follower.open(self.reference(frame));
            let is_rare = kind == RewriteKind::Window && follower.is_called_only_to_recover(start);
            let way = follower.way_to_a_model(start, results);
            self.evaluator.budget.charge(&follower.evaluator.budget);
            let Some(trail) = way.filter(|_| !is_rare) else {
                continue;
            };
            // Without a marker on the last message, the turns before it are still read.
            let mut files = trail.iter().map(|it| it.span.file).chain([self.span(at).file]);
            if kind == RewriteKind::Reminder
                && files.all(|it| self.program.clues_in(it).is_none_or(|it| it.markers.is_empty()))
            {
                continue;
            }
            let bound = self.bound(frame, &distance);
            let distance =
                if let Size::Fixed(count) = distance { Some(count as u32) } else { None };
            let path = self.path(list);
            // `history.filter(…)` is still `history`.
            let history = path
                .rsplit_once('.')
                .filter(|_| self.call(list).is_some())
                .map_or(&*path, |it| it.0)
                .to_owned();
            // A loop's test and the cut in its body are one fault.
            found.retain(|it: &Rewrite| (it.kind, &it.history) != (kind, &history));
            found.push(Rewrite { site: self.site_at(at), kind, history, distance, bound, trail });
        }
        found
    }

    /// Whether a list is named like a history, or is taken from one that is.
    fn is_history(&self, list: Place) -> bool {
        let summary = self.summary(list.frame);
        let is_named = |term| REQUESTS.is_history(&summary.path(term));
        let named = Vec::from_iter((0..=list.term.0).map(TermId).filter(|&term| {
            matches!(
                summary.term(term).kind,
                TermKind::Parameter(_)
                    | TermKind::Field { .. }
                    | TermKind::Free(_)
                    | TermKind::Named { .. }
            ) && is_named(term)
        }));
        // `history.push({ tool, result })` shows that its items are no turns.
        let adds_no_turn = |(term, call): (TermId, &Call)| {
            let added = call.arguments.first().map(|it| &summary.unnamed(it.value).kind);
            matches!(added, Some(TermKind::Record { entries, declared: None }) if !entries.iter().any(|it| REQUESTS.turn_fields.is(&it.0)))
                && self.may_have(list, call, |it| it == Effect::Append)
                && self
                    .subject(list.beside(term))
                    .is_some_and(|it| self.path(it) == self.path(list))
        };
        if summary.calls().any(adds_no_turn) {
            return false;
        }
        let is_a_part = matches!(summary.unnamed(list.term).kind, TermKind::Field { .. });
        is_named(list.term) || !is_a_part && self.holders(list.frame, &named)[list.term.0 as usize]
    }
}

/// The two sides of a comparison by order.
fn ordered(term: &TermKind) -> Option<(TermId, TermId)> {
    use Operator::{Greater, GreaterOrEqual, Less, LessOrEqual};
    match *term {
        TermKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual, left, right) => {
            Some((left, right))
        }
        _ => None,
    }
}
