//! Python's statements and `match` patterns.

use ruff_python_ast::{self as ast, Expr as Py, Pattern, Stmt};
use ruff_text_size::Ranged;

use super::Python;
use super::expressions::operator;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Expr, ExprKind, Operator, Type};

impl Python<'_> {
    pub(super) fn statements(&mut self, nodes: &[Stmt]) -> Vec<Expr> {
        let mut out = Vec::with_capacity(nodes.len());
        self.extend(nodes, &mut out);
        out
    }

    pub(super) fn extend(&mut self, nodes: &[Stmt], out: &mut Vec<Expr>) {
        for node in nodes {
            let span = self.span(node);
            self.descend(span, |this| this.statement(node, span, out));
        }
    }

    fn block(&mut self, nodes: &[Stmt], outer: Span) -> Expr {
        let ends = nodes.first().zip(nodes.last());
        let span =
            ends.map_or(outer, |(first, last)| self.span(&first.range().cover(last.range())));
        make::block(self.statements(nodes), span)
    }

    fn statement(&mut self, node: &Stmt, span: Span, out: &mut Vec<Expr>) {
        match node {
            Stmt::Expr(it) if it.value.is_string_literal_expr() => {}
            Stmt::Expr(it) => out.push(self.expr(&it.value)),
            Stmt::Assign(it) => self.assign_all(it, span, out),
            Stmt::AnnAssign(it) if it.value.is_none() && !it.target.is_name_expr() => {}
            Stmt::AnnAssign(it) => {
                let declared = self.declared(&it.annotation);
                let value = self.optional(it.value.as_deref(), span);
                out.push(self.assign(&it.target, declared, value, span));
            }
            Stmt::AugAssign(it) => {
                let value = make::binary(
                    operator(it.op),
                    self.expr(&it.target),
                    self.expr(&it.value),
                    span,
                );
                out.push(self.assign(&it.target, None, value, span));
            }
            Stmt::Delete(it) => {
                out.extend(
                    it.targets.iter().map(|it| self.assign(it, None, make::nothing(span), span)),
                );
            }
            Stmt::Return(it) => {
                out.push(make::unary(
                    ExprKind::Return,
                    self.optional(it.value.as_deref(), span),
                    span,
                ));
            }
            Stmt::Raise(it) => {
                out.push(make::unary(
                    ExprKind::Raise,
                    self.optional(it.exc.as_deref(), span),
                    span,
                ));
            }
            Stmt::If(it) => out.push(self.conditional(it, span)),
            Stmt::Match(it) => self.matching(it, span, out),
            Stmt::For(it) => {
                let (item, over) = (self.expr(&it.target), self.expr(&it.iter));
                out.push(make::for_each(item, over, self.block(&it.body, span), span));
                self.loop_else(&it.orelse, span, out);
            }
            Stmt::While(it) => {
                out.push(make::repeat_while(
                    Some(self.expr(&it.test)),
                    self.block(&it.body, span),
                    span,
                ));
                self.loop_else(&it.orelse, span, out);
            }
            Stmt::With(it) => self.with(it, out),
            Stmt::Try(it) => self.attempt(it, span, out),
            Stmt::FunctionDef(it) => {
                let id = self.function(it, None);
                out.push(self.builder.bind_function(id));
                self.register(&it.name, &it.decorator_list, out);
            }
            Stmt::ClassDef(it) => {
                self.class(it);
                self.register(&it.name, &it.decorator_list, out);
            }
            Stmt::TypeAlias(it) => self.alias(it),
            Stmt::Import(it) => it.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(it) => self.import_from(it),
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.outer_names.extend(names.iter().map(|name| name.as_str().into()));
            }
            Stmt::Break(_) => out.push(Expr::new(ExprKind::Break, span)),
            Stmt::Continue(_) => out.push(Expr::new(ExprKind::Continue, span)),
            Stmt::Assert(_) | Stmt::Pass(_) | Stmt::IpyEscapeCommand(_) => {}
        }
    }

    pub(super) fn assign(
        &mut self,
        target: &Py,
        declared: Option<Type>,
        value: Expr,
        span: Span,
    ) -> Expr {
        let target = self.expr(target);
        let is_local = self.is_local(&target);
        self.builder.assignment(target, declared, value, is_local, span)
    }

    fn is_local(&self, target: &Expr) -> bool {
        match &target.kind {
            ExprKind::Name(name) => !self.outer_names.contains(name),
            ExprKind::List(targets) => targets.iter().any(|target| self.is_local(target)),
            _ => false,
        }
    }

    /// In `a = b = value`, the later targets take the first.
    fn assign_all(&mut self, node: &ast::StmtAssign, span: Span, out: &mut Vec<Expr>) {
        let Some((first, rest)) = node.targets.split_first() else { return };
        let value = self.expr(&node.value);
        out.push(self.assign(first, None, value, span));
        for target in rest {
            let value = self.expr(first);
            out.push(self.assign(target, None, value, span));
        }
    }

    fn conditional(&mut self, node: &ast::StmtIf, span: Span) -> Expr {
        let mut arms = vec![(self.expr(&node.test), self.block(&node.body, span))];
        let mut otherwise = make::nothing(span);
        for clause in &node.elif_else_clauses {
            match &clause.test {
                Some(test) => arms.push((self.expr(test), self.block(&clause.body, span))),
                None => otherwise = self.block(&clause.body, span),
            }
        }
        make::branches(arms, otherwise, span)
    }

    /// It runs only if the loop did not break.
    fn loop_else(&mut self, body: &[Stmt], span: Span, out: &mut Vec<Expr>) {
        if !body.is_empty() {
            let body = self.block(body, span);
            out.push(make::branch(make::other(Vec::new(), span), body, make::nothing(span), span));
        }
    }

    fn with(&mut self, node: &ast::StmtWith, out: &mut Vec<Expr>) {
        for item in &node.items {
            let value = self.expr(&item.context_expr);
            out.push(match &item.optional_vars {
                Some(target) => self.assign(target, None, value, self.span(item)),
                None => value,
            });
        }
        self.extend(&node.body, out);
    }

    fn attempt(&mut self, node: &ast::StmtTry, span: Span, out: &mut Vec<Expr>) {
        let mut body = self.statements(&node.body);
        self.extend(&node.orelse, &mut body);
        let handlers = node.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| {
            let mut statements = Vec::new();
            let error = make::other(Vec::new(), self.span(handler));
            self.capture(handler.name.as_ref(), &error, &mut statements);
            self.extend(&handler.body, &mut statements);
            make::block(statements, error.span)
        });
        let handlers = handlers.collect();
        out.push(Expr::new(ExprKind::Try(Box::new(make::block(body, span)), handlers), span));
        self.extend(&node.finalbody, out);
    }

    fn matching(&mut self, node: &ast::StmtMatch, span: Span, out: &mut Vec<Expr>) {
        let subject = self.expr(&node.subject);
        let subject = self.builder.hold(subject, out);
        let mut arms = Vec::new();
        let mut otherwise = make::nothing(span);
        for case in &node.cases {
            let span = self.span(case);
            let mut body = Vec::new();
            let mut test = self.pattern(&case.pattern, &subject, &mut body);
            if let Some(guard) = &case.guard {
                let guard = make::after(std::mem::take(&mut body), self.expr(guard), span);
                test = make::binary(Operator::And, test, guard, span);
            }
            self.extend(&case.body, &mut body);
            if case.guard.is_none() && case.pattern.is_irrefutable() {
                otherwise = make::block(body, span);
            } else {
                arms.push((test, make::block(body, span)));
            }
        }
        out.push(make::branches(arms, otherwise, span));
    }

    /// The test that `subject` matches. The pattern's captures are added to `bound`.
    fn pattern(&mut self, node: &Pattern, subject: &Expr, bound: &mut Vec<Expr>) -> Expr {
        let span = self.span(node);
        self.nested(span, |this| match node {
            Pattern::MatchValue(it) => {
                make::binary(Operator::Equal, subject.clone(), this.expr(&it.value), span)
            }
            Pattern::MatchOr(it) => {
                let tests = it.patterns.iter().map(|it| this.pattern(it, subject, bound));
                make::chain(Operator::Or, tests.collect(), span)
            }
            _ => {
                this.captures(node, subject, bound);
                make::other(vec![subject.clone()], span)
            }
        })
    }

    fn captures(&mut self, node: &Pattern, subject: &Expr, bound: &mut Vec<Expr>) {
        let span = self.span(node);
        let item = |at: usize| make::index(subject.clone(), make::number(at as f64, span), span);
        let parts: Vec<(&Pattern, Expr)> = match node {
            Pattern::MatchAs(it) => {
                self.capture(it.name.as_ref(), subject, bound);
                it.pattern.iter().map(|inner| (&**inner, subject.clone())).collect()
            }
            Pattern::MatchStar(it) => return self.capture(it.name.as_ref(), subject, bound),
            Pattern::MatchSequence(it) => it.patterns.iter().zip((0..).map(item)).collect(),
            Pattern::MatchMapping(it) => {
                self.capture(it.rest.as_ref(), subject, bound);
                let values =
                    it.keys.iter().map(|key| make::index(subject.clone(), self.expr(key), span));
                it.patterns.iter().zip(values).collect()
            }
            Pattern::MatchClass(it) => {
                let positional = it.arguments.patterns.iter().map(|inner| (inner, subject.clone()));
                let keywords = it.arguments.keywords.iter().map(|keyword| {
                    (&keyword.pattern, make::field(subject.clone(), keyword.attr.as_str(), span))
                });
                positional.chain(keywords).collect()
            }
            _ => return,
        };
        for (inner, part) in parts {
            self.pattern(inner, &part, bound);
        }
    }

    fn capture(&mut self, name: Option<&ast::Identifier>, value: &Expr, bound: &mut Vec<Expr>) {
        if let Some(name) = name {
            let span = self.span(name);
            bound.push(self.builder.declare(
                make::name(name.as_str(), span),
                None,
                value.clone(),
                span,
            ));
        }
    }

    /// `import a.b` binds both `a` and the path `a.b`.
    fn import(&mut self, alias: &ast::Alias) {
        let module = alias.name.as_str();
        self.builder.import(alias.asname.as_ref().unwrap_or(&alias.name), module, None);
        if let (None, Some((package, _))) = (&alias.asname, module.split_once('.')) {
            self.builder.import(package, package, None);
        }
    }

    fn import_from(&mut self, node: &ast::StmtImportFrom) {
        let module = ".".repeat(node.level as usize) + node.module.as_deref().unwrap_or_default();
        for alias in &node.names {
            let local = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
            self.builder.import(if local == "*" { "" } else { local }, &module, Some(&alias.name));
        }
    }
}
