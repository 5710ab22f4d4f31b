//! Assignments. A change to a field makes a new value of the variable that holds it.

use super::{Builder, TermId, TermKind};
use crate::base::Span;
use crate::form::{Entry, Expr, ExprKind, Language, Name, Type};

impl Builder<'_> {
    /// In Go, `err := fill(&x)` is called for its changes as much as a bare `fill(&x)` is.
    pub(super) fn assigned_value(&mut self, target: &Expr, value: &Expr) -> TermId {
        match (&target.kind, &value.kind) {
            (ExprKind::Name(name), ExprKind::Call(callee, arguments))
                if name == "err" || name == "_" =>
            {
                self.call(callee, arguments, value.span, true)
            }
            _ => self.value(value),
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: TermId, declared: Option<Box<Type>>) {
        let span = target.span;
        match &target.kind {
            ExprKind::Name(name) => {
                let named =
                    self.push(TermKind::Named { name: name.clone(), value, declared }, span);
                self.variables.set(name, named);
            }
            ExprKind::Field(_, name) => {
                let named =
                    self.push(TermKind::Named { name: name.clone(), value, declared }, span);
                if name.eq_ignore_ascii_case("content") {
                    self.guarded_contents.extend(self.guard.map(|guard| (guard, named)));
                }
                self.store(target, named);
            }
            ExprKind::Index(..) => self.store(target, value),
            ExprKind::List(targets) => {
                for (index, inner) in targets.iter().enumerate() {
                    let is_rest = matches!(inner.kind, ExprKind::Spread(_));
                    let item = if is_rest {
                        value
                    } else {
                        self.push(TermKind::Unpacked(value, index), inner.span)
                    };
                    self.assign(inner, item, None);
                }
            }
            ExprKind::Record(_, entries) => {
                for entry in entries {
                    let rest =
                        entry.key.is_none().then(|| self.without(value, entries, entry.value.span));
                    let field = entry.key.as_ref().and_then(Expr::as_text).map_or(
                        rest.unwrap_or(value),
                        |key| {
                            self.push(
                                TermKind::Field { of: value, name: key.into(), path: None },
                                entry.value.span,
                            )
                        },
                    );
                    self.assign(&entry.value, field, None);
                }
            }
            ExprKind::Spread(inner) => self.assign(inner, value, None),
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

    /// Notes what a call may have done to a variable, or to a field of one.
    pub(super) fn change(&mut self, place: &Expr, changed: TermKind, span: Span) {
        let is_place =
            matches!(place.kind, ExprKind::Name(_) | ExprKind::Field(..) | ExprKind::Index(..));
        if is_place && self.is_variable(place) {
            let changed = self.push(changed, span);
            self.store(place, changed);
        }
    }

    /// Whether a place is in a variable that this function knows, and not in a module.
    pub(super) fn is_variable(&self, place: &Expr) -> bool {
        root_name(place).is_some_and(|name| self.variables.get(name).is_some())
    }

    fn store(&mut self, place: &Expr, value: TermId) {
        let (holder, addition) = match &place.kind {
            ExprKind::Name(name) => return self.variables.set(name, value),
            ExprKind::Field(holder, name) => {
                (holder, TermKind::Record { declared: None, entries: vec![(name.clone(), value)] })
            }
            ExprKind::Index(holder, key) => {
                (holder, TermKind::Item { key: Some(self.value(key)), value })
            }
            _ => return,
        };
        // Jinja's `set` reaches no further than a namespace's own fields.
        if root_name(holder).is_none()
            || self.language() == Language::Template && !self.is_variable(holder)
        {
            return;
        }
        let before = self.plain_value(holder);
        let addition = self.push(addition, place.span);
        let after = self.push(TermKind::Concat(vec![before, addition]), place.span);
        self.store(holder, after);
    }
}

pub(super) fn root_name(place: &Expr) -> Option<&Name> {
    match &place.kind {
        ExprKind::Name(name) => Some(name),
        ExprKind::Field(of, _) | ExprKind::Index(of, _) => root_name(of),
        _ => None,
    }
}
