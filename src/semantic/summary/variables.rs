//! What each variable holds, with a journal so that a branch costs only what it changes.

use rustc_hash::FxHashMap;

use super::TermId;
use crate::form::Name;

#[derive(Default)]
pub struct Variables {
    current: FxHashMap<Name, TermId>,
    journal: Vec<(Name, Option<TermId>)>,
}

/// The variables that a stretch of code set, in the order in which it first did.
pub type Changes = indexmap::IndexMap<Name, TermId, rustc_hash::FxBuildHasher>;

impl Variables {
    pub fn get(&self, name: &str) -> Option<TermId> {
        self.current.get(name).copied()
    }

    pub fn set(&mut self, name: &Name, value: TermId) {
        let before = self.current.insert(name.clone(), value);
        self.journal.push((name.clone(), before));
    }

    /// What a variable held at the mark.
    pub fn at(&self, mark: usize, name: &str) -> Option<TermId> {
        let first_change = self.journal[mark..].iter().find(|(changed, _)| changed == name);
        first_change.map_or_else(|| self.get(name), |(_, before)| *before)
    }

    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    /// What has been set since the mark.
    pub fn since(&self, mark: usize) -> Changes {
        let names = self.journal[mark..].iter().map(|(name, _)| name);
        names.filter_map(|name| Some((name.clone(), self.get(name)?))).collect()
    }

    /// Undoes everything since the mark, and returns it.
    pub fn rewind(&mut self, mark: usize) -> Changes {
        let mut changes = Changes::default();
        for (name, before) in self.journal.drain(mark..) {
            if changes.contains_key(&name) {
                continue;
            }
            let after = match before {
                Some(before) => self.current.insert(name.clone(), before),
                None => self.current.remove(&name),
            };
            changes.extend(after.map(|after| (name, after)));
        }
        changes
    }

    pub fn into_current(self) -> FxHashMap<Name, TermId> {
        self.current
    }
}
