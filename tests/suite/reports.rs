//! The formats of `check`, from findings made by hand.

use crate::common::Sandbox;
use prefixlint::base::{FileId, Label, Span};
use prefixlint::check::Checked;
use prefixlint::model::{Finding, Severity};
use prefixlint::project::Project;
use prefixlint::report::check::{self as formats, Report};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const BOUNDARY: &str = "the boundary";

/// One finding, with a label on each of `marks`: a path, the text to mark and what to say.
fn checked(files: &[(&str, &str)], message: &str, marks: &[(&str, &str, &str)]) -> Checked {
    let project = Project::in_memory(files.iter().copied());
    let label = |&(path, marked, text): &(&str, &str, &str)| {
        let file = project.files.find(path).unwrap();
        let start = project.files.text_or_empty(file).find(marked).unwrap();
        Label::new(Span::new(file, start..start + marked.len()), text)
    };
    let labels = marks.iter().map(label).collect();
    with_labels(project, message, labels)
}

fn with_labels(project: Project, message: &str, mut labels: Vec<Label>) -> Checked {
    let primary = labels.remove(0);
    let finding = Finding {
        rule: "timestamp-in-prefix",
        boundaries: labels.iter().filter(|it| it.text == BOUNDARY).map(|it| it.span).collect(),
        related: labels,
        tokens_lost: Some(1200),
        usd_lost_per_1000: Some(3.24),
        variable: "now".to_owned(),
        ..Finding::new(Severity::Warning, primary, message.to_owned(), "move it down".to_owned())
    };
    Checked {
        project,
        analysis: Default::default(),
        findings: vec![finding],
        elsewhere: Vec::new(),
        accepted: 0,
    }
}

fn report(checked: &Checked) -> Report<'_> {
    Report { checked: std::slice::from_ref(checked), notes: true, trail: false, model: None }
}

fn every_format(checked: &Checked) -> [String; 5] {
    let report = report(checked);
    [
        formats::text(&report, false),
        formats::concise(&report, false),
        formats::json(&report).unwrap(),
        formats::sarif(&report),
        formats::github(&report),
    ]
}

fn sarif_result(checked: &Checked) -> serde_json::Value {
    let log: serde_json::Value = serde_json::from_str(&formats::sarif(&report(checked))).unwrap();
    log["runs"][0]["results"][0].clone()
}

#[test]
fn a_trail_is_drawn_across_files() {
    let checked = checked(
        &[
            ("app.py", "import time\n\ndef ask():\n    return render(now=time.time())\n"),
            (
                "system.j2",
                "You are a guide.\n时间: {{ now }}\nOne.\nTwo.\nThree.\n\n\n\nFour.\nThe end.\n",
            ),
        ],
        "`now` changes every second",
        &[
            ("system.j2", "now", "enters here"),
            ("app.py", "time.time()", "a clock"),
            ("system.j2", "end.", BOUNDARY),
        ],
    );
    let expected = "\
warning[timestamp-in-prefix]: `now` changes every second
    ╭─[system.j2:2:8]
  1 │ You are a guide.
  2 │ 时间: {{ now }}
    ·          ─┬─
    ·           ╰── enters here
  3 │ One.
    ┆
  9 │ Four.
 10 │ The end.
    ·     ──┬─
    ·       ╰── the boundary
    ╰────
    ╭─[app.py:4:23]
  3 │ def ask():
  4 │     return render(now=time.time())
    ·                       ─────┬─────
    ·                            ╰── a clock
    ╰────
  lost: about 1,200 tokens on each miss, $3.24 in 1,000 requests
  help: move it down

";
    assert_eq!(formats::text(&report(&checked), false), expected);
}

#[test]
fn a_long_trail_has_its_ends_drawn_and_its_middle_listed() {
    let marks = [("E", "enters"), ("A", "born"), ("B", "passed"), ("C", "kept"), ("F", BOUNDARY)];
    let marks = marks.map(|(marked, text)| ("a.py", marked, text));
    let text = formats::text(&report(&checked(&[("a.py", "A\nB\nC\nE\nF")], "m", &marks)), false);
    assert!(["enters", "born", BOUNDARY].iter().all(|label| text.contains(&format!("── {label}"))));
    assert!(text.contains("  also: a.py:2:1: passed\n        a.py:3:1: kept\n"), "{text}");
}

#[test]
fn a_long_line_is_cut_around_its_labels() {
    let filler = "é word ".repeat(150_000);
    let line = format!("{filler}NOW{filler}END{filler}");
    let checked = checked(
        &[("a.json", &line)],
        "m",
        &[("a.json", "NOW", "here"), ("a.json", "END", "there")],
    );
    let text = formats::text(&report(&checked), false);
    assert!(text.len() < 1500 && text.contains("[a.json:1:1050001]"), "{text}");
    assert!(text.contains("NOW") && text.contains("END") && text.contains('…'), "{text}");
}

#[test]
fn a_secret_is_masked_in_every_format_and_on_every_line_shown() {
    let key = ["sk-ant-", "api03-Zq81LmWx02KpRt55YbVn"].concat();
    let text = format!("password: hunter22\n{} {key} {{{{ now }}}}\n", "x ".repeat(90));
    let checked = checked(&[("a.j2", &text)], &format!("near {key}"), &[("a.j2", "now", &key)]);
    for output in every_format(&checked) {
        assert!(!output.contains("YbVn") && !output.contains("hunter"), "{output}");
    }
}

#[test]
fn a_secret_is_masked_in_whatever_a_command_prints() {
    let key = ["sk-ant-", "api03-Zq81LmWx02KpRt55YbVn"].concat();
    let request = serde_json::json!({"request": {"model": key, "messages": [{"role": "user", "content": "hi"}]}});
    let prompt = "You are a guide.\n{{ login('admin', 'Zx81kkQp7w', now()) }} {% include 'DB_PASS=Zx81kkQp7w' %}";
    let sandbox =
        Sandbox::new(&[("log.jsonl", &request.to_string()), ("prompts/system.j2", prompt)]);
    let commands = [
        ("check --notes", ["text", "concise", "json", "sarif", "github"].as_slice()),
        ("plan", &["text", "json"]),
        ("replay log.jsonl", &["text", "json", "html"]),
        ("check", &[&key]),
    ];
    for (command, formats) in commands {
        for format in formats {
            let run =
                sandbox.run(&command.split(' ').chain(["--format", format]).collect::<Vec<_>>());
            let output = format!("{}{}", run.stdout, run.stderr);
            assert!(output.contains("*****"), "{run:#?}");
            assert!(!output.contains("YbVn") && !output.contains("Zx81"), "{run:#?}");
            if ["json", "sarif"].contains(format) {
                assert!(run.json().is_object());
            }
        }
    }
}

#[test]
fn text_from_files_stays_text() {
    let hostile = "\u{1b}[2J\u{9b}\u{202e}\r\n::error::100% [a](b) {0}";
    let path = "a,b: c\n::warning::é.j2";
    let checked = checked(&[(path, &format!("now {hostile}"))], hostile, &[(path, "now", hostile)]);
    let [text, concise, _, _, github] = every_format(&checked);
    for output in [&text, &concise, &github] {
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']), "{output}");
        assert!(!output.contains("\n::"), "{output}");
    }
    let start = "::warning file=a%2Cb%3A c%0A%3A%3Awarning%3A%3Aé.j2,line=1,col=1,endColumn=4,";
    assert!(github.starts_with(start) && github.contains("100%25"), "{github}");

    let result = sarif_result(&checked);
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[a\](b) {{0}}"));
    let uri = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "a%2Cb%3A%20c%0A%3A%3Awarning%3A%3A%C3%A9.j2");
}

#[test]
fn a_fingerprint_outlives_a_move_and_a_flow_runs_from_birth_to_boundary() {
    let marks = [("a.j2", "now", "enters"), ("a.j2", "clock", "born"), ("a.j2", "end", BOUNDARY)];
    let [before, after] = ["clock now end", "\n\nclock\nnow\nend"]
        .map(|text| sarif_result(&checked(&[("a.j2", text)], "m", &marks)));
    assert!(before["partialFingerprints"].is_object());
    assert_eq!(before["partialFingerprints"], after["partialFingerprints"]);
    let steps = after["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    let lines =
        steps.iter().map(|step| &step["location"]["physicalLocation"]["region"]["startLine"]);
    assert_eq!(Vec::from_iter(lines), [3, 4, 5]);
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_label_is_drawn_wherever_it_points(
        text in "(\n|\r\n|\t|界|\u{301}|🕑|a{1,90}| |password: |b7|：|\\\\|://|@){0,30}",
        spans in prop::collection::vec((0..400usize, 0..150usize), 1..5),
    ) {
        let project = Project::in_memory([("a.txt", text.as_str())]);
        let label = |(number, &(start, length)): (usize, &(usize, usize))| {
            let [start, end] = [start, start + length].map(|offset| text.floor_char_boundary(offset));
            Label::new(Span::new(FileId(0), start..end), format!("label {number}"))
        };
        let checked = with_labels(project, "m", spans.iter().enumerate().map(label).collect());
        let [drawn, ..] = every_format(&checked);
        for number in 0..spans.len() {
            prop_assert_eq!(drawn.matches(&format!("label {number}")).count(), 1, "{}", drawn);
        }
    }
}
