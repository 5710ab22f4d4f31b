//! A prompt with what all rules need to know about it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::time::Duration;

use super::boundary::{Basis, Boundary};
use super::signs::Signs;
use super::sizes::Sizes;
use super::stake::Weight;
use crate::base::{Label, Span};
use crate::model::{
    BlockKind, Breakpoint, CountedMarker, Evidence, Extent, Facts, Finding, Origin, Part, Prompt,
    Remedy, Repeats, Role, ScopeKind, Severity, Spelling, Tier, Ttl, Value,
};
use crate::plan::{Audience, Miss, Settings, Stake, Traffic};
use crate::provider::{Fact, Fallback, Model, ModelChoice};
use crate::tier::{self, LITERAL_PREFIX, Purpose};

pub(super) struct Subject<'a> {
    pub prompt: &'a Prompt,
    pub settings: Settings<'a>,
    pub model: Model,
    pub boundary: Boundary,
    pub sizes: Sizes<'a>,
    /// The index of the first part that holds earlier turns.
    pub history: Option<usize>,
    pub signs: &'a Signs,
    choice: ModelChoice<'a>,
    priced: OnceCell<Model>,
}

/// For the rules about code that stands outside any one prompt.
pub(super) struct Project<'a> {
    pub facts: &'a Facts,
    pub signs: &'a Signs,
}

/// A value and the index of its part.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub index: usize,
    pub span: Span,
    pub value: &'a Value,
}

/// A visible breakpoint and the index of its part.
#[derive(Clone, Copy)]
pub(super) struct Marker<'a> {
    pub index: usize,
    pub part: &'a Part,
    pub breakpoint: &'a Breakpoint,
    pub conversation: bool,
}

/// Which entry a changing value spoils.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Zone {
    /// The one that conversations share.
    Shared,
    /// Only the conversation's own, since it stands between the boundary and the turns.
    BeforeHistory,
}

impl<'a> Subject<'a> {
    pub fn new(prompt: &'a Prompt, settings: Settings<'a>, signs: &'a Signs) -> Self {
        let choice = choice_for(prompt, settings.model);
        let model = Model::of(prompt, choice, Fallback::Cautious);
        let holds_history = |part: &Part| {
            prompt.role(part) == Role::Computed
                || part.value().is_some_and(|value| value.tier == Tier::History)
        };
        Self {
            prompt,
            settings,
            boundary: Boundary::of(prompt),
            sizes: Sizes::new(prompt, model.tokenizer),
            history: prompt.parts.iter().position(holds_history),
            model,
            signs,
            choice,
            priced: OnceCell::new(),
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'a>> + use<'a> {
        let parts = self.prompt.parts.iter().enumerate();
        parts.filter_map(|(index, part)| Some(Use { index, span: part.span, value: part.value()? }))
    }

    pub fn uses_above(&self) -> impl Iterator<Item = Use<'a>> {
        self.uses().filter(|found| self.boundary.is_above(found.index))
    }

    /// The values that stand in some cached prefix.
    pub fn cached_uses(&self) -> impl Iterator<Item = (Use<'a>, Zone)> {
        self.uses().filter_map(|found| Some((found, self.zone(found)?)))
    }

    pub fn markers(&self) -> impl Iterator<Item = Marker<'a>> {
        self.boundary.marks.iter().filter_map(|mark| {
            let part = &self.prompt.parts[mark.part];
            let breakpoint = part.breakpoint()?;
            Some(Marker { index: mark.part, part, breakpoint, conversation: mark.conversation })
        })
    }

    /// The markers that one request can carry. A comment beside real ones only repeats one of them.
    pub fn counted(&self) -> Cow<'a, [CountedMarker]> {
        if !self.prompt.counted.is_empty() {
            return Cow::Borrowed(&self.prompt.counted);
        }
        let is_real = |marker: &Marker| marker.breakpoint.spelling != Spelling::Declared;
        // In code, only the count of its markers has weighed the conditions around them.
        let has_real = self.prompt.origin != Origin::Code && self.markers().any(|it| is_real(&it));
        self.markers().filter(|it| is_real(it) == has_real).map(|it| self.count(it)).collect()
    }

    fn count(&self, Marker { part, breakpoint, .. }: Marker) -> CountedMarker {
        let (mut times, mut arms) = (Repeats::AtMost(1), Vec::new());
        for scope in self.prompt.scopes_of(part) {
            match scope.kind {
                ScopeKind::Arm { choice, arm } => arms.push((choice, arm)),
                // A guard such as `loop.last` may pick one item.
                ScopeKind::Loop(repeats) if arms.is_empty() => times = times.times(repeats.sure()),
                ScopeKind::Loop(_) => {}
            }
        }
        let (breakpoint, role) = (breakpoint.clone(), self.prompt.role(part));
        CountedMarker { span: part.span, breakpoint, role, times, arms, on_thinking: None }
    }

    pub fn role(&self, index: usize) -> Role {
        self.prompt.role(&self.prompt.parts[index])
    }

    pub fn zone(&self, Use { index, value, .. }: Use) -> Option<Zone> {
        if self.prompt.blocks[self.prompt.parts[index].block].kind == BlockKind::DeferredTool {
            return None;
        }
        // A marked document is meant to serve several questions, which a time or an id beside it prevents.
        let spoils_document = || {
            self.history.is_none()
                && self.boundary.document_mark.is_some_and(|mark| index < mark)
                && (value.clock.is_some() || tier::purpose(value) == Some(Purpose::Bookkeeping))
        };
        if self.boundary.is_above(index) || spoils_document() {
            return Some(Zone::Shared);
        }
        let precedes_turns = match self.history {
            Some(history) => index < history,
            None => self.role(index) == Role::System && self.boundary.basis == Basis::Marked,
        };
        precedes_turns.then_some(Zone::BeforeHistory)
    }

    /// Whether a breakpoint that can be seen covers a part of this zone.
    pub fn is_marked(&self, zone: Zone) -> bool {
        self.boundary.conversation_mark.is_some()
            || zone == Zone::Shared && self.boundary.basis == Basis::Marked
    }

    /// How sure it is that a change in this zone costs something.
    pub fn severity(&self, zone: Zone, evidence: Evidence) -> Severity {
        let is_marked = self.is_marked(zone);
        let is_tail = self.prompt.extent == Extent::Tail;
        // Who marks only the shared text has not asked for the turns to be cached.
        let caches_turns = self.boundary.basis != Basis::Marked
            && self.history.is_some_and(|it| self.role(it) == Role::Computed);
        match (zone, evidence) {
            (_, Evidence::WeakName) => Severity::Note,
            (Zone::Shared, Evidence::Flow | Evidence::Declared) if is_marked => Severity::Error,
            _ if is_marked => Severity::Warning,
            (Zone::Shared, _) if !is_tail => Severity::Warning,
            (Zone::BeforeHistory, Evidence::Flow) if !is_tail && caches_turns => Severity::Warning,
            _ => Severity::Note,
        }
    }

    /// How sure it is that a value of this weight costs enough to be worth a change.
    pub fn severity_by(&self, weight: Weight, zone: Zone, evidence: Evidence) -> Severity {
        let matters = weight.is_heavy || self.is_marked(zone);
        if matters { self.severity(zone, evidence) } else { Severity::Note }
    }

    /// Prices a miss as `plan` would, which takes a current model where none is named.
    pub fn stake(&self, miss: Miss) -> Stake {
        let priced = self.priced.get_or_init(|| match self.model.written.as_str() {
            "" => Model::of(self.prompt, self.choice, Fallback::Priced),
            _ => self.model.clone(),
        });
        miss.stake(priced, self.settings.traffic.unwrap_or(&Traffic::default()))
    }

    /// What it costs that every request pays in full for this much shared text.
    pub fn stake_of_text(&self, shared_tokens: u32) -> Stake {
        let audience = Audience::Nobody;
        self.stake(Miss { shared_tokens, turn_tokens: 0, audience, is_written: false })
    }

    /// A breakpoint's TTL, unless it is worked out at run time or is no duration.
    pub fn ttl(&self, breakpoint: &Breakpoint) -> Option<Duration> {
        match breakpoint.ttl {
            Ttl::Default => Some(self.model.provider.default_lifetime().ttl),
            Ttl::Fixed(ttl) => Some(ttl),
            Ttl::Computed | Ttl::Invalid(_) => None,
        }
    }

    /// An error if the provider is known to reject the request, and else a warning.
    pub fn rejection(&self, fact: Fact) -> Severity {
        // Markers gathered from code may stand on paths that no request takes.
        let is_proven = self.model.confirms(fact)
            && (self.prompt.counted.is_empty()
                || self.prompt.extent == Extent::Whole
                    && self.prompt.counted.iter().all(|it| it.arms.is_empty()));
        if is_proven { Severity::Error } else { Severity::Warning }
    }

    /// A finding that is about no value.
    pub fn finding(&self, severity: Severity, primary: Label, words: Words) -> Finding {
        let finding = words.finding(severity, primary, self.prompt.symbol.clone());
        Finding { prompt: Some(self.prompt.span), ..finding }
    }

    /// A finding at a value, with its trail.
    pub fn finding_at(
        &self,
        severity: Severity,
        span: Span,
        value: &Value,
        words: Words,
    ) -> Finding {
        Finding {
            related: value.trail.clone(),
            steps: value.trail.iter().skip(1).map(|label| label.span).collect(),
            variable: value.root.clone(),
            ..self.finding(severity, Label::new(span, value.reason.as_str()), words)
        }
    }

    /// A finding at a value that is in the wrong place, with its trail and the boundary.
    pub fn misplaced(&self, severity: Severity, found: Use, words: Words) -> Finding {
        let mut finding = self.finding_at(severity, found.span, found.value, words);
        if let Some(boundary) = self.boundary_label(found.index) {
            finding.boundaries.push(boundary.span);
            finding.related.push(boundary);
        }
        finding.remedy = self.relayout();
        finding
    }

    /// In source code, moves are only advice.
    pub fn relayout(&self) -> Option<Remedy> {
        (self.prompt.origin != Origin::Code).then_some(Remedy::Relayout(self.prompt.span))
    }

    /// The end of the prefix that holds a part, or else the boundary above it.
    fn boundary_label(&self, index: usize) -> Option<Label> {
        let marks = &self.boundary.marks;
        if let Some(mark) = marks.get(marks.partition_point(|mark| mark.part < index)) {
            let span = self.prompt.parts[mark.part].span;
            return Some(Label::new(span, "the cached prefix ends here"));
        }
        self.boundary.label(self.prompt).filter(|label| label.span != self.prompt.parts[index].span)
    }
}

/// What a finding says.
pub(super) struct Words {
    pub message: String,
    pub advice: String,
}

impl Words {
    /// The caller of the rule fills in its name.
    pub fn finding(self, severity: Severity, primary: Label, symbol: String) -> Finding {
        Finding { symbol, ..Finding::new(severity, primary, self.message, self.advice) }
    }

    pub fn new(message: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { message: message.into(), advice: advice.into() }
    }
}

/// What to call a value in a message.
pub(super) fn named(value: &Value) -> String {
    if value.name.starts_with(LITERAL_PREFIX) {
        format!("a {}", value.name)
    } else if value.name.starts_with("the ") {
        value.name.clone()
    } else {
        format!("`{}`", value.name)
    }
}

/// A value with a verb in the plural, such as "change". A weak guess is not stated as a fact.
pub(super) fn claim(value: &Value, verb: &str) -> String {
    match value.evidence {
        Evidence::WeakName => format!("{} may {verb}", named(value)),
        _ => format!("{} {verb}s", named(value)),
    }
}

/// An estimate, rounded so that it does not pass for a count.
pub(crate) fn about(tokens: u32) -> String {
    let step = if tokens < 1000 { 10 } else { 100 };
    let rounded = (tokens.saturating_add(step / 2) / step * step).max(step);
    match rounded / 1000 {
        0 => format!("about {rounded} tokens"),
        thousands => format!("about {thousands},{:03} tokens", rounded % 1000),
    }
}

/// An adapter marks requests for its own provider, whichever model the project mostly uses.
fn choice_for<'a>(prompt: &Prompt, choice: ModelChoice<'a>) -> ModelChoice<'a> {
    let model = Model::of(prompt, choice, Fallback::Cautious);
    let mut markers = prompt.parts.iter().filter_map(Part::breakpoint);
    if prompt.origin == Origin::Code && markers.any(|marker| !model.accepts(marker.spelling)) {
        return ModelChoice { forced: None, default: None, ..choice };
    }
    choice
}
