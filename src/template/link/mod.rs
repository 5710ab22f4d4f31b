//! Turns parsed nodes into one expression, with includes, parents and macros put in place.

mod include;
mod library;
mod value;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(super) use library::{Definitions, Library};

use super::Syntax;
use super::syntax::cursor::Parsed;
use super::syntax::make;
use super::syntax::node::{Definition, Head, Inclusion, Kind, Node};
use crate::base::{FileId, Span};
use crate::form::{Expr, ExprKind, Loop, MAX_DEPTH, Name, Problem};

/// Limits on what one file's prompts may grow to once their includes are in place.
const MAX_PARTS: usize = 500_000;
const MAX_INCLUDES: usize = 10_000;
const MAX_BYTES: usize = 32 << 20;
/// Leaves room for the messages and blocks that a container puts around a template.
const MAX_NESTING: usize = MAX_DEPTH - 120;

/// Links the templates of one file.
pub(super) struct Linker<'a> {
    library: &'a Library<'a>,
    syntax: Syntax,
    /// The files that were put in place.
    pub includes: Vec<FileId>,
    /// The includes that lead to no file.
    pub gaps: Vec<Problem>,
    /// Macros that every template of the file can call.
    pub shared: Arc<Definitions>,
    /// The template's macros and inline partials, by the name that calls them.
    definitions: Definitions,
    /// For each block, the versions from the youngest child up.
    blocks: FxHashMap<Name, Vec<Arc<Definition>>>,
    /// The versions of the block at hand that `super()` can still reach.
    inherited: Vec<Arc<Definition>>,
    /// The current item and those around it. `None` is the data that the template was given.
    contexts: Vec<Option<Expr>>,
    /// Names that an include binds, which outrank the fields of the current item.
    bound: Vec<Name>,
    /// What is being put in place, each with the value that `guards` had then.
    active: Vec<(include::Target, usize)>,
    /// The number of conditions and loops around the node at hand.
    guards: usize,
    depth: usize,
    size: Size,
}

/// What the file's templates have grown to.
#[derive(Clone, Copy, Default)]
struct Size {
    parts: usize,
    bytes: usize,
    includes: usize,
}

impl<'a> Linker<'a> {
    pub fn new(library: &'a Library<'a>) -> Self {
        Self {
            library,
            syntax: Syntax::Plain,
            includes: Vec::new(),
            gaps: Vec::new(),
            shared: Arc::default(),
            definitions: Definitions::default(),
            blocks: FxHashMap::default(),
            inherited: Vec::new(),
            contexts: Vec::new(),
            bound: Vec::new(),
            active: Vec::new(),
            guards: 0,
            depth: 0,
            size: Size::default(),
        }
    }

    pub fn link(&mut self, nodes: &[Node], syntax: Syntax, span: Span) -> Parsed {
        // One template's macros, and what a failed one left behind, must not reach the next.
        let (includes, shared) = (std::mem::take(&mut self.includes), Arc::clone(&self.shared));
        let (gaps, size) = (std::mem::take(&mut self.gaps), self.size);
        *self = Self { syntax, includes, gaps, shared, size, ..Self::new(self.library) };
        self.template(nodes, span)
    }

    /// The template in another file, if `name` leads to one.
    pub fn link_file(&mut self, name: &str, syntax: Syntax, span: Span) -> Parsed<Option<Expr>> {
        self.syntax = syntax;
        let target = make::implied(name, span);
        self.include(&Inclusion::of(target), span)
    }

    fn sequence(&mut self, nodes: &[Node], span: Span) -> Parsed {
        self.descend(span)?;
        let mut items = Vec::with_capacity(nodes.len());
        for node in nodes {
            self.node(node, &mut items)?;
        }
        self.depth -= 1;
        Ok(make::concat(items, span))
    }

    fn node(&mut self, node: &Node, items: &mut Vec<Expr>) -> Parsed<()> {
        self.descend(node.span)?;
        match &node.kind {
            Kind::Emit(expr) => items.push(self.value(expr)?),
            Kind::Section { head, body, otherwise } => {
                items.push(self.section(head, body, otherwise, node.span)?);
            }
            Kind::Include(inclusion) => items.extend(self.include(inclusion, node.span)?),
            Kind::Block(block) => items.push(self.block(block, node.span)?),
            Kind::Import { target, prefix, renamed } => self.import(target, prefix, renamed)?,
            // A parent that is found takes the place of this tag.
            Kind::Extends(target) => self.note_gap(target),
            Kind::Define(_) => {}
        }
        self.depth -= 1;
        Ok(())
    }

    fn section(&mut self, head: &Head, body: &[Node], otherwise: &[Node], span: Span) -> Parsed {
        let (condition, then) = match head {
            Head::If(condition) => (self.value(condition)?, self.guarded(body, span)?),
            Head::With(value) => {
                let value = self.value(value)?;
                (value.clone(), self.with_context(value, body, span)?)
            }
            Head::For { item, over } => {
                let (over, body) = (self.value(over)?, self.guarded(body, span)?);
                return self.repeat(item.clone(), None, over, body, otherwise);
            }
            Head::Each { item, key, over } => {
                let unnamed = || format!("$item{}", self.contexts.len()).into();
                let item = make::name(item.clone().unwrap_or_else(unnamed), over.span);
                let (over, body) =
                    (self.value(over)?, self.with_context(item.clone(), body, span)?);
                return self.repeat(item, key.clone(), over, body, otherwise);
            }
            Head::Capture(target) => {
                return Ok(make::assign(target.clone(), self.sequence(body, span)?, span));
            }
            Head::Message(role) => {
                let role = make::role(self.value(role)?, Span { end: role.span.end, ..span });
                return Ok(make::concat(vec![role, self.sequence(body, span)?], span));
            }
            Head::Group | Head::Block(_) | Head::Define(..) | Head::Parent(_) => {
                return self.sequence(body, span);
            }
        };
        Ok(make::branch(condition, then, self.guarded(otherwise, span)?, span))
    }

    fn repeat(
        &mut self,
        item: Expr,
        key: Option<Expr>,
        over: Expr,
        body: Expr,
        otherwise: &[Node],
    ) -> Parsed {
        let span = body.span;
        let is_any = (!otherwise.is_empty()).then(|| over.clone());
        let repeated = Loop { item: Some(item), key, over: Some(over), condition: None, body };
        let repeated = Expr::new(ExprKind::Loop(Box::new(repeated)), span);
        Ok(match is_any {
            Some(is_any) => make::branch(is_any, repeated, self.guarded(otherwise, span)?, span),
            None => repeated,
        })
    }

    fn guarded(&mut self, nodes: &[Node], span: Span) -> Parsed {
        self.guards += 1;
        let linked = self.sequence(nodes, span);
        self.guards -= 1;
        linked
    }

    fn with_context(&mut self, context: Expr, nodes: &[Node], span: Span) -> Parsed {
        self.contexts.push(Some(context));
        let linked = self.guarded(nodes, span);
        self.contexts.pop();
        linked
    }

    /// Counts one more part, one level further down. The caller steps back up.
    fn descend(&mut self, span: Span) -> Parsed<()> {
        self.depth += 1;
        self.size.parts += 1;
        let message = if self.depth > MAX_NESTING {
            format!("blocks, includes and expressions are nested more than {MAX_NESTING} deep")
        } else if self.size.parts > MAX_PARTS {
            format!("with its includes and macros, the file has more than {MAX_PARTS} parts")
        } else if self.size.bytes > MAX_BYTES {
            format!("with its includes and macros, the file is over {} MiB", MAX_BYTES >> 20)
        } else if self.size.includes > MAX_INCLUDES {
            format!("the file includes others more than {MAX_INCLUDES} times")
        } else {
            return Ok(());
        };
        Err(Problem { span, message })
    }
}
