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

#[derive(Clone, Debug)]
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
    /// A number or flag that earlier rounds of a loop may have set. With a `step`, each adds that.
    Counted {
        current: TermId,
        start: TermId,
        step: Option<i32>,
    },
    /// A list after a loop in which each round makes `after` of the item `before`.
    Rewritten {
        list: TermId,
        current: TermId,
        before: TermId,
        after: TermId,
    },
    /// An object, after a part of it went from `before` to `after` under another name.
    WrittenBack {
        of: TermId,
        path: Vec<Selector>,
        before: TermId,
        after: TermId,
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
        /// The call is there for its changes: a library says so, or its result is dropped.
        is_meant: bool,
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

/// One step from an object to a part of it.
#[derive(Clone, Debug)]
pub enum Selector {
    Field(Name),
    Item(TermId),
    /// A slice or a filter, which shares the list's items.
    View,
}

/// What decides how often the body of a loop runs, besides its list.
#[derive(Debug)]
pub struct Rounds {
    /// The first term after the body.
    pub end: TermId,
    pub condition: Option<TermId>,
    /// The condition of each `break` and `return`, which is absent for one that always runs.
    pub breaks: Vec<Option<TermId>>,
    /// It has no list, and runs until something ends it, as a conversation does.
    pub is_endless: bool,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: TermId,
    /// The callee's last name as written; empty if it has none.
    pub name: Name,
    pub arguments: Vec<Operand>,
}

#[derive(Clone, Debug)]
pub struct Operand {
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

impl TermKind {
    /// The terms that it is directly made from.
    pub fn operands(&self) -> Vec<TermId> {
        use TermKind::*;
        match self {
            WrittenBack { of: first, after: second, .. }
            | Rewritten { list: first, after: second, .. } => vec![*first, *second],
            Field { of: inner, .. }
            | Slice { of: inner, .. }
            | Not(inner)
            | Current { over: inner }
            | CurrentKey { current: inner }
            | Concurrent(inner)
            | Unpacked(inner, _)
            | Named { value: inner, .. }
            | Used { value: inner, .. } => vec![*inner],
            Index(first, second)
            | Binary(_, first, second)
            | Looped { before: first, after: second, .. }
            | Changed { before: first, call: second, .. } => vec![*first, *second],
            Call(call) => call.arguments.iter().map(|it| it.value).chain([call.callee]).collect(),
            Concat(pieces) | Other(pieces) => pieces.clone(),
            Item { key, value } => key.iter().copied().chain([*value]).collect(),
            Record { entries, .. } => entries.iter().map(|(_, value)| *value).collect(),
            Choice { condition, then, otherwise } => {
                [*then, *otherwise].into_iter().chain(*condition).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it puts something under a key.
    pub fn sets(&self, key: &str) -> bool {
        match self {
            Self::Record { entries, .. } => entries.iter().any(|(written, _)| written == key),
            Self::WrittenBack { path, .. } => {
                matches!(path.first(), Some(Selector::Field(it)) if it == key)
            }
            _ => false,
        }
    }

    /// The object as it was, if this term only notes that some code may have changed it.
    pub(super) fn object(&self, object_of: impl Fn(TermId) -> TermId) -> Option<TermId> {
        match *self {
            Self::Changed { before: inner, is_meant: false, .. }
            | Self::WrittenBack { of: inner, .. }
            | Self::Rewritten { list: inner, .. } => Some(object_of(inner)),
            Self::Choice { then: first, otherwise: second, .. }
            | Self::Looped { before: first, after: second, .. } => {
                Some(object_of(first)).filter(|&object| object == object_of(second))
            }
            _ => None,
        }
    }
}

impl Call {
    pub fn positional(&self) -> impl Iterator<Item = &Operand> {
        self.arguments.iter().filter(|argument| argument.passing == Passing::Position)
    }

    pub fn keywords(&self) -> impl Iterator<Item = (&Name, TermId)> {
        self.arguments.iter().filter_map(|argument| match &argument.passing {
            Passing::Keyword(name) => Some((name, argument.value)),
            _ => None,
        })
    }
}
