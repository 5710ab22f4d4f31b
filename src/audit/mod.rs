//! An inventory of what a project caches: who shares each entry, for how long, and what is in it.
//!
//! The rules speak only of faults. This lists the sound entries too, and the [calls](untraced) of
//! which nothing is known.

mod entries;
mod key;
mod syntax;
mod untraced;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use entries::{Audience, Entry, Marked};
pub use key::Keyed;

use crate::base::FileId;
use crate::files::Files;
use crate::knowledge::{Additions, Knowledge};
use crate::model::cache::Lifetime;
use crate::model::{Facts, Skipped};
use crate::plan;

/// The sections of the config that bear on an audit.
pub struct Settings<'a> {
    pub planning: plan::Settings<'a>,
    pub additions: Additions<'a>,
}

pub struct Inventory<'a> {
    /// The prompts that have breakpoints.
    pub marked: Vec<Marked<'a>>,
    /// Those that have none, and whose provider caches unasked.
    pub automatic: Vec<Marked<'a>>,
    /// How many other prompts there are.
    pub unmarked: usize,
    pub caches: Vec<Keyed<'a>>,
    /// All that analysis skipped, and the model calls and caches that it did not trace.
    pub skipped: Vec<Skipped>,
}

impl<'a> Inventory<'a> {
    pub fn new(facts: &'a Facts, files: &Files, selected: &[FileId], settings: Settings) -> Self {
        let knowledge = Knowledge::new(settings.additions);
        let known = knowledge.caches();
        let planning = settings.planning;
        let prompts = Vec::from_iter(facts.prompts.iter().filter(|it| !facts.repeats_markers(it)));
        let cached = prompts.par_iter().filter_map(|prompt| Marked::new(prompt, planning));
        let (automatic, mut marked): (Vec<_>, Vec<_>) = cached.partition(|it| it.is_automatic);
        let unmarked = prompts.len() - automatic.len() - marked.len();
        // Several prompts often start with one helper's blocks.
        let mut seen = FxHashSet::default();
        for prompt in &mut marked {
            prompt.entries.retain(|it| {
                let names = Vec::from_iter(it.values.iter().map(|value| value.name.clone()));
                seen.insert((it.span, it.audience, it.ttl, names))
            });
        }
        marked.retain(|prompt| !prompt.entries.is_empty());

        let caches =
            facts.caches.iter().filter(|it| selected.binary_search(&it.lookup.file).is_ok());
        let mut caches = Vec::from_iter(caches);
        // One lookup is found once for each function that it calls. The worst case stands for all.
        caches
            .sort_by_key(|it| (it.lookup, it.unkeyed.is_empty(), it.lifetime != Lifetime::Forever));
        caches.dedup_by_key(|it| it.lookup);
        let caches = caches.into_iter().map(Keyed::new);

        let mut skipped = untraced::find(facts, files, selected, known);
        skipped.extend(facts.skipped.iter().cloned());
        skipped.sort_unstable();
        Self { marked, automatic, unmarked, caches: caches.collect(), skipped }
    }
}
