//! Which tools the stand-in calls, and for how long.

use serde_json::{Value, json};

use super::rig::Recorder;
use crate::common::Sandbox;

const NAMES: [&str; 3] = ["delete_all", "search", "read"];

/// How one API offers tools, and carries a call and its result.
struct Api {
    path: &'static str,
    messages: &'static str,
    tool: fn(&str, Value) -> Value,
    /// JSON pointers to the model's turn in a response, and to the tool's name in that.
    turn: &'static str,
    name: &'static str,
    result: fn(&Value) -> Value,
}

const MESSAGES: Api = Api {
    path: "/v1/messages",
    messages: "messages",
    tool: |name, schema| json!({"name": name, "input_schema": schema}),
    turn: "",
    name: "/content/0/name",
    result: |turn| {
        let result = json!({"type": "tool_result", "tool_use_id": turn["content"][0]["id"]});
        json!({"role": "user", "content": [result, {"type": "text", "text": "Go on."}]})
    },
};
const CHAT: Api = Api {
    path: "/v1/chat/completions",
    messages: "messages",
    tool: |name, schema| json!({"type": "function", "function": {"name": name, "parameters": schema}}),
    turn: "/choices/0/message",
    name: "/tool_calls/0/function/name",
    result: |turn| json!({"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "ok"}),
};
const RESPONSES: Api = Api {
    path: "/v1/responses",
    messages: "input",
    tool: |name, schema| json!({"type": "function", "name": name, "parameters": schema}),
    turn: "/output/0",
    name: "/name",
    result: |turn| json!({"type": "function_call_output", "call_id": turn["call_id"], "output": "ok"}),
};
const GEMINI: Api = Api {
    path: "/v1beta/models/gemini-2.5-flash:generateContent",
    messages: "contents",
    tool: |name, schema| json!({"functionDeclarations": [{"name": name, "parameters": schema}]}),
    turn: "/candidates/0/content",
    name: "/parts/0/functionCall/name",
    result: |_| json!({"role": "user", "parts": [{"functionResponse": {"name": "any"}}]}),
};

struct Agent<'a> {
    recorder: &'a Recorder,
    api: Api,
    request: Value,
    /// How many of its newest messages it sends.
    window: usize,
    history: Vec<Value>,
}

impl<'a> Agent<'a> {
    fn new(recorder: &'a Recorder, api: Api) -> Self {
        let schema = json!({"type": "object", "properties": {"query": {"type": "string"}}});
        let tools = NAMES.map(|name| (api.tool)(name, schema.clone()));
        let request = json!({"model": "claude-sonnet-4-6", "tools": tools});
        Self { recorder, api, request, window: usize::MAX, history: Vec::new() }
    }

    /// The tools that were called before the answer came.
    fn ask(&mut self) -> Vec<String> {
        self.history.push(json!({"role": "user", "content": "Find it."}));
        let mut called = Vec::new();
        while called.len() < 20 {
            let kept = self.history.len().saturating_sub(self.window);
            self.request[self.api.messages] = json!(self.history[kept..]);
            let response = self.recorder.post(self.api.path, &self.request);
            let turn = response.pointer(self.api.turn).unwrap();
            self.history.push(turn.clone());
            let Some(name) = turn.pointer(self.api.name) else { break };
            called.push(name.as_str().unwrap().to_owned());
            self.history.push((self.api.result)(turn));
        }
        called
    }
}

#[test]
fn named_tools_take_turns_and_each_loop_ends() {
    let sandbox = Sandbox::new(&[]);
    let recorder = Recorder::start(
        &sandbox,
        &["--call-tool", "search", "--call-tool", "read", "--call-tool", "serach"],
    );
    for api in [MESSAGES, CHAT, RESPONSES, GEMINI] {
        let mut agent = Agent::new(&recorder, api);
        for window in [usize::MAX, usize::MAX, 2] {
            agent.window = window;
            assert_eq!(agent.ask(), ["search", "read", "search"], "{} {window}", agent.api.path);
        }
    }
    let mut agent = Agent::new(&recorder, CHAT);
    for (choice, calls) in [("none", 0), ("required", 10)] {
        agent.request["tool_choice"] = json!(choice);
        assert_eq!(agent.ask().len(), calls);
    }
    assert!(recorder.interrupt().stdout.contains("no request offers the tool `serach`"));
}

#[test]
fn a_tool_that_is_not_named_is_not_called_even_when_forced() {
    let sandbox = Sandbox::new(&[]);
    for arguments in [&[][..], &["--call-tool", "other"]] {
        let recorder = Recorder::start(&sandbox, arguments);
        let mut agent = Agent::new(&recorder, MESSAGES);
        for choice in
            [json!(null), json!({"type": "any"}), json!({"type": "tool", "name": NAMES[0]})]
        {
            agent.request["tool_choice"] = choice;
            assert_eq!(agent.ask(), [""; 0]);
        }
        assert!(recorder.interrupt().stdout.contains("`--call-tool delete_all` allows the call"));
    }
}
