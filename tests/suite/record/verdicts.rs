//! What a run against the stand-in reports, and when it fails.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::rig::{Recorder, marked, post, rules};
use crate::common::{Run, Sandbox};

fn run(arguments: &[&str], requests: impl IntoIterator<Item = Value>) -> Run {
    let sandbox = Sandbox::new(&[]);
    let recorder = Recorder::start(&sandbox, arguments);
    for request in requests {
        let is_claude = request["model"].as_str().unwrap().starts_with("claude");
        recorder.post(if is_claude { "/v1/messages" } else { "/v1/chat/completions" }, &request);
    }
    recorder.interrupt()
}

fn questions(system: impl Fn(usize) -> String) -> impl Iterator<Item = Value> {
    (0..4).map(move |number| marked(&system(number), &format!("Question {number}?")))
}

/// A conversation with OpenAI, which caches unasked.
fn conversation(system: &str, lead: &str) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": system})];
    let turn = |number| {
        messages.push(json!({"role": "user", "content": format!("{lead}Question {number}?")}));
        let request = json!({"model": "gpt-4o", "messages": messages});
        messages.push(json!({"role": "assistant", "content": format!("Answer {number}.")}));
        request
    };
    (0..3).map(turn).collect()
}

fn now() -> String {
    Timestamp::now().strftime("The time is %Y-%m-%d %H:%M.\n").to_string()
}

#[track_caller]
fn expect(run: &Run, code: i32, rules: &[&str]) -> Value {
    let report = run.json();
    let found: Vec<_> = report["causes"].as_array().unwrap().iter().map(|it| &it["rule"]).collect();
    assert_eq!((run.code, json!(found)), (code, json!(rules)), "{run:#?}");
    report
}

#[test]
fn a_stable_prefix_passes_and_nothing_is_observed() {
    let stable =
        || questions(|_| format!("We open at 9:00. Since 2024-05-01T09:30:12Z. {}", rules(2000)));
    let report = expect(&run(&[], stable()), 0, &[]);
    assert_eq!((&report["requests"], &report["observed"]), (&json!(4), &Value::Null));
    assert!(report["simulated"]["hit_rate"].as_f64() > Some(0.7));
    expect(&run(&["--min-hit-rate", "90%"], stable()), 1, &[]);
}

#[test]
fn a_clock_that_did_not_tick_fails_and_leaves_the_hit_rate_alone() {
    let system = now() + &rules(2000);
    let report = expect(&run(&[], questions(|_| system.clone())), 1, &["timestamp-in-prefix"]);
    assert!(report["simulated"]["hit_rate"].as_f64() > Some(0.7));
    let place = &report["causes"][0]["places"][0];
    assert_eq!(
        (&place["requests"], &place["position"]),
        (&json!(4), &json!("system block 1, line 1"))
    );
    assert_eq!(place["example"], json!({"path": "request", "line": 1}));
    expect(&run(&[], [marked(&system, "Only one?")]), 1, &["timestamp-in-prefix"]);
}

#[test]
fn a_clock_that_did_not_tick_is_tied_to_its_line() {
    let template =
        format!("You are the help desk of a bank.\nThe time is {{{{ now }}}}.\n{}", rules(2000));
    let sandbox = Sandbox::new(&[("prompts/system.j2", &template)]);
    let recorder = Recorder::start(&sandbox, &[]);
    let system = template.replace("{{ now }}", &Timestamp::now().to_string());
    questions(|_| system.clone()).for_each(|request| _ = recorder.post("/v1/messages", &request));
    let source = &recorder.interrupt().json()["causes"][0]["places"][0]["source"];
    assert_eq!(*source, json!({"path": "prompts/system.j2", "line": 2}));
}

#[test]
fn a_clock_above_a_short_history_fails() {
    let system = format!("{}\n{}", rules(2000), now());
    expect(&run(&[], conversation(&system, "")), 1, &["timestamp-in-prefix"]);
}

#[test]
fn a_clock_below_the_shared_text_passes() {
    expect(&run(&[], conversation(&rules(2000), &now())), 0, &[]);
    let below = questions(|_| rules(2000)).map(|mut request| {
        request["system"].as_array_mut().unwrap().push(json!({"type": "text", "text": now()}));
        request
    });
    expect(&run(&[], below), 0, &[]);
}

#[test]
fn faults_of_layout_fail_and_choices_do_not() {
    let id = |number| format!("Request req_7f3a91c{number}\n{}", rules(2000));
    expect(&run(&[], questions(id)), 1, &["volatile-in-prefix"]);
    expect(&run(&[], questions(|_| rules(300))), 1, &["prefix-too-short"]);
    let unmarked = questions(|_| String::new()).map(|mut request| {
        request["system"] = json!(rules(2000));
        request
    });
    expect(&run(&[], unmarked), 1, &["missing-breakpoint"]);

    expect(&run(&[], conversation(&rules(400), "")), 0, &["prefix-too-short"]);
    let mut switching = conversation(&rules(2000), "");
    switching[2]["model"] = json!("gpt-4o-mini");
    let switched = run(&[], switching);
    assert!(switched.code == 0 && switched.json()["causes"] != json!([]), "{switched:#?}");
}

#[test]
fn a_leak_fails_whether_headers_or_the_body_name_the_caller() {
    let config = "replay: {tenant: request.headers.X-Account}";
    let sandbox = Sandbox::new(&[("prefixlint.yaml", config)]);
    let recorder = Recorder::start(&sandbox, &[]);
    for (header, named, user) in [
        ("x-account: acme-41", "acme-41", "u-1"),
        ("x-tenant-id: globex-7", "globex-7", "u-2"),
        ("x-account: initech-9", "initech-9", "u-3"),
        ("x-account: globex-7", "acme-41", "u-2"),
    ] {
        let mut request = marked(&rules(2000), &format!("Notes of customer {named}."));
        request["metadata"] = json!({"user_id": user});
        recorder.send(post("/v1/messages", &format!("{header}\r\n"), &request));
    }
    let run = recorder.interrupt();
    let report = expect(&run, 1, &[]);
    assert_eq!([&report["tenants"], &report["users"]], [3, 3]);
    assert_eq!(report["findings"][0]["rule"], "foreign-principal");
}

#[test]
fn only_calls_to_a_model_count() {
    let sandbox = Sandbox::new(&[]);
    let recorder = Recorder::start(&sandbox, &[]);
    recorder.post("/v1/messages/count_tokens", &marked("Be brief.", "Hello"));
    recorder.post("/v1/embeddings", &json!({"model": "small", "input": "Hello"}));
    assert!(recorder.send(post("/v1/messages", "", &"{cut")).head.contains(" 400 "));
    let gemini = json!({"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]});
    recorder.post("/accounts/1/v1beta/models/gemini-2.5-flash:generateContent", &gemini);
    let report = recorder.interrupt().json();
    assert_eq!(
        (&report["requests"], &report["prompts"][0]["model"]),
        (&json!(1), &json!("gemini-2.5-flash"))
    );
    assert!(report["assumptions"].to_string().contains("POST /v1/messages with 400"));
}

#[test]
fn a_request_past_a_limit_is_refused_with_that_limit() {
    let sandbox = Sandbox::new(&[]);
    let recorder = Recorder::start(&sandbox, &[]);
    let many = "0,".repeat(1_000_000);
    recorder.post("/v1/messages", &marked("Be brief.", &format!("\"{many}")));
    for (path, body, status) in [
        ("/v1/messages", format!(r#"{{"messages": [{many}0]}}"#), " 413 "),
        ("/v1/embeddings", json!({"input": vec!["a"; 2049]}).to_string(), " 400 "),
        ("/v1/embeddings", json!({"input": "a", "dimensions": 8193}).to_string(), " 400 "),
    ] {
        assert!(recorder.send(post(path, "", &body)).head.contains(status), "{path}");
    }
    let notes = recorder.interrupt().json()["assumptions"].to_string();
    assert!(notes.contains("a million JSON values") && notes.contains("2,048 inputs"), "{notes}");
}

#[test]
fn the_pace_of_the_stand_in_is_not_offered_as_traffic() {
    let report = run(&[], questions(|_| rules(1500))).json();
    assert_eq!((&report["requests"], &report["prompts"][0]["traffic"]), (&json!(4), &Value::Null));
}
