//! Moves through summaries: into calls, and from names to where they get their values.

use rustc_hash::FxHashMap;

use super::vocabulary::Vocabulary;
use crate::base::Span;
use crate::eval::World;
use crate::eval::program::FunctionRef;
use crate::eval::resolve::{Resolver, Target};
use crate::eval::summary::{Argument, Call, Passing, Summary, TermId, TermKind};
use crate::eval::value::{Kind, Place, Value};
use crate::form::{Function, FunctionId, Language, Name, ParameterKind};

const MAX_CALL_DEPTH: usize = 7;
/// For all the caches of one function. Work is counted in steps, not time, so that results repeat.
const MAX_STEPS: usize = 20_000;
const STEPS_FOR_KEYS: usize = 6_000;
/// Finding what a call runs costs about this many.
const STEPS_PER_CALL: usize = 20;
/// The resolver's own steps count too, or each call could cost its whole budget.
const RESOLVER_STEPS_PER_STEP: usize = 4;
/// Names that stand for one another in a longer chain than this form a cycle.
const MAX_ALIASES: usize = 32;

/// One reading of a function: for one call, or with its caller unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Visit(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub visit: Visit,
    pub term: TermId,
}

struct Entered {
    function: FunctionRef,
    /// The call, or the closure itself where its call is out of sight.
    from: Option<Spot>,
    /// The visit in which a closure was made.
    scope: Option<Visit>,
}

pub struct Tracer<'w> {
    pub world: &'w World<'w>,
    pub known: &'w Vocabulary,
    resolver: Resolver<'w>,
    visits: Vec<Entered>,
    steps_left: usize,
    by_origin: FxHashMap<(FunctionRef, Option<Spot>), Visit>,
}

impl Spot {
    pub fn beside(self, term: TermId) -> Self {
        Self { term, ..self }
    }
}

impl Visit {
    pub fn at(self, term: TermId) -> Spot {
        Spot { visit: self, term }
    }
}

impl<'w> Tracer<'w> {
    pub fn new(world: &'w World<'w>, known: &'w Vocabulary) -> Self {
        let resolver = Resolver::new(world);
        Self {
            world,
            known,
            resolver,
            visits: Vec::new(),
            steps_left: MAX_STEPS,
            by_origin: FxHashMap::default(),
        }
    }

    /// Counts steps, and says whether any are left.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    /// Whether the work may be followed further, and still leave steps for its key.
    pub fn has_spare_steps(&self) -> bool {
        self.steps_left > STEPS_FOR_KEYS
    }

    pub fn open(&mut self, function: FunctionRef) -> Visit {
        self.visit(Entered { function, from: None, scope: None })
    }

    fn visit(&mut self, entered: Entered) -> Visit {
        *self.by_origin.entry((entered.function, entered.from)).or_insert_with(|| {
            self.visits.push(entered);
            Visit(self.visits.len() - 1)
        })
    }

    pub fn reference(&self, visit: Visit) -> FunctionRef {
        self.visits[visit.0].function
    }

    pub fn function(&self, visit: Visit) -> &'w Function {
        self.world.program.function(self.reference(visit))
    }

    pub fn summary(&self, visit: Visit) -> &'w Summary {
        self.world.program.summary(self.reference(visit))
    }

    pub fn language(&self, visit: Visit) -> Language {
        self.world.program.language(self.reference(visit).file)
    }

    pub fn kind(&self, spot: Spot) -> &'w TermKind {
        &self.summary(spot.visit).term(spot.term).kind
    }

    pub fn span(&self, spot: Spot) -> Span {
        self.summary(spot.visit).term(spot.term).span
    }

    pub fn source(&self, span: Span) -> &'w str {
        self.world.program.text(span.file).get(span.range()).unwrap_or_default()
    }

    pub fn call(&self, spot: Spot) -> Option<&'w Call> {
        match self.kind(spot) {
            TermKind::Call(call) => Some(call),
            _ => None,
        }
    }

    /// What a method is called on.
    pub fn subject(&self, call: Spot) -> Option<Spot> {
        match self.kind(call.beside(self.call(call)?.callee)) {
            TermKind::Field { of, .. } => Some(call.beside(*of)),
            _ => None,
        }
    }

    /// The names on the way to a value, with dots between them and without any arguments.
    pub fn path(&self, spot: Spot) -> Name {
        match self.kind(spot) {
            TermKind::Field { path: Some(name), .. }
            | TermKind::Free(name)
            | TermKind::Named { name, .. }
            | TermKind::Used { name, .. } => name.clone(),
            TermKind::Field { of, name, .. } => self.path(spot.beside(*of)) + "." + name,
            TermKind::Parameter(index) => self.function(spot.visit).parameters[*index].name.clone(),
            TermKind::Receiver => self.function(spot.visit).receiver.clone().unwrap_or_default(),
            TermKind::Call(Call { callee: inner, .. })
            | TermKind::Index(inner, _)
            | TermKind::Changed { before: inner, .. }
            | TermKind::Looped { before: inner, .. }
            | TermKind::Choice { otherwise: inner, .. } => self.path(spot.beside(*inner)),
            TermKind::Concat(pieces) if pieces.len() == 2 => self.path(spot.beside(pieces[0])),
            _ => Name::default(),
        }
    }

    /// A spot and the calls that lead to it, innermost first.
    pub fn chain(&self, spot: Spot) -> impl Iterator<Item = Spot> {
        std::iter::successors(Some(spot), |spot| self.visits[spot.visit.0].from)
    }

    /// Where the outermost function sets off towards a spot.
    pub fn outermost(&self, spot: Spot) -> Span {
        self.span(self.chain(spot).last().unwrap_or(spot))
    }

    pub fn is_open(&self, visit: Visit) -> bool {
        self.visits[visit.0].from.is_none()
    }

    pub fn receiver(&self, visit: Visit) -> Option<Spot> {
        self.subject(self.visits[visit.0].from?)
    }

    /// What the call gives a parameter. A callback is given what its method is called on.
    pub fn arguments(&self, visit: Visit, index: usize) -> Vec<Spot> {
        let Some(from) = self.visits[visit.0].from else { return Vec::new() };
        let Some(call) = self.call(from) else {
            let takes = |call: &Call| call.arguments.iter().any(|it| it.value == from.term);
            let taker = self.summary(from.visit).calls().find(|(_, call)| takes(call));
            let subject = taker.and_then(|(term, _)| self.subject(from.beside(term)));
            return subject.filter(|_| index == 0).into_iter().collect();
        };
        let parameters = &self.function(visit).parameters;
        let parameter = &parameters[index];
        let is_wanted = |position: usize, given: &Argument| match (&given.passing, parameter.kind) {
            (Passing::Position, ParameterKind::Single) => position == index,
            (Passing::Position, ParameterKind::Rest) => position >= index,
            (Passing::Keyword(name), ParameterKind::Single) => *name == parameter.name,
            (Passing::Keyword(name), ParameterKind::Keywords) => {
                parameters.iter().all(|other| other.name != name)
            }
            (Passing::Spread, ParameterKind::Rest) => !self.source(given.span).starts_with("**"),
            (Passing::Spread, _) => position <= index || parameter.kind != ParameterKind::Single,
            _ => false,
        };
        let wanted = call.arguments.iter().enumerate().filter(|(at, it)| is_wanted(*at, it));
        wanted.map(|(_, argument)| from.beside(argument.value)).collect()
    }

    /// The variable of an enclosing function that a name stands for.
    pub fn captured(&mut self, mut visit: Visit, name: &str) -> Option<Spot> {
        loop {
            let id = self.function(visit).parent.filter(|&id| id != FunctionId::TOP_LEVEL)?;
            let parent = FunctionRef { id, ..self.reference(visit) };
            visit = self.visits[visit.0].scope.unwrap_or_else(|| self.open(parent));
            if let Some(&term) = self.summary(visit).variables.get(name) {
                return Some(visit.at(term));
            }
        }
    }

    /// What the top-level code of this file, or of one that it imports from, assigns to a name.
    pub fn global(&mut self, visit: Visit, name: &str) -> Option<Spot> {
        let (program, file) = (&self.world.program, self.reference(visit).file);
        let import = program.module(file)?.imports.iter().find(|import| import.local == name);
        let (files, name) = match import {
            Some(import) => {
                (program.imports.resolve(file, &import.module).to_vec(), import.member.as_deref()?)
            }
            None => (vec![file], name),
        };
        files.into_iter().find_map(|file| {
            program.module(file)?;
            let top_level = self.open(FunctionRef { file, id: FunctionId::TOP_LEVEL });
            Some(top_level.at(*self.summary(top_level).variables.get(name)?))
        })
    }

    /// A path with the module that its first name is imported from.
    pub fn qualified(&self, spot: Spot) -> Name {
        let path = self.path(spot);
        let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        let module = self.world.program.module(self.reference(spot.visit).file);
        let import = module.and_then(|it| it.imports.iter().find(|import| import.local == first));
        let Some(import) = import else { return path };
        let member = import.member.as_deref().filter(|&it| it != "default" && it != "*");
        match member {
            Some(member) => import.module.clone() + "." + member + rest,
            None if rest.is_empty() => import.module.clone() + "." + first,
            None => import.module.clone() + rest,
        }
    }

    /// The expression that a name stands for, through variables and parameters.
    pub fn origin(&mut self, mut spot: Spot) -> Spot {
        for _ in 0..MAX_ALIASES {
            let next = match self.kind(spot) {
                TermKind::Named { value, .. } | TermKind::Used { value, .. } => {
                    Some(spot.beside(*value))
                }
                TermKind::Changed { before, .. } => Some(spot.beside(*before)),
                TermKind::Parameter(index) => self.arguments(spot.visit, *index).first().copied(),
                TermKind::Free(name) => self.captured(spot.visit, name),
                _ => None,
            };
            let Some(next) = next else { break };
            spot = next;
        }
        spot
    }

    fn place(&mut self, spot: Spot) -> Place {
        let resolved = self.resolver.budget.spent();
        self.spend(resolved / RESOLVER_STEPS_PER_STEP);
        self.resolver.budget.renew();
        Place { frame: self.resolver.open_frame(self.reference(spot.visit)), term: spot.term }
    }

    pub fn value(&mut self, spot: Spot) -> Value {
        let place = self.place(spot);
        self.resolver.at(place)
    }

    pub fn target(&mut self, spot: Spot, call: &Call) -> Target {
        let place = self.place(spot);
        self.resolver.target(place, call)
    }

    /// The project's functions that a call may run.
    pub fn enter(&mut self, spot: Spot) -> Vec<Visit> {
        let Some(call) = self.call(spot) else { return Vec::new() };
        if !self.spend(STEPS_PER_CALL) {
            return Vec::new();
        }
        let callee = self.origin(spot.beside(call.callee));
        if matches!(self.kind(callee), TermKind::Closure(_)) {
            return self.enter_closure(callee, spot).into_iter().collect();
        }
        let Target::Functions(functions) = self.target(spot, call) else { return Vec::new() };
        let enter = |value: &Value| match value.kind() {
            Kind::Function { function, .. } => self.descend(*function, spot, None),
            _ => None,
        };
        functions.iter().filter_map(enter).collect()
    }

    pub fn enter_closure(&mut self, closure: Spot, from: Spot) -> Option<Visit> {
        let TermKind::Closure(id) = *self.kind(closure) else { return None };
        let function = FunctionRef { id, ..self.reference(closure.visit) };
        self.descend(function, from, Some(closure.visit))
    }

    fn descend(
        &mut self,
        function: FunctionRef,
        from: Spot,
        scope: Option<Visit>,
    ) -> Option<Visit> {
        let is_new = |(depth, spot): (usize, Spot)| {
            depth < MAX_CALL_DEPTH && self.reference(spot.visit) != function
        };
        let may_enter = self.chain(from).enumerate().all(is_new);
        may_enter.then(|| self.visit(Entered { function, from: Some(from), scope }))
    }

    /// Whether a term is made, within its own function, from one that passes the test.
    pub fn depends(&self, spot: Spot, is_wanted: impl Fn(Spot) -> bool) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut waiting = vec![spot.term];
        while let Some(term) = waiting.pop() {
            if seen.insert(term) {
                if is_wanted(spot.beside(term)) {
                    return true;
                }
                waiting.extend(operands(self.kind(spot.beside(term))));
            }
        }
        false
    }
}

/// The terms that a term is directly made from.
pub fn operands(kind: &TermKind) -> Vec<TermId> {
    use TermKind::*;
    match kind {
        Field { of: inner, .. }
        | Slice { of: inner, .. }
        | Not(inner)
        | Current { over: inner }
        | CurrentKey { current: inner }
        | Concurrent(inner)
        | Unpacked(inner, _)
        | Named { value: inner, .. }
        | Used { value: inner, .. } => vec![*inner],
        Index(first, second)
        | Binary(_, first, second)
        | Looped { before: first, after: second, .. }
        | Changed { before: first, call: second, .. } => vec![*first, *second],
        Call(call) => call.arguments.iter().map(|it| it.value).chain([call.callee]).collect(),
        Concat(pieces) | Other(pieces) => pieces.clone(),
        Item { key, value } => key.iter().copied().chain([*value]).collect(),
        Record { entries, .. } => entries.iter().map(|(_, value)| *value).collect(),
        Choice { condition, then, otherwise } => {
            [*then, *otherwise].into_iter().chain(*condition).collect()
        }
        _ => Vec::new(),
    }
}
