//! Flattens a prompt into lines with tiers and sizes: the text of one typical request.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::paragraphs::{Line, narrowest};
use crate::base::{Span, Text};
use crate::model::{
    Breakpoint, Origin, Part, PartKind, Prompt, Purpose, Role, ScopeKind, Tier, Usage, Value,
};
use crate::provider::{Model, tokens};
use crate::tier::config::Budgets;

/// Sizes taken for what the config does not declare.
pub const VALUE_TOKENS: u32 = 20;
pub const LARGE_VALUE_TOKENS: u32 = 500;
pub const TURN_TOKENS: u32 = 200;
/// A longer line comes apart at the sentences next to a value.
const LONG_LINE_BYTES: usize = 240;

/// A line with the blank lines after it, or a whole branch or loop that a varying value governs.
#[derive(Clone, Debug)]
pub(super) struct Stretch<'p> {
    /// With `{}` for each value.
    pub text: String,
    pub tier: Tier,
    pub fixed_tokens: u32,
    pub value_tokens: u32,
    pub max_age: Option<Duration>,
    pub values: Vec<&'p Value>,
    /// Its first and last visible text.
    pub ends: Option<(Span, Span)>,
    /// The block in which it ends.
    pub block: usize,
    /// Breakpoints that the prompt has in or after it.
    pub markers: Vec<&'p Breakpoint>,
}

impl Stretch<'_> {
    pub fn line(&self) -> Line<'_> {
        Line { text: &self.text, tier: self.tier, tokens: self.fixed_tokens }
    }

    pub fn tokens(&self) -> u32 {
        self.fixed_tokens.saturating_add(self.value_tokens)
    }

    fn reach(&mut self, span: Span) {
        self.ends = Some((self.ends.map_or(span, |ends| ends.0), span));
    }
}

pub(super) fn stretches<'p>(
    prompt: &'p Prompt,
    model: &Model,
    budgets: &Budgets,
) -> Vec<Stretch<'p>> {
    let mut reader = Reader {
        prompt,
        model,
        budgets,
        done: Vec::new(),
        ended: true,
        held: None,
        has_turn: [false; 2],
    };
    let shown = largest_arms(prompt);
    for part in &prompt.parts {
        reader.take(part, part.scope.is_none_or(|scope| shown[scope]));
    }
    let mut stretches = reader.done;
    if let Some(tools) = stretches.iter_mut().find(|it| prompt.blocks[it.block].role == Role::Tools)
    {
        tools.fixed_tokens += model.tool_prompt();
    }
    classify_fixed_turns(prompt, &mut stretches);
    stretches
}

struct Reader<'p, 'a> {
    prompt: &'p Prompt,
    model: &'a Model,
    budgets: &'a Budgets,
    done: Vec<Stretch<'p>>,
    /// The last stretch takes only blank lines from here on.
    ended: bool,
    /// The scope that holds a varying condition or list. Nothing is cut in the scopes inside it.
    held: Option<Option<usize>>,
    /// A turn's size is counted already, in the system text and in the messages.
    has_turn: [bool; 2],
}

impl<'p> Reader<'p, '_> {
    fn take(&mut self, part: &'p Part, shown: bool) {
        let mut around =
            std::iter::successors(part.scope, |&inner| self.prompt.scopes[inner].parent);
        if self.held.is_some_and(|held| !around.any(|it| self.prompt.scopes[it].parent == held)) {
            self.held = None;
        }
        self.ended |= self.done.last().is_some_and(|last| last.block != part.block);
        match &part.kind {
            PartKind::Text(text) if shown => self.text(text, part.block),
            PartKind::Text(_) => {}
            PartKind::Value(value) => self.value(value, part, shown),
            PartKind::Breakpoint(marker) => {
                self.done.last_mut().into_iter().for_each(|last| last.markers.push(marker));
                self.ended = true;
            }
        }
    }

    fn text(&mut self, text: &Text, block: usize) {
        let mut start = 0;
        for (piece, ends) in pieces(text.as_str()) {
            let mut size = self.model.tokenizer.count(piece);
            if self.prompt.blocks[block].role == Role::Tools {
                size = self.model.shown_tool(piece, size);
            }
            let visible = piece.trim();
            let stretch = self.current(block, visible.is_empty());
            stretch.text.push_str(piece);
            stretch.fixed_tokens += size.likely;
            if !visible.is_empty() {
                let from = start + piece.len() - piece.trim_start().len();
                stretch.reach(text.span_of(from..from + visible.len()));
            }
            self.ended |= ends;
            start += piece.len();
        }
    }

    fn value(&mut self, value: &'p Value, part: &Part, shown: bool) {
        let budget = self.budgets.get(&value.tier).map(|budget| budget.max_age.0);
        // An adapter reads `id`, `name` and `content` of each message, and they make one turn.
        let is_turn = shown && value.tier == Tier::History && size(value) > 0;
        let has_turn = &mut self.has_turn[usize::from(self.prompt.role(part) == Role::System)];
        let is_counted = is_turn && std::mem::replace(has_turn, true) && value.tokens.is_none();
        let stretch = self.current(part.block, false);
        stretch.tier = narrowest([stretch.tier, value.tier]);
        stretch.max_age = [stretch.max_age, value.max_age, budget].into_iter().flatten().min();
        let counted = stretch
            .values
            .iter()
            .rev()
            .take(8)
            .any(|it| it.root == value.root && it.usage == Usage::Iterated);
        if shown && !counted && !is_counted {
            stretch.value_tokens = stretch.value_tokens.saturating_add(size(value));
        }
        stretch.values.push(value);
        stretch.reach(part.span);
        if value.usage == Usage::Printed {
            stretch.text.push_str("{}");
        } else if value.tier != Tier::Static {
            self.held = self.held.or(Some(part.scope));
        }
    }

    /// The stretch that the next text joins.
    fn current(&mut self, block: usize, blank: bool) -> &mut Stretch<'p> {
        let continues =
            |last: &Stretch| !self.ended || self.held.is_some() || blank && last.block == block;
        if !self.done.last().is_some_and(continues) {
            self.ended = false;
            self.done.push(Stretch {
                text: String::new(),
                tier: Tier::Static,
                fixed_tokens: 0,
                value_tokens: 0,
                max_age: self.budgets.get(&Tier::Static).map(|budget| budget.max_age.0),
                values: Vec::new(),
                ends: None,
                block,
                markers: Vec::new(),
            });
        }
        self.ended &= blank;
        let last = self.done.len() - 1;
        self.done[last].block = block;
        &mut self.done[last]
    }
}

/// Whether the next request is likely to send a value of the newest turn again, as history.
pub fn is_stored(value: &Value) -> bool {
    value.tier != Tier::Request
        || value.clock.is_none() && value.purpose != Some(Purpose::Retrieved)
}

fn size(value: &Value) -> u32 {
    match (value.usage, value.tokens) {
        (Usage::Condition, _) => 0,
        (_, Some(tokens)) => tokens,
        _ if value.tier == Tier::History => TURN_TOKENS,
        _ if value.may_be_large => LARGE_VALUE_TOKENS,
        _ => VALUE_TOKENS,
    }
}

/// The text's lines, each with its line ends and whether it ends there.
fn pieces(text: &str) -> Vec<(&str, bool)> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let after = rest.find('\n').map_or("", |end| rest[end..].trim_start_matches(['\r', '\n']));
        let mut line = &rest[..rest.len() - after.len()];
        let by_value = rest.len() == text.len() || after.is_empty();
        if by_value && line.len() > LONG_LINE_BYTES {
            for cut in [sentence_ends(line).next(), None] {
                let cut = cut.or_else(|| sentence_ends(line).last()).unwrap_or(0);
                pieces.extend(Some((&line[..cut], true)).filter(|_| cut > 0));
                line = &line[cut..];
            }
        }
        pieces.extend(Some((line, line.ends_with('\n'))).filter(|_| !line.is_empty()));
        rest = after;
    }
    pieces
}

fn sentence_ends(line: &str) -> impl Iterator<Item = usize> {
    let ends = line.match_indices(['.', '。']).map(|(at, stop)| (at + stop.len(), stop));
    ends.filter(|&(end, stop)| stop != "." || line[end..].starts_with(' ')).map(|(end, _)| end)
}

/// For each scope, whether it shows in a request that takes the largest arm of every branch.
fn largest_arms(prompt: &Prompt) -> Vec<bool> {
    let mut sizes: FxHashMap<(u32, u32), u64> = FxHashMap::default();
    for part in prompt.parts.iter().filter(|part| part.scope.is_some()) {
        let tokens =
            part.text().map(|text| tokens::estimate(text.as_str())).or(part.value().map(size));
        for scope in prompt.scopes_of(part) {
            if let ScopeKind::Arm { choice, arm } = scope.kind {
                *sizes.entry((choice, arm)).or_default() += u64::from(tokens.unwrap_or(0));
            }
        }
    }
    let mut largest: FxHashMap<u32, (u64, u32)> = FxHashMap::default();
    for ((choice, arm), size) in sizes {
        let best = largest.entry(choice).or_insert((size, arm));
        *best = (size, arm).max(*best);
    }
    let taken = |scope: usize| match prompt.scopes[scope].kind {
        ScopeKind::Arm { choice, arm } => largest.get(&choice).is_none_or(|best| best.1 == arm),
        ScopeKind::Loop(_) => true,
    };
    let around =
        |scope: usize| std::iter::successors(Some(scope), |&inner| prompt.scopes[inner].parent);
    (0..prompt.scopes.len()).map(|scope| around(scope).all(taken)).collect()
}

/// In a saved request, the closing turn is the question though it holds no value, and the turns
/// before it are one conversation's.
fn classify_fixed_turns(prompt: &Prompt, stretches: &mut [Stretch]) {
    let block = |stretch: &Stretch| &prompt.blocks[stretch.block];
    let is_turn =
        |it: &Stretch| matches!(block(it).role, Role::User | Role::Assistant | Role::Tool);
    let Some(newest) = stretches.last().filter(|it| is_turn(it)).map(|it| block(it).message) else {
        return;
    };
    let first = stretches.iter().rposition(|it| block(it).message != newest).map_or(0, |it| it + 1);
    let (earlier, newest) = stretches.split_at_mut(first);
    if prompt.origin != Origin::Request || newest.iter().any(|it| it.tier != Tier::Static) {
        return;
    }
    for turn in earlier.iter_mut().filter(|it| is_turn(it)) {
        turn.tier = narrowest([turn.tier, Tier::History]);
    }
    // Blocks before the last hold what is asked about, such as a document.
    let last = newest.last().map(|it| it.block);
    for stretch in newest.iter_mut().filter(|it| Some(it.block) == last) {
        stretch.tier = Tier::Request;
    }
}
