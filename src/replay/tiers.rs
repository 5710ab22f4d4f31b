//! Learns from a prompt's traffic what each piece of its opening changes with.
//!
//! A piece is a tenant's or a user's when it is in all of their requests or in none. Where that cannot
//! show, as for a user with one request, the piece takes the tier of others in the same place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::conversations::Link;
use super::family::{Blocks, Family, nearly_all};
use super::identifiers::{is_cue, words};
use super::index::{Index, Principal, Request, Shape};
use crate::model::{Role, Tier};

/// So many requests in a row with the same text make it the text of one deploy.
const DEPLOY_REQUESTS: u32 = 20;
/// In a short log, so do this many conversations in a row at its start or end.
const DEPLOY_CONVERSATIONS: u32 = 3;
/// Pieces further than this from static text share one place.
const FARTHEST_PLACE: u8 = 4;
/// The tiers that a place can be voted, narrowest last so that it wins a tie.
const BALLOT: [Tier; 3] = [Tier::Tenant, Tier::User, Tier::Request];
/// How many texts of one place are read for a label.
const TEXTS_READ: u32 = 16;
/// A longer line that speaks of a user is prose, not a labelled value.
const LONGEST_LABELLED: usize = 120;

pub struct Tiers<'a> {
    index: &'a Index,
    known: FxHashMap<u32, Tier>,
    places: FxHashMap<Place, Tier>,
    /// The pieces that more than one conversation opens with.
    opening: FxHashSet<u32>,
}

/// The static piece before it, how many pieces lie between, and the role of their block.
type Place = (Option<u32>, u8, Role);

#[derive(Clone, Copy, Default)]
struct Presence {
    requests: u32,
    /// Those of them that open a conversation.
    openers: u32,
    first: u32,
    last: u32,
}

/// A piece's sightings among the principals that have several requests.
#[derive(Clone, Copy, Default)]
struct Loyalty {
    sightings: u32,
    /// Those with a principal who has it in every request.
    constant: u32,
    principals: u32,
}

impl Loyalty {
    fn holds(self) -> bool {
        self.sightings > 0 && nearly_all(self.constant, self.sightings as usize)
    }
}

impl<'a> Tiers<'a> {
    pub fn learn(family: &Family<'a>, links: &[Option<Link>]) -> Self {
        let presence = presence(family, links);
        let (by_tenant, by_user) = rayon::join(
            || loyalty(family, &presence, |request| request.tenant),
            || loyalty(family, &presence, |request| request.user),
        );
        let judge = |(&id, &presence): (&u32, &Presence)| {
            let of =
                |loyalty: &FxHashMap<u32, Loyalty>| loyalty.get(&id).copied().unwrap_or_default();
            Some((id, judge(family, id, presence, of(&by_tenant), of(&by_user))?))
        };
        let known = presence.iter().filter_map(judge).collect();
        let opening = presence.iter().filter(|(_, it)| it.openers > 1).map(|(&id, _)| id).collect();
        let mut tiers = Self { index: family.index, known, places: FxHashMap::default(), opening };
        tiers.places = tiers.vote(family);
        tiers
    }

    /// A tool that each conversation gets on its second turn is in nearly all requests, and opens none.
    pub fn opens_conversations(&self, piece: u32) -> bool {
        self.opening.contains(&piece)
    }

    pub fn has_unknown(&self) -> bool {
        self.known.values().any(|&tier| tier == Tier::Unknown)
    }

    /// The pieces of a block, each with its tier.
    pub fn of(&self, block: u32) -> impl Iterator<Item = (u32, Tier)> + '_ {
        self.placed(block).map(|(id, place, known)| {
            let voted = || self.places.get(&place).copied();
            let tier = match known {
                _ if known.is_none() && self.index.piece(id).shape == Shape::Clock => None,
                Some(Tier::Unknown) => voted().filter(|&tier| tier != Tier::Request).or(known),
                _ => known.or_else(voted),
            };
            (id, tier.unwrap_or(Tier::Request))
        })
    }

    fn placed(&self, block: u32) -> impl Iterator<Item = (u32, Place, Option<Tier>)> + '_ {
        let role = self.index.block(block).role;
        let mut next: Place = (None, 0, role);
        self.index.pieces_of(block).map(move |id| {
            let is_repeated = self.index.piece(id).uses > 1;
            let known = is_repeated.then(|| self.known.get(&id).copied()).flatten();
            let place = next;
            next = match known {
                Some(Tier::Static) => (Some(id), 0, role),
                _ => (place.0, FARTHEST_PLACE.min(place.1 + 1), role),
            };
            (id, place, known)
        })
    }

    fn vote(&self, family: &Family) -> FxHashMap<Place, Tier> {
        let mut requests_of = FxHashMap::<Principal, u32>::default();
        family
            .requests()
            .filter_map(|it| it.user)
            .for_each(|it| *requests_of.entry(it).or_default() += 1);
        let mut ballots = FxHashMap::<Place, ([u32; 3], u32)>::default();
        each_opening(family, family.members.iter().copied(), |number, blocks| {
            let request = family.request(number);
            let returns = request.user.is_some_and(|user| requests_of[&user] > 1);
            let placed = blocks.iter().flat_map(|&block| self.placed(block));
            for (id, place, known) in placed.filter(|it| it.2 != Some(Tier::Static)) {
                let (votes, read) = ballots.entry(place).or_default();
                let tier = match known {
                    None if returns => Some(Tier::Request),
                    None | Some(Tier::Unknown) if *read < TEXTS_READ => {
                        let text = self.index.texts.get(id);
                        *read += u32::from(text.is_some());
                        text.and_then(|text| self.hint(text, place, request, known.is_some()))
                    }
                    _ => known,
                };
                if let Some(choice) = BALLOT.iter().position(|&it| Some(it) == tier) {
                    votes[choice] += 1;
                }
            }
        });
        let winner = |(place, (votes, _)): (Place, ([u32; 3], u32))| {
            let (tier, count) = BALLOT.into_iter().zip(votes).max_by_key(|&(_, count)| count)?;
            (count > 0).then_some((place, tier))
        };
        ballots.into_iter().filter_map(winner).collect()
    }

    /// What a piece's own words, and the label before it, say that it is.
    fn hint(&self, text: &str, place: Place, request: &Request, recurs: bool) -> Option<Tier> {
        let names = |own: Option<Principal>| {
            own.is_some_and(|own| words(text).any(|word| word == self.index.names.get(own)))
        };
        if names(request.user) {
            return Some(Tier::User);
        } else if names(request.tenant) {
            return Some(Tier::Tenant);
        }
        let label = place.0.filter(|_| place.1 == 0).and_then(|id| self.index.texts.get(id));
        let line = format!("{}{text}", label.filter(|it| !it.ends_with('\n')).unwrap_or_default());
        let labelled = crate::tier::literals(&line).first().map(|literal| literal.verdict.tier);
        // In a log that names no users, only a value that comes again can be a user's.
        let may_be_own = recurs != request.user.is_some() && line.len() <= LONGEST_LABELLED;
        let is_cued =
            may_be_own && words(&line).any(|it| is_cue(it) || it.eq_ignore_ascii_case("name"));
        labelled.or(is_cued.then_some(Tier::User))
    }
}

fn judge(family: &Family, id: u32, seen: Presence, tenant: Loyalty, user: Loyalty) -> Option<Tier> {
    let (shape, all) = (family.index.piece(id).shape, family.members.len());
    let unbroken = nearly_all(seen.requests, (seen.last - seen.first + 1) as usize);
    let is_version = || {
        (seen.first == 1 || seen.last as usize == all)
            && seen.openers >= DEPLOY_CONVERSATIONS
            && seen.requests as usize * 4 >= all
            && family
                .index
                .texts
                .get(id)
                .is_some_and(|text| text.len() > LONGEST_LABELLED || !words(text).any(is_cue))
    };
    let deployed =
        unbroken && user.principals != 1 && (seen.requests >= DEPLOY_REQUESTS || is_version());
    Some(match shape {
        _ if seen.requests as usize == all => Tier::Static,
        Shape::Clock => Tier::Request,
        _ if seen.requests == 1 => return None,
        _ if tenant.holds() => Tier::Tenant,
        Shape::Words if deployed || nearly_all(seen.requests, all) => Tier::Static,
        _ if user.holds() && !(shape == Shape::Date && unbroken) => Tier::User,
        Shape::Date => Tier::Request,
        _ => Tier::Unknown,
    })
}

fn each_opening(
    family: &Family,
    members: impl Iterator<Item = u32>,
    mut visit: impl FnMut(u32, &[u32]),
) {
    let mut blocks = Blocks::default();
    for number in members {
        family.load(family.request(number), &mut blocks);
        let opening = &mut blocks.ids[..blocks.opening];
        opening.iter_mut().for_each(|id| *id = family.index.sorted(*id));
        visit(number, opening);
    }
}

fn repeated_pieces<'a>(index: &'a Index, blocks: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
    let pieces = blocks.iter().flat_map(|&block| index.pieces_of(block));
    pieces.filter(|&id| index.piece(id).uses > 1)
}

fn presence(family: &Family, links: &[Option<Link>]) -> FxHashMap<u32, Presence> {
    let mut presence = FxHashMap::<u32, Presence>::default();
    let mut ordinal = 0;
    each_opening(family, family.members.iter().copied(), |number, blocks| {
        ordinal += 1;
        let is_opener = links[number as usize].is_none();
        for id in repeated_pieces(family.index, blocks) {
            let seen =
                presence.entry(id).or_insert(Presence { first: ordinal, ..Presence::default() });
            let is_new = std::mem::replace(&mut seen.last, ordinal) != ordinal;
            seen.requests += u32::from(is_new);
            seen.openers += u32::from(is_new && is_opener);
        }
    });
    presence
}

fn loyalty(
    family: &Family,
    presence: &FxHashMap<u32, Presence>,
    principal: fn(&Request) -> Option<Principal>,
) -> FxHashMap<u32, Loyalty> {
    let of = |number: &u32| principal(family.request(*number));
    let mut members: Vec<_> =
        family.members.iter().copied().filter(|it| of(it).is_some()).collect();
    members.sort_by_key(of);
    let varies = |id: &u32| (presence[id].requests as usize) < family.members.len();
    let mut loyalty = FxHashMap::<u32, Loyalty>::default();
    for group in members.chunk_by(|one, other| of(one) == of(other)).filter(|it| it.len() > 1) {
        let mut counts = FxHashMap::<u32, (u32, Option<u32>)>::default();
        each_opening(family, group.iter().copied(), |number, blocks| {
            for id in repeated_pieces(family.index, blocks).filter(varies) {
                let (count, last) = counts.entry(id).or_default();
                *count += u32::from(last.replace(number) != Some(number));
            }
        });
        for (id, (count, _)) in counts {
            let loyalty = loyalty.entry(id).or_default();
            loyalty.sightings += count;
            loyalty.constant += if count as usize == group.len() { count } else { 0 };
            loyalty.principals += 1;
        }
    }
    loyalty
}
