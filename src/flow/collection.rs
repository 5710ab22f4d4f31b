//! Walks of collections: loops, and the calls that go through a list's items.

use super::field::fixed_items;
use super::value::{FrameId, Guard, Kind, Lazy, Making, Place, Provenance, Repeat, Value, Window};
use super::{Arguments, Evaluator, Frame, Round};
use crate::base::Span;
use crate::form::{Language, Operator};
use crate::model::DisorderCause;
use crate::semantic::{TermId, TermKind};

/// A list with more pieces than this is read as a loop over any one of them, which loses only
/// which item goes with which.
const MAX_UNROLLED: u32 = 144;
/// The same once a loop has had this many rounds in all its frames, as nested loops multiply.
const MAX_ROUNDS: u32 = 256;
/// The same for a loop that rewrites a text, which each round goes through again.
const MAX_FOLDED: usize = 64;

#[derive(Clone)]
pub struct Element {
    /// Absent for an item of a list.
    pub key: Option<Value>,
    pub value: Value,
    /// Its index, in a walk.
    pub position: Option<Value>,
}

impl Element {
    fn of(value: Value) -> Self {
        Self { key: None, value, position: None }
    }

    /// What a plain loop takes: Python alone walks a mapping's keys.
    pub fn item(self, language: Language) -> Value {
        match self.key {
            Some(key) if language.traits().loops_over_keys => key,
            _ => self.value,
        }
    }

    pub fn key_or_position(self) -> Value {
        self.key.or(self.position).unwrap_or(self.value)
    }
}

/// Where a collection is walked.
#[derive(Clone, Copy)]
pub(super) struct Traversal {
    /// The loop, or the call.
    pub at: Place,
    /// The collection's expression.
    pub read: Span,
    /// The whole loop.
    pub span: Span,
}

type Visit<'v, 'w> = dyn FnMut(&mut Evaluator<'w>, Element) -> Value + 'v;

impl<'w> Evaluator<'w> {
    /// Any one of a collection's entries.
    pub fn any_entry(&mut self, of: &Value, span: Span) -> Element {
        // The fields of an object are no entries.
        let is_object = of.holds().records && self.class_of(of).is_some();
        let mut entry = if is_object {
            Element::of(Value::input(Provenance::ItemOf(of.clone()), span))
        } else if of.holds().records {
            let key = Value::input(Provenance::Fixed("a key".into()), span);
            Element { key: Some(key), ..Element::of(Kind::AnyOf(of.clone()).into()) }
        } else if of.holds().items {
            self.any_listed_entry(of, span)
        } else if of.holds().text {
            Element::of(of.clone())
        } else {
            Element::of(Value::input(Provenance::ItemOf(of.clone()), span))
        };
        let declared = of.declared.as_ref().filter(|declared| declared.name != "tuple");
        let is_python_mapping = |it: &&std::rc::Rc<crate::form::Type>| {
            it.arguments.len() == 2 && self.program.traits(span.file).loops_over_keys
        };
        if declared.filter(is_python_mapping).is_some() && entry.key.is_none() {
            entry.key = Some(entry.value.clone());
        }
        entry.value =
            self.declare(entry.value, declared.and_then(|declared| declared.arguments.last()));
        entry
    }

    fn any_listed_entry(&mut self, of: &Value, span: Span) -> Element {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for piece in of.pieces().filter(|piece| !piece.is_empty()) {
            if !self.spend() {
                values.push(self.out_of_steps(span));
                break;
            }
            values.push(match piece.kind() {
                Kind::Item { key, value } => {
                    keys.extend(key.clone().filter(|key| !self.is_position(key)));
                    self.force(value)
                }
                _ => Value::input(Provenance::ItemOf(piece.clone()), span),
            });
        }
        Element {
            key: Value::any(keys),
            ..Element::of(Value::any(values).unwrap_or_else(Value::nothing).within(of))
        }
    }

    /// What `visit` makes of each entry, end to end, keeping the collection's branches and loops.
    pub(super) fn map_entries(
        &mut self,
        over: &Value,
        walk: Traversal,
        visit: &mut Visit<'_, 'w>,
    ) -> Value {
        if !self.focus.looks_into(self, over) {
            let entry = Element::of(Value::input(Provenance::ItemOf(over.clone()), walk.read));
            let body = visit(self, Self::placed(entry, walk));
            return Value::from(Repeat {
                walk: walk.at,
                passes: Vec::new(),
                over: over.clone(),
                orders: Vec::new(),
                body,
                span: walk.span,
            });
        }
        if let Some(aliased) = self.unaliased(over) {
            return self.map_entries(&aliased, walk, visit);
        }
        let mut positions = fixed_items(over).filter(|_| over.size() <= MAX_UNROLLED).map(|_| 0..);
        self.each_entry(over, walk, &mut |evaluator, entry| {
            let position = positions
                .as_mut()
                .and_then(Iterator::next)
                .map(|it| Kind::Number(it.into()).into());
            visit(evaluator, Element { position: position.or(entry.position), ..entry })
        })
    }

    fn each_entry(&mut self, over: &Value, walk: Traversal, visit: &mut Visit<'_, 'w>) -> Value {
        let within = |piece: &Value| piece.clone().within(over);
        let is_unrolled = over.holds().items
            && !over.holds().records
            && over.size() <= MAX_UNROLLED
            && self.rounds.get(&walk.span).is_none_or(|&it| it < MAX_ROUNDS)
            && self.budget.may_follow().is_ok();
        match over.kind() {
            _ if over.is_empty() => Value::nothing(),
            Kind::Join(left, right) if is_unrolled => self
                .each_entry(&within(left), walk, visit)
                .join(self.each_entry(&within(right), walk, visit)),
            Kind::Choice { guard, then, otherwise } if is_unrolled => Value::choice(
                *guard,
                self.each_entry(&within(then), walk, visit),
                self.each_entry(&within(otherwise), walk, visit),
            ),
            Kind::Item { key, value } => {
                *self.rounds.entry(walk.span).or_default() += 1;
                let key = key.clone().filter(|key| !self.is_position(key));
                let entry = Element { key, ..Element::of(self.force(value).within(over)) };
                visit(self, Self::placed(entry, walk))
            }
            Kind::Record(entries)
                if self.class_of(over).is_none() && entries.len() <= MAX_UNROLLED as usize =>
            {
                entries.iter().fold(Value::nothing(), |all, (key, value)| {
                    let value = self.force(value).within(over);
                    let key = Some(Value::text(key, Span { end: walk.read.start, ..walk.read }));
                    all.join(visit(self, Self::placed(Element { key, ..Element::of(value) }, walk)))
                })
            }
            Kind::Repeat(repeat) if is_unrolled => {
                let body = self.each_entry(&within(&repeat.body), walk, visit);
                let mut repeat = Repeat { body, span: walk.span, ..Repeat::clone(repeat) };
                repeat.passes.push(walk.at);
                repeat
                    .orders
                    .iter_mut()
                    .for_each(|order| order.trail = order.trail.within(&over.trail));
                repeat.into()
            }
            Kind::View { of, window: Window::Filter(accepts, call), span } => {
                self.each_entry(&within(of), walk, &mut |evaluator, entry| match evaluator
                    .acceptance(accepts, &entry, *call, *span)
                {
                    Some(guard) => match evaluator.truth(guard.condition) {
                        Some(false) => Value::nothing(),
                        Some(true) => visit(evaluator, entry),
                        None => {
                            Value::choice(Some(guard), visit(evaluator, entry), Value::nothing())
                        }
                    },
                    None => visit(evaluator, entry),
                })
            }
            Kind::View { of, window, span } if is_unrolled => {
                let mapped = self.each_entry(&within(of), walk, visit);
                match mapped.holds().items {
                    true => Kind::View { of: mapped, window: window.clone(), span: *span }.into(),
                    false => mapped,
                }
            }
            _ => self.repeat(over, walk, visit),
        }
    }

    /// The condition under which a filter's function lets an entry through.
    pub fn acceptance(
        &mut self,
        accepts: &Value,
        entry: &Element,
        call: Place,
        span: Span,
    ) -> Option<Guard> {
        let arguments =
            Arguments::ready([entry.value.clone()].into_iter().chain(entry.position.clone()), span);
        let frame =
            *self.enter_all(std::slice::from_ref(accepts), &arguments, call).ok()?.first()?;
        Some(Guard {
            condition: Place { frame, term: self.frame(frame).summary.result },
            span,
            is_caller: false,
        })
    }

    fn placed(entry: Element, walk: Traversal) -> Element {
        let position = Provenance::Position(walk.at, Some(entry.value.clone()));
        Element { position: Some(Value::input(position, walk.read)), ..entry }
    }

    /// What `visit` makes of any one entry, as often as there are entries.
    pub(super) fn repeat(
        &mut self,
        over: &Value,
        walk: Traversal,
        visit: &mut Visit<'_, 'w>,
    ) -> Value {
        let entry = match over.origin() {
            Some(Provenance::Range { from, .. }) => {
                Element::of(Self::counting(from.clone(), 1, walk.at, walk.read))
            }
            _ => self.any_entry(over, walk.read),
        };
        let body = visit(self, Self::placed(entry, walk));
        let mut orders = self.orders_of(over, walk.read);
        if !orders.is_empty() && self.is_one_constant(&body) {
            orders.clear();
        }
        let passes = if let Kind::Repeat(earlier) = over.kind() {
            earlier.walks().collect()
        } else {
            Vec::new()
        };
        Value::from(Repeat {
            walk: walk.at,
            passes,
            over: over.clone(),
            orders,
            body,
            span: walk.span,
        })
    }

    /// Rounds that can add only one text give the same in any order.
    fn is_one_constant(&mut self, body: &Value) -> bool {
        let mut pieces = body.pieces().filter(|it| !it.is_empty()).map(Value::kind);
        match (pieces.next(), pieces.next()) {
            (Some(Kind::Item { key: None, value }), None) => {
                matches!(self.force(value).kind(), Kind::Text(_))
            }
            _ => false,
        }
    }

    /// A number that each round of a walk moves up or down by one.
    fn counting(start: Lazy, step: i32, walk: Place, span: Span) -> Value {
        let round = Lazy::Ready(Value::input(Provenance::Position(walk, None), span));
        let operator = if step > 0 { Operator::Add } else { Operator::Subtract };
        Value::made("", vec![start, round], Making::Computed(operator), span)
    }

    pub(super) fn round_frame(&mut self, current: Place, entry: Element) -> FrameId {
        let round = Round { outer: current.frame, current: current.term, entry, so_far: None };
        self.add_frame(Frame { round: Some(round), ..(*self.frame(current.frame)).clone() })
    }

    /// A round of a loop in which nothing is known of the item, for reading its conditions.
    pub fn any_round(&mut self, current: Place) -> FrameId {
        let (mut frame, span, over) =
            (current.frame, self.term(current).span, self.walked(current));
        let walk = Traversal { at: current, read: span, span };
        self.repeat(&over, walk, &mut |evaluator, entry| {
            frame = evaluator.round_frame(walk.at, entry);
            Value::nothing()
        });
        frame
    }

    /// The entry of the round being read, or any entry when a loop's variable is read after it.
    pub(super) fn current(&mut self, current: Place) -> Element {
        let current = self.home(current);
        let frame = self.frame(current.frame);
        match (&frame.round, frame.summary.term(current.term)) {
            (Some(round), _) if round.current == current.term => round.entry.clone(),
            (_, term) => {
                let over = self.walked(current);
                match over.origin() {
                    Some(Provenance::Range { .. }) => {
                        Element::of(Value::input(Provenance::Counter, term.span))
                    }
                    _ => self.any_entry(&over, term.span),
                }
            }
        }
    }

    /// A counter is a position where the loop builds one text, and else differs with each prompt.
    pub(super) fn counted(
        &mut self,
        current: Place,
        start: Lazy,
        step: Option<i32>,
        span: Span,
    ) -> Value {
        let current = self.home(current);
        let round = self.frame(current.frame).round.clone().filter(|it| it.current == current.term);
        match (step, round) {
            (Some(step @ (1 | -1)), Some(round)) => {
                Self::counting(start, step, Place { frame: round.outer, ..current }, span)
            }
            (Some(_), None) => Value::input(Provenance::Counter, span),
            _ => Value::input(Provenance::Tally, span),
        }
    }

    /// Makes a variable hold, from here on, what the rounds of the loop that changes it have left.
    pub fn carry_over(&mut self, before: Place) {
        let (start, span) = (self.at(before), self.term(before).span);
        let mut carried = start.clone().join(Value::input(Provenance::Carried, span));
        carried.trail = start.trail;
        self.known.insert(before, Some(carried));
    }

    pub(super) fn walked(&mut self, current: Place) -> Value {
        let frame = self.frame(current.frame);
        let term = frame.summary.term(current.term);
        let TermKind::Current { over } = term.kind else { return Value::nothing() };
        let over = self.at(current.beside(over));
        self.iterated(over, current, term.span)
    }

    /// Go's iterators are functions, and walking one calls it.
    pub(super) fn iterated(&mut self, over: Value, place: Place, span: Span) -> Value {
        match over.kind() {
            Kind::Function { .. } => self.invoke(over, &Arguments::default(), place, span),
            _ => self.expand(over),
        }
    }

    /// Runs the rounds of a loop in turn, each on what the one before has left in a variable.
    fn folded(
        &mut self,
        over: &Value,
        walk: Traversal,
        (variable, mut value): (TermId, Value),
        after: TermId,
    ) -> Value {
        self.map_entries(over, walk, &mut |evaluator, entry| {
            let so_far = Some((variable, value.clone()));
            let round = Round { outer: walk.at.frame, current: walk.at.term, entry, so_far };
            let frame = evaluator.add_frame(Frame {
                round: Some(round),
                ..(*evaluator.frame(walk.at.frame)).clone()
            });
            value = evaluator.at(frame.at(after));
            Value::nothing()
        });
        value
    }

    pub(super) fn looped(
        &mut self,
        current: Place,
        before: TermId,
        after: TermId,
        span: Span,
    ) -> Value {
        let current = self.home(current);
        let outer = self.frame(current.frame);
        let start = self.at(current.beside(before));
        let is_tally = |it: &Value| {
            matches!(it.kind(), Kind::Number(_) | Kind::Bool(_))
                || matches!(it.origin(), Some(Provenance::Tally))
        };
        if start.pieces().all(is_tally) {
            return Value::input(Provenance::Tally, span);
        }
        let over = self.walked(current);
        let summary = &outer.summary;
        let grows = |it: TermId| {
            let kind = &summary.term(it).kind;
            matches!(
                kind,
                TermKind::Call(_)
                    | TermKind::Concat(_)
                    | TermKind::Changed { .. }
                    | TermKind::Binary(..)
            ) && summary.depends(it, |it| it == before)
        };
        // A task that only sets a variable merges nothing.
        if matches!(over.kind(), Kind::Collection { order: Some(order), .. } if order.disorder.cause == DisorderCause::Completion)
            && before != TermId::NOTHING
            && !summary.depends(after, |it| it > current.term && grows(it))
        {
            return self.at(current.beside(after));
        }
        let walk = Traversal { at: current, read: summary.term(current.term).span, span };
        let mut only_adds = true;
        let is_extended =
            || (current.term.0..=after.0).any(|it| summary.extends(TermId(it), before));
        let mut round = |evaluator: &mut Self, entry| {
            let frame = evaluator.round_frame(current, entry);
            let added = evaluator.at(Place { frame, term: after }).addition_to(&start);
            // A variable that starts as null is more likely replaced than added to.
            let is_addition = |added: &Value| {
                before == TermId::NOTHING
                    || !matches!(start.kind(), Kind::Nothing)
                    || added.holds().items
                    || added.is_empty()
                    || added.is_opaque() && is_extended()
            };
            added.filter(is_addition).unwrap_or_else(|| {
                only_adds = false;
                Value::nothing()
            })
        };
        // Rounds that each rewrite a field cannot be laid end to end.
        let added = match start.holds().records
            || outer.language == Language::Template && over.is_empty()
        {
            true => self.repeat(&over, walk, &mut round),
            false => self.map_entries(&over, walk, &mut round),
        };
        let added = match added.kind() {
            Kind::Repeat(repeat) if summary.keeps_one_round(current.term, before, after) => {
                Repeat { orders: Vec::new(), ..Repeat::clone(repeat) }.into()
            }
            _ => self.put_in_place(added, walk),
        };
        if only_adds
            && added.pieces().all(Value::is_empty)
            && outer.language != Language::Template
            && !start.is_empty()
        {
            start
        } else if only_adds {
            start.join(added)
        } else if before != TermId::NOTHING
            && start.holds().text
            && (fixed_items(&over).is_some_and(|it| it.len() <= MAX_FOLDED)
                || matches!(over.kind(), Kind::Record(it) if it.len() <= MAX_FOLDED))
        {
            self.folded(&over, walk, (before, start), after)
        } else {
            // Its counter is a position here, and not the round of a conversation.
            let round = self.any_round(current);
            self.at(round.at(after))
        }
    }
}
