//! What the stand-in says, whichever API carries it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::tools::{ROUND, Tools};
use super::{Cue, Question, schema};
use crate::provider::request::Node;

/// Where a tool, or a request for JSON, has its schema.
const SCHEMA: [&str; 8] = [
    "parameters",
    "input_schema",
    "json_schema.schema",
    "schema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "responseJsonSchema",
    "responseSchema",
];

/// How one API asks for and carries an answer.
pub trait Api {
    /// The part of a request that says what form the answer takes.
    fn format(request: &Value) -> Option<&Value>;

    fn whole(answer: &Answer) -> Value;

    /// The events up to the end of the text, and those that close the stream.
    fn stream(answer: &Answer) -> (Vec<String>, Vec<String>);
}

pub struct Answer<'a> {
    pub request: &'a Value,
    /// Prose, JSON, or the arguments of `tool`.
    pub text: String,
    /// The name of the tool that it calls.
    pub tool: Option<&'a str>,
    pub is_cut: bool,
    pub created: i64,
    pub input_tokens: usize,
    serial: &'a str,
}

impl<'a> Answer<'a> {
    pub fn to<A: Api>(question: &'a Question, cue: &Cue<'a>) -> Self {
        let request = &question.fields;
        // With the mark at both ends, an answer is still known when either is trimmed.
        let prose = format!("{0} is an answer from the stand-in, and it ends with {0}.", cue.mark);
        let format = A::format(request).filter(|format| format["type"] != "text");
        let holder = cue.tool.map(|tool| tool.definition).or(format);
        let mut text = match holder.map(|holder| holder.first_of(&SCHEMA)) {
            Some(Some(shape)) => schema::instance(shape, &prose).to_string(),
            Some(None) if cue.tool.is_some() => "{}".to_owned(),
            Some(None) => json!({"answer": prose}).to_string(),
            None => prose,
        };
        let is_cut = cue.fault.is_some();
        if is_cut {
            text.truncate(
                text.find(" and it ends").unwrap_or(text.floor_char_boundary(text.len() / 2)),
            );
        }
        Self {
            request,
            text,
            tool: cue.tool.map(|tool| tool.name),
            is_cut,
            created: Timestamp::now().as_second(),
            input_tokens: tokens(&question.body),
            serial: cue.serial,
        }
    }

    /// An id without the mark, so that only the answer itself counts as having been served.
    pub fn id(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.serial)
    }

    pub fn call_id(&self, prefix: &str) -> String {
        format!("{}{ROUND}{}", self.id(prefix), Tools(self.request).rounds() + 1)
    }

    /// The text in pieces that never split the mark, for applications that relay a stream as it is.
    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        self.text.split_inclusive(',')
    }

    pub fn output_tokens(&self) -> usize {
        tokens(&self.text)
    }
}

/// Only for the `usage` fields, which nothing here reads.
pub fn tokens(text: impl AsRef<[u8]>) -> usize {
    text.as_ref().len().div_ceil(4)
}

/// A server-sent event, named after its `type` if it has one.
pub fn event(data: &Value) -> String {
    match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}
