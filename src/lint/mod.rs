//! The rules. They read prompts and return findings, and do no I/O.

pub mod boundary;
mod cache;
mod examples;
pub mod manual;
mod merge;
mod registry;
mod rules;
mod signs;
mod sizes;
mod stake;
mod subject;

use rayon::prelude::*;

pub use registry::{Harm, RULES, Rule};
pub(crate) use subject::about;

use self::registry::Check;
use self::subject::{Project, Subject};
use crate::base::FileId;
use crate::files::Files;
use crate::model::cache::Cache;
use crate::model::{Facts, Finding};
use crate::plan::Settings;

/// Every finding, one for each cause, in file order. Those in examples are notes, unless their file
/// `is_asked_about`.
pub fn check(
    facts: &Facts,
    files: &Files,
    settings: Settings,
    is_asked_about: impl Fn(FileId) -> bool,
) -> Vec<Finding> {
    let signs = &signs::Signs::of(facts);
    let subjects = facts.prompts.par_iter().map(|it| Subject::new(it, settings, signs));
    let each = subjects.flat_map_iter(|subject| check_prompt(&subject));
    let each = each.chain(facts.caches.par_iter().flat_map_iter(check_cache));
    let mut findings: Vec<_> = each.collect();
    findings.extend(check_project(&Project { facts, signs }));
    examples::hush(&mut findings, facts, files, is_asked_about);
    merge::by_place(findings, files)
}

/// What `run` finds with each check, under the name of its rule.
fn by_each_rule(run: impl Fn(&Check) -> Vec<Finding>) -> Vec<Finding> {
    let of_rule = |rule: &'static Rule| {
        rule.checks().iter().flat_map(&run).map(|finding| Finding { rule: rule.name, ..finding })
    };
    RULES.iter().flat_map(of_rule).collect()
}

fn check_prompt(subject: &Subject) -> Vec<Finding> {
    let prompt = subject.prompt;
    let with_instance = |it: Finding| Finding { instances: vec![it.instance(prompt.span)], ..it };
    by_each_rule(|check| match check {
        Check::Prompt(check) => {
            merge::by_variable(check(subject).into_iter().map(with_instance).collect())
        }
        _ => Vec::new(),
    })
}

fn check_cache(cache: &Cache) -> Vec<Finding> {
    by_each_rule(|it| {
        if let Check::Cache(check) = it { Vec::from_iter(check(cache)) } else { Vec::new() }
    })
}

fn check_project(project: &Project) -> Vec<Finding> {
    by_each_rule(|it| if let Check::Project(check) = it { check(project) } else { Vec::new() })
}
