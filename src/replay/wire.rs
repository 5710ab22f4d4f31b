//! A request's blocks in wire order: tools, system, messages.

use std::borrow::Cow;
use std::fmt::Write;

use super::hash;
use super::log::{Body, Json};
use crate::model::{BlockKind, Role};
use crate::provider::request::{self, Marker, Node};

/// Keys that are sent with a block and are no part of the prompt.
const UNSEEN: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];
/// Keys whose values are part of the prefix, and are not text that the model reads.
const OPAQUE: [&str; 4] = ["signature", "thoughtSignature", "encrypted_content", "redactedContent"];

/// Where a document that is plain text holds it.
const TEXT_SOURCES: [&str; 3] =
    ["source.content", "document.source.text", "document.source.content"];

pub struct Sent<'r> {
    pub role: Role,
    pub kind: BlockKind,
    /// It is the first block of its message.
    pub opens: bool,
    pub marker: Option<Marker<&'r Json<'r>>>,
    /// A string, or else the whole block.
    content: &'r Json<'r>,
}

/// What the model reads of a block.
#[derive(Default)]
pub struct Rendered<'r> {
    pub text: Cow<'r, str>,
    /// Images, documents and sounds.
    pub media: u16,
}

pub fn blocks(body: Body) -> Vec<Sent> {
    let mut wire = Wire(Vec::with_capacity(body.messages.items().len() + 8));
    for tool in body.tools.map_or(&[][..], Json::items) {
        let kind = request::tool_kind(&tool);
        if kind != BlockKind::DeferredTool || request::marker(&tool).is_some() {
            wire.push(Role::Tools, kind, true, tool);
        }
    }
    if let Some(system) = body.system {
        wire.content(Role::System, request::content(&system).unwrap_or(system));
    }
    for message in body.messages.items() {
        wire.message(message);
    }
    wire.0
}

struct Wire<'r>(Vec<Sent<'r>>);

impl<'r> Wire<'r> {
    fn message(&mut self, message: &'r Json) {
        let before = self.0.len();
        let Some(role) = request::role(&message) else { return self.item(message) };
        if let Some(content) = request::content(&message) {
            self.content(role, content);
        }
        if let Some(calls) = message.get("tool_calls").filter(|calls| !calls.items().is_empty()) {
            self.push(role, BlockKind::ToolCall, self.0.len() == before, calls);
        }
        if let (Some(marker), Some(last)) = (request::marker(&message), self.0[before..].last_mut())
        {
            last.marker = Some(marker);
        }
    }

    /// An item without a role: plain input, Gemini's user turn, or a call or result of Responses.
    fn item(&mut self, item: &'r Json) {
        match request::block_kind(&item) {
            BlockKind::Text | BlockKind::Media => {
                self.content(Role::User, request::content(&item).unwrap_or(item));
            }
            BlockKind::ToolResult => self.push(Role::Tool, BlockKind::ToolResult, true, item),
            kind => self.push(Role::Assistant, kind, true, item),
        }
    }

    fn content(&mut self, role: Role, content: &'r Json) {
        for (index, block) in content.items().iter().enumerate() {
            let is_text = text_of(block).is_some();
            let kind = if is_text { BlockKind::Text } else { request::block_kind(&block) };
            self.push(role, kind, index == 0, block);
        }
    }

    fn push(&mut self, role: Role, kind: BlockKind, opens: bool, block: &'r Json) {
        let nested = || {
            let inner = request::content(&block).filter(|_| kind == BlockKind::ToolResult)?;
            inner.items().iter().rev().find_map(|part| request::marker(&part))
        };
        let marker = request::marker(&block).or_else(nested);
        // Bedrock's marker is an element of its own, after the block that it covers.
        if block.get("cachePoint").is_some() {
            if let Some(last) = self.0.last_mut() {
                last.marker = marker;
            }
            return;
        }
        let content = text_of(block).filter(|_| kind == BlockKind::Text).unwrap_or(block);
        self.0.push(Sent { role, kind, opens, marker, content });
    }
}

/// A string and a text block that holds it are the same prompt.
fn text_of<'r>(block: &'r Json<'r>) -> Option<&'r Json<'r>> {
    let telemetry = || block.get("content").filter(|_| block.at("type") == Some(&TEXT_TYPE));
    let text = request::block_text(&block).or_else(telemetry).unwrap_or(block);
    text.as_str().map(|_| text)
}

static TEXT_TYPE: Json = Json::Text(Cow::Borrowed("text"));

impl Sent<'_> {
    pub fn hash(&self) -> u64 {
        hash::chain(seed(self.role, self.opens), fingerprint(self.content))
    }

    pub fn is_blank(&self) -> bool {
        self.content.as_str() == Some("")
    }

    pub fn render(&self) -> Rendered<'_> {
        if let Some(text) = self.content.as_str() {
            return Rendered { text: text.into(), media: 0 };
        }
        let mut rendered = Rendered::default();
        rendered.write(self.content, self.role != Role::Tools);
        rendered
    }
}

/// What sets a block apart before its first byte.
pub fn seed(role: Role, opens: bool) -> u64 {
    hash::chain(role as u64, opens.into())
}

/// A hash that changes with the order of keys, as the provider's does.
pub fn fingerprint(value: &Json) -> u64 {
    match value {
        Json::List(items) => items.iter().map(fingerprint).fold(1, hash::chain),
        Json::Object(_) => seen_fields(value)
            .fold(2, |sum, (key, value)| hash::chain(sum ^ hash::of(key), fingerprint(value))),
        _ => value.scalar().map_or(0, |text| hash::of(&text)),
    }
}

fn seen_fields<'r>(object: &'r Json) -> impl Iterator<Item = (&'r str, &'r Json<'r>)> {
    let fields = object.fields().iter().map(|(key, value)| (key.as_ref(), value));
    fields.filter(|(key, value)| !UNSEEN.contains(key) && !matches!(value, Json::Null))
}

impl Rendered<'_> {
    /// Compact JSON without escapes, which is close to how providers show it to the model.
    fn write(&mut self, value: &Json, may_be_media: bool) {
        let is_media = || {
            let typed = value.get("type").is_some() || value.fields().len() == 1;
            let is_text =
                value.find(&TEXT_SOURCES).is_some() || value.at("source.type") == Some(&TEXT_TYPE);
            may_be_media && typed && !is_text && request::block_kind(&value) == BlockKind::Media
        };
        match value {
            Json::Object(_) if is_media() => {
                self.media = self.media.saturating_add(1);
                self.write_opaque(value);
            }
            Json::Object(_) => {
                self.write_all(['{', '}'], seen_fields(value), |out, (key, value)| {
                    out.text.to_mut().extend(["\"", key, "\":"]);
                    if OPAQUE.contains(&key) {
                        out.write_opaque(value);
                    } else {
                        out.write(value, may_be_media && key != "input");
                    }
                })
            }
            Json::List(items) => {
                self.write_all(['[', ']'], items.iter(), |out, item| out.write(item, may_be_media));
            }
            Json::Text(text) => self.text.to_mut().extend(["\"", text, "\""]),
            _ => self.text.to_mut().push_str(&value.scalar().unwrap_or("null".into())),
        }
    }

    fn write_all<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.text.to_mut().push(open);
        for (index, item) in items.enumerate() {
            self.text.to_mut().extend((index > 0).then_some(','));
            write(self, item);
        }
        self.text.to_mut().push(close);
    }

    fn write_opaque(&mut self, value: &Json) {
        write!(self.text.to_mut(), "{:x}", fingerprint(value) as u32)
            .expect("strings take any text");
    }
}
