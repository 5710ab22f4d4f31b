//! Reads and writes of objects. A write keeps the old value for the paths that do not reach it.

use std::rc::Rc;

use super::guards::{Guards, LoopId, at_most, greater, product, sum, symbol, tighter};
use super::knowledge::{KNOWN, fold};
use super::run::Run;
use super::value::{Atom, Case, Linear, Object, ObjectId, Slot, Stamp, Step, Value};
use crate::base::Span;
use crate::form::Name;
use crate::model::Repeats;

/// How many lists deep a length is followed.
const DEEPEST_LIST: usize = 4;

impl Run<'_, '_> {
    pub(super) fn allocate(&mut self, object: Object) -> ObjectId {
        let (symbol, born, made_under) =
            (self.logic.fresh(), self.loops.len(), self.guards.clone());
        self.objects.push(Object { symbol, born, made_under, ..object });
        self.objects.len() - 1
    }

    pub(super) fn empty(&mut self) -> ObjectId {
        self.allocate(Object::default())
    }

    /// A value from outside, such as a parameter.
    pub(super) fn outside(&mut self, name: Name) -> ObjectId {
        self.allocate(Object { name, is_open: true, ..Object::default() })
    }

    /// A value that is worked out from `inputs` in a way that is not followed.
    pub(super) fn derived(&mut self, how: &str, inputs: &[&Value]) -> ObjectId {
        let atoms = || inputs.iter().flat_map(|input| &input.0).map(|case| &case.atom);
        let per_round = atoms().filter_map(|atom| self.round_of(atom)).max();
        let own = symbol((how, atoms().map(|atom| atom.symbol(&self.objects)).collect::<Vec<_>>()));
        let picks = !self.open_loops.is_empty();
        let is_tally =
            atoms().any(|atom| matches!(atom, Atom::Object(id) if self.objects[*id].is_tally));
        let id = self.allocate(Object {
            is_open: true,
            per_round,
            picks,
            is_tally,
            ..Object::default()
        });
        self.objects[id].symbol = own;
        id
    }

    pub(super) fn unknown(&mut self) -> Value {
        let picks = !self.open_loops.is_empty();
        Value::object(self.allocate(Object { is_open: true, picks, ..Object::default() }))
    }

    fn round_of(&self, atom: &Atom) -> Option<LoopId> {
        match atom {
            Atom::Object(id) => self.objects[*id].per_round,
            Atom::Number(number) => number.round.map(|round| round.0),
            _ => None,
        }
    }

    /// The cases of `value` that can hold here.
    pub(super) fn possible(&self, value: &Value) -> Value {
        Value(value.0.iter().filter(|case| self.guards.allows(&case.guards)).cloned().collect())
    }

    pub(super) fn find(&self, id: ObjectId, step: &Step) -> Option<usize> {
        self.objects[id].slots.iter().position(|slot| slot.step == *step)
    }

    /// The slot for `step`, which is made on first use.
    fn slot(&mut self, id: ObjectId, step: &Step, round: Option<LoopId>) -> usize {
        if let Some(found) = self.find(id, step).or_else(|| self.placed(id, step)) {
            return found;
        }
        let value = match (step, self.objects[id].source) {
            (Step::Key(_), Some(source)) => {
                let at = self.slot(source, step, None);
                self.objects[source].slots[at].value.clone()
            }
            (Step::Key(_), None) if !self.objects[id].is_open => {
                Value::nothing().under(&self.objects[id].made_under)
            }
            _ => Value::object(self.part(id, step, round)).under(&self.objects[id].made_under),
        };
        self.objects[id].slots.push(Slot {
            step: step.clone(),
            value,
            loops: Vec::from_iter(round),
        });
        self.objects[id].slots.len() - 1
    }

    /// The slot of an item that was put at the start or the end of the list.
    fn placed(&self, id: ObjectId, step: &Step) -> Option<usize> {
        let list = &self.objects[id];
        let mut items = (0..list.slots.len())
            .filter(|&at| matches!(list.slots[at].step, Step::Item | Step::Items));
        let at = match step {
            Step::FromEnd(1) => items.next_back()?,
            Step::At(index) if *index == symbol(Linear::of(0)) && !list.is_open => items.next()?,
            _ => return None,
        };
        let slot = &list.slots[at];
        let is_sure = slot
            .value
            .0
            .iter()
            .all(|case| self.logic.without(&self.guards, &case.guards).is_empty());
        (slot.step == Step::Item && is_sure).then_some(at)
    }

    /// A field or an item of an object from outside.
    fn part(&mut self, id: ObjectId, step: &Step, round: Option<LoopId>) -> ObjectId {
        let whole = &self.objects[id];
        let name = if let Step::Key(key) = step { key.clone() } else { Name::default() };
        let is_own_data =
            whole.per_round.is_some() && !name.is_empty() && !KNOWN.is_kind_field(&name);
        let part = Object {
            symbol: symbol((whole.symbol, id, whole.slots.len())),
            name,
            is_open: true,
            born: if round.is_some() { self.loops.len() } else { whole.born },
            per_round: round.max(whole.per_round),
            picks: whole.picks || is_own_data,
            parent: Some(id),
            made_under: whole.made_under.clone(),
            ..Object::default()
        };
        self.objects.push(part);
        self.objects.len() - 1
    }

    pub(super) fn read(&mut self, of: &Value, step: &Step, round: Option<LoopId>) -> Value {
        let mut found = Value::default();
        for (guards, id) in of.objects() {
            let at = self.slot(id, step, round);
            found.add(self.possible(&self.objects[id].slots[at].value.under(guards)));
        }
        if found.0.is_empty() { self.unknown() } else { found }
    }

    pub(super) fn field(&mut self, of: &Value, key: &str) -> Value {
        self.read(of, &Step::Key(key.into()), None)
    }

    /// The step that an index stands for, and the loop that it changes with.
    pub(super) fn step(&self, index: &Value) -> (Step, Option<LoopId>) {
        if let Some(key) = index.text() {
            return (Step::Key(fold(key)), None);
        }
        let step = match index.number() {
            Some(Linear { constant: back @ ..0, length: None | Some((_, 1)), round: None }) => {
                Step::FromEnd(-back)
            }
            Some(number) => Step::At(symbol(number)),
            None => Step::At(symbol(
                index.0.iter().map(|it| it.atom.symbol(&self.objects)).collect::<Vec<_>>(),
            )),
        };
        (step, index.0.iter().filter_map(|case| self.round_of(&case.atom)).max())
    }

    pub(super) fn write(
        &mut self,
        to: &Value,
        step: &Step,
        round: Option<LoopId>,
        value: &Value,
        span: Span,
    ) {
        let mut value = value.clone();
        if matches!(step, Step::Key(key) if KNOWN.spelling(key).is_some() || KNOWN.is_option(key)) {
            let stamp = Rc::new(Stamp { span, time: self.steps, loops: self.open_loops.clone() });
            value.0.iter_mut().for_each(|case| case.stamp = Some(stamp.clone()));
        }
        for (guards, id) in to.objects() {
            let at = self.slot(id, step, round);
            if let Some(guards) = self.guards.and(guards) {
                self.overwrite(id, at, &value, &guards);
            }
        }
    }

    pub(super) fn overwrite(&mut self, id: ObjectId, at: usize, value: &Value, guards: &Guards) {
        // `xs = append(xs, x)` leaves the same list in place.
        if self.possible(&self.objects[id].slots[at].value).is_same_object(value) {
            return;
        }
        let old = std::mem::take(&mut self.objects[id].slots[at].value);
        let kept = old.0.iter().flat_map(|case| {
            let ways = self.logic.without(&case.guards, guards);
            ways.into_iter().map(|guards| Case { guards, ..case.clone() })
        });
        let mut kept = Value(kept.collect());
        kept.add(value.under(guards));
        self.objects[id].slots[at].value = kept;
    }

    /// Adds an item, or with [`Step::Items`] a whole list, at the end or the start.
    pub(super) fn push(&mut self, list: &Value, step: Step, value: &Value, at_start: bool) {
        for (guards, id) in list.objects() {
            let Some(guards) = self.guards.and(guards) else { continue };
            let born = self.objects[id].born;
            let loops = self.open_loops.iter().copied().filter(|&open| open >= born).collect();
            let shared = value.objects().find_map(|(_, item)| self.items_of.get(&item).copied());
            let list = &mut self.objects[id];
            list.view_of = list.view_of.or(shared.filter(|&shared| shared < id));
            let at = if at_start { 0 } else { list.slots.len() };
            list.slots.insert(at, Slot { step: step.clone(), value: value.under(&guards), loops });
        }
    }

    /// Copies the fields of `from` into `to`.
    pub(super) fn spread(&mut self, to: &Value, from: &Value) {
        for (guards, source) in from.objects() {
            let Some(guards) = self.guards.and(guards) else { continue };
            for (_, id) in to.objects() {
                self.spread_object(id, source, &guards);
            }
        }
    }

    fn spread_object(&mut self, id: ObjectId, source: ObjectId, guards: &Guards) {
        if self.objects[source].is_open && !self.objects[id].is_open && source < id {
            let (per_round, picks) = (self.objects[source].per_round, self.objects[source].picks);
            let copy = &mut self.objects[id];
            (copy.is_open, copy.source, copy.per_round, copy.picks) =
                (true, Some(source), per_round, picks);
        }
        let is_field = |slot: &&Slot| matches!(slot.step, Step::Key(_));
        let fields: Vec<_> = self.objects[source].slots.iter().filter(is_field).cloned().collect();
        for mut field in fields {
            for stamp in field.value.0.iter_mut().flat_map(|case| &mut case.stamp) {
                *stamp = Rc::new(Stamp {
                    span: stamp.span,
                    time: self.steps,
                    loops: self.open_loops.clone(),
                });
            }
            let at = self.slot(id, &field.step, None);
            self.overwrite(id, at, &field.value, guards);
        }
    }

    /// Takes the marker off. Doing so in a loop to whatever is there is how code keeps the count
    /// down, so earlier markers, and those that outer loops would pile up, no longer count.
    pub(super) fn unmark(&mut self, holder: &Value, key: Name, span: Span) {
        let step = Step::Key(key);
        let is_marked = |id| {
            let slot = self.find(id, &step).map(|at| &self.objects[id].slots[at]);
            slot.is_some_and(|slot| slot.value.0.iter().any(|case| case.stamp.is_some()))
        };
        if !holder.objects().any(|(_, id)| is_marked(id)) {
            let own = holder.objects().filter_map(|(_, id)| self.objects[id].per_round).min();
            self.sweep(own);
        }
        self.write(holder, &step, None, &Value::nothing(), span);
    }

    pub(super) fn sweep(&mut self, spared: Option<LoopId>) {
        if !self.open_loops.is_empty() {
            self.swept_at = self.steps;
        }
        for id in self.open_loops.clone().into_iter().filter(|&id| Some(id) != spared) {
            self.tighten(id, Repeats::Limited);
        }
    }

    pub(super) fn tighten(&mut self, id: LoopId, repeats: Repeats) {
        self.loops[id].repeats = tighter(self.loops[id].repeats, repeats);
    }

    /// In how many rounds of a loop `guards` hold.
    pub(super) fn rounds(&self, id: LoopId, guards: &Guards) -> Repeats {
        tighter(self.loops[id].repeats, self.logic.repeats(guards, id))
    }

    pub(super) fn length(&self, list: &Value) -> Repeats {
        self.length_within(list, DEEPEST_LIST)
    }

    fn length_within(&self, list: &Value, depth: usize) -> Repeats {
        let lengths = list.objects().map(|(_, id)| self.object_length(&self.objects[id], depth));
        lengths.reduce(greater).unwrap_or(Repeats::Limited)
    }

    fn object_length(&self, list: &Object, depth: usize) -> Repeats {
        let Some(depth) = depth.checked_sub(1) else { return Repeats::Limited };
        if let Some(length) = list.length {
            return length;
        }
        let is_copy =
            list.source.is_some() && list.slots.iter().any(|slot| slot.step == Step::Items);
        let start = match list.is_open && !is_copy {
            true if KNOWN.is_long_list(&list.name) => Repeats::Unbounded,
            true => Repeats::Limited,
            false => at_most(0),
        };
        let added = list.slots.iter().filter_map(|slot| {
            let each = match slot.step {
                Step::Item => at_most(1),
                Step::Items => self.length_within(&slot.value, depth),
                _ => return None,
            };
            let guards = &slot.value.0.first()?.guards;
            Some(slot.loops.iter().map(|&id| self.rounds(id, guards)).fold(each, product))
        });
        added.fold(start, sum)
    }
}
