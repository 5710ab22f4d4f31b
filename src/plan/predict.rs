//! The expected cost of a layout and its breakpoints, once traffic has settled.

use std::time::Duration;

use super::layout::Prefix;
use super::{Audience, Layout, Mark, Tools, Traffic};
use crate::provider::{Automatic, Charge, Model, Write};

/// The average charge for one request. With no marks, a provider that caches any prefix does so.
/// OpenAI's automatic breakpoint is not assumed: pass it as a mark on the last segment.
pub fn predict(layout: &Layout, marks: &[Mark], model: &Model, traffic: &Traffic) -> Charge {
    Forecast::new(layout, model, traffic).average(marks)
}

pub(super) struct Forecast<'a> {
    pub prefixes: Vec<Prefix>,
    pub turns: u32,
    partition: Audience,
    tools: Tools,
    model: &'a Model,
    traffic: &'a Traffic,
}

/// An entry that a request may find.
struct Hit {
    tokens: u32,
    chance: f64,
}

impl<'a> Forecast<'a> {
    pub fn new(layout: &Layout, model: &'a Model, traffic: &'a Traffic) -> Self {
        let (prefixes, turns) = (layout.prefixes(), traffic.turns(layout));
        Self { prefixes, turns, partition: layout.partition, tools: layout.tools, model, traffic }
    }

    pub fn average(&self, marks: &[Mark]) -> Charge {
        let automatic = marks.is_empty() && self.model.provider.automatic == Automatic::Prefix;
        let charge = |turn| if automatic { self.automatic(turn) } else { self.marked(marks, turn) };
        (0..self.turns).map(charge).sum::<Charge>() * (1.0 / f64::from(self.turns))
    }

    fn automatic(&self, turn: u32) -> Charge {
        let ttl = self.model.provider.default_lifetime().ttl;
        let hits = self.prefixes.iter().filter_map(|prefix| self.hit(prefix, ttl, turn));
        let hits = hits.map(|hit| Hit { tokens: self.model.automatic_read(hit.tokens), ..hit });
        expected(hits, |read| self.model.charge_automatic(self.total(turn), read))
    }

    fn marked(&self, marks: &[Mark], turn: u32) -> Charge {
        let sent = marks.iter().filter(|mark| self.stores(&self.prefixes[mark.after], turn));
        let write = |mark: &Mark| {
            let lifetimes = &self.model.provider.ttls;
            let lifetime = lifetimes.iter().find(|it| it.ttl == mark.ttl).unwrap_or(&lifetimes[0]);
            Write { end: self.prefixes[mark.after].tokens_at(turn).into(), price: lifetime.write }
        };
        let writes: Vec<_> = sent.clone().map(write).collect();
        let hits = sent.filter_map(|mark| {
            let prefix = &self.prefixes[mark.after];
            let stored_before = !prefix.has_history || self.stores(prefix, turn.checked_sub(1)?);
            self.hit(prefix, mark.ttl, turn).filter(|_| stored_before)
        });
        expected(hits, |read| self.model.charge(self.total(turn), read, &writes))
    }

    fn stores(&self, prefix: &Prefix, turn: u32) -> bool {
        prefix.tokens_at(turn) >= self.model.min_tokens && !(prefix.ends_in_history && turn == 0)
    }

    /// With history in the prefix, what can be found is the prefix of the turn before.
    fn hit(&self, prefix: &Prefix, ttl: Duration, turn: u32) -> Option<Hit> {
        let has_moved = self.tools == Tools::LeftOut || prefix.window.is_some_and(|it| turn > it);
        if self.tools == Tools::Picked || prefix.has_history && has_moved {
            return None;
        }
        let written = if prefix.has_history { turn.checked_sub(1)? } else { turn };
        let chance = self.traffic.alive(prefix.audience.max(self.partition), ttl, turn, self.turns);
        Some(Hit { tokens: prefix.tokens_at(written), chance })
    }

    fn total(&self, turn: u32) -> f64 {
        self.prefixes.last().map_or(0, |whole| whole.tokens_at(turn)).into()
    }
}

/// The longest live entry is read. Whoever keeps a longer entry alive also keeps the shorter ones,
/// so an entry is the longest with its own chance less that of the next.
fn expected(hits: impl DoubleEndedIterator<Item = Hit>, charge: impl Fn(f64) -> Charge) -> Charge {
    let (mut sum, mut covered) = (Charge::default(), 0.0);
    for hit in hits.rev().chain([Hit { tokens: 0, chance: 1.0 }]) {
        if hit.chance > covered {
            sum += charge(hit.tokens.into()) * (hit.chance - covered);
            covered = hit.chance;
        }
    }
    sum
}
