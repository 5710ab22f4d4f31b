//! Lays out a request's sections and settings.

use std::borrow::Cow;
use std::cell::RefCell;

use super::{Assembler, Slot, model_named};
use crate::base::Span;
use crate::base::names::last_segment;
use crate::base::names::{same, split};
use crate::flow::Evaluator;
use crate::flow::trail::StepKind;
use crate::flow::value::{Kind, Lazy, Making, Provenance, Value};
use crate::knowledge::REQUESTS;
use crate::model::request::Turns;
use crate::model::{BlockKind, Dialect, Extent, Placement, Precision, Role};
use crate::provider::request::{self, Node};

/// An evaluated record, as the reader of requests sees it.
pub(super) struct Shape<'s, 'r, 'w> {
    evaluator: &'s RefCell<&'r mut Evaluator<'w>>,
    pub value: Value,
}

impl Node for Shape<'_, '_, '_> {
    fn get(&self, key: &str) -> Option<Self> {
        let value = self.evaluator.borrow_mut().field_in_any_spelling(&self.value, key)?;
        // In code, `{}` and `None` are alike, and a marker is never empty.
        (!matches!(value.kind(), Kind::Nothing))
            .then_some(Self { evaluator: self.evaluator, value })
    }

    fn text(&self) -> Option<Cow<'_, str>> {
        match self.value.kind() {
            Kind::Text(text) => Some(Cow::Borrowed(text.as_str())),
            _ => self.value.constant().map(Cow::Owned),
        }
    }

    fn is_true(&self) -> bool {
        matches!(self.value.kind(), Kind::Bool(true))
    }
}

/// The role that a constant such as `Role.SYSTEM` or `MessageRoleSystem` stands for.
pub fn role_of_constant(name: &str) -> Option<Role> {
    let name = last_segment(name);
    request::role_named(split(name).last()?).filter(|_| name.starts_with(char::is_uppercase))
}

/// What a call that cannot be read makes of a system prompt may be blocks, with markers of their own.
fn may_be_blocks(system: &Value) -> bool {
    match system.kind() {
        Kind::Choice { then, otherwise, .. } if system.size() < 64 => {
            may_be_blocks(then) || may_be_blocks(otherwise)
        }
        _ => matches!(system.origin(), Some(Provenance::Made { how: Making::Unread, .. })),
    }
}

impl<'w> Assembler<'_, 'w> {
    pub(super) fn read<T>(
        &mut self,
        value: &Value,
        read: impl FnOnce(&Shape<'_, '_, 'w>) -> T,
    ) -> T {
        read(&Shape { evaluator: &RefCell::new(&mut *self.evaluator), value: value.clone() })
    }

    pub(super) fn first_of(&mut self, value: &Value, paths: &[&str]) -> Option<Value> {
        self.read(value, |shape| shape.first_of(paths).map(|found| found.value))
    }

    /// The request of a call, with this path, of an SDK that adds nothing to it.
    pub fn sent(&mut self, body: &Value, path: &str) {
        let (sinks, name) = (self.world.sinks(), last_segment(path));
        let is_in_sight =
            body.holds().records && body.pieces().all(|it| it.is_empty() || it.holds().records);
        self.prompt.call.shows_all_markers = is_in_sight;
        if sinks.ai_sdk_calls.is(name) {
            self.through_the_ai_sdk(body);
        } else if is_in_sight && sinks.provider_calls.is(name) {
            self.prompt.extent = Extent::Whole;
        }
        self.prompt.call.is_sent_as_laid_out = self.prompt.extent == Extent::Whole;
        self.request(body, false);
        self.find_the_only_input();
        if path.rsplit('.').nth(1).is_some_and(|it| same(it, "messages")) {
            self.prompt.dialect = Some(Dialect::Anthropic);
        } else if self.prompt.dialect == Some(Dialect::Anthropic) {
            self.prompt.dialect = None;
        }
    }

    pub fn request(&mut self, body: &Value, is_agent: bool) {
        self.prompt.dialect = self.read(body, |shape| request::dialect(shape));
        let model_value = self.first_of(body, request::MODEL);
        let model = model_value.as_ref().and_then(|model| model_named(self.evaluator, model));
        self.prompt.model = self.prompt.model.take().or(model);
        self.holders.push(body.trail.clone());
        let tools = self.first_of(body, request::TOOLS);
        if let Some(tools) = &tools {
            // One tool that is written out mostly stands for an answer's schema.
            let mut pieces = tools.pieces().filter(|it| !it.is_empty());
            let is_one = tools.size() < 4
                && matches!(
                    (pieces.next().map(Value::kind), pieces.next()),
                    (Some(Kind::Item { .. }), None)
                );
            let is_forced = is_one && self.first_of(body, &["tool_choice"]).is_some();
            self.prompt.call.has_tools = !tools.is_empty() && !is_forced;
            self.section(Role::Tools, tools, Slot::Tools);
        }
        for system in self.system_fields(body, is_agent) {
            if self.is_code() && self.prompt.extent == Extent::Whole && may_be_blocks(&system) {
                self.prompt.extent = Extent::Messages;
            }
            self.system(&system);
        }
        self.framework_clock(body);
        let questions = Vec::from_iter(self.world.sinks().question_keys.iter().map(String::as_str));
        let turns = self
            .first_of(body, request::MESSAGES)
            .or_else(|| {
                self.first_of(body, &["history", "chat_history"]).filter(|_| self.is_code())
            })
            .or_else(|| self.first_of(body, &questions).filter(|_| self.is_code() && !is_agent));
        if let Some(turns) = &turns {
            let first = self.prompt.parts.len();
            let is_text = turns.holds().text && !turns.holds().items
                || turns.is_opaque()
                    && !turns.name().is_some_and(|it| REQUESTS.is_history(it))
                    && self.first_of(body, &["messages", "history", "chat_history"]).is_none();
            self.section(Role::User, turns, if is_text { Slot::Content } else { Slot::Messages });
            if self.is_code() {
                let named = body.pieces().next().and_then(|it| {
                    it.trail.steps().filter(|it| it.kind == StepKind::Assigned).last()
                });
                self.prompt.call.made_at = named.map(|it| it.span);
                self.note_turns(turns, first);
                self.note_steps(body);
                self.find_the_question();
            }
        }
        if let Some(tools) = tools.filter(|_| self.prompt.call.turns != Turns::Absent) {
            // A round that goes to another model has no cache to lose.
            let by_steps = self.prompt.call.tool_change.take();
            model_value.inspect(|it| self.note_what_picks(it));
            if std::mem::replace(&mut self.prompt.call.tool_change, by_steps).is_none() {
                self.note_what_picks(&tools);
            }
            if let (Some(change), Kind::Choice { guard: Some(guard), .. }) =
                (&mut self.prompt.call.tool_change, tools.kind())
            {
                change.is_sure |= guard.span.contains(change.span);
            }
        }
        self.injected_markers(body);
        self.marker(body, Placement::Request);
        for key in
            [request::RESETTING_SETTINGS, request::CACHE_KEYS, request::CACHE_OPTIONS].concat()
        {
            let nested = format!("providerOptions.openai.{key}");
            match self.first_of(body, &[key, &nested]) {
                Some(value) if request::CACHE_KEYS.contains(&key) => {
                    self.key(key, &value, turns.as_ref().filter(|_| !self.prompt.call.is_one_shot))
                }
                Some(value) => self.setting(key, &value),
                None => {}
            }
        }
    }

    pub fn section(&mut self, role: Role, value: &Value, slot: Slot) {
        self.start_message(role);
        if role == Role::Tools {
            self.start_block(BlockKind::ToolDefinition);
        }
        self.lay_out(value, slot);
    }

    /// Frameworks and wrappers have more names for the system prompt than providers do.
    fn system_fields(&mut self, body: &Value, is_agent: bool) -> Vec<Value> {
        let mut keys = Vec::new();
        if self.is_code() {
            let sinks = self.world.sinks();
            let is_system = |key: &str| {
                sinks.is_system_prompt(key) && !sinks.is_tail(key)
                    || sinks.system_keys.is(key)
                    || is_agent && sinks.agent_keys.is(key)
            };
            body.pieces().for_each(|piece| {
                if let Kind::Record(entries) = piece.kind() {
                    keys.extend(
                        entries.iter().map(|(key, _)| key.clone()).filter(|key| is_system(key)),
                    );
                }
            });
        }
        // An agent that has no other system prompt takes it as `prompt`.
        if is_agent && keys.is_empty() {
            keys.push("prompt".into());
        }
        // ADK sends `instruction` as a user turn when there is a static one.
        if keys.iter().any(|key| key == "static_instruction") {
            keys.retain(|key| key != "instruction");
        }
        let mut seen = rustc_hash::FxHashSet::default();
        keys.retain(|key| seen.insert(key.clone()));
        if keys.is_empty() {
            return self.first_of(body, request::SYSTEM).into_iter().collect();
        }
        keys.iter().filter_map(|key| self.evaluator.written_field(body, key)).collect()
    }

    fn framework_clock(&mut self, body: &Value) {
        if !self.is_code() {
            return;
        }
        for (option, format) in &self.world.sinks().clock_options {
            let Some(Kind::Bool(true)) =
                self.evaluator.written_field(body, option).as_ref().map(Value::kind)
            else {
                continue;
            };
            let format = self.evaluator.written_field(body, format).map(|format| format.constant());
            let Some(precision) =
                format.map_or(Some(Precision::Second), |it| crate::tier::precision_of_format(&it?))
            else {
                continue;
            };
            let span = self.place_of(body, option);
            let clock = Value::input(Provenance::Clock("datetime.now".into(), precision), span)
                .step(StepKind::Used, option, span);
            self.section(Role::System, &clock, Slot::Content);
        }
    }

    /// Where the value under a key is written.
    pub(super) fn place_of(&self, record: &Value, key: &str) -> Span {
        let mut found = self.prompt.span;
        record.pieces().for_each(|piece| {
            if let Kind::Record(entries) = piece.kind()
                && let Some((_, Lazy::At(place))) =
                    entries.iter().find(|(written, _)| same(written, key))
            {
                found = self.evaluator.frame(place.frame).summary.term(place.term).span;
            }
        });
        found
    }
}
