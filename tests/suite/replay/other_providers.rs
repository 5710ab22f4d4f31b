//! The cache rules of OpenAI and of providers that cache unasked, with figures from their pages.
//!
//! OpenAI puts 4 tokens around each message, and 2 or 3 after the last.

use super::*;

/// $5 a million tokens; a write costs 1.25 of that and a read 0.1.
const GPT: &str = "gpt-5.6";

fn breakpoint(words: String) -> Value {
    with(text(words), json!({"prompt_cache_breakpoint": {"mode": "explicit"}}))
}

fn explicit(request: Value) -> Value {
    with(request, json!({"prompt_cache_options": {"mode": "explicit"}}))
}

/// Requests ten seconds apart with one system prompt, and a new question of 20 tokens each.
fn questions(model: &str, system: impl Into<Value>, count: usize) -> Vec<Value> {
    let system = system.into();
    let asked = ["why", "how", "who", "when"].into_iter().take(count);
    asked.map(|word| chat(model, system.clone(), words(word, 20))).collect()
}

fn every(seconds: i32, requests: impl IntoIterator<Item = Value>) -> Vec<Value> {
    (0..).zip(requests).map(|(number, request)| at(number * seconds, request)).collect()
}

#[test]
fn by_default_openai_writes_every_question_and_reads_none() {
    let usage = &replay(every(10, questions(GPT, words("cat", 2000), 3)))["simulated"];
    assert_eq!(tokens(usage), [0, 3 * 2028, 6]);
    assert_cost(usage, 5.0 * (3.0 * 2028.0 * 1.25 + 6.0));
}

#[test]
fn a_marker_is_read_and_the_automatic_breakpoint_still_writes() {
    let requests = questions(GPT, vec![breakpoint(words("cat", 2000))], 2);
    assert_eq!(simulate(every(10, requests.clone())), [2004, 2052, 4]);
    assert_eq!(simulate(every(10, requests.into_iter().map(explicit))), [2004, 2004, 52]);
}

#[test]
fn explicit_mode_without_markers_caches_nothing() {
    let request = explicit(chat(GPT, words("cat", 2000), words("why", 20)));
    assert_eq!(simulate(every(10, [request.clone(), request])), [0, 0, 4060]);
}

#[test]
fn the_automatic_breakpoint_looks_at_earlier_message_ends() {
    let first = chat(GPT, words("cat", 2000), words("why", 20));
    let after = |turns: usize| {
        let mut later = first.clone();
        let pair = [turn("assistant", words("yes", 10)), turn("user", words("how", 10))];
        later["messages"].as_array_mut().unwrap().extend(pair.into_iter().cycle().take(2 * turns));
        simulate(every(10, [first.clone(), later]))[0]
    };
    assert_eq!([after(1), after(20), after(21)], [2028, 2028, 0]);
}

#[test]
fn extending_a_message_loses_its_boundary() {
    let ask = |tokens| chat(GPT, words("cat", 2000), words("why", tokens));
    assert_eq!(simulate(every(10, [ask(20), ask(40)]))[0], 0);
}

#[test]
fn only_the_latest_four_markers_are_written() {
    let parts = |words_of: [&str; 5]| words_of.map(|word| breakpoint(words(word, 1100))).to_vec();
    let ask = |system| explicit(chat(GPT, parts(system), "Hi"));
    let first = ask(["cat", "dog", "fox", "cow", "pig"]);
    assert_eq!(
        simulate(every(10, [first.clone(), ask(["cat", "hen", "hen", "hen", "hen"])]))[0],
        0
    );
    assert_eq!(simulate(every(10, [first, ask(["cat", "dog", "hen", "hen", "hen"])]))[0], 2204);
}

#[test]
fn openai_keeps_entries_for_thirty_minutes_from_1024_tokens() {
    let asked = |tokens| {
        questions(GPT, vec![breakpoint(words("cat", tokens))], 3).into_iter().map(explicit)
    };
    assert_eq!(simulate(every(1700, asked(1020)))[0], 2048);
    assert_eq!(simulate(every(1900, asked(1020)))[0], 0);
    assert_eq!(simulate(every(10, asked(1019))), [0, 0, 3 * 1049]);
}

#[test]
fn a_later_long_ttl_bills_everything_before_it_and_an_upgrade_writes_anew() {
    let part = |word, ttl| {
        let marker = json!({"mode": "explicit", "ttl": ttl});
        json!({"type": "input_text", "text": words(word, 2000), "prompt_cache_breakpoint": marker})
    };
    let ask =
        |parts: Vec<Value>| explicit(json!({"model": GPT, "input": [turn("developer", parts)]}));
    let both = replay([at(0, ask(vec![part("cat", "30m"), part("dog", "12h")]))]);
    assert_cost(&both["simulated"], 5.0 * (4004.0 * 2.5 + 2.0));
    let [short, long] = ["30m", "12h"].map(|ttl| ask(vec![part("cat", ttl)]));
    assert_eq!(simulate([at(0, short), at(9, long.clone()), at(40_000, long)]), [2004, 4008, 6]);
}

#[test]
fn a_cache_key_and_some_settings_split_the_cache() {
    let request = explicit(chat(GPT, vec![breakpoint(words("cat", 2000))], "Hi"));
    let read = |field: &str, values: [&str; 2]| {
        simulate(every(10, values.map(|value| with(request.clone(), json!({field: value})))))[0]
    };
    assert_eq!(read("prompt_cache_key", ["a", "a"]), 2004);
    assert_eq!(read("prompt_cache_key", ["a", "b"]), 0);
    assert_eq!(read("reasoning_effort", ["low", "high"]), 0);
    assert_eq!(read("tool_choice", ["auto", "none"]), 2004);
}

#[test]
fn older_openai_models_read_in_steps_of_128_and_write_free() {
    let usage = &replay(every(10, questions("gpt-4.1", words("cat", 2000), 2)))["simulated"];
    assert_eq!(tokens(usage), [1920, 0, 4062 - 1920]);
    assert_cost(usage, 2.0 * (1920.0 * 0.25 + 2142.0));
    assert_eq!(simulate(every(10, questions("gpt-4.1", words("cat", 1000), 2)))[0], 0);
}

#[test]
fn automatic_caching_matches_into_a_message() {
    let ask = |end: &str| chat("gpt-4.1", format!("{}.\n{end}", words("cat", 1500)), "Hi");
    assert_eq!(simulate(every(10, [ask(&words("dog", 900)), ask(&words("fox", 900))]))[0], 1408);
}

#[test]
fn retention_in_memory_lasts_minutes() {
    let kept = |retention| {
        let requests = questions("gpt-4.1", words("cat", 2000), 2).into_iter();
        simulate(every(
            900,
            requests.map(|it| with(it, json!({"prompt_cache_retention": retention}))),
        ))[0]
    };
    assert_eq!([kept("24h"), kept("in_memory")], [1920, 0]);
}

#[test]
fn gemini_caches_from_its_models_minimum() {
    let ask = |model: &str, word| {
        json!({
            "model": model,
            "systemInstruction": {"parts": [{"text": words("cat", 3000)}]},
            "contents": [{"role": "user", "parts": [{"text": words(word, 20)}]}],
        })
    };
    let read = |model| simulate(every(10, [ask(model, "why"), ask(model, "how")]))[0];
    assert_eq!([read("gemini-2.5-flash"), read("gemini-3.5-flash")], [3151, 0]);
}

#[test]
fn deepseek_hits_only_once_it_has_seen_a_prefix_twice() {
    let read =
        |count| simulate(every(10, questions("deepseek-flash", words("cat", 2048), count)))[0];
    assert_eq!([read(2), read(3), read(4)], [0, 2112, 4224]);
}

#[test]
fn qwen_applies_the_last_four_markers_and_is_automatic_without_any() {
    let parts = |words_of: [&str; 5]| words_of.map(|word| marked(words(word, 1100), "5m")).to_vec();
    let ask = |system| chat("qwen3.7-max", parts(system), words("why", 20));
    let requests =
        [ask(["cat", "dog", "fox", "cow", "pig"]), ask(["cat", "hen", "hen", "hen", "hen"])];
    assert_eq!(simulate(every(10, requests)), [0, 11_008, 54]);
    let usage = &replay(every(10, questions("qwen3.7-max", words("cat", 2000), 2)))["simulated"];
    assert_cost(usage, 2.5 * (2004.0 * 0.2 + 2058.0));
}

#[test]
fn vllm_matches_blocks_of_64_within_one_salt() {
    let read = |salts: [&str; 2]| {
        let requests = questions("hosted_vllm/llama", words("cat", 200), 2).into_iter().zip(salts);
        simulate(every(10, requests.map(|(it, salt)| with(it, json!({"cache_salt": salt})))))[0]
    };
    assert_eq!([read(["a", "a"]), read(["a", "b"])], [192, 0]);
}

#[test]
fn an_assistants_text_takes_a_marker_in_chat_and_not_in_responses() {
    let read = |list: &str| {
        let turns = [turn("user", "Hi"), turn("assistant", vec![breakpoint(words("cat", 2000))])];
        simulate(every(10, vec![explicit(json!({"model": GPT, list: turns})); 2]))[0]
    };
    assert_eq!([read("messages"), read("input")], [2009, 0]);
}
