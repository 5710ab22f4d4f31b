//! Compares a request with an earlier one: what they share, and what comes between.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Reason, Spot};
use crate::model::{Role, Tier};
use crate::replay::conversations::Continuation;
use crate::replay::family::Blocks;
use crate::replay::index::{Index, Request, Shape};
use crate::replay::study::Study;

/// A change of more tokens is a document, and the times and ids inside it are no causes of their own.
const LARGEST_VALUE: u32 = 100;
/// Smaller pieces, such as a line end, recur by chance.
const SMALLEST_LANDMARK: u32 = 3;
const SEARCH_AHEAD: usize = 64;
/// In pieces. Static text that is not found this near its old place has been deleted.
const FARTHEST_MOVE: usize = 1024;

/// Positions are in `o200k_base` tokens from the start of the request, framing included.
#[derive(Default)]
pub struct Diff {
    pub shared: Vec<(Range<u32>, Zone)>,
    pub breaks: Vec<Break>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Standing,
    /// The first user turn.
    Opening,
    History,
}

#[derive(Clone, Copy)]
pub struct Break {
    pub at: u32,
    pub zone: Zone,
    /// None where the text is new through no fault, such as a question.
    pub reason: Option<Reason>,
    pub spot: Option<Spot>,
}

/// A piece, or a whole message.
#[derive(Clone, Copy)]
struct Unit {
    id: (Zone, u32),
    tokens: u32,
    /// What else its block holds, if it is the block's last piece.
    framing: u32,
    tier: Tier,
    role: Role,
    /// The position of its block, and its line there.
    block: usize,
    line: u32,
}

pub struct Comparison<'a> {
    pub index: &'a Index,
    pub study: &'a Study<'a>,
    pub request: &'a Request,
    pub ours: &'a Blocks,
    pub theirs: &'a Blocks,
    /// Set when the earlier request is of the same conversation.
    pub continuation: Option<Continuation>,
}

impl Comparison<'_> {
    pub fn run(&self, diff: &mut Diff) {
        let pairs = self.compared(self.ours).iter().zip(self.compared(self.theirs));
        let equal = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        let (model, mut at) = (self.index.model(self.request), self.index.setup(self.request).lead);
        diff.shared.extend((at > 0).then_some((0..at, Zone::Standing)));
        for (position, &id) in self.ours.ids[..equal].iter().enumerate() {
            let end = at + self.index.block(id).size(model);
            diff.shared
                .push((std::mem::replace(&mut at, end)..end, self.zone(self.ours, position)));
        }
        let alignment = Alignment {
            comparison: self,
            ours: self.units(self.ours, equal),
            theirs: self.units(self.theirs, equal),
            reordered: self.reordered(equal),
            has_other_tools: self.has_other_tools(equal),
        };
        diff.breaks.extend(self.unseen_change(equal, at));
        let end = alignment.walk(at, diff);
        diff.breaks.push(Break { at: end, zone: Zone::History, reason: None, spot: None });
    }

    /// A tool can be shown to the model as before, although its keys came in another order.
    fn unseen_change(&self, block: usize, at: u32) -> Option<Break> {
        let (&ours, &theirs) = self.ours.ids.get(block).zip(self.theirs.ids.get(block))?;
        let (index, role) = (self.index, Role::Tools);
        let spot = Spot { block, role, line: 1, before: None, value: None, landmark: None };
        (index.block(ours).role == role && index.pieces_of(ours).eq(index.pieces_of(theirs)))
            .then_some(Break {
                at,
                zone: Zone::Standing,
                reason: Some(Reason::Order),
                spot: Some(spot),
            })
    }

    /// Whether the tools' names differ, in whatever order.
    fn has_other_tools(&self, from: usize) -> bool {
        let names = |blocks: &Blocks| {
            let tools = blocks.ids[from..]
                .iter()
                .take_while(|&&id| self.index.block(id).role == Role::Tools);
            let names = tools.filter_map(|&id| self.index.pieces_of(id).next());
            names.fold(0_u64, |sum, id| sum.wrapping_add(self.index.piece(id).hash))
        };
        names(self.ours) != names(self.theirs)
    }

    /// Other conversations share no more than the opening.
    fn compared<'b>(&self, blocks: &'b Blocks) -> &'b [u32] {
        if self.continuation.is_some() { &blocks.ids } else { &blocks.ids[..blocks.opening] }
    }

    fn zone(&self, blocks: &Blocks, position: usize) -> Zone {
        match self.continuation {
            _ if position < blocks.standing => Zone::Standing,
            Some(_) => Zone::History,
            None => Zone::Opening,
        }
    }

    fn units(&self, blocks: &Blocks, from: usize) -> Vec<Unit> {
        let mut units = Vec::new();
        for (block, &id) in self.compared(blocks).iter().enumerate().skip(from) {
            let (zone, role) = (self.zone(blocks, block), self.index.block(id).role);
            let mut framing = self.index.block(id).size(self.index.model(self.request));
            if zone == Zone::History {
                let tokens = framing;
                units.push(Unit {
                    id: (zone, id),
                    tokens,
                    framing: 0,
                    tier: Tier::History,
                    role,
                    block,
                    line: 1,
                });
                continue;
            }
            let mut line = 1;
            for (id, tier) in self.study.tiers.of(id) {
                let piece = self.index.piece(id);
                units.push(Unit {
                    id: (zone, id),
                    tokens: piece.tokens,
                    framing: 0,
                    tier,
                    role,
                    block,
                    line,
                });
                framing -= piece.tokens;
                line += u32::from(piece.line_ends);
            }
            units.last_mut().into_iter().for_each(|last| last.framing += framing);
        }
        units
    }

    /// For each standing block, whether it (or all the tools) holds the same words as before, clocks
    /// aside.
    fn reordered(&self, from: usize) -> Vec<bool> {
        let index = self.index;
        let words = |&id: &u32| {
            let pieces = index.pieces_of(id).map(|id| index.piece(id));
            let timeless =
                pieces.filter(|piece| !matches!(piece.shape, Shape::Clock | Shape::Date));
            (index.block(id).role, timeless.fold(0_u32, |sum, piece| sum.wrapping_add(piece.words)))
        };
        let [ours, theirs] = [self.ours, self.theirs].map(|blocks| {
            let differing = blocks.ids.get(from..blocks.standing).unwrap_or_default();
            differing.iter().map(words).collect::<Vec<_>>()
        });
        let tools = |blocks: &[(Role, u32)]| {
            let tools = blocks.iter().filter(|(role, _)| *role == Role::Tools);
            tools.fold(0_u32, |sum, (_, words)| sum.wrapping_add(*words))
        };
        let same_tools = tools(&ours) == tools(&theirs);
        let same =
            |it: &(Role, u32)| if it.0 == Role::Tools { same_tools } else { theirs.contains(it) };
        std::iter::repeat_n(false, from).chain(ours.iter().map(same)).collect()
    }
}

/// What follows the blocks that two requests have in common.
struct Alignment<'a> {
    comparison: &'a Comparison<'a>,
    ours: Vec<Unit>,
    theirs: Vec<Unit>,
    reordered: Vec<bool>,
    has_other_tools: bool,
}

impl Alignment<'_> {
    /// Walks both lists, and returns the position at which ours ends.
    fn walk(&self, mut at: u32, diff: &mut Diff) -> u32 {
        let Self { ours, theirs, .. } = self;
        let key = |unit: &Unit| (unit.id.0 == Zone::History, unit.id.1);
        let places: FxHashMap<_, _> = theirs.iter().map(key).zip(0..).collect();
        let (mut cursor, mut run_start, mut run_at) = (0, 0, at);
        for (number, unit) in ours.iter().enumerate() {
            let size = unit.tokens + unit.framing;
            let ahead =
                || theirs[cursor..].iter().take(SEARCH_AHEAD).position(|it| it.id == unit.id);
            let found =
                places.get(&key(unit)).map(|&far| ahead().map_or(far, |skip| cursor + skip));
            let in_step = found == Some(cursor) && run_start == number;
            let near =
                |found: &usize| (cursor..=cursor + SMALLEST_LANDMARK as usize).contains(found);
            let is_landmark = |found: &usize| {
                unit.tier != Tier::Request && (unit.tokens >= SMALLEST_LANDMARK || near(found))
            };
            if let Some(found) = found.filter(|found| in_step || is_landmark(found)) {
                if !in_step {
                    let removed = theirs.get(cursor..found).unwrap_or(&theirs[found..=found]);
                    self.explain(run_start..number, removed, run_at, diff);
                }
                match diff.shared.last_mut().filter(|_| in_step && number > 0) {
                    Some((range, _)) if ours[number - 1].block == unit.block => range.end += size,
                    _ => diff.shared.push((at..at + size, unit.id.0)),
                }
                (cursor, run_start, run_at) = (found + 1, number + 1, at + size);
            }
            at += size;
        }
        if run_start < ours.len() {
            self.explain(run_start..ours.len(), &theirs[cursor..], run_at, diff);
        }
        at
    }

    /// Names what stands in `run` of our units, where the earlier request had `removed`.
    fn explain(&self, run: Range<usize>, removed: &[Unit], at: u32, diff: &mut Diff) {
        let ours = &self.ours;
        let (added, first) = (&ours[run.clone()], &ours[run.start]);
        let before = run.start.checked_sub(1).map(|before| &ours[before]);
        let before = before.filter(|it| it.block == first.block).map(|it| it.id.1);
        let reordered = |unit: &Unit| self.reordered.get(unit.block) == Some(&true);
        let varies = |units: &[Unit]| units.iter().any(|unit| unit.tier != Tier::Static);
        let is_removal = added.is_empty() || (!varies(added) && varies(removed));
        let subjects = if is_removal { removed } else { added };
        // Static text in a run that varies is a label or a line end. By itself it is a deploy.
        let is_deploy = !varies(subjects);
        let is_near = |gone: &Unit| {
            ours[run.start.saturating_sub(FARTHEST_MOVE)..]
                .iter()
                .take(2 * FARTHEST_MOVE)
                .any(|it| it.id == gone.id)
        };
        let moved = is_deploy
            && added.is_empty()
            && first.tier == Tier::Static
            && removed.first().is_some_and(is_near);
        let standing = subjects.iter().filter(|unit| unit.id.0 == Zone::Standing);
        let is_document = standing.map(|unit| unit.tokens).sum::<u32>() > LARGEST_VALUE;
        let (known, mut offset) = (diff.breaks.len(), 0);
        for (number, unit) in subjects.iter().enumerate() {
            let ((zone, id), place) = (unit.id, if is_removal { first } else { unit });
            let reason = match zone {
                Zone::History => self.history_reason(first, removed),
                _ => self.piece_reason(unit, reordered(place), moved, is_document && number > 0),
            };
            let is_known =
                diff.breaks[known..].iter().any(|it| (it.reason, it.zone) == (reason, zone));
            if !is_known && (is_deploy || unit.tier != Tier::Static) {
                let spot = Spot {
                    block: place.block,
                    role: place.role,
                    line: place.line,
                    before: before.filter(|_| zone != Zone::History && place.block == first.block),
                    value: (zone != Zone::History).then_some(id),
                    landmark: self.landmark(run.start, place),
                };
                diff.breaks.push(Break {
                    at: at + if diff.breaks.len() == known { 0 } else { offset },
                    zone,
                    reason,
                    spot: Some(spot),
                });
            }
            offset += if is_removal { 0 } else { unit.tokens };
        }
    }

    fn landmark(&self, run_start: usize, value: &Unit) -> Option<(u32, u32)> {
        let before = self.ours[..run_start].iter().rev();
        let mut in_block = before.take_while(|it| it.block == value.block);
        // The date of a log of one day is static there, and is not in the source.
        let is_words = |unit: &Unit| self.comparison.index.piece(unit.id.1).shape == Shape::Words;
        let found = in_block
            .find(|it| it.tier == Tier::Static && it.tokens >= SMALLEST_LANDMARK && is_words(it))?;
        let last_line = found.line + u32::from(self.comparison.index.piece(found.id.1).line_ends);
        Some((found.id.1, value.line - last_line))
    }

    fn history_reason(&self, first: &Unit, removed: &[Unit]) -> Option<Reason> {
        Some(match self.comparison.continuation? {
            _ if removed.is_empty() => return None,
            Continuation::Extends => return None,
            Continuation::ChangesNewest if first.role == Role::Assistant => Reason::DroppedTurn,
            Continuation::ChangesNewest => Reason::EditedTurn,
            Continuation::Rewrites => Reason::RewrittenHistory,
            Continuation::Compacts => Reason::Compaction,
        })
    }

    fn piece_reason(
        &self,
        unit: &Unit,
        reordered: bool,
        moved: bool,
        quoted: bool,
    ) -> Option<Reason> {
        let Comparison { index, study, request, continuation, .. } = *self.comparison;
        let ((zone, id), is_tool) = (unit.id, unit.role == Role::Tools);
        let shape = if quoted { Shape::Words } else { index.piece(id).shape };
        let mid_conversation = continuation.is_some();
        let is_named = request.tenant.or(request.user).is_some();
        Some(match (shape, unit.tier) {
            (Shape::Clock | Shape::Date, Tier::Request) if !moved => Reason::Clock,
            _ if reordered && zone == Zone::Standing => Reason::Order,
            (_, Tier::Static) if moved => Reason::Order,
            (_, Tier::Static) if zone == Zone::Opening => return None,
            (_, Tier::Static) if !mid_conversation || study.tiers.opens_conversations(id) => {
                Reason::Deploy
            }
            _ if is_tool && mid_conversation => Reason::ChangingTools,
            _ if continuation == Some(Continuation::Compacts) => Reason::Compaction,
            (Shape::Words, _) if mid_conversation && study.keeps_system => Reason::EditedSystem,
            // One conversation has one user, whatever the label says.
            (_, Tier::Tenant | Tier::User) if !mid_conversation && (is_named || !is_tool) => {
                Reason::of_principal(unit.tier)
            }
            _ if is_tool && self.has_other_tools => Reason::ChangingTools,
            _ if zone == Zone::Opening => Reason::Stranded,
            (Shape::Id, _) => Reason::Id,
            _ => Reason::RequestValue,
        })
    }
}
