//! The arguments of a call.

use super::Evaluator;
use crate::base::Span;
use crate::flow::value::{Kind, Lazy, Place, Value};
use crate::form::{Name, Parameter, ParameterKind};
use crate::semantic::{Call, Passing};

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: Vec<(Lazy, Span)>,
    pub keywords: Vec<(Name, Lazy, Span)>,
    pub spreads: Vec<Lazy>,
}

impl Arguments {
    pub fn of(place: Place, call: &Call) -> Self {
        let mut arguments = Self::default();
        for argument in &call.arguments {
            let value = Lazy::At(place.beside(argument.value));
            match &argument.passing {
                Passing::Position => arguments.positional.push((value, argument.span)),
                Passing::Keyword(name) => {
                    arguments.keywords.push((name.clone(), value, argument.span))
                }
                Passing::Spread => arguments.spreads.push(value),
            }
        }
        arguments
    }

    pub fn ready(values: impl IntoIterator<Item = Value>, span: Span) -> Self {
        Self {
            positional: values.into_iter().map(|value| (Lazy::Ready(value), span)).collect(),
            ..Self::default()
        }
    }

    pub fn given(&self, index: usize, name: &str) -> Option<(&Lazy, Span)> {
        let keyword = self.keywords.iter().find(|(keyword, ..)| keyword == name);
        let positional = || self.positional.get(index).map(|(value, span)| (value, *span));
        keyword.map(|(_, value, span)| (value, *span)).or_else(positional)
    }

    /// Everything that may end up in the parameter at an index.
    pub fn bound_to(&self, parameters: &[Parameter], index: usize) -> Vec<Lazy> {
        let own: Vec<_> = match parameters[index].kind {
            ParameterKind::Single => match self.given(index, &parameters[index].name) {
                Some((given, _)) => return vec![given.clone()],
                None => Vec::new(),
            },
            ParameterKind::Rest => self.positional.iter().skip(index).map(|it| &it.0).collect(),
            ParameterKind::Keywords => {
                let is_free = |name: &Name| parameters.iter().all(|it| it.name != name);
                self.keywords.iter().filter(|it| is_free(&it.0)).map(|it| &it.1).collect()
            }
        };
        own.into_iter().chain(&self.spreads).cloned().collect()
    }

    pub fn all(&self) -> impl Iterator<Item = Lazy> {
        let positional = self.positional.iter().map(|(value, _)| value);
        positional
            .chain(self.keywords.iter().map(|(_, value, _)| value))
            .chain(&self.spreads)
            .cloned()
    }
}

impl Evaluator<'_> {
    pub(super) fn list_of(&mut self, arguments: &Arguments, skipped: usize) -> Value {
        let item =
            |(value, _): &(Lazy, Span)| Value::from(Kind::Item { key: None, value: value.clone() });
        let items =
            arguments.positional.iter().skip(skipped).map(item).fold(Value::nothing(), Value::join);
        arguments.spreads.iter().fold(items, |items, spread| items.join(self.force(spread)))
    }

    pub fn record_of(&mut self, arguments: &Arguments, is_taken: impl Fn(&str) -> bool) -> Value {
        let keywords = arguments.keywords.iter().filter(|(name, ..)| !is_taken(name));
        let record =
            Kind::Record(keywords.map(|(name, value, _)| (name.clone(), value.clone())).collect());
        let spreads = arguments
            .spreads
            .iter()
            .fold(Value::nothing(), |all, spread| all.join(self.force(spread)));
        spreads.join(record.into())
    }
}
