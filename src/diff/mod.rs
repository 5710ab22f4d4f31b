//! Compares two versions of a project: which prompts differ, what each costs, and which findings
//! are new.
//!
//! A prompt is reduced to an [outline](outline) of what it sends, so that moving or refactoring
//! its code changes nothing. Outlines are [paired](pairing) across the versions, and only those
//! that differ are [priced](price) and [explained](reasons).

mod findings;
mod markers;
mod outline;
mod pairing;
mod price;
mod reasons;
mod version;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use price::{Cost, Entry};
pub use reasons::Reason;
pub use version::{Place, Snapshot};

use crate::base::FileId;
use crate::model::{Skipped, Tier};
use crate::plan::may_be_marked_elsewhere;
use outline::{Edit, Outline, Unit};
use price::Priced;
use version::Version;

/// A hit rate that falls this far fails a review.
const MOST_HIT_RATE_LOST: f64 = 0.1;

pub struct Comparison {
    /// The greatest rise in cost first.
    pub prompts: Vec<PromptChange>,
    /// For each project after the change, whether each of its findings is new.
    pub is_new: Vec<Vec<bool>>,
    /// For each project after the change, what was skipped and bears on the change.
    pub skipped: Vec<Vec<Skipped>>,
    /// A file that was a part of a prompt can no longer be read.
    pub breaks_a_prompt: bool,
}

pub struct PromptChange {
    /// Where it is now, or was if it is removed.
    pub place: Place,
    pub symbol: String,
    pub before: Option<Cost>,
    pub after: Option<Cost>,
    /// No marker shows in either version, so the costs are with the best ones that need no move.
    pub assumes_markers: bool,
    /// The entries that the old version wrote and the new one cannot read.
    pub lost: Vec<Entry>,
    pub reasons: Vec<Reason>,
}

impl PromptChange {
    pub fn kind(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }

    pub fn costs(&self) -> Option<(&Cost, &Cost)> {
        self.before.as_ref().zip(self.after.as_ref())
    }

    pub fn loses_hits(&self) -> bool {
        self.costs().is_some_and(|(old, new)| old.hit_rate - new.hit_rate >= MOST_HIT_RATE_LOST)
    }

    /// By how many percent the cost rises.
    pub fn increase(&self) -> Option<f64> {
        let (old, new) = self.costs().filter(|(old, _)| old.usd_per_1000 > 0.0)?;
        Some(100.0 * (new.usd_per_1000 / old.usd_per_1000 - 1.0))
    }

    pub fn exceeds(&self, percent: Option<f64>) -> bool {
        self.increase().zip(percent).is_some_and(|(increase, limit)| increase > limit)
    }
}

pub fn compare(before: &[Snapshot], after: &[Snapshot]) -> Comparison {
    let (old, new) = rayon::join(|| Version::new(before), || Version::new(after));
    let partners = pairing::partners(&old.outlines, &new.outlines);
    let broken = new.unreadable_since(&old);
    let uses_a_broken_file = |outline: &Outline| {
        let path = |file: FileId| outline.project.files.shown(file);
        !broken.is_empty() && outline.files().any(|file| broken.contains(&path(file)))
    };

    let mut is_kept = vec![false; old.outlines.len()];
    partners.iter().flatten().for_each(|&index| is_kept[index] = true);
    let removed = old.outlines.iter().zip(is_kept).filter(|it| !it.1).map(|it| (Some(it.0), None));
    let present = partners.iter().zip(&new.outlines);
    let present =
        present.map(|(partner, it)| (partner.map(|index| &old.outlines[index]), Some(it)));
    // What is missing from a prompt whose file cannot be read has not been removed from it.
    let (unsure, pairs): (Vec<_>, Vec<_>) =
        present.chain(removed).partition(|pair| pair.0.is_some_and(uses_a_broken_file));

    let is_repeat = |it: &Outline| it.project.facts.repeats_markers(it.prompt);
    let change = |pair| match pair {
        (Some(was), Some(is)) => changed(was, is, &old, &new),
        (was, is) if was.or(is)?.is_untouched(&old, &new) => None,
        (was, is) => alone(was, is),
    };
    let mut prompts: Vec<_> = pairs
        .into_par_iter()
        .filter(|&(was, is)| !was.into_iter().chain(is).all(is_repeat))
        .filter_map(change)
        .collect();
    // The arms of a branch may each give a prompt at one place, and an edit is the same for all.
    let mut seen = FxHashSet::default();
    prompts.retain(|it| seen.insert((it.place.clone(), it.reasons.clone())));
    let rise = |it: &PromptChange| {
        it.costs().map_or(f64::NEG_INFINITY, |(old, new)| new.usd_per_1000 - old.usd_per_1000)
    };
    prompts.sort_by(|a, b| rise(b).total_cmp(&rise(a)));
    Comparison {
        prompts,
        is_new: findings::new(&old, &new, &partners),
        skipped: after.iter().map(|project| old.still_unchecked(project)).collect(),
        breaks_a_prompt: !unsure.is_empty(),
    }
}

fn alone(was: Option<&Outline>, is: Option<&Outline>) -> Option<PromptChange> {
    let outline = was.or(is)?;
    let settings = outline.project.settings;
    let assumes_markers = may_be_marked_elsewhere(outline.prompt, &outline.model);
    let cost = |outline| Priced::new(outline, settings.traffic, assumes_markers).cost;
    let message = if is.is_some() { "the prompt is new" } else { "the prompt is gone" };
    Some(PromptChange {
        place: outline.place.clone(),
        symbol: outline.prompt.symbol.clone(),
        before: was.map(cost),
        after: is.map(cost),
        assumes_markers,
        lost: Vec::new(),
        reasons: vec![Reason::new(outline.place.clone(), message)],
    })
}

fn changed(was: &Outline, is: &Outline, old: &Version, new: &Version) -> Option<PromptChange> {
    if was.digest == is.digest {
        return None;
    }
    let edits = outline::edits(was, is, new);
    if is_only_followed_otherwise(was, is, &edits, old, new) {
        return None;
    }
    let priced = |assumes_markers| {
        // Both get today's traffic, so that the difference is the prompt's alone.
        let [before, after] =
            [was, is].map(|it| Priced::new(it, is.project.settings.traffic, assumes_markers));
        let reasons = reasons::explain(&before, &after, &edits, old, new);
        (!reasons.is_empty()).then(|| PromptChange {
            place: is.place.clone(),
            symbol: is.prompt.symbol.clone(),
            lost: before.lost_to(&after, edits.first()),
            before: Some(before.cost),
            after: Some(after.cost),
            assumes_markers,
            reasons,
        })
    };
    let change =
        priced([was, is].into_iter().all(|it| may_be_marked_elsewhere(it.prompt, &it.model)))?;
    // Text that is trimmed to below the minimum must not fail a project that may have no marker.
    let added = edits.iter().filter(|it| !it.keeps_values).flat_map(|it| &is.units[it.new.clone()]);
    let adds_variation = added.filter_map(Unit::value).any(|value| value.tier != Tier::Static);
    if change.assumes_markers && change.loses_hits() && !adds_variation {
        return priced(false);
    }
    Some(change)
}

/// A new method of the same name, in any file, can make a call too hard to follow. One value then
/// stands for all that the call gave, though no line that bears on the prompt has changed.
fn is_only_followed_otherwise(
    was: &Outline,
    is: &Outline,
    edits: &[Edit],
    old: &Version,
    new: &Version,
) -> bool {
    let stands_for = |one: &[Unit], several: &[Unit]| {
        let [unit] = one else { return false };
        let tiers = several.iter().map(|it| it.value().map_or(Tier::Static, |value| value.tier));
        unit.value().is_some_and(|value| {
            let name = value.name.trim_end_matches("()");
            Some(value.tier) == tiers.max_by_key(|tier| tier.narrowness())
                && new.new_mention(name, old, is.project.files, is.prompt.span.file).is_none()
        })
    };
    let is_a_stand_in = |it: &Edit| {
        let (before, after) = (&was.units[it.old.clone()], &is.units[it.new.clone()]);
        stands_for(before, after) || stands_for(after, before)
    };
    was.frame == is.frame
        && !edits.is_empty()
        && [was, is].iter().all(|it| it.is_untouched(old, new))
        && edits.iter().all(is_a_stand_in)
}
