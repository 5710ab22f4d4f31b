//! Finds requests that name another tenant or user, the mark of a wrongly keyed cache or prompt builder.
//!
//! The traffic decides what a word means. After `Notes for`, most requests have their own tenant, so
//! another's is a leak there. After `Escalate to`, all have one address, so that is static text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::family::{Family, nearly_all};
use super::identifiers::{Candidate, Label};
use super::index::{Index, Names, Principal, Request};
use super::setup::is_standing;
use crate::model::Tier;

/// Text that so many others hold is common to them, however many more there are.
const MANY_HOLDERS: usize = 5;

#[derive(Default)]
pub struct Leaks {
    /// In time order.
    pub found: Vec<Leak>,
    /// The identifiers that were taken for static text.
    pub shared: FxHashSet<Principal>,
}

pub struct Leak {
    /// An index into the requests.
    pub request: u32,
    /// [`Tier::Tenant`] or [`Tier::User`].
    pub tier: Tier,
    pub named: Principal,
    /// The position of the block that names them.
    pub block: usize,
}

#[derive(Clone, Copy)]
struct Mention {
    named: Principal,
    word: Candidate,
    /// The position of its block.
    block: usize,
    is_standing: bool,
}

/// What requests hold after the same words, of those that hold one identifier there.
#[derive(Default)]
struct Slot {
    requests: u32,
    /// Those that hold their own.
    own: u32,
    first_owner: Option<Principal>,
    has_two_owners: bool,
}

/// Who holds one identifier after the same words.
#[derive(Default)]
struct Spread {
    requests: u32,
    /// The requests of the first prompt that holds it.
    prompt_requests: usize,
    has_owner: bool,
    /// Up to [`MANY_HOLDERS`].
    others: Vec<Principal>,
}

struct Search<'a> {
    index: &'a Index,
    in_blocks: FxHashMap<u32, &'a [(u32, Candidate)]>,
    names: &'a Names,
    slots: FxHashMap<u16, Slot>,
    spreads: FxHashMap<(Principal, u16), Spread>,
}

pub fn find(index: &Index, families: &[Family]) -> Leaks {
    let (mut leaks, mut mentions) = (Leaks::default(), Vec::new());
    let Some(mut search) = Search::new(index) else { return leaks };
    let mut suspects = Vec::new();
    for family in families {
        for &number in &family.members {
            let request = family.request(number);
            search.load(request, &mut mentions);
            search.learn(request, &mentions, family.members.len());
            suspects.extend(mentions.iter().any(|it| !it.is_own(request)).then_some(number));
        }
    }
    suspects.sort_unstable();
    for number in suspects {
        let request = &index.requests[number as usize];
        search.load(request, &mut mentions);
        let judged = mentions.iter().filter_map(|it| {
            let tier = search.judge(request, it, &mentions, &mut leaks.shared)?;
            Some(Leak { request: number, tier, named: it.named, block: it.block })
        });
        let worst = judged.min_by_key(|leak| (leak.tier.narrowness(), leak.block));
        leaks.found.extend(worst);
    }
    leaks
}

impl Mention {
    fn is_own(&self, request: &Request) -> bool {
        [request.user, request.tenant].contains(&Some(self.named))
    }
}

impl<'a> Search<'a> {
    fn new(index: &'a Index) -> Option<Self> {
        let in_blocks: FxHashMap<_, _> = index.names.mentions().collect();
        (!in_blocks.is_empty()).then(|| Self {
            index,
            in_blocks,
            names: &index.names,
            slots: FxHashMap::default(),
            spreads: FxHashMap::default(),
        })
    }

    /// A request's mentions by their context, each once.
    fn load(&self, request: &Request, mentions: &mut Vec<Mention>) {
        mentions.clear();
        for (block, id) in self.index.blocks_of(request).enumerate() {
            let words = self.in_blocks.get(&id).copied().unwrap_or_default();
            mentions.extend(words.iter().filter_map(|&(_, word)| {
                let is_standing = is_standing(self.index.block(id).role);
                Some(Mention { named: self.names.find(word.name)?, word, block, is_standing })
            }));
        }
        mentions.sort_by_key(|it| (it.word.context, it.named, std::cmp::Reverse(it.word.label)));
        mentions.dedup_by_key(|it| (it.word.context, it.named));
    }

    fn learn(&mut self, request: &Request, mentions: &[Mention], prompt_requests: usize) {
        for alike in mentions.chunk_by(|one, other| one.word.context == other.word.context) {
            if let [only] = alike
                && only.word.context != 0
            {
                let slot = self.slots.entry(only.word.context).or_default();
                slot.requests += 1;
                if only.is_own(request) {
                    slot.own += 1;
                    slot.has_two_owners |=
                        *slot.first_owner.get_or_insert(only.named) != only.named;
                }
            }
        }
        for mention in mentions {
            let holder = self.counterpart(request, mention.named);
            let spread = self.spreads.entry((mention.named, mention.word.context));
            let spread = spread.or_insert(Spread { prompt_requests, ..Spread::default() });
            spread.requests += 1;
            if mention.is_own(request) {
                spread.has_owner = true;
            } else if spread.others.len() < MANY_HOLDERS {
                spread.others.extend(holder.filter(|it| !spread.others.contains(it)));
            }
        }
    }

    /// The request's own tenant if a tenant is named, and else its user.
    fn counterpart(&self, request: &Request, named: Principal) -> Option<Principal> {
        if self.names.tenants.contains(&named) {
            request.tenant
        } else {
            request.user.or(request.tenant)
        }
    }

    /// Whose identifier a mention is, if it is a leak.
    fn judge(
        &self,
        request: &Request,
        mention: &Mention,
        all: &[Mention],
        shared: &mut FxHashSet<Principal>,
    ) -> Option<Tier> {
        let Mention { named, word, .. } = *mention;
        self.counterpart(request, named).filter(|_| !mention.is_own(request))?;
        let slot = self.slots.get(&word.context).filter(|slot| slot.has_two_owners);
        let is_usually_own = slot.is_some_and(|slot| slot.own * 2 >= slot.requests);
        if !(word.is_telling || word.label != Label::None || is_usually_own) {
            return None;
        }
        let holds_own = |context: u16| {
            let own = [request.tenant, request.user].into_iter().flatten();
            own.map(|own| {
                all.binary_search_by_key(&(context, own), |it| (it.word.context, it.named))
            })
            .any(|found| found.is_ok())
        };
        let is_listed = holds_own(word.context);
        let is_heading = word.label == Label::Heading;
        // A builder that is memoised for everyone makes shared text too, and only its label tells.
        if self.is_shared(mention) && (is_listed || !(is_heading || slot.is_some())) {
            shared.insert(named);
            return None;
        }
        if self.names.tenants.contains(&named) {
            return Some(Tier::Tenant);
        }
        let is_colleague =
            request.tenant.is_some_and(|it| self.names.members.contains(&(it, named)));
        // People write about their colleagues, and a prompt that names its own user may list them.
        let names_own_user = || all.iter().any(|it| Some(it.named) == request.user);
        let is_misplaced =
            || is_usually_own || ((is_heading || mention.is_standing) && !names_own_user());
        (!is_colleague || (request.user.is_some() && !is_listed && is_misplaced()))
            .then_some(Tier::User)
    }

    fn is_shared(&self, mention: &Mention) -> bool {
        let spread = &self.spreads[&(mention.named, mention.word.context)];
        let peers = if self.names.tenants.contains(&mention.named) {
            &self.names.tenants
        } else {
            &self.names.users
        };
        spread.others.len() >= (peers.len() / 2).clamp(2, MANY_HOLDERS)
            || (spread.has_owner && nearly_all(spread.requests, spread.prompt_requests))
    }
}
