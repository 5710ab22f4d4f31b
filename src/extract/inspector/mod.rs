//! Reads a function's terms in the evaluator's frames, for the questions that are about its code
//! more than about one value: where it caches, where it cuts a history, what it adds up.

mod calls;
mod control;

pub use calls::{Given, http_endpoint};
pub use control::{Branch, Control, leaves};

use crate::base::Span;
use crate::extract::World;
use crate::flow::value::{FrameId, Lazy, Place};
use crate::flow::{Arguments, Evaluator, Focus};
use crate::form::{Function, Language, Name};
use crate::knowledge::CacheNames;
use crate::semantic::{Call, Definition, FunctionRef, Program, Summary, TermKind, external_path};

/// For one function. A cache's work may use the first part, and leaves the rest for its key.
const MAX_STEPS: usize = 140_000;
const STEPS_FOR_WORK: usize = 90_000;
/// Names that stand for one another in a longer chain than this form a cycle.
const MAX_ALIASES: usize = 256;

pub struct Inspector<'w> {
    pub world: &'w World<'w>,
    pub program: &'w Program<'w>,
    pub known: &'w CacheNames,
    pub evaluator: Evaluator<'w>,
}

/// What the evaluator is asked for, while the inspector walks the terms itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Only what each call reaches.
    Callees,
    /// Values, as far as a function and those that it calls show them.
    Values,
}

impl Focus for Reading {
    fn watches(&self, _: &str) -> bool {
        false
    }

    fn ascends(&self, parameter: Option<&str>) -> bool {
        *self == Self::Callees && parameter.is_none()
    }

    fn wants_types_only(&self) -> bool {
        *self == Self::Callees
    }
}

impl<'w> Inspector<'w> {
    pub fn new(world: &'w World<'w>, reading: &'static Reading) -> Self {
        let program = &world.program;
        let evaluator = Evaluator::new(program, reading);
        Self { world, program, known: program.known.caches(), evaluator }
    }

    /// Counts a step, and says whether any are left.
    pub fn spend(&mut self) -> bool {
        self.evaluator.spend() && self.evaluator.budget.spent() < MAX_STEPS
    }

    /// Whether the work may be followed further, and still leave steps for its key.
    pub fn has_spare_steps(&self) -> bool {
        self.evaluator.budget.spent() < STEPS_FOR_WORK
    }

    pub fn open(&mut self, function: FunctionRef) -> FrameId {
        self.evaluator.open_frame(function)
    }

    pub fn reference(&self, frame: FrameId) -> FunctionRef {
        self.evaluator.function_of(frame).expect("only calls in code are entered")
    }

    pub fn function(&self, frame: FrameId) -> &'w Function {
        self.program.function(self.reference(frame))
    }

    pub fn summary(&self, frame: FrameId) -> &'w Summary {
        self.program.summary(self.reference(frame))
    }

    pub fn language(&self, frame: FrameId) -> Language {
        self.program.language(self.reference(frame).file)
    }

    pub fn kind(&self, place: Place) -> &'w TermKind {
        &self.summary(place.frame).untouched(place.term).kind
    }

    pub fn span(&self, place: Place) -> Span {
        self.summary(place.frame).untouched(place.term).span
    }

    pub fn call(&self, place: Place) -> Option<&'w Call> {
        match &self.summary(place.frame).term(place.term).kind {
            TermKind::Call(call) => Some(call),
            _ => None,
        }
    }

    /// What a method is called on.
    pub fn subject(&self, call: Place) -> Option<Place> {
        match self.kind(call.beside(self.call(call)?.callee)) {
            TermKind::Field { of, .. } => Some(call.beside(*of)),
            _ => None,
        }
    }

    pub fn path(&self, place: Place) -> Name {
        self.summary(place.frame).path(place.term)
    }

    pub fn chain(&self, place: Place) -> impl Iterator<Item = Place> {
        self.evaluator.chain(place)
    }

    /// Where the outermost function sets off towards a place.
    pub fn outermost(&self, place: Place) -> Span {
        self.span(self.chain(place).last().unwrap_or(place))
    }

    pub fn is_open(&self, frame: FrameId) -> bool {
        self.evaluator.call_of(frame).is_none()
    }

    pub fn arguments(&self, frame: FrameId, index: usize) -> Vec<Place> {
        let written = |given| if let Lazy::At(place) = given { Some(place) } else { None };
        self.evaluator.given(frame, index).into_iter().filter_map(written).collect()
    }

    /// What top-level code assigns to a name.
    pub fn global(&mut self, frame: FrameId, name: &str) -> Option<Place> {
        match self.program.global(self.reference(frame).file, name)? {
            Definition::Variable(file, term) => {
                Some(self.open(FunctionRef::top_level(file)).at(term))
            }
            _ => None,
        }
    }

    /// A path with the module that its first name is imported from.
    pub fn qualified(&self, place: Place) -> Name {
        let path = self.path(place);
        let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        if self.summary(place.frame).variables.contains_key(first) {
            return path;
        }
        match self.program.global(self.reference(place.frame).file, first) {
            Some(Definition::External(outside)) => outside + rest,
            Some(Definition::Module(module)) if rest.is_empty() => {
                external_path(&module.path) + "." + first
            }
            Some(Definition::Module(module)) => external_path(&module.path) + rest,
            _ => path,
        }
    }

    /// The expression that a name stands for, through variables and parameters.
    pub fn origin(&mut self, mut place: Place) -> Place {
        for _ in 0..MAX_ALIASES {
            let next = match &self.summary(place.frame).term(place.term).kind {
                TermKind::Named { value: inner, .. }
                | TermKind::Used { value: inner, .. }
                | TermKind::Changed { before: inner, .. } => Some(place.beside(*inner)),
                TermKind::Parameter(index) => self.arguments(place.frame, *index).first().copied(),
                TermKind::Free(name) => self.evaluator.captured(place.frame, name),
                _ => Some(place.beside(self.summary(place.frame).object(place.term)))
                    .filter(|&it| it != place),
            };
            let Some(next) = next else { break };
            place = next;
        }
        place
    }

    /// The project's functions that a call may run.
    pub fn enter(&mut self, place: Place) -> Vec<FrameId> {
        let Some(call) = self.call(place).filter(|_| self.spend()) else { return Vec::new() };
        self.evaluator.callees(place, call).map(|frames| frames.to_vec()).unwrap_or_default()
    }

    /// A callback whose call is out of sight. It is given what its method is called on.
    pub fn enter_closure(&mut self, closure: Place) -> Option<FrameId> {
        let takes = |call: &Call| call.arguments.iter().any(|it| it.value == closure.term);
        let taker = self.summary(closure.frame).calls().find(|(_, call)| takes(call));
        let subject = taker.and_then(|(term, _)| self.subject(closure.beside(term)));
        let positional = subject.map(|it| (Lazy::At(it), self.span(it))).into_iter().collect();
        let (function, arguments) =
            (self.evaluator.at(closure), Arguments { positional, ..Arguments::default() });
        self.evaluator.frames_of_call(closure, &[function], &arguments).ok()?.first().copied()
    }

    pub fn depends(&self, place: Place, is_wanted: impl Fn(Place) -> bool) -> bool {
        self.summary(place.frame).depends(place.term, |term| is_wanted(place.beside(term)))
    }
}
