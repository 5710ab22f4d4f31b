//! Library calls that change a variable.

use crate::flow::time::coarsened;
use crate::flow::value::{Kind, Place, Provenance, Value};
use crate::flow::{Arguments, Evaluator};
use crate::knowledge::Effect;
use crate::model::{DisorderCause, Precision};
use crate::template::Syntax;

impl Evaluator<'_> {
    /// What a mutating call leaves in its receiver, or in the argument at an index.
    pub fn mutate(
        &mut self,
        effect: Effect,
        before: Value,
        receiver: Option<Value>,
        arguments: Arguments,
        changed: Option<usize>,
        call: Place,
    ) -> Value {
        let span = self.term(call).span;
        if effect == Effect::Decode {
            let is_filled = changed.is_some_and(|index| index + 1 == arguments.positional.len());
            return if is_filled {
                Value::input(Provenance::OutsideMapping, span).declared_as(&before)
            } else {
                before
            };
        }
        let skipped = usize::from(receiver.is_none());
        let subject = if receiver.is_none() || effect == Effect::Execute { Some(0) } else { None };
        if changed != subject {
            return before;
        }
        let rest = Arguments {
            positional: arguments.positional.iter().skip(skipped).cloned().collect(),
            ..arguments
        };
        let count = rest.positional.len();
        match effect {
            Effect::Append => before.join(self.list_of(&rest, 0)),
            Effect::Write => rest.all().fold(before, |all, more| all.join(self.force(&more))),
            Effect::Prepend => self.list_of(&rest, 0).join(before),
            Effect::Extend | Effect::MergeInPlace => {
                let extended = rest
                    .positional
                    .iter()
                    .fold(before, |all, (more, _)| all.join(self.force(more)));
                if rest.keywords.is_empty() {
                    extended
                } else {
                    extended.join(self.record_of(&rest, |_| false))
                }
            }
            Effect::Insert | Effect::Put => {
                let Some((first, _)) = rest.positional.first() else { return before };
                let key = self.force(first);
                let last = self.list_of(&rest, if count > 2 { 2 } else { count - 1 });
                match (key.kind(), last.kind()) {
                    (Kind::Number(0.0), _) if effect == Effect::Insert && count > 1 => {
                        last.join(before)
                    }
                    (Kind::Number(1.0), _) if effect == Effect::Insert && count > 1 => {
                        before.with_second(last)
                    }
                    (Kind::Number(_), _) => before.join(last),
                    (Kind::Text(key), Kind::Item { value, .. })
                        if count == 2
                            && !before.holds().items
                            && !matches!(before.kind(), Kind::Collection { .. }) =>
                    {
                        before.join(Kind::Record(vec![(key.as_str().into(), value.clone())]).into())
                    }
                    (_, Kind::Item { value, .. }) if count == 2 => {
                        before.join(Kind::Item { key: Some(key), value: value.clone() }.into())
                    }
                    _ => before.join(last),
                }
            }
            Effect::Take => match rest.all().next().and_then(|key| self.force(&key).constant()) {
                Some(key) => before.join(Value::record(&key, Value::nothing())),
                None => before,
            },
            Effect::TimeClear => coarsened(before, Precision::Day, span),
            Effect::SortInPlace => self.sorted(&before, call),
            Effect::ShuffleInPlace => self.unordered(before, DisorderCause::Shuffle, span),
            Effect::Execute => {
                let data = Arguments {
                    positional: rest.positional.last().cloned().into_iter().collect(),
                    ..Arguments::default()
                };
                before.join(self.render(
                    receiver.unwrap_or_else(Value::nothing),
                    &data,
                    Some(Syntax::Go),
                    span,
                ))
            }
            _ => before,
        }
    }
}
