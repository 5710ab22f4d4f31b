//! What an expression may hold.
//!
//! Text, lists and mappings are all sequences: of literals and inputs, of items, or of records. So
//! one kind of join, choice and repetition serves them all.

mod sequence;

use std::rc::Rc;

pub use sequence::Met;

use crate::base::{FileId, Span, Text};
use crate::flow::Limit;
use crate::flow::trail::{Step, StepKind, Trail};
use crate::form::{Name, Operator, Type};
use crate::model::{Breakpoint, Disorder, Precision};
use crate::semantic::TermId;
use crate::semantic::{FunctionRef, ModuleRef, TypeRef};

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
    /// Something that is known only at run time, and so may have any field.
    pub inputs: bool,
    /// Something that may have an unstable order, or hand one on.
    pub orders: bool,
    /// The [`key_bits`] of all its keys, so that a search can pass by what lacks one.
    pub keys: u64,
}

/// Two bits that are the same for every spelling of a key.
pub fn key_bits(key: &str) -> u64 {
    let letters = key.bytes().filter(u8::is_ascii_alphanumeric).map(|it| u64::from(it | 0x20));
    let hash = letters.fold(0, |hash: u64, it| (hash ^ it).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    1 << (hash >> 58) | 1 << (hash >> 52 & 63)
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
    Repeat(Box<Repeat>),
    /// A container that orders its items itself, whatever order they were added in.
    Collection {
        order: Option<Order>,
        items: Value,
    },
    /// Some of a list's items, or a stretch of a text that is not known.
    View {
        of: Value,
        window: Window,
        span: Span,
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
    Module(ModuleRef),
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
    pub origin: Provenance,
    pub span: Span,
    /// The call that reads a clock or makes a random value.
    pub call: Option<Place>,
}

pub enum Provenance {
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
    /// What earlier rounds of such a loop, or earlier calls of a method, have added to a variable.
    Carried,
    Fixed(Name),
    /// The numbers that a loop counts through.
    Range {
        from: Lazy,
        to: Lazy,
        /// How far apart they are, if that is known.
        stride: Option<u32>,
    },
    /// The position of an item in the walk that starts at a place. In a mapping it is the item's key.
    Position(Place, Option<Value>),
    /// A count or flag that a loop keeps.
    Tally,
    /// Following stopped here.
    Gap(Limit),
    /// A mapping whose key order another system decides.
    OutsideMapping,
    /// A formatter that shows times to this precision.
    Formatter(Precision),
    /// A value, of which no more than this shows if it is a time.
    Coarsened {
        time: Value,
        precision: Precision,
        /// A format spells its parts out. `isoformat()` shows only those that the value has.
        is_spelled: bool,
    },
    Made {
        by: Name,
        from: Vec<Lazy>,
        how: Making,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Making {
    /// Arithmetic and the like, whose result changes with its inputs.
    Computed(Operator),
    Least,
    Most,
    /// A test or count, which shows neither a time nor an order.
    Measured,
    Compared(Operator),
    Negated,
    Length,
    KindTest,
    /// A call that could not be read. Its first input is the receiver, if any.
    Unread,
    /// A template that could not be read, filled with its inputs.
    Filled,
}

impl Making {
    pub fn is_a_measure(self) -> bool {
        use Making::*;
        matches!(self, Measured | Compared(_) | Negated | Length | KindTest)
    }
}

#[derive(Clone)]
pub enum Window {
    /// A bound that is absent is that end of the list, and a negative one counts from the end.
    Slice { from: Option<Lazy>, to: Option<Lazy> },
    /// The items that a function accepts, with the call that applies it.
    Filter(Value, Place),
}

#[derive(Clone)]
pub struct Repeat {
    /// The loop, or the call that walks the list.
    pub walk: Place,
    /// Other walks of the same items, whose work the body holds too.
    pub passes: Vec<Place>,
    pub over: Value,
    /// Each reason why its items may come in another order.
    pub orders: Vec<Order>,
    pub body: Value,
    pub span: Span,
}

impl Repeat {
    pub fn walks(&self) -> impl Iterator<Item = Place> {
        self.passes.iter().copied().chain([self.walk])
    }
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
    /// The condition is a call, and holds when that call is the one that runs the function.
    pub is_caller: bool,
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

impl FrameId {
    pub fn at(self, term: TermId) -> Place {
        Place { frame: self, term }
    }
}

impl Holds {
    fn or(self, other: Self) -> Self {
        Self {
            text: self.text | other.text,
            items: self.items | other.items,
            records: self.records | other.records,
            inputs: self.inputs | other.inputs,
            orders: self.orders | other.orders,
            keys: self.keys | other.keys,
        }
    }
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        let none = Holds::default();
        let (inner, spine, mut holds) = match &kind {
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
            Kind::Repeat(repeat) => (repeat.body.size(), 0, repeat.body.holds()),
            Kind::Collection { items: inner, .. } | Kind::View { of: inner, .. } => {
                (inner.size(), 0, inner.holds())
            }
            Kind::Text(text) => (0, 0, Holds { text: !text.as_str().is_empty(), ..none }),
            Kind::Template { .. } => (0, 0, Holds { text: true, ..none }),
            Kind::Item { key, .. } => {
                let keys = key.as_ref().and_then(Value::constant).map_or(0, |it| key_bits(&it));
                (0, 0, Holds { items: true, keys, ..none })
            }
            Kind::Record(entries) => {
                let keys = entries.iter().fold(0, |keys, (key, _)| keys | key_bits(key));
                (0, 0, Holds { records: true, keys, ..none })
            }
            Kind::Input(_) | Kind::External(..) => (0, 0, Holds { inputs: true, ..none }),
            Kind::AnyOf(_) => (0, 0, Holds { keys: u64::MAX, ..none }),
            _ => (0, 0, none),
        };
        holds.orders |= match &kind {
            Kind::Collection { order, .. } => order.is_some(),
            Kind::Repeat(repeat) => !repeat.orders.is_empty(),
            Kind::Input(input) => match &input.origin {
                Provenance::Coarsened { time: of, .. } | Provenance::Field(of, _) => {
                    of.holds().orders
                }
                Provenance::Made { how: Making::Unread, from, .. } => !from.is_empty(),
                _ => false,
            },
            _ => false,
        };
        let node = Node { kind, size: inner.saturating_add(1), spine, holds };
        Self { node: Rc::new(node), trail: Trail::default(), declared: None }
    }
}

impl From<Repeat> for Value {
    fn from(repeat: Repeat) -> Self {
        Kind::Repeat(Box::new(repeat)).into()
    }
}

impl Value {
    /// Arms that share pieces in ways that do not factor out double with each branch, so a walk
    /// meets a piece of this size only once.
    const LARGE: u32 = 48;

    pub fn nothing() -> Self {
        Kind::Nothing.into()
    }

    pub fn input(origin: Provenance, span: Span) -> Self {
        Kind::Input(Input { origin, span, call: None }).into()
    }

    pub fn made(by: impl Into<Name>, from: Vec<Lazy>, how: Making, span: Span) -> Self {
        Self::input(Provenance::Made { by: by.into(), from, how }, span)
    }

    /// A value of which only the place is known.
    pub fn unread(span: Span) -> Self {
        Self::made("", Vec::new(), Making::Unread, span)
    }

    pub fn text(text: &str, span: Span) -> Self {
        Kind::Text(Text::verbatim(text, span)).into()
    }

    pub fn record(key: &str, value: Self) -> Self {
        Kind::Record(vec![(key.into(), Lazy::Ready(value))]).into()
    }

    pub fn origin(&self) -> Option<&Provenance> {
        match self.kind() {
            Kind::Input(input) => Some(&input.origin),
            _ => None,
        }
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
            Kind::Join(left, _) | Kind::View { of: left, .. } => left.first_piece(),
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

    pub fn declared_as(self, original: &Self) -> Self {
        Self { declared: self.declared.clone().or(original.declared.clone()), ..self }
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
}
