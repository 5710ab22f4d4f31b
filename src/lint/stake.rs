//! Weighs a value by what it keeps out of the cache, which decides whether its finding is loud.
//!
//! ```text
//! [ before ] {value} [ after ] | history, question
//! ```
//!
//! A value that changes with each request loses `after` and the history. A user's or tenant's
//! loses only `after`, as its own conversation still hits. Either loses `before` too when one
//! breakpoint covers both, or when that text is too short to be cached alone.

use super::boundary::Basis;
use super::subject::{Subject, Use, Zone, about};
use crate::model::{Evidence, Extent, Finding, Origin, Part, Role, Tier, Value};
use crate::plan::{Audience, Miss, Stake, TURN_TOKENS, WORTH_SHARING, worth_caching};
use crate::tier::{self, Purpose};

/// A system prompt with less fixed text than this mostly serves one call.
const HELPER_TOKENS: u32 = 200;

/// The sizes of one prompt, for values of one tier.
pub(super) struct Scales<'s> {
    subject: &'s Subject<'s>,
    tier: Tier,
    /// For each part, the wider tokens that follow it above the boundary; then those of the prompt.
    after: Vec<u32>,
    /// The last part that holds earlier turns.
    last_history: Option<usize>,
    sight: Sight,
}

/// What is known of the turns that follow the system prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// They are all there.
    Seen,
    /// A system prompt on its own, which a conversation nearly always follows.
    SystemAlone,
    /// A tool on its own, which may be sent with each turn or saved once.
    ToolsAlone,
}

#[derive(Clone, Copy)]
pub(super) struct Weight {
    /// Shared tokens above the value, since the breakpoint before it.
    pub before: u32,
    /// Shared tokens between the value and the boundary.
    pub after: u32,
    /// Those of both that are lost.
    shared_tokens: u32,
    /// A history is lost too, seen or assumed.
    has_history: bool,
    /// It is worth a warning even if no breakpoint shows.
    pub is_heavy: bool,
    pub stake: Stake,
}

impl<'s> Scales<'s> {
    pub fn new(subject: &'s Subject<'s>, tier: Tier) -> Self {
        let prompt = subject.prompt;
        let is_history = |part: &Part| {
            part.value().is_some_and(|value| value.tier == Tier::History)
                || prompt.role(part) == Role::Computed
                || prompt.role(part) == Role::Assistant && prompt.origin == Origin::Request
        };
        let counts = |index| subject.boundary.is_above(index) && !is_history(&prompt.parts[index]);
        Self {
            subject,
            tier,
            after: subject.sizes.wider_after(tier, counts),
            last_history: prompt.parts.iter().rposition(is_history),
            sight: sight(subject),
        }
    }

    /// The index of the breakpoint before a part.
    pub fn mark_before(&self, index: usize) -> Option<usize> {
        let marks = &self.subject.boundary.marks;
        marks[..marks.partition_point(|mark| mark.part < index)].last().map(|mark| mark.part)
    }

    pub fn weigh(&self, found: Use, zone: Zone) -> Weight {
        let audience = Audience::of(self.tier);
        let has_history = audience == Audience::Nobody && self.history_follows(found);
        let weight = self.weigh_from(Some(found.index), zone, has_history);
        // The code that fills a template knows what `task` or `company` is, and it was not followed.
        let is_a_guess = self.subject.prompt.origin != Origin::Code
            && self.last_history.is_none()
            && !self.subject.signs.may_want_caching()
            && tier::rests_on_a_common_word(found.value);
        Weight { is_heavy: weight.is_heavy && !is_a_guess, ..weight }
    }

    /// A list in no fixed order loses itself too.
    pub fn weigh_list(&self, found: Use, zone: Zone) -> Weight {
        let has_history = self.history_follows(found) || self.sight == Sight::ToolsAlone;
        self.weigh_from(found.index.checked_sub(1), zone, has_history)
    }

    /// For what resets the cache from the start, such as a setting or a key.
    pub fn weigh_all(&self) -> Weight {
        let has_history = self.last_history.is_some()
            || self.sight != Sight::Seen
            || self.subject.prompt.call.is_in_a_loop;
        self.weigh_from(None, Zone::Shared, has_history)
    }

    /// Weighs what follows a part, or the whole prompt.
    fn weigh_from(&self, index: Option<usize>, zone: Zone, has_history: bool) -> Weight {
        let subject = self.subject;
        let following = |index: Option<usize>| self.after[index.unwrap_or(self.after.len() - 1)];
        let (whole, after) = (following(None), following(index));
        let before = following(index.and_then(|it| self.mark_before(it))).saturating_sub(after);
        let minimum = worth_caching(&subject.model);
        let is_covered = zone == Zone::Shared && subject.boundary.basis == Basis::Marked;
        let is_before_lost = is_covered || after >= WORTH_SHARING && whole - after < minimum;
        let shared_tokens = if is_before_lost { before.saturating_add(after) } else { after };
        let is_heavy = match Audience::of(self.tier) {
            Audience::Nobody => has_history || shared_tokens >= minimum,
            _ => after >= WORTH_SHARING && (whole >= minimum || !self.is_all_there()),
        };
        let has_turns = has_history || self.last_history.is_some() || self.sight != Sight::Seen;
        let is_turn_lost = has_history || has_turns && Audience::of(self.tier) != Audience::Nobody;
        let stake = subject.stake(Miss {
            shared_tokens,
            turn_tokens: if is_turn_lost { self.turn_tokens() } else { 0 },
            audience: Audience::of(self.tier),
            is_written: subject.is_marked(zone),
        });
        Weight { before, after, shared_tokens, has_history, is_heavy, stake }
    }

    fn history_follows(&self, Use { index, value, .. }: Use) -> bool {
        let prompt = self.subject.prompt;
        let is_question = || tier::purpose(value) == Some(Purpose::Question);
        match (self.last_history, self.sight) {
            _ if value.evidence <= Evidence::Name && tier::purpose(value) == Some(Purpose::Job) => {
                false
            }
            // A loose text that quotes earlier turns is written anew each time.
            _ if prompt.origin == Origin::Code && self.subject.role(index) == Role::Unstated => {
                false
            }
            // In "Goal: {question} Attempts: {history}", all in one message, the attempts share the goal.
            (Some(history), _) if index < history => {
                prompt.parts[index].block != prompt.parts[history].block || !is_question()
            }
            // `message["content"] += text` starts from one of the turns, and the others follow it.
            (Some(history), sight) => {
                sight == Sight::SystemAlone && prompt.origin == Origin::Code && history == 0
            }
            // A system prompt that prints the question is made for that one question.
            // A template's `context` or `issue` may well be what its whole conversation is about.
            (None, Sight::SystemAlone) => {
                !is_question() && self.may_open_a_conversation(index, value)
            }
            (None, Sight::ToolsAlone) => value.clock.is_some(),
            (None, Sight::Seen) => prompt.call.is_in_a_loop && value.clock.is_some(),
        }
    }

    /// Whether to assume a history where a name is all that says that a value changes. A short prompt
    /// with a counter or an error in it is a helper's, and a `context` with no
    /// rules after it may be what a whole chat is about.
    fn may_open_a_conversation(&self, index: usize, value: &Value) -> bool {
        let is_named =
            value.evidence == Evidence::Name && value.clock.is_none() && value.disorder.is_none();
        let is_short = self.subject.sizes.fixed() < HELPER_TOKENS
            && self.subject.prompt.parts[0].text().is_some();
        !(is_named && is_short && value.purpose != Some(Purpose::Retrieved)
            || self.after[index] < WORTH_SHARING && tier::rests_on_a_common_word(value))
    }

    /// Whether no unseen text or tools can lift the shared text over the minimum.
    fn is_all_there(&self) -> bool {
        self.subject.prompt.extent == Extent::Whole
            || self.sight == Sight::Seen
                && self.subject.prompt.blocks.iter().all(|it| it.role != Role::Computed)
                && (self.subject.boundary.basis == Basis::EndOfSystem
                    || self.subject.prompt.origin == Origin::Code)
    }

    fn turn_tokens(&self) -> u32 {
        let history = self.last_history.and_then(|it| self.subject.prompt.parts[it].value());
        history.and_then(|value| value.tokens).unwrap_or(TURN_TOKENS)
    }
}

fn sight(subject: &Subject) -> Sight {
    let prompt = subject.prompt;
    let has = |role| prompt.blocks.iter().any(|block| block.role == role);
    if prompt.extent == Extent::Whole
        || has(Role::User)
        || prompt.call.is_one_shot
        || subject.boundary.basis == Basis::BeforeInput && !has(Role::System)
    {
        Sight::Seen
    } else if prompt.blocks.iter().all(|block| block.role == Role::Tools) {
        Sight::ToolsAlone
    } else {
        Sight::SystemAlone
    }
}

impl Weight {
    /// What is lost, as a message says it.
    pub fn loss(&self) -> String {
        match (self.shared_tokens, self.has_history) {
            (0..20, false) => "what follows it".to_owned(),
            (0..20, true) => "the conversation after it".to_owned(),
            (tokens, false) => format!("{} of shared text", about(tokens)),
            (tokens, true) => format!("{} of shared text and the conversation", about(tokens)),
        }
    }
}

impl Finding {
    pub(super) fn costing(self, stake: Stake) -> Self {
        let tokens_lost = Some(stake.tokens).filter(|&tokens| tokens > 0);
        Self { tokens_lost, usd_lost_per_1000: tokens_lost.and(stake.usd_per_1000), ..self }
    }
}
