//! OpenAI's Responses.

use serde_json::{Value, json};

use super::answer::{Answer, Api, event};
use crate::provider::request::Node;

const IN_PROGRESS: &str = "in_progress";
const INCOMPLETE: &str = "incomplete";

pub struct Responses;

impl Api for Responses {
    fn format(request: &Value) -> Option<&Value> {
        request.first_of(&["text.format"])
    }

    fn whole(answer: &Answer) -> Value {
        response(answer, status(answer))
    }

    fn stream(answer: &Answer) -> (Vec<String>, Vec<String>) {
        let is_text = answer.tool.is_none();
        let (kind, field) = if is_text {
            ("output_text", "text")
        } else {
            ("function_call_arguments", "arguments")
        };
        let mut count = 0;
        let mut next = |name: &str, mut data: Value| {
            if data.get("response").is_none() {
                data["output_index"] = json!(0);
            }
            if name.starts_with("content_part") || name.starts_with(kind) {
                data["item_id"] = json!(answer.id("item_"));
                data["content_index"] = json!(0);
                data["logprobs"] = json!([]);
            }
            data["type"] = json!(format!("response.{name}"));
            data["sequence_number"] = json!(count);
            count += 1;
            event(&data)
        };

        let mut events = vec![
            next("created", json!({"response": response(answer, IN_PROGRESS)})),
            next("output_item.added", json!({"item": item(answer, IN_PROGRESS)})),
        ];
        events.extend(is_text.then(|| next("content_part.added", json!({"part": part("")}))));
        let deltas = answer.pieces().map(|piece| json!({"delta": piece}));
        events.extend(deltas.map(|delta| next(&format!("{kind}.delta"), delta)));

        let mut ending = vec![next(&format!("{kind}.done"), json!({field: answer.text}))];
        ending.extend(
            is_text.then(|| next("content_part.done", json!({"part": part(&answer.text)}))),
        );
        ending.push(next("output_item.done", json!({"item": item(answer, status(answer))})));
        ending.push(next(status(answer), json!({"response": Self::whole(answer)})));
        (events, ending)
    }
}

fn status(answer: &Answer) -> &'static str {
    if answer.is_cut { INCOMPLETE } else { "completed" }
}

fn response(answer: &Answer, status: &str) -> Value {
    let is_over = status != IN_PROGRESS;
    json!({
        "id": answer.id("resp_"),
        "object": "response",
        "created_at": answer.created,
        "model": answer.request["model"],
        "status": status,
        "error": null,
        "incomplete_details": (status == INCOMPLETE).then(|| json!({"reason": "max_output_tokens"})),
        "output": Vec::from_iter(is_over.then(|| item(answer, status))),
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": is_over.then(|| json!({
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": answer.output_tokens(),
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.input_tokens + answer.output_tokens(),
        })),
    })
}

fn item(answer: &Answer, status: &str) -> Value {
    let text = (status != IN_PROGRESS).then_some(answer.text.as_str());
    let mut item = match answer.tool {
        Some(name) => json!({
            "type": "function_call",
            "call_id": answer.call_id("call_"),
            "name": name,
            "arguments": text.unwrap_or_default(),
        }),
        None => {
            json!({"type": "message", "role": "assistant", "content": Vec::from_iter(text.map(part))})
        }
    };
    item["id"] = json!(answer.id("item_"));
    item["status"] = json!(status);
    item
}

fn part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []})
}
