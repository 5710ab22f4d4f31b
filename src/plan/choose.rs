//! Picks breakpoints. Correctness limits the choices, and cost picks among those left.

use std::time::Duration;

use super::layout::Prefix;
use super::predict::Forecast;
use super::{Audience, Layout, Mark, ROUNDING, Traffic};
use crate::model::Dialect;
use crate::provider::{Model, Suits};

/// The breakpoints for a layout: with traffic the cheapest legal ones, else one for each audience.
pub fn choose(
    layout: &Layout,
    model: &Model,
    traffic: Option<&Traffic>,
    dialect: Option<Dialect>,
) -> Vec<Mark> {
    let Some(markers) = &model.provider.markers else { return Vec::new() };
    let usual = Traffic::default();
    let forecast = Forecast::new(layout, model, traffic.unwrap_or(&usual));
    let candidates = candidates(layout, &forecast, model, dialect);
    if traffic.is_none() {
        return by_default(&candidates, &forecast.prefixes, model);
    }
    let mut best = (forecast.average(&[]).cost_usd, Vec::new());
    let mut plans = vec![Vec::new()];
    for _ in 0..markers.slots {
        plans = plans.iter().flat_map(|plan| extensions(plan, &candidates)).collect();
        for plan in &plans {
            let cost = forecast.average(plan).cost_usd;
            if cost < best.0 * (1.0 - ROUNDING) {
                best = (cost, plan.clone());
            }
        }
    }
    best.1
}

/// The plan with each breakpoint that may come next: further on, and with no longer a TTL.
fn extensions<'a>(
    plan: &'a [Mark],
    candidates: &'a [Mark],
) -> impl Iterator<Item = Vec<Mark>> + 'a {
    let follows = move |next: &&Mark| {
        plan.last().is_none_or(|it| it.after < next.after && it.ttl >= next.ttl)
    };
    candidates.iter().filter(follows).map(move |next| [plan, &[*next]].concat())
}

/// The legal breakpoints that can be part of a cheapest plan. Each token between two places with the
/// same audience gains or loses the same, so of such places only the last is worth trying.
fn candidates(
    layout: &Layout,
    forecast: &Forecast,
    model: &Model,
    dialect: Option<Dialect>,
) -> Vec<Mark> {
    let prefixes = &forecast.prefixes;
    let shortest = model.provider.default_lifetime().ttl;
    let legal = |after: usize, ttl: Duration| {
        let prefix = &prefixes[after];
        layout.segments[after].markable
            && prefix.audience != Audience::Nobody
            && prefix.tokens_at(forecast.turns - 1) >= model.min_tokens
            && prefix.max_age.is_none_or(|max_age| ttl <= max_age)
            && (ttl == shortest || !prefix.personal)
    };
    let kind = |mark: &Mark| {
        let prefix = &prefixes[mark.after];
        (prefix.audience, prefix.has_history.then_some(mark.after))
    };
    let mut candidates = Vec::new();
    for lifetime in &model.provider.ttls {
        if lifetime.responses_only && dialect != Some(Dialect::OpenAiResponses) {
            continue;
        }
        let places = (0..prefixes.len()).rev().filter(|&after| legal(after, lifetime.ttl));
        let mut marks: Vec<_> = places.map(|after| Mark { after, ttl: lifetime.ttl }).collect();
        marks.dedup_by_key(|mark| kind(mark));
        candidates.append(&mut marks);
    }
    candidates
}

/// The last legal place for everyone, for a tenant and for the conversation.
fn by_default(candidates: &[Mark], prefixes: &[Prefix], model: &Model) -> Vec<Mark> {
    let provider = model.provider;
    let last = |audience: Audience, suits: Suits| {
        let suited = provider.ttls.iter().find(|lifetime| lifetime.suits == Some(suits));
        let longest = suited.unwrap_or(provider.default_lifetime()).ttl;
        let fits = |mark: &&Mark| {
            let prefix = &prefixes[mark.after];
            let pays = suits == Suits::Shared || prefix.has_history;
            prefix.audience == audience && mark.ttl <= longest && pays
        };
        candidates.iter().filter(fits).max_by_key(|mark| (mark.after, mark.ttl)).copied()
    };
    let marks = [
        last(Audience::Everyone, Suits::Shared),
        last(Audience::Tenant, Suits::Shared),
        last(Audience::Conversation, Suits::Conversation),
    ];
    marks.into_iter().flatten().collect()
}
