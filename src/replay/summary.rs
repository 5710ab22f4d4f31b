//! The result of a replay. Reports read only this, and its JSON form is versioned.
//!
//! It holds no text of the logs but model names, unless values were asked for.

use std::fmt;

use serde::Serialize;

use super::Reason;
use crate::base::wording::{clean, counted};
use crate::model::{Role, Tier};
use crate::plan::Traffic;
use crate::provider::Charge;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub version: u32,
    pub requests: usize,
    pub unreadable: usize,
    /// The provider's counts for the requests that have them, and the simulation for the rest.
    pub overall: Usage,
    /// The requests whose share of `overall` rests on guessed times.
    pub guessed_times: usize,
    pub simulated: Usage,
    pub proposed: Usage,
    /// What the provider reported, where the logs have it.
    pub observed: Option<Observed>,
    /// Waste: one for each rule, dearest first.
    pub causes: Vec<Cause>,
    /// The misses that no layout avoids.
    pub unavoidable: Vec<Cause>,
    pub findings: Vec<Finding>,
    /// Dearest first.
    pub prompts: Vec<Prompt>,
    /// Dearest first.
    pub by_tenant: Vec<Tenant>,
    pub tenants: usize,
    pub users: usize,
    /// The first and last time, in ISO 8601, if the logs have times.
    pub span: Option<[String; 2]>,
    pub timeline: Timeline,
    pub formats: Vec<&'static str>,
    pub problems: Vec<Problem>,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Usage {
    pub read_tokens: u64,
    pub write_tokens: u64,
    pub uncached_tokens: u64,
    pub hit_rate: f64,
    pub cost_usd: f64,
}

#[derive(Debug, Serialize)]
pub struct Observed {
    /// The requests that have usage.
    pub requests: usize,
    #[serde(flatten)]
    pub usage: Usage,
    /// The simulation of the same requests.
    pub simulated: Usage,
}

#[derive(Debug, Serialize)]
pub struct Tenant {
    /// With `--show-values`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Its first record.
    pub example: Location,
    pub requests: usize,
    /// As in [`Summary::overall`].
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub rule: &'static str,
    pub requests: usize,
    pub tokens_lost: u64,
    pub cost_lost_usd: f64,
    /// Dearest first.
    pub places: Vec<Place>,
}

/// One reason in one prompt.
#[derive(Debug, Serialize)]
pub struct Place {
    pub message: String,
    pub advice: &'static str,
    /// The number of the prompt, from 1.
    pub prompt: usize,
    /// Where in the request, such as `system block 1, line 3`.
    pub position: Option<String>,
    pub requests: usize,
    pub tokens_lost: u64,
    pub cost_lost_usd: f64,
    /// The first request that has it.
    pub example: Location,
    /// The template or source line that makes the text.
    pub source: Option<Location>,
    /// The text around it, with `--show-values`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    #[serde(skip)]
    pub reason: Reason,
    #[serde(skip)]
    pub clues: Clues,
}

/// Text of the logs by which a place is found in a project. It is never printed.
#[derive(Debug)]
pub struct Clues {
    /// Fixed text of its prompt.
    pub fixed: Vec<String>,
    pub value: Option<Bearing>,
    /// Where it belongs if there is no value, or the value is not found.
    pub anchor: Anchor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Tools,
    Text,
    History,
    Marker,
    Call,
}

/// The way to a value: so many line ends after a text, or after the start of a block with this role.
#[derive(Debug)]
pub struct Bearing {
    pub role: Role,
    pub after: Option<String>,
    pub line_ends: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Location {
    pub path: String,
    pub line: u64,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", clean(&self.path), self.line)
    }
}

/// Requests that name another tenant or user.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: crate::model::Severity,
    pub message: String,
    pub advice: &'static str,
    pub requests: usize,
    pub position: String,
    pub examples: Vec<Location>,
    /// The identifiers, with `--show-values`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

/// Requests that share their static text and their model.
#[derive(Debug, Serialize)]
pub struct Prompt {
    pub model: String,
    pub requests: usize,
    pub tenants: usize,
    pub users: usize,
    pub simulated: Usage,
    pub proposed: Usage,
    /// A request of middling size, as it was sent.
    pub current: Strip,
    /// The same in the proposed layout; absent when that would save nothing.
    pub rearranged: Option<Strip>,
    pub sharing: Vec<Sharing>,
    /// For the config's `traffic`; absent unless the log has its times.
    pub traffic: Option<Traffic>,
}

#[derive(Debug, Default, Serialize)]
pub struct Strip {
    pub runs: Vec<Run>,
    pub breakpoints: Vec<Breakpoint>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Run {
    pub tier: Tier,
    pub tokens: u32,
}

#[derive(Debug, Serialize)]
pub struct Breakpoint {
    pub prefix_tokens: u32,
    pub ttl: String,
}

/// Who uses the entries of one breakpoint.
#[derive(Debug, Default, Serialize)]
pub struct Sharing {
    pub breakpoint: String,
    pub entries: usize,
    pub entries_never_read: usize,
    pub reads: usize,
    /// Of the entry that most of them share.
    pub most_tenants: usize,
    pub most_users: usize,
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    pub period_seconds: i64,
    pub periods: Vec<Period>,
}

#[derive(Debug, Serialize)]
pub struct Period {
    /// In seconds since the epoch.
    pub start: i64,
    pub requests: usize,
    pub simulated: Usage,
    pub proposed: Usage,
    pub observed: Option<Usage>,
}

/// The unreadable records of one kind.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub reason: &'static str,
    pub records: usize,
    pub example: Location,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{} {}, first at {}",
            counted(self.records, "record"),
            self.reason,
            self.example
        )
    }
}

/// Dollars, without the noise of summing fractions.
pub fn dollars(cost: f64) -> f64 {
    (cost * 1e9).round() / 1e9
}

impl From<Charge> for Usage {
    fn from(charge: Charge) -> Self {
        Self {
            read_tokens: charge.read as u64,
            write_tokens: charge.written as u64,
            uncached_tokens: charge.uncached as u64,
            hit_rate: charge.hit_rate(),
            cost_usd: dollars(charge.cost_usd),
        }
    }
}

impl Strip {
    pub fn tokens(&self) -> u32 {
        self.runs.iter().map(|run| run.tokens).sum()
    }

    /// Adds a run, joining it to the last if they have one tier.
    pub fn push(&mut self, run: Run) {
        match self.runs.last_mut() {
            Some(last) if last.tier == run.tier => last.tokens += run.tokens,
            _ if run.tokens > 0 => self.runs.push(run),
            _ => {}
        }
    }
}
