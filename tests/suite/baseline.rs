//! Baselines: what they accept, what stays new, and what writing one keeps.

use serde_json::json;

use crate::check::{CLOCK, RULE, found};
use crate::common::{Run, Sandbox, command};

const APP: &str = "from datetime import datetime\n\
                   def build_system_prompt():\n    return f'You are a guide. It is {datetime.now()}.'\n";

/// A project whose present findings are all accepted.
fn accepted(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    assert_eq!(sandbox.run(&["check"]).code, 1);
    sandbox.write("prefixlint.yaml", "baseline: base.json");
    assert_eq!(sandbox.run(&["check", "--write-baseline", "base.json"]).code, 0);
    sandbox
}

fn passes_with(sandbox: &Sandbox, path: &str, text: &str) -> bool {
    sandbox.write(path, text);
    sandbox.run(&["check"]).code == 0
}

#[test]
fn a_baseline_accepts_old_findings_wherever_their_lines_move() {
    let sandbox = Sandbox::new(&[("prompts/system.j2", CLOCK)]);
    assert_eq!(sandbox.run(&["check", "--write-baseline", "base.json"]).code, 0);
    let entry = format!(
        r#"{{"path":"prompts/system.j2","rule":"{RULE}","symbol":"","variable":"current_time","severity":"warning","prompt":"prompts/system.j2"}}"#
    );
    let written = format!("{{\n  \"version\": 1,\n  \"findings\": [\n    {entry}\n  ]\n}}\n");
    assert_eq!(sandbox.read("base.json"), written);

    sandbox.write("prompts/system.j2", format!("Hello.\n\n{CLOCK}It was {{{{ timestamp }}}}."));
    let new = [format!("prompts/system.j2:6 {RULE}")];
    assert_eq!(found(&sandbox, &["--baseline", "base.json"]), new);
    sandbox.write("prefixlint.yaml", "baseline: base.json");
    let from_below = Run::of(command(&sandbox.path("prompts")).arg("check")).stdout;
    assert!(from_below.contains("1 warning. 1 finding in the baseline."), "{from_below}");
}

#[test]
fn a_note_in_the_baseline_does_not_accept_the_warning_that_it_becomes() {
    let config = format!("rules: {{{RULE}: note}}");
    let sandbox = Sandbox::new(&[("prompts/system.j2", CLOCK), ("prefixlint.yaml", &config)]);
    sandbox.run(&["check", "--write-baseline", "base.json"]);
    assert_eq!(found(&sandbox, &["--baseline", "base.json"]), [""; 0]);
    sandbox.write("prefixlint.yaml", "");
    assert_eq!(sandbox.run(&["check", "--baseline", "base.json"]).code, 1);
}

#[test]
fn writing_a_baseline_loses_nothing_that_was_not_checked() {
    let sandbox = Sandbox::new(&[("prompts/a/system.j2", CLOCK), ("prompts/b/system.j2", CLOCK)]);
    sandbox.run(&["check", "--write-baseline", "base.json"]);
    sandbox.write("prompts/a/system.j2", "You are a guide.");
    sandbox.run(&["check", "prompts/a", "--write-baseline", "base.json"]);
    let written = sandbox.read("base.json");
    assert!(!written.contains("prompts/a") && written.contains("prompts/b"), "{written}");

    assert_eq!(sandbox.run(&["check", "--write-baseline", "prompts/b/system.j2"]).code, 2);
    assert_eq!(sandbox.read("prompts/b/system.j2"), CLOCK);
}

#[test]
fn a_baseline_that_cannot_be_used_stops_the_run() {
    let sandbox = Sandbox::new(&[("new.json", r#"{"version": 2, "findings": {}}"#)]);
    for (path, cause) in [("new.json", "it has version 2"), ("absent.json", "absent.json")] {
        let run = sandbox.run(&["check", "--baseline", path]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:#?}");
    }
}

#[test]
fn a_new_prompt_or_value_at_an_accepted_place_is_new() {
    let system = "You are a guide.\n{% include '_clock.j2' %}\nAnswer briefly.";
    let clock = ("prompts/_clock.j2", "It is {{ current_time }}.");
    let sandbox = accepted(&[("prompts/a_system.j2", system), clock]);
    let below = system.replace("{% include", "{# prefixlint: breakpoint #}\n{% include");
    assert!(passes_with(&sandbox, "prompts/b_system.j2", &below));
    assert!(!passes_with(&sandbox, "prompts/b_system.j2", system));
    assert!(sandbox.run(&["check"]).stdout.contains("it is new in this prompt"));

    let sandbox = accepted(&[("prompts/a_system.j2", system), clock]);
    assert!(!passes_with(&sandbox, clock.0, "It is {{ current_time }} or {{ timestamp }}."));
}

#[test]
fn a_renamed_function_keeps_its_entry_and_another_does_not_get_it() {
    let sandbox = accepted(&[("app.py", APP)]);
    let other = APP.replace("build_", "make_");
    assert!(passes_with(&sandbox, "app.py", &other));
    assert!(!passes_with(&sandbox, "app.py", &(other + &APP.replace("{datetime.now()}", "day"))));
}

#[test]
fn another_secret_in_the_same_place_is_new() {
    let [first, second] =
        ["q7Lm2Zr9Tb4Wc8Nd1Vf6Hs3K", "Hs3K1Vf6c8NdTb4W2Zr9q7Lm"].map(|it| format!("ghp_{it}"));
    let text = |keys: &str| format!("const systemPrompt = `You are a guide. Use {keys} to push.`;");
    let sandbox = accepted(&[("app.ts", &text(&first))]);
    assert!(!sandbox.read("base.json").contains("q7Lm"));
    assert!(passes_with(&sandbox, "app.ts", &format!("\n\n{}", text(&first))));
    assert!(!passes_with(&sandbox, "app.ts", &text(&second)));
    assert!(!passes_with(&sandbox, "app.ts", &text(&format!("{first} or {second}"))));
}

#[test]
fn an_item_of_a_list_keeps_its_entry_wherever_it_moves() {
    let faulty = format!("  - system_prompt: {CLOCK:?}\n");
    let clean = "  - system_prompt: You are a poet today.\n";
    let sandbox = accepted(&[("prompts.yaml", &format!("agents:\n{faulty}"))]);
    assert!(passes_with(&sandbox, "prompts.yaml", &format!("agents:\n{clean}{faulty}")));
    assert!(!passes_with(&sandbox, "prompts.yaml", &format!("agents:\n{faulty}{faulty}")));
}

#[test]
fn writing_keeps_the_entries_that_a_skipped_file_may_hide() {
    let app = "from clock import stamp\nsystem_prompt = f'You are a guide. {stamp()}'";
    let helper = ("clock.py", "import time\ndef stamp():\n    return time.time()");
    let sandbox = accepted(&[("app.py", app), helper, ("prompts/system.j2", CLOCK)]);
    let rewritten = || {
        sandbox.run(&["check", "--write-baseline", "base.json"]);
        sandbox.read("base.json").matches(RULE).count()
    };
    sandbox.write(helper.0, "def stamp(:");
    sandbox.write("prompts/system.j2", "{% if a %}");
    assert_eq!(rewritten(), 2);
    sandbox.write("prompts/system.j2", "You are a guide.");
    assert_eq!(rewritten(), 1);
}

#[test]
fn an_entry_of_the_first_release_holds_however_its_finding_is_now_reported() {
    let system = "You are a guide.\n{% include '_clock.j2' %}\nAnswer briefly.";
    let clock = ("prompts/_clock.j2", "It is {{ current_time }} or {{ timestamp }}.");
    let list = format!("- system_prompt: You are a poet today.\n- system_prompt: {CLOCK:?}");
    let files = [
        ("app.py", APP),
        ("prompts/a_system.j2", system),
        ("prompts/b_system.j2", system),
        clock,
        ("prompts.yaml", &list),
    ];
    let sandbox = accepted(&files);
    let entries = [
        ("app.py", "ask", "now"),
        (clock.0, "", "current_time"),
        ("prompts.yaml", "[0].system_prompt", "current_time"),
    ];
    let entry = |(path, symbol, variable)| json!({"path": path, "rule": RULE, "symbol": symbol, "variable": variable, "severity": "warning"});
    let stored = json!({"version": 1, "findings": entries.map(entry)});
    assert!(passes_with(&sandbox, "base.json", &stored.to_string()));
    assert!(!passes_with(&sandbox, "app.py", &format!("{APP}{}", APP.replace("build_", "make_"))));
    assert!(!passes_with(&sandbox, "app.py", &APP.replace("datetime.now()", "datetime.utcnow()")));
}

#[test]
fn the_projects_of_a_monorepo_share_one_baseline() {
    share_one_baseline(&Sandbox::new(&[]));
    let without_git = Sandbox::new(&[]);
    std::fs::remove_dir(without_git.path(".git")).unwrap();
    share_one_baseline(&without_git);
}

fn share_one_baseline(sandbox: &Sandbox) {
    sandbox.write("prompts/system.j2", CLOCK);
    for service in ["desk", "desk-2", "desk/inner"] {
        sandbox.write(&format!("{service}/prefixlint.yaml"), "");
        sandbox.write(&format!("{service}/prompts/system.j2"), CLOCK);
    }
    let write = || {
        sandbox.run(&["check", "--write-baseline", "base.json"]);
        sandbox.read("base.json").matches(RULE).count()
    };
    assert_eq!(write(), 4);
    assert_eq!(found(sandbox, &["--baseline", "base.json"]), [""; 0]);
    // The outer project must not take the entry of a skipped file for fixed.
    sandbox.write("desk/prompts/system.j2", format!("{CLOCK}{{% if %}}"));
    sandbox.write("desk-2/prompts/system.j2", "You are a guide.");
    assert_eq!(write(), 3);
    assert!(!sandbox.read("base.json").contains("desk-2"));
    sandbox.write("desk-2/prompts/system.j2", CLOCK);
    let new = [format!("desk-2/prompts/system.j2:2 {RULE}")];
    assert_eq!(found(sandbox, &["--baseline", "base.json", "desk-2"]), new);
}
