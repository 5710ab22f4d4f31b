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
use crate::eval::Analysis;
use crate::finding::Finding;
use crate::project::Project;
use crate::prompt::Prompt;
use crate::prompt::cache::Cache;

/// Every finding, one for each cause, in file order. `model` overrides each prompt's own.
pub fn check(analysis: &Analysis, project: &Project, model: Option<&str>) -> Vec<Finding> {
    let each = analysis.prompts.par_iter().flat_map_iter(|it| check_prompt(it, project, model));
    let each = each.chain(analysis.caches.par_iter().flat_map_iter(check_cache));
    let configured = |finding: Finding| {
        let severity = project.config.severity(finding.rule, finding.severity)?;
        Some(Finding { severity, ..finding })
    };
    merge::by_place(each.collect(), &project.files).into_iter().filter_map(configured).collect()
}

fn check_prompt(prompt: &Prompt, project: &Project, model: Option<&str>) -> Vec<Finding> {
    let subject = Subject::new(prompt, &project.config, model);
    let findings = RULES.iter().flat_map(|rule| {
        let found = match rule.check {
            Check::Prompt(check) => merge::by_variable(check(&subject)),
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
