//! What library functions do to lists, records and numbers.

use super::calls::Arguments;
use super::guards::{Test, at_most, tighter};
use super::knowledge::{Action, KNOWN, fold};
use super::run::Run;
use super::value::{Atom, Linear, Object, Step, Value};
use crate::base::Span;
use crate::form::{Expr, ExprKind, Name};
use crate::model::Repeats;

impl Run<'_, '_> {
    /// The result of a call that does `action`, unless its arguments do not fit that.
    pub(super) fn act(
        &mut self,
        action: Action,
        callee: &Expr,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let is_namespace =
            |of: &Expr| of.last_name().is_some_and(|it| KNOWN.is_namespace(&fold(it)));
        let is_method = matches!(&callee.kind, ExprKind::Field(of, _) if !is_namespace(of));
        let receiver = arguments.receiver.iter().filter(|_| is_method);
        let values: Vec<_> = receiver.chain(&arguments.positional).collect();
        let Some((&subject, rest)) = values.split_first() else {
            return (action == Action::Copy)
                .then(|| self.keyword_record(Name::default(), arguments));
        };
        let changed = self.change(action, subject, rest, arguments, span);
        changed
            .or_else(|| self.select(action, subject, rest, span))
            .or_else(|| self.compute(action, subject, rest))
    }

    fn change(
        &mut self,
        action: Action,
        subject: &Value,
        rest: &[&Value],
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        let key = rest.first().and_then(|key| key.text()).map(|key| fold(key));
        match (action, key, rest) {
            (Action::Copy | Action::Merge, ..) => {
                let result =
                    if action == Action::Copy { self.copy(subject) } else { subject.clone() };
                let keywords = self.keyword_record(Name::default(), arguments);
                rest.iter().copied().chain([&keywords]).for_each(|more| self.spread(&result, more));
                return Some(result);
            }
            (Action::Append, ..) if subject.objects().next().is_none() => {
                let list = Value::object(self.empty());
                return self.change(action, &list, rest, arguments, span);
            }
            (Action::Append | Action::Prepend, ..) => {
                rest.iter().for_each(|item| {
                    self.push(subject, Step::Item, item, action == Action::Prepend)
                });
                arguments
                    .spread
                    .iter()
                    .for_each(|more| self.push(subject, Step::Items, more, false));
            }
            (Action::Extend, _, [more]) => self.push(subject, Step::Items, more, false),
            (Action::Insert, Some(key), [_, value]) => self.set_field(subject, key, value, span),
            (Action::Insert, None, [_, item]) => self.push(subject, Step::Item, item, true),
            (Action::Remove, Some(key), _) if KNOWN.spelling(&key).is_some() => {
                self.unmark(subject, key, span)
            }
            (Action::Remove, None, _) => {
                self.sweep(None);
                return None;
            }
            _ => return None,
        }
        Some(subject.clone())
    }

    fn select(
        &mut self,
        action: Action,
        subject: &Value,
        rest: &[&Value],
        span: Span,
    ) -> Option<Value> {
        let index =
            match (action, rest) {
                (Action::Same, _) => return Some(subject.clone()),
                (Action::Concat, _) => {
                    return Some(self.joined(
                        &[subject].iter().chain(rest).map(|it| (*it).clone()).collect::<Vec<_>>(),
                    ));
                }
                (Action::Slice | Action::Skip, _) => {
                    return Some(self.slice(subject, rest.first().copied(), rest.get(1).copied()));
                }
                (Action::Take, [count]) => return Some(self.slice(subject, None, Some(count))),
                (Action::Enumerate, []) => {
                    let length = Some(self.length(subject));
                    return Some(self.view(
                        subject,
                        Object { length, is_enumeration: true, ..Object::default() },
                    ));
                }
                (Action::Map | Action::FlatMap | Action::Filter, [function]) => {
                    return self.map(action, subject, function, span);
                }
                (Action::Get, [index, ..]) => (*index).clone(),
                (Action::First, []) => Linear::of(0).into(),
                (Action::Last, []) => Linear::of(-1).into(),
                (Action::Find, _) => self.unknown(),
                _ => return None,
            };
        let (step, round) = self.step(&index);
        Some(self.read(subject, &step, round))
    }

    fn compute(&mut self, action: Action, subject: &Value, rest: &[&Value]) -> Option<Value> {
        Some(match (action, rest) {
            (Action::Absent, []) => self.truth(subject).negated().into(),
            (Action::Length, []) => self.length_of(subject),
            (Action::Range, []) => self.range(&Linear::of(0).into(), subject),
            (Action::Range, [to]) => self.range(subject, to),
            (Action::Range, [to, step]) if step.number() == Some(Linear::of(-1)) => {
                let [low, high] = [to, subject].map(|it| {
                    self.arithmetic(it, &Linear::of(1).into(), |it, one| it.plus(1, one))
                });
                self.range(&low, &high)
            }
            (Action::Subtract, [other]) => {
                self.arithmetic(subject, other, |left, right| left.plus(-1, right))
            }
            (Action::Least | Action::Most, [other]) => {
                self.arithmetic(subject, other, |left, right| {
                    extreme(action == Action::Least, left, right)
                })
            }
            (Action::Then, [value]) => {
                let test = self.truth(subject);
                self.choose(
                    &test,
                    |run| run.apply(value, Vec::new()).unwrap_or_else(|| (*value).clone()),
                    |_| Value::nothing(),
                )
            }
            (Action::Survey, _) => {
                let id = self.derived("survey", &[subject]);
                let is_built = subject.objects().any(|(_, list)| !self.objects[list].is_open);
                self.objects[id].is_tally = is_built;
                Value::object(id)
            }
            (Action::KindTest, _) => {
                let inputs: Vec<_> = [subject].into_iter().chain(rest.iter().copied()).collect();
                let id = self.derived("kind", &inputs);
                let mut kinds = rest
                    .iter()
                    .flat_map(|it| it.objects())
                    .map(|(_, kind)| &self.objects[kind].name);
                let is_rare = kinds.any(|kind| KNOWN.is_chosen(kind) || kind.contains("system"));
                self.objects[id].picks =
                    self.picks(subject) || (is_rare && !self.open_loops.is_empty());
                Value::object(id)
            }
            _ => return None,
        })
    }

    fn apply(&mut self, function: &Value, arguments: Vec<Value>) -> Option<Value> {
        let &Atom::Closure(function, around) = function.only()? else { return None };
        Some(self.enter(function, Some(around), Some(Arguments::of(arguments))))
    }

    fn map(&mut self, action: Action, list: &Value, function: &Value, span: Span) -> Option<Value> {
        let &Atom::Closure(closure, _) = function.only()? else { return None };
        let result = Value::object(self.empty());
        self.each(Some(list), span, |run, id, index, item| {
            run.program
                .function(closure)
                .body
                .iter()
                .for_each(|statement| run.loosen(statement, id));
            let value =
                run.apply(function, vec![item.clone(), index, list.clone()]).unwrap_or_default();
            let (test, step, value) = match action {
                Action::Filter => (run.truth(&value), Step::Item, item),
                Action::FlatMap => (Test::known(true), Step::Items, value),
                _ => (Test::known(true), Step::Item, value),
            };
            test.yes.inspect(|kept| run.push(&result, step, &value.under(kept), false));
        });
        Some(result)
    }

    fn copy(&mut self, original: &Value) -> Value {
        let mut copies = original.clone();
        for case in &mut copies.0 {
            let Atom::Object(id) = case.atom else { continue };
            let (name, symbol) = (self.objects[id].name.clone(), self.objects[id].symbol);
            let copy = self.allocate(Object { name, ..Object::default() });
            self.objects[copy].symbol = symbol;
            case.atom = Atom::Object(copy);
            self.spread(&Value::object(copy), &Value::object(id));
            if self.objects[id].is_open || self.is_list(&Value::object(id)) {
                self.push(&Value::object(copy), Step::Items, &Value::object(id), false);
            }
        }
        copies
    }

    pub(super) fn is_list(&self, value: &Value) -> bool {
        let has_items =
            |object: &Object| object.slots.iter().any(|it| !matches!(it.step, Step::Key(_)));
        value
            .objects()
            .any(|(_, id)| self.objects[id].length.is_some() || has_items(&self.objects[id]))
    }

    pub(super) fn joined(&mut self, lists: &[Value]) -> Value {
        let joined = Value::object(self.empty());
        lists.iter().for_each(|list| self.push(&joined, Step::Items, list, false));
        joined
    }

    pub(super) fn length_of(&mut self, list: &Value) -> Value {
        match list.objects().last() {
            Some((_, id)) => Linear { length: Some((id, 1)), ..Linear::default() }.into(),
            None => self.unknown(),
        }
    }

    fn view(&mut self, list: &Value, view: Object) -> Value {
        let view_of = list.objects().last().map(|(_, id)| id);
        Value::object(self.allocate(Object { view_of, ..view }))
    }

    pub(super) fn slice(
        &mut self,
        list: &Value,
        from: Option<&Value>,
        to: Option<&Value>,
    ) -> Value {
        let end = self.length_of(list).number().unwrap_or_default();
        let position =
            |bound: Option<&Value>, absent| match bound.map_or(Some(absent), Value::number)? {
                back if back.fixed().is_some_and(i64::is_negative) => end.plus(1, back),
                number => Some(number),
            };
        let length = self.distance(position(from, Linear::of(0)), position(to, end));
        let length = Some(tighter(length, self.length(list)));
        self.view(list, Object { length, ..Object::default() })
    }

    pub(super) fn range(&mut self, from: &Value, to: &Value) -> Value {
        let length = Some(self.distance(from.number(), to.number()));
        Value::object(self.allocate(Object {
            length,
            counts_from: from.number(),
            ..Object::default()
        }))
    }

    fn distance(&self, from: Option<Linear>, to: Option<Linear>) -> Repeats {
        match from.zip(to).and_then(|(from, to)| to.plus(-1, from)) {
            Some(Linear { constant, length: None, round: None }) => at_most(constant),
            Some(Linear { length: Some((list, 1)), round: None, .. }) => {
                self.length(&Value::object(list))
            }
            _ => Repeats::Limited,
        }
    }
}

/// The lesser or the greater of two numbers, in a request whose lists are long.
fn extreme(is_least: bool, first: Linear, second: Linear) -> Option<Linear> {
    let difference = first.plus(-1, second).filter(|it| it.round.is_none())?;
    let is_first_less = difference.length.map_or(difference.constant, |length| length.1) < 0;
    Some(if is_first_less == is_least { first } else { second })
}
