//! Says where an input enters a prompt, what it is called there, and how it came.

use super::Assembler;
use crate::eval::judge::Judgement;
use crate::eval::trail::{Step, StepKind};
use crate::eval::value::{Input, Kind, Order, Origin, Value};
use crate::prompt::{self, Label, PartKind, Span, Tier, Usage};
use crate::provider::tokens;
use crate::tier::Purpose;

const MAX_TRAIL: usize = 16;

const MAX_HOLDERS: usize = 24;

impl Assembler<'_, '_> {
    pub(super) fn push_value(
        &mut self,
        value: &Value,
        judgement: Judgement,
        usage: Usage,
        order: Option<&Order>,
    ) {
        let mut steps = Vec::new();
        let holders: Vec<_> =
            self.holders.iter().rev().filter(|it| !it.is_empty()).take(MAX_HOLDERS).collect();
        for holder in holders.into_iter().rev() {
            holder.collect(&mut steps);
        }
        let held = steps.len();
        judgement.trail.collect(&mut steps);
        let is_use = |step: &&Step| step.kind == StepKind::Used;
        let own = || {
            steps[held..].iter().copied().find(is_use).filter(|step| self.is_in_template(step.span))
        };
        let held_in =
            || self.holders.iter().rev().find_map(|holder| holder.steps().filter(is_use).last());
        let entry = value.trail.steps().find(is_use).or_else(own).or_else(held_in);
        let is_named = |step: &&Step| !step.name.is_empty();
        let fallback = value.trail.steps().find(is_named);
        let (born_name, born_span) = birth_of(value).unwrap_or(("", self.prompt.span));
        let span = entry.or(fallback).map_or(born_span, |step| step.span);
        let is_template = self.is_in_template(span);

        // A template's variable is named as its caller knows it, not by a `set` or a macro's parameter.
        let first_use = value
            .trail
            .steps()
            .filter(is_use)
            .take_while(|step| self.is_in_template(step.span))
            .last();
        let named = first_use
            .filter(|_| judgement.list.is_none() || usage == Usage::Iterated)
            .or(entry)
            .filter(is_named)
            .or(fallback);
        let inner =
            || steps[held..].iter().copied().find(is_named).filter(|_| born_name.is_empty());
        let name = named.or_else(inner).map_or(born_name, |step| &step.name);
        let mut name = if name.is_empty() { "a value" } else { name }.to_owned();
        if let (Some(list), true) = (&judgement.list, name.starts_with('$')) {
            name = format!("{list}{}", name.find('.').map_or("", |dot| &name[dot..]));
        }
        let root = match &judgement.list {
            Some(list) => list.to_string(),
            None if is_template && judgement.verdict.tier != Tier::Request => {
                name.split('.').next().unwrap_or(&name).to_owned()
            }
            None => name.clone(),
        };
        // In code, one clock or one search shows under many names.
        let cause = match (&judgement.birth, judgement.verdict.purpose) {
            _ if is_template => None,
            (_, Some(Purpose::Retrieved)) => Some(self.prompt.span),
            (birth, _) => birth.as_ref().map(|birth| birth.span).or(judgement.named_at),
        };
        let root = cause.map_or_else(
            || root.clone(),
            |cause| self.roots.entry(cause).or_insert_with(|| root.clone()).clone(),
        );
        let trail = labels(judgement.birth.clone(), &steps, span);
        let mut made =
            prompt::Value { root, usage, trail, ..judgement.verdict.clone().into_value(name) };
        made.disorder = order.map(|order| order.disorder.clone());
        if let Kind::Text(text) = value.kind() {
            made.tokens = Some(tokens::estimate(text.as_str()));
        }
        self.push(PartKind::Value(Box::new(made)), span);
    }
}

fn birth_of(value: &Value) -> Option<(&str, Span)> {
    match value.kind() {
        Kind::History(name, span) | Kind::External(name, span) => Some((name, *span)),
        Kind::Input(Input { origin, span }) => match origin {
            Origin::Hole(name)
            | Origin::Placeholder(name)
            | Origin::Clock(name, _)
            | Origin::Random(name)
            | Origin::Fixed(name)
            | Origin::Field(_, name) => Some((name, *span)),
            Origin::Made { by, .. } => Some((by, *span)),
            Origin::Coarsened(of, _) | Origin::ItemOf(of) => birth_of(of),
            _ => Some(("", *span)),
        },
        Kind::Choice { .. } | Kind::Join(..) => value.pieces().find_map(birth_of),
        _ => None,
    }
}

/// The steps worth showing, earliest first. A long trail keeps its two ends.
fn labels(birth: Option<Label>, steps: &[&Step], entry: Span) -> Vec<Label> {
    let mut shown: Vec<&Step> = Vec::new();
    for &step in steps.iter().rev() {
        let is_named = !step.name.is_empty() && !step.name.starts_with('$');
        let is_worth_showing = match step.kind {
            StepKind::Read | StepKind::Bound => false,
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
