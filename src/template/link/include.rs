//! Includes, inheritance and macros.

use std::sync::Arc;

use super::Linker;
use super::library::{Definitions, Partial, collect_definitions};
use crate::base::Span;
use crate::form::{Argument, Expr, ExprKind, Include, Name, Operator, Problem};
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::make;
use crate::template::syntax::node::{self, CONTEXT, Definition, Inclusion, Kind, Node};

const MAX_INCLUDE_DEPTH: usize = 32;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Target {
    Partial(Partial),
    Definition(Name),
}

impl Linker<'_> {
    /// A whole file. A child template gives its blocks to its parent, and prints nothing else.
    pub(super) fn template(&mut self, nodes: &[Node], span: Span) -> Parsed {
        collect_definitions(nodes, &mut self.definitions);
        let parent = nodes.iter().enumerate().find_map(|(index, node)| {
            let Kind::Extends(target) = &node.kind else { return None };
            Some((index, self.library.resolve(node.span.file, target.as_text()?)?))
        });
        let Some((index, parent)) = parent else { return self.sequence(nodes, span) };
        node::walk(nodes, &mut |node| {
            if let Kind::Block(block) = &node.kind {
                self.blocks.entry(block.name.clone()).or_default().push(Arc::clone(block));
            }
        });
        let mut items = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            if position < index || prints_nothing(node) {
                self.node(node, &mut items)?;
            }
        }
        let tag = nodes[index].span;
        items.push(placed(self.partial(&parent, tag)?, Vec::new(), tag));
        Ok(make::concat(items, span))
    }

    pub(super) fn block(&mut self, own: &Arc<Definition>, span: Span) -> Parsed {
        let mut versions = self.blocks.get(&own.name).cloned().unwrap_or_default();
        if !versions.iter().any(|version| Arc::ptr_eq(version, own)) {
            versions.push(Arc::clone(own));
        }
        let outer = std::mem::replace(&mut self.inherited, versions);
        let linked = self.inherited_block(span);
        self.inherited = outer;
        linked
    }

    /// The next version of the block at hand, which is what `super()` prints.
    pub(super) fn inherited_block(&mut self, span: Span) -> Parsed {
        if self.inherited.is_empty() {
            return Ok(make::empty(span));
        }
        let version = self.inherited.remove(0);
        let linked = self.sequence(&version.body, span);
        self.inherited.insert(0, version);
        linked
    }

    /// Gives nothing for a name that is not in the project, since code may register it.
    pub(super) fn include(&mut self, inclusion: &Inclusion, tag: Span) -> Parsed<Option<Expr>> {
        self.size.includes += 1;
        let mut bindings = Vec::new();
        for (name, value) in &inclusion.bindings {
            bindings.push((name.clone(), self.value(value)?));
        }
        let context = match &inclusion.context {
            Some(Expr { kind: ExprKind::Name(name), .. }) if name == CONTEXT => None,
            Some(context) => Some(self.context_value(context)?),
            None => None,
        };
        let target = self.value(&inclusion.target)?;
        let (contexts, bound) = (self.contexts.len(), self.bound.len());
        self.contexts.extend(context);
        self.bound.extend(bindings.iter().map(|(name, _)| name.clone()));
        let blocks = std::mem::take(&mut self.blocks);
        // Jinja's blocks end at an include, and Mustache's reach through it.
        if self.syntax == Syntax::Handlebars {
            self.blocks.clone_from(&blocks);
            self.size.parts += blocks.len();
        }
        for block in &inclusion.blocks {
            self.blocks.entry(block.name.clone()).or_default().push(Arc::clone(block));
        }
        // A block may replace the part of a parent that leads back here.
        let guards = usize::from(!inclusion.blocks.is_empty());
        self.guards += guards;
        let included = self.included(&target, &bindings, tag);
        self.guards -= guards;
        self.blocks = blocks;
        self.contexts.truncate(contexts);
        self.bound.truncate(bound);
        if matches!(included, Ok(None)) && !inclusion.is_optional {
            self.note_gap(&target);
        }
        included
    }

    fn included(
        &mut self,
        target: &Expr,
        bindings: &[(Name, Expr)],
        tag: Span,
    ) -> Parsed<Option<Expr>> {
        let body = match &target.kind {
            ExprKind::Text(name) => self.named(name.as_str(), tag)?,
            ExprKind::List(names) => {
                let mut found =
                    names.iter().filter_map(|it| self.library.resolve(tag.file, it.as_text()?));
                found.next().map(|partial| self.partial(&partial, tag)).transpose()?
            }
            _ => return self.computed(target, bindings, tag).map(Some),
        };
        Ok(body.map(|body| placed(body, bindings.to_vec(), tag)))
    }

    fn named(&mut self, name: &str, tag: Span) -> Parsed<Option<Expr>> {
        let mut definition = self.definitions.get(name).cloned();
        if definition.is_none() {
            if let Some(partial) = self.library.resolve(tag.file, name) {
                // A Go file that only defines the template of its own name stands for it.
                let body = self.partial(&partial, tag)?;
                definition = self.definitions.get(name).cloned();
                if definition.is_none() {
                    return Ok(Some(body));
                }
            } else if self.syntax == Syntax::Go {
                definition = self.library.definitions_beside(tag.file).get(name).cloned();
            }
        }
        definition.map(|definition| self.definition(&definition, tag)).transpose()
    }

    /// A name such as `"styles/" ~ tone ~ ".j2"` chooses among the files that fit it.
    fn computed(&mut self, target: &Expr, bindings: &[(Name, Expr)], tag: Span) -> Parsed {
        let (start, end) = (edge(target, true), edge(target, false));
        let choices = match start.zip(end) {
            Some((start, end)) => self.library.matching(tag.file, start, end),
            None => Vec::new(),
        };
        if choices.is_empty() {
            return Ok(make::method(target.clone(), "include", Vec::new(), target.span));
        }
        let mut chain = make::empty(tag);
        self.guards += 1;
        self.depth += choices.len();
        for (name, partial) in choices.iter().rev() {
            let name = make::implied(name, target.span);
            let is_chosen = make::binary(Operator::Equal, target.clone(), name, target.span);
            let body = placed(self.partial(partial, tag)?, bindings.to_vec(), tag);
            chain = make::branch(is_chosen, body, chain, tag);
        }
        self.depth -= choices.len();
        self.guards -= 1;
        Ok(chain)
    }

    fn partial(&mut self, partial: &Partial, tag: Span) -> Parsed {
        let parsed = self.library.parse(partial, self.syntax);
        let nodes = parsed.as_ref().as_ref().map_err(Problem::clone)?;
        self.note_include(Span { file: partial.file, ..tag }, tag);
        self.enter(Target::Partial(partial.clone()), tag, |it| {
            it.template(nodes, extent(nodes, tag))
        })
    }

    fn definition(&mut self, definition: &Definition, tag: Span) -> Parsed {
        let span = extent(&definition.body, tag);
        self.note_include(span, tag);
        let target = Target::Definition(definition.name.clone());
        self.enter(target, tag, |linker| linker.sequence(&definition.body, span))
    }

    fn note_include(&mut self, body: Span, tag: Span) {
        if body.file != tag.file && !self.includes.contains(&body.file) {
            self.includes.push(body.file);
        }
    }

    pub(super) fn note_gap(&mut self, target: &Expr) {
        let Some(name) = target.as_text() else { return };
        let message = format!("`{name}` is not in the project, so the prompt is judged without it");
        self.gaps.push(Problem { span: target.span, message });
    }

    /// Recursion under a condition or loop ends at run time, so one round of it is enough.
    fn enter(
        &mut self,
        target: Target,
        tag: Span,
        link: impl FnOnce(&mut Self) -> Parsed,
    ) -> Parsed {
        let message = match self.active.iter().find(|(active, _)| *active == target) {
            Some(&(_, guards)) if guards < self.guards => return Ok(make::empty(tag)),
            Some((Target::Partial(partial), _)) => {
                format!("`{}` includes itself without end", self.library.path(partial.file))
            }
            Some((Target::Definition(name), _)) => format!("`{name}` calls itself without end"),
            None if self.active.len() == MAX_INCLUDE_DEPTH => {
                format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep")
            }
            None => {
                self.active.push((target, self.guards));
                let linked = link(self);
                self.active.pop();
                return linked;
            }
        };
        Err(Problem { span: tag, message })
    }

    pub(super) fn import(
        &mut self,
        target: &Expr,
        prefix: &Option<Name>,
        renamed: &[(Name, Name)],
    ) -> Parsed<()> {
        self.size.includes += 1;
        let partial =
            target.as_text().and_then(|name| self.library.resolve(target.span.file, name));
        let Some(partial) = partial else {
            self.note_gap(target);
            return Ok(());
        };
        let parsed = self.library.parse(&partial, self.syntax);
        let mut imported = Definitions::default();
        collect_definitions(parsed.as_ref().as_ref().map_err(Problem::clone)?, &mut imported);
        self.note_include(Span { file: partial.file, ..target.span }, target.span);
        self.size.parts += imported.len();
        for (name, definition) in imported {
            let aliases =
                renamed.iter().filter(|(old, _)| *old == name).map(|(_, new)| new.clone());
            for alias in
                aliases.chain(prefix.iter().map(|prefix| format!("{prefix}.{name}").into()))
            {
                self.definitions.insert(alias, Arc::clone(&definition));
            }
            // The file's macros call one another by their own names.
            self.definitions.entry(name).or_insert(definition);
        }
        Ok(())
    }

    pub(super) fn call_macro(
        &mut self,
        definition: &Definition,
        arguments: &[Argument],
        span: Span,
    ) -> Parsed {
        let mut positional = arguments.iter().filter(|argument| argument.keyword.is_none());
        let mut bindings = Vec::new();
        for (name, default) in &definition.parameters {
            let named = || arguments.iter().find(|it| it.keyword.as_ref() == Some(name));
            let value =
                match positional.next().or_else(named).map(|it| &it.value).or(default.as_ref()) {
                    Some(value) => self.value(value)?,
                    None => Expr::new(ExprKind::Nothing, span),
                };
            bindings.push((name.clone(), value));
        }
        Ok(placed(self.definition(definition, span)?, bindings, span))
    }
}

fn placed(body: Expr, bindings: Vec<(Name, Expr)>, tag: Span) -> Expr {
    Expr::new(ExprKind::Include(Box::new(Include { bindings, body: Arc::new(body) })), tag)
}

fn prints_nothing(node: &Node) -> bool {
    match &node.kind {
        Kind::Emit(expr) => matches!(expr.kind, ExprKind::Assign { .. }),
        Kind::Section { head, .. } => matches!(**head, node::Head::Capture(_)),
        kind => matches!(kind, Kind::Import { .. }),
    }
}

fn extent(nodes: &[Node], fallback: Span) -> Span {
    let ends = nodes.first().zip(nodes.last());
    ends.map_or(fallback, |(first, last)| Span {
        end: last.span.end.max(first.span.end),
        ..first.span
    })
}

/// The fixed text that a concatenation starts or ends with.
fn edge(expr: &Expr, is_start: bool) -> Option<&str> {
    match &expr.kind {
        ExprKind::Concat(items) => {
            edge(if is_start { items.first() } else { items.last() }?, is_start)
        }
        ExprKind::Binary(Operator::Add, left, right) => {
            edge(if is_start { left } else { right }, is_start)
        }
        _ => expr.as_text(),
    }
}
