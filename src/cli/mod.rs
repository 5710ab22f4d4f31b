//! The command line, with one file for each command.

mod audit;
mod check;
mod diff;
mod explain;
mod fix;
mod plan;
mod probe;
mod record;
mod replay;
mod shared;
mod trace;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::base::wording::clean;
use crate::report::Output;

/// Lint the layout of LLM prompts and audit their cache breakpoints.
#[derive(Parser)]
#[command(name = "prefixlint", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find values that sit above a cache boundary, and markers that cannot work
    Check(check::Arguments),
    /// Show each prompt's tiers and propose breakpoints
    Plan(plan::Arguments),
    /// Show what a change does to the cost of each prompt, and the findings that it brings
    Diff(diff::Arguments),
    /// List every breakpoint and application cache, and who shares it
    Audit(audit::Arguments),
    /// Play request logs through the provider's cache rules
    Replay(replay::Arguments),
    /// Run a program against a stand-in or through a proxy, and replay its requests
    Record(record::Arguments),
    /// Test a running application's own caches
    Probe(probe::Arguments),
    /// Describe a rule, or list them all
    Explain(explain::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// How a command ended.
enum Outcome {
    Clean,
    Findings,
    /// It reported what it could, and why a part of its job is undone.
    Incomplete,
}

pub fn main() -> ExitCode {
    // A panic's message and clap's can both quote the user's text.
    std::panic::set_hook(Box::new(|panic| shared::remark(&format!("{panic}\n"))));
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            shared::remark(&error.render().to_string());
            return ExitCode::from(2);
        }
    };
    let result = match command {
        Command::Check(arguments) => shared::in_pool(|| check::run(arguments)),
        Command::Plan(arguments) => shared::in_pool(|| plan::run(arguments)),
        Command::Diff(arguments) => shared::in_pool(|| diff::run(arguments)),
        Command::Audit(arguments) => shared::in_pool(|| audit::run(arguments)),
        Command::Replay(arguments) => shared::in_pool(|| replay::run(arguments)),
        Command::Record(arguments) => shared::in_pool(|| record::run(arguments)),
        Command::Probe(arguments) => probe::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Completions { shell } => completions(shell),
    };
    match result {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Ok(Outcome::Incomplete) => ExitCode::from(2),
        Err(error) => {
            let closed = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
            if !error.downcast_ref().is_some_and(closed) {
                let lines = format!("{error:#}");
                let lines: Vec<_> = lines.lines().map(clean).collect();
                shared::remark(&format!("error: {}\n", lines.join("\n")));
            }
            ExitCode::from(2)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "prefixlint", &mut script);
    shared::print(Output::Text(String::from_utf8(script)?))?;
    Ok(Outcome::Clean)
}
