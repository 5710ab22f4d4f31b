//! Walks back from the place where an order is read to the collections that it comes from.
//!
//! In `lines.extend(tags); "\n".join(lines)` the order is read from `lines`, and the sort belongs
//! around `tags`. The walk may take in too much, since a sort is proved safe wherever it is put.

use std::ptr;

use rustc_hash::FxHashSet;

use super::outline::{Origin, Site};
use super::shape::Shape;
use super::sources::{Callee, Sources};
use crate::form::ExprKind;

/// In expressions, for one finding.
const MAX_STEPS: usize = 20_000;

/// The expressions that feed `start` and pass the test, without what feeds them in turn.
pub fn feeding<'a>(
    sources: &Sources<'a>,
    start: Site<'a>,
    is_wanted: impl Fn(Site<'a>) -> bool,
) -> Vec<Site<'a>> {
    // Each with whether its function was entered through a call, whose arguments are walked anyway.
    let mut waiting = vec![(start, false)];
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((site, is_called)) = waiting.pop().filter(|_| seen.len() < MAX_STEPS) {
        if !seen.insert(ptr::from_ref(site.expr).cast::<()>()) {
            continue;
        } else if is_wanted(site) {
            found.push(site);
            continue;
        }
        let mut next = Vec::new();
        site.expr.for_each_child(&mut |child| next.push(site.with(child)));
        if let Some((file, variable, bindings)) = sources.variable(site) {
            for binding in bindings {
                match binding.origin {
                    Origin::Value(it) | Origin::Item(it) | Origin::Part(it) => {
                        next.push(file.site(it))
                    }
                    Origin::Parameter(function, position) if !is_called => {
                        next.extend(sources.arguments(Callee { file, function }, position));
                    }
                    Origin::Parameter(..) => {}
                }
            }
            if seen.insert(ptr::from_ref(variable).cast()) {
                let uses = variable.uses.iter().map(|it| file.site(it));
                next.extend(uses.flat_map(|it| stored(it, file.is_typed())));
            }
        } else if let ExprKind::Field(of, name) = &site.expr.kind
            && let Shape::Object(class) = sources.shape(site.with(of))
        {
            next.extend(class.file.fields(name).flat_map(|it| stored(it, true)));
        }
        waiting.extend(next.into_iter().map(|it| (it, is_called)));
        if let Some(Callee { file, function }) = sources.callee(site) {
            waiting.extend(file.results(function).map(|it| (it, true)));
        }
    }
    found
}

/// What this use of a variable or field puts in it.
fn stored(site: Site, with_assignments: bool) -> impl Iterator<Item = Site> {
    let arguments = site.method_call().and_then(Site::call).into_iter().flat_map(|it| it.1);
    let assigned = site.assigned().filter(|_| with_assignments).map(|it| it.0);
    arguments.map(move |it| site.with(&it.value)).chain(assigned)
}
