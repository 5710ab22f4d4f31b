//! The one evaluator. It works out what a term of a [`Summary`] may hold, following only what that
//! value depends on. It knows what libraries do, and nothing of prompts or tiers.
//!
//! - A *frame* is one reading of a summary. In a called frame, the parameters are the call's
//!   arguments. In an *open* frame, they are whatever the function's callers pass.
//! - A [`Place`] is a term in a frame. Each has one [`Value`], which is worked out once.
//! - A value is a sequence of text, items, records and *inputs*, which are known only at run time.
//!   It keeps the branches, loops and views that made it, and the *trail* of names that it had.
//! - A limit leaves a *gap*: an input that says why following stopped there.
//!
//! ```python
//! def stamp(): return now()
//! def build(brief): return "Hello" if brief else f"It is {stamp()}"
//! ```
//!
//! The result of `build` in its open frame is `Choice(brief, "Hello", Join("It is ", Clock))`.
//! Reaching the clock made one called frame, for `stamp`. Nothing looked for the callers of `build`,
//! since a condition is only evaluated on demand.

mod arguments;
mod binding;
mod budget;
mod call;
mod class;
mod collection;
mod condition;
mod effect;
mod field;
mod name;
mod number;
mod operator;
mod order;
mod parameter;
mod render;
pub mod slots;
mod target;
mod time;
pub mod trail;
pub mod value;
mod view;
mod write;

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use arguments::Arguments;
pub use budget::Limit;
use budget::{Distance, Steps};
pub use collection::Element;
pub use number::Linear;
pub use render::splice;
pub use target::Target;
use trail::StepKind;
use value::{FrameId, Guard, Kind, Lazy, Making, Place, Provenance, Value};

use crate::base::Span;
use crate::form::{Language, Name};
use crate::semantic::{Call, FunctionRef, Program, Summary, Term, TermId, TermKind, TypeRef};

/// How far a question needs the code followed. What is not followed is an input of which nothing
/// is known, so a focus can make a value less exact but never wrong.
pub trait Focus {
    /// Whether to read the project's functions that are called by this name.
    fn enters(&self, _call: &str) -> bool {
        true
    }

    /// Whether the result of one of them is worked out from its code.
    fn follows(&self, _function: FunctionRef) -> bool {
        true
    }

    /// Whether such a call is read for its changes to an object from outside too.
    fn watches(&self, call: &str) -> bool;

    /// Whether to look for what callers give a parameter. With no name, whether to look for what
    /// other functions store in a field or a variable.
    fn ascends(&self, parameter: Option<&str>) -> bool;

    /// Whether one of several callers' arguments for a parameter is left out.
    fn leaves_out(
        &self,
        _parameter: &str,
        _caller: &Summary,
        _call: &Call,
        _argument: TermId,
    ) -> bool {
        false
    }

    /// Whether only the types of values are wanted, to tell what calls reach.
    fn wants_types_only(&self) -> bool {
        false
    }

    /// Whether a walk of a list reads the items that are seen to be put in it.
    fn looks_into(&self, _evaluator: &mut Evaluator, _list: &Value) -> bool {
        true
    }
}

pub struct Evaluator<'w> {
    pub program: &'w Program<'w>,
    focus: &'w dyn Focus,
    frames: Vec<Rc<Frame>>,
    /// The frame of each function when its caller is not known.
    open_frames: FxHashMap<FunctionRef, FrameId>,
    /// Absent while a value is being worked out, so that a cycle ends.
    known: IndexMap<Place, Option<Value>, FxBuildHasher>,
    truths: FxHashMap<Place, Option<bool>>,
    entered: FxHashMap<Place, Result<Rc<[FrameId]>, Limit>>,
    searched: field::Searched,
    orders: order::KnownOrders,
    /// How many results each call has had in all frames. Absent once one was not slight.
    slight_results: FxHashMap<Span, Option<u32>>,
    /// How many listed items each loop has been given, in all frames.
    rounds: FxHashMap<Span, u32>,
    callers: FxHashMap<FunctionRef, Rc<[(Place, bool)]>>,
    stored: FxHashMap<(TypeRef, Name), Option<Value>>,
    module_variables: FxHashMap<Place, Value>,
    pub budget: Steps,
}

#[derive(Clone)]
pub struct Frame {
    pub summary: Arc<Summary>,
    /// Absent for a template.
    pub function: Option<FunctionRef>,
    pub language: Language,
    receiver: Option<Value>,
    binding: Binding,
    /// The frame that a closure was made in.
    scope: Option<FrameId>,
    round: Option<Round>,
    /// The budget's distance when it was made. It holds for its values whenever they are needed.
    distance: Distance,
}

#[derive(Clone)]
enum Binding {
    /// Parameters are filled from every caller.
    Open,
    Called {
        arguments: Rc<Arguments>,
        call: Place,
        /// The call was matched to the function by its name alone.
        is_guessed: bool,
    },
    /// A template's placeholders.
    Context(Value),
}

/// One round of a loop. Terms before `current` are the same in every round, and live in `outer`.
#[derive(Clone)]
struct Round {
    outer: FrameId,
    current: TermId,
    entry: Element,
    /// A variable, and what the rounds before this one have left in it.
    so_far: Option<(TermId, Value)>,
}

impl Frame {
    /// Whether it is a round of a loop, or a callback.
    fn may_repeat(&self) -> bool {
        self.round.is_some() || self.scope.is_some()
    }
}

impl Place {
    pub fn beside(self, term: TermId) -> Self {
        Self { term, ..self }
    }
}

impl<'w> Evaluator<'w> {
    pub fn new(program: &'w Program<'w>, focus: &'w dyn Focus) -> Self {
        Self {
            program,
            focus,
            frames: Vec::new(),
            open_frames: FxHashMap::default(),
            known: IndexMap::default(),
            truths: FxHashMap::default(),
            searched: FxHashMap::default(),
            orders: FxHashMap::default(),
            slight_results: FxHashMap::default(),
            entered: FxHashMap::default(),
            rounds: FxHashMap::default(),
            callers: FxHashMap::default(),
            stored: FxHashMap::default(),
            module_variables: FxHashMap::default(),
            budget: Steps::default(),
        }
    }

    pub fn spend(&mut self) -> bool {
        self.budget.spend()
    }

    pub fn frame(&self, id: FrameId) -> Rc<Frame> {
        Rc::clone(&self.frames[id.0 as usize])
    }

    pub fn function_of(&self, frame: FrameId) -> Option<FunctionRef> {
        self.frames[frame.0 as usize].function
    }

    pub fn term(&self, place: Place) -> &Term {
        self.frames[place.frame.0 as usize].summary.term(place.term)
    }

    /// The call that made a frame.
    pub fn call_of(&self, frame: FrameId) -> Option<Place> {
        match self.frames[frame.0 as usize].binding {
            Binding::Called { call, .. } => Some(call),
            _ => None,
        }
    }

    /// A place and the calls that lead to it, innermost first.
    pub fn chain(&self, place: Place) -> impl Iterator<Item = Place> {
        std::iter::successors(Some(place), |place| self.call_of(place.frame))
    }

    /// Whether a place is in a round of the walk that starts at another.
    pub fn is_in_walk(&self, place: Place, walk: Place) -> bool {
        let round = |frame: FrameId| self.frames[frame.0 as usize].round.as_ref();
        self.chain(place).any(|step| {
            let mut rounds = std::iter::successors(round(step.frame), |it| round(it.outer));
            step == walk || rounds.any(|it| it.outer == walk.frame && it.current == walk.term)
        })
    }

    /// The functions that have been read so far, each with how many calls lead to it.
    pub fn functions_read(&self) -> impl Iterator<Item = (FunctionRef, usize)> {
        let depth = |id| self.chain(FrameId(id).at(TermId::NOTHING)).count() - 1;
        self.frames.iter().zip(0..).filter_map(move |(it, id)| Some((it.function?, depth(id))))
    }

    fn add_frame(&mut self, frame: Frame) -> FrameId {
        self.frames.push(Rc::new(frame));
        FrameId(self.frames.len() as u32 - 1)
    }

    fn function_frame(&self, function: FunctionRef, binding: Binding) -> Frame {
        Frame {
            summary: Arc::clone(self.program.summary(function)),
            function: Some(function),
            language: self.program.language(function.file),
            receiver: None,
            binding,
            scope: None,
            round: None,
            distance: self.budget.distance,
        }
    }

    pub fn open_frame(&mut self, function: FunctionRef) -> FrameId {
        if let Some(&frame) = self.open_frames.get(&function) {
            return frame;
        }
        let frame = self.add_frame(self.function_frame(function, Binding::Open));
        self.open_frames.insert(function, frame);
        frame
    }

    /// What a template makes of the values bound to its placeholders.
    pub fn fill(&mut self, summary: Arc<Summary>, context: Value) -> Value {
        let term = summary.result;
        let frame = self.add_frame(Frame {
            summary,
            function: None,
            language: Language::Template,
            receiver: None,
            binding: Binding::Context(context),
            scope: None,
            round: None,
            distance: self.budget.distance,
        });
        self.at(Place { frame, term })
    }

    pub fn force(&mut self, lazy: &Lazy) -> Value {
        match lazy {
            Lazy::Ready(value) => value.clone(),
            Lazy::At(place) => self.at(*place),
        }
    }

    /// The frame in which a term has its value: outside any loop that it is not part of.
    pub fn home(&self, mut place: Place) -> Place {
        while let Some(round) = &self.frames[place.frame.0 as usize].round
            && place.term < round.current
        {
            place.frame = round.outer;
        }
        place
    }

    pub fn at(&mut self, place: Place) -> Value {
        if let Some(Round { so_far: Some((variable, value)), .. }) =
            &self.frames[place.frame.0 as usize].round
            && *variable == place.term
        {
            return value.clone();
        }
        let place = self.home(place);
        if let Some(known) = self.known.get(&place) {
            return known.clone().unwrap_or_else(Value::nothing);
        }
        let frame = self.frame(place.frame);
        // Callers and stores hand their fields to much of a program, which seldom changes them.
        let unlent = frame.summary.before_lending(place.term);
        if frame.distance.levels > 0 && unlent != place.term {
            return self.at(place.beside(unlent));
        }
        let term = frame.summary.term(place.term);
        if !matches!(term.kind, TermKind::Text(_)) && !self.spend() {
            return self.out_of_steps(term.span);
        }
        let (slot, _) = self.known.insert_full(place, None);
        let outer = std::mem::replace(&mut self.budget.distance, frame.distance);
        self.budget.nesting += 1;
        let value = self.evaluate(place, &frame, term);
        self.budget.nesting -= 1;
        self.budget.distance = outer;
        self.known[slot] = Some(value.clone());
        value
    }

    fn evaluate(&mut self, place: Place, frame: &Frame, term: &Term) -> Value {
        let span = term.span;
        let lazy = |term: &TermId| Lazy::At(place.beside(*term));
        match &term.kind {
            TermKind::Looped { before: object, .. }
            | TermKind::Changed { before: object, .. }
            | TermKind::Rewritten { list: object, .. }
            | TermKind::WrittenBack { of: object, .. }
                if self.focus.wants_types_only() =>
            {
                self.at(place.beside(*object))
            }
            TermKind::Nothing => Value::nothing(),
            TermKind::Bool(value) => Kind::Bool(*value).into(),
            TermKind::Number(value) => Kind::Number(*value).into(),
            TermKind::Text(text) => Kind::Text(text.clone()).into(),
            TermKind::Parameter(index) => self.parameter(place, frame, *index),
            TermKind::Receiver => self.receiver(frame, span),
            TermKind::Free(name) => self.free_name(place.frame, frame, name, span),
            TermKind::Field { of, name, path } => {
                let of = self.at(place.beside(*of));
                let field = self.field(&of, name, place, span).untangled();
                match frame.language {
                    Language::Template => field,
                    _ => field.step(StepKind::Read, path.as_ref().unwrap_or(name), span),
                }
            }
            TermKind::Index(of, key) => {
                let of = self.at(place.beside(*of));
                self.index(&of, &lazy(key), place, span).untangled()
            }
            TermKind::Unpacked(of, position) => {
                let of = self.at(place.beside(*of));
                self.unpack(&of, *position, frame.language, span)
            }
            TermKind::Slice { of, from, to } => {
                let of = self.at(place.beside(*of));
                self.slice(of, from.as_ref().map(lazy), to.as_ref().map(lazy), span)
            }
            TermKind::Call(call) => self.call(place, call, span).untangled(),
            TermKind::Concat(pieces) => self.concat(place, pieces),
            TermKind::Binary(operator, left, right) => {
                self.binary(*operator, place.beside(*left), place.beside(*right), span)
            }
            TermKind::Not(inner) => Value::made("", vec![lazy(inner)], Making::Negated, span),
            TermKind::Item { key, value } => {
                Kind::Item { key: key.map(|key| self.at(place.beside(key))), value: lazy(value) }
                    .into()
            }
            TermKind::Record { declared, entries } => {
                let entries =
                    entries.iter().map(|(key, value)| (key.clone(), lazy(value))).collect();
                self.record(entries, declared.as_deref(), span)
            }
            TermKind::Closure(id) => frame.function.map_or_else(Value::nothing, |parent| {
                let function = FunctionRef { id: *id, ..parent };
                Kind::Function { function, scope: Some(place.frame), receiver: None }.into()
            }),
            TermKind::Choice { condition, then, otherwise } => {
                let guard = condition.map(|condition| Guard {
                    condition: self.home(place.beside(condition)),
                    span,
                    is_caller: false,
                });
                self.choose(guard, place.beside(*then), place.beside(*otherwise))
            }
            TermKind::Current { .. } => self.current(place).item(frame.language),
            TermKind::CurrentKey { current } => {
                self.current(place.beside(*current)).key_or_position()
            }
            TermKind::Counted { current, start, step } => {
                self.counted(place.beside(*current), lazy(start), *step, span)
            }
            TermKind::Rewritten { list, current, before, after } => {
                let list = self.at(place.beside(*list));
                self.rewritten(list, place.beside(*current), *before, *after, span)
            }
            TermKind::WrittenBack { of, path, before, after } => {
                let of = self.at(place.beside(*of));
                self.written_back(of, path, place.beside(*before), place.beside(*after))
            }
            TermKind::Looped { current, before, after } => {
                self.looped(place.beside(*current), *before, *after, span)
            }
            TermKind::Concurrent(over) => {
                let over = self.at(place.beside(*over));
                self.unordered(over, crate::model::DisorderCause::Completion, span)
            }
            TermKind::Changed { before, call, argument, is_meant } => {
                let before = self.at(place.beside(*before));
                self.changed(before, place.beside(*call), *argument, *is_meant)
            }
            TermKind::Named { name, value, declared } => {
                let value = self.at(place.beside(*value));
                self.declare(value, declared.as_deref()).step(StepKind::Assigned, name, span)
            }
            TermKind::Used { name, value } => {
                self.at(place.beside(*value)).step(StepKind::Used, name, span)
            }
            TermKind::Other(inputs) => {
                Value::made("", inputs.iter().map(lazy).collect(), Making::Measured, span)
            }
            TermKind::Include(body) => {
                self.at(place.beside(*body)).step(StepKind::Included, "", span)
            }
            TermKind::Role(role) => Kind::Role(self.at(place.beside(*role))).into(),
            TermKind::Breakpoint(breakpoint) => Kind::Breakpoint(breakpoint.clone(), span).into(),
            TermKind::History(name) => Kind::History(name.clone(), span).into(),
        }
    }

    /// Long texts are joined by halves, so that no walk of them is deep.
    fn concat(&mut self, place: Place, pieces: &[TermId]) -> Value {
        if pieces.len() > 32 {
            let (first, second) = pieces.split_at(pieces.len() / 2);
            return self.concat(place, first).join(self.concat(place, second));
        }
        pieces.iter().fold(Value::nothing(), |joined, &piece| {
            let next = self.at(place.beside(piece));
            self.put(joined, next)
        })
    }

    fn choose(&mut self, guard: Option<Guard>, then: Place, otherwise: Place) -> Value {
        match guard.and_then(|guard| self.truth(guard.condition)) {
            Some(true) => self.at(then),
            Some(false) => self.at(otherwise),
            None => match [self.at(then), self.at(otherwise)] {
                [sorted, list] if self.is_short(&list, otherwise, guard, &sorted) => sorted,
                [list, sorted] if self.is_short(&list, then, guard, &sorted) => sorted,
                [then, otherwise] => Value::choice(guard, then, otherwise),
            },
        }
    }

    fn out_of_steps(&self, span: Span) -> Value {
        Value::input(Provenance::Gap(self.budget.seen_from_afar(Limit::Steps)), span)
    }

    fn hole(name: &str, span: Span) -> Value {
        Value::input(Provenance::Hole(name.into()), span)
    }
}
