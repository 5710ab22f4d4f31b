//! Blocks, branches, loops and jumps.

use super::guards::{Guards, LoopId, Test, at_most, sum};
use super::run::{Jump, LoopRun, Run};
use super::value::{Atom, Linear, Object, Slot, Step, Value};
use crate::base::Span;
use crate::form::{Expr, ExprKind, Loop, Operator};
use crate::model::Repeats;

impl Run<'_, '_> {
    pub(super) fn block(&mut self, statements: &[Expr]) -> Value {
        let mut last = Value::nothing();
        for statement in statements {
            if self.jump.is_some() {
                break;
            }
            last = self.eval(statement);
        }
        last
    }

    pub(super) fn leave(&mut self, jump: Jump) -> Value {
        self.jump = Some(jump);
        Value::default()
    }

    /// Runs each arm that `test` allows, and joins their values.
    pub(super) fn choose(
        &mut self,
        test: &Test,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let possible = |side: &Option<Guards>| side.clone().filter(|side| self.guards.allows(side));
        let (yes, no) = match (possible(&test.yes), possible(&test.no)) {
            (Some(yes), Some(no)) => (yes, no),
            (Some(_), None) => return then(self),
            (None, _) => return otherwise(self),
        };
        let (before, passed) = (self.guards.clone(), self.passed.len());
        let [yes, no] = self.logic.branch(&yes, &no);
        let (mut value, first) = self.arm(&before, &yes, then);
        let (second_value, second) = self.arm(&before, &no, otherwise);
        value.add(second_value);
        for (jump, taken, opposite) in [(first, &yes, &no), (second, &no, &yes)] {
            if let Some(jump) = jump {
                self.note_exit(jump, taken, opposite);
                self.passed.push((jump, opposite.clone()));
            }
        }
        self.jump = first.zip(second).map(|(first, second)| first.min(second));
        self.resume(before, passed);
        value
    }

    fn arm(
        &mut self,
        before: &Guards,
        arm: &Guards,
        run: impl FnOnce(&mut Self) -> Value,
    ) -> (Value, Option<Jump>) {
        self.guards = before.and(arm).unwrap_or_default();
        (run(self).under(arm), self.jump.take())
    }

    /// Goes on from `before`, past the jumps that were noted since the list was `since` long.
    pub(super) fn resume(&mut self, before: Guards, since: usize) {
        self.guards =
            self.passed[since..].iter().fold(before, |all, (_, arm)| all.and(arm).unwrap_or(all));
    }

    /// An arm that leaves a loop runs once, and the loop only as long as the other arm is taken.
    fn note_exit(&mut self, jump: Jump, taken: &Guards, opposite: &Guards) {
        let Some(&id) = self.open_loops.last() else { return };
        if jump == Jump::Continue || self.loops[id].depth != self.calls.len() {
            return;
        }
        let arms = taken.filtered(|fact| self.logic.is_arm(fact));
        arms.facts().iter().for_each(|fact| self.logic.limit(*fact, id, at_most(1)));
        let is_budgeted = opposite.facts().iter().any(|fact| self.logic.budgeted.contains(fact));
        match self.logic.repeats(opposite, id) {
            rounds @ Repeats::AtMost(_) => self.tighten(id, sum(rounds, at_most(1))),
            _ if self.loops[id].is_endless && !is_budgeted => {
                self.logic.forget_limits(opposite, id)
            }
            _ => self.tighten(id, Repeats::Limited),
        }
    }

    pub(super) fn repeat(&mut self, it: &Loop, span: Span) -> Value {
        let over = it.over.as_ref().map(|over| self.eval(over));
        let result = Value::object(self.empty());
        self.each(over.as_ref(), span, |run, id, index, item| {
            run.loosen(&it.body, id);
            for (target, value) in [(&it.key, index), (&it.item, item)] {
                target.iter().for_each(|target| run.bind(target, &value, true));
            }
            let test = it
                .condition
                .as_ref()
                .map_or(Test::known(true), |condition| run.condition(condition));
            let Some(guards) = test.yes.and_then(|yes| run.guards.and(&yes)) else { return };
            run.guards = guards;
            let value = run.eval(&it.body);
            if !matches!(it.body.kind, ExprKind::Block(_)) {
                run.push(&result, Step::Items, &value, false);
            }
        });
        result
    }

    /// Runs `body` once for all the rounds of a loop, with the index and the item.
    pub(super) fn each(
        &mut self,
        over: Option<&Value>,
        span: Span,
        body: impl FnOnce(&mut Self, LoopId, Value, Value),
    ) {
        let (id, before, passed) = (self.loops.len(), self.guards.clone(), self.passed.len());
        let repeats = over.map_or(Repeats::Unbounded, |over| self.length(over));
        self.loops.push(LoopRun {
            span,
            repeats,
            is_endless: over.is_none(),
            depth: self.calls.len(),
        });
        self.open_loops.push(id);
        let index = Linear { round: Some((id, 1)), ..Linear::default() };
        let item = over.map_or_else(Value::nothing, |over| self.item(over, id, index));
        body(self, id, index.into(), item);
        if self.jump.take().is_some_and(|jump| jump != Jump::Continue) {
            self.tighten(id, at_most(1));
        }
        self.open_loops.pop();
        let returns: Vec<_> =
            self.passed.drain(passed..).filter(|(jump, _)| *jump == Jump::Return).collect();
        self.passed.extend(returns);
        self.resume(before, passed);
    }

    /// The value that stands for every item of `over`.
    fn item(&mut self, over: &Value, id: LoopId, index: Linear) -> Value {
        let first = over.objects().next().map(|(_, list)| &self.objects[list]);
        if let Some(number) = first.and_then(|list| list.counts_from?.plus(1, index)) {
            return number.into();
        }
        let is_enumeration = first.is_some_and(|list| list.is_enumeration);
        let item =
            self.allocate(Object { is_open: true, per_round: Some(id), ..Object::default() });
        let slot = Slot {
            step: Step::At(self.logic.fresh()),
            value: Value::object(item),
            loops: vec![id],
        };
        for (guards, mut list) in over.objects() {
            loop {
                self.objects[list]
                    .slots
                    .push(Slot { value: slot.value.under(guards), ..slot.clone() });
                let Some(whole) = self.objects[list].view_of else { break };
                list = whole;
            }
            self.items_of.insert(item, list);
        }
        if !is_enumeration {
            return slot.value;
        }
        let pair = Value::object(self.empty());
        self.push(&pair, Step::Item, &index.into(), false);
        self.push(&pair, Step::Item, &slot.value, false);
        pair
    }

    /// Gives the counters and flags that a loop's body sets the value that they have in any round.
    pub(super) fn loosen(&mut self, body: &Expr, id: LoopId) {
        body.for_each_child(&mut |child| self.loosen(child, id));
        let ExprKind::Assign { target, value, .. } = &body.kind else { return };
        let step = match &value.kind {
            ExprKind::Binary(operator @ (Operator::Add | Operator::Subtract), left, right)
                if matches!(right.kind, ExprKind::Number(1.0)) && left.path() == target.path() =>
            {
                Some(if *operator == Operator::Add { 1 } else { -1 })
            }
            _ => None,
        };
        let is_scalar = step.is_some() || matches!(value.kind, ExprKind::Bool(_));
        let old = match &target.kind {
            ExprKind::Name(name) => self.defined(name),
            _ => target.path().filter(|_| is_scalar).map(|_| self.eval(target)),
        };
        let Some(old) = old.filter(|old| is_scalar || old.objects().next().is_none()) else {
            return;
        };
        let new = match (old.only(), step) {
            (Some(Atom::Number(start)), Some(_)) if start.round.is_some_and(|it| it.0 == id) => {
                return;
            }
            (Some(&Atom::Number(start @ Linear { round: None, .. })), Some(step)) => {
                Linear { round: Some((id, step)), ..start }.into()
            }
            _ => Value::object(self.allocate(Object {
                is_open: true,
                picks: true,
                is_tally: is_scalar,
                ..Object::default()
            })),
        };
        self.bind(target, &new, false);
    }
}
