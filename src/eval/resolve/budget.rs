//! Bounds the work on one prompt. It is counted in steps, not time, so that results repeat.

/// Steps for the prompt's own function and what it calls.
const NEAR_STEPS: usize = 30_000;
/// Steps for callers and stores. Running out of them only leaves a value to be judged by its name.
const FAR_STEPS: usize = 6_000;
/// Once nothing new is followed, what is already open still has to be read and laid out.
const CLOSING_STEPS: usize = 200_000;
const MAX_NESTING: u32 = 12_000;

#[derive(Default)]
pub struct Budget {
    near: usize,
    far: usize,
    /// Steps that a template is owed for its own size.
    allowance: usize,
    /// How many callers or stores away from the prompt the current work is.
    pub distance: u32,
    pub nesting: u32,
    is_overrun: bool,
}

impl Budget {
    /// Counts a step, and says whether there was one left.
    pub fn spend(&mut self) -> bool {
        *if self.distance == 0 { &mut self.near } else { &mut self.far } += 1;
        let is_within =
            self.near + self.far < CLOSING_STEPS + self.allowance && self.nesting < MAX_NESTING;
        self.is_overrun |= !is_within;
        is_within
    }

    /// Whether to enter another function, or to read a loop round by round.
    pub fn may_follow(&mut self) -> bool {
        if self.distance > 0 {
            return self.may_ascend();
        }
        let is_within = self.near < NEAR_STEPS + self.allowance;
        self.is_overrun |= !is_within;
        is_within
    }

    /// Whether to look for a function's callers, or a field's stores.
    pub fn may_ascend(&self) -> bool {
        const MAX_DISTANCE: u32 = 5;
        self.far < FAR_STEPS && self.distance < MAX_DISTANCE
    }

    pub fn allow_for(&mut self, terms: usize) {
        self.allowance += 100 * terms;
    }

    pub fn spent(&self) -> usize {
        self.near + self.far
    }

    /// Starts anew, and says whether work was cut short.
    pub fn renew(&mut self) -> bool {
        std::mem::take(self).is_overrun
    }
}
