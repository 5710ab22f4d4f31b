//! The `replay` section of the config.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// How to read request logs. A field is named by its dotted path in a record: `context.org.id`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReplayConfig {
    /// The field that holds the provider's request body, for a format that is not recognised.
    pub request: Option<String>,
    /// The field that holds the time of the request.
    pub time: Option<String>,
    /// The field that holds the tenant.
    pub tenant: Option<String>,
    /// The field that holds the user.
    pub user: Option<String>,
    /// The field that holds the provider's usage object.
    pub usage: Option<String>,
    /// How long a response takes to begin, such as `800ms`, where the log does not say. Until then
    /// other requests cannot read what it wrote.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "Option<String>")]
    pub time_to_first_token: Duration,
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    humantime::parse_duration(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
