//! What the provider said that a request used.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Json;
use super::format::Paths;
use crate::provider::usage::{SPELLINGS, UsageSpelling};
use crate::provider::{Charge, Model, Write};

/// Where a response, or one event of a streamed response, keeps its usage.
const IN_RESPONSE: [&str; 7] = [
    "usage",
    "usageMetadata",
    "usage_metadata",
    "message.usage",
    "response.usage",
    "metadata.usage",
    "interaction.usage",
];

/// Input tokens, each counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    pub read: u32,
    pub written: u32,
    /// The part of `written` that has the provider's long TTL.
    pub written_long: u32,
    pub uncached: u32,
    /// Without a count of cached tokens, there were none or the logger dropped it.
    pub mentions_cache: bool,
}

impl Observed {
    /// From a usage object in any provider's spelling.
    pub(super) fn of(usage: &Json) -> Option<Self> {
        Self::fullest(SPELLINGS.iter().filter_map(|spelling| spelling.read(usage)))
    }

    /// From a response: JSON, a list of events, an event stream, or the `content` of a HAR entry.
    pub(super) fn in_response(response: &Json) -> Option<Self> {
        if let Some(text) = response.at("text").and_then(Json::as_str) {
            if response.at("encoding").and_then(Json::as_str) != Some("base64") {
                return Self::in_text(text);
            }
            return Self::in_text(std::str::from_utf8(&BASE64_STANDARD.decode(text).ok()?).ok()?);
        }
        response.as_str().map_or_else(|| Self::in_events(response), Self::in_text)
    }

    fn in_text(text: &str) -> Option<Self> {
        let in_json = |text| Self::in_events(&Json::parse(text).ok()?);
        let events = text.lines().filter_map(|line| line.strip_prefix("data:"));
        let with_usage = events.filter(|event| event.contains("\"usage"));
        in_json(text).or_else(|| Self::fullest(with_usage.filter_map(in_json)))
    }

    fn in_events(events: &Json) -> Option<Self> {
        Self::fullest(events.items().iter().filter_map(|it| Self::of(it.find(&IN_RESPONSE)?)))
    }

    /// Of several accounts of one request, the one that knows most about the cache.
    pub(super) fn fullest(accounts: impl Iterator<Item = Self>) -> Option<Self> {
        accounts.max_by_key(|it| (it.cached(), it.written_long, it.mentions_cache, it.uncached))
    }

    pub fn charge(self, model: &Model) -> Charge {
        let [read, written, long] = [self.read, self.written, self.written_long].map(f64::from);
        let total = read + written + f64::from(self.uncached);
        if written == 0.0 && !model.provider.needs_marker() {
            return model.charge_automatic(total, read);
        }
        let ttls = &model.provider.ttls;
        let long = Write { end: read + long, price: ttls[ttls.len() - 1].write };
        model.charge(total, read, &[long, Write { end: read + written, price: ttls[0].write }])
    }

    pub fn cached(self) -> u32 {
        self.read.saturating_add(self.written)
    }
}

impl UsageSpelling {
    fn read(&self, usage: &Json) -> Option<Observed> {
        let count = |paths: &Paths| {
            paths.iter().filter_map(|path| Some(usage.at(path)?.as_f64()? as u32)).max()
        };
        let input = count(&self.input)?;
        let counts = [&self.read, &self.write, &self.short_write, &self.long_write].map(count);
        let [read, total, short, long] = counts.map(Option::unwrap_or_default);
        // Beside the writes of each TTL, LangChain's and Langfuse's total is only what those leave over.
        let by_ttl = short.saturating_add(long);
        let written = if total < by_ttl { total.saturating_add(by_ttl) } else { total };
        // For Gemini, OpenRouter counts the tokens that it has just stored as read too.
        let is_counted_twice =
            self.includes_cached && read == written && input / 2 < read && read <= input;
        let read = if is_counted_twice { 0 } else { read };
        // Some instrumentations pass on Anthropic's count under a name that promises the total.
        let rest = input.checked_sub(read.saturating_add(written)).filter(|_| self.includes_cached);
        let uncached = rest.unwrap_or(input);
        let mentions_cache = self.omits_zero || counts.iter().any(Option::is_some);
        Some(Observed { read, written, written_long: long, uncached, mentions_cache })
    }
}
