//! The shape of a request, for every API. It serves data files, literals in code, and logs.
//!
//! Callers walk the lists themselves, since theirs may hold branches and loops; which key means
//! what is known only here.

use std::borrow::Cow;

use crate::model::{BlockKind, Dialect, Role, Spelling, Ttl};

/// A JSON-like value.
pub trait Node: Sized {
    /// The value under `key`, unless it is absent or null.
    fn get(&self, key: &str) -> Option<Self>;
    /// The text of a fixed string.
    fn text(&self) -> Option<Cow<'_, str>>;
    fn is_true(&self) -> bool;

    /// The value at the first of these dotted paths that has one.
    fn first_of(&self, paths: &[&str]) -> Option<Self> {
        paths.iter().find_map(|path| {
            let mut keys = path.split('.');
            let first = self.get(keys.next()?)?;
            keys.try_fold(first, |node, key| node.get(key))
        })
    }
}

impl Node for &serde_json::Value {
    fn get(&self, key: &str) -> Option<Self> {
        serde_json::Value::get(self, key).filter(|value| !value.is_null())
    }

    fn text(&self) -> Option<Cow<'_, str>> {
        self.as_str().map(Cow::Borrowed)
    }

    fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }
}

pub const TOOLS: &[&str] = &["tools", "toolConfig.tools", "functions", "config.tools"];
pub const SYSTEM: &[&str] = &[
    "system",
    "instructions",
    "systemInstruction",
    "system_instruction",
    "config.system_instruction",
    "config.systemInstruction",
];
pub const MESSAGES: &[&str] = &["messages", "contents", "input"];
pub const MODEL: &[&str] = &["model", "modelId", "ModelId", "model_id"];

/// Fields whose change resets the cache on some provider.
pub const RESETTING_SETTINGS: &[&str] = &[
    "tool_choice",
    "parallel_tool_calls",
    "thinking",
    "output_config.effort",
    "output_config.format",
    "reasoning.effort",
    "reasoning_effort",
    "response_format",
    "text.format",
    "text.verbosity",
    "service_tier",
    "speed",
];
/// Fields that split the cache, so that requests with different values share nothing.
pub const CACHE_KEYS: &[&str] = &["prompt_cache_key", "cache_salt"];
/// Fields that say how the provider caches.
pub const CACHE_OPTIONS: &[&str] =
    &["prompt_cache_options.mode", "prompt_cache_options.ttl", "prompt_cache_retention"];

const CONTENT: &[&str] = &["content", "parts", "output"];
const TEXT: &[&str] = &["text", "input_text"];

const MARKERS: &[(&str, Spelling)] = &[
    ("cache_control", Spelling::CacheControl),
    ("cachePoint", Spelling::CachePoint),
    ("prompt_cache_breakpoint", Spelling::PromptCacheBreakpoint),
];

/// A provider's own marker.
pub struct Marker<N> {
    pub node: N,
    pub key: &'static str,
    pub spelling: Spelling,
    pub ttl: Ttl,
}

/// The marker on a request, message, block or tool.
pub fn marker<N: Node>(holder: &N) -> Option<Marker<N>> {
    MARKERS.iter().find_map(|&(key, spelling)| {
        let node = holder.get(key)?;
        Some(Marker { ttl: ttl(&node), node, key, spelling })
    })
}

/// The Vercel AI SDK's marker on a message, part or tool.
pub fn framework_marker<N: Node>(holder: &N) -> Option<Marker<N>> {
    const KEY: &str = "providerOptions";
    let node = holder.get(KEY)?.first_of(&[
        "anthropic.cacheControl",
        "bedrock.cachePoint",
        "amazonBedrock.cachePoint",
        "openai.promptCacheBreakpoint",
    ])?;
    Some(Marker { ttl: ttl(&node), node, key: KEY, spelling: Spelling::Framework })
}

pub fn is_marker_key(key: &str) -> bool {
    MARKERS.iter().any(|&(marker, _)| marker == key)
}

pub fn ttl<N: Node>(marker: &N) -> Ttl {
    marker.get("ttl").map_or(Ttl::Default, |ttl| {
        ttl.text().map_or(Ttl::Computed, |written| Ttl::parse(&written))
    })
}

/// The role that any API or framework means by this word.
pub fn role_named(name: &str) -> Option<Role> {
    Some(match name.trim().to_ascii_lowercase().as_str() {
        "system" | "developer" => Role::System,
        "user" | "human" => Role::User,
        "assistant" | "model" | "ai" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        _ => return None,
    })
}

/// A message's role, if it has one.
pub fn role<N: Node>(message: &N) -> Option<Role> {
    let role = message.get("role")?;
    Some(role.text().and_then(|name| role_named(&name)).unwrap_or(Role::Computed))
}

/// A message's text or list of blocks.
pub fn content<N: Node>(message: &N) -> Option<N> {
    message.first_of(CONTENT)
}

/// The text of a text block.
pub fn block_text<N: Node>(block: &N) -> Option<N> {
    block.first_of(TEXT)
}

/// What a content block, or an item of OpenAI's Responses input, is.
pub fn block_kind<N: Node>(block: &N) -> BlockKind {
    const KINDS: &[(BlockKind, &[&str])] = &[
        (BlockKind::Thinking, &["thinking", "redacted_thinking", "reasoning", "reasoningContent"]),
        (
            BlockKind::ToolCall,
            &[
                "tool_use",
                "server_tool_use",
                "function_call",
                "tool_call",
                "toolUse",
                "functionCall",
            ],
        ),
        (
            BlockKind::ToolResult,
            &[
                "tool_result",
                "function_call_output",
                "toolResult",
                "functionResponse",
                "function_response",
            ],
        ),
        (
            BlockKind::Media,
            &[
                "image",
                "image_url",
                "input_image",
                "input_audio",
                "input_file",
                "file",
                "document",
                "inlineData",
                "inline_data",
                "fileData",
            ],
        ),
    ];
    // Bedrock and Gemini have no `type`: the block's one key says what it is.
    let declared = block.get("type");
    let declared = declared.as_ref().and_then(Node::text);
    let is = |name: &&str| {
        declared.as_deref().map_or_else(|| block.get(name).is_some(), |it| it == *name)
    };
    KINDS.iter().find(|(_, names)| names.iter().any(is)).map_or(BlockKind::Text, |&(kind, _)| kind)
}

pub fn tool_kind<N: Node>(tool: &N) -> BlockKind {
    match tool.get("defer_loading") {
        Some(flag) if flag.is_true() => BlockKind::DeferredTool,
        _ => BlockKind::ToolDefinition,
    }
}

/// The API that a request is written for. A bare `messages` list fits several, and gives none.
pub fn dialect<N: Node>(request: &N) -> Option<Dialect> {
    let has = |paths: &[&str]| request.first_of(paths).is_some();
    if has(&["contents", "systemInstruction", "system_instruction"]) {
        Some(Dialect::Gemini)
    } else if has(&["anthropic_version"]) {
        Some(Dialect::Anthropic)
    } else if has(&["inferenceConfig", "toolConfig", "modelId"]) {
        Some(Dialect::BedrockConverse)
    } else if !has(&["messages"]) {
        has(&["input"]).then_some(Dialect::OpenAiResponses)
    } else if has(&["system"]) {
        Some(Dialect::Anthropic)
    } else {
        has(&[
            "max_completion_tokens",
            "response_format",
            "prompt_cache_key",
            "prompt_cache_options",
        ])
        .then_some(Dialect::OpenAiChat)
    }
}
