//! Positions and lengths, as far as they can be told: `len(turns) - 3`, or `start + round`.

use super::Evaluator;
use super::field::fixed_items;
use super::value::{Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::Operator;
use crate::knowledge::Effect;

/// A constant, plus or minus a list's length, plus or minus the round of a walk.
#[derive(Clone, Default)]
pub struct Linear {
    pub constant: i64,
    pub length: Option<(Value, i64)>,
    pub round: Option<(Place, i64)>,
}

impl Linear {
    pub fn of(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn length_of(list: &Value) -> Self {
        match fixed_items(list) {
            Some(items) => Self::of(items.len() as i64),
            None => Self { length: Some((list.clone(), 1)), ..Self::default() },
        }
    }

    pub fn fixed(&self) -> Option<i64> {
        (self.length.is_none() && self.round.is_none()).then_some(self.constant)
    }

    /// How many times it holds a list's length: 1, 0 or -1.
    pub fn lengths(&self) -> i64 {
        self.length.as_ref().map_or(0, |it| it.1)
    }

    /// As an index: from 0 at the start, or from -1 at the end.
    pub fn offset_from_an_end(&self) -> Option<i64> {
        let is_plain = self.lengths() == 0 || self.lengths() == 1 && self.constant < 0;
        (is_plain && self.round.is_none()).then_some(self.constant)
    }

    /// `self + sign * other`. Lengths of two lists are taken as equal, since one is mostly the other
    /// converted.
    pub fn plus(&self, sign: i64, other: &Self) -> Option<Self> {
        fn term<T: Clone>(
            ours: &Option<(T, i64)>,
            sign: i64,
            theirs: &Option<(T, i64)>,
        ) -> Option<Option<(T, i64)>> {
            let factor =
                ours.as_ref().map_or(0, |it| it.1) + sign * theirs.as_ref().map_or(0, |it| it.1);
            let symbol = ours.as_ref().or(theirs.as_ref()).filter(|_| factor != 0);
            (factor.abs() < 2).then(|| symbol.map(|it| (it.0.clone(), factor)))
        }
        if self.round.zip(other.round).is_some_and(|(ours, theirs)| ours.0 != theirs.0) {
            return None;
        }
        let constant = i32::try_from(self.constant + other.constant * sign).ok()?.into();
        Some(Self {
            constant,
            length: term(&self.length, sign, &other.length)?,
            round: term(&self.round, sign, &other.round)?,
        })
    }

    /// The lesser or the greater of two numbers, where lists are long.
    fn extreme(self, other: Self, is_least: bool) -> Option<Self> {
        let difference = self.plus(-1, &other).filter(|it| it.round.is_none())?;
        let is_less = difference.length.map_or(difference.constant, |length| length.1) < 0;
        Some(if is_less == is_least { self } else { other })
    }
}

impl Evaluator<'_> {
    pub fn linear(&mut self, number: &Value) -> Option<Linear> {
        if !self.spend() {
            return None;
        }
        let input = match number.kind() {
            Kind::Number(it) if it.fract() == 0.0 => return Some(Linear::of((*it as i32).into())),
            // A sum of two unknown values is kept as a join, since it may be text.
            Kind::Join(first, second) if number.is_opaque() => {
                return self.linear(first)?.plus(1, &self.linear(second)?);
            }
            Kind::Input(input) => input,
            _ => return None,
        };
        let (from, how) = match &input.origin {
            Provenance::Position(walk, _) => {
                return Some(Linear { round: Some((*walk, 1)), ..Linear::default() });
            }
            Provenance::Field(list, name) => {
                let effect =
                    self.program.library().method(self.program.language(input.span.file), name);
                return (effect == Some(Effect::Length)).then(|| Linear::length_of(list));
            }
            Provenance::Made { from, how, .. } => (from, *how),
            _ => return None,
        };
        match (how, &from[..]) {
            (Making::Length, [list]) => Some(Linear::length_of(&self.force(list))),
            (Making::Computed(_) | Making::Least | Making::Most, [first, second]) => {
                let (first, second) = (self.linear_at(first)?, self.linear_at(second)?);
                let fixed =
                    |result: Option<i64>| Some(Linear::of(i32::try_from(result?).ok()?.into()));
                match how {
                    Making::Computed(Operator::Add) => first.plus(1, &second),
                    Making::Computed(Operator::Subtract) => first.plus(-1, &second),
                    Making::Computed(Operator::Multiply) => {
                        fixed(first.fixed()?.checked_mul(second.fixed()?))
                    }
                    Making::Computed(Operator::Divide) => {
                        fixed(first.fixed()?.checked_div(second.fixed()?))
                    }
                    Making::Computed(_) => None,
                    _ => first.extreme(second, how == Making::Least),
                }
            }
            _ => None,
        }
    }

    pub fn linear_at(&mut self, number: &Lazy) -> Option<Linear> {
        let number = self.force(number);
        self.linear(&number)
    }

    /// Whether a number is drawn at random, as `Math.floor(Math.random() * 3)` is.
    pub(super) fn is_random(&mut self, number: &Value) -> bool {
        match number.origin() {
            Some(Provenance::Made { how: Making::Computed(_), from, .. }) => {
                from.iter().any(|it| {
                    let operand = self.force(it);
                    self.spend() && self.is_random(&operand)
                })
            }
            origin => matches!(origin, Some(Provenance::Random(_))),
        }
    }

    /// Whether a key is an index into a list, and not a key of a mapping.
    pub(super) fn is_position(&mut self, key: &Value) -> bool {
        matches!(key.kind(), Kind::Number(_)) || self.linear(key).is_some()
    }

    pub(super) fn is_same_number(&mut self, first: &Value, second: &Value) -> bool {
        let mut difference = || self.linear(first)?.plus(-1, &self.linear(second)?)?.fixed();
        first.identity() == second.identity() || difference() == Some(0)
    }
}
