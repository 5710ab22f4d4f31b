//! Apps exported from Dify.

use super::{Source, model_at, roles, template};
use crate::form::{Expr, ExprKind, Template};
use crate::model::{Spelling, Ttl};
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::make;
use crate::template::tree::Node;

pub(super) fn read(source: &mut Source, root: &Node) -> bool {
    if root.at("app.mode").is_none() || !root.has("workflow") && !root.has("model_config") {
        return false;
    }
    let nodes = root.at("workflow.graph.nodes").map(Node::items).unwrap_or_default();
    for data in nodes.iter().filter_map(|node| node.get("data")).chain(root.get("model_config")) {
        let Some(body) = lower(source, data).transpose() else { continue };
        let model = model_at(data, &["model.name", "agent_parameters.model.value.model"]);
        let title = data.str_at("title").unwrap_or_default();
        source.add(body.map(|body| Template { model, ..template(body.span, title, body) }));
    }
    true
}

/// The prompt of an LLM node, an agent node or a simple app.
fn lower(source: &mut Source, data: &Node) -> Parsed<Option<Expr>> {
    const TEXTS: &[(&str, &str)] = &[
        ("system", "pre_prompt"),
        ("system", "agent_parameters.instruction.value"),
        ("user", "agent_parameters.query.value"),
        ("user", "prompt_template.text"),
    ];
    let mut messages = Vec::new();
    for message in data.get("prompt_template").map(Node::items).unwrap_or_default() {
        let (key, syntax) = match message.str_at("edition_type") {
            Some("jinja2") => ("jinja2_text", Syntax::Jinja),
            _ => ("text", Syntax::Dify),
        };
        messages.extend(
            message.get(key).map(|text| (message.str_at("role").unwrap_or("user"), text, syntax)),
        );
    }
    messages.extend(
        TEXTS.iter().filter_map(|&(role, path)| Some((role, data.at(path)?, Syntax::Dify))),
    );
    messages.retain(|(_, text, _)| text.as_str().is_some_and(|text| !text.is_empty()));
    let Some(span) = messages.first().map(|(_, text, _)| text.span) else { return Ok(None) };
    let mut items = Vec::new();
    for (role, text, syntax) in messages {
        items.push(source.lower_messages([(role, text)], Some(syntax), text.span)?);
    }
    if let Some(window) = data.at("memory.window") {
        items.push(Expr::new(ExprKind::History("memory".into()), window.span));
    }
    let mut body = make::concat(items, span);
    mark_cache_tags(&mut body);
    Ok(Some(body))
}

/// The Anthropic plugin ends a cached block at `</cache>`.
fn mark_cache_tags(body: &mut Expr) {
    roles::replace_markers(body, |text| {
        let marker = |(start, tag): (usize, &str)| {
            let range = start..start + tag.len();
            (
                range.clone(),
                Some(make::breakpoint(Spelling::Framework, Ttl::Default, text.span_of(range))),
            )
        };
        text.as_str().match_indices("</cache>").map(marker).collect()
    });
}
