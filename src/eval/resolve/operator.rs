//! Operators, and conditions that a call's arguments settle.

use super::{Binding, Resolver};
use crate::base::Span;
use crate::eval::summary::TermKind;
use crate::eval::value::{Guard, Kind, Lazy, Making, Origin, Place, Value};
use crate::form::{Language, Operator};
use crate::model::DisorderCause;

impl Resolver<'_> {
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: Place,
        right: Place,
        span: Span,
    ) -> Value {
        let made = |how| Value::made("", vec![Lazy::At(left), Lazy::At(right)], how, span);
        let frame = self.frame(left.frame);
        let is_template = frame.language == Language::Template;
        let is_key_view = |place: Place| matches!(&frame.summary.term(place.term).kind, TermKind::Call(call) if call.name == "keys");
        match operator {
            // Python's views of keys combine as sets do.
            Operator::Union | Operator::Subtract | Operator::Arithmetic if is_key_view(left) => {
                let keys = self.at(left);
                self.unordered(keys, DisorderCause::Set, span)
            }
            Operator::Add | Operator::Union | Operator::Divide => {
                let (left, right) = (self.at(left), self.at(right));
                let is_number = |value: &Value| matches!(value.kind(), Kind::Number(_));
                let is_arithmetic = is_number(&left) || is_number(&right);
                if is_arithmetic && !left.holds().text && !right.holds().text
                    || operator == Operator::Divide && !right.holds().text
                {
                    return made(Making::Computed);
                }
                left.join(right)
            }
            Operator::Remainder => match self.at(left) {
                format if format.holds().text => {
                    let values = self.at(right);
                    self.printf(&format, &values)
                }
                _ => made(Making::Computed),
            },
            Operator::Subtract | Operator::Arithmetic => match self.at(left) {
                set if matches!(set.kind(), Kind::Collection { .. }) => set,
                _ => made(Making::Computed),
            },
            Operator::Range => Value::input(Origin::Range, span),
            Operator::Or => {
                let first = self.at(left);
                self.or(first, &Lazy::At(right))
            }
            Operator::And if !is_template => Value::choice(
                Some(Guard { condition: left, span }),
                self.at(right),
                Value::nothing(),
            ),

            _ => made(Making::Measured),
        }
    }

    pub(super) fn or(&mut self, first: Value, fallback: &Lazy) -> Value {
        match first.kind() {
            _ if first.is_empty() => self.force(fallback),
            Kind::Text(_) | Kind::Join(..) | Kind::Record(_) => first,
            _ => Value::choice(None, first, self.force(fallback)),
        }
    }

    /// Only literals given as arguments settle a condition. A variable that starts as a literal may
    /// be changed where no summary sees it.
    pub(super) fn truth(&mut self, condition: Place) -> Option<bool> {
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
                let (left, right) =
                    (self.literal(condition.beside(left))?, self.literal(condition.beside(right))?);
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
            _ => self.literal(condition).map(|value| match value.kind() {
                Kind::Bool(truth) => *truth,
                Kind::Number(number) => *number != 0.0,
                _ => !value.is_empty(),
            }),
        }
    }

    fn literal(&mut self, place: Place) -> Option<Value> {
        let frame = self.frame(place.frame);
        match (&frame.summary.term(place.term).kind, &frame.binding) {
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
                let function = self.world.program.function(frame.function?);
                match arguments.given(*index, &function.parameters[*index].name) {
                    Some((Lazy::At(given), _)) => self.literal(*given),
                    None if arguments.spreads.is_empty() => {
                        self.literal(place.beside(frame.summary.parameter_defaults[*index]?))
                    }
                    _ => None,
                }
            }
            (TermKind::Free(_), Binding::Context(context)) if !context.is_empty() => {
                Some(self.at(place)).filter(|value| matches!(value.kind(), Kind::Bool(_)))
            }
            _ => None,
        }
    }
}
