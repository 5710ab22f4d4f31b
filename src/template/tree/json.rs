//! JSON, with comments and trailing commas, as a tree.

use jsonc_parser::ast::{ObjectPropName, StringLit, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{Kind, Node, Style, check_depth, invalid};
use crate::base::{FileId, Span};
use crate::form::Problem;

pub(super) fn parse(source: &str, file: FileId) -> Result<Node, Problem> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let parsed = jsonc_parser::parse_to_ast(source, &CollectOptions::default(), &options).map_err(
        |error| invalid("JSON", &error.kind().to_string(), source, file, error.range().start),
    )?;
    match parsed.value {
        Some(value) => convert(value, file, 0),
        None => Ok(Node { kind: Kind::Null, span: Span::new(file, 0..0) }),
    }
}

fn convert(value: Value, file: FileId, depth: usize) -> Result<Node, Problem> {
    let span = Span::new(file, value.start()..value.end());
    check_depth(depth, span)?;
    let child = |value| convert(value, file, depth + 1);
    let kind = match value {
        Value::NullKeyword(_) => Kind::Null,
        Value::BooleanLit(flag) => Kind::Bool(flag.value),
        Value::NumberLit(number) => Kind::Number(number.value.parse().unwrap_or(f64::NAN)),
        Value::StringLit(string) => Kind::String(string.value.into(), Style::DoubleQuoted),
        Value::Array(array) => {
            Kind::List(array.elements.into_iter().map(child).collect::<Result<_, _>>()?)
        }
        Value::Object(object) => {
            let entries = object.properties.into_iter();
            let entries = entries.map(|entry| Ok((child(key(entry.name))?, child(entry.value)?)));
            Kind::Map(entries.collect::<Result<_, Problem>>()?)
        }
    };
    Ok(Node { kind, span })
}

fn key(name: ObjectPropName) -> Value {
    Value::StringLit(match name {
        ObjectPropName::String(string) => string,
        ObjectPropName::Word(word) => StringLit { range: word.range, value: word.value.into() },
    })
}
