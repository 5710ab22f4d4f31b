//! `check --fix`, `--unsafe-fixes` and `--diff`.

use std::fs;
use std::process::Command;

use prefixlint::check::whole_project;
use prefixlint::files::decode::Encoding;
use prefixlint::fix::{self, Options};
use prefixlint::model::Severity;
use prefixlint::project::Project;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::common::{Sandbox, assert_generated, repository};

const ALL: &[&str] = &["check", "--fix", "--unsafe-fixes"];
const DIFF: &[&str] = &["check", "--diff", "--unsafe-fixes"];
const PATH: &str = "prompts/system.j2";
const WRONG: &str = "You are a guide.\n\nThe time is {{ current_time }}.\n\nAnswer briefly.\n";
const RIGHT: &str = "You are a guide.\n\nAnswer briefly.\n\n{# prefixlint: breakpoint -#}\nThe time is {{ current_time }}.\n";

#[test]
fn the_fixtures_are_fixed_once_and_for_all() {
    let sandbox = Sandbox::new(&[]);
    let before = repository("fixtures/fixes/before");
    let files = ignore::Walk::new(&before).flatten().filter(|entry| entry.path().is_file());
    let paths: Vec<_> = files.map(|it| prefixlint::files::relative(it.path(), &before)).collect();
    paths.iter().for_each(|path| sandbox.write(path, fs::read(before.join(path)).unwrap()));
    let run = sandbox.run(ALL);
    assert_eq!(run.code, 0, "{}{}", run.stderr, run.stdout);
    for path in &paths {
        assert_generated(&format!("fixtures/fixes/after/{path}"), &sandbox.read(path));
    }
    assert!(sandbox.run(ALL).stderr.contains("Nothing was fixed"));
}

#[test]
fn text_moves_only_when_asked() {
    let sandbox = Sandbox::new(&[(PATH, WRONG)]);
    let run = sandbox.run(&["check", "--fix"]);
    assert!(run.code == 1 && run.stderr.contains("--unsafe-fixes"), "{run:#?}");
    assert_eq!(sandbox.read(PATH), WRONG);
    let run = sandbox.run(ALL);
    assert!(run.code == 0 && run.stderr.contains("have your code send a breakpoint"), "{run:#?}");
    assert_eq!(sandbox.read(PATH), RIGHT);
}

#[test]
fn line_ends_and_encoding_stay() {
    let with_crlf = [Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16Le, Encoding::Utf16Be];
    let with_crlf = with_crlf.into_iter().map(|encoding| (encoding, "\r\n"));
    for (encoding, line_end) in with_crlf.chain([(Encoding::Utf8, "\r")]) {
        let saved = |text: &str| encoding.encode(&text.replace('\n', line_end));
        let sandbox = Sandbox::new(&[]);
        sandbox.write(PATH, saved(WRONG));
        sandbox.run(ALL);
        assert_eq!(fs::read(sandbox.path(PATH)).unwrap(), saved(RIGHT), "{encoding:?}");
    }
}

#[cfg(unix)]
#[test]
fn the_mode_stays_and_a_read_only_file_is_left_alone() {
    use std::os::unix::fs::PermissionsExt;
    for (mode, expected) in [(0o750, RIGHT), (0o444, WRONG)] {
        let sandbox = Sandbox::new(&[(PATH, WRONG)]);
        fs::set_permissions(sandbox.path(PATH), fs::Permissions::from_mode(mode)).unwrap();
        sandbox.run(ALL);
        assert_eq!(sandbox.read(PATH), expected);
        assert_eq!(sandbox.path(PATH).metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[cfg(unix)]
#[test]
fn a_file_with_another_hard_link_is_left_alone() {
    let sandbox = Sandbox::new(&[(PATH, WRONG)]);
    fs::hard_link(sandbox.path(PATH), sandbox.path("copy")).unwrap();
    let run = sandbox.run(ALL);
    assert!(run.code == 1 && run.stderr.contains("hard link"), "{run:#?}");
    assert_eq!([sandbox.read(PATH), sandbox.read("copy")], [WRONG; 2]);
}

#[test]
fn a_file_that_changed_since_it_was_read_is_left_alone() {
    let sandbox = Sandbox::new(&[(PATH, "Someone else's edit.\n")]);
    let mut project = Project::in_memory([(PATH, WRONG)]);
    project.root = sandbox.path("");
    let findings = whole_project(&project, None).1;
    let fixed = fix::run(&mut project, &findings, Options { unsafe_fixes: true, model: None });
    let error = fix::write::all(&project, &fixed).unwrap_err();
    assert!(format!("{error:#}").contains("changed since it was read"));
    assert_eq!(sandbox.read(PATH), "Someone else's edit.\n");
    assert_eq!(fs::read_dir(sandbox.path("prompts")).unwrap().count(), 1);
}

#[test]
fn git_takes_the_patch() {
    let path = "prompts/a system prompt.j2";
    let variants: [fn(&str) -> String; 3] = [
        |text| text.to_owned(),
        |text| text.trim_end().to_owned(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ];
    for saved in variants {
        let sandbox = Sandbox::new(&[(path, &saved(WRONG))]);
        let run = sandbox.run(DIFF);
        assert_eq!((run.code, sandbox.read(path)), (1, saved(WRONG)));
        sandbox.write("fix.patch", &run.stdout);
        let mut git = Command::new("git");
        git.current_dir(sandbox.path("")).args(["-c", "core.autocrlf=false", "apply", "fix.patch"]);
        // These tests need only Rust.
        let Ok(applied) = git.output() else { return };
        assert_eq!(sandbox.read(path), saved(RIGHT), "{applied:?}");
    }
}

#[test]
fn a_patch_never_shows_a_secret() {
    let key = ["sk-", "Qm7Zt2Lx9Vb4Nc8Rk3Wd6Hp1"].concat();
    let sandbox =
        Sandbox::new(&[(PATH, &WRONG.replace("briefly", &format!("with the key {key}")))]);
    let run = sandbox.run(DIFF);
    assert!(!run.stdout.contains(&key) && run.stderr.contains("would show a secret"), "{run:#?}");
}

#[test]
fn accepted_and_unselected_files_stay() {
    let other = "prompts/other_system.j2";
    let sandbox = Sandbox::new(&[(PATH, WRONG), (other, WRONG)]);
    sandbox.run(&[ALL, &[PATH]].concat());
    assert_eq!((sandbox.read(PATH), sandbox.read(other)), (RIGHT.to_owned(), WRONG.to_owned()));
    sandbox.run(&["check", "--write-baseline", "accepted.json"]);
    sandbox.run(&[ALL, &["--baseline", "accepted.json"]].concat());
    assert_eq!(sandbox.read(other), WRONG);
}

const NO_COMMENTS: &str = "prompts/[v2] system.txt";
const ENTRY: &str = r#"- {path: "/prompts/[[]v2[]] system.txt", before: "search_results"}"#;

/// A `str.format` prompt in its wrong and its right order.
fn without_comments() -> [String; 2] {
    let rules = "Name the shelf on which each book stands.\n".repeat(30);
    let (role, found) = ("You are a guide.\n", "Found: {search_results}\n");
    [[role, found, &rules], [role, &rules, found]].map(|paragraphs| paragraphs.join("\n"))
}

#[test]
fn without_comments_the_config_declares_the_breakpoint() {
    let [wrong, right] = without_comments();
    for (before, after) in [
        (None, "breakpoints:\n  ENTRY\n"),
        (
            Some("breakpoints:\n- path: '*.txt'\n  ttl: 1h\n"),
            "breakpoints:\n- before: \"search_results\"\n  path: '*.txt'\n  ttl: 1h\n",
        ),
        (Some("# Ours\r\nexclude: [a]"), "# Ours\r\nexclude: [a]\r\nbreakpoints:\r\n  ENTRY\r\n"),
        (Some("breakpoints: # b\n- path: b\n"), "breakpoints: # b\nENTRY\n- path: b\n"),
        (Some("breakpoints:\nexclude: [a]\n"), "breakpoints:\n  ENTRY\nexclude: [a]\n"),
    ] {
        let sandbox = Sandbox::new(&[(NO_COMMENTS, &wrong)]);
        before.into_iter().for_each(|config| sandbox.write("prefixlint.yaml", config));
        assert_eq!(sandbox.run(DIFF).stdout.contains("--- /dev/null"), before.is_none());
        let run = sandbox.run(ALL);
        assert!(run.code == 0 && run.stderr.contains("send a breakpoint"), "{run:#?}");
        assert_eq!(sandbox.read(NO_COMMENTS), right);
        assert_eq!(sandbox.read("prefixlint.yaml"), after.replace("ENTRY", ENTRY));
        assert!(sandbox.run(ALL).stderr.contains("Nothing was fixed"));
    }
}

#[test]
fn nothing_moves_when_the_config_cannot_take_the_entry() {
    let [wrong, _] = without_comments();
    for (config, path, reason) in [
        ("breakpoints: [{path: b}]\n", ".", "`breakpoints`"),
        ("exclude: [a]\n", NO_COMMENTS, "not among the paths"),
    ] {
        let sandbox = Sandbox::new(&[(NO_COMMENTS, &wrong), ("prefixlint.yaml", config)]);
        let run = sandbox.run(&[ALL, &[path]].concat());
        assert!(run.code == 1 && run.stderr.contains(reason), "{run:#?}");
        assert_eq!([sandbox.read(NO_COMMENTS), sandbox.read("prefixlint.yaml")], [&wrong, config]);
    }
}

#[test]
fn a_short_partial_leaves_the_comment_to_its_includer() {
    let partial = "Give times in UTC.\n\nThe time is {{ current_time }}.\n";
    let includer = "You are a guide.\n\n{% include '_clock.j2' %}\n\nBe brief.\n";
    let sandbox = Sandbox::new(&[(PATH, includer), ("prompts/_clock.j2", partial)]);
    assert_eq!(sandbox.run(ALL).code, 0);
    assert_eq!(sandbox.read("prompts/_clock.j2"), partial);
    assert!(sandbox.read(PATH).contains("breakpoint -#}\n{% include"));
}

#[test]
fn a_declined_fix_says_why_and_what_to_do() {
    let python = |body: &str| {
        format!(
            "import os\n\ndef system_prompt(tags: set, names: set[str]):\n    return f\"You are a guide to {{{body}}}.\"\n"
        )
    };
    for (path, text, reason) in [
        (PATH, "You are a guide.\n\n{% set tone = 'dry' %}It is {{ current_time }}.\n\nBe {{ tone }}.\n".to_owned(), "sets `tone`"),
        (PATH, "You are a guide.\n\nIt is {{ current_time -}}\n\n.\n\nBe brief.\n".to_owned(), "join lines"),
        ("prompts/system.txt", WRONG.replace("{{ ", "{").replace(" }}", "}"), "too little fixed text"),
        ("app.py", python("', '.join(str(tag) for tag in tags)"), "may not be sortable"),
        ("app.py", python("names"), "no place is sure"),
    ] {
        let sandbox = Sandbox::new(&[(path, &text)]);
        let run = sandbox.run(ALL);
        assert!(run.stderr.contains(reason) && run.stderr.contains("By hand: "), "{text}{run:#?}");
        assert_eq!(sandbox.read(path), text);
    }
}

fn paragraphs() -> impl Strategy<Value = Vec<(&'static str, &'static str)>> {
    let paragraph = select(vec![
        "Answer from the manual, and name the page.",
        "## Tone\nBe brief.\nBe kind.",
        "1. Greet.\n2. Listen.\n3. Answer.",
        "```\nan example\n\nin two parts\n```",
        "The time is {{ current_time }}.",
        "## Customer\nName: {{ user.name }}\nCompany: {{ tenant.name }}",
        "<context>\n{{ retrieved_documents }}\n</context>",
        "{% if user.is_admin %}\nThey may close tickets.\n\nTell them so.\n{% else %}\nThey may not.\n{% endif %}",
        "{%- for note in user.notes %}\n- {{ note }}\n{%- endfor %}",
        "{% set tone = 'dry' %}",
        "Be {{ tone }}.",
        "{# a remark\n\nover lines #}",
        "{% raw %}{% if %}{% endraw %}",
        "请求编号：{{ request_id }}。",
        "{% include '_part.j2' %}",
    ]);
    prop::collection::vec((paragraph, select(vec!["\n", "\n\n", "\n\n\n"])), 1..9)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fixes_keep_every_line_add_no_finding_and_settle(paragraphs in paragraphs()) {
        let body: String = paragraphs.iter().flat_map(|&(text, gap)| [text, gap]).collect();
        let text = format!("You are a guide.\n\n{body}");
        let mut project = Project::in_memory([(PATH, text.as_str()), ("prompts/_part.j2", "Be exact.\n")]);
        let loud = |project: &Project| {
            let (analysis, mut findings) = whole_project(project, None);
            assert!(analysis.skipped.is_empty());
            findings.retain(|finding| finding.severity > Severity::Note);
            findings
        };
        let lines = |text: &str| {
            let mut lines: Vec<_> = text.lines().filter(|it| !it.contains("prefixlint:")).map(str::to_owned).collect();
            lines.sort();
            lines
        };
        let options = Options { unsafe_fixes: true, model: None };
        let before = loud(&project);
        let fixed = fix::run(&mut project, &before, options);
        let after = loud(&project);
        let file = project.files.find(PATH).unwrap();
        prop_assert_eq!(lines(project.files.text_or_empty(file)), lines(&text));
        prop_assert_eq!(after.len() + fixed.cleared, before.len());
        prop_assert!(after.iter().all(|new| before.iter().any(|old| (old.rule, &old.variable) == (new.rule, &new.variable))));
        prop_assert!(fix::run(&mut project, &after, options).originals.is_empty());
    }
}
