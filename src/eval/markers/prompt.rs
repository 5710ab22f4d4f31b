//! Writes a request's markers as a prompt, in wire order and in their branches and loops.

use std::cmp::Reverse;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};

use super::guards::{Fact, Guards, symbol};
use super::knowledge::Section;
use super::requests::{Mark, Request};
use super::run::Run;
use crate::form::Function;
use crate::model::{
    Block, BlockKind, Breakpoint, Extent, Origin, Part, PartKind, Placement, Prompt, Repeats, Role,
    Scope, ScopeKind, Ttl,
};

/// Far more than any request may have.
const MOST_MARKS: usize = 200;

/// A marker with one of its TTLs.
struct Variant<'m> {
    mark: &'m Mark,
    guards: Guards,
    ttl: Ttl,
}

impl Run<'_, '_> {
    pub fn prompt(&self, function: &Function, mut request: Request) -> Prompt {
        let mut prompt =
            Prompt::new(function.name_span, function.name.as_str(), Origin::Code, Extent::Markers);
        prompt.model = request.model;
        request.marks.truncate(MOST_MARKS);
        put_in_wire_order(&mut request.marks);
        request.marks.iter_mut().enumerate().for_each(|(at, mark)| self.pool_if_vague(at, mark));
        let variants = variants(&request.marks);
        let arms = contested(&variants);
        for variant in &variants {
            let span = variant.mark.span;
            let facts = variant.guards.facts().iter().filter_map(|fact| {
                let (choice, _, its_arms) = arms.get_full(&fact.choice)?;
                Some((
                    ScopeKind::Arm {
                        choice: choice as u32,
                        arm: its_arms.get_index_of(&fact.arm)? as u32,
                    },
                    span,
                ))
            });
            let loops = variant
                .mark
                .place
                .loops
                .iter()
                .map(|&id| (self.rounds(id, &variant.guards), self.loops[id].span));
            let mut loops: Vec<_> = loops.collect();
            // Code that counts its markers leaves this one out when the slots are full.
            if variant.guards.facts().iter().any(|fact| self.logic.budgeted.contains(fact)) {
                loops = vec![(Repeats::AtMost(0), span)];
            }
            let mut scope = None;
            for (kind, span) in loops
                .into_iter()
                .map(|(repeats, span)| (ScopeKind::Loop(repeats), span))
                .chain(facts)
            {
                prompt.scopes.push(Scope { kind, span, parent: scope });
                scope = Some(prompt.scopes.len() - 1);
            }
            add_part(&mut prompt, variant, scope);
        }
        prompt
    }

    /// Markers that go on an unknown few items may go on the same one, so they count once a section.
    fn pool_if_vague(&self, position: usize, mark: &mut Mark) {
        let place = &mut mark.place;
        let is_vague = |&id: &usize| {
            [self.loops[id].repeats, self.logic.repeats(&place.guards, id)]
                .contains(&Repeats::Limited)
        };
        if place.loops.iter().any(is_vague) {
            let pooled = Fact { choice: symbol(("vague", place.section)), arm: position as u64 };
            place.guards = place.guards.with(pooled).unwrap_or_default();
        }
    }
}

fn add_part(prompt: &mut Prompt, variant: &Variant, scope: Option<usize>) {
    let (span, block) = (variant.mark.span, prompt.blocks.len());
    let (role, kind, placement) = match variant.mark.place.section {
        Section::Tools => (Role::Tools, BlockKind::ToolDefinition, Placement::Block),
        Section::System => (Role::System, BlockKind::Text, Placement::Block),
        Section::Messages => (Role::Computed, BlockKind::Text, Placement::Block),
        Section::Request => (Role::Computed, BlockKind::Text, Placement::Request),
    };
    prompt.blocks.push(Block { role, kind, message: block as u32, span });
    let breakpoint =
        Breakpoint { spelling: variant.mark.spelling, ttl: variant.ttl.clone(), placement };
    prompt.parts.push(Part { kind: PartKind::Breakpoint(breakpoint), span, block, scope });
}

/// Where the order within a section is not known, the legal one is assumed.
fn put_in_wire_order(marks: &mut [Mark]) {
    marks.sort_by_key(|mark| mark.place.section);
    for section in marks.chunk_by_mut(|first, second| first.place.section == second.place.section) {
        if section.iter().any(|mark| !mark.place.is_ordered) {
            section.sort_by_key(|mark| Reverse(mark.ttls.iter().map(|(_, ttl)| stated(ttl)).max()));
        }
    }
}

fn stated(ttl: &Ttl) -> Option<Duration> {
    match ttl {
        Ttl::Fixed(duration) => Some(*duration),
        _ => None,
    }
}

/// TTLs that vary mostly follow one setting, in ways that cannot all be seen. So only the first
/// such marker's are told apart, to be weighed against the fixed ones.
fn variants(marks: &[Mark]) -> Vec<Variant<'_>> {
    let varies = |span| {
        let mut ttls =
            marks.iter().filter(|it| it.span == span).flat_map(|it| &it.ttls).map(|it| &it.1);
        ttls.next().is_some_and(|first| ttls.any(|ttl| ttl != first))
    };
    let first_varying =
        marks.iter().find(|mark| varies(mark.span)).map(|mark| (mark.span, mark.place.block));
    let mut variants = Vec::new();
    for mark in marks {
        let unknown = [(Guards::default(), Ttl::Computed)];
        let is_told = !mark.ttls.is_empty()
            && (!varies(mark.span) || first_varying == Some((mark.span, mark.place.block)));
        for (guards, ttl) in if is_told { &mark.ttls[..] } else { &unknown } {
            // A block has one marker, so those that are put on it exclude each other.
            let alone =
                Fact { choice: symbol(("block", mark.place.block)), arm: variants.len() as u64 };
            let guards = mark.place.guards.and(guards).and_then(|guards| guards.with(alone));
            variants.extend(guards.map(|guards| Variant { mark, guards, ttl: ttl.clone() }));
        }
    }
    variants
}

/// The choices on which some markers differ, with their arms. No other choice parts any two.
fn contested(variants: &[Variant]) -> IndexMap<u64, IndexSet<u64>> {
    let mut arms = IndexMap::<_, IndexSet<_>>::new();
    for fact in variants.iter().flat_map(|variant| variant.guards.facts()) {
        arms.entry(fact.choice).or_default().insert(fact.arm);
    }
    arms.retain(|_, arms| arms.len() > 1);
    arms
}
