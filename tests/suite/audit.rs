//! `audit`: who shares each entry, and what is not known.

use serde_json::{Value, json};

use crate::diff::{APP, GO, RULES, RUST, TYPESCRIPT, project};

pub const CACHED: &str = r#"import hashlib
import anthropic, redis

cache = redis.Redis()
client = anthropic.Anthropic()


def answer(tenant, question):
    key = hashlib.sha256(f"{tenant.id}:{question.lower()}".encode()).hexdigest()
    if hit := cache.get(key):
        return hit
    reply = client.messages.create(model="claude-sonnet-4-6", system=f"You work for {tenant.name}.", messages=[{"role": "user", "content": question}])
    cache.set(key, reply.content[0].text, ex=3600)
    return reply.content[0].text
"#;

fn audit(files: &[(&str, &str)]) -> Value {
    let run = project(files).run(&["audit", "--format", "json"]);
    assert_eq!(run.code, 0, "{run:#?}");
    run.json()
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn every_breakpoint_has_its_audience_ttl_and_values() {
    let report = audit(&[("app.py", APP), ("rules.py", RULES)]);
    let breakpoints = &report["breakpoints"];
    assert_eq!(column(breakpoints, "audience"), json!(["everyone", "tenant", "conversation"]));
    assert_eq!(column(breakpoints, "ttl"), json!(["1h", "5m", "5m"]));
    assert_eq!(column(breakpoints, "line"), json!([11, 12, 14]));
    assert_eq!(breakpoints[1]["values"], json!([{"name": "tenant.policy", "tier": "tenant"}]));
    assert_eq!(report["skipped"], json!([]));
}

#[test]
fn an_audience_is_who_shares_the_entry_as_the_code_stands() {
    let cases = [
        ("${user.email}", "user"),
        ("${new Date().toISOString()}", "nobody"),
        ("${new Date().toDateString()}", "everyone"),
        ("${user.isAdmin ? \"to staff\" : \"to all\"}", "everyone"),
        ("${sla}", "unknown"),
    ];
    for (value, audience) in cases {
        let source = TYPESCRIPT.replace("tickets.", value).replace("region", "sla");
        let report = audit(&[("reply.ts", &source)]);
        assert_eq!(column(&report["breakpoints"], "audience"), json!([audience]), "{value}");
    }
}

#[test]
fn breakpoints_are_listed_in_every_language_and_only_for_the_paths() {
    let files = [("go/desk.go", GO), ("src/desk.rs", RUST), ("web/reply.ts", TYPESCRIPT)];
    let report = audit(&files);
    assert_eq!(column(&report["breakpoints"], "path"), json!(files.map(|it| it.0)));
    assert_eq!(
        column(&report["breakpoints"], "audience"),
        json!(["everyone", "everyone", "everyone"])
    );
    let sandbox = project(&[files[0], ("app.py", CACHED), files[2]]);
    let report = sandbox.run(&["audit", "web", "--format", "json"]).json();
    assert_eq!(column(&report["breakpoints"], "path"), json!(["web/reply.ts"]));
    assert_eq!(report["caches"], json!([]));
}

#[test]
fn a_provider_that_needs_no_marker_is_listed_apart() {
    let source = TYPESCRIPT.replace(", cache_control: { type: \"ephemeral\" }", "");
    let source =
        source.replace("claude-sonnet-4-6", "deepseek-chat").replace("tickets.", "${user.email}");
    let report = audit(&[("reply.ts", &source)]);
    assert_eq!(
        (&report["breakpoints"], &report["automatic"][0]["audience"]),
        (&json!([]), &json!("user"))
    );
}

#[track_caller]
fn assert_cache(files: &[(&str, &str)], audience: &str, ttl: &str, key: &[&str]) {
    let caches = &audit(files)["caches"];
    let found = ["audience", "ttl", "key"].map(|field| column(caches, field));
    assert_eq!(found, [json!([audience]), json!([ttl]), json!([key])], "{}", files[0].1);
}

#[test]
fn a_sound_cache_is_listed_with_its_key() {
    assert_cache(&[("app.py", CACHED)], "tenant", "1h", &["tenant.id", "question"]);
    let by_user = CACHED.replace("tenant", "user");
    assert_cache(&[("app.py", &by_user)], "user", "1h", &["user.id", "question"]);
    let shared = CACHED.replace("{tenant.id}:", "");
    assert_cache(&[("app.py", &shared)], "everyone", "1h", &["question"]);
    let by_plan = CACHED.replace("tenant.id", "tenant.plan");
    assert_cache(&[("app.py", &by_plan)], "everyone", "1h", &["tenant.plan", "question"]);
}

#[test]
fn a_key_is_followed_through_helpers() {
    let made = "hashlib.sha256(f\"{tenant.id}:{question.lower()}\".encode()).hexdigest()";
    let app = CACHED.replace(made, "make_key(tenant, question)");
    let helper = |text: &str| format!("def make_key(who, text):\n    return f\"{text}\"\n");
    let sound = app.clone() + &helper("{who.id}:{text}");
    assert_cache(&[("app.py", &sound)], "tenant", "1h", &["tenant.id", "question"]);
    let app = format!("from keys import make_key\n{app}");
    assert_cache(
        &[("app.py", &app), ("keys.py", &helper("{text}"))],
        "everyone",
        "1h",
        &["question"],
    );
    let given =
        CACHED.replace(made, "cache_key").replace("(tenant, question)", "(cache_key, question)");
    assert_cache(
        &[("app.py", &given.replace("{tenant.name}", "us"))],
        "unknown",
        "1h",
        &["cache_key"],
    );
}

#[test]
fn memoisers_and_maps_are_read_in_every_language() {
    let python = "import functools, openai\n@functools.lru_cache\ndef ask(org_id, question):\n    return openai.chat.completions.create(model='gpt-4o', messages=[{'role': 'user', 'content': question}])\n";
    assert_cache(&[("app.py", python)], "tenant", "forever", &["org_id", "question"]);
    let typescript = "import OpenAI from 'openai';\nconst cache = new Map();\nexport async function ask(req) {\n  const key = JSON.stringify([req.user.id, req.body.question]);\n  if (cache.has(key)) return cache.get(key);\n  const reply = await openai.chat.completions.create({ model: 'gpt-4o', messages: [{ role: 'user', content: req.body.question }] });\n  cache.set(key, reply);\n  return reply;\n}\n";
    assert_cache(
        &[("ask.ts", typescript)],
        "user",
        "forever",
        &["req.user.id", "req.body.question"],
    );
    let go = "package desk\nimport \"github.com/openai/openai-go\"\nvar cache = map[string]string{}\nfunc Ask(ctx context.Context, tenantID, question string) string {\n\tkey := fmt.Sprintf(\"%s:%s\", tenantID, question)\n\tif hit, ok := cache[key]; ok {\n\t\treturn hit\n\t}\n\treply, _ := client.Chat.Completions.New(ctx, openai.ChatCompletionNewParams{Model: \"gpt-4o\", Messages: []openai.Message{openai.UserMessage(question)}})\n\tcache[key] = reply.Text\n\treturn reply.Text\n}\n";
    assert_cache(&[("ask.go", go)], "tenant", "forever", &["tenantID", "question"]);
}

#[test]
fn what_could_not_be_followed_is_listed() {
    let report = audit(&[
        ("a_spread.py", "def send(client, body):\n    return client.messages.create(**body)\n"),
        (
            "b_passed.ts",
            "export const send = (openai, messages) =>\n  openai.chat.completions\n    .create({ model: 'gpt-4o', messages });\n",
        ),
        (
            "c_installed.py",
            "from langchain.globals import set_llm_cache\nset_llm_cache(SQLiteCache())\n",
        ),
        ("d_Prompts.java", "class Desk { String systemPrompt = \"You are a clerk.\"; }\n"),
        (
            "plain.py",
            "def ask(client, q):\n    return client.messages.create(model='claude-sonnet-4-6', messages=[{'role': 'user', 'content': q}])\n",
        ),
        ("sms.py", "def text(twilio, to, words):\n    twilio.messages.create(to=to, body=words)\n"),
    ]);
    let expected = json!(["a_spread.py", "b_passed.ts", "c_installed.py", "d_Prompts.java"]);
    assert_eq!(column(&report["skipped"], "path"), expected);
}

#[test]
fn it_opens_with_the_totals_and_puts_a_leak_before_a_cost() {
    let clock = TYPESCRIPT.replace("tickets.", "${new Date().toISOString()}");
    let sandbox = project(&[("a.ts", &clock), ("b.py", &CACHED.replace("{tenant.id}:", ""))]);
    for format in ["text", "markdown", "html"] {
        let run = sandbox.run(&["audit", "--format", format]);
        let marks = ["1 for nobody", "Fix first", "incomplete-cache-key", "timestamp-in-prefix"];
        let places = marks.map(|mark| run.stdout.find(mark));
        assert!(run.code == 0 && places[0].is_some() && places.is_sorted(), "{run:#?}");
    }
}

#[cfg(unix)]
#[test]
fn users_text_stays_text() {
    let source = TYPESCRIPT.replace("tickets.", "${user.email}").replace("-4-6", "<script>");
    let sandbox = project(&[(crate::diff::HOSTILE_PATH, &source)]);
    for format in ["markdown", "html"] {
        let page = sandbox.run(&["audit", "--format", format]).stdout;
        assert!(
            page.contains("onerror") && !page.contains("<img") && !page.contains("<script"),
            "{page}"
        );
    }
}
