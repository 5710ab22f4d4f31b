//! Builds and walks sequences.

use super::{Guard, Kind, Repeat, Value};
use crate::base::Span;
use rustc_hash::{FxHashMap, FxHashSet};

/// The large values that a walk has met. They are kept, so that no identity is used again.
#[derive(Default)]
pub struct Met(FxHashMap<usize, Value>);

impl Met {
    /// Says whether it is new.
    pub fn add(&mut self, value: &Value) -> bool {
        self.0.insert(value.identity(), value.clone()).is_none()
    }

    pub fn has(&self, value: &Value) -> bool {
        self.0.contains_key(&value.identity())
    }
}

impl Value {
    pub fn join(self, next: Self) -> Self {
        if next.is_empty() && !matches!(self.kind(), Kind::Nothing) {
            return self;
        }
        let declared = self.declared.clone();
        let joined = match self.kind() {
            _ if self.is_empty() => next,
            Kind::Collection { order, items } if next.holds().items || next.holds().records => {
                let items = items.clone().join(next);
                Self::from(Kind::Collection { order: order.clone(), items }).instead_of(&self)
            }
            _ => Kind::Join(self, next).into(),
        };
        Self { declared: declared.or(joined.declared), ..joined }
    }

    /// A list with an item after its first. If that is not in sight, it mostly is the system prompt, which this item follows.
    pub fn with_second(&self, item: Self) -> Self {
        match self.kind() {
            Kind::Join(first, rest) => first.with_second(item).join(rest.clone()).instead_of(self),
            Kind::Item { .. } => self.clone().join(item),
            _ => item.join(self.clone()),
        }
    }

    /// Either of two values. What they start with in common is kept outside the choice.
    pub fn choice(guard: Option<Guard>, then: Self, otherwise: Self) -> Self {
        let declared = then.declared.clone().or_else(|| otherwise.declared.clone());
        let both = |then: Self, otherwise: Self| -> Self {
            let is_empty = then.is_empty() && otherwise.is_empty() && guard.is_none();
            if is_empty { then } else { Kind::Choice { guard, then, otherwise }.into() }
        };
        let chosen = match (Self::split_common_start(&then, &otherwise), then.kind()) {
            _ if then.identity() == otherwise.identity() => then,
            (Some((start, then_rest, otherwise_rest)), _) => {
                start.join(both(then_rest, otherwise_rest))
            }
            (None, Kind::Join(start, end)) if end.identity() == otherwise.identity() => {
                both(start.clone().within(&then), Self::nothing()).join(otherwise)
            }
            _ => both(then, otherwise),
        };
        Self { declared, ..chosen }
    }

    /// Any of the values, or nothing if there are none.
    pub fn any(values: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        // Many are paired off, so that no walk of them is deep.
        while values.len() > 32 {
            values = values.chunks(16).filter_map(|few| Self::any(few.to_vec())).collect();
        }
        values.into_iter().reduce(|earlier, value| Self::choice(None, earlier, value))
    }

    /// A choice with a tangle of branches, as one arm for each place that they come from. Reading a
    /// field of each arm of each arm, as an interpreter's variables make code do, grows such tangles.
    pub fn untangled(self) -> Self {
        const TANGLE: usize = 300;
        if (self.size() as usize) < 2 * TANGLE {
            return self;
        }
        let (mut ahead, mut met, mut branches) = (vec![&self], FxHashSet::default(), 0);
        let (mut arms, mut sources) = (Vec::new(), FxHashSet::default());
        while let Some(value) = ahead.pop() {
            match value.kind() {
                _ if !met.insert(value.identity()) => {}
                Kind::Choice { then, otherwise, .. } => {
                    branches += 1;
                    ahead.extend([otherwise, then]);
                }
                Kind::Input(input) if !sources.insert((input.span, value.name())) => {}
                Kind::Text(text) if !sources.insert((text.span(), None)) => {}
                Kind::Nothing if !sources.insert((Span::default(), None)) => {}
                _ => arms.push(value.clone()),
            }
        }
        let is_tangled = branches > TANGLE.max(2 * arms.len());
        match is_tangled.then(|| Self::any(arms)).flatten() {
            Some(any) => Self { node: any.node, ..self },
            None => self,
        }
    }

    /// What was added to `before` to make this value, if that is how it was made.
    pub fn addition_to(&self, before: &Self) -> Option<Self> {
        if before.is_empty() {
            return Some(self.clone());
        }
        let (start, addition, _) = Self::split_common_start(self, before)?;
        (start.identity() == before.identity()).then_some(addition)
    }

    fn split_common_start(first: &Self, second: &Self) -> Option<(Self, Self, Self)> {
        let mut starts = [first, second];
        let mut rests = [Vec::new(), Vec::new()];
        while starts[0].identity() != starts[1].identity() {
            let longer = usize::from(starts[1].node.spine > starts[0].node.spine);
            let Kind::Join(start, end) = starts[longer].kind() else { return None };
            rests[longer].push(end.clone().within(starts[longer]));
            starts[longer] = start;
        }
        let [first, second] =
            rests.map(|rest| rest.into_iter().rev().fold(Self::nothing(), Self::join));
        Some((starts[1].clone(), first, second))
    }

    /// Its text, if all of it is fixed.
    pub fn constant(&self) -> Option<String> {
        match self.kind() {
            Kind::Text(text) => Some(text.as_str().to_owned()),
            Kind::Join(left, right) if self.size() < 8 * Self::LARGE => {
                Some(left.constant()? + &right.constant()?)
            }
            _ => None,
        }
    }

    /// Whether a walk that keeps `met` has been through this value before, and can pass it by.
    pub fn is_met_again(&self, met: &mut Met) -> bool {
        self.size() >= Self::LARGE && !met.add(self)
    }

    /// Its pieces, in every arm and loop body.
    pub fn pieces(&self) -> impl Iterator<Item = &Self> {
        let (mut next, mut ahead, mut met) = (Some(self), Vec::new(), Met::default());
        std::iter::from_fn(move || {
            loop {
                let value = next.take().or_else(|| ahead.pop())?;
                match value.kind() {
                    _ if value.is_met_again(&mut met) => {}
                    Kind::Join(first, second)
                    | Kind::Choice { then: first, otherwise: second, .. } => {
                        ahead.push(second);
                        next = Some(first);
                    }
                    Kind::Repeat(repeat) => next = Some(&repeat.body),
                    Kind::View { of: inner, .. } | Kind::Collection { items: inner, .. } => {
                        next = Some(inner)
                    }
                    _ => return Some(value),
                }
            }
        })
    }

    /// The same sequence with some pieces replaced, or nothing if `replace` changes none.
    pub fn map_pieces(&self, replace: &mut impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        self.map_once(replace, &mut FxHashMap::default())
    }

    fn map_once(
        &self,
        replace: &mut impl FnMut(&Self) -> Option<Self>,
        done: &mut FxHashMap<usize, Option<Self>>,
    ) -> Option<Self> {
        if !done.contains_key(&self.identity()) {
            let mapped = match self.kind() {
                Kind::Join(..)
                | Kind::Choice { .. }
                | Kind::Repeat(_)
                | Kind::View { .. }
                | Kind::Collection { .. } => {
                    self.map_children(&mut |child| child.map_once(replace, done))
                }
                _ => replace(self),
            };
            done.insert(self.identity(), mapped);
        }
        Some(done[&self.identity()].clone()?.instead_of(self))
    }

    fn map_children(&self, map: &mut dyn FnMut(&Self) -> Option<Self>) -> Option<Self> {
        let mut both = |first: &Self, second: &Self| match (map(first), map(second)) {
            (None, None) => None,
            (new_first, new_second) => Some((
                new_first.unwrap_or_else(|| first.clone()),
                new_second.unwrap_or_else(|| second.clone()),
            )),
        };
        Some(match self.kind() {
            Kind::Join(left, right) => both(left, right).map(|(left, right)| left.join(right))?,
            Kind::Choice { guard, then, otherwise } => both(then, otherwise)
                .map(|(then, otherwise)| Self::choice(*guard, then, otherwise))?,
            Kind::Repeat(repeat) => {
                Repeat { body: map(&repeat.body)?, ..Repeat::clone(repeat) }.into()
            }
            Kind::Collection { order, items } => {
                Kind::Collection { order: order.clone(), items: map(items)? }.into()
            }
            Kind::View { of, window, span } => {
                Kind::View { of: map(of)?, window: window.clone(), span: *span }.into()
            }
            _ => return None,
        })
    }
}
