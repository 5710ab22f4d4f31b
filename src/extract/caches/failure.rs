//! Finds what is stored when the work fails.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::access::Access;
use super::reads::Reads;
use super::site::Site;
use crate::base::Span;
use crate::extract::inspector::{Control, Inspector, leaves};
use crate::flow::value::{FrameId, Place};
use crate::form::{Expr, ExprKind, Language, Operator};
use crate::model::cache::{Content, Failure, FailureKind, Lifetime};
use crate::semantic::TermKind;

/// An error that is kept no longer than this is kept on purpose, to spare a failing provider.
const BRIEF: Duration = Duration::from_secs(60);

impl<'w> Inspector<'w> {
    pub fn failure(&mut self, site: &Site, reads: &Reads) -> Option<Failure> {
        let products = reads.products.iter().map(|(_, call)| *call);
        // One call is met on each way to it.
        let mut seen = FxHashSet::default();
        let calls = products.chain(reads.retrievals.iter().copied());
        let calls: Vec<_> =
            calls.filter(|&it| seen.insert((self.span(it), self.outermost(it)))).collect();
        let mut stores: Vec<_> = site.stores.iter().map(Some).collect();
        stores.extend(stores.is_empty().then_some(None));
        for store in stores {
            let lifetime = store.and_then(|store| self.lifetime_at(store));
            let is_brief = site.stores.len() > 1
                && matches!(lifetime, Some(Lifetime::Fixed(ttl)) if ttl <= BRIEF);
            let found = calls.iter().find_map(|&call| self.failure_of(call, store, reads, &calls));
            if found.is_some() && !is_brief {
                return found;
            }
        }
        let &(_, call) = reads.products.iter().find(|(content, _)| *content == Content::Answer)?;
        self.kept_rejection(site).or_else(|| self.truncation(call))
    }

    /// Looks at each function between the store and a call, innermost first.
    fn failure_of(
        &self,
        call: Place,
        store: Option<&Access>,
        reads: &Reads,
        calls: &[Place],
    ) -> Option<Failure> {
        let stored_at = |frame: FrameId| {
            let step = self.chain(store?.place).find(|step| step.frame == frame)?;
            Some(self.span(step))
        };
        let mut found: Option<Failure> = None;
        for step in self.chain(call) {
            let (control, store_span) = (self.control(step.frame), stored_at(step.frame));
            if found.is_some() && self.is_checked(step, &control, store_span, self.span(step)) {
                found = None;
            }
            for (body, handler) in self.handlers(step, &control) {
                let steps = || calls.iter().flat_map(|&it| self.chain(it));
                let is_retry = steps().any(|it| handler.span.contains(self.span(it)));
                let failure = |kind| {
                    Some(Failure {
                        kind,
                        span: first_line(self.program.written(handler.span), handler.span),
                    })
                };
                if store_span.is_some_and(|span| handler.span.contains(span)) && !is_retry {
                    return failure(FailureKind::Fallback);
                }
                let scope = Span { end: handler.span.end, ..body };
                let is_inside_body = store_span.is_some_and(|span| span.start < scope.end);
                if is_retry || is_inside_body || self.is_checked(step, &control, store_span, scope)
                {
                    continue;
                }
                let is_value =
                    |value: &Expr| store.is_none() || !is_blank(value, self.language(step.frame));
                // A handler that only logs goes on to whatever follows a body that returns.
                let falls_through = !leaves(handler)
                    && control.returns.iter().any(|(span, _)| body.contains(*span))
                    && !steps()
                        .any(|it| it.frame == step.frame && self.span(it).start >= scope.end);
                let returns = store_span.is_none()
                    && control.returns.iter().any(|(span, value)| {
                        (handler.span.contains(*span) || falls_through && span.start >= scope.end)
                            && is_value(value)
                    });
                let assigns = reads.passed.iter().any(|&it| {
                    it.frame == step.frame
                        && handler.span.contains(self.span(it))
                        && matches!(self.kind(it), TermKind::Named { value, .. } if value.0 > 0)
                        && !self.is_only_numbers(it)
                });
                let is_looped = control.loops.iter().any(|it| it.contains(scope));
                let is_final =
                    store_span.is_some_and(|span| self.is_in_finally(handler.span, span));
                if returns || assigns && !leaves(handler) {
                    found = failure(FailureKind::Fallback);
                } else if is_final
                    || !leaves(handler) && !is_looped && self.has_loop(&control, body, step)
                {
                    found = failure(FailureKind::Interrupted);
                }
            }
            found = found.or_else(|| self.stand_in(step, reads, &control, store_span));
            if store_span.is_some() {
                break;
            }
        }
        let is_filtered = |step: Place| {
            let is_value = |it| matches!(self.kind(it), TermKind::Parameter(_));
            let control = self.control(step.frame);
            let mut guards = control.branches.iter().filter(|it| it.guards(self.span(step)));
            !self.chain(call).any(|it| it.frame == step.frame)
                && guards.any(|it| self.tests(step.frame, it, is_value))
        };
        found.filter(|_| !store.is_some_and(|store| self.chain(store.place).any(is_filtered)))
    }

    /// Neutral scores in place of a ranking leave the results right.
    fn is_only_numbers(&self, value: Place) -> bool {
        self.depends(value, |it| matches!(self.kind(it), TermKind::Number(_)))
            && !self.depends(value, |it| matches!(self.kind(it), TermKind::Text(_)))
    }

    /// The code that runs when a call fails, each with the code that it guards.
    fn handlers(&self, call: Place, control: &Control<'w>) -> Vec<(Span, &'w Expr)> {
        let span = self.span(call);
        let mut handlers: Vec<_> =
            control.handlers.iter().copied().filter(|(body, _)| body.contains(span)).collect();
        for branch in &control.branches {
            let test: String =
                self.program.written(branch.condition.span).split_whitespace().collect();
            let is_error = test == "err!=nil"
                || test.starts_with("Err(")
                || test.ends_with(".is_err()")
                || (test.starts_with('!') || test.starts_with("not")) && test.ends_with(".ok")
                || test.ends_with("!=200")
                || test.ends_with("!==200");
            let handler = match test.as_str() {
                _ if is_error => branch.then,
                "err==nil" => branch.otherwise,
                _ if test.starts_with("Ok(") => branch.otherwise,
                _ => continue,
            };
            let is_written = !matches!(handler.kind, ExprKind::Nothing | ExprKind::Branch { .. });
            if is_written
                && span.end <= handler.span.start
                && self.tests(call.frame, branch, |it| it == call)
            {
                handlers.push((span, handler));
            }
        }
        handlers
    }

    /// Whether something that comes out of `scope` is tested before the store, or before the
    /// function returns.
    fn is_checked(&self, step: Place, control: &Control, store: Option<Span>, scope: Span) -> bool {
        let end = self.function(step.frame).span.end;
        let target = store.unwrap_or(Span { start: end, end, ..scope });
        let mut guards = control
            .branches
            .iter()
            .filter(|it| it.condition.span.start >= scope.end && it.guards(target));
        guards.any(|branch| self.tests(step.frame, branch, |it| scope.contains(self.span(it))))
    }

    /// Whether the guarded code collects a stream piece by piece.
    fn has_loop(&self, control: &Control, body: Span, call: Place) -> bool {
        let is_stream = |(term, it): (_, &crate::semantic::Term)| {
            matches!(it.kind, TermKind::Current { .. })
                && body.contains(it.span)
                && self.depends(call.beside(term), |on| on == call)
        };
        control.loops.iter().any(|it| body.contains(*it))
            && self.summary(call.frame).terms().any(is_stream)
    }

    fn is_in_finally(&self, before: Span, store: Span) -> bool {
        let between = self.program.written(Span {
            start: before.end.min(store.start),
            end: store.start,
            ..store
        });
        between
            .split_whitespace()
            .collect::<String>()
            .trim_matches(['}', '{', ':'])
            .trim_end_matches("await")
            .trim_end_matches([':', '{'])
            == "finally"
    }

    /// A stand-in for a failed call that needs no handler: `.catch(..)`, or `answer or "Sorry"`.
    fn stand_in(
        &self,
        call: Place,
        reads: &Reads,
        control: &Control,
        store: Option<Span>,
    ) -> Option<Failure> {
        let summary = self.summary(call.frame);
        let is_after_call = |term| self.depends(call.beside(term), |it| it == call);
        let is_stand_in = |place: &&Place| match self.kind(**place) {
            TermKind::Binary(Operator::Or, answer, other) => {
                summary.literal(*other).is_some_and(|text| self.known.apologies.within(text))
                    && is_after_call(*answer)
            }
            TermKind::Call(it) if self.known.fallback_calls.is(&it.name) => {
                let rethrows = it.arguments.iter().any(|it| {
                    ["throw ", "delete(", "reject("]
                        .iter()
                        .any(|word| self.program.written(it.span).contains(word))
                });
                !rethrows
                    && self.subject(**place).is_some_and(|it| {
                        it == call
                            || it.term > call.term
                                && summary.unnamed(it.term).span == self.span(call)
                    })
            }
            _ => false,
        };
        let found = reads.passed.iter().filter(|it| it.frame == call.frame).find(is_stand_in);
        let fallback =
            found.map(|&it| Failure { kind: FailureKind::Fallback, span: self.span(it) });
        let failure = fallback.or_else(|| self.unhandled(call, control, store?))?;
        (!self.is_checked(call, control, store, self.span(call))).then_some(failure)
    }

    /// A store that an error does not stop: in a `finally`, or after Go's `answer, _ :=`.
    fn unhandled(&self, call: Place, control: &Control, store: Span) -> Option<Failure> {
        let span = self.span(call);
        let before = &self.program.text(span.file)[..span.start as usize];
        let is_dropped = self.language(call.frame) == Language::Go && before.ends_with(", _ := ");
        let lead = self.program.written(Span {
            start: span.end.min(store.start),
            end: store.start,
            ..store
        });
        let is_final = lead.rfind("finally").is_some_and(|at| {
            let start = self.function(call.frame).span.start;
            let keyword = Span { start, end: span.end + at as u32, ..span };
            self.is_in_finally(keyword, store) && self.has_loop(control, keyword, call)
        });
        (is_dropped || is_final).then_some(Failure { kind: FailureKind::Interrupted, span })
    }

    /// Whether what is stored is the pending call itself, and not its result.
    pub fn stores_a_promise(&self, store: &Access) -> bool {
        let Some(&value) = store.operands.first() else { return false };
        let term = self.summary(value.frame).unnamed(value.term);
        let TermKind::Call(call) = &term.kind else { return false };
        let before = self.program.text(term.span.file)[..term.span.start as usize]
            .trim_end_matches([' ', '(']);
        let text = self.program.written(term.span);
        let is_task = ["create_task", "ensure_future", "then", "catch", "finally"]
            .contains(&call.name.as_str());
        let is_async = |(_, it): (_, &crate::form::Function)| it.is_async && it.name == call.name;
        !before.ends_with("await")
            && (is_task
                || text.starts_with("(async")
                || self.language(value.frame) == Language::TypeScript
                    && (self.program.functions(term.span.file).any(is_async)
                        || self.known.model_calls.ends(&self.path(value))))
    }

    fn kept_rejection(&self, site: &Site) -> Option<Failure> {
        let store = site.stores.iter().find(|store| self.stores_a_promise(store))?;
        let is_kept = site.stores.len() == 1 && !self.is_invalidated(store.place, &store.name, &[]);
        is_kept.then(|| Failure { kind: FailureKind::Rejection, span: self.span(store.place) })
    }

    fn truncation(&mut self, call: Place) -> Option<Failure> {
        let limit = self.given(call).into_iter().find(|it| self.known.limits.is(&it.name))?;
        let looks = |step: Place| {
            self.known.endings.within(self.program.written(self.function(step.frame).span))
        };
        (!self.chain(call).any(looks))
            .then_some(Failure { kind: FailureKind::Truncated, span: limit.span })
    }
}

/// A lookup takes these for a miss, and Go's callers see the error beside them.
fn is_blank(value: &Expr, language: Language) -> bool {
    match &value.kind {
        ExprKind::Nothing => true,
        ExprKind::List(results) if language == Language::Go => {
            results.last().is_some_and(|error| !matches!(error.kind, ExprKind::Nothing))
        }
        ExprKind::Call(callee, _) => callee.last_name().is_some_and(|name| name == "Err"),
        _ => false,
    }
}

fn first_line(text: &str, span: Span) -> Span {
    let length = text.lines().next().unwrap_or_default().len();
    Span { end: span.start + length as u32, ..span }
}
