//! OpenAI's Chat Completions.

use serde_json::{Value, json};

use super::answer::{Answer, Api, event};
use crate::provider::request::Node;

pub struct Chat;

impl Api for Chat {
    fn format(request: &Value) -> Option<&Value> {
        request.first_of(&["response_format"])
    }

    fn whole(answer: &Answer) -> Value {
        let choice = json!({
            "index": 0,
            "message": message(answer, &answer.text),
            "logprobs": null,
            "finish_reason": finish_reason(answer),
        });
        let mut completion = envelope(answer, "chat.completion", json!([choice]));
        completion["usage"] = usage(answer);
        completion
    }

    fn stream(answer: &Answer) -> (Vec<String>, Vec<String>) {
        let chunk = |choices| envelope(answer, "chat.completion.chunk", choices);
        let step = |delta: Value, reason: Option<&str>| {
            event(&chunk(json!([{"index": 0, "delta": delta, "finish_reason": reason}])))
        };
        let delta = |piece: &str| match answer.tool {
            Some(_) => json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}),
            None => json!({"content": piece}),
        };
        let mut events = vec![step(message(answer, ""), None)];
        events.extend(answer.pieces().map(|piece| step(delta(piece), None)));

        let mut ending = vec![step(json!({}), Some(finish_reason(answer)))];
        if answer.request["stream_options"]["include_usage"] == true {
            let mut last = chunk(json!([]));
            last["usage"] = usage(answer);
            ending.push(event(&last));
        }
        ending.push("data: [DONE]\n\n".to_owned());
        (events, ending)
    }
}

fn envelope(answer: &Answer, object: &str, choices: Value) -> Value {
    json!({
        "id": answer.id("chatcmpl-"),
        "object": object,
        "created": answer.created,
        "model": answer.request["model"],
        "choices": choices,
    })
}

fn message(answer: &Answer, text: &str) -> Value {
    let Some(name) = answer.tool else {
        return json!({"role": "assistant", "content": text, "refusal": null});
    };
    let call = json!({
        "index": 0,
        "id": answer.call_id("call_"),
        "type": "function",
        "function": {"name": name, "arguments": text},
    });
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.tool {
        _ if answer.is_cut => "length",
        Some(_) => "tool_calls",
        None => "stop",
    }
}

fn usage(answer: &Answer) -> Value {
    json!({
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens(),
        "total_tokens": answer.input_tokens + answer.output_tokens(),
        "prompt_tokens_details": {"cached_tokens": 0},
    })
}
