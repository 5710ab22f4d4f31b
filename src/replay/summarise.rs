//! Gathers the audits of all prompts into one summary.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::audit::Audit;
use super::cache::Outcome;
use super::causes::{Reason, Spot, Tally};
use super::index::{Flawed, Index, Principal, Request};
use super::leaks::{Leak, Leaks};
use super::log::{self, SECOND, Source};
use super::summary::{
    Bearing, Cause, Clues, Finding, Location, Observed, Period, Place, Problem, Summary, Timeline,
    dollars,
};
use super::timeline::{Periods, Series};
use crate::base::wording::{clean, counted};
use crate::model::{Role, Severity, Tier};
use crate::provider::{Charge, Model, Write};

const MOST_PLACES: usize = 20;
const MOST_EXAMPLES: usize = 5;
const EXCERPT_CHARACTERS: usize = 60;

pub struct Summariser<'a> {
    pub index: &'a Index,
    pub sources: &'a [Source],
    pub outcomes: &'a [Outcome],
    pub leaks: &'a Leaks,
    pub periods: Periods,
    pub show_values: bool,
}

impl Summariser<'_> {
    pub fn summarise(&self, mut audits: Vec<Audit>) -> Summary {
        let Index { requests, intake, .. } = self.index;
        let cost = |audit: &Audit| audit.prompt.simulated.cost_usd;
        audits.sort_by(|one, other| cost(other).total_cmp(&cost(one)));
        let (mut simulated, mut proposed) = (Series::default(), Series::default());
        for audit in &audits {
            simulated.add_all(&audit.simulated);
            proposed.add_all(&audit.proposed);
        }
        let (observed, observed_series) = self.observed();
        let count = |of: fn(&Request) -> Option<Principal>| {
            requests.iter().filter_map(of).collect::<FxHashSet<_>>().len()
        };
        let time = |request: &Request| {
            Timestamp::from_second(request.time / SECOND).unwrap_or_default().to_string()
        };
        let ends =
            requests.first().zip(requests.last()).filter(|_| intake.untimed < requests.len());
        Summary {
            version: 1,
            requests: requests.len(),
            unreadable: intake.flaws.values().map(|flawed| flawed.records).sum(),
            simulated: simulated.total().into(),
            proposed: proposed.total().into(),
            observed,
            causes: self.causes(&audits),
            findings: self.findings(),
            prompts: audits.into_iter().map(|audit| audit.prompt).collect(),
            tenants: count(|request| request.tenant),
            users: count(|request| request.user),
            span: ends.map(|(first, last)| [time(first), time(last)]),
            timeline: self.timeline(&simulated, &proposed, &observed_series),
            formats: intake.formats.keys().copied().collect(),
            problems: problems(self.index, self.sources),
            assumptions: super::assumptions::list(self.index, self.leaks),
        }
    }

    fn observed(&self) -> (Option<Observed>, Series) {
        let (mut series, mut simulated, mut requests) = (Series::default(), Charge::default(), 0);
        for (request, outcome) in self.index.requests.iter().zip(self.outcomes) {
            let usage = request.usage.as_deref().filter(|_| !self.index.intake.usage_omits_cache);
            let Some(&usage) = usage else { continue };
            series.add(self.periods.of(request.time), charge_of(usage, self.index.model(request)));
            simulated += outcome.charge();
            requests += 1;
        }
        let observed =
            Observed { requests, usage: series.total().into(), simulated: simulated.into() };
        ((requests > 0).then_some(observed), series)
    }

    fn timeline(&self, simulated: &Series, proposed: &Series, observed: &Series) -> Timeline {
        let Periods { start, length, count } = self.periods;
        let before =
            |period| self.index.requests.partition_point(|it| self.periods.of(it.time) < period);
        let period = |period: usize| Period {
            start: (start + length * period as i64) / SECOND,
            requests: before(period + 1) - before(period),
            simulated: simulated.at(period).into(),
            proposed: proposed.at(period).into(),
            observed: Some(observed.at(period)).filter(|it| it.total() > 0.0).map(Into::into),
        };
        Timeline { period_seconds: length / SECOND, periods: (0..count).map(period).collect() }
    }

    fn causes(&self, audits: &[Audit]) -> Vec<Cause> {
        let mut by_rule = BTreeMap::<_, Vec<_>>::new();
        for (number, audit) in audits.iter().enumerate() {
            for (&reason, found) in &audit.causes.by_reason {
                by_rule.entry(reason.rule()).or_default().push((number, reason, found));
            }
        }
        let mut causes = Vec::new();
        for (rule, mut found) in by_rule {
            found.sort_by(|one, other| other.2.0.cost_usd.total_cmp(&one.2.0.cost_usd));
            let tallies = found.iter().map(|(_, _, (tally, ..))| tally);
            let place =
                |&(number, reason, found)| self.place(&audits[number], number, reason, found);
            causes.push(Cause {
                rule,
                requests: audits.iter().filter_map(|it| it.causes.requests_by_rule.get(rule)).sum(),
                tokens_lost: tallies.clone().map(|tally| tally.tokens).sum::<f64>().round() as u64,
                cost_lost_usd: dollars(tallies.map(|tally| tally.cost_usd).sum()),
                places: found.iter().take(MOST_PLACES).map(place).collect(),
            });
        }
        causes.sort_by(|one, other| other.cost_lost_usd.total_cmp(&one.cost_lost_usd));
        causes
    }

    fn place(
        &self,
        audit: &Audit,
        number: usize,
        reason: Reason,
        &(tally, first, spot): &(Tally, u32, Option<Spot>),
    ) -> Place {
        let text = |piece: Option<u32>| self.index.texts.get(piece?);
        let (before, value) = spot.map_or((None, None), |it| (text(it.before), text(it.value)));
        let position = |spot: Spot| match (self.block_name(first, spot.block), spot.role) {
            (name, Role::Tools) => name,
            (name, _) if spot.value.is_none() => name,
            (name, _) => format!("{name}, line {}", spot.line),
        };
        Place {
            message: reason.message(),
            advice: reason.advice(),
            prompt: number + 1,
            position: spot.map(position),
            requests: tally.requests,
            tokens_lost: tally.tokens.round() as u64,
            cost_lost_usd: dollars(tally.cost_usd),
            example: self.location(first),
            source: None,
            excerpt: before.or(value).filter(|_| self.show_values).map(|_| excerpt(before, value)),
            reason,
            clues: Clues {
                fixed: audit
                    .fixed
                    .iter()
                    .filter_map(|&id| Some(text(Some(id))?.to_owned()))
                    .collect(),
                value: spot.filter(|spot| spot.value.is_some()).map(|spot| self.bearing(spot)),
            },
        }
    }

    fn bearing(&self, spot: Spot) -> Bearing {
        let landmark =
            spot.landmark.and_then(|(id, lines)| Some((self.index.texts.get(id)?, lines)));
        Bearing {
            role: spot.role,
            after: landmark.map(|(text, _)| text.to_owned()),
            line_ends: landmark.map_or(spot.line - 1, |(_, lines)| lines),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let of_tier = |tier: Tier| {
            let leaks: Vec<&Leak> =
                self.leaks.found.iter().filter(|leak| leak.tier == tier).collect();
            let first = leaks.first()?;
            let request = &self.index.requests[first.request as usize];
            let own = if tier == Tier::Tenant {
                request.tenant
            } else {
                request.user.or(request.tenant)
            }?;
            let (own, other) = (self.index.names.get(own), self.index.names.get(first.named));
            let named = leaks.iter().map(|leak| leak.named).collect::<BTreeSet<_>>().len();
            Some(Finding {
                rule: super::manual::FOREIGN_PRINCIPAL,
                severity: Severity::Error,
                message: format!(
                    "Another {} is named in {} ({} in all).",
                    tier.name(),
                    counted(leaks.len(), "request"),
                    counted(named, "identifier"),
                ),
                advice: "Check that whatever builds, retrieves or memoises this text is keyed by tenant and user.",
                requests: leaks.len(),
                position: self.block_name(first.request, first.block),
                examples: leaks
                    .iter()
                    .take(MOST_EXAMPLES)
                    .map(|it| self.location(it.request))
                    .collect(),
                excerpt: self
                    .show_values
                    .then(|| clean(&format!("a request of {own} names {other}"))),
            })
        };
        [Tier::Tenant, Tier::User].into_iter().filter_map(of_tier).collect()
    }

    /// Such as `tool 3`, `system block 1` or `message 2`.
    fn block_name(&self, request: u32, position: usize) -> String {
        let request = &self.index.requests[request as usize];
        let standing = self.index.standing_of(request).count();
        let blocks: Vec<_> = self.index.blocks_of(request).map(|id| self.index.block(id)).collect();
        let role = blocks[position].role;
        if position >= standing {
            return format!(
                "message {}",
                blocks[standing..=position].iter().filter(|it| it.opens).count()
            );
        }
        let number = blocks[..=position].iter().filter(|block| block.role == role).count();
        format!("{} {number}", if role == Role::Tools { "tool" } else { "system block" })
    }

    fn location(&self, request: u32) -> Location {
        let (source, line) = self.index.requests[request as usize].place;
        location(&self.sources[source as usize], line.into())
    }
}

pub fn problems(index: &Index, sources: &[Source]) -> Vec<Problem> {
    let problem = |(flaw, flawed): (&log::Flaw, &Flawed)| Problem {
        reason: flaw.describe(),
        records: flawed.records,
        example: location(&sources[flawed.source], flawed.line),
    };
    index.intake.flaws.iter().map(problem).collect()
}

fn location(source: &Source, line: u64) -> Location {
    Location { path: source.name(), line }
}

fn charge_of(usage: log::Observed, model: &Model) -> Charge {
    let [read, written, long] = [usage.read, usage.written, usage.written_long].map(f64::from);
    let total = read + written + f64::from(usage.uncached);
    if written == 0.0 && !model.provider.needs_marker() {
        return model.charge_automatic(total, read);
    }
    let ttls = &model.provider.ttls;
    let long = Write { end: read + long, price: ttls[ttls.len() - 1].write };
    model.charge(total, read, &[long, Write { end: read + written, price: ttls[0].write }])
}

/// The end of the text before a value, and the start of the value.
fn excerpt(before: Option<&str>, value: Option<&str>) -> String {
    let (before, value) = (before.unwrap_or_default(), value.unwrap_or("…"));
    let masked = clean(format!("{before}{value}").replace('\n', " ").as_str());
    let skipped = before.chars().count().saturating_sub(EXCERPT_CHARACTERS);
    masked.chars().skip(skipped).take(2 * EXCERPT_CHARACTERS).collect::<String>().trim().to_owned()
}
