//! Evaluates one file's prompts: its templates, or the sinks in its code.

use std::sync::Arc;

use rayon::prelude::*;

use super::World;
use super::assemble::{Assembled, Assembler, Slot};
use super::fate::{self, Fate};
use super::inspector::http_endpoint;
use super::judge::Judge;
use super::markers;
use super::sinks::{self, Sink, SinkKind};
use crate::base::names::last_segment;
use crate::base::{FileId, Span};
use crate::extract::fresh;
use crate::flow::value::{Kind, Lazy, Place, Value};
use crate::flow::{Arguments, Evaluator, Limit};
use crate::form::{Language, Template};
use crate::model::cache::Cache;
use crate::model::request::{ToolChange, Turns};
use crate::model::{Evidence, Extent, Origin, Part, PartKind, Prompt, Role, Skipped, Tier};
use crate::provider::request::CACHE_KEYS;
use crate::semantic::{Call, FunctionRef, Summary, TermKind};

/// A function with more sinks than this is a table of data.
const MAX_SINKS: usize = 200;
/// Less text than this in a user's turn is a label for what the caller wrote.
const OWN_TEXT_BYTES: usize = 40;

#[derive(Default)]
pub struct Found {
    /// Each with the files that it includes.
    pub templates: Vec<(Prompt, Vec<FileId>)>,
    /// Each with whether it is named as a system prompt.
    pub in_code: Vec<(Prompt, bool)>,
    /// The template files that code sends to a model.
    pub rendered: Vec<FileId>,
    pub caches: Vec<Cache>,
    pub skipped: Vec<Skipped>,
}

impl Found {
    pub fn and(mut self, more: Self) -> Self {
        self.templates.extend(more.templates);
        self.in_code.extend(more.in_code);
        self.rendered.extend(more.rendered);
        self.caches.extend(more.caches);
        self.skipped.extend(more.skipped);
        self
    }

    fn note_limits(&mut self, evaluator: &mut Evaluator, span: Span, gaps: Vec<Skipped>) {
        let reason = format!("this prompt is not checked in full: {}", Limit::Steps.reason());
        self.skipped.extend(evaluator.budget.renew().then(|| Skipped::gap(span, reason)));
        self.skipped.extend(gaps);
    }
}

pub fn in_template_file<'w>(world: &'w World<'w>, file: FileId) -> Found {
    let mut found = Found::default();
    let document = world.program.templates.reader.discover(file);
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
    let mut evaluator = world.evaluator();
    let context = evaluator.context_of(file);
    found.note_limits(&mut evaluator, document.templates[0].span, Vec::new());
    for template in document.templates {
        let Assembled { prompt, gaps, .. } =
            template_prompt(world, &mut evaluator, &template, context.clone());
        found.note_limits(&mut evaluator, template.span, gaps);
        found.templates.push((prompt, template.includes));
    }
    found
}

fn template_prompt<'w>(
    world: &'w World<'w>,
    evaluator: &mut Evaluator<'w>,
    template: &Template,
    context: Value,
) -> Assembled {
    let summary = Arc::new(Summary::of_template(&template.body));
    evaluator.budget.allow_for(summary.terms().count());
    let body = evaluator.fill(summary, context);
    let prompt = Prompt {
        model: template.model.clone(),
        ..Prompt::new(template.span, template.symbol.clone(), template.origin, template.extent)
    };
    let mut judge = Judge::new(world);
    let mut assembler = Assembler::new(evaluator, &mut judge, prompt, template.role);
    match body.holds() {
        holds if holds.text => assembler.lay_out(&body, Slot::Content),
        holds if holds.records => assembler.request(&body, false),
        holds if holds.items => assembler.lay_out(&body, Slot::Messages),
        _ => assembler.lay_out(&body, Slot::Content),
    }
    assembler.finish()
}

pub fn in_source_file<'w>(world: &'w World<'w>, file: FileId) -> Found {
    let clues = world.program.clues_in(file).map_or(&[][..], |clues| &clues.sinks);
    let mut functions = world.program.functions_at(file, clues);
    functions.extend(sinks::writers_of_texts(&world.program, file));
    functions.sort_unstable();
    functions.dedup();
    functions
        .into_par_iter()
        .map(|function| in_function(world, function))
        .reduce(Found::default, Found::and)
}

/// What was cut short far from one function's prompts may be near to another's, so each has its
/// own evaluator.
fn in_function<'w>(world: &'w World<'w>, function: FunctionRef) -> Found {
    let (program, mut found) = (&world.program, Found::default());
    let (mut evaluator, mut judge) = (world.evaluator(), Judge::new(world));
    let sinks = sinks::in_function(program, function, program.speaks_of_models(function.file));
    if let Some(left_out) = sinks.get(MAX_SINKS) {
        let reason = format!("more than {MAX_SINKS} prompts start in this function");
        found.skipped.push(Skipped::gap(left_out.span, reason));
    }
    let asks_once = !sinks.is_empty() && fate::asks_once(world, function);
    for sink in sinks.iter().take(MAX_SINKS) {
        let Assembled { prompt, rendered, gaps } =
            sink_prompt(&mut evaluator, &mut judge, sink, asks_once);
        found.note_limits(&mut evaluator, sink.span, gaps);
        if is_worth_keeping(&prompt) {
            found.rendered.extend(rendered);
            let is_named =
                sink.kind == SinkKind::System && world.sinks().is_prompt_proper(&sink.symbol);
            found.in_code.push((prompt, is_named));
        }
    }
    note_dropped_tools(&mut found.in_code);
    found
}

/// The widest expressions that start at a place, each laid out as if it were a system prompt.
pub fn at<'w>(world: &'w World<'w>, place: Span) -> Vec<Prompt> {
    if world.program.language(place.file) == Language::Template {
        return in_template_file(world, place.file).templates.into_iter().map(|it| it.0).collect();
    }
    let mut found: Vec<Sink> = Vec::new();
    for function in world.program.functions_at(place.file, &Vec::from_iter(place.start..place.end))
    {
        let name = world.program.function(function).name_span;
        // The values of a line say more than a text that is named there, which so comes last.
        let (texts, sinks): (Vec<_>, Vec<_>) =
            sinks::in_function(&world.program, function, true).into_iter().partition(|it| {
                matches!(it.kind, SinkKind::System | SinkKind::Text) && it.span != name
            });
        let values = world.program.summary(function).terms().rev().filter_map(|(term, it)| {
            let is_value = matches!(
                it.kind,
                TermKind::Named { .. }
                    | TermKind::Used { .. }
                    | TermKind::Call(_)
                    | TermKind::Concat(_)
                    | TermKind::Parameter(_)
            );
            let symbol = world.program.written(it.span).lines().next()?.into();
            is_value.then_some(Sink {
                kind: SinkKind::System,
                term,
                function,
                span: it.span,
                symbol,
            })
        });
        for sink in sinks.into_iter().chain(values).chain(texts) {
            let is_covered = |it: &Sink| {
                it.span.contains(sink.span)
                    || sink.span.contains(it.span) && it.kind == SinkKind::System
                    || it.function == function && sink.term.0 + 1 == it.term.0
            };
            if place.range().contains(&(sink.span.start as usize)) && !found.iter().any(is_covered)
            {
                found.push(sink);
            }
        }
    }
    found.sort_by_key(|sink| sink.span);
    let prompt = |sink: &Sink| {
        let asks_once = fate::asks_once(world, sink.function);
        sink_prompt(&mut world.evaluator(), &mut Judge::new(world), sink, asks_once).prompt
    };
    found.iter().map(prompt).collect()
}

fn sink_prompt<'w>(
    evaluator: &mut Evaluator<'w>,
    judge: &mut Judge<'w>,
    sink: &Sink,
    asks_once: bool,
) -> Assembled {
    let world = judge.world;
    let place = Place { frame: evaluator.open_frame(sink.function), term: sink.term };
    let is_tail = sink.kind == SinkKind::Message
        || sink.kind == SinkKind::System
            && (world.sinks().is_tail(&sink.symbol)
                || markers::follows_a_marker(evaluator, place.frame));
    let extent = if is_tail { Extent::Tail } else { Extent::Piece };
    for variable in fresh::carried_over(world, sink) {
        evaluator.carry_over(place.beside(variable));
    }
    let value = sink_value(evaluator, sink, place);
    let mut prompt = Prompt::new(sink.span, sink.symbol.as_str(), Origin::Code, extent);
    prompt.call.is_near_markers = world.reach.functions.contains(&sink.function);
    let fate = (sink.kind == SinkKind::Messages).then(|| fate::of_list(world, sink));
    prompt.call.is_one_shot = asks_once || sink.kind == SinkKind::Text || fate == Some(Fate::Sent);
    // Near markers, a body that shows none may get them on its way to the call.
    let is_as_sent = sink.kind == SinkKind::Request
        && (!prompt.call.is_near_markers
            || markers::holds_a_marker(evaluator, &world.reach, &value));
    let endpoint = is_as_sent.then(|| endpoint_posted_to(evaluator, place, &value)).flatten();
    let mut assembler = Assembler::new(evaluator, judge, prompt, Role::System).at(place);
    match sink.kind {
        SinkKind::Sent => {
            assembler.sent(&value, &world.program.summary(sink.function).path(sink.term))
        }
        SinkKind::Request if let Some(endpoint) = endpoint => assembler.sent(&value, endpoint),
        SinkKind::Request => assembler.request(&value, false),
        SinkKind::Agent | SinkKind::Server => assembler.request(&value, true),
        SinkKind::Header => assembler.key(&sink.symbol, &value, None),
        SinkKind::Messages | SinkKind::Message => {
            assembler.lay_out(&Value::item(value), Slot::Messages)
        }
        // The names of the prompts that may be picked are no prompt.
        SinkKind::System if matches!(value.kind(), Kind::Collection { .. }) => {}
        SinkKind::System => assembler.system(&value),
        SinkKind::Text => assembler.section(Role::Unstated, &value, Slot::Content),
        SinkKind::Tools => assembler.section(Role::Tools, &value, Slot::ToolOrder),
        SinkKind::Tool if value.holds().records => {
            assembler.section(Role::Tools, &value, Slot::Tools)
        }
        // A set that makes a whole tool is what its library asks for.
        SinkKind::Tool if matches!(value.kind(), Kind::Collection { .. }) => {}
        SinkKind::Tool | SinkKind::Schema => {
            assembler.section(Role::Tools, &value, Slot::Definition)
        }
    }
    let mut assembled = assembler.finish();
    let prompt = &mut assembled.prompt;
    // Code that marks a body may also add to it on its way to the call.
    if endpoint.is_some() && prompt.call.is_near_markers {
        (prompt.extent, prompt.call.shows_all_markers) = (extent, false);
    }
    let is_a_notice = fate == Some(Fate::GivenAsANotice)
        && prompt
            .parts
            .iter()
            .all(|it| prompt.role(it) == Role::System && it.breakpoint().is_none());
    // Only the system prompt itself tells the model who it is.
    if matches!(sink.kind, SinkKind::Message | SinkKind::Text) || is_a_notice {
        prompt.extent = if prompt.introduces_the_model() { Extent::Piece } else { Extent::Tail };
    }
    // Go gives a server its instructions as an option, which is a sink by its name.
    let summary = world.program.summary(sink.function);
    let is_an_option = |(call, it): (_, &Call)| {
        world.sinks().servers.ends(&it.name) && summary.depends(call, |it| it == sink.term)
    };
    let is_a_servers = sink.kind == SinkKind::Server
        || sink.kind == SinkKind::System && summary.calls().any(is_an_option);
    for part in prompt.parts.iter_mut().filter(|_| is_a_servers) {
        let PartKind::Value(value) = &mut part.kind else { continue };
        // Each client starts its own server, and puts text of its own after this.
        value.is_read_once = false;
        if matches!(value.tier, Tier::User | Tier::Tenant) {
            value.evidence = Evidence::WeakName;
        }
    }
    assembled
}

/// Where the function that makes a request's body sends it over plain HTTP.
fn endpoint_posted_to<'w>(
    evaluator: &mut Evaluator<'w>,
    body: Place,
    value: &Value,
) -> Option<&'w str> {
    evaluator.field_in_any_spelling(value, "model")?;
    let summary = &evaluator.frame(body.frame).summary;
    let endpoint =
        summary.calls().find_map(|(term, call)| http_endpoint(evaluator, body.beside(term), call));
    endpoint.filter(|it| evaluator.program.known.sinks().provider_calls.is(last_segment(it)))
}

/// For a call, its request or its options.
fn sink_value(evaluator: &mut Evaluator, sink: &Sink, place: Place) -> Value {
    let summary = evaluator.program.summary(sink.function);
    let has_options = matches!(sink.kind, SinkKind::Request | SinkKind::Agent | SinkKind::Server);
    match &summary.term(sink.term).kind {
        TermKind::Call(call) if sink.kind == SinkKind::Sent => {
            let arguments = Arguments::of(place, call);
            let mut given = arguments.positional.iter().map(|it| evaluator.force(&it.0));
            let request = given.find(|it| it.holds().records);
            request.unwrap_or_else(|| evaluator.record_of(&arguments, |_| false))
        }
        TermKind::Call(call)
            if (has_options || sink.kind == SinkKind::Tool) && call.keywords().next().is_some() =>
        {
            // pydantic-ai takes the model first.
            let first = call.positional().next().filter(|_| sink.kind == SinkKind::Agent);
            let model = first
                .map(|it| Kind::Record(vec![("model".into(), Lazy::At(place.beside(it.value)))]));
            let options = evaluator.record_of(&Arguments::of(place, call), |_| false);
            model.map_or_else(Value::nothing, Value::from).join(options)
        }
        // `payload = {…}` is often given its tools in later lines.
        TermKind::Record { .. } if sink.kind == SinkKind::Request => {
            evaluator.at(place.beside(summary.completed(sink.term)))
        }
        _ if sink.term == summary.result && !has_options => {
            let result = evaluator.result(place.frame).unwrap_or_else(Value::nothing);
            let language = evaluator.program.language(sink.function.file);
            let has_error = language.traits().returns_errors
                && result.declared.as_ref().is_some_and(|it| it.name == "tuple");
            if has_error { evaluator.unpack(&result, 0, language, sink.span) } else { result }
        }
        // A constant is a template that other code fills.
        _ if sink.kind == SinkKind::Text => {
            let text = evaluator.at(place);
            let is_fixed = !text.holds().inputs;
            if is_fixed { evaluator.bind(&text, &Value::nothing(), None) } else { text }
        }
        _ => evaluator.at(place),
    }
}

/// A call after a tool loop that sends the same turns with no tools.
fn note_dropped_tools(prompts: &mut [(Prompt, bool)]) {
    let first_turn = |it: &Prompt| {
        it.parts
            .iter()
            .find(|part| !matches!(it.role(part), Role::Tools | Role::System))
            .map(|it| it.span)
    };
    let looping =
        prompts.iter().map(|it| &it.0).find(|it| it.call.is_in_a_loop && it.call.has_tools);
    let Some((start, turn, model)) =
        looping.map(|it| (it.span.end, first_turn(it), it.model.clone()))
    else {
        return;
    };
    for (prompt, _) in
        prompts.iter_mut().filter(|it| it.0.span.start > start && it.0.extent == Extent::Whole)
    {
        if !prompt.call.has_tools && first_turn(prompt) == turn && prompt.model == model {
            prompt.call.tool_change =
                Some(ToolChange { span: prompt.span, cause: None, is_sure: true });
            prompt.call.turns = Turns::Built;
        }
    }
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
        Role::User | Role::Unstated => {
            part.text().is_some_and(|text| text.as_str().len() >= OWN_TEXT_BYTES)
        }
        _ => false,
    };
    prompt.parts.iter().any(|part| tells(part) || part.breakpoint().is_some())
        || prompt.call.shows_all_markers && prompt.call.turns != Turns::Absent
        || prompt.call.tool_change.is_some()
        || !prompt.call.dropped.is_empty()
        || prompt.settings.iter().any(|setting| CACHE_KEYS.contains(&setting.key.as_str()))
        || prompt.settings.iter().flat_map(|setting| &setting.values).any(changes)
}
