//! Finds the code that makes what is sent for a message depend on how many follow it.
//!
//! ```python
//! recent = history[-20:]                  # a window
//! while len(history) > 20: history.pop(0) # the same, in place
//! if index < len(history) - 6: shorten()  # pruning
//! outgoing[-1]["content"] += REMINDER     # a reminder, if `outgoing` is a copy
//! ```

mod ages;
mod queries;
mod reminders;
mod sizes;
mod windows;

use sizes::Size;

use crate::base::names::last_segment;
use crate::extract::inspector::{Inspector, Reading};
use crate::flow::value::{FrameId, Place};
use crate::form::Operator;
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::{Rewrite, RewriteKind};
use crate::semantic::{Call, Operand, TermId, TermKind};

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
            let candidate = (self.window(at))
                .or_else(|| self.newest_rows(at))
                .or_else(|| self.fitting(at))
                .or_else(|| self.pruning(at, &marked))
                .or_else(|| self.walk_of_the_older(at, &marked))
                .or_else(|| self.reminder(at).filter(|_| !marked[at.term.0 as usize]));
            let Some(Candidate { at, list, kind, distance, results }) = candidate else { continue };
            if self.is_in_a_handler(at)
                || kind == RewriteKind::Pruning && self.looks_ahead(list, &distance)
            {
                continue;
            }
            let mut follower = Inspector::new(self.world, &Reading::Callees);
            let start = follower.open(self.reference(frame));
            let is_rare = kind.drops_the_oldest() && follower.is_called_only_to_recover(start);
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
            let distance = match distance {
                Size::Fixed(count) if !self.is_under_a_test_of_tokens(at) => Some(count as u32),
                _ => None,
            };
            let named = self.path(list).is_empty().then(|| self.history_behind(list)).flatten();
            let path = self.path(named.unwrap_or(list));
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

    /// Whether a list is named like a history, is taken from one that is, or is filled like one.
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
        is_named(list.term)
            || !is_a_part && self.holders(list.frame, &named)[list.term.0 as usize]
            || self.is_given_turns(list)
    }

    /// Whether its function, or for a field any in the file, adds messages to a list.
    fn is_given_turns(&self, list: Place) -> bool {
        let (program, own, path) = (self.program, self.reference(list.frame), self.path(list));
        let is_own = !matches!(self.kind(list), TermKind::Field { .. } | TermKind::Free(_));
        let functions = if is_own || path.is_empty() {
            vec![own]
        } else {
            program.functions_mentioning(own.file, last_segment(&path))
        };
        functions.into_iter().map(|it| program.summary(it)).any(|summary| {
            summary.calls().any(|(_, call)| {
                let is_a_turn = |it: &Operand| {
                    summary.entry(it.value, "role").or(summary.entry(it.value, "Role")).is_some()
                };
                let adds_to = |list| last_segment(&summary.path(list)) == last_segment(&path);
                let mut arguments = call.arguments.iter();
                let target = match summary.term(call.callee).kind {
                    TermKind::Field { of, .. } => Some(of),
                    _ => arguments.next().map(|it| it.value),
                };
                !path.is_empty()
                    && self.may_have(list, call, |it| {
                        matches!(it, Effect::Append | Effect::ConcatItems)
                    })
                    && arguments.any(is_a_turn)
                    && target.is_some_and(adds_to)
            })
        })
    }

    /// Whether a list's own items are among the turns of a request that its function makes.
    fn is_sent_here(&self, list: Place) -> bool {
        let summary = self.summary(list.frame);
        let holds = |turns| {
            let mut waiting = vec![turns];
            while let Some(term) = waiting.pop().filter(|&it| it != list.term) {
                let kind = &summary.term(term).kind;
                if matches!(
                    kind,
                    TermKind::Named { .. }
                        | TermKind::Used { .. }
                        | TermKind::Concat(_)
                        | TermKind::Binary(Operator::Add, ..)
                ) {
                    waiting.extend(kind.operands().into_iter().filter(|&it| it >= list.term));
                }
                if waiting.is_empty() {
                    return false;
                }
            }
            true
        };
        summary.terms().skip(list.term.0 as usize).any(|(id, term)| match &term.kind {
            TermKind::Call(call) => call.keywords().any(|it| it.0 == "messages" && holds(it.1)),
            TermKind::Record { .. } => summary.entry(id, "messages").is_some_and(holds),
            _ => false,
        })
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
