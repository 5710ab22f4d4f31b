//! Library calls that change a variable.

use crate::base::Span;
use crate::eval::library::Effect;
use crate::eval::resolve::time::coarsened;
use crate::eval::resolve::{Arguments, Resolver};
use crate::eval::value::{Kind, Lazy, Value};
use crate::model::{DisorderCause, Precision};
use crate::template::Syntax;

impl Resolver<'_> {
    /// What a mutating call leaves in its receiver, or in the argument at an index.
    pub fn mutate(
        &mut self,
        effect: Effect,
        before: Value,
        receiver: Option<Value>,
        arguments: Arguments,
        changed: Option<usize>,
        span: Span,
    ) -> Value {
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
            Effect::Extend => {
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
                    (Kind::Number(_), _) => before.join(last),
                    (_, Kind::Item { value, .. }) if count == 2 => {
                        before.join(Kind::Item { key: Some(key), value: value.clone() }.into())
                    }
                    _ => before.join(last),
                }
            }
            Effect::Take => match rest.all().next().and_then(|key| self.force(&key).constant()) {
                Some(key) => before
                    .join(Kind::Record(vec![(key.into(), Lazy::Ready(Value::nothing()))]).into()),
                None => before,
            },
            Effect::TimeClear => coarsened(before, Precision::Day, span),
            Effect::SortInPlace => self.sorted(&before, span),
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
