//! `prefixlint explain`.

use std::io::Write;

use super::Outcome;
use crate::lint::{RULES, Rule, manual};
use crate::project::spelling;

#[derive(clap::Args)]
pub struct Arguments {
    /// The rule's name, such as timestamp-in-prefix
    rule: Option<String>,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let text = match arguments.rule {
        None => manual::listing(),
        Some(name) => match Rule::named(&name.trim().to_ascii_lowercase().replace('_', "-")) {
            Some(rule) => manual::explanation(rule),
            None => anyhow::bail!(spelling::unknown("rule", &name, RULES.iter().map(|it| it.name))),
        },
    };
    anstream::stdout().write_all(text.as_bytes())?;
    Ok(Outcome::Clean)
}
