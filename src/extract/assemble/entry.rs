//! Says where an input enters a prompt, what it is called there, and how it came.

use super::Assembler;
use crate::base::{Label, Span};
use crate::extract::fresh;
use crate::extract::judge::Judgement;
use crate::flow::Limit;
use crate::flow::trail::{Step, StepKind};
use crate::flow::value::{Input, Kind, Order, Provenance, Value};
use crate::knowledge::HINTS;
use crate::model::{self, Evidence, PartKind, Role, ScopeKind, Skipped, Tier, Usage};
use crate::provider::tokens;
use crate::tier::Purpose;

const MAX_TRAIL: usize = 16;

const MAX_HOLDERS: usize = 24;

fn is_use(step: &&Step) -> bool {
    step.kind == StepKind::Used
}

fn is_named(step: &&Step) -> bool {
    !step.name.is_empty()
}

/// A summary that takes the place of old turns stays as it is until the history is full again.
fn is_a_compaction(step: &&Step) -> bool {
    step.kind == StepKind::Returned && HINTS.compactions.within(&step.name)
}

impl Assembler<'_, '_> {
    pub(super) fn push_value(
        &mut self,
        value: &Value,
        judgement: Judgement,
        usage: Usage,
        order: Option<&Order>,
    ) {
        let judgement = self.judge.unless_only_read(self.evaluator, value, judgement);
        // Tools come first, so a time in one splits all that follows, however seldom it is read.
        let read = judgement.read_at.filter(|_| self.role == Role::System);
        let is_read_once =
            read.is_some_and(|it| fresh::is_read_once(self.evaluator, it, self.sink));
        let mut steps = Vec::new();
        let holders: Vec<_> =
            self.holders.iter().rev().filter(|it| !it.is_empty()).take(MAX_HOLDERS).collect();
        holders.into_iter().rev().for_each(|holder| holder.collect(&mut steps));
        let (held, is_in_a_kept_turn) = (steps.len(), self.is_in_a_kept_turn(&steps));
        judgement.trail.collect(&mut steps);

        let is_of_any_turn = self.is_of_any_turn(&steps, judgement.named_at);
        let is_constructed = judgement.read_at.is_none()
            && judgement.verdict.clock.is_none()
            && steps.iter().any(|it| it.kind == StepKind::Constructed);
        let source = judgement.birth.as_ref().map(|it| it.span).or(judgement.named_at);
        let is_set_first = |it| {
            !self.is_in_template(it)
                && (fresh::is_on_the_first_turn(self.world, it)
                // A framework reads its clock for each request, whenever its agent was made.
                || judgement.verdict.clock.is_none() && fresh::is_kept_at(&self.world.program, it))
        };
        let is_read_once = is_read_once
            || self.role != Role::Tools
                && judgement.verdict.tier == Tier::Request
                && (is_constructed
                    || steps.iter().any(is_a_compaction)
                    || self.role == Role::System && source.is_some_and(is_set_first));
        let entry = self.entry(value, &steps[held..]);
        let born = || birth_of(value).map_or(self.prompt.span, |(_, span)| span);
        let span = entry
            .or_else(|| value.trail.steps().find(is_named))
            .map_or_else(born, |step| step.span);
        let is_item = judgement.list.is_some() && usage != Usage::Iterated;
        let name = self.name_of(value, entry, is_item, &steps[held..]);
        // The item of a Handlebars `each` or a Go `range` has no name of its own.
        let name = match &judgement.list {
            Some(list) if name.starts_with('$') => {
                format!("{list}{}", name.find('.').map_or("", |dot| &name[dot..]))
            }
            _ => name.to_owned(),
        };
        let trail = labels(judgement.birth.clone(), &steps, span);
        let root = self.root_of(&name, &judgement, span);

        let mut made = model::Value {
            root,
            usage,
            trail,
            is_read_once,
            ..judgement.verdict.clone().into_value(name)
        };
        if !self.is_in_template(span) {
            made.reason = judgement.reason_under(&made.name);
        }
        if let Some(limit) = judgement.gap.filter(|_| !judgement.is_sure()) {
            made.reason = limit.reason().to_owned();
            let reason = format!("`{}` is not checked: {}", made.name, made.reason);
            self.gaps.extend(
                (self.role == Role::System && limit != Limit::DistantCallers)
                    .then(|| Skipped::gap(span, reason)),
            );
        }
        if is_in_a_kept_turn {
            (made.tier, made.clock) = (Tier::History, None);
            made.reason = "it is in a turn that the history keeps".to_owned();
        } else if is_of_any_turn && made.tier != Tier::Static {
            (made.tier, made.clock) = (Tier::Unknown, None);
            made.reason =
                "it is in one of a list of turns, which may not be the system's".to_owned();
        }
        let scopes = &self.prompt.scopes;
        let mut around = std::iter::successors(self.scope, |&it| scopes[it].parent);
        if made.tier == Tier::History
            && is_item
            && self.role == Role::User
            && !around.any(|it| matches!(scopes[it].kind, ScopeKind::Loop(_)))
        {
            (made.tier, made.reason) = (Tier::Unknown, "it is one turn of a history".to_owned());
        }
        made.disorder = order.map(|order| order.disorder.clone());
        if self.is_in_doubt {
            let own = made.disorder.iter_mut().map(|it| &mut it.evidence);
            own.chain([&mut made.evidence])
                .filter(|it| **it == Evidence::Flow)
                .for_each(|it| *it = Evidence::Name);
        }
        if let Kind::Text(text) = value.kind() {
            made.tokens = Some(tokens::estimate(text.as_str()));
        }
        self.push(PartKind::Value(Box::new(made)), span);
    }

    /// What an earlier call added to `self.history` is sent again as it was.
    fn is_in_a_kept_turn(&self, holders: &[&Step]) -> bool {
        matches!(self.role, Role::User | Role::Assistant | Role::Tool)
            && holders.iter().any(|it| it.kind == StepKind::Added)
            && holders.iter().any(|it| it.kind == StepKind::Read && self.world.is_history(&it.name))
    }

    /// An adapter's `system = messages[0].content` may be read as any of the turns that were made
    /// for that list. The system message among them is judged where it is made.
    fn is_of_any_turn(&self, steps: &[&Step], named_at: Option<Span>) -> bool {
        let since = steps.iter().take_while(|it| Some(it.span) != named_at);
        let is_a_list = |it: &&&Step| {
            let turn = it.name.strip_suffix(".content").filter(|_| it.kind == StepKind::Read);
            turn.is_some_and(|it| self.world.is_history(&format!("{it}s")))
                || matches!(it.kind, StepKind::Assigned | StepKind::Received)
                    && self.world.is_history(&it.name)
        };
        self.role == Role::System
            && !self.is_in_a_message
            && since.skip_while(|it| !is_a_list(it)).skip(1).any(is_use)
    }

    /// The step that puts a value into text: its own, that of a template's variable that it is made
    /// from, or that of what holds it.
    fn entry<'a>(&'a self, value: &'a Value, sources: &[&'a Step]) -> Option<&'a Step> {
        let of_source =
            || sources.iter().copied().find(is_use).filter(|step| self.is_in_template(step.span));
        let of_holder =
            || self.holders.iter().rev().find_map(|holder| holder.steps().filter(is_use).last());
        value.trail.steps().find(is_use).or_else(of_source).or_else(of_holder)
    }

    /// A template's variable is named as its caller knows it, not by a `set` or a macro's parameter.
    fn name_of<'a>(
        &self,
        value: &'a Value,
        entry: Option<&'a Step>,
        is_item: bool,
        sources: &[&'a Step],
    ) -> &'a str {
        let in_template =
            value.trail.steps().filter(is_use).take_while(|step| self.is_in_template(step.span));
        let written = in_template.last().filter(|_| !is_item).or(entry).filter(is_named);
        // In `[Message(content=text)]` the value is `text`.
        let is_a_holder = |step: &&Step| {
            step.name.ends_with("()") && value.trail.steps().all(|it| it.span != step.span)
        };
        let written = written.filter(|it| value.name().is_none() || !is_a_holder(it));
        (written.map(|step| step.name.as_str()))
            .or_else(|| value.name().map(|name| name.as_str()))
            .or_else(|| birth_of(value).map(|(name, _)| name).filter(|name| !name.is_empty()))
            .or_else(|| sources.iter().copied().find(is_named).map(|step| step.name.as_str()))
            .unwrap_or("a value")
    }

    /// The name of a value's cause. In code, one clock or one search shows under many names.
    fn root_of(&mut self, name: &str, judgement: &Judgement, entry: Span) -> String {
        let is_template = self.is_in_template(entry);
        let own = match &judgement.list {
            Some(list) => list.as_str(),
            None if is_template && judgement.verdict.tier != Tier::Request => {
                name.split('.').next().unwrap_or(name)
            }
            None => name,
        };
        let cause = match judgement.verdict.purpose {
            _ if is_template => None,
            Some(Purpose::Retrieved) => Some(self.prompt.span),
            _ => judgement.birth.as_ref().map(|birth| birth.span).or(judgement.named_at),
        };
        match cause {
            Some(cause) => self.roots.entry(cause).or_insert_with(|| own.to_owned()).clone(),
            None => own.to_owned(),
        }
    }
}

fn birth_of(value: &Value) -> Option<(&str, Span)> {
    match value.kind() {
        Kind::History(name, span) | Kind::External(name, span) => Some((name, *span)),
        Kind::Input(Input { origin, span, .. }) => match origin {
            Provenance::Hole(name)
            | Provenance::Placeholder(name)
            | Provenance::Clock(name, _)
            | Provenance::Random(name)
            | Provenance::Fixed(name)
            | Provenance::Field(_, name) => Some((name, *span)),
            Provenance::Made { by, .. } => Some((by, *span)),
            Provenance::Coarsened { time: of, .. } | Provenance::ItemOf(of) => birth_of(of),
            _ => Some(("", *span)),
        },
        Kind::Choice { .. } | Kind::Join(..) | Kind::View { .. } => {
            value.pieces().find_map(birth_of)
        }
        _ => None,
    }
}

/// The steps worth showing, earliest first. A long trail keeps its two ends.
fn labels(birth: Option<Label>, steps: &[&Step], entry: Span) -> Vec<Label> {
    let mut shown: Vec<&Step> = Vec::new();
    for &step in steps.iter().rev() {
        let is_named = !step.name.is_empty() && !step.name.starts_with('$');
        let is_worth_showing = match step.kind {
            StepKind::Read
            | StepKind::Bound
            | StepKind::Guessed
            | StepKind::Constructed
            | StepKind::Stored
            | StepKind::Added
            | StepKind::Last => false,
            StepKind::Passed | StepKind::Included => true,
            _ => is_named,
        };
        if is_worth_showing
            && !entry.contains(step.span)
            && !shown.iter().rev().take(MAX_TRAIL).any(|seen| seen.span == step.span)
        {
            shown.push(step);
        }
    }
    if shown.len() > MAX_TRAIL {
        shown.drain(MAX_TRAIL * 3 / 4..shown.len() - MAX_TRAIL / 4);
    }
    let label = |step: &Step| {
        let name = &step.name;
        Label::new(
            step.span,
            match step.kind {
                StepKind::Assigned => format!("kept in `{name}`"),
                StepKind::Received => format!("received as `{name}`"),
                StepKind::Returned => format!("returned by `{name}`"),
                StepKind::Passed => "passed here".to_owned(),
                StepKind::Included => "included here".to_owned(),
                _ => format!("added as `{name}`"),
            },
        )
    };
    birth.into_iter().chain(shown.into_iter().map(label)).collect()
}
