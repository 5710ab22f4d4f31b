//! What every syntax parses to. Includes and the current item are resolved later, by the linker,
//! so that a partial is parsed once whoever includes it.

use std::sync::Arc;

use crate::base::{Span, Text};
use crate::form::{Expr, Name, Problem};

/// The most blocks that may be open at once, each `elif` included.
const MAX_OPEN: usize = 120;

/// The name of the current item: Go's `.` and Handlebars' `this`. Each further dot is one level up.
pub const CONTEXT: &str = ".";
/// The name of the data that the template was given: Go's `$` and Handlebars' `@root`.
pub const ROOT: &str = "/";

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    /// Text, a printed expression, an assignment or a directive.
    Emit(Expr),
    Section {
        head: Box<Head>,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Include(Box<Inclusion>),
    Extends(Expr),
    /// Makes another file's macros known, under a prefix or under new names.
    Import {
        target: Expr,
        prefix: Option<Name>,
        renamed: Vec<(Name, Name)>,
    },
    /// A part that a child template may replace.
    Block(Arc<Definition>),
    /// A macro, a Go `define` or an inline partial.
    Define(Arc<Definition>),
}

/// What the opening tag of a section says.
#[derive(Debug)]
pub enum Head {
    If(Expr),
    For {
        item: Expr,
        over: Expr,
    },
    /// A loop that makes each item the current one, and may name it too.
    Each {
        item: Option<Name>,
        key: Option<Expr>,
        over: Expr,
    },
    /// Makes a value the current item, if it is set.
    With(Expr),
    /// Assigns the body to this target.
    Capture(Expr),
    /// A chat message with this role.
    Message(Expr),
    Block(Name),
    Define(Name, Vec<(Name, Option<Expr>)>),
    /// Mustache's `{{<parent}}`, of whose body only the blocks count.
    Parent(Expr),
    /// Adds nothing to its body.
    Group,
}

#[derive(Debug)]
pub struct Inclusion {
    /// The name of a file or definition.
    pub target: Expr,
    /// The current item inside it, when that changes.
    pub context: Option<Expr>,
    pub bindings: Vec<(Name, Expr)>,
    /// The template says what to do when there is no such file.
    pub is_optional: bool,
    /// Blocks that replace those of the same names in it.
    pub blocks: Vec<Arc<Definition>>,
}

impl Inclusion {
    pub fn of(target: Expr) -> Self {
        Self { target, context: None, bindings: Vec::new(), is_optional: false, blocks: Vec::new() }
    }
}

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    /// Each with its default.
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub body: Vec<Node>,
}

/// Builds nested sections from a flat run of tags.
#[derive(Default)]
pub struct Builder {
    nodes: Vec<Node>,
    open: Vec<Open>,
}

struct Open {
    name: Name,
    tag: Span,
    head: Head,
    outer: Vec<Node>,
    /// The first arm, once an `else` has ended it.
    body: Option<Vec<Node>>,
    /// It is an `elif`, which the end tag of its `if` closes too.
    is_chained: bool,
}

impl Builder {
    pub fn push(&mut self, kind: Kind, span: Span) {
        self.nodes.push(Node { kind, span });
    }

    pub fn emit(&mut self, expr: Expr) {
        let span = expr.span;
        self.push(Kind::Emit(expr), span);
    }

    pub fn text(&mut self, text: Text) {
        if !text.as_str().is_empty() {
            self.emit(super::make::text(text));
        }
    }

    pub fn include(&mut self, inclusion: Inclusion, tag: Span) {
        self.push(Kind::Include(Box::new(inclusion)), tag);
    }

    /// The name of the innermost open section.
    pub fn innermost(&self) -> Option<&str> {
        self.open.last().map(|open| open.name.as_str())
    }

    pub fn open(&mut self, name: &str, head: Head, tag: Span) -> Result<(), Problem> {
        self.open_section(name.into(), head, tag, false)
    }

    pub fn otherwise(&mut self, tag: Span) -> Result<(), Problem> {
        match self.open.last_mut() {
            Some(open) if open.body.is_none() => {
                open.body = Some(std::mem::take(&mut self.nodes));
                Ok(())
            }
            Some(open) => Err(problem(tag, format!("this `{}` already has an `else`", open.name))),
            None => Err(problem(tag, "this `else` belongs to no open block".to_owned())),
        }
    }

    /// An `elif` or `else if`.
    pub fn chain(&mut self, head: Head, tag: Span) -> Result<(), Problem> {
        self.otherwise(tag)?;
        self.nest(head, tag)
    }

    /// Whether the innermost section is past its `else`.
    pub fn is_in_otherwise(&self) -> bool {
        self.open.last().is_some_and(|open| open.body.is_some())
    }

    /// Opens a section that the end tag of the innermost one closes too.
    pub fn nest(&mut self, head: Head, tag: Span) -> Result<(), Problem> {
        self.open_section(self.innermost().unwrap_or_default().into(), head, tag, true)
    }

    /// Closes the innermost section, which must have this name if one is given.
    pub fn close(&mut self, name: Option<&str>, tag: Span) -> Result<(), Problem> {
        loop {
            let Some(open) = self.open.pop() else {
                return Err(problem(tag, "this end tag closes no open block".to_owned()));
            };
            if let Some(name) = name.filter(|&name| name != open.name) {
                let message = format!("this closes `{name}`, but `{}` is still open", open.name);
                return Err(problem(tag, message));
            }
            let last = std::mem::replace(&mut self.nodes, open.outer);
            let (body, otherwise) = match open.body {
                Some(body) => (body, last),
                None => (last, Vec::new()),
            };
            let span = Span { end: tag.end.max(open.tag.end), ..open.tag };
            self.push(section(open.head, body, otherwise), span);
            if !open.is_chained {
                return Ok(());
            }
        }
    }

    pub fn finish(self) -> Result<Vec<Node>, Problem> {
        match self.open.iter().rfind(|open| !open.is_chained) {
            Some(open) => Err(problem(open.tag, format!("this `{}` is never closed", open.name))),
            None => Ok(self.nodes),
        }
    }

    fn open_section(
        &mut self,
        name: Name,
        head: Head,
        tag: Span,
        is_chained: bool,
    ) -> Result<(), Problem> {
        if self.open.len() == MAX_OPEN {
            return Err(problem(tag, format!("blocks are nested more than {MAX_OPEN} deep")));
        }
        let outer = std::mem::take(&mut self.nodes);
        self.open.push(Open { name, tag, head, outer, body: None, is_chained });
        Ok(())
    }
}

fn section(head: Head, body: Vec<Node>, otherwise: Vec<Node>) -> Kind {
    match head {
        Head::Block(name) => Kind::Block(Definition { name, parameters: Vec::new(), body }.into()),
        Head::Define(name, parameters) => {
            Kind::Define(Definition { name, parameters, body }.into())
        }
        Head::Parent(target) => {
            let blocks = body.into_iter().filter_map(|node| match node.kind {
                Kind::Block(block) => Some(block),
                _ => None,
            });
            Kind::Include(Inclusion { blocks: blocks.collect(), ..Inclusion::of(target) }.into())
        }
        head => Kind::Section { head: Box::new(head), body, otherwise },
    }
}

fn problem(span: Span, message: String) -> Problem {
    Problem { span, message }
}

/// Calls `visit` on every node, at any depth.
pub fn walk<'a>(nodes: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        match &node.kind {
            Kind::Section { body, otherwise, .. } => {
                walk(body, visit);
                walk(otherwise, visit);
            }
            Kind::Block(definition) | Kind::Define(definition) => walk(&definition.body, visit),
            _ => {}
        }
    }
}
