//! Values and objects, as far as markers depend on them.

use std::rc::Rc;

use super::guards::{Guards, LoopId, Symbol, Test, symbol};
use crate::base::Span;
use crate::eval::program::FunctionRef;
use crate::form::Name;
use crate::model::Repeats;

/// Further cases are dropped, which can only lower a count.
pub const MOST_CASES: usize = 12;

pub type ObjectId = usize;

/// What an expression may be, case by case.
#[derive(Clone, Debug, Default)]
pub struct Value(pub Vec<Case>);

#[derive(Clone, Debug)]
pub struct Case {
    pub guards: Guards,
    pub atom: Atom,
    /// Set where it is stored under a marker's key or a framework's option.
    pub stamp: Option<Rc<Stamp>>,
}

#[derive(Clone, Debug)]
pub enum Atom {
    Nothing,
    Text(Name),
    Number(Linear),
    Test(Rc<Test>),
    /// A list, a record or anything unknown.
    Object(ObjectId),
    /// With the variables that it can see.
    Closure(FunctionRef, ObjectId),
}

/// A constant, plus or minus a list's length, plus or minus the round of a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub constant: i64,
    pub length: Option<(ObjectId, i64)>,
    pub round: Option<(LoopId, i64)>,
}

/// Where and when a marker was put on.
#[derive(Debug)]
pub struct Stamp {
    pub span: Span,
    pub time: usize,
    pub loops: Vec<LoopId>,
}

#[derive(Debug, Default)]
pub struct Object {
    pub symbol: Symbol,
    /// The folded name of the variable, field, type or function that it first came from.
    pub name: Name,
    pub slots: Vec<Slot>,
    /// It may hold more than its slots.
    pub is_open: bool,
    /// What holds wherever it exists.
    pub made_under: Guards,
    /// How many loops had started before it was made. Later ones can fill it.
    pub born: LoopId,
    /// The loop in each round of which it is another value.
    pub per_round: Option<LoopId>,
    /// A test of it may pick a few rounds of a loop, for reasons that cannot be seen.
    pub picks: bool,
    /// It sums up a loop or a list, so it may say how many markers are there already.
    pub is_tally: bool,
    /// The object that it is a field of, under its name.
    pub parent: Option<ObjectId>,
    /// The object that its missing fields come from, since it was spread from that.
    pub source: Option<ObjectId>,
    /// The list whose items it shares, as a slice or a filter of that.
    pub view_of: Option<ObjectId>,
    /// Its length, where that is not the sum of its slots.
    pub length: Option<Repeats>,
    /// It is a list of pairs of an index and an item of `view_of`.
    pub is_enumeration: bool,
    /// It is a range of numbers that starts here.
    pub counts_from: Option<Linear>,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub step: Step,
    pub value: Value,
    /// The loops in each round of which it is another slot.
    pub loops: Vec<LoopId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A variable, or a field by its folded name.
    Key(Name),
    /// An item at some index, whose order among the others is not known.
    At(Symbol),
    /// The item this far from the end, which is 1 for the last.
    FromEnd(i64),
    /// The next item.
    Item,
    /// All the items of another list.
    Items,
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self(vec![Case { guards: Guards::default(), atom, stamp: None }])
    }
}

impl From<Test> for Value {
    fn from(test: Test) -> Self {
        Atom::Test(Rc::new(test)).into()
    }
}

impl From<Linear> for Value {
    fn from(number: Linear) -> Self {
        Atom::Number(number).into()
    }
}

impl Value {
    pub fn nothing() -> Self {
        Atom::Nothing.into()
    }

    pub fn object(id: ObjectId) -> Self {
        Atom::Object(id).into()
    }

    /// The cases that can hold along with `guards`, which are added to theirs.
    pub fn under(&self, guards: &Guards) -> Self {
        let case = |it: &Case| {
            Some(Case {
                guards: it.guards.and(guards)?,
                atom: it.atom.clone(),
                stamp: it.stamp.clone(),
            })
        };
        Self(self.0.iter().filter_map(case).collect())
    }

    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
        self.0.drain(..self.0.len().saturating_sub(MOST_CASES));
    }

    pub fn objects(&self) -> impl Iterator<Item = (&Guards, ObjectId)> {
        self.0.iter().filter_map(|case| match case.atom {
            Atom::Object(id) => Some((&case.guards, id)),
            _ => None,
        })
    }

    /// Whether both are the same objects, case by case, and neither is a marker.
    pub fn is_same_object(&self, other: &Self) -> bool {
        let is_same = |(ours, theirs): (&Case, &Case)| {
            matches!((&ours.atom, &theirs.atom), (Atom::Object(first), Atom::Object(second)) if first == second)
                && theirs.stamp.is_none()
                && ours.guards.allows(&theirs.guards)
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_same)
    }

    pub fn only(&self) -> Option<&Atom> {
        match self.0.as_slice() {
            [only] => Some(&only.atom),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&Name> {
        match self.only()? {
            Atom::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<Linear> {
        match self.only()? {
            Atom::Number(number) => Some(*number),
            _ => None,
        }
    }
}

impl Atom {
    pub fn symbol(&self, objects: &[Object]) -> Symbol {
        match self {
            Self::Nothing => symbol("nothing"),
            Self::Text(text) => symbol(("text", text)),
            Self::Number(number) => symbol(number),
            Self::Test(test) => symbol((&test.yes, &test.no)),
            Self::Object(id) => objects[*id].symbol,
            Self::Closure(function, _) => symbol(function),
        }
    }
}

impl Linear {
    pub fn of(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn fixed(self) -> Option<i64> {
        (self.length.is_none() && self.round.is_none()).then_some(self.constant)
    }

    /// `self + sign * other`. Lengths of two lists are taken as equal, since one is mostly the other
    /// converted.
    pub fn plus(self, sign: i64, other: Self) -> Option<Self> {
        let term = |ours: Option<(usize, i64)>, theirs: Option<(usize, i64)>| {
            let factor = ours.map_or(0, |it| it.1) + sign * theirs.map_or(0, |it| it.1);
            (factor.abs() < 2)
                .then(|| ours.or(theirs).filter(|_| factor != 0).map(|it| (it.0, factor)))
        };
        if self.round.zip(other.round).is_some_and(|(ours, theirs)| ours.0 != theirs.0) {
            return None;
        }
        let constant = self.constant.checked_add(other.constant.checked_mul(sign)?)?;
        let constant = i32::try_from(constant).ok()?.into();
        Some(Self {
            constant,
            length: term(self.length, other.length)?,
            round: term(self.round, other.round)?,
        })
    }
}
