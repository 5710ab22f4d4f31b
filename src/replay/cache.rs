//! A provider's prefix cache, by its documented rules.

use rustc_hash::FxHashMap;

use super::index::Request;
use super::log::{Micros, SECOND, micros};
use super::prefix::{Prefix, Stop};
use super::setup::{Mark, MarkKind, Setup};
use crate::provider::{Charge, Markers, Model, TtlOrder, Write};

/// How long an expired entry is remembered, to tell its miss from a first request.
const MEMORY: Micros = 24 * 3600 * SECOND;
/// Expired entries are remembered only while there are fewer entries than this.
const REMEMBERED_ENTRIES: usize = 1 << 19;
const FIRST_SWEEP: usize = 1 << 12;

#[derive(Default)]
pub struct Cache {
    entries: FxHashMap<u64, Entry>,
    next_sweep: usize,
    /// It says why a request read less than was once stored, which takes time and memory.
    explains: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    ready: Micros,
    expires: Micros,
    /// An index into the provider's `ttls`.
    lifetime: u8,
    /// A provider that matches whole units only has stored this one.
    is_unit: bool,
}

/// What became of one request. One is kept for each, so it is packed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// Read, written and uncached.
    tokens: [u32; 3],
    cost_usd: f64,
    /// The longest stored prefix that it did not get, in tokens.
    pub missed: Option<(Miss, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Expired,
    /// The request that writes it has not been answered yet.
    NotReady,
    /// No breakpoint looks that far back.
    OutOfReach,
}

impl Outcome {
    pub fn charge(&self) -> Charge {
        let [read, written, uncached] = self.tokens.map(f64::from);
        Charge { read, written, uncached, cost_usd: self.cost_usd }
    }
}

impl Entry {
    fn miss(&self, now: Micros) -> Option<Miss> {
        let not_ready = (now < self.ready).then_some(Miss::NotReady);
        (now >= self.expires).then_some(Miss::Expired).or(not_ready)
    }
}

impl Cache {
    pub fn explaining() -> Self {
        Self { explains: true, ..Self::default() }
    }

    /// Plays a request, and returns the stop that it read with its outcome.
    pub fn play(
        &mut self,
        request: &Request,
        prefix: &Prefix,
        model: &Model,
        setup: &Setup,
    ) -> (Option<usize>, Outcome) {
        self.sweep(request.time);
        let mut call = Call { entries: &mut self.entries, request, prefix, model };
        let hit = call.look_up();
        let missed = self.explains.then(|| call.longest_missed(hit)).flatten();
        let read = hit.map_or(0, |stop| prefix.stops[stop].tokens);
        let charge = match prefix.automatic_ttl {
            Some(ttl) => {
                call.store_every_stop(ttl);
                model.charge_automatic(prefix.total.into(), model.automatic_read(read).into())
            }
            None => model.charge(prefix.total.into(), read.into(), &call.store_marks(hit)),
        };
        let tokens = [charge.read, charge.written, charge.uncached].map(|tokens| tokens as u32);
        (hit, Outcome { tokens, cost_usd: setup.priced(charge).cost_usd, missed })
    }

    fn sweep(&mut self, now: Micros) {
        if self.entries.len() >= self.next_sweep.max(FIRST_SWEEP) {
            let remembers = self.explains && self.entries.len() < REMEMBERED_ENTRIES;
            let horizon = if remembers { now - MEMORY } else { now };
            self.entries.retain(|_, entry| entry.expires > horizon);
            self.next_sweep = self.entries.len() * 2;
        }
    }
}

struct Call<'a> {
    entries: &'a mut FxHashMap<u64, Entry>,
    request: &'a Request,
    prefix: &'a Prefix,
    model: &'a Model,
}

impl Call<'_> {
    fn live(&self, stop: usize) -> Option<&Entry> {
        let entry = self.entries.get(&self.prefix.stops[stop].key)?;
        entry.miss(self.request.time).is_none().then_some(entry)
    }

    /// The longest prefix that is stored and that the request looks for.
    fn look_up(&self) -> Option<usize> {
        let Prefix { stops, marks, automatic_ttl, .. } = self.prefix;
        if automatic_ttl.is_some() {
            return (0..stops.len()).rfind(|&stop| self.live(stop).is_some_and(|it| it.is_unit));
        }
        let rules = self.model.provider.markers.as_ref()?;
        // Where any order of TTLs is allowed, asking for a longer one writes the entry anew.
        let upgrades = rules.ttl_order == TtlOrder::BilledAtLongest;
        let found_by = |mark: &Mark| {
            let serves = |entry: &Entry| !upgrades || usize::from(entry.lifetime) >= mark.lifetime;
            reach(stops, mark, rules).find(|&stop| self.live(stop).is_some_and(serves))
        };
        marks.iter().filter_map(found_by).max()
    }

    fn longest_missed(&self, hit: Option<usize>) -> Option<(Miss, u32)> {
        let Prefix { stops, marks, automatic_ttl, .. } = self.prefix;
        let end = if automatic_ttl.is_some() { stops.len() } else { marks.last()?.block + 1 };
        let unread = stops.get(hit.map_or(0, |hit| hit + 1)..end)?;
        unread.iter().rev().find_map(|stop| {
            let entry = self.entries.get(&stop.key)?;
            let out_of_reach = automatic_ttl.is_none().then_some(Miss::OutOfReach);
            let tokens = match automatic_ttl {
                Some(_) => self.model.automatic_read(stop.tokens),
                None => stop.tokens,
            };
            Some((entry.miss(self.request.time).or(out_of_reach)?, tokens))
        })
    }

    fn store_every_stop(&mut self, ttl: Micros) {
        let Prefix { stops, end, .. } = self.prefix;
        let whole_units = self.model.provider.whole_units;
        let common = whole_units.then(|| (0..stops.len()).rfind(|&it| self.live(it).is_some()));
        for (index, stop) in stops.iter().enumerate() {
            let is_unit = !whole_units || stop.tokens == *end || common == Some(Some(index));
            self.store(stop, 0, ttl).is_unit |= is_unit;
        }
    }

    fn store_marks(&mut self, hit: Option<usize>) -> Vec<Write> {
        let Prefix { stops, marks, .. } = self.prefix;
        let provider = self.model.provider;
        let stored = hit.and_then(|hit| Some((hit, usize::from(self.live(hit)?.lifetime))));
        if let Some((hit, lifetime)) = stored {
            // OpenAI renews a long entry only for as long as the request asks.
            let asked = marks.iter().filter(|it| it.block >= hit).map(|it| it.lifetime).max();
            let capped =
                provider.markers.as_ref().is_some_and(|it| it.ttl_order != TtlOrder::Rejected);
            let renewed = asked.filter(|_| capped).map_or(lifetime, |asked| asked.min(lifetime));
            self.store(&stops[hit], lifetime, micros(provider.ttls[renewed].ttl));
        }
        let mut writes = Vec::new();
        for mark in marks.iter().filter(|mark| Some(mark.block) != hit) {
            let stop = &stops[mark.block];
            if stop.tokens < self.model.min_tokens || mark.kind == MarkKind::ReadOnly {
                continue;
            }
            // A breakpoint inside what was read is free, so it gets no longer life than was paid for.
            let paid = stored.filter(|&(hit, _)| mark.block < hit).map(|(_, lifetime)| {
                self.live(mark.block).map_or(lifetime, |entry| entry.lifetime.into())
            });
            let lifetime = paid.map_or(mark.lifetime, |paid| paid.min(mark.lifetime));
            self.store(stop, lifetime, micros(provider.ttls[lifetime].ttl));
            writes.push(Write { end: stop.tokens.into(), price: provider.ttls[lifetime].write });
        }
        writes
    }

    /// Writes an entry, or renews it. Its clock starts when the request does.
    fn store(&mut self, stop: &Stop, lifetime: usize, ttl: Micros) -> &mut Entry {
        let now = self.request.time;
        let ready = now + Micros::from(self.request.wait);
        let fresh = Entry { ready, expires: now + ttl, lifetime: lifetime as u8, is_unit: false };
        let entry = self.entries.entry(stop.key).or_insert(fresh);
        if entry.expires <= now {
            *entry = fresh;
        } else if self.model.provider.read_renews || entry.lifetime < fresh.lifetime {
            entry.expires = entry.expires.max(fresh.expires);
            entry.lifetime = entry.lifetime.max(fresh.lifetime);
            entry.ready = entry.ready.min(ready);
        }
        entry
    }
}

/// The stops at which a breakpoint looks for an entry, nearest first.
fn reach<'a>(
    stops: &'a [Stop],
    mark: &'a Mark,
    rules: &'a Markers,
) -> impl Iterator<Item = usize> + 'a {
    let implicit = mark.kind == MarkKind::Implicit;
    let limit = if implicit { rules.implicit_look_back + 1 } else { rules.look_back };
    let opening = stops.iter().position(|stop| stop.ends_turn).filter(|_| implicit);
    let mut positions = 0;
    let looked_at = move |&stop: &usize| !implicit || stop == mark.block || stops[stop].ends_turn;
    let in_reach = move |&stop: &usize| {
        let joined = rules.joins_tool_runs && stop < mark.block && stops[stop].run_goes_on;
        positions += usize::from(!joined);
        positions <= limit
    };
    (0..=mark.block).rev().filter(looked_at).take_while(in_reach).chain(opening)
}
