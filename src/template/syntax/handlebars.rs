//! Handlebars and Mustache, with the helpers of Dotprompt and Semantic Kernel.

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, Parsed};
use super::make;
use super::node::{Builder, CONTEXT, Head, Inclusion, Node, ROOT};
use super::tag::{Content, Scanner, Tag};
use crate::base::{Span, Text};
use crate::form::{Argument, Expr, ExprKind, Name, Operator, Problem};

/// Each new opening delimiter costs a pass over the text.
const MAX_OPENERS: usize = 8;

pub fn parse(text: &Text) -> Parsed<Vec<Node>> {
    let mut scanner = Scanner::new(text, &['~']);
    let mut parser = Parser { locals: Vec::new(), closed: closed_names(text.as_str(), "{{") };
    let (mut opener, mut closer) = ("{{", "}}");
    let mut openers = FxHashSet::default();
    while let Some(start) = scanner.find(opener) {
        let (before, rest) = scanner.source().split_at(start);
        let inside = rest[opener.len()..].trim_start_matches('~');
        if start > scanner.at() && before.ends_with('\\') && !before.ends_with("\\\\") {
            scanner.skip(start - 1..start);
            scanner.skip(start + opener.len()..start + opener.len());
        } else if rest.starts_with("{{{{") {
            raw_block(&mut scanner, start)?;
        } else if inside.starts_with('!') {
            let closer =
                if inside.starts_with("!--") { long_comment_closer(inside) } else { closer };
            scanner.tag(start, (opener, closer), Content::Comment)?;
        } else if inside.starts_with('=') {
            let tag = scanner.tag(start, (opener, closer), Content::Comment)?;
            let mut delimiters = tag.inside.rest().trim_matches('=').split_whitespace();
            let pair = delimiters.next().zip(delimiters.next());
            (opener, closer) = pair.ok_or_else(|| tag.inside.expected("two delimiters"))?;
            if openers.insert(opener) && openers.len() <= MAX_OPENERS {
                parser.closed.extend(closed_names(text.as_str(), opener));
            }
        } else {
            let mut tag = scanner.tag(start, (opener, closer), Content::Code)?;
            if tag.inside.eat("{") {
                tag.inside = tag.inside.without_suffix('}');
            }
            parser.tag(tag, &mut scanner.builder)?;
        }
    }
    scanner.finish()
}

/// The names in end tags.
fn closed_names<'a>(source: &'a str, opener: &str) -> FxHashSet<&'a str> {
    let name = |tag: &'a str| {
        let rest = tag.trim_start().strip_prefix('/')?.trim_start();
        rest.split(|character| !is_path_character(character)).next()
    };
    source.split(opener).skip(1).filter_map(name).collect()
}

fn long_comment_closer(comment: &str) -> &'static str {
    let mut bodies = comment.match_indices("}}").map(|(end, _)| &comment[..end]);
    let body = bodies.find(|body| body.ends_with("--") || body.ends_with("--~"));
    if body.is_some_and(|body| body.ends_with('~')) { "--~}}" } else { "--}}" }
}

fn raw_block(scanner: &mut Scanner, start: usize) -> Parsed<()> {
    let opening = scanner.tag(start, ("{{{{", "}}}}"), Content::Comment)?;
    let message = "this raw block is never closed".to_owned();
    let (rest, mut depth) = (&scanner.source()[scanner.at()..], 1);
    let end = rest.match_indices("{{{{").find(|&(at, _)| {
        depth += if rest[at..].starts_with("{{{{/") { -1 } else { 1 };
        depth == 0
    });
    let end = scanner.at() + end.ok_or(Problem { span: opening.span, message })?.0;
    scanner.tag(end, ("{{{{", "}}}}"), Content::Comment).map(drop)
}

struct Parser<'a> {
    /// For each open block, the names that its `as |a b|` binds.
    locals: Vec<Vec<Name>>,
    /// `{{$name}}` opens a Mustache block if something closes it, and is else a variable.
    closed: FxHashSet<&'a str>,
}

impl Parser<'_> {
    fn tag(&mut self, tag: Tag, builder: &mut Builder) -> Parsed<()> {
        let Tag { span, inside: ref mut cursor } = { tag };
        if cursor.eat("/") {
            self.locals.pop();
            let name = cursor.take_while(is_path_character);
            return builder.close(Some(name).filter(|name| !name.is_empty()), span);
        }
        let first = cursor.peek_while(is_path_character);
        // Decorators and Mustache's pragmas print nothing.
        if cursor.rest().starts_with(['*', '%']) {
            return Ok(());
        }
        if let Some(name) = cursor.rest().strip_prefix('$').map(str::trim)
            && self.closed.contains(name)
        {
            self.locals.push(Vec::new());
            return builder.open(name, Head::Block(name.into()), span);
        }
        if cursor.eat("<") {
            let name = cursor.peek_while(is_path_character);
            self.locals.push(Vec::new());
            return builder.open(name, Head::Parent(self.partial(cursor)?.target), span);
        }
        if cursor.eat("#>") {
            let name = cursor.peek_while(is_path_character);
            builder.include(Inclusion { is_optional: true, ..self.partial(cursor)? }, span);
            self.locals.push(Vec::new());
            return builder.open(name, Head::Group, span);
        }
        if cursor.eat(">") {
            builder.include(self.partial(cursor)?, span);
        } else if first == "else" && cursor.eat(first)
            || cursor.rest().trim_end() == "^" && cursor.eat("^")
        {
            return match cursor.is_done() {
                true => builder.otherwise(span),
                false => builder.chain(self.head(cursor, span)?, span),
            };
        } else if cursor.rest().starts_with(['#', '^']) {
            return self.open(cursor, span, builder);
        } else {
            cursor.eat("&");
            let expr = self.invocation(cursor)?;
            cursor.expect_end()?;
            builder.emit(directive(expr, span));
        }
        Ok(())
    }

    fn open(&mut self, cursor: &mut Cursor, span: Span, builder: &mut Builder) -> Parsed<()> {
        let is_inverted = cursor.advance(1) == "^";
        cursor.eat("*");
        let name = cursor.peek_while(is_path_character);
        self.locals.push(Vec::new());
        let head = match is_inverted {
            true => Head::If(make::not(self.invocation(cursor)?, span)),
            false => self.head(cursor, span)?,
        };
        builder.open(name, head, span)
    }

    fn head(&mut self, cursor: &mut Cursor, span: Span) -> Parsed<Head> {
        let name = cursor.peek_while(is_path_character);
        let subject = self.value(cursor)?;
        let mut arguments = self.arguments(cursor)?;
        let mut names = block_parameters(cursor)?.into_iter();
        if let Some(locals) = self.locals.last_mut() {
            locals.extend(names.clone());
        }
        let is_role = |it: &Argument| it.keyword.as_ref().is_some_and(|keyword| keyword == "role");
        if let Some(role) = arguments.iter().position(is_role) {
            return Ok(Head::Message(arguments.remove(role).value));
        }
        if arguments.is_empty() {
            return match name {
                "if" | "unless" | "each" | "with" => Err(cursor.expected("a value")),
                "system" | "user" | "assistant" => Ok(Head::Message(make::implied(name, span))),
                // A Mustache section is a loop or a test, and only its name can tell which.
                _ if is_list_name(name) => Ok(Head::Each { item: None, key: None, over: subject }),
                _ => Ok(Head::If(subject)),
            };
        }
        Ok(match name {
            "if" => Head::If(arguments.remove(0).value),
            "unless" => Head::If(make::not(arguments.remove(0).value, span)),
            "each" | "list" | "table" => {
                let (item, key) = (names.next(), names.next().map(|key| make::name(key, span)));
                Head::Each { item, key, over: arguments.remove(0).value }
            }
            "with" => match names.next() {
                Some(item) => {
                    let over = Expr::new(ExprKind::List(vec![arguments.remove(0).value]), span);
                    Head::Each { item: Some(item), key: None, over }
                }
                None => Head::With(arguments.remove(0).value),
            },
            "inline" => Head::Define(arguments[0].value.as_text().unwrap_or("").into(), Vec::new()),
            "role" => Head::Message(arguments.remove(0).value),
            _ if arguments.iter().all(|it| it.value.as_text().is_some()) => Head::Group,
            _ => Head::If(helper(name, arguments, span)),
        })
    }

    fn partial(&self, cursor: &mut Cursor) -> Parsed<Inclusion> {
        let is_computed = cursor.rest().starts_with(['(', '"', '\'']);
        let mut target = if is_computed { self.value(cursor)? } else { cursor.bare_text() };
        // In Mustache, `{{>*name}}` includes the partial that a value names.
        if let Some(path) = target.as_text().and_then(|name| name.strip_prefix('*')) {
            target = self.path(path, target.span);
        }
        let is_optional = target.as_text() == Some("@partial-block");
        let mut inclusion = Inclusion { is_optional, ..Inclusion::of(target) };
        for argument in self.arguments(cursor)? {
            match argument.keyword {
                Some(name) => inclusion.bindings.push((name, argument.value)),
                None => inclusion.context = Some(argument.value),
            }
        }
        Ok(inclusion)
    }

    /// A value, or a helper with its arguments.
    fn invocation(&self, cursor: &mut Cursor) -> Parsed {
        let (start, name) = (cursor.at(), cursor.peek_while(is_path_character));
        let value = self.value(cursor)?;
        let arguments = self.arguments(cursor)?;
        let span = cursor.span_from(start);
        Ok(if arguments.is_empty() { value } else { helper(name, arguments, span) })
    }

    fn arguments(&self, cursor: &mut Cursor) -> Parsed<Vec<Argument>> {
        let mut arguments = Vec::new();
        while !cursor.is_done() && !cursor.rest().starts_with(')') && !starts_parameters(cursor) {
            let mut ahead = cursor.clone();
            let name = ahead.advance(path_length(ahead.rest())).trim_matches(['[', ']']);
            let keyword = ahead.eat("=").then(|| {
                *cursor = ahead;
                name.into()
            });
            arguments.push(Argument { keyword, value: self.value(cursor)? });
        }
        Ok(arguments)
    }

    fn value(&self, cursor: &mut Cursor) -> Parsed {
        if let Some(literal) = cursor.literal()? {
            return Ok(literal);
        }
        if cursor.eat("(") {
            let inner = cursor.nested(|cursor| self.invocation(cursor))?;
            cursor.expect(")")?;
            return Ok(inner);
        }
        let start = cursor.at();
        let written = cursor.advance(path_length(cursor.rest()));
        let span = cursor.span_from(start);
        match written {
            "" => Err(cursor.expected("a value")),
            "true" | "false" => Ok(Expr::new(ExprKind::Bool(written == "true"), span)),
            "null" | "undefined" => Ok(Expr::new(ExprKind::Nothing, span)),
            "@index" | "@first" | "@last" => Ok(make::loop_position(span)),
            "@key" => Ok(make::name(CONTEXT, span)),
            _ => Ok(self.path(written, span)),
        }
    }

    fn path(&self, written: &str, span: Span) -> Expr {
        let relative = written.trim_start_matches("../");
        let levels_up = (written.len() - relative.len()) / 3;
        let segments = relative.split(['.', '/']).map(|segment| segment.trim_matches(['[', ']']));
        let mut segments = segments.filter(|segment| !segment.is_empty()).take(32).peekable();
        let is_local = |name: &&str| self.locals.iter().flatten().any(|local| local == name);
        let root = if segments.next_if_eq(&"@root").is_some() {
            make::name(ROOT, span)
        } else if let Some(data) = segments.next_if(|name| name.starts_with('@') || is_local(name))
        {
            make::name(data.trim_start_matches('@'), span)
        } else {
            segments.next_if_eq(&"this");
            make::name(CONTEXT.repeat(levels_up + 1), span)
        };
        segments.fold(root, |of, name| make::field(of, name, span))
    }
}

fn is_path_character(character: char) -> bool {
    !character.is_whitespace() && !"\"#%&'()*+,;<=>\\^`{|}~".contains(character)
}

/// A segment in square brackets may hold any character.
fn path_length(source: &str) -> usize {
    let mut in_brackets = false;
    let ends = |character| {
        in_brackets = character == '[' || in_brackets && character != ']';
        !in_brackets && !is_path_character(character)
    };
    source.find(ends).unwrap_or(source.len())
}

fn is_list_name(name: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    let is_flag =
        ["has", "is_", "show", "use_", "include", "with_"].iter().any(|it| name.starts_with(it));
    let is_plural = name.ends_with('s') && !name.ends_with("ss");
    !is_flag && (is_plural || name.ends_with("list") || name.ends_with("history"))
}

fn starts_parameters(cursor: &Cursor) -> bool {
    cursor.rest().strip_prefix("as").is_some_and(|rest| rest.trim_start().starts_with('|'))
}

/// The names in `as |item key|`.
fn block_parameters(cursor: &mut Cursor) -> Parsed<Vec<Name>> {
    let mut names = Vec::new();
    if cursor.eat_word("as") && cursor.eat("|") {
        while !cursor.eat("|") {
            match cursor.advance(path_length(cursor.rest())) {
                "" => return Err(cursor.expected("a name")),
                name => names.push(name.trim_matches(['[', ']']).into()),
            }
            cursor.count_operation()?;
        }
    }
    Ok(names)
}

fn helper(name: &str, arguments: Vec<Argument>, span: Span) -> Expr {
    let operator = match name {
        "eq" | "equals" | "ifEquals" => Operator::Equal,
        "ne" | "neq" | "unlessEquals" => Operator::NotEqual,
        "and" => Operator::And,
        "or" => Operator::Or,
        "role" | "set" => return make::call(make::name(name, span), arguments, span),
        _ => return make::helper(name, arguments, span),
    };
    make::fold(operator, arguments, span)
}

/// Turns the helpers that shape the messages, rather than print, into what they do.
fn directive(expr: Expr, tag: Span) -> Expr {
    let ExprKind::Call(callee, arguments) = &expr.kind else { return expr };
    let ExprKind::Name(name) = &callee.kind else { return expr };
    match (name.as_str(), arguments.as_slice()) {
        ("role", [role, ..]) => make::role(role.value.clone(), tag),
        ("section", _) => make::empty(tag),
        ("media", [url, ..]) => url.value.clone(),
        ("set", [name, value]) => match name.value.as_text() {
            Some(name) => make::assign(make::name(name, tag), value.value.clone(), tag),
            None => expr,
        },
        _ => expr,
    }
}
