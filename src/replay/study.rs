//! What is known about one prompt's traffic, for the causes and the proposal to draw on.

use rustc_hash::FxHashSet;

use super::cache::Outcome;
use super::conversations::{Continuation, Link};
use super::family::Family;
use super::index::{Principal, Request};
use super::log::SECOND;
use super::tiers::Tiers;
use crate::model::Role;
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
    /// Most turns have the system text of the turn before, so a change of it is an edit and no value.
    pub keeps_system: bool,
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
        let system = |number: u32| {
            let standing = family.index.standing_of(family.request(number));
            standing.filter(|&id| family.index.block(id).role == Role::System)
        };
        let edits = |&&number: &&u32| {
            links[number as usize].is_some_and(|link| system(number).ne(system(link.earlier)))
        };
        let later_turns = own_links.clone().count();
        Self {
            family,
            tiers: Tiers::learn(family, links),
            outcomes,
            links,
            later_turns,
            keeps_system: family.members.iter().filter(edits).count() <= (later_turns / 3).max(1),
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

    /// The traffic as the config takes it, if the log's times show it.
    pub fn measured_traffic(&self) -> Option<Traffic> {
        let (first, mut requests) =
            (self.family.request(self.family.members[0]), self.family.requests());
        let is_timed =
            requests.clone().all(|it| !it.is_untimed) && requests.any(|it| it.time > first.time);
        let traffic = is_timed.then(|| self.traffic())?;
        let round = |figure: f64| ((figure * 100.0).round() / 100.0).max(0.01);
        let usual = Traffic::default().seconds_between_turns;
        let gap = if self.converses() { traffic.seconds_between_turns } else { usual };
        Some(Traffic {
            requests_per_hour: round(traffic.requests_per_hour),
            turns_per_conversation: traffic
                .turns_per_conversation
                .map(|it| round(it.min(Traffic::MAX_TURNS.into()))),
            seconds_between_turns: round(gap),
            ..traffic
        })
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
