//! The cache rules of Anthropic and Bedrock. Each figure is worked out from the providers' pages.
//!
//! With what is put around them, a system prompt of 2,000 words is 2,183 tokens of Claude Sonnet 4.6, and a
//! question of 20 words is 30.

use super::*;

fn question() -> Vec<Value> {
    vec![turn("user", words("why", 20))]
}

fn cached(ttl: &str) -> Value {
    claude(vec![marked(words("cat", 2000), ttl)], question())
}

/// A user turn of `blocks` blocks of 20 words under an unmarked system prompt, marked at its end.
fn growing(blocks: usize) -> Value {
    let mut content = vec![text(words("dog", 20)); blocks - 1];
    content.push(marked(words("dog", 20), "5m"));
    claude(vec![text(words("cat", 2000))], vec![turn("user", content)])
}

#[test]
fn a_write_costs_a_quarter_more_and_a_read_a_tenth() {
    let usage = &replay([at(0, cached("5m")), at(10, cached("5m"))])["simulated"];
    assert_eq!(tokens(usage), [2183, 2183, 60]);
    assert_cost(usage, 3.0 * (2183.0 * 1.25 + 2183.0 * 0.1 + 60.0));
    assert_eq!(usage["hit_rate"], 2183.0 / 4426.0);
}

#[test]
fn a_read_renews_five_minutes_and_silence_ends_them() {
    assert_eq!(simulate([0, 290, 580].map(|time| at(time, cached("5m")))), [4366, 2183, 90]);
    assert_eq!(simulate([0, 301].map(|time| at(time, cached("5m")))), [0, 4366, 60]);
}

#[test]
fn an_hour_costs_double() {
    let usage = &replay([0, 3500, 7200].map(|time| at(time, cached("1h"))))["simulated"];
    assert_eq!(tokens(usage), [2183, 4366, 90]);
    assert_cost(usage, 3.0 * (4366.0 * 2.0 + 218.3 + 90.0));
}

#[test]
fn mixed_ttls_are_billed_span_by_span() {
    let system = vec![marked(words("cat", 2000), "1h"), marked(words("dog", 1000), "5m")];
    let usage =
        &replay([0, 600].map(|time| at(time, claude(system.clone(), question()))))["simulated"];
    assert_eq!(tokens(usage), [2183, 3273 + 1090, 60]);
    assert_cost(usage, 3.0 * (2183.0 * 2.0 + 2.0 * 1090.0 * 1.25 + 218.3 + 60.0));
}

#[test]
fn nothing_is_cached_without_a_marker_or_under_the_minimum() {
    let twice = |request: Value| simulate([0, 10].map(|time| at(time, request.clone())));
    assert_eq!(twice(claude(vec![text(words("cat", 2000))], question())), [0, 0, 4426]);
    assert_eq!(twice(claude(vec![marked(words("cat", 930), "5m")], question())), [0, 0, 2092]);
    assert_eq!(twice(claude(vec![marked(words("cat", 940), "5m")], question())), [1028, 1028, 58]);
    assert_eq!(twice(with(cached("5m"), json!({"model": "claude-haiku-4-5"}))), [0, 0, 4426]);
}

#[test]
fn the_minimum_counts_everything_above_the_marker() {
    let request =
        claude(vec![text(words("cat", 800)), marked(words("dog", 200), "5m")], question());
    assert_eq!(simulate([0, 10].map(|time| at(time, request.clone()))), [1093, 1093, 60]);
}

#[test]
fn entries_are_written_at_markers_only() {
    let ask =
        |word| claude(vec![text(words("cat", 2000)), marked(words(word, 20), "5m")], question());
    assert_eq!(simulate([at(0, ask("dog")), at(10, ask("fox"))]), [0, 4410, 60]);
}

#[test]
fn a_marker_finds_an_entry_19_blocks_back_and_not_20() {
    assert_eq!(simulate([at(0, growing(1)), at(10, growing(20))])[0], 2208);
    assert_eq!(simulate([at(0, growing(1)), at(10, growing(21))])[0], 0);
}

#[test]
fn a_run_of_tool_calls_is_one_position_except_on_bedrock() {
    let call = |id| json!({"type": "tool_use", "id": id, "name": "look", "input": {}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "none"});
    let messages = vec![
        turn("user", words("dog", 20)),
        turn("assistant", (0..15).map(call).collect::<Vec<_>>()),
        turn("user", (0..15).map(result).chain([marked("Go on.", "5m")]).collect::<Vec<_>>()),
    ];
    let read_on = |model: &str| {
        let requests = [growing(1), claude(vec![text(words("cat", 2000))], messages.clone())];
        simulate((0..).zip(requests).map(|(time, it)| at(time, with(it, json!({"model": model})))))
            [0]
    };
    assert_eq!(read_on(SONNET), 2208);
    assert_eq!(read_on("global.anthropic.claude-sonnet-4-6"), 0);
}

#[test]
fn a_marker_on_the_request_follows_the_conversation() {
    let automatic = |messages| {
        let request = claude(vec![text(words("cat", 2000))], messages);
        with(request, json!({"cache_control": {"type": "ephemeral"}}))
    };
    let later = [question(), vec![turn("assistant", words("yes", 20))], question()].concat();
    assert_eq!(simulate([at(0, automatic(question())), at(9, automatic(later))]), [2208, 2258, 10]);
}

#[test]
fn what_the_provider_rejects_caches_nothing() {
    let blocks = |ttls: &[&str]| ttls.iter().map(|ttl| marked(words("cat", 1000), ttl)).collect();
    let on_request = |ttl| json!({"cache_control": {"type": "ephemeral", "ttl": ttl}});
    for (request, rule) in [
        (claude(blocks(&["5m"; 5]), question()), "too-many-breakpoints"),
        (with(claude(blocks(&["5m"; 4]), question()), on_request("5m")), "too-many-breakpoints"),
        (claude(blocks(&["5m", "1h"]), question()), "ttl-order"),
        (claude(blocks(&["30m"]), question()), "invalid-breakpoint"),
        (
            claude(vec![text(words("cat", 2000)), marked("", "5m")], question()),
            "invalid-breakpoint",
        ),
        (with(growing(1), on_request("1h")), "invalid-breakpoint"),
    ] {
        let report = replay([0, 10].map(|time| at(time, request.clone())));
        assert_eq!(tokens(&report["simulated"])[..2], [0, 0], "{rule}");
        assert_eq!((rules(&report), &report["causes"][0]["requests"]), (vec![rule], &json!(2)));
    }
    let four = claude(blocks(&["1h", "1h", "5m", "5m"]), question());
    assert_eq!(simulate([0, 10].map(|time| at(time, four.clone()))), [4363, 4363, 60]);
}

#[test]
fn parallel_cold_requests_all_write() {
    assert_eq!(simulate([0, 0, 0, 1].map(|time| at(time, cached("5m")))), [2183, 6549, 120]);
    let log = lines([0.0, 0.5, 0.9].map(|time| at(time, cached("5m"))));
    let report = replay_bytes(log, "replay: {time_to_first_token: 800ms}");
    assert_eq!(tokens(&report["simulated"]), [2183, 4366, 90]);
}

#[test]
fn each_model_has_its_own_cache() {
    let other = with(cached("5m"), json!({"model": "claude-sonnet-4-5"}));
    assert_eq!(simulate([at(0, cached("5m")), at(10, other)]), [0, 4366, 60]);
}

#[test]
fn a_setting_loses_its_section_and_those_after_it() {
    let request = claude(
        vec![marked(words("cat", 2000), "5m")],
        vec![turn("user", vec![marked(words("dog", 200), "5m")])],
    );
    let read_after =
        |change| simulate([at(0, request.clone()), at(9, with(request.clone(), change))])[0];
    assert_eq!(read_after(json!({"temperature": 0.5})), 2405);
    assert_eq!(read_after(json!({"tool_choice": {"type": "any"}})), 2183);
    assert_eq!(read_after(json!({"thinking": {"type": "enabled", "budget_tokens": 2000}})), 2183);
    assert_eq!(read_after(json!({"speed": "fast"})), 0);
    assert_eq!(read_after(json!({"tools": [{"name": "look"}]})), 0);
    assert_eq!(read_after(json!({"tools": [{"name": "look", "defer_loading": true}]})), 2405);
    let image = json!({"type": "image", "source": {"type": "base64", "data": "AAAA"}});
    let shown = [turn("user", vec![marked(words("dog", 200), "5m"), image])];
    assert_eq!(read_after(json!({"messages": shown})), 2183);
}

#[test]
fn the_order_of_keys_counts_and_the_spelling_of_json_does_not() {
    let log = |tools: [&str; 2]| {
        let record = |(time, tool)| {
            let request = with(cached("5m"), json!({"tools": ["TOOL"]}));
            format!("{}\n", at(time, request)).replace("\"TOOL\"", tool)
        };
        tokens(&replay_bytes((0..).zip(tools).map(record).collect::<String>(), "")["simulated"])[0]
    };
    assert_eq!(log([r#"{"name":"é","strict":true}"#, r#"{"strict":true,"name":"é"}"#]), 0);
    assert!(log([r#"{"name":"é","strict":true}"#, r#"{"name": "\u00e9", "strict": true}"#]) > 2183);
}

#[test]
fn a_cache_point_covers_the_block_before_it() {
    let converse = json!({
        "modelId": "global.anthropic.claude-sonnet-4-6",
        "system": [{"text": words("cat", 2000)}, {"cachePoint": {"type": "default", "ttl": "1h"}}],
        "messages": [{"role": "user", "content": [{"text": words("why", 20)}]}],
    });
    assert_eq!(simulate([0, 900].map(|time| at(time, converse.clone()))), [2183, 2183, 60]);
}

#[test]
fn a_default_that_is_stated_resets_nothing() {
    let read_after = |model: &str, change: Value| {
        let request = with(growing(1), json!({"model": model}));
        simulate([at(0, request.clone()), at(9, with(request, change))])[0] > 0
    };
    let effort = |effort| json!({"output_config": {"effort": effort}});
    assert!(read_after(SONNET, effort("high")) && !read_after(SONNET, effort("medium")));
    assert!(
        read_after("claude-opus-5-5", effort("medium"))
            && !read_after("claude-opus-5-5", effort("high"))
    );
    assert!(read_after(
        SONNET,
        json!({"tool_choice": {"type": "auto"}, "thinking": {"type": "disabled"}})
    ));
    assert!(!read_after(
        SONNET,
        json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}})
    ));
}

#[test]
fn web_search_keeps_the_tools_and_loses_the_system_prompt() {
    let own = json!({"name": "look", "description": words("dog", 1000), "cache_control": {"type": "ephemeral"}});
    let read = |tools: Value| {
        let [first, second] =
            [json!([own]), tools].map(|it| with(cached("5m"), json!({"tools": it})));
        simulate([at(0, first), at(9, second)])[0]
    };
    let tools = read(json!([{"type": "web_search_20250305", "name": "web_search"}, own]));
    assert!(tools > 1500 && read(json!([own])).abs_diff(tools + 2183) <= 1);
    assert_eq!(read(json!([{"type": "bash_20250124", "name": "bash"}, own])), 0);
}

#[test]
fn the_claude_api_strips_a_clients_attribution() {
    let read = |model: &str| {
        simulate([1, 2].map(|time| {
            let system = vec![
                text(format!("x-anthropic-billing-header: {time}")),
                marked(words("cat", 2000), "5m"),
            ];
            at(time, with(claude(system, question()), json!({"model": model})))
        }))[0]
    };
    assert_eq!([read(SONNET), read("global.anthropic.claude-sonnet-4-6")], [2183, 0]);
}

#[test]
fn speed_and_region_raise_every_price() {
    let cost_with = |fields| {
        cost(
            &replay([with(with(cached("5m"), json!({"model": "claude-opus-5"})), fields)])["simulated"],
        )
    };
    let factor = |fields| (100.0 * cost_with(fields) / cost_with(json!({}))).round();
    assert_eq!(factor(json!({"speed": "fast"})), 200.0);
    assert_eq!(factor(json!({"speed": "fast", "inference_geo": "us"})), 220.0);
}
