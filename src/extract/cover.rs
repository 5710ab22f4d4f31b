//! Drops the prompts in code that are only pieces of larger ones.
//!
//! A piece is judged where it is put: the larger prompt shows the markers and the text after it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Span;
use crate::model::{Extent, Part, Prompt, Role, Setting, Tier};

/// A part, with what a larger prompt must agree on to stand for it.
type Key = (Span, Option<(Tier, bool)>, Role);

fn keys(prompt: &Prompt) -> impl Iterator<Item = Key> {
    let mut has_turns = false;
    prompt.parts.iter().map(move |part: &Part| {
        let role = prompt.role(part);
        has_turns |= !matches!(role, Role::System | Role::Tools);
        let role = if has_turns && role == Role::System { Role::Computed } else { role };
        (part.span, part.value().map(|value| (value.tier, value.disorder.is_some())), role)
    })
}

/// Each prompt comes with whether its name, and not only its shape, says that it is a system prompt.
pub fn drop_pieces(mut prompts: Vec<(Prompt, bool)>) -> Vec<Prompt> {
    prompts.sort_by_key(|(prompt, is_named)| {
        (
            std::cmp::Reverse((
                prompt.parts.len(),
                prompt.extent == Extent::Whole,
                prompt.model.is_some(),
            )),
            *is_named,
            prompt.span,
        )
    });
    let mut kept: Vec<(Prompt, FxHashSet<Key>)> = Vec::new();
    let mut holders = FxHashMap::<Span, Vec<usize>>::default();
    for (prompt, is_named_system) in prompts {
        let own: FxHashSet<_> = keys(&prompt).collect();
        let is_within = |&index: &usize| {
            let larger = &kept[index].1;
            // What is called the system prompt is one, even where it is put after the turns.
            let is_moved = |&(span, value, _): &Key| {
                !is_named_system && larger.contains(&(span, value, Role::Computed))
            };
            let has_setting =
                |own: &Setting| kept[index].0.settings.iter().any(|it| it.span == own.span);
            own.iter().all(|key| larger.contains(key) || is_moved(key))
                && prompt.settings.iter().all(has_setting)
        };
        let rarest = prompt
            .parts
            .iter()
            .map(|part| holders.get(&part.span))
            .min_by_key(|found| found.map(Vec::len));
        if rarest.flatten().is_some_and(|found| found.iter().any(is_within)) {
            continue;
        }
        own.iter().for_each(|&(span, ..)| holders.entry(span).or_default().push(kept.len()));
        kept.push((prompt, own));
    }
    kept.into_iter().map(|(prompt, _)| prompt).collect()
}
