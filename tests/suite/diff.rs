//! `diff`: what a change costs, and what it leaves alone.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Sandbox, run_in, with_filler};

pub const APP: &str = r#"import anthropic

from rules import HANDBOOK

MODEL = "claude-sonnet-4-6"
client = anthropic.Anthropic()


def answer(tenant, customer, history, question, sla):
    system = [
        {"type": "text", "text": f"You run a help desk. {HANDBOOK}", "cache_control": {"type": "ephemeral", "ttl": "1h"}},
        {"type": "text", "text": f"Policy: {tenant.policy}", "cache_control": {"type": "ephemeral"}},
    ]
    newest = {"type": "text", "text": question, "cache_control": {"type": "ephemeral"}}
    messages = [*history, {"role": "user", "content": [newest]}]
    return client.messages.create(model=MODEL, max_tokens=500, system=system, messages=messages)
"#;
pub const RULES: &str = "HANDBOOK = (\n    \"[... 1800 tokens of instructions ...] \"\n    \"Refunds take five days.\"\n)\n";

pub const TYPESCRIPT: &str = r#"import Anthropic from "@anthropic-ai/sdk";
const client = new Anthropic();
const GUIDE = "[... 1800 tokens of instructions ...]";
export async function reply(user: User, question: string, region: string) {
  return client.messages.create({
    model: "claude-sonnet-4-6",
    system: [{ type: "text", text: `You sell tickets. ${GUIDE}`, cache_control: { type: "ephemeral" } }],
    messages: [{ role: "user", content: `Question: ${question}` }],
  });
}
"#;
pub const GO: &str = r#"package desk

import "github.com/anthropics/anthropic-sdk-go"

const guide = "[... 1800 tokens of instructions ...]"

func Reply(ctx context.Context, client anthropic.Client, user User, question string) {
	client.Messages.New(ctx, anthropic.MessageNewParams{
		Model: "claude-sonnet-4-6",
		System: []anthropic.TextBlockParam{{Text: "You sell tickets. " + guide, CacheControl: anthropic.NewCacheControlEphemeralParam()}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
	})
}
"#;
pub const RUST: &str = r#"use serde_json::json;

const GUIDE: &str = "[... 1800 tokens of instructions ...]";

pub fn anthropic_request(user: &User, question: &str) -> serde_json::Value {
    json!({
        "model": "claude-sonnet-4-6",
        "system": [{"type": "text", "text": format!("You sell tickets. {GUIDE}"), "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": question}],
    })
}
"#;
const TEMPLATE: &str = "You sell tickets.\n[... 1800 tokens of instructions ...]\n{# prefixlint: breakpoint #}\nQuestion: {{ question }}\n";

pub fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    files.iter().for_each(|(path, text)| sandbox.write(path, with_filler(text)));
    sandbox
}

fn committed(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = project(files);
    sandbox.git(&["init", "-q", "-b", "main"]);
    sandbox.commit();
    sandbox
}

fn desk() -> Sandbox {
    committed(&[("app.py", APP), ("rules.py", RULES)])
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, from: &str, to: &str) {
    let text = sandbox.read(path);
    assert!(text.contains(from), "{path} lacks {from}");
    sandbox.write(path, text.replace(from, to));
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    sandbox.write(to, sandbox.read(from));
    fs::remove_file(sandbox.path(from)).unwrap();
}

#[track_caller]
fn report(sandbox: &Sandbox, code: i32) -> Value {
    let run = sandbox.run(&["diff", "--format", "json"]);
    assert_eq!(run.code, code, "{}{}", run.stdout, run.stderr);
    run.json()
}

/// The one prompt that differs.
#[track_caller]
fn only(sandbox: &Sandbox, code: i32) -> Value {
    let report = report(sandbox, code);
    assert_eq!(report["prompts"].as_array().unwrap().len(), 1, "{report:#}");
    assert_eq!(report["prompts"][0]["change"], "changed", "{report:#}");
    report["prompts"][0].clone()
}

#[track_caller]
fn assert_same(sandbox: &Sandbox) {
    let report = report(sandbox, 0);
    assert_eq!([&report["prompts"], &report["findings"]], [&json!([]); 2], "{report:#}");
}

#[track_caller]
fn assert_reason(prompt: &Value, place: &str, words: &str) {
    let fits = |it: &Value| {
        format!("{}:{}", it["path"].as_str().unwrap(), it["line"]) == place
            && it["message"].as_str().unwrap().contains(words)
    };
    assert!(prompt["reasons"].as_array().unwrap().iter().any(fits), "{prompt:#}");
}

fn lost(prompt: &Value) -> Vec<&str> {
    let entries = prompt["invalidated"].as_array().unwrap();
    assert_eq!(prompt["invalidates"], !entries.is_empty());
    entries.iter().map(|it| it["audience"].as_str().unwrap()).collect()
}

#[test]
fn a_new_unknown_value_is_priced_as_in_plan_and_its_declaration_mends_it() {
    let sandbox = desk();
    let planned =
        || sandbox.run(&["plan", "--format", "json"]).json()["prompts"][0]["written"].clone();
    let before = planned();
    edit(&sandbox, "app.py", "help desk. ", "help desk. {sla} ");
    let prompt = only(&sandbox, 1);
    for figure in ["cost_usd_per_1000", "hit_rate"] {
        assert_eq!(prompt["before"][figure], before[figure]);
        assert_eq!(prompt["after"][figure], planned()[figure]);
    }
    assert_reason(&prompt, "app.py:11", "`sla` is new, in the entry that everyone shared");

    let line = prompt["reasons"][0]["declaration"].as_str().unwrap();
    assert!(sandbox.run(&["diff"]).stdout.contains(line));
    sandbox.write("app.py", format!("{line}\n{}", sandbox.read("app.py")));
    assert_eq!(lost(&only(&sandbox, 0)), ["everyone", "tenant", "conversation"]);
}

#[test]
fn a_templates_declaration_is_a_line_of_the_config() {
    let sandbox = committed(&[("prompts/system.j2", TEMPLATE)]);
    edit(&sandbox, "prompts/system.j2", "tickets.", "tickets. {{ sla }}");
    let prompt = only(&sandbox, 1);
    sandbox.write("prefixlint.yaml", prompt["reasons"][0]["declaration"].as_str().unwrap());
    only(&sandbox, 0);
}

#[test]
fn an_edit_invalidates_the_entries_below_it_and_no_others() {
    let all = ["everyone", "tenant", "conversation"];
    let cases = [
        ("rules.py", "five days", "ten days", "rules.py:3", &all[..]),
        ("rules.py", "five days.", "five days. Be kind.", "rules.py:3", &all),
        ("app.py", "{HANDBOOK}\"", "{HANDBOOK}\\nBe kind.\"", "app.py:11", &all),
        ("app.py", "Policy: ", "Terms: ", "app.py:12", &all[1..]),
        ("app.py", "tenant.policy", "tenant.terms", "app.py:12", &all[1..]),
        ("app.py", "\"ttl\": \"1h\"", "\"ttl\": \"5m\"", "app.py:11", &[]),
        (
            "app.py",
            "max_tokens=500",
            "max_tokens=500, tool_choice={\"type\": \"any\"}",
            "app.py:16",
            &all[2..],
        ),
    ];
    for (path, from, to, place, expected) in cases {
        let sandbox = desk();
        edit(&sandbox, path, from, to);
        let prompt = only(&sandbox, 0);
        assert_reason(&prompt, place, "");
        assert_eq!(lost(&prompt), expected, "{to}");
    }
    let sandbox = committed(&[("reply.ts", TYPESCRIPT)]);
    edit(&sandbox, "reply.ts", "Question: ", "They ask: ");
    assert_eq!(only(&sandbox, 0)["invalidates"], false);
}

#[test]
fn assumed_markers_fail_a_new_value_and_not_a_shorter_text() {
    let unmarked = TEMPLATE.replace("{# prefixlint: breakpoint #}", "");
    let sandbox = committed(&[("prompts/system.j2", &unmarked)]);
    edit(&sandbox, "prompts/system.j2", "tickets.", "tickets. {{ sla }}");
    assert_eq!(only(&sandbox, 1)["assumes_markers"], true);
    sandbox.write("prompts/system.j2", with_filler(&unmarked.replace("1800", "300")));
    let cost = |side: &str| only(&sandbox, 0)[side]["cost_usd_per_1000"].as_f64();
    assert!(cost("after") < cost("before"));
}

#[test]
fn a_provider_without_markers_loses_entries_too() {
    let app = "from openai import OpenAI\ndef ask(question):\n    return OpenAI().chat.completions.create(model=\"gpt-4o\", messages=[\n        {\"role\": \"system\", \"content\": \"You sell tickets. [... 1800 tokens of instructions ...]\"},\n        {\"role\": \"user\", \"content\": f\"{question} Be brief.\"}])\n";
    let sandbox = committed(&[("app.py", app)]);
    edit(&sandbox, "app.py", "Be brief", "Be short");
    assert_eq!(only(&sandbox, 0)["invalidates"], false);
    edit(&sandbox, "app.py", "tickets", "passes");
    assert_eq!(lost(&only(&sandbox, 0)), ["everyone"]);
}

#[test]
fn a_switch_of_model_is_found_where_it_is_written() {
    let app = APP.replace("MODEL = \"claude-sonnet-4-6\"", "from settings import MODEL");
    let settings = "DEBUG = False\nMODEL = \"claude-sonnet-4-6\"\n";
    let sandbox = committed(&[("app.py", &app), ("rules.py", RULES), ("settings.py", settings)]);
    edit(&sandbox, "settings.py", "claude-sonnet-4-6", "claude-haiku-4-5");
    let prompt = only(&sandbox, 1);
    assert_reason(&prompt, "settings.py:2", "4,096 tokens");
    assert_eq!((&prompt["after"]["hit_rate"], lost(&prompt).len()), (&json!(0.0), 3));
}

#[test]
fn blocks_that_change_places_are_said_to_move() {
    let sandbox = desk();
    let mut lines = Vec::from_iter(APP.lines());
    lines.swap(10, 11);
    sandbox.write("app.py", lines.join("\n"));
    let prompt = only(&sandbox, 1);
    assert_reason(&prompt, "app.py:11", "`tenant.policy` moves here");
    assert_reason(&prompt, "app.py:11", "text moves here");
    assert!(!prompt.to_string().contains("shrinks"), "{prompt:#}");
}

#[test]
fn a_removed_breakpoint_is_shown_where_it_stood() {
    let sandbox = committed(&[("reply.ts", TYPESCRIPT)]);
    edit(&sandbox, "reply.ts", ", cache_control: { type: \"ephemeral\" }", "");
    edit(&sandbox, "reply.ts", "const client", "// The client.\nconst client");
    assert_reason(&only(&sandbox, 1), "reply.ts:8", "a breakpoint is removed");
}

#[test]
fn a_users_value_in_a_shared_block_fails_in_every_language() {
    let cases = [
        ("reply.ts", TYPESCRIPT, "tickets. $", "tickets to ${user.email}. $", 7),
        ("desk.go", GO, "tickets. \" + ", "tickets to \" + user.Email + ", 10),
        ("src/desk.rs", RUST, "tickets. {GUIDE}\"", "tickets to {}. {GUIDE}\", user.email", 8),
        ("prompts/system.j2", TEMPLATE, "tickets.", "tickets to {{ user.email }}.", 1),
    ];
    for (path, text, from, to, line) in cases {
        let sandbox = committed(&[(path, text)]);
        edit(&sandbox, path, from, to);
        let prompt = only(&sandbox, 1);
        assert_reason(&prompt, &format!("{path}:{line}"), "for each user");
        assert!(
            prompt["after"]["cost_usd_per_1000"].as_f64()
                > prompt["before"]["cost_usd_per_1000"].as_f64()
        );
        let findings = &report(&sandbox, 1)["findings"];
        assert_eq!(findings[0], sandbox.run(&["check", "--format", "json"]).json()["findings"][0]);
        assert_eq!(findings[0]["rule"], "principal-in-prefix");
    }
}

#[test]
fn moved_renamed_and_refactored_code_is_the_same_prompt_with_the_same_findings() {
    let app = APP.replace("{HANDBOOK}", "For {customer.email}. {HANDBOOK}");
    let sandbox = committed(&[("app.py", &app), ("rules.py", RULES)]);
    assert_ne!(sandbox.run(&["check", "--format", "json"]).json()["findings"], json!([]));
    assert_same(&sandbox);
    rename(&sandbox, "app.py", "desk/chat.py");
    assert_same(&sandbox);
    edit(&sandbox, "desk/chat.py", "def answer(", "# Replies.\n\n\ndef respond(");
    edit(&sandbox, "desk/chat.py", "question", "query");
    edit(&sandbox, "desk/chat.py", "f\"You run a help desk. ", "opening() + f\"desk. ");
    edit(&sandbox, "desk/chat.py", "# Replies.", "def opening():\n    return \"You run a help \"");
    edit(&sandbox, "desk/chat.py", "{tenant.policy}", "{terms}");
    edit(&sandbox, "desk/chat.py", "    system = [", "    terms = tenant.policy\n    system = [");
    edit(&sandbox, "rules.py", "\n", "\r\n");
    assert_same(&sandbox);

    edit(&sandbox, "rules.py", "five", "ten");
    assert_eq!(only(&sandbox, 0)["path"], "desk/chat.py");
}

#[test]
fn an_old_fault_does_not_excuse_a_second_one() {
    let faulty = TYPESCRIPT.replace("tickets. $", "tickets to ${user.email}. $");
    let sandbox = committed(&[("reply.ts", &faulty)]);
    sandbox.write("other.ts", with_filler(&faulty.replace("You sell", "You book")));
    let report = report(&sandbox, 1);
    assert_eq!(
        [&report["findings"][0]["path"], &report["prompts"][0]["change"]],
        ["other.ts", "added"]
    );
    assert_eq!(
        (&report["findings"][1], &report["prompts"][0]["before"]),
        (&Value::Null, &Value::Null)
    );

    sandbox.run(&["check", "--write-baseline", "accepted.json"]);
    sandbox.write("prefixlint.yaml", "baseline: accepted.json\n");
    assert_eq!(sandbox.run(&["diff"]).code, 0);
}

#[test]
fn a_copy_of_the_old_text_does_not_hide_an_edit() {
    let sandbox = committed(&[("reply.ts", TYPESCRIPT)]);
    sandbox.write("legacy.ts", sandbox.read("reply.ts"));
    edit(&sandbox, "reply.ts", "tickets. $", "tickets ${region}. $");
    let prompts = &report(&sandbox, 1)["prompts"];
    assert_eq!([&prompts[0]["path"], &prompts[0]["change"]], ["reply.ts", "changed"]);
}

#[test]
fn a_key_that_loses_its_tenant_is_a_new_finding() {
    let sandbox = committed(&[("app.py", crate::audit::CACHED)]);
    edit(&sandbox, "app.py", "{tenant.id}:", "");
    assert_eq!(report(&sandbox, 1)["findings"][0]["rule"], "incomplete-cache-key");
    sandbox.commit();
    rename(&sandbox, "app.py", "answers.py");
    assert_same(&sandbox);
}

#[test]
fn a_deleted_prompt_is_removed_and_a_broken_one_is_not() {
    let sandbox = desk();
    edit(&sandbox, "app.py", "def answer(", "def answer((");
    let broken = report(&sandbox, 2);
    assert_eq!((&broken["prompts"], &broken["skipped"][0]["path"]), (&json!([]), &json!("app.py")));
    fs::remove_file(sandbox.path("app.py")).unwrap();
    let prompt = &report(&sandbox, 0)["prompts"][0];
    assert_eq!((&prompt["change"], &prompt["after"]), (&json!("removed"), &Value::Null));
}

#[test]
fn a_change_in_a_language_that_is_not_read_is_listed() {
    let java = "class Desk { String systemPrompt = \"You are a clerk.\"; }\n";
    let sandbox = committed(&[("Prompts.java", java), ("OtherPrompts.java", java)]);
    edit(&sandbox, "Prompts.java", "clerk", "guide");
    let skipped = &report(&sandbox, 0)["skipped"];
    assert_eq!((&skipped[0]["path"], &skipped[1]), (&json!("Prompts.java"), &Value::Null));
}

#[test]
fn a_rise_in_cost_fails_only_past_the_limit() {
    let sandbox = desk();
    edit(
        &sandbox,
        "rules.py",
        "five days.",
        &with_filler("five days. [... 900 tokens of instructions ...]"),
    );
    let code = |limit| sandbox.run(&["diff", "--fail-on-increase", limit]).code;
    assert_eq!([sandbox.run(&["diff"]).code, code("2%"), code("80"), code("NaN")], [0, 1, 0, 2]);
}

#[test]
fn the_base_is_where_the_branch_started_and_nothing_is_written() {
    let sandbox = desk();
    sandbox.git(&["branch", "topic"]);
    edit(&sandbox, "rules.py", "five", "ten");
    sandbox.commit();
    sandbox.git(&["checkout", "-q", "topic"]);
    sandbox.write("docs/notes.txt", "Nothing.");
    let prompts = || {
        let run = run_in(&sandbox.path("docs"), &["diff", "main", "--format", "json"]);
        run.json()["prompts"].clone()
    };
    assert_eq!(prompts(), json!([]));

    edit(&sandbox, "app.py", "Policy", "Terms");
    sandbox.commit();
    sandbox.write("rules.py", sandbox.read("rules.py"));
    let state = || {
        let files = crate::common::files_under(&sandbox.path(""));
        Vec::from_iter(files.into_iter().map(|path| (fs::read(&path).unwrap(), path)))
    };
    let before = state();
    assert_reason(&prompts()[0], "../app.py:12", "text");
    assert!(before == state());
}

#[test]
fn a_config_that_comes_or_is_mended_moves_no_prompt() {
    let sandbox = committed(&[("web/reply.ts", TYPESCRIPT), ("prefixlint.yaml", "modle: x\n")]);
    sandbox.write("prefixlint.yaml", "traffic: {tenants: 3}\n");
    sandbox.write("web/prefixlint.yaml", "");
    assert_same(&sandbox);
    sandbox.write("new.yaml", "");
    assert_eq!(sandbox.run(&["diff", "--config", "new.yaml"]).code, 0);
}

#[test]
fn a_base_that_cannot_be_had_says_what_to_do() {
    let refusal = |sandbox: &Sandbox, folder: &str, base: &str, advice: &str| {
        let run = run_in(&sandbox.path(folder), &["diff", "--", base]);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(advice), "{run:#?}");
    };
    let sandbox = project(&[("app.py", APP)]);
    fs::remove_dir(sandbox.path(".git")).unwrap();
    refusal(&sandbox, "", "HEAD", "run it in a git clone");
    sandbox.git(&["init", "-q", "-b", "main"]);
    refusal(&sandbox, "", "HEAD", "no commit to compare with");
    sandbox.commit();
    refusal(&sandbox, "", "mian", "`mian` names no commit");
    refusal(&sandbox, "", "3f9c2ab41d07e6b85a90c3de71f42b6a8c5d0e19", "`3f9c2ab` names no commit");
    refusal(&sandbox, "", "--output=x", "names no commit");

    sandbox.git(&["checkout", "-q", "-b", "topic"]);
    sandbox.commit();
    let url = format!("file://{}", sandbox.path("").display());
    sandbox.git(&["clone", "-q", "--depth=1", "--no-single-branch", &url, "shallow"]);
    refusal(&sandbox, "shallow", "origin/main", "git fetch --unshallow");
    refusal(&sandbox, "shallow", "HEAD~1", "fetch-depth: 0");
    assert_eq!(run_in(&sandbox.path("shallow"), &["diff"]).code, 0);
}

#[cfg(unix)]
pub const HOSTILE_PATH: &str = "a|`<img src=x onerror=alert(1)>`@team [b](c)\n# d.ts";

#[cfg(unix)]
#[test]
fn users_text_stays_text_in_a_comment() {
    let sandbox = committed(&[(HOSTILE_PATH, TYPESCRIPT)]);
    edit(&sandbox, HOSTILE_PATH, "claude-sonnet-4-6", "`<script>@team https://example.com **x**");
    edit(&sandbox, HOSTILE_PATH, "tickets. $", "tickets ${user.email}. $");
    let comment = sandbox.run(&["diff", "--format", "markdown"]).stdout;
    for markup in ["<img", "<script", "@team", "](", "://", "**x", "\n# d"] {
        assert!(!comment.contains(markup), "{markup} in {comment}");
    }
    let rows = Vec::from_iter(comment.lines().filter(|line| line.starts_with('|')));
    assert!(rows.len() == 3 && rows.iter().all(|row| row.matches('|').count() == 5), "{comment}");
}

#[test]
fn a_comment_stays_short() {
    let sandbox = committed(&[]);
    for number in 0..40 {
        let template = TEMPLATE.replace("tickets", "tickets at {{ now() }}");
        sandbox.write(&format!("prompts/system_{number}.j2"), with_filler(&template));
    }
    let comment = sandbox.run(&["diff", "--format", "markdown"]).stdout;
    assert!(comment.lines().count() < 40 && comment.contains("30 more prompts"), "{comment}");
}

#[test]
fn the_manual_shows_real_output() {
    let sandbox = desk();
    edit(&sandbox, "app.py", "help desk. ", "help desk. {sla} ");
    let output = sandbox.run(&["diff"]).stdout;
    let manual = fs::read_to_string(crate::common::repository("docs/diff.md")).unwrap();
    let prompt = output.split("\n\n").next().unwrap();
    assert!(manual.replace("\r\n", "\n").contains(prompt), "{output}");
}

#[test]
fn a_marked_question_is_stored_with_its_wrapping_unless_that_is_made_anew() {
    let sandbox = desk();
    edit(
        &sandbox,
        "app.py",
        "\"text\": question",
        r#""text": f"Answer this.\n\nAsked: {question}""#,
    );
    let prompt = only(&sandbox, 0);
    let [before, after] = ["before", "after"].map(|it| prompt[it]["hit_rate"].as_f64().unwrap());
    assert!(before - after < 0.01, "{prompt:#}");
    edit(&sandbox, "app.py", "Answer this.", "Found: {search(question)} at {datetime.now()}");
    edit(&sandbox, "app.py", "import anthropic", "import anthropic\nfrom datetime import datetime");
    assert!(only(&sandbox, 1)["after"]["hit_rate"].as_f64().unwrap() < before - 0.1);
}

#[test]
fn more_fields_of_each_earlier_turn_are_one_change_and_no_longer_a_turn() {
    let turns = r#"*[{"role": m.role, "content": m.text} for m in history]"#;
    let sandbox = committed(&[("app.py", &APP.replace("*history", turns)), ("rules.py", RULES)]);
    edit(&sandbox, "app.py", "m.text", r#"f"{m.author}\n\n{m.text}\n\n{m.footer}""#);
    let prompt = only(&sandbox, 0);
    assert_reason(&prompt, "app.py:15", "the earlier turns are put together in another way");
    let cost = |key: &str| prompt[key]["cost_usd_per_1000"].as_f64().unwrap();
    assert!(cost("after") < cost("before") * 1.05, "{prompt:#}");
}

#[test]
fn a_prompt_whose_files_are_untouched_is_not_listed_when_more_or_less_is_followed() {
    let kit = "class Kit:\n    def export_specs(self):\n        \
        return [{\"name\": \"a\", \"description\": \"Looks it up.\", \"input_schema\": {}}]\n";
    let app = APP.replace("system=system", "tools=offered, system=system");
    let app = app.replace("    newest =", "    offered = sla.export_specs()\n    newest =");
    let sandbox = committed(&[("app.py", &app), ("rules.py", RULES), ("kit.py", kit)]);
    let sent = || {
        sandbox.run(&["plan", "app.py", "--format", "json"]).json()["prompts"][0]["variables"]
            .take()
    };
    let before = sent();
    for name in ["A", "B", "C", "D", "E", "F", "G", "H"] {
        let class =
            format!("class {name}:\n    def export_specs(self):\n        return self.{name}\n");
        sandbox.write(&format!("store_{name}.py"), class);
    }
    assert_ne!(sent(), before);
    assert_same(&sandbox);
}

#[test]
fn a_broken_config_may_be_deleted() {
    let sandbox = committed(&[("app.py", APP), ("rules.py", RULES), ("prefixlint.yaml", "[")]);
    fs::remove_file(sandbox.path("prefixlint.yaml")).unwrap();
    assert_eq!(report(&sandbox, 0)["prompts"], json!([]));
}

#[test]
fn an_edit_that_is_committed_or_only_staged_is_compared_with_the_base() {
    let sandbox = desk();
    sandbox.git(&["checkout", "-qb", "work"]);
    edit(&sandbox, "rules.py", "five", "nine");
    sandbox.git(&["add", "-A"]);
    only(&sandbox, 0);
    sandbox.commit();
    let since_main = sandbox.run(&["diff", "main", "--format", "json"]).json();
    assert_eq!(since_main["prompts"][0]["reasons"][0]["path"], "rules.py");
}
