//! Lays out the records inside a request: messages, blocks, tools and their markers.

use super::role_of_constant;
use super::{Assembler, Slot};
use crate::base::{Span, Text};
use crate::flow::trail::StepKind;
use crate::flow::value::{Input, Kind, Lazy, Provenance, Value};
use crate::model::{BlockKind, Breakpoint, Evidence, PartKind, Placement, Role, Tier, Usage};
use crate::provider::request::{self, Node};
use crate::tier::Verdict;

/// Schemas nest no deeper than this, but objects that refer to each other do.
const MAX_NESTING: usize = 400;

impl Assembler<'_, '_> {
    pub(super) fn item(&mut self, item: &Value, slot: Slot) {
        match slot {
            Slot::Messages if let Some((role, content)) = self.pair(item) => {
                self.message(&Value::record("content", content), role)
            }
            Slot::Messages if !item.holds().records && !item.holds().items && item.holds().text => {
                self.section(Role::User, item, Slot::Content);
            }
            Slot::Tools => self.lay_out(item, Slot::Tool),
            // A block of its own that is named as a tail follows the cached text, unless it is marked.
            Slot::Content if self.is_code() && self.role == Role::System && self.is_tail(item) => {
                let outer = std::mem::replace(&mut self.is_in_tail, true);
                self.lay_out(item, slot);
                self.is_in_tail = outer;
            }
            _ => self.lay_out(item, slot),
        }
    }

    fn is_tail(&mut self, block: &Value) -> bool {
        let text = self.read(block, |shape| request::block_text(shape).map(|text| text.value));
        let sinks = self.world.sinks();
        let is_named = [Some(block), text.as_ref()]
            .into_iter()
            .flatten()
            .filter_map(Value::name)
            .any(|name| sinks.is_tail(name));
        is_named && self.read(block, |shape| request::marker(shape).is_none())
    }

    /// LangChain's `("system", text)`.
    fn pair(&mut self, item: &Value) -> Option<(Role, Value)> {
        let Kind::Join(first, second) = item.kind() else { return None };
        let (Kind::Item { value: role, .. }, Kind::Item { value: content, .. }) =
            (first.kind(), second.kind())
        else {
            return None;
        };
        let role = request::role_named(&self.evaluator.force(role).constant()?)?;
        Some((role, self.evaluator.force(content)))
    }

    pub(super) fn record(&mut self, record: &Value, slot: Slot) {
        if self.holders.len() > MAX_NESTING {
            return;
        }
        match slot {
            Slot::ToolOrder => {}
            // Go's SDKs wrap each block in a union, as in `{OfText: block}`.
            Slot::Content if let Some(block) = self.evaluator.written_field(record, "OfText") => {
                self.lay_out(&block, slot)
            }
            Slot::Tools | Slot::Tool => self.tool(record),
            Slot::Definition => self.entries(record, slot, |_| true),
            _ if let Some(role) = self.role_of(record) => self.message(record, role),
            Slot::Messages
                if self.read(record, |shape| request::block_kind(shape)) != BlockKind::Text =>
            {
                self.start_message(Role::Tool);
                self.block(record);
            }
            Slot::Messages if self.read(record, |shape| request::content(shape).is_some()) => {
                self.message(record, self.unseen_role)
            }
            Slot::Messages => self.marker(record, Placement::Message),
            Slot::Content => self.block(record),
        }
    }

    fn role_of(&mut self, message: &Value) -> Option<Role> {
        let role = self.read(message, |shape| request::role(shape))?;
        if role != Role::Computed {
            return Some(role);
        }
        let written = self.first_of(message, &["role"])?;
        let arms: Option<Vec<_>> =
            written.pieces().map(|it| request::role_named(&it.constant()?)).collect();
        if self.is_code()
            && arms.is_some_and(|it| {
                it.len() == 2 && it.contains(&Role::System) && !it.contains(&Role::Assistant)
            })
        {
            return Some(Role::System);
        }
        let name = match written.kind() {
            Kind::External(name, _)
            | Kind::Input(Input { origin: Provenance::Field(_, name), .. }) => Some(name),
            _ => written.name(),
        };
        if !self.is_code() {
            self.start_message(Role::Computed);
            self.inputs_of(&written, Usage::Condition);
        }
        Some(name.and_then(|name| role_of_constant(name)).unwrap_or(self.unseen_role))
    }

    fn message(&mut self, message: &Value, role: Role) {
        self.start_message(role);
        if let Some(content) =
            self.read(message, |shape| request::content(shape).map(|it| it.value))
        {
            let outer = std::mem::replace(&mut self.is_in_a_message, true);
            self.lay_out(&content, Slot::Content);
            self.is_in_a_message = outer;
        }
        self.marker(message, Placement::Message);
    }

    fn block(&mut self, block: &Value) {
        let kind = self.read(block, |shape| request::block_kind(shape));
        let text = self.read(block, |shape| {
            request::block_text(shape).or_else(|| request::content(shape)).map(|it| it.value)
        });
        let is_marked = self.read(block, |shape| request::marker(shape).is_some());
        // Events and results have a `type` and a `content` too.
        let declared = self.first_of(block, &["type"]).and_then(|kind| kind.constant());
        let named = declared.as_deref().or(block.declared.as_ref().map(|it| it.name.as_str()));
        let mut keys = self.world.sinks().text_keys.iter();
        let key = keys
            .find(|(end, _)| self.is_code() && named.is_some_and(|it| it.ends_with(end.as_str())));
        let text = key.and_then(|(_, key)| self.evaluator.written_field(block, key)).or(text);
        if self.is_code()
            && key.is_none()
            && kind == BlockKind::Text
            && declared.is_some_and(|kind| !kind.ends_with("text"))
        {
            return;
        }
        match &text {
            Some(text) => {
                self.start_block(kind);
                self.lay_out(text, Slot::Content);
            }
            // The bytes of an image say nothing about its tokens.
            None if kind != BlockKind::Text => {
                self.start_block(kind);
                let span = self.place_of(block, "type");
                self.push(PartKind::Text(Text::verbatim("", span)), span);
                if kind != BlockKind::Media || !self.is_code() {
                    self.variables_in(block);
                }
            }
            None if Self::is_printed(block) && !is_marked && block.declared.is_none() => {
                self.entries(block, Slot::Content, |_| true)
            }
            // A marker on empty text is rejected, so it must not pass to the block before.
            None if is_marked
                && !self.is_code()
                && self.read(block, |it| it.get("type").is_some()) =>
            {
                self.start_block(kind);
                let span = self.place_of(block, "type");
                self.push(PartKind::Text(Text::verbatim("", span)), span);
            }
            None => {}
        }
        // Code that marks a block later may test its type first, which is not weighed here.
        let is_reworked = block.pieces().filter(|it| it.holds().records).count() > 1;
        if !(kind == BlockKind::Thinking && self.is_code() && is_reworked) {
            self.marker(block, Placement::Block);
        }
        if let Some(text) = text.filter(|_| is_marked && kind == BlockKind::Text) {
            self.note_empty_text(&text);
        }
    }

    fn variables_in(&mut self, block: &Value) {
        let first = self.prompt.parts.len();
        let is_media = self.kind == BlockKind::Media;
        self.entries(block, Slot::Definition, |key| !request::is_marker_key(key));
        let parts = self.prompt.parts.split_off(first);
        self.prompt
            .parts
            .extend(parts.into_iter().filter(|part| !is_media || part.text().is_none()));
    }

    fn tool(&mut self, tool: &Value) {
        let kind = self.read(tool, |shape| request::tool_kind(shape));
        self.start_block(kind);
        // A provider's own tool, such as `bash_20250124`, is only named in the request, and so is `{...tool}`.
        let has = |key: &str| {
            tool.pieces().any(|it| matches!(it.kind(), Kind::Record(entries) if entries.iter().any(|it| it.0.eq_ignore_ascii_case(key))))
        };
        let is_whole = !tool.pieces().any(|it| {
            matches!(
                it.origin(),
                Some(Provenance::Hole(_) | Provenance::Field(..) | Provenance::ItemOf(_))
            )
        });
        if !is_whole
            || has("type")
                && !["description", "function", "input_schema", "parameters"].into_iter().any(has)
        {
            let reason = "this tool's definition is written elsewhere".to_owned();
            let value = Verdict::new(Tier::Static, Evidence::Flow, reason).into_value("type");
            let span = self.place_of(tool, "type");
            self.push(PartKind::Value(Box::new(value)), span);
        }
        if self.is_code() {
            let keys = &self.world.sinks().tool_keys;
            self.entries(tool, Slot::Definition, |key| keys.is(key));
        } else {
            self.entries(tool, Slot::Definition, |key| !request::is_marker_key(key));
        }
        self.marker(tool, Placement::Block);
    }

    /// A record's keys count as text too, since they are sent.
    fn entries(&mut self, record: &Value, slot: Slot, is_sent: impl Fn(&str) -> bool) {
        let mut keys = Vec::new();
        let mut others = Vec::new();
        record.pieces().for_each(|piece| match piece.kind() {
            Kind::Record(entries) => {
                keys.extend(entries.iter().filter(|(key, _)| is_sent(key)).cloned())
            }
            Kind::Item { .. } => others.push(piece.clone()),
            _ => {}
        });
        let is_plain = matches!(record.kind(), Kind::Record(_));
        let mut seen = rustc_hash::FxHashSet::default();
        for (key, written) in keys.into_iter().filter(|(key, _)| seen.insert(key.clone())) {
            let value = if is_plain {
                Some(self.evaluator.force(&written))
            } else {
                self.evaluator.written_field(record, &key)
            };
            let mut value = value.unwrap_or_else(Value::nothing);
            if let Lazy::At(place) = written {
                let span = self.evaluator.frame(place.frame).summary.term(place.term).span;
                if !self.is_code() || self.role == Role::Tools {
                    let key =
                        Text::verbatim(format!("\"{key}\": "), Span { end: span.start, ..span });
                    self.push(PartKind::Text(key), span);
                }
                if self.is_code() && !Self::is_printed(&value) {
                    value = value.step(StepKind::Used, &key, span);
                }
            }
            let is_prose = self.role == Role::Tools
                && key.eq_ignore_ascii_case("description")
                && value.holds().text;
            self.lay_out(&value, if is_prose { Slot::Content } else { slot });
        }
        others.iter().for_each(|item| self.lay_out(item, slot));
    }

    pub(super) fn marker(&mut self, holder: &Value, placement: Placement) {
        let Some((spelling, ttl, key)) = self.read(holder, |shape| {
            request::marker(shape)
                .or_else(|| request::framework_marker(shape))
                .map(|it| (it.spelling, it.ttl, it.key))
        }) else {
            return;
        };
        let span = self.place_of(holder, key);
        if !self.drops_marker(holder, spelling, span) {
            self.breakpoint(Breakpoint { spelling, ttl, placement }, span);
        }
    }
}
