//! Logs with planted causes, and their look-alikes.

use super::*;

const NAMES: [&str; 8] = ["Ada", "Bruno", "Chen", "Dara", "Emeka", "Farah", "Gus", "Hana"];

fn question(number: usize) -> String {
    format!("What about the {} parcel, number {number}?", ["red", "big", "late"][number % 3])
}

fn clock(number: usize) -> String {
    format!("2026-10-01T09:{:02}:{:02}Z", number / 6, number % 6 * 10)
}

/// Forty requests ten seconds apart, from eight users of two tenants.
fn traffic(mut request: impl FnMut(usize) -> Value) -> Vec<Value> {
    let record = |number: usize| {
        let who =
            json!({"tenant": format!("t-{}", number % 2), "user": format!("u-{}", number % 8)});
        with(at(number as f64 * 10.0, request(number)), who)
    };
    (0..40).map(record).collect()
}

fn ask(system: Vec<Value>, number: usize) -> Value {
    claude(system, vec![turn("user", question(number))])
}

/// The same system prompt on a provider with markers and on one without.
fn on_both(system: impl Fn(usize) -> String) -> [Value; 2] {
    [
        replay(traffic(|number| ask(vec![marked(system(number), "5m")], number))),
        replay(traffic(|number| chat("gpt-4.1", system(number), question(number)))),
    ]
}

#[track_caller]
fn assert_only(report: &Value, rule: &str) {
    assert_eq!(rules(report), [rule], "{:#}", report["causes"]);
}

#[track_caller]
fn assert_fixed(report: &Value, rule: &str) {
    assert_only(report, rule);
    let hit_rate = |name: &str| report[name]["hit_rate"].as_f64().unwrap();
    assert!(hit_rate("proposed") > 0.8, "{rule}: {}", report["proposed"]);
    assert!(cost(&report["proposed"]) < cost(&report["simulated"]));
}

/// Four conversations of eight turns. `send` makes a request's messages from the whole exchange.
fn conversations(send: impl Fn(&[Value]) -> Vec<Value>) -> Vec<Value> {
    let mut log = Vec::new();
    for (user, name) in NAMES.into_iter().enumerate().take(4) {
        let mut exchange = Vec::new();
        for number in 0..8 {
            exchange.push(turn("user", vec![text(question(user * 8 + number))]));
            let request = claude(vec![marked(handbook("returns", 150), "5m")], send(&exchange));
            log.push(with(at((user + number * 30) as f64, request), json!({"user": name})));
            exchange.push(turn("assistant", handbook(&format!("{name} {number}"), 40)));
        }
    }
    log
}

fn mark_last(mut messages: Vec<Value>) -> Vec<Value> {
    messages.last_mut().unwrap()["content"][0]["cache_control"] = json!({"type": "ephemeral"});
    messages
}

#[test]
fn a_sound_layout_has_no_causes() {
    for report in on_both(|_| handbook("returns", 150) + "Closed from 17:30, since 2024-01-15.") {
        assert_eq!(rules(&report), [""; 0]);
    }
    let tiered = replay(traffic(|number| {
        let policy = marked(handbook(["boats", "cars"][number % 2], 50), "5m");
        let tail = text(format!("User: {}\nTime: {}", NAMES[number % 8], clock(number)));
        ask(vec![marked(handbook("returns", 150), "5m"), policy, tail], number)
    }));
    assert_eq!(rules(&tiered), [""; 0]);
    assert_eq!(tiered["proposed"], tiered["simulated"]);
    assert_eq!(rules(&replay(conversations(|all| mark_last(all.to_vec())))), [""; 0]);
}

#[test]
fn a_clock_is_found_in_any_spelling_and_place() {
    let rules = handbook("returns", 150);
    let one_line = rules.replace(['\n', '.'], " ");
    let spellings: [&dyn Fn(usize) -> String; 5] = [
        &|number| format!("Current time: {}\n{rules}", clock(number)),
        &|number| format!("It is Thursday 9:{number:02} AM. {rules}"),
        &|number| format!("now={}.25 {one_line}", 1_790_845_200 + number),
        &|number| format!("As of {} UTC {one_line}", clock(number).replace('T', " ")),
        &|number| format!("Time: 09:{:02}\n{rules}", number / 2),
    ];
    for report in spellings.into_iter().flat_map(on_both) {
        assert_fixed(&report, "timestamp-in-prefix");
    }
    let [marked, automatic] = on_both(|number| format!("{rules}Time: {}", clock(number)));
    assert_fixed(&marked, "timestamp-in-prefix");
    assert_eq!(marked["causes"][0]["places"][0]["position"], "system block 1, line 151");
    assert_eq!(automatic["causes"], json!([]));
}

#[test]
fn the_loss_is_what_a_fixed_prefix_would_have_read() {
    let system = |number| marked(format!("{}{}", clock(number), words("cat", 2000)), "5m");
    let cause = &replay(traffic(|number| ask(vec![system(number)], number)))["causes"][0];
    assert_eq!(cause["requests"], 39);
    assert!(cause["tokens_lost"].as_u64().unwrap().abs_diff(39 * 2183) < 40);
    let dollars = 39.0 * 2183.0 * (1.25 - 0.1) * 3e-6;
    assert!((cause["cost_lost_usd"].as_f64().unwrap() / dollars - 1.0).abs() < 0.01);
}

#[test]
fn ids_counters_and_retrieved_text_are_volatile() {
    let rules = handbook("returns", 150);
    let values: [&dyn Fn(usize) -> String; 3] = [
        &|number| format!("Request: {:08x}-4e1a-b7c2\n{rules}", number * 7_919_333),
        &|number| format!("This is call {number}.\n{rules}"),
        &|number| format!("{}Seen at {}.\n{rules}", handbook(&question(number), 8), clock(number)),
    ];
    for report in values.into_iter().flat_map(on_both) {
        assert_eq!(super::rules(&report), ["volatile-in-prefix"]);
        assert!(cost(&report["proposed"]) < 0.7 * cost(&report["simulated"]));
    }
}

#[test]
fn a_users_or_tenants_value_is_a_principal() {
    let rules = handbook("returns", 150);
    let values: [&dyn Fn(usize) -> String; 2] =
        [&|number| format!("Talk with {} today.\n{rules}", NAMES[number % 8]), &|number| {
            format!("The shop sells {}.\n{rules}", ["boats", "cars"][number % 2])
        }];
    for report in values.into_iter().flat_map(on_both) {
        assert_fixed(&report, "principal-in-prefix");
    }
}

#[test]
fn a_label_tells_a_principal_when_the_log_cannot() {
    let rules = handbook("returns", 150);
    let request = |line: String, number| ask(vec![marked(line + &rules, "5m")], number);
    let anonymous =
        |number| at(number as f64, request(format!("User: {}\n", NAMES[number % 8]), number));
    assert_fixed(&replay((0..40).map(anonymous)), "principal-in-prefix");
    let once_each = |number| {
        let request = request(format!("Serve member{number} well.\n"), number);
        with(at(number as f64, request), json!({"user": format!("member{number}")}))
    };
    assert_fixed(&replay((0..40).map(once_each)), "principal-in-prefix");
    let labelled = |label: &str| {
        replay((0..8).map(|number| {
            let request = request(format!("{label} {}.\n", NAMES[number]), number);
            with(at(number as f64, request), json!({"user": number}))
        }))
    };
    assert_only(&labelled("You are helping"), "principal-in-prefix");
    assert_only(&labelled("The trace id is"), "volatile-in-prefix");
}

#[test]
fn shuffled_tools_keys_and_lines_are_unstable_order() {
    let mut dice = Dice(1);
    let mut shuffled = |item: &dyn Fn(&str) -> String| {
        let mut items = NAMES.map(item);
        dice.shuffle(&mut items);
        items.join(", ")
    };
    let rules = handbook("returns", 150);
    for kind in ["tools", "schema", "json", "lines"] {
        let report = replay(traffic(|number| {
            let field = |name: &str| format!(r#""{name}": {{"type": "string"}}"#);
            let tool =
                |name: &str| format!(r#"{{"name": "{name}", "description": "Finds {name}."}}"#);
            let (tools, head) = match kind {
                "tools" => (shuffled(&tool), String::new()),
                "schema" => {
                    (format!(r#"{{"input_schema": {{{}}}}}"#, shuffled(&field)), String::new())
                }
                "json" => (String::new(), format!("Fields: {{{}}}\n", shuffled(&field))),
                _ => {
                    (String::new(), shuffled(&|it| format!("- Ask {it} first\n")).replace(", ", ""))
                }
            };
            let tools: Value = serde_json::from_str(&format!("[{tools}]")).unwrap();
            with(ask(vec![marked(head + &rules, "5m")], number), json!({"tools": tools}))
        }));
        assert_fixed(&report, "unstable-order");
    }
}

#[test]
fn a_short_prefix_is_named() {
    for report in on_both(|_| handbook("returns", 30)) {
        assert_only(&report, "prefix-too-short");
    }
    let tiny = replay(traffic(|number| chat("gpt-4.1", "Be brief.", question(number))));
    assert_eq!(rules(&tiny), [""; 0]);
}

#[test]
fn shared_text_without_a_marker_is_a_missing_breakpoint() {
    let rules = handbook("returns", 150);
    let unmarked = |number| ask(vec![text(&rules)], number);
    let on_request =
        |number| with(unmarked(number), json!({"cache_control": {"type": "ephemeral"}}));
    let implicit = |number| chat("gpt-5.6", rules.as_str(), question(number));
    for log in
        [traffic(unmarked), traffic(on_request), traffic(implicit), conversations(<[_]>::to_vec)]
    {
        assert_fixed(&replay(log), "missing-breakpoint");
    }
    let on_question = |number| {
        claude(vec![text(&rules)], mark_last(vec![turn("user", vec![text(question(number))])]))
    };
    assert_fixed(&replay(traffic(on_question)), "volatile-in-prefix");
}

#[test]
fn static_text_after_the_question_is_stranded() {
    let prompt = |number| format!("{}\n{}", question(number), handbook("returns", 150));
    let log =
        traffic(|number| json!({"model": "gpt-4.1", "messages": [turn("user", prompt(number))]}));
    assert_fixed(&replay(log), "stranded-static-text");
}

#[test]
fn a_key_for_each_request_is_volatile_and_one_for_each_tenant_is_not() {
    let keyed = |keys: usize| {
        replay(traffic(|number| {
            let request = chat("gpt-4.1", handbook("returns", 150), question(number));
            with(request, json!({"prompt_cache_key": format!("key-{}", number % keys)}))
        }))
    };
    assert_fixed(&keyed(40), "volatile-cache-key");
    assert_eq!(rules(&keyed(2)), [""; 0]);
}

#[test]
fn a_changed_setting_is_named() {
    let report = replay(traffic(|number| {
        let thinking = json!({"speed": format!("level {number}")});
        with(ask(vec![marked(handbook("returns", 150), "5m")], number), thinking)
    }));
    assert_only(&report, "volatile-in-prefix");
    assert_eq!(
        report["causes"][0]["places"][0]["message"],
        "`speed` changes, which resets the cache."
    );
}

#[test]
fn sparse_traffic_expires_and_gets_a_longer_ttl() {
    let request = |number| ask(vec![marked(handbook("returns", 150), "5m")], number);
    let report = replay((0..20).map(|number| at(number as f64 * 600.0, request(number))));
    assert_fixed(&report, "expired-entry");
    assert_eq!(report["prompts"][0]["rearranged"]["breakpoints"][0]["ttl"], "1h");
    assert_only(&replay((0..5).map(|number| at(0, request(number)))), "parallel-write");
}

#[test]
fn a_window_over_the_history_rewrites_it() {
    let report =
        replay(conversations(|all| mark_last(all[all.len().saturating_sub(7)..].to_vec())));
    assert_only(&report, "rewritten-history");
    assert_eq!(report["causes"][0]["requests"], 4 * 4);
}

#[test]
fn context_that_the_next_turn_drops_spoils_the_history() {
    let report = replay(conversations(|all| {
        let mut messages = all.to_vec();
        let newest = &mut messages.last_mut().unwrap()["content"][0]["text"];
        *newest = format!("Stock is low. {newest}").into();
        mark_last(messages)
    }));
    assert_only(&report, "rewritten-history");
    assert!(cost(&report["proposed"]) < 0.7 * cost(&report["simulated"]));
}

#[test]
fn turns_of_many_blocks_outrun_the_look_back() {
    let report = replay(conversations(|all| {
        let split = |message: &Value| match message["content"].as_str() {
            Some(answer) => turn("assistant", answer.lines().map(text).collect::<Vec<_>>()),
            None => message.clone(),
        };
        mark_last(all.iter().map(split).collect())
    }));
    assert_fixed(&report, "look-back-exceeded");
}

#[test]
fn a_deploy_is_no_cause() {
    let version = |number: usize| {
        ["Be kind.\n", "Be very kind.\n"][number / 20].to_owned() + &handbook("returns", 150)
    };
    for report in on_both(version) {
        assert_eq!(rules(&report), [""; 0]);
    }
}

#[test]
fn causes_in_one_prompt_are_all_found() {
    let system = |number| {
        format!("{} for {}\n{}", clock(number), NAMES[number % 8], handbook("returns", 150))
    };
    for report in on_both(system) {
        assert_eq!(rules(&report).len(), 2);
        assert!(
            rules(&report).contains(&"timestamp-in-prefix")
                && rules(&report).contains(&"principal-in-prefix")
        );
    }
}

#[test]
fn causes_are_ranked_by_money_and_not_by_tokens() {
    let prompt = |model: &str, system: &dyn Fn(usize) -> String| {
        traffic(|number| {
            with(ask(vec![marked(system(number), "5m")], number), json!({"model": model}))
        })
    };
    let log = [
        prompt("claude-haiku-4-5", &|number| format!("Call {number}.\n{}", handbook("boats", 400))),
        prompt("claude-opus-4-8", &|number| {
            format!("{}\n{}", clock(number), handbook("cars", 150))
        }),
        prompt(SONNET, &|_| handbook("trains", 20)),
    ];
    let report = replay(log.concat());
    assert_eq!(rules(&report), ["timestamp-in-prefix", "volatile-in-prefix", "prefix-too-short"]);
    assert!(
        report["causes"][0]["tokens_lost"].as_u64() < report["causes"][1]["tokens_lost"].as_u64()
    );
}

#[test]
fn tiers_are_learned_and_put_in_order() {
    let report = replay(traffic(|number| {
        let policy = handbook(["boats", "cars"][number % 2], 60);
        let system = format!(
            "{}\n{} is here.\n{policy}{}",
            clock(number),
            NAMES[number % 8],
            handbook("returns", 150)
        );
        ask(vec![marked(system, "5m")], number)
    }));
    let tiers = |strip: &str| {
        let runs = report["prompts"][0][strip]["runs"].as_array().unwrap().iter();
        let sizeable = runs.filter(|run| run["tokens"].as_u64() > Some(2));
        sizeable.map(|run| run["tier"].as_str().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(tiers("current"), ["request", "user", "tenant", "static", "request"]);
    assert_eq!(tiers("rearranged"), ["static", "tenant", "user", "request"]);
    assert_eq!(report["prompts"][0]["rearranged"]["breakpoints"].as_array().unwrap().len(), 2);
}
