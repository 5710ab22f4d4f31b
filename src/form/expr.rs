//! Expressions. Statements are expressions too, and those without a value add no text.

use std::sync::Arc;

use super::{FunctionId, Name, Type};
use crate::base::{Span, Text};
use crate::model::Breakpoint;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// `await`, `?`, casts, borrows, dereferences and parentheses leave no trace.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// `None`, `null`, `undefined`, `nil`.
    Nothing,
    Bool(bool),
    Number(f64),
    Text(Text),
    Name(Name),
    /// `a.b`, `a?.b`, `a::b`, and `a["b"]` with a literal key.
    Field(Box<Expr>, Name),
    /// `a[i]`, and Rust's `a.0`.
    Index(Box<Expr>, Box<Expr>),
    Slice {
        of: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
    },
    /// `new X()` is a call too. A template's filter `x | f(a)` is the method call `x.f(a)`, and a
    /// format spec `{x:spec}` is `x.__format__("spec")`.
    Call(Box<Expr>, Vec<Argument>),
    /// Pieces of text in order: an f-string, a format macro, or the body of a template.
    Concat(Vec<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    /// A list, array or tuple. A Python set is a call of `set` on one.
    List(Vec<Expr>),
    /// `*x`, `**x`, `...x` or `..x`, as an item, an argument or an entry without a key.
    Spread(Box<Expr>),
    /// A dict, object, map or struct literal.
    Record(Option<Box<Type>>, Vec<Entry>),
    Closure(FunctionId),
    /// The target is a name, field or index, or a list or record of targets. `a += b` is
    /// `a = a + b`.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        declared: Option<Box<Type>>,
        /// It makes a new local variable, as `let`, `:=` and Python's plain assignment do.
        is_local: bool,
    },
    /// Any two-way choice. `match`, `switch` and `elif` become chains.
    Branch {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Loop(Box<Loop>),
    /// Statements in order; the value is the last one's.
    Block(Vec<Expr>),
    /// A body, and the handlers of its errors.
    Try(Box<Expr>, Vec<Expr>),
    Return(Box<Expr>),
    Yield(Box<Expr>),
    /// `raise`, `throw`, `panic`.
    Raise(Box<Expr>),
    Break,
    Continue,
    /// Any other syntax: a value made from these in some way.
    Other(Vec<Expr>),
    /// In a template: a partial, a parent template or a macro, put in place.
    Include(Box<Include>),
    /// In a template: the text that follows is a new message with this role.
    Role(Box<Expr>),
    /// In a template: the cached prefix ends here.
    Breakpoint(Breakpoint),
    /// In a template: the format itself puts the earlier turns here. Holds the name as written.
    History(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    /// Also Python's `%` formatting.
    Remainder,
    /// Also joins paths in Python.
    Divide,
    /// `|`, which also merges sets and dicts.
    Union,
    Multiply,
    /// Any other arithmetic, shift or bit operation.
    Arithmetic,
    And,
    /// `or`, `||`, `??`.
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    /// Rust's `a..b`.
    Range,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub keyword: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// [`ExprKind::Text`] for a plain key. Absent for a spread.
    pub key: Option<Expr>,
    pub value: Expr,
}

/// A loop or a comprehension. Its value is its body's values end to end, so the body of a list
/// comprehension is a one-item list and that of a dict comprehension a one-entry record.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Takes each item.
    pub item: Option<Expr>,
    /// Takes each index or map key: the first variable of Go's `range`, JavaScript's `for in`.
    pub key: Option<Expr>,
    /// Absent for `while`. A counted `for (i = a; i < b; i++)` is over the range `a..b`, as is
    /// one that counts down.
    pub over: Option<Expr>,
    /// What must hold for the loop to go on.
    pub condition: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Include {
    /// Variables that hold only inside the body, such as a macro's parameters.
    pub bindings: Vec<(Name, Expr)>,
    pub body: Arc<Expr>,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Text(text) => Some(text.as_str()),
            _ => None,
        }
    }

    /// The last name of `a`, `a.b` or `a.b.c`.
    pub fn last_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Field(_, name) => Some(name),
            _ => None,
        }
    }

    /// `a.b.c` as text, when the expression is only names and fields.
    pub fn path(&self) -> Option<Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name.clone()),
            ExprKind::Field(of, name) => Some(of.path()? + "." + name.as_str()),
            _ => None,
        }
    }

    /// Calls `visit` on each direct child, in the order of evaluation. Closures have none.
    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match &self.kind {
            Nothing | Bool(_) | Number(_) | Text(_) | Name(_) | Closure(_) | Break | Continue
            | Breakpoint(_) | History(_) => {}
            Field(inner, _)
            | Not(inner)
            | Spread(inner)
            | Return(inner)
            | Yield(inner)
            | Raise(inner)
            | Role(inner) => visit(inner),
            Index(first, second)
            | Binary(_, first, second)
            | Assign { value: first, target: second, .. } => {
                visit(first);
                visit(second);
            }
            Slice { of, from, to } => {
                visit(of);
                from.iter().chain(to).for_each(|bound| visit(bound));
            }
            Call(callee, arguments) => {
                visit(callee);
                arguments.iter().for_each(|argument| visit(&argument.value));
            }
            Concat(items) | List(items) | Block(items) | Other(items) => {
                items.iter().for_each(visit)
            }
            Record(_, entries) => {
                entries
                    .iter()
                    .flat_map(|entry| entry.key.iter().chain([&entry.value]))
                    .for_each(visit);
            }
            Branch { condition, then, otherwise } => {
                visit(condition);
                visit(then);
                visit(otherwise);
            }
            Loop(it) => {
                [&it.over, &it.key, &it.item, &it.condition]
                    .into_iter()
                    .flatten()
                    .for_each(&mut *visit);
                visit(&it.body);
            }
            Try(body, handlers) => {
                visit(body);
                handlers.iter().for_each(visit);
            }
            Include(it) => {
                it.bindings.iter().for_each(|(_, value)| visit(value));
                visit(&it.body);
            }
        }
    }
}
