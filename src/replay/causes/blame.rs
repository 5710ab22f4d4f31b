//! Shares out the tokens that one request could have read, and did not, among their causes.
//!
//! Text that follows several causes is split evenly, since each alone would have lost it.

use super::diff::{Break, Diff, Zone};
use super::{Reason, Spot};
use crate::provider::Model;
use crate::replay::cache::Outcome;
use crate::replay::setup::{MarkKind, Setup};

/// Less than this is labels and line ends.
pub const SMALLEST_LOSS: f64 = 50.0;
/// Below this many shared tokens, a prompt that asks for no caching is too small to matter.
const WORTH_CACHING: f64 = 200.0;
/// Counts are rounded, so positions this close are the same.
const ROUNDING: f64 = 1.5;

pub struct Loss {
    pub reason: Reason,
    pub tokens: f64,
    pub spot: Option<Spot>,
}

/// A request, and how it compares with the earlier one that it has most in common with.
pub struct Case<'a> {
    pub diff: &'a Diff,
    pub outcome: &'a Outcome,
    pub setup: &'a Setup,
    pub model: &'a Model,
    /// The model's tokens for each of `o200k_base`.
    pub scale: f64,
    /// Where each of the setup's marks stands, in the model's tokens.
    pub marks: &'a [f64],
    /// The earlier request is older than any TTL of this one.
    pub is_stale: bool,
    /// Requests of its prompt go on with conversations.
    pub converses: bool,
}

#[derive(Default)]
struct Losses(Vec<Loss>);

impl Losses {
    fn add(&mut self, reason: Reason, spot: Option<Spot>, tokens: f64) {
        match self.0.iter_mut().find(|loss| loss.reason == reason) {
            Some(loss) => loss.tokens += tokens,
            None => self.0.push(Loss { reason, tokens, spot }),
        }
    }
}

impl Case<'_> {
    pub fn losses(&self) -> Vec<Loss> {
        let whole = |reason, tokens| vec![Loss { reason, tokens, spot: None }];
        if let Some(rejection) = self.setup.rejected {
            return whole(Reason::Rejected(rejection), self.shared(0.0, f64::INFINITY));
        }
        let (shared, minimum) = (self.shared(0.0, self.boundary()), self.minimum());
        let explicit = self.setup.marks.last().is_some_and(|mark| mark.kind == MarkKind::Explicit);
        let asked = explicit && !self.setup.marks_assumed;
        if self.outcome.charge().read == 0.0 && self.outcome.missed.is_none() {
            if asked && self.boundary() < minimum {
                return whole(Reason::TooShort, shared);
            } else if shared < minimum && !asked && !self.is_long_conversation() {
                let matters = shared >= WORTH_CACHING && !self.lacks_marks();
                return if matters { whole(Reason::TooShort, shared) } else { Vec::new() };
            }
        }
        let mut losses = Losses::default();
        let read = self.outcome.charge().read;
        let first = self.diff.breaks.partition_point(|it| self.position(it.at) < read - ROUNDING);
        let breaks = &self.diff.breaks[first..];
        let intact = breaks.first().map_or(read, |first| self.position(first.at));
        self.blame_intact(intact, breaks, &mut losses);
        self.blame_broken(intact, breaks, &mut losses);
        if let Some((miss, stored)) = self.outcome.missed {
            let explained: f64 = losses.0.iter().map(|loss| loss.tokens).sum();
            losses.add(miss.into(), None, (f64::from(stored) - read - explained).max(0.0));
        }
        losses.0.retain(|loss| loss.tokens >= self.smallest(loss.reason));
        losses.0
    }

    /// The text between the read and the first break.
    fn blame_intact(&self, intact: f64, breaks: &[Break], losses: &mut Losses) {
        let read = self.outcome.charge().read;
        let within = |tokens: &f64| *tokens <= intact + ROUNDING;
        let marked = self.marks.iter().copied().rfind(within);
        let cacheable = match self.setup.automatic_ttl {
            Some(_) => Some(self.model.automatic_read(intact as u32).into()),
            None => marked.filter(|&tokens| tokens >= self.minimum()),
        };
        let missed = self.outcome.missed.map(|(miss, tokens)| (miss.into(), f64::from(tokens)));
        let missed = missed.filter(|(_, tokens)| within(tokens));
        let stale = cacheable.filter(|_| self.is_stale).map(|tokens| (Reason::Expired, tokens));
        let mut settled = read.max(cacheable.unwrap_or(0.0));
        if let Some((reason, tokens)) = missed.or(stale) {
            losses.add(reason, None, (tokens - read).max(0.0));
            settled = settled.max(tokens);
        }
        let culprit = breaks.first().filter(|it| it.zone != Zone::Opening || self.strands(it));
        let culprit = culprit.and_then(|it| Some((it.reason?, it.spot)));
        let is_question = breaks.first().is_some_and(|it| it.zone == Zone::Opening);
        let on_question = self.setup.marks.last().is_some_and(|it| it.kind == MarkKind::Explicit);
        let (reason, spot) = match culprit {
            _ if self.lacks_marks() => (Reason::Unmarked, None),
            _ if self.boundary() <= intact + ROUNDING => (self.unmarked(intact), None),
            _ if self.setup.automatic_ttl.is_some() && settled > 0.0 => return,
            Some(culprit) if culprit.0 != Reason::Stranded => culprit,
            _ if intact < self.minimum() && marked.is_some() => (Reason::TooShort, None),
            _ if !is_question || intact < self.minimum() => return,
            _ if on_question && !self.converses => (Reason::MarkedQuestion, None),
            _ => (Reason::Unmarked, None),
        };
        losses.add(reason, spot, (intact - settled).max(0.0));
    }

    /// The shared text after the first break.
    fn blame_broken(&self, intact: f64, breaks: &[Break], losses: &mut Losses) {
        let standing = [(self.lacks_marks(), Reason::Unmarked), (self.is_stale, Reason::Expired)];
        let standing = standing.into_iter().filter(|it| it.0).map(|(_, reason)| (reason, None));
        let mut culprits: Vec<_> = standing.collect();
        let (mut breaks, mut stranded) = (breaks.iter().peekable(), None);
        for (range, zone) in &self.diff.shared {
            let (start, tokens) = (self.position(range.start), self.scale * range.len() as f64);
            if start < intact - ROUNDING || tokens == 0.0 {
                continue;
            }
            while let Some(next) = breaks.next_if(|it| it.at <= range.start) {
                let Some(reason) = next.reason else { return };
                if reason == Reason::Stranded || self.position(next.at) > self.boundary() - ROUNDING
                {
                    stranded = stranded.or(Some(next.spot));
                } else if culprits.iter().all(|(known, _)| *known != reason) {
                    culprits.push((reason, next.spot));
                }
            }
            let unmarked = start > self.boundary() - ROUNDING;
            if unmarked && *zone == Zone::History {
                losses.add(Reason::UnmarkedHistory, None, tokens);
            } else if let Some(spot) = stranded {
                losses.add(Reason::Stranded, spot, tokens);
            } else if unmarked {
                losses.add(Reason::Unmarked, None, tokens);
            } else {
                for &(reason, spot) in &culprits {
                    losses.add(reason, spot, tokens / culprits.len() as f64);
                }
            }
        }
    }

    fn smallest(&self, reason: Reason) -> f64 {
        match reason {
            Reason::Unmarked if self.lacks_marks() => SMALLEST_LOSS,
            Reason::Stranded | Reason::Unmarked | Reason::UnmarkedHistory => self.minimum(),
            Reason::Expired | Reason::Parallel => SMALLEST_LOSS,
            _ if self.setup.automatic_ttl.is_some() => {
                SMALLEST_LOSS.max(self.model.step_tokens.into())
            }
            _ => SMALLEST_LOSS,
        }
    }

    /// What it is called when shared text up to here has no breakpoint.
    fn unmarked(&self, end: f64) -> Reason {
        let in_history = |(range, zone): &(std::ops::Range<u32>, Zone)| {
            *zone == Zone::History && self.position(range.start) < end - ROUNDING
        };
        if self.diff.shared.iter().any(in_history) {
            Reason::UnmarkedHistory
        } else {
            Reason::Unmarked
        }
    }

    /// Whether it would have read its history, had the text above that stayed as it was.
    fn is_long_conversation(&self) -> bool {
        self.outcome.charge().total() >= self.minimum()
            && self.diff.breaks.iter().any(|it| it.zone == Zone::Standing && it.reason.is_some())
            && self.diff.shared.iter().any(|(_, zone)| *zone == Zone::History)
    }

    /// Whether shared text follows a break.
    fn strands(&self, first: &Break) -> bool {
        self.shared(self.position(first.at), self.boundary()) >= SMALLEST_LOSS
    }

    fn shared(&self, from: f64, to: f64) -> f64 {
        let inside = |range: &std::ops::Range<u32>| {
            (self.position(range.end).min(to) - self.position(range.start).max(from)).max(0.0)
        };
        self.diff.shared.iter().map(|(range, _)| inside(range)).sum()
    }

    /// Where the request stops asking for the cache.
    fn boundary(&self) -> f64 {
        self.marks.last().copied().unwrap_or(f64::INFINITY)
    }

    fn lacks_marks(&self) -> bool {
        self.marks.is_empty() && self.setup.automatic_ttl.is_none()
    }

    fn minimum(&self) -> f64 {
        self.model.min_tokens.into()
    }

    fn position(&self, tokens: u32) -> f64 {
        f64::from(tokens) * self.scale
    }
}
