//! The text that a model reads of a block. Ids, types and the JSON around the text are not shown to it.

use std::borrow::Cow;
use std::fmt::Write;

use super::log::Json;
use super::wire::{fingerprint, seen_fields};
use crate::model::BlockKind;
use crate::provider::Schemas;
use crate::provider::request::{self, Node};

/// Keys of a block whose values are not text that the model reads.
const ENVELOPE: [&str; 17] = [
    "type",
    "role",
    "id",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "toolUseId",
    "index",
    "status",
    "is_error",
    "media_type",
    "caller",
    "signature",
    "thoughtSignature",
    "thought_signature",
    "encrypted_content",
    "redactedContent",
];
/// Keys whose values are the caller's own JSON.
const PAYLOAD: [&str; 5] = ["input", "args", "arguments", "response", "json"];
/// Where a document that is plain text holds it.
const TEXT_SOURCES: [&str; 3] =
    ["source.content", "document.source.text", "document.source.content"];
const PARAMETERS: [&str; 6] = [
    "input_schema",
    "parameters",
    "inputSchema.json",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
];
/// OpenAI enforces these in a schema for the answer, and does not show them.
const ENFORCED: [&str; 2] = ["additionalProperties", "required"];
/// Schemas may refer to themselves, so only this many references of one tool are written out.
const MOST_REFERENCES: u32 = 32;

#[derive(Default)]
pub struct Rendered<'r> {
    pub text: Cow<'r, str>,
    /// Images, documents and sounds.
    pub media: u16,
}

pub fn block<'r>(content: &'r Json, kind: BlockKind, schemas: Schemas) -> Rendered<'r> {
    let mut rendered = Rendered::default();
    match content.as_str() {
        Some(text) => rendered.text = text.into(),
        None if kind == BlockKind::ToolDefinition => tool(content, schemas, rendered.text.to_mut()),
        None => rendered.write(content),
    }
    rendered
}

pub fn answer_schema(schema: &Json, schemas: Schemas) -> String {
    let mut text = String::new();
    let left_out = if schemas == Schemas::Typescript { &ENFORCED[..] } else { &[] };
    json(schema, schemas, left_out, &mut text);
    text
}

impl Rendered<'_> {
    fn write(&mut self, value: &Json) {
        match value {
            Json::Object(_) if is_media(value) => {
                self.media = self.media.saturating_add(1);
                let hash = fingerprint(value) as u32;
                writeln!(self.text.to_mut(), "{hash:x}").expect("strings take any text");
            }
            Json::Object(_) if value.is("type", "redacted_thinking") => {}
            Json::Object(_) => {
                for (key, value) in seen_fields(value).filter(|(key, _)| !ENVELOPE.contains(key)) {
                    if PAYLOAD.contains(&key) && value.as_str().is_none() {
                        json(value, Schemas::CompactJson, &[], self.text.to_mut());
                    } else {
                        self.write(value);
                    }
                }
            }
            Json::List(items) => items.iter().for_each(|item| self.write(item)),
            _ => {
                let text = self.text.to_mut();
                text.extend((!text.is_empty()).then_some('\n'));
                text.extend(value.scalar());
            }
        }
    }
}

fn is_media(value: &Json) -> bool {
    let is_typed = value.get("type").is_some() || value.fields().len() == 1;
    let is_text = value.is("source.type", "text") || value.find(&TEXT_SOURCES).is_some();
    is_typed && !is_text && request::block_kind(&value) == BlockKind::Media
}

/// Its name comes first and on a line of its own, so that its first piece tells it from other tools.
fn tool(tool: &Json, schemas: Schemas, out: &mut String) {
    let tool = tool.find(&["function", "toolSpec"]).unwrap_or(tool);
    let Some(name) = tool.at("name").and_then(Json::as_str) else {
        return json(tool, schemas, &[], out);
    };
    out.extend([name, "\n"]);
    let parameters = tool.find(&PARAMETERS).map(Json::unpacked);
    if schemas == Schemas::Typescript {
        comment(tool, out);
        if let Some(root) = parameters.filter(|it| !properties(it).is_empty()) {
            comment(&root, out);
            out.push_str("(_: ");
            Typescript { root: &root, references: 0, out }.write(&root);
            out.push(')');
        }
    } else {
        out.extend([description(tool), "\n"]);
        parameters.inspect(|it| json(it, schemas, &[], out));
    }
}

fn description<'r>(holder: &'r Json) -> &'r str {
    holder.at("description").and_then(Json::as_str).unwrap_or_default()
}

fn properties<'r>(schema: &'r Json) -> &'r [(Cow<'r, str>, Json<'r>)] {
    schema.get("properties").map_or(&[], Json::fields)
}

fn comment(holder: &Json, out: &mut String) {
    description(holder).lines().for_each(|line| out.extend(["// ", line, "\n"]));
}

/// Without escapes, so that its text is cut and searched as any other.
fn json(value: &Json, schemas: Schemas, left_out: &[&str], out: &mut String) {
    let (comma, colon) = if schemas == Schemas::Json { (", ", "\": ") } else { (",", "\":") };
    let before = |index| if index > 0 { comma } else { "" };
    match value {
        Json::Object(fields) => {
            out.push('{');
            let shown = fields.iter().filter(|(key, _)| !left_out.contains(&key.as_ref()));
            for (index, (key, value)) in shown.enumerate() {
                out.extend([before(index), "\"", key, colon]);
                json(value, schemas, left_out, out);
            }
            out.push('}');
        }
        Json::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(before(index));
                json(item, schemas, left_out, out);
            }
            out.push(']');
        }
        Json::Text(text) => out.extend(["\"", text, "\""]),
        _ => out.push_str(&value.scalar().unwrap_or("null".into())),
    }
}

/// Writes a JSON schema as a type, with its descriptions as comments.
struct Typescript<'r> {
    root: &'r Json<'r>,
    references: u32,
    out: &'r mut String,
}

impl<'r> Typescript<'r> {
    fn write(&mut self, schema: &'r Json<'r>) {
        let target = schema.get("$ref").and_then(Json::as_str).and_then(|path| {
            let path = path.strip_prefix("#/").filter(|_| self.references < MOST_REFERENCES)?;
            path.split('/').try_fold(self.root, |node, key| node.get(key))
        });
        if let Some(target) = target {
            self.references += 1;
            self.write(target);
        } else if let Some(values) = schema.find(&["enum", "const"]) {
            self.union(values, |this, it| json(it, Schemas::CompactJson, &[], this.out));
        } else if let Some(choices) = schema.find(&["anyOf", "oneOf", "allOf"]) {
            self.union(choices, Self::write);
        } else if !properties(schema).is_empty() {
            self.object(schema);
        } else if let Some(items) = schema.get("items") {
            self.write(items);
            self.out.push_str("[]");
        } else if let Some(types) = schema.get("type") {
            self.union(types, |this, it| this.out.extend(it.as_str()));
        } else {
            self.out.push_str("any");
        }
    }

    fn union(&mut self, choices: &'r Json<'r>, write: fn(&mut Self, &'r Json<'r>)) {
        for (index, choice) in choices.items().iter().enumerate() {
            self.out.extend((index > 0).then_some(" | "));
            write(self, choice);
        }
    }

    fn object(&mut self, schema: &'r Json<'r>) {
        self.out.push_str("{\n");
        for (name, property) in properties(schema) {
            comment(property, self.out);
            self.out.extend([name, ": "]);
            self.write(property);
            self.out.push(',');
            if let Some(default) = property.get("default") {
                self.out.push_str(" // default: ");
                json(default, Schemas::CompactJson, &[], self.out);
            }
            self.out.push('\n');
        }
        self.out.push('}');
    }
}
