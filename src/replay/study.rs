//! What is known about one prompt's traffic, for the causes and the proposal to draw on.

use rustc_hash::FxHashSet;

use super::cache::Outcome;
use super::conversations::{Continuation, Link};
use super::family::Family;
use super::index::{Principal, Request};
use super::log::SECOND;
use super::tiers::Tiers;
use crate::plan::Traffic;

pub struct Study<'a> {
    pub family: &'a Family<'a>,
    pub tiers: Tiers<'a>,
    /// For every request of the logs, as `links` is.
    pub outcomes: &'a [Outcome],
    links: &'a [Option<Link>],
    /// The requests that go on with a conversation, and those of them that only add to it.
    later_turns: usize,
    extensions: usize,
    /// Nearly every request has a cache key of its own.
    pub has_volatile_key: bool,
    pub tenants: usize,
    pub users: usize,
}

impl<'a> Study<'a> {
    pub fn new(family: &'a Family, outcomes: &'a [Outcome], links: &'a [Option<Link>]) -> Self {
        let own_links = family.members.iter().filter_map(|&number| links[number as usize]);
        let keys = family.requests().map(|request| request.partition_key).filter(|&key| key != 0);
        let distinct_keys = keys.clone().collect::<FxHashSet<_>>().len();
        let count = |principal: fn(&Request) -> Option<Principal>| {
            family.requests().filter_map(principal).collect::<FxHashSet<_>>().len()
        };
        let tenants = count(|request| request.tenant);
        Self {
            family,
            tiers: Tiers::learn(family),
            outcomes,
            links,
            later_turns: own_links.clone().count(),
            extensions: own_links.filter(|link| link.kind == Continuation::Extends).count(),
            has_volatile_key: distinct_keys > tenants.max(1)
                && super::family::nearly_all(distinct_keys as u32, keys.count()),
            tenants,
            users: count(|request| request.user),
        }
    }

    pub fn link(&self, request: u32) -> Option<Link> {
        self.links[request as usize]
    }

    pub fn converses(&self) -> bool {
        self.later_turns > 0
    }

    /// Whether the newest turn is mostly sent again unchanged.
    pub fn keeps_newest_turn(&self) -> bool {
        self.extensions * 2 > self.later_turns
    }

    /// The traffic, in the planner's terms.
    pub fn traffic(&self) -> Traffic {
        let Family { members, .. } = self.family;
        let seconds = |number: u32| self.family.request(number).time as f64 / SECOND as f64;
        let span = seconds(members[members.len() - 1]) - seconds(members[0]);
        let gap = |&number: &u32| Some(seconds(number) - seconds(self.link(number)?.earlier));
        let gaps: f64 = members.iter().filter_map(gap).sum();
        let conversations = (members.len() - self.later_turns).max(1) as f64;
        Traffic {
            requests_per_hour: members.len() as f64 * 3600.0 / span.max(1.0),
            tenants: self.tenants.max(1) as f64,
            users: if self.users > 0 { self.users as f64 } else { conversations },
            turns_per_conversation: Some(members.len() as f64 / conversations),
            seconds_between_turns: gaps / self.later_turns.max(1) as f64,
        }
    }
}
