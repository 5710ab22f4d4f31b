//! Workflows exported from n8n.

use super::{Source, model_at, template};
use crate::form::Template;
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::make;
use crate::template::tree::Node;

pub(super) fn read(source: &mut Source, root: &Node) -> bool {
    let Some((nodes, connections)) = root.get("nodes").zip(root.get("connections")) else {
        return false;
    };
    for node in nodes.items() {
        let is_model_call =
            node.str_at("type").is_some_and(|it| it.contains("n8n-nodes-langchain."));
        let Some(parameters) = node.get("parameters").filter(|_| is_model_call) else { continue };
        let messages = messages(parameters);
        if !messages.is_empty() {
            let name = node.str_at("name").unwrap_or_default();
            let model = model(parameters).or_else(|| linked_model(name, nodes, connections));
            let body = lower(source, &messages, node);
            source.add(
                body.map(|body| Template { model, ..template(messages[0].1.span, name, body) }),
            );
        }
    }
    true
}

/// The texts of an agent, a chain or a model node, each with its role.
fn messages(parameters: &Node) -> Vec<(&str, &Node)> {
    let list = |path| parameters.at(path).map(Node::items).unwrap_or_default();
    let system = ["options.systemMessage", "options.systemPromptTemplate", "options.system"];
    let mut messages: Vec<_> =
        system.iter().filter_map(|it| Some(("system", parameters.at(it)?))).collect();
    messages.extend(list("messages.messageValues").iter().filter_map(|message| {
        let role = match message.str_at("type") {
            Some("HumanMessagePromptTemplate") => "user",
            Some("AIMessagePromptTemplate") => "assistant",
            _ => "system",
        };
        Some((role, message.get("message")?))
    }));
    let sent = list("messages.values").iter();
    messages.extend(
        sent.filter_map(|it| Some((it.str_at("role").unwrap_or("user"), it.get("content")?))),
    );
    messages.extend(parameters.get("text").map(|text| ("user", text)));
    messages
}

fn lower(source: &mut Source, messages: &[(&str, &Node)], node: &Node) -> Parsed {
    let mut items = Vec::new();
    for (role, value) in messages {
        let Some(text) = value.text(source.raw) else { continue };
        items.push(make::named_role(role, value.span));
        // Only a string that starts with `=` is evaluated.
        items.push(match text.as_str().starts_with('=') {
            true => source.lower(&text.slice(1..text.as_str().len()), Syntax::Script)?,
            false => make::text(text),
        });
    }
    Ok(make::concat(items, node.span))
}

fn model(parameters: &Node) -> Option<String> {
    model_at(parameters, &["model", "model.value", "modelId.value", "modelName"])
}

/// The model of the node that is connected to the one with this name.
fn linked_model(name: &str, nodes: &Node, connections: &Node) -> Option<String> {
    let (supplier, _) = connections.fields().find(|(_, outputs)| {
        let links = outputs.get("ai_languageModel").map(Node::items).unwrap_or_default();
        links.iter().flat_map(Node::items).any(|link| link.str_at("node") == Some(name))
    })?;
    model(
        nodes
            .items()
            .iter()
            .find(|node| node.str_at("name") == Some(supplier))?
            .get("parameters")?,
    )
}
