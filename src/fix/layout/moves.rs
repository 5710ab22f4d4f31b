//! Puts the paragraphs of a block in the order of their tiers.

use super::passage::Passage;
use super::{Subject, hosts, varies};
use crate::fix::edit::{Edit, Proposal};
use crate::plan::paragraphs::rank;
use crate::prompt::Span;

pub(super) fn propose(subject: Subject, finding: Span) -> Proposal {
    let parts = &subject.prompt.parts;
    let named = parts.iter().position(|part| part.span == finding && varies(part));
    let Some(part) = named.or_else(|| parts.iter().position(varies)) else { return Ok(Vec::new()) };
    let mut edits = Vec::new();
    for file in hosts(subject, part) {
        if let Some(passage) = Passage::around(&subject.project.files, subject.prompt, part, file) {
            edits.extend(reorder(&passage)?);
        }
    }
    Ok(edits)
}

/// Each paragraph takes the line ends after it along. The last has none, and gets those of the
/// paragraph that takes its place, so that no line is gained or lost.
fn reorder(passage: &Passage) -> Result<Option<Edit>, String> {
    let (source, paragraphs) = (passage.source, &passage.paragraphs);
    let mut order: Vec<_> = (0..paragraphs.len()).collect();
    order.sort_by_key(|&index| rank(paragraphs[index].tier));
    let Some(&last) = order.last().filter(|_| !order.is_sorted()) else { return Ok(None) };
    if let Some(name) = crossed_assignment(passage) {
        return Err(format!("the move would cross the tag that sets `{name}`"));
    }
    let mut text = String::new();
    for &index in &order {
        text += &source[paragraphs[index].range.clone()];
        let gap = if index + 1 == paragraphs.len() { last } else { index };
        if index != last {
            text += &source[paragraphs[gap].range.end..paragraphs[gap + 1].range.start];
        }
    }
    let whole = paragraphs[0].range.start..paragraphs[paragraphs.len() - 1].range.end;
    Ok(Some(Edit::replace(passage.file, whole, text)))
}

/// A name that one of two paragraphs sets and the other reads, when they would change places.
fn crossed_assignment<'a>(passage: &Passage<'a>) -> Option<&'a str> {
    let paragraphs = || passage.paragraphs.iter().enumerate();
    paragraphs().filter(|(_, it)| it.sets_any()).find_map(|(ours, setter)| {
        let crosses = |theirs: usize, tier| {
            let by_tier = rank(setter.tier).cmp(&rank(tier));
            by_tier.is_ne() && by_tier != ours.cmp(&theirs)
        };
        paragraphs()
            .filter(|(theirs, it)| crosses(*theirs, it.tier))
            .find_map(|(_, it)| setter.sets_for(it))
    })
}
