//! Charges over time.

use super::log::{Micros, SECOND};
use crate::provider::Charge;

const MOST_PERIODS: usize = 60;
/// With fewer requests in a period, a chart shows only noise.
const LEAST_REQUESTS: usize = 2;
/// Lengths of a period, in seconds, that people think in.
const ROUND_LENGTHS: [Micros; 14] =
    [1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY];
const DAY: Micros = 24 * 3600;

/// The span of the logs, in equal periods.
#[derive(Clone, Copy, Debug)]
pub struct Periods {
    pub start: Micros,
    pub length: Micros,
    pub count: usize,
}

/// A charge for each period, up to the last that has one.
#[derive(Clone, Debug, Default)]
pub struct Series(Vec<Charge>);

impl Periods {
    pub fn covering(first: Micros, last: Micros, requests: usize) -> Self {
        let most = (requests / LEAST_REQUESTS).clamp(1, MOST_PERIODS) as Micros;
        let least = (last - first) / SECOND / most + 1;
        let round = ROUND_LENGTHS.into_iter().find(|&length| length >= least);
        let length = round.unwrap_or((least / DAY + 1) * DAY) * SECOND;
        let start = first - first.rem_euclid(length);
        Self { start, length, count: ((last - start) / length) as usize + 1 }
    }

    pub fn of(self, time: Micros) -> usize {
        ((time - self.start).max(0) / self.length) as usize
    }

    pub fn start_of(self, period: usize) -> Micros {
        self.start + self.length * period as Micros
    }
}

impl Series {
    pub fn add(&mut self, period: usize, charge: Charge) {
        if self.0.len() <= period {
            self.0.resize(period + 1, Charge::default());
        }
        self.0[period] += charge;
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(period, &charge)| self.add(period, charge));
    }

    pub fn at(&self, period: usize) -> Charge {
        self.0.get(period).copied().unwrap_or_default()
    }

    pub fn total(&self) -> Charge {
        self.0.iter().copied().sum()
    }
}
