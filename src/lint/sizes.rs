//! How much shareable text a prompt holds, and where.

use rustc_hash::FxHashSet;

use crate::model::{Evidence, Part, Prompt, ScopeKind, Tier, Usage, Value};
use crate::plan::LARGE_VALUE_TOKENS;
use crate::provider::Tokenizer;

/// Text this short before a changing value is its label, and would move with it.
const LABEL_TOKENS: u32 = 16;

pub(super) struct Sizes<'a> {
    prompt: &'a Prompt,
    /// The likely tokens of each part; none for a value of unknown size.
    tokens: Vec<u32>,
}

/// A branch or loop that the backward walk is inside.
struct Open {
    scope: usize,
    /// The tokens after the whole branch.
    beyond: u32,
    /// The most tokens from the start of one of its later arms.
    best: u32,
}

impl<'a> Sizes<'a> {
    pub fn new(prompt: &'a Prompt, tokenizer: Tokenizer) -> Self {
        // The items of a list, and further uses of it, are no new lists.
        let mut lists = FxHashSet::default();
        let size = |part: &'a Part| match (part.text(), part.value()) {
            (Some(text), _) => tokenizer.estimate(text.as_str()).likely,
            (_, Some(value)) if value.usage != Usage::Condition => {
                let is_large = value.may_be_large && value.evidence > Evidence::WeakName;
                let is_new = is_large && lists.insert(&value.root);
                value.tokens.unwrap_or(if is_new { LARGE_VALUE_TOKENS } else { 0 })
            }
            _ => 0,
        };
        Self { prompt, tokens: prompt.parts.iter().map(size).collect() }
    }

    /// The tokens of all fixed text, in every branch.
    pub fn fixed(&self) -> u32 {
        let parts = self.prompt.parts.iter().zip(&self.tokens);
        parts.filter(|(part, _)| part.text().is_some()).map(|(_, &tokens)| tokens).sum()
    }

    /// For each part, the most tokens wider than `tier` that can follow it among the parts that
    /// `counts` accepts. One more entry, the last, is for the prompt as a whole.
    pub fn wider_after(&self, tier: Tier, counts: impl Fn(usize) -> bool) -> Vec<u32> {
        let prompt = self.prompt;
        let mut after = vec![0; prompt.parts.len() + 1];
        let mut open: Vec<Open> = Vec::new();
        let mut total: u32 = 0;
        for (index, part) in prompt.parts.iter().enumerate().rev() {
            if part.scope != open.last().map(|inner| inner.scope) {
                total = self.enter(part, &mut open, total);
            }
            after[index] = total;
            if counts(index) {
                total = total.saturating_add(self.wider(index, tier));
            }
        }
        after[prompt.parts.len()] = open.iter().fold(total, |most, it| most.max(it.best));
        after
    }

    /// The most tokens wider than `tier` among the parts that `counts` accepts.
    pub fn wider_among(&self, tier: Tier, counts: impl Fn(usize) -> bool) -> u32 {
        self.wider_after(tier, counts).pop().unwrap_or_default()
    }

    /// Moves the walk into the scope of `part`, and returns the tokens that follow there.
    fn enter(&self, part: &Part, open: &mut Vec<Open>, mut total: u32) -> u32 {
        let scopes = &self.prompt.scopes;
        let mut chain: Vec<_> =
            std::iter::successors(part.scope, |&it| scopes[it].parent).collect();
        chain.reverse();
        let shared = open.iter().zip(&chain).take_while(|(it, scope)| it.scope == **scope).count();
        total = open[shared..].iter().fold(total, |most, it| most.max(it.best));
        let mut left = open.drain(shared..).next();
        for &scope in &chain[shared..] {
            let rival =
                left.take().filter(|left| scopes[left.scope].kind.is_rival_of(scopes[scope].kind));
            let (beyond, best) = rival.map_or((total, 0), |rival| (rival.beyond, total));
            open.push(Open { scope, beyond, best });
            total = beyond;
        }
        total
    }

    fn wider(&self, index: usize, tier: Tier) -> u32 {
        let part = &self.prompt.parts[index];
        let tokens = self.tokens[index];
        let is_wider = |value: &Value| {
            value.tier != Tier::Unknown && value.tier.narrowness() < tier.narrowness()
        };
        let is_shareable = part.value().map_or_else(
            || {
                let next = self.prompt.parts.get(index + 1).and_then(Part::value);
                let is_label = tokens <= LABEL_TOKENS && next.is_some_and(|it| !is_wider(it));
                let repeats = |kind| matches!(kind, ScopeKind::Loop(_));
                !is_label && !self.prompt.scopes_of(part).any(|scope| repeats(scope.kind))
            },
            is_wider,
        );
        if is_shareable { tokens } else { 0 }
    }
}
