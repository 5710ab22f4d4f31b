//! The one small form that templates and source code lower to.
//!
//! A front end owns syntax, format macros, imports and declared types. What a library does is data
//! in `rules/`, so a call such as `"".join(xs)` or `sort.Strings(xs)` stays a plain call here.

mod expr;
mod language;

pub use expr::{Argument, Entry, Expr, ExprKind, Include, Loop, Operator};
pub use language::{Language, Traits, extension, language_of};

use crate::base::{FileId, Span};
use crate::model::{Extent, Origin, Role};

pub type Name = compact_str::CompactString;

/// The field that holds the docstring of a class with bases, which some libraries read.
pub const DOCSTRING: &str = "__doc__";

/// The deepest nesting that a front end may hand over, so that walks of the form need no guard.
pub const MAX_DEPTH: usize = 400;

/// Why a file could not be lowered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub span: Span,
    pub message: String,
}

/// A source file.
#[derive(Debug)]
pub struct Module {
    pub file: FileId,
    pub language: Language,
    /// Those inside functions too.
    pub imports: Vec<Import>,
    /// Every function, method and closure. The first is the file's top-level code.
    pub functions: Vec<Function>,
    pub types: Vec<TypeDefinition>,
}

#[derive(Clone, Debug)]
pub struct Import {
    /// The name that it binds; empty for a glob. A re-export binds the exported name.
    pub local: Name,
    /// As written: `..pkg.mod`, `./file.js`, `example.com/pkg`, `crate::a::b`.
    pub module: Name,
    /// What is taken from the module: a name, `default`, or `*`. Absent for the module itself.
    pub member: Option<Name>,
}

/// An index into [`Module::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub const TOP_LEVEL: Self = Self(0);
}

/// A named function that is no method also appears in its parent's body, as the assignment of a
/// closure to its name.
#[derive(Debug, Default)]
pub struct Function {
    /// A closure takes the name of the variable or key that it is assigned to, if any.
    pub name: Name,
    /// Where the name is written, or else the start of the function.
    pub name_span: Span,
    pub span: Span,
    /// The function whose variables it can see. Absent only for the top-level code.
    pub parent: Option<FunctionId>,
    /// The type that it is a method of.
    pub owner: Option<Name>,
    /// What the body calls the object: `self`, `cls`, `this`, a Go receiver. Not among the parameters.
    pub receiver: Option<Name>,
    pub parameters: Vec<Parameter>,
    /// Several results are a type named `tuple`.
    pub returns: Option<Type>,
    /// Rust's attributes too.
    pub decorators: Vec<Expr>,
    pub is_async: bool,
    /// Where each `await` starts.
    pub waits: Vec<u32>,
    /// A result is always an explicit [`ExprKind::Return`].
    pub body: Vec<Expr>,
}

/// A pattern in place of a parameter becomes a name that starts with `$`, which the first
/// statement of the body takes apart.
#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub span: Span,
    pub kind: ParameterKind,
    pub declared: Option<Type>,
    pub default: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Single,
    /// The remaining positional arguments.
    Rest,
    /// The remaining keyword arguments.
    Keywords,
}

/// A declared type, without the pointers, references, `Optional`, `| null` and `Annotated` around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    /// The last segment of its path. Arrays and slices are `list`, and Go's maps are `map`.
    pub name: Name,
    /// The segments before that, as written: `csync` in `csync.Map`.
    pub qualifier: Name,
    pub arguments: Vec<Type>,
    pub span: Span,
}

/// A class, struct, interface, enum or alias. An alias has its target as its only base.
#[derive(Debug)]
pub struct TypeDefinition {
    pub name: Name,
    pub span: Span,
    /// Parent classes, embedded structs and implemented interfaces.
    pub bases: Vec<Type>,
    pub fields: Vec<FieldDefinition>,
}

#[derive(Debug)]
pub struct FieldDefinition {
    pub name: Name,
    pub span: Span,
    pub declared: Option<Type>,
    pub default: Option<Expr>,
}

/// One prompt of a template or data file.
#[derive(Debug)]
pub struct Template {
    pub span: Span,
    /// The key or function that names it; empty when it is the whole file.
    pub symbol: String,
    pub origin: Origin,
    pub extent: Extent,
    /// The role of text before any [`ExprKind::Role`], from the format, the key or the file's name.
    pub role: Role,
    pub model: Option<String>,
    /// Text, a list of message records, or a record shaped like a provider's request. Its free names
    /// are the prompt's variables.
    pub body: Expr,
    /// Every file that it includes or extends, at any depth.
    pub includes: Vec<FileId>,
}
