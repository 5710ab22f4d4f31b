//! Turns expressions into terms.

use super::assign::{Assignment, root_name};
use super::{Builder, Call, Operand, Passing, TermId, TermKind, YIELDED};
use crate::base::Span;
use crate::form::{self, Entry, Expr, ExprKind, Language, Name, Operator, Type};
use crate::knowledge::{Effect, MARKERS};

impl Builder<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> TermId {
        // A template has no other place to show a variable than where it is written.
        if self.code.is_none()
            && let Some(name) = expr.path()
        {
            let value = self.plain_value(expr);
            return self.push(TermKind::Used { name, value }, expr.span);
        }
        self.plain_value(expr)
    }

    pub(super) fn plain_value(&mut self, expr: &Expr) -> TermId {
        let span = expr.span;
        let kind = match &expr.kind {
            ExprKind::Nothing => return TermId::NOTHING,
            ExprKind::Break => return self.jump(true, span),
            ExprKind::Continue => return self.jump(false, span),
            ExprKind::Bool(value) => TermKind::Bool(*value),
            ExprKind::Number(value) => TermKind::Number(*value),
            ExprKind::Text(text) => TermKind::Text(text.clone()),
            ExprKind::Name(name) => return self.variable(name, span),
            ExprKind::Field(of, name) => {
                let path = expr.path();
                let of = if path.is_some() { self.plain_value(of) } else { self.value(of) };
                TermKind::Field { of, name: name.clone(), path }
            }
            ExprKind::Index(of, key) => TermKind::Index(self.value(of), self.value(key)),
            ExprKind::Slice { of, from, to } => TermKind::Slice {
                of: self.value(of),
                from: from.as_ref().map(|bound| self.value(bound)),
                to: to.as_ref().map(|bound| self.value(bound)),
            },
            ExprKind::Call(callee, arguments) => return self.call(callee, arguments, span, false),
            ExprKind::Concat(pieces) => {
                TermKind::Concat(pieces.iter().map(|it| self.used(it)).collect())
            }
            ExprKind::Binary(Operator::Add, left, right) => {
                TermKind::Binary(Operator::Add, self.used(left), self.used(right))
            }
            ExprKind::Binary(operator, left, right) => {
                TermKind::Binary(*operator, self.value(left), self.value(right))
            }
            ExprKind::Not(inner) => TermKind::Not(self.value(inner)),
            ExprKind::List(items) => {
                TermKind::Concat(items.iter().map(|it| self.item(it)).collect())
            }
            ExprKind::Spread(inner) => return self.used(inner),
            ExprKind::Record(declared, entries) => {
                return self.record(declared.clone(), entries, span);
            }
            ExprKind::Closure(function) => TermKind::Closure(*function),
            ExprKind::Assign { target, value, declared, is_local } => {
                let how = Assignment {
                    declared: declared.clone(),
                    is_to_outer: !is_local,
                    ..Assignment::default()
                };
                let value = self.assignment(target, value, how);
                return if self.code.is_some() { value } else { TermId::NOTHING };
            }
            ExprKind::Branch { condition, then, otherwise } => {
                let condition = self.value(condition);
                return self.branch(
                    Some(condition),
                    span,
                    |it| it.value(then),
                    |it| it.value(otherwise),
                );
            }
            ExprKind::Loop(repeated) => return self.repeat(repeated, span, false),
            ExprKind::Block(statements) => {
                let Some((last, leading)) = statements.split_last() else { return TermId::NOTHING };
                self.statements(leading);
                return self.value(last);
            }
            ExprKind::Try(body, handlers) => return self.attempt(body, handlers),
            ExprKind::Return(result) => {
                let result = self.value(result);
                self.exit(result, span);
                return TermId::NOTHING;
            }
            ExprKind::Yield(item) => return self.produce(item),
            ExprKind::Raise(_) => {
                self.ended = true;
                return TermId::NOTHING;
            }
            ExprKind::Other(inputs) => {
                TermKind::Other(inputs.iter().map(|it| self.value(it)).collect())
            }
            ExprKind::Include(include) => TermKind::Include(self.include(include)),
            ExprKind::Role(role) => TermKind::Role(self.value(role)),
            ExprKind::Breakpoint(breakpoint) => TermKind::Breakpoint(breakpoint.clone()),
            ExprKind::History(name) => TermKind::History(name.clone()),
        };
        self.push(kind, span)
    }

    pub(super) fn variable(&mut self, name: &Name, span: Span) -> TermId {
        self.variables.get(name).unwrap_or_else(|| {
            if self.code.is_none() {
                self.template_inputs.insert(name.clone());
            }
            self.push(TermKind::Free(name.clone()), span)
        })
    }

    /// A value that is put into text or a list here.
    fn used(&mut self, expr: &Expr) -> TermId {
        let value = self.value(expr);
        match self.written_name(expr).filter(|_| self.code.is_some()) {
            Some(name) => self.push(TermKind::Used { name, value }, expr.span),
            None => value,
        }
    }

    fn item(&mut self, expr: &Expr) -> TermId {
        let value = self.used(expr);
        match expr.kind {
            ExprKind::Spread(_) => value,
            _ => self.push(TermKind::Item { key: None, value }, expr.span),
        }
    }

    fn produce(&mut self, item: &Expr) -> TermId {
        let so_far = self.variables.get(&YIELDED).unwrap_or(TermId::NOTHING);
        let item_term = self.item(item);
        let yielded = self.push(TermKind::Concat(vec![so_far, item_term]), item.span);
        self.variables.set(&YIELDED, yielded);
        TermId::NOTHING
    }

    /// Plain keys gather in records; spreads and computed keys stand between them.
    fn record(&mut self, mut declared: Option<Box<Type>>, entries: &[Entry], span: Span) -> TermId {
        let mut pieces = Vec::new();
        let mut plain = Vec::new();
        for entry in entries {
            let value = self.value(&entry.value);
            if let Some(key) = entry.key.as_ref().and_then(Expr::as_text) {
                let span = entry.key.as_ref().map_or(span, |key| key.span);
                plain.push((key.into(), self.placed(key, value, span)));
                continue;
            }
            if !plain.is_empty() || declared.is_some() {
                let entries = std::mem::take(&mut plain);
                pieces
                    .push(self.push(TermKind::Record { declared: declared.take(), entries }, span));
            }
            let key = entry.key.as_ref().map(|key| self.value(key));
            pieces.push(key.map_or(value, |_| self.push(TermKind::Item { key, value }, span)));
        }
        let last = self.push(TermKind::Record { declared, entries: plain }, span);
        if pieces.is_empty() {
            return last;
        }
        pieces.push(last);
        self.push(TermKind::Concat(pieces), span)
    }

    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[form::Argument],
        span: Span,
        is_statement: bool,
    ) -> TermId {
        // `Agent[Context](..)` calls `Agent`.
        if let ExprKind::Index(generic, _) = &callee.kind
            && generic.last_name().is_some_and(|name| {
                name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
            })
        {
            return self.call(generic, arguments, span, is_statement);
        }
        let name = callee.last_name().cloned().unwrap_or_default();
        // `to_thread(ask, question)` calls `ask`.
        let position = [Effect::Forward, Effect::ForwardSecond].iter().position(|&effect| {
            self.code.is_some_and(|it| it.1.may_have(self.language(), &name, |it| it == effect))
        });
        if let Some([function, given @ ..]) = position.and_then(|it| arguments.get(it..)) {
            return self.call(&function.value, given, span, is_statement);
        }
        if let (ExprKind::Field(list, _), "forEach" | "for_each", [function]) =
            (&callee.kind, name.as_str(), arguments)
            && function.value.path().is_some()
        {
            return self.call_for_each(list, &function.value, span);
        }
        if self.language() == Language::Go
            && name == "yield"
            && let Some(last) = arguments.last()
        {
            return self.produce(&last.value);
        }
        let (callee_term, receiver) = match &callee.kind {
            ExprKind::Field(of, name) => {
                let receiver = self.value(of);
                let field =
                    TermKind::Field { of: receiver, name: name.clone(), path: callee.path() };
                (self.push(field, callee.span), Some((&**of, receiver)))
            }
            _ => (self.plain_value(callee), None),
        };
        let language = self.language();
        let mutates = self.code.is_some_and(|(_, library)| library.may_mutate(language, &name));
        let is_own_method = mutates && receiver.is_some() && self.is_variable(callee);
        let may_have = |wanted: fn(Effect) -> bool| {
            self.code.is_some_and(|(_, library)| library.may_have(language, &name, wanted))
        };
        let writes_to_argument = may_have(|it| matches!(it, Effect::Execute | Effect::Decode));
        let sorts = may_have(|it| it == Effect::SortInPlace);
        let is_meant = is_statement || mutates;
        let may_change = is_meant || self.code.is_some() && !may_have(|_| true);
        let passed: Vec<_> = arguments.iter().map(|it| self.argument(it, is_own_method)).collect();
        let values: Vec<_> = passed.iter().map(|argument| argument.value).collect();
        let call =
            self.push(TermKind::Call(Call { callee: callee_term, name, arguments: passed }), span);

        self.run_local_function(callee_term, &values);
        let terms = self.terms.len();
        self.run_callbacks(callee, arguments, receiver.map(|(_, term)| term), span);
        // After `blocks.forEach(mark)`, the callback's writes are the call's changes.
        if let Some((place, before)) = receiver.filter(|_| may_change && self.terms.len() == terms)
        {
            self.change(place, before, call, None, is_meant);
        }
        for (index, argument) in arguments.iter().enumerate().filter(|_| may_change) {
            match root_name(callee) {
                Some(holder) if is_own_method && !writes_to_argument => {
                    self.hold(holder, &argument.value)
                }
                _ if sorts => {
                    let (list, before) = self.unconverted(&argument.value, values[index]);
                    self.change(list, before, call, Some(index), is_meant)
                }
                _ => self.change(&argument.value, values[index], call, Some(index), is_meant),
            }
        }
        call
    }

    /// Go's `sort.Sort(byName(list))` sorts the list.
    fn unconverted<'e>(&self, list: &'e Expr, term: TermId) -> (&'e Expr, TermId) {
        match (&list.kind, &self.terms[term.0 as usize].kind) {
            (ExprKind::Call(_, written), TermKind::Call(call)) if let [inner] = &written[..] => {
                self.unconverted(&inner.value, call.arguments[0].value)
            }
            _ => (list, term),
        }
    }

    /// `list.forEach(mark)` is a loop that calls `mark`.
    fn call_for_each(&mut self, list: &Expr, function: &Expr, span: Span) -> TermId {
        let item = Expr::new(ExprKind::Name("$item".into()), list.span);
        let argument = form::Argument { keyword: None, value: item.clone() };
        let body =
            Expr::new(ExprKind::Call(function.clone().into(), vec![argument]), function.span);
        let rounds = form::Loop {
            item: Some(item),
            key: None,
            over: Some(list.clone()),
            condition: None,
            body,
        };
        self.repeat(&rounds, span, true)
    }

    fn argument(&mut self, argument: &form::Argument, is_added: bool) -> Operand {
        let passing = match (&argument.keyword, &argument.value.kind) {
            (Some(keyword), _) => Passing::Keyword(keyword.clone()),
            (None, ExprKind::Spread(_)) => Passing::Spread,
            (None, _) => Passing::Position,
        };
        let value = if is_added { self.used(&argument.value) } else { self.value(&argument.value) };
        let value = argument
            .keyword
            .as_ref()
            .map_or(value, |key| self.placed(key, value, argument.value.span));
        Operand { passing, value, span: argument.value.span }
    }

    /// One marker may be put on many blocks, and is reported at each key and not where it is made.
    fn placed(&mut self, key: &str, value: TermId, span: Span) -> TermId {
        let is_literal = matches!(
            self.terms[value.0 as usize].kind,
            TermKind::Record { .. } | TermKind::Concat(_)
        );
        let is_marker =
            || MARKERS.spelling(key).is_some() || !is_literal && MARKERS.translated.is(key);
        match self.code.is_some() && value != TermId::NOTHING && is_marker() {
            true => self.push(TermKind::Named { name: key.into(), value, declared: None }, span),
            false => value,
        }
    }

    fn include(&mut self, include: &form::Include) -> TermId {
        let values: Vec<_> = include.bindings.iter().map(|(_, value)| self.value(value)).collect();
        let mark = self.variables.mark();
        for ((name, _), value) in include.bindings.iter().zip(values) {
            self.variables.set(name, value);
        }
        let body = self.value(&include.body);
        for (name, value) in self.variables.rewind(mark) {
            if !include.bindings.iter().any(|(bound, _)| *bound == name) {
                self.variables.set(&name, value);
            }
        }
        body
    }

    /// What a reader would call this value: its path, or that of the variable that it is made from.
    fn written_name(&self, expr: &Expr) -> Option<Name> {
        match &expr.kind {
            ExprKind::Name(name) | ExprKind::Field(_, name) => {
                Some(expr.path().unwrap_or_else(|| name.clone()))
            }
            ExprKind::Call(callee, arguments) => {
                let (_, library) = self.code?;
                let is_library = library.may_have(self.language(), callee.last_name()?, |_| true);
                let subject = match &callee.kind {
                    ExprKind::Field(subject, _)
                        if subject.path().is_none() || is_library && self.is_variable(subject) =>
                    {
                        self.written_name(subject)
                    }
                    _ => None,
                };
                let first = || arguments.first().filter(|_| is_library || callee.path().is_none());
                let called = || Some(callee.path()? + "()");
                subject.or_else(|| self.written_name(&first()?.value)).or_else(called)
            }
            ExprKind::Index(of, _) | ExprKind::Slice { of, .. } => self.written_name(of),
            ExprKind::Binary(operator, left, right) if *operator != Operator::Add => {
                self.written_name(left).or_else(|| self.written_name(right))
            }
            ExprKind::Branch { then, otherwise, .. } => {
                self.written_name(then).or_else(|| self.written_name(otherwise))
            }
            _ => None,
        }
    }
}
