//! Rust's macros, whose arguments the parser leaves as tokens.

use std::ops::Range;

use ra_ap_parser::SyntaxKind::{IDENT, TOKEN_TREE};
use ra_ap_parser::{T, TopEntryPoint};

use super::expressions::call;
use super::formatting::format;
use super::{EDITION, Node, Rust, Tree};
use crate::base::Span;
use crate::code::builder::Walk;
use crate::code::make;
use crate::form::{Argument, Expr, ExprKind};

impl Rust<'_> {
    pub(super) fn invocation(&mut self, name: Node, body: Node, span: Span) -> Expr {
        let written = self.written(name);
        match written {
            "json" => return self.json(&inside(body), span),
            "lazy_static" => return self.lazy_statics(body, span),
            "join" | "try_join" => return make::list(values(self.arguments(body)), span),
            "vec" => {
                let tokens = inside(body);
                let items = tokens.split(|token| token.kind() == T![;]).next().unwrap_or_default();
                return make::list(values(self.separated(items)), span);
            }
            _ => {}
        }
        let callee = make::name(written, self.span(name));
        let mut arguments = self.arguments(body);
        match written {
            // In `context! { name }`, a bare name is its own key.
            "context" => {
                for argument in arguments.iter_mut().filter(|it| it.keyword.is_none()) {
                    argument.keyword = argument.value.path();
                }
                Expr::new(ExprKind::Call(Box::new(callee), arguments), span)
            }
            "concat" | "indoc" | "concatdoc" => make::concat(values(arguments), span),
            "format" | "format_args" | "formatdoc" => format(callee, arguments, "", span),
            "write" | "writeln" | "writedoc" if !arguments.is_empty() => {
                let writer = arguments.remove(0).value;
                let ending = if written == "writeln" { "\n" } else { "" };
                make::write(
                    writer,
                    format(make::name("format", callee.span), arguments, ending, span),
                    span,
                )
            }
            "panic" | "unreachable" | "unimplemented" | "todo" | "bail" => {
                make::unary(ExprKind::Raise, make::other(values(arguments), span), span)
            }
            _ => Expr::new(ExprKind::Call(Box::new(callee), arguments), span),
        }
    }

    /// Whatever parses of a macro's or an attribute's arguments. Braces may also hold statements.
    pub(super) fn arguments(&mut self, body: Node) -> Vec<Argument> {
        let tokens = inside(body);
        if self.written(body).starts_with('{')
            && tokens.iter().any(|token| token.kind() == T![;])
            && let Some(value) = self.reparse(&[body])
        {
            return vec![Argument { keyword: None, value }];
        }
        self.separated(&tokens)
    }

    fn separated(&mut self, tokens: &[Node]) -> Vec<Argument> {
        let arguments = split_at_commas(tokens).into_iter().filter_map(|piece| match piece {
            [name, equals, value @ ..] if matches!(equals.kind(), T![=] | T![=>]) => {
                Some(Argument {
                    keyword: Some(self.written(*name).into()),
                    value: self.piece(value)?,
                })
            }
            _ => Some(Argument { keyword: None, value: self.piece(piece)? }),
        });
        arguments.collect()
    }

    /// The expression that `tokens` spell. The commonest shapes need no second parse.
    fn piece(&mut self, tokens: &[Node]) -> Option<Expr> {
        let span = self.span_of(tokens)?;
        self.descend(span, |this| match tokens {
            // `%` and `?` are the logging macros' ways to format a value.
            [mark, rest @ ..] if matches!(mark.kind(), T![&] | T![*] | T![%] | T![?] | T![mut]) => {
                this.piece(rest)
            }
            [only] if only.kind().is_literal() || matches!(only.kind(), T![true] | T![false]) => {
                Some(this.expr(*only))
            }
            [name, bang, body]
                if is_name(name) && bang.kind() == T![!] && body.kind() == TOKEN_TREE =>
            {
                Some(this.invocation(*name, *body, span))
            }
            _ if this.is_call_chain(tokens) => Some(this.call_chain(tokens, span)),
            _ => this.reparse(tokens).or_else(|| Some(make::other(Vec::new(), span))),
        })?
    }

    /// Whether the tokens are like `a::b.c(d).e`.
    fn is_call_chain(&self, mut tokens: &[Node]) -> bool {
        tokens.split_off_first().is_some_and(is_name)
            && loop {
                tokens = match tokens {
                    [] => break true,
                    [dot, name, rest @ ..]
                        if matches!(dot.kind(), T![.] | T![::]) && is_name(name) =>
                    {
                        rest
                    }
                    [group, rest @ ..] if self.written(*group).starts_with('(') => rest,
                    _ => break false,
                };
            }
    }

    fn call_chain(&mut self, tokens: &[Node], span: Span) -> Expr {
        let [before @ .., last] = tokens else { return make::nothing(span) };
        let before =
            before.split_last().filter(|_| is_name(last)).map_or(before, |(_dot, before)| before);
        let Some(inner) = self.span_of(before) else { return self.name(*last) };
        let of = self.nested(inner, |this| this.call_chain(before, inner));
        if is_name(last) {
            return make::field(of, self.identifier(*last), span);
        }
        call(of, values(self.arguments(*last)), span)
    }

    fn reparse(&mut self, tokens: &[Node]) -> Option<Expr> {
        let Range { start, end } = self.span_of(tokens)?.range();
        let tree = Tree::parse(self.builder.source, start..end, TopEntryPoint::MacroStmts, EDITION);
        let tree = tree.ok()?;
        // Of `a; b` the first counts, and `a b` is no expression.
        let is_whole =
            |first: &Node| first.range().end == end || self.written(*first).ends_with(';');
        Some(self.expr(tree.root().first().filter(is_whole)?))
    }

    fn span_of(&self, tokens: &[Node]) -> Option<Span> {
        Some(self.span_over(*tokens.first()?, *tokens.last()?))
    }

    fn json(&mut self, tokens: &[Node], outer: Span) -> Expr {
        let span = self.span_of(tokens).unwrap_or(outer);
        self.nested(span, |this| match tokens {
            [only] if this.written(*only) == "null" => make::nothing(span),
            [only] if this.written(*only).starts_with('[') => {
                let tokens = inside(*only);
                make::list(
                    split_at_commas(&tokens).iter().map(|item| this.json(item, span)).collect(),
                    span,
                )
            }
            [only] if this.written(*only).starts_with('{') => {
                this.json_object(&inside(*only), span)
            }
            _ => this.piece(tokens).unwrap_or_else(|| make::nothing(span)),
        })
    }

    fn json_object(&mut self, tokens: &[Node], span: Span) -> Expr {
        let entries = split_at_commas(tokens).into_iter().filter_map(|member| {
            let colon = member.iter().position(|token| token.kind() == T![:])?;
            let (key, value) =
                (self.piece(&member[..colon])?, self.json(&member[colon + 1..], span));
            Some(self.builder.entry(key, value))
        });
        make::record(None, entries.collect(), span)
    }

    /// Each `static ref NAME: Type = value;` as an assignment.
    fn lazy_statics(&mut self, body: Node, span: Span) -> Expr {
        let tokens = inside(body);
        let statics = tokens.split(|token| token.kind() == T![;]).filter_map(|item| {
            let [colon, equals] =
                [T![:], T![=]].map(|mark| item.iter().position(|it| it.kind() == mark));
            let (name, value) =
                (self.name(*item[..colon?].last()?), self.piece(&item[equals? + 1..])?);
            Some(self.builder.declare(name, None, value, self.span_of(item)?))
        });
        make::other(statics.collect(), span)
    }
}

/// The tokens between a group's brackets.
fn inside(group: Node) -> Vec<Node> {
    let mut tokens: Vec<_> = group.parts().skip(1).collect();
    tokens.pop();
    tokens
}

/// Commas in `::<A, B>` and in a closure's `|a, b|` divide nothing.
fn split_at_commas<'n, 't>(tokens: &'n [Node<'t>]) -> Vec<&'n [Node<'t>]> {
    let (mut angles, mut in_bars, mut previous) = (0_usize, false, T![,]);
    let pieces = tokens.split(|token| {
        let kind = token.kind();
        match kind {
            T![<] if angles > 0 || previous == T![::] => angles += 1,
            T![>] => angles = angles.saturating_sub(1),
            T![|] => in_bars = !in_bars && matches!(previous, T![,] | T![=]),
            _ => {}
        }
        previous = kind;
        kind == T![,] && angles == 0 && !in_bars
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

fn is_name(token: &Node) -> bool {
    matches!(token.kind(), IDENT | T![self] | T![Self] | T![crate] | T![super])
}

fn values(arguments: Vec<Argument>) -> Vec<Expr> {
    arguments.into_iter().map(|argument| argument.value).collect()
}
