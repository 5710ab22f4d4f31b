//! Tells from a function's own code whether a conversation follows the messages that it makes.
//!
//! ```python
//! messages = [system(page)]; llm.ask(messages)  # sent as they are
//! def search(query): return system(found)       # a notice, somewhere among the turns
//! ```

use super::World;
use super::sinks::Sink;
use crate::knowledge::REQUESTS;
use crate::semantic::{Call, FunctionRef, Operand, Term, TermId, TermKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// They are all the turns of a request.
    Sent,
    /// A function that is about something else returns them.
    GivenAsANotice,
    Unknown,
}

pub fn of_list(world: &World, sink: &Sink) -> Fate {
    let (program, summary) = (&world.program, world.program.summary(sink.function));
    let language = program.language(sink.function.file);
    let is_it = |term: TermId| std::ptr::eq(summary.unnamed(term), summary.term(sink.term));
    let is_library = |call: &Call| program.library().may_have(language, &call.name, |_| true);
    let are_turns = |name: &str, term| {
        is_it(term) && (REQUESTS.turn_keys.is(name) || REQUESTS.is_history(name))
    };
    let (mut is_handed_over, mut is_passed, mut is_extended) = (false, false, false);
    for (_, term) in summary.terms() {
        match &term.kind {
            TermKind::Record { entries, .. } => {
                is_handed_over |=
                    entries.iter().any(|it| REQUESTS.turn_keys.is(&it.0) && is_it(it.1));
            }
            TermKind::Call(call) if !is_library(call) => {
                let mut positional = call.positional().map(|it| it.value);
                is_handed_over |= call.keywords().any(|(name, value)| are_turns(name, value))
                    || positional.any(|it| are_turns(&summary.path(it), it));
                is_passed |= call.arguments.iter().any(|it| is_it(it.value));
            }
            TermKind::Changed { before, call, .. } if is_it(*before) => {
                is_extended |= matches!(&summary.term(*call).kind, TermKind::Call(call)
                    if program.library().may_mutate(language, &call.name));
            }
            TermKind::Concat(_) | TermKind::Binary(..) | TermKind::Looped { .. } => {
                is_extended |= term.kind.operands().into_iter().any(is_it);
            }
            _ => {}
        }
    }
    let function = program.function(sink.function);
    let own = summary.term(sink.term);
    // What a generator yields is gathered into a list that has the span of its item.
    let is_a_list = match &own.kind {
        TermKind::Concat(pieces) => {
            pieces.last().is_none_or(|&it| summary.term(it).span != own.span)
        }
        kind => matches!(kind, TermKind::Changed { .. } | TermKind::Binary(..)),
    };
    let makes_prompts =
        function.name.is_empty() || program.known.sinks().makes_prompts(&function.name);
    let is_a_notice = !(is_handed_over || is_passed || is_a_list || makes_prompts);
    if is_handed_over
        && is_a_list
        && matches!(own.kind, TermKind::Concat(_))
        && !is_extended
        && !is_it(summary.result)
    {
        Fate::Sent
    } else if is_a_notice
        && (matches!(own.kind, TermKind::Concat(_))
            || summary.depends(summary.result, |it| it == sink.term))
    {
        Fate::GivenAsANotice
    } else {
        Fate::Unknown
    }
}

/// Whether a function calls a model itself, with no loop and nothing that is named like a history.
pub fn asks_once(world: &World, function: FunctionRef) -> bool {
    let (program, summary) = (&world.program, world.program.summary(function));
    // A builder's `.messages([system, question])`.
    let is_given_a_fixed_list = |method| {
        let is_item = |it: &TermId| matches!(summary.term(*it).kind, TermKind::Item { .. });
        let is_fixed = |it: &Operand| matches!(&summary.term(it.value).kind, TermKind::Concat(pieces) if pieces.iter().all(is_item));
        summary
            .calls()
            .any(|(_, call)| call.callee == method && call.arguments.first().is_some_and(is_fixed))
    };
    let is_history = |(id, term): (TermId, &Term)| match &term.kind {
        TermKind::Record { entries, .. } => entries.iter().any(|it| REQUESTS.turn_keys.is(&it.0)),
        TermKind::Call(call) => call.keywords().any(|it| REQUESTS.turn_keys.is(it.0)),
        TermKind::Parameter(_) | TermKind::Field { .. } | TermKind::Named { .. } => {
            REQUESTS.is_history(&summary.path(id)) && !is_given_a_fixed_list(id)
        }
        _ => false,
    };
    let sinks = program.known.sinks();
    // `ask(system_prompt=…, question=…)` has no object in which to keep earlier turns.
    let takes_both = |call: &Call| {
        matches!(summary.unnamed(call.callee).kind, TermKind::Free(_))
            && call.keywords().any(|it| sinks.is_system_prompt(it.0))
            && call.keywords().any(|it| sinks.question_keys.iter().any(|key| key == it.0))
    };
    let mut calls = summary.calls().filter(|it| summary.loops_around(it.0).next().is_none());
    calls.any(|it| program.known.caches().model_calls.ends(&summary.path(it.0)) || takes_both(it.1))
        && !summary.terms().any(is_history)
}
