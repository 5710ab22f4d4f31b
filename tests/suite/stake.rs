//! What makes a finding loud, what it is said to cost, and the order of a report.

use prefixlint::model::Tier;
use prefixlint::plan::{Audience, Layout, Mark, Miss, Segment, Traffic, predict};
use prefixlint::provider::Models;
use serde_json::Value;

use crate::common::{Sandbox, with_filler};

const HISTORY: &str = "*history";
const QUESTION: &str = r#"{"role": "user", "content": question}"#;

/// A whole request, whose system prompt is `text` and then that many tokens.
fn chat(text: &str, tokens: u32, turns: &str) -> String {
    with_filler(&format!(
        "from datetime import datetime\n\
         def chat(client, user, history, question, search_results):\n    \
         text = f\"\"\"{text}\n[... {tokens} tokens of instructions ...]\"\"\"\n    \
         return client.chat.completions.create(model=\"gpt-4o\", \
         messages=[{{\"role\": \"system\", \"content\": text}}, {turns}])\n"
    ))
}

fn loud(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    let report = sandbox.run(&[&["check", "--format", "json"], arguments].concat()).json();
    assert_ne!(report["prompts"], serde_json::json!([]));
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["severity"] != "note").cloned().collect()
}

fn is_loud(path: &str, text: &str) -> bool {
    !loud(&Sandbox::new(&[(path, &with_filler(text))]), &[]).is_empty()
}

#[test]
fn a_request_value_is_loud_above_a_history_or_enough_text() {
    for value in ["It is {datetime.now()}.", "Found: {search_results}"] {
        let sizes = [(20, HISTORY), (600, QUESTION), (1200, QUESTION)];
        let found = sizes.map(|(tokens, turns)| is_loud("app.py", &chat(value, tokens, turns)));
        assert_eq!(found, [true, false, true], "{value}");
    }
}

#[test]
fn a_users_value_is_loud_only_for_the_shared_text_after_it() {
    let whole = |tokens| is_loud("app.py", &chat("You help {user.name}.", tokens, HISTORY));
    assert_eq!([200, 600, 1200].map(whole), [false, false, true]);
    let piece = |tokens| {
        let text =
            format!("You help {{{{ user.name }}}}.\n[... {tokens} tokens of instructions ...]");
        is_loud("prompts/system.j2", &text)
    };
    assert_eq!([200, 600].map(piece), [false, true]);
}

#[test]
fn a_users_value_is_loud_at_any_size_above_a_shared_breakpoint() {
    let mark = "\n{# prefixlint: breakpoint #}\n";
    let rules = format!("[... 1500 tokens of instructions ...]{mark}");
    let is_reported = |text: String| {
        let sandbox = Sandbox::new(&[("prompts/system.j2", &with_filler(&text))]);
        loud(&sandbox, &[]).iter().any(|it| it["rule"] == "principal-in-prefix")
    };
    assert!(is_reported(format!("You help {{{{ user.name }}}}.{mark}")));
    assert!(is_reported(format!(
        "{rules}Shop: {{{{ tenant.name }}}}\nFor {{{{ user.name }}}}{mark}"
    )));
    assert!(!is_reported(format!(
        "{rules}Shop: {{{{ tenant.name }}}}{mark}For {{{{ user.name }}}}{mark}"
    )));
}

#[test]
fn a_folders_order_is_a_note_in_an_application_that_shows_no_caching() {
    let library = "import os\ndef build_system_prompt():\n    \
                   return 'You have these skills: ' + ', '.join(os.listdir('skills')) + '. [... 400 tokens of instructions ...]'\n";
    let sandbox = Sandbox::new(&[("skills.py", &with_filler(library))]);
    assert_eq!(loud(&sandbox, &[]).len(), 1);
    let application = chat("You are a guide.", 20, HISTORY);
    sandbox.write("app.py", &application);
    assert_eq!(loud(&sandbox, &[]).len(), 0);
    sandbox.write("app.py", application.replace("model=", "prompt_cache_key='guide', model="));
    assert_eq!(loud(&sandbox, &[]).len(), 1);
}

#[test]
fn an_example_is_loud_only_when_it_is_asked_about() {
    let code = chat("It is {datetime.now()}.", 20, HISTORY);
    let template = "You are a guide.\nIt is {{ current_time }}.\n";
    let sandbox = Sandbox::new(&[
        ("docs/code-samples/a/app.py", &code),
        ("demo/prompts/system.j2", template),
    ]);
    let count = |paths: &[&str]| loud(&sandbox, paths).len();
    let asked = ["docs", "docs/code-samples", "docs/code-samples/a", "docs/code-samples/a/app.py"];
    assert_eq!(asked.map(|path| count(&[path])), [0, 1, 1, 1]);
    assert_eq!(count(&[]), 1);
    sandbox.write("prompts/system.j2", "You are a guide, and you answer briefly.");
    assert_eq!(count(&[]), 0);
    sandbox.write("prompts/system.j2", "You are a guide.\n{% include 'demo/prompts/system.j2' %}");
    assert_eq!(count(&[]), 1);
}

#[test]
fn the_values_of_one_edit_are_one_finding_and_are_accepted_one_by_one() {
    let block = "Name: {user.name}\nMail: {user.email}";
    let sandbox = Sandbox::new(&[("app.py", &chat(block, 1500, HISTORY))]);
    let [finding] = &loud(&sandbox, &[])[..] else { panic!("not one finding") };
    assert_eq!((&finding["line"], &finding["merged"][0]["line"]), (&3.into(), &4.into()));
    assert!(finding["message"].as_str().unwrap().ends_with("(also `user.email`)"), "{finding}");

    sandbox.run(&["check", "--write-baseline", "accepted.json"]);
    sandbox.write("app.py", chat(&format!("{block}\nZone: {{user.timezone}}"), 1500, HISTORY));
    let left = loud(&sandbox, &["--baseline", "accepted.json"]);
    assert_eq!(Vec::from_iter(left.iter().map(|it| &it["variable"])), ["user.timezone"]);
}

#[test]
fn leaks_come_first_and_then_prompts_by_cost() {
    let both = "It is {datetime.now()}.\nYou help {user.name}.";
    let sandbox = Sandbox::new(&[
        ("a.py", &chat("You help {user.name}.", 4000, HISTORY)),
        ("b.py", &chat("It is {datetime.now()}.", 1500, HISTORY)),
        ("c.py", &chat(both, 3000, HISTORY)),
        ("prompts/system.j2", "You are a guide. Sign in with {{ api_key }}."),
    ]);
    let line = |it: &Value| format!("{} {}", it["path"], it["rule"]).replace('"', "");
    let expected = [
        "prompts/system.j2 secret-in-prefix",
        "c.py timestamp-in-prefix",
        "c.py principal-in-prefix",
        "b.py timestamp-in-prefix",
        "a.py principal-in-prefix",
    ];
    assert_eq!(Vec::from_iter(loud(&sandbox, &[]).iter().map(line)), expected);
    let text = sandbox.run(&["check"]).stdout;
    assert!(text.contains("Prompt `chat` at c.py:6: 2 findings\n"), "{text}");
    assert_eq!(text.matches("Model: ").count(), 1, "{text}");
}

#[test]
fn the_steps_of_a_trail_are_listed_on_request() {
    let code = "from datetime import datetime\n\
                def read():\n    moment = datetime.now()\n    return moment\n\
                def relay():\n    stamp = read()\n    return stamp\n\
                def build_system_prompt():\n    shown = relay()\n    return f'You are a guide. It is {shown}.'\n";
    let sandbox = Sandbox::new(&[("app.py", code)]);
    let [short, whole] = [&["check"][..], &["check", "--trail"]].map(|it| sandbox.run(it).stdout);
    assert!(short.contains("--trail") && !short.contains("app.py:6:"), "{short}");
    assert!(!whole.contains("--trail") && whole.contains("app.py:6:"), "{whole}");
}

#[test]
fn a_stake_is_what_a_plan_gains_by_the_move() {
    let (model, traffic) =
        (Models::default().resolve("claude-sonnet-4-6", None), Traffic::default());
    let ttl = model.provider.default_lifetime().ttl;
    let cost = |segments: &[(Tier, u32)], marked: &[usize]| {
        let layout = Layout::new(segments.iter().map(|it| Segment::new(it.0, it.1)).collect());
        let marks: Vec<_> = marked.iter().map(|&after| Mark { after, ttl }).collect();
        predict(&layout, &marks, &model, &traffic).cost_usd * 1000.0
    };
    let (rules, history) = ((Tier::Static, 3000), (Tier::History, 200));
    for tier in [Tier::Tenant, Tier::User, Tier::Request] {
        let value = (tier, 1);
        let mended = match tier {
            Tier::Request => cost(&[rules, history, value], &[0, 1]),
            _ => cost(&[rules, value, history], &[0, 2]),
        };
        let gain = cost(&[value, rules, history], &[1, 2]) - mended;
        let audience = Audience::of(tier);
        let miss = Miss { shared_tokens: 3000, turn_tokens: 200, audience, is_written: true };
        let stake = miss.stake(&model, &traffic).usd_per_1000.unwrap();
        assert!((stake / gain - 1.0).abs() < 0.01, "{tier:?}: {stake} for {gain}");
    }
}
