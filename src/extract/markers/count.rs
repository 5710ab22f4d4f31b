//! Puts a request's markers in wire order, each with how often it comes and which others it excludes.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::conditions::{Symbol, Taken, are_compatible, symbol};
use super::search::FoundMarker;
use crate::knowledge::Section;
use crate::model::{
    Block, BlockKind, Breakpoint, CountedMarker, Part, PartKind, Placement, Prompt, Repeats, Role,
    Spelling, Ttl,
};

pub fn count(mut marks: Vec<FoundMarker>) -> Vec<CountedMarker> {
    put_in_wire_order(&mut marks);
    let variants = variants(&marks);
    let mut arms = IndexMap::<Symbol, IndexSet<Symbol>>::new();
    for fact in variants.iter().flat_map(|(_, facts, _)| facts) {
        arms.entry(fact.choice).or_default().insert(fact.arm);
    }
    // No other choice parts any two markers.
    arms.retain(|_, arms| arms.len() > 1);
    let numbered = |fact: &Taken| {
        let (choice, _, its_arms) = arms.get_full(&fact.choice)?;
        Some((choice as u32, its_arms.get_index_of(&fact.arm)? as u32))
    };
    let counted = |(mark, facts, ttl): (&FoundMarker, Vec<Taken>, Ttl)| {
        let (role, placement) = match mark.route.section {
            Some(Section::Tools) => (Role::Tools, Placement::Block),
            Some(Section::System) => (Role::System, Placement::Block),
            Some(Section::Messages) => (Role::Computed, Placement::Block),
            Some(Section::Request) | None => (Role::Computed, Placement::Request),
        };
        let once = Repeats::AtMost(u32::from(!mark.route.is_optional));
        let loops = mark.route.loops.iter().filter(|_| !mark.route.is_optional);
        CountedMarker {
            span: mark.span,
            breakpoint: Breakpoint { spelling: mark.spelling, ttl, placement },
            role,
            times: loops.fold(once, |times, it| times.times(it.repeats.sure())),
            arms: facts.iter().filter_map(numbered).collect(),
            on_thinking: mark.route.on_thinking.filter(|_| mark.spelling == Spelling::CacheControl),
        }
    };
    variants.into_iter().map(counted).collect()
}

/// Where the order within a section is not known, the legal one is assumed.
fn put_in_wire_order(marks: &mut [FoundMarker]) {
    let section = |mark: &FoundMarker| mark.route.section.unwrap_or(Section::Request);
    marks.sort_by_key(|it| (section(it), it.route.from_end != 0, it.route.from_end));
    for marks in marks.chunk_by_mut(|first, second| section(first) == section(second)) {
        let stated =
            |ttl: &Ttl| if let Ttl::Fixed(duration) = ttl { Some(*duration) } else { None };
        if marks.iter().any(|mark| mark.route.is_unordered) {
            marks.sort_by_key(|mark| Reverse(mark.ttls.iter().map(|(_, ttl)| stated(ttl)).max()));
        }
    }
}

/// Each marker with each of its TTLs. TTLs that vary mostly follow one setting, in ways that cannot
/// all be seen. So only the first such marker's are told apart, to be weighed against the fixed ones.
fn variants(marks: &[FoundMarker]) -> Vec<(&FoundMarker, Vec<Taken>, Ttl)> {
    // A helper that is given one TTL for one block and another for the next varies for neither.
    let varies = |mark: &FoundMarker| {
        let is_same =
            |it: &&FoundMarker| it.span == mark.span && it.route.block == mark.route.block;
        let mut ttls = marks.iter().filter(is_same).flat_map(|it| &it.ttls).map(|it| &it.1);
        ttls.next().is_some_and(|first| ttls.any(|ttl| ttl != first))
    };
    let first_varying = marks.iter().find(|it| varies(it)).map(|it| (it.span, it.route.block));
    let mut variants = Vec::new();
    for mark in marks {
        let (route, unknown) = (&mark.route, [(Vec::new(), Ttl::Computed)]);
        let is_told = !varies(mark) || first_varying == Some((mark.span, route.block));
        let ttls = if is_told { &mark.ttls[..] } else { &unknown };
        for (facts, ttl) in ttls.iter().filter(|it| are_compatible(&it.0, &route.facts)) {
            let is_vague = route.loops.iter().any(|it| it.repeats == Repeats::Limited);
            // Of the markers that share one of these, a request has only one.
            let rivalries = [
                Some(symbol(("block", route.block))),
                mark.put.map(|put| symbol(("write", put))),
                route.is_picked.then(|| symbol(("picked", mark.span))),
                // Markers that go on an unknown few items may go on the same one.
                is_vague.then(|| symbol(("vague", route.section))),
            ];
            let own = rivalries
                .into_iter()
                .flatten()
                .map(|choice| Taken { choice, arm: variants.len() as Symbol });
            let facts = route.facts.iter().chain(facts).copied().chain(own).collect();
            variants.push((mark, facts, ttl.clone()));
        }
    }
    variants
}

/// Gives a prompt its markers. One that its text does not show ends the section that it is in.
pub fn add_to(prompt: &mut Prompt, counted: Vec<CountedMarker>) {
    let shown: Vec<_> =
        prompt.parts.iter().filter(|it| it.breakpoint().is_some()).map(|it| it.span).collect();
    let rank = |role| [Role::Tools, Role::System].iter().position(|&it| it == role).unwrap_or(2);
    for marker in counted.iter().filter(|it| {
        !shown.iter().any(|span| {
            span.file == it.span.file && span.start < it.span.end && it.span.start < span.end
        })
    }) {
        let index = prompt
            .parts
            .iter()
            .position(|it| rank(prompt.role(it)) > rank(marker.role))
            .unwrap_or(prompt.parts.len());
        let last = prompt.parts[..index]
            .last()
            .filter(|it| rank(prompt.role(it)) == rank(marker.role) && it.breakpoint().is_none())
            .filter(|it| prompt.blocks[it.block].kind != BlockKind::Thinking);
        let block = last.map(|it| it.block).unwrap_or_else(|| {
            let kind = if marker.role == Role::Tools {
                BlockKind::ToolDefinition
            } else {
                BlockKind::Text
            };
            let block = prompt.parts.get(index).map_or(prompt.blocks.len(), |next| next.block);
            prompt.blocks.insert(
                block,
                Block {
                    role: marker.role,
                    kind,
                    message: u32::MAX - block as u32,
                    span: marker.span,
                },
            );
            prompt.parts[index..].iter_mut().for_each(|part| part.block += 1);
            block
        });
        let kind = PartKind::Breakpoint(marker.breakpoint.clone());
        prompt.parts.insert(index, Part { kind, span: marker.span, block, scope: None });
    }
    prompt.counted = counted;
}
