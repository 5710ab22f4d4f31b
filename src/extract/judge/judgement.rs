//! A tier with its grounds, and how it carries over to values made from this one.

use std::borrow::Cow;

use super::names::formats_a_time;
use crate::base::{Label, Span};
use crate::flow::Limit;
use crate::flow::trail::{StepKind, Trail};
use crate::flow::value::{Order, Place};
use crate::form::Name;
use crate::model::{Evidence, Precision, Tier};
use crate::tier::{self, Purpose, Verdict};

#[derive(Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The call that it is born in.
    pub birth: Option<Label>,
    /// The same call, in its frame.
    pub read_at: Option<Place>,
    /// Where the name that gave its tier is written.
    pub named_at: Option<Span>,
    /// The name that its reason speaks of.
    pub(super) named_as: Name,
    pub trail: Trail,
    /// For an item, the name of its list, whose tier no name of the item outranks.
    pub list: Option<Name>,
    /// The limit at which following it stopped.
    pub gap: Option<Limit>,
    /// It is drawn at random, as the id of a session or a user may be.
    pub(super) is_random: bool,
    /// It was an argument of a call that could not be read. A second such call leaves only a hint.
    pub(super) is_indirect: bool,
}

impl Judgement {
    pub(super) fn new(
        tier: Tier,
        evidence: Evidence,
        reason: impl Into<Cow<'static, str>>,
    ) -> Self {
        let verdict = Verdict::new(tier, evidence, reason);
        Self {
            verdict,
            birth: None,
            read_at: None,
            named_at: None,
            named_as: Name::default(),
            trail: Trail::default(),
            list: None,
            gap: None,
            is_random: false,
            is_indirect: false,
        }
    }

    pub fn unknown() -> Self {
        Self::new(Tier::Unknown, Evidence::WeakName, "nothing shows what it changes with")
    }

    pub fn of_order(order: &Order) -> Self {
        let mut judgement =
            Self::new(Tier::Static, Evidence::Name, "only its order is judged here");
        judgement.verdict.may_be_large = true;
        Self { trail: order.trail.clone(), ..judgement }
    }

    pub(super) fn constant() -> Self {
        Self::new(Tier::Static, Evidence::Flow, "it is a constant")
    }

    pub(super) fn clock(call: &str, precision: Precision, span: Span) -> Self {
        let mut clock = Self::new(
            tier::tier_of_clock(precision),
            Evidence::Flow,
            format!("it is read from `{call}()`"),
        );
        clock.verdict.clock = Some(precision);
        Self { birth: Some(Label::new(span, "the clock is read here")), ..clock }
    }

    /// Its reason, for a reader who sees it under this name.
    pub fn reason_under(&self, name: &str) -> String {
        if self.named_as.is_empty() || name.contains(self.named_as.as_str()) {
            return self.verdict.reason.to_string();
        }
        self.verdict.reason.replacen(
            "its name",
            &format!("it goes with `{}`, whose name", self.named_as),
            1,
        )
    }

    /// The name that gave it its tier.
    pub fn name(&self) -> Option<&str> {
        Some(self.named_as.as_str()).filter(|name| !name.is_empty())
    }

    pub fn is_sure(&self) -> bool {
        self.verdict.evidence >= Evidence::Name
    }

    /// After many steps, or a call whose target is a guess, a value has too often been mixed with
    /// others for a name to vouch for it.
    pub fn rests_on_a_distant_name(&self) -> bool {
        const MAX_STEPS: usize = 24;
        let mut steps = Vec::new();
        self.trail.collect(&mut steps);
        let distance = steps.iter().position(|step| Some(step.span) == self.named_at);
        self.verdict.evidence == Evidence::Name
            && self.birth.is_none()
            && distance.is_some_and(|it| {
                it > MAX_STEPS
                    || self.verdict.tier == Tier::Request
                        && steps[..it].iter().any(|step| step.kind == StepKind::Guessed)
            })
    }

    /// Whether a search is seen to find it, and not only its name says so.
    pub(super) fn is_looked_up(&self) -> bool {
        self.birth.is_some() && self.verdict.purpose == Some(Purpose::Retrieved)
    }

    pub fn is_fine_clock(&self) -> bool {
        self.verdict.clock.is_some_and(|precision| precision < Precision::Day)
    }

    pub(super) fn used_for(mut self, purpose: Purpose) -> Self {
        self.verdict.purpose = Some(purpose);
        self
    }

    pub(super) fn at_most(mut self, evidence: Evidence) -> Self {
        self.verdict.evidence = self.verdict.evidence.min(evidence);
        self
    }

    /// What holds of a field or item of this value. `rows[today]` is no clock, and `files[path]` no path.
    pub(super) fn of_part(self) -> Self {
        let is_key = self.verdict.clock.is_some()
            || self.is_random
            || matches!(self.verdict.purpose, Some(Purpose::Place | Purpose::Bookkeeping));
        if is_key { Self { list: self.list, ..Self::unknown() } } else { self }
    }

    /// What holds of the result of a call that is given this value and cannot be read.
    pub(super) fn passed_to(mut self, call: &str) -> Self {
        let is_shown = self.verdict.clock.is_some() && formats_a_time(call)
            || self.is_random && self.verdict.clock.is_none();
        (self.verdict.secret, self.gap) = (false, None);
        let was_indirect = std::mem::replace(&mut self.is_indirect, true);
        let passed = if is_shown { self } else { self.of_part() };
        if was_indirect { passed.at_most(Evidence::WeakName) } else { passed }
    }

    /// Of a value's inputs, the one that ranks highest gives it its tier.
    fn rank(&self) -> impl Ord + use<> {
        let Verdict { tier, evidence, clock, secret, .. } = self.verdict;
        let is_fault = self.is_sure()
            && tier.narrowness() > Tier::Unknown.narrowness()
            && (clock.is_none() || self.is_fine_clock());
        (
            is_fault,
            self.is_fine_clock(),
            tier.narrowness(),
            secret,
            if tier == Tier::Static { 3 - evidence as u8 } else { evidence as u8 },
        )
    }

    pub(super) fn narrowest(judgements: impl IntoIterator<Item = Self>) -> Option<Self> {
        judgements.into_iter().reduce(|first, second| {
            let gap = first.gap.or(second.gap);
            Self { gap, ..if second.rank() > first.rank() { second } else { first } }
        })
    }

    pub(super) fn coarsened(mut self, precision: Precision, is_spelled: bool) -> Self {
        if let Some(clock) = self.verdict.clock {
            // A name says only that it is a clock. The format says how fine.
            let shown = match () {
                () if self.birth.is_some() => clock.max(precision),
                () if is_spelled => precision,
                () => precision.max(clock.min(Precision::Day)),
            };
            self.verdict.clock = Some(shown);
            self.verdict.tier = tier::tier_of_clock(shown);
        }
        self
    }
}
