//! What an expression may hold.
//!
//! Text, lists and mappings are all sequences: of literals and inputs, of items, or of records. So
//! one kind of join, choice and repetition serves them all.

mod sequence;

use std::rc::Rc;

pub use sequence::Met;

use crate::base::{FileId, Span, Text};
use crate::eval::program::{FunctionRef, TypeRef};
use crate::eval::summary::TermId;
use crate::eval::trail::{Step, StepKind, Trail};
use crate::form::{Name, Type};
use crate::model::{Breakpoint, Disorder, Precision};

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

    /// A value of which only the place is known.
    pub fn unread(span: Span) -> Self {
        Self::made("", Vec::new(), Making::Unread, span)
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
}
