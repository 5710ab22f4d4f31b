//! Go's statements.

use tree_sitter::Node;

use super::Go;
use super::expressions::several;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::counting::Clauses;
use crate::code::make;
use crate::code::tree::{TreeWalk, children, children_of};
use crate::form::{Expr, ExprKind, Loop, Operator};

impl Go<'_> {
    pub(super) fn block(&mut self, node: Node) -> Expr {
        let mut statements = Vec::new();
        self.extend(node, &mut statements);
        make::block(statements, self.span(node))
    }

    /// Adds the statements of a block or a case.
    pub(super) fn extend(&mut self, node: Node, out: &mut Vec<Expr>) {
        let lists = children(node).filter(|child| child.kind() == "statement_list");
        lists.flat_map(children).for_each(|statement| self.statement(statement, out));
    }

    pub(super) fn statement(&mut self, node: Node, out: &mut Vec<Expr>) {
        let span = self.span(node);
        self.descend(span, |this| this.statement_at(node, span, out));
    }

    fn clause(&mut self, node: Node, field: &str, out: &mut Vec<Expr>) {
        if let Some(clause) = node.child_by_field_name(field) {
            self.statement(clause, out);
        }
    }

    fn statement_at(&mut self, node: Node, span: Span, out: &mut Vec<Expr>) {
        let lowered = match node.kind() {
            "expression_statement" | "defer_statement" => self.inner(node),
            "go_statement" => make::call(make::name("go", span), [self.inner(node)], span),
            "short_var_declaration" | "receive_statement" => self.assignment(node, true, span),
            "assignment_statement" => self.assignment(node, false, span),
            kind @ ("inc_statement" | "dec_statement") => {
                let operator =
                    if kind == "inc_statement" { Operator::Add } else { Operator::Subtract };
                let target = self.inner(node);
                self.builder.update(target, operator, make::number(1.0, span), span)
            }
            "send_statement" => {
                let send = make::field(self.field(node, "channel"), "send", span);
                make::call(send, [self.field(node, "value")], span)
            }
            "return_statement" => {
                let value = children(node).next().map(|values| self.expr(values));
                let value = value.unwrap_or_else(|| several(self.results.clone(), span));
                make::unary(ExprKind::Return, value, span)
            }
            "if_statement" => self.conditional(node, span),
            "for_statement" => self.repeat(node, span),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.switch(node, span)
            }
            "break_statement" if !self.in_switch || children(node).next().is_some() => {
                Expr::new(ExprKind::Break, span)
            }
            "continue_statement" => Expr::new(ExprKind::Continue, span),
            "block" => self.block(node),
            "labeled_statement" | "var_declaration" | "var_spec_list" | "const_declaration"
            | "type_declaration" | "import_declaration" | "import_spec_list" => {
                return children(node).for_each(|child| self.statement(child, out));
            }
            _ => return self.definition(node, out),
        };
        out.push(lowered);
    }

    fn assignment(&mut self, node: Node, is_local: bool, span: Span) -> Expr {
        let (target, mut value) = (self.field(node, "left"), self.field(node, "right"));
        if let Some(operator) = self.updating_operator(node) {
            return self.builder.update(target, operator, value, span);
        }
        let right: Vec<_> = children_of(node, "right").collect();
        let mut declared = None;
        if let [only] = right[..] {
            declared = self.made_type(only);
            if matches!(target.kind, ExprKind::List(_)) && only.kind() != "call_expression" {
                value = with_success(value);
            }
        }
        match target.kind {
            ExprKind::Nothing => value,
            _ => self.builder.assignment(target, declared, value, is_local, span),
        }
    }

    /// An `else if` with its own first statement is a block of its own, and others join the chain.
    fn conditional(&mut self, mut node: Node, span: Span) -> Expr {
        let (mut before, mut arms) = (Vec::new(), Vec::new());
        self.clause(node, "initializer", &mut before);
        let otherwise = loop {
            arms.push((self.field(node, "condition"), self.field(node, "consequence")));
            match node.child_by_field_name("alternative") {
                Some(next) if next.kind() != "if_statement" => break self.expr(next),
                Some(next) if next.child_by_field_name("initializer").is_some() => {
                    let span = self.span(next);
                    break self.nested(span, |this| this.conditional(next, span));
                }
                Some(next) => node = next,
                None => break make::nothing(span),
            }
        };
        make::after(before, make::branches(arms, otherwise, span), span)
    }

    fn switch(&mut self, node: Node, span: Span) -> Expr {
        let mut before = Vec::new();
        self.clause(node, "initializer", &mut before);
        let subject = node.child_by_field_name("value").map(|value| {
            let value = self.expr(value);
            self.builder.hold(value, &mut before)
        });
        if let (Some(alias), Some(subject)) = (node.child_by_field_name("alias"), &subject) {
            let alias = self.expr(alias);
            before.push(self.builder.declare(alias, None, subject.clone(), span));
        }
        let was_in_switch = std::mem::replace(&mut self.in_switch, true);
        let mut arms = Vec::new();
        let mut otherwise = make::nothing(span);
        for case in children(node).filter(|child| child.kind().ends_with("_case")) {
            let (span, mut body) = (self.span(case), Vec::new());
            self.clause(case, "communication", &mut body);
            self.extend(case, &mut body);
            match self.case_test(case, subject.as_ref()) {
                Some(test) => arms.push((test, make::block(body, span))),
                None => otherwise = make::block(body, span),
            }
        }
        self.in_switch = was_in_switch;
        make::after(before, make::branches(arms, otherwise, span), span)
    }

    fn case_test(&mut self, case: Node, subject: Option<&Expr>) -> Option<Expr> {
        let span = self.span(case);
        match case.kind() {
            "default_case" => None,
            "expression_case" => {
                let tests =
                    children_of(case, "value").map(|value| match (subject, self.expr(value)) {
                        (Some(subject), test) => {
                            make::binary(Operator::Equal, subject.clone(), test, self.span(value))
                        }
                        (None, test) => test,
                    });
                Some(make::chain(Operator::Or, tests.collect(), span))
            }
            _ => Some(make::other(subject.into_iter().cloned().collect(), span)),
        }
    }

    fn repeat(&mut self, node: Node, span: Span) -> Expr {
        let was_in_switch = std::mem::replace(&mut self.in_switch, false);
        let body = self.field(node, "body");
        self.in_switch = was_in_switch;
        let Some(head) = children(node).find(|child| child.kind() != "block") else {
            return make::repeat_while(None, body, span);
        };
        match head.kind() {
            "range_clause" => {
                let mut targets = children_of(head, "left");
                let [key, item] = [(); 2].map(|()| {
                    targets.next().filter(|it| self.written(*it) != "_").map(|it| self.expr(it))
                });
                let over = Some(self.field(head, "right"));
                make::repeat(Loop { item, key, over, condition: None, body }, span)
            }
            "for_clause" => {
                let (mut start, mut step) = (Vec::new(), Vec::new());
                self.clause(head, "initializer", &mut start);
                self.clause(head, "update", &mut step);
                let test = head.child_by_field_name("condition").map(|test| self.expr(test));
                Clauses { start, test, step: step.pop() }.around(body, span)
            }
            _ => make::repeat_while(Some(self.expr(head)), body, span),
        }
    }
}

/// The two values of `v, ok := m[k]`, of a type assertion or of a receive.
fn with_success(value: Expr) -> Expr {
    let span = value.span;
    let success = match &value.kind {
        ExprKind::Index(map, key) => {
            make::binary(Operator::In, make::copy(key), make::copy(map), span)
        }
        _ => make::other(vec![make::copy(&value)], span),
    };
    make::list(vec![value, success], span)
}
