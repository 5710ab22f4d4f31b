//! Finds the cache markers that code puts on each request, so that rules can count and order them.
//!
//! Markers are mostly set by changing blocks in place, far from the prompt's text. So this follows
//! objects rather than text: it runs the functions near a marker over a heap of unknown values, and
//! then reads the requests off that heap. Whatever it cannot follow lowers the count.

mod calls;
mod conditions;
mod flow;
mod frameworks;
mod guards;
mod heap;
mod knowledge;
mod lists;
mod names;
mod prompt;
mod reach;
mod requests;
mod run;
mod value;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{FunctionRef, Program};
use crate::model::Prompt;
use reach::Reach;
use requests::{Mark, Request};
use run::Run;

/// What running one function shows.
struct Outcome {
    function: FunctionRef,
    /// The other functions that ran as part of it.
    entered: FxHashSet<FunctionRef>,
    prompts: Vec<Prompt>,
}

/// A prompt of markers alone for each request that code marks.
pub fn prompts(program: &Program) -> Vec<Prompt> {
    let reach = Reach::of(program);
    let outcomes: Vec<_> =
        reach.functions.par_iter().filter_map(|&it| run(program, &reach, it)).collect();
    // A caller knows more of a function's arguments, and sees what becomes of its markers.
    let entered: FxHashSet<_> = outcomes
        .iter()
        .flat_map(|outer| outer.entered.iter().map(|&inner| (outer.function, inner)))
        .collect();
    let covered: FxHashSet<_> = entered
        .iter()
        .filter(|&&(outer, inner)| !entered.contains(&(inner, outer)))
        .map(|it| it.1)
        .collect();
    let outermost = outcomes.into_iter().filter(|outcome| !covered.contains(&outcome.function));
    distinct(outermost.flat_map(|outcome| outcome.prompts))
}

/// Several callers often make the same request.
fn distinct(prompts: impl Iterator<Item = Prompt>) -> Vec<Prompt> {
    let mut seen = FxHashMap::<_, Vec<_>>::default();
    let is_new = |prompt: &Prompt| {
        let markers: Vec<_> = prompt
            .parts
            .iter()
            .map(|it| (it.span, it.breakpoint().map(|it| it.ttl.clone())))
            .collect();
        let scopes: Vec<_> = prompt.scopes.iter().map(|scope| scope.kind).collect();
        let alike = seen.entry(markers).or_default();
        let is_new = !alike.contains(&scopes);
        alike.extend(is_new.then_some(scopes));
        is_new
    };
    prompts.filter(is_new).collect()
}

fn run(program: &Program, reach: &Reach, function: FunctionRef) -> Option<Outcome> {
    let mut run = Run::new(program, reach);
    run.start(function);
    if run.is_spent() {
        return None;
    }
    let requests = widest(run.requests()).into_iter();
    let prompts = requests.map(|request| run.prompt(program.function(function), request)).collect();
    run.entered.remove(&function);
    Some(Outcome { function, entered: run.entered, prompts })
}

/// Leaves out each request whose markers all belong to a larger one, which comes before it.
fn widest(requests: Vec<Request>) -> Vec<Request> {
    let mut kept: Vec<Request> = Vec::new();
    for request in requests {
        let holds =
            |larger: &Request, mark: &Mark| larger.marks.iter().any(|it| it.time == mark.time);
        if !kept.iter().any(|larger| request.marks.iter().all(|mark| holds(larger, mark))) {
            kept.push(request);
        }
    }
    kept
}
