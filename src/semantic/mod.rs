//! What the parse trees say without evaluating anything: which files there are, what each name
//! stands for, what each type has, and where each function may be called.
//!
//! ```python
//! # wording.py                      # app.py
//! def compose(part): ...            from wording import compose as build
//!                                   def go(): return build(now())
//! ```
//!
//! [`Program::global`] resolves `build` in app.py to the [`Definition`] of `compose`, and
//! [`Program::calls_of`] gives the call in `go`. The [`Summary`] of `go` holds that call as a term.
//!
//! A file is parsed when it is first needed. Text is searched only to rule files out, and every
//! answer comes from a parse tree. Threads share one [`Program`], and its answers do not depend on
//! the order in which they are asked for.

mod names;
mod program;
mod races;
mod summary;
mod templates;
mod types;
mod uses;
mod word_filter;

pub use names::{Definition, ModuleRef, external_path};
pub use program::{FunctionRef, Program, TypeRef};
pub use summary::{Call, Operand, Passing, Selector, Summary, Term, TermId, TermKind};
pub use templates::file_name;
