//! `prefixlint replay`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Outcome, shared};
use crate::base::wording::clean;
use crate::check;
use crate::config::{Config, ConfigFile, root_above};
use crate::project::{Project, Request};
use crate::replay::{self, Options, Source, Summary};
use crate::report::Output;
use crate::report::replay::{failed_gate, html, json, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// Log files (plain, gzip or zstd), folders of them, or - for standard input
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    reporting: Reporting,
}

/// The options of every command that ends in a replay.
#[derive(clap::Args)]
pub(super) struct Reporting {
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Play every request on this model, whichever it names
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// Use this config in place of the nearest prefixlint.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Fail when the hit rate is below this, such as 0.8 or 80%; the provider's counts decide where the log has them
    #[arg(long, value_name = "RATE", value_parser = rate)]
    min_hit_rate: Option<f64>,
    /// Name tenants, and quote the log's text around each cause; it may hold personal data
    #[arg(long)]
    show_values: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For programs
    Json,
    /// One self-contained page, with charts
    Html,
}

pub(super) fn run(mut arguments: Arguments) -> anyhow::Result<Outcome> {
    if arguments.logs.is_empty() {
        anyhow::ensure!(!io::stdin().is_terminal(), "name a log, or pipe one in");
        arguments.logs.push("-".into());
    }
    let Arguments { logs, reporting } = arguments;
    let config = reporting.config(&logs)?;
    let sources = Source::find(&logs)?;
    let summary = replay::replay(&sources, &reporting.options(&config, progress_bar(&sources)?))?;
    report(summary, &reporting)
}

impl Reporting {
    pub(super) fn config(&self, logs: &[PathBuf]) -> anyhow::Result<Config> {
        Ok(ConfigFile::load(logs, self.config.as_deref())?.config)
    }

    pub(super) fn options<'a>(&'a self, config: &'a Config, progress: ProgressBar) -> Options<'a> {
        Options {
            config: &config.replay,
            model: config.model_choice(self.model.as_deref()),
            show_values: self.show_values,
            progress,
        }
    }
}

/// Prints the report, and applies the gate.
pub(super) fn report(mut summary: Summary, arguments: &Reporting) -> anyhow::Result<Outcome> {
    if let Err(error) = tie_to_sources(&mut summary, arguments.config.as_deref()) {
        shared::remark(&format!(
            "Causes are not tied to sources: {}\n",
            clean(&format!("{error:#}"))
        ));
    }
    shared::print(match arguments.format {
        Format::Text => Output::Text(text(&summary, shared::wants_colour())),
        Format::Json => Output::Json(json(&summary)?),
        Format::Html => Output::Html(html(&summary)),
    })?;
    let missed = arguments.min_hit_rate.and_then(|least| failed_gate(&summary, least));
    missed.iter().for_each(|reason| shared::remark(reason));
    let is_clean = missed.is_none() && summary.findings.is_empty();
    Ok(if is_clean { Outcome::Clean } else { Outcome::Findings })
}

fn rate(written: &str) -> Result<f64, &'static str> {
    let (number, whole) =
        written.strip_suffix('%').map_or((written, 1.0), |number| (number, 100.0));
    let rate = number.trim().parse().ok().map(|number: f64| number / whole);
    rate.filter(|rate| (0.0..=1.0).contains(rate)).ok_or("expected 0 to 1, or 0% to 100%")
}

/// It draws only on a terminal, and clears itself when dropped.
fn progress_bar(sources: &[Source]) -> anyhow::Result<ProgressBar> {
    let (bar, template) = match sources.iter().map(|source| source.bytes).sum() {
        Some(bytes) => (ProgressBar::new(bytes), "Replaying {wide_bar} {bytes} of {total_bytes}"),
        None => (ProgressBar::no_length(), "Replaying {bytes}"),
    };
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

/// Inside a project, finds the line that makes the text of each cause.
fn tie_to_sources(summary: &mut Summary, config: Option<&Path>) -> anyhow::Result<()> {
    let here = Path::new(".").canonicalize()?;
    let Some(root) = root_above(&here).filter(|_| !summary.causes.is_empty()) else {
        return Ok(());
    };
    for project in Project::discover(Request { paths: &[root.to_owned()], config, changed: false })?
    {
        let (facts, findings) = check::whole_project(&project, None);
        replay::locate(summary, &facts.prompts, &findings, &project.files);
    }
    Ok(())
}
