//! Finds the earlier version of each prompt, wherever it has moved and whatever it is called now.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::outline::Outline;

/// Two prompts are one if they share this much of their text, or less and their name.
const LEAST_LIKENESS: f64 = 0.5;
/// A value counts for as much as this many bytes of text.
const VALUE_BYTES: usize = 16;
/// A sentence that is in more prompts than this does not help to tell them apart.
const MOST_HOLDERS: usize = 64;

struct Pairing<'a, 'b> {
    old: &'b [Outline<'a>],
    new: &'b [Outline<'a>],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// For each new outline, the index of its old one. The surest pairs are made first.
pub(super) fn partners<'a>(old: &[Outline<'a>], new: &[Outline<'a>]) -> Vec<Option<usize>> {
    let (partners, is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    let mut pairing = Pairing { old, new, partners, is_taken };
    pairing.by(|it| (&it.place.path, &it.prompt.symbol, it.digest), false);
    pairing.by(|it| (&it.place.path, it.digest), false);
    // Before a match elsewhere, or a copy of the old text would hide an edit to the original.
    pairing.by(|it| (&it.place.path, &it.prompt.symbol), true);
    pairing.by(|it| (&it.prompt.symbol, it.digest), false);
    pairing.by(|it| it.digest, false);
    pairing.by_likeness();
    pairing.by(|it| (&it.place.path, &it.prompt.symbol), false);
    pairing.partners
}

impl<'a, 'b> Pairing<'a, 'b> {
    fn open_old(&self) -> impl Iterator<Item = (usize, &'b Outline<'a>)> {
        self.old.iter().enumerate().filter(|it| !self.is_taken[it.0])
    }

    fn open_new(&self) -> impl Iterator<Item = (usize, &'b Outline<'a>)> {
        self.new.iter().enumerate().filter(|it| self.partners[it.0].is_none())
    }

    fn join(&mut self, old: usize, new: usize) {
        if !self.is_taken[old] && self.partners[new].is_none() {
            (self.is_taken[old], self.partners[new]) = (true, Some(old));
        }
    }

    /// Pairs those with one key, in order. With `only_one`, not where there is a choice.
    fn by<K: Hash + Eq>(&mut self, key: impl Fn(&'b Outline<'a>) -> K, only_one: bool) {
        let mut groups = FxHashMap::<K, [VecDeque<usize>; 2]>::default();
        self.open_old().for_each(|(at, it)| groups.entry(key(it)).or_default()[0].push_back(at));
        self.open_new().for_each(|(at, it)| groups.entry(key(it)).or_default()[1].push_back(at));
        for [old, new] in groups.into_values() {
            if !only_one || old.len() + new.len() == 2 {
                old.into_iter().zip(new).for_each(|(old, new)| self.join(old, new));
            }
        }
    }

    fn by_likeness(&mut self) {
        let mut holders = FxHashMap::<u64, Vec<(usize, usize)>>::default();
        let mut sizes = vec![0; self.old.len()];
        for (index, outline) in self.open_old() {
            for (key, weight) in weights(outline) {
                holders.entry(key).or_default().push((index, weight));
                sizes[index] += weight;
            }
        }
        let mut candidates = Vec::new();
        for (index, outline) in self.open_new() {
            let (own, mut shared) = (weights(outline), FxHashMap::<usize, usize>::default());
            for (key, weight) in &own {
                let found = holders.get(key).filter(|it| it.len() <= MOST_HOLDERS);
                for (other, theirs) in found.into_iter().flatten() {
                    *shared.entry(*other).or_default() += weight.min(theirs);
                }
            }
            let size: usize = own.values().sum();
            for (other, shared) in shared {
                let text = 2.0 * shared as f64 / (size + sizes[other]) as f64;
                candidates.push((
                    text + likeness_of_names(&self.old[other], outline),
                    other,
                    index,
                ));
            }
        }
        candidates.retain(|it| it.0 >= LEAST_LIKENESS);
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        candidates.into_iter().for_each(|(_, old, new)| self.join(old, new));
    }
}

fn weights(outline: &Outline) -> FxHashMap<u64, usize> {
    let mut weights = FxHashMap::default();
    for unit in outline.units.iter().filter(|unit| !unit.is_blank()) {
        *weights.entry(unit.key).or_default() += unit.value().map_or(unit.bytes(), |_| VALUE_BYTES);
    }
    weights
}

fn likeness_of_names(old: &Outline, new: &Outline) -> f64 {
    let [old_name, new_name] = [old, new].map(|it| it.place.path.rsplit('/').next());
    let symbol = !old.prompt.symbol.is_empty() && old.prompt.symbol == new.prompt.symbol;
    0.2 * f64::from(u8::from(symbol) + u8::from(old_name == new_name))
}
