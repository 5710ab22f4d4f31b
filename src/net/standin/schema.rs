//! Makes a value that fits a JSON schema, for applications that ask for structured output.

use serde_json::{Value, json};

use crate::provider::request::Node;

/// Recursive schemas end at these.
const DEEPEST: usize = 12;
const MOST_VALUES: usize = 2000;

/// Every free string of the value is `text`.
pub fn instance(schema: &Value, text: &str) -> Value {
    Maker { root: schema, text, values: 0 }.make(schema, 0)
}

struct Maker<'a> {
    root: &'a Value,
    text: &'a str,
    values: usize,
}

impl Maker<'_> {
    fn make(&mut self, schema: &Value, depth: usize) -> Value {
        self.values += 1;
        if depth > DEEPEST || self.values > MOST_VALUES {
            return Value::Null;
        }
        if let Some(fixed) = schema.get("const").or_else(|| schema["enum"].get(0)) {
            return fixed.clone();
        }
        let target =
            schema["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?));
        let choices = schema.first_of(&["anyOf", "oneOf", "allOf"]).and_then(Value::as_array);
        let choice = choices.into_iter().flatten().find(|choice| choice["type"] != "null");
        if let Some(inner) = target.or(choice) {
            return self.make(inner, depth + 1);
        }
        let mut kinds = schema["type"].as_array().into_iter().flatten();
        let kind = kinds.find(|&kind| kind != "null").unwrap_or(&schema["type"]);
        // Gemini writes types in capitals.
        match kind.as_str().map(str::to_ascii_lowercase).as_deref() {
            Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(1)),
            Some("boolean") => json!(false),
            Some("null") => Value::Null,
            Some("array") if depth > DEEPEST / 2 => json!([]),
            Some("array") => json!([self.make(&schema["items"], depth + 1)]),
            kind => match schema["properties"].as_object() {
                Some(fields) => {
                    fields.iter().map(|(name, field)| (name, self.make(field, depth + 1))).collect()
                }
                None if kind == Some("object") => json!({}),
                None => json!(self.text),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_follows_references_choices_and_recursion() {
        let schema = json!({
            "type": "object",
            "properties": {
                "mood": {"enum": ["calm", "cross"]},
                "note": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/note"}]},
                "score": {"type": ["null", "integer"]},
                "replies": {"type": "array", "items": {"$ref": "#"}},
            },
            "$defs": {"note": {"type": "string"}},
        });
        let value = instance(&schema, "hi");
        assert_eq!(
            [&value["mood"], &value["note"], &value["score"]],
            [&json!("calm"), &json!("hi"), &json!(1)]
        );
        assert_eq!(value["replies"][0]["replies"][0]["replies"], json!([]));
    }
}
