//! What an expression may hold.
//!
//! Text, lists and mappings are all sequences: of literals and inputs, of items, or of records. So
//! one kind of join, choice and repetition serves them all.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::program::{FunctionRef, TypeRef};
use super::summary::TermId;
use super::trail::{Step, StepKind, Trail};
use crate::form::{Name, Type};
use crate::prompt::{Breakpoint, Disorder, FileId, Precision, Span, Text};

#[derive(Clone)]
pub struct Value {
    node: Rc<Node>,
    pub trail: Trail,
    pub declared: Option<Rc<Type>>,
}

struct Node {
    kind: Kind,
    /// The nodes that a walk meets, shared ones each time.
    size: u32,
    /// How many joins lie on the way to its first piece.
    spine: u32,
    holds: Holds,
}

/// What a sequence has at its top level, on any path.
#[derive(Clone, Copy, Default)]
pub struct Holds {
    pub text: bool,
    pub items: bool,
    pub records: bool,
}

pub enum Kind {
    Nothing,
    Bool(bool),
    Number(f64),
    Text(Text),
    Input(Input),
    Join(Value, Value),
    Item {
        key: Option<Value>,
        value: Lazy,
    },
    Record(Vec<(Name, Lazy)>),
    Choice {
        guard: Option<Guard>,
        then: Value,
        otherwise: Value,
    },
    Repeat(Repeat),
    /// A container that orders its items itself, whatever order they were added in.
    Collection {
        order: Option<Order>,
        items: Value,
    },
    /// Any one of a mapping's values.
    AnyOf(Value),
    Function {
        function: FunctionRef,
        scope: Option<FrameId>,
        receiver: Option<Value>,
    },
    Class(TypeRef),
    /// A module or package of the project.
    Module {
        files: Rc<[FileId]>,
        path: Name,
        importer: FileId,
    },
    /// Something outside the project, by its dotted path.
    External(Name, Span),
    /// A template file, with what its placeholders are bound to so far.
    Template {
        file: FileId,
        context: Value,
    },
    Role(Value),
    Breakpoint(Breakpoint, Span),
    History(Name, Span),
}

/// A value that is known only at run time.
pub struct Input {
    pub origin: Origin,
    pub span: Span,
}

pub enum Origin {
    /// A parameter that nothing fills.
    Hole(Name),
    /// A template's variable that nothing is bound to.
    Placeholder(Name),
    Field(Value, Name),
    ItemOf(Value),
    Clock(Name, Precision),
    Random(Name),
    /// The number of the round, in a loop that makes a prompt in each.
    Counter,
    Fixed(Name),
    /// The numbers that a loop counts through.
    Range,

    /// A mapping whose key order another system decides.
    OutsideMapping,
    /// A formatter that shows times to this precision.
    Formatter(Precision),
    /// A value, of which no more than this shows if it is a time.
    Coarsened(Value, Precision),
    Made {
        by: Name,
        from: Vec<Lazy>,
        how: Making,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Making {
    /// Arithmetic and the like, whose result changes with its inputs.
    Computed,
    /// A test or count, which shows neither a time nor an order.
    Measured,
    /// A call that could not be read. Its first input is the receiver, if any.
    Unread,
    /// A template that could not be read, filled with its inputs.
    Filled,
}

#[derive(Clone)]
pub struct Repeat {
    pub over: Value,
    /// Each reason why its items may come in another order.
    pub orders: Vec<Order>,
    pub body: Value,
    pub span: Span,
}

/// An unstable order, with the way that its collection took.
#[derive(Clone)]
pub struct Order {
    pub disorder: Disorder,
    pub trail: Trail,
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub condition: Place,
    /// The whole branch.
    pub span: Span,
}

/// One reading of a summary, with its holes filled in one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub frame: FrameId,
    pub term: TermId,
}

/// Fields, items and arguments wait until a prompt needs them.
#[derive(Clone)]
pub enum Lazy {
    Ready(Value),
    At(Place),
}

impl Holds {
    fn or(self, other: Self) -> Self {
        Self {
            text: self.text | other.text,
            items: self.items | other.items,
            records: self.records | other.records,
        }
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        let none = Holds::default();
        let (inner, spine, holds) = match &kind {
            Kind::Join(left, right) => (
                left.size().saturating_add(right.size()),
                left.node.spine + 1,
                left.holds().or(right.holds()),
            ),
            Kind::Choice { then, otherwise, .. } => (
                then.size().saturating_add(otherwise.size()),
                0,
                then.holds().or(otherwise.holds()),
            ),
            Kind::Repeat(Repeat { body: inner, .. }) | Kind::Collection { items: inner, .. } => {
                (inner.size(), 0, inner.holds())
            }
            Kind::Text(text) => (0, 0, Holds { text: !text.as_str().is_empty(), ..none }),
            Kind::Template { .. } => (0, 0, Holds { text: true, ..none }),
            Kind::Item { .. } => (0, 0, Holds { items: true, ..none }),
            Kind::Record(_) => (0, 0, Holds { records: true, ..none }),
            _ => (0, 0, none),
        };
        let node = Node { kind, size: inner.saturating_add(1), spine, holds };
        Self { node: Rc::new(node), trail: Trail::default(), declared: None }
    }
}

impl Value {
    /// Arms that share pieces in ways that do not factor out double with each branch, so a walk
    /// meets a piece of this size only once.
    const LARGE: u32 = 48;

    pub fn nothing() -> Self {
        Kind::Nothing.into()
    }

    pub fn input(origin: Origin, span: Span) -> Self {
        Kind::Input(Input { origin, span }).into()
    }

    pub fn made(by: impl Into<Name>, from: Vec<Lazy>, how: Making, span: Span) -> Self {
        Self::input(Origin::Made { by: by.into(), from, how }, span)
    }

    pub fn item(value: Self) -> Self {
        Kind::Item { key: None, value: Lazy::Ready(value) }.into()
    }

    pub fn kind(&self) -> &Kind {
        &self.node.kind
    }

    pub fn holds(&self) -> Holds {
        self.node.holds
    }

    pub fn size(&self) -> u32 {
        self.node.size
    }

    /// The same for every handle of one value, as long as one of them lives.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.node).addr()
    }

    pub fn is_empty(&self) -> bool {
        match self.kind() {
            Kind::Nothing => true,
            Kind::Text(text) => text.as_str().is_empty(),
            _ => false,
        }
    }

    /// Nothing is known of what it holds.
    pub fn is_opaque(&self) -> bool {
        let holds = self.holds();
        !(holds.text || holds.items || holds.records)
    }

    pub fn first_piece(&self) -> &Self {
        match self.kind() {
            Kind::Join(left, _) => left.first_piece(),
            _ => self,
        }
    }

    pub fn step(mut self, kind: StepKind, name: &str, span: Span) -> Self {
        self.trail = self.trail.then(Step { kind, name: name.into(), span });
        self
    }

    /// The name that it last had.
    pub fn name(&self) -> Option<&Name> {
        self.trail.steps().map(|step| &step.name).find(|name| !name.is_empty())
    }

    /// This value, as taken out of another.
    pub fn within(mut self, holder: &Self) -> Self {
        self.trail = self.trail.within(&holder.trail);
        self
    }

    /// This value, as a rewritten form of another.
    pub fn instead_of(self, original: &Self) -> Self {
        if self.trail.steps().next().is_some() && self.identity() != original.identity() {
            return self.within(original);
        }
        Self { trail: original.trail.clone(), ..self }
    }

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
        values.into_iter().reduce(|earlier, value| Self::choice(None, earlier, value))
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
        self.size() >= Self::LARGE && met.0.insert(self.identity(), self.clone()).is_some()
    }

    /// Its pieces, in every arm and loop body.
    pub fn pieces(&self) -> impl Iterator<Item = &Self> {
        let (mut ahead, mut met) = (vec![self], Met::default());
        std::iter::from_fn(move || {
            loop {
                let value = ahead.pop()?;
                match value.kind() {
                    _ if value.is_met_again(&mut met) => {}
                    Kind::Join(first, second)
                    | Kind::Choice { then: first, otherwise: second, .. } => {
                        ahead.extend([second, first]);
                    }
                    Kind::Repeat(Repeat { body: inner, .. })
                    | Kind::Collection { items: inner, .. } => ahead.push(inner),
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
                Kind::Repeat(Repeat { body: map(&repeat.body)?, ..repeat.clone() }).into()
            }
            Kind::Collection { order, items } => {
                Kind::Collection { order: order.clone(), items: map(items)? }.into()
            }
            _ => return None,
        })
    }
}

/// The large values that a walk has met. They are kept, so that no identity is used again.
#[derive(Default)]
pub struct Met(FxHashMap<usize, Value>);
