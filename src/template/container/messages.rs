//! Request bodies and lists of messages in data files, lowered with their shape kept.

use std::ops::Range;

use super::maps::Place;
use super::{Source, model_at, template};
use crate::base::{Span, Text};
use crate::form::{Entry, Expr, ExprKind, Template};
use crate::model::{Extent, Origin};
use crate::provider::request::{self, Node as _};
use crate::template::Syntax;
use crate::template::detect::words;
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::node::Builder;
use crate::template::syntax::tag::{Content, Scanner};
use crate::template::syntax::{self, guess, jinja, make};
use crate::template::tree::{Kind, Node};

/// Whether the node is a list of chat messages.
pub(super) fn is_list(node: &Node) -> bool {
    let is_message = |item: &Node| {
        let role = item.str_at("role");
        let is_role = |role: &str| request::role_named(role).is_some() || role.starts_with("{{");
        role.map_or(item.has("parts"), is_role)
            && (request::content(&item).is_some() || item.has("content.$"))
    };
    node.items().iter().any(is_message)
}

/// Whether the node is a request: messages, or one input with what only a request has beside it.
pub(super) fn is_request(node: &Node) -> bool {
    let Some(messages) = node.first_of(request::MESSAGES) else { return false };
    let is_input = messages.as_str().is_some()
        && node.has("model")
        && node.first_of(request::SYSTEM).is_some();
    is_list(messages) || is_input
}

/// Adds a request or a list of messages, unless it looks like the record of a past conversation.
/// `statements` are the `{% %}` tags that stand between the file's nodes.
pub(super) fn read(source: &mut Source, node: &Node, place: &Place, statements: &[Range<usize>]) {
    let mut strings = String::new();
    let texts = [request::SYSTEM, request::MESSAGES].map(|keys| node.first_of(keys));
    for text in texts.into_iter().flatten().chain(node.items()) {
        collect_strings(text, &mut strings);
    }
    let syntax = if statements.is_empty() { guess(&strings) } else { Syntax::Jinja };
    let has_tags = syntax != Syntax::Plain && syntax != Syntax::Format;
    let is_template = has_tags && (place.symbol.is_empty() || strings.contains("system"));
    let is_sent = is_sent(node);
    if !is_sent && !is_template && !source.is_signed() && !place.is_under_prompts {
        return;
    }
    // GitHub Models and its kind name a model too, but what they send is built from the file.
    let is_wire = is_sent
        && node.first_of(&["name", "modelParameters", "testData", "evaluators"]).is_none()
        && !source.path().to_ascii_lowercase().contains("prompt.y");
    let (origin, extent) = match is_wire {
        true => (Origin::Request, Extent::Whole),
        false => (Origin::Template, Extent::Messages),
    };
    let model = model_at(node, request::MODEL).or_else(|| place.model.clone());
    let body = Lowering { source, syntax, statements }.top(node);
    let prompt = body.map(|body| template(node.span, &place.symbol, body));
    source.add(prompt.map(|prompt| Template { origin, extent, model, ..prompt }));
}

/// Whether the node has what only a body for a provider has.
fn is_sent(node: &Node) -> bool {
    fn has_marker(node: &Node) -> bool {
        request::marker(&node).is_some() || node.children().any(has_marker)
    }
    let settings: &[&str] = &["max_tokens", "temperature", "tools"];
    [request::MODEL, settings].iter().any(|keys| node.first_of(keys).is_some())
        || request::dialect(&node).is_some()
        || has_marker(node)
}

/// Puts the tools of a file's header before its messages.
pub(super) fn with_tools(source: &mut Source, tools: Option<&Node>, messages: Expr) -> Parsed {
    let Some(tools) = tools.filter(|tools| !tools.items().is_empty()) else { return Ok(messages) };
    let tools = Lowering { source, syntax: Syntax::Plain, statements: &[] }.node(tools)?;
    Ok(make::record(vec![("tools", tools), ("messages", messages)], source.span()))
}

fn collect_strings(node: &Node, strings: &mut String) {
    strings.extend(node.as_str().into_iter().flat_map(|string| [string, "\n"]));
    node.children().for_each(|child| collect_strings(child, strings));
}

struct Lowering<'s, 'a> {
    source: &'s mut Source<'a>,
    syntax: Syntax,
    statements: &'s [Range<usize>],
}

impl Lowering<'_, '_> {
    fn top(&mut self, node: &Node) -> Parsed {
        let Kind::Map(entries) = &node.kind else { return self.node(node) };
        let is_sent = |(key, _): &&(Node, Node)| {
            !key.as_str().is_some_and(|it| words().keys.skipped.contains(it))
        };
        self.record(entries.iter().filter(is_sent), node.span)
    }

    fn node(&mut self, node: &Node) -> Parsed {
        let kind = match &node.kind {
            Kind::Null => ExprKind::Nothing,
            Kind::Bool(flag) => ExprKind::Bool(*flag),
            Kind::Number(number) => ExprKind::Number(*number),
            Kind::String(..) => return self.string(node),
            Kind::List(items) if self.statements.is_empty() => {
                ExprKind::List(items.iter().map(|item| self.node(item)).collect::<Parsed<_>>()?)
            }
            Kind::List(items) => return self.templated_list(items, node.span),
            // Langfuse puts the earlier turns in place of such an item.
            Kind::Map(_) if node.str_at("type") == Some("placeholder") => {
                ExprKind::History(node.str_at("name").unwrap_or("history").into())
            }
            Kind::Map(entries) => return self.record(entries.iter(), node.span),
        };
        Ok(Expr::new(kind, node.span))
    }

    /// A string that is one text or one value is just that, so that roles and lists can be read.
    fn string(&mut self, node: &Node) -> Parsed {
        let mut lowered = self.source.lower_node(node, Some(self.syntax))?;
        Ok(match &mut lowered.kind {
            ExprKind::Concat(items) if items.len() == 1 => items.remove(0),
            _ => lowered,
        })
    }

    fn record<'n>(
        &mut self,
        entries: impl Iterator<Item = &'n (Node, Node)>,
        span: Span,
    ) -> Parsed {
        let mut lowered = Vec::new();
        for (key, value) in entries {
            let Some(name) = key.as_str() else { continue };
            let syntax = self.syntax;
            // Tool descriptions are full of `{id}`, which nothing replaces.
            if name == "tools" && syntax == Syntax::Format {
                self.syntax = Syntax::Plain;
            }
            let (name, value) = match name.strip_suffix(".$").zip(value.text(self.source.raw)) {
                Some((name, text)) => (name, state_value(&text)),
                None => (name, self.node(value)?),
            };
            self.syntax = syntax;
            lowered.push(Entry { key: Some(make::implied(name, key.span)), value });
        }
        Ok(Expr::new(ExprKind::Record(None, lowered), span))
    }

    /// A list with `{% for %}` or `{% if %}` around some of its items.
    fn templated_list(&mut self, items: &[Node], span: Span) -> Parsed {
        let lowered: Vec<_> = items.iter().map(|item| self.node(item)).collect::<Parsed<_>>()?;
        match self.nest(items, &lowered, span) {
            Ok(nodes) => self.source.linker.link(&nodes, Syntax::Jinja, span).map(into_list),
            // In YAML, one tag of a pair may stand outside the list. The items are still sent.
            Err(_) => Ok(Expr::new(ExprKind::List(lowered), span)),
        }
    }

    /// Puts each item inside the statements that stand around it.
    fn nest(
        &self,
        items: &[Node],
        lowered: &[Expr],
        list: Span,
    ) -> Parsed<Vec<syntax::node::Node>> {
        let text = Text::verbatim(self.source.raw, self.source.span());
        let passed = |offset: u32| self.statements.partition_point(|it| it.start < offset as usize);
        let starts = [list.start].into_iter().chain(items.iter().map(|item| item.span.end));
        let ends = items.iter().map(|item| item.span.start).chain([list.end]);
        let mut builder = Builder::default();
        for (index, (start, end)) in starts.zip(ends).enumerate() {
            for statement in self.statements.get(passed(start)..passed(end)).unwrap_or_default() {
                let written = text.slice(statement.clone());
                let tag = Scanner::new(&written, &['-']).tag(0, ("{%", "%}"), Content::Code)?;
                jinja::statement(tag, &mut builder)?;
            }
            if let Some(item) = lowered.get(index) {
                builder.emit(item.clone());
            }
        }
        builder.finish()
    }
}

/// Turns linked items, which are joined as text, into the list that they stand for.
fn into_list(expr: Expr) -> Expr {
    let ExprKind::Concat(items) = expr.kind else { return expr };
    let item = |mut item: Expr| {
        let span = item.span;
        let convert = |arm: &mut Expr| *arm = into_list(std::mem::replace(arm, make::empty(span)));
        match &mut item.kind {
            ExprKind::Loop(repeated) => convert(&mut repeated.body),
            ExprKind::Branch { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|it| convert(it))
            }
            _ => return item,
        }
        Expr::new(ExprKind::Spread(Box::new(item)), span)
    };
    Expr::new(ExprKind::List(items.into_iter().map(item).collect()), expr.span)
}

/// The value of a Step Functions key that ends in `.$`: a path, or `States.Format('…{}…', path)`.
fn state_value(text: &Text) -> Expr {
    let source = text.as_str();
    let pattern = source.find('\'').zip(source.rfind('\'')).filter(|(open, close)| open < close);
    let after = pattern.map_or(0, |(_, close)| close);
    let mut paths = source[after..].match_indices("$.").map(|(at, _)| {
        let start = after + at + 2;
        let path = source[start..].split([',', ')', ' ', '[']).next().unwrap_or_default();
        make::path(path, text.span_of(start..start + path.len()))
    });
    let Some((open, close)) = pattern else {
        return paths.next().unwrap_or_else(|| make::name("input", text.span()));
    };
    let mut items = Vec::new();
    let mut start = open + 1;
    for piece in source[open + 1..close].split("{}") {
        items.push(make::text(text.slice(start..start + piece.len())));
        items.extend(paths.next());
        start += piece.len() + 2;
    }
    make::concat(items, text.span())
}
