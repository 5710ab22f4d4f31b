//! A duration in the config or in `rules/`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

/// A duration, such as `90s`, `5m` or `1h`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Age(pub Duration);

impl TryFrom<String> for Age {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        humantime::parse_duration(&written.to_ascii_lowercase())
            .map(Self)
            .map_err(|_| format!("`{written}` is no duration, such as `5m` or `1h`"))
    }
}
