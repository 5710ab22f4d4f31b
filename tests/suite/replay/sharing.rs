//! Who shares an entry, and whose identifier is in whose request.

use super::*;

/// Twelve requests from six users of three tenants. `line` is given the tenant and the user.
fn log(line: impl Fn(&str, &str) -> String) -> Value {
    replay((0..12).map(|number: usize| {
        let (tenant, user) =
            (["acme", "globex", "support"][number % 3], format!("usr_{}", number % 6));
        let system =
            vec![marked(handbook("returns", 150), "5m"), marked(line(tenant, &user), "5m")];
        let request = claude(system, vec![turn("user", format!("Is usr_1 at acme? ({number})"))]);
        with(at(number as f64, request), json!({"tenant": tenant, "user": user}))
    }))
}

fn leaked(report: &Value) -> Vec<u64> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["requests"].as_u64().unwrap())
        .collect()
}

#[test]
fn each_breakpoint_counts_those_who_share_one_entry() {
    let report = log(|tenant, _| format!("Tenant: {tenant}"));
    let expected = json!([
        {"breakpoint": "system block 1", "entries": 1, "entries_never_read": 0, "reads": 11, "most_tenants": 3, "most_users": 6},
        {"breakpoint": "system block 2", "entries": 3, "entries_never_read": 0, "reads": 9, "most_tenants": 1, "most_users": 2},
    ]);
    assert_eq!(report["prompts"][0]["sharing"], expected);
}

#[test]
fn ones_own_identifiers_and_ordinary_words_are_no_leak() {
    let report = log(|tenant, user| {
        format!("Tenant: {tenant}\nUser: {user}\nWrite to support about usr_10.")
    });
    assert_eq!(leaked(&report), [0; 0]);
}

#[test]
fn a_builder_memoised_for_everyone_leaks_its_first_user() {
    let report = log(|_, _| "You are helping usr_0.".to_owned());
    assert_eq!(leaked(&report), [10]);
    assert_eq!(report["findings"][0]["position"], "system block 2");
    assert!(!report.to_string().contains("usr_0"));
}

#[test]
fn one_tenants_text_in_anothers_request_is_a_leak() {
    let report =
        log(|tenant, user| format!("Tenant: {}", if user == "usr_4" { "acme" } else { tenant }));
    assert_eq!(leaked(&report), [2]);
}

/// A request in each dialect, with a note where retrieved text goes.
fn carriers(note: &str) -> [Value; 7] {
    let call = json!({"type": "tool_use", "id": "a", "name": "search", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [text(note)]});
    let document = json!({"type": "document", "source": {"type": "text", "data": note}});
    let output =
        json!({"type": "function_call_output", "output": json!({"hits": [note]}).to_string()});
    let response = json!({"functionResponse": {"name": "search", "response": {"text": note}}});
    let converse = json!({"toolResult": {"toolUseId": "a", "content": [{"text": note}]}});
    [
        chat("gpt-4.1", "Be brief.", format!("{note}\nWhat now?")),
        claude(
            vec![],
            vec![turn("user", "Hi"), turn("assistant", vec![call]), turn("user", vec![result])],
        ),
        claude(vec![], vec![turn("user", vec![document, text("Sum it up.")])]),
        json!({"model": "gpt-4.1", "messages": [turn("user", "Hi"), turn("tool", note)]}),
        json!({"model": "gpt-5.6", "input": [turn("user", "Hi"), output]}),
        json!({"model": "gemini-2.5-flash", "contents": [{"role": "user", "parts": [response]}]}),
        json!({"modelId": "amazon.nova-pro-v1:0", "messages": [turn("user", vec![converse])]}),
    ]
}

/// The leaking requests in each dialect. `note` is given the request's number and its own identifier.
fn leaks_of(field: &str, names: &[&str], note: impl Fn(usize, &str) -> String) -> [u64; 7] {
    std::array::from_fn(|dialect| {
        let report = replay((0..24).map(|number: usize| {
            let own = names[number % names.len()];
            let request = carriers(&note(number, own))[dialect].clone();
            with(at(number as f64, request), with(json!({"tenant": "shop"}), json!({field: own})))
        }));
        leaked(&report).iter().sum()
    })
}

#[test]
fn anothers_text_is_a_leak_anywhere_in_any_dialect() {
    for (field, names, form) in [
        ("tenant", ["org-7f3a91", "org-22bc04", "org-90aa17"], "The contract with {} ends in May."),
        ("tenant", ["acme", "globex", "initech"], "Inhaber: {}"),
        ("tenant", ["Acme Corp", "Globex Inc", "Initech Ltd"], "<tenant>{}</tenant>"),
        ("user", ["100200", "100201", "100202"], "Dossier de {}"),
        ("user", ["a@example.com", "b@example.com", "c@example.com"], "これは{}のメモです"),
    ] {
        // The first request names someone whom the log has not shown yet.
        for leaking in [0, 9, usize::MAX] {
            let note = |number, own: &str| {
                form.replace("{}", if number == leaking { names[1] } else { own })
            };
            assert_eq!(leaks_of(field, &names, note), [u64::from(leaking < 24); 7], "{form}");
        }
    }
}

#[test]
fn shared_text_and_chance_are_no_leak() {
    let users = ["help@example.com", "billing@example.com", "c@example.org", "d@example.org"];
    let numbers = ["100200", "100201", "100202", "100203"];
    type Note = fn(usize) -> String;
    let notes: [(&str, &[&str], Note); 8] = [
        ("user", &users, |_| "Ask customer support at help@example.com.".into()),
        ("user", &users[..2], |it| format!("Our service account is help@example.com. Case {it}.")),
        ("user", &users, |_| "Write to help@example.com. Or write to billing@example.com.".into()),
        ("tenant", &users, |it| ["", "Run by help@example.com"][it / 12].into()),
        ("tenant", &["org-1a", "org-2b"], |_| "Tenant: org-1a\nTenant: org-2b".into()),
        ("tenant", &["support", "acme"], |it| ["", "I need customer support"][it / 23].into()),
        ("user", &numbers, |it| format!("Order id: {}", 100_200 + it * 7 % 5)),
        ("user", &users, |it| ["", "Please copy c@example.org in."][it / 23].into()),
    ];
    for (field, names, note) in notes {
        assert_eq!(leaks_of(field, names, |number, _| note(number)), [0; 7], "{}", note(23));
    }
}

#[test]
fn a_leak_is_found_in_a_log_too_large_to_keep() {
    let report = replay((0..600).map(|number: usize| {
        let tenant = format!("org-{}x", number % 2);
        let owner = if number == 401 { "org-0x" } else { &tenant };
        let note =
            format!("{}Made for {owner} as copy {number}.", handbook(&number.to_string(), 60));
        with(at(number as f64, chat("gpt-4.1", "Be brief.", note)), json!({"tenant": tenant}))
    }));
    assert_eq!(leaked(&report), [1]);
    assert_eq!(report["findings"][0]["examples"][0]["line"], 402);
}
