//! Conditions that the code itself settles. Any other stays with its branch, as a guard.

use super::value::{Kind, Lazy, Place, Provenance, Value};
use super::{Binding, Evaluator};
use crate::flow::field::fixed_items;
use crate::form::{Language, Operator};
use crate::semantic::TermKind;

impl Evaluator<'_> {
    /// Only literals given as arguments or walked as items settle a condition. A variable that starts as a literal may
    /// be changed where no summary sees it.
    pub fn truth(&mut self, condition: Place) -> Option<bool> {
        let condition = self.home(condition);
        if let Some(&known) = self.truths.get(&condition) {
            return known;
        }
        let truth = self.settle(condition);
        self.truths.insert(condition, truth);
        truth
    }

    fn settle(&mut self, condition: Place) -> Option<bool> {
        let frame = self.frame(condition.frame);
        match frame.summary.term(condition.term).kind {
            TermKind::Not(inner) => self.truth(condition.beside(inner)).map(|truth| !truth),
            TermKind::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let decisive = operator == Operator::Or;
                match self.truth(condition.beside(right)) {
                    Some(truth) if truth == decisive => Some(decisive),
                    right => self
                        .truth(condition.beside(left))
                        .filter(|&left| left == decisive || right.is_some()),
                }
            }
            TermKind::Binary(operator @ (Operator::Equal | Operator::NotEqual), left, right) => {
                let left = self.literal(condition.beside(left))?;
                let right = self
                    .literal(condition.beside(right))
                    .or_else(|| self.as_position(&left, condition.beside(right)))?;
                let equal = match (left.kind(), right.kind()) {
                    (Kind::Text(left), Kind::Text(right)) => left.as_str() == right.as_str(),
                    (Kind::Bool(left), Kind::Bool(right)) => left == right,
                    (Kind::Number(left), Kind::Number(right)) => left == right,
                    (Kind::Nothing, other) | (other, Kind::Nothing) => {
                        matches!(other, Kind::Nothing)
                    }
                    _ => return None,
                };
                Some(equal == (operator == Operator::Equal))
            }
            TermKind::Binary(Operator::In, sought, list)
                if self.is_of_round(condition.beside(sought)) =>
            {
                let sought = self.literal(condition.beside(sought))?.constant()?;
                let items = fixed_items(&self.at(condition.beside(list)))?;
                let items: Option<Vec<_>> =
                    items.iter().map(|it| self.force(it).constant()).collect();
                Some(items?.contains(&sought))
            }
            _ => self.literal(condition).map(|value| match value.kind() {
                Kind::Bool(truth) => *truth,
                Kind::Number(number) => *number != 0.0,
                _ => !value.is_empty(),
            }),
        }
    }

    /// In `index == len(blocks) - 1`, where the index is known, the length of a fixed list is too.
    fn as_position(&mut self, index: &Value, place: Place) -> Option<Value> {
        let Kind::Number(_) = index.kind() else { return None };
        let position = self.at(place);
        let is_computed = matches!(position.origin(), Some(Provenance::Made { .. }));
        Some(Kind::Number(self.linear(&position).filter(|_| is_computed)?.fixed()? as f64).into())
    }

    /// Whether a term is the item of the round being read, or a part of it.
    fn is_of_round(&self, place: Place) -> bool {
        let frame = self.frame(self.home(place).frame);
        match frame.summary.unnamed(place.term).kind {
            TermKind::Field { of, .. }
            | TermKind::Unpacked(of, _)
            | TermKind::CurrentKey { current: of } => self.is_of_round(place.beside(of)),
            TermKind::Current { .. } => frame.round.is_some(),
            // A callback is given its item ready-made.
            TermKind::Parameter(index) => {
                matches!(self.given(place.frame, index)[..], [Lazy::Ready(_)])
            }
            _ => false,
        }
    }

    fn literal(&mut self, place: Place) -> Option<Value> {
        let frame = self.frame(place.frame);
        if frame.language != Language::Template && self.is_of_round(place) {
            return Some(self.at(place))
                .filter(|it| matches!(it.kind(), Kind::Text(_) | Kind::Number(_) | Kind::Bool(_)));
        }
        match (&frame.summary.untouched(place.term).kind, &frame.binding) {
            (
                TermKind::Nothing | TermKind::Bool(_) | TermKind::Number(_) | TermKind::Text(_),
                _,
            ) => Some(self.at(place)),
            (TermKind::Used { value, .. }, _) => self.literal(place.beside(*value)),
            // An option that is taken out of an object, perhaps with a default.
            (TermKind::Named { value, .. }, Binding::Called { .. })
                if matches!(
                    frame.summary.term(*value).kind,
                    TermKind::Field { .. } | TermKind::Binary(Operator::Or, ..)
                ) =>
            {
                self.literal(place.beside(*value))
            }
            (TermKind::Binary(Operator::Or, given, default), _) => {
                match self.literal(place.beside(*given))? {
                    given if matches!(given.kind(), Kind::Nothing) => {
                        self.literal(place.beside(*default))
                    }
                    given => Some(given),
                }
            }
            (TermKind::Field { of, name, .. }, Binding::Called { .. })
                if matches!(frame.summary.unnamed(*of).kind, TermKind::Parameter(_)) =>
            {
                let options = self.at(place.beside(*of));
                let Kind::Record(entries) = options.kind() else { return None };
                match entries.iter().find(|(key, _)| key == name) {
                    Some((_, Lazy::At(given))) => self.literal(*given),
                    None if frame.language == Language::TypeScript => Some(Value::nothing()),
                    _ => None,
                }
            }
            (TermKind::Parameter(index), Binding::Called { arguments, .. }) => {
                let function = self.program.function(frame.function?);
                match arguments.given(*index, &function.parameters[*index].name) {
                    Some((Lazy::At(given), _)) => self.literal(*given),
                    None if arguments.spreads.is_empty() => {
                        self.literal(place.beside(frame.summary.parameter_defaults[*index]?))
                    }
                    _ => None,
                }
            }
            (TermKind::Free(name), Binding::Called { .. })
                if let Some(variable) = self.captured(place.frame, name)
                    && matches!(self.term(variable).kind, TermKind::Parameter(_)) =>
            {
                self.literal(variable)
            }
            (TermKind::Free(_), Binding::Context(context)) if !context.is_empty() => {
                Some(self.at(place)).filter(|value| matches!(value.kind(), Kind::Bool(_)))
            }
            _ => None,
        }
    }
}
