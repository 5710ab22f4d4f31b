//! Replays a prompt's requests in the proposed layout, under each likely plan, and keeps the cheapest.

use super::cache::Cache;
use super::conversations::Continuation;
use super::index::Request;
use super::log::micros;
use super::prefix::Prefix;
use super::rearrange::{Rearranged, Rearranger, SHARED};
use super::setup::{Mark, MarkKind};
use super::study::Study;
use super::summary::{Breakpoint, Run, Strip};
use super::timeline::{Periods, Series};
use crate::model::Tier;
use crate::plan::{self, Layout, Segment};
use crate::provider::{Automatic, Model, format_ttl};

/// The segments of the layout that follow those of [`SHARED`].
const HISTORY: usize = SHARED.len();
const NEWEST_TURN: usize = HISTORY + 1;

/// A tenant's or user's text of fewer tokens gets no breakpoint of its own.
const WORTH_A_BREAKPOINT: u32 = 50;

pub struct Proposal {
    pub charges: Series,
    /// The example request in the proposed layout.
    pub strip: Strip,
}

struct Trial {
    plan: Vec<plan::Mark>,
    cache: Cache,
    charges: Series,
}

struct Proposer<'a> {
    study: &'a Study<'a>,
    rearranger: &'a Rearranger<'a>,
    model: &'a Model,
    rearranged: Rearranged,
    prefix: Prefix,
}

pub fn propose(study: &Study, rearranger: &Rearranger, example: u32, periods: Periods) -> Proposal {
    let model = study.family.index.model(study.family.request(example));
    let mut proposer = Proposer {
        study,
        rearranger,
        model,
        rearranged: Rearranged::default(),
        prefix: Prefix::default(),
    };
    proposer.load(example);
    let trial = |plan| Trial { plan, cache: Cache::default(), charges: Series::default() };
    let mut trials: Vec<_> = proposer.plans(example).into_iter().map(trial).collect();
    for &number in &study.family.members {
        let request = proposer.load(number);
        let setup = study.family.index.setup(request);
        for trial in &mut trials {
            proposer.mark(number, &trial.plan);
            let (_, outcome) = trial.cache.play(request, &proposer.prefix, model, setup);
            trial.charges.add(periods.of(request.time), outcome.charge());
        }
    }
    let cost = |trial: &Trial| trial.charges.total().cost_usd;
    let best = trials.into_iter().min_by(|one, other| cost(one).total_cmp(&cost(other)));
    let Trial { plan, charges, .. } = best.expect("the empty plan is always tried");
    proposer.load(example);
    proposer.mark(example, &plan);
    Proposal { charges, strip: proposer.strip() }
}

impl<'a> Proposer<'a> {
    fn load(&mut self, number: u32) -> &'a Request {
        let request = self.study.family.request(number);
        self.rearranger.load(request, &mut self.rearranged);
        self.rearranger.stops(request, &self.rearranged, &mut self.prefix);
        request
    }

    /// The planner's choices, and simpler ones: real traffic is burstier than the planner assumes.
    fn plans(&self, example: u32) -> Vec<Vec<plan::Mark>> {
        let (layout, traffic) = (self.layout(), self.study.traffic());
        let setup = self.study.family.index.setup(self.study.family.request(example));
        let dialect = setup.dialect;
        let usual = plan::choose(&layout, self.model, None, dialect);
        let ttl = self.model.provider.default_lifetime().ttl;
        let short: Vec<_> = usual.iter().map(|mark| plan::Mark { ttl, ..*mark }).collect();
        let shared = short.iter().copied().filter(|mark| mark.after < HISTORY).collect();
        let chosen = plan::choose(&layout, self.model, Some(&traffic), dialect);
        let mut plans = vec![Vec::new()];
        for plan in [shared, short, chosen, usual] {
            if !plans.contains(&plan) {
                plans.push(plan);
            }
        }
        plans
    }

    /// The loaded request, in the planner's terms.
    fn layout(&self) -> Layout {
        let Rearranged { shared, values, messages, .. } = &self.rearranged;
        let segment = |tier, tokens| Segment {
            markable: tokens > 0
                && (tokens >= WORTH_A_BREAKPOINT || !matches!(tier, Tier::Tenant | Tier::User)),
            ..Segment::new(tier, self.model.tokenizer.scale(tokens).likely)
        };
        // Text of unknown tier is here only because many requests share it, as they do a tenant's.
        let known = |tier| if tier == Tier::Unknown { Tier::Tenant } else { tier };
        let mut segments: Vec<_> = SHARED
            .into_iter()
            .zip(shared)
            .map(|(tier, it)| segment(known(tier), it.tokens))
            .collect();
        let (history, newest) = messages.split_at(self.rearranger.history_length(&self.rearranged));
        let size = |blocks: &[(u32, u32)]| blocks.iter().map(|&(_, tokens)| tokens).sum::<u32>();
        if self.study.converses() {
            let turns = self.prefix.stops[HISTORY..].iter().filter(|stop| stop.ends_turn).count();
            let growth = size(history) / (turns.max(2) as u32 - 1);
            segments.push(segment(Tier::History, growth.max(1)));
            let kept = self.study.keeps_newest_turn();
            segments.push(Segment { kept, ..segment(Tier::Request, size(newest)) });
        }
        segments.push(segment(Tier::Request, values.tokens));
        Layout::new(segments)
    }

    /// Puts a plan's breakpoints on the loaded request.
    fn mark(&mut self, number: u32, plan: &[plan::Mark]) {
        let provider = self.model.provider;
        let implicit = provider.automatic == Automatic::Breakpoint;
        let history_end = HISTORY + self.rearranger.history_length(&self.rearranged);
        let Prefix { stops, marks, .. } = &mut self.prefix;
        marks.clear();
        for mark in plan {
            let block = match mark.after {
                HISTORY => (HISTORY..history_end).rfind(|&it| !implicit || stops[it].ends_turn),
                NEWEST_TURN => (HISTORY..stops.len()).last(),
                shared => Some(shared),
            };
            let lifetime = provider.ttls.iter().position(|it| it.ttl == mark.ttl).unwrap_or(0);
            let looks_back = implicit && mark.after >= HISTORY;
            let kind = if looks_back { MarkKind::Implicit } else { MarkKind::Explicit };
            marks.extend(block.map(|block| Mark { block, lifetime, kind }));
        }
        self.keep_previous_mark(number);
        let sent = self.study.family.index.setup(self.study.family.request(number)).automatic_ttl;
        self.prefix.automatic_ttl = (plan.is_empty() && provider.automatic == Automatic::Prefix)
            .then(|| sent.unwrap_or(micros(provider.default_lifetime().ttl)));
    }

    /// After a turn of many blocks, the previous request's entry is out of the new breakpoint's reach.
    fn keep_previous_mark(&mut self, number: u32) -> Option<()> {
        let (family, rules) = (self.study.family, self.model.provider.markers.as_ref()?);
        let link = self.study.link(number).filter(|link| link.kind == Continuation::Extends)?;
        let Prefix { stops, marks, .. } = &mut self.prefix;
        let last = *marks.last().filter(|it| it.block + 1 == stops.len() && it.block >= HISTORY)?;
        let added =
            family.request(number).length.checked_sub(family.request(link.earlier).length)?;
        let added = added as usize;
        let block = last.block.checked_sub(added).filter(|&block| block >= HISTORY)?;
        if last.kind == MarkKind::Explicit && added >= rules.look_back && marks.len() < rules.slots
        {
            marks.insert(marks.len() - 1, Mark { block, ..last });
            marks.sort_by_key(|mark| mark.block);
        }
        Some(())
    }

    fn strip(&self) -> Strip {
        let Prefix { stops, marks, total, .. } = &self.prefix;
        let history_end = HISTORY + self.rearranger.history_length(&self.rearranged);
        let tier = |stop: usize| match SHARED.get(stop) {
            Some(&tier) => tier,
            None if stop < history_end => Tier::History,
            None => Tier::Request,
        };
        let mut strip = Strip::default();
        let ends = stops.iter().enumerate().map(|(stop, it)| (tier(stop), it.tokens));
        for (tier, end) in ends.chain([(Tier::Request, *total)]) {
            strip.push(Run { tier, tokens: end - strip.tokens() });
        }
        let breakpoint = |mark: &Mark| Breakpoint {
            prefix_tokens: stops[mark.block].tokens,
            ttl: format_ttl(self.model.provider.ttls[mark.lifetime].ttl),
        };
        strip.breakpoints = marks.iter().map(breakpoint).collect();
        strip
    }
}
