//! Python's expressions.

use ruff_python_ast::{self as ast, Expr as Py};
use ruff_text_size::Ranged;

use super::Python;
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Argument, Expr, ExprKind, Operator};

impl Python<'_> {
    pub(super) fn expr(&mut self, node: &Py) -> Expr {
        let span = self.span(node);
        self.nested(span, |this| this.expr_at(node, span))
    }

    pub(super) fn optional(&mut self, node: Option<&Py>, span: Span) -> Expr {
        node.map_or_else(|| make::nothing(span), |node| self.expr(node))
    }

    fn exprs(&mut self, nodes: &[Py]) -> Vec<Expr> {
        nodes.iter().map(|node| self.expr(node)).collect()
    }

    fn expr_at(&mut self, node: &Py, span: Span) -> Expr {
        match node {
            Py::Name(it) => make::name(it.id.as_str(), span),
            Py::Attribute(it) => make::field(self.expr(&it.value), it.attr.as_str(), span),
            Py::Call(it) => self.call(it, span),
            Py::StringLiteral(it) => match it.as_single_part_string() {
                Some(only) => self.string(only),
                None => make::concat(it.value.iter().map(|part| self.string(part)).collect(), span),
            },
            Py::FString(it) => self.f_string(it, span),
            Py::TString(it) => {
                let pieces = it.value.elements().map(|element| self.piece(element));
                make::concat(pieces.collect(), span)
            }
            Py::NumberLiteral(it) => number(&it.value, span),
            Py::BooleanLiteral(it) => Expr::new(ExprKind::Bool(it.value), span),
            Py::NoneLiteral(_) | Py::EllipsisLiteral(_) => make::nothing(span),
            Py::Subscript(it) => self.subscript(it, span),
            Py::BinOp(it) => self.arithmetic(it, span),
            Py::BoolOp(it) => {
                let operator = if it.op.is_and() { Operator::And } else { Operator::Or };
                make::chain(operator, self.exprs(&it.values), span)
            }
            Py::Compare(it) => self.comparison(it, span),
            Py::UnaryOp(it) => match (it.op, self.expr(&it.operand)) {
                (ast::UnaryOp::Not, operand) => make::unary(ExprKind::Not, operand, span),
                (ast::UnaryOp::USub, operand) => make::negative(operand, span),
                (_, operand) => make::other(vec![operand], span),
            },
            Py::If(it) => {
                make::branch(self.expr(&it.test), self.expr(&it.body), self.expr(&it.orelse), span)
            }
            Py::Named(it) => {
                let value = self.expr(&it.value);
                self.assign(&it.target, None, value, span)
            }
            Py::Lambda(it) => Expr::new(ExprKind::Closure(self.lambda(it)), span),
            Py::Dict(it) => self.dict(it, span),
            Py::List(ast::ExprList { elts, .. }) | Py::Tuple(ast::ExprTuple { elts, .. }) => {
                make::list(self.exprs(elts), span)
            }
            Py::Set(it) => set(make::list(self.exprs(&it.elts), span)),
            Py::ListComp(it) => self.items(&it.elt, &it.generators, span),
            Py::Generator(it) => self.items(&it.elt, &it.generators, span),
            Py::SetComp(it) => set(self.items(&it.elt, &it.generators, span)),
            Py::DictComp(it) => {
                let entry = self.entry(it.key.as_deref(), &it.value);
                self.comprehension(make::record(None, vec![entry], span), &it.generators, span)
            }
            Py::Await(it) => {
                self.builder.wait(span);
                self.expr(&it.value)
            }
            Py::Starred(it) => make::unary(ExprKind::Spread, self.expr(&it.value), span),
            Py::Yield(it) => {
                make::unary(ExprKind::Yield, self.optional(it.value.as_deref(), span), span)
            }
            Py::YieldFrom(it) => {
                let items = make::unary(ExprKind::Spread, self.expr(&it.value), span);
                make::unary(ExprKind::Yield, items, span)
            }
            Py::BytesLiteral(_) | Py::Slice(_) | Py::IpyEscapeCommand(_) => {
                make::other(Vec::new(), span)
            }
        }
    }

    fn string(&self, part: &ast::StringLiteral) -> Expr {
        self.builder.literal(&part.value, part.content_range().into(), self.span(part))
    }

    fn f_string(&mut self, node: &ast::ExprFString, span: Span) -> Expr {
        let mut pieces = Vec::new();
        for part in &node.value {
            match part {
                ast::FStringPart::Literal(part) => pieces.push(self.string(part)),
                ast::FStringPart::FString(part) => {
                    pieces.extend(part.elements.iter().map(|element| self.piece(element)));
                }
            }
        }
        make::concat(pieces, span)
    }

    fn piece(&mut self, element: &ast::InterpolatedStringElement) -> Expr {
        let span = self.span(element);
        match element {
            ast::InterpolatedStringElement::Literal(it) => {
                self.builder.literal(&it.value, it.range().into(), span)
            }
            ast::InterpolatedStringElement::Interpolation(it) => {
                let value = self.expr(&it.expression);
                let Some(spec) = &it.format_spec else { return value };
                let spec = self.nested(span, |this| {
                    make::concat(spec.elements.iter().map(|it| this.piece(it)).collect(), span)
                });
                make::formatted(value, spec, span)
            }
        }
    }

    fn call(&mut self, node: &ast::ExprCall, span: Span) -> Expr {
        let callee = self.expr(&node.func);
        let mut arguments = Vec::with_capacity(node.arguments.len());
        for positional in &node.arguments.args {
            arguments.push(Argument { keyword: None, value: self.expr(positional) });
        }
        for keyword in &node.arguments.keywords {
            let value = self.expr(&keyword.value);
            arguments.push(match &keyword.arg {
                Some(name) => Argument { keyword: Some(name.as_str().into()), value },
                None => {
                    let value = make::unary(ExprKind::Spread, value, self.span(keyword));
                    Argument { keyword: None, value }
                }
            });
        }
        let is_partial =
            callee.path().is_some_and(|it| it == "partial" || it == "functools.partial");
        if is_partial && arguments.first().is_some_and(|it| it.value.path().is_some()) {
            return self.partly_applied(arguments.remove(0).value, arguments, span);
        }
        Expr::new(ExprKind::Call(Box::new(callee), arguments), span)
    }

    fn subscript(&mut self, node: &ast::ExprSubscript, span: Span) -> Expr {
        let of = self.expr(&node.value);
        let Py::Slice(bounds) = &*node.slice else {
            return make::index(of, self.expr(&node.slice), span);
        };
        let [from, to] =
            [&bounds.lower, &bounds.upper].map(|it| it.as_ref().map(|it| self.expr(it)));
        make::slice(of, from, to, span)
    }

    fn arithmetic(&mut self, node: &ast::ExprBinOp, span: Span) -> Expr {
        let mut operands = vec![&*node.right];
        let mut left = &*node.left;
        while let Py::BinOp(inner) = left
            && inner.op == node.op
        {
            operands.push(&inner.right);
            left = &inner.left;
        }
        operands.push(left);
        let operands = operands.into_iter().rev().map(|operand| self.expr(operand)).collect();
        make::chain(operator(node.op), operands, span)
    }

    fn comparison(&mut self, node: &ast::ExprCompare, span: Span) -> Expr {
        let mut left = self.expr(&node.left);
        let mut tests = Vec::new();
        for (comparison, right) in node.ops.iter().zip(&node.comparators) {
            let right = self.expr(right);
            let next = make::copy(&right);
            tests.push(compare(*comparison, std::mem::replace(&mut left, next), right, span));
        }
        make::chain(Operator::And, tests, span)
    }

    fn dict(&mut self, node: &ast::ExprDict, span: Span) -> Expr {
        let entries = node.items.iter().map(|item| self.entry(item.key.as_ref(), &item.value));
        make::record(None, entries.collect(), span)
    }

    fn entry(&mut self, key: Option<&Py>, value: &Py) -> crate::form::Entry {
        match (key.map(|key| self.expr(key)), self.expr(value)) {
            (Some(key), value) => self.builder.entry(key, value),
            (None, spread) => make::spread_entry(spread, self.span(value)),
        }
    }

    fn items(&mut self, item: &Py, generators: &[ast::Comprehension], span: Span) -> Expr {
        let body = make::list(vec![self.expr(item)], self.span(item));
        self.comprehension(body, generators, span)
    }

    fn comprehension(&mut self, body: Expr, generators: &[ast::Comprehension], span: Span) -> Expr {
        let Some((first, rest)) = generators.split_first() else { return body };
        let mut body = self.nested(span, |this| this.comprehension(body, rest, span));
        if !first.ifs.is_empty() {
            let condition = make::chain(Operator::And, self.exprs(&first.ifs), span);
            body = make::branch(condition, body, make::nothing(span), span);
        }
        make::for_each(self.expr(&first.target), self.expr(&first.iter), body, span)
    }
}

fn set(items: Expr) -> Expr {
    let span = items.span;
    make::call(make::name("set", span), [items], span)
}

fn number(value: &ast::Number, span: Span) -> Expr {
    match value {
        ast::Number::Int(value) => {
            make::number(value.as_u64().map_or(f64::MAX, |it| it as f64), span)
        }
        ast::Number::Float(value) => make::number(*value, span),
        ast::Number::Complex { .. } => make::other(Vec::new(), span),
    }
}

pub(super) fn operator(written: ast::Operator) -> Operator {
    match written {
        ast::Operator::Add => Operator::Add,
        ast::Operator::Sub => Operator::Subtract,
        ast::Operator::Mod => Operator::Remainder,
        ast::Operator::Mult => Operator::Multiply,
        ast::Operator::Div | ast::Operator::FloorDiv => Operator::Divide,
        ast::Operator::BitOr => Operator::Union,
        _ => Operator::Arithmetic,
    }
}

fn compare(written: ast::CmpOp, left: Expr, right: Expr, span: Span) -> Expr {
    let operator = match written {
        ast::CmpOp::Eq | ast::CmpOp::Is => Operator::Equal,
        ast::CmpOp::NotEq | ast::CmpOp::IsNot => Operator::NotEqual,
        ast::CmpOp::Lt => Operator::Less,
        ast::CmpOp::LtE => Operator::LessOrEqual,
        ast::CmpOp::Gt => Operator::Greater,
        ast::CmpOp::GtE => Operator::GreaterOrEqual,
        ast::CmpOp::In | ast::CmpOp::NotIn => Operator::In,
    };
    let test = make::binary(operator, left, right, span);
    if written == ast::CmpOp::NotIn { make::unary(ExprKind::Not, test, span) } else { test }
}
