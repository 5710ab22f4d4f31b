//! `prefixlint probe`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;
use indicatif::ProgressBar;

use super::{Outcome, shared};
use crate::config::ConfigFile;
use crate::net::log::LogFile;
use crate::probe::{self, Status};
use crate::report::{self, Output};

#[derive(clap::Args)]
pub struct Arguments {
    /// How to write the results
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The config to use instead of the nearest prefixlint.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Save the requests that reach the stand-in, as a log for `replay`
    #[arg(long, value_name = "FILE")]
    save_log: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let ConfigFile { config, folder } = ConfigFile::load(&[], arguments.config.as_deref())?;
    config.probe.validate()?;
    let mut log = arguments.save_log.as_deref().map(LogFile::open).transpose()?;

    let spinner = ProgressBar::new_spinner().with_message("waiting for a first answer");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let result = probe::run(&config.probe, &folder, log.as_mut(), |name| spinner.set_message(name));
    spinner.finish_and_clear();
    let results = result?;

    let mut out = Vec::new();
    match arguments.format {
        Format::Text => report::probe::text(&results, &mut out)?,
        Format::Json => report::probe::json(&results, &mut out)?,
    }
    let report = String::from_utf8(out)?;
    shared::print(match arguments.format {
        Format::Text => shared::styled(report),
        Format::Json => Output::Json(report),
    })?;
    if results.count(Status::Fail) > 0 {
        return Ok(Outcome::Findings);
    }
    if let Some(broken) = results.probes.iter().find(|probe| probe.status == Status::Broken) {
        bail!("{} {}", broken.name, broken.evidence);
    }
    Ok(Outcome::Clean)
}
