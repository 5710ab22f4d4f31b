//! Who shares an entry, and whose identifier is in whose prefix.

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
