//! Brings OpenTelemetry's encodings of attributes to one form, a plain object.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;

use super::Json;

const MESSAGES: &str = "gen_ai.input.messages";
/// Older instrumentations write `gen_ai.prompt.0.role` and `gen_ai.prompt.0.content`.
const NUMBERED_MESSAGE: &str = "gen_ai.prompt.";

type Fields<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

pub(super) fn normalise(record: &mut Json) {
    let Some(attributes) = field(record, "attributes") else { return };
    if matches!(attributes, Json::List(_)) {
        *attributes = key_values(take(attributes));
    }
    if let Json::Object(fields) = attributes {
        gather_numbered_messages(fields);
    }
}

fn field<'r, 'a>(object: &'r mut Json<'a>, name: &str) -> Option<&'r mut Json<'a>> {
    let Json::Object(fields) = object else { return None };
    fields.iter_mut().find(|(key, _)| key == name).map(|(_, value)| value)
}

fn into_items(list: Json) -> Vec<Json> {
    match list {
        Json::List(items) => items,
        _ => Vec::new(),
    }
}

/// OTLP's `[{"key": ..., "value": ...}]`.
fn key_values<'a>(list: Json<'a>) -> Json<'a> {
    let pair = |mut item: Json<'a>| {
        let Json::Text(key) = take(field(&mut item, "key")?) else { return None };
        Some((key, any_value(take(field(&mut item, "value")?))))
    };
    Json::Object(into_items(list).into_iter().filter_map(pair).collect())
}

/// OTLP's `{"stringValue": ...}` and the like.
fn any_value(wrapper: Json) -> Json {
    let Json::Object(mut fields) = wrapper else { return wrapper };
    let Some((kind, mut value)) = fields.pop() else { return Json::Null };
    match (kind.starts_with("kvlist"), field(&mut value, "values").map(take)) {
        (true, Some(pairs)) => key_values(pairs),
        (false, Some(list)) => Json::List(into_items(list).into_iter().map(any_value).collect()),
        (_, None) => value,
    }
}

fn gather_numbered_messages(fields: &mut Fields) {
    let mut messages = BTreeMap::<u32, Fields>::new();
    for (key, value) in fields.iter_mut() {
        let parts = key.strip_prefix(NUMBERED_MESSAGE).and_then(|rest| rest.split_once('.'));
        if let Some((Ok(number), name)) = parts.map(|(number, name)| (number.parse(), name)) {
            messages.entry(number).or_default().push((name.to_owned().into(), take(value)));
        }
    }
    if !messages.is_empty() {
        let list = messages.into_values().map(Json::Object).collect();
        fields.push((MESSAGES.into(), Json::List(list)));
    }
}
