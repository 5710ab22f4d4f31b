//! Semantic Kernel's YAML functions and agents.

use super::{Source, model_at, roles, template, text};
use crate::form::Template;
use crate::model::Role;
use crate::template::Syntax;
use crate::template::tree::Node;

pub(super) fn read(source: &mut Source, root: &Node) -> bool {
    let is_function = ["template_format", "input_variables", "execution_settings"]
        .iter()
        .any(|key| root.has(key));
    let Some(node) = root.get("template").filter(|_| is_function) else { return false };
    let Some(written) = node.as_str() else { return false };
    let syntax = root.str_at("template_format").and_then(Syntax::named);
    let syntax = syntax.unwrap_or_else(|| text::choose(Syntax::SemanticKernel, written));
    let mut services = root.get("execution_settings").into_iter().flat_map(Node::fields);
    let model = services.next().and_then(|(_, settings)| model_at(settings, &["model_id"]));
    // An agent's template is its instructions.
    let is_agent =
        source.path().rsplit('/').next().is_some_and(|name| name.to_lowercase().contains("agent"));
    let role = if is_agent { Role::System } else { Role::Unstated };
    let prompt = source.lower_node(node, Some(syntax)).map(|mut body| {
        roles::mark(&mut body, written);
        Template { model, role, ..template(node.span, "", body) }
    });
    source.add(prompt);
    true
}
