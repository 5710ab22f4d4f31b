//! `prefixlint record`.

use std::ffi::OsString;
use std::path::PathBuf;

use indicatif::ProgressBar;

use super::replay::{Reporting, report};
use super::{Outcome, shared};
use crate::record::{self, Recording, Settings, Upstream};

#[derive(clap::Args)]
pub struct Arguments {
    /// Forward to this provider or gateway, and keep its usage. Requests that are signed for their
    /// host, as Bedrock's are with AWS credentials, cannot be forwarded [default: a stand-in answers]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// Save the requests, with secrets masked, as a log for `replay`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Listen on this port of 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Let the stand-in call this tool, which the program will then run; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "upstream")]
    call_tool: Vec<String>,
    #[command(flatten)]
    reporting: Reporting,
    /// The program to run, with its arguments [default: listen until interrupted]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<Outcome> {
    let Arguments { upstream, out, port, call_tool: tools, reporting, command } = arguments;
    // clap's own message would repeat the URL, with any key in it.
    let upstream = upstream.map(|url| url.parse::<Upstream>()).transpose();
    let upstream = upstream.map_err(|reason| anyhow::anyhow!("--upstream: {reason}"))?;
    let config = reporting.config(&[])?;
    let options = reporting.options(&config, ProgressBar::hidden());
    let announce = |addresses: Vec<String>| {
        let addresses = addresses.join("\n  ");
        shared::remark(&format!(
            "Listening until Ctrl-C. Start your program with:\n  {addresses}\n"
        ));
    };
    let settings = Settings { upstream, out, port, tools, command };
    let Recording { summary, loud, failures } = record::run(&settings, &options, announce)?;
    let outcome = report(summary, &reporting)?;
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n  "));
    if loud.is_empty() {
        return Ok(outcome);
    }
    shared::remark(&format!("These causes fail the run: {}.\n", Vec::from_iter(loud).join(", ")));
    Ok(Outcome::Findings)
}
