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
use rustc_hash::FxHashSet;

use super::program::{FunctionRef, Program};
use crate::prompt::Prompt;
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
    let is_covered = |inner: &Outcome| {
        outcomes.iter().any(|outer| {
            outer.entered.contains(&inner.function) && !inner.entered.contains(&outer.function)
        })
    };
    let outermost = outcomes.iter().filter(|outcome| !is_covered(outcome));
    let mut seen = FxHashSet::default();
    let is_new = |prompt: &&Prompt| {
        let parts: Vec<_> = prompt
            .parts
            .iter()
            .map(|it| (it.span, it.breakpoint().map(|it| it.ttl.clone())))
            .collect();
        seen.insert((parts, format!("{:?}", prompt.scopes)))
    };
    outermost.flat_map(|outcome| &outcome.prompts).filter(is_new).cloned().collect()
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
