//! Changes within a conversation are named for what they are, and those that cannot be helped are no waste.

use super::*;

fn tool(name: &str) -> Value {
    json!({"name": name, "description": format!("Run a {name} for the customer."), "input_schema": {"type": "object"}})
}

/// Conversations that begin a minute apart, on a provider with markers and on one without. `change` is
/// given each request with the number of its turn and its time.
fn conversations(
    count: usize,
    turns: usize,
    change: impl Fn(&mut Value, usize, usize),
) -> [Value; 2] {
    [SONNET, "gpt-4.1"].map(|model| {
        let mut log = Vec::new();
        for conversation in 0..count {
            let mut messages = Vec::new();
            for number in 0..turns {
                messages.push(turn("user", format!("Where is parcel {conversation}/{number}?")));
                let request = claude(vec![marked(handbook("returns", 150), "5m")], messages.clone());
                let fields = json!({"model": model, "tools": [tool("lookup")], "cache_control": {"type": "ephemeral"}});
                let (mut request, time) = (with(request, fields), conversation * 60 + number * 21);
                change(&mut request, number, time);
                log.push(at(time as f64, request));
                messages.push(turn("assistant", handbook(&format!("{conversation}/{number}"), 20)));
            }
        }
        replay(log)
    })
}

fn edit_system(request: &mut Value, line: &str) {
    request["system"][0]["text"] = format!("{line}\n{}", handbook("returns", 150)).into();
}

#[track_caller]
fn assert_waste(reports: [Value; 2], expected: &[&str]) {
    for report in reports {
        assert_eq!(rules(&report), expected, "{:#}", report["causes"]);
    }
}

#[test]
fn a_tool_that_comes_or_goes_is_changing_tools() {
    for (count, turns, from) in [(1, 6, 3), (1, 6, 5), (5, 6, 3), (3, 24, 1), (1, 50, 25)] {
        for comes in [true, false] {
            let reports = conversations(count, turns, |request, number, _| {
                if (number >= from) == comes {
                    request["tools"] = json!([tool("refund"), tool("lookup")]);
                }
            });
            assert_waste(reports, &["changing-tools"]);
        }
    }
}

#[test]
fn tools_that_are_picked_for_each_question_are_changing_tools() {
    let report = replay((0..20).map(|number: usize| {
        let request =
            claude(vec![marked(handbook("returns", 150), "5m")], vec![turn("user", "Hi")]);
        at(number as f64, with(request, json!({"tools": [tool(&format!("search{number}"))]})))
    }));
    assert_eq!(rules(&report), ["changing-tools"]);
}

#[test]
fn one_edit_of_the_system_prompt_is_not_a_value_or_a_user() {
    for line in ["The customer is now verified.", "Plan mode is on."] {
        let edited = conversations(1, 6, |request, number, _| {
            edit_system(request, if number < 3 { "Be kind." } else { line });
        });
        assert_waste(edited, &["edited-system-prompt"]);
    }
    let replaced = conversations(1, 6, |request, number, _| {
        request["system"][0]["text"] = handbook(["cars", "boats"][number / 3], 150).into();
    });
    assert_waste(replaced, &["edited-system-prompt"]);
    let counted =
        conversations(1, 6, |request, number, _| edit_system(request, &format!("Step {number}.")));
    assert_waste(counted, &["volatile-in-prefix"]);
}

#[test]
fn a_deploy_is_no_waste_whether_it_edits_adds_or_deletes() {
    for (before, after) in
        [("Be kind.", "Be very kind."), ("Hi.", "Hi. Be very kind."), ("Hi. Be very kind.", "Hi.")]
    {
        for (count, turns) in [(20, 4), (8, 1)] {
            let reports = conversations(count, turns, |request, _, time| {
                edit_system(request, if time < count * 30 { before } else { after });
            });
            assert!(reports.iter().all(|it| unavoidable(it).contains(&"deploy")), "{after}");
            assert_waste(reports, &[]);
        }
    }
}

#[test]
fn another_model_is_a_switch() {
    for other in ["claude-opus-4-8", "gpt-5.4"] {
        let reports = conversations(2, 6, |request, number, _| {
            if number >= 3 {
                request["model"] = other.into();
            }
        });
        assert_waste(reports, &["model-switch"]);
    }
}

#[test]
fn a_compaction_is_no_waste_and_a_window_is() {
    let summary = turn("user", "Here is a summary of the conversation so far: parcels are late.");
    for (summarises, kept) in [(true, 0), (true, 2), (false, 2)] {
        let reports = conversations(1, 12, |request, number, _| {
            let messages = request["messages"].as_array_mut().unwrap();
            if number >= 8 {
                messages.splice(..2 * (8 - kept), summarises.then(|| summary.clone()));
            }
        });
        assert!(reports.iter().all(|it| unavoidable(it).contains(&"compaction")), "{kept}");
        assert_waste(reports, &[]);
    }
    let window = conversations(1, 12, |request, number, _| {
        request["messages"].as_array_mut().unwrap().drain(..2 * number.saturating_sub(4));
    });
    assert_waste(window, &["rewritten-history"]);
}

#[test]
fn a_marker_on_a_last_message_that_is_not_sent_again_is_volatile() {
    let [marked, automatic] = conversations(1, 8, |request, number, _| {
        request["messages"].as_array_mut().unwrap().push(turn("user", format!("Stock: {number}")));
    });
    assert_eq!((rules(&marked), rules(&automatic)), (vec!["volatile-in-prefix"], vec![]));
}

#[test]
fn a_pause_that_no_ttl_outlasts_is_no_waste() {
    let request = claude(vec![marked(handbook("returns", 150), "5m")], vec![turn("user", "Hi")]);
    let report = replay([0, 7200, 14_400].map(|time| at(time, request.clone())));
    assert_eq!((rules(&report), unavoidable(&report)[0]), (vec![], "expired-entry"));
}

#[test]
fn every_token_that_is_not_read_has_one_cause() {
    for report in
        conversations(3, 6, |request, number, _| edit_system(request, &format!("{number}:00")))
    {
        let causes = ["causes", "unavoidable"].map(|name| report[name].as_array().unwrap());
        let blamed: u64 =
            causes.into_iter().flatten().map(|it| it["tokens_lost"].as_u64().unwrap()).sum();
        let [_, written, uncached] = tokens(&report["simulated"]);
        assert!(blamed.abs_diff(written + uncached) < 20, "{blamed} of {written} and {uncached}");
    }
}
