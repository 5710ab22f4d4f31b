//! The `variables`, `tiers` and `breakpoints` sections of the config.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer};

use crate::base::{Age, Globs};
use crate::model::Tier;

/// A variable's tier, alone or with more facts.
#[derive(Clone, Debug, JsonSchema)]
#[serde(untagged)]
pub enum Variable {
    Tier(Tier),
    Details(Details),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Details {
    pub tier: Tier,
    /// How long its value stays true.
    pub max_age: Option<Age>,
    /// Its usual size.
    pub tokens: Option<u32>,
    /// It is a key, password or one-time token.
    #[serde(default)]
    pub secret: bool,
}

pub type Budgets = IndexMap<Tier, Budget>;

/// What holds for every value of a tier.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// The longest TTL of a breakpoint that covers this tier.
    pub max_age: Age,
}

/// A breakpoint that the application sends, in a file that cannot hold a comment.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeclaredBreakpoint {
    /// A glob of prompt files.
    pub path: Globs,
    /// The first text, or the variable, that is left out of the prefix. Without it the breakpoint
    /// ends the system prompt.
    pub before: Option<String>,
    pub ttl: Option<Age>,
}

impl Variable {
    pub fn details(&self) -> Details {
        match self {
            &Self::Tier(tier) => Details { tier, max_age: None, tokens: None, secret: false },
            Self::Details(details) => details.clone(),
        }
    }
}

/// A derived untagged enum would hide which key or tier is misspelt.
impl<'de> Deserialize<'de> for Variable {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Variable;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a tier, or a mapping with `tier`")
            }

            fn visit_str<E: de::Error>(self, tier: &str) -> Result<Variable, E> {
                Tier::deserialize(tier.into_deserializer()).map(Variable::Tier)
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Variable, M::Error> {
                Details::deserialize(MapAccessDeserializer::new(map)).map(Variable::Details)
            }
        }

        deserializer.deserialize_any(Either)
    }
}
