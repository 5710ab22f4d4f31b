//! Finds requests whose prefix names another tenant or user, the mark of a wrongly keyed prompt builder.

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Index, Principal, Request};
use crate::model::{Role, Tier};

/// Words after which an ordinary word, such as `acme`, is taken for an identifier.
const CUES: [&str; 16] = [
    "user",
    "username",
    "customer",
    "tenant",
    "account",
    "client",
    "name",
    "id",
    "org",
    "organisation",
    "organization",
    "company",
    "workspace",
    "helping",
    "assisting",
    "serving",
];
/// How many words back a cue counts.
const CUE_REACH: usize = 3;
const SHORTEST_NAME: usize = 2;
/// Shorter numbers are amounts and years as often as they are ids.
const SHORTEST_TELLING_NUMBER: usize = 6;

pub struct Leak {
    /// An index into the requests.
    pub request: u32,
    /// [`Tier::Tenant`] or [`Tier::User`].
    pub tier: Tier,
    pub named: Principal,
    /// The position of the block that names them.
    pub block: usize,
}

/// The words of a text, with the punctuation that identifiers have inside.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let inside = |it: char| it.is_alphanumeric() || matches!(it, '_' | '-' | '@' | '.' | '|' | '+');
    let words = text.split(move |it| !inside(it));
    words
        .map(|word| word.trim_matches(|it: char| !it.is_alphanumeric()))
        .filter(|it| !it.is_empty())
}

pub fn is_cue(word: &str) -> bool {
    word.split(['_', '-']).all(|part| CUES.iter().any(|cue| cue.eq_ignore_ascii_case(part)))
}

pub fn find(index: &Index) -> Vec<Leak> {
    let mut search = Search::new(index);
    if search.in_pieces.is_empty() {
        return Vec::new();
    }
    (0..).zip(&index.requests).filter_map(|(number, it)| search.leak(number, it)).collect()
}

struct Search<'a> {
    index: &'a Index,
    in_pieces: FxHashMap<u32, Vec<Principal>>,
    in_blocks: FxHashMap<u32, Vec<Principal>>,
    tenants: FxHashSet<Principal>,
    /// Each user, with a tenant of theirs.
    users: FxHashMap<Principal, Option<Principal>>,
}

impl<'a> Search<'a> {
    fn new(index: &'a Index) -> Self {
        let named = |(id, text)| Some((id, named_in(index, text))).filter(|it| !it.1.is_empty());
        let requests = index.requests.iter();
        Self {
            index,
            in_pieces: index.texts.iter().filter_map(named).collect(),
            in_blocks: FxHashMap::default(),
            tenants: requests.clone().filter_map(|request| request.tenant).collect(),
            users: requests.filter_map(|request| Some((request.user?, request.tenant))).collect(),
        }
    }

    fn leak(&mut self, number: u32, request: &Request) -> Option<Leak> {
        let named = self.named_in_prefix(request);
        let names = |own: Option<Principal>| named.iter().any(|&(_, it)| Some(it) == own);
        let foreign = |principal: Principal| {
            if [request.user, request.tenant].contains(&Some(principal)) {
                return None;
            }
            if self.tenants.contains(&principal) {
                return request.tenant.map(|_| Tier::Tenant);
            }
            // A prompt that names its own user may well name their colleagues too.
            let tenant = *self.users.get(&principal)?;
            let colleague = tenant.is_some() && tenant == request.tenant && names(request.user);
            request.user.filter(|_| !colleague).map(|_| Tier::User)
        };
        let leaks = named.iter().filter_map(|&(block, named)| {
            Some(Leak { request: number, tier: foreign(named)?, named, block })
        });
        leaks.min_by_key(|leak| leak.tier.narrowness())
    }

    /// The prefix is the tools and system text, and blocks of context ahead of the first question.
    fn named_in_prefix(&mut self, request: &Request) -> Vec<(usize, Principal)> {
        let Self { index, in_pieces, in_blocks, .. } = self;
        let standing = index.standing_of(request).count();
        let first_turn = index.blocks_of(request).skip(standing);
        let context = first_turn.take_while(|&id| index.block(id).role == Role::User).count();
        let mut named = Vec::new();
        for (position, id) in
            index.blocks_of(request).take(standing + context.max(1) - 1).enumerate()
        {
            let search =
                || index.pieces_of(id).filter_map(|it| in_pieces.get(&it)).flatten().copied();
            let at = |principal| (position, principal);
            if index.block(id).uses > 1 {
                let remembered = in_blocks.entry(id).or_insert_with(|| search().collect());
                named.extend(remembered.iter().copied().map(at));
            } else {
                named.extend(search().map(at));
            }
        }
        named
    }
}

fn named_in(index: &Index, text: &str) -> Vec<Principal> {
    let mut since_cue = usize::MAX;
    let named = |word: &str| {
        let is_cued = since_cue < CUE_REACH;
        since_cue = if is_cue(word) { 0 } else { since_cue.saturating_add(1) };
        let principal = index.principal(word).filter(|_| word.len() >= SHORTEST_NAME)?;
        (!is_cue(word) && (is_cued || is_telling(word))).then_some(principal)
    };
    words(text).filter_map(named).collect()
}

/// Whether a word can only be an identifier.
fn is_telling(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    if digits == word.len() {
        return digits >= SHORTEST_TELLING_NUMBER;
    }
    word.len() > 3 && (digits > 0 || word.contains(['@', '_', '-']))
}
