//! Pairs a baseline's entries with a project's claims. No entry is paired twice, so one more
//! claim of a kind is always new.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Entry;
use super::claim::{self, Claim, claims};
use crate::base::{FileId, Span};
use crate::model::Finding;
use crate::project::Project;

pub struct Matching<'a> {
    project: &'a Project,
    base: &'a Path,
    findings: &'a [&'a Finding],
    entries: &'a [Entry],
    pub claims: Vec<Claim>,
    /// For each claim, the entry that accepts it.
    pub accepted_by: Vec<Option<usize>>,
    pub is_used: Vec<bool>,
}

impl<'a> Matching<'a> {
    /// The surest pairs are made first.
    pub fn new(
        project: &'a Project,
        base: &'a Path,
        findings: &'a [&'a Finding],
        entries: &'a [Entry],
    ) -> Self {
        let mut claims = claims(project, base, findings);
        // A note must never use up the entry of a warning.
        claims.sort_by_key(|claim| Reverse(claim.entry.severity));
        let (accepted_by, is_used) = (vec![None; claims.len()], vec![false; entries.len()]);
        let mut matching = Self { project, base, findings, entries, claims, accepted_by, is_used };
        matching.pair(
            |it| (it.prompt.clone(), it.symbol.clone(), it.variable.clone(), it.secret.clone()),
            |_, _, _| true,
        );
        matching.pair(
            |it| (it.prompt.clone(), it.variable.clone(), it.secret.clone()),
            Self::was_renamed,
        );
        if entries.iter().any(|entry| entry.prompt.is_none()) {
            matching.pair_first_release();
        }
        matching
    }

    /// An entry of 0.1.0 names no prompt, and its symbol, variable and path are as 0.1.0 saw them.
    fn pair_first_release(&mut self) {
        self.pair(
            |it| (it.path.clone(), it.symbol.clone(), it.variable.clone()),
            |_, entry, _| entry.prompt.is_none(),
        );
        self.spread();
        self.pair(|it| it.variable.clone(), Self::passes_through);
        self.spread();
        self.pair(
            |_| (),
            |this, entry, claim| this.passes_through(entry, claim) && this.spells(entry, claim),
        );
        self.spread();
    }

    /// Pairs those that have the same rule and `key`, and that `fits` approves.
    fn pair<K: std::hash::Hash + Eq>(
        &mut self,
        key: impl Fn(&Entry) -> K,
        fits: impl Fn(&Self, &Entry, &Claim) -> bool,
    ) {
        let mut unused = FxHashMap::<_, Vec<usize>>::default();
        for (index, entry) in self.entries.iter().enumerate().filter(|it| !self.is_used[it.0]) {
            unused.entry((entry.rule.as_str(), key(entry))).or_default().push(index);
        }
        for (index, claim) in self.claims.iter().enumerate() {
            let rule = self.findings[claim.finding].rule;
            let is_open = self.accepted_by[index].is_none();
            let Some(left) = unused.get_mut(&(rule, key(&claim.entry))).filter(|_| is_open) else {
                continue;
            };
            let accepts = |&entry: &usize| {
                let entry = &self.entries[entry];
                entry.severity >= claim.entry.severity && fits(self, entry, claim)
            };
            if let Some(found) = left.iter().position(accepts) {
                let entry = left.swap_remove(found);
                (self.accepted_by[index], self.is_used[entry]) = (Some(entry), true);
            }
        }
    }

    /// An entry of 0.1.0 stood for all values on its line, and for its variable in all prompts.
    fn spread(&mut self) {
        let keys = |claim: &Claim| {
            let rule = self.findings[claim.finding].rule;
            let lines: FxHashSet<_> = claim.places.iter().map(|&span| self.line(span)).collect();
            let lines = lines.into_iter().map(move |line| (rule, Err(line)));
            lines.chain([(rule, Ok((claim.finding, claim.entry.variable.clone())))])
        };
        let mut covered = FxHashMap::default();
        for (claim, &entry) in self.claims.iter().zip(&self.accepted_by) {
            if let Some(entry) = entry.filter(|&entry| self.entries[entry].prompt.is_none()) {
                covered.extend(keys(claim).map(|key| (key, entry)));
            }
        }
        let spread = self.claims.iter().zip(&self.accepted_by).map(|(claim, known)| {
            let mut entries = keys(claim).filter_map(|key| covered.get(&key).copied());
            known.or_else(|| entries.find(|&it| self.entries[it].severity >= claim.entry.severity))
        });
        self.accepted_by = spread.collect();
    }

    /// Whether the prompt's file no longer has the function or key that the entry names.
    fn was_renamed(&self, entry: &Entry, claim: &Claim) -> bool {
        let text = self.project.files.text_or_empty(claim.prompt.file);
        words(&entry.symbol).any(|name| !words(text).any(|word| word == name))
    }

    fn passes_through(&self, entry: &Entry, claim: &Claim) -> bool {
        let is_its_file =
            |span: Span| claim::path(self.project, self.base, span.file) == entry.path;
        entry.prompt.is_none() && self.spans(claim).any(is_its_file)
    }

    /// Whether the entry's variable is written on the claim's trail, by whatever name that goes now.
    fn spells(&self, entry: &Entry, claim: &Claim) -> bool {
        let files = &self.project.files;
        let line = |span: Span| {
            let (file, number) = self.line(span);
            &files.text_or_empty(file)[files.line(file, number).unwrap_or_default()]
        };
        let written: FxHashSet<_> = self.spans(claim).map(line).flat_map(words).collect();
        words(&entry.variable).all(|word| written.contains(word))
    }

    fn spans(&self, claim: &Claim) -> impl Iterator<Item = Span> {
        let labels = self.findings[claim.finding].labels().map(|label| label.span);
        labels.chain(claim.places.clone()).chain([claim.prompt])
    }

    fn line(&self, span: Span) -> (FileId, u32) {
        (span.file, self.project.files.position(span.file, span.start).line)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
