//! Gathers the audits of all prompts into one summary.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::audit::Audit;
use super::cache::Outcome;
use super::causes::{Reason, Spot, Tally};
use super::index::{Flawed, Index, Request};
use super::leaks::{Leak, Leaks};
use super::ledger::{Account, Ledger};
use super::log::{self, SECOND, Source};
use super::summary::{
    Anchor, Bearing, Cause, Clues, Finding, Location, Observed, Period, Place, Problem, Summary,
    Tenant, Timeline, dollars,
};
use super::timeline::{Periods, Series};
use crate::base::wording::{clean, counted};
use crate::model::{Role, Severity, Tier};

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
        let Index { intake, names, .. } = self.index;
        let cost = |audit: &Audit| audit.prompt.simulated.cost_usd;
        audits.sort_by(|one, other| cost(other).total_cmp(&cost(one)));
        let mut proposed = Series::default();
        audits.iter().for_each(|audit| proposed.add_all(&audit.proposed));
        for (&time, small) in &self.index.small.times {
            proposed.add(self.periods.of(time), small.simulated);
        }
        let ledger = self.ledger();
        let total = ledger.total();
        let time = |time| Timestamp::from_second(time / SECOND).unwrap_or_default().to_string();
        let is_guessed = |it: &&Request| {
            it.is_untimed && (self.index.is_swapped || self.index.observed(it).is_none())
        };
        Summary {
            version: 1,
            requests: total.requests,
            unreadable: intake.flaws.values().map(|flawed| flawed.records).sum(),
            overall: total.overall.into(),
            guessed_times: self.index.requests.iter().filter(is_guessed).count(),
            simulated: total.simulated.into(),
            proposed: if audits.iter().any(|it| it.prompt.rearranged.is_some()) {
                proposed.total()
            } else {
                total.simulated
            }
            .into(),
            observed: (total.observed_requests > 0).then(|| Observed {
                requests: total.observed_requests,
                usage: total.observed.into(),
                simulated: total.simulated_of_observed.into(),
            }),
            causes: self.causes(&audits, true),
            unavoidable: self.causes(&audits, false),
            findings: self.findings(),
            prompts: audits.into_iter().map(|audit| audit.prompt).collect(),
            by_tenant: self.tenants(&ledger),
            tenants: names.tenants.len(),
            users: names.users.len(),
            span: intake
                .span
                .filter(|_| intake.untimed < total.requests)
                .map(|(first, last)| [first, last].map(time)),
            timeline: self.timeline(&ledger, &proposed),
            formats: intake.formats.keys().copied().collect(),
            problems: problems(self.index, self.sources),
            assumptions: super::assumptions::list(self.index, self.leaks),
        }
    }

    fn ledger(&self) -> Ledger {
        let (index, mut ledger) = (self.index, self.index.small.clone());
        for (request, outcome) in index.requests.iter().zip(self.outcomes) {
            let cost = Account::new(outcome.charge(), index.observed(request), index.is_swapped);
            let span = self.periods.start_of(self.periods.of(request.time));
            ledger.add(span, request.tenant, request.place, cost);
        }
        ledger
    }

    fn tenants(&self, ledger: &Ledger) -> Vec<Tenant> {
        let mut accounts: Vec<_> = ledger.tenants.iter().collect();
        accounts.sort_unstable_by(|(_, one), (_, other)| {
            other.0.overall.cost_usd.total_cmp(&one.0.overall.cost_usd).then(one.1.cmp(&other.1))
        });
        let tenant = |(&tenant, &(account, (source, line))): (_, &(Account, (u32, u32)))| Tenant {
            id: self.show_values.then(|| clean(self.index.names.get(tenant))),
            example: location(&self.sources[source as usize], line.into()),
            requests: account.requests,
            usage: account.overall.into(),
        };
        accounts.into_iter().map(tenant).collect()
    }

    fn timeline(&self, ledger: &Ledger, proposed: &Series) -> Timeline {
        let mut accounts = vec![Account::default(); self.periods.count];
        ledger
            .times
            .iter()
            .for_each(|(&time, &account)| accounts[self.periods.of(time)] += account);
        let period = |(period, account): (usize, Account)| Period {
            start: self.periods.start_of(period) / SECOND,
            requests: account.requests,
            simulated: account.simulated.into(),
            proposed: proposed.at(period).into(),
            observed: (account.observed_requests > 0).then(|| account.observed.into()),
        };
        let periods = accounts.into_iter().enumerate().map(period).collect();
        Timeline { period_seconds: self.periods.length / SECOND, periods }
    }

    fn causes(&self, audits: &[Audit], waste: bool) -> Vec<Cause> {
        let mut by_rule = BTreeMap::<_, Vec<_>>::new();
        for (number, audit) in audits.iter().enumerate() {
            for (&reason, found) in
                audit.causes.by_reason.iter().filter(|it| it.0.is_waste() == waste)
            {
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
                requests: audits
                    .iter()
                    .filter_map(|it| it.causes.requests_by_rule.get(&(rule, waste)))
                    .sum(),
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
                anchor: if spot.is_some_and(|it| it.role == Role::Tools) {
                    Anchor::Tools
                } else {
                    reason.anchor()
                },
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

/// The end of the text before a value, and the start of the value.
fn excerpt(before: Option<&str>, value: Option<&str>) -> String {
    let (before, value) = (before.unwrap_or_default(), value.unwrap_or("…"));
    let masked = clean(format!("{before}{value}").replace('\n', " ").as_str());
    let skipped = before.chars().count().saturating_sub(EXCERPT_CHARACTERS);
    masked.chars().skip(skipped).take(2 * EXCERPT_CHARACTERS).collect::<String>().trim().to_owned()
}
