//! The config's `traffic`, and how likely it keeps an entry alive.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Audience, Layout};

/// The calls that one prompt gets. Conversations start at random, evenly over users and tenants.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Traffic {
    /// Every turn counts as a request.
    #[serde(deserialize_with = "positive")]
    pub requests_per_hour: f64,
    #[serde(deserialize_with = "positive")]
    pub tenants: f64,
    /// Over all tenants.
    #[serde(deserialize_with = "positive")]
    pub users: f64,
    /// By default 6 for a prompt with history, and 1 for any other.
    #[serde(deserialize_with = "turns")]
    pub turns_per_conversation: Option<f64>,
    #[serde(deserialize_with = "positive")]
    pub seconds_between_turns: f64,
}

impl Default for Traffic {
    fn default() -> Self {
        Self {
            requests_per_hour: 600.0,
            tenants: 20.0,
            users: 400.0,
            turns_per_conversation: None,
            seconds_between_turns: 45.0,
        }
    }
}

impl Traffic {
    pub const USUAL_TURNS: u32 = 6;
    pub const MAX_TURNS: u32 = 1000;

    /// The whole turns in a conversation that uses this layout.
    pub fn turns(&self, layout: &Layout) -> u32 {
        self.turns_with(layout.history().is_some())
    }

    pub(super) fn turns_with(&self, has_history: bool) -> u32 {
        let usual = if has_history { Self::USUAL_TURNS } else { 1 };
        self.turns_per_conversation
            .map_or(usual, |turns| (turns.round() as u32).clamp(1, Self::MAX_TURNS))
    }

    /// The chance that an entry is alive at a turn (from 0), when every request renews or writes it.
    pub(super) fn alive(&self, audience: Audience, ttl: Duration, turn: u32, turns: u32) -> f64 {
        let (ttl, gap) = (ttl.as_secs_f64(), self.seconds_between_turns);
        let groups = match audience {
            Audience::Nobody => return 0.0,
            _ if turn > 0 && gap < ttl => return 1.0,
            Audience::Conversation => return 0.0,
            Audience::User => self.users.max(self.tenants),
            Audience::Tenant => self.tenants,
            Audience::Everyone => 1.0,
        };
        // Another conversation has a turn within the last TTL if it started within this many seconds.
        let window = ttl + f64::from(turns - 1) * gap.min(ttl);
        let starts_per_second =
            self.requests_per_hour / 3600.0 / f64::from(turns) / groups.max(1.0);
        1.0 - (-starts_per_second * window).exp()
    }
}

fn positive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    let valid = number > 0.0 && number.is_finite();
    valid.then_some(number).ok_or_else(|| serde::de::Error::custom("expected a number above 0"))
}

fn turns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let turns = positive(deserializer)?;
    if turns > f64::from(Traffic::MAX_TURNS) {
        return Err(serde::de::Error::custom(format!(
            "expected at most {} turns",
            Traffic::MAX_TURNS
        )));
    }
    Ok(Some(turns))
}
