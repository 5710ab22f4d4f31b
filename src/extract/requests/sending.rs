//! Follows a list of turns forwards, to tell whether a model gets it as a conversation.
//!
//! ```python
//! recent = history[-10:]
//! title = make_title(recent)           # another end
//! log.debug("\n".join(recent))         # text, and no longer turns
//! reply = llm.invoke([SYSTEM, *recent]) # sent
//! ```

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::base::Label;
use crate::base::names::last_segment;
use crate::extract::inspector::Inspector;
use crate::extract::sinks::{self, SinkKind};
use crate::flow::Target;
use crate::flow::value::{FrameId, Kind, Place};
use crate::form::{Name, Operator};
use crate::knowledge::{Effect, HINTS, REQUESTS};
use crate::provider::request::MODEL;
use crate::semantic::{Call, FunctionRef, Passing, Selector, TermId, TermKind};

/// Terms of one function that hold the list, and how it got there.
struct Visit {
    function: FunctionRef,
    seeds: Vec<TermId>,
    trail: Vec<Label>,
}

impl Inspector<'_> {
    /// The way from some terms of one function to a model, the nearest first.
    pub(super) fn way_to_a_model(
        &mut self,
        frame: FrameId,
        seeds: Vec<TermId>,
    ) -> Option<Vec<Label>> {
        let first = Visit { function: self.reference(frame), seeds, trail: Vec::new() };
        let (mut waiting, mut seen) = (VecDeque::from([first]), FxHashSet::default());
        while let Some(Visit { function, seeds, mut trail }) = waiting.pop_front() {
            let is_new = !seeds.is_empty() && seen.insert((function, seeds.clone()));
            let frame = self.open(function);
            if !is_new || self.is_a_side_task(frame) || !self.spend() {
                continue;
            }
            let held = self.holders(frame, &seeds);
            if let Some(sent) = self.sending(frame, &held) {
                trail.push(Label::new(self.span(sent), "it is sent here"));
                return Some(trail);
            }
            for (function, seeds, step) in self.onward(frame, &held) {
                let trail = trail.iter().cloned().chain([step]).collect();
                waiting.push_back(Visit { function, seeds, trail });
            }
        }
        None
    }

    pub(super) fn is_a_side_task(&self, frame: FrameId) -> bool {
        let symbol = self.site_at(frame.at(TermId::NOTHING)).symbol;
        let owner = self.function(frame).owner.as_deref().unwrap_or_default();
        let file = self.program.stem(self.reference(frame).file);
        [&symbol, owner, file].iter().any(|name| REQUESTS.side_tasks.within(name))
    }

    /// For each term, whether it holds the turns of one of the seeds, and not as text.
    pub(super) fn holders(&self, frame: FrameId, seeds: &[TermId]) -> Vec<bool> {
        let (summary, mut held) = (self.summary(frame), Vec::new());
        for (id, term) in summary.terms() {
            let holds = |it: &TermId| held[it.0 as usize];
            let is_text = |it: &TermId| summary.literal(*it).is_some();
            let is_held = match &term.kind {
                _ if seeds.contains(&id) => true,
                TermKind::Concat(pieces) => pieces.iter().any(holds) && !pieces.iter().any(is_text),
                TermKind::Binary(Operator::Add | Operator::Or, left, right) => {
                    [left, right].into_iter().any(holds) && ![left, right].into_iter().any(is_text)
                }
                TermKind::Choice { then, otherwise, .. } => holds(then) || holds(otherwise),
                TermKind::Changed { before, call, .. } => {
                    let adds = |it: &Call| {
                        self.may_have(frame.at(id), it, Effect::mutates)
                            && it.arguments.iter().any(|it| holds(&it.value))
                    };
                    holds(before) || self.call(frame.at(*call)).is_some_and(adds)
                }
                TermKind::Call(call) => {
                    let subject = self.subject(frame.at(id)).map(|it| it.term);
                    let mut inputs = call.arguments.iter().map(|it| it.value).chain(subject);
                    inputs.any(|it| holds(&it)) && self.keeps_turns(frame.at(id), call)
                }
                TermKind::WrittenBack { of, path, after, .. } => {
                    holds(of) || holds(after) && !matches!(path.last(), Some(Selector::View))
                }
                TermKind::Field { of, name, .. } => {
                    holds(of) && (REQUESTS.is_history(name) || REQUESTS.turn_fields.is(name))
                }
                // `histories[chat]` after a store under that key.
                &TermKind::Index(of, key) if holds(&of) && !summary.path(key).is_empty() => summary
                    .depends(of, |it| {
                        matches!(summary.term(it).kind, TermKind::Item { key: Some(own), value }
                            if holds(&value) && summary.path(own) == summary.path(key))
                    }),
                TermKind::Index(..)
                | TermKind::Binary(..)
                | TermKind::Not(_)
                | TermKind::Other(_) => false,
                kind => kind.operands().iter().any(holds),
            };
            held.push(is_held);
        }
        held
    }

    /// `list(turns)`, `HumanMessage(turn.text)` and `convert_messages(turns)` all give turns.
    fn keeps_turns(&self, place: Place, call: &Call) -> bool {
        use Effect::*;
        let keeps = |it| {
            matches!(
                it,
                Keep | Copy
                    | Merge
                    | MergeInPlace
                    | Filter
                    | Map
                    | FlatMap
                    | Concat
                    | ConcatItems
                    | Slice
                    | Get
                    | Or
                    | Enumerate
                    | Reverse
            )
        };
        self.may_have(place, call, keeps) && !matches!(call.name.as_str(), "str" | "String")
            || (call.name.starts_with(char::is_uppercase)
                || REQUESTS.is_about_turns(&call.name)
                || HINTS.parsers.is(&call.name))
                && !REQUESTS.side_tasks.within(&call.name)
                && !HINTS.time_formatters.within(&call.name)
    }

    /// The request, the call of a model or the list with a system message that takes the turns.
    fn sending(&mut self, frame: FrameId, held: &[bool]) -> Option<Place> {
        let is_held = |term: TermId| held[term.0 as usize];
        let is_request = |entries: &[(&Name, TermId)]| {
            entries.iter().any(|(key, value)| REQUESTS.turn_keys.is(key) && is_held(*value))
                && entries
                    .iter()
                    .any(|(key, _)| MODEL.iter().any(|it| key.eq_ignore_ascii_case(it)))
        };
        let function = self.reference(frame);
        let (program, summary) = (self.program, self.summary(frame));
        let sends = |(id, term): (TermId, &crate::semantic::Term)| {
            let is_sent = match &term.kind {
                TermKind::Record { entries, .. } => {
                    is_request(&Vec::from_iter(entries.iter().map(|(key, value)| (key, *value))))
                }
                TermKind::Call(call) if call.arguments.iter().any(|it| is_held(it.value)) => {
                    is_request(&Vec::from_iter(call.keywords()))
                        || self.calls_a_model(frame.at(id))
                            && !REQUESTS.side_tasks.within(&self.path(frame.at(id)))
                            && self.given(frame.at(id)).iter().any(|it| {
                                is_held(it.place.term)
                                    && (it.name.is_empty() || REQUESTS.turn_keys.is(&it.name))
                            })
                }
                _ => false,
            };
            is_sent.then_some(id)
        };
        let listed = || {
            let sinks =
                sinks::in_function(program, function, program.speaks_of_models(function.file));
            sinks.into_iter().find(|it| it.kind == SinkKind::Messages && is_held(it.term))
        };
        let measured = sinks::only_measured(summary);
        let sent = summary.terms().filter_map(sends).find(|it| !measured.contains(it));
        sent.or_else(|| listed().map(|it| it.term)).map(|term| frame.at(term))
    }

    /// The functions that get the turns next: as an argument, as a result, or from a store.
    fn onward(&mut self, frame: FrameId, held: &[bool]) -> Vec<(FunctionRef, Vec<TermId>, Label)> {
        let (program, summary, function) =
            (self.program, self.summary(frame), self.reference(frame));
        let is_held = |term: TermId| held[term.0 as usize];
        let terms_of = |function: FunctionRef, is_seed: &dyn Fn(TermId, &TermKind) -> bool| {
            let terms = program.summary(function).terms();
            Vec::from_iter(terms.filter(|(id, it)| is_seed(*id, &it.kind)).map(|it| it.0))
        };
        let mut next = Vec::new();
        for (term, call) in summary.calls().filter(|it| !it.1.name.is_empty()) {
            for (position, argument) in
                call.arguments.iter().enumerate().filter(|it| is_held(it.1.value))
            {
                let Target::Functions(callees) = self.evaluator.target(frame.at(term), call) else {
                    break;
                };
                for callee in callees {
                    let Kind::Function { function: callee, .. } = *callee.kind() else { continue };
                    let index = match &argument.passing {
                        Passing::Keyword(name) => program
                            .function(callee)
                            .parameters
                            .iter()
                            .position(|it| it.name == name),
                        _ => Some(position),
                    };
                    let seeds = terms_of(
                        callee,
                        &|_, it| matches!(it, TermKind::Parameter(it) if Some(*it) == index),
                    );
                    next.push((callee, seeds, Label::new(argument.span, "passed here")));
                }
            }
        }
        let is_returned = is_held(summary.result);
        let is_changed = |after: &Option<TermId>| {
            after.is_some_and(|it| is_held(it) && summary.object(it) == it)
        };
        let changed = summary.parameters_after.iter().position(is_changed);
        let name = self.function(frame).name_span;
        if let Some(outer) = program
            .enclosing(function)
            .filter(|_| is_returned && self.function(frame).name.is_empty())
        {
            let is_it = |term| matches!(program.summary(outer).term(term).kind, TermKind::Closure(id) if id == function.id);
            let seeds = terms_of(
                outer,
                &|_, it| matches!(it, TermKind::Call(call) if call.arguments.iter().any(|it| is_it(it.value))),
            );
            next.push((outer, seeds, Label::new(name, "done for each message")));
        } else if is_returned || changed.is_some() {
            for &(call, _) in self.evaluator.calls_of(function).unwrap_or_default().iter() {
                let caller = self.reference(call.frame);
                let seeds = terms_of(caller, &|id, it| match it {
                    TermKind::Changed { call: by, argument: index @ Some(_), .. } => {
                        *index == changed && *by == call.term
                    }
                    _ => is_returned && id == call.term,
                });
                next.push((caller, seeds, Label::new(self.span(call), "taken here")));
            }
        }
        for (store, span) in self.stores(frame, held) {
            for reader in program.functions_mentioning(function.file, &store) {
                let seeds = terms_of(
                    reader,
                    &|_, it| matches!(it, TermKind::Field { name, .. } | TermKind::Free(name) if *name == store),
                );
                next.push((reader, seeds, Label::new(span, format!("kept in `{store}`"))));
            }
        }
        next
    }

    /// The fields and the variables of the module in which a function leaves the turns.
    pub(super) fn stores(&self, frame: FrameId, held: &[bool]) -> Vec<(Name, crate::base::Span)> {
        let summary = self.summary(frame);
        let writes = summary.terms().filter_map(|(_, term)| {
            let TermKind::Concat(pieces) = &term.kind else { return None };
            let &[object, write] = &pieces[..] else { return None };
            let write = summary.term(write);
            let (name, value) = match &write.kind {
                _ if write.span != term.span => return None,
                TermKind::Record { entries, .. } => entries.first()?.clone(),
                TermKind::Item { key: Some(_), value } => {
                    (last_segment(&summary.path(object)).into(), *value)
                }
                _ => return None,
            };
            held[value.0 as usize].then_some((name, term.span))
        });
        let globals = summary.module_writes.iter().filter(|it| held[it.1.0 as usize]);
        writes.chain(globals.map(|(name, term)| (name.clone(), summary.term(*term).span))).collect()
    }
}
