//! The command line, with one file for each command.

mod check;
mod explain;
mod plan;
mod probe;
mod replay;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    /// Play request logs through the provider's cache rules
    Replay(replay::Arguments),
    /// Test a running application's own caches
    Probe(probe::Arguments),
    /// Describe a rule, or list them all
    Explain(explain::Arguments),
}

/// How a command that did its job ended.
enum Outcome {
    Clean,
    Findings,
}

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Check(arguments) => check::run(arguments),
        Command::Plan(arguments) => plan::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Probe(arguments) => probe::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
    };
    match result {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            let closed = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
            if !error.downcast_ref().is_some_and(closed) {
                eprintln!("error: {error:#}");
            }
            ExitCode::from(2)
        }
    }
}
