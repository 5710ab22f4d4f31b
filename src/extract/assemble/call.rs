//! What the call that sends a request shows: its conversation, what picks its tools, its keys, and
//! what its SDK does with markers.

use super::{Assembler, Slot};
use crate::base::Span;
use crate::extract::fresh;
use crate::flow::trail::StepKind;
use crate::flow::value::{Kind, Making, Place, Provenance, Value, Window};
use crate::model::request::{DroppedMarker, ToolChange, Turns};
use crate::model::{self, Evidence, PartKind, Purpose, Role, ScopeKind, Setting, Spelling, Tier};
use crate::provider::request::{self, Node};
use crate::semantic::TermKind;
use crate::tier;

/// The option under `providerOptions` from which each provider of the AI SDK takes a marker.
const AI_SDK_OPTIONS: [(&str, &str); 2] =
    [("anthropic", "anthropic.cacheControl"), ("bedrock", "bedrock.cachePoint")];

/// A larger list of tools has gathered the branches of half a program.
const MAX_PIECES: u32 = 200;

impl Assembler<'_, '_> {
    /// `first` is the first part that the turns gave.
    pub(super) fn note_turns(&mut self, turns: &Value, first: usize) {
        let is_in_a_loop = self.sink.is_some_and(|sink| self.is_extended_in_a_loop(sink, turns));
        let is_earlier = |part: &model::Part| {
            self.prompt.role(part) == Role::Computed
                || self.prompt.role(part) == Role::Assistant
                    && self.prompt.scopes_of(part).any(|it| matches!(it.kind, ScopeKind::Loop(_)))
                || part.value().is_some_and(|it| it.tier == Tier::History)
        };
        let is_kept = self.is_kept_history(turns, 0);
        let is_passed_on = |piece: &Value| piece.origin().is_some();
        self.prompt.call.turns = match turns.holds().items {
            _ if !(is_in_a_loop
                || is_kept
                || self.prompt.parts[first..].iter().any(is_earlier)) =>
            {
                Turns::Absent
            }
            false if !is_in_a_loop => Turns::Passed,
            _ if turns.pieces().any(is_passed_on) => Turns::Extended,
            _ => Turns::Built,
        };
        self.prompt.call.is_in_a_loop = is_in_a_loop;
        self.prompt.call.is_one_shot |= self.prompt.call.turns == Turns::Absent
            && turns.pieces().all(|it| matches!(it.kind(), Kind::Item { .. }));
    }

    /// With `stopWhen` the AI SDK runs the tool loop itself, and `prepareStep` may pick each round's tools.
    pub(super) fn note_steps(&mut self, body: &Value) {
        if self.ai_sdk_option.is_none()
            || self.first_of(body, &["stopWhen", "maxSteps", "prepareStep"]).is_none()
        {
            return;
        }
        let call = &mut self.prompt.call;
        call.is_one_shot = false;
        if call.turns != Turns::Built {
            call.turns = Turns::Extended;
        }
        let prepare = self.first_of(body, &["prepareStep"]);
        let Some(&Kind::Function { function, .. }) = prepare.as_ref().map(Value::kind) else {
            return;
        };
        let frame = self.evaluator.open_frame(function);
        let step = self.evaluator.result(frame);
        let active = step.and_then(|it| self.evaluator.written_field(&it, "activeTools"));
        let tools = self.first_of(body, request::TOOLS);
        let count = tools.and_then(|it| match it.kind() {
            Kind::Record(entries) => Some(entries.len()),
            _ => None,
        });
        if let Some(active) = active.filter(|it| count.is_none_or(|count| !names_all(it, count))) {
            self.note_what_picks(&active);
            self.prompt.call.tool_change.iter_mut().for_each(|it| it.is_sure = true);
        }
    }

    /// Whether a list is, or is joined from, an object's history.
    fn is_kept_history(&self, list: &Value, depth: usize) -> bool {
        list.trail.steps().any(|it| it.kind == StepKind::Read && self.world.is_history(&it.name))
            || depth < 8
                && matches!(list.kind(), Kind::Join(first, second) if [first, second].iter().any(|it| self.is_kept_history(it, depth + 1)))
    }

    /// A value shows a loop's list as it is in the first round, so the growth is read from the terms.
    fn is_extended_in_a_loop(&mut self, sink: Place, turns: &Value) -> bool {
        let summary = &self.evaluator.frame(sink.frame).summary;
        let around = Vec::from_iter(summary.loops_around(sink.term).map(|it| it.0));
        summary.terms().filter(|_| !around.is_empty()).any(|(id, term)| {
            let TermKind::Looped { current, before, .. } = term.kind else { return false };
            let is_changed = around.contains(&current) && summary.object(id) == id;
            is_changed && summary.depends(sink.term, |it| it == before) && {
                let start = self.evaluator.at(sink.beside(before));
                self.world.is_history(&summary.path(before))
                    || start.holds().items && turns.addition_to(&start).is_some()
            }
        })
    }

    /// A request with no turn of its own has its input in the system prompt, so a hint is enough there.
    pub(super) fn find_the_only_input(&mut self) {
        let prompt = &mut self.prompt;
        let has_turns = prompt.parts.iter().any(|it| {
            it.value().is_some() && !matches!(prompt.role(it), Role::System | Role::Tools)
        });
        let is_alone =
            !has_turns && prompt.call.shows_all_markers && prompt.call.turns == Turns::Absent;
        for part in prompt.parts.iter_mut().filter(|_| is_alone) {
            if let PartKind::Value(value) = &mut part.kind
                && value.tier == Tier::Request
            {
                value.evidence = value.evidence.max(Evidence::Name);
            }
        }
    }

    /// A value that is the whole of the newest user turn is the question, wherever else it stands.
    pub(super) fn find_the_question(&mut self) {
        let prompt = &mut self.prompt;
        let [.., before, last] = &prompt.parts[..] else { return };
        let is_alone =
            prompt.role(last) == Role::User && before.block != last.block && last.scope.is_none();
        let Some(question) = last
            .value()
            .filter(|it| is_alone && it.tier == Tier::Unknown)
            .map(|it| it.name.clone())
        else {
            return;
        };
        for part in &mut prompt.parts {
            if let PartKind::Value(value) = &mut part.kind
                && value.name == question
                && value.tier == Tier::Unknown
            {
                (value.tier, value.evidence, value.purpose) =
                    (Tier::Request, Evidence::Name, Some(Purpose::Question));
                value.reason = "it is sent as the user's turn".to_owned();
            }
        }
    }

    /// Finds a test of the question or of the round among the branches that make a list of tools.
    pub(super) fn note_what_picks(&mut self, tools: &Value) {
        if self.prompt.call.tool_change.is_some() || !self.evaluator.spend() {
            return;
        }
        let (test, inner) = match tools.kind() {
            Kind::Choice { guard, then, otherwise } => {
                (guard.filter(|it| !it.is_caller), vec![then, otherwise])
            }
            Kind::Join(first, second) => (None, vec![first, second]),
            Kind::Repeat(repeat) => (None, vec![&repeat.body, &repeat.over]),
            Kind::View { of, window: Window::Filter(accepts, call), span } => {
                let entry = self.evaluator.any_entry(of, *span);
                (self.evaluator.acceptance(accepts, &entry, *call, *span), vec![of])
            }
            Kind::Input(input)
                if matches!(
                    input.origin,
                    Provenance::Made { how: Making::Unread, .. } | Provenance::ItemOf(_)
                ) =>
            {
                return self.note_cause(
                    tools,
                    input.span,
                    &[Purpose::Retrieved, Purpose::Question],
                );
            }
            _ => return,
        };
        if let Some(guard) = test {
            let (test, span) =
                (self.evaluator.at(guard.condition), self.evaluator.term(guard.condition).span);
            // Callers pass `is_last_round` as a constant, so only its name tells.
            let summary = &self.evaluator.frame(guard.condition.frame).summary;
            let flag = match summary.term(guard.condition.term).kind {
                TermKind::Not(flag) => flag,
                _ => guard.condition.term,
            };
            let name = summary.path(flag);
            let is_a_flag = matches!(summary.untouched(flag).kind, TermKind::Parameter(_));
            let test = if is_a_flag {
                Value::unread(span).step(StepKind::Received, &name, span)
            } else {
                test
            };
            let span = if guard.span.contains(span) { span } else { guard.span };
            self.note_cause(
                &test,
                span,
                &[Purpose::Retrieved, Purpose::Question, Purpose::Bookkeeping],
            );
        }
        for inner in inner.into_iter().filter(|it| it.size() < MAX_PIECES) {
            self.note_what_picks(inner);
        }
    }

    fn note_cause(&mut self, cause: &Value, span: Span, purposes: &[Purpose]) {
        let judged = self.judge.judge(self.evaluator, cause, "");
        let is_a_count =
            judged.verdict.purpose == Some(Purpose::Bookkeeping) && judged.birth.is_none();
        let picks = judged.verdict.purpose.is_some_and(|it| purposes.contains(&it));
        if picks && (judged.is_sure() || is_a_count) && !judged.rests_on_a_distant_name() {
            let name = judged
                .name()
                .or(cause.name().map(|it| it.as_str()))
                .unwrap_or("the round")
                .to_owned();
            // A tool that is added by a flag is mostly added once, and stays.
            let is_sure = !is_a_count || judged.name().is_none() || self.prompt.call.is_in_a_loop;
            self.prompt.call.tool_change =
                Some(ToolChange { span, cause: Some(judged.verdict.into_value(name)), is_sure });
        }
    }

    /// A key that routes or splits the cache. What it is made from outranks what it is called.
    pub fn key(&mut self, name: &str, key: &Value, turns: Option<&Value>) {
        let renewed =
            self.sink.and_then(|sink| fresh::renewal(self.evaluator, self.world, key, sink, turns));
        self.setting(name, key);
        let Some(setting) =
            self.prompt.settings.last_mut().filter(|_| self.prompt.origin == model::Origin::Code)
        else {
            return;
        };
        let is_named_so = |it: &model::Value| {
            matches!(it.evidence, Evidence::Name | Evidence::Declared)
                && it.tier != Tier::History
                && request::CACHE_KEYS.contains(&name)
        };
        setting.values.retain(|it| is_named_so(it) && tier::purpose(it) != Some(Purpose::Question));
        setting.values.extend(renewed);
        // A helper that makes keys is right or wrong by what this call gives it.
        if key
            .trail
            .steps()
            .next()
            .is_some_and(|it| it.kind == StepKind::Returned && it.span == setting.span)
        {
            setting.span = self.prompt.span;
        }
    }

    pub(super) fn setting(&mut self, key: &str, value: &Value) {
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

    /// Notes which provider a call of the AI SDK goes to, as `anthropic("…")` names it.
    pub fn through_the_ai_sdk(&mut self, body: &Value) {
        let model = self.first_of(body, request::MODEL);
        let maker = model.as_ref().and_then(|it| match it.origin()? {
            Provenance::Made { by, .. } => AI_SDK_OPTIONS.iter().find(|it| it.0 == by),
            _ => None,
        });
        self.prompt.call.drops_excess_markers = maker == Some(&AI_SDK_OPTIONS[0]);
        self.prompt.call.shows_all_markers &=
            maker.is_some() && self.first_of(body, &["prepareStep"]).is_none();
        self.ai_sdk_option = Some(maker.map(|it| it.1));
    }

    /// Whether the AI SDK leaves out the marker that a message or a part has, which is then noted.
    pub(super) fn drops_marker(&mut self, holder: &Value, spelling: Spelling, span: Span) -> bool {
        let Some(option) = self.ai_sdk_option else { return false };
        let is_read = self.read(holder, |shape| {
            let options = shape.get("providerOptions");
            match option {
                Some(option) => options
                    .is_some_and(|it| it.first_of(&[option, "amazonBedrock.cachePoint"]).is_some()),
                None => spelling == Spelling::Framework || options.is_some(),
            }
        });
        let expected = option.unwrap_or(AI_SDK_OPTIONS[0].1);
        self.prompt.call.dropped.extend((!is_read).then_some(DroppedMarker { span, expected }));
        !is_read
    }

    /// `text or ""` under a marker, with no branch around the block.
    pub(super) fn note_empty_text(&mut self, text: &Value) {
        fn may_be_empty(text: &Value) -> bool {
            match text.kind() {
                Kind::Choice { then, otherwise, guard } if guard.is_none_or(|it| !it.is_caller) => {
                    may_be_empty(then) || may_be_empty(otherwise)
                }
                Kind::Join(first, second) => may_be_empty(first) && may_be_empty(second),
                kind => matches!(kind, Kind::Text(_)) && text.is_empty(),
            }
        }
        let marker =
            self.prompt.parts.last().filter(|it| matches!(it.kind, PartKind::Breakpoint(_)));
        let is_unguarded = self.scope.is_none() && self.is_code() && text.size() < 64;
        self.prompt
            .call
            .on_empty_text
            .extend(marker.filter(|_| is_unguarded && may_be_empty(text)).map(|it| it.span));
    }
}

/// Whether each list of names that may be picked has as many as there are tools.
fn names_all(active: &Value, tools: usize) -> bool {
    match active.kind() {
        Kind::Choice { then, otherwise, .. } if active.size() < MAX_PIECES => {
            names_all(then, tools) && names_all(otherwise, tools)
        }
        Kind::Nothing => true,
        _ => active.pieces().filter(|it| matches!(it.kind(), Kind::Item { .. })).count() == tools,
    }
}
