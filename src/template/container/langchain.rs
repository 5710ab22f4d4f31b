//! LangChain's saved prompts: the old `_type` files, and serialised `lc` objects.

use super::{Source, template};
use crate::form::{Expr, ExprKind};
use crate::template::Syntax;
use crate::template::syntax::cursor::Parsed;
use crate::template::syntax::make;
use crate::template::tree::Node;

pub(super) fn read(source: &mut Source, root: &Node) -> bool {
    // Semantic Kernel has `input_variables` too, as a list of maps.
    let lists_names = root
        .get("input_variables")
        .is_some_and(|it| it.items().iter().all(|it| it.as_str().is_some()));
    let is_saved = matches!(root.str_at("_type"), Some("prompt" | "few_shot"))
        || lists_names
            && !root.has("execution_settings")
            && (root.has("template") || root.has("suffix"));
    let is_serialised =
        root.has("lc") && class(root).is_some_and(|name| name.ends_with("PromptTemplate"));
    if is_saved || is_serialised {
        let body = lower(source, root);
        source.add(body.map(|body| template(root.span, "", body)));
    }
    is_saved || is_serialised
}

fn class(object: &Node) -> Option<&str> {
    object.get("id")?.items().last()?.as_str()
}

fn lower(source: &mut Source, object: &Node) -> Parsed {
    let fields = object.get("kwargs").unwrap_or(object);
    let class = class(object).unwrap_or_default();
    if class == "MessagesPlaceholder" {
        let name = fields.get("variable_name").or(fields.get("variableName")).unwrap_or(object);
        return Ok(Expr::new(
            ExprKind::History(name.as_str().unwrap_or("messages").into()),
            name.span,
        ));
    }
    let role = ["System", "Human", "AI"].into_iter().find(|role| class.starts_with(role));
    let mut items =
        Vec::from_iter(role.map(|role| make::named_role(&role.to_lowercase(), object.span)));
    let syntax = fields.str_at("template_format").and_then(Syntax::named).unwrap_or(Syntax::Format);
    for key in [
        "prefix",
        "examples",
        "suffix",
        "template",
        "template_path",
        "content",
        "prompt",
        "messages",
    ] {
        let Some(value) = fields.get(key) else { continue };
        match key {
            "examples" => items.extend(examples(source, value)),
            "template_path" => items.extend(source.linker.link_file(
                value.as_str().unwrap_or_default(),
                syntax,
                value.span,
            )?),
            "content" => items.push(source.lower_node(value, Some(Syntax::Plain))?),
            "prompt" | "messages" if value.has("kwargs") => items.push(lower(source, value)?),
            "prompt" | "messages" => {
                for inner in value.items() {
                    items.push(lower(source, inner)?);
                }
            }
            _ => items.push(source.lower_node(value, Some(syntax))?),
        }
    }
    Ok(make::concat(items, object.span))
}

/// Few-shot examples are fixed text, whatever pattern they are printed in.
fn examples(source: &Source, list: &Node) -> Vec<Expr> {
    let values = list.items().iter().flat_map(Node::fields);
    values.filter_map(|(_, value)| value.text(source.raw)).map(make::text).collect()
}
