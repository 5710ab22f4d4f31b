//! Turns a prompt's lines, in some order, into the optimiser's layout and back into places.

use std::iter::repeat;
use std::time::Duration;

use super::arrange::Piece;
use super::lines::{Stretch, TURN_TOKENS, is_stored};
use super::sections::Section;
use super::{Audience, Layout, Mark, Segment, Traffic, predict};
use crate::base::Span;
use crate::model::{Block, Placement, Prompt, Role, Tier};
use crate::provider::{Automatic, Charge, Model};

/// One order of a prompt's text, with its breakpoints.
#[derive(Clone, Debug)]
pub struct Arrangement {
    /// Runs of one tier with their tokens, in a request halfway through a conversation.
    pub strip: Vec<(Tier, u32)>,
    pub breakpoints: Vec<Planned>,
    /// For the average request.
    pub charge: Charge,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub audience: Audience,
    pub ttl: Duration,
    /// As in [`Arrangement::strip`].
    pub prefix_tokens: u32,
    /// The last text that it covers, where that stands now.
    pub after: Span,
    /// The shortest `max_age` of what it covers.
    pub max_age: Option<Duration>,
    pub personal: bool,
    pub section: Section,
}

pub(super) struct Draft<'a> {
    pub layout: Layout,
    /// The last stretch of each segment, and its last visible text.
    ends: Vec<(&'a Stretch<'a>, Span)>,
    pub prompt: &'a Prompt,
    pub model: &'a Model,
}

impl<'a> Draft<'a> {
    pub fn new(
        prompt: &'a Prompt,
        model: &'a Model,
        stretches: &'a [Stretch<'a>],
        pieces: &[Piece],
    ) -> Self {
        let of_piece =
            |piece: &Piece| stretches[piece.stretches.clone()].iter().zip(repeat(piece.tier));
        let order: Vec<_> = pieces.iter().flat_map(of_piece).collect();
        let mut draft = Self { layout: Layout::default(), ends: Vec::new(), prompt, model };
        let alike = |(a, ours): &(&Stretch, Tier), (b, theirs): &(&Stretch, Tier)| {
            let same_block = a.block == b.block && a.max_age == b.max_age && a.markers.is_empty();
            ours == theirs && (same_block || *ours == Tier::History)
        };
        let mut made_anew = Vec::new();
        for run in order.chunk_by(alike) {
            made_anew.push(!run.iter().flat_map(|it| &it.0.values).all(|value| is_stored(value)));
            let (last, tier) = run[run.len() - 1];
            let tokens = run.iter().fold(0_u32, |sum, it| sum.saturating_add(it.0.tokens()));
            let previous = draft.ends.last().map_or(prompt.span, |end| end.1);
            let end = run.iter().rev().find_map(|it| it.0.ends).map(|ends| ends.1);
            let block = &prompt.blocks[last.block];
            draft.layout.segments.push(Segment {
                max_age: run.iter().filter_map(|it| it.0.max_age).min(),
                markable: end.is_some()
                    && model.provider.can_mark(block.role, block.kind, prompt.dialect),
                ..Segment::new(tier, tokens)
            });
            draft.ends.push((last, end.unwrap_or(previous)));
        }
        draft.follow_conversation(&made_anew);
        draft
    }

    /// The block in which a segment ends.
    pub fn block(&self, segment: usize) -> &'a Block {
        &self.prompt.blocks[self.ends[segment].0.block]
    }

    /// Says which text the next request repeats as whole messages, for only those can be read back.
    fn follow_conversation(&mut self, made_anew: &[bool]) {
        let Some(history) = self.layout.history() else { return };
        let block = |index| self.block(index);
        let tail = history + 1..self.ends.len();
        let shares_message =
            tail.clone().any(|index| block(index).message == block(history).message);
        let printed =
            shares_message || matches!(block(history).role, Role::System | Role::Unstated);
        // The next request holds the newest turn as it was if that is the bare question, or if
        // its author has put a marker on it, which is of no use otherwise.
        let is_bare = |index: usize| {
            let (stretch, segment) = (self.ends[index].0, &self.layout.segments[index]);
            let alone = segment.tokens == stretch.tokens() && stretch.text.trim() == "{}";
            tail.len() == 1 && (alone || stretch.values.is_empty() && segment.tier == Tier::Request)
        };
        let can_stay = |&index: &usize| !printed && block(index).role == Role::User;
        let is_marked = |index: usize| {
            !self.ends[index].0.markers.is_empty() && !made_anew[tail.start..=index].contains(&true)
        };
        let turn = tail.clone().take_while(can_stay);
        let end = turn.filter(|&it| is_bare(it) || is_marked(it)).last().unwrap_or(history);
        self.layout.segments[history + 1..=end].iter_mut().for_each(|it| it.kept = true);
        self.layout.segments[history].markable &= !printed;
        // A turn adds an answer, and no less than the question that it keeps.
        let sum = |segments: &mut dyn Iterator<Item = &Segment>| {
            segments.fold(0_u32, |sum, it| sum.saturating_add(it.tokens))
        };
        let segments = &mut self.layout.segments;
        let least = sum(&mut segments.iter().filter(|it| it.kept)).max(TURN_TOKENS / 4);
        let growth = sum(&mut segments.iter().filter(|it| it.tier == Tier::History));
        segments[history].tokens += least.saturating_sub(growth);
    }

    /// Whether the provider adds a breakpoint of its own at the end.
    pub fn is_implicit(&self) -> bool {
        let is_explicit = self.prompt.settings.iter().any(|setting| {
            setting.key == "prompt_cache_options.mode"
                && setting.fixed.as_deref() == Some("explicit")
        });
        self.model.provider.automatic == Automatic::Breakpoint && !is_explicit
    }

    /// The breakpoints that take effect as the prompt is written.
    pub fn written_marks(&self) -> Vec<Mark> {
        let provider = self.model.provider;
        let (Some(rules), Some(last)) = (&provider.markers, self.ends.len().checked_sub(1)) else {
            return Vec::new();
        };
        let mut marks = Vec::new();
        for (index, (stretch, _)) in self.ends.iter().enumerate() {
            for marker in stretch.markers.iter().filter(|it| self.model.accepts(it.spelling)) {
                let after = if marker.placement == Placement::Request { last } else { index };
                let lifetime =
                    provider.lifetime(&marker.ttl).unwrap_or(provider.default_lifetime());
                marks.push(Mark { after, ttl: lifetime.ttl });
            }
        }
        if self.is_implicit() {
            marks.push(Mark { after: last, ttl: provider.default_lifetime().ttl });
        }
        marks.sort_by_key(|mark| mark.after);
        marks.dedup_by_key(|mark| mark.after);
        marks.split_off(marks.len().saturating_sub(rules.slots))
    }

    /// The breakpoints with each TTL cut to what a `max_age` and the one before it allow.
    pub fn within_limits(&self, marks: &[Mark]) -> Vec<Mark> {
        let (prefixes, mut most) = (self.layout.prefixes(), Duration::MAX);
        let cut = |mark: &Mark| {
            most = most.min(mark.ttl).min(prefixes[mark.after].max_age.unwrap_or(most));
            let ttls = self.model.provider.ttls.iter().map(|lifetime| lifetime.ttl);
            Some(Mark { ttl: ttls.filter(|&ttl| ttl <= most).max()?, ..*mark })
        };
        marks.iter().filter_map(cut).collect()
    }

    pub fn cost(&self, marks: &[Mark], traffic: &Traffic) -> f64 {
        predict(&self.layout, marks, self.model, traffic).cost_usd
    }

    pub fn with(&self, marks: &[Mark], traffic: &Traffic) -> Arrangement {
        let turn = (traffic.turns(&self.layout) / 2).max(1);
        let (prefixes, sections) = (self.layout.prefixes(), self.sections());
        let mut strip: Vec<(Tier, u32)> = Vec::new();
        for segment in &self.layout.segments {
            let tokens =
                segment.tokens.saturating_mul(if segment.tier == Tier::History { turn } else { 1 });
            match strip.last_mut() {
                Some((tier, sum)) if *tier == segment.tier => *sum = sum.saturating_add(tokens),
                _ => strip.push((segment.tier, tokens)),
            }
        }
        let planned = |mark: &Mark| {
            let prefix = &prefixes[mark.after];
            Planned {
                audience: prefix.audience,
                ttl: mark.ttl,
                prefix_tokens: prefix.tokens_at(turn),
                after: self.ends[mark.after].1,
                max_age: prefix.max_age,
                personal: prefix.personal,
                section: sections[mark.after],
            }
        };
        let charge = predict(&self.layout, marks, self.model, traffic);
        Arrangement { strip, breakpoints: marks.iter().map(planned).collect(), charge }
    }
}
