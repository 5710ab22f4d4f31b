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
    let cost = |key| cost(&plan, key);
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

fn cost(plan: &Value, key: &str) -> f64 {
    plan[key]["cost_usd_per_1000"].as_f64().unwrap()
}

/// A call to Anthropic's SDK, in which `RULES` is long and `MARK` is a marker.
fn call(system: &str, messages: &str) -> String {
    format!(
        "import anthropic\nRULES = {:?}\nMARK = {{\"type\": \"ephemeral\"}}\n\
         def ask(tenant, history, question, current_time):\n    \
         return anthropic.Anthropic().messages.create(\n        model=\"claude-sonnet-4-6\",\n        \
         system={system},\n        messages={messages},\n    )\n",
        rules()
    )
}

const ASKED: &str = r#"[{"role": "user", "content": question}]"#;
const MARKED: &str = r#"[{"type": "text", "text": RULES, "cache_control": MARK}]"#;

#[test]
fn a_folder_is_ranked_and_a_named_file_is_shown_whole() {
    let sized = |times| format!("You are guide {times}.\n{}", rules().repeat(times));
    let mut files = Vec::from_iter((1..=30).map(|it| (format!("prompts/p{it}.j2"), sized(it))));
    files.push(("prompts/short.j2".into(), "You are a guide.\n{{ question }}\n".into()));
    files.push(("examples/prompts/large.j2".into(), sized(40)));
    let sandbox = Sandbox::new(&Vec::from_iter(files.iter().map(|it| (&*it.0, &*it.1))));
    let text = sandbox.run(&["plan"]).stdout;
    let rows = text.lines().skip(1).take_while(|line| line.contains('$'));
    let paths = Vec::from_iter(rows.map(|row| row.rsplit(' ').next().unwrap().to_owned()));
    assert_eq!(paths, Vec::from_iter((16..=30).rev().map(|it| format!("prompts/p{it}.j2"))));
    assert_eq!(text.matches("  Breakpoints\n").count(), 3, "{text}");
    assert!(text.contains("and 16 more prompts") && text.contains("No saving shows for 1 "));
    assert!(!text.contains("short.j2") && text.lines().count() < 200, "{text}");
    let named = sandbox.run(&["plan", "prompts/short.j2"]).stdout;
    assert!(named.contains("  Values\n") && named.contains("under the minimum"), "{named}");
}

#[test]
fn what_is_written_stays_if_it_is_cheaper_than_the_usual_plan() {
    // Under steady traffic, five minutes cost less than the hour that a tenant's block usually gets.
    let system = r#"[{"type": "text", "text": tenant.policy + RULES, "cache_control": MARK}]"#;
    let short = call(system, r#"[*history, {"role": "user", "content": question}]"#);
    for source in [call(system, ASKED), call(MARKED, ASKED), short] {
        let plan = planned(&[("app.py", &source)], &[]);
        assert!(cost(&plan, "proposed") <= cost(&plan, "written"), "{plan:#}");
    }
    let gapless = "traffic: {requests_per_hour: 50000}";
    let files = [("app.py", &*call(MARKED, ASKED)), ("prefixlint.yaml", gapless)];
    let plan = planned(&files, &[]);
    assert_eq!((&plan["proposed"], &plan["code"]), (&plan["written"], &Value::Null));
    assert!(Sandbox::new(&files).run(&["plan", "app.py"]).stdout.contains("Nothing to change"));
}

#[test]
fn a_declared_limit_may_cost_more_and_says_so() {
    let hour =
        r#"[{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral", "ttl": "1h"}}]"#;
    let config = "traffic: {requests_per_hour: 6}\ntiers: {static: {max_age: 10m}}";
    let sandbox = Sandbox::new(&[("app.py", &call(hour, ASKED)), ("prefixlint.yaml", config)]);
    let text = sandbox.run(&["plan"]).stdout.replace("\n      ", " ");
    assert!(text.contains("% more") && text.contains("declared max_age of 10m"), "{text}");
}

#[test]
fn a_saving_without_a_move_or_a_marker_has_its_step() {
    let wasted = format!(
        r#"[{{"type": "text", "text": f"{{current_time}}: {}", "cache_control": MARK}}]"#,
        "and so on ".repeat(900)
    );
    let plan = planned(&[("app.py", &call(&wasted, ASKED))], &[]);
    assert!(cost(&plan, "proposed") < cost(&plan, "written"));
    assert_eq!(plan["advice"][0], "Remove the marker after line 7.", "{plan:#}");
}

#[test]
fn a_line_that_is_used_twice_is_moved_once() {
    let helper = "def stamp(current_time):\n    return f\"It is {current_time}.\\n\\n\"\n";
    let system = "stamp(current_time) + RULES + \"\\n\" + stamp(current_time) + RULES";
    let plan = planned(&[("app.py", &(call(system, ASKED) + helper))], &[]);
    assert_eq!(plan["moves"].as_array().unwrap().len(), 1, "{plan:#}");
}

#[test]
fn a_move_that_earns_nothing_is_left_out() {
    let turn = format!(
        r#"[*history, {{"role": "user", "content": f"{{question}}\n\n{}"}}]"#,
        "Be brief. ".repeat(60)
    );
    let plan = planned(&[("app.py", &call("RULES", &turn))], &[]);
    assert!(cost(&plan, "proposed") < cost(&plan, "written"));
    assert_eq!(plan["moves"], json!([]), "{plan:#}");
}

#[test]
fn the_code_is_for_the_sdk_that_the_prompt_goes_through() {
    let rules = format!("{:?}", rules());
    let vercel = format!(
        "import {{ generateText }} from 'ai';\nimport Anthropic from '@anthropic-ai/sdk';\n\
         export const ask = (question) =>\n  generateText({{ model: anthropic('claude-sonnet-4-6'), \
         system: {rules}, messages: [{{ role: 'user', content: question }}] }});\n"
    );
    let direct = vercel.replace("generateText({", "new Anthropic().messages.create({");
    let agent = format!(
        "from pydantic_ai import Agent\nAgent('anthropic:claude-sonnet-4-6', instructions={rules})\n"
    );
    let template = chat();
    let lite = ("send.py", "import litellm\n");
    for (files, sdk, code) in [
        (&[("a.ts", &*vercel)][..], json!("Vercel AI SDK"), "{anthropic: {cacheControl: {type"),
        (&[("a.ts", &direct)], json!("Anthropic SDK"), "cache_control: {type"),
        (&[("a.py", &agent)], json!("pydantic-ai"), r#""anthropic_cache_instructions": "1h""#),
        (&[("a.py", &call("RULES", ASKED)), lite], json!("Anthropic SDK"), "system=["),
        (&[(PATH, &template), lite], json!("LiteLLM"), r#"{"role": "system""#),
        // Nothing says that this project reaches the assumed Claude through OpenAI's SDK.
        (&[(PATH, &template), ("send.py", "import openai\n")], Value::Null, ""),
    ] {
        let plan = planned(files, &[]);
        assert_eq!(plan["sdk"], sdk, "{files:?}");
        assert!(plan["code"].as_str().unwrap_or_default().contains(code), "{plan:#}");
    }
}
