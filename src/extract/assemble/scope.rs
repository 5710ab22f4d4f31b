//! Lays out branches, loops and unordered collections.

use super::{Assembler, Slot};
use crate::base::Span;
use crate::flow::trail::StepKind;
use crate::flow::value::{FrameId, Guard, Kind, Place, Provenance, Repeat, Value};
use crate::form::{Language, Name};
use crate::model::{DisorderCause, Repeats, Role, Scope, ScopeKind, Usage};
use crate::semantic::{Summary, TermId, TermKind};

/// What a branch tests. Branches that test the same thing are one choice.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Test {
    Term(Place),
    Variable(FrameId, Name),
    Unseen(usize),
}

impl Assembler<'_, '_> {
    pub(super) fn choice(
        &mut self,
        guard: Option<Guard>,
        then: &Value,
        otherwise: &Value,
        slot: Slot,
    ) {
        let (test, is_negated) = match guard {
            Some(guard) if guard.is_caller => (Test::Term(guard.condition), false),
            Some(guard) => {
                self.condition(guard, [then, otherwise], slot);
                self.test_of(guard.condition)
            }
            None => (Test::Unseen(self.choices.len()), false),
        };
        let next = self.choices.len() as u32;
        let choice = *self.choices.entry(test).or_insert(next);
        let span = guard.filter(|it| !it.is_caller).map_or(self.prompt.span, |guard| guard.span);
        let (role, message) = (self.role, self.message);
        for (arm, value) in [(is_negated, then), (!is_negated, otherwise)] {
            if value.is_empty() {
                continue;
            }
            if self.message != message {
                self.start_message(role);
            }
            self.scoped(ScopeKind::Arm { choice, arm: arm.into() }, span, value, slot);
        }
    }

    fn test_of(&self, condition: Place) -> (Test, bool) {
        match &self.evaluator.frame(condition.frame).summary.term(condition.term).kind {
            TermKind::Not(inner) => {
                let (test, is_negated) = self.test_of(condition.beside(*inner));
                (test, !is_negated)
            }
            TermKind::Used { name, .. } | TermKind::Field { path: Some(name), .. } => {
                (Test::Variable(condition.frame, name.clone()), false)
            }
            _ => (Test::Term(condition), false),
        }
    }

    /// Following the conditions of code would load most of a project, so those are judged by name,
    /// and only where they pick among fixed texts.
    fn condition(&mut self, guard: Guard, arms: [&Value; 2], slot: Slot) {
        let frame = self.evaluator.frame(guard.condition.frame);
        if frame.language == Language::Template {
            let condition = self.evaluator.at(guard.condition);
            return self.inputs_of(&condition, Usage::Condition);
        }
        let is_fixed = |arm: &&Value| arm.is_empty() || arm.constant().is_some();
        if slot == Slot::Content
            && self.role == Role::System
            && arms.iter().all(is_fixed)
            && let Some((name, span)) =
                tested_name(&frame.summary, guard.condition.term, guard.span)
        {
            let tested =
                Value::input(Provenance::Hole(name.clone()), span).step(StepKind::Used, name, span);
            self.known_condition(&tested);
        }
    }

    pub(super) fn repeat(&mut self, repeat: &Repeat, slot: Slot) {
        let language = self.evaluator.program.language(repeat.span.file);
        let keeps_key_order = language.traits().keeps_key_order;
        let mut steps = repeat.over.trail.steps();
        if language == Language::Template
            && steps.next().is_none_or(|step| self.is_in_template(step.span))
        {
            self.inputs_of(&repeat.over, Usage::Iterated);
        }
        if shows_order(&repeat.body, slot, keeps_key_order) {
            self.unordered(&repeat.orders);
        }
        self.scoped(ScopeKind::Loop(Repeats::Unbounded), repeat.span, &repeat.body, slot);
    }

    /// A collection that is printed whole. Go prints and encodes a map in the order of its keys, and
    /// Rust's collections have no plain form as text.
    pub(super) fn collection(&mut self, collection: &Value, items: &Value, slot: Slot) {
        let Kind::Collection { order, .. } = collection.kind() else { return };
        let read =
            collection.trail.steps().find(|step| step.kind == StepKind::Used).map(|step| step.span);
        let is_sorted_on_the_way = order.as_ref().is_some_and(|order| {
            let language = self.evaluator.program.language(order.disorder.born.file);
            language == Language::Rust && slot == Slot::Content
                || order.disorder.cause == DisorderCause::HashMap
                    && (language.traits().prints_maps_sorted || slot != Slot::Content)
        });
        if !is_sorted_on_the_way
            && slot != Slot::Tool
            && let Some(order) = order
        {
            let orders = self.evaluator.orders_of(collection, read.unwrap_or(order.disorder.born));
            self.unordered(&orders);
        }
        self.lay_out(items, slot);
    }

    fn scoped(&mut self, kind: ScopeKind, span: Span, value: &Value, slot: Slot) {
        let parent = self.scope.replace(self.prompt.scopes.len());
        self.prompt.scopes.push(Scope { kind, span, parent });
        self.lay_out(value, slot);
        self.scope = parent;
    }
}

/// The variable or field that a condition tests, and where.
fn tested_name(summary: &Summary, condition: TermId, branch: Span) -> Option<(&Name, Span)> {
    let term = summary.untouched(condition);
    match &term.kind {
        TermKind::Not(inner) | TermKind::Binary(_, inner, _) => {
            tested_name(summary, *inner, branch)
        }
        TermKind::Field { path: Some(path), .. } => Some((path, term.span)),
        TermKind::Named { name, .. } => Some((name, Span { end: branch.start, ..branch })),
        _ => None,
    }
}

/// A loop that only sets fixed keys, or copies a schema from one map to another, shows no order.
fn shows_order(body: &Value, slot: Slot, is_ordered_mapping: bool) -> bool {
    let mut shows = false;
    body.pieces().for_each(|piece| {
        shows |= match piece.kind() {
            Kind::Record(_) => false,
            Kind::Item { key: Some(_), .. } if slot == Slot::Definition => is_ordered_mapping,
            _ => !piece.is_empty(),
        };
    });
    shows
}
