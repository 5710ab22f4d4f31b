//! Go's branches and loops.

use super::Go;
use crate::code::counting::Clauses;
use crate::code::make;
use crate::form::{Expr, ExprKind, Loop, Operator};

/// What stands between `if`, `for` or `switch` and the body, divided at its semicolons.
type Header = Vec<Option<Expr>>;

impl Go<'_> {
    /// Reads the keyword too.
    pub(super) fn header(&mut self) -> Header {
        let clause =
            |go: &mut Self| (!matches!(go.peek(), ";" | "{")).then(|| go.simple_statement());
        self.skip();
        self.in_header = true;
        let mut clauses = vec![clause(self)];
        while clauses.len() < 3 && self.eat(";") {
            clauses.push(clause(self));
        }
        self.in_header = false;
        clauses
    }

    /// An `else if` with its own first statement is a block of its own, and others join the chain.
    pub(super) fn conditional(&mut self, first: usize, mut header: Header) -> Expr {
        let (mut condition, mut arms) = (header.pop().flatten(), Vec::new());
        let otherwise = loop {
            let Some(test) = condition else {
                self.unexpected();
                break None;
            };
            arms.push((test, self.block()));
            if !self.eat("else") {
                break None;
            } else if self.peek() != "if" {
                break Some(self.block());
            }
            let (next, mut header) = (self.at, self.header());
            if header.len() > 1 {
                break self.deeper(|go| go.conditional(next, header));
            }
            condition = header.pop().flatten();
        };
        let span = self.span_from(first);
        let chain = make::branches(arms, otherwise.unwrap_or_else(|| make::nothing(span)), span);
        make::after(header.into_iter().flatten().collect(), chain, span)
    }

    /// A `switch` or a `select`.
    pub(super) fn switch(&mut self) -> Expr {
        let (first, is_select, mut header) = (self.at, self.peek() == "select", self.header());
        let is_by_type = self.token(self.at.saturating_sub(2)).text == "type";
        let (alias, subject) = match header.pop().flatten() {
            Some(Expr { kind: ExprKind::Assign { target, value, .. }, .. }) => {
                (Some(*target), Some(*value))
            }
            subject => (None, subject),
        };
        let mut before: Vec<_> = header.into_iter().flatten().collect();
        let subject = subject.map(|subject| self.builder.hold(subject, &mut before));
        let (mut arms, mut otherwise) = (Vec::new(), None);
        let was_in_switch = std::mem::replace(&mut self.in_switch, true);
        self.enclosed("{", |go| {
            while matches!(go.peek(), "case" | "default") {
                match go.case(subject.as_ref(), is_select, is_by_type) {
                    (Some(test), body) => arms.push((test, body)),
                    (None, body) => otherwise = Some(body),
                }
            }
        });
        self.in_switch = was_in_switch;
        let span = self.span_from(first);
        if let Some((alias, subject)) = alias.zip(subject) {
            before.push(self.builder.declare(alias, None, subject, span));
        }
        let chain = make::branches(arms, otherwise.unwrap_or_else(|| make::nothing(span)), span);
        make::after(before, chain, span)
    }

    /// The test of a case, which `default` lacks, and its body.
    fn case(
        &mut self,
        subject: Option<&Expr>,
        is_select: bool,
        is_by_type: bool,
    ) -> (Option<Expr>, Expr) {
        let (first, is_default) = (self.at, self.peek() == "default");
        let (mut tests, mut body) = (Vec::new(), Vec::new());
        self.skip();
        match (is_default, is_select, is_by_type) {
            (true, ..) => {}
            (_, true, _) => body.push(self.simple_statement()),
            (.., true) => drop(self.commas(Self::declared)),
            _ => tests = self.commas(|go| go.case_test(subject)),
        }
        self.expect(":");
        self.statements(&mut body);
        let span = self.span_from(first);
        let test = (!is_default).then(|| match tests.is_empty() {
            true => make::other(subject.map(make::copy).into_iter().collect(), span),
            false => make::chain(Operator::Or, tests, span),
        });
        (test, make::block(body, span))
    }

    fn case_test(&mut self, subject: Option<&Expr>) -> Expr {
        let (first, test) = (self.at, self.expr());
        let Some(subject) = subject else { return test };
        make::binary(Operator::Equal, make::copy(subject), test, self.span_from(first))
    }

    pub(super) fn repeat(&mut self) -> Expr {
        let first = self.at;
        let mut later = std::iter::successors(Some(first), |&at| Some(self.past(at)));
        let end = later.find(|&at| matches!(self.token(at).text, "range" | ";" | "{" | "}" | ""));
        if end.is_some_and(|at| self.token(at).text == "range") {
            return self.range_loop();
        }
        let (header, body, span) = (self.header(), self.loop_body(), self.span_from(first));
        match <[_; 3]>::try_from(header) {
            Ok([start, test, step]) => {
                Clauses { start: start.into_iter().collect(), test, step }.around(body, span)
            }
            Err(mut header) => make::repeat_while(header.pop().flatten(), body, span),
        }
    }

    fn range_loop(&mut self) -> Expr {
        let (first, mut targets) = (self.at, Vec::new());
        self.skip();
        if self.peek() != "range" {
            targets = self.commas(|go| (!go.eat("_")).then(|| go.expr()));
            if !self.eat(":=") {
                self.expect("=");
            }
        }
        let mut targets = targets.into_iter();
        let (key, item) = (targets.next().flatten(), targets.next().flatten());
        let (over, body) = (self.header().pop().flatten(), self.loop_body());
        // A channel gives its items where a slice gives their positions.
        let is_a_channel = item.is_none() && over.as_ref().is_some_and(|it| self.is_a_channel(it));
        let (key, item) = if is_a_channel { (None, key) } else { (key, item) };
        make::repeat(Loop { item, key, over, condition: None, body }, self.span_from(first))
    }

    fn loop_body(&mut self) -> Expr {
        let was_in_switch = std::mem::replace(&mut self.in_switch, false);
        let body = self.block();
        self.in_switch = was_in_switch;
        body
    }
}
