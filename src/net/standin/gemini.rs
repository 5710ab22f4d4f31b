//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::answer::{Answer, Api, event};

pub struct Gemini;

impl Api for Gemini {
    fn format(request: &Value) -> Option<&Value> {
        let config = &request["generationConfig"];
        (config["responseMimeType"] == "application/json").then_some(config)
    }

    fn whole(answer: &Answer) -> Value {
        let mut response = chunk(answer, &answer.text);
        finish(answer, &mut response);
        response
    }

    /// A call comes in one piece.
    fn stream(answer: &Answer) -> (Vec<String>, Vec<String>) {
        let mut chunks: Vec<_> = match answer.tool {
            Some(_) => vec![chunk(answer, &answer.text)],
            None => answer.pieces().chain([""]).map(|piece| chunk(answer, piece)).collect(),
        };
        let mut last = chunks.pop().unwrap_or_default();
        finish(answer, &mut last);
        (chunks.iter().map(event).collect(), vec![event(&last)])
    }
}

fn chunk(answer: &Answer, text: &str) -> Value {
    let part = match answer.tool {
        Some(name) => {
            let arguments = serde_json::from_str(text).unwrap_or_else(|_| json!({}));
            json!({"functionCall": {"id": answer.call_id("call_"), "name": name, "args": arguments}})
        }
        None => json!({"text": text}),
    };
    json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}],
        "responseId": answer.id(""),
    })
}

fn finish(answer: &Answer, last: &mut Value) {
    last["candidates"][0]["finishReason"] =
        json!(if answer.is_cut { "MAX_TOKENS" } else { "STOP" });
    last["usageMetadata"] = json!({
        "promptTokenCount": answer.input_tokens,
        "candidatesTokenCount": answer.output_tokens(),
        "totalTokenCount": answer.input_tokens + answer.output_tokens(),
    });
}
