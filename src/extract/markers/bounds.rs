//! How many items a list may have, and how many rounds a loop may run.

use super::conditions::Loops;
use super::search::MarkerSearch;
use crate::flow::Linear;
use crate::flow::value::{Kind, Lazy, Making, Place, Provenance, Repeat, Value, Window};
use crate::knowledge::{Effect, MARKERS};
use crate::model::Repeats;
use crate::semantic::{TermId, TermKind};

/// A loop on the way to a marker.
#[derive(Clone)]
pub struct Looping {
    pub walks: Vec<Place>,
    pub over: Value,
    pub repeats: Repeats,
    /// The conditions under which it ends, each of which holds in one round at most.
    pub breaks: Vec<crate::base::Span>,
}

impl MarkerSearch<'_, '_> {
    pub(super) fn looping(&mut self, repeat: &Repeat) -> Looping {
        let (over, repeats) = (repeat.over.clone(), self.length(&repeat.over));
        let mut looping =
            Looping { walks: repeat.walks().collect(), over, repeats, breaks: Vec::new() };
        for walk in looping.walks.clone() {
            self.bound_by_its_code(&mut looping, walk);
        }
        looping
    }

    fn bound_by_its_code(&mut self, looping: &mut Looping, walk: Place) {
        let frame = self.evaluator.frame(walk.frame);
        let Some(rounds) = frame.summary.loops.get(&walk.term) else { return };
        if rounds.is_endless && self.drops_items(walk, rounds.end) {
            looping.repeats = Repeats::Limited;
        }
        if rounds.condition.is_none() && rounds.breaks.is_empty() {
            return;
        }
        let round = self.evaluator.any_round(walk);
        let mut while_it_holds = |term, holds| {
            let weight = self.weigh(round.at(term), holds).unwrap_or_default();
            let limits = weight.limits.iter().filter(|it| {
                it.0.may_be(looping) && !(rounds.is_endless && matches!(it.0, Loops::Any))
            });
            let limit = limits.fold(Repeats::Unbounded, |all, it| all.tighter(it.1));
            if weight.is_budgeted { limit.tighter(Repeats::Limited) } else { limit }
        };
        let mut repeats =
            rounds.condition.map_or(Repeats::Unbounded, |it| while_it_holds(it, true));
        for &exit in &rounds.breaks {
            repeats = repeats.tighter(
                match exit.map_or(Repeats::AtMost(0), |it| while_it_holds(it, false)) {
                    Repeats::AtMost(before) => Repeats::AtMost(before.saturating_add(1)),
                    // A conversation goes on for any number of turns before something ends it.
                    Repeats::Unbounded if rounds.is_endless => Repeats::Unbounded,
                    _ => Repeats::Limited,
                },
            );
        }
        looping.repeats = looping.repeats.tighter(repeats);
        looping
            .breaks
            .extend(rounds.breaks.iter().flatten().map(|&it| frame.summary.term(it).span));
    }

    /// A list that each round cuts back or clears of markers does not pile them up.
    fn drops_items(&self, walk: Place, end: TermId) -> bool {
        let (frame, program) = (self.evaluator.frame(walk.frame), self.evaluator.program);
        let removes =
            |effect| matches!(effect, Effect::Take | Effect::Shift | Effect::Last | Effect::Slice);
        let sweeps = frame.function.map(|it| self.reach.sweeps(program, it)).unwrap_or_default();
        (walk.term.0..end.0).map(TermId).any(|term| match &frame.summary.term(term).kind {
            _ if sweeps.contains(&term) => true,
            TermKind::Call(call) => program.library().may_have(frame.language, &call.name, removes),
            kind => matches!(kind, TermKind::Slice { .. }),
        })
    }

    pub(super) fn length(&mut self, list: &Value) -> Repeats {
        let key = (list.identity(), list.name().cloned());
        if let Some(&(_, known)) = self.lengths.get(&key) {
            return known;
        }
        let length = self.length_anew(list);
        self.lengths.insert(key, (list.clone(), length));
        length
    }

    fn length_anew(&mut self, list: &Value) -> Repeats {
        if !self.evaluator.spend() {
            return Repeats::Limited;
        }
        // `recent = load(turns)` is short whatever it is made from.
        let is_chosen =
            list.is_opaque() && list.name().is_some_and(|name| MARKERS.chosen.within(name));
        match list.kind() {
            Kind::View { of, window, .. } => match self.width(of, window) {
                // A long conversation has more turns of any one role than `picked[-2:]` takes.
                width @ Repeats::AtMost(_) => width.tighter(self.length(unfiltered(of))),
                width => width.tighter(self.length(of)),
            },
            Kind::Nothing | Kind::Item { key: Some(_), .. } => Repeats::AtMost(0),
            Kind::Item { .. } => Repeats::AtMost(1),
            Kind::Join(first, second)
                if second.holds().records || self.length(second) == Repeats::AtMost(0) =>
            {
                self.length(&first.clone().instead_of(list))
            }
            Kind::Join(first, second) => self.length(first).plus(self.length(second)),
            Kind::Choice { then, otherwise, .. } => self
                .length(&then.clone().within(list))
                .greater(self.length(&otherwise.clone().within(list))),
            Kind::Repeat(repeat) => {
                match (self.length(&repeat.body), repeat.body.pieces().any(Value::is_empty)) {
                    (none @ Repeats::AtMost(0), _) => none,
                    (_, true) => Repeats::Limited,
                    (each, false) => each.times(self.length(&repeat.over)),
                }
            }
            Kind::Input(input) => match &input.origin {
                Provenance::Range { from, to, stride: Some(stride @ 1..) } => {
                    let (from, to) = (self.evaluator.linear_at(from), self.evaluator.linear_at(to));
                    match self.distance(from, to) {
                        Repeats::AtMost(width) => Repeats::AtMost(width.div_ceil(*stride)),
                        other => other,
                    }
                }
                Provenance::Range { .. } => Repeats::Limited,
                // A `while` loop has no list.
                Provenance::Made { from, how: Making::Measured, .. } if from.is_empty() => {
                    Repeats::Unbounded
                }
                _ if !is_chosen && is_long(list) => Repeats::Unbounded,
                _ => Repeats::Limited,
            },
            _ => Repeats::Limited,
        }
    }

    /// How many items a window lets through.
    pub(super) fn width(&mut self, list: &Value, window: &Window) -> Repeats {
        let Window::Slice { from, to } = window else { return Repeats::Limited };
        let end = Linear::length_of(list);
        let mut position = |bound: &Option<Lazy>, absent| match bound
            .as_ref()
            .map_or(Some(absent), |it| self.evaluator.linear_at(it))?
        {
            back if back.fixed().is_some_and(i64::is_negative) => end.plus(1, &back),
            number => Some(number),
        };
        let (from, to) = (position(from, Linear::of(0)), position(to, end.clone()));
        self.distance(from, to)
    }

    fn distance(&mut self, from: Option<Linear>, to: Option<Linear>) -> Repeats {
        match from.zip(to).and_then(|(from, to)| to.plus(-1, &from)) {
            Some(Linear { constant, length: None, round: None }) => Repeats::at_most(constant),
            Some(Linear { length: Some((list, 1)), round: None, .. }) => self.length(&list),
            _ => Repeats::Limited,
        }
    }
}

/// Whether the name that a list from outside came with, or its last one, is that of a long list.
fn is_long(list: &Value) -> bool {
    let born_as = match list.origin() {
        Some(Provenance::Hole(name) | Provenance::Field(_, name)) => Some(name),
        _ => list.trail.steps().map(|step| &step.name).filter(|name| !name.is_empty()).last(),
    };
    born_as.is_some_and(|name| MARKERS.is_long_list(name))
}

/// The list that a filter, or a loop with a test, picks its items from.
fn unfiltered(list: &Value) -> &Value {
    match list.kind() {
        Kind::View { of, window: Window::Filter(..), .. } => unfiltered(of),
        Kind::Repeat(repeat) if repeat.body.pieces().any(Value::is_empty) => &repeat.over,
        _ => list,
    }
}
