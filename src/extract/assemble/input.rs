//! Turns the inputs of a prompt into values with a tier, a name and a trail.

use super::{Assembler, Slot};
use crate::base::{Span, Text};
use crate::extract::judge::{Judge, Judgement, is_name_of_a_part};
use crate::flow::slots;
use crate::flow::splice;
use crate::flow::trail::{Step, StepKind, Trail};
use crate::flow::value::{Input, Kind, Making, Met, Order, Provenance, Value};
use crate::knowledge::any_within;
use crate::model::{self, Evidence, PartKind, Role, Tier, Usage};
use crate::tier::{self, Context, Purpose, Verdict};

/// Text no longer than this, in place of a value, is a fallback or a setting and not prompt text.
const SHORT_TEXT: usize = 60;

const MAX_HOLDER_NAMES: usize = 16;

impl Assembler<'_, '_> {
    /// Whether a value is laid out as one input, and not piece by piece.
    pub(super) fn is_one_input(&self, value: &Value, slot: Slot) -> bool {
        let is_bound = || value.trail.steps().take(2).any(|step| step.kind == StepKind::Bound);
        match value.kind() {
            Kind::Input(_) | Kind::History(..) => true,
            Kind::View { of, .. } => self.is_one_input(of, slot),
            Kind::External(..) => slot != Slot::Definition,
            Kind::Number(_) | Kind::Bool(_) => is_bound(),
            Kind::Text(text) => text.as_str().len() <= SHORT_TEXT && is_bound(),
            Kind::Choice { guard, .. }
                if guard.is_none_or(|guard| !self.is_in_template(guard.span)) =>
            {
                is_scalar(value) && (is_bound() || has_input(value))
            }
            Kind::Join(..) => {
                self.is_code() && Self::is_printed(value) && is_scalar(value) && has_input(value)
            }
            _ => false,
        }
    }

    /// The text or the collection that a template which cannot be read is filled with.
    pub(super) fn given_to_an_unseen_template(&mut self, value: &Value) -> Option<Value> {
        let Provenance::Made { from, how: Making::Filled, .. } = value.origin()? else {
            return None;
        };
        let given = self.evaluator.force(from.first()?);
        let is_text = given.holds().text && !given.holds().records && !is_scalar(&given);
        (is_text || !self.evaluator.orders_of(&given, self.prompt.span).is_empty()).then_some(given)
    }

    /// Text that is made of search results is one cause, however many pieces it has.
    pub(super) fn retrieved_section(&mut self, value: &Value) -> bool {
        let is_text = value.size() > 1 && !value.holds().items && !value.holds().records;
        let is_candidate = self.is_code() && is_text && Self::is_printed(value);
        let judged = is_candidate.then(|| Judge::as_retrieved(self.world, value)).flatten();
        let Some(mut judged) = judged.filter(|_| has_input(value)) else { return false };
        if self.is_in_tail {
            judged.verdict.evidence = Evidence::WeakName;
        }
        self.push_value(value, judged, Usage::Printed, None);
        true
    }

    pub(super) fn input(&mut self, value: &Value, slot: Slot) {
        if slot == Slot::Messages && !matches!(self.role, Role::Computed) {
            self.start_message(Role::Computed);
        }
        if matches!(slot, Slot::Tools | Slot::ToolOrder) {
            let read = value.trail.steps().next().map_or(self.prompt.span, |step| step.span);
            let orders = self.evaluator.orders_of(value, read);
            self.unordered(&orders);
        }
        if slot == Slot::ToolOrder {
            return;
        }
        let first = self.prompt.parts.len();
        self.inputs_of(value, Usage::Printed);
        let (is_code, is_in_tool) = (self.is_code(), self.role == Role::Tools);
        for part in &mut self.prompt.parts[first..] {
            let PartKind::Value(value) = &mut part.kind else { continue };
            let (tier, reason) = match slot {
                Slot::Messages
                    if value.evidence < Evidence::Declared
                        && (is_code || value.tier != Tier::Static) =>
                {
                    (Tier::History, "it is a list of turns")
                }
                // The objects that tools are made from have many names, and none is printed.
                Slot::Tools | Slot::Tool | Slot::Definition
                    if is_code
                        && is_in_tool
                        && (slot != Slot::Definition || value.evidence < Evidence::Flow) =>
                {
                    (Tier::Static, "it is part of a tool")
                }
                _ => continue,
            };
            **value = model::Value {
                tier,
                reason: reason.to_owned(),
                evidence: Evidence::Name,
                may_be_large: true,
                clock: None,
                secret: false,
                ..(**value).clone()
            };
        }
    }

    /// A template shows each variable of an expression. Code shows the expression.
    pub(super) fn inputs_of(&mut self, value: &Value, usage: Usage) {
        self.unmet_inputs_of(value, usage, &mut Met::default());
    }

    fn unmet_inputs_of(&mut self, value: &Value, usage: Usage, met: &mut Met) {
        let is_named = value.trail.steps().any(|step| step.kind == StepKind::Used);
        let is_bound = value.trail.steps().any(|step| step.kind == StepKind::Bound);
        let operands = match value.kind() {
            _ if is_bound => None,
            Kind::Input(Input { origin: Provenance::Made { from, how, .. }, span, .. })
                if self.is_in_template(*span) =>
            {
                let operands: Vec<_> =
                    from.iter().map(|operand| self.evaluator.force(operand)).collect();
                (*how != Making::Unread || operands.iter().any(has_input)).then_some(operands)
            }
            Kind::Input(_) | Kind::History(..) | Kind::External(..) => None,
            _ if self.is_code() && is_named || self.is_code() && usage == Usage::Printed => None,
            Kind::Join(first, second) | Kind::Choice { then: first, otherwise: second, .. } => {
                Some(vec![first.clone(), second.clone()])
            }
            Kind::Repeat(repeat) => Some(vec![repeat.over.clone()]),
            Kind::Collection { items, .. } | Kind::View { of: items, .. } => {
                Some(vec![items.clone()])
            }
            Kind::Item { value, .. } => Some(vec![self.evaluator.force(value)]),
            _ => Some(Vec::new()),
        };
        match operands {
            Some(operands) if met.add(value) && self.evaluator.spend() => {
                self.holders.push(value.trail.clone());
                operands.iter().for_each(|operand| self.unmet_inputs_of(operand, usage, met));
                self.holders.pop();
            }
            Some(_) => {}
            None => {
                let judgement = self.judgement(value, usage);
                self.push_value(value, judgement, usage, None);
            }
        }
    }

    pub(super) fn known_condition(&mut self, tested: &Value) {
        let judgement = self.judge.judge(self.evaluator, tested, "");
        if judgement.is_sure()
            && judgement.verdict.tier != Tier::Static
            && !judgement.verdict.secret
        {
            self.push_value(tested, judgement, Usage::Condition, None);
        }
    }

    /// The items of a loop show their own tier. This shows only their order, where it is read.
    pub(super) fn unordered(&mut self, orders: &[Order]) {
        for order in orders {
            let read = order.disorder.read;
            let written = self.evaluator.program.files.text_or_empty(read.file).get(read.range());
            let is_a_name =
                |name: &&str| name.len() <= SHORT_TEXT && !name.contains(['\n', '"', '\'']);
            let name = written.filter(is_a_name).unwrap_or("the collection");
            let place = Value::nothing().step(StepKind::Used, name, read);
            self.push_value(&place, Judgement::of_order(order), Usage::Iterated, Some(order));
        }
    }

    fn judgement(&mut self, value: &Value, usage: Usage) -> Judgement {
        let before = self
            .prompt
            .parts
            .last()
            .and_then(|part| part.text())
            .filter(|_| usage == Usage::Printed && self.is_block_open);
        let before = before.cloned();
        let mut judgement =
            self.judge.judge(self.evaluator, value, before.as_ref().map_or("", Text::as_str));
        if !judgement.is_sure() && self.is_code() {
            judgement = self.by_surroundings(&judgement).unwrap_or(judgement);
        }
        if !judgement.is_sure() && judgement.verdict.tier != Tier::Static {
            let by_place =
                self.as_rewritten(&judgement).or_else(|| tier::of_heading(&self.latest_lines()));
            judgement.verdict = by_place.unwrap_or(judgement.verdict);
        }
        if judgement.verdict.clock.is_some()
            && judgement.verdict.evidence < Evidence::Flow
            && let Kind::Input(Input { origin: Provenance::Placeholder(name), span, .. }) =
                value.kind()
            && self.is_in_template(*span)
            && let Some(clock) = self.clock_bound_to(name)
        {
            judgement = self.judge.judge(self.evaluator, &clock, "");
            (judgement.verdict.evidence, judgement.read_at) = (Evidence::Name, None);
            judgement.trail = judgement.trail.within(&value.trail);
        }
        if self.is_in_tail || self.is_code() && judgement.rests_on_a_distant_name() {
            judgement.verdict.evidence = Evidence::WeakName;
        }
        judgement
    }

    /// A value that this function stores after it has called the model came from its previous run.
    fn as_rewritten(&self, known: &Judgement) -> Option<Verdict> {
        let program = &self.world.program;
        let function = program.function(self.evaluator.frame(self.sink?.frame).function?).span;
        let models = &program.clues_in(function.file).filter(|_| self.role == Role::System)?.models;
        let mut steps = Vec::new();
        known.trail.collect(&mut steps);
        steps.retain(|it| function.contains(it.span));
        let read = steps.iter().position(|it| it.kind == StepKind::Read)?;
        let is_stored_later = |step: &&Step| {
            let between = Span { start: steps[read].span.end, end: step.span.start, ..function };
            matches!(step.kind, StepKind::Used | StepKind::Assigned) && any_within(models, between)
        };
        let reason = "each call adds to it for the next";
        steps[read..]
            .iter()
            .any(is_stored_later)
            .then(|| Verdict::new(Tier::Request, Evidence::Name, reason))
    }

    /// The end of the present block, with a letter for each value.
    fn latest_lines(&self) -> String {
        const REACH: usize = 400;
        let parts = self.prompt.parts.iter().rev().take(32);
        let own =
            parts.take_while(|it| self.is_block_open && it.block + 1 == self.prompt.blocks.len());
        let mut pieces = Vec::new();
        for text in own.map(|part| part.text().map_or("x", Text::as_str)) {
            pieces.push(&text[text.ceil_char_boundary(text.len().saturating_sub(REACH))..]);
            if text.len() > REACH {
                break;
            }
        }
        pieces.into_iter().rev().collect()
    }

    /// `content` says nothing, but the `search_results` that it is taken from do, and so does the
    /// `user_profile_section` that it is printed in.
    fn by_surroundings(&self, known: &Judgement) -> Option<Judgement> {
        let is_name = |step: &&Step| {
            matches!(
                step.kind,
                StepKind::Assigned | StepKind::Returned | StepKind::Used | StepKind::Bound
            )
        };
        let judged = |steps: &mut dyn Iterator<Item = &Step>| {
            let names = steps.filter(is_name).take_while(is_name_of_a_part).take(MAX_HOLDER_NAMES);
            Some(Judge::by_names(self.world, known.clone(), names, "")).filter(Judgement::is_sure)
        };
        let is_retrieved = |it: &Judgement| it.verdict.purpose == Some(Purpose::Retrieved);
        let mut sources = Vec::new();
        known.trail.collect(&mut sources);
        let holder = judged(&mut self.holders.iter().rev().flat_map(Trail::steps));
        holder
            .filter(|it| is_retrieved(it) || it.verdict.is_about_someone())
            .or_else(|| judged(&mut sources.into_iter()).filter(is_retrieved))
    }

    /// The clock that the project binds to a placeholder's name; the coarsest, if they differ.
    fn clock_bound_to(&mut self, name: &str) -> Option<Value> {
        let bound = self.evaluator.bindings_of(name, self.prompt.span.file);
        let clocks = bound.into_iter().filter_map(|value| {
            let judged = self.judge.judge(self.evaluator, &value, "");
            judged.birth.and(judged.verdict.clock).map(|precision| (precision, value))
        });
        clocks.max_by_key(|(precision, _)| *precision).map(|(_, clock)| clock)
    }

    /// A placeholder in a string may be filled out of sight, by a table of the project's variables.
    pub(super) fn with_clocks_bound(&mut self, text: &Text) -> Option<Value> {
        splice(text, slots::braced(text.as_str()), |slot, span| {
            self.world.guess(&slot.name, "", Context::Template)?.clock?;
            let clock = self.clock_bound_to(&slot.name)?;
            let unsure =
                Value::made("", vec![crate::flow::value::Lazy::Ready(clock)], Making::Filled, span);
            Some(unsure.step(StepKind::Used, &slot.name, span))
        })
    }
}

fn has_input(value: &Value) -> bool {
    value.pieces().any(|piece| matches!(piece.kind(), Kind::Input(_) | Kind::Item { .. }))
}

/// One value on every path, with no text of its own to speak of.
fn is_scalar(value: &Value) -> bool {
    match value.kind() {
        Kind::Choice { then, otherwise, .. } => {
            value.size() < 256 && is_scalar(then) && is_scalar(otherwise)
        }
        Kind::View { of, .. } => is_scalar(of),
        Kind::Join(..) => value.size() < 16 && is_one_word(value),
        Kind::Text(text) => text.as_str().len() <= SHORT_TEXT,
        Kind::Nothing | Kind::Bool(_) | Kind::Number(_) | Kind::Input(_) | Kind::External(..) => {
            true
        }
        _ => false,
    }
}

/// Such as an id or a path, whose pieces mean nothing apart.
fn is_one_word(value: &Value) -> bool {
    let (mut has_text, mut has_more) = (false, false);
    value.pieces().for_each(|piece| match piece.kind() {
        Kind::Text(text)
            if text.as_str().is_ascii() && !text.as_str().contains(char::is_whitespace) =>
        {
            has_text = true
        }
        Kind::Input(_) | Kind::Number(_) => {}
        _ => has_more = true,
    });
    has_text && !has_more
}
