//! Pairs a function's lookups with its stores, and describes the cache that they make.

use super::access::{Access, Accesses};
use super::container::Owner;
use super::key::Key;
use super::reads::{Reads, Side};
use crate::base::names::last_segment;
use crate::base::{Label, Span};
use crate::extract::fresh;
use crate::extract::inspector::{Inspector, Reading};
use crate::flow::value::{FrameId, Place, Provenance};
use crate::form::{FunctionId, Language, Name};
use crate::knowledge::REQUESTS;
use crate::model::cache::{Cache, Content, Lifetime};
use crate::model::{self, Evidence, Tier};
use crate::semantic::FunctionRef;
use crate::semantic::TermKind;
use crate::tier::Verdict;

/// A function that reads or writes maps in more places than this is no one cache.
const MAX_ACCESSES: usize = 100;

pub struct Site {
    /// The function that is memoised, or that holds the lookup, the work and the store.
    pub frame: FrameId,
    /// The cache's own name.
    pub name: Name,
    pub span: Span,
    /// Both are empty for a memoised function.
    pub lookups: Vec<Access>,
    pub stores: Vec<Access>,
    pub key: Key,
    pub owner: Owner,
    pub lifetime: Lifetime,
    pub is_semantic: bool,
    /// Its entries outlast the process.
    pub is_durable: bool,
    pub is_single_flight: bool,
}

impl<'w> Inspector<'w> {
    pub fn sites(&mut self, frame: FrameId) -> Vec<Site> {
        if self.reference(frame).id == FunctionId::TOP_LEVEL {
            return Vec::new();
        }
        let Accesses { mut lookups, mut stores } = self.accesses(frame);
        if lookups.len().min(stores.len()) > MAX_ACCESSES {
            return Vec::new();
        }
        // A handler that is kept in a table runs anew on each call. A read-through runs its callback.
        stores.retain(|store| {
            let value = store.operands.first().map(|it| self.summary(it.frame).unnamed(it.term));
            !value.is_some_and(|it| matches!(it.kind, TermKind::Closure(_)))
                || self.call(store.place).is_some_and(|it| !self.known.map_stores.is(&it.name))
        });
        lookups.retain(|lookup| stores.iter().any(|store| self.share_a_cache(lookup, store)));
        let mut sites = Vec::new();
        while let Some(first) = lookups.first().cloned()
            && self.spend()
        {
            let is_same = |it: &Access| {
                it.place == first.place
                    || it.name == first.name
                        && (it.container.is_none() || self.share_a_key(it, &first))
            };
            let own: Vec<_>;
            (own, lookups) = lookups.into_iter().partition(is_same);
            let stores = stores
                .iter()
                .filter(|it| self.share_a_cache(&first, it) && !self.is_another_use(&first, it));
            let stores = stores.cloned().collect();
            sites.extend(self.site(frame, own, stores));
        }
        sites
    }

    fn share_a_cache(&self, lookup: &Access, store: &Access) -> bool {
        let is_wrapped = |it: &Access| it.container.is_none() || !self.is_open(it.place.frame);
        let is_same = lookup.name == store.name
            || lookup.is_named
                && store.is_named
                && (lookup.name.is_empty() || store.name.is_empty())
            || self.is_held_by(lookup, store)
            || self.is_held_by(store, lookup);
        is_same
            && lookup.is_slot == store.is_slot
            && (is_wrapped(lookup)
                || is_wrapped(store)
                || self.share_a_key(lookup, store)
                || self.is_similarity(lookup))
    }

    /// Each call of a helper that both looks up and stores is a use of its own.
    fn is_another_use(&self, lookup: &Access, store: &Access) -> bool {
        let [first, second] = [lookup, store].map(|it| self.chain(it.place).skip(1).last());
        let name = |call: Option<Place>| Some(&self.call(call?)?.name);
        first != second && name(first).is_some() && name(first) == name(second)
    }

    /// `cache.get(..)` may show the file that it reads, while `cache.put(..)` shows nothing but itself.
    fn is_held_by(&self, inner: &Access, outer: &Access) -> bool {
        let holder = self.chain(inner.place).skip(1).last().and_then(|it| self.subject(it));
        outer.is_named
            && self.is_open(outer.place.frame)
            && holder.is_some_and(|it| last_segment(&self.path(it)) == outer.name)
    }

    /// One Redis serves many purposes, which only their keys tell apart.
    fn share_a_key(&self, first: &Access, second: &Access) -> bool {
        let written = |place: &Place| {
            // A copy, such as `key.clone()`, is the same key.
            let summary = self.summary(place.frame);
            let mut term = summary.unnamed(place.term);
            while let TermKind::Call(call) = &term.kind
                && let TermKind::Field { of, .. } = summary.term(call.callee).kind
                && call.arguments.is_empty()
            {
                term = summary.unnamed(of);
            }
            self.program.written(term.span)
        };
        let keys = || first.operands.iter().filter(|it| self.path(**it) != "ctx").map(written);
        // A key that is made only when caching is on is one variable with two values, and so are turns
        // that are trimmed on their way.
        let is_same_variable = first.operands.first().is_some_and(|&key| {
            let name = self.path(key);
            (self.known.digests.ends(&name) || first.is_named && REQUESTS.is_history(&name))
                && second.operands.iter().any(|&it| self.path(it) == name)
        });
        // A batch is looked up in one loop, and its misses are stored in another.
        let is_an_item = |it: &Access| {
            it.operands.last().is_some_and(|&key| {
                self.depends(key, |it| matches!(self.kind(it), TermKind::Current { .. }))
            })
        };
        first.is_slot
            || is_same_variable
            || first.is_named && is_an_item(first) && is_an_item(second)
            || keys().next().is_none_or(|key| second.operands.iter().any(|it| written(it) == key))
    }

    pub fn is_similarity(&self, lookup: &Access) -> bool {
        let similarity = &self.known.similarity;
        let is_telling = |place: Place| {
            let function = self.function(place.frame);
            similarity.within(&self.path(place))
                || function.owner.as_ref().is_some_and(|owner| similarity.within(owner))
        };
        let is_loop = matches!(self.kind(lookup.place), TermKind::Current { .. });
        let function = self.function(lookup.place.frame);
        let text =
            self.program.written(if is_loop { function.span } else { self.span(lookup.place) });
        self.chain(lookup.place).any(is_telling) || similarity.within(text)
    }

    /// Its key and its lifetime are left to `complete`, since most sites hold nothing for a model.
    fn site(&mut self, frame: FrameId, lookups: Vec<Access>, stores: Vec<Access>) -> Option<Site> {
        let first = lookups.first()?;
        let container = self.container(first);
        if container.owner == Owner::Run(frame) {
            return None;
        }
        Some(Site {
            frame,
            name: first.name.clone(),
            span: self.outermost(first.place),
            key: Key::default(),
            owner: container.owner,
            lifetime: container.lifetime,
            is_semantic: container.is_semantic || self.is_similarity(first),
            is_durable: container.is_durable || self.is_saved(first),
            is_single_flight: false,
            lookups,
            stores,
        })
    }

    fn complete(&mut self, site: &mut Site) {
        let Site { lookups, stores, frame, .. } = &*site;
        let (Some(first), frame) = (lookups.first(), *frame) else { return };
        let container = self.container(first);
        // Reading an entry back after the store would make the work a part of its own key.
        let stored = stores.iter().map(|it| self.outermost(it.place).start).max();
        let is_early =
            |it: &&Access| it.place == first.place || Some(self.outermost(it.place).start) < stored;
        let early: Vec<_> = lookups.iter().filter(is_early).cloned().collect();
        let key = self.key_of_lookups(&early, container.made, site.is_semantic);
        let texts = self.texts_around(lookups.iter().chain(stores));
        let has =
            |phrases: &crate::base::names::Phrases| texts.iter().any(|text| phrases.within(text));
        let given: Vec<_> = stores.iter().map(|store| self.lifetime_at(store)).collect();
        let lifetime = match given.last().copied().flatten() {
            Some(lifetime) => lifetime,
            None if container.lifetime == Lifetime::Forever && has(&self.known.expiry) => {
                Lifetime::Unknown
            }
            None if container.lifetime == Lifetime::Forever && self.compares_times(first) => {
                Lifetime::Unknown
            }
            None => container.lifetime,
        };
        let needs_no_lock = !self.language(frame).traits().runs_in_parallel;
        let is_single_flight = has(&self.known.single_flight)
            || needs_no_lock && has(&self.known.locks)
            || stores.iter().any(|store| self.stores_a_promise(store));
        (site.key, site.lifetime, site.is_single_flight) = (key, lifetime, is_single_flight);
    }

    /// A helper that builds the key and does the work itself has the findings, not its callers.
    fn is_judged_in_helper(&mut self, site: &Site) -> bool {
        let Some((lookup, store)) = site.lookups.first().zip(site.stores.first()) else {
            return false;
        };
        let shared = self
            .chain(lookup.place)
            .find(|it| self.chain(store.place).any(|on| on.frame == it.frame));
        let Some(shared) = shared.filter(|it| !self.is_open(it.frame)) else { return false };
        let helper = self.open(self.reference(shared.frame));
        self.sites(helper).iter_mut().any(|site| {
            self.complete(site);
            !site.key.is_given && !self.work(site).products.is_empty()
        })
    }

    /// The code of the functions through which these accesses go, without its comments.
    fn texts_around<'a>(&self, accesses: impl Iterator<Item = &'a Access>) -> Vec<&'w str> {
        let mut spans: Vec<_> = accesses
            .flat_map(|access| self.chain(access.place).map(|it| self.function(it.frame).span))
            .collect();
        spans.sort_unstable();
        spans.dedup();
        let lines = spans.into_iter().flat_map(|span| self.program.written(span).lines());
        let code = lines.filter_map(|line| line.split("# ").next()?.split("// ").next());
        code.collect()
    }

    /// Code that tests the age of an entry has a TTL of its own.
    fn compares_times(&self, lookup: &Access) -> bool {
        use crate::form::Operator::{Greater, GreaterOrEqual, Less, LessOrEqual};
        self.chain(lookup.place).any(|step| {
            self.summary(step.frame).terms().any(|(id, term)| {
                let is_order = match &term.kind {
                    TermKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual, ..) => true,
                    TermKind::Call(call) => {
                        ["Before", "After", "elapsed"].contains(&call.name.as_str())
                    }
                    _ => false,
                };
                is_order && self.depends(step.beside(id), |it| it == step)
            })
        })
    }

    /// The stored values and what they are made from.
    pub fn work(&mut self, site: &Site) -> Reads {
        if site.stores.is_empty() {
            let result = site.frame.at(self.summary(site.frame).result);
            return self.reads(Side::Work(0), [result]);
        }
        let side = Side::Work(site.span.start);
        let values =
            self.reads(side, site.stores.iter().filter_map(|it| it.operands.first().copied()));
        if !values.products.is_empty() {
            return values;
        }
        // A cache of the project's own may take its arguments in any order.
        let all = self.reads(side, site.stores.iter().flat_map(|it| it.operands.iter().copied()));
        // A semantic cache stores the question's embedding beside the entry.
        let is_entry =
            |it: &(Content, _)| it.0 != Content::Embedding || site.is_durable && !site.is_semantic;
        if all.products.iter().any(is_entry) { all } else { values }
    }

    pub fn describe(&mut self, site: &mut Site) -> Option<Cache> {
        // A map that nothing names as a cache is one only if a hit saves some work.
        if !site.lookups.iter().all(|it| it.is_named || it.is_slot) && !self.acts_on_hit(site) {
            return None;
        }
        let reads = self.work(site);
        if !self.spend() {
            return None;
        }
        let (content, work) = self.content(site, &reads)?;
        if self.is_judged_in_helper(site) {
            return None;
        }
        self.complete(site);
        let site = &*site;
        let function = self.function(site.frame);
        let is_unbounded = site.lifetime == Lifetime::Forever;
        let frozen = self.frozen(site, &reads, content);
        let home = site
            .lookups
            .first()
            .map_or(site.frame.at(crate::semantic::TermId::NOTHING), |it| it.place);
        let users: Vec<_> =
            site.stores.iter().map(|it| self.function(it.place.frame).span).collect();
        let is_invalidated = site.key.is_versioned
            || is_unbounded && !frozen.is_empty() && self.is_invalidated(home, &site.name, &users);
        Some(Cache {
            store: site.stores.last().map_or(site.span, |store| self.outermost(store.place)),
            is_semantic: site.is_semantic,
            lifetime: site.lifetime,
            is_invalidated,
            key: self.shown_key(&site.key),
            is_key_in_sight: !site.key.is_given,
            renewed_by: site
                .lookups
                .iter()
                .map(|it| self.renewal(it))
                .reduce(Option::and)
                .flatten()
                .or_else(|| self.salt(site)),
            unkeyed: self.unkeyed(site, &reads, content),
            frozen,
            failure: self.failure(site, &reads),
            late_check: self.late_check(site, work),
            misses_race: !site.is_single_flight && self.serves_many(site),
            ..Cache::new(function.name.as_str(), content, site.span, work)
        })
    }

    /// A clock or a random value among a lookup's operands, which needs their whole values.
    fn renewal(&self, lookup: &Access) -> Option<model::Value> {
        let mut reader = Inspector::new(self.world, &Reading::Values);
        let outermost = self.chain(lookup.place).last().filter(|_| !lookup.is_slot)?;
        let sink = reader.open(self.reference(outermost.frame)).at(outermost.term);
        let key = match self.call(outermost) {
            // A helper that only sweeps the entries is given a time, and no key.
            Some(call) if outermost != lookup.place => {
                lookup.operands.first().and(call.arguments.first())?.value
            }
            _ => lookup.operands.first()?.term,
        };
        let key = reader.evaluator.at(sink.beside(key));
        // A bare time goes to a test of expiry, and a record with its time is no key either.
        let is_a_time = matches!(key.origin(), Some(Provenance::Clock(..)));
        let key = Some(key).filter(|it| !is_a_time && !it.holds().records)?;
        fresh::renewal(&mut reader.evaluator, self.world, &key, sink, None)
    }

    /// What makes a key useless to the other processes that share the cache.
    fn salt(&self, site: &Site) -> Option<model::Value> {
        let call = self.span(site.key.salted_by.filter(|_| site.is_durable)?);
        let reason = "Python's `hash()` of a text differs in each process; `hashlib` does not";
        Some(model::Value {
            trail: vec![Label::new(call, "the key is hashed here")],
            ..Verdict::new(Tier::Unknown, Evidence::Flow, reason).into_value("hash()")
        })
    }

    /// The helper that makes the key, where there is one.
    pub fn key_maker(&self, site: &Site) -> Option<FunctionRef> {
        let mut frames = site.key.variables.iter().map(|it| it.frame);
        frames.find(|&frame| !self.is_open(frame)).map(|frame| self.reference(frame))
    }

    fn serves_many(&self, site: &Site) -> bool {
        let text = self.program.text(site.span.file);
        self.function(site.frame).is_async
            || self.language(site.frame) != Language::Python
            || self.known.servers.iter().any(|server| text.contains(server.as_str()))
    }
}
