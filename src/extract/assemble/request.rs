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
use crate::model::{BlockKind, Extent, Placement, Precision, Role, Setting};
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

    pub fn request(&mut self, body: &Value, is_agent: bool) {
        self.prompt.dialect = self.read(body, |shape| request::dialect(shape));
        let model = self.first_of(body, request::MODEL);
        let model = model.and_then(|model| model_named(self.evaluator, &model));
        self.prompt.model = self.prompt.model.take().or(model);
        self.holders.push(body.trail.clone());
        if let Some(tools) = self.first_of(body, request::TOOLS) {
            self.section(Role::Tools, &tools, Slot::Tools);
        }
        for system in self.system_fields(body, is_agent) {
            if self.is_code() && self.prompt.extent == Extent::Whole && may_be_blocks(&system) {
                self.prompt.extent = Extent::Messages;
            }
            self.system(&system);
        }
        self.framework_clock(body);
        let turns = self
            .first_of(body, request::MESSAGES)
            .or_else(|| self.first_of(body, &["prompt"]).filter(|_| self.is_code() && !is_agent));
        if let Some(turns) = turns {
            let is_text = turns.holds().text && !turns.holds().items
                || turns.is_opaque() && self.first_of(body, &["messages"]).is_none();
            self.section(Role::User, &turns, if is_text { Slot::Content } else { Slot::Messages });
        }
        self.injected_markers(body);
        self.marker(body, Placement::Request);
        for key in
            [request::RESETTING_SETTINGS, request::CACHE_KEYS, request::CACHE_OPTIONS].concat()
        {
            let nested = format!("providerOptions.openai.{key}");
            if let Some(value) = self.first_of(body, &[key, &nested]) {
                self.setting(key, &value);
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

    fn setting(&mut self, key: &str, value: &Value) {
        let first = self.prompt.parts.len();
        let (blocks, was_open) = (self.prompt.blocks.len(), self.is_block_open);
        let last_block = self.prompt.blocks.last().cloned();
        self.lay_out(value, Slot::Definition);
        let parts = self.prompt.parts.split_off(first);
        self.prompt.blocks.truncate(blocks.saturating_sub(1));
        self.prompt.blocks.extend(last_block);
        self.is_block_open = was_open;
        let shown = parts.iter().find(|part| part.value().is_some()).or(parts.first());
        let span = shown.map_or(self.prompt.span, |part| part.span);
        let values = parts.iter().filter_map(|part| part.value().cloned()).collect();
        self.prompt.settings.push(Setting {
            key: key.to_owned(),
            span,
            fixed: value.constant(),
            values,
        });
    }
}
