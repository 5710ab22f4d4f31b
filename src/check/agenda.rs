//! Findings as a list of things to do: one for each edit, and the most pressing first.
//!
//! This comes after ignore comments, the baseline and fixes. They speak of single values, and
//! accepting one value must not hide another in the same prompt.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Label;
use crate::base::wording;
use crate::lint::{Harm, Rule};
use crate::model::{Finding, Severity};

/// Leaks and rejected requests come first and notes last. Between them, the prompt with the most
/// at stake comes first, with all of its findings.
pub fn arrange(findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups = IndexMap::<_, Vec<Finding>>::new();
    for finding in findings {
        let place = finding.prompt.unwrap_or(finding.primary.span);
        groups.entry((urgency(&finding), place)).or_default().push(finding);
    }
    let mut groups: Vec<_> = groups.into_values().map(by_edit).collect();
    groups.sort_by_key(|group| (Reverse(urgency(&group[0])), Reverse(stake(&group[0]))));
    groups.concat()
}

fn harm(finding: &Finding) -> Option<Harm> {
    Some(Rule::named(finding.rule)?.harm())
}

fn urgency(finding: &Finding) -> (bool, bool) {
    let is_loud = finding.severity > Severity::Note;
    (is_loud, is_loud && harm(finding) == Some(Harm::Fault))
}

/// A user's value loses its tokens once a conversation and a clock on every turn, so cost goes first.
fn stake(finding: &Finding) -> impl Ord + use<> {
    let microdollars = finding.usd_lost_per_1000.map(|usd| (usd * 1e6) as u64);
    (microdollars, finding.tokens_lost, finding.severity)
}

/// The findings of one prompt, dearest first, with the misplaced values of each rule as one.
fn by_edit(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| Reverse((finding.severity, stake(finding))));
    let mut edits: Vec<Finding> = Vec::new();
    let mut moves = FxHashMap::default();
    for finding in findings {
        let edit = match harm(&finding) {
            Some(Harm::Misplaced) => *moves.entry(finding.rule).or_insert(edits.len()),
            _ => edits.len(),
        };
        match edits.get_mut(edit) {
            Some(edit) => edit.merged.push(finding),
            None => edits.push(finding),
        }
    }
    edits.iter_mut().for_each(tell_of_merged);
    edits.sort_by_key(|finding| Reverse(stake(finding)));
    edits
}

fn tell_of_merged(finding: &mut Finding) {
    let Finding { merged, message, related, boundaries, steps, .. } = finding;
    merged.sort_by_key(|other| other.primary.span);
    let mut named = FxHashSet::from_iter([&finding.variable]);
    let names: Vec<_> =
        merged.iter().map(|it| &it.variable).filter(|it| named.insert(it)).collect();
    if !names.is_empty() {
        *message += &format!(" (also {})", wording::names(names));
    }
    let mut places: FxHashSet<_> = related.iter().map(|label| label.span).collect();
    places.insert(finding.primary.span);
    let also =
        merged.iter().map(|it| Label::new(it.primary.span, format!("also `{}`", it.variable)));
    related.extend(also.filter(|label| places.insert(label.span)));
    for other in merged.iter() {
        boundaries.extend(&other.boundaries);
        for label in other.related.iter().filter(|label| places.insert(label.span)) {
            steps.push(label.span);
            related.push(label.clone());
        }
    }
}
