//! `prefixlint plan`.

use serde_json::{Value, json};

use crate::common::{Run, Sandbox, assert_generated, command, repository, run_in};

const PATH: &str = "prompts/system.j2";

/// Over the minimum of every model that these tests use.
fn rules() -> String {
    "Answer from the handbook, and name the page that you used.\n".repeat(150)
}

fn planned(files: &[(&str, &str)], options: &[&str]) -> Value {
    let run = Sandbox::new(files).run(&[&["plan", "--format", "json"], options].concat());
    assert_eq!(run.code, 0, "{run:#?}");
    run.json()["prompts"][0].take()
}

fn breakpoints(plan: &Value) -> Value {
    let all = plan["breakpoints"].as_array().unwrap().iter();
    all.map(|it| json!([it["tier"], it["ttl"], it["line"]])).collect()
}

fn chat() -> String {
    format!(
        "system:\nYou serve {{{{ tenant.name }}}}.\n\n{}\n{{% for turn in chat_history %}}\n{{{{ turn.role }}}}:\n\
         {{{{ turn.content }}}}\n{{% endfor %}}\nuser:\n{{{{ question }}}}\n",
        rules()
    )
}

#[test]
fn the_manual_shows_the_real_output() {
    let run = run_in(&repository("fixtures/support"), &["plan", "wrong.j2"]);
    let page = std::fs::read_to_string(repository("docs/plan.md")).unwrap();
    let (before, rest) = page.split_once("$ prefixlint plan wrong.j2\n").unwrap();
    let after = &rest[rest.find("```").unwrap()..];
    assert_generated(
        "docs/plan.md",
        &format!("{before}$ prefixlint plan wrong.j2\n{}{after}", run.stdout),
    );
    assert!(run.stdout.lines().all(|line| line.chars().count() <= 80), "{}", run.stdout);
}

#[test]
fn colour_changes_nothing_else() {
    let folder = repository("fixtures/support");
    let coloured =
        Run::of(command(&folder).arg("plan").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
    assert!(coloured.stdout.contains('\x1b'));
    assert_eq!(
        anstream::adapter::strip_str(&coloured.stdout).to_string(),
        run_in(&folder, &["plan"]).stdout
    );
}

#[test]
fn a_move_gives_the_static_text_its_own_breakpoint() {
    let plan = planned(&[(PATH, &chat())], &[]);
    assert_eq!(
        breakpoints(&plan["current"]),
        json!([["tenant", "1h", 153], ["history", "5m", 160]])
    );
    assert_eq!(
        breakpoints(&plan["proposed"]),
        json!([["static", "1h", 153], ["tenant", "1h", 2], ["history", "5m", 160]])
    );
    assert_eq!(
        (&plan["moves"][0]["line"], &plan["moves"][0]["after"]["line"]),
        (&json!(2), &json!(153))
    );
    let cost = |key: &str| plan[key]["cost_usd_per_1000"].as_f64().unwrap();
    assert!(cost("proposed") < cost("current") && cost("current") < cost("written"));
}

#[test]
fn the_model_decides_the_markers() {
    for (model, marker) in [
        ("claude-sonnet-4-6", json!(r#""cache_control": {"type": "ephemeral", "ttl": "1h"}"#)),
        ("us.amazon.nova-pro-v1:0", json!(r#""cachePoint": {"type": "default"}"#)),
        ("gpt-5.6", json!(r#""prompt_cache_breakpoint": {"mode": "explicit"}"#)),
        ("gpt-4o", Value::Null),
    ] {
        let plan = planned(&[(PATH, &chat())], &["--model", model]);
        assert_eq!(plan["proposed"]["breakpoints"][0]["marker"], marker, "{model}");
        assert_eq!(plan["empty"].is_string(), marker.is_null());
    }
}

#[test]
fn conditions_and_loop_lists_are_variables() {
    let text = "You are a guide.\n{% if user.is_admin %}Hello.{% endif %}\n\
        {% for order in customer.orders %}{{ order.id }}{% endfor %}\n{{ xyzzy }} {{ xyzzy }}\n";
    let plan = planned(&[(PATH, text)], &[]);
    let found: Value = plan["variables"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["tier"]]))
        .collect();
    assert_eq!(
        found,
        json!([
            ["user.is_admin", "user"],
            ["customer.orders", "user"],
            ["order.id", "user"],
            ["xyzzy", "unknown"]
        ])
    );
    assert!(plan["empty"].as_str().unwrap().contains("under the minimum"));
}

#[test]
fn nothing_unknown_or_stale_stands_above_a_shared_breakpoint() {
    let text = format!("You are a guide to {{{{ xyzzy }}}}.\n\n{}", rules());
    let first = |config: &str, key: &str| {
        breakpoints(&planned(&[(PATH, &text), ("prefixlint.yaml", config)], &[])[key])[0].clone()
    };
    assert_eq!(first("{}", "current"), Value::Null);
    assert_eq!(first("variables: {xyzzy: static}", "current"), json!(["static", "1h", 152]));
    assert_eq!(
        first("variables: {xyzzy: {tier: static, max_age: 10m}}", "current"),
        json!(["static", "5m", 152])
    );
    let fresh = "variables: {xyzzy: {tier: static, max_age: 1m}}";
    assert_eq!(
        (first(fresh, "current"), first(fresh, "proposed")),
        (Value::Null, json!(["static", "1h", 152]))
    );
}

#[test]
fn traffic_decides_the_ttl() {
    let text = format!("You are a guide.\n{}\n{{{{ question }}}}\n", rules());
    for (rate, ttl) in [(5000.0, json!("5m")), (6.0, json!("1h")), (0.05, Value::Null)] {
        let config = format!("traffic: {{requests_per_hour: {rate}}}");
        let plan = planned(&[(PATH, &text), ("prefixlint.yaml", &config)], &[]);
        assert_eq!(plan["proposed"]["breakpoints"][0]["ttl"], ttl, "{rate}");
    }
    let run = Sandbox::new(&[("prefixlint.yaml", "traffic: {tenants: 0}")]).run(&["plan"]);
    assert!(run.code == 2 && run.stderr.contains("above 0"), "{run:#?}");
}
