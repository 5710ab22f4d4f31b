//! The command: its inputs, its exit codes, and what its reports may show.

use std::fs::File;

use super::*;
use crate::common::{Run, command, repository, run_in};

const TEMPLATE: &str = "You are the help desk of a small shipping firm.\n\
    Answer in the language of the question, and keep it short.\n\
    The time is {{ now }}.\n";

fn log(model: &str) -> String {
    lines((0..6).map(|number: usize| {
        let head = TEMPLATE.replace("{{ now }}", &format!("09:1{number}"));
        let user = format!("person{}@example.com", number % 2);
        let system = format!("{head}User: <b>{user}\u{1b}[2J\n{}", handbook("returns", 150));
        let request = claude(vec![marked(system, "5m")], vec![turn("user", "My private question")]);
        with(at(number as f64, with(request, json!({"model": model}))), json!({"user": user}))
    }))
}

#[test]
fn the_example_log_is_reported() {
    let run = run_in(&repository("fixtures/replay"), &["replay", "support.jsonl"]);
    assert_eq!(run.code, 0);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn folders_and_standard_input_are_read() {
    let log = log(SONNET);
    let sandbox = Sandbox::new(&[
        ("logs/a.JSONL", &log),
        ("logs/old/b.log.1", &log),
        ("logs/README.md", "x"),
    ]);
    let counts = |run: Run| [&run.json()["requests"], &run.json()["unreadable"]].map(Value::clone);
    assert_eq!(counts(sandbox.run(&["replay", "logs", "logs/a.JSONL", "--format=json"])), [12, 0]);
    let mut piped = command(&sandbox.path(""));
    piped
        .args(["replay", "-", "--format=json"])
        .stdin(File::open(sandbox.path("logs/a.JSONL")).unwrap());
    assert_eq!(counts(Run::of(&mut piped)), [6, 0]);
}

#[test]
fn exit_codes() {
    let leak = log(SONNET).replace("<b>person1", "<b>person0");
    let sandbox = Sandbox::new(&[
        ("a.jsonl", &log(SONNET)),
        ("leak.jsonl", &leak),
        ("junk.jsonl", "hello\n"),
    ]);
    let code = |arguments: &[&str]| sandbox.run(&[&["replay"], arguments].concat()).code;
    assert_eq!(code(&["a.jsonl", "--min-hit-rate", "0"]), 0);
    assert_eq!(code(&["a.jsonl", "--min-hit-rate", "50%"]), 1);
    assert_eq!(code(&["leak.jsonl"]), 1);
    assert_eq!(code(&["a.jsonl", "--min-hit-rate", "50"]), 2);
    assert_eq!(code(&["absent.jsonl"]), 2);
    let junk = sandbox.run(&["replay", "junk.jsonl"]);
    assert_eq!(junk.code, 2);
    assert!(junk.stderr.contains("1 record not valid JSON, first at junk.jsonl:1"), "{junk:?}");
}

#[test]
fn the_model_can_be_swapped() {
    let sandbox = Sandbox::new(&[("a.jsonl", &log(SONNET))]);
    let report =
        sandbox.run(&["replay", "a.jsonl", "--format=json", "--model=claude-haiku-4-5"]).json();
    assert_eq!(
        (rules(&report), &report["prompts"][0]["model"]),
        (vec!["prefix-too-short"], &json!("claude-haiku-4-5"))
    );
}

#[test]
fn no_report_quotes_the_log_unasked_and_text_stays_text() {
    let sandbox = Sandbox::new(&[("a.jsonl", &log("claude-sonnet-4-6-<script>\u{1b}[2J"))]);
    for format in ["text", "json", "html"] {
        let report = sandbox.run(&["replay", "a.jsonl", "--format", format]).stdout;
        for private in ["person", "09:1", "private", "help desk", "\u{1b}"] {
            assert!(!report.contains(private), "{format} has {private:?}");
        }
    }
    let page = sandbox.run(&["replay", "a.jsonl", "--format=html", "--show-values"]).stdout;
    assert!(page.contains("The time is 09:11") && page.contains("&lt;b&gt;person1"), "{page}");
    assert!(!page.contains("<script") && !page.contains('\u{1b}'));
}

#[test]
fn inside_a_project_a_cause_has_its_line() {
    let template = format!("{TEMPLATE}User: {{{{ user.email }}}}\n{}", handbook("returns", 150));
    let sandbox = Sandbox::new(&[("a.jsonl", &log(SONNET)), ("prompts/system.j2", &template)]);
    let report = sandbox.run(&["replay", "a.jsonl", "--format=json"]).json();
    let source = |rule: &str| {
        let cause = report["causes"].as_array().unwrap().iter().find(|it| it["rule"] == rule);
        cause.unwrap()["places"][0]["source"].clone()
    };
    assert_eq!(source("timestamp-in-prefix"), json!({"path": "prompts/system.j2", "line": 3}));
    assert_eq!(source("principal-in-prefix"), json!({"path": "prompts/system.j2", "line": 4}));
}

#[test]
fn in_code_a_cause_has_the_line_of_check_and_not_that_of_the_call() {
    let code = format!(
        r#"import anthropic, datetime
def head():
    return f"It is {{datetime.datetime.now()}}. "
def ask(question):
    system = head() + RULES
    return anthropic.Anthropic().messages.create(
        model="{SONNET}",
        system=[{{"type": "text", "text": system, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": question}}],
    )
RULES = """{}"""
"#,
        handbook("returns", 150)
    );
    let log = lines((0..4).map(|number| {
        let system = format!("It is 2026-10-01 09:00:0{number}. {}", handbook("returns", 150));
        at(number, claude(vec![marked(system, "5m")], vec![turn("user", "Hi")]))
    }));
    let sandbox = Sandbox::new(&[("a.jsonl", &log), ("app.py", &code)]);
    let report = sandbox.run(&["replay", "a.jsonl", "--format=json"]).json();
    assert_eq!(report["causes"][0]["places"][0]["source"], json!({"path": "app.py", "line": 3}));
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let sandbox = Sandbox::new(&[("a.jsonl", &log(SONNET).repeat(100))]);
    let on = |threads| {
        let mut command = command(&sandbox.path(""));
        Run::of(
            command.args(["replay", "a.jsonl", "--format=json"]).env("RAYON_NUM_THREADS", threads),
        )
        .stdout
    };
    assert_eq!(on("1"), on("7"));
}
