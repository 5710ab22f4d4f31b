//! What a provider puts around a request's own text, and how it shows tools to the model.

use serde::Deserialize;

use crate::model::BlockKind;

/// `rules/models.toml` gives these in the model's own tokens. A [`super::Model`] has them in
/// `o200k_base`, so that they add to the counts of text before the sum is scaled.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Framing {
    pub schemas: Schemas,
    /// The share by which the text of a tool is dearer than prose.
    tool_surplus: f64,
    /// Around each message.
    message: u32,
    /// After the last message.
    pub reply: u32,
    /// The instructions that come with any tools: when the model chooses, and when it must call one.
    pub tool_prompt: [u32; 2],
    /// More of them in Chat Completions, and for tools that a message adds.
    pub chat_tool_prompt: u32,
    /// Around each tool.
    tool: u32,
    /// Around each call and its result.
    call: u32,
    /// The instructions that come with thinking.
    pub thinking: u32,
    pub thinks_unasked: bool,
    /// The instructions that come with a schema for the answer. Absent when the model is not shown it.
    pub answer_schema: Option<u32>,
}

/// How a tool's parameters are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schemas {
    /// With a space after each colon and comma.
    #[default]
    Json,
    CompactJson,
    Typescript,
}

impl Schemas {
    /// What it adds to compact JSON. The quotes of a schema are a measure of its structure, which a
    /// type leaves out and spaces make dearer.
    pub(super) fn tokens_for_a_quote(self) -> f64 {
        match self {
            Self::Json => 0.35,
            Self::CompactJson => 0.0,
            Self::Typescript => -1.0,
        }
    }
}

impl Framing {
    /// The tokens around a block of `text` tokens, which may be the first of its message.
    pub fn around(&self, kind: BlockKind, opens: bool, text: u32) -> u32 {
        let message = if opens { self.message } else { 0 };
        match kind {
            BlockKind::ToolDefinition => self.tool + (f64::from(text) * self.tool_surplus) as u32,
            BlockKind::ToolCall => message + self.call,
            _ => message,
        }
    }

    pub(super) fn unscaled(self, ratio: f64) -> Self {
        let unscale = |tokens: u32| (f64::from(tokens) / ratio).round() as u32;
        Self {
            message: unscale(self.message),
            reply: unscale(self.reply),
            tool_prompt: self.tool_prompt.map(unscale),
            chat_tool_prompt: unscale(self.chat_tool_prompt),
            tool: unscale(self.tool),
            call: unscale(self.call),
            thinking: unscale(self.thinking),
            answer_schema: self.answer_schema.map(unscale),
            ..self
        }
    }
}
