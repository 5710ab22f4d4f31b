//! Plays the requests through the cache as they were sent, and notes who read which entry.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::cache::{Cache, Outcome};
use super::index::{Index, Principal, Request};
use super::prefix::Prefix;
use super::summary::Sharing;
use crate::model::Role;

pub struct Playback {
    pub outcomes: Vec<Outcome>,
    /// In the order of the requests.
    visits: Vec<Visit>,
}

/// A request's use of an entry.
#[derive(Clone, Copy)]
struct Visit {
    entry: u64,
    request: u32,
    site: Site,
    is_read: bool,
}

/// Which of a prompt's breakpoints an entry belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Site {
    Tools,
    /// Counted from 1.
    System(u8),
    Messages,
    /// The provider caches any prefix.
    Automatic,
}

impl Playback {
    pub fn run(index: &Index) -> Self {
        let (mut cache, mut prefix) = (Cache::explaining(), Prefix::default());
        let mut playback =
            Self { outcomes: Vec::with_capacity(index.requests.len()), visits: Vec::new() };
        for (number, request) in (0..).zip(&index.requests) {
            let model = index.model(request);
            prefix.load(index, request);
            let (hit, outcome) = cache.play(request, &prefix, model, index.setup(request));
            playback.outcomes.push(outcome);
            let mut visit = |stop: usize, site, is_read| {
                let entry = prefix.stops[stop].key;
                playback.visits.push(Visit { entry, request: number, site, is_read });
            };
            if let Some(hit) = hit.filter(|_| prefix.automatic_ttl.is_some()) {
                visit(hit, Site::Automatic, true);
            }
            let marks = prefix.marks.iter().map(|mark| mark.block);
            let mut stops: Vec<_> =
                marks.filter(|&it| prefix.stops[it].tokens >= model.min_tokens).collect();
            stops.extend(hit.filter(|hit| prefix.automatic_ttl.is_none() && !stops.contains(hit)));
            for stop in stops {
                visit(stop, site_of(index, request, stop), Some(stop) <= hit);
            }
        }
        playback
    }

    /// For each breakpoint of a prompt with these requests, who reads its entries.
    pub fn sharing(&self, index: &Index, members: &[u32]) -> Vec<Sharing> {
        let of_request = |&number: &u32| {
            let first = self.visits.partition_point(|visit| visit.request < number);
            self.visits[first..].iter().take_while(move |visit| visit.request == number)
        };
        let mut visits: Vec<_> = members.iter().flat_map(of_request).collect();
        visits.sort_unstable_by_key(|visit| (visit.site, visit.entry));
        let mut sites = BTreeMap::<Site, Sharing>::new();
        for entry in
            visits.chunk_by(|one, other| (one.site, one.entry) == (other.site, other.entry))
        {
            let reads = entry.iter().filter(|visit| visit.is_read).count();
            let sharing = sites.entry(entry[0].site).or_default();
            sharing.entries += 1;
            sharing.entries_never_read += usize::from(reads == 0);
            sharing.reads += reads;
            let principals = |of: fn(&Request) -> Option<Principal>| {
                let visitors =
                    entry.iter().filter_map(|it| of(&index.requests[it.request as usize]));
                if reads > 0 { visitors.collect::<FxHashSet<_>>().len() } else { 0 }
            };
            sharing.most_tenants = sharing.most_tenants.max(principals(|request| request.tenant));
            sharing.most_users = sharing.most_users.max(principals(|request| request.user));
        }
        sites.into_iter().map(|(site, it)| Sharing { breakpoint: site.name(), ..it }).collect()
    }
}

fn site_of(index: &Index, request: &Request, block: usize) -> Site {
    let roles = index.standing_of(request).map(|id| index.block(id).role);
    match roles.clone().nth(block) {
        Some(Role::Tools) => Site::Tools,
        Some(_) => {
            let number = roles.take(block + 1).filter(|&role| role == Role::System).count();
            Site::System(number.try_into().unwrap_or(u8::MAX))
        }
        None => Site::Messages,
    }
}

impl Site {
    fn name(self) -> String {
        match self {
            Self::Tools => "tools".to_owned(),
            Self::System(number) => format!("system block {number}"),
            Self::Messages => "messages".to_owned(),
            Self::Automatic => "automatic prefix".to_owned(),
        }
    }
}
