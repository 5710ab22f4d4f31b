//! What a request costs. Plans and replays both price through this, so they cannot disagree.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use super::Model;

/// Input tokens by how they are billed. They are fractions so that averages fit too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    pub read: f64,
    pub written: f64,
    pub uncached: f64,
    pub cost_usd: f64,
}

/// An entry that a request stores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Write {
    /// The tokens from the start of the request to the breakpoint.
    pub end: f64,
    /// The [`super::Lifetime::write`] of its TTL.
    pub price: f64,
}

impl Model {
    /// A request of `total` tokens that reads the first `read` and has `writes`, in wire order.
    /// Each token past the read is billed once, at the dearest write that covers it.
    pub fn charge(&self, total: f64, read: f64, writes: &[Write]) -> Charge {
        let last = writes.last().map_or(read, |write| write.end.max(read));
        let (mut units, mut end, mut price) = (0.0, last, 0.0_f64);
        for write in writes.iter().rev().take_while(|write| write.end > read) {
            units += (end - write.end) * price;
            (end, price) = (write.end, price.max(write.price));
        }
        units += (end - read) * price + read * self.read + (total - last);
        let cost_usd = self.usd(total, units);
        Charge { read, written: last - read, uncached: total - last, cost_usd }
    }

    /// A request without markers to a provider that caches any prefix, at no fee for writing.
    pub fn charge_automatic(&self, total: f64, read: f64) -> Charge {
        let units = read * self.provider.unmarked_read.unwrap_or(self.read) + (total - read);
        Charge { read, written: 0.0, uncached: total - read, cost_usd: self.usd(total, units) }
    }

    /// The tokens that automatic caching reads, when the first `matched` were seen before.
    pub fn automatic_read(&self, matched: u32) -> u32 {
        let whole_steps = matched - matched % self.step_tokens.max(1);
        if whole_steps < self.min_tokens { 0 } else { whole_steps }
    }

    /// The price of `units` tokens' worth of plain input, in a request of `total` tokens.
    pub fn usd(&self, total: f64, units: f64) -> f64 {
        let long = self.long_context.filter(|&(limit, _)| total > f64::from(limit));
        units * self.input_price * long.map_or(1.0, |(_, factor)| factor) / 1e6
    }
}

impl Charge {
    pub fn total(&self) -> f64 {
        self.read + self.written + self.uncached
    }

    /// The share of input tokens that were read from the cache.
    pub fn hit_rate(&self) -> f64 {
        if self.read > 0.0 { self.read / self.total() } else { 0.0 }
    }
}

impl Add for Charge {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            read: self.read + other.read,
            written: self.written + other.written,
            uncached: self.uncached + other.uncached,
            cost_usd: self.cost_usd + other.cost_usd,
        }
    }
}

impl AddAssign for Charge {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Charge {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        Self {
            read: self.read * times,
            written: self.written * times,
            uncached: self.uncached * times,
            cost_usd: self.cost_usd * times,
        }
    }
}

impl Sum for Charge {
    fn sum<I: Iterator<Item = Self>>(charges: I) -> Self {
        charges.fold(Self::default(), Add::add)
    }
}
