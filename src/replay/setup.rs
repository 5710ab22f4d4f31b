//! What a request asks of the cache: its settings and its breakpoints, as the provider reads them.

use std::borrow::Cow;

use super::log::{Body, Json, Micros, micros};
use super::render;
use super::wire::{self, Sent};
use crate::model::{BlockKind, Dialect, Role, Spelling, Ttl};
use crate::provider::request::{self, Node};
use crate::provider::{
    Automatic, Charge, Fact, Markers, Model, Overflow, Section, TtlOrder, tokens,
};

/// Where each API keeps a schema for the answer.
const ANSWER_SCHEMA: [&str; 5] = [
    "response_format.json_schema.schema",
    "text.format.schema",
    "output_config.format.schema",
    "output_format.schema",
    "outputConfig.textFormat.structure.jsonSchema.schema",
];
/// Fields that point to a part of the prompt which the provider stores, and the log lacks.
const STORED_CONTEXT: [&str; 5] = [
    "previous_response_id",
    "thread.previous_message_id",
    "conversation",
    "cachedContent",
    "cached_content",
];

/// What many requests have in common, and is stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Setup {
    /// An index into the index's models.
    pub model: usize,
    /// The settings that reset the cache and are present.
    pub settings: Vec<Setting>,
    pub marks: Vec<Mark>,
    /// It has no breakpoints, and the provider caches any prefix for this long.
    pub automatic_ttl: Option<Micros>,
    pub rejected: Option<Rejection>,
    /// The log lost its markers, so they were put where they usually stand.
    pub marks_assumed: bool,
    pub has_stored_context: bool,
    pub dialect: Option<Dialect>,
    /// What the provider adds ahead of the first block and after the last, in `o200k_base`.
    pub lead: u32,
    pub tail: u32,
    /// Its prices, in percent of the model's usual ones.
    price: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub name: &'static str,
    /// The first section that a change loses.
    pub section: usize,
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    /// The last block that it covers.
    pub block: usize,
    /// An index into the provider's `ttls`.
    pub lifetime: usize,
    pub kind: MarkKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MarkKind {
    Explicit,
    /// One of too many: it finds an entry and writes none.
    ReadOnly,
    /// Placed by the provider on the newest block, for a marker on the request.
    OnRequest,
    /// Placed by the provider unasked. It looks at the ends of earlier messages.
    Implicit,
}

/// Why the provider answers a request with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rejection {
    TooMany,
    TtlOrder,
    Invalid,
}

/// A request as it is about to be read.
pub struct Reading<'r> {
    pub body: Body<'r>,
    pub blocks: &'r [Sent<'r>],
    pub model: &'r Model,
    /// The model was swapped on the command line, so any provider's markers count.
    pub translated: bool,
    /// The application probably sent markers that the log does not show.
    pub may_hide_markers: bool,
}

impl Setup {
    pub fn read(reading: &Reading, model_number: usize) -> Self {
        let Reading { body, model, .. } = reading;
        let provider = model.provider;
        let marks = provider.markers.as_ref().map_or(Ok(Vec::new()), |rules| reading.marks(rules));
        let rejected = marks.as_ref().err().copied();
        let mut marks = marks.unwrap_or_default();
        let unmarked = marks.is_empty() && rejected.is_none();
        let marks_assumed = unmarked && reading.may_hide_markers && provider.needs_marker();
        if marks_assumed {
            marks = reading.usual_marks();
        }
        let retention = body.fields.at("prompt_cache_retention").and_then(Json::as_str);
        let (lead, tail) = reading.framing();
        Self {
            model: model_number,
            settings: reading.settings(),
            marks,
            automatic_ttl: (unmarked && provider.automatic == Automatic::Prefix)
                .then(|| micros(provider.idle_lifetime(retention))),
            rejected,
            marks_assumed,
            has_stored_context: body.fields.find(&STORED_CONTEXT).is_some(),
            dialect: reading.dialect(),
            lead,
            tail,
            price: reading.price(),
        }
    }

    /// A charge at the model's usual prices, with what its settings add.
    pub fn priced(&self, charge: Charge) -> Charge {
        Charge { cost_usd: charge.cost_usd * self.price_factor(), ..charge }
    }

    pub fn price_factor(&self) -> f64 {
        f64::from(self.price) / 100.0
    }

    /// The hash of the settings whose change loses this section first.
    pub fn settings_of(&self, section: Section) -> u64 {
        let own = self.settings.iter().filter(|setting| setting.section == section as usize);
        own.fold(0, |sum, it| super::hash::chain(sum ^ super::hash::of(it.name), it.value))
    }
}

impl Reading<'_> {
    /// The hash of the field that splits the cache, or 0.
    pub fn partition_key(&self) -> u64 {
        let key = self.model.provider.key.as_deref().and_then(|name| {
            self.body.fields.at(name).or_else(|| self.body.fields.get("metadata")?.at(name))
        });
        key.map_or(0, wire::fingerprint)
    }

    fn dialect(&self) -> Option<Dialect> {
        self.body.fields.get("input").map(|_| Dialect::OpenAiResponses)
    }

    /// A setting's value, unless it is absent or the default.
    fn setting(&self, name: &str) -> Option<&Json<'_>> {
        let fields = self.body.fields;
        let value = fields.at(name).or_else(|| match name {
            "tool_choice" => fields.at("toolConfig.toolChoice"),
            _ => fields.get("additionalModelRequestFields")?.at(name),
        })?;
        let word = word_of(value).filter(|_| value.fields().len() <= 1);
        word.is_none_or(|word| Some(&*word) != self.model.default_of(name)).then_some(value)
    }

    fn framing(&self) -> (u32, u32) {
        let (framing, fields) = (&self.model.framing, self.body.fields);
        let (mut lead, mut tail) = (0, framing.reply);
        if self.blocks.first().is_some_and(|block| block.role == Role::Tools) {
            let [chosen, forced] = framing.tool_prompt;
            // OpenRouter calls Responses, whichever API it is called through.
            let is_routed = self.model.converted.contains(&Spelling::PromptCacheBreakpoint);
            let is_chat = self.dialect().is_none() && !is_routed;
            lead += chosen + if is_chat { framing.chat_tool_prompt } else { 0 };
            let choice = self.setting("tool_choice").and_then(word_of);
            if choice.is_some_and(|it| it != "auto" && it != "none") {
                tail += forced.saturating_sub(chosen);
            }
        }
        if self
            .blocks
            .iter()
            .any(|it| it.kind == BlockKind::ToolDefinition && it.role != Role::Tools)
        {
            tail += framing.chat_tool_prompt;
        }
        if let Some((prompt, schema)) = framing.answer_schema.zip(fields.find(&ANSWER_SCHEMA)) {
            let text = tokens::count(&render::answer_schema(&schema.unpacked(), framing.schemas));
            lead += prompt + text + framing.around(BlockKind::ToolDefinition, false, text);
        }
        let thinking = self.setting("thinking").and_then(word_of);
        if thinking.map_or(framing.thinks_unasked, |it| it != "disabled") {
            // Claude's come with the messages, which a change of thinking loses.
            let is_late = self.model.provider.resets.get("thinking") == Some(&Section::Messages);
            *(if is_late { &mut tail } else { &mut lead }) += framing.thinking;
        }
        (lead, tail)
    }

    fn price(&self) -> u32 {
        let (provider, fields) = (self.model.provider, self.body.fields);
        let has_speeds = provider.resets.contains_key("speed");
        let fast = self.model.fast.filter(|_| has_speeds && fields.is("speed", "fast"));
        let region = fields.get("inference_geo").and_then(|it| provider.regions.get(it.as_str()?));
        (100.0 * fast.unwrap_or(1.0) * region.unwrap_or(&1.0)).round() as u32
    }

    fn settings(&self) -> Vec<Setting> {
        let anywhere = |has: fn(&Sent) -> bool| self.blocks.iter().any(has).then_some(1);
        let value = |name: &str| match name {
            "images" => anywhere(|block| block.kind == BlockKind::Media),
            "citations" => anywhere(|block| {
                block.content.at("citations.enabled").is_some_and(|it| it.is_true())
            }),
            _ => {
                let tool = || self.body.tools.iter().find(|it| wire::server_tool(it) == Some(name));
                self.setting(name).or_else(tool).map(wire::fingerprint)
            }
        };
        let setting = |(name, &section): (&'static String, &Section)| {
            Some(Setting { name, section: section as usize, value: value(name)? })
        };
        self.model.provider.resets.iter().filter_map(setting).collect()
    }

    fn marks(&self, rules: &Markers) -> Result<Vec<Mark>, Rejection> {
        let strict = rules.overflow == Overflow::Rejected && !self.translated;
        let mut marks = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let Some(marker) = &block.marker else { continue };
            if !self.translated && !self.model.accepts(marker.spelling) {
                continue;
            }
            if self.can_mark(block) {
                let lifetime = self.lifetime(&marker.ttl)?;
                marks.push(Mark { block: index, lifetime, kind: MarkKind::Explicit });
            } else if strict {
                return Err(Rejection::Invalid);
            }
        }
        let automatic = self.automatic_mark(rules)?;
        match (marks.last_mut(), automatic) {
            (Some(last), Some(automatic)) if last.block == automatic.block => {
                if strict && last.lifetime != automatic.lifetime {
                    return Err(Rejection::Invalid);
                }
                last.kind = automatic.kind;
            }
            _ => marks.extend(automatic),
        }
        marks.sort_by_key(|mark| mark.block);
        within_limits(marks, rules)
    }

    fn automatic_mark(&self, rules: &Markers) -> Result<Option<Mark>, Rejection> {
        let fields = self.body.fields;
        let newest = |eligible: &dyn Fn(&Sent) -> bool| self.blocks.iter().rposition(eligible);
        if self.model.provider.automatic == Automatic::Breakpoint {
            let mode = fields.at("prompt_cache_options.mode").and_then(Json::as_str);
            let block = newest(&|it| !matches!(it.role, Role::Assistant | Role::Tools));
            let lifetime = self.lifetime(&Ttl::Default)?;
            let mark = block.map(|block| Mark { block, lifetime, kind: MarkKind::Implicit });
            return Ok(mark.filter(|_| mode != Some("explicit")));
        }
        let honoured = rules.on_request || !self.model.confirms(Fact::RequestMarker);
        let Some(marker) = request::marker(&fields).filter(|_| honoured) else { return Ok(None) };
        let lifetime = self.lifetime(&marker.ttl)?;
        let block = newest(&|block| self.can_mark(block));
        Ok(block.map(|block| Mark { block, lifetime, kind: MarkKind::OnRequest }))
    }

    fn can_mark(&self, block: &Sent) -> bool {
        self.model.provider.can_mark(block.role, block.kind, self.dialect()) && !block.is_blank()
    }

    /// A marker's own TTL overrides the request's.
    fn lifetime(&self, ttl: &Ttl) -> Result<usize, Rejection> {
        let of_request = self.body.fields.get("prompt_cache_options").map(|it| request::ttl(&it));
        let ttl = of_request.as_ref().filter(|_| *ttl == Ttl::Default).unwrap_or(ttl);
        let provider = self.model.provider;
        let lifetime = provider.lifetime(ttl);
        // A gateway drops a TTL that it cannot convert.
        let lenient = self.translated || !self.model.converted.is_empty();
        match provider.ttls.iter().position(|known| Some(known) == lifetime) {
            None if !lenient && self.model.confirms(Fact::Ttls) => Err(Rejection::Invalid),
            found => Ok(found.unwrap_or(0)),
        }
    }

    /// After the system prompt and, in a conversation, on the newest block.
    fn usual_marks(&self) -> Vec<Mark> {
        let standing = self.blocks.iter().take_while(|it| is_standing(it.role)).count();
        let converses = self.blocks.iter().any(|block| block.role == Role::Assistant);
        let ends = [standing, if converses { self.blocks.len() } else { 0 }];
        let mark = |block| Mark { block, lifetime: 0, kind: MarkKind::Explicit };
        ends.into_iter().filter_map(|end| end.checked_sub(1)).map(mark).collect()
    }
}

/// The `auto` of `"auto"`, `{"type": "auto"}` and `{"auto": {}}`.
fn word_of<'r>(setting: &'r Json) -> Option<Cow<'r, str>> {
    let only_key = || Some(setting.fields().first()?.0.as_ref().into());
    setting.get("type").unwrap_or(setting).scalar().or_else(only_key)
}

/// Tools and system text, which stand ahead of the conversation.
pub fn is_standing(role: Role) -> bool {
    matches!(role, Role::Tools | Role::System)
}

fn within_limits(mut marks: Vec<Mark>, rules: &Markers) -> Result<Vec<Mark>, Rejection> {
    let excess = marks.len().saturating_sub(rules.slots);
    match rules.overflow {
        Overflow::Rejected if excess > 0 => return Err(Rejection::TooMany),
        Overflow::EarliestIgnored => drop(marks.drain(..excess)),
        _ => marks[..excess].iter_mut().for_each(|mark| mark.kind = MarkKind::ReadOnly),
    }
    let in_order = marks.is_sorted_by(|earlier, later| earlier.lifetime >= later.lifetime);
    if rules.ttl_order == TtlOrder::Rejected && !in_order {
        return Err(Rejection::TtlOrder);
    }
    Ok(marks)
}
