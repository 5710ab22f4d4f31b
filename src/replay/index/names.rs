//! The identifiers of the logs' tenants and users, and the blocks that name them.
//!
//! No text is kept to search later, so a block is searched when it is first met. A word that is nobody's
//! identifier yet waits as a hash, since its owner's first request may come later in the logs.

use std::num::NonZeroU32;

use compact_str::CompactString;
use rustc_hash::FxHashSet;

use super::table::{Hashed, Table};
use crate::replay::hash;
use crate::replay::identifiers::Candidate;

const MOST_WAITING: usize = 1 << 20;

/// A tenant's or a user's identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Principal(NonZeroU32);

#[derive(Default)]
pub struct Names {
    table: Table<CompactString>,
    pub tenants: FxHashSet<Principal>,
    pub users: FxHashSet<Principal>,
    /// Tenant and user.
    pub members: FxHashSet<(Principal, Principal)>,
    /// Each with its block, in the order of the blocks.
    mentions: Vec<(u32, Candidate)>,
    waiting: Vec<(u32, Candidate)>,
    /// How many identifiers were known when no more words could wait.
    known_at_overflow: Option<usize>,
}

impl Hashed for CompactString {
    fn hash(&self) -> u64 {
        hash::of(self)
    }
}

impl Names {
    pub fn get(&self, principal: Principal) -> &str {
        &self.table.items[principal.0.get() as usize - 1]
    }

    pub fn find(&self, hash: u64) -> Option<Principal> {
        self.table.find(hash).map(Principal::new)
    }

    /// The identifiers in each block that holds any.
    pub fn mentions(&self) -> impl Iterator<Item = (u32, &[(u32, Candidate)])> {
        self.mentions.chunk_by(|one, other| one.0 == other.0).map(|all| (all[0].0, all))
    }

    /// The identifiers that were not looked for in all the text ahead of their own first request.
    pub fn met_late(&self) -> usize {
        self.known_at_overflow.map_or(0, |known| self.table.items.len() - known)
    }

    /// Adds a request's tenant and user.
    pub(super) fn add(&mut self, names: [Option<CompactString>; 2]) -> [Option<Principal>; 2] {
        let [tenant, user] = names.map(|name| {
            name.map(|it| {
                self.find(it.hash()).unwrap_or_else(|| Principal::new(self.table.insert(it)))
            })
        });
        self.tenants.extend(tenant);
        self.users.extend(user);
        self.members.extend(tenant.zip(user));
        [tenant, user]
    }

    /// Whether a text that will not be indexed names anyone but these.
    pub(super) fn names_another(
        &mut self,
        words: &[(usize, Candidate)],
        own: [Option<Principal>; 2],
    ) -> bool {
        self.known_at_overflow.get_or_insert(self.table.items.len());
        words
            .iter()
            .any(|(_, it)| self.find(it.name).is_some_and(|named| !own.contains(&Some(named))))
    }

    pub(super) fn search(&mut self, block: u32, words: &[(usize, Candidate)]) {
        let mut candidates: Vec<_> = words.iter().map(|&(_, it)| it).collect();
        candidates.sort_unstable();
        candidates.dedup();
        for candidate in candidates {
            if self.find(candidate.name).is_some() {
                self.mentions.push((block, candidate));
            } else if self.waiting.len() < MOST_WAITING {
                self.waiting.push((block, candidate));
            } else {
                self.known_at_overflow.get_or_insert(self.table.items.len());
            }
        }
    }

    pub(super) fn finish(&mut self) {
        let waiting = std::mem::take(&mut self.waiting).into_iter();
        self.mentions.extend(waiting.filter(|(_, it)| self.table.find(it.name).is_some()));
        self.mentions.sort_unstable();
    }
}

impl Principal {
    fn new(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }
}
