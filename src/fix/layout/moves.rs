//! Puts the paragraphs of a block in the order of their tiers.

use std::collections::BTreeSet;

use super::passage::Passage;
use super::{Subject, hosts, varies};
use crate::base::Span;
use crate::fix::edit::{Edit, Proposal};
use crate::model::Tier;
use crate::plan::paragraphs::rank;

pub(super) fn propose(subject: Subject, findings: &BTreeSet<Span>) -> Proposal {
    let parts = &subject.prompt.parts;
    let mut varying: Vec<_> = (0..parts.len()).filter(|&it| varies(&parts[it])).collect();
    let is_named = |&part: &usize| findings.contains(&parts[part].span);
    let has_named = varying.iter().any(is_named);
    varying.sort_by_key(|part| (parts[*part].block, !is_named(part)));
    let blocks = varying.chunk_by(|&a, &b| parts[a].block == parts[b].block).enumerate();
    let mut edits = Vec::new();
    for (_, block) in blocks.filter(|(at, it)| if has_named { is_named(&it[0]) } else { *at == 0 })
    {
        let (mut written_in, mut done) = (BTreeSet::new(), BTreeSet::new());
        for &part in block.iter().filter(|&&it| written_in.insert(parts[it].span.file)) {
            for file in hosts(subject, part) {
                if let Some(passage) =
                    Passage::around(subject, part, file).filter(|_| done.insert(file))
                {
                    edits.extend(reorder(&passage)?);
                }
            }
        }
    }
    Ok(edits)
}

fn reorder(passage: &Passage) -> Result<Option<Edit>, String> {
    let paragraphs = &passage.paragraphs;
    let mut order: Vec<_> = (0..paragraphs.len()).collect();
    order.sort_by_key(|&index| rank(paragraphs[index].tier));
    if order.is_sorted() {
        return Ok(None);
    }
    if let Some(tie) = crossed_tie(passage) {
        return Err(format!("the move would {tie}"));
    }
    let texts = order.iter().map(|&index| &passage.source[paragraphs[index].range.clone()]);
    let gaps = gaps(passage, &order).into_iter().chain([""]);
    let text: String = texts.zip(gaps).flat_map(<[_; 2]>::from).collect();
    let whole = paragraphs[0].range.start..paragraphs[paragraphs.len() - 1].range.end;
    Ok(Some(Edit::replace(passage.file, whole, text)))
}

/// The line ends between the paragraphs in their new order. They are the old ones, so that no line
/// is gained or lost: neighbours keep theirs, and the widest of the rest go where they part the most.
fn gaps<'a>(passage: &Passage<'a>, order: &[usize]) -> Vec<&'a str> {
    let pairs = passage.paragraphs.windows(2);
    let old: Vec<_> = pairs.map(|it| &passage.source[it[0].range.end..it[1].range.start]).collect();
    let mut freed = old.iter().copied().map(Some).collect::<Vec<_>>();
    let kept = order.windows(2).map(|it| freed.get_mut(it[0])?.take_if(|_| it[1] == it[0] + 1));
    let mut new: Vec<_> = kept.collect();
    let mut freed: Vec<_> = freed.into_iter().flatten().collect();
    freed.sort_by_key(|gap| gap.len());
    let width = |gap: usize| old.get(gap).map_or(0, |gap| gap.len());
    let mut open: Vec<_> = (0..new.len()).filter(|&slot| new[slot].is_none()).collect();
    let tier = |place: usize| passage.paragraphs[order[place]].tier;
    open.sort_by_key(|&slot| {
        let ends_static = tier(slot) == Tier::Static && tier(slot + 1) != Tier::Static;
        (ends_static, width(order[slot + 1].wrapping_sub(1)), width(order[slot]))
    });
    open.into_iter().zip(freed).for_each(|(slot, gap)| new[slot] = Some(gap));
    new.into_iter().flatten().collect()
}

/// What holds two paragraphs in their order, when they would change places.
fn crossed_tie(passage: &Passage) -> Option<String> {
    let paragraphs = || passage.paragraphs.iter().enumerate();
    paragraphs().filter(|(_, it)| it.may_tie()).find_map(|(ours, paragraph)| {
        let crosses = |theirs: usize, tier| {
            let by_tier = rank(paragraph.tier).cmp(&rank(tier));
            by_tier.is_ne() && by_tier != ours.cmp(&theirs)
        };
        paragraphs()
            .filter(|(theirs, it)| crosses(*theirs, it.tier))
            .find_map(|(_, it)| paragraph.tie_with(it))
    })
}
