//! The same three requests in every format give the same figures.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const SIMULATED: [u64; 3] = [4366, 2183, 90];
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
    let saved: [Vec<u8>; 10] = [
        plain()
            .lines()
            .flat_map(|line| zstd::encode_all(format!("{line}\n").as_bytes(), 1).unwrap())
            .collect(),
        plain()
            .lines()
            .map(|line| format!("[09:00] INFO {{llm}}: {line} (3 ms)\n"))
            .collect::<String>()
            .into(),
        plain()
            .replace(
                "{\"timestamp",
                r#"{"a": [NaN, -Infinity], "b": "\ud83d \ud83d\ude00 \\ud83d", "timestamp"#,
            )
            .into(),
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
fn a_loggers_time_counts_where_the_record_has_none() {
    let line = |it| format!("2026-10-01 09:00:{it}0,000 INFO {}\n", body(it));
    let report = replay_bytes((0..3).map(line).collect::<String>(), "");
    assert_eq!(report["span"], json!([iso(0), iso(2)]));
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
    let spend = |it| with(record(it), json!({"metadata": record(it)["metadata"].to_string()}));
    assert_read(lines(three(spend)), "LiteLLM", 3);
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
fn langfuse_logs_tools_last_and_they_were_sent_first() {
    let tool = json!({"type": "function", "function": {"name": "look", "description": words("dog", 2000)}});
    let logged = three(|it| {
        let input = [body(it)["messages"][0].clone(), turn("tool", tool.clone())];
        json!({"type": "GENERATION", "startTime": iso(it), "model": "gpt-4.1", "input": input})
    });
    assert_eq!(simulate(logged)[0], 2 * 1920);
}

#[test]
fn helicone() {
    let record = |it| {
        json!({"request_created_at": iso(it), "request_body": body(it), "response_status": 200, "response_body": {},
               "prompt_tokens": 25, "prompt_cache_read_tokens": 2000, "prompt_cache_write_tokens": 300})
    };
    let failed = with(record(0), json!({"response_status": 429}));
    assert_read(lines(three(record)) + &lines([failed]), "Helicone", 0);
}

fn langchain_messages(number: usize) -> Value {
    let message = |class: &str, content: &Value| json!({"lc": 1, "id": ["langchain", class], "kwargs": {"content": content}});
    let body = body(number);
    json!({"messages": [[message("SystemMessage", &body["system"]), message("HumanMessage", &body["messages"][0]["content"])]]})
}

#[test]
fn langsmith_runs_of_wrappers_and_of_langchain() {
    let usage = json!({"usage_metadata": {"input_tokens": 2325, "input_token_details": {"cache_read": 2000, "cache_creation": 300}}});
    let run = |number, inputs: Value, outputs: &Value| {
        json!({"run_type": "llm", "start_time": iso(number), "inputs": inputs, "outputs": outputs, "error": null,
               "extra": {"metadata": {"ls_model_name": SONNET, "ls_provider": "anthropic", "user_id": "u"}}})
    };
    let mut wrapped =
        three(|it| run(it, json!({"model": SONNET, "messages": in_one_list(it)}), &usage));
    let others = [json!({"run_type": "chain"}), json!({"error": "Overloaded"})];
    wrapped.extend(others.map(|it| with(wrapped[0].clone(), it)));
    assert_read(lines(wrapped), "LangSmith", 1);
    let generations = json!({"generations": [[{"message": {"kwargs": usage}}]]});
    let runs = three(|it| run(it, langchain_messages(it), &generations));
    assert_read(json!({"runs": runs}).to_string(), "LangSmith", 1);
}

#[test]
fn openinference_spans_with_the_body_or_only_its_messages() {
    let inputs: [fn(usize) -> Value; 3] = [
        |it| json!({"input.value": body(it).to_string()}),
        |it| json!({"input.value": langchain_messages(it).to_string()}),
        |it| {
            json!({"input.value": "What now?",
                   "llm.input_messages.10.message.role": "user",
                   "llm.input_messages.10.message.content": body(it)["messages"][0]["content"],
                   "llm.input_messages.9.message.role": "system",
                   "llm.input_messages.9.message.contents.0.message_content.text": words("cat", 2000)})
        },
    ];
    for input in inputs {
        let span = |it| {
            let attributes = json!({
                "openinference.span.kind": "LLM", "llm.model_name": SONNET, "llm.system": "anthropic", "user.id": "u",
                "llm.token_count.prompt": 2325, "llm.token_count.prompt_details.cache_read": 2000,
                "llm.token_count.prompt_details.cache_write": 300,
            });
            json!({"name": "messages", "start_time": iso(it), "attributes": with(attributes, input(it))})
        };
        let failed = with(span(0), json!({"status": {"status_code": "ERROR"}}));
        let chain = json!({"name": "agent", "attributes": {"openinference.span.kind": "CHAIN", "input.value": "Hi"}});
        assert_read(lines(three(span)) + &lines([failed, chain]), "OpenInference", 1);
    }
}

#[test]
fn openinference_spans_as_a_table() {
    let row = |it| {
        let system = json!({"message": {"role": "system", "contents": [{"message_content": text(words("cat", 2000))}]}});
        let user =
            json!({"message.role": "user", "message.content": body(it)["messages"][0]["content"]});
        json!({
            "span_kind": "LLM", "start_time": iso(it), "attributes.llm.model_name": SONNET,
            "attributes.llm.input_messages": [system, user], "attributes.llm.token_count.prompt": 2325,
            "attributes.llm.token_count.prompt_details": {"cache_read": 2000, "cache_write": 300},
        })
    };
    assert_read(lines(three(row)), "OpenInference", 0);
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
