//! Anthropic's Messages.

use serde_json::{Value, json};

use super::answer::{Answer, Api, event};
use crate::provider::request::Node;

pub struct Messages;

impl Api for Messages {
    fn format(request: &Value) -> Option<&Value> {
        request.first_of(&["output_config.format", "output_format"])
    }

    fn whole(answer: &Answer) -> Value {
        message(answer, json!([block(answer, &answer.text)]), Some(stop_reason(answer)))
    }

    fn stream(answer: &Answer) -> (Vec<String>, Vec<String>) {
        let mut events = vec![
            json!({"type": "message_start", "message": message(answer, json!([]), None)}),
            json!({"type": "content_block_start", "index": 0, "content_block": block(answer, "")}),
        ];
        events.extend(answer.pieces().map(|piece| {
            let delta = match answer.tool {
                Some(_) => json!({"type": "input_json_delta", "partial_json": piece}),
                None => json!({"type": "text_delta", "text": piece}),
            };
            json!({"type": "content_block_delta", "index": 0, "delta": delta})
        }));
        let ending = [
            json!({"type": "content_block_stop", "index": 0}),
            json!({
                "type": "message_delta",
                "delta": {"stop_reason": stop_reason(answer), "stop_sequence": null},
                "usage": {"output_tokens": answer.output_tokens()},
            }),
            json!({"type": "message_stop"}),
        ];
        (events.iter().map(event).collect(), ending.iter().map(event).collect())
    }
}

fn message(answer: &Answer, content: Value, stop_reason: Option<&str>) -> Value {
    json!({
        "id": answer.id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": answer.request["model"],
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": null,
        "usage": {
            "input_tokens": answer.input_tokens,
            "output_tokens": answer.output_tokens(),
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
        },
    })
}

fn block(answer: &Answer, text: &str) -> Value {
    let Some(name) = answer.tool else { return json!({"type": "text", "text": text}) };
    let input = serde_json::from_str(text).unwrap_or_else(|_| json!({}));
    json!({"type": "tool_use", "id": answer.call_id("toolu_"), "name": name, "input": input})
}

fn stop_reason(answer: &Answer) -> &'static str {
    match answer.tool {
        _ if answer.is_cut => "max_tokens",
        Some(_) => "tool_use",
        None => "end_turn",
    }
}
