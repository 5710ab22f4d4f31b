//! The ways in which code keeps only the newest messages.

use super::sizes::{Size, is_well_above};
use super::{Candidate, ordered};
use crate::base::names::last_segment;
use crate::extract::inspector::Inspector;
use crate::flow::value::{FrameId, Place};
use crate::form::{Expr, ExprKind, Operator};
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::{Bound, RewriteKind};
use crate::semantic::{Call, TermId, TermKind};

impl Inspector<'_> {
    pub(super) fn window(&mut self, at: Place) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let (list, kept, results) = match &summary.term(at.term).kind {
            &TermKind::Slice { of, from: Some(from), to: None }
                if self.is_history(at.beside(of)) || self.is_sent_here(at) =>
            {
                (at.beside(of), self.kept_from(at.beside(from))?, vec![at.term])
            }
            TermKind::Call(call) => self.cutting_call(at, call)?,
            // `del history[0]` and `del history[:-20]`.
            TermKind::Concat(_) => {
                let (list, end) = self.deletion(at).filter(|it| self.is_history(it.0))?;
                (list, self.kept_after_dropping(at, end)?, vec![at.term])
            }
            _ => return None,
        };
        let held = self.holders(at.frame, &results);
        let is_in_place = results != [at.term]
            || !matches!(summary.term(at.term).kind, TermKind::Slice { .. } | TermKind::Call(_));
        let kind = match self.head_beside(list) {
            None if is_in_place => RewriteKind::Trim,
            None => RewriteKind::Window,
            Some(head) if self.is_reworked_and_rejoined(head, &held) => RewriteKind::Pruning,
            // The older turns go elsewhere, as to a summary.
            Some(_) => return None,
        };
        let is_stored = is_in_place
            || held[summary.result.0 as usize]
            || !self.stores(at.frame, &held).is_empty()
            || summary.terms().any(|(id, it)| {
                held[id.0 as usize]
                    && matches!(&it.kind, TermKind::Named { name, .. } if *name == self.path(list))
            });
        let is_rare = is_stored && self.triggers(at).iter().any(|it| is_well_above(it, &kept));
        (!is_rare).then_some(Candidate { at, list, kind, distance: kept, results })
    }

    /// The test of a loop that gives up old messages until the rest fits: it gathers from the end,
    /// or looks for where to start, or empties them one by one.
    pub(super) fn fitting(&mut self, at: Place) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let (left, right) = ordered(&summary.term(at.term).kind)?;
        let is_bound = |&side: &TermId| REQUESTS.bounds.within(last_segment(&summary.path(side)));
        let bound = [right, left].into_iter().find(is_bound)?;
        let is_a_size = |it| REQUESTS.sizes.within(last_segment(&summary.path(it)));
        let measured = if bound == left { right } else { left };
        let mut addends = std::iter::once(measured).chain(summary.term(measured).kind.operands());
        addends.find(|&it| is_a_size(it))?;
        let (current, rounds) = summary.loops_around(at.term).max_by_key(|it| it.0)?;
        let rounds_end = rounds.end;
        let mut exits = rounds.breaks.iter().flatten().chain(&rounds.condition);
        let mut body = (current.0..rounds.end.0).map(|it| at.beside(TermId(it)));
        if !exits.any(|&exit| summary.depends(exit, |it| it == at.term))
            || body.any(|it| self.call(it).is_some() && self.calls_a_model(it))
        {
            return None;
        }
        let is_of_loop = |it| matches!(summary.term(it).kind, TermKind::Looped { current: own, .. } if own == current);
        let walks_back =
            self.is_reversed(at.beside(current)) && self.is_history(at.beside(current));
        let results = summary
            .terms()
            .filter_map(|(id, term)| {
                let (list, start) = match &term.kind {
                    TermKind::Looped { .. } if is_of_loop(id) && walks_back => (id, id),
                    TermKind::Looped { .. } if is_of_loop(id) && rounds.is_endless => {
                        summary.is_changed_in_place(id).then_some((id, id))?
                    }
                    &TermKind::Slice { of, from: Some(from), to: None } => (of, from),
                    TermKind::Call(call)
                        if call.arguments.len() == 1
                            && self.may_have(at, call, |it| it == Effect::Slice) =>
                    {
                        (self.subject(at.beside(id))?.term, call.arguments[0].value)
                    }
                    _ => return None,
                };
                let mut rounds = (current.0..rounds.end.0).map(|it| &summary.term(TermId(it)).kind);
                let is_from_it = |it| is_of_loop(it) || it == current && id < rounds_end;
                let path = summary.path(start);
                let is_found_there = summary.depends(start, is_from_it)
                    || rounds.any(|it| matches!(it, TermKind::Named { name, .. } if *name == path));
                (is_found_there && self.is_history(at.beside(list))).then_some((id, list))
            })
            .collect::<Vec<_>>();
        let named = results.iter().find(|it| REQUESTS.is_history(&summary.path(it.1)));
        let list = at.beside(named.or(results.first())?.1);
        let results = results.iter().map(|it| it.0).collect();
        let kept = self.size_at(at.beside(bound));
        let is_rare = self.triggers(at).iter().any(|it| {
            matches!(it, Size::Named(name) if REQUESTS.bounds.within(name))
                && is_well_above(it, &kept)
        });
        (!is_rare).then_some(Candidate {
            at,
            list,
            kind: RewriteKind::Trim,
            distance: Size::Unknown,
            results,
        })
    }

    /// The list that a call cuts, how much of it stays, and the terms that hold the rest.
    fn cutting_call(&mut self, at: Place, call: &Call) -> Option<(Place, Size, Vec<TermId>)> {
        let summary = self.summary(at.frame);
        if let Some(option) = REQUESTS.windows.get(call.name.as_str()) {
            let given = self.given(at);
            let limit = given.iter().find(|it| it.name == option)?;
            let is_it =
                |it: &TermKind| matches!(it, TermKind::Named { value, .. } if *value == at.term);
            let kept = summary.terms().find(|it| is_it(&it.1.kind)).map(|it| at.beside(it.0));
            let list = kept
                .into_iter()
                .chain(given.first().map(|it| it.place))
                .find(|&it| self.is_history(it));
            let list = list.or(kept.filter(|_| call.name != "deque"))?;
            let size = if call.name == "deque" { self.size_at(limit.place) } else { Size::Unknown };
            return Some((list, size, vec![at.term]));
        }
        // `takeRight(history, 20)` and `history.iter().rev().take(20)`.
        let tail = match &call.arguments[..] {
            [list, count] if REQUESTS.tails.is(&call.name) => Some((at.beside(list.value), count)),
            [count] if self.may_have(at, call, |it| it == Effect::Head) => {
                self.subject(at).filter(|&it| self.is_reversed(it)).zip(Some(count))
            }
            _ => None,
        };
        if let Some((list, count)) = tail.filter(|it| self.is_history(it.0)) {
            return Some((list, self.size_at(at.beside(count.value)), vec![at.term]));
        }
        let is_slice =
            self.may_have(at, call, |it| it == Effect::Slice) && call.arguments.len() == 1;
        let is_shift = self.may_have(at, call, |it| it == Effect::Shift);
        let is_cut = is_slice || is_shift || REQUESTS.front_cuts.is(&call.name);
        let list = self
            .subject(at)
            .filter(|&it| is_cut && self.is_history(it) || is_slice && self.is_sent_here(at))?;
        let mut arguments = call.arguments.iter().map(|it| at.beside(it.value));
        if is_slice {
            return Some((list, self.kept_from(arguments.next()?)?, vec![at.term]));
        }
        let end = match (arguments.next(), arguments.next()) {
            (None, _) if is_shift => None,
            (Some(range), None)
                if let TermKind::Binary(Operator::Range, _, end) = self.kind(range) =>
            {
                Some(at.beside(*end))
            }
            (Some(start), count) if self.is_near_the_front(start) => count,
            _ => return None,
        };
        let is_after = |id: TermId, it: &TermKind| match it {
            TermKind::Changed { call, argument: None, .. } => *call == at.term,
            // A variable of the module has no term for what a call leaves in it.
            _ => id == list.term && !matches!(it, TermKind::Parameter(_)),
        };
        let results = summary.terms().filter(|(id, it)| is_after(*id, &it.kind)).map(|it| it.0);
        Some((list, self.kept_after_dropping(at, end)?, results.collect()))
    }

    /// The list from whose front a term deletes, and up to where.
    fn deletion(&mut self, at: Place) -> Option<(Place, Option<Place>)> {
        let summary = self.summary(at.frame);
        let TermKind::Concat(pieces) = &summary.term(at.term).kind else { return None };
        let &[list, entry] = &pieces[..] else { return None };
        let TermKind::Item { key: Some(key), value: TermId::NOTHING } = summary.term(entry).kind
        else {
            return None;
        };
        match summary.term(key).kind {
            TermKind::Binary(Operator::Range, _, end) => {
                Some((at.beside(list), Some(at.beside(end))))
            }
            _ => self.is_near_the_front(at.beside(key)).then_some((at.beside(list), None)),
        }
    }

    /// The first message is often the system prompt, and stays.
    fn is_near_the_front(&self, position: Place) -> bool {
        matches!(self.kind(position), TermKind::Number(0.0 | 1.0))
    }

    /// What is left when a list is cut up to a position. Dropping a turn or two leaves what the
    /// nearest test lets through.
    fn kept_after_dropping(&mut self, at: Place, end: Option<Place>) -> Option<Size> {
        match end.map(|it| self.kind(it)) {
            None | Some(TermKind::Number(1.0 | 2.0)) => self.nearest_trigger(at),
            _ => self.distance_at(end?),
        }
    }

    fn kept_from(&mut self, start: Place) -> Option<Size> {
        match self.kind(start) {
            // `history[1:]` mostly passes the system prompt by, unless a loop does it again and again.
            TermKind::Number(1.0 | 2.0)
                if self
                    .summary(start.frame)
                    .loops_around(start.term)
                    .any(|it| it.1.is_endless && it.1.condition.is_some()) =>
            {
                self.nearest_trigger(start)
            }
            _ => self.distance_at(start),
        }
    }

    pub(super) fn bound(&self, frame: FrameId, kept: &Size) -> Bound {
        let (function, summary) = (self.function(frame), self.summary(frame));
        let found = match kept {
            Size::Fixed(_) => None,
            Size::Named(name) => {
                let mut defaults = function.parameters.iter().zip(&summary.parameter_defaults);
                defaults
                    .any(|(it, default)| it.name == name && *default == Some(TermId::NOTHING))
                    .then_some(Bound::Optional)
            }
            Size::Unknown => {
                let paths = summary.terms().map(|it| summary.path(it.0));
                let file = self.program.stem(function.span.file).into();
                paths
                    .chain([file])
                    .any(|it| REQUESTS.context_windows.within(&it))
                    .then_some(Bound::ContextWindow)
            }
        };
        found.unwrap_or(Bound::Chosen)
    }

    pub(super) fn is_called_only_to_recover(&mut self, frame: FrameId) -> bool {
        let calls = self.evaluator.calls_of(self.reference(frame)).unwrap_or_default();
        !calls.is_empty()
            && calls.iter().all(|it| self.is_in_a_handler(it.0) || self.is_a_side_task(it.0.frame))
    }

    /// In an `except` or `catch`, or under `if err != nil` or `if is_overflow(error)`.
    pub(super) fn is_in_a_handler(&self, at: Place) -> bool {
        let (control, span) = (self.control(at.frame), self.span(at));
        let finds_an_error = |test: &Expr| {
            matches!(test.kind, ExprKind::Call(..) | ExprKind::Binary(Operator::NotEqual, ..))
                && REQUESTS.errors.within(self.program.written(test.span))
        };
        control.handlers.iter().any(|it| it.1.span.contains(span))
            || control
                .branches
                .iter()
                .any(|it| it.then.span.contains(span) && finds_an_error(it.condition))
    }

    /// The term of `list[:-n]`, in a function that takes the tail of the same list.
    fn head_beside(&mut self, list: Place) -> Option<Place> {
        let (summary, name) = (self.summary(list.frame), self.path(list));
        summary.terms().find_map(|(id, term)| {
            let (of, to) = match &term.kind {
                &TermKind::Slice { of, to: Some(to), .. } => (list.beside(of), to),
                TermKind::Call(call) if self.may_have(list, call, |it| it == Effect::Slice) => {
                    (self.subject(list.beside(id))?, call.arguments.get(1)?.value)
                }
                _ => return None,
            };
            (self.path(of) == name && self.distance_at(list.beside(to)).is_some())
                .then_some(list.beside(id))
        })
    }

    /// `[shorten(turn) for turn in older] + recent`, where no marker is the point of it.
    fn is_reworked_and_rejoined(&self, head: Place, tail: &[bool]) -> bool {
        let (summary, older) = (self.summary(head.frame), self.holders(head.frame, &[head.term]));
        let is_rework = |(id, term): &(TermId, &crate::semantic::Term)| match &term.kind {
            TermKind::Looped { current, .. } => older[current.0 as usize],
            TermKind::Call(call) => {
                older[id.0 as usize] && self.may_have(head, call, |it| it == Effect::Map)
            }
            _ => false,
        };
        let reworked = Vec::from_iter(summary.terms().filter(is_rework).map(|it| it.0));
        !self.world.reach.functions.contains(&self.reference(head.frame))
            && self
                .holders(head.frame, &reworked)
                .iter()
                .zip(tail)
                .any(|(older, recent)| *older && *recent)
    }
}
