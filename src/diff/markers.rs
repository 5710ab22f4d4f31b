//! Follows each breakpoint through the edits to the text around it.

use std::ops::RangeInclusive;

use super::outline::{Edit, Marker};

/// Each marker with its other version, if it has one, and whether it has moved.
pub(super) fn follow<'a>(
    old: &[Marker<'a>],
    new: &[Marker<'a>],
    edits: &[Edit],
) -> Vec<(Option<Marker<'a>>, Option<Marker<'a>>, bool)> {
    let (mut followed, mut displaced, mut left) = (Vec::new(), Vec::new(), new.to_vec());
    for &marker in old {
        let places = places_now(marker.after, edits);
        match left.iter().position(|it| places.contains(&it.after)) {
            Some(index) => followed.push((Some(marker), Some(left.remove(index)), false)),
            None => displaced.push(marker),
        }
    }
    let others = 0..displaced.len().max(left.len());
    followed.extend(others.map(|at| (displaced.get(at).copied(), left.get(at).copied(), true)));
    followed
}

/// Where a gap between two old units may be among the new ones.
fn places_now(gap: usize, edits: &[Edit]) -> RangeInclusive<usize> {
    match edits.iter().rfind(|edit| edit.old.start <= gap) {
        Some(edit) if gap <= edit.old.end => edit.new.start..=edit.new.end,
        Some(edit) => gap - edit.old.end + edit.new.end..=gap - edit.old.end + edit.new.end,
        None => gap..=gap,
    }
}
