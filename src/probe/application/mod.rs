//! The application under test, as its hooks reach it.

mod http;
mod process;

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use self::process::Children;
use super::config::{Command, Hook};
use crate::net::environment;

/// No answer of the stand-in comes near this, however it is wrapped.
const LONGEST_OUTPUT: usize = 1 << 20;

/// What a hook is told, by the names of the placeholders. Commands get `PROBE_` and the name.
pub type Values = Vec<(&'static str, String)>;

/// What a hook gave back.
#[derive(Default)]
pub struct Output {
    pub text: String,
    pub failure: Option<Failure>,
}

pub struct Failure {
    /// The end of a sentence about the hook, such as "ended with exit status: 1".
    pub reason: String,
    /// Whether a server that is still starting could be the cause.
    pub may_pass: bool,
}

impl Output {
    fn timed_out(limit: Duration) -> Self {
        let limit = humantime::format_duration(limit);
        let reason = format!("gave no answer in {limit} (see `probe.timeout`)");
        Self { text: String::new(), failure: Some(Failure { reason, may_pass: true }) }
    }
}

pub struct Application {
    children: Children,
    /// A free port, on which the application may listen.
    port: u16,
}

impl Application {
    pub fn new(folder: &Path, provider_url: &str) -> anyhow::Result<Self> {
        // The system hands out higher ports itself, and may give one away before the application binds it.
        let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..32_768)).take(100);
        let free = ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
        let port = free.context("cannot find a free port on loopback")?;
        let mut variables =
            environment::overrides(provider_url, None, &std::env::vars_os().collect());
        variables.push(("PROBE_APP_PORT".into(), port.to_string().into()));
        Ok(Self { children: Children::new(folder, variables), port })
    }

    pub fn start(&self, command: &Command) -> anyhow::Result<()> {
        self.children.start_server(command)
    }

    /// Why the `start` command is over, if it failed.
    pub async fn crash(&self) -> Option<String> {
        self.children.server_crash().await
    }

    /// An error means that the hook could not be tried at all.
    pub async fn call(
        &self,
        hook: &Hook,
        mut values: Values,
        limit: Duration,
    ) -> anyhow::Result<Output> {
        match hook {
            Hook::Command(command) => self.children.run(command, &values, limit).await,
            Hook::Http(template) => {
                values.push(("port", self.port.to_string()));
                http::send(template.fill(&values)?, limit).await
            }
        }
    }

    pub async fn stop(&self) {
        self.children.stop().await;
    }
}

/// The end of some output, where a program says what went wrong, on one line and with no secrets.
pub fn excerpt(output: &str) -> String {
    const LENGTH: usize = 300;
    let masked = crate::base::secret::mask(output);
    let words =
        masked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.ceil_char_boundary(line.len().saturating_sub(LENGTH)) {
        _ if line.is_empty() => "(nothing)".to_owned(),
        0 => line,
        start => format!("...{}", &line[start..]),
    }
}
