//! Carries out ignore comments, and reports the comments that have no effect.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::{FileId, Label, Span, spelling};
use crate::files::Files;
use crate::files::directives::{Directive, DirectiveKind};
use crate::lint::{RULES, Rule};
use crate::model::{Facts, Finding, Severity};
use crate::project::Project;

/// One rule of an ignore comment.
struct Ignore<'p> {
    span: Span,
    rule: &'p str,
    used: bool,
}

#[derive(Default)]
struct Ignores<'p> {
    all: Vec<Ignore<'p>>,
    /// For a file, a line and a rule, indexes into `all`.
    covering: FxHashMap<(FileId, u32, &'p str), Vec<usize>>,
}

pub fn apply(project: &Project, analysis: &Facts, mut findings: Vec<Finding>) -> Vec<Finding> {
    let files = &project.files;
    // Other files may well hold such comments as examples.
    let mut relevant: BTreeSet<_> = analysis.prompts.iter().flat_map(super::files_of).collect();
    relevant.extend(findings.iter().flat_map(Finding::labels).map(|label| label.span.file));
    let directives: Vec<_> =
        relevant.par_iter().flat_map_iter(|&file| files.directives(file)).collect();

    let mut ignores = Ignores::default();
    for directive in directives {
        match &directive.kind {
            DirectiveKind::Malformed(why) => findings.extend(invalid(project, directive.span, why)),
            DirectiveKind::Ignore { rules } => {
                let lines = covered_lines(files, directive);
                rules.iter().for_each(|rule| ignores.add(directive.span, lines.clone(), rule));
            }
            _ => {}
        }
    }
    findings.retain(|finding| !ignores.silence(files, finding));
    let unused = ignores.all.iter().filter(|ignore| !ignore.used);
    findings.extend(unused.filter_map(|ignore| report_unused(project, ignore)));
    findings
}

impl<'p> Ignores<'p> {
    fn add(&mut self, span: Span, lines: RangeInclusive<u32>, rule: &'p str) {
        for line in lines {
            self.covering.entry((span.file, line, rule)).or_default().push(self.all.len());
        }
        self.all.push(Ignore { span, rule, used: false });
    }

    /// A comment anywhere on a finding's trail silences it, as the value itself often stands in a
    /// string that can hold no comment. One that happens to stand at the boundary does not.
    fn silence(&mut self, files: &Files, finding: &Finding) -> bool {
        let mut silenced = false;
        let trail =
            finding.related.iter().filter(|label| !finding.boundaries.contains(&label.span));
        for Label { span, .. } in trail.chain([&finding.primary]) {
            let place = (span.file, files.position(span.file, span.start).line, finding.rule);
            for &index in self.covering.get(&place).into_iter().flatten() {
                (self.all[index].used, silenced) = (true, true);
            }
        }
        silenced
    }
}

/// The comment's line, the next line of text if it stands alone, and the whole of a string that
/// starts or ends there.
fn covered_lines(files: &Files, directive: &Directive) -> RangeInclusive<u32> {
    let Span { file, start, .. } = directive.span;
    let line = |number: u32| Some((number, &files.text_or_empty(file)[files.line(file, number)?]));
    let after = |number: u32| (number + 1..).map_while(line);
    let own = files.position(file, start).line;
    let is_text = |(_, text): &(u32, &str)| {
        text.contains(char::is_alphanumeric) && !text.contains("prefixlint:")
    };
    let next = || after(own).take(MAX_GAP).find(is_text);
    let Some((target, text)) = directive.own_line.then(next).flatten().or_else(|| line(own)) else {
        return own..=own;
    };

    if opens_block_scalar(text) {
        let is_inside =
            |(_, inner): &(u32, &str)| inner.trim().is_empty() || indent(inner) > indent(text);
        return own..=after(target).take_while(is_inside).last().map_or(target, |(last, _)| last);
    }
    let is_code = crate::form::language_of(files.path(file)).is_some();
    let is_unpaired = |quote: &&str| is_code && text.matches(quote).count() % 2 == 1;
    let Some(quote) = ["\"\"\"", "'''", "`"].into_iter().find(is_unpaired) else {
        return own..=target;
    };
    let other_end = |(number, text): (u32, &str)| text.contains(quote).then_some(number);
    if directive.own_line {
        own..=after(target).find_map(other_end).unwrap_or(target)
    } else {
        (1..own).rev().map_while(line).find_map(other_end).unwrap_or(own)..=own
    }
}

/// Blank lines and further comments that may stand between a comment and its line.
const MAX_GAP: usize = 8;

fn opens_block_scalar(line: &str) -> bool {
    let mut words = line.split(" #").next().unwrap_or(line).split_whitespace().rev();
    words.next().is_some_and(|last| last.starts_with(['|', '>']) && last.len() <= 3)
        && words.next().is_some_and(|key| key.ends_with([':', '-']))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn report_unused(project: &Project, ignore: &Ignore) -> Option<Finding> {
    let Ignore { span, rule, .. } = *ignore;
    if Rule::named(rule).is_none() {
        let why = spelling::unknown("rule", rule, RULES.iter().map(|rule| rule.name));
        return invalid(project, span, &why);
    }
    // With its rule off, nothing shows whether the comment is needed.
    project.config.severity(rule, Severity::Warning)?;
    Some(Finding {
        message: format!("this comment ignores `{rule}`, which reports nothing here"),
        advice: "remove the comment, or move it to the line of the finding".to_owned(),
        variable: rule.to_owned(),
        ..about_comment(project, "unused-ignore", Label::new(span, "silences nothing"))?
    })
}

fn invalid(project: &Project, span: Span, why: &str) -> Option<Finding> {
    Some(Finding {
        message: format!("this comment has no effect: {why}"),
        advice: "write `breakpoint ttl=1h`, `tier NAME=TIER` or `ignore[RULE] reason`".to_owned(),
        ..about_comment(project, "invalid-directive", Label::new(span, "not understood"))?
    })
}

fn about_comment(project: &Project, rule: &'static str, primary: Label) -> Option<Finding> {
    let severity = project.config.severity(rule, Rule::named(rule)?.severity)?;
    Some(Finding { rule, ..Finding::new(severity, primary, String::new(), String::new()) })
}
