//! `prefixlint explain`.

use anyhow::Context;

use super::{Outcome, shared};
use crate::base::spelling;
use crate::lint::{RULES, Rule, manual};
use crate::replay;

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a rule or of a cause in replay, such as timestamp-in-prefix
    rule: Option<String>,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let text = match arguments.rule {
        None => manual::listing(),
        Some(written) => {
            let name = written.trim().to_ascii_lowercase().replace('_', "-");
            let known = RULES.iter().map(|it| it.name).chain(replay::manual::names());
            Rule::named(&name)
                .map(manual::explanation)
                .or_else(|| replay::manual::explanation(&name))
                .with_context(|| spelling::unknown("rule", &written, known))?
        }
    };
    shared::print(shared::styled(text))?;
    Ok(Outcome::Clean)
}
