//! Brings a record's metadata and attributes to one form, a plain object, however they are encoded.

use std::borrow::Cow;
use std::mem::take;

use super::Json;

/// Lists that are written flat, as `gen_ai.prompt.0.role`, each with the attribute that it becomes.
const NUMBERED: [(&str, &str); 4] = [
    ("gen_ai.prompt.", "gen_ai.input.messages"),
    ("llm.request.functions.", "gen_ai.tool.definitions"),
    ("llm.input_messages.", "llm.input_messages"),
    ("llm.tools.", "llm.tools"),
];
/// Steps of OpenInference's paths that only repeat what the list holds.
const WRAPPERS: [&str; 4] = ["message", "message_content", "tool_call", "tool"];
const DEEPEST: usize = 12;

type Fields<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

pub(super) fn normalise(record: &mut Json) {
    for name in ["metadata", "extra", "attributes"] {
        field(record, name).into_iter().for_each(Json::unpack);
    }
    gather_columns(record);
    let Some(attributes) = field(record, "attributes") else { return };
    if matches!(attributes, Json::List(_)) {
        *attributes = key_values(take(attributes));
    }
    if let Json::Object(fields) = attributes {
        for (prefix, name) in NUMBERED {
            let list = gather(fields, prefix).filter(|it| matches!(it, Json::List(_)));
            fields.extend(list.map(|list| (name.into(), list)));
        }
    }
    for name in ["input_messages", "tools"] {
        field(attributes, &format!("llm.{name}")).into_iter().for_each(unwrap);
        field(attributes, "llm").and_then(|it| field(it, name)).into_iter().for_each(unwrap);
    }
    field(attributes, "metadata").into_iter().for_each(Json::unpack);
}

/// A table of spans has a column for each attribute: `attributes.llm.model_name`.
fn gather_columns(record: &mut Json) {
    const PREFIX: &str = "attributes.";
    let Json::Object(fields) = record else { return };
    let columns = fields.extract_if(.., |(key, _)| key.starts_with(PREFIX));
    let columns: Fields =
        columns.map(|(key, it)| (key[PREFIX.len()..].to_owned().into(), it)).collect();
    if !columns.is_empty() {
        fields.push(("attributes".into(), Json::Object(columns)));
    }
}

/// From OpenInference's `{"message": {"role": …}}` or `{"message.role": …}` to `{"role": …}`.
fn unwrap(value: &mut Json) {
    match value {
        Json::List(items) => items.iter_mut().for_each(unwrap),
        Json::Object(fields) => {
            for (key, _) in fields.iter_mut() {
                let inner = key.split_once('.').filter(|(outer, _)| WRAPPERS.contains(outer));
                let name = inner.map_or(key.as_ref(), |(_, inner)| inner);
                *key = if name == "contents" { "content" } else { name }.to_owned().into();
            }
            match &mut fields[..] {
                [(key, schema)] if key == "json_schema" => {
                    schema.unpack();
                    *value = take(schema);
                }
                [(key, inner)] if WRAPPERS.contains(&key.as_ref()) => {
                    *value = take(inner);
                    unwrap(value);
                }
                fields => fields.iter_mut().for_each(|(_, it)| unwrap(it)),
            }
        }
        _ => {}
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

/// A value whose key is a path of names and numbers.
type Flat<'a> = (Vec<Result<u32, String>>, Json<'a>);

fn gather<'a>(fields: &mut Fields<'a>, prefix: &str) -> Option<Json<'a>> {
    let flat = |(key, value): &mut (Cow<str>, Json<'a>)| {
        let path = key.strip_prefix(prefix)?.splitn(DEEPEST, '.');
        Some((path.map(|it| it.parse().map_err(|_| it.to_owned())).collect(), take(value)))
    };
    let mut flats: Vec<Flat> = fields.iter_mut().filter_map(flat).collect();
    flats.sort_by(|one, other| one.0.cmp(&other.0));
    (!flats.is_empty()).then(|| nest(&mut flats, 0))
}

/// The value that these paths make up, which are sorted and agree up to `depth`.
fn nest<'a>(flats: &mut [Flat<'a>], depth: usize) -> Json<'a> {
    let Some(is_list) = flats[0].0.get(depth).map(Result::is_ok) else {
        return take(&mut flats[0].1);
    };
    let groups = flats.chunk_by_mut(|one, other| one.0[depth] == other.0[depth]);
    if is_list {
        return Json::List(groups.map(|group| nest(group, depth + 1)).collect());
    }
    let field = |group: &mut [Flat<'a>]| {
        let name = group[0].0[depth].clone().err().unwrap_or_default();
        (name.into(), nest(group, depth + 1))
    };
    Json::Object(groups.map(field).collect())
}
