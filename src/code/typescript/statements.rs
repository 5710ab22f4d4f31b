//! TypeScript's statements.

use oxc_ast::ast::{self, Declaration, Statement};

use super::TypeScript;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::counting::Clauses;
use crate::code::make;
use crate::form::{Expr, ExprKind, Loop, Operator};

impl TypeScript<'_> {
    pub(super) fn statements(&mut self, nodes: &[Statement]) -> Vec<Expr> {
        let mut out = Vec::with_capacity(nodes.len());
        self.extend(nodes, &mut out);
        out
    }

    /// Function declarations come first, since they can be called from above.
    pub(super) fn extend(&mut self, nodes: &[Statement], out: &mut Vec<Expr>) {
        let hoisted = nodes.iter().filter(|node| is_function(node));
        for node in hoisted.chain(nodes.iter().filter(|node| !is_function(node))) {
            let span = self.span(node);
            self.descend(span, |this| this.statement(node, span, out));
        }
    }

    fn block(&mut self, node: &Statement) -> Expr {
        let nodes = match node {
            Statement::BlockStatement(it) => it.body.as_slice(),
            _ => std::slice::from_ref(node),
        };
        make::block(self.statements(nodes), self.span(node))
    }

    fn statement(&mut self, node: &Statement, span: Span, out: &mut Vec<Expr>) {
        if let Some(declaration) = node.as_declaration() {
            return self.declaration(declaration, out);
        }
        if let Some(declaration) = node.as_module_declaration() {
            return self.module_declaration(declaration, out);
        }
        let lowered = match node {
            Statement::ExpressionStatement(it) => self.expr(&it.expression),
            Statement::BlockStatement(_) => self.block(node),
            Statement::LabeledStatement(it) => self.block(&it.body),
            Statement::WithStatement(it) => self.block(&it.body),
            Statement::ReturnStatement(it) => {
                make::unary(ExprKind::Return, self.optional(it.argument.as_ref(), span), span)
            }
            Statement::ThrowStatement(it) => {
                make::unary(ExprKind::Raise, self.expr(&it.argument), span)
            }
            Statement::IfStatement(it) => self.conditional(it, span),
            Statement::SwitchStatement(it) => self.switch(it, span, out),
            Statement::TryStatement(it) => return self.attempt(it, span, out),
            Statement::ForStatement(it) => self.counted(it, span),
            Statement::ForOfStatement(it) => {
                if it.r#await {
                    self.builder.wait(span);
                }
                self.each(&it.left, &it.right, &it.body, false, span)
            }
            Statement::ForInStatement(it) => self.each(&it.left, &it.right, &it.body, true, span),
            Statement::WhileStatement(it) => {
                make::repeat_while(Some(self.expr(&it.test)), self.loop_body(&it.body), span)
            }
            Statement::DoWhileStatement(it) => {
                make::repeat_while(Some(self.expr(&it.test)), self.loop_body(&it.body), span)
            }
            Statement::BreakStatement(it) if it.label.is_some() || !self.in_switch => {
                Expr::new(ExprKind::Break, span)
            }
            Statement::ContinueStatement(_) => Expr::new(ExprKind::Continue, span),
            _ => return,
        };
        out.push(lowered);
    }

    pub(super) fn declaration(&mut self, node: &Declaration, out: &mut Vec<Expr>) {
        match node {
            Declaration::VariableDeclaration(it) => self.variables(it, out),
            Declaration::FunctionDeclaration(it) if it.body.is_some() => {
                let id = self.function(it, None);
                out.push(self.builder.bind_function(id));
            }
            Declaration::ClassDeclaration(it) => drop(self.class(it)),
            Declaration::TSInterfaceDeclaration(it) => self.interface(it),
            Declaration::TSTypeAliasDeclaration(it) => self.alias(it),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(it) => {
                if let ast::TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
                    self.extend(&block.body, out);
                }
            }
            Declaration::TSImportEqualsDeclaration(it) => {
                if let ast::TSModuleReference::ExternalModuleReference(module) =
                    &it.module_reference
                {
                    self.builder.import(&it.id.name, &module.expression.value, None);
                }
            }
            _ => {}
        }
    }

    fn conditional(&mut self, mut node: &ast::IfStatement, span: Span) -> Expr {
        let mut arms = Vec::new();
        let otherwise = loop {
            arms.push((self.expr(&node.test), self.block(&node.consequent)));
            match &node.alternate {
                Some(Statement::IfStatement(next)) => node = next,
                Some(last) => break self.block(last),
                None => break make::nothing(span),
            }
        };
        make::branches(arms, otherwise, span)
    }

    /// An empty case shares the next one's body. Other falls through are not followed.
    fn switch(&mut self, node: &ast::SwitchStatement, span: Span, out: &mut Vec<Expr>) -> Expr {
        let subject = self.expr(&node.discriminant);
        let subject = self.builder.hold(subject, out);
        let was_in_switch = std::mem::replace(&mut self.in_switch, true);
        let mut arms = Vec::new();
        let mut otherwise = make::nothing(span);
        for cases in node.cases.split_inclusive(|case| !case.consequent.is_empty()) {
            let Some(last) = cases.last() else { continue };
            let span = self.span(last);
            let tests = cases.iter().map(|case| {
                let value = self.expr(case.test.as_ref()?);
                Some(make::binary(Operator::Equal, subject.clone(), value, self.span(case)))
            });
            let tests: Option<Vec<_>> = tests.collect();
            let body = make::block(self.statements(&last.consequent), span);
            match tests {
                Some(tests) => arms.push((make::chain(Operator::Or, tests, span), body)),
                None => otherwise = body,
            }
        }
        self.in_switch = was_in_switch;
        make::branches(arms, otherwise, span)
    }

    fn attempt(&mut self, node: &ast::TryStatement, span: Span, out: &mut Vec<Expr>) {
        let body = make::block(self.statements(&node.block.body), self.span(&*node.block));
        let handler = node.handler.as_ref().map(|handler| {
            let span = self.span(&**handler);
            let mut statements = Vec::new();
            if let Some(parameter) = &handler.param {
                let target = self.binding(&parameter.pattern, &mut Vec::new());
                statements.push(self.builder.declare(
                    target,
                    None,
                    make::other(Vec::new(), span),
                    span,
                ));
            }
            self.extend(&handler.body.body, &mut statements);
            make::block(statements, span)
        });
        out.push(Expr::new(ExprKind::Try(Box::new(body), handler.into_iter().collect()), span));
        if let Some(finally) = &node.finalizer {
            self.extend(&finally.body, out);
        }
    }

    fn loop_body(&mut self, node: &Statement) -> Expr {
        let was_in_switch = std::mem::replace(&mut self.in_switch, false);
        let body = self.block(node);
        self.in_switch = was_in_switch;
        body
    }

    fn counted(&mut self, node: &ast::ForStatement, span: Span) -> Expr {
        let mut start = Vec::new();
        match &node.init {
            Some(ast::ForStatementInit::VariableDeclaration(it)) => self.variables(it, &mut start),
            Some(other) => start.push(self.optional(other.as_expression(), span)),
            None => {}
        }
        let [test, step] = [&node.test, &node.update].map(|it| it.as_ref().map(|it| self.expr(it)));
        Clauses { start, test, step }.around(self.loop_body(&node.body), span)
    }

    fn each(
        &mut self,
        left: &ast::ForStatementLeft,
        over: &ast::Expression,
        body: &Statement,
        takes_keys: bool,
        span: Span,
    ) -> Expr {
        let mut defaults = Vec::new();
        let target = match left {
            ast::ForStatementLeft::VariableDeclaration(it) => {
                it.declarations.first().map(|variable| self.binding(&variable.id, &mut defaults))
            }
            _ => left.as_assignment_target().map(|target| self.target(target)),
        };
        let (key, item) = if takes_keys { (target, None) } else { (None, target) };
        let over = Some(self.expr(over));
        let body = make::after(defaults, self.loop_body(body), span);
        make::repeat(Loop { item, key, over, condition: None, body }, span)
    }
}

fn is_function(node: &Statement) -> bool {
    match node {
        Statement::ExportDeclaration(it) => {
            matches!(it.declaration, Declaration::FunctionDeclaration(_))
        }
        _ => matches!(node, Statement::FunctionDeclaration(_)),
    }
}
