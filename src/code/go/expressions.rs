//! Go's expressions.

use super::{Go, Kind, printing};
use crate::base::Span;
use crate::code::make;
use crate::form::{Expr, ExprKind, Function, Name, Type};

impl Go<'_> {
    pub(super) fn expr(&mut self) -> Expr {
        self.operation(1)
    }

    /// One expression, or a list of several.
    pub(super) fn values(&mut self) -> Expr {
        let first = self.at;
        several(self.commas(Self::expr), self.span_from(first))
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn operation(&mut self, least: u8) -> Expr {
        let (first, mut left) = (self.at, self.unary());
        while precedence(self.peek()) >= least {
            let (operator, mut operands) = (self.peek(), vec![left]);
            while self.eat(operator) {
                operands.push(self.operation(precedence(operator) + 1));
            }
            left = make::chain(make::operator(operator), operands, self.span_from(first));
        }
        left
    }

    fn unary(&mut self) -> Expr {
        let (first, operator) = (self.at, self.peek());
        let lowered = self.deeper(|go| {
            if !matches!(operator, "!" | "-" | "&" | "*" | "+" | "^" | "<-") {
                return go.suffixed();
            }
            go.skip();
            let (operand, span) = (go.unary(), go.span_from(first));
            match operator {
                "!" => make::unary(ExprKind::Not, operand, span),
                "-" => make::negative(operand, span),
                "&" | "*" => operand,
                "<-" if go.token(first + 1).text == "chan" => operand,
                _ => make::other(vec![operand], span),
            }
        });
        lowered.unwrap_or_else(|| make::nothing(self.span_from(first)))
    }

    /// An operand with its fields, indexes, calls and type assertions.
    fn suffixed(&mut self) -> Expr {
        let (first, mut of) = (self.at, self.operand());
        loop {
            of = match self.peek() {
                "(" => self.call(of, first),
                "[" if self.is_at_type_argument(&of) => {
                    self.skip();
                    of
                }
                "[" => self.index(of, first),
                "." if self.token(self.at + 1).text == "(" => {
                    self.at = self.past(self.at + 1);
                    of
                }
                "." => {
                    self.skip();
                    let name = self.peek();
                    self.name();
                    make::field(of, name, self.span_from(first))
                }
                _ => return of,
            };
        }
    }

    fn operand(&mut self) -> Expr {
        let (first, text) = (self.at, self.peek());
        if text == "(" {
            return self.enclosed("(", Self::expr);
        } else if self.eat("func") {
            let signature = self.signature(first);
            if self.peek() != "{" {
                return make::other(Vec::new(), self.span_from(first));
            }
            let id = self.function(first, Function::default(), signature);
            return Expr::new(ExprKind::Closure(id), self.span_from(first));
        } else if self.is_at_type_literal() || self.is_at_named_literal() {
            return match (self.declared(), self.peek()) {
                (declared, "{") => self.composite(declared, first),
                (_, "(") => self.arguments().pop().unwrap_or_else(|| self.name()),
                _ => make::other(Vec::new(), self.span_from(first)),
            };
        } else if let Some(declared) = self.allocated_type() {
            self.at = self.past(first + 1);
            return zero(declared, self.span_from(first));
        }
        let kind = self.token(first).kind;
        if !matches!(kind, Kind::Name | Kind::Number | Kind::Text) {
            self.unexpected();
        }
        self.skip();
        let span = self.span_from(first);
        match (kind, text) {
            (Kind::Text, _) => self.builder.string(span),
            (Kind::Number, _) => self.builder.number(span),
            (_, "nil") => make::nothing(span),
            (_, "true" | "false") => Expr::new(ExprKind::Bool(text == "true"), span),
            (_, "iota") => make::other(Vec::new(), span),
            _ => make::name(text, span),
        }
    }

    /// Whether `T{`, `p.T{` or `T[A]{` comes next.
    fn is_at_named_literal(&self) -> bool {
        let is_qualified =
            self.token(self.at + 1).text == "." && self.token(self.at + 2).kind == Kind::Name;
        let mut end = self.at + if is_qualified { 3 } else { 1 };
        if self.token(end).text == "[" {
            end = self.past(end);
        }
        self.is_at_name() && !self.in_header && self.token(end).text == "{"
    }

    /// The type in the `make(T, …)` or `new(T)` that comes next. `new` may also take a value.
    fn allocated_type(&mut self) -> Option<Type> {
        if !matches!(self.peek(), "make" | "new") || self.token(self.at + 1).text != "(" {
            return None;
        }
        self.ahead(|go| {
            go.at += 2;
            go.declared().filter(|_| matches!(go.peek(), "," | ")"))
        })
    }

    /// The type that the next expression states, if it is just a composite literal, `make` or `new`.
    pub(super) fn made_type(&mut self) -> Option<Type> {
        let is_literal = self.is_at_named_literal() || self.is_at_type_literal();
        self.ahead(|go| {
            let declared = match is_literal {
                true => go.declared().filter(|_| go.peek() == "{")?,
                false => go.allocated_type().inspect(|_| go.skip())?,
            };
            go.skip();
            matches!(go.peek(), ";" | ")" | "}" | "").then_some(declared)
        })
    }

    fn arguments(&mut self) -> Vec<Expr> {
        let mut arguments = Vec::new();
        let read = |go: &mut Self| {
            let (first, value) = (go.at, go.expr());
            arguments.push(match go.eat("...") {
                true => make::unary(ExprKind::Spread, value, go.span_from(first)),
                false => value,
            });
        };
        self.enclosed("(", |go| go.separated(",", read));
        arguments
    }

    fn call(&mut self, callee: Expr, first: usize) -> Expr {
        let written = self.written(self.span_from(first));
        let (mut arguments, span) = (self.arguments(), self.span_from(first));
        match written {
            "string" | "new" if arguments.len() == 1 => arguments.remove(0),
            // A conversion, such as `(*[8]byte)(p)`.
            _ if arguments.len() == 1
                && matches!(&callee.kind, ExprKind::Other(parts) if parts.is_empty()) =>
            {
                arguments.remove(0)
            }
            // It is handed only the length of the slice that it reorders.
            "rand.Shuffle"
                if let Some(ExprKind::Call(_, measured)) = arguments.first().map(|it| &it.kind) =>
            {
                make::call(callee, measured.iter().map(|it| make::copy(&it.value)), span)
            }
            "panic" => make::unary(ExprKind::Raise, several(arguments, span), span),
            _ => match written.strip_prefix("fmt.") {
                Some(function) => printing::lower(function, callee, arguments, span),
                None => make::call(callee, arguments, span),
            },
        }
    }

    /// Whether the `[T]` of `f[T](x)` comes next, which leaves no trace. Only its capitals tell it
    /// from the index in `handlers[name](x)`.
    fn is_at_type_argument(&mut self, of: &Expr) -> bool {
        let is_exported = |name: &Name| name.starts_with(char::is_uppercase);
        self.token(self.past(self.at)).text == "("
            && self.ahead(|go| {
                let argument = go.enclosed("[", Self::declared).filter(|_| go.fault.is_none());
                argument.is_some_and(|it| {
                    of.last_name().is_some_and(is_exported)
                        || it.qualifier.is_empty() && is_exported(&it.name)
                })
            })
    }

    /// An index, a slice, or several type arguments.
    fn index(&mut self, of: Expr, first: usize) -> Expr {
        let bound = |go: &mut Self| (!matches!(go.peek(), ":" | "]")).then(|| go.expr());
        let (mut bounds, mut is_generic) = (Vec::new(), false);
        self.enclosed("[", |go| {
            bounds.push(bound(go));
            is_generic = go.peek() == ",";
            while go.eat(if is_generic { "," } else { ":" }) {
                bounds.push(bound(go));
            }
        });
        let span = self.span_from(first);
        match &mut bounds[..] {
            [from, to, ..] if !is_generic => make::slice(of, from.take(), to.take(), span),
            [key] => make::index(of, key.take().unwrap_or_else(|| self.name()), span),
            _ => of,
        }
    }

    /// The braces of a literal that starts at `first`.
    fn composite(&mut self, declared: Option<Type>, first: usize) -> Expr {
        let name = declared.as_ref().map_or("", |it| it.name.as_str());
        let element = declared.as_ref().and_then(|it| it.arguments.last());
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        let read = |go: &mut Self| {
            let is_key = go.token(go.past(go.at)).text == ":";
            let key = match (go.element(element.filter(|_| !is_key)), go.eat(":")) {
                (item, false) => return items.push(item),
                (Expr { kind: ExprKind::Name(field), span }, _) if name != "map" => {
                    make::word(&field, span)
                }
                (key, _) => key,
            };
            let value = go.element(element);
            entries.push(go.builder.entry(key, value));
        };
        self.enclosed("{", |go| go.separated(",", read));
        let span = self.span_from(first);
        // `section{"Rules", text}` gives its fields by position.
        if !items.is_empty()
            && entries.is_empty()
            && !["", "list"].contains(&name)
            && element.is_none()
        {
            let entry = |(position, item): (usize, Expr)| {
                self.builder.entry(make::word(&position.to_string(), item.span), item)
            };
            return make::record(
                declared,
                items.into_iter().enumerate().map(entry).collect(),
                span,
            );
        }
        if name == "list" || !items.is_empty() {
            items.extend(entries.into_iter().map(|entry| entry.value));
            return make::list(items, span);
        }
        make::record(declared, entries, span)
    }

    /// A literal inside another may leave out its type, which is then `implied`.
    fn element(&mut self, implied: Option<&Type>) -> Expr {
        let read = |go: &mut Self| go.composite(implied.cloned(), go.at);
        let literal = if self.peek() == "{" { self.deeper(read) } else { None };
        literal.unwrap_or_else(|| self.expr())
    }
}

/// How tightly a binary operator binds. It is 0 for any other token.
fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "+" | "-" | "|" | "^" => 4,
        "*" | "/" | "%" | "<<" | ">>" | "&" | "&^" => 5,
        _ => 0,
    }
}

/// No value, the only one, or a list.
pub(super) fn several(mut values: Vec<Expr>, span: Span) -> Expr {
    match values.len() {
        0 => make::nothing(span),
        1 => values.remove(0),
        _ => make::list(values, span),
    }
}

/// The value that a variable of this type starts with.
pub(super) fn zero(declared: Type, span: Span) -> Expr {
    match declared.name.trim_end_matches(|it: char| it.is_ascii_digit()) {
        "list" => make::list(Vec::new(), span),
        "string" => make::word("", span),
        "bool" => Expr::new(ExprKind::Bool(false), span),
        "int" | "uint" | "float" => make::number(0.0, span),
        "error" | "any" => make::nothing(span),
        _ => make::record(Some(declared), Vec::new(), span),
    }
}
