//! Keeps the names of one object in step.
//!
//! After `last = turns[-1]`, `last` is an *alias* of a part of `turns`, and a change to it is
//! written back there. After `blocks = [first]`, `blocks` is a *holder* of `first`, and is built
//! again when `first` changes. A parameter is an alias of a hidden variable that stands for the
//! caller's object, so that assigning to it changes nothing for the caller.

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::{Builder, Selector, TermId, TermKind};
use crate::base::Span;
use crate::form::{Expr, ExprKind, Language, Name, Operator};
use crate::knowledge::Effect;

#[derive(Default)]
pub struct Aliases {
    of: FxHashMap<Name, Alias>,
    holders: FxHashMap<Name, Vec<Name>>,
    /// How often each variable has been given another object.
    assignments: FxHashMap<Name, u32>,
}

/// A variable, or a part of one.
#[derive(Clone)]
pub struct ObjectPart {
    root: Name,
    path: Vec<Selector>,
}

#[derive(Clone)]
struct Alias {
    part: ObjectPart,
    /// The root's count of assignments. It is no alias of an object that the root gets later.
    assignments: u32,
    /// How many branches were open when it was made.
    depth: usize,
    /// Assigning to it changes the part, as Rust's `*field = value` does.
    is_reference: bool,
}

impl ObjectPart {
    pub fn then(mut self, key: Selector) -> Self {
        if matches!(self.path.last(), Some(Selector::View)) {
            self.path.pop();
        }
        self.path.push(key);
        self
    }
}

impl Builder<'_> {
    /// The part of a variable that an expression stands for, given the expression's term.
    pub(super) fn part_named(&mut self, expr: &Expr, term: TermId) -> Option<ObjectPart> {
        let (module, library) = self.code?;
        match (&expr.kind, self.terms[term.0 as usize].kind.clone()) {
            (ExprKind::Name(root), _) => self
                .variables
                .get(root)
                .map(|_| ObjectPart { root: root.clone(), path: Vec::new() }),
            (ExprKind::Field(holder, _), TermKind::Field { of, name, .. }) => {
                Some(self.part_named(holder, of)?.then(Selector::Field(name)))
            }
            (ExprKind::Index(holder, _), TermKind::Index(of, key)) => {
                Some(self.part_named(holder, of)?.then(Selector::Item(key)))
            }
            (ExprKind::Slice { of: list, .. }, TermKind::Slice { of, .. }) => {
                Some(self.part_named(list, of)?.then(Selector::View))
            }
            (ExprKind::Binary(Operator::Or, first, _), TermKind::Binary(_, term, _)) => {
                self.part_named(first, term)
            }
            // Python's `cast(dict, block)` is the block.
            (ExprKind::Call(_, written), TermKind::Call(call))
                if call.name == "cast" && module.language == Language::Python =>
            {
                self.part_named(&written.get(1)?.value, call.arguments.get(1)?.value)
            }
            (ExprKind::Call(callee, written), TermKind::Call(call)) => {
                let as_method = match (&callee.kind, &self.terms[call.callee.0 as usize].kind) {
                    (ExprKind::Field(subject, _), &TermKind::Field { of, .. }) => library
                        .method(module.language, &call.name)
                        .map(|it| (it, &**subject, of, 0)),
                    _ => None,
                };
                let (effect, subject, term, next) = as_method.or_else(|| {
                    let effect = library.function(module.language, &callee.path()?)?;
                    Some((effect, &written.first()?.value, call.arguments.first()?.value, 1))
                })?;
                let part = self.part_named(subject, term)?;
                let position = match effect {
                    Effect::Get => {
                        return Some(part.then(Selector::Item(call.arguments.get(next)?.value)));
                    }
                    Effect::First => TermKind::Number(0.0),
                    Effect::Last => TermKind::Number(-1.0),
                    Effect::Pick => TermKind::Other(Vec::new()),
                    Effect::Keep | Effect::Or => return Some(part),
                    Effect::Slice
                    | Effect::Head
                    | Effect::Filter
                    | Effect::Reverse
                    | Effect::Enumerate
                    | Effect::Items
                    | Effect::Values => return Some(part.then(Selector::View)),
                    _ => return None,
                };
                Some(part.then(Selector::Item(self.push(position, expr.span))))
            }
            _ => None,
        }
    }

    /// Where the items of a loop come from. What any call or slice gives is taken for a view.
    pub(super) fn list_named(&mut self, expr: &Expr, term: TermId) -> Option<(ObjectPart, TermId)> {
        let part = self.part_named(expr, term)?;
        let is_view = matches!(expr.kind, ExprKind::Call(..) | ExprKind::Slice { .. });
        Some((if is_view { part.then(Selector::View) } else { part }, term))
    }

    /// Notes that a variable is given another object. Says whether that goes through to its part.
    pub(super) fn rebind(
        &mut self,
        name: &Name,
        part: Option<ObjectPart>,
        is_local: bool,
        is_reference: bool,
    ) -> bool {
        let (aliases, depth) = (&mut self.aliases, self.guards.len());
        if !is_local && aliases.of.get(name).is_some_and(|alias| alias.is_reference) {
            return true;
        }
        // `turns = turns or []` keeps the object.
        if part.as_ref().is_some_and(|it| it.root == name && it.path.is_empty()) {
            return false;
        }
        *aliases.assignments.entry(name.clone()).or_default() += 1;
        aliases.holders.remove(name);
        match part.filter(|part| part.root != name) {
            Some(part) => self.link(name, part, is_reference),
            // After `if not turns: turns = []`, it may still be what it was.
            None if aliases.of.get(name).is_some_and(|alias| alias.depth < depth) => {}
            None => drop(aliases.of.remove(name)),
        }
        false
    }

    fn link(&mut self, name: &Name, part: ObjectPart, is_reference: bool) {
        let assignments = self.aliases.assignments.get(&part.root).copied().unwrap_or(0);
        let is_reference = is_reference && self.language().traits().has_pointers;
        let alias = Alias { part, assignments, depth: self.guards.len(), is_reference };
        self.aliases.of.insert(name.clone(), alias);
    }

    /// Makes a hidden variable that follows the changes to a variable's present object.
    pub(super) fn share(&mut self, name: &Name, object: TermId, is_reference: bool) -> Name {
        let root = format_compact!("$@{}", object.0);
        self.variables.set(&root, object);
        self.link(name, ObjectPart { root: root.clone(), path: Vec::new() }, is_reference);
        root
    }

    /// Notes the variables that an expression puts in a holder.
    pub(super) fn hold(&mut self, holder: &Name, held: &Expr) {
        match &held.kind {
            ExprKind::Name(name) if name != holder && self.variables.get(name).is_some() => {
                let holders = self.aliases.holders.entry(name.clone()).or_default();
                if holders.last() != Some(holder) {
                    holders.push(holder.clone());
                }
            }
            ExprKind::List(_) | ExprKind::Record(..) | ExprKind::Binary(Operator::Add, ..) => {
                held.for_each_child(&mut |inner| self.hold(holder, inner));
            }
            _ => {}
        }
    }

    /// Gives a variable's object new contents, under all its names.
    pub(super) fn update(&mut self, name: &Name, after: TermId, span: Span) {
        self.spread(name, after, span, &mut Vec::new());
    }

    fn spread(&mut self, name: &Name, after: TermId, span: Span, done: &mut Vec<Name>) {
        if done.contains(name) {
            return;
        }
        done.push(name.clone());
        let before = self.variables.get(name);
        self.variables.set(name, after);
        let Some(before) = before else { return };
        let count = |root| self.aliases.assignments.get(root).copied().unwrap_or(0);
        let alias = self.aliases.of.get(name).filter(|it| it.assignments == count(&it.part.root));
        if let Some(part) = alias.map(|alias| alias.part.clone())
            && let Some(whole) = self.with_part(&part, before, after, span)
        {
            self.spread(&part.root, whole, span, done);
        }
        if matches!(self.terms[after.0 as usize].kind, TermKind::Changed { is_meant: false, .. }) {
            return;
        }
        for holder in self.aliases.holders.get(name).cloned().unwrap_or_default() {
            let Some(old) = self.variables.get(&holder) else { continue };
            let new = self.rebuilt(old, &mut FxHashMap::from_iter([(before, after)]), before);
            if new != old {
                self.spread(&holder, new, span, done);
            }
        }
    }

    pub(super) fn write_back(
        &mut self,
        part: &ObjectPart,
        before: TermId,
        after: TermId,
        span: Span,
    ) {
        if let Some(whole) = self.with_part(part, before, after, span) {
            self.update(&part.root, whole, span);
        }
    }

    fn with_part(
        &mut self,
        part: &ObjectPart,
        before: TermId,
        after: TermId,
        span: Span,
    ) -> Option<TermId> {
        let (of, path) = (self.variables.get(&part.root)?, part.path.clone());
        Some(if path.is_empty() {
            after
        } else {
            self.push(TermKind::WrittenBack { of, path, before, after }, span)
        })
    }

    /// A list or record with new terms in place of old ones. None before `oldest` can hold any.
    fn rebuilt(
        &mut self,
        id: TermId,
        new: &mut FxHashMap<TermId, TermId>,
        oldest: TermId,
    ) -> TermId {
        if let Some(&known) = new.get(&id).or((id < oldest).then_some(&id)) {
            return known;
        }
        let mut kind = self.terms[id.0 as usize].kind.clone();
        let inner: Vec<&mut TermId> = match &mut kind {
            TermKind::Named { value, .. }
            | TermKind::Used { value, .. }
            | TermKind::Item { value, .. } => vec![value],
            TermKind::Concat(pieces) => pieces.iter_mut().collect(),
            TermKind::Record { entries, .. } => entries.iter_mut().map(|it| &mut it.1).collect(),
            TermKind::Call(call) => call.arguments.iter_mut().map(|it| &mut it.value).collect(),
            TermKind::Changed { before: first, call: second, .. }
            | TermKind::Binary(Operator::Add, first, second)
            | TermKind::Choice { then: first, otherwise: second, .. } => vec![first, second],
            _ => Vec::new(),
        };
        let mut is_changed = false;
        for term in inner {
            let rebuilt = self.rebuilt(*term, new, oldest);
            is_changed |= std::mem::replace(term, rebuilt) != rebuilt;
        }
        let rebuilt = if is_changed { self.push(kind, self.terms[id.0 as usize].span) } else { id };
        new.insert(id, rebuilt);
        rebuilt
    }
}
