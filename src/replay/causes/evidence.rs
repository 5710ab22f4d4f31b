//! Holds the simulated losses of a request against what the provider says that it read.

use super::Reason;
use super::blame::{Loss, SMALLEST_LOSS};
use crate::provider::{Charge, Model};

/// Sizes are estimates, so reads that differ by less than this share agree.
const TOLERANCE: f64 = 0.15;

/// Returns the tokens that were really not read, in the simulation's count.
pub fn weigh(losses: &mut Vec<Loss>, simulated: Charge, observed: Charge, model: &Model) -> f64 {
    let total = simulated.total();
    // By share if our size is off, and by count if the provider added text, such as search results.
    let read = (observed.hit_rate() * total).max(observed.read.min(simulated.read));
    let (unread, shortfall) = (total - read, simulated.read - read);
    // The cache may have been filled before the log begins, or by traffic that it lacks.
    if shortfall < -TOLERANCE * read {
        let blamed: f64 = losses.iter().map(|loss| loss.tokens).sum();
        let kept = (1.0 + shortfall / blamed).max(0.0);
        losses.iter_mut().for_each(|loss| loss.tokens *= kept);
        losses.retain(|loss| loss.tokens >= SMALLEST_LOSS.max(TOLERANCE * read));
    } else if shortfall
        > (TOLERANCE * simulated.read).max(SMALLEST_LOSS + f64::from(model.step_tokens))
    {
        losses.push(Loss { reason: Reason::Shortfall, tokens: shortfall, spot: None });
    }
    unread
}
