//! `check` from end to end: selection, exit codes and ignore comments.

use std::process::Stdio;

use prefixlint::files::decode::Encoding;

use crate::common::{Run, Sandbox, command};

pub const CLOCK: &str = "You are a guide.\nIt is {{ current_time }}.\nAnswer briefly.\n";
pub const RULE: &str = "timestamp-in-prefix";

/// Each finding as `path:line rule`, without the notes on unknown variables.
pub fn found(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let report = sandbox.run(&[&["check", "--format", "json"], arguments].concat()).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|one| one["rule"] != "unclassified-variable")
        .map(|one| format!("{}:{} {}", one["path"], one["line"], one["rule"]).replace('"', ""))
        .collect()
}

fn found_in(path: &str, text: &str) -> Vec<String> {
    found(&Sandbox::new(&[(path, text)]), &[])
}

#[test]
fn the_exit_code_follows_fail_on() {
    let sandbox = Sandbox::new(&[("prompts/system.j2", CLOCK)]);
    let code = |arguments: &[&str]| sandbox.run(&[&["check"], arguments].concat()).code;
    assert_eq!([code(&[]), code(&["--fail-on", "error"]), code(&["--format", "sarif"])], [1, 0, 1]);
    sandbox.write("prefixlint.yaml", format!("rules: {{{RULE}: note}}"));
    assert_eq!([code(&[]), code(&["--fail-on", "note"])], [0, 1]);
    sandbox.write("prefixlint.yaml", format!("rules: {{{RULE}: off}}"));
    assert_eq!(found(&sandbox, &[]), [""; 0]);
}

#[test]
fn notes_are_counted_unless_asked_for_or_a_file_is_named() {
    let sandbox =
        Sandbox::new(&[("prompts/system.j2", "You are a guide. Today is {{ current_date }}.")]);
    let plain = sandbox.run(&["check"]).stdout;
    assert!(plain.starts_with("Checked 1 prompt: no problems. 1 note hidden"), "{plain}");
    assert!(plain.contains("Model: no model is named"), "{plain}");
    for argument in ["--notes", "prompts/system.j2"] {
        assert!(sandbox.run(&["check", argument]).stdout.starts_with("note["));
    }
}

#[test]
fn a_named_file_is_a_prompt_wherever_it_lies() {
    let text =
        "Today it is {{ current_time }}, so greet people to suit.\nKeep the answers short.\n";
    let workflow = format!("jobs:\n  greet:\n    prompt: {text:?}\n");
    let chart = "name: {{ .Values.name }}\n{{- end }}: [\n";
    let labels =
        r#"{"systemPrompt": "You are a guide with {n, plural, other {# tools}} {{ now }}"}"#;
    let others = [
        ("README.md", text),
        ("locales/en.json", labels),
        (".github/workflows/a.yml", &workflow),
        ("a.yaml", chart),
    ];
    let sandbox = Sandbox::new(&[[("texts/greeting.md", text)].as_slice(), &others].concat());
    assert_eq!(found(&sandbox, &["texts/greeting.md"]), [format!("texts/greeting.md:1 {RULE}")]);
    assert_eq!(found(&sandbox, &["--changed", "texts/greeting.md"]), [""; 0]);
    for (path, _) in others {
        let run = sandbox.run(&["check", path]);
        assert!(run.code == 0 && run.stdout.starts_with("No prompt was seen"), "{run:?}");
    }
}

#[test]
fn an_include_that_is_not_found_is_listed_and_fails_no_run() {
    let template = "You are a guide.\n{% include 'gone.j2' %}{% include 'may.j2' ignore missing %}";
    let run = Sandbox::new(&[("prompts/system.j2", template)]).run(&["check", "prompts/system.j2"]);
    let expected = "Skipped part of prompts/system.j2: line 2, column 12: `gone.j2` is not in the \
                    project, so the prompt is judged without it\nChecked 1 prompt: no problems.\n";
    assert!(run.code == 0 && run.stdout.starts_with(expected), "{run:?}");
}

#[test]
fn a_broken_partial_is_named_for_the_file_that_includes_it() {
    let files = [("prompts/system.j2", "{% include 'bits/a.j2' %}"), ("bits/a.j2", "\n{% if a %}")];
    let sandbox = Sandbox::new(&files);
    for (arguments, code) in
        [(["--notes", "prompts/system.j2"], 2), (["--changed", "bits/a.j2"], 2)]
    {
        let run = sandbox.run(&[&["check"], arguments.as_slice()].concat());
        let is_said = run.stdout.starts_with("Skipped prompts/system.j2: bits/a.j2:2:1: ");
        assert!(run.code == code && is_said, "{run:?}");
    }
}

#[test]
fn lines_that_end_in_cr_alone_are_not_taken_for_one() {
    let text = CLOCK.replace('\n', "\r");
    assert_eq!(found_in("prompts/a.j2", &text), [format!("prompts/a.j2:2 {RULE}")]);
    let run = Sandbox::new(&[("prompts/a.j2", &format!("\u{feff}{text}"))]).run(&["check"]);
    assert!(run.stdout.starts_with("Skipped prompts/a.j2: its lines end in CR alone"), "{run:?}");
}

#[test]
fn a_large_data_file_is_listed_unless_it_is_named() {
    let padding = format!("padding: {}\n", "x".repeat(1 << 20));
    let prompts = format!("system_prompt: {CLOCK:?}\n{padding}");
    let sandbox = Sandbox::new(&[("app.yaml", &prompts), ("table.yaml", &padding)]);
    let skipped = &sandbox.run(&["check", "--format", "json"]).json()["skipped"];
    assert_eq!((&skipped[0]["path"], skipped.get(1)), (&"app.yaml".into(), None));
    assert!(skipped[0]["reason"].as_str().unwrap().starts_with("over 1 MiB"));
    assert_eq!(found(&sandbox, &["app.yaml"]), [format!("app.yaml:1 {RULE}")]);
}

#[test]
fn a_named_file_without_a_prompt_is_pointed_out() {
    let sandbox = Sandbox::new(&[("sums.py", "total = 1 + 2")]);
    assert!(
        sandbox.run(&["check", "sums.py"]).stdout.starts_with("No prompt was seen in sums.py.")
    );
    assert_eq!(sandbox.run(&["check", "--changed", "sums.py"]).stdout, "Found no prompts.\n");
}

#[test]
fn a_path_selects_the_findings_whose_trail_passes_through_it() {
    let sandbox = Sandbox::new(&[
        ("prompts/system.j2", "{% include 'parts/head.j2' %}\nAnswer briefly."),
        ("prompts/parts/head.j2", CLOCK),
        ("prompts/other_system.j2", "You are a poet."),
        ("README.md", "# Guide"),
    ]);
    let expected = [format!("prompts/parts/head.j2:2 {RULE}")];
    assert_eq!(found(&sandbox, &["prompts/parts/head.j2"]), expected);
    assert_eq!(found(&sandbox, &["prompts/system.j2"]), expected);
    assert_eq!(found(&sandbox, &["prompts/other_system.j2"]), [""; 0]);
    assert_eq!(found(&sandbox, &["--changed", "README.md"]), [""; 0]);
    sandbox.write("prefixlint.yaml", "model: gpt-5");
    assert_eq!(found(&sandbox, &["--changed", "prefixlint.yaml"]), expected);
}

#[test]
fn a_changed_partial_reports_what_it_breaks_in_its_includer() {
    let system = "You help {{ user_name }}.\n{% include 'rules.j2' %}";
    let rules = "Answer from the manual, and name the page that you used.\n".repeat(120);
    let sandbox = Sandbox::new(&[("prompts/system.j2", system), ("prompts/rules.j2", "Be kind.")]);
    assert_eq!(sandbox.run(&["check", "--changed", "prompts/rules.j2"]).code, 0);
    sandbox.write("prompts/rules.j2", rules);
    assert_eq!(
        found(&sandbox, &["--changed", "prompts/rules.j2"]),
        ["prompts/system.j2:1 principal-in-prefix"]
    );
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let sandbox = Sandbox::new(&[]);
    let text = CLOCK.replace("It is", "现在是 🕑");
    let report = |bytes: Vec<u8>| {
        sandbox.write("prompts/system.j2", bytes);
        sandbox.run(&["check"]).stdout
    };
    let clean = report(text.clone().into());
    assert!(clean.contains("prompts/system.j2:2:"), "{clean}");
    for encoding in [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16Le, Encoding::Utf16Be] {
        assert_eq!(report(encoding.encode(&text.replace('\n', "\r\n"))), clean, "{encoding:?}");
    }
}

#[test]
fn an_ignore_comment_covers_its_line_or_the_next() {
    let comment = format!("{{# prefixlint: ignore[{RULE}] one call a day #}}");
    let above = CLOCK.replace("It is", &format!("{comment}\nIt is"));
    let beside = CLOCK.replace("}}.", &format!("}}}}. {comment}"));
    assert_eq!(found_in("prompts/system.j2", &above), [""; 0]);
    assert_eq!(found_in("prompts/system.j2", &beside), [""; 0]);

    let elsewhere = format!("You are a guide.\n{comment}\nBe kind.\n{CLOCK}");
    let expected =
        [format!("prompts/system.j2:5 {RULE}"), "prompts/system.j2:2 unused-ignore".to_owned()];
    assert_eq!(found_in("prompts/system.j2", &elsewhere), expected);
}

#[test]
fn an_ignore_comment_at_the_boundary_leaves_the_findings_above_it() {
    let text = format!("{CLOCK}Sent {{{{ timestamp }}}}. {{# prefixlint: ignore[{RULE}] #}}");
    assert_eq!(found_in("prompts/system.j2", &text), [format!("prompts/system.j2:2 {RULE}")]);
}

#[test]
fn a_long_secret_is_masked_to_its_end() {
    let text = format!("{CLOCK}token: {}\nBe kind.", "ab12".repeat(5000));
    let output = Sandbox::new(&[("prompts/system.j2", &text)]).run(&["check"]).stdout;
    assert!(output.contains("token: ****") && !output.contains("ab12"), "{output}");
    assert!(!prefixlint::base::secret::mask(&text).contains("ab12"));
}

#[test]
fn a_secret_is_masked_though_only_the_decoded_text_shows_it() {
    let text = "system_prompt: >\n  You are a guide. The password is\n  hunter22x if asked.\n";
    let output = Sandbox::new(&[("prompts.yaml", text)]).run(&["check"]).stdout;
    assert!(output.contains("********* if asked") && !output.contains("hunter"), "{output}");
}

#[test]
fn an_ignore_comment_covers_a_string_that_can_hold_none() {
    let comment = format!("# prefixlint: ignore[{RULE}] one call a day");
    let yaml = format!("{comment}\nsystem_prompt: |\n  {}", CLOCK.replace('\n', "\n  "));
    let python = format!(
        "from datetime import datetime\nSYSTEM_PROMPT = f\"\"\"You are a guide.\n\
         It is {{datetime.now()}}.\nAnswer briefly.\n\"\"\"  {comment}\n"
    );
    for (path, text) in [("prompts.yaml", yaml), ("app.py", python)] {
        assert_eq!(found_in(path, &text.replace(&comment, "")).len(), 1, "{path}");
        assert_eq!(found_in(path, &text), [""; 0], "{path}");
    }
}

#[test]
fn a_comment_that_has_no_effect_is_reported() {
    let text = "You are a guide.\n{# prefixlint: brakepoint #}\n{# prefixlint: ignore[ttl-ordr] #}";
    let run = Sandbox::new(&[("prompts/system.j2", text)]).run(&["check", "--format", "concise"]);
    let start = "warning[invalid-directive]: this comment has no effect: unknown";
    let expected = format!(
        "prompts/system.j2:2:4: {start} directive `brakepoint`; did you mean `breakpoint`?\n\
         prompts/system.j2:3:4: {start} rule `ttl-ordr`; did you mean `ttl-order`?\n"
    );
    assert_eq!((run.code, run.stdout), (1, expected));
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new(&[]);
    (0..60).for_each(|number| sandbox.write(&format!("prompts/{number}/system.j2"), CLOCK));
    for format in ["text", "json", "sarif"] {
        let [one, many] = ["1", "8"].map(|threads| {
            let mut command = command(&sandbox.path(""));
            Run::of(command.env("RAYON_NUM_THREADS", threads).args(["check", "--format", format]))
                .stdout
        });
        assert!(one == many && one.matches("system.j2").count() >= 60, "{format}");
    }
}

#[test]
fn a_closed_pipe_is_silent_and_keeps_the_exit_code() {
    let sandbox = Sandbox::new(&[("prompts/system.j2", CLOCK)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(command(&sandbox.path("")).arg("check").stdout(Stdio::from(writer)));
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn colour_is_used_only_when_wanted() {
    let sandbox = Sandbox::new(&[("prompts/system.j2", CLOCK)]);
    let mut forced = command(&sandbox.path(""));
    forced.arg("check").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1");
    assert!(Run::of(&mut forced).stdout.contains('\u{1b}'));
    assert!(!sandbox.run(&["check"]).stdout.contains('\u{1b}'));
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Sandbox::new(&[]).run(&["completions", shell]).stdout.contains("write-baseline"));
    }
}
