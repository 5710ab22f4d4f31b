//! Assignments. A change to a field makes a new value of the variable that holds it.

use super::alias::ObjectPart;
use super::{Builder, Selector, TermId, TermKind};
use crate::base::Span;
use crate::form::{Entry, Expr, ExprKind, FunctionId, Import, Language, Name, Operator, Type};

/// What an assignment knows besides its value.
#[derive(Clone, Default)]
pub struct Assignment {
    pub declared: Option<Box<Type>>,
    /// Where the value is taken from.
    pub part: Option<ObjectPart>,
    /// It makes no new variable.
    pub is_to_outer: bool,
    /// A pattern took it out of a record, which in Rust gives a reference.
    pub is_from_pattern: bool,
}

impl Builder<'_> {
    pub(super) fn assignment(&mut self, target: &Expr, value: &Expr, how: Assignment) -> TermId {
        let term = self.value(value);
        let part = self.part_named(value, term);
        self.assign(target, term, Assignment { part, ..how });
        if let Some(holder) = root_name(target).filter(|_| self.code.is_some()) {
            self.hold(holder, value);
        }
        term
    }

    pub(super) fn assign(&mut self, target: &Expr, value: TermId, how: Assignment) {
        let span = target.span;
        let inner = |part| Assignment { declared: None, part, ..how.clone() };
        match &target.kind {
            ExprKind::Name(name) => {
                let Assignment { declared, part, is_to_outer, is_from_pattern } = how;
                let named =
                    self.push(TermKind::Named { name: name.clone(), value, declared }, span);
                if is_to_outer && self.is_of_module(name) {
                    self.module_writes.push((name.clone(), named));
                }
                match self.rebind(name, part, !is_to_outer, is_from_pattern) {
                    true => self.update(name, named, span),
                    false => self.variables.set(name, named),
                }
            }
            // `list.length = 0` puts nothing in it.
            ExprKind::Field(_, name)
                if name == "length" && self.language() == Language::TypeScript => {}
            ExprKind::Field(_, name) => {
                let named = self.push(
                    TermKind::Named { name: name.clone(), value, declared: how.declared },
                    span,
                );
                if name.eq_ignore_ascii_case("content") {
                    let guard = self.guard(0, span);
                    self.guarded_contents.extend(guard.map(|guard| (guard, named)));
                }
                self.store(target, named);
            }
            ExprKind::Index(..) => self.store(target, value),
            ExprKind::List(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let item = match target.kind {
                        ExprKind::Spread(_) => value,
                        _ => self.push(TermKind::Unpacked(value, index), target.span),
                    };
                    // In Go, `block, ok := item.(map[string]any)` gives the item itself.
                    let is_itself = index == 0 && self.language().traits().returns_errors;
                    self.assign(target, item, if is_itself { how.clone() } else { inner(None) });
                }
            }
            ExprKind::Record(_, entries) => {
                for entry in entries {
                    let span = entry.value.span;
                    let key = entry.key.as_ref().and_then(Expr::as_text).map(Name::from);
                    let field = match key.clone() {
                        Some(name) => {
                            self.push(TermKind::Field { of: value, name, path: None }, span)
                        }
                        None if entry.key.is_none() => self.without(value, entries, span),
                        None => value,
                    };
                    let part = how
                        .part
                        .clone()
                        .zip(key)
                        .map(|(part, key)| part.then(Selector::Field(key)));
                    self.assign(
                        &entry.value,
                        field,
                        Assignment { is_from_pattern: true, ..inner(part) },
                    );
                }
            }
            ExprKind::Spread(rest) => self.assign(rest, value, inner(None)),
            // `del list[a:b]` is a store of nothing under that range.
            ExprKind::Slice { of, from, to } if value == TermId::NOTHING => {
                let nothing = || Box::new(Expr::new(ExprKind::Nothing, span));
                let [from, to] = [from, to].map(|it| it.clone().unwrap_or_else(nothing));
                let range = Expr::new(ExprKind::Binary(Operator::Range, from, to), span);
                self.store(&Expr::new(ExprKind::Index(of.clone(), range.into()), span), value);
            }
            _ => {}
        }
    }

    /// What is left of a record once a pattern has taken its keys.
    fn without(&mut self, record: TermId, taken: &[Entry], span: Span) -> TermId {
        let keys = taken.iter().filter_map(|entry| entry.key.as_ref()?.as_text());
        let entries = keys.map(|key| (key.into(), TermId::NOTHING)).collect();
        let cleared = self.push(TermKind::Record { declared: None, entries }, span);
        self.push(TermKind::Concat(vec![record, cleared]), span)
    }

    /// Notes what a call may do to its receiver, or to the argument at an index.
    pub(super) fn change(
        &mut self,
        place: &Expr,
        before: TermId,
        call: TermId,
        argument: Option<usize>,
        is_meant: bool,
    ) {
        let span = self.terms[call.0 as usize].span;
        let changed = |before| TermKind::Changed { before, call, argument, is_meant };
        if is_meant && self.is_variable(place) {
            let after = self.push(changed(before), span);
            self.store(place, after);
        } else if let Some(part) = self.part_named(place, before) {
            // An earlier argument of the same call may have changed the variable already.
            let before = place.path().and_then(|name| self.variables.get(&name)).unwrap_or(before);
            let after = self.push(changed(before), span);
            self.write_back(&part, before, after, span);
        } else if let ExprKind::Name(name) = &place.kind
            && is_meant
            && self.is_of_module(name)
        {
            let added = self.push(changed(TermId::NOTHING), span);
            self.module_writes.push((name.clone(), added));
        }
    }

    /// Whether a function uses a name that the top-level code of its file assigns or imports.
    fn is_of_module(&self, name: &Name) -> bool {
        let Some((module, _)) = self.code else { return false };
        let top_level = &module.functions[FunctionId::TOP_LEVEL.0 as usize];
        let assigns = |statement: &Expr| matches!(&statement.kind, ExprKind::Assign { target, .. } if target.last_name() == Some(name));
        let is_own =
            self.variables.get(name).is_some() && self.module_writes.iter().all(|it| it.0 != name);
        let binds = |it: &Import| it.member.is_some() && (it.local == *name || it.local.is_empty());
        !is_own
            && self.terms[0].span != top_level.span
            && (top_level.body.iter().any(assigns) || module.imports.iter().any(binds))
    }

    /// Whether a place is in a variable that this function knows, and not in a module.
    pub(super) fn is_variable(&self, place: &Expr) -> bool {
        root_name(place).is_some_and(|name| self.variables.get(name).is_some())
    }

    fn store(&mut self, place: &Expr, value: TermId) {
        let (holder, addition) = match &place.kind {
            ExprKind::Name(name) => return self.update(name, value, place.span),
            ExprKind::Field(holder, name) => {
                (holder, TermKind::Record { declared: None, entries: vec![(name.clone(), value)] })
            }
            ExprKind::Index(holder, key) => {
                (holder, TermKind::Item { key: Some(self.value(key)), value })
            }
            _ => return,
        };
        // Jinja's `set` reaches no further than a namespace's own fields.
        if self.language() == Language::Template && !self.is_variable(holder) {
            return;
        }
        let before = self.plain_value(holder);
        let addition = self.push(addition, place.span);
        if let (ExprKind::Index(..), ExprKind::Name(table)) = (&place.kind, &holder.kind)
            && self.is_of_module(table)
        {
            self.module_writes.push((table.clone(), addition));
        }
        let after = self.push(TermKind::Concat(vec![before, addition]), place.span);
        if root_name(holder).is_some() {
            self.store(holder, after);
        } else if let Some(part) = self.part_named(holder, before) {
            self.write_back(&part, before, after, place.span);
        }
    }
}

pub(super) fn root_name(place: &Expr) -> Option<&Name> {
    match &place.kind {
        ExprKind::Name(name) => Some(name),
        ExprKind::Field(of, _) | ExprKind::Index(of, _) => root_name(of),
        _ => None,
    }
}
