//! Why a prompt's requests missed the cache.
//!
//! Each request is compared with the turn before it, or else with the prompt's latest request. What
//! the two share, and the cache did not serve, was lost. The rest of what was not read could not be helped.

mod blame;
mod diff;
mod evidence;
mod reason;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use reason::Reason;

use self::blame::{Case, Loss};
use self::diff::{Break, Comparison, Diff, Zone};
use super::cache::Outcome;
use super::conversations::{Continuation, Link};
use super::family::Blocks;
use super::index::Request;
use super::log::micros;
use super::prefix::section_of;
use super::setup::Setup;
use super::study::Study;
use crate::model::Role;

/// The requests that one thread judges at a time. It is fixed, so that sums do not depend on the threads.
const BATCH: usize = 512;

/// A place in a request.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// The position of the block.
    pub block: usize,
    pub role: Role,
    pub line: u32,
    /// The piece before it in its block, and the piece that changes.
    pub before: Option<u32>,
    pub value: Option<u32>,
    /// The last static sentence before it in its block, and the line ends between the two.
    pub landmark: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub requests: usize,
    pub tokens: f64,
    pub cost_usd: f64,
}

/// The losses of one prompt.
#[derive(Default)]
pub struct Causes {
    /// Each with the first request that had it, and the place there.
    pub by_reason: BTreeMap<Reason, (Tally, u32, Option<Spot>)>,
    /// By rule and whether it is waste. A request can have two reasons under one rule, and counts once.
    pub requests_by_rule: BTreeMap<(&'static str, bool), usize>,
}

pub fn find(study: &Study) -> Causes {
    let members = &study.family.members;
    let judge_all = |(batch, numbers): (usize, &[u32])| {
        let mut causes = Causes::default();
        let mut judge = Judge {
            study,
            ours: Blocks::default(),
            theirs: Blocks::default(),
            diff: Diff::default(),
        };
        let mut latest = members[..batch * BATCH].last().copied();
        for &number in numbers {
            let outcome = &study.outcomes[number as usize];
            let request = study.family.request(number);
            let losses = judge.losses(request, outcome, study.link(number), latest.replace(number));
            causes.add(number, &losses, price_of_a_miss(study, request, outcome));
        }
        causes
    };
    let batches: Vec<_> = members.par_chunks(BATCH).enumerate().map(judge_all).collect();
    batches.into_iter().reduce(Causes::merge).unwrap_or_default()
}

/// What a token that was not read cost, above what reading it would have.
fn price_of_a_miss(study: &Study, request: &Request, outcome: &Outcome) -> f64 {
    let (index, model) = (study.family.index, study.family.index.model(request));
    let charge = index.observed(request).filter(|_| !index.is_swapped).unwrap_or(outcome.charge());
    let read_price = model.usd(charge.total(), model.read) * index.setup(request).price_factor();
    let unread = (charge.written + charge.uncached).max(1.0);
    ((charge.cost_usd - charge.read * read_price) / unread - read_price).max(0.0)
}

/// Gives the unread tokens that nothing is blamed for to a reason.
fn add_rest(losses: &mut Vec<Loss>, reason: Reason, unread: f64) {
    let tokens = unread - losses.iter().map(|loss| loss.tokens).sum::<f64>();
    match losses.iter_mut().find(|loss| loss.reason == reason) {
        _ if tokens < 1.0 => {}
        Some(loss) => loss.tokens += tokens,
        None => losses.push(Loss { reason, tokens, spot: None }),
    }
}

impl Causes {
    fn merge(mut self, later: Self) -> Self {
        for (reason, (more, first, spot)) in later.by_reason {
            let (tally, ..) =
                self.by_reason.entry(reason).or_insert((Tally::default(), first, spot));
            tally.requests += more.requests;
            tally.tokens += more.tokens;
            tally.cost_usd += more.cost_usd;
        }
        for (rule, requests) in later.requests_by_rule {
            *self.requests_by_rule.entry(rule).or_default() += requests;
        }
        self
    }

    fn add(&mut self, request: u32, losses: &[Loss], price: f64) {
        for (number, loss) in losses.iter().enumerate() {
            let first = (Tally::default(), request, loss.spot);
            let (tally, ..) = self.by_reason.entry(loss.reason).or_insert(first);
            tally.requests += 1;
            tally.tokens += loss.tokens;
            tally.cost_usd += loss.tokens * price;
            let key = |loss: &Loss| (loss.reason.rule(), loss.reason.is_waste());
            let is_new = losses[..number].iter().all(|other| key(other) != key(loss));
            *self.requests_by_rule.entry(key(loss)).or_default() += usize::from(is_new);
        }
    }
}

struct Judge<'a> {
    study: &'a Study<'a>,
    ours: Blocks,
    theirs: Blocks,
    diff: Diff,
}

impl Judge<'_> {
    fn losses(
        &mut self,
        request: &Request,
        outcome: &Outcome,
        link: Option<Link>,
        latest: Option<u32>,
    ) -> Vec<Loss> {
        let (family, index) = (self.study.family, self.study.family.index);
        let (setup, model) = (index.setup(request), index.model(request));
        let earlier = link.map(|link| link.earlier).or(latest).map(|it| family.request(it));
        family.load(request, &mut self.ours);
        self.diff.shared.clear();
        self.diff.breaks.clear();
        if let Some(earlier) = earlier {
            self.compare(request, earlier, link);
        }
        let scale = model.tokenizer.ratio();
        let position =
            |block: usize| model.tokenizer.scale(self.start_of(request, block + 1)).likely.into();
        let marks: Vec<f64> = setup.marks.iter().map(|mark| position(mark.block)).collect();
        let longest = setup.marks.iter().map(|mark| micros(model.provider.ttls[mark.lifetime].ttl));
        let ttl = longest.max().or(setup.automatic_ttl);
        let is_stale = earlier.zip(ttl).is_some_and(|(it, ttl)| request.time - it.time >= ttl);
        let converses = self.study.converses();
        let mut losses = Case {
            diff: &self.diff,
            outcome,
            setup,
            model,
            scale,
            marks: &marks,
            is_stale,
            converses,
        }
        .losses();
        let longest = micros(model.provider.longest_lifetime());
        if earlier.is_some_and(|earlier| request.time - earlier.time >= longest) {
            let expired = losses.iter_mut().filter(|loss| loss.reason == Reason::Expired);
            expired.for_each(|loss| loss.reason = Reason::Idle);
        }
        let simulated = outcome.charge();
        let unread = match index.observed(request).filter(|_| !index.is_swapped) {
            Some(observed) => evidence::weigh(&mut losses, simulated, observed, model),
            None => simulated.total() - simulated.read,
        };
        let rest = match link {
            _ if earlier.is_none() => Reason::FirstUse,
            Some(Link { kind: Continuation::Compacts, .. }) => Reason::Compaction,
            _ => Reason::NewText,
        };
        add_rest(&mut losses, rest, unread);
        losses
    }

    fn compare(&mut self, request: &Request, earlier: &Request, link: Option<Link>) {
        let (study, family, index) = (self.study, self.study.family, self.study.family.index);
        family.load(earlier, &mut self.theirs);
        let (ours, theirs) = (index.setup(request), index.setup(earlier));
        let mut outside = self.changed_settings(request, ours, theirs);
        if ours.model != theirs.model {
            outside = vec![(0, Some(Reason::Model))];
        } else if request.partition_key != earlier.partition_key {
            outside.push((0, self.study.has_volatile_key.then_some(Reason::CacheKey)));
        }
        let as_break = |(at, reason)| Break { at, zone: Zone::Standing, reason, spot: None };
        self.diff.breaks.extend(outside.into_iter().map(as_break));
        let continuation = link.map(|link| link.kind);
        Comparison { index, study, request, ours: &self.ours, theirs: &self.theirs, continuation }
            .run(&mut self.diff);
        if ours.model != theirs.model {
            // Tools are written another way for another provider, and the cache is lost anyway.
            self.diff.breaks.retain(|it| matches!(it.reason, None | Some(Reason::Model)));
        }
        self.diff.breaks.sort_by_key(|it| it.at);
    }

    /// Each with the position from which it loses the cache.
    fn changed_settings(
        &self,
        request: &Request,
        ours: &Setup,
        theirs: &Setup,
    ) -> Vec<(u32, Option<Reason>)> {
        let index = self.study.family.index;
        let in_both = |it: &&_| ours.settings.contains(it) && theirs.settings.contains(it);
        let changed = ours.settings.iter().chain(&theirs.settings).filter(|it| !in_both(it));
        let place = |setting: &super::setup::Setting| {
            let kept = |id: &&u32| (section_of(index.block(**id).role) as usize) < setting.section;
            let kept = self.ours.ids.iter().take_while(kept).count();
            let at = if kept > 0 { self.start_of(request, kept) } else { 0 };
            (at, Some(Reason::Setting(setting.name)))
        };
        changed.map(place).collect()
    }

    /// The `o200k_base` tokens ahead of a block.
    fn start_of(&self, request: &Request, block: usize) -> u32 {
        let (index, blocks) = (self.study.family.index, self.ours.ids[..block].iter());
        let sizes = blocks.map(|&id| index.block(id).size(index.model(request)));
        sizes.fold(index.setup(request).lead, u32::saturating_add)
    }
}
