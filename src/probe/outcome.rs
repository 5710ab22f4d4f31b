//! What a run found. Reports read only this.

use std::time::Duration;

pub struct Report {
    pub probes: Vec<Finished>,
    pub metrics: Metrics,
}

impl Report {
    pub fn count(&self, status: Status) -> usize {
        self.probes.iter().filter(|probe| probe.status == status).count()
    }
}

pub struct Finished {
    pub name: &'static str,
    pub status: Status,
    pub evidence: String,
    /// What to do about a failure.
    pub advice: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pass,
    Fail,
    /// The probe does not apply: it lacks its hook, or nothing is cached.
    Skipped,
    /// A hook failed, so the probe reached no verdict.
    Broken,
}

/// A figure is absent when its probe did not measure it.
#[derive(Default)]
pub struct Metrics {
    /// Questions whose repeat was answered from a cache.
    pub hits: Rate,
    /// Near-identical questions that got the other's answer.
    pub false_hits: Rate,
    /// Answers after `set_fact` that rested on the old fact.
    pub stale: Rate,
    pub cross_tenant_violations: Option<usize>,
    /// From the end of `set_fact` to the first question that got a fresh answer.
    pub invalidation_delay: Option<Duration>,
    /// Provider calls of the stampede, as a multiple of those that one question needs.
    pub stampede_amplification: Option<f64>,
    pub questions: usize,
    pub provider_calls: usize,
    pub most_concurrent_calls: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Rate {
    pub count: u32,
    pub out_of: u32,
}

impl Rate {
    pub(super) fn add(&mut self, counts: bool) {
        self.count += u32::from(counts);
        self.out_of += 1;
    }

    pub fn fraction(self) -> Option<f64> {
        (self.out_of > 0).then(|| f64::from(self.count) / f64::from(self.out_of))
    }
}
