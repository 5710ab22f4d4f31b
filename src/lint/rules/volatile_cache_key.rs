//! `volatile-cache-key`.

use crate::lint::subject::{Subject, Words, named};
use crate::model::{Evidence, Finding, Precision, Setting, Severity, Tier, Usage, Value};
use crate::provider::request::CACHE_KEYS;

pub(in crate::lint) fn check(subject: &Subject) -> Vec<Finding> {
    let keys = subject.prompt.settings.iter().filter(|it| CACHE_KEYS.contains(&it.key.as_str()));
    keys.filter_map(|setting| judge(subject, setting)).collect()
}

fn judge(subject: &Subject, setting: &Setting) -> Option<Finding> {
    let splits = |value: &&Value| {
        value.usage != Usage::Condition && value.clock.is_none_or(|it| it < Precision::Hour)
    };
    let values = setting.values.iter().filter(splits);
    let value = values.max_by_key(|value| (value.tier.narrowness(), value.evidence))?;
    let (key, name) = (&setting.key, named(value));
    let (severity, words) = match value.tier {
        Tier::Request | Tier::History => (
            if value.evidence > Evidence::WeakName { Severity::Warning } else { Severity::Note },
            Words::new(
                format!(
                    "`{key}` changes on every request with {name}, so requests share no cached prefix"
                ),
                "use one key for each prompt, or for each tenant",
            ),
        ),
        Tier::User => (
            Severity::Note,
            Words::new(
                format!(
                    "`{key}` differs by user or conversation with {name}, so each writes the static prefix again"
                ),
                "keep it if you want that isolation; a key for each tenant shares more",
            ),
        ),
        Tier::Static | Tier::Tenant | Tier::Unknown => return None,
    };
    Some(subject.finding_at(severity, setting.span, value, words))
}
