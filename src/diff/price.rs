//! What one version of a prompt costs, and which of its entries another version cannot read.

use std::time::Duration;

use super::outline::{self, Edit, Outline};
use crate::model::Role;
use crate::plan::{Audience, Plan, Settings, Traffic, has_prefix};
use crate::provider::Section;

pub struct Cost {
    pub usd_per_1000: f64,
    pub hit_rate: f64,
    pub model: String,
    /// It starts a request. The figures of a piece that follows other text say little.
    pub has_prefix: bool,
}

/// The entries of one breakpoint, or those that a provider keeps unasked for one audience.
#[derive(Clone, Copy)]
pub struct Entry {
    pub audience: Audience,
    pub ttl: Duration,
    /// How many units it holds, up to its last visible one.
    end: usize,
    is_read: bool,
}

pub(super) struct Priced<'a> {
    pub outline: &'a Outline<'a>,
    pub cost: Cost,
    entries: Vec<Entry>,
}

impl<'a> Priced<'a> {
    pub fn new(outline: &'a Outline<'a>, traffic: Option<&Traffic>, assumes_markers: bool) -> Self {
        let plan = Plan::new(outline.prompt, Settings { traffic, ..outline.project.settings });
        let arrangement = if assumes_markers { &plan.current } else { &plan.written };
        let (charge, units) = (arrangement.charge, &outline.units);
        let (mut entries, mut end) = (Vec::new(), 0);
        for it in &arrangement.breakpoints {
            let from = usize::saturating_sub(end, 1);
            let last = units[from..].iter().position(|unit| unit.holds_end_of(it.after));
            end = last.map_or(units.len(), |last| from + last + 1);
            let is_read =
                it.audience != Audience::Nobody && it.prefix_tokens >= plan.model.min_tokens;
            entries.push(Entry { audience: it.audience, ttl: it.ttl, end, is_read });
        }
        if entries.is_empty() && charge.read > 0.0 {
            entries = automatic(outline);
        }
        let assumed = if plan.model.written.is_empty() { "assuming " } else { "" };
        let cost = Cost {
            usd_per_1000: charge.cost_usd * 1000.0,
            hit_rate: charge.hit_rate(),
            model: format!("{assumed}{}", plan.model.name()),
            has_prefix: has_prefix(outline.prompt),
        };
        Self { outline, cost, entries }
    }

    /// Who shared the entry in which a unit of the later version stands.
    pub fn sharing(&self, later: &Self, unit: usize) -> Option<Audience> {
        let index = later.entries.iter().position(|entry| unit < entry.end)?;
        let entry = self.entries.get(index).filter(|_| self.entries.len() == later.entries.len());
        entry.filter(|it| it.is_read).map(|it| it.audience)
    }

    pub fn lost_to(&self, later: &Self, first: Option<&Edit>) -> Vec<Entry> {
        let units = &self.outline.units;
        // Stored turns are sent as they were, whatever becomes of the newest one.
        let first = first.map(|edit| edit.old.start);
        let first = first.filter(|&first| !units[..first].iter().any(|unit| unit.is_history()));
        let is_edited = |entry: &Entry| {
            let is_extended = |first| {
                units[entry.end..first].iter().all(|unit| unit.is_blank())
                    && later.entries.len() >= self.entries.len()
                    && later.entries.iter().all(|it| it.end != entry.end)
                    && !self.outline.markers.is_empty()
            };
            first.is_some_and(|first| first < entry.end || is_extended(first))
        };
        let reset = self.reset_by(later);
        let is_reset = |entry: &Entry| {
            let section = match units[..entry.end].last().map(|unit| unit.role) {
                Some(Role::Tools) => Section::Tools,
                Some(Role::System | Role::Unstated) => Section::System,
                _ => Section::Messages,
            };
            reset.is_some_and(|first| first <= section)
        };
        let lost = self.entries.iter().filter(|it| it.is_read && (is_edited(it) || is_reset(it)));
        lost.copied().collect()
    }

    /// The first section that is lost to another model, cache key or setting.
    fn reset_by(&self, later: &Self) -> Option<Section> {
        let [old, new] = [self, later].map(|it| it.outline);
        let names = [old, new].map(|it| &it.model.written);
        if names[0] != names[1] && names.iter().all(|name| !name.is_empty()) {
            return Some(Section::Tools);
        }
        let provider = old.model.provider;
        let differs = |key: &str| {
            let [old, new] = [old, new].map(|it| {
                let settings = it.prompt.settings.iter().filter(|it| it.key.starts_with(key));
                Vec::from_iter(settings.map(outline::setting))
            });
            old != new
        };
        let keys =
            provider.resets.iter().chain(provider.key.iter().map(|it| (it, &Section::Tools)));
        keys.filter(|(key, _)| differs(key)).map(|(_, &section)| section).min()
    }
}

/// A provider that caches any prefix keeps one for each audience, up to where that narrows.
fn automatic(outline: &Outline) -> Vec<Entry> {
    let ttl = outline.model.provider.default_lifetime().ttl;
    let mut entries: Vec<Entry> = Vec::new();
    for (index, unit) in outline.units.iter().enumerate() {
        let own = unit.value().map(|value| Audience::of(value.tier)).unwrap_or_default();
        match entries.last_mut().filter(|last| own <= last.audience) {
            Some(last) => last.end = index + 1,
            None => entries.push(Entry {
                audience: own,
                ttl,
                end: index + 1,
                is_read: own != Audience::Nobody,
            }),
        }
    }
    entries
}
