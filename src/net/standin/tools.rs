//! The tools that a request offers, and how far its loop of calls has come.

use serde_json::Value;

use crate::model::{BlockKind, Role};
use crate::provider::request::{self, Node};

/// In the id of a call, before the number of calls that have led up to its result.
pub(super) const ROUND: &str = "round";

#[derive(Clone, Copy)]
pub struct Tool<'a> {
    pub name: &'a str,
    pub(super) definition: &'a Value,
}

pub enum Choice<'a> {
    Forbidden,
    Free,
    /// Some tool must be called, or this one.
    Forced(Option<&'a str>),
}

/// A request, as far as it concerns tools.
#[derive(Clone, Copy)]
pub struct Tools<'a>(pub &'a Value);

impl<'a> Tools<'a> {
    pub fn offered(self) -> impl DoubleEndedIterator<Item = Tool<'a>> {
        let definitions = items(&self.0["tools"]).iter().flat_map(|tool| {
            let inner = ["function", "functionDeclarations", "function_declarations"];
            items(tool.first_of(&inner).unwrap_or(tool))
        });
        definitions.filter_map(|it| Some(Tool { name: it["name"].as_str()?, definition: it }))
    }

    pub fn choice(self) -> Choice<'a> {
        let choice = self.0.first_of(&["tool_choice", "toolConfig.functionCallingConfig"]);
        let Some(choice) = choice else { return Choice::Free };
        let name = choice.first_of(&["function.name", "name", "allowedFunctionNames"]);
        let mode = choice.first_of(&["mode", "type"]).unwrap_or(choice).as_str();
        match mode.unwrap_or_default().to_ascii_lowercase().as_str() {
            "none" => Choice::Forbidden,
            "required" | "any" | "tool" | "function" => {
                Choice::Forced(name.and_then(|name| match items(name) {
                    [only] => only.as_str(),
                    _ => None,
                }))
            }
            _ => Choice::Free,
        }
    }

    /// Structured output is often a forced call, of the last tool if any will do.
    pub fn forced(self) -> Option<Tool<'a>> {
        let Choice::Forced(name) = self.choice() else { return None };
        self.offered().rfind(|tool| name.is_none_or(|name| name == tool.name))
    }

    /// How many times tools were called since the model last answered with text alone. The id of the
    /// last call says so too, for programs that trim their history or leave it with the provider.
    pub fn rounds(self) -> usize {
        let (mut calls, mut numbered) = (0, None);
        for message in self.0.first_of(request::MESSAGES).map_or(&[][..], items).iter().rev() {
            let inner = [request::content(&message), Node::get(&message, "tool_calls")];
            let blocks = || inner.into_iter().flatten().flat_map(items).chain([message]);
            let is_call = inner[1].is_some_and(|calls| !items(calls).is_empty())
                || blocks().any(|block| request::block_kind(&block) == BlockKind::ToolCall);
            // Responses has a call's text as a message of its own, but the stand-in sends none.
            if !is_call && request::role(&message) == Some(Role::Assistant) {
                break;
            }
            calls += usize::from(is_call);
            numbered = numbered.or_else(|| blocks().find_map(round_of));
        }
        calls.max(numbered.unwrap_or(0))
    }
}

fn round_of(block: &Value) -> Option<usize> {
    let ids = ["call_id", "tool_call_id", "tool_use_id", "functionCall.id", "id"];
    block.first_of(&ids)?.as_str()?.rsplit_once(ROUND)?.1.parse::<u16>().ok().map(usize::from)
}

/// The items of a list. Anything else is a list of one.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
