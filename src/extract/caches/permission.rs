//! Finds a permission check that a hit skips.

use super::site::Site;
use crate::base::Span;
use crate::extract::inspector::{Branch, Control, Inspector, leaves};
use crate::flow::value::{FrameId, Place};

impl Inspector<'_> {
    pub fn late_check(&self, site: &Site, work: Span) -> Option<Span> {
        let control = self.control(site.frame);
        let checks = self.checks(site.frame, &control, work);
        if site.lookups.is_empty() {
            return checks.first().copied();
        }
        let is_hit =
            |place: Place| site.lookups.iter().any(|it| self.chain(it.place).any(|on| on == place));
        let on_hit: Vec<_> =
            control.branches.iter().filter(|it| self.tests(site.frame, it, is_hit)).collect();
        let is_only_on_miss = |&check: &Span| {
            let skips = |branch: &&Branch| match branch.arm_with(check) {
                Some(arm) => arm.span.contains(work),
                None => branch.guards(check) && !branch.span.contains(work),
            };
            let mut returns = control.returns.iter().map(|(span, _)| span);
            on_hit.iter().any(skips)
                || returns.any(|it| it.contains(site.span) && it.end <= check.start)
        };
        let (late, early): (Vec<_>, Vec<_>) = checks.into_iter().partition(is_only_on_miss);
        let name = |span: Span| self.program.written(span).split('(').next();
        late.into_iter().find(|&late| early.iter().all(|&early| name(early) != name(late)))
    }

    /// The places where a function may refuse its caller, in order.
    fn checks(&self, frame: FrameId, control: &Control, work: Span) -> Vec<Span> {
        let known = self.known;
        let exits: Vec<_> = control
            .branches
            .iter()
            .filter(|it| leaves(it.then) && !it.span.contains(work))
            .collect();
        // A check whose result only picks a prompt or a model refuses no one.
        let refuses = |&check: &Span| {
            let before = &self.program.text(check.file)[..check.start as usize];
            let line = before.rsplit('\n').next().unwrap_or_default().trim();
            ["", "await"].contains(&line)
                || exits.iter().any(|it| self.tests(frame, it, |on| self.span(on) == check))
        };
        let calls = self.summary(frame).calls().filter(|(_, call)| known.is_check(&call.name));
        let calls: Vec<_> =
            calls.map(|(term, _)| self.span(frame.at(term))).filter(refuses).collect();
        let refusals = exits.iter().filter(|branch| {
            let text = self.program.written(branch.then.span);
            let is_about_caller = |place| self.principal_named(place).is_some();
            (known.refusals.within(text) || text.contains("403"))
                && !calls.iter().any(|&call| branch.span.contains(call))
                && self.tests(frame, branch, is_about_caller)
        });
        let mut checks: Vec<_> = refusals.map(|branch| branch.condition.span).collect();
        checks.extend(&calls);
        checks.sort_unstable();
        checks
    }
}
