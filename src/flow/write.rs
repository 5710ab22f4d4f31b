//! Writes to objects. They are applied in order, and each makes a new value of the object.
//!
//! A write to an item that is in sight replaces it. In a list from outside there is none to
//! replace, so the written item follows the list, with its position as its key.

use rustc_hash::FxHashMap;

use super::collection::Traversal;
use super::value::{FrameId, Kind, Lazy, Place, Provenance, Value};
use super::{Arguments, Evaluator, Target};
use crate::base::Span;
use crate::semantic::{Call, Passing, Selector, TermId, TermKind};

impl Evaluator<'_> {
    /// `object` followed by `next`, unless that is an item whose position in it can be seen.
    pub(super) fn put(&mut self, object: Value, next: Value) -> Value {
        if let Kind::Item { key: Some(key), value } = next.kind()
            && object.holds().items
            && let Some(old) = self.item_at(&object, key)
        {
            let new = Value::from(Kind::Item { key: None, value: value.clone() });
            // One record may stand in a list twice, but each of its items is made apart.
            let replace =
                &mut |piece: &Value| (piece.identity() == old.identity()).then(|| new.clone());
            let replaced = object.map_pieces(replace).unwrap_or_else(|| object.clone());
            return replaced.declared_as(&object);
        }
        object.join(next)
    }

    pub(super) fn written_back(
        &mut self,
        object: Value,
        path: &[Selector],
        before: Place,
        after: Place,
    ) -> Value {
        let (old, new) = (self.at(before), self.at(after));
        if old.identity() == new.identity() {
            return object;
        }
        self.with_part(&object, path, &old, new, after).declared_as(&object)
    }

    fn with_part(
        &mut self,
        object: &Value,
        path: &[Selector],
        old: &Value,
        new: Value,
        place: Place,
    ) -> Value {
        let Some((key, rest)) = path.split_first() else { return new };
        let span = self.term(place).span;
        let key = match key {
            Selector::Field(name) => Value::text(name, span),
            Selector::Item(position) => self.at(place.beside(*position)),
            Selector::View => return self.through_view(object, old, &new),
        };
        let part = match rest {
            [] => new,
            _ => {
                let part = self.index(object, &Lazy::Ready(key.clone()), place, span);
                self.with_part(&part, rest, old, new, place)
            }
        };
        let written = match key.constant() {
            Some(name) => Value::record(&name, part),
            None => Kind::Item { key: Some(key), value: Lazy::Ready(part) }.into(),
        };
        self.put(object.clone(), written).instead_of(object)
    }

    /// Changes to a view's items reach its list. What is added to the view does not.
    fn through_view(&mut self, list: &Value, old: &Value, new: &Value) -> Value {
        let Kind::Join(first, written) = new.kind() else { return list.clone() };
        let is_written = |piece: &Value| {
            piece.is_empty() || matches!(piece.kind(), Kind::Item { key: Some(_), .. })
        };
        if first.identity() != old.identity() || !written.pieces().all(is_written) {
            return list.clone();
        }
        self.with_items_written(list, written)
    }

    /// A list after a loop that changes its items.
    pub(super) fn rewritten(
        &mut self,
        list: Value,
        current: Place,
        before: TermId,
        after: TermId,
        span: Span,
    ) -> Value {
        let current = self.home(current);
        let over = self.walked(current);
        let walk = Traversal { at: current, read: self.term(current).span, span };
        let mut round = |evaluator: &mut Self, entry| {
            let frame = evaluator.round_frame(current, entry);
            let [old, new] = [before, after].map(|term| evaluator.at(Place { frame, term }));
            match old.identity() == new.identity() {
                true => Value::nothing(),
                false => Kind::Item {
                    key: Some(Value::input(Provenance::Position(current, Some(old)), span)),
                    value: Lazy::Ready(new),
                }
                .into(),
            }
        };
        // Which rounds a `break` or a counter lets through is weighed later, for the loop as a whole.
        let written = match self.has_state(current) {
            true => self.repeat(&over, walk, &mut round),
            false => self.map_entries(&over, walk, &mut round),
        };
        if written.pieces().all(Value::is_empty) {
            return list;
        }
        // A view's own items are not its list's, so the writes are kept apart until they get there.
        match self.is_view(current) {
            true => Kind::Join(list, written).into(),
            false => self.with_items_written(&list, &written),
        }
    }

    fn is_view(&self, current: Place) -> bool {
        let TermKind::Current { over } = self.term(current).kind else { return false };
        matches!(self.term(current.beside(over)).kind, TermKind::Call(_) | TermKind::Slice { .. })
    }

    fn has_state(&self, current: Place) -> bool {
        let summary = &self.frame(current.frame).summary;
        let rounds = &summary.loops[&current.term];
        let mut body = (current.term.0..rounds.end.0).map(|term| &summary.term(TermId(term)).kind);
        !rounds.breaks.is_empty() || body.any(|kind| matches!(kind, TermKind::Counted { .. }))
    }

    /// Puts each written item in place of the one that it was made from, where that is in sight.
    fn with_items_written(&mut self, list: &Value, written: &Value) -> Value {
        let mut new = FxHashMap::default();
        let mut ahead = vec![written];
        while let Some(write) = ahead.pop() {
            match write.kind() {
                Kind::Join(first, second) | Kind::Choice { then: first, otherwise: second, .. } => {
                    ahead.extend([first, second])
                }
                Kind::Item { key: Some(key), value }
                    if let Some(Provenance::Position(_, Some(old))) = key.origin() =>
                {
                    new.insert(old.identity(), (write.identity(), value.clone()));
                }
                _ => {}
            }
        }
        let mut placed = Vec::new();
        let replaced = list.map_pieces(&mut |piece| {
            let Kind::Item { key, value } = piece.kind() else { return None };
            let (write, value) = new.get(&self.force(value).identity())?.clone();
            placed.push(write);
            Some(Kind::Item { key: key.clone(), value }.into())
        });
        let rest = written
            .map_pieces(&mut |write| placed.contains(&write.identity()).then(Value::nothing));
        let rest = rest.unwrap_or_else(|| written.clone());
        let replaced = replaced.unwrap_or_else(|| list.clone());
        let whole = if rest.pieces().all(Value::is_empty) { replaced } else { replaced.join(rest) };
        whole.instead_of(list).declared_as(list)
    }

    /// What a call leaves in its receiver, or in the argument at an index.
    pub(super) fn changed(
        &mut self,
        before: Value,
        place: Place,
        argument: Option<usize>,
        is_meant: bool,
    ) -> Value {
        let frame = self.frame(place.frame);
        let term = frame.summary.term(place.term);
        let TermKind::Call(call) = &term.kind else { return before };
        let is_library = self.program.library().may_mutate(frame.language, &call.name);
        let is_fixed = match before.first_piece().kind() {
            Kind::Text(_) => !frame.language.traits().has_pointers,
            Kind::Bool(_)
            | Kind::Number(_)
            | Kind::Function { .. }
            | Kind::External(..)
            | Kind::Module(_)
            | Kind::Class(_) => true,
            Kind::Input(_) if self.focus.watches(&call.name) => false,
            // Whatever changes an object from elsewhere is found among the stores of its class.
            Kind::Input(input) => {
                !(before.holds().items
                    || is_meant && matches!(input.origin, Provenance::Made { .. }))
            }
            _ => false,
        };
        if is_fixed && !is_library {
            return before;
        }
        let arguments = Arguments::of(place, call);
        match self.target(place, call) {
            Target::Library(effect, receiver) if effect.mutates() => {
                self.mutate(effect, before, receiver, arguments, argument, place)
            }
            Target::Functions(functions) if !is_fixed => {
                let frames = self.frames_of_call(place, &functions, &arguments).unwrap_or_default();
                let outputs: Vec<_> =
                    frames.iter().filter_map(|&it| self.output(it, call, argument)).collect();
                let after = Value::any(outputs.into_iter().map(|output| self.at(output)));
                after.filter(|after| after.identity() != before.identity()).unwrap_or(before)
            }
            _ => before,
        }
    }

    fn output(&self, id: FrameId, call: &Call, argument: Option<usize>) -> Option<Place> {
        let frame = self.frame(id);
        let Some(index) = argument else {
            return Some(Place { frame: id, term: frame.summary.receiver_after? });
        };
        let parameters = &self.program.function(frame.function?).parameters;
        let index = match &call.arguments[index].passing {
            Passing::Keyword(name) => parameters.iter().position(|it| it.name == name)?,
            Passing::Position => index,
            Passing::Spread => return None,
        };
        Some(Place { frame: id, term: (*frame.summary.parameters_after.get(index)?)? })
    }
}
