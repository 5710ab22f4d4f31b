//! Tells a clock or a random value that is read for each request from one that is read once.
//!
//! ```python
//! class Call:
//!     def __init__(self): self.id = uuid4()  # once for a conversation
//!     def turn(self): send(key=uuid4())      # for each request
//! ```

use super::World;
use super::inspector::{Control, leaves};
use crate::base::{Label, Span};
use crate::extract::sinks::Sink;
use crate::flow::Evaluator;
use crate::flow::trail::StepKind;
use crate::flow::value::{Kind, Making, Place, Provenance, Value};
use crate::form::{Expr, ExprKind, FunctionId, Operator};
use crate::knowledge::{HINTS, any_within};
use crate::model::cache::KeyPart;
use crate::model::{self, Evidence, Precision, Tier};
use crate::semantic::{FunctionRef, Program, Term, TermId, TermKind};
use crate::tier::{Context, Purpose, Verdict};

/// Further up, `main` calls everything once.
const MAX_SET_UP_DEPTH: usize = 1;

/// Whether one reading serves many requests: it is made as a module or an object is set up, before
/// the loop that sends them, or on first use.
pub fn is_read_once(evaluator: &mut Evaluator, read: Place, sink: Option<Place>) -> bool {
    if evaluator.chain(read).any(|it| is_kept(evaluator, it)) {
        return true;
    }
    let start = evaluator.chain(read).last().unwrap_or(read);
    let frame = evaluator.frame(start.frame);
    let sink = sink.filter(|it| evaluator.frame(it.frame).function == frame.function);
    match sink.and_then(|sink| frame.summary.loops_around(sink.term).map(|it| it.0).max()) {
        Some(rounds) => frame.summary.loops_around(start.term).all(|it| it.0 != rounds),
        None => is_in_a_set_up(evaluator, start, MAX_SET_UP_DEPTH),
    }
}

/// Whether only the first call of a function comes to a place, and later ones get what that made.
fn is_kept(evaluator: &Evaluator, place: Place) -> bool {
    let function = evaluator.function_of(place.frame);
    function.is_some_and(|it| is_kept_in(evaluator.program, it, evaluator.term(place).span))
}

/// The same, for the place where a value is looked up or named.
pub fn is_kept_at(program: &Program, span: Span) -> bool {
    let mut functions = program.functions_at(span.file, &[span.start]).into_iter();
    functions.any(|it| is_kept_in(program, it, span))
}

fn is_kept_in(program: &Program, function: FunctionRef, span: Span) -> bool {
    let (definition, summary) = (program.function(function), program.summary(function));
    let is_a_memoiser = |&it: &TermId| {
        matches!(program.known.caches().memoiser(&summary.path(it)), Some(it) if it.ttl.is_none())
            && !program.written(summary.term(it).span).to_lowercase().contains("ttl")
            || summary.path(it).ends_with("cached_property")
    };
    let runs_it_once = |function: FunctionRef| {
        let summary = program.summary(function);
        let holds_it =
            |it: &Term| matches!(it.kind, TermKind::Closure(_)) && it.span.contains(span);
        summary.calls().any(|(term, call)| {
            call.arguments.iter().any(|it| holds_it(summary.term(it.value)))
                && HINTS.once.within(&summary.path(term))
        })
    };
    let outlasts = |slot: &Expr| match &slot.kind {
        ExprKind::Field(of, _) => of.path().is_some() && of.path() == definition.receiver,
        ExprKind::Name(name) => summary.module_writes.iter().any(|it| it.0 == name),
        _ => false,
    };
    let has_slots = definition.receiver.is_some() || !summary.module_writes.is_empty();
    let control = if has_slots { Control::of(definition) } else { Control::default() };
    let slots = control.assignments.iter().map(|&(slot, value)| match &slot.kind {
        ExprKind::Index(table, _) => (&**table, value),
        _ => (slot, value),
    });
    let guards = Vec::from_iter(control.branches.iter().filter_map(|branch| {
        let (slot, is_empty_then) = tested_for_a_value(branch.condition);
        let is_then =
            branch.arm_with(span).map_or(!leaves(branch.then), |it| std::ptr::eq(it, branch.then));
        (branch.guards(span) && is_then == is_empty_then).then_some((slot, branch))
    }));
    let fills_a_slot = slots.filter(|it| span.start < it.1.span.end).any(|(slot, value)| {
        let is_it = |it: &Expr| it.path() == slot.path() && outlasts(slot);
        matches!(&value.kind, ExprKind::Binary(Operator::Or, old, new) if new.span.contains(span) && is_it(old))
            || guards.iter().any(|(tested, branch)| branch.guards(slot.span) && is_it(tested))
    });
    fills_a_slot
        || definition.parameters.is_empty() && summary.decorators.iter().any(is_a_memoiser)
        || program.enclosing(function).into_iter().chain([function]).any(runs_it_once)
}

/// `slot` in `if not slot`, `if slot != ""` and `if key in slot`, and whether the test holds while it is empty.
fn tested_for_a_value(test: &Expr) -> (&Expr, bool) {
    match &test.kind {
        ExprKind::Not(inner) => {
            let (slot, is_empty) = tested_for_a_value(inner);
            (slot, !is_empty)
        }
        ExprKind::Binary(operator @ (Operator::Equal | Operator::NotEqual), slot, other)
            if matches!(other.kind, ExprKind::Nothing) || other.as_text() == Some("") =>
        {
            (tested_for_a_value(slot).0, *operator == Operator::Equal)
        }
        ExprKind::Binary(Operator::In, _, table) | ExprKind::Index(table, _) => (table, false),
        _ => (test, false),
    }
}

/// Whether a place is reached only under a test such as `self.turn_count == 0`.
pub fn is_on_the_first_turn(world: &World, place: Span) -> bool {
    let program = &world.program;
    let is_first = |test: &Expr| {
        let ExprKind::Binary(Operator::Equal, count, first) = &test.kind else { return false };
        let named = world.guess(program.written(count.span), "", Context::Code);
        matches!((&count.kind, &first.kind), (ExprKind::Field(..), ExprKind::Number(0.0)))
            && named.is_some_and(|it| it.purpose == Some(Purpose::Bookkeeping))
    };
    program.functions_at(place.file, &[place.start]).into_iter().any(|function| {
        let branches = Control::of(program.function(function)).branches;
        branches.iter().any(|it| it.then.span.contains(place) && is_first(it.condition))
    })
}

/// The variables that start empty before a loop which sends a prompt, and gain the model's answers in it.
/// A summary shows them only as they are in the first round.
pub fn carried_over(world: &World, sink: &Sink) -> Vec<TermId> {
    let (program, summary) = (&world.program, world.program.summary(sink.function));
    let Some((current, rounds)) = summary.loops_around(sink.term).max_by_key(|it| it.0) else {
        return Vec::new();
    };
    let clues = program.clues_in(sink.function.file).map_or(&[][..], |it| &it.models);
    let is_an_answer = |it: TermId| {
        it > current
            && matches!(summary.term(it).kind, TermKind::Call(_))
            && any_within(clues, summary.term(it).span)
    };
    let is_printed_inside = |before: TermId| {
        let is_text = |it: &TermKind| {
            matches!(it, TermKind::Concat(pieces) if pieces.iter().any(|&it| summary.literal(it).is_some()))
                || matches!(it, TermKind::Binary(Operator::Add, left, _) if summary.literal(*left).is_some())
        };
        let first = summary.terms().find(|(id, it)| {
            *id > before && is_text(&it.kind) && summary.depends(*id, |it| it == before)
        });
        first.is_some_and(|it| (current..=sink.term).contains(&it.0))
    };
    let starts_empty = |before| match &summary.unnamed(before).kind {
        TermKind::Concat(pieces) => pieces.is_empty(),
        kind => matches!(kind, TermKind::Text(text) if text.as_str().is_empty()),
    };
    let later = summary.terms().skip(rounds.end.0 as usize);
    later
        .filter_map(|(_, term)| match term.kind {
            TermKind::Looped { current: own, before, after }
                if own == current && starts_empty(before) =>
            {
                let grows = summary.object(after) != summary.object(before)
                    && summary.depends(after, is_an_answer);
                (grows && !world.is_history(&summary.path(before)) && is_printed_inside(before))
                    .then_some(before)
            }
            _ => None,
        })
        .collect()
}

/// Whether only top-level code and constructors come to a place, and not in a loop.
fn is_in_a_set_up(evaluator: &mut Evaluator, place: Place, depth: usize) -> bool {
    let frame = evaluator.frame(place.frame);
    let Some(function) =
        frame.function.filter(|_| frame.summary.loops_around(place.term).next().is_none())
    else {
        return false;
    };
    function.id == FunctionId::TOP_LEVEL
        || evaluator.program.sets_up_an_object(function)
        || is_kept(evaluator, place)
        || depth > 0
            && evaluator.calls_of(function).is_ok_and(|calls| {
                !calls.is_empty()
                    && calls.iter().all(|it| is_in_a_set_up(evaluator, it.0, depth - 1))
            })
}

/// A value that a caller keeps under a name may serve many calls.
fn is_made_for(evaluator: &mut Evaluator, read: Place, sink: Place) -> bool {
    let start = evaluator.chain(read).last().unwrap_or(read);
    let frame = evaluator.frame(start.frame);
    let is_named = |(_, it): (_, &Term)| matches!(it.kind, TermKind::Named { value, .. } if frame.summary.depends(value, |it| it == start.term));
    let is_own = std::iter::successors(evaluator.frame(sink.frame).function, |&it| {
        evaluator.program.enclosing(it)
    })
    .any(|it| Some(it) == frame.function);
    let next = frame.summary.terms().skip(start.term.0 as usize).take(4);
    (is_own || !next.into_iter().any(is_named)) && !is_read_once(evaluator, read, Some(sink))
}

/// What makes a key new for each request, on every path. A fallback such as `id or uuid4()` does not.
pub fn renewal(
    evaluator: &mut Evaluator,
    world: &World,
    key: &Value,
    sink: Place,
    turns: Option<&Value>,
) -> Option<model::Value> {
    let value = |name: &str, reason: String, birth: Option<Label>| model::Value {
        trail: Vec::from_iter(birth),
        ..Verdict::new(Tier::Request, Evidence::Flow, reason).into_value(name)
    };
    // A `chat` or a `conversation` in a key is its id.
    let names_turns = |name| world.program.known.caches().part(name) == Some(KeyPart::History);
    let is_whole = matches!(key.origin(), Some(Provenance::Hole(name)) if names_turns(name));
    if let Some(turns) = turns.filter(|it| it.identity() == key.identity() || is_whole) {
        let name = key.name().or(turns.name()).map_or("messages", |it| it.as_str());
        return Some(value(
            name,
            "it is made from the whole history, which grows".to_owned(),
            None,
        ));
    }
    // What an object keeps was made at some earlier time.
    let is_kept = key
        .trail
        .steps()
        .any(|it| matches!(it.kind, StepKind::Read | StepKind::Stored | StepKind::Added))
        && !matches!(key.first_piece().origin(), Some(Provenance::Field(..)));
    if is_kept || !evaluator.spend() {
        return None;
    }
    let inputs = match key.kind() {
        Kind::Choice { then, otherwise, .. } if !then.is_empty() && !otherwise.is_empty() => {
            return renewal(evaluator, world, otherwise, sink, turns)
                .and(renewal(evaluator, world, then, sink, turns));
        }
        Kind::Choice { then: first, otherwise: second, .. } | Kind::Join(first, second) => {
            vec![first.clone(), second.clone()]
        }
        Kind::Item { value, .. } => vec![evaluator.force(value)],
        Kind::Record(entries) => entries.iter().map(|it| evaluator.force(&it.1)).collect(),
        // A digest may be cut short. A list that is cut keeps only its opening.
        Kind::View { of, .. }
            if !of.holds().items && !matches!(of.origin(), Some(Provenance::Hole(_))) =>
        {
            vec![of.clone()]
        }
        Kind::Input(input) => match &input.origin {
            Provenance::Random(call) | Provenance::Clock(call, Precision::Second) => {
                let birth = Label::new(input.span, "a new value is made here");
                let name = key.name().unwrap_or(call);
                let is_new = is_made_for(evaluator, input.call?, sink)
                    && !call.ends_with("pid")
                    && call != "process.id";
                return is_new.then(|| {
                    value(name, format!("it is made by `{call}()` for each request"), Some(birth))
                });
            }
            Provenance::Coarsened { time: of, precision: Precision::Second, .. } => {
                vec![of.clone()]
            }
            Provenance::Field(of, _) if matches!(of.origin(), Some(Provenance::Random(_))) => {
                vec![of.clone()]
            }
            Provenance::Made { from, how: Making::Length, .. } if turns.is_some() => {
                vec![evaluator.force(from.first()?)]
            }
            Provenance::Field(of, name) if name == "length" && turns.is_some() => vec![of.clone()],
            // A digest or an encoding. Other calls may well ignore what they are given.
            Provenance::Made { by, from, how: Making::Unread } if HINTS.digests.within(by) => {
                from.iter().map(|it| evaluator.force(it)).collect()
            }
            _ => return None,
        },
        _ => return None,
    };
    inputs.iter().find_map(|input| renewal(evaluator, world, input, sink, turns))
}
