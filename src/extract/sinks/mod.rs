//! Finds where prompts start in source code, by name and by shape. No path to an SDK is needed.

mod calls;
mod messages;
mod texts;

pub use texts::writers_of_texts;

use crate::base::Span;
use crate::base::names::last_segment;
use crate::form::{DOCSTRING, Expr, ExprKind, Function, Name, Operator, Type};
use crate::knowledge::{Effect, Naming, REQUESTS, Sinks};
use crate::semantic::{Call, FunctionRef, Program, Summary, TermId, TermKind, TypeRef};

#[derive(Clone, Debug)]
pub struct Sink {
    pub kind: SinkKind,
    pub term: TermId,
    /// The function that the term is in.
    pub function: FunctionRef,
    pub span: Span,
    pub symbol: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SinkKind {
    /// A call of an SDK that adds nothing to its request.
    Sent,
    /// A call's keywords, or a record, shaped like a request.
    Request,
    /// The options of an agent, more of which end up in its system prompt.
    Agent,
    /// The options of an MCP server, whose instructions go into each user's own prompt.
    Server,
    /// A header that routes a request to its cache.
    Header,
    /// A message, or a list of them.
    Messages,
    /// A system message whose place among the turns does not show.
    Message,
    System,
    /// A long text for a model, in a role that does not show.
    Text,
    Tools,
    /// One tool, or its description.
    Tool,
    Schema,
}

struct SinkSearch<'a> {
    sinks: &'a Sinks,
    program: &'a Program<'a>,
    function: FunctionRef,
    summary: &'a Summary,
    is_near_models: bool,
    found: Vec<Sink>,
    /// Chat templates that are filled further on, and judged there.
    inner_templates: Vec<TermId>,
}

pub fn in_function<'a>(
    program: &'a Program<'a>,
    function: FunctionRef,
    is_near_models: bool,
) -> Vec<Sink> {
    let summary = program.summary(function);
    let mut search = SinkSearch {
        sinks: program.known.sinks(),
        program,
        function,
        summary,
        is_near_models,
        found: Vec::new(),
        inner_templates: Vec::new(),
    };
    search.signature(program.function(function));
    search.system_variables();
    search.edited_messages();
    let measured = only_measured(summary);
    for (id, term) in summary.terms().filter(|it| !measured.contains(&it.0)) {
        search.command_line(&term.kind);
        match &term.kind {
            TermKind::Call(call) => search.call(id, call),
            TermKind::Record { declared, entries } => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| (key, *value)).collect();
                search.entries(id, declared.as_ref().map_or("", |it| &it.name), &entries);
            }
            TermKind::Concat(_) if search.is_system_list(id) => {
                search.add(SinkKind::Messages, id, "");
            }
            TermKind::Changed { call, .. } if search.adds_system_message(*call) => {
                search.add(SinkKind::Messages, id, "")
            }
            TermKind::Binary(Operator::Add, left, right)
                if search.is_system_list(*left) || search.is_system_list(*right) =>
            {
                search.add(SinkKind::Messages, id, "");
            }
            _ => {}
        }
    }
    search.found.retain(|sink| !search.inner_templates.contains(&sink.term));
    if is_near_models {
        search.texts(program.function(function));
    }
    search.found
}

/// The calls that count tokens and the records that are written inside them, which send nothing.
pub fn only_measured(summary: &Summary) -> Vec<TermId> {
    let counts = summary.calls().filter(|it| REQUESTS.token_counters.is(&it.1.name));
    let with_options = counts.flat_map(|(id, call)| {
        let options = call.positional().map(|it| it.value);
        options.filter(|&it| matches!(summary.term(it).kind, TermKind::Record { .. })).chain([id])
    });
    with_options.collect()
}

/// Whether an argument is a system prompt by its own name, and so is judged where it is made.
pub fn is_named_system(sinks: &Sinks, summary: &Summary, call: &Call, argument: TermId) -> bool {
    let by_keyword =
        call.keywords().any(|(name, value)| value == argument && sinks.is_system_prompt(name));
    by_keyword
        || match &summary.untouched(argument).kind {
            TermKind::Named { name, .. } | TermKind::Free(name) | TermKind::Field { name, .. } => {
                sinks.is_system_prompt(name)
            }
            TermKind::Call(call) => sinks.is_system_prompt(&call.name),
            _ => false,
        }
}

impl<'a> SinkSearch<'a> {
    fn add(&mut self, kind: SinkKind, term: TermId, symbol: &str) {
        self.add_at(kind, term, symbol, self.summary.untouched(term).span);
    }

    fn add_at(&mut self, kind: SinkKind, term: TermId, symbol: &str, span: Span) {
        if term != TermId::NOTHING
            && !self.found.iter().rev().take(8).any(|it| it.term == term && it.kind == kind)
        {
            let symbol = if symbol.is_empty() {
                self.program.function(self.function).name.clone()
            } else {
                symbol.into()
            };
            self.found.push(Sink { kind, term, function: self.function, span, symbol });
        }
    }

    fn names_system(&self, name: &str) -> bool {
        self.sinks.naming(name).is_some_and(|naming| naming == Naming::Sure || self.is_near_models)
    }

    fn signature(&mut self, function: &Function) {
        let known = self.sinks;
        let mut decorators = function.decorators.iter().filter_map(decorator_name);
        let is_builder = function.owner.as_ref().is_some_and(|owner| {
            owner.strip_suffix("Builder").is_some_and(|built| self.names_system(built))
                && function.name == "build"
        });
        let is_method =
            |name: &str| function.owner.is_some() && function.name.eq_ignore_ascii_case(name);
        let is_system = self.names_system(&function.name)
            || is_builder
            || self.is_near_models
                && (is_method("instructions")
                    || decorators.clone().any(|it| known.system_decorators.is(it)));
        let (result, span) = (self.summary.result, function.name_span);
        if is_system && !self.is_markup(result) && !self.is_only_put_in_turns() {
            self.add_at(SinkKind::System, result, "", span);
        }
        if !self.is_near_models {
            return;
        }
        if function.returns.as_ref().is_some_and(|returns| self.is_tool_list(returns))
            && !self.is_sorted_by_callers()
        {
            self.add_at(SinkKind::Tools, result, "", span);
        }
        let is_tool = function.owner.as_ref().is_some_and(|owner| owner.ends_with("Tool"));
        if is_tool && (known.tool_methods.is(&function.name) || known.schemas.is(&function.name)) {
            self.add_at(SinkKind::Schema, result, "", span);
        }
        if decorators.any(|name| known.tool_makers.is(name)) {
            for (parameter, default) in
                function.parameters.iter().zip(&self.summary.parameter_defaults)
            {
                default
                    .iter()
                    .for_each(|&default| self.add(SinkKind::Tool, default, &parameter.name));
            }
        }
        for &decorator in &self.summary.decorators {
            if matches!(&self.summary.term(decorator).kind, TermKind::Call(call) if known.tool_makers.is(&call.name))
            {
                self.add(SinkKind::Tool, decorator, "");
            }
        }
    }

    /// A chat's page has functions that show a system message, under the same names.
    fn is_markup(&self, text: TermId) -> bool {
        let TermKind::Concat(pieces) = &self.summary.unnamed(text).kind else { return false };
        let start = pieces.first().and_then(|&it| self.summary.literal(it)).unwrap_or_default();
        self.sinks.markup.iter().any(|tag| start.trim_start().starts_with(tag.as_str()))
    }

    /// Whatever a function is called, a text that only goes into a user's turn or a tool's result is no system prompt.
    fn is_only_put_in_turns(&self) -> bool {
        let is_in_a_turn = |&(caller, text): &(FunctionRef, TermId)| {
            let summary = self.program.summary(caller);
            summary.terms().skip(text.0 as usize).any(|(record, _)| {
                let says = |key| summary.literal(summary.entry(record, key)?);
                (matches!(says("role"), Some("user" | "tool"))
                    || says("type") == Some("tool_result"))
                    && summary
                        .entry(record, "content")
                        .is_some_and(|it| summary.depends(it, |it| it == text))
            })
        };
        let (program, own) = (self.program, self.program.function(self.function));
        // Most builders are called from no turn of their own file, which spares the search of others.
        let is_near = |user: FunctionRef| {
            program
                .summary(user)
                .calls()
                .any(|it| it.1.name == own.name && is_in_a_turn(&(user, it.0)))
        };
        program.functions_mentioning(self.function.file, &own.name).into_iter().any(is_near)
            && program.calls_of(self.function).is_ok_and(|calls| calls.iter().all(is_in_a_turn))
    }

    /// The order in which a function gives its tools is no matter if every caller sorts them.
    fn is_sorted_by_callers(&self) -> bool {
        let sorts = |&(caller, listing): &(FunctionRef, TermId)| {
            let summary = self.program.summary(caller);
            summary.calls().any(|(term, call)| {
                self.may_have(call, &[Effect::Sort, Effect::SortInPlace])
                    && summary.depends(term, |it| it == listing)
            })
        };
        self.program
            .calls_of(self.function)
            .is_ok_and(|calls| !calls.is_empty() && calls.iter().all(sorts))
    }

    fn is_tool_list(&self, declared: &Type) -> bool {
        let Some(first) = declared.arguments.first() else { return false };
        let is_list =
            ["list", "List", "Vec", "Array", "Sequence"].contains(&declared.name.as_str());
        if is_list { self.sinks.tool_types.ends(&first.name) } else { self.is_tool_list(first) }
    }

    /// The last value of each variable, and in top-level code the default of each field.
    fn variables(&self) -> impl Iterator<Item = (&'a Name, TermId)> + use<'a> {
        let (summary, module) = (self.summary, self.program.module(self.function.file));
        let defaults = summary.field_defaults.iter().filter_map(move |(&(owner, index), &term)| {
            Some((&module?.types[owner].fields[index].name, term))
        });
        let abandoned = summary.abandoned.iter().map(|(name, term)| (name, *term));
        summary.variables.iter().map(|(name, &term)| (name, term)).chain(abandoned).chain(defaults)
    }

    fn system_variables(&mut self) {
        let summary = self.summary;
        let mut named: Vec<_> = self
            .variables()
            .filter(|it| self.names_system(it.0))
            .map(|(name, term)| (term, name))
            .collect();
        for (&(owner, index), &term) in &summary.field_defaults {
            let class = self.program.definition(TypeRef { file: self.function.file, index: owner });
            let is_a_prompt = class.fields[index].name == DOCSTRING
                && class.bases.iter().any(|it| self.sinks.documented_prompts.is(&it.name));
            named.extend(is_a_prompt.then_some((term, &class.name)));
        }
        named.sort_unstable();
        for (term, name) in named {
            // A function is a sink by its own name.
            if !matches!(summary.unnamed(term).kind, TermKind::Closure(_))
                && !self.goes_in_a_users_turn(name)
            {
                self.add(SinkKind::System, term, name);
            }
        }
    }

    /// As in `user_parts.append(system_note)`, where the flow says more than the name.
    fn goes_in_a_users_turn(&self, variable: &Name) -> bool {
        let summary = self.summary;
        let is_it = |term| matches!(&summary.term(term).kind, TermKind::Named { name, .. } if name == variable);
        let mut takers =
            summary.calls().filter(|(term, _)| self.sinks.users_turns.within(&summary.path(*term)));
        takers.any(|(_, call)| {
            call.arguments.len() == 1 && summary.depends(call.arguments[0].value, is_it)
        })
    }
}

fn decorator_name(decorator: &Expr) -> Option<&str> {
    match &decorator.kind {
        ExprKind::Call(callee, _) => decorator_name(callee),
        _ => decorator.last_name().map(|name| last_segment(name)),
    }
}
