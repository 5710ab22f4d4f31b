//! The terms of a summary: the form with variables replaced by what they hold.

use crate::base::{Span, Text};
use crate::form::{FunctionId, Name, Operator, Type};
use crate::model::Breakpoint;

/// An index into a summary's terms. A term refers only to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(pub u32);

impl TermId {
    /// Every summary starts with this term.
    pub const NOTHING: Self = Self(0);
}

#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TermKind {
    Nothing,
    Bool(bool),
    Number(f64),
    Text(Text),
    Parameter(usize),
    Receiver,
    /// A name that the function does not bind.
    Free(Name),
    /// A field, with the whole path as written.
    Field {
        of: TermId,
        name: Name,
        path: Option<Name>,
    },
    Index(TermId, TermId),
    /// One of several values that are assigned at once.
    Unpacked(TermId, usize),
    Slice {
        of: TermId,
        from: Option<TermId>,
        to: Option<TermId>,
    },
    Call(Call),
    /// Text, list items or record entries, end to end.
    Concat(Vec<TermId>),
    Binary(Operator, TermId, TermId),
    Not(TermId),
    /// One item of a list, or an entry whose key is computed.
    Item {
        key: Option<TermId>,
        value: TermId,
    },
    Record {
        declared: Option<Box<Type>>,
        entries: Vec<(Name, TermId)>,
    },
    Closure(FunctionId),
    /// Without a condition, either may be.
    Choice {
        condition: Option<TermId>,
        then: TermId,
        otherwise: TermId,
    },
    /// The current item of a loop. The terms of the loop's body follow it.
    Current {
        over: TermId,
    },
    CurrentKey {
        current: TermId,
    },
    /// A variable that a loop counts up or down.
    Counted {
        current: TermId,
    },
    /// What a loop makes of `before`, given that one round makes `after` of it.
    Looped {
        current: TermId,
        before: TermId,
        after: TermId,
    },
    /// The items of a list, in the order in which the tasks that handle them finish.
    Concurrent(TermId),
    /// What a call leaves in its receiver or in one of its arguments.
    Changed {
        before: TermId,
        call: TermId,
        argument: Option<usize>,
    },
    /// A value assigned to a variable.
    Named {
        name: Name,
        value: TermId,
        declared: Option<Box<Type>>,
    },
    /// A value put into text or a list, with its name as written there.
    Used {
        name: Name,
        value: TermId,
    },
    Other(Vec<TermId>),
    Include(TermId),
    Role(TermId),
    Breakpoint(Breakpoint),
    History(Name),
}

#[derive(Debug)]
pub struct Call {
    pub callee: TermId,
    /// The callee's last name as written; empty if it has none.
    pub name: Name,
    pub arguments: Vec<Argument>,
}

#[derive(Debug)]
pub struct Argument {
    pub passing: Passing,
    pub value: TermId,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    Position,
    Keyword(Name),
    Spread,
}

impl Call {
    pub fn positional(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| argument.passing == Passing::Position)
    }

    pub fn keywords(&self) -> impl Iterator<Item = (&Name, TermId)> {
        self.arguments.iter().filter_map(|argument| match &argument.passing {
            Passing::Keyword(name) => Some((name, argument.value)),
            _ => None,
        })
    }
}
