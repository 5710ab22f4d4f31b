//! Tiers that comments and the config declare.

use super::Verdict;
use crate::project::Config;
use crate::project::directives::{Directive, DirectiveKind};
use crate::prompt::Evidence;

pub(super) fn in_comments(name: &str, directives: &[Directive]) -> Option<Verdict> {
    let declarations = directives.iter().flat_map(|directive| match &directive.kind {
        DirectiveKind::Tier(declarations) => declarations.as_slice(),
        _ => &[],
    });
    let (_, found) = closest(name, declarations.map(|it| (it.name.as_str(), it)))?;
    Some(Verdict {
        tokens: found.tokens,
        max_age: found.max_age,
        ..Verdict::new(found.tier, Evidence::Declared, "a comment declares it".to_owned())
    })
}

pub(super) fn in_config(name: &str, config: &Config) -> Option<Verdict> {
    let variables = config.variables.iter().map(|(pattern, it)| (pattern.as_str(), it));
    let (pattern, variable) = closest(name, variables)?;
    let facts = variable.facts();
    Some(Verdict {
        tokens: facts.tokens,
        max_age: facts.max_age.map(|age| age.0),
        secret: facts.secret,
        ..Verdict::new(facts.tier, Evidence::Declared, format!("the config declares `{pattern}`"))
    })
}

/// Of the patterns that cover `name`, the one that spells out the most.
fn closest<'a, T>(
    name: &str,
    patterns: impl Iterator<Item = (&'a str, T)>,
) -> Option<(&'a str, T)> {
    patterns
        .filter(|(pattern, _)| covers(&folded(pattern), &folded(name)))
        .max_by_key(|(pattern, _)| (pattern.replace('*', "").len(), !pattern.contains('*')))
}

fn folded(name: &str) -> String {
    let name = name.trim_start_matches(['.', '$']);
    let name = ["self.", "this."].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    name.replace(['_', '-'], "").to_lowercase()
}

/// A declaration of an object holds for its fields, and `account.*` for the account as a whole.
fn covers(pattern: &str, name: &str) -> bool {
    let pattern = pattern.strip_suffix(".*").unwrap_or(pattern);
    let owners = name.match_indices(['.', '[']).map(|(end, _)| &name[..end]);
    owners.chain([name]).any(|candidate| matches(pattern, candidate))
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((pieces, last)) = pattern.rsplit_once('*') else { return pattern == text };
    let mut pieces = pieces.split('*');
    let start = pieces.next().and_then(|first| text.strip_prefix(first));
    let rest = start.and_then(|start| {
        pieces.try_fold(start, |rest, piece| rest.split_once(piece).map(|(_, after)| after))
    });
    rest.is_some_and(|rest| rest.ends_with(last))
}
