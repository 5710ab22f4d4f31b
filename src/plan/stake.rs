//! What a fault puts at stake: the tokens that a request could read from the cache and does not,
//! and their price. It uses the traffic, sizes and charges of a plan, so the two agree.

use super::{Audience, Traffic};
use crate::provider::{Model, Write};

/// Fewer shared tokens than this do not repay a change to a prompt, whatever the model caches.
pub const WORTH_SHARING: u32 = 300;

/// The tokens that count as reaching the model's minimum. Sizes are estimates, hence the tenth less.
pub fn worth_caching(model: &Model) -> u32 {
    (model.min_tokens - model.min_tokens / 10).max(WORTH_SHARING)
}

/// What stands behind a fault in a request.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// The text that everyone could read from the cache.
    pub shared_tokens: u32,
    /// What each turn adds to the history behind the fault, or 0 if there is none.
    pub turn_tokens: u32,
    /// Who still sends the same bytes.
    pub audience: Audience,
    /// A breakpoint covers it, so a miss pays for a write.
    pub is_written: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stake {
    /// What a request that misses loses, averaged over the turns of a conversation.
    pub tokens: u32,
    /// The cost of those misses among 1,000 requests. None for a model with no known price.
    pub usd_per_1000: Option<f64>,
}

impl Miss {
    pub fn stake(self, model: &Model, traffic: &Traffic) -> Stake {
        let turns = traffic.turns_with(self.turn_tokens > 0);
        let lifetime = model.provider.default_lifetime();
        let (mut history_tokens, mut missed) = (0.0, 0.0);
        for turn in 0..turns {
            let alive = |audience| traffic.alive(audience, lifetime.ttl, turn, turns);
            let lost = |sharers| (alive(sharers) - alive(self.audience)).max(0.0);
            // A request can read only what the one before it sent.
            let history = f64::from(self.turn_tokens) * f64::from(turn.saturating_sub(1));
            let history = history * lost(Audience::Conversation);
            history_tokens += history;
            missed += history + f64::from(self.shared_tokens) * lost(Audience::Everyone);
        }
        let [history_tokens, missed] = [history_tokens, missed].map(|sum| sum / f64::from(turns));
        let write =
            Write { end: missed, price: if self.is_written { lifetime.write } else { 1.0 } };
        let cost = |read| model.charge(missed, read, &[write]).cost_usd;
        Stake {
            tokens: self.shared_tokens.saturating_add(history_tokens.round() as u32),
            usd_per_1000: model.is_priced().then(|| (cost(0.0) - cost(missed)) * 1000.0),
        }
    }
}
