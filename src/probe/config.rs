//! The `probe` section of the config.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::net::letters;

const MOST_CONCURRENT_COMMANDS: usize = 100;
const MOST_CONCURRENT_REQUESTS: usize = 2000;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Probe")]
pub struct Settings {
    /// A command that starts the application.
    #[serde(deserialize_with = "only_command")]
    pub start: Option<Command>,
    /// Puts one question to the application and gives its answer.
    pub ask: Option<Hook>,
    /// Changes a fact that a tenant's prompt holds.
    pub set_fact: Option<Hook>,
    /// Stores a private document of a tenant where retrieval finds it.
    pub set_document: Option<Hook>,
    /// Makes a user an `admin` or a `viewer`.
    pub set_role: Option<Hook>,
    /// Existing accounts to ask as. By default every run makes up new ones.
    pub people: Option<People>,
    /// Whether the users of one tenant are meant to share answers.
    pub share_within_tenant: bool,
    /// How long an old fact may still be used after `set_fact`.
    pub max_staleness: Period,
    /// How many questions the stampede asks at once.
    pub concurrency: usize,
    /// How long the stand-in takes to answer in the stampede. By default 1.5 to 3 seconds.
    pub provider_latency: Option<Period>,
    /// The stand-in's port, for an application that is already running. By default a free one.
    pub provider_port: Option<u16>,
    /// Whether a hook's URL may name another machine.
    pub allow_remote: bool,
    /// How long the application may take to give its first answer after `start`.
    pub start_timeout: Period,
    /// How long one hook may take.
    pub timeout: Period,
    /// How long the whole run may take.
    pub run_timeout: Period,
}

impl Default for Settings {
    fn default() -> Self {
        let seconds = |count| Period(Duration::from_secs(count));
        Self {
            start: None,
            ask: None,
            set_fact: None,
            set_document: None,
            set_role: None,
            people: None,
            share_within_tenant: false,
            max_staleness: seconds(0),
            concurrency: 10,
            provider_latency: None,
            provider_port: None,
            allow_remote: false,
            start_timeout: seconds(30),
            timeout: seconds(30),
            run_timeout: seconds(600),
        }
    }
}

impl Settings {
    /// Refuses what cannot work, before anything is started.
    pub fn validate(&self) -> anyhow::Result<()> {
        let ask = self.ask.as_ref().context(
            "the config has no `probe.ask`: add a command that puts $PROBE_QUESTION to the \
             application and prints the answer, such as `probe: {ask: [python, ask.py]}`",
        )?;
        let most = match ask {
            Hook::Command(_) => MOST_CONCURRENT_COMMANDS,
            Hook::Http(_) => MOST_CONCURRENT_REQUESTS,
        };
        ensure!((4..=most).contains(&self.concurrency), "`probe.concurrency` must be 4 to {most}");
        ensure!(
            self.max_staleness.0 < self.run_timeout.0,
            "`probe.max_staleness` must be shorter than `probe.run_timeout` ({})",
            self.run_timeout
        );
        if let Some(People { first, colleague, outsider }) = &self.people {
            ensure!(
                colleague.tenant == first.tenant && colleague.user != first.user,
                "`probe.people.colleague` must be another user of the first one's tenant"
            );
            ensure!(
                outsider.tenant != first.tenant,
                "`probe.people.outsider` must be in another tenant"
            );
        }
        for (name, hook) in [
            ("ask", &self.ask),
            ("set_fact", &self.set_fact),
            ("set_document", &self.set_document),
            ("set_role", &self.set_role),
        ] {
            if let Some(Hook::Http(template)) = hook {
                template.validate(self.allow_remote).with_context(|| format!("`probe.{name}`"))?;
            }
        }
        Ok(())
    }
}

/// A program and its arguments. No shell reads them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(rename = "ProbeCommand")]
pub struct Command {
    pub program: String,
    pub arguments: Vec<String>,
}

impl TryFrom<Vec<String>> for Command {
    type Error = anyhow::Error;

    fn try_from(words: Vec<String>) -> anyhow::Result<Self> {
        let mut words = words.into_iter();
        let Some(program) = words.next() else { bail!("a command needs a program") };
        Ok(Self { program, arguments: words.collect() })
    }
}

/// An HTTP request with placeholders such as `{{question}}`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ProbeRequest")]
pub struct Template {
    pub url: String,
    /// By default POST with a body, and GET without.
    pub method: Option<String>,
    #[serde(default)]
    pub headers: IndexMap<String, String>,
    /// Sent as JSON.
    pub body: Option<serde_json::Value>,
}

#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged, rename = "ProbeHook")]
pub enum Hook {
    Command(Command),
    Http(Template),
}

// An untagged enum would hide which key of a request is wrong.
impl<'de> Deserialize<'de> for Hook {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(HookVisitor)
    }
}

fn only_command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Command>, D::Error> {
    match Option::deserialize(deserializer)? {
        Some(Hook::Http(_)) => Err(de::Error::custom("`start` must be a list of arguments")),
        Some(Hook::Command(command)) => Ok(Some(command)),
        None => Ok(None),
    }
}

struct HookVisitor;

impl<'de> Visitor<'de> for HookVisitor {
    type Value = Hook;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of arguments such as [python, app.py], since no shell is used")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Hook, A::Error> {
        Command::deserialize(SeqAccessDeserializer::new(words)).map(Hook::Command)
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Hook, A::Error> {
        Template::deserialize(MapAccessDeserializer::new(keys)).map(Hook::Http)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Person {
    pub tenant: String,
    pub user: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct People {
    pub first: Person,
    /// Another user of the same tenant.
    pub colleague: Person,
    /// A user of another tenant.
    pub outsider: Person,
}

impl People {
    /// New accounts have no history. The outsider has the first one's user name, since a key that
    /// lacks only the tenant shows no other way.
    pub(super) fn made_up() -> Self {
        let name = |kind: &str| format!("{kind}{}", letters(8));
        let first = Person { tenant: name("tenant"), user: name("user") };
        Self {
            colleague: Person { user: name("user"), ..first.clone() },
            outsider: Person { tenant: name("tenant"), ..first.clone() },
            first,
        }
    }

    pub(super) fn all(&self) -> [&Person; 3] {
        [&self.first, &self.colleague, &self.outsider]
    }
}

/// A length of time such as `500ms`, `30s` or `2m`.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(rename = "ProbePeriod")]
pub struct Period(#[schemars(with = "String")] pub Duration);

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        let period = humantime::parse_duration(&written).map_err(de::Error::custom)?;
        if period > Duration::from_hours(24) {
            return Err(de::Error::custom("a period may be 24h at most"));
        }
        Ok(Self(period))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(self.0).fmt(formatter)
    }
}
