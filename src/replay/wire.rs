//! A request's blocks in wire order: tools, system, messages.

use super::hash;
use super::log::{Body, Json, logged_tool};
use super::render::{self, Rendered};
use crate::model::{BlockKind, Role};
use crate::provider::request::{self, Marker, Node};
use crate::provider::{Model, Schemas};

/// Keys that are sent with a block and are no part of the prompt.
const UNSEEN: [&str; 2] = ["cache_control", "prompt_cache_breakpoint"];
/// Gemini lists its functions inside one tool.
const DECLARATIONS: [&str; 2] = ["functionDeclarations", "function_declarations"];

pub struct Sent<'r> {
    pub role: Role,
    pub kind: BlockKind,
    /// It is the first block of its message.
    pub opens: bool,
    pub marker: Option<Marker<&'r Json<'r>>>,
    /// A string, or else the whole block.
    pub content: &'r Json<'r>,
}

pub fn blocks(body: Body) -> Vec<Sent> {
    let mut wire = Wire(Vec::with_capacity(body.tools.len() + body.messages.len() + 4));
    wire.tools(Role::Tools, body.tools);
    if let Some(system) = body.system {
        wire.content(Role::System, request::content(&system).unwrap_or(system));
    }
    for message in body.messages {
        wire.message(message);
    }
    wire.0
}

/// Removes what the provider keeps out of the prefix: a client's attribution, and tools of its own that
/// count as settings. Their markers pass to the block before.
pub fn strip(blocks: &mut Vec<Sent>, model: &Model) {
    let provider = model.provider;
    let first_system = blocks.iter().position(|block| block.role == Role::System);
    let is_attribution = |&at: &usize| {
        let opening = provider.strips.as_deref().zip(blocks[at].content.as_str());
        opening.is_some_and(|(opening, text)| text.starts_with(opening))
    };
    let is_setting = |&at: &usize| {
        server_tool(blocks[at].content).is_some_and(|name| provider.resets.contains_key(name))
    };
    let tools = blocks.iter().take_while(|block| block.role == Role::Tools).count();
    let mut stripped: Vec<_> = (0..tools).filter(is_setting).collect();
    stripped.extend(first_system.filter(is_attribution));
    for at in stripped.into_iter().rev() {
        let Sent { marker, opens, .. } = blocks.remove(at);
        blocks.get_mut(at).into_iter().for_each(|next| next.opens |= opens);
        if let (Some(before), Some(marker)) = (blocks[..at].last_mut(), marker) {
            before.marker = Some(marker);
        }
    }
}

/// `web_search`, for a tool of the type `web_search_20250305`.
pub fn server_tool<'r>(tool: &'r Json) -> Option<&'r str> {
    let (name, version) = tool.get("type")?.as_str()?.rsplit_once('_')?;
    version.starts_with("20").then_some(name)
}

struct Wire<'r>(Vec<Sent<'r>>);

impl<'r> Wire<'r> {
    fn tools(&mut self, role: Role, tools: &'r [Json]) {
        for tool in tools.iter().map(|it| logged_tool(it).unwrap_or(it)) {
            for tool in tool.find(&DECLARATIONS).unwrap_or(tool).items() {
                let kind = request::tool_kind(&tool);
                if kind != BlockKind::DeferredTool || request::marker(&tool).is_some() {
                    self.push(role, kind, true, tool);
                }
            }
        }
    }

    fn message(&mut self, message: &'r Json) {
        let before = self.0.len();
        let Some((role, message)) = with_role(message) else { return self.item(message) };
        if let Some(content) = request::content(&message) {
            self.content(role, content);
        }
        // Responses takes more tools in a developer's message.
        self.tools(role, message.get("tools").map_or(&[], Json::items));
        // LangChain and OpenInference list a call both in the content and beside it.
        let has_calls = self.0[before..].iter().any(|block| block.kind == BlockKind::ToolCall);
        let calls = message.get("tool_calls").filter(|_| !has_calls).map_or(&[][..], Json::items);
        let thought = message.get("reasoning_content").filter(|_| !calls.is_empty());
        let thought = thought.map(|it| (BlockKind::Thinking, it));
        for (kind, block) in
            thought.into_iter().chain(calls.iter().map(|it| (BlockKind::ToolCall, it)))
        {
            self.push(role, kind, self.0.len() == before, block);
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

/// A message with its role, which LangChain gives as its `type` or as the name of its class.
fn with_role<'r>(message: &'r Json<'r>) -> Option<(Role, &'r Json<'r>)> {
    if let Some(role) = request::role(&message) {
        return Some((role, message));
    }
    let inner = message.find(&["kwargs", "data"]).unwrap_or(message);
    let class = || message.get("id")?.items().last()?.as_str()?.split("Message").next();
    let name = inner.get("type").and_then(Json::as_str).or_else(class)?;
    Some((request::role_named(name)?, inner))
}

/// A string and a text block that holds it are the same prompt.
fn text_of<'r>(block: &'r Json<'r>) -> Option<&'r Json<'r>> {
    let telemetry = || block.get("content").filter(|_| block.is("type", "text"));
    let text = request::block_text(&block).or_else(telemetry).unwrap_or(block);
    text.as_str().map(|_| text)
}

impl Sent<'_> {
    /// One tool is two blocks where models are shown it in two ways.
    pub fn hash(&self, schemas: Schemas) -> u64 {
        let style = if self.kind == BlockKind::ToolDefinition { schemas as u64 } else { 0 };
        hash::chain(seed(self.role, self.opens) ^ style, fingerprint(self.content))
    }

    pub fn is_blank(&self) -> bool {
        self.content.as_str() == Some("")
    }

    pub fn render(&self, schemas: Schemas) -> Rendered<'_> {
        render::block(self.content, self.kind, schemas)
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

pub fn seen_fields<'r>(object: &'r Json) -> impl Iterator<Item = (&'r str, &'r Json<'r>)> {
    let fields = object.fields().iter().map(|(key, value)| (key.as_ref(), value));
    fields.filter(|(key, value)| !UNSEEN.contains(key) && !matches!(value, Json::Null))
}
