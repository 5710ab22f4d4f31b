//! Whether a cache has to do with a model at all, and what it holds.

use super::reads::Reads;
use super::site::Site;
use crate::base::Span;
use crate::extract::inspector::Inspector;
use crate::flow::value::{FrameId, Place};
use crate::form::{Expr, ExprKind, Operator};
use crate::model::cache::{Content, KeyPart};
use crate::semantic::TermKind;

/// Further from the model than this many callers, what is cached is ordinary data.
const MAX_ASCENT: usize = 2;

impl Inspector<'_> {
    /// What the entries are, and where a miss makes one.
    pub fn content(&mut self, site: &Site, reads: &Reads) -> Option<(Content, Span)> {
        let function = self.function(site.frame);
        let is_named = site.lookups.iter().all(|lookup| lookup.is_named);
        if let Some(&(content, call)) = reads.products.first() {
            let is_cache = !self.feeds_on_hit(site, call, content)
                && !self.fails_on_miss(site)
                && (is_named || self.hit_skips(site, call));
            let is_search = content == Content::Embedding
                && (!reads.retrievals.is_empty()
                    || reads.inputs.iter().any(|it| it.way.is_a_filter && !it.way.is_sent));
            let content = if is_search { Content::Context } else { content };
            return is_cache.then(|| (content, self.outermost(call)));
        }
        let work = match site.stores.first() {
            Some(store) => {
                let value = self.origin(*store.operands.first()?);
                if matches!(self.kind(value), TermKind::Parameter(_)) {
                    return None;
                }
                self.outermost(value)
            }
            None => function.name_span,
        };
        let known = self.known;
        let made_by = reads.passed.iter().filter(|&&it| self.call(it).is_some()).take(1);
        let mut names = vec![site.name.clone(), function.name.clone()];
        names.extend(made_by.map(|&call| self.path(call)));
        let is_ordinary = |name: &crate::form::Name| known.ordinary.ends(without_cache(name));
        if names.iter().any(is_ordinary) || !(is_named || site.lookups.iter().all(|it| it.is_slot))
        {
            return None;
        }
        let is_prompt = names.iter().any(|name| self.names_a_prompt(name, site.span));
        let is_tool = function.decorators.iter().any(|decorator| {
            let written =
                self.program.written(decorator.span).split('(').next().unwrap_or_default();
            self.program.known.sinks().tool_makers.ends(written)
        });
        if is_prompt {
            Some((Content::Prompt, work))
        } else if is_named
            && (is_tool || !reads.retrievals.is_empty() || self.reaches_a_model(site))
        {
            Some((Content::Context, work))
        } else {
            None
        }
    }

    fn names_a_prompt(&self, name: &str, span: Span) -> bool {
        self.program.known.sinks().is_prompt_proper(name)
            || self.known.prompts.ends(without_cache(name))
                && self.program.speaks_of_models(span.file)
    }

    /// After `if not row: raise`, the store is a database, whatever it is called.
    fn fails_on_miss(&self, site: &Site) -> bool {
        fn raises(statement: &Expr) -> bool {
            match &statement.kind {
                ExprKind::Block(statements) => statements.iter().any(raises),
                kind => matches!(kind, ExprKind::Raise(_)),
            }
        }
        let is_lookup =
            |place| site.lookups.iter().any(|it| self.chain(it.place).any(|on| on == place));
        self.control(site.frame).branches.iter().any(|branch| {
            let is_empty = match &branch.condition.kind {
                ExprKind::Not(tested) => matches!(tested.kind, ExprKind::Name(_)),
                ExprKind::Binary(Operator::Equal, _, other) => {
                    matches!(other.kind, ExprKind::Nothing)
                }
                _ => false,
            };
            let is_before_work =
                site.stores.iter().all(|it| branch.span.end <= self.outermost(it.place).start);
            let is_of_a_call = |place| {
                self.call(place).is_some()
                    && !is_lookup(place)
                    && self.span(place).start > site.span.end
            };
            is_empty
                && is_before_work
                && raises(branch.then)
                && self.tests(site.frame, branch, is_lookup)
                && !self.tests(site.frame, branch, is_of_a_call)
        })
    }

    /// A conversation's store is read and written around the model too, but it feeds the call.
    fn feeds_on_hit(&self, site: &Site, call: Place, content: Content) -> bool {
        let is_hit = |place: Place| {
            site.lookups.iter().any(|lookup| lookup.place == place && !lookup.is_slot)
        };
        let is_fed = |step: Place| {
            let mut arguments = self.call(step).into_iter().flat_map(|call| &call.arguments);
            arguments.any(|argument| self.depends(step.beside(argument.value), is_hit))
        };
        // The texts that missed are often gathered, and embedded in one call.
        content != Content::Embedding && self.chain(call).any(is_fed)
    }

    pub fn acts_on_hit(&self, site: &Site) -> bool {
        site.stores.iter().any(|store| self.hit_skips(site, store.place))
    }

    fn hit_skips(&self, site: &Site, call: Place) -> bool {
        let is_hit =
            |place| site.lookups.iter().any(|it| self.chain(it.place).any(|on| on == place));
        let work = self.outermost(call);
        let control = self.control(site.frame);
        let is_returned = control.returns.iter().any(|(span, _)| span.contains(site.span));
        let mut guards = control.branches.iter().filter(|branch| branch.guards(work));
        is_returned || guards.any(|branch| self.tests(site.frame, branch, is_hit))
    }

    fn reaches_a_model(&mut self, site: &Site) -> bool {
        let hits: Vec<_> =
            site.lookups.iter().filter_map(|it| self.chain(it.place).last()).collect();
        let name =
            if site.lookups.is_empty() { &site.name } else { &self.function(site.frame).name };
        self.is_sent(site.frame, &hits) || self.is_sent_by_callers(site.frame, name, 0)
    }

    /// Whether any of these values goes into the text of a model call in the same function.
    fn is_sent(&mut self, frame: FrameId, values: &[Place]) -> bool {
        let summary = self.summary(frame);
        let mut may_hold = Vec::new();
        for (id, term) in summary.terms().take_while(|_| !values.is_empty()) {
            let is_made_of_one = term.kind.operands().iter().any(|it| may_hold[it.0 as usize]);
            may_hold.push(is_made_of_one || values.contains(&frame.at(id)));
        }
        summary.calls().any(|(term, _)| {
            let is_text =
                |part| matches!(part, None | Some(KeyPart::SystemPrompt | KeyPart::History));
            may_hold.get(term.0 as usize) == Some(&true)
                && self.calls_a_model(frame.at(term))
                && self.given(frame.at(term)).iter().any(|given| {
                    is_text(self.known.part(&given.name))
                        && !self.known.bookkeeping.is(&given.name)
                        && self.depends(given.place, |it| values.contains(&it))
                })
        })
    }

    fn is_sent_by_callers(&mut self, frame: FrameId, name: &str, ascent: usize) -> bool {
        let program = self.program;
        let file = self.reference(frame).file;
        if name.is_empty() || ascent >= MAX_ASCENT {
            return false;
        }
        let users = program
            .users_of_name(file, name, self.function(frame).owner.as_deref())
            .unwrap_or_default();
        users.into_iter().filter(|it| program.speaks_of_models(it.0.file)).any(|(caller, name)| {
            let caller = self.open(caller);
            let (summary, function) = (self.summary(caller), self.function(caller));
            let calls = summary.calls().filter(|(_, call)| call.name == name);
            let values: Vec<_> = calls.map(|(term, _)| caller.at(term)).collect();
            let is_returned = self.depends(caller.at(summary.result), |it| values.contains(&it));
            self.is_sent(caller, &values)
                || is_returned
                    && (self.names_a_prompt(&function.name, function.span)
                        || self.is_sent_by_callers(caller, &function.name, ascent + 1))
        })
    }
}

/// `prompt_cache` holds prompts.
fn without_cache(name: &str) -> &str {
    let endings = ["cache", "Cache", "CACHE", "cached", "Cached"];
    endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}
