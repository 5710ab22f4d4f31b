//! Branches, callbacks and returns.

use super::alias::ObjectPart;
use super::assign::root_name;
use super::variables::Changes;
use super::{Builder, Exit, Term, TermId, TermKind};
use crate::base::Span;
use crate::form::{self, Expr, ExprKind, Function, Name, Operator};
use crate::knowledge::Effect;

/// What one arm of a branch did.
pub struct Arm {
    pub value: TermId,
    pub changes: Changes,
    ended: bool,
}

impl Builder<'_> {
    pub(super) fn statements(&mut self, statements: &[Expr]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Expr) {
        let span = statement.span;
        match &statement.kind {
            ExprKind::Call(callee, arguments) => {
                let call = self.call(callee, arguments, span, true);
                self.statements.push(call);
            }
            ExprKind::Block(statements) => self.statements(statements),
            ExprKind::Loop(repeated) => drop(self.repeat(repeated, span, true)),
            ExprKind::Branch { condition, then, otherwise } => {
                let condition = self.value(condition);
                self.branch(Some(condition), span, |it| it.run(then), |it| it.run(otherwise));
            }
            _ => drop(self.value(statement)),
        }
    }

    pub(super) fn run(&mut self, statement: &Expr) -> TermId {
        self.statement(statement);
        TermId::NOTHING
    }

    pub(super) fn branch(
        &mut self,
        condition: Option<TermId>,
        span: Span,
        then: impl FnOnce(&mut Self) -> TermId,
        otherwise: impl FnOnce(&mut Self) -> TermId,
    ) -> TermId {
        let negation = condition.map(|condition| self.push(TermKind::Not(condition), span));
        let then = self.arm(condition, span, then);
        let otherwise = self.arm(negation, span, otherwise);
        match (then.ended, otherwise.ended) {
            (true, _) => self.go_on_with(otherwise, then),
            (false, true) => self.go_on_with(then, otherwise),
            (false, false) => {
                let only_otherwise =
                    otherwise.changes.keys().filter(|name| !then.changes.contains_key(*name));
                for name in then.changes.keys().chain(only_otherwise) {
                    let before = self.value_before(name, span);
                    let [then, otherwise] =
                        [&then, &otherwise].map(|arm| *arm.changes.get(name).unwrap_or(&before));
                    let merged = self.choice(condition, then, otherwise, span);
                    self.variables.set(name, merged);
                }
                self.choice(condition, then.value, otherwise.value, span)
            }
        }
    }

    /// A template may set a variable on one path that its caller passes on the other.
    fn value_before(&mut self, name: &Name, span: Span) -> TermId {
        if self.template_inputs.contains(name) {
            return self.variable(name, span);
        }
        self.variables.get(name).unwrap_or(TermId::NOTHING)
    }

    pub(super) fn arm(
        &mut self,
        condition: Option<TermId>,
        span: Span,
        run: impl FnOnce(&mut Self) -> TermId,
    ) -> Arm {
        let (mark, outer_ended) = (self.variables.mark(), self.ended);
        let condition = condition.unwrap_or_else(|| self.push(TermKind::Other(Vec::new()), span));
        self.guards.push(condition);
        let value = run(self);
        self.guards.pop();
        let ended = std::mem::replace(&mut self.ended, outer_ended);
        Arm { value, changes: self.variables.rewind(mark), ended }
    }

    /// What must hold for the current statement to run, leaving out the first few open branches.
    pub(super) fn guard(&mut self, skipped: usize, span: Span) -> Option<TermId> {
        let conditions = self.guards[skipped..].to_vec();
        conditions
            .into_iter()
            .reduce(|all, next| self.push(TermKind::Binary(Operator::And, all, next), span))
    }

    fn go_on_with(&mut self, live: Arm, ended: Arm) -> TermId {
        self.abandoned.extend(ended.changes);
        live.changes.iter().for_each(|(name, value)| self.variables.set(name, *value));
        self.ended |= live.ended;
        live.value
    }

    pub(super) fn choice(
        &mut self,
        condition: Option<TermId>,
        then: TermId,
        otherwise: TermId,
        span: Span,
    ) -> TermId {
        if then == otherwise {
            return then;
        }
        self.push(TermKind::Choice { condition, then, otherwise }, span)
    }

    /// Each handler may run after the body, even after one that returns.
    pub(super) fn attempt(&mut self, body: &Expr, handlers: &[Expr]) -> TermId {
        let Some((last, earlier)) = handlers.split_last() else { return self.run(body) };
        self.branch(None, last.span, |it| it.attempt(body, earlier), |it| it.run(last))
    }

    /// A callback that adds to this function's variables, as in `forEach`, is read as a loop.
    pub(super) fn run_callbacks(
        &mut self,
        callee: &Expr,
        arguments: &[form::Argument],
        receiver: Option<TermId>,
        span: Span,
    ) {
        let Some((module, _)) = self.code else { return };
        let is_goroutine = callee.path().is_some_and(|name| name == "go");
        for argument in arguments {
            let function = match &argument.value.kind {
                ExprKind::Closure(id) if receiver.is_some() => id,
                ExprKind::Call(started, _)
                    if is_goroutine && let ExprKind::Closure(id) = &started.kind =>
                {
                    id
                }
                _ => continue,
            };
            let function = &module.functions[function.0 as usize];
            let item = function.parameters.first().map(|it| &it.name);
            if !function.body.iter().any(|statement| self.changes_a_variable(statement, item)) {
                continue;
            }
            let mut over = receiver.unwrap_or(TermId::NOTHING);
            let walks_a_list =
                callee.last_name().is_some_and(|name| name == "map" || name == "forEach");
            // One goroutine alone keeps its order. A group's `Go` starts one too.
            let starts_one = is_goroutine || callee.last_name().is_some_and(|name| name == "Go");
            let is_a_start = |it: &&Term| matches!(&it.kind, TermKind::Call(call) if call.name.eq_ignore_ascii_case("go"));
            let has_rivals =
                || !self.open_loops.is_empty() || self.terms.iter().filter(is_a_start).count() > 1;
            if starts_one && has_rivals() || !function.waits.is_empty() && walks_a_list {
                over = self.push(TermKind::Concurrent(over), span);
            }
            let over_span = match &callee.kind {
                ExprKind::Field(of, _) => of.span,
                _ => span,
            };
            let list = match (&callee.kind, receiver) {
                (ExprKind::Field(list, _), Some(term)) => self.list_named(list, term),
                _ => None,
            };
            self.run_callback(function, over, list, over_span, span);
        }
    }

    fn run_callback(
        &mut self,
        function: &Function,
        over: TermId,
        list: Option<(ObjectPart, TermId)>,
        over_span: Span,
        span: Span,
    ) {
        let exits = self.exits.len();
        self.round(over, over_span, span, list, |it, current| {
            for (index, parameter) in function.parameters.iter().enumerate() {
                let key = || it.push(TermKind::CurrentKey { current }, parameter.span);
                let value = (index > 0).then(key).unwrap_or(current);
                let name = parameter.name.clone();
                let named =
                    it.push(TermKind::Named { name, value, declared: None }, parameter.span);
                it.rebind(&parameter.name, None, true, false);
                it.variables.set(&parameter.name, named);
                if index == 0 {
                    it.watch_item(&parameter.name);
                }
            }
            it.statements(&function.body);
            TermId::NOTHING
        });
        self.exits.truncate(exits);
    }

    /// A local helper that adds to this function's variables is read in place of its call.
    pub(super) fn run_local_function(&mut self, callee: TermId, arguments: &[TermId]) {
        // Each call copies its terms, so helpers that call helpers would multiply.
        const MAX_TERMS: usize = 100_000;
        let (Some((module, _)), TermKind::Named { value, .. }) =
            (self.code, &self.terms[callee.0 as usize].kind)
        else {
            return;
        };
        let TermKind::Closure(id) = self.terms[value.0 as usize].kind else { return };
        let function = &module.functions[id.0 as usize];
        let is_a_helper = self.terms.len() < MAX_TERMS && !self.inlined.contains(&id);
        if !is_a_helper
            || !function.body.iter().any(|statement| self.changes_a_variable(statement, None))
        {
            return;
        }
        let exits = self.exits.len();
        self.inlined.push(id);
        let run = self.arm(None, function.span, |it| {
            function
                .parameters
                .iter()
                .zip(arguments)
                .for_each(|(parameter, &value)| it.variables.set(&parameter.name, value));
            it.statements(&function.body);
            TermId::NOTHING
        });
        self.inlined.pop();
        self.exits.truncate(exits);
        for (name, value) in run.changes {
            if self.variables.get(&name).is_some()
                && !function.parameters.iter().any(|parameter| parameter.name == name)
            {
                self.variables.set(&name, value);
            }
        }
    }

    /// The same for changes to the item that a callback is given.
    fn changes_a_variable(&self, expr: &Expr, item: Option<&Name>) -> bool {
        let is_known = |place| {
            root_name(place)
                .is_some_and(|name| Some(name) == item || self.variables.get(name).is_some())
        };
        let mut changes = match (&expr.kind, self.code) {
            (ExprKind::Assign { target, is_local, .. }, _) => !is_local && is_known(target),
            (ExprKind::Call(callee, arguments), Some((module, library))) => {
                let effect = callee.path().and_then(|it| library.function(module.language, &it));
                match arguments.first() {
                    Some(subject) if effect == Some(Effect::MergeInPlace) => {
                        is_known(&subject.value)
                    }
                    _ => {
                        is_known(callee)
                            && callee
                                .last_name()
                                .is_some_and(|name| library.may_mutate(module.language, name))
                    }
                }
            }
            _ => false,
        };
        expr.for_each_child(&mut |child| changes = changes || self.changes_a_variable(child, item));
        changes
    }

    pub(super) fn exit(&mut self, result: TermId, span: Span) {
        if !std::mem::replace(&mut self.ended, true) {
            let current = |name: &Name| self.variables.get(name).unwrap_or(TermId::NOTHING);
            let outputs = self.outputs.iter().map(current).collect();
            self.leave_loop(span);
            let guard = self.guard(0, span);
            self.exits.push(Exit { guard, span, result, outputs });
        }
    }

    /// One term for something that each exit has its own value of.
    pub(super) fn merge_exits(&mut self, pick: impl Fn(&Exit) -> TermId) -> TermId {
        let picked: Vec<_> =
            self.exits.iter().rev().map(|exit| (exit.guard, pick(exit), exit.span)).collect();
        let Some((&(_, last, _), earlier)) = picked.split_first() else { return TermId::NOTHING };
        earlier
            .iter()
            .fold(last, |rest, &(guard, value, span)| self.choice(guard, value, rest, span))
    }
}
