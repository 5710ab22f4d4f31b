//! The rules' texts, their examples, and `explain`.

use prefixlint::lint::{RULES, Rule, manual};
use rayon::prelude::*;

use crate::common::{Sandbox, assert_generated, repository, run_in, with_filler};

/// The files of a rule's example: each is a fenced block, after its path in backticks.
fn example(rule: &Rule, heading: &str) -> Vec<(String, String)> {
    let text = rule.text.replace("\r\n", "\n");
    let (_, section) = text.split_once(&format!("\n## {heading}\n")).expect(rule.name);
    let pieces: Vec<_> = section.split("\n## ").next().unwrap().split("```").collect();
    let file = |pair: &[&str]| {
        let path = pair[0].rsplit('`').nth(1).expect(rule.name);
        (path.to_owned(), with_filler(pair[1].split_once('\n').unwrap().1))
    };
    pieces.chunks_exact(2).map(file).collect()
}

/// The rule and severity of each finding, and whether any prompt was read.
fn findings(files: &[(String, String)]) -> (Vec<(String, String)>, bool) {
    let files: Vec<_> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
    let report = Sandbox::new(&files).run(&["check", "--format", "json"]).json();
    let field = |finding: &serde_json::Value, key| finding[key].as_str().unwrap().to_owned();
    let findings = report["findings"].as_array().unwrap().iter();
    let findings = findings.map(|finding| (field(finding, "rule"), field(finding, "severity")));
    (findings.collect(), report["prompts"] != serde_json::json!([]))
}

#[test]
fn bad_examples_fire_and_good_ones_do_not() {
    let is_wrong = |rule: &&Rule| {
        let (bad, has_prompts) = findings(&example(rule, "Bad"));
        let fires = bad.iter().any(|(name, severity)| {
            name == rule.name && (severity != "note" || rule.severity.name() == "note")
        });
        let (good, is_read) = findings(&example(rule, "Good"));
        !fires
            || has_prompts && !is_read
            || good.iter().any(|(name, severity)| name == rule.name || severity != "note")
    };
    let wrong: Vec<_> = RULES.par_iter().filter(is_wrong).map(|rule| rule.name).collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn every_text_has_the_same_headings() {
    for rule in RULES {
        let headings = rule.text.lines().filter_map(|line| line.strip_prefix("## "));
        let headings: Vec<_> = headings.filter(|heading| *heading != "Sources").collect();
        let expected = ["What it does", "Why it matters", "Bad", "Good", "Fix safety"];
        assert_eq!(headings, expected, "{}", rule.name);
    }
}

#[test]
fn the_rules_page_is_current() {
    assert_generated("docs/rules.md", &manual::page());
}

#[test]
fn explain_lists_prints_and_corrects() {
    let sandbox = Sandbox::new(&[]);
    assert_eq!(sandbox.run(&["explain"]).stdout.lines().count(), RULES.len());

    let text = sandbox.run(&["explain", "TTL_ORDER"]).stdout;
    assert!(
        text.starts_with("ttl-order (error)\n") && text.contains("\nWhy it matters\n"),
        "{text}"
    );

    for cause in ["expired-entry", "rewritten-history", "look-back-exceeded", "foreign-principal"] {
        let run = sandbox.run(&["explain", cause]);
        assert!(run.stdout.starts_with(cause) && run.stdout.contains("replay"), "{run:?}");
    }

    let misspelt = sandbox.run(&["explain", "timestamp-in-prefx"]);
    assert_eq!(misspelt.code, 2);
    assert!(misspelt.stderr.contains("`timestamp-in-prefix`"), "{misspelt:?}");
}

#[test]
fn the_support_prompt_is_wrong_in_one_layout_and_right_in_the_other() {
    let check =
        |path| run_in(&repository("fixtures/support"), &["check", path, "--format", "json"]);
    let wrong = check("wrong.j2").json();
    let rules = wrong["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap());
    let expected = ["volatile-in-prefix", "timestamp-in-prefix", "principal-in-prefix"];
    assert_eq!(rules.collect::<Vec<_>>(), expected);

    let right = check("right.j2").json();
    assert_eq!(right["prompts"].as_array().unwrap().len(), 1);
    assert_eq!(right["findings"], serde_json::json!([]));
}
