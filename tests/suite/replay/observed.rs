//! The provider's own counts: how they are spelled, and what they decide.

use super::*;

fn request(head: &str) -> Value {
    claude(vec![marked(format!("{head}{}", words("cat", 2000)), "5m")], vec![turn("user", "Hi")])
}

/// Twelve requests, of which the provider read those from `first_read` on.
fn log(first_read: usize, head: impl Fn(usize) -> String) -> Vec<Value> {
    let record = |number: usize| {
        let read = if number < first_read { 0 } else { 2200 };
        let usage = json!({"input_tokens": 8, "cache_read_input_tokens": read, "cache_creation_input_tokens": 2200 - read});
        let tenant = if number < 4 { "org-a1" } else { "org-b2" };
        with(
            at(number as f64 * 10.0, request(&head(number))),
            json!({"usage": usage, "tenant": tenant}),
        )
    };
    (0..12).map(record).collect()
}

fn passes_gate(log: Vec<Value>) -> bool {
    let sandbox = Sandbox::new(&[("a.jsonl", &lines(log))]);
    let code = sandbox.run(&["replay", "a.jsonl", "--min-hit-rate", "80%"]).code;
    assert!(code < 2);
    code == 0
}

#[test]
fn a_shortfall_is_a_cause_and_fails_the_gate() {
    let report = replay(log(11, |_| String::new()));
    assert_eq!(rules(&report), ["provider-shortfall"]);
    assert_eq!(report["causes"][0]["requests"], 10);
    let lost = report["causes"][0]["cost_lost_usd"].as_f64().unwrap();
    assert!((lost / (10.0 * 2183.0 * 1.15 * 3e-6) - 1.0).abs() < 0.01, "{lost}");
    assert_eq!(tokens(&report["overall"]), tokens(&report["observed"]));
    assert!(!passes_gate(log(11, |_| String::new())));
    assert_eq!(rules(&replay(log(1, |_| String::new()))), [""; 0]);
}

#[test]
fn what_the_provider_read_is_no_miss() {
    let warm = || log(0, |number| format!("Desk {number}.\n"));
    assert_eq!(rules(&replay(warm())), [""; 0]);
    assert!(passes_gate(warm()));
}

#[test]
fn a_gate_passes_on_counts_without_times_and_never_on_guessed_times() {
    let without = |fields: Value| {
        log(1, |_| String::new()).into_iter().map(|it| with(it, fields.clone())).collect()
    };
    assert!(passes_gate(without(json!({"timestamp": null}))));
    assert!(passes_gate(without(json!({"usage": null}))));
    assert!(!passes_gate(without(json!({"timestamp": null, "usage": null}))));
}

#[test]
fn each_tenant_has_its_figures_and_no_name() {
    let report = replay(log(4, |_| String::new()));
    let tenants = report["by_tenant"].as_array().unwrap();
    assert_eq!(tenants.iter().map(tokens).collect::<Vec<_>>(), [[0, 8800, 32], [17_600, 0, 64]]);
    assert_eq!([&tenants[1]["requests"], &tenants[1]["example"]["line"]], [8, 5]);
    assert_cost(&tenants[0], 3.0 * (8800.0 * 1.25 + 32.0));
    assert!(!report.to_string().contains("org-a1"));
}

#[test]
fn the_report_ends_with_traffic_that_the_config_takes() {
    let sandbox = Sandbox::new(&[("a.jsonl", &lines(log(1, |_| String::new())))]);
    let report = sandbox.run(&["replay", "a.jsonl"]).stdout;
    let traffic =
        Config::parse(&report[report.rfind("traffic:").unwrap()..]).unwrap().traffic.unwrap();
    assert_eq!((traffic.requests_per_hour.round(), traffic.tenants), (393.0, 2.0));
    assert_eq!(replay([request(""), request("")])["prompts"][0]["traffic"], Value::Null);
}

#[test]
fn every_spelling_of_usage_counts_each_token_once() {
    let observed = |usage: Value| {
        replay([with(at(0, request("")), json!({"usage": usage}))])["observed"].clone()
    };
    for usage in [
        json!({"input": 5, "cache_read_input_tokens": 70, "input_cache_creation_5m": 10, "input_cache_creation_1h": 20}),
        json!({"input": 5, "input_cache_read": 70, "input_cache_creation": 0, "input_ephemeral_5m_input_tokens": 10, "input_ephemeral_1h_input_tokens": 20}),
        json!({"input_tokens": 105, "input_token_details": {"cache_read": 70, "ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20}}),
        json!({"input_tokens": 5, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20}}),
    ] {
        let usage = observed(usage);
        assert_eq!(tokens(&usage), [70, 30, 5]);
        assert_cost(&usage, 3.0 * (7.0 + 12.5 + 40.0 + 5.0));
    }
    for name in ["promptTokenCount", "total_input_tokens", "inputTokens"] {
        assert_eq!(tokens(&observed(json!({name: 9}))), [0, 0, 9], "{name}");
    }
    let stored = json!({"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 90, "cache_write_tokens": 90}});
    assert_eq!(tokens(&observed(stored)), [0, 90, 10]);
    assert_eq!(observed(json!({"prompt_tokens": 9})), Value::Null);
}
