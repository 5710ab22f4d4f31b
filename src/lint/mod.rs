//! The rules. They read prompts and return findings, and do no I/O.

pub mod boundary;
mod cache;
pub mod manual;
mod merge;
mod registry;
mod rules;
mod sizes;
mod subject;

use rayon::prelude::*;

pub use registry::{RULES, Rule};
pub(crate) use subject::about;

use self::registry::Check;
use self::subject::Subject;
use crate::files::Files;
use crate::model::cache::Cache;
use crate::model::{Facts, Finding, Prompt};
use crate::plan::Settings;

/// Every finding, one for each cause, in file order.
pub fn check(facts: &Facts, files: &Files, settings: Settings) -> Vec<Finding> {
    let each = facts.prompts.par_iter().flat_map_iter(|it| check_prompt(it, settings));
    let each = each.chain(facts.caches.par_iter().flat_map_iter(check_cache));
    merge::by_place(each.collect(), files)
}

fn check_prompt(prompt: &Prompt, settings: Settings) -> Vec<Finding> {
    let subject = Subject::new(prompt, settings);
    let with_instance = |it: Finding| Finding { instances: vec![it.instance(prompt.span)], ..it };
    let findings = RULES.iter().flat_map(|rule| {
        let found = match rule.check {
            Check::Prompt(check) => {
                merge::by_variable(check(&subject).into_iter().map(with_instance).collect())
            }
            Check::Cache(_) | Check::Comments => Vec::new(),
        };
        found.into_iter().map(|finding| Finding { rule: rule.name, ..finding })
    });
    findings.collect()
}

fn check_cache(cache: &Cache) -> impl Iterator<Item = Finding> {
    RULES.iter().filter_map(|rule| match rule.check {
        Check::Cache(check) => Some(Finding { rule: rule.name, ..check(cache)? }),
        Check::Prompt(_) | Check::Comments => None,
    })
}
