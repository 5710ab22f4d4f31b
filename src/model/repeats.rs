//! Bounds on how often something happens, and their arithmetic.

/// How often the body of a loop runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    AtMost(u32),
    /// Up to a limit that is worked out at run time.
    Limited,
    /// Once for each item of a list that can have any length.
    Unbounded,
}

impl Repeats {
    pub fn at_most(count: i64) -> Self {
        Self::AtMost(count.clamp(0, i64::from(u32::MAX)) as u32)
    }

    /// Two limits at once. One that is not known may be as low as one.
    pub fn tighter(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unbounded, only) | (only, Self::Unbounded) => only,
            (Self::AtMost(first), Self::AtMost(second)) => Self::AtMost(first.min(second)),
            (low @ Self::AtMost(0 | 1), _) | (_, low @ Self::AtMost(0 | 1)) => low,
            _ => Self::Limited,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u32::saturating_add)
    }

    pub fn greater(self, other: Self) -> Self {
        self.combine(other, u32::max)
    }

    pub fn times(self, other: Self) -> Self {
        self.combine(other, u32::saturating_mul)
    }

    /// As a count that can be relied on, in which an unknown limit is one.
    pub fn sure(self) -> Self {
        if self == Self::Limited { Self::AtMost(1) } else { self }
    }

    fn combine(self, other: Self, operation: fn(u32, u32) -> u32) -> Self {
        match (self, other) {
            (Self::AtMost(first), Self::AtMost(second)) => Self::AtMost(operation(first, second)),
            (Self::Unbounded, _) | (_, Self::Unbounded) => Self::Unbounded,
            _ => Self::Limited,
        }
    }
}
