//! Go's statements, but for branches and loops.

use super::Go;
use super::expressions::several;
use crate::code::make;
use crate::form::{Expr, ExprKind, Operator};

impl Go<'_> {
    pub(super) fn block(&mut self) -> Expr {
        let (first, mut statements) = (self.at, Vec::new());
        self.enclosed("{", |go| go.statements(&mut statements));
        make::block(statements, self.span_from(first))
    }

    /// Adds the statements of a block or a case.
    pub(super) fn statements(&mut self, out: &mut Vec<Expr>) {
        self.separated(";", |go| go.statement(out));
    }

    pub(super) fn statement(&mut self, out: &mut Vec<Expr>) {
        // Labels.
        while self.is_at_name() && self.token(self.at + 1).text == ":" {
            self.at += 2;
        }
        match self.peek() {
            ";" | "}" | "case" | "default" => {}
            "import" | "type" | "var" | "const" => self.definitions(out),
            _ => {
                let lowered = self.deeper(Self::action);
                out.extend(lowered.flatten());
            }
        }
    }

    fn action(&mut self) -> Option<Expr> {
        let (first, keyword) = (self.at, self.peek());
        Some(match keyword {
            "{" => self.block(),
            "if" => {
                let header = self.header();
                self.conditional(first, header)
            }
            "for" => self.repeat(),
            "switch" | "select" => self.switch(),
            _ if self.eat("defer") => self.expr(),
            _ if self.eat("go") => {
                let (call, span) = (self.expr(), self.span_from(first));
                make::call(make::name("go", span), [call], span)
            }
            _ if self.eat("return") => {
                let value = match self.peek() {
                    ";" | "}" => several(self.results.clone(), self.span_from(first)),
                    _ => self.values(),
                };
                make::unary(ExprKind::Return, value, self.span_from(first))
            }
            "break" | "continue" | "goto" | "fallthrough" | "package" => {
                self.skip();
                let label = self.is_at_name().then(|| self.name());
                let kind = match keyword {
                    "break" if !self.in_switch || label.is_some() => ExprKind::Break,
                    "continue" => ExprKind::Continue,
                    _ => return None,
                };
                Expr::new(kind, self.span_from(first))
            }
            _ => self.simple_statement(),
        })
    }

    /// An expression, an assignment or a send.
    pub(super) fn simple_statement(&mut self) -> Expr {
        let (first, left, operator) = (self.at, self.values(), self.peek());
        if !operator.ends_with('=') && !matches!(operator, "++" | "--" | "<-") {
            return left;
        }
        self.skip();
        match operator {
            "=" | ":=" => self.assignment(left, operator == ":=", first),
            "<-" => {
                let (value, span) = (self.expr(), self.span_from(first));
                let method = if self.is_a_channel(&left) { "append" } else { "send" };
                make::call(make::field(left, method, span), [value], span)
            }
            _ => {
                let (operator, value) = match operator.strip_suffix('=') {
                    Some(operator) => (operator, self.expr()),
                    None => (&operator[1..], make::number(1.0, self.span_from(first))),
                };
                self.builder.update(left, make::operator(operator), value, self.span_from(first))
            }
        }
    }

    pub(super) fn is_a_channel(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Name(name) if self.channels.contains(name))
    }

    fn assignment(&mut self, target: Expr, is_local: bool, first: usize) -> Expr {
        let (right, mut declared) = (self.at, self.made_type());
        if let (ExprKind::Name(name), true) = (&target.kind, is_local) {
            self.channels.retain(|it| it != name);
            let makes_one = self.peek() == "make" && self.token(right + 2).text == "chan";
            self.channels.extend(makes_one.then(|| name.clone()));
        }
        let mut values = self.commas(Self::expr);
        let last = self.token(self.at - 1);
        let is_assertion =
            last.text == ")" && self.token(last.partner.saturating_sub(1)).text == ".";
        let is_call = last.text == ")" && !is_assertion && self.token(right).text != "<-";
        // What is asserted to be a map has a map's order.
        let asserted = last.partner + 1;
        if is_assertion && values.len() == 1 && self.token(asserted).text == "map" {
            declared = self.ahead(|go| {
                go.at = asserted;
                go.declared()
            });
        }
        let has_success = matches!(target.kind, ExprKind::List(_)) && values.len() == 1 && !is_call;
        let value = match has_success {
            true => with_success(values.remove(0)),
            false => several(values, self.span_from(right)),
        };
        self.builder.assignment(target, declared, value, is_local, self.span_from(first))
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
