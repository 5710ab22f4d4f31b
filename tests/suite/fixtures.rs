//! Checks the cases in `fixtures/` against the expectations written in them.
//!
//! Each file or folder in `fixtures/<group>/` is a project of its own. A group takes part as soon as
//! one of its files holds an expectation, in any comment syntax:
//!
//! - `expect: warning timestamp-in-prefix` asks for that finding on the comment's line;
//! - `expect+2: error ttl-order` asks for it two lines further down, such as inside a string;
//! - `expect: no volatile-in-prefix` forbids even a note there.
//!
//! Any other warning or error fails the case, and so does a skipped file. Other notes are allowed.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use prefixlint::lint::Rule;
use rayon::prelude::*;

use crate::common::{Sandbox, entries, files_under, repository, with_filler};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    path: String,
    line: u64,
    rule: String,
    severity: String,
}

pub struct Case {
    pub location: PathBuf,
    /// Paths inside the project, with their texts.
    pub files: Vec<(String, String)>,
}

pub fn cases() -> Vec<Case> {
    let groups = entries(&repository("fixtures")).into_iter().filter(|path| path.is_dir());
    let groups =
        groups.map(|group| entries(&group).into_iter().map(Case::read).collect::<Vec<_>>());
    let has_expectations = |cases: &Vec<Case>| cases.iter().any(|it| !it.expected().is_empty());
    groups.filter(has_expectations).flatten().collect()
}

#[test]
fn every_case_gives_the_findings_that_it_expects() {
    let cases = cases();
    assert!(!cases.is_empty());
    let faults: Vec<_> = cases.par_iter().flat_map(Case::faults).collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

impl Case {
    pub fn group(name: &str) -> Vec<Self> {
        entries(&repository("fixtures").join(name)).into_iter().map(Self::read).collect()
    }

    fn read(location: PathBuf) -> Self {
        let root = if location.is_dir() { &location } else { location.parent().unwrap() };
        let read = |path: PathBuf| {
            let inside = path.strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
            Some((inside, with_filler(&fs::read_to_string(&path).ok()?)))
        };
        Self { files: files_under(&location).into_iter().filter_map(read).collect(), location }
    }

    fn expected(&self) -> BTreeSet<Line> {
        let lines = self.files.iter().flat_map(|(path, text)| {
            text.lines().zip(1..).flat_map(move |(text, line)| {
                text.split("expect").skip(1).filter_map(move |rest| expectation(path, line, rest))
            })
        });
        lines.collect()
    }

    fn faults(&self) -> Vec<String> {
        let files: Vec<_> = self.files.iter().map(|(path, text)| (&**path, &**text)).collect();
        let report = Sandbox::new(&files).run(&["check", "--format", "json"]).json();
        let list = |key: &str| report[key].as_array().unwrap();
        let found: BTreeSet<_> =
            list("findings").iter().flat_map(with_merged).map(reported).collect();
        let (forbidden, expected): (BTreeSet<_>, _) =
            self.expected().into_iter().partition(|line| line.severity == "no");

        let is_unwanted = |line: &&Line| {
            line.severity != "note"
                || forbidden.contains(&Line { severity: "no".to_owned(), ..(*line).clone() })
        };
        let missing = expected.difference(&found).map(|line| describe("missing", line));
        let extra = found.difference(&expected).filter(is_unwanted);
        let mut faults: Vec<_> =
            missing.chain(extra.map(|it| describe("unexpected", it))).collect();
        faults.extend(list("skipped").iter().map(|skipped| format!("skipped {skipped}")));
        // A near miss that is not even read would pass for the wrong reason.
        if !forbidden.is_empty() && list("prompts").is_empty() && list("findings").is_empty() {
            faults.push("no prompt was found".to_owned());
        }
        let name = self.location.strip_prefix(repository("")).unwrap().display();
        faults.iter().map(|fault| format!("{name}: {fault}")).collect()
    }
}

/// Reads what follows the word `expect`.
fn expectation(path: &str, line: u64, rest: &str) -> Option<Line> {
    let (offset, rest) = rest.split_once(": ")?;
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    let (severity, rest) = rest.split_once(' ')?;
    if !["error", "warning", "note", "no"].contains(&severity) {
        return None;
    }
    let rule = rest.split(|c: char| !c.is_ascii_lowercase() && c != '-').next()?;
    assert!(Rule::named(rule).is_some(), "{path}:{line}: `{rule}` is no rule");
    let line = line.checked_add_signed(offset)?;
    Some(Line { path: path.to_owned(), line, rule: rule.to_owned(), severity: severity.to_owned() })
}

fn with_merged(finding: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    std::iter::once(finding).chain(finding["merged"].as_array().into_iter().flatten())
}

fn reported(finding: &serde_json::Value) -> Line {
    let text = |key: &str| finding[key].as_str().unwrap().to_owned();
    let line = finding["line"].as_u64().unwrap();
    Line { path: text("path"), line, rule: text("rule"), severity: text("severity") }
}

fn describe(fault: &str, Line { path, line, rule, severity }: &Line) -> String {
    format!("{fault} {severity} {rule} at {path}:{line}")
}
