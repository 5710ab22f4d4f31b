//! What holds on a path through the code, and how that limits the loops on it.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::Repeats;

/// Names an unknown value. Equal symbols are equal values, so a test of one has one outcome.
pub type Symbol = u64;

pub fn symbol(parts: impl Hash) -> Symbol {
    FxBuildHasher.hash_one(parts)
}

/// Loops are numbered as they are entered.
pub type LoopId = usize;

pub type Total = fn(Repeats, Repeats) -> Repeats;

/// A choice and the arm that it took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    pub choice: Symbol,
    pub arm: u64,
}

/// Facts that all hold, sorted by choice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guards(Vec<Fact>);

/// What follows from a condition's being true, and from its being false. None where it cannot be.
#[derive(Clone, Debug)]
pub struct Test {
    pub yes: Option<Guards>,
    pub no: Option<Guards>,
}

/// What is known about facts besides their choice and arm.
#[derive(Default)]
pub struct Logic {
    /// For each arm of a branch: the other arm, with all that follows from taking it.
    opposites: FxHashMap<Fact, Guards>,
    /// In how many rounds of a loop a fact can hold.
    limits: FxHashMap<Fact, Vec<(LoopId, Repeats)>>,
    /// Facts about a count that the code keeps, which may be its count of free slots.
    pub budgeted: FxHashSet<Fact>,
    /// Facts that say that a message has the system role.
    pub about_system: FxHashSet<Fact>,
    made_up: u64,
}

impl Fact {
    /// The two arms of a choice: true, then false.
    pub fn pair(choice: Symbol) -> [Self; 2] {
        [1, 0].map(|arm| Self { choice, arm })
    }
}

impl Guards {
    pub fn of(fact: Fact) -> Self {
        Self(vec![fact])
    }

    pub fn facts(&self) -> &[Fact] {
        &self.0
    }

    pub fn has(&self, fact: Fact) -> bool {
        self.0.binary_search(&fact).is_ok()
    }

    pub fn allows(&self, other: &Self) -> bool {
        other.0.iter().all(|fact| {
            let found = self.0.binary_search_by_key(&fact.choice, |ours| ours.choice);
            found.map_or(true, |at| self.0[at].arm == fact.arm)
        })
    }

    /// Both together, unless they contradict each other.
    pub fn and(&self, other: &Self) -> Option<Self> {
        self.allows(other).then(|| {
            let mut facts = [self.facts(), other.facts()].concat();
            facts.sort();
            facts.dedup();
            Self(facts)
        })
    }

    pub fn with(&self, fact: Fact) -> Option<Self> {
        self.and(&Self::of(fact))
    }

    pub fn filtered(&self, keep: impl Fn(Fact) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|fact| keep(*fact)).collect())
    }
}

impl Test {
    pub fn known(outcome: bool) -> Self {
        Self { yes: outcome.then(Guards::default), no: (!outcome).then(Guards::default) }
    }

    pub fn open(choice: Symbol) -> Self {
        let [yes, no] = Fact::pair(choice).map(|fact| Some(Guards::of(fact)));
        Self { yes, no }
    }

    pub fn negated(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

impl Logic {
    /// A symbol unlike any other.
    pub fn fresh(&mut self) -> Symbol {
        self.made_up += 1;
        symbol(("fresh", self.made_up))
    }

    /// The two arms of a new branch, each with what its side of the test implies.
    pub fn branch(&mut self, yes: &Guards, no: &Guards) -> [Guards; 2] {
        let [taken, skipped] = Fact::pair(self.fresh());
        let arms =
            [(yes, taken), (no, skipped)].map(|(side, fact)| side.with(fact).unwrap_or_default());
        self.opposites.insert(taken, arms[1].clone());
        self.opposites.insert(skipped, arms[0].clone());
        arms
    }

    /// The ways for `old` to hold while some branch of `new` is not taken.
    pub fn without(&self, old: &Guards, new: &Guards) -> Vec<Guards> {
        if !old.allows(new) {
            return vec![old.clone()];
        }
        let opposites = new
            .0
            .iter()
            .filter(|fact| !old.has(**fact))
            .filter_map(|fact| self.opposites.get(fact));
        opposites.filter_map(|opposite| old.and(opposite)).collect()
    }

    /// What holds on any of `ways`. The fact `own` stands for their union, and `total` gives its limit
    /// from theirs.
    pub fn any(&mut self, mut ways: Vec<Guards>, own: Fact, total: Total) -> Option<Guards> {
        if ways.len() < 2 {
            return ways.pop();
        }
        let common = ways[0].filtered(|fact| ways.iter().all(|way| way.has(fact)));
        let particular: Vec<_> =
            ways.iter().map(|way| way.filtered(|fact| !common.has(fact))).collect();
        let facts = || particular.iter().flat_map(Guards::facts);
        if facts().any(|fact| self.budgeted.contains(fact)) {
            self.budgeted.insert(own);
        }
        let limits = facts().filter_map(|fact| self.limits.get(fact)).flatten();
        let loops: FxHashSet<_> = limits.map(|&(id, _)| id).collect();
        for id in loops {
            let each = particular.iter().map(|way| self.repeats(way, id));
            let each = each.map(|it| tighter(it, Repeats::Limited));
            self.limit(own, id, each.fold(Repeats::AtMost(0), total));
        }
        common.with(own).or(Some(common))
    }

    pub fn limit(&mut self, fact: Fact, id: LoopId, repeats: Repeats) {
        let limits = self.limits.entry(fact).or_default();
        if !limits.contains(&(id, repeats)) {
            limits.push((id, repeats));
        }
    }

    pub fn forget_limits(&mut self, guards: &Guards, id: LoopId) {
        for fact in guards.facts() {
            self.limits.entry(*fact).or_default().retain(|limit| limit.0 != id);
        }
    }

    /// Whether the fact is an arm of one branch in the code, not the outcome of a test.
    pub fn is_arm(&self, fact: Fact) -> bool {
        self.opposites.contains_key(&fact)
    }

    /// In how many rounds of a loop all of `guards` can hold.
    pub fn repeats(&self, guards: &Guards, id: LoopId) -> Repeats {
        let limits = guards.0.iter().filter_map(|fact| self.limits.get(fact)).flatten();
        limits
            .filter(|limit| limit.0 == id)
            .fold(Repeats::Unbounded, |all, limit| tighter(all, limit.1))
    }
}

/// Two limits at once. One that is not known may be as low as one.
pub fn tighter(first: Repeats, second: Repeats) -> Repeats {
    match (first, second) {
        (Repeats::Unbounded, only) | (only, Repeats::Unbounded) => only,
        (Repeats::AtMost(first), Repeats::AtMost(second)) => Repeats::AtMost(first.min(second)),
        (low @ Repeats::AtMost(0 | 1), _) | (_, low @ Repeats::AtMost(0 | 1)) => low,
        _ => Repeats::Limited,
    }
}

pub fn sum(first: Repeats, second: Repeats) -> Repeats {
    combine(first, second, u32::saturating_add)
}

pub fn greater(first: Repeats, second: Repeats) -> Repeats {
    combine(first, second, u32::max)
}

pub fn product(first: Repeats, second: Repeats) -> Repeats {
    combine(first, second, u32::saturating_mul)
}

fn combine(first: Repeats, second: Repeats, operation: fn(u32, u32) -> u32) -> Repeats {
    match (first, second) {
        (Repeats::AtMost(first), Repeats::AtMost(second)) => {
            Repeats::AtMost(operation(first, second))
        }
        (Repeats::Unbounded, _) | (_, Repeats::Unbounded) => Repeats::Unbounded,
        _ => Repeats::Limited,
    }
}

pub fn at_most(count: i64) -> Repeats {
    Repeats::AtMost(count.clamp(0, i64::from(u32::MAX)) as u32)
}
