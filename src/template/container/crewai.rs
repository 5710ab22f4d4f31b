//! CrewAI's `agents.yaml` and `tasks.yaml`.

use super::{Source, model_at, template};
use crate::form::Template;
use crate::model::{Extent, Role};
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::make;
use crate::template::tree::Node;

/// The fields of each kind of entry, in the order in which CrewAI sends them.
const AGENT: &[&str] = &["role", "backstory", "goal"];
const TASK: &[&str] = &["description", "expected_output"];

pub(super) fn read(source: &mut Source, root: &Node) -> bool {
    let grouped = ["agents", "tasks"].into_iter().filter_map(|key| root.get(key));
    let mut found = false;
    for (name, entry) in grouped.chain([root]).flat_map(Node::entries) {
        let has_all = |fields: &[&str]| fields.iter().all(|field| entry.str_at(field).is_some());
        let (fields, role) = match (has_all(AGENT), has_all(TASK)) {
            (true, _) => (AGENT, Role::System),
            (_, true) => (TASK, Role::User),
            _ => continue,
        };
        let prompt = join(source, entry, fields).map(|body| Template {
            role,
            extent: Extent::Piece,
            model: model_at(entry, &["llm"]),
            ..template(name.span, name.as_str().unwrap_or_default(), body)
        });
        source.add(prompt);
        found = true;
    }
    found
}

fn join(source: &mut Source, entry: &Node, fields: &[&str]) -> Parsed {
    let values = fields.iter().filter_map(|field| entry.get(field));
    let texts = values.map(|value| source.lower_node(value, Some(Syntax::Format)));
    Ok(make::concat(texts.collect::<Parsed<_>>()?, entry.span))
}
