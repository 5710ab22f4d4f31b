//! Evaluates one file's prompts: its templates, or the sinks in its code.

use std::sync::Arc;

use super::assemble::{Assembler, Slot};
use super::judge::Judge;
use super::resolve::{Arguments, Resolver};
use super::sinks::{Sink, SinkKind, functions_with_sinks};
use super::summary::{Summary, TermKind};
use super::value::{Place, Value};
use super::{Skipped, World};
use crate::base::{FileId, Span};
use crate::form::{Language, Template};
use crate::model::{Extent, Origin, Part, Prompt, Role, Tier};

/// A function with more sinks than this is a table of data.
const MAX_SINKS: usize = 200;

#[derive(Default)]
pub struct Found {
    /// Each with the files that it includes.
    pub templates: Vec<(Prompt, Vec<FileId>)>,
    /// Each with whether it is named as a system prompt.
    pub in_code: Vec<(Prompt, bool)>,
    /// The template files that code sends to a model.
    pub rendered: Vec<FileId>,
    pub skipped: Vec<Skipped>,
}

impl Found {
    pub fn failed(file: FileId) -> Self {
        let mut found = Self::default();
        found.skip(
            Span::new(file, 0..0),
            "it could not be read, through a bug in prefixlint".to_owned(),
        );
        found
    }

    fn skip(&mut self, span: Span, reason: String) {
        self.skipped.push(Skipped { file: span.file, span: Some(span), reason, is_gap: false });
    }

    fn note_overflow(&mut self, resolver: &mut Resolver, span: Span) {
        if resolver.budget.renew() {
            self.skip(span, "this prompt depends on too much to follow to the end".to_owned());
        }
    }
}

pub fn in_template_file<'w>(world: &'w World<'w>, file: FileId) -> Found {
    let mut found = Found::default();
    let document = world.templates.reader.discover(file);
    // A fault in a partial keeps the file that includes it from being read.
    let failures = document.problems.into_iter().map(|problem| (file, problem, false));
    let gaps = document.gaps.into_iter().map(|gap| (gap.span.file, gap, true));
    found.skipped.extend(failures.chain(gaps).map(|(file, problem, is_gap)| Skipped {
        file,
        span: Some(problem.span).filter(|span| span.end > 0 || span.file != file),
        reason: problem.message,
        is_gap,
    }));
    if document.templates.is_empty() {
        return found;
    }
    let mut resolver = Resolver::new(world);
    let context = resolver.context_of(file);
    resolver.budget.renew();
    for template in document.templates {
        let prompt = template_prompt(&mut resolver, &template, context.clone());
        found.note_overflow(&mut resolver, template.span);
        found.templates.push((prompt, template.includes));
    }
    found
}

fn template_prompt(resolver: &mut Resolver, template: &Template, context: Value) -> Prompt {
    let summary = Arc::new(Summary::of_template(&template.body));
    resolver.budget.allow_for(summary.terms().count());
    let body = resolver.fill(summary, context);
    let prompt = Prompt {
        model: template.model.clone(),
        ..Prompt::new(template.span, template.symbol.clone(), template.origin, template.extent)
    };
    let mut judge = Judge::default();
    let mut assembler = Assembler::new(resolver, &mut judge, prompt, template.role);
    match body.holds() {
        holds if holds.text => assembler.lay_out(&body, Slot::Content),
        holds if holds.records => assembler.request(&body, false),
        holds if holds.items => assembler.lay_out(&body, Slot::Messages),
        _ => assembler.lay_out(&body, Slot::Content),
    }
    assembler.finish().0
}

pub fn in_source_file<'w>(world: &'w World<'w>, file: FileId) -> Found {
    let mut found = Found::default();
    let (functions, is_near_models) = functions_with_sinks(world.sinks(), &world.program, file);
    for function in functions {
        // What was cut short far from one function's prompts may be near to another's.
        let (mut resolver, mut judge) = (Resolver::new(world), Judge::default());
        let sinks = world.sinks().in_function(&world.program, function, is_near_models);
        if let Some(left_out) = sinks.get(MAX_SINKS) {
            found.skip(
                left_out.span,
                format!("more than {MAX_SINKS} prompts start in this function"),
            );
        }
        for sink in sinks.iter().take(MAX_SINKS) {
            let (prompt, rendered) = sink_prompt(&mut resolver, &mut judge, sink);
            if is_worth_keeping(&prompt) {
                found.note_overflow(&mut resolver, sink.span);
                found.rendered.extend(rendered);
                let is_named =
                    sink.kind == SinkKind::System && world.sinks().is_prompt_proper(&sink.symbol);
                found.in_code.push((prompt, is_named));
            }
            resolver.budget.renew();
        }
    }
    found
}

fn sink_prompt(resolver: &mut Resolver, judge: &mut Judge, sink: &Sink) -> (Prompt, Vec<FileId>) {
    let world = resolver.world;
    let place = Place { frame: resolver.open_frame(sink.function), term: sink.term };
    let summary = world.program.summary(sink.function);
    let is_tail = sink.kind == SinkKind::Message
        || sink.kind == SinkKind::System && world.sinks().is_tail(&sink.symbol);
    let mut extent = if is_tail { Extent::Tail } else { Extent::Piece };
    let value = match (&summary.term(sink.term).kind, sink.kind) {
        (TermKind::Call(call), SinkKind::Request | SinkKind::Agent | SinkKind::Tool)
            if call.keywords().next().is_some() =>
        {
            let arguments = Arguments::of(place, call);
            let is_sent_as_is =
                world.sinks().vocabulary.provider_calls.iter().any(|name| *name == call.name);
            if is_sent_as_is && sink.kind == SinkKind::Request && arguments.spreads.is_empty() {
                extent = Extent::Whole;
            }
            resolver.record_of(&arguments, |_| false)
        }
        _ if sink.term == summary.result
            && !matches!(sink.kind, SinkKind::Request | SinkKind::Agent) =>
        {
            let result = resolver.result(place.frame).unwrap_or_else(Value::nothing);
            let language = world.program.language(sink.function.file);
            let has_error = language == Language::Go
                && result.declared.as_ref().is_some_and(|it| it.name == "tuple");
            if has_error { resolver.unpack(&result, 0, language, sink.span) } else { result }
        }
        _ => resolver.at(place),
    };
    let prompt = Prompt::new(sink.span, sink.symbol.as_str(), Origin::Code, extent);
    let mut assembler = Assembler::new(resolver, judge, prompt, Role::System);
    match sink.kind {
        SinkKind::Request | SinkKind::Agent => {
            assembler.request(&value, sink.kind == SinkKind::Agent)
        }
        SinkKind::Messages | SinkKind::Message => {
            assembler.lay_out(&Value::item(value), Slot::Messages)
        }
        SinkKind::System => assembler.system(&value),
        SinkKind::Tools => assembler.section(Role::Tools, &value, Slot::Tools),
        SinkKind::Tool if value.holds().records => {
            assembler.section(Role::Tools, &value, Slot::Tools)
        }
        SinkKind::Tool | SinkKind::Schema => {
            assembler.section(Role::Tools, &value, Slot::Definition)
        }
    }
    let (mut prompt, rendered) = assembler.finish();
    // Only the system prompt itself tells the model who it is.
    if sink.kind == SinkKind::Message && prompt.introduces_the_model() {
        prompt.extent = Extent::Piece;
    }
    (prompt, rendered)
}

/// Code that only hands a prompt on, or defines a fixed tool, has nothing to say about it.
fn is_worth_keeping(prompt: &Prompt) -> bool {
    let changes = |value: &crate::model::Value| {
        value.disorder.is_some()
            || value.secret
            || matches!(value.tier, Tier::Tenant | Tier::User | Tier::Request)
    };
    let tells = |part: &Part| match prompt.role(part) {
        Role::System => {
            part.text()
                .is_some_and(|text| text.as_str().trim().contains(' ') || !text.as_str().is_ascii())
                || part.value().is_some_and(changes)
        }
        Role::Tools => part.value().is_some_and(changes),
        _ => false,
    };
    prompt.parts.iter().any(|part| tells(part) || part.breakpoint().is_some())
        || prompt.settings.iter().flat_map(|setting| &setting.values).any(changes)
}
