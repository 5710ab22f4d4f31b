//! Markers that may land on a thinking block, which cannot carry one.
//!
//! ```python
//! if turn["role"] == "assistant":
//!     turn["content"][-1]["cache_control"] = MARK  # a reply may end while it is still thinking
//! ```

use super::bounds::Looping;
use super::conditions::{Loops, Symbol, symbol};
use super::search::{MarkerSearch, Route};
use crate::base::Span;
use crate::base::names::same;
use crate::flow::value::{Input, Kind, Place, Provenance, Value};
use crate::form::Language;
use crate::knowledge::{MARKERS, Section};
use crate::model::{Repeats, Role, Severity};
use crate::semantic::TermKind;

impl MarkerSearch<'_, '_> {
    /// Where a block is picked from a turn that may be the assistant's. Both offsets are from the end.
    pub(super) fn may_be_thinking(
        &self,
        block: &Value,
        turn: i64,
        offset: i64,
        route: &Route,
    ) -> Option<(Span, Severity)> {
        let (picked, message) = block.pieces().find_map(|piece| {
            let Kind::Input(Input { origin: Provenance::ItemOf(list), span, .. }) = piece.kind()
            else {
                return None;
            };
            Some((*span, self.holder_of(list).filter(|it| same(it.1, "content"))?.0))
        })?;
        let is_a_window = |it: &Looping| matches!(it.repeats, Repeats::AtMost(2..));
        let severity = match route.role {
            Some(tested) if tested == (Role::Assistant, message) => Severity::Warning,
            // Thinking comes just before a reply's text, and last only in a reply that was cut short.
            None if offset == -2 => Severity::Warning,
            None if turn < -1 || route.loops.iter().any(is_a_window) => Severity::Note,
            _ => return None,
        };
        let mentions = |word: &String| self.evaluator.program.mentions(picked.file, word);
        let is_a_turn = route.section == Some(Section::Messages);
        (is_a_turn && MARKERS.thinking.iter().all(mentions)).then_some((picked, severity))
    }

    /// A field's object and name. The object goes by its code, as each `turns[at]` is a new value.
    pub(super) fn holder_of<'v>(&self, field: &'v Value) -> Option<(Symbol, &'v str)> {
        let Provenance::Field(of, name) = field.origin()? else { return None };
        let Kind::Input(input) = of.first_piece().kind() else { return None };
        Some((symbol(self.evaluator.program.written(input.span)), name))
    }

    /// A test that ends in an error is no condition of the marker, so all since the pick count too.
    pub(super) fn is_type_tested(&mut self, picked: Span, route: &Route) -> bool {
        let (program, mut tests) = (self.evaluator.program, route.conditions.clone());
        for step in Vec::from_iter(route.put.into_iter().flat_map(|it| self.evaluator.chain(it))) {
            let frame = self.evaluator.frame(step.frame);
            let Some(function) = frame.function.map(|it| program.function(it).span) else { break };
            let start = if function.contains(picked) { picked.start } else { 0 };
            let since = frame.summary.terms().filter(|(id, term)| {
                *id < step.term
                    && term.span.start >= start
                    && matches!(term.kind, TermKind::Binary(..))
            });
            tests.extend(since.map(|it| step.beside(it.0)));
            if start > 0 {
                // Rust reaches a typed block's marker by a pattern, which names its type.
                let is_typed = frame.language == Language::Rust
                    && !program.written(function).contains("\"cache_control\"");
                return is_typed || tests.into_iter().any(|it| self.tests_a_type(it));
            }
        }
        true
    }

    /// Whether a condition may tell one type of block from another.
    fn tests_a_type(&mut self, at: Place) -> bool {
        let frame = self.evaluator.frame(at.frame);
        let inner = match &frame.summary.unnamed(at.term).kind {
            _ if !self.evaluator.spend() => return true,
            TermKind::Field { name, .. } | TermKind::Free(name) => {
                return MARKERS.block_types.within(name);
            }
            TermKind::Text(text) => return MARKERS.block_types.within(text.as_str()),
            TermKind::Index(_, key) => vec![*key],
            // A function of the project may test anything of an item that it is given.
            TermKind::Call(call)
                if !self.evaluator.program.library().may_have(
                    frame.language,
                    &call.name,
                    |_| true,
                ) =>
            {
                let mut given = call.arguments.iter().map(|it| it.value).chain([call.callee]);
                return given.any(|it| {
                    let value = self.evaluator.at(at.beside(it));
                    self.rounds_of(&value).iter().any(|it| matches!(it, Loops::OverList(_)))
                });
            }
            TermKind::Call(call) => call.arguments.iter().map(|it| it.value).collect(),
            kind @ (TermKind::Not(_) | TermKind::Binary(..) | TermKind::Other(_)) => {
                kind.operands()
            }
            _ => Vec::new(),
        };
        inner.into_iter().any(|it| self.tests_a_type(at.beside(it)))
    }
}
