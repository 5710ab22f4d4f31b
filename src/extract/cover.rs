//! Drops the prompts in code that are only pieces of larger ones.
//!
//! A piece is judged where it is put: the larger prompt shows the markers and the text after it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Span;
use crate::model::{
    Evidence, Extent, Part, PartKind, Precision, Prompt, Role, Setting, Tier, Value,
};
use crate::tier::tier_of_clock;

/// A part, with what a larger prompt must agree on to stand for it.
type Key = (Span, Option<(Tier, bool)>, Role);

fn values(prompt: &Prompt) -> impl Iterator<Item = &Value> {
    prompt.parts.iter().filter_map(Part::value)
}

fn keys(prompt: &Prompt) -> impl Iterator<Item = Key> {
    let mut has_turns = false;
    prompt.parts.iter().map(move |part: &Part| {
        let role = prompt.role(part);
        has_turns |= !matches!(role, Role::System | Role::Tools);
        let role = if has_turns && role == Role::System { Role::Computed } else { role };
        (part.span, part.value().map(|value| (value.tier, value.disorder.is_some())), role)
    })
}

/// The steps of the values in users' turns. A function whose result goes there makes no system
/// prompt, whatever it is called.
fn sources_of_turns(prompts: &[(Prompt, bool)]) -> FxHashSet<Span> {
    let requests = prompts
        .iter()
        .map(|it| &it.0)
        .filter(|it| it.blocks.iter().any(|it| it.role == Role::System));
    let parts = requests.flat_map(|it| it.parts.iter().filter(|part| it.role(part) == Role::User));
    let returns = parts.filter_map(Part::value).flat_map(|it| &it.trail);
    let functions = FxHashSet::from_iter(prompts.iter().filter(|it| it.1).map(|it| it.0.span));
    returns.map(|it| it.span).filter(|it| functions.contains(it)).collect()
}

/// A bare template shows only that `{{.Now}}` is a clock. Where it is filled, the format shows how fine.
fn share_clocks(prompts: &mut [(Prompt, bool)]) {
    let mut seen = FxHashMap::<Span, Precision>::default();
    for part in prompts.iter().flat_map(|it| &it.0.parts) {
        let shown = part.value().filter(|it| it.evidence == Evidence::Flow).and_then(|it| it.clock);
        if let Some(shown) = shown {
            seen.entry(part.span).and_modify(|it| *it = shown.min(*it)).or_insert(shown);
        }
    }
    for part in prompts.iter_mut().flat_map(|it| &mut it.0.parts) {
        if let (PartKind::Value(value), Some(&shown)) = (&mut part.kind, seen.get(&part.span))
            && value.clock.is_some_and(|named| value.evidence < Evidence::Flow && named < shown)
        {
            (value.clock, value.tier) = (Some(shown), tier_of_clock(shown));
        }
    }
}

/// Each prompt comes with whether its name, and not only its shape, says that it is a system prompt.
pub fn drop_pieces(mut prompts: Vec<(Prompt, bool)>) -> Vec<Prompt> {
    share_clocks(&mut prompts);
    prompts.sort_by_key(|(prompt, is_named)| {
        (
            std::cmp::Reverse((
                prompt.parts.len() + prompt.call.dropped.len(),
                prompt.extent == Extent::Whole || prompt.call.shows_all_markers,
                !prompt.call.dropped.is_empty(),
                values(prompt).any(|it| it.is_read_once),
                prompt.model.is_some(),
                // A template that is filled shows its clocks, and a bare one only their names.
                values(prompt)
                    .filter(|it| it.clock.is_some() && it.evidence == Evidence::Flow)
                    .count(),
                prompt.extent != Extent::Tail,
            )),
            *is_named,
            prompt.span,
        )
    });
    let has_no_role =
        |it: &mut (Prompt, bool)| it.0.blocks.iter().any(|it| it.role == Role::Unstated);
    let texts = Vec::from_iter(prompts.extract_if(.., has_no_role).map(|it| it.0));
    let in_turns = sources_of_turns(&prompts);
    prompts.retain(|(it, _)| !in_turns.contains(&it.span) || it.introduces_the_model());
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
            let is_dropped =
                |key: &Key| kept[index].0.call.dropped.iter().any(|it| it.span == key.0);
            own.iter().all(|key| larger.contains(key) || is_moved(key) || is_dropped(key))
                && prompt.call.tool_change.is_none()
                && prompt.settings.iter().all(has_setting)
        };
        let rarest = prompt
            .parts
            .iter()
            .filter(|part| part.breakpoint().is_none() || prompt.parts.len() == 1)
            .map(|part| holders.get(&part.span))
            .min_by_key(|found| found.map(Vec::len));
        if rarest.flatten().is_some_and(|found| found.iter().any(is_within)) {
            continue;
        }
        own.iter().for_each(|&(span, ..)| holders.entry(span).or_default().push(kept.len()));
        kept.push((prompt, own));
    }
    with_texts(kept.into_iter().map(|(prompt, _)| prompt).collect(), texts)
}

/// Adds each text of no known role whose longest passage is in no other prompt.
fn with_texts(mut prompts: Vec<Prompt>, mut texts: Vec<Prompt>) -> Vec<Prompt> {
    fn passages(prompt: &Prompt) -> impl Iterator<Item = Span> {
        prompt.parts.iter().filter(|it| it.text().is_some()).map(|it| it.span)
    }
    // Where a template is filled, more is known of its values than where it is written.
    texts.sort_by_key(|text| values(text).all(|it| it.trail.is_empty()));
    let mut shown = BTreeSet::from_iter(prompts.iter().flat_map(passages));
    for text in texts {
        let longest = passages(&text).max_by_key(|it| it.range().len()).unwrap_or_default();
        // Other code may cut the same text at other placeholders.
        let nearest = shown.range(..Span { start: longest.end, end: 0, ..longest }).next_back();
        if !nearest.is_some_and(|it| it.file == longest.file && it.end > longest.start) {
            shown.extend(passages(&text));
            prompts.push(text);
        }
    }
    prompts
}
