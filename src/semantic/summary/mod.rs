//! Summarises a function or template once, as a graph of *terms*: its expressions, with each
//! variable replaced by what it holds at that point.
//!
//! ```python
//! def build(user):           # t1 = Parameter(0)
//!     parts = ["Hello"]      # t4 = Named("parts", [Item(Text)])
//!     if user:               #
//!         parts.append(user) # t7 = Changed(before: t4, call: t6)
//!     return parts           # t8 = Choice(t1, t7, t4)
//! ```
//!
//! Branches merge where they join and a loop's body is read once, so a summary is linear in the
//! code. A write makes a new term for the object, and for every [alias] of it. Nothing is
//! looked up here: calls stay calls until something needs their value.

mod alias;
mod assign;
mod control;
mod expression;
mod loops;
mod term;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};

use alias::Aliases;
use loops::OpenLoop;
pub use term::{Call, Operand, Passing, Rounds, Selector, Term, TermId, TermKind};
use variables::Variables;

use crate::base::Span;
use crate::base::names::last_segment;
use crate::form::{Expr, FunctionId, Language, Module, Name, Operator};
use crate::knowledge::{HINTS, Library};

#[derive(Debug)]
pub struct Summary {
    terms: Vec<Term>,
    /// For each term, the first that is the same object, as far as this function shows.
    objects: Vec<TermId>,
    /// The same, where only the fields of the object were passed to calls.
    holders: Vec<TermId>,
    /// Those of the receiver and the parameters.
    hole_names: FxHashMap<TermId, Name>,
    pub result: TermId,
    /// What the function leaves in its receiver and in each parameter, where it changes them.
    pub receiver_after: Option<TermId>,
    pub parameters_after: Vec<Option<TermId>>,
    pub parameter_defaults: Vec<Option<TermId>>,
    pub decorators: Vec<TermId>,
    /// The last value of each variable, which is what closures and importers see.
    pub variables: FxHashMap<Name, TermId>,
    /// Values that variables had on paths that returned early.
    pub abandoned: Vec<(Name, TermId)>,
    /// The calls whose result is not used.
    pub statements: Vec<TermId>,
    /// What is stored as some `content`, with the condition under which it is.
    pub guarded_contents: Vec<(TermId, TermId)>,
    /// By the loop's [`TermKind::Current`].
    pub loops: FxHashMap<TermId, Rounds>,
    /// What it assigns to variables of its module, or leaves in them had they been empty.
    pub module_writes: Vec<(Name, TermId)>,
    /// In top-level code: the default of each field, by the index of its type and its own.
    pub field_defaults: FxHashMap<(usize, usize), TermId>,
}

struct Builder<'a> {
    /// Absent for a template.
    code: Option<(&'a Module, &'a Library)>,
    terms: Vec<Term>,
    variables: Variables,
    /// The names that a template has read without setting them.
    template_inputs: FxHashSet<Name>,
    abandoned: Vec<(Name, TermId)>,
    aliases: Aliases,
    open_loops: Vec<OpenLoop>,
    loops: FxHashMap<TermId, Rounds>,
    module_writes: Vec<(Name, TermId)>,
    /// The caller's own names for the receiver and parameters.
    outputs: Vec<Name>,
    exits: Vec<Exit>,
    statements: Vec<TermId>,
    guarded_contents: Vec<(TermId, TermId)>,
    /// The local functions being read in place of their calls.
    inlined: Vec<FunctionId>,
    /// What must hold for the current statement to run.
    guards: Vec<TermId>,
    /// The current path has returned, raised or left the round of its loop.
    ended: bool,
}

struct Exit {
    guard: Option<TermId>,
    span: Span,
    result: TermId,
    outputs: Vec<TermId>,
}

/// The variable in which a generator collects its items.
const YIELDED: Name = Name::const_new("$yielded");

impl Summary {
    pub fn of_template(body: &Expr) -> Self {
        let mut builder = Builder::new(None, body.span);
        let result = builder.value(body);
        builder.finish(result)
    }

    pub fn of_function(module: &Module, id: FunctionId, library: &Library) -> Self {
        let function = &module.functions[id.0 as usize];
        let mut builder = Builder::new(Some((module, library)), function.span);
        let parameter_defaults = (function.parameters.iter())
            .map(|parameter| parameter.default.as_ref().map(|default| builder.value(default)))
            .collect();
        let decorators =
            function.decorators.iter().map(|decorator| builder.value(decorator)).collect();
        let mut holes = Vec::new();
        for (index, parameter) in function.parameters.iter().enumerate() {
            holes.push(builder.hole(&parameter.name, TermKind::Parameter(index), parameter.span));
        }
        if let Some(name) = &function.receiver {
            holes.push(builder.hole(name, TermKind::Receiver, function.name_span));
        }

        builder.statements(&function.body);
        builder.exit(TermId::NOTHING, function.name_span);
        let mut field_defaults = FxHashMap::default();
        for (owner, definition) in
            module.types.iter().enumerate().filter(|_| id == FunctionId::TOP_LEVEL)
        {
            for (index, field) in definition.fields.iter().enumerate() {
                if let Some(default) = &field.default {
                    let value = builder.value(default);
                    let name = field.name.clone();
                    let named =
                        builder.push(TermKind::Named { name, value, declared: None }, field.span);
                    field_defaults.insert((owner, index), named);
                }
            }
        }

        let yielded = builder.variables.get(&YIELDED);
        let result = yielded.unwrap_or_else(|| builder.merge_exits(|exit| exit.result));
        let mut parameters_after: Vec<_> = (holes.iter().enumerate())
            .map(|(index, &hole)| {
                let after = builder.merge_exits(|exit| exit.outputs[index]);
                (after != hole && after != TermId::NOTHING).then_some(after)
            })
            .collect();
        let receiver_after = function.receiver.as_ref().and_then(|_| parameters_after.pop()?);
        let names =
            function.parameters.iter().map(|it| &it.name).chain(&function.receiver).cloned();
        Self {
            hole_names: holes.into_iter().zip(names).collect(),
            receiver_after,
            parameters_after,
            parameter_defaults,
            decorators,
            field_defaults,
            ..builder.finish(result)
        }
    }

    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize]
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (TermId, &Term)> {
        self.terms.iter().enumerate().map(|(index, term)| (TermId(index as u32), term))
    }

    pub fn calls(&self) -> impl Iterator<Item = (TermId, &Call)> {
        self.terms().filter_map(|(id, term)| match &term.kind {
            TermKind::Call(call) => Some((id, call)),
            _ => None,
        })
    }

    /// The term under any names that it was given, and any calls that it was only passed to.
    pub fn unnamed(&self, id: TermId) -> &Term {
        match self.untouched(id) {
            Term { kind: TermKind::Named { value, .. } | TermKind::Used { value, .. }, .. } => {
                self.unnamed(*value)
            }
            term => term,
        }
    }

    /// The term before any calls that it was only passed to.
    pub fn untouched(&self, id: TermId) -> &Term {
        self.term(self.object(id))
    }

    pub fn object(&self, id: TermId) -> TermId {
        self.objects[id.0 as usize]
    }

    /// An object before any calls that were only passed its fields, as in `size = count(self.tools)`.
    pub fn before_lending(&self, id: TermId) -> TermId {
        self.holders[id.0 as usize]
    }

    /// Whether it is an earlier object after a write of its own.
    pub fn is_changed_in_place(&self, id: TermId) -> bool {
        self.object(id) != id && self.before_lending(id) == id
    }

    /// The names on the way to a value, with dots between them and without any arguments.
    pub fn path(&self, id: TermId) -> Name {
        match &self.term(id).kind {
            TermKind::Field { path: Some(name), .. }
            | TermKind::Free(name)
            | TermKind::Named { name, .. }
            | TermKind::Used { name, .. } => name.clone(),
            TermKind::Field { of, name, .. } => self.path(*of) + "." + name,
            TermKind::Parameter(_) | TermKind::Receiver => self.hole_names[&id].clone(),
            TermKind::Call(Call { callee: inner, .. })
            | TermKind::Index(inner, _)
            | TermKind::Changed { before: inner, .. }
            | TermKind::WrittenBack { of: inner, .. }
            | TermKind::Rewritten { list: inner, .. }
            | TermKind::Looped { before: inner, .. }
            | TermKind::Choice { otherwise: inner, .. } => self.path(*inner),
            TermKind::Concat(pieces) if pieces.len() == 2 => self.path(pieces[0]),
            _ => Name::default(),
        }
    }

    /// Whether a term adds to a variable, as `tools.push(…)` and Go's `append(tools, …)` do.
    pub fn extends(&self, id: TermId, variable: TermId) -> bool {
        let list = match &self.term(id).kind {
            &TermKind::Changed { before, is_meant: true, .. } => Some(before),
            TermKind::Call(call) if call.name == "append" => {
                call.arguments.first().map(|it| it.value)
            }
            _ => None,
        };
        list.is_some_and(|it| self.path(it) == self.path(variable))
    }

    /// Whether a field or variable is the receiver of a call, or its first argument.
    pub fn works_on(&self, call: &Call, name: &str) -> bool {
        let is_it = |it| last_segment(&self.path(it)) == name;
        matches!(self.term(call.callee).kind, TermKind::Field { of, .. } if is_it(of))
            || call.arguments.first().is_some_and(|it| is_it(it.value))
    }

    /// Whether the function adds to a field or variable, and does not just replace it or one of its places.
    pub fn adds_to(&self, name: &str) -> bool {
        let is_it = |&it: &TermId| last_segment(&self.path(it)) == name;
        let is_a_place = |&it: &TermId| matches!(self.term(it).kind, TermKind::Item { key: Some(key), .. } if HINTS.positions.is(&self.path(key)));
        self.terms().any(|(_, term)| match &term.kind {
            TermKind::Changed { call, is_meant: true, .. } => {
                matches!(&self.term(*call).kind, TermKind::Call(call) if self.works_on(call, name))
            }
            TermKind::Concat(pieces) => pieces.iter().any(is_it) && !pieces.iter().any(is_a_place),
            TermKind::Binary(Operator::Add, before, _) => is_it(before),
            TermKind::Call(call) => {
                call.name == "append" && call.arguments.first().is_some_and(|it| is_it(&it.value))
            }
            _ => false,
        })
    }

    /// Whether a term is made, within its own function, from one that passes the test.
    pub fn depends(&self, id: TermId, is_wanted: impl Fn(TermId) -> bool) -> bool {
        let inputs = |id| {
            if self.object(id) == id {
                self.term(id).kind.operands()
            } else {
                vec![self.object(id)]
            }
        };
        let (mut seen, mut waiting) = (FxHashSet::default(), vec![id]);
        while let Some(term) = waiting.pop() {
            if is_wanted(term) {
                return true;
            }
            waiting.extend(inputs(term).into_iter().filter(|&it| seen.insert(it)));
        }
        false
    }

    /// What a record that is written out holds under a key.
    pub fn entry(&self, record: TermId, key: &str) -> Option<TermId> {
        match &self.unnamed(record).kind {
            TermKind::Record { entries, .. } => {
                entries.iter().rfind(|it| it.0 == key).map(|it| it.1)
            }
            TermKind::Concat(pieces) => pieces.iter().rev().find_map(|&it| self.entry(it, key)),
            _ => None,
        }
    }

    /// The last value of the variable that starts as a record, or else the record.
    pub fn completed(&self, record: TermId) -> TermId {
        let Some((start, Term { kind: TermKind::Named { name, value, .. }, .. })) =
            self.terms().nth(record.0 as usize + 1)
        else {
            return record;
        };
        let is_assigned_again = self.terms().any(|(id, it)| {
            id != start && matches!(&it.kind, TermKind::Named { name: other, .. } if other == name)
        });
        let last = self.variables.get(name).filter(|_| *value == record && !is_assigned_again);
        last.map_or(record, |&last| self.object(last))
    }

    pub fn is_record(&self, id: TermId) -> bool {
        match &self.unnamed(id).kind {
            TermKind::Concat(pieces) => pieces.last().is_some_and(|&last| self.is_record(last)),
            kind => matches!(kind, TermKind::Record { .. }),
        }
    }

    /// The loops whose body holds a term.
    pub fn loops_around(&self, id: TermId) -> impl Iterator<Item = (TermId, &Rounds)> {
        let loops = self.loops.iter().map(|(&current, rounds)| (current, rounds));
        loops.filter(move |(current, rounds)| (*current..rounds.end).contains(&id))
    }

    /// Whether a loop leaves one round's work in a variable: it ends with the round that changes the
    /// variable, or each round replaces it.
    pub fn keeps_one_round(&self, current: TermId, before: TermId, after: TermId) -> bool {
        let is_kept = |arm| arm == before || self.keeps_one_round(current, before, arm);
        match self.term(after).kind {
            _ if before == TermId::NOTHING => false,
            TermKind::Choice { condition, then, otherwise } => {
                let ends = condition.is_some() && self.loops[&current].breaks.contains(&condition);
                otherwise == before && (ends || is_kept(then))
                    || then == before && is_kept(otherwise)
            }
            TermKind::Named { value, .. } => !self.depends(value, |it| it == before),
            _ => false,
        }
    }

    pub fn literal(&self, id: TermId) -> Option<&str> {
        match &self.unnamed(id).kind {
            TermKind::Text(text) => Some(text.as_str()),
            _ => None,
        }
    }
}

impl<'a> Builder<'a> {
    fn new(code: Option<(&'a Module, &'a Library)>, span: Span) -> Self {
        Self {
            code,
            terms: vec![Term { kind: TermKind::Nothing, span }],
            variables: Variables::default(),
            template_inputs: FxHashSet::default(),
            abandoned: Vec::new(),
            outputs: Vec::new(),
            exits: Vec::new(),
            statements: Vec::new(),
            guarded_contents: Vec::new(),
            inlined: Vec::new(),
            guards: Vec::new(),
            aliases: Aliases::default(),
            open_loops: Vec::new(),
            loops: FxHashMap::default(),
            module_writes: Vec::new(),
            ended: false,
        }
    }

    fn language(&self) -> Language {
        self.code.map_or(Language::Template, |(module, _)| module.language)
    }

    fn push(&mut self, kind: TermKind, span: Span) -> TermId {
        self.terms.push(Term { kind, span });
        TermId(self.terms.len() as u32 - 1)
    }

    fn hole(&mut self, name: &Name, kind: TermKind, span: Span) -> TermId {
        let hole = self.push(kind, span);
        self.variables.set(name, hole);
        let outer = self.share(name, hole, true);
        self.outputs.push(outer);
        hole
    }

    /// Whether a term only notes that an object, or a part of it, went to a call whose result is used.
    fn is_lent(&self, id: TermId) -> bool {
        match self.terms[id.0 as usize].kind {
            TermKind::WrittenBack { after, .. } => self.is_lent(after),
            ref kind => matches!(kind, TermKind::Changed { is_meant: false, .. }),
        }
    }

    fn finish(mut self, result: TermId) -> Summary {
        let mut variables = std::mem::take(&mut self.variables).into_current();
        for (name, value) in &self.abandoned {
            variables.entry(name.clone()).or_insert(*value);
        }
        let mut objects: Vec<TermId> = Vec::with_capacity(self.terms.len());
        let mut holders: Vec<TermId> = Vec::with_capacity(self.terms.len());
        for (id, term) in (0..).map(TermId).zip(&self.terms) {
            let object = |inner: TermId| objects[inner.0 as usize];
            let is_written = match term.kind {
                TermKind::WrittenBack { after, .. } => !self.is_lent(after),
                TermKind::Changed { .. } | TermKind::Rewritten { .. } => true,
                _ => false,
            };
            let holder = term.kind.object(|inner| holders[inner.0 as usize]);
            holders.push(holder.filter(|_| !is_written).unwrap_or(id));
            objects.push(term.kind.object(object).unwrap_or(id));
        }
        self.terms.shrink_to_fit();
        Summary {
            objects,
            holders,
            terms: self.terms,
            hole_names: FxHashMap::default(),
            result,
            receiver_after: None,
            parameters_after: Vec::new(),
            parameter_defaults: Vec::new(),
            decorators: Vec::new(),
            variables,
            abandoned: self.abandoned,
            loops: self.loops,
            statements: self.statements,
            module_writes: self.module_writes,
            guarded_contents: self.guarded_contents,
            field_defaults: FxHashMap::default(),
        }
    }
}
