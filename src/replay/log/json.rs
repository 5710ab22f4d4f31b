//! JSON that borrows its strings and keeps the order of its keys, which is part of a prefix.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use crate::provider::request::Node;

/// Lists of records that work as maps name their items by one of these.
const ITEM_NAMES: [&str; 2] = ["name", "ttl"];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The value at a dotted path. Keys may hold dots themselves, as OpenTelemetry's do, and a list
    /// of named items, such as the headers in a HAR file, is looked up by name. `0` is a list's first item.
    pub fn at(&self, path: &str) -> Option<&Self> {
        match self {
            Self::Null => None,
            _ if path.is_empty() => Some(self),
            Self::Object(fields) => fields.iter().find_map(|(key, value)| {
                // Nearly all keys differ in their first byte, which is far quicker to compare.
                (key.as_bytes().first() == path.as_bytes().first()).then_some(())?;
                let rest = path.strip_prefix(key.as_ref())?;
                value.at(if rest.is_empty() { rest } else { rest.strip_prefix('.')? })
            }),
            Self::List(items) => {
                if let Some(rest) = path.strip_prefix("0.") {
                    return items.first()?.at(rest);
                }
                let (name, rest) = path.split_once('.').unwrap_or((path, "value"));
                let is_named = |item: &&Self| {
                    let own = item.find(&ITEM_NAMES).and_then(Self::as_str);
                    own.is_some_and(|own| own.eq_ignore_ascii_case(name))
                };
                items.iter().find(is_named)?.at(rest)
            }
            _ => None,
        }
    }

    /// The value at the first of these paths that has one. An empty string is no value.
    pub fn find(&self, paths: &[impl AsRef<str>]) -> Option<&Self> {
        paths.iter().find_map(|path| self.at(path.as_ref()).filter(|it| it.as_str() != Some("")))
    }

    /// Many logs hold JSON inside a string.
    pub fn unpacked(&self) -> Cow<'_, Json<'_>> {
        let packed = self.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
        packed.and_then(|text| Json::parse(text).ok()).map_or(Cow::Borrowed(self), Cow::Owned)
    }

    /// Replaces a string of JSON with what it holds.
    pub fn unpack(&mut self) {
        let unpacked = match self.unpacked() {
            Cow::Owned(inner) => inner.into_owned(),
            Cow::Borrowed(_) => return,
        };
        *self = unpacked;
    }

    fn into_owned(self) -> Json<'static> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(flag),
            Self::Number(number) => Json::Number(number),
            Self::Text(text) => Json::Text(own(text)),
            Self::List(items) => Json::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Object(fields) => Json::Object(
                fields.into_iter().map(|(key, it)| (own(key), it.into_owned())).collect(),
            ),
        }
    }

    /// Whether this string is at a path.
    pub fn is(&self, path: &str, text: &str) -> bool {
        self.at(path).and_then(Self::as_str) == Some(text)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A number, even one written as a string.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => number.as_f64(),
            _ => self.as_str()?.trim().parse().ok(),
        }
    }

    /// A string, number or boolean as text.
    pub fn scalar(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Bool(flag) => Some(flag.to_string().into()),
            Self::Number(number) => Some(number.to_string().into()),
            _ => self.as_str().map(Cow::Borrowed),
        }
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn fields(&self) -> &[(Cow<'a, str>, Self)] {
        match self {
            Self::Object(fields) => fields,
            _ => &[],
        }
    }
}

impl Node for &Json<'_> {
    fn get(&self, key: &str) -> Option<Self> {
        let (_, value) = self.fields().iter().find(|(name, _)| name == key)?;
        (!matches!(value, Json::Null)).then_some(value)
    }

    fn text(&self) -> Option<Cow<'_, str>> {
        self.as_str().map(Cow::Borrowed)
    }

    fn is_true(&self) -> bool {
        matches!(self, Json::Bool(true))
    }

    fn first_of(&self, paths: &[&str]) -> Option<Self> {
        paths.iter().find_map(|path| self.at(path))
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Json::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Json::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((Json::Text(key), value)) = map.next_entry()? {
            fields.push((key, value));
        }
        Ok(Json::Object(fields))
    }
}
