//! What the stand-in says, whichever API carries it.

use serde_json::{Value, json};

use super::{Call, schema};
use crate::provider::request::Node;

/// How one API asks for and carries an answer.
pub trait Api {
    /// Where a request says that the answer must be JSON.
    const FORMAT: &[&str];

    fn whole(answer: &Answer) -> Value;

    /// The events up to the end of the text, and those that close the stream.
    fn stream(answer: &Answer) -> (Vec<String>, Vec<String>);
}

pub struct Answer<'a> {
    pub request: &'a Value,
    /// Prose, JSON, or the arguments of `tool`.
    pub text: String,
    /// The tool that the request forces the model to call.
    pub tool: Option<&'a Value>,
    pub is_cut: bool,
    pub created: i64,
    pub input_tokens: usize,
    call: &'a Call,
}

impl<'a> Answer<'a> {
    pub fn to<A: Api>(call: &'a Call, request: &'a Value) -> Self {
        // With the mark at both ends, an answer is still known when either is trimmed.
        let prose = format!("{0} is an answer from the stand-in, and it ends with {0}.", call.mark);
        let tool = forced_tool(request);
        let format = request.first_of(A::FORMAT).filter(|format| format["type"] != "text");
        let mut text = match tool.or(format) {
            Some(holder) => {
                let paths = ["parameters", "input_schema", "json_schema.schema", "schema"];
                let shape = holder.first_of(&paths);
                shape
                    .map_or_else(|| json!({"answer": prose}), |it| schema::instance(it, &prose))
                    .to_string()
            }
            None => prose,
        };
        let is_cut = call.fault.is_some();
        if is_cut {
            text.truncate(
                text.find(" and it ends").unwrap_or(text.floor_char_boundary(text.len() / 2)),
            );
        }
        let (created, input_tokens) = (call.time.as_second(), tokens(&call.body));
        Self {
            request,
            text,
            tool: tool.map(|tool| &tool["name"]),
            is_cut,
            created,
            input_tokens,
            call,
        }
    }

    /// An id without the mark, so that only the answer itself counts as having been served.
    pub fn id(&self, prefix: &str) -> String {
        format!("{prefix}{:x}{:05}", self.created, self.call.index)
    }

    /// The text in pieces that never split the mark, for applications that relay a stream as it is.
    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        self.text.split_inclusive(',')
    }

    pub fn output_tokens(&self) -> usize {
        tokens(&self.text)
    }
}

/// Structured output is often a forced call. Tools that are only offered are never called.
fn forced_tool(request: &Value) -> Option<&Value> {
    let tools = request["tools"]
        .as_array()?
        .iter()
        .map(|tool| tool.first_of(&["function"]).unwrap_or(tool));
    let mut tools = tools.filter(|tool| tool["name"].is_string());
    let choice = &request["tool_choice"];
    match choice.first_of(&["function.name", "name"]) {
        Some(name) => tools.find(|tool| tool["name"] == *name),
        None => tools.next_back().filter(|_| choice == "required" || choice["type"] == "any"),
    }
}

/// Only for the `usage` fields, which nothing here reads.
pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// A server-sent event, named after its `type` if it has one.
pub fn event(data: &Value) -> String {
    match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}
