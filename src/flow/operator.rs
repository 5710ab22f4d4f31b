//! Operators.

use super::Evaluator;
use super::time::{coarsened, precision_of_divisor};
use crate::base::Span;
use crate::flow::value::{Guard, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::{Language, Operator};
use crate::model::DisorderCause;
use crate::semantic::TermKind;

impl Evaluator<'_> {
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
                if let Some(precision) =
                    precision_of_divisor(&right).filter(|_| operator == Operator::Divide)
                {
                    return coarsened(left, precision, span);
                }
                let is_number = |value: &Value| matches!(value.kind(), Kind::Number(_));
                let is_arithmetic = is_number(&left) || is_number(&right);
                if is_arithmetic && !left.holds().text && !right.holds().text
                    || operator == Operator::Divide && !right.holds().text
                {
                    return made(Making::Computed(operator));
                }
                left.join(right)
            }
            Operator::Remainder => match self.at(left) {
                format if format.holds().text => {
                    let values = self.at(right);
                    self.printf(&format, &values)
                }
                _ => made(Making::Computed(operator)),
            },
            Operator::Subtract | Operator::Multiply | Operator::Arithmetic => match self.at(left) {
                set if matches!(set.kind(), Kind::Collection { .. }) => set,
                _ => made(Making::Computed(operator)),
            },
            Operator::Range => {
                let (from, to) = (Lazy::At(left), Lazy::At(right));
                Value::input(Provenance::Range { from, to, stride: Some(1) }, span)
            }
            Operator::Or => {
                let first = self.at(left);
                self.or(first, &Lazy::At(right))
            }
            Operator::And if !is_template => Value::choice(
                Some(Guard { condition: left, span, is_caller: false }),
                self.at(right),
                Value::nothing(),
            ),
            _ => made(Making::Compared(operator)),
        }
    }

    pub(super) fn or(&mut self, first: Value, fallback: &Lazy) -> Value {
        match first.kind() {
            _ if first.is_empty() => self.force(fallback),
            Kind::Text(_) | Kind::Join(..) | Kind::Record(_) => first,
            _ => Value::choice(None, first, self.force(fallback)),
        }
    }
}
