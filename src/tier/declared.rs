//! Tiers that comments and the config declare.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Verdict;
use super::config::{Details, Variable};
use crate::base::names::fold;
use crate::files::directives::{Directive, DirectiveKind};
use crate::model::Evidence;

/// Verdicts by folded name.
#[derive(Default)]
pub(super) struct Declarations {
    plain: FxHashMap<String, Verdict>,
    /// Those with a `*`.
    patterns: Vec<(String, Verdict)>,
}

impl Declarations {
    pub fn of_comments(directives: &[Directive]) -> Self {
        let mut declarations = Self::default();
        for directive in directives {
            let DirectiveKind::Tier(declared) = &directive.kind else { continue };
            for one in declared {
                let reason = "a comment declares it".to_owned();
                let verdict = Verdict::new(one.tier, Evidence::Declared, reason);
                declarations.add(
                    &one.name,
                    Verdict { tokens: one.tokens, max_age: one.max_age, ..verdict },
                );
            }
        }
        declarations
    }

    pub fn of_config(variables: &IndexMap<String, Variable>) -> Self {
        let mut declarations = Self::default();
        for (name, variable) in variables {
            let Details { tier, max_age, tokens, secret } = variable.details();
            let verdict =
                Verdict::new(tier, Evidence::Declared, format!("the config declares `{name}`"));
            declarations.add(
                name,
                Verdict { tokens, max_age: max_age.map(|age| age.0), secret, ..verdict },
            );
        }
        declarations
    }

    /// `account.*` also holds for the account as a whole.
    fn add(&mut self, name: &str, verdict: Verdict) {
        let name = folded(name.strip_suffix(".*").unwrap_or(name));
        if name.contains('*') {
            self.patterns.push((name, verdict));
        } else {
            self.plain.insert(name, verdict);
        }
    }

    /// Of the declarations for `name` or an object that holds it, the one that spells out the most.
    pub fn find(&self, name: &str) -> Option<Verdict> {
        if self.plain.is_empty() && self.patterns.is_empty() {
            return None;
        }
        let name = folded(name);
        let objects = name.match_indices(['.', '[']).map(|(end, _)| &name[..end]);
        let candidates = objects.chain([name.as_str()]).flat_map(|name| {
            let patterns = self.patterns.iter().filter(|(pattern, _)| matches(pattern, name));
            patterns
                .map(|(pattern, verdict)| (pattern, verdict))
                .chain(self.plain.get_key_value(name))
        });
        let closest =
            candidates.max_by_key(|(pattern, _)| pattern.len() - pattern.matches('*').count());
        closest.map(|(_, verdict)| verdict.clone())
    }
}

fn folded(name: &str) -> String {
    let name = name.trim_start_matches(['.', '$']);
    let name = ["self.", "this."].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    fold(name).into()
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
