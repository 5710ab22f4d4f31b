//! Prompty, versions 1 and 2: front matter, and a body with role lines.

use super::{Source, front_matter, messages, model_at, roles, template, text};
use crate::form::Template;
use crate::model::Role;
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;
use crate::template::tree::Node;

const MODEL: &[&str] = &[
    "model",
    "model.id",
    "model.configuration.name",
    "model.configuration.model",
    "model.configuration.azure_deployment",
    "model.connection.azure_deployment",
];
const SYNTAX: &[&str] = &["template", "template.format", "template.format.kind", "template.type"];
const TOOLS: &[&str] = &["tools", "model.parameters.tools"];

pub(super) fn read(source: &mut Source) -> Parsed<()> {
    let (header, text) = front_matter::split_strictly(source);
    let header = header.as_ref();
    let setting = |paths: &[&str]| paths.iter().find_map(|path| header?.str_at(path));
    if matches!(setting(&["model.api", "model.apiType"]), Some("embedding" | "image")) {
        return Ok(());
    }
    let syntax = setting(SYNTAX).and_then(Syntax::named);
    let syntax = syntax.unwrap_or_else(|| text::choose(Syntax::Jinja, text.as_str()));
    let mut body = source.lower(&text, syntax)?;
    roles::mark_lines(&mut body);
    roles::mark_history(&mut body, &header.map(thread_inputs).unwrap_or_default());
    let role = if roles::has_role(&body) { Role::System } else { Role::Unstated };
    let body = messages::with_tools(source, TOOLS.iter().find_map(|path| header?.at(path)), body)?;
    let model = header.and_then(|header| model_at(header, MODEL));
    source.add(Ok(Template { role, model, ..template(source.span(), "", body) }));
    Ok(())
}

/// The inputs that stand for earlier turns. `inputs` is a list or a map.
fn thread_inputs(header: &Node) -> Vec<&str> {
    let Some(inputs) = header.get("inputs") else { return Vec::new() };
    let listed = inputs.items().iter().filter_map(|input| Some((input.str_at("name")?, input)));
    let is_thread =
        |input: &Node| ["kind", "type"].iter().any(|key| input.str_at(key) == Some("thread"));
    inputs
        .fields()
        .chain(listed)
        .filter(|(_, input)| is_thread(input))
        .map(|(name, _)| name)
        .collect()
}
