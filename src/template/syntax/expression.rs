//! The infix expressions of Jinja, Liquid, and the JavaScript found in tags.

use super::cursor::{Cursor, Parsed, is_word_character, string_length};
use super::make;
use crate::base::Span;
use crate::form::{Argument, Entry, Expr, ExprKind, Operator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    Jinja,
    Liquid,
    Script,
}

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const UNARY: u8 = 8;

/// Each with how tightly it binds. A symbol comes before those that it starts with.
const OPERATORS: &[(&str, u8, Operator)] = &[
    ("or", 1, Operator::Or),
    ("||", 1, Operator::Or),
    ("??", 1, Operator::Or),
    ("and", 2, Operator::And),
    ("&&", 2, Operator::And),
    ("===", COMPARISON, Operator::Equal),
    ("==", COMPARISON, Operator::Equal),
    ("!==", COMPARISON, Operator::NotEqual),
    ("!=", COMPARISON, Operator::NotEqual),
    ("<>", COMPARISON, Operator::NotEqual),
    ("<=", COMPARISON, Operator::LessOrEqual),
    ("<", COMPARISON, Operator::Less),
    (">=", COMPARISON, Operator::GreaterOrEqual),
    (">", COMPARISON, Operator::Greater),
    ("in", COMPARISON, Operator::In),
    ("contains", COMPARISON, Operator::In),
    ("..", 5, Operator::Range),
    ("~", 6, Operator::Add),
    ("+", 6, Operator::Add),
    ("-", 6, Operator::Subtract),
    ("**", 7, Operator::Arithmetic),
    ("*", 7, Operator::Arithmetic),
    ("//", 7, Operator::Arithmetic),
    ("/", 7, Operator::Arithmetic),
    ("%", 7, Operator::Remainder),
];

impl Grammar {
    /// An expression that fills the rest of the tag. Several with commas between are a list.
    pub fn whole(self, cursor: &mut Cursor) -> Parsed {
        let start = cursor.at();
        let mut expr = self.expression(cursor)?;
        if cursor.eat(",") {
            let mut items = vec![expr];
            while !cursor.is_done() {
                items.push(self.expression(cursor)?);
                cursor.eat(",");
            }
            expr = Expr::new(ExprKind::List(items), cursor.span_from(start));
        }
        cursor.expect_end()?;
        Ok(expr)
    }

    pub fn expression(self, cursor: &mut Cursor) -> Parsed {
        cursor.nested(|cursor| {
            let start = cursor.at();
            let first = self.operation(cursor, 0)?;
            let (condition, then, has_otherwise) = if cursor.eat_word("if") {
                (self.operation(cursor, 0)?, first, cursor.eat_word("else"))
            } else if self == Self::Script && cursor.eat("?") {
                (first, self.expression(cursor)?, cursor.eat(":"))
            } else {
                return Ok(first);
            };
            let otherwise =
                if has_otherwise { self.expression(cursor)? } else { make::empty(then.span) };
            Ok(make::branch(condition, then, otherwise, cursor.span_from(start)))
        })
    }

    /// An expression without a trailing `if`, whose operators bind more tightly than `floor`.
    pub fn operation(self, cursor: &mut Cursor, floor: u8) -> Parsed {
        let start = cursor.at();
        let mut left = self.unary(cursor)?;
        loop {
            let mut ahead = cursor.clone();
            let is_negated = ahead.eat_word("not");
            let Some(&(symbol, binding, operator)) = operator(&ahead).filter(|it| it.1 > floor)
            else {
                return Ok(left);
            };
            *cursor = ahead;
            cursor.advance(symbol.len());
            cursor.count_operation()?;
            let right = self.operation(cursor, binding)?;
            let span = cursor.span_from(start);
            left = match symbol {
                "~" => make::concat(vec![left, right], span),
                "contains" => make::binary(operator, right, left, span),
                _ => make::binary(operator, left, right, span),
            };
            if is_negated {
                left = make::not(left, span);
            }
        }
    }

    fn unary(self, cursor: &mut Cursor) -> Parsed {
        let start = cursor.at();
        if cursor.eat_word("not") {
            let operand = cursor.nested(|cursor| self.operation(cursor, NOT))?;
            return Ok(make::not(operand, cursor.span_from(start)));
        }
        let is_script = self == Self::Script;
        if is_script && cursor.eat("!") {
            let operand = cursor.nested(|cursor| self.operation(cursor, UNARY))?;
            return Ok(make::not(operand, cursor.span_from(start)));
        }
        let is_signed = !cursor.rest().starts_with(|c: char| c != '-' && c != '+')
            && !cursor.rest().get(1..).is_some_and(|it| it.starts_with(|c: char| c.is_numeric()));
        if is_signed && (cursor.eat("-") || cursor.eat("+")) || is_script && cursor.eat_word("new")
        {
            return cursor.nested(|cursor| self.unary(cursor));
        }
        let operand = self.operand(cursor)?;
        self.filters(cursor, operand, start)
    }

    /// Applies the filters and tests that come next.
    pub fn filters(self, cursor: &mut Cursor, mut subject: Expr, start: usize) -> Parsed {
        loop {
            if !cursor.rest().starts_with("||") && cursor.eat("|") {
                if self == Self::Liquid && cursor.is_done() {
                    return Ok(subject);
                }
                let name = last_of_dotted(cursor)?;
                let arguments = self.filter_arguments(cursor)?;
                subject = self.filtered(subject, name, arguments, cursor.span_from(start));
                subject = self.suffixes(cursor, subject, start)?;
            } else if self == Self::Jinja && cursor.eat_word("is") {
                subject = self.test(cursor, subject, start)?;
            } else {
                return Ok(subject);
            }
            cursor.count_operation()?;
        }
    }

    fn filtered(self, subject: Expr, name: &str, arguments: Vec<Argument>, span: Span) -> Expr {
        if self != Self::Liquid || name != "date" {
            return make::method(subject, name, arguments, span);
        }
        // Liquid has no clock but this filter, which takes two words for the current time.
        let time = match subject.as_text() {
            Some("now" | "today") => make::call(make::name("now", span), Vec::new(), span),
            _ => subject,
        };
        make::method(time, "strftime", arguments, span)
    }

    fn filter_arguments(self, cursor: &mut Cursor) -> Parsed<Vec<Argument>> {
        if cursor.eat("(") {
            return self.arguments(cursor);
        }
        let mut arguments = Vec::new();
        while self == Self::Liquid && cursor.eat(if arguments.is_empty() { ":" } else { "," }) {
            if cursor.is_done() || cursor.rest().starts_with('|') {
                break;
            }
            let keyword = cursor.keyword(":").map(Into::into);
            arguments.push(Argument { keyword, value: self.operand(cursor)? });
        }
        Ok(arguments)
    }

    /// What follows `is`.
    fn test(self, cursor: &mut Cursor, subject: Expr, start: usize) -> Parsed {
        let is_negated = cursor.eat_word("not");
        let name = last_of_dotted(cursor)?;
        let takes_operand = !matches!(cursor.peek_word(), "and" | "or" | "if" | "else" | "is")
            && cursor.rest().starts_with(|c| is_word_character(c) || "\"'[{".contains(c));
        let arguments = match takes_operand {
            true => vec![make::positional(self.operand(cursor)?)],
            false => self.filter_arguments(cursor)?,
        };
        let span = cursor.span_from(start);
        let test = make::method(subject, name, arguments, span);
        Ok(if is_negated { make::not(test, span) } else { test })
    }

    /// A value with its fields, indexes and calls.
    pub fn operand(self, cursor: &mut Cursor) -> Parsed {
        let start = cursor.at();
        let atom = self.atom(cursor)?;
        self.suffixes(cursor, atom, start)
    }

    fn suffixes(self, cursor: &mut Cursor, mut expr: Expr, start: usize) -> Parsed {
        loop {
            if cursor.eat("?.[") || cursor.eat("[") {
                // `table[1, 2]` is read as `table[1][2]`.
                let mut kind = self.subscript(cursor, expr)?;
                while cursor.eat(",") && !cursor.rest().starts_with(']') {
                    cursor.count_operation()?;
                    kind = self.subscript(cursor, Expr::new(kind, cursor.span_from(start)))?;
                }
                cursor.expect("]")?;
                expr = Expr::new(kind, cursor.span_from(start));
            } else if !cursor.rest().starts_with("..") && (cursor.eat(".") || cursor.eat("?.")) {
                let name = self.name(cursor)?;
                let span = cursor.span_from(start);
                expr = match &expr.kind {
                    ExprKind::Name(of) if of == "loop" || of == "forloop" => {
                        make::loop_position(span)
                    }
                    _ => make::field(expr, name, span),
                };
            } else if cursor.eat("(") {
                let arguments = self.arguments(cursor)?;
                expr = make::call(expr, arguments, cursor.span_from(start));
            } else {
                return Ok(expr);
            }
            cursor.count_operation()?;
        }
    }

    /// One index or slice between `[` and `]`.
    fn subscript(self, cursor: &mut Cursor, of: Expr) -> Parsed<ExprKind> {
        let of = Box::new(of);
        let bound = |cursor: &mut Cursor| match cursor.rest().starts_with([':', ',', ']']) {
            true => Ok(None),
            false => self.expression(cursor).map(|bound| Some(Box::new(bound))),
        };
        let kind = match (bound(cursor)?, cursor.eat(":")) {
            (Some(index), false) => match index.as_text() {
                Some(key) => ExprKind::Field(of, key.into()),
                None => ExprKind::Index(of, index),
            },
            (from, _) => ExprKind::Slice { of, from, to: bound(cursor)? },
        };
        if cursor.eat(":") {
            bound(cursor)?;
        }
        Ok(kind)
    }

    /// What follows the `(` of a call.
    pub fn arguments(self, cursor: &mut Cursor) -> Parsed<Vec<Argument>> {
        separated(cursor, ")", |cursor| {
            let keyword = cursor.keyword("=").map(Into::into);
            let is_spread = cursor.eat("**") || cursor.eat("*");
            let mut value = self.expression(cursor)?;
            if is_spread {
                value = Expr { span: value.span, kind: ExprKind::Spread(Box::new(value)) };
            }
            Ok(Argument { keyword, value })
        })
    }

    fn atom(self, cursor: &mut Cursor) -> Parsed {
        let start = cursor.at();
        let kind = if let Some(literal) = cursor.literal()? {
            return adjacent_strings(cursor, literal, start);
        } else if let Some(length) = regex_length(cursor.rest()).filter(|_| self == Self::Jinja) {
            cursor.advance(length);
            ExprKind::Other(Vec::new())
        } else if cursor.eat("(") {
            let mut items = separated(cursor, ")", |cursor| self.expression(cursor))?;
            if items.len() == 1 { items.remove(0).kind } else { ExprKind::List(items) }
        } else if cursor.eat("[") {
            ExprKind::List(separated(cursor, "]", |cursor| self.expression(cursor))?)
        } else if cursor.eat("{") {
            ExprKind::Record(None, separated(cursor, "}", |cursor| self.entry(cursor))?)
        } else {
            match self.name(cursor).map_err(|_| cursor.expected("a value"))? {
                "true" | "True" => ExprKind::Bool(true),
                "false" | "False" => ExprKind::Bool(false),
                "none" | "None" | "null" | "nil" | "undefined" => ExprKind::Nothing,
                "empty" | "blank" if self == Self::Liquid => ExprKind::Nothing,
                // n8n's `$('name')` looks up another node.
                "$" => ExprKind::Name("node".into()),
                name => ExprKind::Name(name.trim_start_matches('$').into()),
            }
        };
        Ok(Expr::new(kind, cursor.span_from(start)))
    }

    fn entry(self, cursor: &mut Cursor) -> Parsed<Entry> {
        let mut key = self.expression(cursor)?;
        if let (Self::Script, ExprKind::Name(name)) = (self, &key.kind) {
            key = make::implied(name, key.span);
        }
        cursor.expect(":")?;
        Ok(Entry { key: Some(key), value: self.expression(cursor)? })
    }

    pub fn name<'a>(self, cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
        if self == Self::Liquid && !cursor.peek_word().is_empty() {
            return Ok(cursor.take_while(|c| is_word_character(c) || c == '-' || c == '?'));
        }
        cursor.word()
    }
}

/// The name of a filter or test, which a package may qualify.
fn last_of_dotted<'a>(cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
    let mut name = cursor.word()?;
    while cursor.eat(".") {
        name = cursor.word()?;
    }
    Ok(name)
}

/// The length of Nunjucks' `r/pattern/flags`, if that comes next.
fn regex_length(source: &str) -> Option<usize> {
    let pattern = source.strip_prefix('r').filter(|it| it.starts_with('/'))?;
    let rest = pattern[string_length(pattern)?..].trim_start_matches(['g', 'i', 'm', 'y']);
    // In Jinja, `r/a/b` divides.
    let ends = rest.trim_start().is_empty() || rest.starts_with([',', ')', '.']);
    ends.then_some(source.len() - rest.len())
}

fn operator(cursor: &Cursor) -> Option<&'static (&'static str, u8, Operator)> {
    let (word, rest) = (cursor.peek_word(), cursor.rest());
    if rest.is_empty() {
        return None;
    }
    OPERATORS
        .iter()
        .find(|(it, ..)| if word.is_empty() { rest.starts_with(it) } else { word == *it })
}

/// Strings in a row are one string.
fn adjacent_strings(cursor: &mut Cursor, first: Expr, start: usize) -> Parsed {
    if first.as_text().is_none() || !cursor.rest().starts_with(['"', '\'']) {
        return Ok(first);
    }
    let mut strings = vec![first];
    while cursor.rest().starts_with(['"', '\'']) {
        strings.extend(cursor.literal()?);
    }
    Ok(make::concat(strings, cursor.span_from(start)))
}

/// Items with commas between them, up to and including `closer`.
pub fn separated<'a, T>(
    cursor: &mut Cursor<'a>,
    closer: &str,
    mut item: impl FnMut(&mut Cursor<'a>) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = Vec::new();
    while !cursor.eat(closer) {
        items.push(item(cursor)?);
        if !cursor.eat(",") {
            cursor.expect(closer)?;
            break;
        }
    }
    Ok(items)
}
