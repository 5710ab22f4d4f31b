//! What differs between two sequences, as git finds it.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Interner};

/// Some items of the old sequence, and those of the new one that took their place.
pub struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// In order. Each has an unchanged item between it and the next.
pub fn between<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Change> {
    let mut input =
        InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len()) };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Change { old: range(hunk.before), new: range(hunk.after) }).collect()
}
