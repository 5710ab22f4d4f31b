//! What a request asks of the cache: its settings and its breakpoints, as the provider reads them.

use super::log::{Body, Json, Micros, micros};
use super::wire::{self, Sent};
use crate::model::{BlockKind, Role, Ttl};
use crate::provider::request::{self, Node};
use crate::provider::{Automatic, Fact, Markers, Model, Overflow, Section, TtlOrder};

/// Stands in a provider's `resets` for images appearing or disappearing anywhere in a request.
const IMAGES: &str = "images";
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
    pub is_responses: bool,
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
    pub fn read(reading: &Reading) -> Self {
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
        Self {
            model: 0,
            settings: reading.settings(),
            marks,
            automatic_ttl: (unmarked && provider.automatic == Automatic::Prefix)
                .then(|| micros(provider.idle_lifetime(retention))),
            rejected,
            marks_assumed,
            has_stored_context: body.fields.find(&STORED_CONTEXT).is_some(),
            is_responses: body.fields.get("input").is_some(),
        }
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

    fn settings(&self) -> Vec<Setting> {
        let fields = self.body.fields;
        let value = |name: &str| match name {
            IMAGES => self.blocks.iter().any(|it| it.kind == BlockKind::Media).then_some(1),
            "tool_choice" => fields.find(&[name, "toolConfig.toolChoice"]).map(wire::fingerprint),
            _ => (fields.at(name).or_else(|| fields.get("additionalModelRequestFields")?.at(name)))
                .map(wire::fingerprint),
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
        self.model.provider.can_mark(block.role, block.kind) && !block.is_blank()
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
