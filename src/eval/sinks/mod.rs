//! Finds where prompts start in source code, by name and by shape. No path to an SDK is needed.

mod names;
mod scan;

pub use names::{Names, Sinks};
pub use scan::functions_with_sinks;

use names::Naming;

use super::library::{Effect, last_segment};
use super::program::{FunctionRef, Program};
use super::summary::{Call, Passing, Summary, TermId, TermKind};
use crate::form::{Expr, ExprKind, Function, Name, Operator, Type};
use crate::prompt::{Role, Span};
use crate::provider::request;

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
    /// A call's keywords, or a record, shaped like a request.
    Request,
    /// A message, or a list of them.
    Messages,
    /// A system message whose place among the turns does not show.
    Message,
    System,
    Tools,
    /// One tool, or its description.
    Tool,
    Schema,
}

struct Search<'a> {
    sinks: &'a Sinks,
    program: &'a Program<'a>,
    function: FunctionRef,
    summary: &'a Summary,
    is_near_models: bool,
    found: Vec<Sink>,
}

impl Sinks {
    pub fn in_function<'a>(
        &'a self,
        program: &'a Program<'a>,
        function: FunctionRef,
        is_near_models: bool,
    ) -> Vec<Sink> {
        let summary = program.summary(function);
        let mut search =
            Search { sinks: self, program, function, summary, is_near_models, found: Vec::new() };
        search.signature(program.function(function));
        search.variables();
        for (id, term) in summary.terms() {
            match &term.kind {
                TermKind::Call(call) => search.call(id, call),
                TermKind::Record { declared, entries } => {
                    let entries: Vec<_> =
                        entries.iter().map(|(key, value)| (key, *value)).collect();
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
        search.found
    }

    /// Whether an argument is a system prompt by its own name, and so is judged where it is made.
    pub fn is_sink(&self, summary: &Summary, call: &Call, argument: TermId) -> bool {
        let by_keyword =
            call.keywords().any(|(name, value)| value == argument && self.is_system_prompt(name));
        by_keyword
            || match &summary.term(argument).kind {
                TermKind::Named { name, .. }
                | TermKind::Free(name)
                | TermKind::Field { name, .. } => self.is_system_prompt(name),
                TermKind::Call(call) => self.is_system_prompt(&call.name),
                _ => false,
            }
    }
}

impl Search<'_> {
    fn add(&mut self, kind: SinkKind, term: TermId, symbol: &str) {
        self.add_at(kind, term, symbol, self.summary.term(term).span);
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
        let vocabulary = &self.sinks.vocabulary;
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
                    || decorators.clone().any(|it| vocabulary.system_decorators.has(it)));
        let (result, span) = (self.summary.result, function.name_span);
        if is_system {
            self.add_at(SinkKind::System, result, "", span);
        }
        if !self.is_near_models {
            return;
        }
        if function.returns.as_ref().is_some_and(|returns| self.is_tool_list(returns)) {
            self.add_at(SinkKind::Tools, result, "", span);
        }
        let is_tool = function.owner.as_ref().is_some_and(|owner| owner.ends_with("Tool"));
        if is_tool
            && ["description", "parameters", "parameters_schema", "input_schema"]
                .into_iter()
                .any(is_method)
        {
            self.add_at(SinkKind::Schema, result, "", span);
        }
        if decorators.any(|name| vocabulary.tool_makers.has(name)) {
            for (parameter, default) in
                function.parameters.iter().zip(&self.summary.parameter_defaults)
            {
                default
                    .iter()
                    .for_each(|&default| self.add(SinkKind::Tool, default, &parameter.name));
            }
        }
        for &decorator in &self.summary.decorators {
            if matches!(&self.summary.term(decorator).kind, TermKind::Call(call) if vocabulary.tool_makers.has(&call.name))
            {
                self.add(SinkKind::Tool, decorator, "");
            }
        }
    }

    fn is_tool_list(&self, declared: &Type) -> bool {
        let Some(first) = declared.arguments.first() else { return false };
        let is_list =
            ["list", "List", "Vec", "Array", "Sequence"].contains(&declared.name.as_str());
        if is_list {
            self.sinks.vocabulary.tool_types.ends(&first.name)
                || first.arguments.first().is_some_and(|it| it.name == "Tool")
        } else {
            self.is_tool_list(first)
        }
    }

    fn variables(&mut self) {
        let summary = self.summary;
        let mut named: Vec<_> = (summary.variables.iter())
            .chain(summary.abandoned.iter().map(|(name, term)| (name, term)))
            .filter(|(name, _)| self.names_system(name))
            .map(|(name, &term)| (term, name))
            .collect();
        let module = self.program.module(self.function.file);
        for (&(owner, index), &term) in &summary.field_defaults {
            let name = module.map(|module| &module.types[owner].fields[index].name);
            named.extend(name.filter(|name| self.names_system(name)).map(|name| (term, name)));
        }
        named.sort_unstable();
        for (term, name) in named {
            // A function is a sink by its own name.
            if !matches!(summary.unnamed(term).kind, TermKind::Closure(_)) {
                self.add(SinkKind::System, term, name);
            }
        }
    }

    fn call(&mut self, id: TermId, call: &Call) {
        let keywords: Vec<_> = call.keywords().collect();
        self.entries(id, &call.name, &keywords);
        let vocabulary = &self.sinks.vocabulary;
        let language = self.program.language(self.function.file);
        let has = |wanted: &[Effect]| {
            self.program.library().may_have(language, &call.name, |it| wanted.contains(&it))
        };
        let receiver = match &self.summary.term(call.callee).kind {
            TermKind::Field { path: Some(path), .. } => path.rsplit('.').nth(1),
            _ => None,
        };
        if let Some(template) = receiver
            .filter(|name| has(&[Effect::Format, Effect::Render]) && self.names_system(name))
        {
            return self.add(SinkKind::System, id, template);
        }
        if has(&[Effect::ConcatItems])
            && call
                .arguments
                .iter()
                .any(|it| self.is_system_message(it.value) || self.is_system_list(it.value))
        {
            return self.add(SinkKind::Messages, id, "");
        }
        let Some(first) = call.arguments.first().filter(|first| first.passing == Passing::Position)
        else {
            return;
        };
        let takes = ["set", "with", "With", "Set", "append", "Append", "update"]
            .iter()
            .any(|verb| call.name.starts_with(verb))
            || self.sinks.is_declared_system(&call.name)
            || call.name == "system_prompt"
            || call.name == "systemPrompt";
        if takes && self.names_system(&call.name) || self.is_near_models && call.name == "preamble"
        {
            self.add(SinkKind::System, first.value, &call.name);
        } else if self.is_near_models && vocabulary.tools.has(&call.name) {
            self.add(SinkKind::Tools, first.value, &call.name);
        } else if self.is_near_models && vocabulary.tool_makers.has(&call.name) {
            call.positional()
                .take(2)
                .for_each(|argument| self.add(SinkKind::Tool, argument.value, &call.name));
        }
    }

    /// The keywords of a call, or the keys of a record.
    fn entries(&mut self, id: TermId, owner: &str, entries: &[(&Name, TermId)]) {
        let vocabulary = &self.sinks.vocabulary;
        if self.is_system_message(id) {
            let is_returned =
                std::ptr::eq(self.summary.unnamed(self.summary.result), self.summary.term(id));
            return self.add(
                if is_returned { SinkKind::Messages } else { SinkKind::Message },
                id,
                "",
            );
        }
        let has = |test: &dyn Fn(&str) -> bool| entries.iter().any(|(key, _)| test(key));
        let has_companion = has(&|key| vocabulary.companions.has(key)) || owner.ends_with("Agent");
        let has_system_key = has(&|key| vocabulary.system_keys.has(key));
        let has_system = has_system_key && has_companion && self.is_near_models
            || has(&|key| self.names_system(key));
        let has_turns = has(&|key| request::MESSAGES.iter().any(|it| key.eq_ignore_ascii_case(it)))
            && has(&|key| request::MODEL.iter().any(|it| key.eq_ignore_ascii_case(it)));
        let has_option = has(&|key| {
            vocabulary.clock_options.contains_key(key)
                || key == "promptCacheKey"
                || request::CACHE_KEYS.contains(&key)
        });
        if has_system || has_option || has_turns && self.is_near_models {
            return self.add(SinkKind::Request, id, "");
        }
        if !self.is_near_models {
            return;
        }
        for &(key, value) in entries {
            // `output.system` has no companion when it is stored on its own.
            if key == "system" && entries.len() == 1 && owner.is_empty() {
                self.add(SinkKind::System, value, key);
            } else if vocabulary.tools.has(key)
                && (has(&|other| other != key && vocabulary.companions.has(other))
                    || owner.ends_with("Agent")
                    || entries.len() == 1 && owner.is_empty() && !self.is_own_field(id))
            {
                self.add(SinkKind::Tools, value, key);
            }
        }
        let is_tool = has(&|key| key.eq_ignore_ascii_case("description"))
            && (vocabulary.tool_types.ends(owner)
                || has(&|key| {
                    ["parameters", "input_schema", "inputSchema", "InputSchema", "Parameters"]
                        .contains(&key)
                }));
        let is_schema =
            has(&|key| key == "type") && has(&|key| key == "properties" || key == "enum");
        if is_tool || is_schema {
            self.add(if is_tool { SinkKind::Tool } else { SinkKind::Schema }, id, "");
        }
    }

    /// An object keeps tools for many ends, and hands on the list that it sends elsewhere.
    fn is_own_field(&self, store: TermId) -> bool {
        let written =
            self.program.text(self.function.file).get(self.summary.term(store).span.range());
        let receiver = self.program.function(self.function).receiver.as_deref();
        receiver.is_some() && written.and_then(|place| place.split('.').next()) == receiver
    }

    fn is_system_list(&self, list: TermId) -> bool {
        let is_system_item = |&piece: &TermId| matches!(self.summary.term(piece).kind, TermKind::Item { value, .. } if self.is_system_message(value));
        matches!(&self.summary.unnamed(list).kind, TermKind::Concat(pieces) if pieces.iter().any(is_system_item))
    }

    fn adds_system_message(&self, call: TermId) -> bool {
        let TermKind::Call(call) = &self.summary.term(call).kind else { return false };
        self.program.library().may_mutate(self.program.language(self.function.file), &call.name)
            && call.arguments.last().is_some_and(|last| self.is_system_message(last.value))
    }

    fn is_system_message(&self, term: TermId) -> bool {
        let is_system_role = |(key, role): (&Name, TermId)| {
            key.eq_ignore_ascii_case("role")
                && match &self.summary.unnamed(role).kind {
                    TermKind::Text(name) => {
                        request::role_named(name.as_str()) == Some(Role::System)
                    }
                    TermKind::Field { name, .. } | TermKind::Free(name) => {
                        super::assemble::role_of_constant(name) == Some(Role::System)
                    }
                    TermKind::Call(call) => match self.summary.term(call.callee).kind {
                        TermKind::Field { of, .. } => self.summary.literal(of) == Some("system"),
                        _ => {
                            call.arguments.first().and_then(|it| self.summary.literal(it.value))
                                == Some("system")
                        }
                    },
                    _ => false,
                }
        };
        match &self.summary.unnamed(term).kind {
            TermKind::Record { entries, .. } => {
                entries.iter().map(|(key, value)| (key, *value)).any(is_system_role)
            }
            TermKind::Call(call) => {
                let path = match &self.summary.term(call.callee).kind {
                    TermKind::Field { path: Some(path), .. } => path,
                    _ => &call.name,
                };
                let language = self.program.language(self.function.file);
                self.is_near_models
                    && self.program.library().overriding(language, path)
                        == Some(Effect::SystemMessage)
                    || call.keywords().any(is_system_role)
            }
            // LangChain writes a message as a pair.
            TermKind::Concat(pair) => {
                matches!(pair[..], [role, _] if matches!(self.summary.term(role).kind,
                TermKind::Item { value, .. } if self.is_near_models && self.summary.literal(value) == Some("system")))
            }
            _ => false,
        }
    }
}

fn decorator_name(decorator: &Expr) -> Option<&str> {
    match &decorator.kind {
        ExprKind::Call(callee, _) => decorator_name(callee),
        _ => decorator.last_name().map(|name| last_segment(name)),
    }
}
