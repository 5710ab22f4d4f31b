//! What providers add to a request's text, and what they leave out.

use super::*;

fn size(request: Value) -> u64 {
    tokens(&replay([request])["simulated"]).iter().sum()
}

fn weather() -> Value {
    let city = json!({"type": "string", "description": "The name of the city."});
    json!({"type": "object", "properties": {"city": city}, "required": ["city"], "additionalProperties": false})
}

/// What the fields add to a short question.
fn added(model: &str, fields: Value) -> u64 {
    let request = json!({"model": model, "messages": [turn("user", "Is it raining?")]});
    size(with(request.clone(), fields)) - size(request)
}

#[test]
fn claude_gets_a_hidden_prompt_with_its_tools() {
    let tools = |model, choice| {
        added(
            model,
            json!({"tools": [{"name": "rain", "input_schema": weather()}], "tool_choice": {"type": choice}}),
        )
    };
    for (model, chosen, forced) in
        [(SONNET, 496, 588), ("claude-opus-4-7", 675, 804), ("claude-opus-5", 286, 406)]
    {
        assert!((40..100).contains(&(tools(model, "auto") - chosen)), "{model}");
        assert!(
            (tools(model, "any") - tools(model, "auto")).abs_diff(forced - chosen) <= 2,
            "{model}"
        );
    }
}

#[test]
fn the_hidden_prompt_counts_toward_the_minimum() {
    let request = claude(vec![marked(words("cat", 600), "5m")], vec![turn("user", "Hi")]);
    let read = |tools| {
        simulate([0, 9].map(|time| at(time, with(request.clone(), json!({"tools": tools})))))[0]
    };
    assert_eq!(read(vec![]), 0);
    assert!(read(vec![json!({"name": "rain"})]) > 1150);
}

#[test]
fn openai_sees_a_tool_as_a_type_in_either_api() {
    let function = json!({"name": "rain", "description": "Tells if it rains.", "parameters": weather(), "strict": true});
    let shown = "rain\n// Tells if it rains.\n(_: {\n// The name of the city.\ncity: string,\n})";
    let expected = u64::from(prefixlint::provider::tokens::count(shown)) + 16 + 3;
    for tool in [json!({"type": "function", "function": function}), function] {
        assert!(added("gpt-4.1", json!({"tools": [tool]})).abs_diff(expected) <= 1);
    }
    let tree = json!({"properties": {"left": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"anyOf": [{"$ref": "#/$defs/n"}, {"$ref": "#/$defs/n"}]}}});
    assert!(added("gpt-4.1", json!({"tools": [{"name": "walk", "parameters": tree}]})) < 200);
}

#[test]
fn ids_and_signatures_are_not_text() {
    let exchange = |id: &str| {
        let call = json!({"functionCall": {"id": id, "name": "rain", "args": {}}, "thought_signature": id});
        json!({"model": "gemini-3-flash", "contents": [{"role": "model", "parts": [call]}]})
    };
    assert_eq!(size(exchange("a")), size(exchange(&"x9Zq".repeat(200))));
}

#[test]
fn text_that_litellm_cut_keeps_its_size() {
    let whole = "Answer briefly, and quote the policy that applies. ".repeat(200);
    let gap =
        format!("... (litellm_truncated skipped {} chars. See the logs.) ...", whole.len() - 2000);
    let log = |system: &str| {
        replay(
            [0, 9]
                .map(|time| at(time, claude(vec![marked(system, "5m")], vec![turn("user", "Hi")]))),
        )
    };
    let (cut, whole) = (log(&format!("{}{gap}{}", &whole[..700], &whole[..1300])), log(&whole));
    let ratio = tokens(&cut["simulated"])[0] as f64 / tokens(&whole["simulated"])[0] as f64;
    assert!((0.9..1.15).contains(&ratio), "{ratio}");
    assert!(cut["assumptions"].to_string().contains("truncated"));
}

#[test]
fn past_the_limit_small_requests_are_summed_and_still_searched_for_leaks() {
    let record = |number: usize, owner: usize, question: &str| {
        let request = chat("gpt-4.1", format!("Tenant: org-{owner}x"), question);
        with(at(number as f64, request), json!({"tenant": format!("org-{}x", number % 2)}))
    };
    let long = words("cat", 2000);
    let small = (0..20).map(|it| record(it, if it == 7 { 0 } else { it % 2 }, "Is it raining?"));
    let log = lines(small.chain([20, 22].map(|it| record(it, 0, &long))));
    // Lines that are no JSON are quick to read, and count toward the limit.
    let [early, late] =
        [0, 330_000].map(|junk| replay_bytes(format!("{}{log}", "not a log\n".repeat(junk)), ""));
    assert!(late["assumptions"].to_string().contains("19 requests too small to cache"), "{late}");
    for path in [
        "/requests",
        "/tenants",
        "/span",
        "/simulated/read_tokens",
        "/by_tenant/0/requests",
        "/findings/0/requests",
    ] {
        assert_eq!(late.pointer(path).unwrap(), early.pointer(path).unwrap(), "{path}");
    }
    assert!((cost(&late["simulated"]) / cost(&early["simulated"]) - 1.0).abs() < 0.03);
}
