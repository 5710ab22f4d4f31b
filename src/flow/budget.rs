//! Bounds the work on one question. It is counted in steps, not time, so that results repeat.

/// Steps for one call that the question's own function makes, with all that it calls in turn.
const SECTION_STEPS: usize = 120_000;
/// Steps for finding what callers pass and what methods store, each for one value and for all of a
/// question's values: in the nearest callers or stores, and in those further up.
const NEAREST_STEPS: (usize, usize) = (40_000, 120_000);
const FURTHER_STEPS: (usize, usize) = (1_500, 12_000);
/// A value that is a mix of more sources than this is too general for any one to speak for it.
const MAX_SOURCES: u32 = 64;
/// Once this many are spent, nothing new is followed, and what is open has as many again.
const TOTAL_STEPS: usize = 400_000;
const MAX_NESTING: u32 = 12_000;

/// Why following stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    Steps,
    CallDepth,
    Callers,
    /// The nearest callers were read, but not all of theirs.
    DistantCallers,
    CommonName,
}

impl Limit {
    /// A clause about the value that was cut short.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Steps => "it depends on too much to follow to the end",
            Self::CallDepth => "it is made too many calls deep to follow",
            Self::Callers => "it comes through too many callers to follow",
            Self::DistantCallers => "its callers take it from too many places to follow",
            Self::CommonName => "it comes through a name that too many files use to follow",
        }
    }
}

/// How far from the question the current work is.
#[derive(Clone, Copy, Default)]
pub struct Distance {
    /// In callers and stores.
    pub levels: u32,
    /// How many ways there are to choose one at each level.
    sources: u32,
}

#[derive(Default)]
pub struct Steps {
    near: usize,
    far: usize,
    /// The near steps that had been spent when the present section began.
    section_start: usize,
    /// Steps that a template is owed for its own size.
    allowance: usize,
    /// The far steps that had been spent when the search for one value's sources began.
    ascent_start: usize,
    pub(super) distance: Distance,
    pub(super) nesting: u32,
    is_overrun: bool,
}

impl Steps {
    /// Counts a step, and says whether there was one left.
    pub fn spend(&mut self) -> bool {
        *if self.distance.levels == 0 { &mut self.near } else { &mut self.far } += 1;
        let is_within =
            self.spent() < 2 * TOTAL_STEPS + self.allowance && self.nesting < MAX_NESTING;
        self.is_overrun |= !is_within;
        is_within && (self.distance.levels == 0 || self.far < NEAREST_STEPS.1 + NEAREST_STEPS.0)
    }

    /// A helper that spends its steps then leaves some for the calls after it.
    pub(super) fn start_section(&mut self) {
        self.section_start = self.near;
    }

    /// Whether to enter another function, or to read a loop round by round.
    pub(super) fn may_follow(&mut self) -> Result<(), Limit> {
        if self.distance.levels > 0 {
            return self.has_far_steps(self.distance.levels);
        }
        let is_within = self.near - self.section_start < SECTION_STEPS + self.allowance
            && self.near < TOTAL_STEPS + self.allowance;
        self.is_overrun |= !is_within;
        if is_within { Ok(()) } else { Err(Limit::Steps) }
    }

    /// Whether to look for a function's callers, or a field's stores.
    pub(super) fn may_ascend(&mut self) -> Result<(), Limit> {
        if self.distance.levels == 0 {
            self.ascent_start = self.far;
        }
        self.has_far_steps(self.distance.levels + 1)
    }

    /// Goes up to one of several callers or stores, and gives the distance to come back to.
    pub(super) fn ascend(&mut self, ways: usize) -> Result<Distance, Limit> {
        let Distance { levels, sources } = self.distance;
        let sources = sources.max(1).saturating_mul(ways as u32);
        if levels > 0 && ways > 1 && sources > MAX_SOURCES {
            return Err(Limit::DistantCallers);
        }
        Ok(std::mem::replace(&mut self.distance, Distance { levels: levels + 1, sources }))
    }

    fn has_far_steps(&self, level: u32) -> Result<(), Limit> {
        let ((for_one, for_all), limit) = match level {
            1 => (NEAREST_STEPS, Limit::Callers),
            _ => (FURTHER_STEPS, Limit::DistantCallers),
        };
        if self.far < for_all && self.far - self.ascent_start < for_one {
            Ok(())
        } else {
            Err(limit)
        }
    }

    /// What a limit that is met here is called.
    pub(super) fn seen_from_afar(&self, limit: Limit) -> Limit {
        if self.distance.levels > 0 { Limit::DistantCallers } else { limit }
    }

    /// Counts the steps of another evaluator that worked on the same question.
    pub fn charge(&mut self, other: &Self) {
        self.near += other.spent();
    }

    pub fn allow_for(&mut self, terms: usize) {
        self.allowance += 100 * terms;
    }

    pub fn spent(&self) -> usize {
        self.near + self.far
    }

    /// Starts anew, and says whether work on the question's own code was cut short.
    pub fn renew(&mut self) -> bool {
        std::mem::take(self).is_overrun
    }
}
