//! Counts the cache markers that code puts on each request.
//!
//! Markers are mostly set by changing blocks in place, far from the prompt's text:
//!
//! ```python
//! def mark(turns):
//!     for turn in turns[-3:]:
//!         turn["cache_control"] = {"type": "ephemeral"}
//! ```
//!
//! So the evaluator is asked about the functions in [reach](Reach) of a marker. Here `turns` ends
//! as the caller's list with a written item for each round of a loop over a view. The [search]
//! finds the marker in that item, and the view's [bounds] make it three. Whatever cannot be followed
//! lowers the count.

mod bounds;
mod conditions;
mod count;
mod frameworks;
mod kept;
mod reach;
mod search;
mod thinking;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use frameworks::follows_a_marker;
pub use reach::Reach;
use search::{MarkedRequest, MarkerSearch};

use super::World;
use crate::base::Span;
use crate::flow::value::{FrameId, Kind, Lazy, Value};
use crate::flow::{Arguments, Evaluator, Limit};
use crate::knowledge::Effect;
use crate::model::{Extent, Origin, Prompt, Skipped};
use crate::semantic::FunctionRef;

/// A request that is sent deeper in helpers than this is judged from one of them.
const MAX_HELPER_DEPTH: usize = 2;

/// A function with more callers than this is an adapter for any request, and is judged as one.
const MAX_STAND_INS: usize = 3;

/// What one function shows.
#[derive(Default)]
pub struct Outcome {
    /// The other functions that were read as part of it.
    entered: FxHashSet<FunctionRef>,
    prompts: Vec<Prompt>,
    gap: Option<Skipped>,
}

pub fn read<'w>(world: &'w World<'w>) -> Vec<(FunctionRef, Outcome)> {
    let read = |&function: &FunctionRef| {
        let outcome = super::guarded(function.file, || read_function(world, function));
        (function, outcome.unwrap_or_else(|gap| Outcome { gap: Some(gap), ..Outcome::default() }))
    };
    world.reach.functions.par_iter().map(read).collect()
}

/// Gives each prompt the markers of its request, and adds a prompt for each other marked request.
pub fn join(
    world: &World,
    outcomes: Vec<(FunctionRef, Outcome)>,
    prompts: &mut Vec<Prompt>,
) -> Vec<Skipped> {
    let covered = covered(&outcomes);

    let mut by_call: FxHashMap<Span, usize> = prompts.iter().map(|it| it.span).zip(0..).collect();
    let dropped = Vec::from_iter(prompts.iter().flat_map(|it| &it.call.dropped).map(|it| it.span));
    let reason = format!("its callers' markers are not counted: {}", Limit::CommonName.reason());
    let gap =
        |&it: &FunctionRef| Skipped::gap(world.program.function(it).name_span, reason.clone());
    let mut gaps = Vec::from_iter(world.reach.too_common.iter().map(gap));
    let mut seen = FxHashMap::<Span, Vec<_>>::default();
    for (_, outcome) in outcomes.into_iter().filter(|it| !covered.contains(&it.0)) {
        gaps.extend(outcome.gap);
        for mut marked in outcome.prompts {
            marked.counted.retain(|it| {
                !dropped.iter().any(|span| span.contains(it.span) || it.span.contains(*span))
            });
            if marked.counted.is_empty() {
                continue;
            }
            // Several callers often make the same request.
            let alike = seen.entry(marked.counted[0].span).or_default();
            let is_new = !alike.contains(&marked.counted);
            alike.push(marked.counted.clone());
            match by_call.remove(&marked.span) {
                Some(index) => count::add_to(&mut prompts[index], marked.counted),
                None if is_new => {
                    let counted = std::mem::take(&mut marked.counted);
                    count::add_to(&mut marked, counted);
                    prompts.push(marked);
                }
                None => {}
            }
        }
    }
    gaps
}

/// The functions that a caller stands for: it knows more of their arguments, and sees what becomes
/// of their markers. A caller that is left out itself stands for none.
fn covered(outcomes: &[(FunctionRef, Outcome)]) -> FxHashSet<FunctionRef> {
    let mut covered = FxHashSet::default();
    let mut open = Vec::from_iter(outcomes.iter().filter(|it| it.1.gap.is_none()));
    while !open.is_empty() {
        let entered = FxHashSet::from_iter(open.iter().flat_map(|it| &it.1.entered));
        let outermost = Vec::from_iter(open.extract_if(.., |it| !entered.contains(&it.0)));
        // Functions that call each other stay as they are.
        if outermost.is_empty() {
            break;
        }
        let mut callers = FxHashMap::<FunctionRef, usize>::default();
        for &function in outermost.iter().flat_map(|it| &it.1.entered) {
            *callers.entry(function).or_default() += 1;
        }
        callers.retain(|_, count| *count <= MAX_STAND_INS);
        covered.extend(callers.into_keys());
        open.retain(|it| !covered.contains(&it.0));
    }
    covered
}

/// Whether a request, a list, a message or a block has a marker in it.
pub fn holds_a_marker(evaluator: &mut Evaluator, reach: &Reach, value: &Value) -> bool {
    let mut search = MarkerSearch::new(evaluator, reach);
    [value.clone(), Value::item(value.clone())].iter().any(|it| search.request(it).is_some())
}

fn read_function<'w>(world: &'w World<'w>, function: FunctionRef) -> Outcome {
    let mut evaluator = Evaluator::new(&world.program, &world.reach);
    let (frame, definition) = (evaluator.open_frame(function), world.program.function(function));
    let mut found = Vec::new();
    candidates(&mut evaluator, &world.reach, frame, &mut found);
    let mut search = MarkerSearch::new(&mut evaluator, &world.reach);
    let kept = search.marks_left_in_a_history(frame);
    let requests = found
        .iter()
        .filter_map(|(call, value)| Some((*call, search.request(value)?.piled_up(&kept))));
    let prompt = |(call, request): (Option<Span>, MarkedRequest)| {
        let span = call.unwrap_or(definition.name_span);
        let prompt = Prompt::new(span, definition.name.as_str(), Origin::Code, Extent::Markers);
        Prompt { model: request.model, counted: count::count(request.marks), ..prompt }
    };
    let prompts = widest(requests.collect()).into_iter().map(prompt);
    let reason = format!("its cache markers are not counted in full: {}", Limit::Steps.reason());
    let prompts = Vec::from_iter(prompts.filter(|prompt| !prompt.counted.is_empty()));
    // Below the helpers that are searched, a function's markers show only if they come back up.
    let is_shown = |inner: FunctionRef| {
        let span = world.program.function(inner).span;
        prompts.iter().flat_map(|it| &it.counted).any(|it| span.contains(it.span))
    };
    let read =
        evaluator.functions_read().filter(|&(it, depth)| depth <= MAX_HELPER_DEPTH || is_shown(it));
    let entered = read.map(|it| it.0).filter(|&it| it != function && it.id.0 > 0).collect();
    Outcome {
        prompts,
        entered,
        gap: evaluator.budget.renew().then(|| Skipped::gap(definition.name_span, reason)),
    }
}

/// The values in a frame that may be a request or a part of one, each with the call that sends it.
fn candidates(
    evaluator: &mut Evaluator,
    reach: &Reach,
    frame: FrameId,
    found: &mut Vec<(Option<Span>, Value)>,
) {
    let (program, own) = (evaluator.program, evaluator.frame(frame));
    let is_called = evaluator.call_of(frame).is_some();
    let is_marked = reach.marked_terms(program, &own.summary, is_called);
    for (term, call) in own.summary.calls().filter(|(term, _)| is_marked[term.0 as usize]) {
        let (place, span) = (frame.at(term), own.summary.term(term).span);
        let arguments = Arguments::of(place, call);
        // LangChain's `invoke` takes the turns first.
        let takes_turns =
            program.library().may_have(own.language, &call.name, |it| it == Effect::Fill);
        let tools = takes_turns
            .then(|| frameworks::bound_tools(evaluator, place.beside(call.callee)))
            .flatten();
        if call.keywords().next().is_some() || !arguments.spreads.is_empty() || takes_turns {
            let turns = arguments.positional.first().filter(|_| takes_turns);
            let turns = turns.map_or_else(Value::nothing, |it| {
                Kind::Record(vec![("messages".into(), it.0.clone())]).into()
            });
            let request = tools.into_iter().fold(turns, Value::join);
            found.push((Some(span), request.join(evaluator.record_of(&arguments, |_| false))));
        }
        // A helper that serialises a request sends it, so no caller gets to see it.
        let prints = |effect| matches!(effect, Effect::Json | Effect::JsonSorted);
        let is_sent = is_called && program.library().may_have(own.language, &call.name, prints);
        let records = call.positional().filter(|it| is_sent || own.summary.is_record(it.value));
        found.extend(records.map(|it| (Some(span), evaluator.at(frame.at(it.value)))));
        if reach.is_called_by(&call.name) && evaluator.chain(place).count() <= MAX_HELPER_DEPTH {
            for &inner in evaluator.callees(place, call).unwrap_or_default().iter() {
                candidates(evaluator, reach, inner, found);
            }
        }
    }
    // The values of a helper come back to its caller, which may change them again.
    if is_called {
        return;
    }
    let parameters = own.function.map_or(&[][..], |it| &program.function(it).parameters);
    let changed = parameters.iter().zip(&own.summary.parameters_after);
    // Lists that it marks in place, as `system` and `messages`, belong to one request.
    let fields =
        changed.filter_map(|(it, after)| Some((it.name.clone(), Lazy::At(frame.at((*after)?)))));
    found.push((None, Kind::Record(fields.collect()).into()));
    let mut terms: Vec<_> = own.summary.variables.values().copied().collect();
    terms.extend(own.summary.abandoned.iter().map(|it| it.1).chain([own.summary.result]));
    terms.retain(|term| is_marked[term.0 as usize]);
    terms.sort_unstable();
    terms.dedup();
    found.extend(terms.into_iter().rev().map(|term| (None, evaluator.at(frame.at(term)))));
}

/// Leaves out each request whose markers all belong to a larger one.
fn widest(mut requests: Vec<(Option<Span>, MarkedRequest)>) -> Vec<(Option<Span>, MarkedRequest)> {
    requests.sort_by_key(|(call, request)| {
        std::cmp::Reverse((
            request.is_shaped,
            request.marks.len(),
            call.map(|it| (it.end, it.range().len())),
        ))
    });
    let mut kept: Vec<(_, MarkedRequest)> = Vec::new();
    for (call, request) in requests {
        let holds_all = |larger: &MarkedRequest| {
            request.marks.iter().all(|mark| {
                larger.marks.iter().any(|it| {
                    it.span == mark.span
                        && (it.put == mark.put || !request.is_shaped)
                        && it.route.loops.len() >= mark.route.loops.len()
                })
            })
        };
        if !kept.iter().any(|(_, larger)| holds_all(larger)) {
            kept.push((call, request));
        }
    }
    kept
}
