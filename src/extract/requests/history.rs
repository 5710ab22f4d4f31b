//! Finds the code that makes what is sent for a message depend on how many follow it.
//!
//! ```python
//! recent = history[-20:]                  # a window
//! while len(history) > 20: history.pop(0) # the same, in place
//! if index < len(history) - 6: shorten()  # pruning
//! outgoing[-1]["content"] += REMINDER     # a reminder, if `outgoing` is a copy
//! ```

use crate::base::Span;
use crate::base::names::last_segment;
use crate::extract::inspector::{Branch, Inspector, Reading};
use crate::flow::value::{FrameId, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::{Name, Operator};
use crate::knowledge::{Effect, REQUESTS};
use crate::model::request::{Rewrite, RewriteKind};
use crate::semantic::{Call, Selector, TermId, TermKind};

/// A cut that leaves more than this share of what triggers it comes again within a few turns.
const NEARLY_ALL: f64 = 0.85;

/// A count of messages or tokens.
#[derive(Clone, PartialEq)]
enum Size {
    Fixed(f64),
    /// A setting, by its name.
    Named(Name),
    Unknown,
}

/// A term that may rewrite a list.
struct Candidate {
    at: Place,
    list: Place,
    kind: RewriteKind,
    distance: Size,
    /// The terms that hold the list afterwards.
    results: Vec<TermId>,
}

impl<'w> Inspector<'w> {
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
            let Some(trail) = follower.way_to_a_model(start, results).filter(|_| !is_rare) else {
                continue;
            };
            // Without a marker on the last message, the turns before it are still read.
            let mut files = trail.iter().map(|it| it.span.file).chain([self.span(at).file]);
            if kind == RewriteKind::Reminder
                && files.all(|it| self.program.clues_in(it).is_none_or(|it| it.markers.is_empty()))
            {
                continue;
            }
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
            found.push(Rewrite { site: self.site_at(at), kind, history, distance, trail });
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

    fn window(&mut self, at: Place) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let (list, kept, results) = match &summary.term(at.term).kind {
            &TermKind::Slice { of, from: Some(from), to: None }
                if self.is_history(at.beside(of)) =>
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
        let head = self.head_beside(list);
        let kind = match head {
            None => RewriteKind::Window,
            Some(head) if self.is_reworked_and_rejoined(head, &held) => RewriteKind::Pruning,
            // The older turns go elsewhere, as to a summary.
            Some(_) => return None,
        };
        let is_stored = results != [at.term]
            || !matches!(summary.term(at.term).kind, TermKind::Slice { .. } | TermKind::Call(_))
            || held[summary.result.0 as usize]
            || !self.stores(at.frame, &held).is_empty()
            || summary.terms().any(|(id, it)| {
                held[id.0 as usize]
                    && matches!(&it.kind, TermKind::Named { name, .. } if *name == self.path(list))
            });
        let is_rare = self.is_in_a_handler(at)
            || is_stored && self.triggers(at).iter().any(|it| is_well_above(it, &kept));
        (!is_rare).then_some(Candidate { at, list, kind, distance: kept, results })
    }

    /// The test of a loop that gives up old messages until the rest fits: it gathers from the end,
    /// or looks for where to start, or empties them one by one.
    fn fitting(&mut self, at: Place) -> Option<Candidate> {
        let summary = self.summary(at.frame);
        let (left, right) = ordered(&summary.term(at.term).kind)?;
        let is_bound = |&side: &TermId| REQUESTS.bounds.within(last_segment(&summary.path(side)));
        let bound = [right, left].into_iter().find(is_bound)?;
        let is_a_size = |it| REQUESTS.sizes.within(last_segment(&summary.path(it)));
        let measured = if bound == left { right } else { left };
        let mut addends = std::iter::once(measured).chain(summary.term(measured).kind.operands());
        addends.find(|&it| is_a_size(it))?;
        let (current, rounds) = summary.loops_around(at.term).max_by_key(|it| it.0)?;
        let mut exits = rounds.breaks.iter().flatten().chain(&rounds.condition);
        let mut body = (current.0..rounds.end.0).map(|it| at.beside(TermId(it)));
        if !exits.any(|&exit| summary.depends(exit, |it| it == at.term))
            || body.any(|it| self.call(it).is_some() && self.calls_a_model(it))
        {
            return None;
        }
        let is_of_loop = |it| matches!(summary.term(it).kind, TermKind::Looped { current: own, .. } if own == current);
        let is_reversal = |it| {
            self.call(at.beside(it))
                .is_some_and(|call| self.may_have(at, call, |it| it == Effect::Reverse))
        };
        let walks_back =
            summary.depends(current, is_reversal) && self.is_history(at.beside(current));
        let results = summary
            .terms()
            .filter_map(|(id, term)| {
                let (list, start) = match &term.kind {
                    TermKind::Looped { .. } if is_of_loop(id) && walks_back => (id, id),
                    TermKind::Looped { .. } if is_of_loop(id) && rounds.is_endless => {
                        let is_changed_in_place = summary.object(id) != id && summary.before_lending(id) == id;
                        is_changed_in_place.then_some((id, id))?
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
                let is_found_there = summary.depends(start, is_of_loop)
                    || rounds.any(|it| matches!(it, TermKind::Named { name, .. } if *name == summary.path(start)));
                (is_found_there && self.is_history(at.beside(list)))
                    .then_some((id, list))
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
            kind: RewriteKind::Window,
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
        let is_slice =
            self.may_have(at, call, |it| it == Effect::Slice) && call.arguments.len() == 1;
        let is_shift = self.may_have(at, call, |it| it == Effect::Shift);
        let is_cut = is_slice || is_shift || REQUESTS.front_cuts.is(&call.name);
        let list = self.subject(at).filter(|&it| is_cut && self.is_history(it))?;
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

    fn distance_at(&mut self, position: Place) -> Option<Size> {
        let position = self.evaluator.at(position);
        self.distance_from_the_end(&position)
    }

    /// The `n` of `-n`, `len(list) - n` and `max(0, len(list) - n)`. A rounded start has none.
    fn distance_from_the_end(&mut self, position: &Value) -> Option<Size> {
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

    fn is_an_end(&mut self, number: &Value) -> bool {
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

    fn size_at(&mut self, place: Place) -> Size {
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
    fn triggers(&mut self, at: Place) -> Vec<Size> {
        let tests = self.tests_around(at, Branch::guards);
        self.bounds_in(at, &tests)
    }

    /// `while turns[0].role != "user"` has none, and only tidies up after another cut.
    fn nearest_trigger(&mut self, at: Place) -> Option<Size> {
        let tests = self.tests_around(at, |branch, span| branch.arm_with(span).is_some());
        let nearest = tests.into_iter().max()?;
        self.bounds_in(at, &[nearest]).pop()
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

    fn is_called_only_to_recover(&mut self, frame: FrameId) -> bool {
        let calls = self.evaluator.calls_of(self.reference(frame)).unwrap_or_default();
        !calls.is_empty()
            && calls.iter().all(|it| self.is_in_a_handler(it.0) || self.is_a_side_task(it.0.frame))
    }

    fn is_in_a_handler(&self, at: Place) -> bool {
        self.control(at.frame).handlers.iter().any(|it| it.1.span.contains(self.span(at)))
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

    /// A test of a message's position against the end, on which more than its marker depends.
    fn pruning(&mut self, at: Place, marked: &[bool]) -> Option<Candidate> {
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
    fn reminder(&mut self, at: Place) -> Option<Candidate> {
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
            TermKind::Concat(pieces)
                if pieces
                    .iter()
                    .any(|&it| matches!(summary.term(it).kind, TermKind::Looped { .. })) =>
            {
                true
            }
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

/// Whether a cut is followed by many turns without one. Two different settings are taken to be apart.
fn is_well_above(trigger: &Size, kept: &Size) -> bool {
    match (trigger, kept) {
        (Size::Fixed(trigger), Size::Fixed(kept)) => kept + 2.0 < NEARLY_ALL * trigger,
        _ => trigger != kept,
    }
}
