//! Finds the functions that are started several times side by side.
//!
//! ```ts
//! async connect(url) { const tools = await list(url); this.tools.push(...tools); }
//! async start() { await Promise.all(this.urls.map((url) => this.connect(url))); }
//! ```

use super::{Call, FunctionRef, Program, TermKind};
use crate::base::Span;
use crate::form::{Expr, ExprKind, Function};
use crate::knowledge::HINTS;

/// From a helper that stores, by the function that waits, to the callback that starts that.
const MAX_CALLS: usize = 2;

impl Program<'_> {
    /// The call that starts runs which get to a place in any order, as each waits on its way there.
    pub fn race_to(&self, function: FunctionRef, place: Span) -> Option<Span> {
        self.race(function, place, false, MAX_CALLS).filter(|_| !self.only_updates(function))
    }

    /// `servers.set(name, { ...servers.get(name), status })` leaves a key where it was.
    fn only_updates(&self, function: FunctionRef) -> bool {
        let summary = self.summary(function);
        summary.calls().any(|(store, call)| {
            let read = summary.path(store).strip_suffix(".set").map(|it| format!("{it}.get"));
            read.zip(call.arguments.last()).is_some_and(|(read, stored)| {
                summary.depends(stored.value, |it| summary.path(it) == read)
            })
        })
    }

    fn race(&self, function: FunctionRef, place: Span, waits: bool, calls: usize) -> Option<Span> {
        let definition = self.function(function);
        let waits = waits || definition.waits.iter().any(|&it| it < place.end);
        if definition.name.is_empty() {
            let summary = self.summary(FunctionRef { id: definition.parent?, ..function });
            let is_it =
                |it| matches!(summary.term(it).kind, TermKind::Closure(id) if id == function.id);
            let (walk, _) = summary.calls().find(|(_, call)| {
                waits
                    && ["map", "forEach"].contains(&call.name.as_str())
                    && call.arguments.iter().any(|it| is_it(it.value))
            })?;
            return Some(summary.term(walk).span);
        }
        let calls = calls.checked_sub(1)?;
        self.functions_mentioning(function.file, &definition.name).into_iter().find_map(|caller| {
            let summary = self.summary(caller);
            // `agent.run()` for each of several agents writes to no shared object.
            let is_own = |call: &Call| match summary.term(call.callee).kind {
                TermKind::Field { of, .. } => Some(summary.path(of)) == definition.receiver,
                _ => definition.receiver.is_none(),
            };
            let own = summary.calls().filter(|it| it.1.name == definition.name && is_own(it.1));
            let own = Vec::from_iter(own.map(|it| summary.term(it.0).span));
            let last = *own.last()?;
            let loops = loops_without_a_wait(self.function(caller));
            let many = own.iter().find(|&&call| waits && loops.iter().any(|it| it.contains(call)));
            let spawns = summary.calls().filter(|it| HINTS.spawners.is(&it.1.name));
            let mut spawns = spawns.map(|it| summary.term(it.0).span);
            many.and_then(|call| spawns.find(|it| it.end >= call.end))
                .or_else(|| self.race(caller, last, waits, calls))
        })
    }
}

/// A loop that waits has ended one round's work before it starts the next.
fn loops_without_a_wait(function: &Function) -> Vec<Span> {
    fn gather(expr: &Expr, loops: &mut Vec<Span>) {
        loops.extend(matches!(expr.kind, ExprKind::Loop(_)).then_some(expr.span));
        expr.for_each_child(&mut |child| gather(child, loops));
    }
    let mut loops = Vec::new();
    function.body.iter().for_each(|it| gather(it, &mut loops));
    loops.retain(|it| !function.waits.iter().any(|at| (it.start..it.end).contains(at)));
    loops
}
