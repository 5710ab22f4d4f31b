//! Works out values from summaries, following only what the wanted value depends on.

mod arguments;
mod binding;
mod budget;
mod call;
mod class;
mod collection;
mod effect;
mod field;
mod hole;
mod name;
mod operator;
mod render;
mod target;
mod time;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use arguments::Arguments;
pub use collection::Entry;
pub use render::splice;
pub use target::Target;

use budget::Budget;

use super::World;
use super::program::{FunctionRef, TypeRef};
use super::summary::{Summary, Term, TermId, TermKind};
use super::trail::StepKind;
use super::value::{FrameId, Guard, Kind, Lazy, Making, Origin, Place, Value};
use crate::base::{FileId, Span};
use crate::form::{Language, Name};

pub struct Resolver<'w> {
    pub world: &'w World<'w>,
    frames: Vec<Rc<Frame>>,
    /// The frame of each function when its caller is not known.
    open_frames: FxHashMap<FunctionRef, FrameId>,
    /// Absent while a value is being worked out, so that a cycle ends.
    known: FxHashMap<Place, Option<Value>>,
    entered: FxHashMap<Place, Rc<[FrameId]>>,
    classes: FxHashMap<(FileId, Name), Option<TypeRef>>,
    stored: FxHashMap<(TypeRef, Name), Option<Value>>,
    members_in_progress: FxHashSet<(FileId, Name)>,
    pub budget: Budget,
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
    distance: u32,
}

#[derive(Clone)]
enum Binding {
    /// Parameters are filled from every caller.
    Open,
    Called {
        arguments: Rc<Arguments>,
        caller: FrameId,
    },
    /// A template's placeholders.
    Context(Value),
}

/// One round of a loop. Terms before `current` are the same in every round, and live in `outer`.
#[derive(Clone)]
struct Round {
    outer: FrameId,
    current: TermId,
    entry: Entry,
}

impl Place {
    pub fn beside(self, term: TermId) -> Self {
        Self { term, ..self }
    }
}

impl<'w> Resolver<'w> {
    pub fn new(world: &'w World<'w>) -> Self {
        Self {
            world,
            frames: Vec::new(),
            open_frames: FxHashMap::default(),
            known: FxHashMap::default(),
            entered: FxHashMap::default(),
            classes: FxHashMap::default(),
            stored: FxHashMap::default(),
            members_in_progress: FxHashSet::default(),
            budget: Budget::default(),
        }
    }

    pub fn spend(&mut self) -> bool {
        self.budget.spend()
    }

    pub fn frame(&self, id: FrameId) -> Rc<Frame> {
        Rc::clone(&self.frames[id.0 as usize])
    }

    fn add_frame(&mut self, frame: Frame) -> FrameId {
        self.frames.push(Rc::new(frame));
        FrameId(self.frames.len() as u32 - 1)
    }

    fn function_frame(&self, function: FunctionRef, binding: Binding) -> Frame {
        Frame {
            summary: Arc::clone(self.world.program.summary(function)),
            function: Some(function),
            language: self.world.program.language(function.file),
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
        let place = self.home(place);
        if let Some(known) = self.known.get(&place) {
            return known.clone().unwrap_or_else(Value::nothing);
        }
        let frame = self.frame(place.frame);
        let term = frame.summary.term(place.term);
        if !matches!(term.kind, TermKind::Text(_)) && !self.spend() {
            return Value::unread(term.span);
        }
        self.known.insert(place, None);
        let outer = std::mem::replace(&mut self.budget.distance, frame.distance);
        self.budget.nesting += 1;
        let value = self.evaluate(place, &frame, term);
        self.budget.nesting -= 1;
        self.budget.distance = outer;
        self.known.insert(place, Some(value.clone()));
        value
    }

    fn evaluate(&mut self, place: Place, frame: &Frame, term: &Term) -> Value {
        let span = term.span;
        let lazy = |term: &TermId| Lazy::At(place.beside(*term));
        match &term.kind {
            TermKind::Nothing => Value::nothing(),
            TermKind::Bool(value) => Kind::Bool(*value).into(),
            TermKind::Number(value) => Kind::Number(*value).into(),
            TermKind::Text(text) => Kind::Text(text.clone()).into(),
            TermKind::Parameter(index) => self.parameter(place, frame, *index),
            TermKind::Receiver => self.receiver(frame, span),
            TermKind::Free(name) => self.free_name(frame, name, span),
            TermKind::Field { of, name, path } => {
                let of = self.at(place.beside(*of));
                let field = self.field(&of, name, place, span);
                match frame.language {
                    Language::Template => field,
                    _ => field.step(StepKind::Read, path.as_ref().unwrap_or(name), span),
                }
            }
            TermKind::Index(of, key) => {
                let of = self.at(place.beside(*of));
                self.index(&of, &lazy(key), place, span)
            }
            TermKind::Unpacked(of, position) => {
                let of = self.at(place.beside(*of));
                self.unpack(&of, *position, frame.language, span)
            }
            TermKind::Slice { of, from, to } => {
                let of = self.at(place.beside(*of));
                self.slice(of, from.as_ref().map(lazy), to.as_ref().map(lazy), span)
            }
            TermKind::Call(call) => self.call(place, call, span),
            TermKind::Concat(pieces) => self.concat(place, pieces),
            TermKind::Binary(operator, left, right) => {
                self.binary(*operator, place.beside(*left), place.beside(*right), span)
            }
            TermKind::Not(inner) => Value::made("", vec![lazy(inner)], Making::Measured, span),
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
                let guard = condition
                    .map(|condition| Guard { condition: self.home(place.beside(condition)), span });
                self.choose(guard, place.beside(*then), place.beside(*otherwise))
            }
            TermKind::Current { .. } => self.current(place).item(frame.language),
            TermKind::CurrentKey { current } => {
                self.current(place.beside(*current)).key_or_position(span)
            }
            TermKind::Counted { current } => self.counted(place.beside(*current), span),
            TermKind::Looped { current, before, after } => {
                self.looped(place.beside(*current), *before, *after, span)
            }
            TermKind::Concurrent(over) => {
                let over = self.at(place.beside(*over));
                self.unordered(over, crate::model::DisorderCause::Completion, span)
            }
            TermKind::Changed { before, call, argument } => {
                let before = self.at(place.beside(*before));
                self.changed(before, place.beside(*call), *argument)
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
        pieces
            .iter()
            .fold(Value::nothing(), |joined, &piece| joined.join(self.at(place.beside(piece))))
    }

    fn choose(&mut self, guard: Option<Guard>, then: Place, otherwise: Place) -> Value {
        match guard.and_then(|guard| self.truth(guard.condition)) {
            Some(true) => self.at(then),
            Some(false) => self.at(otherwise),
            None => Value::choice(guard, self.at(then), self.at(otherwise)),
        }
    }

    fn hole(name: &str, span: Span) -> Value {
        Value::input(Origin::Hole(name.into()), span)
    }
}
