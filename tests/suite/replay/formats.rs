//! The same three requests in every format give the same figures.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const SIMULATED: [u64; 3] = [4600, 2300, 69];
const OBSERVED: [u64; 3] = [3 * 2000, 3 * 300, 3 * 25];

fn body(number: usize) -> Value {
    let question = turn("user", words(["why", "how", "who"][number], 20));
    claude(vec![marked(words("cat", 2000), "5m")], vec![question])
}

fn in_one_list(number: usize) -> Value {
    json!([turn("system", body(number)["system"].clone()), body(number)["messages"][0]])
}

fn anthropic_usage() -> Value {
    json!({"input_tokens": 25, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 300})
}

fn openai_usage() -> Value {
    json!({"prompt_tokens": 2325, "prompt_tokens_details": {"cached_tokens": 2000, "cache_write_tokens": 300}})
}

fn iso(number: usize) -> String {
    format!("2026-10-01T09:00:{number}0Z")
}

fn three(record: impl Fn(usize) -> Value) -> Vec<Value> {
    [2, 0, 1].map(record).to_vec()
}

fn plain() -> String {
    let record = |it| json!({"timestamp": iso(it), "user": it, "request": body(it), "usage": anthropic_usage()});
    lines(three(record))
}

#[track_caller]
fn assert_read(log: impl AsRef<[u8]>, format: &str, users: usize) {
    let report = replay_bytes(log, "");
    let counts = ["formats", "requests", "unreadable", "users"].map(|name| report[name].clone());
    assert_eq!(counts, [json!([format]), json!(3), json!(0), json!(users)]);
    assert_eq!(tokens(&report["simulated"]), SIMULATED, "{format}");
    assert_eq!(tokens(&report["observed"]), OBSERVED, "{format}");
    assert_cost(&report["observed"], 3.0 * (600.0 + 900.0 * 1.25 + 75.0));
}

#[test]
fn the_plain_format_as_people_save_it() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain().as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{}", plain()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let records: Vec<Value> = plain().lines().map(|line| line.parse().unwrap()).collect();
    let saved: [Vec<u8>; 7] = [
        plain().into(),
        format!("\u{feff}\r\n{}", plain().replace('\n', "\r\n\r\n")).into(),
        gzip.finish().unwrap(),
        utf16,
        json!(records).to_string().into(),
        format!("{:#}", json!(records)).into(),
        records.iter().map(|record| format!("{record:#}\n")).collect::<String>().into(),
    ];
    saved.iter().for_each(|log| assert_read(log, "plain", 3));
}

#[test]
fn bare_bodies_are_played_in_order_and_it_is_said() {
    let report = replay(three(body));
    assert_eq!(tokens(&report["simulated"]), SIMULATED);
    assert_eq!((&report["span"], &report["observed"]), (&Value::Null, &Value::Null));
    assert!(report["assumptions"][0].as_str().unwrap().starts_with("3 requests without a time"));
}

#[test]
fn batches_join_their_results() {
    let requests = three(|it| json!({"custom_id": it, "params": body(it)}));
    let results =
        three(|it| json!({"custom_id": it, "result": {"message": {"usage": anthropic_usage()}}}));
    assert_read(lines(results.clone()) + &lines(requests.clone()), "Anthropic batch", 0);
    assert_read(
        format!("{}\n{}", json!({"requests": requests}), lines(results)),
        "Anthropic batch",
        0,
    );
    let requests = three(
        |it| json!({"custom_id": it, "method": "POST", "url": "/v1/chat/completions", "body": body(it)}),
    );
    let results =
        three(|it| json!({"custom_id": it, "response": {"body": {"usage": openai_usage()}}}));
    assert_read(lines(requests) + &lines(results), "OpenAI batch", 0);
}

#[test]
fn litellm() {
    let record = |number: usize| {
        json!({
            "call_type": "acompletion", "status": "success", "cache_hit": null,
            "model": SONNET, "custom_llm_provider": "anthropic", "end_user": format!("u{number}"),
            "startTime": START + number as f64 * 10.0, "completionStartTime": START + number as f64 * 10.0 + 1.0,
            "messages": in_one_list(number), "model_parameters": {"system": body(number)["system"]},
            "metadata": {"usage_object": openai_usage()},
        })
    };
    let unbilled =
        [json!({"cache_hit": true}), json!({"status": "failure"})].map(|it| with(record(1), it));
    assert_read(lines(three(record)) + &lines(unbilled), "LiteLLM", 3);
    let redacted = with(record(0), json!({"messages": [turn("user", "redacted-by-litellm")]}));
    assert_eq!(replay([record(0), redacted])["unreadable"], 1);
}

#[test]
fn bedrock_invocations() {
    let record = |number: usize| {
        let converse = json!({
            "system": [{"text": words("cat", 2000)}, {"cachePoint": {"type": "default"}}],
            "messages": [turn("user", vec![json!({"text": body(number)["messages"][0]["content"]})])],
        });
        json!({
            "schemaType": "ModelInvocationLog", "timestamp": iso(number), "operation": "Converse",
            "modelId": "global.anthropic.claude-sonnet-4-6", "requestMetadata": {"user": "u"},
            "input": {"inputBodyJson": converse, "inputTokenCount": 25},
            "output": {"outputBodyJson": {"usage": {
                "inputTokens": 25, "cacheReadInputTokens": 2000, "cacheWriteInputTokens": 300,
            }}},
        })
    };
    assert_read(lines(three(record)), "Bedrock invocation log", 1);
}

#[test]
fn opentelemetry_spans_flat_and_in_otlp() {
    let attributes = |number: usize| {
        let part = |text: &Value| json!([{"type": "text", "content": text}]);
        let messages =
            json!([{"role": "user", "parts": part(&body(number)["messages"][0]["content"])}]);
        json!({
            "gen_ai.request.model": SONNET, "gen_ai.provider.name": "anthropic", "user.id": "u",
            "gen_ai.system_instructions": part(&words("cat", 2000).into()).to_string(),
            "gen_ai.input.messages": messages.to_string(),
            "gen_ai.usage.input_tokens": 2325, "gen_ai.usage.cache_read.input_tokens": 2000,
            "gen_ai.usage.cache_creation.input_tokens": 300,
        })
    };
    let flat =
        three(|it| json!({"name": "chat", "start_time": iso(it), "attributes": attributes(it)}));
    assert_read(lines(flat), "OpenTelemetry GenAI", 1);
    let pair = |(key, value): (&String, &Value)| match value {
        Value::String(_) => json!({"key": key, "value": {"stringValue": value}}),
        _ => json!({"key": key, "value": {"intValue": value.to_string()}}),
    };
    let mut spans = three(|number| {
        let pairs: Vec<_> = attributes(number).as_object().unwrap().iter().map(pair).collect();
        json!({"traceId": "a", "startTimeUnixNano": format!("17908452{number}0000000000"), "attributes": pairs})
    });
    spans.push(json!({"traceId": "a", "spanId": "b", "name": "GET /health"}));
    let export = |spans: &[Value]| json!({"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": spans}]}]});
    assert_read(lines(spans.chunks(2).map(export)), "OpenTelemetry GenAI", 1);
}

#[test]
fn langfuse() {
    let usage = json!({"input": 25, "input_cache_read": 2000, "input_cache_creation": 300});
    let mut observations = three(|it| {
        json!({"type": "GENERATION", "startTime": iso(it), "model": SONNET, "userId": "u",
               "input": in_one_list(it).to_string(), "usageDetails": usage})
    });
    observations.push(json!({"type": "SPAN", "traceId": "a", "input": "Hello"}));
    assert_read(json!({"data": observations, "meta": {}}).to_string(), "Langfuse", 1);
    let exported = three(|it| {
        json!({"start_time": format!("2026-10-01 09:00:{it}0.000000"), "provided_model_name": SONNET,
               "input": {"messages": in_one_list(it)}, "usage_details": usage})
    });
    assert_read(lines(exported), "Langfuse", 0);
}

#[test]
fn har_with_plain_encoded_and_streamed_responses() {
    let reply = json!({"usage": anthropic_usage()});
    let stream = format!(
        "event: message_start\ndata: {}\n\ndata: {{\"usage\":{{}}}}\n\n",
        json!({"message": reply})
    );
    let contents = [
        json!({"text": reply.to_string()}),
        json!({"text": BASE64_STANDARD.encode(reply.to_string()), "encoding": "base64"}),
        json!({"text": stream}),
    ];
    let entry = |number: usize, path: &str| {
        json!({
            "startedDateTime": iso(number),
            "request": {
                "url": format!("https://api.anthropic.com{path}"),
                "headers": [{"name": "X-User-Id", "value": "u"}, {"name": "x-api-key", "value": "hush"}],
                "postData": {"text": body(number).to_string()},
            },
            "response": {"status": 200, "content": contents[number]},
        })
    };
    let mut entries = three(|number| entry(number, "/v1/messages"));
    entries.push(entry(0, "/v1/messages/count_tokens"));
    entries.push(json!({"startedDateTime": iso(0), "request": {"url": "https://example.com/"}}));
    let har = json!({"log": {"version": "1.2", "pages": [{"id": "a"}], "entries": entries}});
    assert_read(har.to_string(), "HAR", 1);
    assert_read(format!("{har:#}"), "HAR", 1);
}

#[test]
fn the_config_names_the_fields_of_any_other_format() {
    let log = lines(three(
        |it| json!({"when": iso(it), "who": {"org": "o", "id": it}, "call": {"sent": body(it)}}),
    ));
    let report = replay_bytes(
        log,
        "replay: {request: call.sent, time: when, tenant: who.org, user: who.id}",
    );
    assert_eq!(tokens(&report["simulated"]), SIMULATED);
    assert_eq!((&report["tenants"], &report["users"]), (&json!(1), &json!(3)));
    assert_eq!(report["span"], json!([iso(0), iso(2)]));
}

#[test]
fn bad_lines_are_counted_and_the_rest_is_played() {
    let bad_time = json!({"timestamp": "01/10/2026", "request": body(0)});
    let deep = "[".repeat(10_000);
    let log = format!(
        "{}\nnot json\n{}{{\"a\": 1}}\n{bad_time}\n{deep}\n{}",
        &plain()[40..90],
        plain(),
        &plain()[..99]
    );
    let report = replay_bytes(log, "");
    assert_eq!((&report["requests"], &report["unreadable"]), (&json!(3), &json!(6)));
    assert_eq!(tokens(&report["simulated"]), SIMULATED);
    let first_lines: Vec<_> =
        report["problems"].as_array().unwrap().iter().map(|it| &it["example"]["line"]).collect();
    assert_eq!(first_lines, [1, 9, 6, 7]);
}

#[test]
fn the_order_of_the_export_changes_no_figure() {
    let mut dice = Dice(7);
    let request = |number: usize| {
        let system = format!("Call {}.\n{}", number % 5, handbook("returns", 100));
        at(
            (number / 3 * 100) as f64,
            claude(vec![marked(system, "5m")], vec![turn("user", number.to_string())]),
        )
    };
    let mut log: Vec<_> = (0..60).map(request).collect();
    let figures = |log: &[Value]| {
        let report = replay(log.to_vec());
        ["simulated", "proposed", "timeline", "prompts"].map(|name| report[name].clone())
    };
    let in_order = figures(&log);
    dice.shuffle(&mut log);
    assert_eq!(figures(&log), in_order);
}
