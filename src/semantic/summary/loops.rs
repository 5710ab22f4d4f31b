//! Loops. A body is read once, as any one round, and what it changed is carried past the loop.

use super::alias::ObjectPart;
use super::assign::Assignment;
use super::variables::Changes;
use super::{Builder, Rounds, TermId, TermKind, YIELDED};
use crate::base::Span;
use crate::form::{Expr, ExprKind, Loop, Name, Operator};

/// A loop whose body is being read.
pub struct OpenLoop {
    /// Where its round starts, in the journal of variables and among the open branches.
    mark: usize,
    depth: usize,
    /// Each `break` and `continue`, with its condition and the variables that it leaves.
    jumps: Vec<(Option<TermId>, Changes)>,
    rounds: Rounds,
    /// The hidden variable that follows changes to the item, and the item as the round got it.
    item: Option<(Name, TermId)>,
}

impl Builder<'_> {
    pub(super) fn repeat(&mut self, repeated: &Loop, span: Span, is_statement: bool) -> TermId {
        let (over, list) = match &repeated.over {
            Some(written) => {
                let over = self.value(written);
                (over, self.list_named(written, over))
            }
            None => (self.push(TermKind::Other(Vec::new()), span), None),
        };
        let over_span = repeated.over.as_ref().map_or(span, |over| over.span);
        self.round(over, over_span, span, list, |it, current| {
            it.mark_counters(&repeated.body, current);
            if let Some(key) = &repeated.key {
                let current_key = it.push(TermKind::CurrentKey { current }, key.span);
                it.assign(key, current_key, Assignment::default());
            }
            if let Some(item) = &repeated.item {
                it.assign(item, current, Assignment::default());
                // In `for index, turn in enumerate(turns)`, the item is the last.
                let last =
                    if let ExprKind::List(pair) = &item.kind { pair.last() } else { Some(item) };
                last.and_then(Expr::path).inspect(|name| it.watch_item(name));
            }
            let condition = repeated.condition.as_ref().map(|condition| it.value(condition));
            if let Some(open) = it.open_loops.last_mut() {
                (open.rounds.condition, open.rounds.is_endless) =
                    (condition, repeated.over.is_none());
            }
            if is_statement { it.run(&repeated.body) } else { it.value(&repeated.body) }
        })
    }

    /// Follows the changes that a round makes to its item, so that they reach the list.
    pub(super) fn watch_item(&mut self, name: &Name) {
        let Some(item) = self.variables.get(name).filter(|_| self.code.is_some()) else { return };
        let watcher = self.share(name, item, false);
        self.open_loops
            .last_mut()
            .into_iter()
            .for_each(|open| open.item = Some((watcher.clone(), item)));
    }

    /// Finds `n += 1` and `found = True`, whose variables no round can take to be as they started.
    fn mark_counters(&mut self, body: &Expr, current: TermId) {
        match &body.kind {
            ExprKind::Assign { target, value, .. } if let ExprKind::Name(name) = &target.kind => {
                let start = self.variables.get(name);
                let step = match &value.kind {
                    ExprKind::Binary(sign @ (Operator::Add | Operator::Subtract), before, step)
                        if before.last_name() == Some(name)
                            && let ExprKind::Number(step) = step.kind =>
                    {
                        Some(if *sign == Operator::Add { step as i32 } else { -step as i32 })
                    }
                    ExprKind::Bool(_) if start.is_some() && self.code.is_some() => None,
                    _ => return,
                };
                if start.is_none_or(|start| start < current) {
                    let start = start.unwrap_or(TermId::NOTHING);
                    let counted = self.push(TermKind::Counted { current, start, step }, body.span);
                    self.assign(target, counted, Assignment::default());
                }
            }
            ExprKind::Block(_)
            | ExprKind::Branch { .. }
            | ExprKind::Try(..)
            | ExprKind::Loop(_) => {
                body.for_each_child(&mut |inner| self.mark_counters(inner, current))
            }
            _ => {}
        }
    }

    /// `list` is where the items come from, with its term.
    pub(super) fn round(
        &mut self,
        over: TermId,
        over_span: Span,
        span: Span,
        list: Option<(ObjectPart, TermId)>,
        body: impl FnOnce(&mut Self, TermId) -> TermId,
    ) -> TermId {
        let current = self.push(TermKind::Current { over }, over_span);
        let rounds =
            Rounds { end: current, condition: None, breaks: Vec::new(), is_endless: false };
        let (mark, depth) = (self.variables.mark(), self.guards.len() + 1);
        self.open_loops.push(OpenLoop { mark, depth, jumps: Vec::new(), rounds, item: None });
        let mut round = self.arm(None, span, |it| {
            let value = body(it, current);
            it.merge_jumps(span);
            value
        });
        let open = self.open_loops.pop().expect("it was pushed above");
        self.loops.insert(current, Rounds { end: TermId(self.terms.len() as u32), ..open.rounds });
        let item = open
            .item
            .and_then(|(watcher, before)| Some((before, round.changes.shift_remove(&watcher)?)));
        for (name, after) in round.changes {
            let before = self.variables.get(&name).or((name == YIELDED).then_some(TermId::NOTHING));
            let is_loop_variable = self.is_taken_from(after, current);
            match before {
                Some(before) if !is_loop_variable => {
                    let looped = self.push(TermKind::Looped { current, before, after }, span);
                    self.variables.set(&name, looped);
                }
                None if self.code.is_some() => self.variables.set(&name, after),
                _ => {}
            }
        }
        if let Some(((part, list), (before, after))) = list.zip(item.filter(|it| it.0 != it.1)) {
            let rewritten = self.push(TermKind::Rewritten { list, current, before, after }, span);
            self.write_back(&part, list, rewritten, span);
        }
        match round.value {
            TermId::NOTHING => TermId::NOTHING,
            after => self.push(TermKind::Looped { current, before: TermId::NOTHING, after }, span),
        }
    }

    fn is_taken_from(&self, term: TermId, current: TermId) -> bool {
        match self.terms[term.0 as usize].kind {
            TermKind::Named { value: inner, .. }
            | TermKind::Unpacked(inner, _)
            | TermKind::CurrentKey { current: inner } => self.is_taken_from(inner, current),
            _ => term == current,
        }
    }

    /// A template's loop is its text, which a jump does not take back.
    pub(super) fn jump(&mut self, is_break: bool, span: Span) -> TermId {
        if let Some(&OpenLoop { mark, depth, .. }) = self.open_loops.last()
            && self.code.is_some()
            && !std::mem::replace(&mut self.ended, true)
        {
            let guard = if is_break { self.leave_loop(span) } else { self.guard(depth, span) };
            let changes = self.variables.since(mark);
            self.open_loops.last_mut().expect("it was read above").jumps.push((guard, changes));
        }
        TermId::NOTHING
    }

    /// Notes that the innermost loop ends here, and gives the condition under which it does.
    pub(super) fn leave_loop(&mut self, span: Span) -> Option<TermId> {
        let guard = self.guard(self.open_loops.last()?.depth, span);
        self.open_loops.last_mut()?.rounds.breaks.push(guard);
        guard
    }

    /// Gives each variable the value that it has at the end of a round, however the round ends.
    fn merge_jumps(&mut self, span: Span) {
        let Some(open) = self.open_loops.last_mut() else { return };
        let (mark, jumps) = (open.mark, std::mem::take(&mut open.jumps));
        for (guard, left) in jumps.into_iter().rev() {
            let is_only_way = std::mem::take(&mut self.ended);
            let mut names = self.variables.since(mark);
            names.extend(left.clone());
            for name in names.into_keys() {
                let jumped = left.get(&name).copied().or_else(|| self.variables.at(mark, &name));
                let merged = match (jumped, self.variables.get(&name)) {
                    (Some(jumped), Some(other)) if !is_only_way => {
                        self.choice(guard, jumped, other, span)
                    }
                    (Some(only), _) | (None, Some(only)) => only,
                    (None, None) => continue,
                };
                self.variables.set(&name, merged);
            }
        }
    }
}
