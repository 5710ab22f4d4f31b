//! Markers that stay in a history from one call to the next, and so pile up.
//!
//! ```python
//! def say(self, text):
//!     self.messages.append(user(text))
//!     self.messages[-1]["cache_control"] = MARK  # never taken off again
//! ```

use super::bounds::Looping;
use super::search::{MarkedRequest, MarkerSearch};
use crate::base::Span;
use crate::flow::value::{FrameId, Kind, Value};
use crate::knowledge::{REQUESTS, any_within};
use crate::model::Repeats;
use crate::semantic::TermKind;

impl MarkerSearch<'_, '_> {
    /// The markers that a method which calls a model leaves in a list of turns that it adds to.
    pub fn marks_left_in_a_history(&mut self, frame: FrameId) -> Vec<Span> {
        let (program, own) = (self.evaluator.program, self.evaluator.frame(frame));
        let Some((function, after)) = own.function.zip(own.summary.receiver_after) else {
            return Vec::new();
        };
        let models = program.clues_in(function.file).map_or(&[][..], |it| &it.models);
        if !any_within(models, program.function(function).span) || self.reach.removes_any(program) {
            return Vec::new();
        }
        let fields = own.summary.terms().filter_map(|(_, term)| match &term.kind {
            TermKind::Field { of, name, .. }
                if REQUESTS.is_history(name)
                    && Some(own.summary.path(*of)) == program.function(function).receiver =>
            {
                Some(name)
            }
            _ => None,
        });
        let Some(field) = fields.min() else { return Vec::new() };
        let receiver = self.evaluator.at(frame.at(after));
        let grows = |turns: &Value| {
            matches!(turns.kind(), Kind::Join(..))
                && turns.pieces().any(|it| matches!(it.kind(), Kind::Item { key: None, .. }))
        };
        let turns = self.evaluator.written_field(&receiver, field).filter(grows);
        let marks = turns.and_then(|it| self.request(&it)).map(|it| it.marks).unwrap_or_default();
        marks
            .iter()
            .filter(|it| !it.route.is_optional && it.route.loops.is_empty())
            .map(|it| it.span)
            .collect()
    }
}

impl MarkedRequest {
    pub fn piled_up(mut self, kept: &[Span]) -> Self {
        let calls = Looping {
            walks: Vec::new(),
            over: Value::nothing(),
            repeats: Repeats::Unbounded,
            breaks: Vec::new(),
        };
        self.marks
            .iter_mut()
            .filter(|it| kept.contains(&it.span))
            .for_each(|it| it.route.loops.push(calls.clone()));
        self
    }
}
