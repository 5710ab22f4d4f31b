//! The order in which a prompt's lines should stand, and the moves that lead there.

use std::ops::Range;

use indexmap::IndexSet;

use super::lines::{Stretch, is_stored};
use super::paragraphs::{Line, Paragraph, narrowest, paragraphs, rank};
use crate::base::Span;
use crate::model::{Evidence, Prompt, Role, Tier};
use crate::provider::Model;

/// Less wider-tier text than this is not worth a change of order.
const WORTH_MOVING: u32 = 50;

/// A run of lines that should stand lower.
#[derive(Clone, Debug)]
pub struct Move {
    pub from: Span,
    pub to: Span,
    pub tier: Tier,
    /// The values that give it its tier.
    pub names: IndexSet<String>,
    /// The tier and the end of the last text that stays above it.
    pub below: Tier,
    pub after: Span,
    /// The tokens of wider tiers that it passes.
    pub passes: u32,
    /// It has to go into a later message.
    pub leaves_message: bool,
    /// It cannot be cached, since it goes stale sooner than the shortest TTL.
    pub too_fresh: bool,
    /// Its tier is unknown, or a weak guess.
    pub is_guess: bool,
}

/// Stretches that move together.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub stretches: Range<usize>,
    pub tier: Tier,
    /// The tier among whose text it belongs.
    place: Tier,
    tokens: u32,
    message: u32,
    role: Role,
}

/// A stretch of pieces that would stand better in another order, and the moves that lead there.
#[derive(Clone)]
pub(super) struct Reorder {
    pieces: Range<usize>,
    pub moves: Vec<Move>,
}

pub(super) fn reorders(pieces: &[Piece], stretches: &[Stretch]) -> Vec<Reorder> {
    let tools = pieces.iter().take_while(|piece| piece.role == Role::Tools).count();
    let newest = newest_turn(pieces).max(tools);
    // Tools stay tools, and text of the newest turn never rises into the system prompt.
    let sections = [0..tools, tools..newest, newest..pieces.len()].into_iter();
    let all =
        sections.map(|it| Reorder { moves: moves_in(&pieces[it.clone()], stretches), pieces: it });
    all.filter(|it| it.moves.iter().any(|it| it.passes >= WORTH_MOVING)).collect()
}

pub(super) fn ordered(pieces: &[Piece], reorders: &[Reorder]) -> Vec<Piece> {
    let mut pieces = pieces.to_vec();
    reorders.iter().for_each(|it| pieces[it.pieces.clone()].sort_by_key(|piece| rank(piece.place)));
    pieces
}

/// Where the text after the history starts, or else the last user message of several messages.
fn newest_turn(pieces: &[Piece]) -> usize {
    let history = pieces.iter().rfind(|piece| piece.tier == Tier::History);
    let after = match history {
        Some(history) => pieces.iter().position(|piece| piece.message > history.message),
        None => {
            let last = pieces.iter().rfind(|piece| piece.role == Role::User);
            last.and_then(|last| pieces.iter().position(|piece| piece.message == last.message))
        }
    };
    after.unwrap_or(pieces.len())
}

pub(super) fn pieces(prompt: &Prompt, stretches: &[Stretch], model: &Model) -> Vec<Piece> {
    let shortest = model.provider.markers.as_ref().map(|_| model.provider.default_lifetime().ttl);
    // What goes stale sooner than the shortest TTL belongs with what is never cached.
    let line = |stretch| match Stretch::line(stretch) {
        line if stretch.max_age.zip(shortest).is_some_and(|(age, ttl)| age < ttl) => {
            Line { tier: Tier::Request, ..line }
        }
        line => line,
    };
    let mut pieces = Vec::new();
    let mut start = 0;
    for run in stretches.chunk_by(|a, b| a.block == b.block && a.markers.is_empty()) {
        let block = &prompt.blocks[run[0].block];
        let lines: Vec<_> = run.iter().map(line).collect();
        let found = match block.role {
            Role::System | Role::User | Role::Unstated => paragraphs(&lines),
            _ => vec![Paragraph {
                lines: 0..run.len(),
                tier: narrowest(lines.iter().map(|it| it.tier)),
            }],
        };
        pieces.extend(found.into_iter().map(|Paragraph { lines, tier: place }| {
            let own = &run[lines.clone()];
            let is_limited = own.iter().any(|it| it.max_age.is_some());
            Piece {
                stretches: start + lines.start..start + lines.end,
                tier: if is_limited { narrowest(own.iter().map(|it| it.tier)) } else { place },
                place,
                tokens: own.iter().fold(0, |sum, it| sum.saturating_add(it.tokens())),
                message: block.message,
                role: block.role,
            }
        }));
        start += run.len();
    }
    join_turns(&mut pieces, stretches);
    pieces
}

/// What stands between two earlier turns is a turn too, as when an adapter writes `[tool result]`
/// or a call's id into each. Only a clock or the like is made anew for each request.
fn join_turns(pieces: &mut [Piece], stretches: &[Stretch]) {
    let is_turn = |it: &Piece| {
        it.tier == Tier::History && !matches!(it.role, Role::Tools | Role::System | Role::Unstated)
    };
    let (Some(first), Some(last)) =
        (pieces.iter().position(is_turn), pieces.iter().rposition(is_turn))
    else {
        return;
    };
    for piece in &mut pieces[first..last] {
        let mut values = stretches[piece.stretches.clone()].iter().flat_map(|it| &it.values);
        if values.all(|it| is_stored(it) || it.evidence == Evidence::WeakName) {
            (piece.tier, piece.place) = (Tier::History, Tier::History);
        }
    }
}

/// One move for each run of pieces that has wider text below it, in their new order.
fn moves_in(pieces: &[Piece], stretches: &[Stretch]) -> Vec<Move> {
    // For each rank, the tokens below the current piece and the last piece there that stays.
    let mut below: [(u32, Option<&Piece>); 6] = Default::default();
    let mut moves = Vec::new();
    let alike = |a: &Piece, b: &Piece| (a.place, a.tier, a.message) == (b.place, b.tier, b.message);
    for run in pieces.chunk_by(alike).rev() {
        let (wider, own) = below.split_at_mut(rank(run[0].place).into());
        match wider.iter().rev().find_map(|it| it.1) {
            Some(target) => {
                let passes = wider.iter().fold(0_u32, |sum, it| sum.saturating_add(it.0));
                moves.extend(describe(run, target, stretches, passes));
            }
            None => own[0].1 = own[0].1.or(run.last()),
        }
        own[0].0 = run.iter().fold(own[0].0, |sum, it| sum.saturating_add(it.tokens));
    }
    moves.reverse();
    moves.sort_by_key(|it| rank(if it.too_fresh { Tier::Request } else { it.tier }));
    moves
}

fn describe(run: &[Piece], target: &Piece, stretches: &[Stretch], passes: u32) -> Option<Move> {
    let piece = run.first()?;
    let moved = &stretches[piece.stretches.start..run.last()?.stretches.end];
    let values = moved.iter().flat_map(|it| &it.values).filter(|value| value.tier == piece.tier);
    Some(Move {
        from: moved.iter().find_map(|it| it.ends)?.0,
        to: moved.iter().rev().find_map(|it| it.ends)?.1,
        tier: piece.tier,
        names: values.clone().map(|value| value.name.clone()).collect(),
        below: target.place,
        after: stretches[..target.stretches.end].iter().rev().find_map(|it| it.ends)?.1,
        passes,
        leaves_message: target.message != piece.message && target.role != piece.role,
        too_fresh: piece.place != piece.tier,
        is_guess: values.map(|value| value.evidence).max() == Some(Evidence::WeakName),
    })
}
