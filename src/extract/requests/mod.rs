//! Finds what bears on a request and stands far from its prompt: cuts of the history, tests of the
//! model's name, sums of usage, and markers that never reach it.

mod gates;
mod history;
mod lost;
mod sending;
mod usage;

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::World;
use super::inspector::{Inspector, Reading};
use crate::base::Span;
use crate::flow::Limit;
use crate::flow::value::{FrameId, Place};
use crate::form::{Expr, ExprKind};
use crate::knowledge::{Clues, REQUESTS};
use crate::model::request::{RequestFacts, Site};
use crate::model::{Facts, Prompt, Skipped};
use crate::semantic::{FunctionRef, Program};

/// The messages that a window is taken to hold, where a setting decides.
const USUAL_WINDOW: u32 = 20;

/// What a function is read for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    History,
    Usage,
    Gates,
    Markers,
}

pub fn answers<'w>(world: &'w World<'w>) -> (RequestFacts, Vec<Skipped>) {
    let answer = |(function, question): (FunctionRef, Question)| {
        let answer = super::guarded(function.file, || ask(world, function, question));
        answer.unwrap_or_else(|failure| (RequestFacts::default(), Some(failure)))
    };
    let (found, gaps): (Vec<_>, Vec<_>) = questions(world).into_par_iter().map(answer).unzip();
    let mut all = RequestFacts::default();
    found.into_iter().for_each(|it| all.extend(it));
    all.lost_markers.extend(lost::converters(world));
    (all, gaps.into_iter().flatten().collect())
}

pub fn add_to((requests, gaps): (RequestFacts, Vec<Skipped>), facts: &mut Facts) {
    facts.requests = requests;
    facts.skipped.extend(gaps);
    for rewrite in facts.requests.rewrites.iter().filter(|it| it.kind.drops_the_oldest()) {
        let is_sent_in = |prompt: &&mut Prompt| {
            rewrite.trail.last().is_some_and(|it| prompt.span.contains(it.span))
        };
        for prompt in facts.prompts.iter_mut().filter(is_sent_in) {
            prompt.call.window = Some(rewrite.distance.unwrap_or(USUAL_WINDOW));
        }
    }
}

fn questions(world: &World) -> BTreeSet<(FunctionRef, Question)> {
    let program = &world.program;
    let in_file = |(file, clues): (_, &Clues)| {
        let at = |offsets: &[u32], question| {
            program.functions_at(file, offsets).into_iter().map(move |it| (it, question))
        };
        let has_gates = !world.reach.functions.is_empty()
            && !clues.gates.is_empty()
            && program.mentions(file, "claude");
        let cuts = at(&clues.cuts, Question::History).flat_map(|it| with_callbacks(program, it));
        // Beside a model's call, a history may have any name.
        let is_near = !clues.models.is_empty() && program.mentions(file, "role");
        let near = is_near.then(|| program.functions(file)).into_iter().flatten();
        let cuts = cuts.chain(
            near.filter(|it| it.1.body.iter().any(may_cut)).map(|it| (it.0, Question::History)),
        );
        let gates = at(if has_gates { &clues.gates } else { &[] }, Question::Gates);
        cuts.chain(at(&clues.usages, Question::Usage)).chain(gates).collect::<Vec<_>>()
    };
    let marking = world.reach.functions.par_iter().map(|&it| (it, Question::Markers));
    Vec::from_iter(program.clues()).into_par_iter().flat_map_iter(in_file).chain(marking).collect()
}

fn may_cut(expr: &Expr) -> bool {
    let mut cuts = match &expr.kind {
        ExprKind::Slice { from, .. } => from.is_some(),
        ExprKind::Call(callee, _) => {
            callee.last_name().is_some_and(|name| REQUESTS.cut_words.iter().any(|it| it == name))
        }
        _ => false,
    };
    expr.for_each_child(&mut |child| cuts = cuts || may_cut(child));
    cuts
}

/// In `history.map((turn, i) => i < cutoff ? …)`, the clue is where `cutoff` is set.
fn with_callbacks(
    program: &Program,
    (outer, question): (FunctionRef, Question),
) -> impl Iterator<Item = (FunctionRef, Question)> {
    let inner = program.functions(outer.file).map(|it| it.0);
    let inner = inner.filter(move |&it| program.enclosing(it) == Some(outer));
    inner.chain([outer]).map(move |function| (function, question))
}

fn ask<'w>(
    world: &'w World<'w>,
    function: FunctionRef,
    question: Question,
) -> (RequestFacts, Option<Skipped>) {
    let mut inspector = Inspector::new(world, &Reading::Values);
    let (frame, mut found) = (inspector.open(function), RequestFacts::default());
    match question {
        Question::History => found.rewrites = inspector.rewrites(frame),
        Question::Usage => {
            found
                .reading_cached_counts
                .extend(inspector.reads_cached_counts(frame).then_some(function.file));
            found.usages = inspector.usages(frame);
        }
        Question::Gates => found.gates = inspector.named_gates(frame),
        Question::Markers => {
            found.gates = inspector.gates_of_markers(frame);
            found.lost_markers = inspector.unused_copies(frame);
        }
    }
    let reason = || format!("this function is not checked in full: {}", Limit::Steps.reason());
    let span = world.program.function(function).name_span;
    (found, (!inspector.spend()).then(|| Skipped::gap(span, reason())))
}

impl Inspector<'_> {
    fn site_in(&self, frame: FrameId, span: Span) -> Site {
        let mut around = std::iter::successors(Some(self.reference(frame)), |&inner| {
            self.program.enclosing(inner)
        });
        let name =
            around.find_map(|it| Some(&self.program.function(it).name).filter(|it| !it.is_empty()));
        Site { span, symbol: name.map(ToString::to_string).unwrap_or_default() }
    }

    fn site_at(&self, place: Place) -> Site {
        self.site_in(place.frame, self.summary(place.frame).term(place.term).span)
    }
}
