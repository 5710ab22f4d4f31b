//! Summarises a function or template once, as a graph of terms with holes for its parameters.
//!
//! Branches merge where they join and a loop's body is read once, so a summary is linear in the
//! code. Nothing is looked up here: calls stay calls until a prompt needs their value.

mod assign;
mod control;
mod expression;
mod term;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};

pub use term::{Argument, Call, Passing, Term, TermId, TermKind};
use variables::Variables;

use super::library::Library;
use crate::base::Span;
use crate::form::{Expr, FunctionId, Language, Module, Name};

#[derive(Debug)]
pub struct Summary {
    terms: Vec<Term>,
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
    /// What is stored as some `content`, with the condition under which it is.
    pub guarded_contents: Vec<(TermId, TermId)>,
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
    /// The receiver and parameters, whose changes the caller sees.
    outputs: Vec<Name>,
    exits: Vec<Exit>,
    guarded_contents: Vec<(TermId, TermId)>,
    /// The local functions being read in place of their calls.
    inlined: Vec<FunctionId>,
    /// What must hold for the current statement to run.
    guard: Option<TermId>,
    /// The current path has returned or raised.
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
        Self {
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

    /// The term under any names that it was given on the way.
    pub fn unnamed(&self, mut id: TermId) -> &Term {
        while let TermKind::Named { value, .. } | TermKind::Used { value, .. } = self.term(id).kind
        {
            id = value;
        }
        self.term(id)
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
            guarded_contents: Vec::new(),
            inlined: Vec::new(),
            guard: None,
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
        self.outputs.push(name.clone());
        hole
    }

    fn finish(self, result: TermId) -> Summary {
        let mut variables = self.variables.into_current();
        for (name, value) in &self.abandoned {
            variables.entry(name.clone()).or_insert(*value);
        }
        Summary {
            terms: self.terms,
            result,
            receiver_after: None,
            parameters_after: Vec::new(),
            parameter_defaults: Vec::new(),
            decorators: Vec::new(),
            variables,
            abandoned: self.abandoned,
            guarded_contents: self.guarded_contents,
            field_defaults: FxHashMap::default(),
        }
    }
}
