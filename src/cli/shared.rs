//! What the commands have in common: their inputs, their threads and their output.

use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, anyhow};

use crate::project::{Project, Request};
use crate::report::Output;

/// Parsers recurse as deep as their input nests. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// The arguments of a command that analyses projects.
#[derive(clap::Args)]
pub struct Inputs {
    /// Files and folders to report on; analysis covers their whole project [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
    /// Take the paths for changed files, as a hook does: excluded, deleted and unrelated ones pass
    #[arg(long)]
    pub changed: bool,
}

/// What every command that reads a project takes.
#[derive(clap::Args)]
pub struct Options {
    /// Judge every prompt by this model, whichever it names
    #[arg(long, value_name = "ID")]
    pub model: Option<String>,
    /// Use this config in place of the nearest prefixlint.yaml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl Inputs {
    pub fn projects(&self) -> anyhow::Result<Vec<Project>> {
        let Self { paths, options: Options { config, .. }, changed } = self;
        Project::discover(Request { paths, config: config.as_deref(), changed: *changed })
    }
}

/// Runs `job` on the thread pool, whose stacks are large enough for analysis.
pub fn in_pool<T: Send>(job: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    pool.build_global().context("cannot start threads; RAYON_NUM_THREADS sets how many")?;
    panic::catch_unwind(AssertUnwindSafe(|| rayon::scope(|_| job())))
        .unwrap_or_else(|_| Err(anyhow!("the run ended early, through a bug in prefixlint")))
}

#[expect(clippy::disallowed_methods, reason = "it writes nothing")]
pub fn prints_to_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Whether standard output takes colour, by the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
#[expect(clippy::disallowed_methods, reason = "it writes nothing")]
pub fn wants_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Text that was written with colours, without them unless they are wanted.
pub fn styled(text: String) -> Output {
    Output::Text(if wants_colour() { text } else { strip_str(&text).to_string() })
}

/// Writes a report to standard output. A reader that stops early, such as `head`, is no failure.
#[expect(clippy::disallowed_methods, reason = "this is where output is masked")]
pub fn print(report: Output) -> anyhow::Result<()> {
    // Asking for colour prepares a Windows console, and anything else needs no translation.
    let choice = if wants_colour() { ColorChoice::Always } else { ColorChoice::AlwaysAnsi };
    let mut out = AutoStream::new(io::stdout().lock(), choice);
    match out.write_all(report.masked().as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the report"),
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn remark(text: &str) {
    _ = anstream::stderr().write_all(Output::Text(text.to_owned()).masked().as_bytes());
}
