//! `volatile-cache-key`.

use crate::base::Label;
use crate::knowledge::REQUESTS;
use crate::lint::stake::Scales;
use crate::lint::subject::{Subject, Words, named};
use crate::model::cache::Cache;
use crate::model::{Evidence, Finding, Precision, Setting, Severity, Tier, Usage, Value};
use crate::provider::request::CACHE_KEYS;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let is_key = |it: &&Setting| {
        CACHE_KEYS.contains(&it.key.as_str()) || REQUESTS.is_routing_header(&it.key)
    };
    subject.prompt.settings.iter().filter(is_key).filter_map(|it| judge(subject, it)).collect()
}

pub(in crate::lint) fn check_elsewhere(cache: &Cache) -> Option<Finding> {
    let value = cache.renewed_by.as_ref()?;
    let when = if value.tier == Tier::Request { "on every lookup" } else { "in each process" };
    let words = Words::new(
        format!(
            "the cache key changes {when} with {}, so an entry is seldom found again",
            named(value)
        ),
        "make the key from what the work reads, and give entries a TTL if they should age",
    );
    let primary = Label::new(cache.lookup, value.reason.as_str());
    Some(cache.finding(Severity::Warning, primary, value.trail.iter().cloned(), words))
}

fn judge(subject: &Subject, setting: &Setting) -> Option<Finding> {
    let splits = |value: &&Value| {
        value.usage != Usage::Condition && value.clock.is_none_or(|it| it < Precision::Hour)
    };
    // A key for each user or conversation is what providers advise.
    let values = setting.values.iter().filter(splits);
    let values = values.filter(|value| matches!(value.tier, Tier::Request | Tier::History));
    let value = values.max_by_key(|value| (value.tier.narrowness(), value.evidence))?;
    let severity =
        if value.evidence > Evidence::WeakName { Severity::Warning } else { Severity::Note };
    let words = Words::new(
        format!(
            "`{}` changes on every request with {}, so requests share no cached prefix",
            setting.key,
            named(value)
        ),
        "use one key for each prompt, tenant or conversation",
    );
    let stake = Scales::new(subject, Tier::Request).weigh_all().stake;
    Some(subject.finding_at(severity, setting.span, value, words).costing(stake))
}
