//! What a condition on the way to a marker says: which other markers it rules out, and in how many
//! rounds of a loop it can hold.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::bounds::Looping;
use super::search::MarkerSearch;
use crate::base::names::{last_segment, split};
use crate::flow::Linear;
use crate::flow::value::{Guard, Kind, Lazy, Making, Place, Provenance, Value};
use crate::form::Operator;
use crate::knowledge::MARKERS;
use crate::model::{Repeats, Role};
use crate::provider::request::role_named;
use crate::semantic::TermKind;

/// A number that is compared with one of these may be a count of markers.
const NEAR_THE_SLOTS: std::ops::RangeInclusive<i64> = 3..=5;

/// Names an unknown value. Equal symbols are equal values, so a test of one has one outcome.
pub type Symbol = u64;

pub fn symbol(parts: impl Hash) -> Symbol {
    FxBuildHasher.hash_one(parts)
}

/// The identities of the values that are tested, how they are compared, and the outcome.
pub type Test = ([usize; 2], Option<Operator>, bool);

/// A choice and the arm that it took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taken {
    pub choice: Symbol,
    pub arm: Symbol,
}

/// The loops that a limit is for.
#[derive(Clone)]
pub enum Loops {
    OfWalk(Place),
    OverList(Value),
    Any,
}

/// What follows from a condition's having one outcome.
#[derive(Clone, Default)]
pub struct Weight {
    pub facts: Vec<Taken>,
    pub limits: Vec<(Loops, Repeats)>,
    /// It tests a count that the code keeps, which may be its count of free slots.
    pub is_budgeted: bool,
    /// The role that it says a message has, and that message.
    pub role: Option<(Role, Symbol)>,
}

pub fn are_compatible(first: &[Taken], second: &[Taken]) -> bool {
    first.iter().all(|ours| second.iter().all(|it| it.choice != ours.choice || it.arm == ours.arm))
}

impl Loops {
    pub fn may_be(&self, looping: &Looping) -> bool {
        match self {
            Self::OfWalk(walk) => looping.walks.contains(walk),
            Self::OverList(list) => {
                looping.over.first_piece().identity() == list.first_piece().identity()
            }
            Self::Any => true,
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::OfWalk(ours), Self::OfWalk(theirs)) => ours == theirs,
            (Self::OverList(ours), Self::OverList(theirs)) => ours.identity() == theirs.identity(),
            _ => matches!((self, other), (Self::Any, Self::Any)),
        }
    }
}

impl Weight {
    fn of(choice: Symbol, holds: bool) -> Self {
        Self { facts: vec![Taken { choice, arm: holds.into() }], ..Self::default() }
    }

    fn limited(mut self, rounds: Vec<Loops>, repeats: Repeats) -> Self {
        rounds.into_iter().for_each(|it| self.limit(it, repeats));
        self
    }

    /// Each loop has one limit, or those of nested conditions would double at each level.
    fn limit(&mut self, loops: Loops, repeats: Repeats) {
        match self.limits.iter_mut().find(|it| it.0.is_same(&loops)) {
            Some((_, known)) => *known = known.tighter(repeats),
            None => self.limits.push((loops, repeats)),
        }
    }

    fn both(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let (mut all, more) =
            first.zip(second).filter(|it| are_compatible(&it.0.facts, &it.1.facts))?;
        for fact in more.facts {
            all.facts.extend((!all.facts.contains(&fact)).then_some(fact));
        }
        more.limits.into_iter().for_each(|(loops, repeats)| all.limit(loops, repeats));
        all.is_budgeted |= more.is_budgeted;
        all.role = all.role.or(more.role);
        Some(all)
    }

    /// `index == 0 or index == last` holds in two rounds.
    fn either(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let (Some(first), Some(second)) = (&first, &second) else { return first.or(second) };
        let (loops, repeats) = match (&first.limits[..], &second.limits[..]) {
            ([(Loops::OfWalk(walk), ours)], [(Loops::OfWalk(other), theirs)]) if walk == other => {
                (vec![Loops::OfWalk(*walk)], ours.plus(*theirs))
            }
            (ours, theirs) => {
                (ours.iter().chain(theirs).map(|it| it.0.clone()).collect(), Repeats::Limited)
            }
        };
        let facts =
            first.facts.iter().copied().filter(|fact| second.facts.contains(fact)).collect();
        let is_budgeted = first.is_budgeted || second.is_budgeted;
        Some(Self { facts, is_budgeted, ..Self::default() }.limited(loops, repeats))
    }
}

impl MarkerSearch<'_, '_> {
    /// Absent if the arm cannot be taken. `choice` names the branch where it has no condition.
    pub(super) fn weigh_arm(
        &mut self,
        guard: Option<Guard>,
        choice: Symbol,
        holds: bool,
    ) -> Option<Weight> {
        let Some(guard) = guard else { return Some(Weight::of(choice, holds)) };
        let own = Weight::of(symbol(guard.condition), holds);
        if guard.is_caller {
            Some(own)
        } else {
            Weight::both(Some(own), self.weigh(guard.condition, holds))
        }
    }

    pub(super) fn weigh(&mut self, condition: Place, holds: bool) -> Option<Weight> {
        let frame = self.evaluator.frame(condition.frame);
        match frame.summary.unnamed(condition.term).kind {
            _ if !self.evaluator.spend() => Some(Weight { is_budgeted: true, ..Weight::default() }),
            TermKind::Not(inner) => self.weigh(condition.beside(inner), !holds),
            TermKind::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
                let [left, right] =
                    [left, right].map(|side| self.weigh(condition.beside(side), holds));
                if holds == (operator == Operator::And) {
                    Weight::both(left, right)
                } else {
                    Weight::either(left, right)
                }
            }
            _ => {
                let value = self.evaluator.at(condition);
                self.truth(&value, holds)
            }
        }
    }

    fn truth(&mut self, value: &Value, holds: bool) -> Option<Weight> {
        self.remembered([value, value], None, holds, |it| it.truth_anew(value, holds))
    }

    fn remembered(
        &mut self,
        tested: [&Value; 2],
        operator: Option<Operator>,
        holds: bool,
        work_out: impl FnOnce(&mut Self) -> Option<Weight>,
    ) -> Option<Weight> {
        let test = (tested.map(Value::identity), operator, holds);
        if let Some((_, known)) = self.weights.get(&test) {
            return known.clone();
        }
        // A flag that a loop or a closure sets may be among its own conditions.
        self.weights.insert(test, (tested.map(Value::clone), Some(Weight::default())));
        let weight = work_out(self);
        self.weights.insert(test, (tested.map(Value::clone), weight.clone()));
        weight
    }

    fn truth_anew(&mut self, value: &Value, holds: bool) -> Option<Weight> {
        let known = |outcome: bool| (outcome == holds).then(Weight::default);
        match value.kind() {
            Kind::Bool(outcome) => known(*outcome),
            Kind::Number(number) => known(*number != 0.0),
            Kind::Text(_) => known(!value.is_empty()),
            Kind::Nothing => known(false),
            Kind::Record(_) | Kind::Item { .. } | Kind::Function { .. } => known(true),
            Kind::Choice { guard, then, otherwise } if self.evaluator.spend() => {
                let [first, second] = [(then, true), (otherwise, false)].map(|(arm, is_then)| {
                    let taken = self.weigh_arm(*guard, symbol(value.identity()), is_then);
                    Weight::both(taken, self.truth(arm, holds))
                });
                Weight::either(first, second)
            }
            Kind::Input(input) if let Provenance::Made { from, how, .. } = &input.origin => {
                match (how, &from[..]) {
                    (Making::Negated, [Lazy::At(inner)]) => self.weigh(*inner, !holds),
                    (&Making::Compared(operator), [left, right]) => {
                        let [left, right] = [left, right].map(|side| self.evaluator.force(side));
                        self.compare(operator, &left, &right, holds)
                    }
                    _ => Some(self.open(value, holds)),
                }
            }
            _ => Some(self.open(value, holds)),
        }
    }

    /// A test whose outcome is not known.
    fn open(&mut self, tested: &Value, holds: bool) -> Weight {
        let weight = Weight::of(self.symbol_of(tested), holds);
        let is_budgeted = matches!(tested.origin(), Some(Provenance::Tally));
        // `if block.cache_control` passes on the markers of a sender, who answers for their number.
        let is_passed_on = holds
            && matches!(tested.origin(), Some(Provenance::Field(_, name)) if MARKERS.spelling(name).is_some());
        let rounds = if is_passed_on { vec![Loops::Any] } else { self.picked_by(tested) };
        Weight { is_budgeted, ..weight.limited(rounds, Repeats::Limited) }
    }

    fn compare(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        holds: bool,
    ) -> Option<Weight> {
        if operator == Operator::NotEqual {
            return self.compare(Operator::Equal, left, right, !holds);
        }
        let numbers = self.evaluator.linear(left).zip(self.evaluator.linear(right));
        let own =
            Weight::of(symbol((operator, self.symbol_of(left), self.symbol_of(right))), holds);
        if let Some(difference) = numbers.and_then(|(left, right)| left.plus(-1, &right)) {
            return compare_with_zero(operator, &difference, holds, own);
        }
        let is_equality = operator == Operator::Equal;
        match (left.kind(), right.kind()) {
            (_, Kind::Nothing)
                if is_equality && !matches!(left.kind(), Kind::Bool(_) | Kind::Number(_)) =>
            {
                self.truth(left, !holds)
            }
            (Kind::Text(left), Kind::Text(right)) if is_equality => {
                ((left.as_str() == right.as_str()) == holds).then(Weight::default)
            }
            (Kind::Choice { guard, then, otherwise }, Kind::Text(_)) if self.evaluator.spend() => {
                let [first, second] = [(then, true), (otherwise, false)].map(|(arm, is_then)| {
                    let taken = self.weigh_arm(*guard, symbol(left.identity()), is_then);
                    let compare = |it: &mut Self| it.compare(operator, arm, right, holds);
                    Weight::both(
                        taken,
                        self.remembered([arm, right], Some(operator), holds, compare),
                    )
                });
                Weight::either(first, second)
            }
            (_, Kind::Text(_) | Kind::External(..)) if is_equality => {
                Some(self.equals(left, right, holds, own))
            }
            _ if is_a_count(left)
                || is_a_count(right)
                || !is_equality
                    && operator != Operator::In
                    && (may_count_markers(left) || may_count_markers(right)) =>
            {
                Some(Weight {
                    is_budgeted: true,
                    ..own.limited(vec![Loops::Any], Repeats::Limited)
                })
            }
            // `role in ("user", "tool")` tells kinds apart, and `index in chosen` picks.
            _ if operator == Operator::In && !matches!(left.kind(), Kind::Text(_)) => {
                Some(own.limited(self.picked_by(left), Repeats::Limited))
            }
            _ => {
                let rounds =
                    [left, right].into_iter().flat_map(|side| self.rounds_of(side)).collect();
                Some(own.limited(rounds, Repeats::Limited))
            }
        }
    }

    /// A subject equals one constant at a time. Many messages share a role, but for the system's.
    fn equals(&mut self, subject: &Value, constant: &Value, holds: bool, own: Weight) -> Weight {
        let word = match constant.kind() {
            Kind::External(path, _) => last_segment(path).to_owned(),
            _ => constant.constant().unwrap_or_default(),
        };
        let role = split(&word).last().and_then(|it| role_named(it)).filter(|_| holds);
        let is_rare = holds && (role == Some(Role::System) || MARKERS.chosen.within(&word));
        let rounds = if is_rare { self.rounds_of(subject) } else { self.picked_by(subject) };
        let mut weight = own.limited(rounds, Repeats::Limited);
        weight.facts.extend(holds.then(|| Taken {
            choice: symbol(("value", self.symbol_of(subject))),
            arm: symbol(&word),
        }));
        let message = self.holder_of(subject).map_or(0, |it| it.0);
        Weight { role: role.map(|it| (it, message)), ..weight }
    }

    /// The loops of which a test of this value may pick a few rounds. A test of an item's kind
    /// passes many.
    fn picked_by(&mut self, tested: &Value) -> Vec<Loops> {
        match tested.first_piece().origin() {
            Some(Provenance::ItemOf(_)) => Vec::new(),
            Some(Provenance::Field(of, name)) if MARKERS.is_kind_field(name) => self.picked_by(of),
            Some(Provenance::Made {
                from,
                how: Making::KindTest | Making::Length | Making::Measured,
                ..
            }) if !from.is_empty() => {
                let inputs: Vec<_> = from.iter().map(|input| self.evaluator.force(input)).collect();
                let names_a_rare_kind = inputs[1..].iter().any(|kind| match kind.kind() {
                    Kind::External(name, _) => {
                        MARKERS.chosen.within(name) || split(name).contains(&"system".into())
                    }
                    Kind::Class(class) => {
                        MARKERS.chosen.within(&self.evaluator.program.definition(*class).name)
                    }
                    _ => false,
                });
                if names_a_rare_kind {
                    self.rounds_of(&inputs[0])
                } else {
                    self.picked_by(&inputs[0])
                }
            }
            _ => self.rounds_of(tested),
        }
    }

    /// The loops in each round of which a value is another.
    pub(super) fn rounds_of(&mut self, value: &Value) -> Vec<Loops> {
        let mut rounds = Vec::new();
        for piece in value.pieces() {
            match piece.origin().filter(|_| self.evaluator.spend()) {
                Some(Provenance::ItemOf(list)) => rounds.push(Loops::OverList(list.clone())),
                Some(Provenance::Position(walk, _)) => rounds.push(Loops::OfWalk(*walk)),
                Some(Provenance::Field(of, _) | Provenance::Coarsened { time: of, .. }) => {
                    rounds.extend(self.rounds_of(of))
                }
                Some(
                    Provenance::Tally
                    | Provenance::Counter
                    | Provenance::Gap(_)
                    | Provenance::Made { how: Making::Unread, .. },
                ) => rounds.push(Loops::Any),
                Some(Provenance::Made { from, .. }) => {
                    for input in from {
                        let input = self.evaluator.force(input);
                        rounds.extend(self.rounds_of(&input));
                    }
                }
                _ => {}
            }
        }
        rounds
    }

    fn symbol_of(&mut self, value: &Value) -> Symbol {
        match (value.kind(), value.origin()) {
            (Kind::Text(text), _) => symbol(text.as_str()),
            (Kind::Number(number), _) => number.to_bits(),
            (Kind::External(path, _), _) => symbol(path),
            (_, Some(Provenance::Field(of, name))) => {
                symbol((self.symbol_of(of.first_piece()), name))
            }
            (_, Some(Provenance::Hole(name))) => symbol(("hole", name)),
            _ => symbol(value.identity()),
        }
    }
}

/// A number that differs by the branches taken so far, or that a loop has kept.
fn is_a_count(value: &Value) -> bool {
    let is_number = |it: &Value| match it.origin() {
        Some(Provenance::Made { how: Making::Computed(_), from, .. }) => from.len() == 2,
        origin => matches!(it.kind(), Kind::Number(_)) || matches!(origin, Some(Provenance::Tally)),
    };
    matches!(value.origin(), Some(Provenance::Tally))
        || matches!(value.kind(), Kind::Choice { .. }) && value.pieces().all(is_number)
}

fn may_count_markers(value: &Value) -> bool {
    matches!(value.kind(), Kind::Number(it) if NEAR_THE_SLOTS.contains(&(*it as i64)))
        || value.name().is_some_and(|name| MARKERS.tallies.within(name))
}

/// `own` is the weight of the test as one of which nothing is known.
fn compare_with_zero(
    operator: Operator,
    number: &Linear,
    holds: bool,
    own: Weight,
) -> Option<Weight> {
    // Each order is brought to the form `number < 0`.
    let (shift, holds) = match operator {
        Operator::LessOrEqual => (-1, holds),
        Operator::Greater => (-1, !holds),
        Operator::GreaterOrEqual => (0, !holds),
        _ => (0, holds),
    };
    let (constant, is_equality) = (number.constant + shift, operator == Operator::Equal);
    let Some((walk, sign)) = number.round else {
        let Some((list, _)) = &number.length else {
            return ((if is_equality { constant == 0 } else { constant < 0 }) == holds)
                .then(Weight::default);
        };
        // Whether a list is empty says little. The length of one that the code fills may be a budget.
        let is_emptiness = number.constant.abs() <= 1;
        let is_budgeted = !is_emptiness
            && list.holds().items
            && !list.name().is_some_and(|it| MARKERS.is_long_list(it));
        let rounds = (!is_emptiness).then_some(Loops::Any);
        return Some(Weight {
            is_budgeted,
            ..own.limited(Vec::from_iter(rounds), Repeats::Limited)
        });
    };
    let repeats = match (is_equality, sign > 0, number.lengths() != 0, holds) {
        (true, .., true) => Repeats::AtMost(1),
        // `round + c < 0`, and `c - round >= 0`.
        (false, true, false, true) => Repeats::at_most(-constant),
        (false, false, false, false) => Repeats::at_most(constant + 1),
        // `round + c >= length`, and `length + c < round`.
        (false, true, true, false) => Repeats::at_most(constant),
        (false, false, true, true) => Repeats::at_most(-1 - constant),
        _ => return Some(own),
    };
    Some(own.limited(vec![Loops::OfWalk(walk)], repeats))
}
