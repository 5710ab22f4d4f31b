//! Operators, and what a condition says about the rounds of a loop.

use super::guards::{Fact, Guards, Symbol, Test, Total, at_most, greater, sum, symbol};
use super::knowledge::{KNOWN, fold};
use super::run::Run;
use super::value::{Atom, Case, Linear, Step, Value};
use crate::form::{Expr, Operator};
use crate::model::{Repeats, Role};
use crate::provider::request::role_named;

const NEAR_THE_SLOTS: std::ops::RangeInclusive<i64> = 3..=5;

impl Run<'_, '_> {
    pub(super) fn condition(&mut self, expr: &Expr) -> Test {
        let value = self.eval(expr);
        self.truth(&value)
    }

    pub(super) fn truth(&mut self, value: &Value) -> Test {
        let cases = value.0.iter().map(|case| (case.guards.clone(), self.atom_truth(&case.atom)));
        let cases = cases.collect();
        self.join(cases, sum)
    }

    fn atom_truth(&mut self, atom: &Atom) -> Test {
        match atom {
            Atom::Nothing => Test::known(false),
            Atom::Text(text) => Test::known(!text.is_empty()),
            Atom::Test(test) => Test::clone(test),
            Atom::Closure(..) => Test::known(true),
            Atom::Number(number) => self.compare_numbers(Operator::Equal, *number).negated(),
            Atom::Object(id) => {
                let object = &self.objects[*id];
                if !object.is_open
                    && object.slots.iter().any(|slot| matches!(slot.step, Step::Key(_)))
                {
                    return Test::known(true);
                }
                if object.is_tally {
                    return self.budget_test(object.symbol);
                }
                self.open_test(object.symbol, object.picks)
            }
        }
    }

    /// One test from those that hold case by case.
    fn join(&mut self, mut cases: Vec<(Guards, Test)>, total: Total) -> Test {
        if cases.len() < 2 {
            return cases.pop().map_or_else(|| Test::open(self.logic.fresh()), |(_, test)| test);
        }
        let ways = |side: fn(&Test) -> &Option<Guards>| -> Vec<_> {
            cases.iter().filter_map(|(guards, test)| guards.and(side(test).as_ref()?)).collect()
        };
        let (yes, no) = (ways(|test| &test.yes), ways(|test| &test.no));
        let [is_true, is_false] = Fact::pair(symbol((&yes, &no)));
        Test { yes: self.logic.any(yes, is_true, total), no: self.logic.any(no, is_false, total) }
    }

    /// A test whose outcome is not known. If it `picks`, either outcome may be rare in a loop.
    fn open_test(&mut self, choice: Symbol, picks: bool) -> Test {
        if picks {
            Fact::pair(choice).into_iter().for_each(|fact| self.make_rare(fact));
        }
        Test::open(choice)
    }

    fn make_rare(&mut self, fact: Fact) {
        self.open_loops.iter().for_each(|&id| self.logic.limit(fact, id, Repeats::Limited));
    }

    fn budget_test(&mut self, choice: Symbol) -> Test {
        self.logic.budgeted.extend(Fact::pair(choice));
        self.open_test(choice, true)
    }

    /// Whether it may be a count of markers, or the number of slots.
    fn is_tally(&self, atom: &Atom) -> bool {
        match atom {
            Atom::Object(id) => {
                self.objects[*id].is_tally || KNOWN.is_tally(&self.objects[*id].name)
            }
            Atom::Number(number) => number.fixed().is_some_and(|it| NEAR_THE_SLOTS.contains(&it)),
            _ => false,
        }
    }

    pub(super) fn picks(&self, value: &Value) -> bool {
        value.objects().any(|(_, id)| self.objects[id].picks)
    }

    pub(super) fn binary(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Value {
        let left = self.eval(left);
        if matches!(operator, Operator::And | Operator::Or) {
            return self.shortcut(operator == Operator::And, &left, right);
        }
        let right = self.eval(right);
        match operator {
            Operator::Add if self.is_list(&left) || self.is_list(&right) => {
                self.joined(&[left, right])
            }
            Operator::Add => self.arithmetic(&left, &right, |left, right| left.plus(1, right)),
            Operator::Subtract => {
                self.arithmetic(&left, &right, |left, right| left.plus(-1, right))
            }
            Operator::Range => self.range(&left, &right),
            Operator::Union => {
                let merged = Value::object(self.empty());
                [left, right].iter().for_each(|side| self.spread(&merged, side));
                merged
            }
            Operator::In => self.membership(&left, &right).into(),
            Operator::Remainder | Operator::Divide | Operator::Arithmetic => {
                Value::object(self.derived("arithmetic", &[&left, &right]))
            }
            _ => self.compare(operator, &left, &right).into(),
        }
    }

    /// `left && right` or `left || right`, whose value is one of the two.
    fn shortcut(&mut self, is_and: bool, left: &Value, right: &Expr) -> Value {
        let test = self.truth(left);
        let test = if is_and { test } else { test.negated() };
        let settled = |run: &mut Self| match is_and {
            true => Test::known(false).into(),
            false => run.possible(left),
        };
        self.choose(&test, |run| run.eval(right), settled)
    }

    pub(super) fn arithmetic(
        &mut self,
        left: &Value,
        right: &Value,
        operation: impl Fn(Linear, Linear) -> Option<Linear>,
    ) -> Value {
        let mut result = Value::default();
        for (guards, first, second) in pairs(left, right) {
            let number = match (first, second) {
                (Atom::Number(first), Atom::Number(second)) => operation(*first, *second),
                _ => None,
            };
            let Some(number) = number else {
                return Value::object(self.derived("sum", &[left, right]));
            };
            result.add(Value(vec![Case { guards, atom: Atom::Number(number), stamp: None }]));
        }
        result
    }

    fn membership(&mut self, item: &Value, list: &Value) -> Test {
        let id = self.derived("in", &[item, list]);
        let is_kind = |(_, id): (_, usize)| KNOWN.is_kind_field(&self.objects[id].name);
        let picks = !item.objects().any(is_kind) || self.picks(item);
        self.open_test(self.objects[id].symbol, picks)
    }

    fn compare(&mut self, operator: Operator, left: &Value, right: &Value) -> Test {
        // Code that tells this key from others is taking markers off.
        if right.text().is_some_and(|key| KNOWN.spelling(&fold(key)).is_some()) {
            self.sweep(None);
        }
        let cases = pairs(left, right)
            .map(|(guards, left, right)| (guards, self.compare_atoms(operator, left, right)));
        let cases = cases.collect();
        let test = self.join(cases, greater);
        let is_count = |value: &Value| {
            value.0.len() > 1 && value.0.iter().all(|it| matches!(it.atom, Atom::Number(_)))
        };
        if test.yes.is_some() && test.no.is_some() && (is_count(left) || is_count(right)) {
            return self.budget_test(symbol((&test.yes, &test.no)));
        }
        test
    }

    fn compare_atoms(&mut self, operator: Operator, left: &Atom, right: &Atom) -> Test {
        if operator == Operator::NotEqual {
            return self.compare_atoms(Operator::Equal, left, right).negated();
        }
        if let (Atom::Number(left), Atom::Number(right)) = (left, right)
            && let Some(difference) = left.plus(-1, *right)
        {
            return self.compare_numbers(operator, difference);
        }
        let choice = symbol((operator, left.symbol(&self.objects), right.symbol(&self.objects)));
        match (left, right) {
            _ if operator != Operator::Equal && (self.is_tally(left) || self.is_tally(right)) => {
                self.budget_test(choice)
            }
            _ if operator != Operator::Equal => self.open_test(choice, true),
            (Atom::Nothing, Atom::Nothing) => Test::known(true),
            (Atom::Text(left), Atom::Text(right)) => Test::known(left == right),
            (Atom::Nothing, Atom::Object(_)) => self.atom_truth(right).negated(),
            (Atom::Object(_), Atom::Nothing) => self.atom_truth(left).negated(),
            (Atom::Nothing, _) | (_, Atom::Nothing) => Test::known(false),
            (Atom::Number(Linear { round: Some((id, _)), .. }), _)
            | (_, Atom::Number(Linear { round: Some((id, _)), .. })) => {
                self.logic.limit(Fact::pair(choice)[0], *id, at_most(1));
                Test::open(choice)
            }
            (Atom::Object(subject), _) => self.equals(*subject, right, choice),
            _ => self.open_test(choice, true),
        }
    }

    /// A subject equals one constant at a time. Many messages share a role, but for the system's.
    fn equals(&mut self, subject: usize, other: &Atom, choice: Symbol) -> Test {
        let word = match other {
            Atom::Text(word) => Some(fold(word)),
            Atom::Object(id) if KNOWN.is_kind_field(&self.objects[subject].name) => {
                Some(self.objects[*id].name.clone())
            }
            _ => None,
        };
        let subject = &self.objects[subject];
        let (value, is_role) = (symbol(("value", subject.symbol)), subject.name == "role");
        let is_rare = word.as_ref().is_none_or(|word| KNOWN.is_chosen(word));
        let picks = subject.picks || (is_rare && subject.per_round.is_some());
        let mut test = self.open_test(choice, picks);
        let Some(word) = word else { return test };
        let fact = Fact { choice: value, arm: other.symbol(&self.objects) };
        if is_role
            && role_named(word.rsplit("role").next().unwrap_or_default()) == Some(Role::System)
        {
            self.make_rare(fact);
            self.logic.about_system.insert(fact);
        }
        test.yes = test.yes.and_then(|yes| yes.with(fact));
        test
    }

    /// `difference`, compared with zero.
    fn compare_numbers(&mut self, operator: Operator, difference: Linear) -> Test {
        let shifted = |by| Linear { constant: difference.constant + by, ..difference };
        match operator {
            Operator::Less => self.is_negative(difference),
            Operator::LessOrEqual => self.is_negative(shifted(-1)),
            Operator::Greater => self.is_negative(shifted(-1)).negated(),
            Operator::GreaterOrEqual => self.is_negative(difference).negated(),
            _ => self.is_zero(difference),
        }
    }

    fn is_zero(&mut self, number: Linear) -> Test {
        let choice = symbol(("zero", number));
        match (number.fixed(), number.round) {
            (Some(constant), _) => Test::known(constant == 0),
            (_, Some((id, _))) => {
                self.logic.limit(Fact::pair(choice)[0], id, at_most(1));
                Test::open(choice)
            }
            _ => self.length_test(number, choice),
        }
    }

    fn is_negative(&mut self, number: Linear) -> Test {
        let choice = symbol(("negative", number));
        let [yes, no] = Fact::pair(choice);
        match (number.round, number.length.map(|length| length.1)) {
            (None, None) => return Test::known(number.constant < 0),
            (None, Some(_)) => return self.length_test(number, choice),
            (Some((_, -1)), _) => {
                let mirrored = Linear::of(-1).plus(-1, number).unwrap_or_default();
                return self.is_negative(mirrored).negated();
            }
            (Some((id, _)), None) => self.logic.limit(yes, id, at_most(-number.constant)),
            (Some((id, _)), Some(_)) => self.logic.limit(no, id, at_most(number.constant)),
        }
        Test::open(choice)
    }

    /// Whether a list is empty says little. The length of one that the code fills may be a budget.
    fn length_test(&mut self, number: Linear, choice: Symbol) -> Test {
        let Some((list, _)) = number.length else { return Test::open(choice) };
        let list = &self.objects[list];
        let is_emptiness = number.constant.abs() <= 1;
        if !list.is_open && !is_emptiness && !KNOWN.is_long_list(&list.name) {
            return self.budget_test(choice);
        }
        let is_filled_by_loop =
            !list.is_open && self.open_loops.last().is_some_and(|&id| list.born <= id);
        let is_rare = is_filled_by_loop || !is_emptiness;
        self.open_test(choice, list.picks || is_rare)
    }
}

/// Each way to take a case from both sides.
fn pairs<'v>(
    left: &'v Value,
    right: &'v Value,
) -> impl Iterator<Item = (Guards, &'v Atom, &'v Atom)> {
    left.0.iter().flat_map(move |first| {
        right.0.iter().filter_map(move |second| {
            Some((first.guards.and(&second.guards)?, &first.atom, &second.atom))
        })
    })
}
